"""CSV files that a spreadsheet can open safely."""

import math
from collections.abc import Iterable
from itertools import chain
from pathlib import Path

from tracker.files import replacing


def write_table(path: Path, header: Iterable[str], rows: Iterable[Iterable[object]]) -> None:
    """Numbers keep ten digits, NaN and None are empty cells, and text stays text."""
    with replacing(path) as draft, draft.open("w", -1, "utf-8", "replace", newline="") as file:
        file.writelines(",".join(map(_cell, row)) + "\n" for row in chain([header], rows))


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
        return "" if math.isnan(value) else f"{value:.10g}"
    if isinstance(value, str):
        return text_cell(value)
    return "" if value is None else str(value)
