"""A table of results, with what the window needs to show its columns in words and fitting units."""

from dataclasses import dataclass, field

from tracker.project.measures.series import column_name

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
