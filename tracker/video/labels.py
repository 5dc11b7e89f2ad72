"""Places for labels, beside their boxes, where they cover no box and no other label."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from tracker.estimate import Box

Point = tuple[float, float]

GAP = 3  # between a label and its box
MOST_COVERED = 0.02  # of any box or label; a small label may still lie on a large box
RINGS = (0, 1, 2, 3)  # how far from its box a label may lie, in its own heights
# Where a label may lie along one axis: the share of the box's side and of its own that it is moved
# by from the box's corner, and the way in which it then moves away.
_BEFORE, _START, _MIDDLE = (0, -1, -1), (0, 0, 0), (0.5, -0.5, 0)
_END, _AFTER = (1, -1, 0), (1, 0, 1)
_OF_BOX, _OF_LABEL, _OUTWARDS = np.transpose(
    [  # across and down, in order of preference
        *((across, down) for across in (_START, _END) for down in (_BEFORE, _AFTER)),
        *((across, down) for down in (_MIDDLE, _BEFORE, _AFTER) for across in (_AFTER, _BEFORE)),
    ],
    (2, 0, 1),
)


def place_labels(
    boxes: Sequence[Box],
    sizes: Sequence[tuple[float, float]],
    picture: tuple[float, float],
    obstacles: Sequence[Box],
    required: int,
) -> list[Box | None]:
    """A place in the picture for each box's label. Earlier labels choose first.

    A label that has no clear place is left out, unless it is among the first `required`:
    those take the place that covers least.
    """
    taken = np.array(obstacles, float).reshape(-1, 4)
    taken = taken[(taken[:, 2:] > 0).all(axis=1)]
    places: list[Box | None] = []
    for number, (box, size) in enumerate(zip(boxes, sizes, strict=True)):
        corners = _corners(box, size).clip(0, np.subtract(picture, size).clip(0))
        covered = _covered(corners, size, taken).clip(MOST_COVERED)
        best = int(covered.argmin())  # the first of those that are clear
        if covered[best] > MOST_COVERED and number >= required:
            places.append(None)
            continue
        x, y = corners[best].tolist()
        places.append(place := (x, y, *size))
        taken = np.vstack([taken, place])
    return places


def leader(box: Box, label: Box) -> tuple[Point, Point] | None:
    """The shortest line from a box to its label, unless the two are side by side."""
    (x, y, w, h), (left, top, width, height) = box, label
    start = min(max(left + width / 2, x), x + w), min(max(top + height / 2, y), y + h)
    end = min(max(start[0], left), left + width), min(max(start[1], top), top + height)
    return (start, end) if math.dist(start, end) > 2 * GAP else None


def _corners(box: Box, size: tuple[float, float]) -> NDArray[np.float64]:
    """The top-left corners to try, with the nearest ring first."""
    touching = box[:2] + _OF_BOX * box[2:] + _OF_LABEL * size
    return np.vstack([touching + _OUTWARDS * (GAP + ring * size[1]) for ring in RINGS])


def _covered(
    corners: NDArray[np.float64], size: tuple[float, float], boxes: NDArray[np.float64]
) -> NDArray[np.float64]:
    """For each corner, the largest share of any box that a label there would hide."""
    low, high = boxes[:, :2], boxes[:, :2] + boxes[:, 2:]
    near = ((low < corners.max(axis=0) + size) & (high > corners.min(axis=0))).all(axis=1)
    shared = np.minimum(corners[:, None] + size, high[near]) - np.maximum(
        corners[:, None], low[near]
    )
    return (shared.clip(0) / boxes[near, 2:]).prod(axis=2).max(axis=1, initial=0)
