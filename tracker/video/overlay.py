"""Drawing labelled boxes on frames."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from tracker.estimate import Box
from tracker.limits import MAX_TARGETS

_WEIGHT = 500  # regular strokes are too thin to survive compression

Colour = tuple[int, ...]


@dataclass(frozen=True)
class LabelledBox:
    box: Box
    label: str
    colour: str  # #RRGGBB
    dashed: bool = False  # for a position that is predicted rather than seen


def draw_boxes(image: NDArray[np.uint8], boxes: Iterable[LabelledBox]) -> NDArray[np.uint8]:
    """A BGR copy of `image` with the boxes on it. The first lies on top; NaN draws nothing."""
    canvas: NDArray = cv2.cvtColor(image, cv2.COLOR_GRAY2BGR) if image.ndim == 2 else image.copy()
    height, width = canvas.shape[:2]
    thickness = max(round(min(width, height) / 360), 2)
    labels = []
    for labelled in reversed(list(boxes)):
        x, y, w, h = labelled.box
        if not (math.isfinite(x + y + w + h) and x < width and y < height and x + w > 0 < y + h):
            continue
        colour = tuple(bytes.fromhex(labelled.colour[1:])[::-1])
        margin = 2 * thickness  # edges outside the picture stay out of sight
        left, right = (round(min(max(edge, -margin), width + margin)) for edge in (x, x + w))
        top, bottom = (round(min(max(edge, -margin), height + margin)) for edge in (y, y + h))
        _draw_outline(canvas, (left, top, right, bottom), colour, thickness, labelled.dashed)
        if labelled.label:
            labels.append((labelled.label, (left - thickness // 2, top), colour))
    taken: list[tuple[int, int, int, int]] = []
    for text, corner, colour in reversed(labels):
        _draw_label(canvas, text, corner, colour, taken)
    return canvas


def _draw_outline(
    canvas: NDArray, edges: tuple[int, int, int, int], colour: Colour, thickness: int, dashed: bool
) -> None:
    left, top, right, bottom = edges
    if not dashed:
        cv2.rectangle(canvas, (left, top), (right, bottom), colour, thickness)
        return
    dash = 2 * thickness
    for x in range(left, right, 5 * thickness):
        for y in (top, bottom):
            cv2.line(canvas, (x, y), (min(x + dash, right), y), colour, thickness)
    for y in range(top, bottom, 5 * thickness):
        for x in (left, right):
            cv2.line(canvas, (x, y), (x, min(y + dash, bottom)), colour, thickness)


@lru_cache(maxsize=MAX_TARGETS)
def _tab(text: str, size: int, colour: Colour) -> NDArray[np.uint8]:
    """A label's picture."""
    text = text.encode(errors="replace").decode()  # OpenCV crashes on lone surrogates
    pad, (blue, green, red) = size // 4, colour
    ink = (0, 0, 0) if 0.3 * red + 0.59 * green + 0.11 * blue > 140 else (255, 255, 255)
    if hasattr(cv2, "FontFace"):  # OpenCV 5's font has Chinese and Japanese too
        face = cv2.FontFace("sans")
        width = cv2.getTextSize((0, 0), text, (0, 0), face, size, _WEIGHT)[2]
        tab = np.full((size + 2 * pad, width + 2 * pad, 3), colour, np.uint8)
        cv2.putText(tab, text, (pad, size), ink, face, size, _WEIGHT)
        return tab
    from matplotlib import get_data_path
    from PIL import Image, ImageDraw, ImageFont

    font = ImageFont.truetype(Path(get_data_path(), "fonts/ttf/DejaVuSans.ttf"), size)
    picture = Image.new("RGB", (round(font.getlength(text)) + 2 * pad, size + 2 * pad), colour)
    ImageDraw.Draw(picture).text((pad, size), " ".join(text.splitlines()), ink, font, "ls")
    return np.asarray(picture)


def _draw_label(
    canvas: NDArray,
    text: str,
    corner: tuple[int, int],
    colour: Colour,
    taken: list[tuple[int, int, int, int]],
) -> None:
    """Put a tab above the box, to the right of any in `taken` that it would hide."""
    tab = _tab(text, max(round(min(canvas.shape[:2]) / 42), 11), colour)
    height, width = tab.shape[:2]
    x, y = max(min(corner[0], canvas.shape[1] - width), 0), max(corner[1] - height, 0)
    for other_x, other_y, other_width, _ in sorted(taken):
        if abs(other_y - y) < height and other_x - width < x < other_x + other_width:
            x = other_x + other_width
    taken.append((x, y, width, height))
    room = canvas[y : y + height, x : x + width]
    room[:] = tab[: room.shape[0], : room.shape[1]]
