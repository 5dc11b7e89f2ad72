"""The trained weights, read once for all trackers. A tracker holds only their path."""

import functools
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tracker.kernels.simd import aligned

SHIPPED = Path(__file__).parent / "weights" / "network.npz"
Weights = dict[str, NDArray[Any]]


@functools.cache
def read(file: Path) -> Weights:
    with np.load(file) as stored:
        return {
            name: aligned(array.view(np.float32)).view(array.dtype)
            for name, array in stored.items()
        }
