"""The method at work on the frame in view."""

import cv2
import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QHideEvent, QPainter, QPaintEvent, QPalette, QShowEvent
from PySide6.QtWidgets import QWidget

from gui.current import CurrentSession
from gui.picture.overlay import RIVAL
from gui.widgets import image_of
from tracker.charts.palette import colour_of
from tracker.tracking.base import Inspection

PAD, GAP = 10, 6
PER_ROW = 5
CENTRED = Qt.AlignmentFlag.AlignCenter
EXPLANATION = (
    "<p>The tracker explains the patch in its box as a sparse mix of templates of the target. "
    "The bar and number under each template are its coefficient.</p><p>What the templates cannot "
    "explain goes to the trivial coefficients, one for each pixel. They light up in the occlusion "
    "map where something covers the target.</p><p>Rivals are look-alikes that were seen beside the "
    "target, or else the scenery round it. Their share of the code counts against a patch.</p>"
    "<p>In the picture, the dots are the particles. Dashed yellow boxes are the other places where "
    "they think the target may be, with their weights, and dashed pink boxes are rivals.</p>"
)


class Inspector(QWidget):
    """Nothing is collected while it is hidden."""

    def __init__(self, current: CurrentSession) -> None:
        super().__init__()
        self.inspection: Inspection | None = None
        self._current = current
        self._placeholder = ""
        self.setMinimumHeight(320)
        self.setToolTip(EXPLANATION)
        current.opened.connect(self._follow_visibility)
        current.changed.connect(self._refresh)

    def showEvent(self, event: QShowEvent) -> None:
        self._follow_visibility()

    def hideEvent(self, event: QHideEvent) -> None:
        self._follow_visibility()

    def paintEvent(self, event: QPaintEvent) -> None:
        area = QRectF(self.rect()).adjusted(PAD, PAD, -PAD, -PAD)
        with QPainter(self) as painter:
            painter.setPen(self.palette().color(QPalette.ColorRole.PlaceholderText))
            if (inspection := self.inspection) is None:
                painter.drawText(area, CENTRED | Qt.TextFlag.TextWordWrap, self._placeholder)
                return
            line = painter.fontMetrics().height() + 4
            share = min(0.3 * area.height(), line + area.width() / 3 * _tallness(inspection))
            self._paint_patches(
                painter, inspection, QRectF(area.x(), area.y(), area.width(), share)
            )
            area.setTop(area.top() + share + GAP)
            used = np.count_nonzero(inspection.coefficients)
            painter.drawText(area, f"Templates: {used} of {len(inspection.templates)} in use")
            painter.drawText(
                area, Qt.AlignmentFlag.AlignRight, f"{len(inspection.weights):,} particles"
            )
            area.setTop(area.top() + line)
            if len(inspection.rivals):
                below = area.adjusted(0, 0.62 * area.height(), 0, 0)
                area.setBottom(below.top())
                painter.drawText(below, f"Rivals: {len(inspection.rival_boxes)} followed")
                below.setTop(below.top() + line)
                rivals = inspection.rivals, inspection.rival_coefficients
                self._paint_templates(painter, inspection, *rivals, below, RIVAL, rows=1)
            colour = QColor(colour_of(self._current.session.document.main_tracker))
            own = inspection.templates, inspection.coefficients
            self._paint_templates(painter, inspection, *own, area, colour, rows=2)

    def _paint_patches(self, painter: QPainter, inspection: Inspection, area: QRectF) -> None:
        patch, line = inspection.patch, painter.fontMetrics().height() + 4
        low, spread = float(patch.min()), float(np.ptp(patch))
        heat = _grey(inspection.occlusion, 0, spread / 2)
        pictures = {
            "Patch": _grey(patch, low, spread),
            "Reconstruction": _grey(inspection.reconstruction, low, spread),
            "Occlusion": cv2.applyColorMap(heat, cv2.COLORMAP_INFERNO),
        }
        width = area.width() / len(pictures)
        for place, (title, pixels) in enumerate(pictures.items()):
            cell = QRectF(area.x() + place * width, area.y(), width, area.height())
            painter.drawText(cell.adjusted(-PAD, 0, PAD, 0), Qt.AlignmentFlag.AlignHCenter, title)
            _paint_fitted(painter, pixels, cell.adjusted(GAP / 2, line, -GAP / 2, 0))

    def _paint_templates(
        self,
        painter: QPainter,
        inspection: Inspection,
        templates: NDArray[np.floating],
        coefficients: NDArray[np.floating],
        area: QRectF,
        colour: QColor,
        rows: int,
    ) -> None:
        count, line = len(templates), painter.fontMetrics().height() + 5
        per_row = max(PER_ROW, -(-count // rows))
        width = area.width() / per_row
        height = min(
            area.height() / max(-(-count // per_row), 1), _tallness(inspection) * width + line
        )
        largest = float(np.abs([1e-9, *inspection.coefficients, *coefficients]).max())
        for place, (template, coefficient) in enumerate(zip(templates, coefficients, strict=True)):
            row, column = divmod(place, per_row)
            cell = QRectF(area.x() + column * width, area.y() + row * height, width, height)
            pixels = _grey(template, float(template.min()), float(np.ptp(template)))
            painter.setOpacity(1 if coefficient else 0.55)
            drawn = _paint_fitted(painter, pixels, cell.adjusted(GAP / 2, 0, -GAP / 2, -line - 2))
            painter.setOpacity(1)
            length = drawn.width() * abs(float(coefficient)) / largest
            painter.fillRect(QRectF(drawn.left(), drawn.bottom() + 1, length, 4), colour)
            text = f"{coefficient:.2f}" if coefficient else "0"
            painter.drawText(QRectF(cell.x(), drawn.bottom() + 5, width, line - 5), CENTRED, text)

    def _follow_visibility(self) -> None:
        if self._current.is_open:
            self._current.session.set_inspecting(self.isVisible())

    def _refresh(self) -> None:
        session = self._current.session
        if not self.isVisible() or (frame := session.player.frame) is None:
            return
        inspection, main = session.inspection(frame.index), session.document.main_tracker
        if session.target is None:
            placeholder = "Once a target is being tracked, this shows how the tracker sees it."
        elif main in session.loading:
            placeholder = ""
        elif session.awaits_inspection(frame.index):
            placeholder = "Pause to inspect." if session.playing else "Tracking up to this frame…"
        elif session.project.segment_at(session.target.name, main, frame.index):
            placeholder = f"{main} has no templates to show on this frame."
        else:
            placeholder = "The target is not tracked on this frame."
        if inspection is not self.inspection or (
            inspection is None and placeholder != self._placeholder
        ):
            self.inspection, self._placeholder = inspection, placeholder
            self.update()


def _tallness(inspection: Inspection) -> float:
    return inspection.patch.shape[0] / inspection.patch.shape[1]


def _grey(values: NDArray[np.floating], low: float, spread: float) -> NDArray[np.uint8]:
    scaled = (values - low) * (255 / max(spread, 1e-12))
    return np.ascontiguousarray(scaled.clip(0, 255), dtype=np.uint8)


def _paint_fitted(painter: QPainter, pixels: NDArray, cell: QRectF) -> QRectF:
    """Draw as large as fits at the top of `cell`, with square pixels, and return where."""
    rows, columns = pixels.shape[:2]
    scale = min(cell.width() / columns, cell.height() / rows)
    area = QRectF(cell.center().x() - columns * scale / 2, cell.y(), columns * scale, rows * scale)
    painter.drawImage(area, image_of(pixels))
    return area
