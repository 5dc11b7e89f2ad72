"""The objects that move before a still camera, as boxes to start tracking from.

The empty scene is the median of frames from all through the clip, and a blob is a patch that
differs from it. One that never leaves its place is part of the scene, and one that the picture's
edge cuts, such as the experimenter's arm, is no target: neither is found.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from tracker.errors import InputError
from tracker.estimate import Box
from tracker.video.source import Source

SAMPLES = 25
_COUNTED_EVERY = 5  # of the samples
_SIDE = 960
_BAND = 4  # rows that are sorted at once, and so stay in the cache
_LEAST_CONTRAST = 15  # grey levels
_LEAST_AREA = 9
_LEAST_SHARE = 0.1  # of the greatest weight; less is a shadow or a speck
_MOST_RESTLESS = 0.15  # the share of the picture that may keep changing
_NEW_EDGES = 1.5
_MARGIN = 0.08  # of a box's size, on each side
_NEIGHBOURS = np.ones((3, 3), np.uint8)


class _Blob(NamedTuple):
    weight: int  # its area times its contrast
    box: tuple[int, int, int, int]
    darker: bool


def find_movers(
    source: Source, frame: int = 0, advance: Callable[[], object] = lambda: None
) -> list[Box]:
    """Boxes on `frame`, with the plainest first. The scene is learned from there on."""
    return survey_movers(source, frame, None, advance)[0]


def survey_movers(
    source: Source, frame: int, end: int | None, advance: Callable[[], object] = lambda: None
) -> tuple[list[Box], int]:
    """Also how many are often seen on other frames, which is more if some touch on this one."""
    if source.live:
        raise InputError("Finding what moves needs a whole clip; give a camera's target a box.")
    first = source.frame(frame).image
    last = source.count() - 1 if end is None else min(end, source.count() - 1)
    numbers = np.unique(np.linspace(frame, last, SAMPLES).round().astype(int)).tolist()
    samples = []
    for number in numbers:
        samples += [_shrunk(picture.image) for picture in source.frames(number, number)]
        advance()
    return survey_pictures(first, samples)


def survey_pictures(
    image: NDArray[np.uint8], samples: Sequence[NDArray[np.uint8]]
) -> tuple[list[Box], int]:
    """As `survey_movers`, with the scene learned from these `samples`."""
    small = _shrunk(image)
    stack = np.array([_lit_as(small, _shrunk(sample)) for sample in samples])
    others = stack[::-_COUNTED_EVERY].copy()
    _sort_each_pixel(stack)
    scene = stack[len(stack) // 2]
    if (
        cv2.absdiff(stack[len(stack) // 4], stack[-1 - len(stack) // 4]) > _LEAST_CONTRAST
    ).mean() > _MOST_RESTLESS:
        raise InputError("Too much of the picture changes to find what moves; is the camera still?")
    blobs = _blobs(small, scene)
    if len({blob.darker for blob in blobs}) == 1:
        # The other extreme then shows the scene even where an object rests most of the time.
        rank = len(stack) // 10
        scene = stack[-1 - rank if blobs[0].darker else rank]
        blobs = _blobs(small, scene)
    counts = sorted(len(_blobs(other, scene)) for other in others)
    scale = np.tile(np.divide(image.shape[1::-1], small.shape[1::-1]), 2)
    return [_with_margin(*(scale * blob.box).tolist()) for blob in blobs], counts[len(counts) // 2]


def _sort_each_pixel(stack: NDArray[np.uint8]) -> None:
    """By odd-even transposition, which is far quicker than a sort a pixel."""
    for top in range(0, stack.shape[1], _BAND):
        band = stack[:, top : top + _BAND]
        for turn in range(len(band)):
            low, high = band[turn % 2 : -1 : 2], band[turn % 2 + 1 :: 2]
            low[:], high[:] = np.minimum(low, high), np.maximum(low, high)


def _blobs(picture: NDArray[np.uint8], scene: NDArray[np.uint8]) -> list[_Blob]:
    # A pixel may take any of its neighbours' values, since no camera is quite still.
    darker = cv2.subtract(cv2.erode(scene, _NEIGHBOURS), picture)
    lighter = cv2.subtract(picture, cv2.dilate(scene, _NEIGHBOURS))
    contrast = np.atleast_3d(np.maximum(darker, lighter)).max(axis=2)
    split, _ = cv2.threshold(contrast, 0, 255, cv2.THRESH_OTSU)
    differs = (contrast > max(split, _LEAST_CONTRAST)).astype(np.uint8)
    closed = cv2.morphologyEx(differs, cv2.MORPH_CLOSE, _NEIGHBOURS)
    outlines, _ = cv2.findContours(closed, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    edges, edges_of_scene = _edges(picture), _edges(scene)
    found = []
    for outline in (each.astype(np.int32) for each in outlines):
        x, y, w, h = cv2.boundingRect(outline)
        rim, part = (outline[:, 0, 1], outline[:, 0, 0]), np.s_[y : y + h, x : x + w]
        # An object brings its own outline. A change of light or an empty resting place has none.
        if w * h < _LEAST_AREA or edges[rim].sum() < _NEW_EDGES * edges_of_scene[rim].sum():
            continue
        if min(x, y) == 0 or x + w == picture.shape[1] or y + h == picture.shape[0]:
            continue
        body = _body(outline - (x - 1, y - 1), (h + 2, w + 2))[1:-1, 1:-1]
        left, top, width, height = cv2.boundingRect(body)
        weight, is_darker = contrast[part][body > 0].sum(), darker[part].sum() > lighter[part].sum()
        found.append(_Blob(int(weight), (x + left, y + top, width, height), bool(is_darker)))
    found.sort(reverse=True)
    return [blob for blob in found if blob.weight > _LEAST_SHARE * found[0].weight]


def _lit_as(model: NDArray[np.uint8], sample: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """`sample` with the gain and offset that undo a change of exposure since `model`."""
    levels, wanted = (np.percentile(each[::4, ::4], range(10, 91, 10)) for each in (sample, model))
    gain = (wanted.std() + _LEAST_CONTRAST / 3) / (levels.std() + _LEAST_CONTRAST / 3)
    table = np.rint((np.arange(256) - levels.mean()) * gain + wanted.mean()).clip(0, 255)
    return table.astype(np.uint8)[sample]


def _shrunk(image: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """With an axis for the channels, even in grey."""
    small: NDArray = image
    if (scale := _SIDE / max(image.shape[:2])) < 1:
        size = [max(round(side * scale), 1) for side in image.shape[1::-1]]
        small = cv2.resize(image, size, interpolation=cv2.INTER_AREA)
    return np.atleast_3d(small)


def _edges(image: NDArray[np.uint8]) -> NDArray[np.uint8]:
    gradient = cv2.morphologyEx(image, cv2.MORPH_GRADIENT, _NEIGHBOURS, iterations=2)
    return np.atleast_3d(gradient).max(axis=2)


def _body(outline: NDArray, shape: tuple[int, int]) -> NDArray:
    """The filled outline without its thin parts, such as a tail or legs."""
    filled = np.zeros(shape, np.uint8)
    cv2.drawContours(filled, [outline], 0, 1, cv2.FILLED)
    depth = cv2.distanceTransform(filled, cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
    reach = depth.max() / 3
    away = cv2.distanceTransform(
        (depth <= reach).astype(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE
    )
    return filled * (away <= reach + 1)


def _with_margin(x: float, y: float, w: float, h: float) -> Box:
    across, down = max(round(_MARGIN * w), 1), max(round(_MARGIN * h), 1)
    return round(x) - across, round(y) - down, round(w) + 2 * across, round(h) + 2 * down
