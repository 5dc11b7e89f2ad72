"""Trained weights, read once for all trackers. A tracker holds only their path."""

import functools
from pathlib import Path

import numpy as np

from tracker.kernels.simd import aligned
from tracker.tracking.base import Floats


@functools.cache
def arrays(file: Path) -> dict[str, Floats]:
    with np.load(file) as stored:
        return {name: aligned(_whole(a) if "head" in name else a) for name, a in stored.items()}


def _whole(head: Floats) -> Floats:
    """A network's last layer has few outputs, and the kernels work on 32 at once."""
    return np.pad(head, ((0, 0), (0, -head.shape[1] % 32)))
