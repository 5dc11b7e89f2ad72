"""Box geometry. Array functions take boxes in the last axis and broadcast over the rest."""

import math
from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tracker.errors import InputError
from tracker.estimate import Box

# Room for a target that is mostly outside the picture, but not for a slipped decimal point.
MAX_BOX_TO_PICTURE = 10


def checked_box(box: Iterable[float], width: int, height: int) -> Box:
    """Return `box` as four floats, or say why it cannot be tracked in a picture of this size."""
    try:
        x, y, w, h = (float(value) for value in box)
    except (TypeError, ValueError):
        raise InputError(f"A box is four numbers, x, y, width and height, not {box!r}.") from None
    text = f"{x:g},{y:g},{w:g},{h:g}"
    if not all(map(math.isfinite, (x, y, w, h))):
        raise InputError(f"The box {text} holds a value that is not a number.")
    if w <= 0 or h <= 0:
        raise InputError(f"The box {text} is empty: its width and height must be above zero.")
    if max(x, y, w, h) <= 1 and max(w, h) < 1:
        raise InputError(
            f"The box {text} is under one pixel: a box is in pixels, not in fractions."
        )
    if x >= width or y >= height or x + w <= 0 or y + h <= 0:
        raise InputError(f"The box {text} lies wholly outside the {width}×{height} picture.")
    if max(w, h) > MAX_BOX_TO_PICTURE * max(width, height):
        raise InputError(
            f"The box {text} is over {MAX_BOX_TO_PICTURE} times the {width}×{height} picture."
        )
    return x, y, w, h


def centres(boxes: ArrayLike) -> NDArray[np.float64]:
    boxes = np.asarray(boxes, dtype=np.float64)
    return boxes[..., :2] + boxes[..., 2:] / 2


def centre_errors(first: ArrayLike, second: ArrayLike) -> NDArray[np.float64]:
    """Distance between centres in pixels; NaN where either box is NaN."""
    return np.linalg.norm(centres(first) - centres(second), axis=-1)


def overlap(first: Box, second: Box) -> float:
    """`overlaps` for one pair, without the overhead of numpy, `min` or `max`."""
    (x, y, w, h), (left, top, width, height) = first, second
    right, bottom = left + width, top + height
    across = (x + w if x + w < right else right) - (x if x > left else left)
    down = (y + h if y + h < bottom else bottom) - (y if y > top else top)
    shared = across * down if across > 0 and down > 0 else 0.0
    return shared / (w * h + width * height - shared)


def containment(first: Box, second: Box) -> float:
    """The share of the smaller box that lies in the larger."""
    areas, shared = (first[2] * first[3], second[2] * second[3]), overlap(first, second)
    return shared / (1 + shared) * sum(areas) / min(areas)


def overlaps(first: ArrayLike, second: ArrayLike) -> NDArray[np.float64]:
    """Intersection over union; NaN where either box is NaN."""
    first, second = np.asarray(first, dtype=np.float64), np.asarray(second, dtype=np.float64)
    low = np.maximum(first[..., :2], second[..., :2])
    high = np.minimum(first[..., :2] + first[..., 2:], second[..., :2] + second[..., 2:])
    shared = np.maximum(high - low, 0).prod(axis=-1)
    union = first[..., 2:].prod(axis=-1) + second[..., 2:].prod(axis=-1) - shared
    return np.clip(shared / (union + np.finfo(float).eps), 0, 1)
