"""VOT's regions, one for each frame: a box, a polygon, a mask, or a code in place of any."""

import struct
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tracker.errors import InputError
from tracker.limits import MAX_ANNOTATION_BYTES, MAX_FRAME_SIDE

UNKNOWN, STARTED, FAILED = 0, 1, 2  # the codes
UNCODED = -1
PixelSpans = NDArray[np.int64]  # (n, 3): a row, its first column, and the one after its last
_Row = tuple[bool, list[float]]  # whether it is a mask, and its numbers


@dataclass(frozen=True)
class Polygon:
    corners: NDArray[np.float64]  # (n, 2)


@dataclass(frozen=True)
class Mask:
    spans: PixelSpans


@dataclass(frozen=True)
class Regions:
    """Indexing by frames gives the regions of those frames."""

    boxes: NDArray[np.float64]  # (n, 4), upright around each region; NaN for a code
    codes: NDArray[np.int64]
    shapes: NDArray[np.object_]  # a Polygon or a Mask, or None where the box says it all

    @classmethod
    def of_boxes(cls, boxes: NDArray[np.float64]) -> "Regions":
        codes = np.where(np.isnan(boxes).any(axis=1), UNKNOWN, UNCODED)
        return cls(boxes, codes, np.full(len(boxes), None))

    def __len__(self) -> int:
        return len(self.boxes)

    def __getitem__(self, frames: slice | NDArray[np.intp]) -> "Regions":
        return Regions(self.boxes[frames], self.codes[frames], self.shapes[frames])

    @property
    def coded(self) -> NDArray[np.bool_]:
        return self.codes != UNCODED

    @property
    def empty(self) -> NDArray[np.bool_]:
        """The toolkit takes a mask that is one pixel wide or high for empty too."""
        least = np.array([isinstance(shape, Mask) for shape in self.shapes], dtype=float)
        return ~(self.boxes[:, 2:].min(axis=1) > least)


_EMPTY_MASK = Mask(np.empty((0, 3), np.int64))


def read_regions(path: Path) -> Regions:
    """From the toolkit's text, or from its binary `.bin`."""
    if path.stat().st_size > MAX_ANNOTATION_BYTES:
        raise InputError(f"{path} is over the limit of {MAX_ANNOTATION_BYTES >> 20} MB.")
    from_text = path.suffix != ".bin"
    rows = _text_rows(path) if from_text else _binary_rows(path)
    boxes: list[ArrayLike] = []
    codes, shapes = [], []
    try:
        for is_mask, values in rows:
            box, code, shape = _mask(values, from_text) if is_mask else _outline(values)
            boxes.append(box)
            codes.append(code)
            shapes.append(shape)
    except (ValueError, OverflowError, struct.error):
        raise InputError(
            f"Row {len(boxes) + 1} of {path} is not a box, a polygon or a mask."
        ) from None
    if not boxes:
        raise InputError(f"{path} holds no boxes.")
    return Regions(np.array(boxes, np.float64), np.array(codes), np.array(shapes, object))


def _text_rows(path: Path) -> Iterable[_Row]:
    text = path.read_text("utf-8-sig", "replace").replace(",", " ").replace(";", " ")
    rows = (row for row in text.splitlines() if row.strip())
    return ((row[0] == "m", list(map(float, row.removeprefix("m").split()))) for row in rows)


def _binary_rows(path: Path) -> Iterator[_Row]:
    with path.open("rb") as file:

        def take(layout: str) -> list:
            return list(struct.unpack(f"<{layout}", file.read(struct.calcsize(f"<{layout}"))))

        _version, count = take("hI")
        for _ in range(count):
            match take("B"):
                case [0]:
                    yield False, take("I")
                case [1]:
                    yield False, take("4f")
                case [2]:
                    yield False, take(f"{2 * take('H')[0]}f")
                case [3]:
                    yield True, take("hhHH") + take(f"{take('H')[0]}H")
                case _:
                    raise ValueError


def _outline(values: list[float]) -> tuple[ArrayLike, int, Polygon | None]:
    known = abs(sum(values)) < np.inf
    if len(values) == 1 or not known:
        return [np.nan] * 4, int(values[0]) if known else UNKNOWN, None
    if len(values) == 4:
        return values, UNCODED, None
    if len(values) < 6:
        raise ValueError
    corners = np.reshape(values, (-1, 2))
    return [*corners.min(axis=0), *np.ptp(corners, axis=0)], UNCODED, Polygon(corners)


def _mask(values: list[float], from_text: bool) -> tuple[ArrayLike, int, Mask]:
    """A rectangle, and then runs of zeros and of ones in turn, row after row within it."""
    x, y, width, height = map(int, values[:4])
    runs = np.array(values[4:], np.int64)
    if max(width, height) > MAX_FRAME_SIDE or (runs < 0).any() or runs.sum() > width * height:
        raise ValueError
    edges = runs.cumsum()[: len(runs) // 2 * 2].reshape(-1, 2)
    first, stop = edges[edges[:, 1] > edges[:, 0]].T
    if not len(first):
        return (0, 0, 0, 0), UNCODED, _EMPTY_MASK
    # A run that wraps onto later rows gives a span in each.
    counts = (stop - 1) // width - first // width + 1
    rows = np.repeat(first // width - counts.cumsum() + counts, counts) + np.arange(counts.sum())
    left = np.maximum(np.repeat(first, counts) - rows * width, 0)
    right = np.minimum(np.repeat(stop, counts) - rows * width, width)
    box = x + left.min(), y + rows[0], right.max() - left.min(), rows[-1] - rows[0] + 1
    if from_text and right.max() == 1:  # the toolkit scores one in its first column as empty
        return box, UNCODED, _EMPTY_MASK
    return box, UNCODED, Mask(np.column_stack([rows + y, left + x, right + x]))
