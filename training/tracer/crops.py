"""Training crops for the tracer: an object round a box that is a little off, with its true edges.

The last plane says how target-like each pixel's colour is, by histograms from an earlier crop.
"""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from training.tracer import tiles
from training.tracer.tiles import Picture

SIDE, BOX, MASK_SIDE = 72, 36, 24
CORE, SURROUND, UNSEEN = 0.7, 1.8, 1e-4  # as in the tracker's colour model
BOXED_SHARE, PASTED_SHARE, CROWDED_SHARE = 0.35, 0.4, 0.3
ERROR = np.array((0.08, 0.08, 0.16, 0.16))  # of the box's place, and of its sides' logarithms
Reals = NDArray[np.float64]


class Crops(NamedTuple):
    planes: NDArray[np.float32]  # (crops, SIDE, SIDE, 4)
    edges: NDArray[np.float32]  # left, top, right and bottom, in box sides from the centre
    masks: NDArray[np.float32]  # NaN where there is none


class Cropper:
    def __init__(self, records: np.ndarray, pictures: np.ndarray, extents: np.ndarray) -> None:
        self._records, self._pictures, self._rng = records, pictures, np.random.default_rng(0)
        self._outlined, self._boxed = (
            np.flatnonzero(records["kind"] == kind) for kind in (tiles.OUTLINED, tiles.BOXED)
        )
        self._grounds = tiles.grounds(records, extents)
        self._grain = self._rng.normal(size=(200, SIDE, 2 * SIDE, 3)).astype(np.float32)
        self._grain[::2] = self._grain[::2, ..., :1]
        along = abs(np.arange(SIDE) + 0.5 - SIDE / 2) / BOX * 2
        reach = np.maximum(along, along[:, None]).ravel()
        self._regions = np.array([reach < CORE, (reach > 1) & (reach < SURROUND)], float)
        self._filmed = np.flatnonzero(records["kind"] == tiles.FILMED)
        self.filmed_share = 0.0  # of the crops, that are of real frames

    def draw(self, count: int) -> Crops:
        drawn = zip(*(self._one() for _ in range(count)), strict=True)
        return Crops(*(np.array(each, np.float32) for each in drawn))

    def _one(self) -> tuple:
        rng, clips = self._rng, self._records["clip"]
        pool = self._boxed if rng.random() < BOXED_SHARE else self._outlined
        pool = self._filmed if rng.random() < self.filmed_share else pool
        tile, has_mask = self._pick(pool), pool is self._outlined
        before = max(tile - rng.integers(15) * (pool is self._filmed), 0)
        before = before if clips[before] == clips[tile] else tile
        turn, centre, sides = self._turned(tile, has_mask and rng.random() < 0.25)

        # A tracker's error lasts, so the colours were learned from a box with a share of it.
        spread = ERROR * rng.uniform(0.3, 1.5)
        error = spread * (rng.normal(size=4) + rng.normal() * np.array((0, 0, 0.5, 0.5)))
        error = error.clip((-0.3, -0.3, -0.5, -0.5), (0.3, 0.3, 0.7, 0.7))
        earlier_error = error * rng.random() + spread * rng.normal(size=4) * 0.4
        now, earlier = (
            self._cropped(shown, centre + off[:2] * sides, sides * np.exp(off[2:]), turn)
            for shown, off in ((tile, error), (before, earlier_error))
        )
        if has_mask and rng.random() < PASTED_SHARE:
            now, earlier = self._pasted(now, earlier)
        if rng.random() < CROWDED_SHARE:
            now = self._crowded(now, has_mask and rng.random() < 0.5)

        planes = self._planes(self._filmed_like(np.hstack([now, earlier])))
        edges = (np.array(((-0.5,), (0.5,))) - error[:2]) / np.exp(error[2:])
        mask = cv2.resize(now[..., 3], (MASK_SIDE,) * 2, interpolation=cv2.INTER_AREA)
        return planes, edges.ravel(), mask / (255 if has_mask else np.nan)

    def _turned(self, tile: int, far: bool) -> tuple[Reals, Reals, Reals]:
        """A turn, which may mirror, and the centre and sides of the object's box after it."""
        angle = self._rng.normal() * (0.6 if far else 0.04)
        turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
        turn[0] *= 1 if self._rng.random() < 0.5 else -1
        centre, sides = np.zeros(2), np.ones(2)
        if not far:
            return turn, centre, sides
        x, y, w, h = cv2.boundingRect(self._cropped(tile, centre, sides, turn)[..., 3] >> 7)
        return (
            turn,
            (np.array((x + w / 2, y + h / 2)) - SIDE / 2) / BOX,
            np.maximum((w, h), 9) / BOX,
        )

    def _pasted(self, *crops: Picture) -> list[Picture]:
        """On another background, as a target seldom stands out as a photograph's subject does."""
        rng, tile = self._rng, self._pick(self._grounds)
        place, sides = rng.uniform(-1, 1, 2), rng.uniform(0.4, 0.9, 2)
        grounds = [self._cropped(tile, place + rng.normal(0, 0.15, 2), sides) for _ in crops]
        tint = np.subtract(cv2.mean(grounds[0]), cv2.mean(crops[0], crops[0][..., 3]))
        tint *= np.array((1, 1, 1, 0)) * rng.random()
        return [
            _blended(cv2.add(crop, tint), ground, crop[..., 3], crop[..., 3])
            for crop, ground in zip(crops, grounds, strict=True)
        ]

    def _crowded(self, crop: Picture, behind: bool) -> Picture:
        """Another object has come beside the target, or over a part of it. The box stays."""
        rng, heading = self._rng, self._rng.uniform(0, 2 * np.pi)
        place = np.array((np.cos(heading), np.sin(heading))) * rng.uniform(0.35, 0.9)
        sides = np.exp(rng.normal(0, 0.3, 2))
        other = self._cropped(self._pick(self._outlined), place * sides, sides)
        cover = cv2.subtract(other[..., 3], crop[..., 3]) if behind else other[..., 3]
        return _blended(other, crop, cover, cv2.subtract(crop[..., 3], cover))

    def _filmed_like(self, both: Picture) -> NDArray[np.float32]:
        """Colour, blur and grain, as cameras and small targets have them."""
        rng, colours = self._rng, cv2.cvtColor(both, cv2.COLOR_BGRA2BGR).astype(np.float32)
        mixing = np.eye(3)[rng.permutation(3)] if rng.random() < 0.2 else np.eye(3)
        saturation = rng.uniform(0.4, 1.2) * (rng.random() > 0.2)
        contrast = rng.uniform(0.25, 1.1) ** 0.6 * (1 if rng.random() > 0.05 else -1)
        mixing = (1 / 3 + saturation * (mixing - 1 / 3)) * contrast
        middle = 128 + rng.uniform(-110, 70) * (1 - abs(contrast)) - 128 * contrast
        colours = cv2.transform(colours, np.column_stack([mixing, np.full(3, middle)]))
        if rng.random() < 0.6:
            softness = rng.uniform(0.4, 1.3) * np.exp(rng.normal(0, 0.3, 2))
            colours = cv2.GaussianBlur(colours, (7, 7), softness[0], sigmaY=softness[1])
        colours[:, SIDE:] *= np.float32(1 + rng.normal() * 0.06)  # the light has changed since
        grain = self._grain[rng.integers(len(self._grain))]
        return cv2.scaleAdd(grain, rng.uniform(0.7, 2.2) ** 2, colours).clip(0, 255)

    def _planes(self, both: NDArray[np.float32]) -> NDArray[np.float32]:
        """The colours were learned from the earlier box."""
        levels = both.astype(np.int16) >> 4
        bins = levels[..., 0] << 8 | levels[..., 1] << 4 | levels[..., 2]
        target, background = (
            np.bincount(bins[:, SIDE:].ravel(), weights, 16**3) / weights.sum()
            for weights in self._regions
        )
        likelihoods = (2 * target / (target + background + UNSEEN) - 1).astype(np.float32)
        colours = both[:, :SIDE]
        mean, spread = cv2.meanStdDev(colours.reshape(SIDE, -1))
        colours = (colours - mean.item()) * (1 / (spread.item() + 10))
        return cv2.merge([colours, likelihoods.take(bins[:, :SIDE])])

    def _cropped(
        self, tile: int, centre: Reals, sides: Reals, turn: Reals | None = None
    ) -> Picture:
        """A tile, turned, with this box as its middle. The box is in the sides of its own."""
        turn = np.eye(2) if turn is None else turn
        steps = turn * sides * (tiles.BOX / BOX)
        middle = (tiles.SIDE - 1) / 2 + turn @ centre * tiles.BOX
        matrix = np.column_stack([steps, middle - steps.sum(axis=1) * (SIDE - 1) / 2])
        flags, rim = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, cv2.BORDER_REPLICATE
        return cv2.warpAffine(self._pictures[tile], matrix, (SIDE, SIDE), None, flags, rim)

    def _pick(self, pool: NDArray[np.intp]) -> int:
        return pool[self._rng.integers(len(pool))]


def _blended(front: Picture, back: Picture, cover: Picture, mask: Picture) -> Picture:
    share = cover.astype(np.float32) / 255
    blended = cv2.blendLinear(front, back, share, 1 - share)
    blended[..., 3] = mask
    return blended
