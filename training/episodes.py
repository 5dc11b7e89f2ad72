"""Stretches of clips with walls, cuts and other mishaps put in, each with its true boxes."""

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from tracker.tracking.base import Image

Boxes = NDArray[np.float64]


class Episode(NamedTuple):
    pictures: list[Image]
    truth: Boxes  # NaN where the target cannot be seen
    is_real: bool = True
    others: Boxes | None = None  # (frames, look-alikes, 4), where they are known
    labelled: Boxes | None = None  # `truth` with the boxes of hidden frames too, where known

    def part(self, frames: slice) -> "Episode":
        """These frames, from the first in which the target can be seen."""
        first = int(np.isfinite(self.truth[frames, 0]).argmax())
        others = None if self.others is None else self.others[frames][first:]
        pictures, truth = self.pictures[frames][first:], self.truth[frames][first:]
        labelled = None if self.labelled is None else self.labelled[frames][first:]
        return Episode(pictures, truth, self.is_real, others, labelled)

    def with_hidden(self, start: int, stop: int, pictures: Sequence[Image]) -> "Episode":
        """The frames from `start` up to `stop` replaced by pictures without the target."""
        hidden = np.full((len(pictures), 4), np.nan)
        return Episode(
            [*self.pictures[:start], *pictures, *self.pictures[stop:]],
            np.concatenate([self.truth[:start], hidden, self.truth[stop:]]),
        )


def fitted(picture: Image, like: Image) -> Image:
    """`picture` in the size and the channels of `like`."""
    picture = cv2.resize(picture, like.shape[1::-1])
    if picture.ndim != like.ndim:
        picture = cv2.cvtColor(
            picture, cv2.COLOR_GRAY2BGR if like.ndim == 3 else cv2.COLOR_BGR2GRAY
        )
    return picture


def behind_wall(
    episode: Episode, start: int, stop: int, wall: Image, margin: float = 0.2
) -> Episode:
    """A still wall covers the target's whole path, and `margin` of its size round that."""
    path = episode.truth[start:stop]
    path = path[np.isfinite(path[:, 0])]
    if not len(path):
        return episode
    rim = margin * np.sqrt(path[:, 2] * path[:, 3]).mean()
    left, top = np.maximum(path[:, :2].min(axis=0) - rim, 0).astype(int)
    right, bottom = np.ceil((path[:, :2] + path[:, 2:]).max(axis=0) + rim).astype(int)
    wall = fitted(wall, episode.pictures[0])
    covered = [picture.copy() for picture in episode.pictures[start:stop]]
    for picture in covered:
        picture[top:bottom, left:right] = wall[top:bottom, left:right]
    return episode.with_hidden(start, stop, covered)


def cut_away(episode: Episode, start: int, stop: int, scene: Sequence[Image]) -> Episode:
    """Another scene is shown in place of the frames from `start` up to `stop`."""
    return episode.with_hidden(start, stop, [fitted(each, episode.pictures[0]) for each in scene])


def _behind_short_walls(
    episode: Episode, walls: Sequence[Image], rng: np.random.Generator
) -> Episode:
    """A wall's first frame decides the rest, so the fit needs to see many of them."""
    for start in range(rng.integers(8, 25), len(episode.truth) - 8, 18):
        stop, wall = start + rng.integers(2, 6), walls[rng.integers(len(walls))]
        wall = np.roll(wall, rng.integers(500, size=2), (0, 1))
        episode = behind_wall(episode, start, stop, wall, rng.uniform(0.1, 0.8))
    return episode


def _behind_pillar(episode: Episode, wall: Image, rng: np.random.Generator) -> Episode:
    """A pillar slides across the target."""
    wall, pictures, truth = fitted(wall, episode.pictures[0]), [], episode.truth.copy()
    pace, half = rng.uniform(0.04, 0.2) * rng.choice((-1, 1)), rng.uniform(0.3, 1.3)
    box = truth[0]
    for index, picture in enumerate(episode.pictures):
        box = episode.truth[index] if np.isfinite(episode.truth[index, 0]) else box
        offset = (index - 0.55 * len(truth)) * pace
        edges = box[0] + box[2] * (0.5 + offset + np.array((-half, half)))
        left, right = np.clip(edges, 0, picture.shape[1]).astype(int)
        pictures.append(picture.copy())
        if index and abs(offset) < half + 2:
            pictures[-1][:, left:right] = wall[:, : right - left]
            if abs(offset) < half - 0.35:
                truth[index] = np.nan
    return Episode(pictures, truth)


def _dissolving(episode: Episode, scene: Sequence[Image], rng: np.random.Generator) -> Episode:
    """It fades into another scene, too slowly for any one frame to show."""
    shares = np.clip((np.arange(len(episode.truth)) - 15) / rng.uniform(8, 30), 0, 1)
    pictures = [
        cv2.addWeighted(picture, 1 - share, fitted(other, picture), share, 0)
        for picture, other, share in zip(episode.pictures, itertools.cycle(scene), shares)
    ]
    return Episode(pictures, np.where(shares[:, None] < 0.8, episode.truth, np.nan))


