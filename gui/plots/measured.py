"""The plots that a person has chosen, one above the other."""

from functools import partial

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtWidgets import QVBoxLayout

from gui.current import CurrentSession
from gui.plots.card import Card
from gui.plots.deck import Deck
from gui.plots.zoom import Zoom
from gui.widgets import note
from tracker.project.measures import Plot
from tracker.session.measurer import Graph

NEXT_PLOTS = (Plot("speed"), Plot("y", "x"), Plot("distance"), Plot("acceleration"))


class MeasuredPlots(Deck):
    export_asked = Signal(object)

    def __init__(self, current: CurrentSession, zoom: Zoom) -> None:
        super().__init__(current, zoom)
        self.cards: list[Card] = []
        self._graphs: tuple[Graph, ...] = ()
        self._empty = note("Plots appear here once a target is being tracked.")
        self._empty.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._layout = QVBoxLayout(self)
        self._layout.setContentsMargins(0, 0, 0, 0)
        self._layout.setSpacing(4)
        self._layout.addWidget(self._empty)
        current.opened.connect(self._arrange)

    def add(self) -> None:
        plots = list(self._current.measure_editor.plots)
        new = next((plot for plot in NEXT_PLOTS if plot not in plots), NEXT_PLOTS[0])
        self._current.measure_editor.set_plots([*plots, new])

    def _replace(self, number: int, plot: Plot | None) -> None:
        plots = list(self._current.measure_editor.plots)
        plots[number : number + 1] = [plot] if plot else []
        self._current.attempt(self._current.measure_editor.set_plots, plots)

    def _arrange(self) -> int:
        self._graphs = graphs = self._current.measured.graphs
        # One in each turn, and with nothing drawn in that turn, as they are slow to make.
        if is_growing := len(self.cards) < len(graphs):
            card = Card(self._current, self._zoom)
            card.replaced.connect(partial(self._replace, len(self.cards)))
            card.export_asked.connect(self.export_asked)
            self._layout.addWidget(card, stretch=1)
            self.cards.append(card)
            self.canvases.append(card.canvas)
            QTimer.singleShot(0, self, self._refresh)
        self._empty.setVisible(not graphs)
        for number, card in enumerate(self.cards):
            card.setVisible(number < len(graphs))
            card.remove.setVisible(len(graphs) > 1)
        return 0 if is_growing else len(graphs)

    def _draw(self, number: int) -> None:
        self.cards[number].draw(self._graphs[number])
