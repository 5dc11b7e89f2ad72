"""The clip from end to end: the selected target's state, and under it everyone's doubts."""

import html

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt
from PySide6.QtGui import (
    QColor,
    QHelpEvent,
    QImage,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPalette,
    QPen,
)
from PySide6.QtWidgets import QToolTip, QWidget

from gui.current import CurrentSession
from tracker.estimate import State
from tracker.track import STATES, UNTRACKED

# Apart in lightness as well as in hue, so that they can be told apart without colour vision.
STATE_COLOURS = {State.TRACKING: "#5B9BD5", State.OCCLUDED: "#F5C542", State.LOST: "#B3202C"}
DOUBT_COLOUR = "#E07B1A"
KEY = " &nbsp;".join(
    [*(f'<font color="{c}">■</font> {state}' for state, c in STATE_COLOURS.items()), "◆ your box"]
)
DOUBTS_KEY = f' &nbsp;<font color="{DOUBT_COLOUR}">▄</font> frames to check'
MARGIN, BAND_TOP, BAND_HEIGHT = 8, 10, 12
DOUBTS_TOP, DOUBTS_HEIGHT, LEAST_DOUBT = 28, 14, 4
NEAR = 3  # how far, on screen, a click may be from a doubt
NAMES_IN_TIP = 8


