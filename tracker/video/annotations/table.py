"""Splitting a text file of numbers into cells, however a person or a spreadsheet saved it."""

import csv
import math
import re
import unicodedata
import zipfile
from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from pathlib import Path

from tracker.errors import InputError
from tracker.limits import MAX_ANNOTATION_BYTES

_ABSENT = frozenset({"", "-", "na", "n/a", "#n/a", "none", "null", "#num!", "-nan(ind)"})
_LOOSE = re.compile(r"\s*,\s*|\s+")
_NOTHING = re.compile(r'[\s,;"]*(?:$|sep=|[#%]+(.*))')
# A spreadsheet's error, such as #DIV/0! or #####, at the start of a row is no comment.
_ERROR_CELL = re.compile(
    r'[\s,;"]*(#N/A|#[^\s,;a-z#]+[!?]"?(\s*$|[\s,;])|#(#{3,}|[^\s\d,;a-z#]+)"?[\t,;][\s"]*[-#\d])'
)
_OPEN_QUOTE = re.compile(r'(?:^|[,;\t])\s*"[^"]*(?:""[^"]*)*$')
_MAX_CELL_LINES = 1000
# 1,234 and 1.234 may be thousands or fractions; any other use of the mark is a decimal one.
_GROUPED = {mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}(?:[{mark}]\d{{3}})+") for mark in ",."}
_DECIMAL = {mark: re.compile(rf"[-+]?[\d,.]*[{mark}]\d+(?:[eE][-+]?\d+)?") for mark in ",."}
_SPACES_IN_NUMBERS = str.maketrans({"\u00a0": None, "\u202f": None, "’": None, "−": "-"})


