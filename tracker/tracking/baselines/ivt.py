"""Ross, Lim, Lin and Yang's incremental visual tracker (2008).

The target's look is a mean and a few principal axes, learned as it goes. A particle is weighted
by its patch's distance from that subspace.
"""

import math
from typing import TypeVar

import numpy as np

from tracker.tracking.base import Floats, Image
from tracker.tracking.bootstrap import BootstrapTracker
from tracker.tracking.particles import sides_of
from tracker.tracking.patches import PatchSampler
from tracker.tracking.settings import IvtSettings, OmistSettings
from tracker.tracking.subspace import principal_axes, squared_residuals

SubspaceSettings = TypeVar("SubspaceSettings", bound=IvtSettings | OmistSettings)

PATCH_SIDE = 32
MAX_AXES = 16
BATCH = 5
FORGETTING = 0.95
RESIDUAL_SCALE = 0.75
WIDTH_SIGMA_PX = 0.01 * PATCH_SIDE
ASPECT_SIGMA = 0.005  # of height over width
# Beyond these, that noise would be most of the box.
MIN_SIDE_PX, MAX_ASPECT = 4.0, 4.0


class IncrementalPca:
    """A running mean and principal axes, updated once for each batch of patches."""

    def __init__(self, first: Floats) -> None:
        self.mean = first
        self.axes = np.empty((0, len(first)), np.float32)
        self._lengths = np.empty(0, np.float32)
        self._count = 0.0  # patches seen, less those forgotten
        self._batch = [first]

    def add(self, patch: Floats) -> None:
        self._batch.append(patch)
        if len(self._batch) < BATCH:
            return
        batch, self._batch = np.array(self._batch), []
        batch_mean = batch.mean(axis=0)
        shift = batch_mean - self.mean
        # These rows have the scatter of the old patches and the new about their common mean.
        rows = [
            FORGETTING * self._lengths[:, None] * self.axes,
            batch - batch_mean,
            math.sqrt(BATCH * self._count / (BATCH + self._count)) * shift,
        ]
        lengths, axes = principal_axes(np.vstack(rows))
        self._lengths, self.axes = lengths[:MAX_AXES], axes[:MAX_AXES]
        self._count = FORGETTING * self._count + BATCH
        self.mean = self.mean + BATCH / self._count * shift


class IvtTracker(BootstrapTracker[SubspaceSettings]):
    kernels = "ivt"
    # No blur, as published: it would hide the fine edges that hold the scale.
    _sampler = PatchSampler((PATCH_SIDE, PATCH_SIDE), blur=0.0)

    def _shape_sigmas(self) -> tuple[float, float, float]:
        # The published noise is on the width and on height over width, not on their logarithms.
        width, height = (max(side, MIN_SIDE_PX) for side in sides_of(self._pose))
        return WIDTH_SIGMA_PX / width, ASPECT_SIGMA * min(width / height, MAX_ASPECT), 0.0

    def _learn_first(self, frame: Image) -> None:
        self._pca = IncrementalPca(self._sampler.sample(frame, self._pose[None])[0])

    def _observe(self, frame: Image, patches: Floats) -> int:
        mean, axes = self._pca.mean, self._pca.axes
        self._filter.weigh(-squared_residuals(patches, mean, axes) / RESIDUAL_SCALE)
        chosen = self._choose(frame, patches)
        self._pca.add(patches[chosen].copy())
        return chosen

    def _choose(self, frame: Image, patches: Floats) -> int:
        """The weighed particle to report and learn from."""
        return self._filter.best()
