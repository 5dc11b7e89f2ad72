"""How the camera moved, from the scene that stands still behind the targets.

Corners spread over a key frame are found again in each later frame, and one homography is fitted
to those that agree. Since every frame is matched with the key frame and not with the one before
it, errors do not add up until the view has changed so much that a new key frame is needed.
"""

import math
from collections.abc import Iterable, Sequence

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from tracker.estimate import Box
from tracker.homography import transformed

Array = NDArray[np.float64]

_SIDE = 480  # pictures are halved until their longer side is under twice this
_CELLS = 120  # each offers its best corner, so that no busy object outvotes the scene
_WINDOW = 13
_LEVELS = 3
_FAINTEST_CORNER = 6e-5  # of cv2.cornerMinEigenVal; sensor noise stays below it
_AGREEMENT_PX = 1.5
_UNMOVED_PX = 0.25
_LEAST_LIKENESS = 0.8
_FEWEST_CORNERS = 10
_LEAST_SPREAD = 0.1  # the share of the picture that agreeing corners must span
_RENEW_BELOW = 0.6  # the share of a key frame's corners that must still agree
_PATIENCE = 3  # frames without a match before the key frame is given up
_NOTICEABLE = 0.004  # of the picture's diagonal
# The ways in which a homography's first eight numbers can be more than a shift, turn and zoom.
_BENDS = np.array([(1, 0, 0, 0, -1, 0, 0, 0), (0, 1, 0, 1, 0, 0, 0, 0), *np.eye(8)[6:]])
_STIFFNESS = 0.05 * _BENDS.T @ _BENDS


class CameraFollower:
    """Give it frames in order, either way in time."""

    def __init__(self) -> None:
        self._key: NDArray[np.uint8] | None = None
        self._latest: NDArray[np.uint8] | None = None  # the frame before, if it matched the key
        self._corners = np.empty((0, 2), np.float32)
        # Both are in the small pictures' own coordinates.
        self._key_to_first, self._to_key = np.eye(3), np.eye(3)
        self._misses = 0
        self._most = 0  # of the key frame's corners that have agreed at once
        self._standing = True  # until the camera first moves

    def update(self, image: NDArray[np.uint8], targets: Iterable[Box] = ()) -> Array | None:
        """The homography from this frame's pixels to the first's; None if the scene gives none."""
        small, to_small = _shrunk(image)
        is_first = self._key is None
        agreeing = self._match(small, self._to_key) or self._match_afresh(small)
        self._misses = 0 if agreeing else self._misses + 1
        self._most = max(self._most, agreeing)
        self._latest = small if agreeing else None
        bare = len(self._corners) < _FEWEST_CORNERS
        if 0 < agreeing < _RENEW_BELOW * self._most or bare or self._misses > _PATIENCE:
            boxes = [transformed([(x, y), (x + w, y + h)], to_small) for x, y, w, h in targets]
            self._renew(small, boxes)
        if not (agreeing or is_first):
            return None
        return np.linalg.inv(to_small) @ self._key_to_first @ self._to_key @ to_small

    def _renew(self, small: NDArray[np.uint8], boxes: Sequence[Array] = ()) -> None:
        self._key_to_first, self._to_key = self._key_to_first @ self._to_key, np.eye(3)
        self._key, self._corners, self._latest = small, _corners(small, boxes), None
        self._misses = self._most = 0

    def _match_afresh(self, small: NDArray[np.uint8]) -> int:
        """For a quick pan: against the frame before, and from the shift of the whole picture."""
        if self._latest is not None:
            self._renew(self._latest)
            if agreeing := self._match(small, self._to_key):
                return agreeing
        if self._key is None or len(self._corners) < _FEWEST_CORNERS:
            return 0
        window = cv2.createHanningWindow(small.shape[::-1], cv2.CV_32F)
        (x, y), _ = cv2.phaseCorrelate(small.astype("f4"), self._key.astype("f4"), window)
        return self._match(small, np.array([[1, 0, x], [0, 1, y], [0, 0, 1]]))

    def _match(self, small: NDArray[np.uint8], guess: Array) -> int:
        """Bring `_to_key` up to date, and return how many corners agree on it."""
        if self._key is None or len(self._corners) < _FEWEST_CORNERS:
            return 0
        # Undoing the likely motion first leaves only a small shift, which flow finds exactly.
        undone: NDArray = small
        if (guess != np.eye(3)).any():
            size = self._key.shape[::-1]
            undone = cv2.warpPerspective(small, guess, size, borderMode=cv2.BORDER_REPLICATE)
        found, status, _ = cv2.calcOpticalFlowPyrLK(
            self._key,
            undone,
            self._corners,
            self._corners.copy(),
            winSize=(_WINDOW, _WINDOW),
            maxLevel=_LEVELS,
            criteria=(cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 10, 0.02),
        )
        here = transformed(found, np.linalg.inv(guess))
        inside = (here > _WINDOW / 2) & (here < np.subtract(small.shape[::-1], _WINDOW / 2))
        usable = (status.ravel() == 1) & inside.all(axis=1)
        usable &= _likeness(self._key, self._corners, undone, found) > _LEAST_LIKENESS
        here, there = here[usable], self._corners[usable]
        # A camera that stands still should add no noise, nor be led off by the things that move.
        unmoved = int(np.count_nonzero(np.hypot(*(here - there).T) < _UNMOVED_PX))
        if self._standing and unmoved >= max(_FEWEST_CORNERS / 2, len(here) / 3):
            return unmoved
        if len(here) < _FEWEST_CORNERS:
            return 0
        change, _ = cv2.estimateAffinePartial2D(
            found[usable], there, ransacReprojThreshold=_AGREEMENT_PX, maxIters=200
        )
        if change is None:
            return 0
        guess = np.vstack([change, (0, 0, 1)]) @ guess
        to_key, misses = _refined(guess, here, there, small.shape)
        agreeing = there[misses < 2 * _AGREEMENT_PX]
        if len(agreeing) < max(_FEWEST_CORNERS, len(there) / 3) or (
            cv2.contourArea(cv2.convexHull(agreeing)) < _LEAST_SPREAD * small.size
        ):
            return 0
        self._to_key, self._standing = to_key, False
        return len(agreeing)