class Table:
    def __init__(self, path: Path) -> None:
        self.path = Path(path)
        self.last_comment: list[str] = []  # its cells
        if not self.path.is_file():
            raise InputError(f"There is no file {path}.")
        if self.path.stat().st_size > MAX_ANNOTATION_BYTES:
            raise InputError(
                f"{path} is over the limit of {MAX_ANNOTATION_BYTES >> 20} MB for annotations."
            )
        if zipfile.is_zipfile(self.path):
            raise InputError(
                f"{path} is a zip archive or a workbook; unpack it, or save it as CSV."
            )

    def is_xml(self) -> bool:
        with self.path.open(encoding="utf-8-sig", errors="replace") as file:
            return bool(re.match(r"\s*<(\?xml|annotations)", file.read(256)))

    def lines(self) -> Iterator[tuple[int, list[str]]]:
        """The number and cells of each row that is neither blank nor a comment."""
        with self.path.open(encoding="utf-8-sig", errors="replace") as file:
            numbered = enumerate(file, 1)
            for number, line in numbered:
                if "\0" in line:
                    raise InputError(f"{self.path} is not UTF-8 text; save it as CSV in UTF-8.")
                if (nothing := _NOTHING.match(line)) and not _ERROR_CELL.match(line):
                    if nothing[1]:
                        self.last_comment = _LOOSE.split(nothing[1].replace(";", ",").strip())
                    continue
                if line.count('"') % 2 and _OPEN_QUOTE.search(line):
                    line = self._to_closing_quote(number, line, numbered)
                try:
                    yield number, _split(line.rstrip("\n\x1a"))
                except csv.Error:
                    raise self.error(number, "is not a row of a table") from None

    def is_heading(self, above: tuple[int, list[str]], row: tuple[int, list[str]]) -> bool:
        """Whether the text above a row has a cell for each of its columns, unlike a title."""
        if sum(map(bool, above[1])) < max(sum(map(bool, row[1])) - 1, 4):
            return False
        with self.path.open(encoding="utf-8-sig", errors="replace") as file:
            text, *_, data = islice(file, above[0] - 1, row[0])
        mark = next((mark for mark in ";\t," if data.count(mark) >= 3), " ")
        return text.count(mark) >= 3 and abs(len(above[1]) - len(row[1])) <= 1

    def _to_closing_quote(self, number: int, line: str, rest: Iterator[tuple[int, str]]) -> str:
        """A quoted cell may run over several lines."""
        parts = [line]
        for _, part in islice(rest, _MAX_CELL_LINES):
            parts.append(part)
            if part.count('"') % 2:
                return " ".join(each.rstrip("\n") for each in parts)
        raise self.error(number, "opens a quotation that is never closed")

    def error(self, line: int, complaint: str) -> InputError:
        return InputError(f"Line {line} of {self.path} {complaint}.")

    def number(self, cell: str, line: int) -> float | None:
        """The cell's value: NaN if it marks an absence, None if it is text."""
        if cell.isdigit() and cell.isascii():
            return float(cell)
        if cell.lower() in _ABSENT:
            return math.nan
        if not cell.isascii():
            cell = unicodedata.normalize("NFKC", cell.translate(_SPACES_IN_NUMBERS))
        try:
            return float(self._with_point(cell, line) if "," in cell or "." in cell else cell)
        except InputError:
            raise
        except ValueError:
            return None

    def numbers(self, cells: list[str], line: int) -> list[float]:
        """The values of cells that may not hold text."""
        values = []
        for cell in cells:
            value = self.number(cell, line)
            if value is None:
                raise self.error(line, f"has {cell[:40]!r} where a number should be")
            values.append(value)
        return values

    def _with_point(self, cell: str, line: int) -> str:
        if "," in cell and "." in cell:
            mark = max(",.", key=cell.rfind)
        elif _GROUPED[","].fullmatch(cell):
            if self._decimal_mark is None:
                raise self.error(
                    line,
                    f"has {cell}, whose comma may mark thousands or decimals; save the file "
                    "without thousands separators and with decimal points",
                )
            mark = self._decimal_mark
        elif _GROUPED["."].fullmatch(cell):
            mark = self._decimal_mark or "."
        else:
            mark = "," if "," in cell else "."
        return cell.replace(",", "") if mark == "." else cell.replace(".", "").replace(",", ".")

    @cached_property
    def _decimal_mark(self) -> str | None:
        """The mark of the first number that leaves no doubt."""
        whole_numbers = False
        for _, cells in self.lines():
            for cell in cells if len(cells) >= 4 else ():
                whole_numbers |= cell.isdigit()
                for mark in ",.":
                    if _DECIMAL[mark].fullmatch(cell) and not _GROUPED[mark].fullmatch(cell):
                        return mark
        # Where every number has three digits after a comma, they are not all in the thousands.
        has_comma = any("," in cell for _, cells in self.lines() for cell in cells[3:])
        return "," if has_comma and not whole_numbers else None


def trimmed(cells: list[str]) -> list[str]:
    """Without the empty columns that a spreadsheet leaves at the sides."""
    filled = [at for at, cell in enumerate(cells) if cell]
    return cells[filled[0] : filled[-1] + 1] if filled else []


def _split(line: str) -> list[str]:
    """Commas give way to any other separator that makes a row, as they may be decimal marks."""
    if whole := re.fullmatch(r'"((?:[^"]|"")*)"[;,\t]*', line):  # a row saved as one cell
        line = whole[1].replace('""', '"')
    for separator in ";\t":
        if line.count(separator) >= 3:
            cells = _cells(line, separator)
            if len(cells) >= 4 and not any(cell.endswith(",") for cell in cells):
                return cells
    words = line.split()
    if len(words) >= 4 and all(w.count(",") <= 1 and w.strip(",") == w for w in words):
        return [word.strip('"') for word in words]
    if '"' in line or (line.count(",") >= 3 and len(words) == 1) or line.count(",") > 7:
        return _cells(line, ",")
    line = line.strip("[]() \t;")
    return _cells(line, ",") if line.count(",") >= 3 else _LOOSE.split(line)


def _cells(line: str, separator: str) -> list[str]:
    if '"' not in line:
        return [cell.strip() for cell in line.split(separator)]
    rows = csv.reader([line], delimiter=separator, skipinitialspace=True)
    return [cell.strip() for cell in next(rows)]
