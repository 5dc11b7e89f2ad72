"""Live plots of how the trackers do, against the frame number."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QPalette
from PySide6.QtWidgets import QHBoxLayout, QSizePolicy, QVBoxLayout, QWidget

from gui.current import CurrentSession
from gui.plots.canvas import Canvas
from gui.plots.deck import Deck
from gui.plots.zoom import Zoom
from gui.widgets import heading, note
from tracker.charts.curves import Chart
from tracker.session.measurer import Timebase

PLOTS = 2
BY_FRAME = Timebase()


class ComparisonPlots(Deck):
    def __init__(self, current: CurrentSession, zoom: Zoom) -> None:
        super().__init__(current, zoom)
        self.canvases = [Canvas(current, zoom, measuring=False) for _ in range(PLOTS)]
        self.titles = [heading("") for _ in range(PLOTS)]
        self._cards = [self._card(number) for number in range(PLOTS)]
        self._charts: tuple[Chart, ...] = ()
        self._empty = note("Plots appear here once a target is being tracked.")
        self._empty.setAlignment(Qt.AlignmentFlag.AlignCenter)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(6, 0, 6, 4)
        for widget in (*self._cards, self._empty):
            layout.addWidget(widget, stretch=1)
        self.setMinimumHeight(130)

    def _card(self, number: int) -> QWidget:
        card, header, key = QWidget(autoFillBackground=True), QHBoxLayout(), note("by frame")
        card.setBackgroundRole(QPalette.ColorRole.Base)
        self.titles[number].setMinimumWidth(1)
        key.setWordWrap(False)
        header.setContentsMargins(10, 6, 10, 0)
        header.addWidget(self.titles[number], stretch=1)
        header.addWidget(key)
        layout = QVBoxLayout(card)
        layout.setContentsMargins(0, 0, 0, 2)
        layout.setSpacing(0)
        layout.addLayout(header)
        layout.addWidget(self.canvases[number])
        card.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        return card

    def _arrange(self) -> int:
        self._charts = self._current.session.analysis.comparison
        self._empty.setVisible(not self._charts)
        for number, card in enumerate(self._cards):
            card.setVisible(number < len(self._charts))
        return len(self._charts)

    def _draw(self, number: int) -> None:
        chart = self._charts[number]
        unit = f" ({chart.y_label})" if chart.y_label else ""
        self.titles[number].setText(chart.title + unit)
        self.canvases[number].draw(chart, BY_FRAME)
