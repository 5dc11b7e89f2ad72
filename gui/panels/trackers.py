"""The trackers to run, each with its colour and its running scores."""

from PySide6.QtCore import QSignalBlocker, QSize, Qt
from PySide6.QtGui import QColor, QFont, QPalette
from PySide6.QtWidgets import (
    QHBoxLayout,
    QHeaderView,
    QTreeWidget,
    QTreeWidgetItem,
    QVBoxLayout,
    QWidget,
)

from gui.current import CurrentSession
from gui.theme import swatch
from gui.widgets import follow_font, heading, note, number
from tracker.charts.palette import colour_of
from tracker.session.analysis import Analysis
from tracker.tracking.registry import TRACKER_NAMES

COLUMNS = {
    "": "The first ticked tracker is the main one: you correct, measure and export its boxes.",
    "Mean": "Mean distance between centres, in pixels",
    "SD": "Standard deviation of that distance, in pixels",
    "IoU": "Mean overlap of the boxes, from 0 to 1",
    "fps": "Frames a second of processor time, for one target, without decoding or drawing",
}
SCORES = (1, 2, 3)  # the columns that need something to compare with


class Trackers(QWidget):
    def __init__(self, current: CurrentSession) -> None:
        super().__init__()
        self._current = current
        self._shown: Analysis | None = None
        self.basis = note()
        self.basis.setWordWrap(False)
        self.table = table = QTreeWidget()
        table.setRootIsDecorated(False)
        table.setFrameShape(QTreeWidget.Shape.NoFrame)
        table.setAccessibleName("Trackers")
        # Fusion outlines a tick box in a shade of this colour, which in the dark would not show.
        table.setPalette(_with_window_colour("#d0d4da"))
        table.setHeaderLabels(list(COLUMNS))
        table.setSelectionMode(QTreeWidget.SelectionMode.NoSelection)
        table.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.rows = {name: QTreeWidgetItem(table, [name]) for name in TRACKER_NAMES}
        for name, row in self.rows.items():
            row.setIcon(0, swatch(colour_of(name)))
            row.setToolTip(0, COLUMNS[""])
        header, right = table.header(), Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
        header.setStretchLastSection(False)
        header.setSectionsMovable(False)
        header.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        for column, explanation in list(enumerate(COLUMNS.values()))[1:]:
            table.headerItem().setToolTip(column, explanation)
            for row in (table.headerItem(), *self.rows.values()):
                row.setTextAlignment(column, right)
        table.itemChanged.connect(self._on_ticked)
        title = QHBoxLayout()
        title.addWidget(heading("Trackers"), stretch=1)
        title.addWidget(self.basis)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(4)
        layout.addLayout(title)
        layout.addWidget(table)
        current.edited.connect(self._show_ticks)
        current.changed.connect(self._show_scores)
        follow_font(table, self._fit)

    def _fit(self) -> None:
        table, metrics = self.table, self.table.fontMetrics()
        for column in range(1, len(COLUMNS)):
            table.setColumnWidth(column, metrics.horizontalAdvance("0,000") + 16)
        row = max(metrics.height(), 16) + 2
        with QSignalBlocker(table):
            for item in self.rows.values():
                item.setSizeHint(0, QSize(0, row))
        table.setFixedHeight(row * (len(self.rows) + 1) + 12)

    def _on_ticked(self, row: QTreeWidgetItem) -> None:
        ticked = row.checkState(0) == Qt.CheckState.Checked
        self._current.attempt(self._current.editor.tick, row.text(0), ticked)

    def _show_ticks(self) -> None:
        document, target = self._current.session.document, self._current.session.target
        with QSignalBlocker(self.table):
            for name, row in self.rows.items():
                ticked = name in document.trackers
                row.setCheckState(0, Qt.CheckState.Checked if ticked else Qt.CheckState.Unchecked)
                font = QFont()
                font.setBold(name == document.main_tracker)
                row.setFont(0, font)
        compared = bool(target and target.truth) or len(document.trackers) > 1
        for column in SCORES:
            self.table.setColumnHidden(column, not compared)
        if target and target.truth:
            self.basis.setText("error from the truth, px")
        else:
            self.basis.setText(f"distance from {document.main_tracker}, px" if compared else "")

    def _show_scores(self) -> None:
        if (analysis := self._current.session.analysis) is self._shown:
            return
        self._shown = analysis
        with QSignalBlocker(self.table):
            for name, row in self.rows.items():
                cells = [""] * 4
                if score := analysis.scores.get(name):
                    values = score.mean_px, score.std_px, score.overlap, score.fps
                    cells = list(map(number, values, (1, 1, 2, 0)))
                for column, text in enumerate(cells, start=1):
                    row.setText(column, text)


def _with_window_colour(colour: str) -> QPalette:
    palette = QPalette()
    palette.setColor(QPalette.ColorRole.Window, QColor(colour))
    return palette
