"""VOT's overlap, which counts whole pixels inside the picture.

Regions are held as spans of pixels, so the cost grows with their height and not their area.
"""

import numpy as np
from numpy.typing import NDArray

from tracker.evaluation.datasets.regions import Mask, PixelSpans, Polygon, Regions

Extent = NDArray[np.int64]  # left, top, right and bottom, all inside the region
_FAR = 2**30  # beyond any picture, and safe to multiply


def pixel_overlaps(
    found: Regions, truth: Regions, size: tuple[int, int], ignored: Regions | None = None
) -> NDArray[np.float64]:
    """Intersection over union for each frame, without the `ignored` pixels."""
    first, second = _extents(found), _extents(truth)
    low, high = np.minimum(first, second)[:, :2], np.maximum(first, second)[:, 2:]
    window = np.hstack([np.maximum(low, 0), np.minimum(high, np.subtract(size, 1))])
    overlaps = _of_rectangles(first, second, size) * ~(found.coded | truth.coded)

    compared = [
        (found, first),
        (truth, second),
        *([(ignored, _extents(ignored))] if ignored else []),
    ]
    shaped = np.any([regions.shapes.astype(bool) for regions, _ in compared], axis=0)
    in_view = (window[:, :2] < window[:, 2:]).all(axis=1)
    pending = (shaped | (~ignored.coded if ignored else False)) & in_view
    if not ignored:  # the usual case, and the one with the most frames
        masked = np.array([isinstance(shape, Mask) for shape in truth.shapes])
        quick = pending & masked & ~found.shapes.astype(bool) & ~found.coded
        for frame in np.flatnonzero(quick):
            overlaps[frame] = _of_rectangle_and_mask(first[frame], truth.shapes[frame], size)
        pending &= ~quick
    for frame in np.flatnonzero(pending):
        spans = [_spans(each, frame, extent[frame], window[frame]) for each, extent in compared]
        overlaps[frame] = _of_spans(spans, window[frame])
    # The toolkit calls two regions identical if together they are under two pixels wide or high.
    return np.where((low >= high).any(axis=1), 1.0, overlaps * in_view)


def _whole(values: NDArray[np.float64]) -> NDArray[np.int64]:
    """The toolkit keeps single precision, which decides some of the halves."""
    return np.rint(np.nan_to_num(values).clip(-_FAR, _FAR).astype(np.float32)).astype(np.int64)


def _extents(regions: Regions) -> Extent:
    """A code, and an empty mask, lie at the picture's corner."""
    extent = _whole(regions.boxes)
    extent[:, 2:] += extent[:, :2] - 1
    extent[regions.coded] = 0
    for frame in np.flatnonzero(regions.shapes.astype(bool)):
        shape = regions.shapes[frame]
        if isinstance(shape, Polygon):
            corners = _whole(shape.corners)
            extent[frame] = *corners.min(axis=0), *corners.max(axis=0)
        elif not len(shape.spans):
            extent[frame] = 0
    return extent


def _of_rectangle_and_mask(extent: Extent, mask: Mask, size: tuple[int, int]) -> float:
    def covered(left: int, top: int, right: int, bottom: int) -> int:
        rows = mask.spans[slice(*mask.spans[:, 0].searchsorted((top, bottom)))]
        return int(
            np.maximum(np.minimum(rows[:, 2], right) - np.maximum(rows[:, 1], left), 0).sum()
        )

    left, top, right, bottom = extent.tolist()
    left, top = max(left, 0), max(top, 0)
    right, bottom = min(right + 1, size[0]), min(bottom + 1, size[1])
    shared, area = covered(left, top, right, bottom), max(right - left, 0) * max(bottom - top, 0)
    return shared / max(area + covered(0, 0, *size) - shared, 1)


def _of_rectangles(first: Extent, second: Extent, size: tuple[int, int]) -> NDArray[np.float64]:
    def area(low: Extent, high: Extent) -> NDArray[np.int64]:
        return np.maximum(np.minimum(high + 1, size) - np.maximum(low, 0), 0).prod(axis=1)

    shared = area(np.maximum(first, second)[:, :2], np.minimum(first, second)[:, 2:])
    union = area(first[:, :2], first[:, 2:]) + area(second[:, :2], second[:, 2:]) - shared
    return shared / np.maximum(union, 1)


def _spans(regions: Regions, frame: np.intp, extent: Extent, window: Extent) -> PixelSpans:
    shape = regions.shapes[frame]
    if isinstance(shape, Mask):
        return shape.spans
    rows = np.arange(max(extent[1], window[1]), min(extent[3], window[3]) + 1)
    if isinstance(shape, Polygon):
        return _filled(_whole(shape.corners), rows, int(window[0]))
    spans = np.empty((0 if regions.codes[frame] >= 0 else len(rows), 3), np.int64)
    spans[:, 0], spans[:, 1], spans[:, 2] = rows[: len(spans)], extent[0], extent[2] + 1
    return spans


def _filled(corners: NDArray[np.int64], rows: NDArray[np.int64], left: int) -> PixelSpans:
    """Each row is filled between pairs of the edges that cross it, with both ends.

    Crossings are cut to whole pixels from `left`, as the toolkit's are.
    """
    (x, y), (dx, dy) = corners.T, (np.roll(corners, 1, axis=0) - corners).T
    down = rows[:, None] - y
    crosses = (down >= np.minimum(dy, 0)) & (down <= np.maximum(dy, 0))
    at = np.trunc(x - left + down / np.where(dy, dy, 1) * dx).clip(-_FAR, _FAR) + left
    at = np.sort(np.where(crosses, at, 2 * _FAR), axis=1).astype(np.int64)
    counts = crosses.sum(axis=1)
    spans = np.column_stack([rows, at[:, 0], at[:, 1] + 1])[counts == 2]
    more = []
    for row in np.flatnonzero(counts > 2):
        rest = at[row, : counts[row]].tolist()
        while len(rest) > 1:
            if rest[0] == rest[1] and len(rest) > 2:  # a corner, which both of its edges meet
                del rest[0]
            else:
                more.append((rows[row], rest[0], rest[1] + 1))
                del rest[:2]
    return np.vstack([spans, *more])


def _of_spans(regions: list[PixelSpans], window: Extent) -> float:
    """The rows are laid end to end, and cut wherever a span begins or ends.

    A third region holds the pixels to leave out.
    """
    left, top, right, bottom = window.tolist()
    edges = []
    for spans in regions:
        spans = spans[(spans[:, 0] >= top) & (spans[:, 0] <= bottom) & (spans[:, 2] > spans[:, 1])]
        columns = np.minimum(np.maximum(spans[:, 1:], left), right + 1)
        edges.append(np.sort(columns + spans[:, :1] * (right + 1), axis=0))
    cuts = np.sort(np.concatenate(edges), axis=None)
    found, truth, *ignored = (
        np.searchsorted(each[:, 0], cuts[:-1], "right")
        > np.searchsorted(each[:, 1], cuts[:-1], "right")
        for each in edges
    )
    lengths = np.diff(cuts) * (~ignored[0] if ignored else 1)
    return int(lengths @ (found & truth)) / max(int(lengths @ (found | truth)), 1)
