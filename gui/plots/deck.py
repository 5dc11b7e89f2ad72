"""Several plots that take turns to be drawn, so that no frame waits for all of them."""

from PySide6.QtCore import QEvent, QTimer
from PySide6.QtGui import QResizeEvent, QShowEvent
from PySide6.QtWidgets import QWidget

from gui.current import CurrentSession
from gui.plots.canvas import Canvas
from gui.plots.zoom import Zoom

PLAYING_TURN_MS, PAUSED_TURN_MS = 50, 5


class Deck(QWidget):
    def __init__(self, current: CurrentSession, zoom: Zoom) -> None:
        super().__init__()
        self.canvases: list[Canvas] = []
        self._current, self._zoom = current, zoom
        self._turn = self._owed = 0
        self._pause = QTimer(self, singleShot=True)
        self._pause.timeout.connect(self._take_turn)
        current.changed.connect(self._refresh)
        zoom.moved.connect(self._refresh)

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange:
            for canvas in self.canvases:
                canvas.restyle(self.palette())
            self._refresh()

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._refresh()

    def _arrange(self) -> int:
        """Show as many plots as there are to draw, and return their number."""
        raise NotImplementedError

    def _draw(self, number: int) -> None:
        raise NotImplementedError

    def _refresh(self) -> None:
        self._owed = len(self.canvases) + 1
        if not self._pause.isActive():
            self._pause.start(0)

    def _take_turn(self) -> None:
        if self._owed and self._current.is_open and self.isVisible():
            count = self._arrange()
            self._owed = max(min(self._owed, count) - 1, 0)
            if count:
                self._turn = (self._turn + 1) % count
                self._draw(self._turn)
            self._pause.start(PLAYING_TURN_MS if self._current.session.playing else PAUSED_TURN_MS)
