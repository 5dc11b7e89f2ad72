"""Which part of the picture is in view: zoom, pan, and the way between pixels and the screen."""

from dataclasses import dataclass, field

from PySide6.QtCore import QPointF, QRectF, QSizeF

from tracker.estimate import Box

MOST_SCALE = 64.0  # screen points per pixel


@dataclass
class Viewport:
    picture: QSizeF = field(default_factory=lambda: QSizeF(1, 1))
    screen: QSizeF = field(default_factory=lambda: QSizeF(1, 1))
    zoom: float = 1.0  # 1 fits the whole picture
    centre: QPointF = field(default_factory=QPointF)  # the pixel asked to be in the middle

    @property
    def scale(self) -> float:
        screen, picture = self.screen, self.picture
        return self.zoom * min(screen.width() / picture.width(), screen.height() / picture.height())

    def to_screen(self, pixel: QPointF) -> QPointF:
        return pixel * self.scale + self._corner()

    def to_picture(self, point: QPointF) -> QPointF:
        return (point - self._corner()) / self.scale

    def rectangle(self, box: Box) -> QRectF:
        x, y, w, h = box
        return QRectF(self.to_screen(QPointF(x, y)), QSizeF(w, h) * self.scale)

    def zoom_by(self, factor: float, about: QPointF) -> None:
        """Zoom so that the pixel under the screen point `about` stays there."""
        pixel = self.to_picture(about)
        self.zoom = max(self.zoom * min(factor, MOST_SCALE / self.scale), 1.0)
        self.pan(about - self.to_screen(pixel))

    def pan(self, shift: QPointF) -> None:
        self.centre = self._held_centre() - shift / self.scale

    def _corner(self) -> QPointF:
        middle = QPointF(self.screen.width(), self.screen.height()) / 2
        return middle - self._held_centre() * self.scale

    def _held_centre(self) -> QPointF:
        """`centre`, held so that the picture cannot be dragged out of view."""
        scale = self.scale

        def held(wanted: float, picture: float, screen: float) -> float:
            half = min(screen / scale, picture) / 2
            return min(max(wanted, half), picture - half)

        return QPointF(
            held(self.centre.x(), self.picture.width(), self.screen.width()),
            held(self.centre.y(), self.picture.height(), self.screen.height()),
        )
