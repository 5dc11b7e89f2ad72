"""What each target comes to over the chosen range, or its peaks and impacts, a row for each."""

import math

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QCheckBox, QComboBox, QHBoxLayout, QLineEdit, QVBoxLayout, QWidget

from gui.current import CurrentSession
from gui.sheet import Sheet
from gui.widgets import decimals_for, flat_button, note, number
from tracker.charts.tables import table_lines
from tracker.project.exports.dispatch import Export
from tracker.project.measures.table import Row, Table
from tracker.session.measurer import SUMMARIES

EXPORTS = Export.SUMMARY, Export.EVENTS  # in the order of SUMMARIES


class Summary(QWidget):
    export_asked = Signal(object)

    def __init__(self, current: CurrentSession) -> None:
        super().__init__()
        self._current = current
        self._shown: Table | str = ""
        self._table, self._rows = Table(), list[Row]()
        self._order: tuple[str, bool] | None = None  # the column to sort by, and whether downwards
        self.kind, self.sheet, self.remark = QComboBox(), Sheet("Summary"), note()
        self.kind.addItems(list(SUMMARIES))
        self.kind.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.kind.currentIndexChanged.connect(self.ask)
        self.bins = QLineEdit(placeholderText="Bins, as 60 s")
        self.bins.setToolTip("A row for each stretch of time of this length")
        self.bins.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.bins.editingFinished.connect(self._on_bins)
        self.means = QCheckBox("Mean")
        self.means.setToolTip("Add the mean across targets, here and to the plots")
        self.means.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.means.clicked.connect(
            lambda on: current.attempt(current.measure_editor.show_means, on)
        )
        self.export = flat_button("Export…", "Save this table as CSV or a workbook")
        self.export.clicked.connect(
            lambda: self.export_asked.emit(EXPORTS[self.kind.currentIndex()])
        )
        self.sheet.setAlternatingRowColors(True)
        self.sheet.horizontalHeader().setSectionsClickable(True)
        self.sheet.horizontalHeader().sectionClicked.connect(self._sort_by)
        self.sheet.clicked.connect(lambda index: self._go_to(self._rows[index.row()]))
        header, layout = QHBoxLayout(), QVBoxLayout(self)
        for widget in (self.kind, self.bins, self.means):
            header.addWidget(widget)
        header.addStretch()
        header.addWidget(self.export)
        layout.setContentsMargins(4, 4, 4, 0)
        layout.addLayout(header)
        layout.addWidget(self.remark)
        layout.addWidget(self.sheet)
        current.changed.connect(self._refresh)
        current.edited.connect(self._show_choices)

    def ask(self) -> None:
        self._current.want(summary=self.kind.currentText() if self.isVisible() else None)
        for widget in (self.bins, self.means):
            widget.setVisible(EXPORTS[self.kind.currentIndex()] is Export.SUMMARY)

    def text(self) -> str:
        """For a spreadsheet. Any thread may call it."""
        columns = self._table.columns
        header = [f"{title} ({unit})" if unit else title for title, unit in columns.values()]
        return "".join(table_lines(header, (map(row.get, columns) for row in self._rows), "\t"))

    def _on_bins(self) -> None:
        if self.bins.isModified():
            self.bins.setModified(False)
            self._current.attempt(self._current.measure_editor.set_bins, self.bins.text())
        self.bins.clearFocus()

    def _show_choices(self) -> None:
        choices = self._current.measure_editor.choices
        self.bins.setText(f"{choices.bins_s:g} s" if choices.bins_s else "")
        self.means.setChecked(choices.means)
        self.means.setEnabled(len(self._current.session.document.targets) > 1)

    def _go_to(self, row: Row) -> None:
        session = self._current.session
        if session.document.target(name := str(row["target"])):
            self._current.attempt(session.select, name)
        if "frame" in row:
            self._current.attempt(session.seek, row["frame"])

    def _sort_by(self, column: int) -> None:
        """Upwards, then downwards, and then as at first."""
        name = list(self._table.columns)[column]
        self._order = None if self._order == (name, True) else (name, self._order == (name, False))
        self._fill()

    def _refresh(self) -> None:
        if (shown := self._current.measured.summary) is not self._shown:
            self._shown, self._table = shown, shown if isinstance(shown, Table) else Table()
            is_empty = isinstance(shown, Table) and not shown.rows
            self.remark.setText(shown if isinstance(shown, str) else "None was found." * is_empty)
            self.remark.setVisible(bool(self.remark.text()))
            self._fill()

    def _fill(self) -> None:
        # The rows across targets come first, where a long list does not hide them.
        table, (by, down) = self._table, self._order or ("", False)
        own = [row for row in table.rows if "targets" not in row]
        ranked = sorted((row for row in own if by in row), key=lambda row: row[by], reverse=down)
        rows = [row for row in table.rows if "targets" in row] + ranked
        self._rows = rows = rows + [row for row in own if by not in row]
        names, mark = list(table.columns), " ▾" if down else " ▴"
        places = [_decimals([row.get(name) for row in rows]) for name in names]

        def cell(row: int, column: int) -> str:
            value = rows[row].get(names[column], math.nan)
            return value if isinstance(value, str) else number(value, places[column])

        columns = table.columns.items()
        headings = [f"{title}{mark * (name == by)}\n{unit}" for name, (title, unit) in columns]
        self.sheet.fill(headings, len(rows), cell)
        if "event" in names:
            self.sheet.resizeColumnToContents(names.index("event"))


def _decimals(values: list[object]) -> int:
    """A column's numbers line up, and its largest has four figures."""
    sizes = [abs(value) for value in values if isinstance(value, float) and value % 1]
    return decimals_for(max(sizes, default=0))
