"""Tables that a spreadsheet can open safely."""

import math
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

import numpy as np

from tracker.charts.curves import Chart, heading
from tracker.charts.workbooks import write_workbook
from tracker.files import replacing

TABLE_SUFFIXES = (".csv", ".xlsx")


def table_of(chart: Chart) -> tuple[list[str], Iterable[Iterable[object]]]:
    """A chart's headings and rows: a column for each line, or a row for each line's point."""
    if all(line.x is None for line in chart.lines):
        header = [chart.x_column, *(line.label for line in chart.lines)]
        return header, np.transpose([chart.x, *(line.y for line in chart.lines)]).tolist()
    rows = (
        (
            line.label,
            None if line.frames is None else int(line.frames[at]),
            float(chart.x_of(line)[at]),
            float(line.y[at]),
        )
        for line in chart.lines
        for at in np.flatnonzero(np.isfinite(line.y)).tolist()
    )
    return ["line", "frame", chart.x_column, heading(chart.y_label.lower())], rows


def is_workbook(path: Path) -> bool:
    return path.suffix.lower() == ".xlsx"


def write_table(path: Path, header: Iterable[str], rows: Iterable[Iterable[object]]) -> None:
    """As a workbook if the name ends in .xlsx, or else as CSV, where numbers keep ten digits.

    NaN and None are empty cells, and text stays text.
    """
    with replacing(path) as draft:
        if is_workbook(path):
            write_workbook(draft, list(header), rows)
            return
        with draft.open("w", -1, "utf-8", "replace", newline="") as file:
            file.writelines(table_lines(header, rows))


def table_lines(
    header: Iterable[str], rows: Iterable[Iterable[object]], between: str = ","
) -> Iterator[str]:
    """With a tab `between` the cells, this is what a spreadsheet takes from the clipboard."""
    return (between.join(map(_cell, row)) + "\n" for row in chain([header], rows))


def text_cell(text: str) -> str:
    """A CSV cell that a spreadsheet shows as text, even if it looks like a formula."""
    if text.lstrip().startswith(("=", "+", "-", "@", "'")):
        text = f"'{text}"
    # Semicolons and tabs are quoted too, because some spreadsheets split on them.
    if any(mark in text for mark in ',";\t\r\n'):
        return '"{}"'.format(text.replace('"', '""'))
    return text


def _cell(value: object) -> str:
    if isinstance(value, float):
        return "" if math.isnan(value) else f"{value:z.10g}"
    if isinstance(value, str):
        return text_cell(value)
    return "" if value is None else str(value)
