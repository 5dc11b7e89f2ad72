"""Hiding a part of a picture, and cutting one out."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from tracker.estimate import Box

_CUBIC_STEPS = 16  # from one mean colour to the next


class Blur(NamedTuple):
    box: Box  # wholly blurred; the blur fades out beyond it
    cell: float  # the side, in pixels, of the squares of which only the mean colour is kept


def blurred(image: NDArray[np.uint8], blurs: Iterable[Blur]) -> NDArray[np.uint8]:
    """A copy of `image` with each box reduced to a few mean colours, and smoothly enlarged again.

    Unlike a convolution, that discards the detail, so no sharpening can bring it back.
    """
    canvas, (height, width) = image.copy(), image.shape[:2]
    for (x, y, w, h), cell in blurs:
        fade = cell / 2
        left, right = max(math.floor(x - fade), 0), min(math.ceil(x + w + fade), width)
        top, bottom = max(math.floor(y - fade), 0), min(math.ceil(y + h + fade), height)
        if left >= right or top >= bottom:
            continue
        part, size = canvas[top:bottom, left:right], (right - left, bottom - top)
        cells = [max(int(side / cell), 1) for side in size]
        means = cv2.resize(part, cells, interpolation=cv2.INTER_AREA)
        means = cv2.GaussianBlur(means, (3, 3), 0.6)  # or they would flicker as the cells move
        # Cubic interpolation is slow at full size, so the last of the enlarging is linear.
        coarse = [min(count * _CUBIC_STEPS, side) for count, side in zip(cells, size, strict=True)]
        smooth = cv2.resize(means, coarse, interpolation=cv2.INTER_CUBIC)
        smooth = cv2.resize(smooth, size, interpolation=cv2.INTER_LINEAR)
        opacity = np.outer(_ramp(top, bottom, y, h, fade), _ramp(left, right, x, w, fade))
        part[:] = cv2.blendLinear(smooth, part, opacity, 1 - opacity)
    return canvas


def cropped(image: NDArray[np.uint8], box: Box) -> NDArray[np.uint8]:
    """`box` is inside the picture. Its corner may lie between pixels, so that a pan is smooth."""
    x, y, w, h = box
    left, top, width, height = int(x), int(y), round(w), round(h)
    before, above = min(left, 1), min(top, 1)
    part = image[top - above : top + height + 2, left - before : left + width + 2]
    # A shift is a separable filter, which is several times quicker than a warp.
    taps = _cubic_taps(x - left), _cubic_taps(y - top)
    moved = cv2.sepFilter2D(part, -1, *taps, anchor=(1, 1), borderType=cv2.BORDER_REPLICATE)
    return np.asarray(moved[above : above + height, before : before + width], np.uint8)


def _cubic_taps(t: float) -> NDArray[np.float64]:
    """Catmull and Rom's weights of four pixels, for a point `t` of the way from the second."""
    powers = np.array([[0, -1, 2, -1], [2, 0, -5, 3], [0, 1, 4, -3], [0, 0, -1, 1]])
    return powers @ t ** np.arange(4) / 2


def _ramp(low: int, high: int, start: float, length: float, fade: float) -> NDArray[np.float32]:
    """For each pixel from `low` to `high`: 1 if it touches the interval, falling to 0 at `fade`."""
    pixels = np.arange(low, high)
    outside = np.maximum(start - (pixels + 1), pixels - (start + length))
    return (1 - outside / fade).clip(0, 1).astype(np.float32)
