"""What has been measured: the plots, the table and the summary, and the setup behind them."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QHBoxLayout, QTabWidget, QWidget

from gui.current import CurrentSession
from gui.panels.setup import Setup
from gui.panels.summary import Summary
from gui.panels.table import TablePanel
from gui.plots.measured import MeasuredPlots
from gui.plots.zoom import Zoom
from gui.widgets import flat_button, follow_font, scrolling

PLOTS, TABLE, SUMMARY = range(3)


class ResultsPanel(QTabWidget):
    def __init__(self, current: CurrentSession, zoom: Zoom) -> None:
        super().__init__(documentMode=True)
        self._current = current
        self.plots, self.table = MeasuredPlots(current, zoom), TablePanel(current)
        self.summary, self.setup = Summary(current), Setup(current)
        self.addTab(scrolling(self.plots), "Plots")
        self.addTab(self.table, "Table")
        self.addTab(self.summary, "Summary")
        self.addTab(scrolling(self.setup), "Setup")
        self.tabBar().setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.range = flat_button("", "The chosen range. Click to measure every frame again.")
        self.range.clicked.connect(
            lambda: current.attempt(current.measure_editor.set_range, 0, None)
        )
        corner = QWidget()
        self.buttons = QHBoxLayout(corner)
        self.buttons.setContentsMargins(0, 0, 0, 0)
        self.buttons.setSpacing(0)
        self.buttons.addWidget(self.range)
        self.setCornerWidget(corner)
        follow_font(
            self, lambda: self.setMinimumWidth(self.fontMetrics().horizontalAdvance("0" * 56))
        )
        self.currentChanged.connect(self._ask)
        current.opened.connect(lambda: self.setCurrentIndex(PLOTS))
        current.edited.connect(self._show_range)

    def copier(self) -> Callable[[], str] | None:
        """What gives the numbers on show as text, if they are a table."""
        return {TABLE: self.table.text, SUMMARY: self.summary.text}.get(self.currentIndex())

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._ask()

    def hideEvent(self, event: QHideEvent) -> None:
        self._ask()

    def _ask(self) -> None:
        self._current.want(plots=self.isVisible() and self.currentIndex() == PLOTS)
        self.summary.ask()
        self.table.ask()

    def _show_range(self) -> None:
        choices = self._current.measure_editor.choices
        last = "end" if choices.last is None else f"{choices.last:,}"
        self.range.setText(f"Frames {choices.first:,}–{last}  ×")
        self.range.setVisible((choices.first, choices.last) != (0, None))
