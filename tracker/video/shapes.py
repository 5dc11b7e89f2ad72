"""Lines with captions, and drawing them on frames."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from tracker.video.overlay import LabelledBox, draw_boxes

_FRACTION_BITS = 4
_FAR = 1 << 20  # pixels; OpenCV's coordinates overflow not far beyond


@dataclass(frozen=True, eq=False)
class Shape:
    """A line through (n, 2) displayed pixels, broken at rows of NaN. It may have no points."""

    points: NDArray[np.float64]
    colour: str  # #RRGGBB
    caption: str = ""
    caption_at: tuple[float, float] = (0.0, 0.0)  # its bottom-left corner


def draw_shapes(
    image: NDArray[np.uint8], shapes: Sequence[Shape], boxes: Iterable[LabelledBox] = ()
) -> NDArray[np.uint8]:
    """A BGR copy of `image` with the shapes on it, and over them the boxes and captions."""
    canvas = draw_boxes(image, ()) if shapes else image
    thickness = max(round(min(image.shape[:2]) / 480), 1)
    for shape in shapes:
        known = np.isfinite(shape.points).all(axis=1)
        places = (shape.points[known].clip(-_FAR, _FAR) - 0.5) * (1 << _FRACTION_BITS)
        gaps = np.cumsum(known)[~known].tolist()
        pieces = [each for each in np.split(places.round().astype(np.int32), gaps) if len(each)]
        colour = tuple(bytes.fromhex(shape.colour[1:])[::-1])
        cv2.polylines(canvas, pieces, False, colour, thickness, cv2.LINE_AA, _FRACTION_BITS)
    captions = (
        LabelledBox((*s.caption_at, 0, 0), s.caption, s.colour) for s in shapes if s.caption
    )
    return draw_boxes(canvas, [*boxes, *captions])
