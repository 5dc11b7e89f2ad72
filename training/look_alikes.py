"""Episodes in which the target is among its like: real crowds, and rendered ones."""

from collections.abc import Iterator

import cv2
import numpy as np
from numpy.typing import NDArray

from tracker.tracking.base import Image
from training.crowds import Crowd
from training.episodes import Episode, fitted

SIZE = 480, 320
LONGEST = 140  # frames of a crowd
LEAST_VISIBLE = 0.4  # of a box; with less, the target counts as hidden


def from_crowd(
    crowd: Crowd, pictures: list[Image], count: int, rng: np.random.Generator
) -> Iterator[Episode]:
    """Stretches that start on someone in the clear, not long before they are hidden or leave.

    They run either way, at up to twice the pace, and half of them in a mirror.
    """
    for target, start in rng.permutation(np.argwhere(crowd.visibility > 0.9)).tolist():
        frames = np.arange(len(pictures))[start :: rng.choice((-2, -1, -1, 1, 1, 2))][:LONGEST]
        frames = frames[: _labelled_for(crowd.truth[target, frames], crowd.size)]
        is_hidden = crowd.visibility[target, frames] < LEAST_VISIBLE
        is_eventful = is_hidden[10 : LONGEST // 2].any() or rng.random() < 0.1
        if len(frames) < 20 or not is_eventful or not crowd.is_clear(target, start):
            continue
        boxes, way = crowd.truth[:, frames], rng.choice((-1, 1))
        if way < 0:
            boxes[..., 0] = crowd.size[0] - boxes[..., 0] - boxes[..., 2]
        truth = np.where(is_hidden[:, None], np.nan, boxes[target])
        others = np.delete(boxes, target, 0).swapaxes(0, 1)
        shown = [pictures[frame][:, ::way] for frame in frames]
        yield Episode(shown, truth, True, others, boxes[target])
        if not (count := count - 1):
            return


def _labelled_for(boxes: NDArray, size: tuple[int, int]) -> int:
    """Boxes that end away from the picture's edge leave someone in view who has no label."""
    count = int(np.isnan(boxes[:, 0]).argmax())
    x, y, w, h = boxes[count - 1]
    has_left = min(x, size[0] - x - w) < w / 2 or min(y, size[1] - y - h) < 0
    return count if count and not has_left else len(boxes)


def _crossing(side: float, rng: np.random.Generator) -> NDArray:
    """(frames, things) complex places, which meet in the middle."""
    count, pace = rng.integers(2, 4), side * rng.uniform(0.06, 0.4)
    ways = np.exp(1j * (rng.uniform(0, 7) + np.cumsum(rng.uniform(0.5, 3, count))))
    along = np.arange(-130, 130, pace)[:90, None] * rng.uniform(0.7, 1, count)
    return (
        complex(*SIZE) / 2
        + along * ways
        + side * rng.uniform(0, 0.6) * (rng.normal(size=(count, 2)) @ (1, 1j))
    )


def _row(side: float, rng: np.random.Generator) -> NDArray:
    """Side by side at different paces, and out of the picture."""
    count, way = rng.integers(3, 8), 1j ** rng.integers(4) * np.exp(1j * rng.normal(0, 0.15))
    pace = min(side * np.exp(rng.uniform(np.log(0.2), np.log(2.5))), 35)
    paces = pace * np.linspace(1, rng.uniform(0.2, 0.9), count)
    time = np.arange(min(int(620 / pace), 90))[:, None] + rng.uniform(0, 4)
    along = paces * (time - 3 * (1 - np.exp(-time / 3))) - 130
    across = (np.arange(count) - count / 2) * min(side * rng.uniform(1.1, 2.2), 45)
    places = complex(*SIZE) / 2 + (along + 1j * across * rng.choice((-1, 1))) * way
    return np.roll(places, -rng.integers(count) * (rng.random() < 0.4), axis=1)


def _swarm(side: float, rng: np.random.Generator) -> NDArray:
    """Each wanders, with rests and darts, and keeps to the middle."""
    count, pace = rng.integers(2, 6), side * rng.uniform(0.03, 0.3)
    place = 3 * side * np.exp(2j * np.pi * np.arange(count) / count)
    velocity, path = np.zeros(count, complex), []
    for _ in range(80):
        path.append(place)
        kicks = rng.normal(size=(count, 2)) @ (1, 1j) * np.where(rng.random(count) < 0.06, 2, 0.25)
        velocity = 0.88 * velocity + pace * (kicks - 0.03 * place / side)
        place = place + velocity
    return complex(*SIZE) / 2 + np.array(path)


def _sprite(donor: Image, rng: np.random.Generator) -> tuple[NDArray, bool]:
    """A 96×96 BGRA picture of a disc, a long body or a scrap; and whether it faces its way."""
    y, x = np.mgrid[-1:1:96j, -1:1:96j]
    left, top = rng.integers(0, 200, 2)
    texture = fitted(donor, np.empty((300, 300, 3)))[top : top + 96, left : left + 96]
    plain = rng.uniform(0, 255) if rng.random() < 0.6 else rng.uniform(0, 255, 3)
    kind, detail = rng.integers(3), rng.choice((0, 0.15, 1))
    colours = detail * texture + (1 - detail) * plain * (1 + 0.4 * (kind == 1) * x[..., None])
    radius = np.hypot(x, y * (rng.uniform(2, 4) if kind == 1 else 1))
    alpha = np.clip((0.95 - (np.maximum(abs(x), abs(y)) if kind == 2 else radius)) * 15, 0, 1)
    return np.dstack([colours, alpha]).astype(np.float32), kind == 1


def rendered(ground: Image, donor: Image, rng: np.random.Generator) -> Episode:
    """Equal things before a still camera. The first is the target."""
    sprite, faces = _sprite(donor, rng)
    side, contrast = np.exp(rng.uniform(np.log(9), np.log(45))), rng.choice((0, 0.15, 0.5))
    level = (sprite[..., :3].mean() + rng.uniform(80, 176)) % 256
    ground = (
        fitted(ground, np.empty((*SIZE[::-1], 3))) * np.float32(contrast) + (1 - contrast) * level
    )
    places = (_crossing, _row, _swarm)[rng.integers(3)](side, rng)
    headings, zoom = np.zeros(places.shape), side * (1 + faces) / 96
    if faces:
        steps = np.gradient(places, axis=0)
        for frame in range(1, len(steps)):
            steps[frame] += 0.6 * steps[frame - 1]
        headings = -np.degrees(np.angle(steps))
    order, margin = rng.permutation(places.shape[1]), rng.uniform(0, 0.1) * side
    grain = rng.normal(0, rng.uniform(0, 3), (3, *ground.shape)).astype(np.int8)
    ground, pictures = cv2.convertScaleAbs(ground), []
    boxes, reach = np.full((*places.shape, 4), np.nan), int(70 * zoom) + 2
    for frame in range(len(places)):
        picture = cv2.copyMakeBorder(ground, *[2 * reach] * 4, cv2.BORDER_CONSTANT)
        for thing in order:
            x, y = places[frame, thing].real, places[frame, thing].imag
            if not (-reach < x < SIZE[0] + reach and -reach < y < SIZE[1] + reach):
                continue
            matrix = cv2.getRotationMatrix2D((47.5, 47.5), headings[frame, thing], zoom)
            matrix[:, 2] += np.array((x % 1, y % 1)) + reach - 48
            drawn, left, top = (
                cv2.warpAffine(sprite, matrix, (2 * reach,) * 2),
                int(x // 1),
                int(y // 1),
            )
            area = picture[top + reach :][: 2 * reach, left + reach :][:, : 2 * reach]
            area[...] = (area * (1 - drawn[..., 3:]) + drawn[..., :3] * drawn[..., 3:]).clip(0, 255)
            _, _, w, h = np.add(
                cv2.boundingRect((drawn[..., 3] > 0.5).astype(np.uint8)), 2 * margin
            )
            if 0 < x < SIZE[0] and 0 < y < SIZE[1]:
                boxes[frame, thing] = x - w / 2, y - h / 2, w, h
        inner = picture[2 * reach : -2 * reach, 2 * reach : -2 * reach]
        pictures.append(cv2.add(inner, grain[frame % 3], dtype=cv2.CV_8U))
    return Episode(pictures, boxes[:, 0], False, boxes[:, 1:])


def with_twin(episode: Episode, rng: np.random.Generator) -> Episode:
    """A copy of the target, as it looks on other frames, passes before it."""
    known = np.flatnonzero(np.isfinite(episode.truth[:, 0]))
    truth, others, pictures = episode.truth.copy(), np.empty((len(episode.truth), 1, 4)), []
    meeting = known[len(known) // 2]
    x, y, w, h = truth[meeting]
    start, stop = (truth[known[max(len(known) // 2 + k, 0) % len(known)]] for k in (-5, 0))
    velocity = (stop - start)[:2] / 5 + np.sqrt(w * h) * rng.uniform(0.05, 0.2) * np.array(
        (rng.choice((-1, 1)), rng.normal(0, 0.4))
    )
    size, tint = (max(round(w), 4), max(round(h), 4)), rng.normal(1, 0.1, 3) ** (rng.random() < 0.7)
    v, u = np.mgrid[-1 : 1 : 1j * size[1], -1 : 1 : 1j * size[0]]
    alpha = np.clip(5 * (1 - (u**4 + v**4) ** 0.25), 0, 1)[..., None]
    middle = np.array((x, y)) + rng.normal(0, 0.2, 2) * (w, h)
    for frame, picture in enumerate(episode.pictures):
        source = known[(frame + len(known) // 2) % len(known)]
        left, top, width, height = episode.truth[source]
        crop = cv2.getRectSubPix(
            episode.pictures[source],
            (round(width) + 1, round(height) + 1),
            (left + width / 2, top + height / 2),
        )
        left, top = (middle + (frame - meeting) * velocity).round().astype(int)
        picture = picture.copy()
        area = np.atleast_3d(picture)[
            max(top, 0) : max(top + size[1], 0), max(left, 0) : max(left + size[0], 0)
        ]
        part = np.s_[max(-top, 0) :, max(-left, 0) :]
        look, cover = (
            each[part][: area.shape[0], : area.shape[1]]
            for each in (np.atleast_3d(cv2.resize(crop, size)), alpha)
        )
        area[...] = (area * (1 - cover) + look * tint[: area.shape[2]] * cover).clip(0, 255)
        pictures.append(picture)
        others[frame, 0] = left, top, *size
    low, high = (
        np.maximum(truth[:, :2], others[:, 0, :2]),
        np.minimum(truth[:, :2] + truth[:, 2:], others[:, 0, :2] + size),
    )
    covered = (high - low).clip(0).prod(axis=1) / truth[:, 2:].prod(axis=1)
    truth[covered > 1 - LEAST_VISIBLE / 2] = np.nan
    return Episode(pictures, truth, False, others) if covered[0] < 0.05 else episode
