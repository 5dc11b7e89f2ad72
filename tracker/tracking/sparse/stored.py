"""Trained weights, read once for all trackers. A tracker holds only their path."""

import functools
from pathlib import Path

import numpy as np

from tracker.kernels.simd import aligned
from tracker.tracking.base import Floats


@functools.cache
def arrays(file: Path) -> dict[str, Floats]:
    with np.load(file) as stored:
        return {name: aligned(array) for name, array in stored.items()}