class CameraPath:
    """`views[n]` carries frame n's pixels to those of one common view. It is NaN where unknown."""

    def __init__(self, views: Array | None = None) -> None:
        self._storage = np.empty((0, 3, 3)) if views is None else views
        self._length = len(self._storage)

    @property
    def views(self) -> Array:
        return self._storage[: self._length]

    def put(self, frame: int, view: Array | None) -> None:
        if frame >= len(self._storage):
            self._storage = np.concatenate([self._storage, np.full((frame + 256, 3, 3), np.nan)])
        self._storage[frame] = np.nan if view is None else view
        self._length = max(self._length, frame + 1)

    def between(self, frames: ArrayLike, onto: int | None = None) -> Array:
        """The homographies from the pixels of `frames` to those of `onto`, or the first known."""
        views, frames = self.views, np.asarray(frames)
        if onto is None:
            onto = int(np.isnan(views[:, 0, 0]).argmin()) if len(views) else 0
        # A flash or a blur on that one frame must not take all the others with it.
        near = range(max(onto - _PATIENCE, 0), min(onto + _PATIENCE + 1, len(views)))
        known = [each for each in near if np.isfinite(views[each, 0, 0])]
        if not known or onto >= len(views):
            return np.full((*frames.shape, 3, 3), np.nan)
        nearest = min(known, key=lambda each: abs(each - onto))
        chosen = np.linalg.inv(views[nearest]) @ views.take(frames, axis=0, mode="clip")
        return np.where((frames < len(views))[..., None, None], chosen, np.nan)

    def sway(self, size: tuple[int, int]) -> float:
        """How far, in pixels, the scene strays from where it first was for two frames."""
        known = np.flatnonzero(np.isfinite(self.views[:, 0, 0]))
        if len(known) < 2:
            return 0.0
        places = np.multiply([(0.25, 0.25), (0.75, 0.25), (0.75, 0.75), (0.25, 0.75)], size)
        moved = transformed(places, self.between(known)[:, None]) - places
        furthest = np.nan_to_num(np.linalg.norm(moved, axis=-1).mean(axis=-1))
        return float(np.minimum(furthest[1:], furthest[:-1]).max())

    def moves(self, size: tuple[int, int]) -> bool:
        return self.sway(size) > _NOTICEABLE * math.hypot(*size)