class Timeline(QWidget):
    def __init__(self, current: CurrentSession) -> None:
        super().__init__()
        self._current = current
        self._shown: object = None
        self.setFixedHeight(DOUBTS_TOP)
        self.setAccessibleName("Timeline")
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        current.changed.connect(self._refresh)

    @property
    def shows_doubts(self) -> bool:
        """With one target, the band says it all, unless that is blurred and more is asked of it."""
        targets = self._current.session.document.targets
        return len(targets) > 1 or any(target.blurred for target in targets)

    def x_of(self, frame: float) -> float:
        """The middle of the frame's stretch of the band."""
        length = max(self._current.session.player.length, 1)
        return MARGIN + (frame + 0.5) / length * (self.width() - 2 * MARGIN)

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and event.type() == QEvent.Type.ToolTip:
            QToolTip.showText(event.globalPos(), self.tip_at(event.pos().x()), self)
            return True
        return super().event(event)

    def tip_at(self, x: float) -> str:
        if not (names := self._doubtful_near(x)):
            return ""
        more = f" and {len(names) - NAMES_IN_TIP:,} more" * (len(names) > NAMES_IN_TIP)
        return f"<p>In doubt: {html.escape(', '.join(names[:NAMES_IN_TIP]))}{more}</p>"

    def mousePressEvent(self, event: QMouseEvent) -> None:
        """A click on a correction goes to exactly its frame, and one on a doubt to its target."""
        session, point = self._current.session, event.position()
        marks = [each.frame for each in session.target.corrections] if session.target else []
        nearest = min(marks, key=lambda frame: abs(self.x_of(frame) - point.x()), default=None)
        if nearest is not None and point.y() < BAND_TOP and abs(self.x_of(nearest) - point.x()) < 6:
            self._current.attempt(session.seek, nearest)
        elif point.y() >= DOUBTS_TOP and (names := self._doubtful_near(point.x())):
            self._go_to_doubt(names, self._frame_at(point.x()))
        else:
            self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._current.attempt(self._current.session.seek, self._frame_at(event.position().x()))

    def paintEvent(self, event: QPaintEvent) -> None:
        session, palette = self._current.session, self.palette()
        ink = palette.color(QPalette.ColorRole.WindowText)
        with QPainter(self) as painter:
            self._paint_band(painter)
            if self.shows_doubts:
                self._paint_doubts(painter)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(ink)
            self._paint_edits(painter)
            painter.setPen(ink)
            for x in {round(self.x_of(swap.frame)) for swap in session.overview.swaps}:
                place = QRectF(x - 8, BAND_TOP - 8, 16, BAND_HEIGHT + 16)
                painter.drawText(place, Qt.AlignmentFlag.AlignCenter, "?")
            painter.setPen(QPen(palette.color(QPalette.ColorRole.Window), 1))
            left, top = self.x_of(session.player.position) - 2.5, BAND_TOP - 4
            painter.drawRoundedRect(QRectF(left, top, 5, self.height() - top - 1), 2.5, 2.5)

    def _frame_at(self, x: float) -> int:
        share = (x - MARGIN) / (self.width() - 2 * MARGIN)
        return int(share * self._current.session.player.length)

    def _doubtful_near(self, x: float) -> list[str]:
        overview = self._current.session.overview
        return overview.doubtful_on(self._frame_at(x - NEAR), self._frame_at(x + NEAR))

    def _go_to_doubt(self, names: list[str], frame: int) -> None:
        """Each further click on the same place takes the next of its targets."""
        session = self._current.session
        selected = session.target.name if session.target else None
        name = names[(names.index(selected) + 1) % len(names) if selected in names else 0]
        inside = (min(max(frame, s[0]), s[-1]) for s in session.overview.doubts.get(name, ()))
        session.select(name)
        self._current.attempt(
            session.seek, min(inside, key=lambda n: abs(n - frame), default=frame)
        )

    def _paint_edits(self, painter: QPainter) -> None:
        """The selected target's corrections, marks and end, and the stretch about to be marked."""
        session = self._current.session
        if (target := session.target) is None:
            return
        for x in {round(self.x_of(each.frame), 0) for each in target.corrections}:
            painter.drawPolygon(
                [QPointF(x, 0.5), QPointF(x + 4, 4.5), QPointF(x, 8.5), QPointF(x - 4, 4.5)]
            )
        stretches = [[mark.first, mark.last] for mark in target.marks]
        if session.anchor is not None:
            stretches.append(sorted((session.anchor, session.player.position)))
        for first, last in stretches:
            left, right = self.x_of(first - 0.5), self.x_of(last + 0.5)
            painter.drawRect(QRectF(left, BAND_TOP + BAND_HEIGHT + 1, max(right - left, 2), 3))
        if target.end is not None:
            x = self.x_of(target.end)
            painter.drawPolygon([QPointF(x + 1, 0.5), QPointF(x + 1, 9), QPointF(x - 6, 0.5)])

    def _paint_band(self, painter: QPainter) -> None:
        colours = [QColor(STATE_COLOURS[state]) for state in STATES]
        colours.append(self.palette().color(QPalette.ColorRole.Mid))  # where UNTRACKED, -1, points
        worst = self._by_column(self._current.session.analysis.states, UNTRACKED)
        pixels = np.array([colour.rgb() for colour in colours], np.uint32)[worst[None]]
        self._paint_pixels(painter, pixels, BAND_TOP, BAND_HEIGHT)

    def _paint_doubts(self, painter: QPainter) -> None:
        """The more targets are in doubt, the higher the bar."""
        counts = self._by_column(self._current.session.overview.in_doubt, 0)
        heights = (counts * DOUBTS_HEIGHT / counts.max(initial=1)).clip(LEAST_DOUBT) * (counts > 0)
        empty = self.palette().color(QPalette.ColorRole.Midlight).rgb()
        filled = np.arange(DOUBTS_HEIGHT, 0, -1)[:, None] <= heights
        pixels = np.where(filled, QColor(DOUBT_COLOUR).rgb(), empty).astype(np.uint32)
        self._paint_pixels(painter, pixels, DOUBTS_TOP, DOUBTS_HEIGHT)

    def _by_column(self, values: NDArray[np.integer], absent: int) -> NDArray[np.intp]:
        """Each column shows its worst frame, so one lost frame in 100,000 is still seen."""
        columns = max(self.width() - 2 * MARGIN, 1)
        edges = np.arange(columns) * max(self._current.session.player.length, 1) // columns
        edges = edges[edges < len(values)]
        worst = np.full(columns, absent)
        if len(edges):
            worst[: len(edges)] = np.maximum.reduceat(values, edges)
        return worst

    def _paint_pixels(
        self, painter: QPainter, pixels: NDArray[np.uint32], top: int, height: int
    ) -> None:
        rows, columns = pixels.shape
        image = QImage(pixels.data, columns, rows, QImage.Format.Format_RGB32)
        painter.drawImage(QRectF(MARGIN, top, columns, height), image)

    def _refresh(self) -> None:
        session = self._current.session
        player = session.player
        place = round(2 * self.x_of(player.position)), player.length, session.anchor
        if (shown := (place, session.analysis, session.overview)) != self._shown:
            self._shown = shown
            self.setFixedHeight(DOUBTS_TOP + (DOUBTS_HEIGHT + 2) * self.shows_doubts)
            self.update()
