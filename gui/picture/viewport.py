"""Which part of the picture is in view: zoom, pan, and the way between pixels and the screen."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

from PySide6.QtCore import QPointF, QRectF, QSizeF

from tracker.estimate import Box

MOST_SCALE = 64.0  # screen points per pixel


@dataclass(frozen=True)
class Viewport:
    picture: QSizeF = field(default_factory=lambda: QSizeF(1, 1))
    screen: QSizeF = field(default_factory=lambda: QSizeF(1, 1))
    zoom: float = 1.0  # 1 fits the whole picture
    centre: QPointF = field(default_factory=QPointF)  # the pixel asked to be in the middle

    @cached_property
    def scale(self) -> float:
        screen, picture = self.screen, self.picture
        return self.zoom * min(screen.width() / picture.width(), screen.height() / picture.height())

    @cached_property
    def corner(self) -> QPointF:
        """The picture's top left, on screen."""
        middle = QPointF(self.screen.width(), self.screen.height()) / 2
        return middle - self._held_centre() * self.scale

    def to_screen(self, pixel: QPointF) -> QPointF:
        return pixel * self.scale + self.corner

    def to_picture(self, point: QPointF) -> QPointF:
        return (point - self.corner) / self.scale

    def rectangle(self, box: Box) -> QRectF:
        (x, y, w, h), scale = box, self.scale
        return QRectF(x * scale, y * scale, w * scale, h * scale).translated(self.corner)

    def zoomed(self, factor: float, about: QPointF) -> Self:
        """The pixel under the screen point `about` stays there."""
        nearer = replace(self, zoom=max(self.zoom * min(factor, MOST_SCALE / self.scale), 1.0))
        return nearer.panned(about - nearer.to_screen(self.to_picture(about)))

    def panned(self, shift: QPointF) -> Self:
        return replace(self, centre=self._held_centre() - shift / self.scale)

    def _held_centre(self) -> QPointF:
        """`centre`, held so that the picture cannot be dragged out of view."""

        def held(wanted: float, picture: float, screen: float) -> float:
            half = min(screen / self.scale, picture) / 2
            return min(max(wanted, half), picture - half)

        return QPointF(
            held(self.centre.x(), self.picture.width(), self.screen.width()),
            held(self.centre.y(), self.picture.height(), self.screen.height()),
        )
