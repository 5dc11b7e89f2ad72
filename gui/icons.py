"""The icons, which are drawn so that they suit both looks."""

import math

from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QIcon, QPalette, QPen, QPolygonF
from PySide6.QtWidgets import QApplication

from gui.theme import blank_icon

# Each is a list of lines, as x and y in turn on a 16×16 grid.
Stroke = tuple[float, ...]


def _box(left: float, top: float, right: float, bottom: float) -> Stroke:
    return left, top, right, top, right, bottom, left, bottom, left, top


def _arc(x: float, y: float, radius: float, start: float = 0, turn: float = 360) -> Stroke:
    angles = (math.radians(start + turn * step / 24) for step in range(25))
    return tuple(v for a in angles for v in (x + radius * math.cos(a), y - radius * math.sin(a)))


_SOLID: dict[str, list[Stroke]] = {
    "play": [(4, 2, 14, 8, 4, 14)],
    "pause": [_box(3.5, 3, 6.5, 13), _box(9.5, 3, 12.5, 13)],
    "next": [(3, 3, 10, 8, 3, 13), _box(11, 3, 13, 13)],
    "previous": [(13, 3, 6, 8, 13, 13), _box(3, 3, 5, 13)],
    "backwards": [(8, 3, 1, 8, 8, 13), (15, 3, 8, 8, 15, 13)],
}
_OUTLINED: dict[str, list[Stroke]] = {
    "Open": [
        (1.5, 13, 1.5, 3, 6, 3, 7.5, 5, 13, 5, 13, 7),
        (1.5, 13, 4, 7, 15, 7, 12.5, 13, 1.5, 13),
    ],
    "Save": [
        (2, 2, 11.5, 2, 14, 4.5, 14, 14, 2, 14, 2, 2),
        _box(5, 9, 11, 14),
        _box(5, 2, 10, 5.5),
    ],
    "Export": [(2, 10, 2, 14, 14, 14, 14, 10), (8, 10.5, 8, 2), (4.5, 5.5, 8, 2, 11.5, 5.5)],
    "Target": [_box(2, 2, 14, 14), (8, 5, 8, 11), (5, 8, 11, 8)],
    "Find": [_arc(6.5, 6.5, 4.7), (10, 10, 14.5, 14.5)],
    "Track All": [(1.5, 8, 11, 8), (7, 4, 11, 8, 7, 12), (14, 3, 14, 13)],
    "Refine": [
        (1, 8, 6, 8),
        (3.5, 5, 6.5, 8, 3.5, 11),
        (15, 8, 10, 8),
        (12.5, 5, 9.5, 8, 12.5, 11),
    ],
    "Scale": [_box(1, 5, 15, 11), (4.5, 5, 4.5, 7.5), (8, 5, 8, 8.5), (11.5, 5, 11.5, 7.5)],
    "Plane": [(1, 13, 15, 13, 11.5, 3, 4.5, 3, 1, 13), (8, 3, 8, 13), (3, 7.3, 13, 7.3)],
    "Axes": [(3, 1.5, 3, 13, 14.5, 13), (1, 4, 3, 1.5, 5, 4), (12, 11, 14.5, 13, 12, 15)],
    "Steady": [_box(1, 4, 10.5, 12), (10.5, 7, 15, 4.5, 15, 11.5, 10.5, 9)],
    "Zone": [(2, 5, 8, 1.5, 14.5, 5.5, 12, 14, 3.5, 13, 2, 5)],
    "Distance": [_arc(3, 13, 1.7), _arc(13, 3, 1.7), (4.3, 11.7, 11.7, 4.3)],
    "Angle": [(10, 2, 2, 13.5, 15, 13.5), _arc(2, 13.5, 7, 0, 55)],
    "Mass": [(2, 14, 14, 14, 11.5, 6, 4.5, 6, 2, 14), _arc(8, 3.8, 2.1)],
    "Paths": [
        (1.5, 14, *_arc(5, 11, 3, -90, 180), *_arc(6, 5, 3, 270, -180), 11, 2),
        _arc(13, 2.5, 1.7),
    ],
    "Heat Map": [_arc(8, 8, 6.5), _arc(7.3, 8.7, 3.7), _arc(6.8, 9.2, 1)],
    "Show": [_arc(8, 11, 7.6, 23, 134), _arc(8, 5, 7.6, 203, 134), _arc(8, 8, 2)],
    "Measure": [(1.5, 1.5, 1.5, 14, 15, 14), (3.5, 11, 6.5, 4.5, 10, 9.5, 14.5, 3)],
    "Compare": [_box(1.5, 1.5, 10.5, 10.5), _box(5.5, 5.5, 14.5, 14.5)],
}


def icon(name: str) -> QIcon:
    """In the present look's text colour."""
    colour = QApplication.palette().color(QPalette.ColorRole.ButtonText)
    pixmap, painter = blank_icon(colour)
    with painter:
        if name in _OUTLINED:
            painter.setPen(
                QPen(colour, 1.2, c=Qt.PenCapStyle.RoundCap, j=Qt.PenJoinStyle.RoundJoin)
            )
            painter.setBrush(Qt.BrushStyle.NoBrush)
        for stroke in _OUTLINED.get(name) or _SOLID[name]:
            line = QPolygonF([QPointF(*at) for at in zip(stroke[::2], stroke[1::2], strict=True)])
            (painter.drawPolyline if name in _OUTLINED else painter.drawPolygon)(line)
    return QIcon(pixmap)
