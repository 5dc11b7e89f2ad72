"""The reported box, which follows the target's outline while the pose follows its pattern.

A running dog's box changes faster than the filter and the templates can learn. So the box is
kept as an offset from the pose's, the network corrects that, and only a share goes on to the pose.
How far the network is believed is fitted in training/: hardly at all while the first template fits.
"""

import math
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tracker.estimate import Box
from tracker.tracking.particles import ANGLE, LOG_SIZE, Poses, box_of
from tracker.tracking.sparse.appearance import Account
from tracker.tracking.sparse.judge import squashed
from tracker.tracking.sparse.network import Sighting
from tracker.tracking.sparse.spectra import Reals
from tracker.tracking.sparse.stored import arrays

SMOOTHING = 0.3  # the newest offset's share in their running mean
SLOW_SMOOTHING = 0.05
SHARED_CUES = 12


class Outline(NamedTuple):
    """The box's centre from the pose's, in its sides, and the logarithms of the sides' ratios."""

    x: float = 0.0
    y: float = 0.0
    wider: float = 0.0
    taller: float = 0.0

    def around(self, pose: Poses) -> Box:
        x, y, w, h = box_of(pose)
        width, height = w * math.exp(self.wider), h * math.exp(self.taller)
        return (
            x + w * (0.5 + self.x) - width / 2,
            y + h * (0.5 + self.y) - height / 2,
            width,
            height,
        )

    def as_change(self, pose: Poses, place_share: float = 1.0, shape_share: float = 1.0) -> Poses:
        """What moves `pose` these shares of the way to the box."""
        _, _, w, h = box_of(pose)
        size = (self.wider + self.taller) / 2 * shape_share
        aspect = (self.wider - self.taller) * math.cos(2 * pose[ANGLE]) * shape_share
        return np.array([self.x * w * place_share, self.y * h * place_share, size, aspect, 0])


def outline_of(box: Box, pose: Poses) -> Outline:
    (left, top, width, height), (x, y, w, h) = box, box_of(pose)
    across, down = (left + width / 2 - x) / w - 0.5, (top + height / 2 - y) / h - 0.5
    return Outline(across, down, math.log(width / w), math.log(height / h))


class Outliner:
    """Mixes the network's latest offset and its running mean, each by a logistic function."""

    def __init__(self, weights: Path, looseness: float) -> None:
        self._file, self._looseness = weights, looseness
        self._mean, self._restlessness = np.zeros(4), np.zeros(4)
        self._first_fit = 1.0

    def cues(
        self, pose: Poses, sighting: Sighting, account: Account, located: tuple[float, ...]
    ) -> tuple[Reals, Reals]:
        """For each part of an `Outline`: two offsets, and what tells how far to believe them."""
        latest = np.array(outline_of(sighting.box, pose))
        self._restlessness += SLOW_SMOOTHING * (abs(latest - self._mean) - self._restlessness)
        self._mean += SMOOTHING * (latest - self._mean)
        self._first_fit += SMOOTHING * (account.first_fit - self._first_fit)
        left, top, right, bottom = sighting.errors
        cues = np.empty((4, SHARED_CUES + 4))
        cues[:, :SHARED_CUES] = (
            1.0,
            squashed(sighting.score),
            squashed(sighting.first_score),
            self._first_fit,
            account.by_lasting.fit,
            account.by_all.fit,
            account.by_lasting.hidden,
            math.tanh(pose[LOG_SIZE] - 3.5),
            self._looseness,
            2 * account.rival_share,
            4 * located[0] - 1,
            3 * located[1] - 2,
        )
        cues[:, SHARED_CUES] = (math.log(left + right) + 2, math.log(top + bottom) + 2) * 2
        cues[:, SHARED_CUES + 1 :] = np.sqrt(np.abs((latest, self._mean, self._restlessness))).T
        return np.array((latest, self._mean)).T, cues

    def outline(self, offsets: Reals, cues: Reals) -> Outline:
        odds = np.einsum("pkc,pc->pk", arrays(self._file)["outline"], cues)
        return Outline(*(offsets / (1 + np.exp(-odds))).sum(axis=1).tolist())

    def shift(self, outline: Outline) -> None:
        """The pose has moved by this much, so the offsets from it are that much less."""
        self._mean -= outline
