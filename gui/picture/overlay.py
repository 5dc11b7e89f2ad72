"""Drawing over the picture: boxes, trails, particles, shapes and the key to the colours."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from pyqtgraph.functions import arrayToQPath, arrayToQPolygonF
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPainterPath, QPen, QTransform

from gui.picture.viewport import Viewport
from tracker.boxes import centres
from tracker.charts.palette import colour_of
from tracker.estimate import Box, State
from tracker.project.calibration import Point
from tracker.session.scene import TRUTH, Sighting
from tracker.tracking.base import Inspection
from tracker.video.labels import leader, place_labels
from tracker.video.shapes import Shape

WHITE, SHADE = QColor("white"), QColor(0, 0, 0, 165)
HALO = QColor(0, 0, 0, 70)  # so that a thin line shows on any picture
RULER = QColor("#F0E442")
RIVAL = QColor("#CC79A7")
LEAST_MODE = 0.05  # weight; a mode with all but this much is the box itself
MOST_PARTICLES = 1000
FEW_POINTS, SMOOTH_POINTS = 100, 1500  # wide lines through many points take too long to draw
FAR = 1e6  # on screen
SMALL = 24  # on screen; a smaller box gets a thin line and no cross, so that its target shows
LONGEST_LABEL = 40  # characters
_GAP = np.full((1, 2), np.nan)
_ELIDE = Qt.TextElideMode.ElideMiddle
_STYLES = {
    State.TRACKING: Qt.PenStyle.SolidLine,
    State.OCCLUDED: Qt.PenStyle.DashLine,
    State.LOST: Qt.PenStyle.DotLine,
}


class Label(NamedTuple):
    text: str
    box: Box  # what it is about, in the picture's pixels; a point has no size
    colour: str


class Overlay:
    """Lines keep their width on screen at any zoom."""

    def __init__(self, painter: QPainter, viewport: Viewport) -> None:
        self._painter, self._viewport = painter, viewport
        self.text_areas: list[Box] = []  # on screen
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)

    def trail(self, sighting: Sighting, rgb: str) -> None:
        if len(sighting.trail) > 1:
            colour = QColor(rgb)
            colour.setAlphaF(0.85)
            x, y = self._on_screen(sighting.trail).T
            self._painter.strokePath(arrayToQPath(x, y, "finite"), QPen(colour, 1.5))

    def box(self, sighting: Sighting, rgb: str, main: bool) -> None:
        estimate, colour = sighting.estimate, QColor(rgb)
        rectangle = self._viewport.rectangle(estimate.box)
        small = min(rectangle.width(), rectangle.height()) < SMALL
        width = 1.5 if small or sighting.tracker == TRUTH else 2.5 if main else 2
        self._painter.setBrush(Qt.BrushStyle.NoBrush)
        pen = QPen(colour, width, _STYLES[estimate.state], j=Qt.PenJoinStyle.MiterJoin)
        self._painter.setPen(pen)
        self._painter.drawRect(rectangle)
        if main and not small and estimate.state == State.TRACKING:
            centre, arm = rectangle.center(), min(rectangle.width() / 5, rectangle.height() / 5, 6)
            arms = [
                QLineF(centre - way, centre + way) for way in (QPointF(arm, 0), QPointF(0, arm))
            ]
            for pen in (QPen(HALO, 3), QPen(colour.lighter(125), 1.5)):
                self._painter.setPen(pen)
                self._painter.drawLines(arms)

    def handles(self, rectangle: QRectF, outlined: bool = False) -> None:
        painter = self._painter
        if outlined:
            painter.setBrush(Qt.BrushStyle.NoBrush)
            for pen in (QPen(SHADE, 3), QPen(WHITE, 1.5)):
                painter.setPen(pen)
                painter.drawRect(rectangle)
        painter.setPen(QPen(SHADE, 1))
        painter.setBrush(WHITE)
        half = 3
        if min(rectangle.width(), rectangle.height()) < SMALL:  # outside, where they hide nothing
            half, rectangle = 2, rectangle.adjusted(-2, -2, 2, 2)
        for x in (rectangle.left(), rectangle.right()):
            for y in (rectangle.top(), rectangle.bottom()):
                painter.drawRect(QRectF(x - half, y - half, 2 * half, 2 * half))

    def particles(self, inspection: Inspection) -> None:
        """The particles' centres, with the heavier ones marked; their modes; and the rivals."""
        stride = math.ceil(len(inspection.weights) / MOST_PARTICLES) or 1
        points = self._on_screen(centres(inspection.particles[::stride]))
        heavy = inspection.weights[::stride] * len(inspection.weights) > 1
        for chosen, colour, size in ((~heavy, QColor(255, 255, 255, 150), 2), (heavy, RULER, 3)):
            self._painter.setPen(QPen(colour, size))
            if chosen.any():
                # Not drawPointsNp: Arm Linux's PySide6 6.8 crashes there under numpy 2.
                self._painter.drawPoints(arrayToQPolygonF(*points[chosen].T))
        for box in inspection.rival_boxes:
            self._dashed(box, RIVAL)
        modes = zip(inspection.modes, inspection.mode_weights, strict=True)
        for number, (box, weight) in enumerate(modes, 1):
            if LEAST_MODE < weight < 1 - LEAST_MODE:
                text = (
                    f"unseen {weight:.0%}" if number == len(inspection.modes) else f"{weight:.0%}"
                )
                self._pill(text, self._dashed(box, RULER).bottomLeft(), RULER)

    def _dashed(self, box: Iterable[float], colour: QColor) -> QRectF:
        x, y, w, h = box
        rectangle = self._viewport.rectangle((x, y, w, h))
        self._painter.setBrush(Qt.BrushStyle.NoBrush)
        for pen in (QPen(HALO, 3), QPen(colour, 1.5, Qt.PenStyle.DashLine)):
            self._painter.setPen(pen)
            self._painter.drawRect(rectangle)
        return rectangle

    def draft(self, line: Sequence[Point], points: Sequence[Point]) -> None:
        """A shape that is being drawn, and the points that make it."""
        self._painter.setBrush(Qt.BrushStyle.NoBrush)
        for pen in (QPen(SHADE, 3.5), QPen(RULER, 1.5)):
            self._painter.setPen(pen)
            self._painter.drawPolyline([self._viewport.to_screen(QPointF(*each)) for each in line])
            for point in points:
                self._painter.drawEllipse(self._viewport.to_screen(QPointF(*point)), 4, 4)

    def grips(self, points: Iterable[Point]) -> None:
        """Points that can be dragged."""
        self._painter.setPen(QPen(SHADE, 1))
        self._painter.setBrush(WHITE)
        for point in points:
            self._painter.drawEllipse(self._viewport.to_screen(QPointF(*point)), 3, 3)

    def shapes(self, shapes: Sequence[Shape]) -> None:
        """Those of one colour are drawn as one line, since each call to Qt has its cost."""
        by_colour: dict[str, list[NDArray[np.float64]]] = {}
        for shape in (shape for shape in shapes if len(shape.points) > 1):
            by_colour.setdefault(shape.colour, []).extend((shape.points, _GAP))
        lines = {colour: np.concatenate(pieces) for colour, pieces in by_colour.items()}
        crowded = sum(map(len, lines.values())) > SMOOTH_POINTS
        for colour, points in lines.items():
            path = arrayToQPath(*self._on_screen(points).clip(-FAR, FAR).T, "finite")
            if len(points) <= FEW_POINTS:
                self._painter.strokePath(path, QPen(HALO, 3))
            thin = crowded and len(points) > FEW_POINTS
            self._painter.strokePath(path, QPen(QColor(colour), 0 if thin else 1.5))

    def labels(self, labels: Sequence[Label], obstacles: Sequence[Box], required: int) -> None:
        """Each beside its box, clear of the `obstacles` and of all text drawn so far."""
        viewport, metrics = self._viewport, self._painter.fontMetrics()
        longest = LONGEST_LABEL * metrics.averageCharWidth()
        texts = [metrics.elidedText(each.text, _ELIDE, longest) for each in labels]
        boxes = [_box_of(viewport.rectangle(each.box)) for each in labels]
        places = place_labels(
            boxes,
            [self._size_of(text) for text in texts],
            (viewport.screen.width(), viewport.screen.height()),
            [*self.text_areas, *(_box_of(viewport.rectangle(box)) for box in obstacles)],
            required,
        )
        for label, text, box, place in zip(labels, texts, boxes, places, strict=True):
            if place:
                if line := leader(box, place):
                    for pen in (QPen(HALO, 3), QPen(WHITE, 1)):
                        self._painter.setPen(pen)
                        self._painter.drawLine(QLineF(*line[0], *line[1]))
                self._pill(text, QPointF(*place[:2]), QColor(label.colour))

    def crop(self, box: Box) -> None:
        """Dim all that lies outside it."""
        inside, outside = self._viewport.rectangle(box), QPainterPath()
        outside.addRect(QRectF(QPointF(), self._viewport.screen))
        outside.addRect(inside)
        self._painter.fillPath(outside, SHADE)
        self._painter.setBrush(Qt.BrushStyle.NoBrush)
        self._painter.setPen(QPen(WHITE, 1))
        self._painter.drawRect(inside)

    def layer(self, image: QImage, corners: NDArray[np.float64]) -> None:
        """`corners` are where its own lie in the picture, clockwise from the top left."""
        stretch = QTransform()
        if QTransform.squareToQuad(arrayToQPolygonF(*self._on_screen(corners).T), stretch):
            self._painter.save()
            self._painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
            self._painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            self._painter.setTransform(stretch, True)
            self._painter.drawImage(QRectF(0, 0, 1, 1), image)
            self._painter.restore()

    def legend(self, names: Iterable[str]) -> None:
        corner, side = QPointF(8, 8), 0.6 * self._painter.fontMetrics().height()
        for name in names:
            area = self._pill(f"     {name}", corner, SHADE)
            self._painter.fillRect(
                QRectF(area.left() + 6, area.center().y() - side / 2, side, side),
                QColor(colour_of(name)),
            )
            corner = area.topRight() + QPointF(4, 0)

    def hint(self, text: str) -> None:
        """Along the bottom, on as many lines as it needs."""
        screen, painter = self._viewport.screen, self._painter
        room = QRectF(20, 0, screen.width() - 40, screen.height() - 20)
        flags = (
            Qt.AlignmentFlag.AlignHCenter | Qt.AlignmentFlag.AlignBottom | Qt.TextFlag.TextWordWrap
        )
        area = painter.boundingRect(room, flags, text).adjusted(-14, -6, 14, 6)
        self._plate(area, SHADE)
        painter.drawText(room, flags, text)

    def _size_of(self, text: str) -> tuple[int, int]:
        metrics = self._painter.fontMetrics()
        return metrics.horizontalAdvance(text) + 10, metrics.height() + 2

    def _pill(self, text: str, corner: QPointF, colour: QColor) -> QRectF:
        area = QRectF(corner.x(), corner.y(), *self._size_of(text))
        self._plate(area, colour)
        self._painter.drawText(area, Qt.AlignmentFlag.AlignCenter, text)
        return area

    def _plate(self, area: QRectF, colour: QColor) -> None:
        """A background for text. It leaves the pen in a colour that can be read on it."""
        painter = self._painter
        self.text_areas.append(_box_of(area))
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(colour)
        painter.drawRoundedRect(area, 4, 4)
        painter.setPen(QColor("black") if colour.greenF() > 0.55 else WHITE)

    def _on_screen(self, pixels: NDArray[np.float64]) -> NDArray[np.float64]:
        corner = self._viewport.corner
        return pixels * self._viewport.scale + (corner.x(), corner.y())


def _box_of(area: QRectF) -> Box:
    return area.x(), area.y(), area.width(), area.height()