def _shrunk(image: NDArray[np.uint8]) -> tuple[NDArray, Array]:
    """A small grey picture, and the matrix from displayed pixels to OpenCV's places in it."""
    small: NDArray = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY) if image.ndim == 3 else image
    scale = 1.0
    while max(small.shape) >= 2 * _SIDE and min(small.shape) >= 8 * _WINDOW:
        height, width = small.shape[0] // 2, small.shape[1] // 2
        even = small[: 2 * height, : 2 * width]
        small, scale = cv2.resize(even, (width, height), interpolation=cv2.INTER_AREA), scale / 2
    small = cv2.GaussianBlur(small, (3, 3), 0)
    return small, np.array([[scale, 0, -0.5], [0, scale, -0.5], [0, 0, 1]])


def _corners(small: NDArray[np.uint8], boxes: Sequence[Array]) -> NDArray[np.float32]:
    """The strongest corner in each cell of a grid, away from the edges and the boxes."""
    strength = cv2.cornerMinEigenVal(small, _WINDOW // 2)
    strength[cv2.cornerHarris(small, _WINDOW // 2, 3, 0.05) <= 0] = 0  # flow slides along an edge
    for box in boxes:
        margins = (-_WINDOW / 2,), (_WINDOW / 2,)
        (left, top), (right, bottom) = np.clip(box + margins, 0, max(small.shape)).astype(int)
        strength[top:bottom, left:right] = 0
    strength = strength[_WINDOW:-_WINDOW, _WINDOW:-_WINDOW]
    side = max(int(math.sqrt(strength.size / _CELLS)), 1)
    rows, columns = strength.shape[0] // side, strength.shape[1] // side
    cells: NDArray = strength[: rows * side, : columns * side].reshape(rows, side, columns, side)
    cells = cells.swapaxes(1, 2).reshape(rows * columns, side * side)
    strong = np.flatnonzero(cells.max(axis=1) > _FAINTEST_CORNER)
    best = cells[strong].argmax(axis=1)
    x, y = strong % columns * side + best % side, strong // columns * side + best // side
    return (np.column_stack([x, y]) + _WINDOW).astype(np.float32)


def _likeness(first: NDArray, places: NDArray, second: NDArray, found: NDArray) -> Array:
    """The correlation between the patches around each place and where it was found."""
    offsets, patches = np.arange(_WINDOW, dtype=np.float32) - _WINDOW // 2, []
    across, down = np.tile(offsets, _WINDOW), np.repeat(offsets, _WINDOW)
    for picture, at in ((first, places), (second, found)):
        patch = cv2.remap(picture, at[:, :1] + across, at[:, 1:] + down, cv2.INTER_LINEAR)
        centred = patch - patch.mean(axis=1, keepdims=True, dtype=np.float32)
        patches.append(centred / (np.linalg.norm(centred, axis=1, keepdims=True) + 1e-6))
    return np.einsum("ij,ij->i", *patches)


def _refined(
    guess: Array, here: Array, there: NDArray, shape: tuple[int, ...]
) -> tuple[Array, Array]:
    """The homography near `guess` that takes `here` to `there`, and how far each point misses.

    Weights fall smoothly with the miss, so the fit does not flicker between near and far things.
    Where the corners leave shear and perspective open, as along one line, it takes none.
    """
    half = max(shape) / 2
    to_unit = np.array([[1, 0, -shape[1] / 2], [0, 1, -shape[0] / 2], [0, 0, half]]) / half
    source, wanted = transformed(here, to_unit), transformed(there, to_unit)
    terms: Array = np.zeros((len(here), 2, 8))
    terms[:, 0, :2] = terms[:, 1, 3:5] = source
    terms[:, 0, 2] = terms[:, 1, 5] = 1
    terms[:, :, 6:] = -wanted[:, :, None] * source[:, None, :]
    terms = terms.reshape(-1, 8)
    misses = np.hypot(*(transformed(here, guess) - there).T)
    for _ in range(3):
        weights = np.nan_to_num(1 + (misses / _AGREEMENT_PX) ** 2, nan=np.inf) ** -2
        weighted = terms.T * np.repeat(weights, 2)
        solved = np.linalg.lstsq(weighted @ terms + _STIFFNESS, weighted @ wanted.ravel())[0]
        misses = half * np.hypot(*((terms @ solved).reshape(-1, 2) - wanted).T)
    return np.linalg.inv(to_unit) @ np.append(solved, 1).reshape(3, 3) @ to_unit, misses
