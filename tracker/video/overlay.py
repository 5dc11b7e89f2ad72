"""Drawing labelled boxes on frames."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate, groupby

import cv2
import numpy as np
from numpy.typing import NDArray

from tracker.estimate import Box
from tracker.fonts import default_font, font_for
from tracker.limits import MAX_TARGETS
from tracker.video.labels import leader, place_labels

ALWAYS_LABELLED = 12  # further labels are drawn only where they cover nothing
_WEIGHT = 500  # regular strokes are too thin to survive compression
_IN_NO_FONT = "\U0010fff0"  # a character for private use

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
    shown = [each for each in boxes if _is_in_view(each.box, width, height)]
    for each in reversed(shown):
        x, y, w, h = each.box
        margin = 2 * thickness  # edges outside the picture stay out of sight
        left, right = (round(min(max(edge, -margin), width + margin)) for edge in (x, x + w))
        top, bottom = (round(min(max(edge, -margin), height + margin)) for edge in (y, y + h))
        _draw_outline(canvas, (left, top, right, bottom), _bgr(each.colour), thickness, each.dashed)
    _draw_labels(canvas, shown)
    return canvas


def _is_in_view(box: Box, width: int, height: int) -> bool:
    x, y, w, h = box
    return math.isfinite(x + y + w + h) and x < width and y < height and x + w > 0 < y + h


def _bgr(colour: str) -> Colour:
    return tuple(bytes.fromhex(colour[1:])[::-1])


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


def _draw_labels(canvas: NDArray, boxes: list[LabelledBox]) -> None:
    height, width = canvas.shape[:2]
    size, named = max(round(min(width, height) / 42), 11), [each for each in boxes if each.label]
    tabs = [_tab(each.label, size, _bgr(each.colour)) for each in named]
    places = place_labels(
        [each.box for each in named],
        [(tab.shape[1], tab.shape[0]) for tab in tabs],
        (width, height),
        [each.box for each in boxes],
        ALWAYS_LABELLED,
    )
    placed = [each for each in zip(named, tabs, places, strict=True) if each[2]]
    for each, _, place in placed:
        if place and (line := leader(each.box, place)):
            start, end = ((round(x), round(y)) for x, y in line)
            cv2.line(canvas, start, end, _bgr(each.colour), 1, cv2.LINE_AA)
    for _, tab, place in placed:
        assert place
        room = canvas[round(place[1]) :, round(place[0]) :][: tab.shape[0], : tab.shape[1]]
        room[:] = tab[: room.shape[0], : room.shape[1]]


@lru_cache(maxsize=MAX_TARGETS)
def _tab(text: str, size: int, colour: Colour) -> NDArray[np.uint8]:
    """A label's picture."""
    from PIL import Image, ImageDraw, ImageFont

    text = " ".join(text.encode(errors="replace").decode().splitlines())  # no lone surrogates
    pad, (blue, green, red) = size // 4, colour
    ink = (0, 0, 0) if 0.3 * red + 0.59 * green + 0.11 * blue > 140 else (255, 255, 255)
    if any(not font_for(character) and _opencv_draws(character) for character in text):
        face = cv2.FontFace("sans")
        width = cv2.getTextSize((0, 0), text, (0, 0), face, size, _WEIGHT)[2]
        tab = np.full((size + 2 * pad, width + 2 * pad, 3), colour, np.uint8)
        cv2.putText(tab, text, (pad, size), ink, face, size, _WEIGHT)
        return tab
    pieces = [
        ("".join(characters), ImageFont.truetype(path or default_font(), size))
        for path, characters in groupby(text, font_for)
    ]
    *starts, end = accumulate((font.getlength(piece) for piece, font in pieces), initial=float(pad))
    picture = Image.new("RGB", (round(end) + pad, size + 2 * pad), colour)
    for start, (piece, font) in zip(starts, pieces, strict=True):
        ImageDraw.Draw(picture).text((start, size), piece, ink, font, "ls")
    return np.asarray(picture)


def _opencv_draws(character: str) -> bool:
    """Some builds of OpenCV 5 bring a font with Chinese and Japanese. Others draw a stand-in."""
    if not hasattr(cv2, "FontFace"):
        return False
    drawn, stand_in = np.zeros((2, 32, 32, 3), np.uint8)
    for picture, text in ((drawn, character), (stand_in, _IN_NO_FONT)):
        cv2.putText(picture, text, (4, 24), (255, 255, 255), cv2.FontFace("sans"), 20)
    return bool((drawn != stand_in).any())
