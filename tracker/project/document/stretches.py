"""Stretches of a track's frames. `frames` are their numbers in order, perhaps with gaps."""

import numpy as np
from numpy.typing import NDArray

from tracker.project.document.marks import Marks

Mask = NDArray[np.bool_]


def runs_of(mask: Mask) -> list[list[int]]:
    """The index at which each run of true values starts, and the one just after it."""
    return np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2).tolist()


def stretches_of(frames: NDArray[np.intp], mask: Mask) -> list[range]:
    return [range(frames[start], frames[stop - 1] + 1) for start, stop in runs_of(mask)]


def marked(frames: NDArray[np.intp], marks: Marks) -> Mask:
    """The frames that a person has marked, and so has looked at."""
    mask = np.zeros(len(frames), bool)
    for mark in marks:
        mask[slice(*np.searchsorted(frames, (mark.first, mark.last + 1)))] = True
    return mask
