"""Every quantity of one subject, with a row for each frame."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QModelIndex, QSignalBlocker, Qt, QTimer, Signal
from PySide6.QtGui import QColor, QPalette
from PySide6.QtWidgets import QApplication, QComboBox, QHBoxLayout, QVBoxLayout, QWidget

from gui.current import CurrentSession
from gui.sheet import Sheet
from gui.widgets import decimals_for, flat_button, note, number
from tracker.charts.tables import table_lines
from tracker.project.exports.dispatch import Export
from tracker.project.measures import Series, Subject, subject_name

REFRESH_MS = 120


class TablePanel(QWidget):
    export_asked = Signal(object)

    def __init__(self, current: CurrentSession) -> None:
        super().__init__()
        self._current = current
        self._subjects: list[Subject] = []
        self._target: str | None = None
        self._series: Sequence[Series] = ()
        self._shown: object = None
        self._frame = -1
        self.subject, self.sheet = QComboBox(), Sheet("Table")
        self.subject.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.subject.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.subject.currentIndexChanged.connect(self.ask)
        self.sheet.cells.tint = self._tint
        self.sheet.clicked.connect(self._on_clicked)
        self._timer = QTimer(self, singleShot=True, interval=REFRESH_MS)
        self._timer.timeout.connect(self._refresh)
        header = QHBoxLayout()
        header.addWidget(self.subject)
        header.addWidget(note("Click a row, and Shift-click another, to choose a range."), 1)
        self.export = flat_button("Export…", "Save every target's rows as CSV or a workbook")
        self.export.clicked.connect(self._export)
        header.addWidget(self.export)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(4, 4, 4, 0)
        layout.addLayout(header)
        layout.addWidget(self.sheet)
        current.edited.connect(self._list_subjects)
        current.changed.connect(lambda: self._timer.isActive() or self._timer.start())

    def ask(self) -> None:
        place = self.subject.currentIndex()
        self._current.want(table=self._subjects[place] if self.isVisible() and place >= 0 else None)

    def text(self) -> str:
        """The chosen range, for a spreadsheet. Any thread may call it."""
        choices, series = self._current.measure_editor.choices, self._series
        stop = None if choices.last is None else choices.last + 1
        rows = np.transpose([each.values[choices.first : stop] for each in series])
        lines = table_lines([each.label for each in series], (row.tolist() for row in rows), "\t")
        return "".join(lines)

    def _export(self) -> None:
        """A track has measured columns once anything is chosen, so choose the plots on show."""
        measure_editor = self._current.measure_editor
        self._current.attempt(measure_editor.set_plots, measure_editor.plots)
        self.export_asked.emit(Export.CSV)

    def _list_subjects(self) -> None:
        """It follows the selected target."""
        subjects, target = (
            self._current.measure_editor.offered().subjects,
            self._current.session.target,
        )
        name = target.name if target else None
        if (subjects, name) != (self._subjects, self._target):
            self._subjects, self._target = subjects, name
            with QSignalBlocker(self.subject):
                self.subject.clear()
                self.subject.addItems([subject_name(each) for each in subjects])
                self.subject.setCurrentIndex(subjects.index((name,)) if name else -1)
            self.ask()

    def _refresh(self) -> None:
        if not (self._current.is_open and self.isVisible()):
            return
        table, frame = self._current.measured.table, self._current.session.player.position
        if table is not self._shown:
            self._shown = table
            self._series = series = sorted(table, key=lambda each: each.key != "frame")
            places = [_decimals(each) for each in series]
            self.sheet.fill(
                [f"{each.name}\n{each.unit}" for each in series],
                len(series[0].values) if series else 0,
                lambda row, column: number(series[column].values[row], places[column]),
            )
        if frame != self._frame and frame < self.sheet.cells.rows:
            self._frame = frame
            across = self.sheet.horizontalScrollBar().value()
            self.sheet.scrollTo(self.sheet.cells.index(frame, 0))
            self.sheet.horizontalScrollBar().setValue(across)
            self.sheet.viewport().update()

    def _tint(self, row: int) -> QColor | None:
        choices = self._current.measure_editor.choices
        first, last = choices.first, choices.last
        chosen = (first, last) != (0, None) and first <= row and (last is None or row <= last)
        if not (chosen or row == self._frame):
            return None
        colour = QColor(self.palette().color(QPalette.ColorRole.Highlight))
        colour.setAlphaF(0.45 if row == self._frame else 0.18)
        return colour

    def _on_clicked(self, index: QModelIndex) -> None:
        current = self._current
        if QApplication.keyboardModifiers() & Qt.KeyboardModifier.ShiftModifier:
            ends = sorted([current.session.player.position, index.row()])
            current.attempt(current.measure_editor.set_range, *ends)
        else:
            current.attempt(current.session.seek, index.row())


def _decimals(series: Series) -> int:
    if not series.unit:
        return 0
    decimals = decimals_for(float(np.fmax.reduce(np.abs(series.values), initial=0)))
    return max(decimals, 3) if series.unit == "s" else decimals
