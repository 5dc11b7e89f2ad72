"""The clip from end to end, coloured by the main tracker's state."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QMouseEvent, QPainter, QPaintEvent, QPalette, QPen
from PySide6.QtWidgets import QWidget

from gui.current import CurrentSession
from tracker.estimate import State
from tracker.track import STATES, UNTRACKED

# Apart in lightness as well as in hue, so that they can be told apart without colour vision.
STATE_COLOURS = {State.TRACKING: "#5B9BD5", State.OCCLUDED: "#F5C542", State.LOST: "#B3202C"}
KEY = " &nbsp;".join(
    [*(f'<font color="{c}">■</font> {state}' for state, c in STATE_COLOURS.items()), "◆ your box"]
)
MARGIN, BAND_TOP, BAND_HEIGHT = 8, 10, 12


class Timeline(QWidget):
    def __init__(self, current: CurrentSession) -> None:
        super().__init__()
        self._current = current
        self._shown: object = None
        self.setFixedHeight(28)
        self.setAccessibleName("Timeline")
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        current.changed.connect(self._refresh)

    def x_of(self, frame: float) -> float:
        """The middle of the frame's stretch of the band."""
        length = max(self._current.session.player.length, 1)
        return MARGIN + (frame + 0.5) / length * (self.width() - 2 * MARGIN)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        """A click on a correction's mark goes to exactly its frame."""
        target, point = self._current.session.target, event.position()
        marks = [each.frame for each in target.corrections] if target else []
        nearest = min(marks, key=lambda frame: abs(self.x_of(frame) - point.x()), default=None)
        if nearest is not None and point.y() < BAND_TOP and abs(self.x_of(nearest) - point.x()) < 6:
            self._current.attempt(self._current.session.seek, nearest)
        else:
            self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        session = self._current.session
        share = (event.position().x() - MARGIN) / (self.width() - 2 * MARGIN)
        self._current.attempt(session.seek, int(share * session.player.length))

    def paintEvent(self, event: QPaintEvent) -> None:
        session, palette = self._current.session, self.palette()
        ink = palette.color(QPalette.ColorRole.WindowText)
        with QPainter(self) as painter:
            self._paint_band(painter)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(ink)
            target = session.target
            for x in {round(self.x_of(c.frame), 0) for c in target.corrections} if target else ():
                painter.drawPolygon(
                    [QPointF(x, 0.5), QPointF(x + 4, 4.5), QPointF(x, 8.5), QPointF(x - 4, 4.5)]
                )
            for first, last in self._stretches():
                left, right = self.x_of(first - 0.5), self.x_of(last + 0.5)
                painter.drawRect(QRectF(left, BAND_TOP + BAND_HEIGHT + 1, max(right - left, 2), 3))
            if target and target.end is not None:
                x = self.x_of(target.end)
                painter.drawPolygon([QPointF(x + 1, 0.5), QPointF(x + 1, 9), QPointF(x - 6, 0.5)])
            painter.setPen(ink)
            for swap in session.project.swaps():
                place = QRectF(self.x_of(swap.frame) - 8, BAND_TOP - 2, 16, BAND_HEIGHT + 4)
                painter.drawText(place, Qt.AlignmentFlag.AlignCenter, "?")
            painter.setPen(QPen(palette.color(QPalette.ColorRole.Window), 1))
            x = self.x_of(session.player.position)
            painter.drawRoundedRect(QRectF(x - 2.5, BAND_TOP - 4, 5, BAND_HEIGHT + 9), 2.5, 2.5)

    def _stretches(self) -> list[tuple[int, int]]:
        """Those that are marked, and the one that is about to be."""
        session = self._current.session
        marks = [(mark.first, mark.last) for mark in session.target.marks] if session.target else []
        if session.anchor is None:
            return marks
        ends = session.anchor, session.player.position
        return [*marks, (min(ends), max(ends))]

    def _paint_band(self, painter: QPainter) -> None:
        """Each column shows its worst frame, so one lost frame in 100,000 is still seen."""
        session, columns = self._current.session, self.width() - 2 * MARGIN
        states = session.analysis.states
        edges = np.arange(columns) * max(session.player.length, 1) // columns
        edges = edges[edges < len(states)]
        worst = np.full(columns, UNTRACKED)
        if len(edges):
            worst[: len(edges)] = np.maximum.reduceat(states, edges)
        colours = [QColor(STATE_COLOURS[state]) for state in STATES]
        colours.append(self.palette().color(QPalette.ColorRole.Mid))  # where UNTRACKED, -1, points
        pixels = np.array([colour.rgb() for colour in colours], np.uint32)[worst]
        image = QImage(pixels.data, columns, 1, QImage.Format.Format_RGB32)
        painter.drawImage(QRectF(MARGIN, BAND_TOP, columns, BAND_HEIGHT), image)

    def _refresh(self) -> None:
        session = self._current.session
        player = session.player
        shown = (
            round(2 * self.x_of(player.position)),
            player.length,
            session.analysis,
            session.anchor,
        )
        if shown != self._shown:
            self._shown = shown
            self.update()
