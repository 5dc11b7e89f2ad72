"""What each target comes to over the chosen range: the exported summary, turned on its side."""

import math
import re

from gui.current import CurrentSession
from gui.sheet import Sheet
from gui.widgets import figure
from tracker.charts.tables import table_lines
from tracker.project.measures.table import Row

_UNIT = re.compile(r"(.*?)_(kg_(?:m|px)2?_s2?|(?:m|px)_s|m|px|s|deg|J)")
_WORDS = {"px": "x momentum", "py": "y momentum", "entries": "entries to"}


class Summary(Sheet):
    def __init__(self, current: CurrentSession) -> None:
        super().__init__("Summary")
        self._current = current
        self._targets: tuple[Row, ...] = ()
        self._rows: list[list[object]] = []
        self.setAlternatingRowColors(True)
        current.changed.connect(self._refresh)

    def text(self) -> str:
        return "".join(table_lines(self.cells.headings, self._rows, "\t"))

    def _refresh(self) -> None:
        if (targets := self._current.findings.summary) is self._targets:
            return
        self._targets = targets
        keys = dict.fromkeys(key for row in targets for key in row if key not in ("clip", "target"))
        rows: list[list[object]] = [
            [_in_words(key), *values]
            for key in keys
            for values in [[row.get(key, math.nan) for row in targets]]
            if not all(isinstance(value, float) and math.isnan(value) for value in values)
        ]
        self._rows = rows
        headings = ["", *(str(row["target"]) for row in targets)]
        self.fill(headings, len(rows), lambda row, column: _cell(rows[row][column]))


def _cell(value: object) -> str:
    return figure(value) if isinstance(value, float) else str(value)


def _in_words(column: str) -> str:
    """`mean_speed_m_s` becomes "Mean speed (m/s)"."""
    match = None if column.startswith("entries_") else _UNIT.fullmatch(column)
    name, unit = match.groups() if match else (column, "")
    words = name.split("_")
    text = " ".join([*(_WORDS.get(word, word) for word in words[:2]), *words[2:]])
    unit = unit.replace("kg_", "kg·").replace("_", "/").replace("2", "²").replace("deg", "°")
    return text[0].upper() + text[1:] + (f" ({unit})" if unit else "")
