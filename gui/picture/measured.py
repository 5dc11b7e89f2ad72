"""What is measured, drawn on the picture."""

import numpy as np
from PySide6.QtGui import QImage

from gui.current import CurrentSession
from gui.picture.overlay import Overlay
from tracker.boxes import centres
from tracker.project.measures.choices import Overlay as Drawn
from tracker.project.measures.overlays import OverlayShapes
from tracker.session.scene import Sighting
from tracker.video.shapes import Shape


def draw_measured(
    overlay: Overlay, current: CurrentSession, frame: int, sightings: list[Sighting]
) -> list[Shape]:
    """It returns the shapes, whose captions are left to be drawn over the boxes."""
    measured, scene, size = (
        current.measured,
        current.measure_editor.scene(),
        current.session.project.size,
    )
    document = current.session.document
    for layer in measured.layers:
        height, width = layer.shape[:2]
        image = QImage(layer.data, width, height, layer.strides[0], QImage.Format.Format_ARGB32)
        corners = scene.to_picture(np.array([(0, 0), (1, 0), (1, 1), (0, 1)]) * size, frame)
        if np.isfinite(corners).all():
            overlay.layer(image, corners)
    # An origin that rides needs its target's track, so it comes with the measured view.
    fixed: list[Drawn] = (
        ["zones"] if isinstance(document.choices.origin, str) else ["zones", "scale"]
    )
    shapes = OverlayShapes(scene, size).shapes(frame, fixed)
    # Measures come a moment after the boxes, and until then a link is drawn without its value.
    boxes = {each.target: each.estimate.box for each in sightings}
    for link in document.choices.links:
        if boxes.keys() >= set(link):
            shapes.append(Shape(centres([boxes[n] for n in link]), document.colours[link[1]]))
    if measured.overlay_shapes:
        shapes += measured.overlay_shapes.shapes(frame, measured.overlays, crosses=False)
    overlay.shapes(shapes)
    return shapes
