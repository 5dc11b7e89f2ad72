"""A frame as it appears on screen, under all that is drawn on it."""

import math
from collections.abc import Sequence

import cv2
import numpy as np
from PySide6.QtCore import QPointF
from PySide6.QtGui import QImage, QPainter

from gui.picture.viewport import Viewport
from tracker.video.effects import Blur, blurred
from tracker.video.source import Frame

BLOCKY_SCALE = 5  # from this many screen pixels to one of the picture's, they are shown square


class Backdrop:
    """It keeps the last one, as boxes and plots change far more often than the frame at rest."""

    def __init__(self) -> None:
        self._frame: Frame | None = None
        self._key: object = None
        self._pixels: np.ndarray = np.empty(0)
        self._corner = QPointF()

    def paint(
        self, painter: QPainter, frame: Frame, viewport: Viewport, blurs: Sequence[Blur]
    ) -> None:
        ratio = painter.device().devicePixelRatioF()
        if frame is not self._frame or (viewport, ratio, blurs) != self._key:
            self._frame, self._key = frame, (viewport, ratio, blurs)
            self._scale(frame.image, viewport, ratio, blurs)
        pixels, (height, width) = self._pixels, self._pixels.shape[:2]
        image = QImage(pixels.data, width, height, pixels.strides[0], QImage.Format.Format_RGB32)
        image.setDevicePixelRatio(ratio)
        painter.drawImage(self._corner, image)

    def _scale(
        self, picture: np.ndarray, viewport: Viewport, ratio: float, blurs: Sequence[Blur]
    ) -> None:
        """Only the part in view, and with OpenCV, which is much quicker at it than Qt."""
        low = viewport.to_picture(QPointF())
        high = viewport.to_picture(QPointF(viewport.screen.width(), viewport.screen.height()))
        left, top = max(math.floor(low.x()), 0), max(math.floor(low.y()), 0)
        part = picture[top : math.ceil(high.y()), left : math.ceil(high.x())]
        area = viewport.rectangle((left, top, part.shape[1], part.shape[0]))
        size = max(round(area.width() * ratio), 1), max(round(area.height() * ratio), 1)
        # Halving averages four pixels, and is many times quicker than averaging at any other scale.
        while part.shape[1] >= 2 * size[0] and part.shape[0] >= 2 * size[1]:
            part = cv2.resize(part, (part.shape[1] // 2, part.shape[0] // 2))
        if blurs:  # after halving, which leaves a quarter of the work
            zoom = part.shape[1] * viewport.scale / area.width()
            boxes = (np.subtract([each.box for each in blurs], (left, top, 0, 0)) * zoom).tolist()
            part = blurred(part, map(Blur, boxes, (each.cell * zoom for each in blurs)))
        blocky = viewport.scale * ratio >= BLOCKY_SCALE
        method = cv2.INTER_NEAREST_EXACT if blocky else cv2.INTER_LINEAR
        scaled = cv2.resize(part, size, interpolation=method)
        conversion = cv2.COLOR_BGR2BGRA if scaled.ndim == 3 else cv2.COLOR_GRAY2BGRA
        self._pixels, self._corner = cv2.cvtColor(scaled, conversion), area.topLeft()
