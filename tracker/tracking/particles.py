"""The particle filter under every tracker of ours.

A pose is five numbers: the centre's x and y in pixels, the logarithms of the size √(w·h) and
of the aspect w/h, and the angle in radians, counter-clockwise on screen. Trackers differ in
where they put the particles and how they score them.
"""

import functools
import math

import numpy as np
from numpy.typing import NDArray

from tracker.estimate import Box

X, Y, LOG_SIZE, LOG_ASPECT, ANGLE = range(5)
PATTERNS = 32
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


@functools.lru_cache(4)
def _patterns(count: int) -> NDArray[np.float64]:
    """Sets of Gaussian draws, each whitened and mirrored."""
    pairs, odd = divmod(count, 2)
    draws = np.random.default_rng(0).standard_normal((PATTERNS, pairs, 5))
    left, _, right = np.linalg.svd(draws, full_matrices=False)
    half = left @ right * math.sqrt(max(pairs, 5))
    return np.concatenate([half, -half, np.zeros((PATTERNS, odd, 5))], axis=1)


class ParticleFilter:
    """Weighted poses. A frame is `move` or `surround`, `weigh`, `best` or `mean`, `resample`."""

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

    def surround(self, pose: Poses, sigmas: NDArray[np.float64]) -> None:
        """Spread the particles around `pose`, with exactly that mean and no correlations.

        With few particles, chance would otherwise pass an error in position on to the size.
        """
        pattern = _patterns(len(self.poses))[int(self._rng.random() * PATTERNS)]
        self.poses = pose + pattern * sigmas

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