def _with_a_jolt(episode: Episode, rng: np.random.Generator) -> Episode:
    """Half way, the light changes at once, or the camera is knocked aside."""
    half, truth = len(episode.truth) // 2, episode.truth.copy()
    height, width = episode.pictures[0].shape[:2]
    if rng.random() < 0.5:
        gain = np.exp(rng.uniform(-1.3, 0.6))
        later = [cv2.convertScaleAbs(each, alpha=gain) for each in episode.pictures[half:]]
    else:
        aim = rng.uniform(0.2, 0.8, 2) * (width, height)
        shift = np.nan_to_num(aim - truth[half, :2] - truth[half, 2:] / 2).round()
        matrix, truth[half:, :2] = np.column_stack([np.eye(2), shift]), truth[half:, :2] + shift
        later = [
            cv2.warpAffine(each, matrix, (width, height), borderMode=cv2.BORDER_REPLICATE)
            for each in episode.pictures[half:]
        ]
    return Episode(episode.pictures[:half] + later, truth)


def _rendered(ground: Image, donor: Image, rng: np.random.Generator) -> Episode:
    """A marker or a scrap of another picture swings, flies or leaves, before a still camera."""
    like = np.empty((360, 480, 3), np.uint8)
    ground, donor, contrast = fitted(ground, like), fitted(donor, like), rng.uniform(0.2, 1)
    ground = cv2.convertScaleAbs(ground, alpha=contrast, beta=(1 - contrast) * rng.uniform(40, 210))
    side, count = int(np.exp(rng.uniform(np.log(9), np.log(60)))), 45
    cover = np.ones((side, side, 1))
    x, y = rng.integers(0, 280, 2)
    look = cv2.resize(donor[y : y + 80, x : x + 80], (side, side))
    if rng.random() < 0.6:
        radius = np.hypot(*(np.mgrid[:side, :side] - (side - 1) / 2))[..., None]
        cover = np.clip(side * rng.uniform(0.38, 0.5) - radius + 0.5, 0, 1)
        look = look * 0.1 + rng.uniform(0, 230, 3)
    pace = min(side * np.exp(rng.uniform(np.log(0.05), np.log(5))), 60)
    reach = rng.uniform(0.3, 1.1 if rng.random() < 0.7 else 1.6, 2) * (200, 140)
    turns = rng.uniform(-0.6, 0.6, 2) + np.arange(count)[:, None] * pace / reach * rng.uniform(
        0.4, 1, 2
    )
    corners = ((240, 180) + reach * np.sin(turns) - side / 2).round().astype(int)
    twin = rng.integers(0, (480 - side, 360 - side)) if rng.random() < 0.3 else None
    truth, pictures = np.column_stack([corners, np.full((count, 2), float(side))]), []
    grain = rng.normal(0, rng.uniform(0, 3), (3, *like.shape)).astype(np.int8)
    for index, corner in enumerate(corners):
        picture = cv2.copyMakeBorder(ground, *[200] * 4, cv2.BORDER_CONSTANT)
        for left, top in [corner] if twin is None else [twin, corner]:
            area = picture[top + 200 :][:side, left + 200 :][:, :side]
            area[...] = area + (look - area.astype(float)) * cover
        pictures.append(cv2.add(picture[200:-200, 200:-200], grain[index % 3], dtype=cv2.CV_8U))
    centres = corners + side / 2
    truth[((centres < 0) | (centres > (480, 360))).any(axis=1)] = np.nan
    return Episode(pictures, truth, is_real=False)


def episodes(clip: Episode, other: Episode, rng: np.random.Generator) -> Iterator[Episode]:
    """A varied draw from `clip`. Walls and other scenes come from `other`."""

    if clip.pictures[0].ndim == 3 and rng.random() < 0.2:
        clip = Episode([cv2.cvtColor(p, cv2.COLOR_BGR2GRAY) for p in clip.pictures], clip.truth)

    def stretch(length: int, step: int = 1) -> Episode:
        start = rng.integers(max(len(clip.truth) - length * step, 0) + 1)
        part = clip.part(slice(start, start + length * step, step))
        return part.part(slice(None, None, rng.choice((-1, 1))))

    def wall() -> Image:
        return other.pictures[rng.integers(len(other.pictures))]

    drawn = [
        clip.part(slice(400)) if rng.random() < 0.6 else stretch(300),
        stretch(100, rng.integers(2, 5)),
    ]
    for _ in range(2):
        part = stretch(rng.integers(70, 130))
        stop = max(len(part.truth) - 26, len(part.truth) * 2 // 3)
        start = max(stop - rng.integers(10, 45), 1)
        drawn.append(behind_wall(part, start, stop, wall(), rng.uniform(0.1, 0.6)))
    drawn.append(_behind_short_walls(stretch(110), other.pictures, rng))
    part = stretch(70)
    start = max(len(part.truth) - 35, len(part.truth) // 2 + 1)
    scene = other.pictures[rng.integers(max(len(other.pictures) - 40, 1)) :][: rng.integers(15, 40)]
    drawn.append(
        cut_away(part, start, start + rng.integers(2) * (len(part.truth) - start) // 2, scene)
    )
    drawn.append(_behind_pillar(stretch(70), wall(), rng))
    drawn.append(_dissolving(stretch(65), other.pictures, rng))
    drawn.append(_with_a_jolt(stretch(24), rng))
    drawn.append(_rendered(clip.pictures[rng.integers(len(clip.truth))], wall(), rng))
    return (each for each in drawn if len(each.truth) > 5 and np.isfinite(each.truth[0, 0]))
