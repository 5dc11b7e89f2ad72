"""Workbooks. Each cell has a type, so no locale misreads a number and no name is a formula."""

import math
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from tracker.errors import InputError

SHEET_ROWS = 1_048_575  # the format's limit, less the headings; further rows go on to a new sheet
SHEET_COLUMNS = 16_384


def write_workbook(path: Path, header: list[str], rows: Iterable[Iterable[object]]) -> None:
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError

    if len(header) > SHEET_COLUMNS:
        raise InputError(f"A workbook holds {SHEET_COLUMNS:,} columns, not {len(header):,}.")
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        options = {"constant_memory": True, "tmpdir": folder, "use_zip64": True}
        try:
            with Workbook(str(path), options) as book:
                _fill(book, header, rows)
        except FileCreateError as error:
            raise error.args[0] from None  # the OSError, which the callers put into words


def _fill(book: Any, header: list[str], rows: Iterable[Iterable[object]]) -> None:
    sheet = _new_sheet(book, header)
    for number, row in enumerate(rows):
        if number and not number % SHEET_ROWS:
            sheet = _new_sheet(book, header)
        for column, value in enumerate(row):
            if isinstance(value, str):
                _write_text(sheet, 1 + number % SHEET_ROWS, column, value)
            elif isinstance(value, int | float) and math.isfinite(value):
                sheet.write_number(1 + number % SHEET_ROWS, column, value)


def _new_sheet(book: Any, header: list[str]) -> Any:
    sheet, bold = book.add_worksheet(), book.add_format({"bold": True})
    sheet.freeze_panes(1, 0)
    for column, text in enumerate(header):
        sheet.set_column(column, column, min(max(len(text) + 2, 11), 40))
        _write_text(sheet, 0, column, text, bold)
    return sheet


def _write_text(sheet: Any, row: int, column: int, text: str, style: Any = None) -> None:
    text = text.encode(
        errors="replace"
    ).decode()  # a file's name may hold bytes that are no letters
    # xlsxwriter would take text between these tags for its own markup, and not escape it.
    is_markup = text.startswith("<r>") and text.endswith("</r>")
    if is_markup:
        sheet.write_rich_string(row, column, text[:1], text[1:2], text[2:])
    else:
        sheet.write_string(row, column, text, style)
