"""A table of results, with what the window needs to show its columns in words and fitting units."""

import math
from dataclasses import dataclass, field

from tracker.project.measures.series import column_name
from tracker.project.units import DisplayUnits

Value = str | float | int
Row = dict[str, Value]


@dataclass(frozen=True, eq=False)
class Table:
    rows: list[Row] = field(default_factory=list)  # by the columns' names in files; values are SI
    columns: dict[str, tuple[str, str]] = field(default_factory=dict)  # each one's title and unit

    def cell(self, key: str, title: str, unit: str, value: Value) -> Row:
        """A value under its column's name, which is `key` and the unit."""
        name = column_name(key, unit)
        self.columns.setdefault(name, (title, unit))
        return {name: value}

    def shown_in(self, units: DisplayUnits) -> "Table":
        """With only the columns that have a title and any value."""
        shown = Table([{} for _ in self.rows])
        for name, (title, unit) in self.columns.items():
            factor, unit = units.of(unit)
            for row, new in zip(self.rows, shown.rows, strict=True):
                if isinstance(value := row.get(name, math.nan), str) or math.isfinite(value):
                    new[name] = value * factor if isinstance(value, float) else value
                    shown.columns[name] = title, unit
        return shown
