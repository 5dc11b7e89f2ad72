"""Poses, and the plain particle filter of the baselines.

A pose is five numbers: the centre's x and y in pixels, the logarithms of the size √(w·h) and
of the aspect w/h, and the angle in radians, counter-clockwise on screen.
"""

import math

import numpy as np
from numpy.typing import NDArray

from tracker.estimate import Box

X, Y, LOG_SIZE, LOG_ASPECT, ANGLE = range(5)
Poses = NDArray[np.float64]  # one pose, or one in each row


def pose_of(box: Box) -> Poses:
    x, y, w, h = box
    log_w, log_h = math.log(w), math.log(h)
    return np.array([x + w / 2, y + h / 2, (log_w + log_h) / 2, log_w - log_h, 0.0])


def sides_of(pose: Poses) -> tuple[float, float]:
    """Width and height along the target's own axes."""
    size, stretch = math.exp(pose.item(LOG_SIZE)), math.exp(pose.item(LOG_ASPECT) / 2)
    return size * stretch, size / stretch


def box_of(pose: Poses) -> Box:
    """The upright box of a pose. Width and height trade places as it turns through 90°."""
    x, y, _, _, angle = pose.tolist()
    across, along = sides_of(pose)
    turned = math.sin(angle) ** 2
    w, h = across + (along - across) * turned, along + (across - along) * turned
    return x - w / 2, y - h / 2, w, h


class ParticleFilter:
    """Weighted poses. A frame is `move`, `weigh`, `best` or `mean`, `resample`."""

    def __init__(self, pose: Poses, count: int, rng: np.random.Generator) -> None:
        self.poses = np.tile(pose, (count, 1))
        self.weights = np.full(count, 1 / count)
        self._rng = rng

    def gather(self, pose: Poses) -> None:
        """Put every particle at `pose`."""
        self.poses[:] = pose

    def move(self, sigmas: NDArray[np.float64]) -> None:
        """Add Gaussian noise."""
        self.poses += self._rng.standard_normal(self.poses.shape) * sigmas

    def weigh(self, log_likelihoods: NDArray[np.floating]) -> None:
        """Set the weights. At least one log-likelihood must be finite."""
        weights = np.exp(log_likelihoods - log_likelihoods.max(), dtype=np.float64)
        self.weights = weights / weights.sum()

    def best(self) -> int:
        return int(self.weights.argmax())

    def mean(self) -> Poses:
        return self.weights @ self.poses

    def resample(self) -> None:
        """Systematic resampling: one draw, then evenly spaced picks."""
        count = len(self.poses)
        picks = (self._rng.random() + np.arange(count)) / count
        self.poses = self.poses[np.searchsorted(self.weights.cumsum()[:-1], picks, side="right")]
        self.weights = np.full(count, 1 / count)
