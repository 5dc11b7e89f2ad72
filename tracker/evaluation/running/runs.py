"""What there is to run: one pass, OTB's two robustness protocols, and what comes of a run."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from tracker.estimate import Box
from tracker.evaluation.datasets.sequence import Boxes, Sequence
from tracker.evaluation.running.contenders import Contender

PROTOCOLS = {"ope": "one pass", "tre": "temporal robustness", "sre": "spatial robustness"}
SEGMENTS = 20
SHORTEST_SEGMENT = 20
# How far the first box's left, top, right and bottom edges move, in tenths of its size.
SHIFTS = {
    "left": (-1, 0, -1, 0),
    "right": (1, 0, 1, 0),
    "up": (0, -1, 0, -1),
    "down": (0, 1, 0, 1),
    "top-left": (-1, -1, 0, 0),
    "top-right": (0, -1, 1, 0),
    "bottom-left": (-1, 0, 0, 1),
    "bottom-right": (0, 0, 1, 1),
    "scale80": (1, 1, -1, -1),
    "scale90": (0.5, 0.5, -0.5, -0.5),
    "scale110": (-0.5, -0.5, 0.5, 0.5),
    "scale120": (-1, -1, 1, 1),
}


@dataclass(frozen=True, eq=False)
class Run:
    contender: Contender
    sequence: Sequence
    protocol: str
    start: int
    shift: str
    seed: int
    repeat: int  # how many seeds come before this one

    @property
    def truth(self) -> Boxes:
        return self.sequence.truth[self.start :]

    @property
    def variation(self) -> str:
        """What the start adds to a file's name."""
        later = f".start{self.start}" if self.start != self.sequence.start else ""
        return later + (f".{self.shift}" if self.shift else "")

    @property
    def file_name(self) -> str:
        seed = f".seed{self.seed}" if self.repeat else ""
        return f"{self.sequence.name}{self.variation}{seed}.txt"

    def first_box(self, size: tuple[int, int]) -> Box:
        """The truth, or a shifted box that is rounded and cut to the picture, as OTB's is."""
        x, y, w, h = self.truth[0].tolist()
        if not self.shift:
            return x, y, w, h
        moves = np.array(SHIFTS[self.shift]) * (w, h, w, h) / 10
        edges = np.floor(moves + (x, y, x + w, y + h) + 0.5)
        left, top, right, bottom = np.clip(edges, 0, size * 2).tolist()
        return left, top, max(right - left, 1), max(bottom - top, 1)


@dataclass(frozen=True)
class Outcome:
    """A row per frame from the run's start. Result files have no states, and may lack times."""

    boxes: Boxes
    tracking: NDArray[np.bool_] | None = None
    seconds: NDArray[np.float64] | None = None
    sources: dict[str, str] = field(default_factory=dict)  # digests of a user's code, by path


@dataclass(frozen=True)
class Failure:
    message: str
    of_sequence: bool = False  # the frames are at fault, whichever tracker reads them


def plan_runs(
    contender: Contender, sequence: Sequence, protocols: Iterable[str], seeds: Iterable[int]
) -> list[Run]:
    return [
        Run(contender, sequence, protocol, start, shift, seed, repeat)
        for protocol in (["ope"] if sequence.withheld else protocols)
        for start, shift in _starts(sequence, protocol)
        for repeat, seed in enumerate(seeds)
    ]


def _starts(sequence: Sequence, protocol: str) -> list[tuple[int, str]]:
    if protocol == "sre":
        return [(sequence.start, shift) for shift in SHIFTS]
    usable = sequence.starts[sequence.starts <= len(sequence.truth) - SHORTEST_SEGMENT]
    if protocol == "ope" or not len(usable):
        return [(sequence.start, "")]
    picks = np.minimum(np.arange(SEGMENTS) * len(usable) // (SEGMENTS - 1), len(usable) - 1)
    return [(int(start), "") for start in np.unique(usable[picks])]
