"""The frames that the plots show, which are the same for all of them."""

import math

from PySide6.QtCore import QObject, Signal

from gui.current import CurrentSession

FEWEST_FRAMES = 10


class Zoom(QObject):
    moved = Signal()

    def __init__(self, current: CurrentSession) -> None:
        super().__init__(current)
        self._current = current
        self._zoomed: tuple[int, int] | None = None
        current.opened.connect(lambda: self.zoom_by(0, 0))

    @property
    def is_zoomed(self) -> bool:
        return self._zoomed is not None

    def zoom_by(self, factor: float, about: float) -> None:
        """About a frame; a factor of 0 shows them all."""
        first, last = self.frames()
        width = max((last - first) / factor, FEWEST_FRAMES) if factor else math.inf
        self._zoomed = None
        if width < (room := self._current.session.player.length - 1):
            start = min(max(about - (about - first) * width / (last - first), 0), room - width)
            self._zoomed = round(start), round(start + width)
        self.moved.emit()

    def frames(self) -> tuple[int, int]:
        session = self._current.session
        length, position = session.player.length, session.player.position
        if self._zoomed is None:
            # A camera's axis grows in steps, so that its numbers stay still long enough to read.
            return 0, math.ceil((length + 1) / 300) * 300 if session.live else max(length - 1, 1)
        first, last = self._zoomed
        if not first <= position <= last and session.playing:
            start = max(position - (last - first) * (session.player.direction < 0), 0)
            self._zoomed = start, start + last - first
        return self._zoomed
