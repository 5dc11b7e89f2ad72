"""Trials: one tracker on one sequence, from one start, with one seed; and what comes of one."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from tracker.estimate import Box
from tracker.evaluation.datasets.regions import Regions
from tracker.evaluation.datasets.sequence import Boxes, Sequence
from tracker.tracking.choices import TrackerChoice

PROTOCOLS = {
    "ope": "one pass",
    "tre": "temporal robustness",
    "sre": "spatial robustness",
    "multistart": "multi-start",
}
ANCHOR_SPACING = 50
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
class Trial:
    tracker: TrackerChoice
    sequence: Sequence
    protocol: str
    start: int
    shift: str
    backwards: bool
    seed: int
    repeat: int  # how many seeds come before this one

    @property
    def frames(self) -> NDArray[np.intp]:
        """Their numbers, in the order tracked."""
        return np.arange(len(self.sequence.truth))[self._span]

    @property
    def truth(self) -> Boxes:
        return self.sequence.truth[self._span]

    @property
    def _span(self) -> slice:
        return slice(self.start, None, -1 if self.backwards else 1)

    @property
    def variation(self) -> str:
        """What the start adds to a file's name."""
        later = f".start{self.start}" if self.start != self.sequence.start else ""
        return later + ".backwards" * self.backwards + (f".{self.shift}" if self.shift else "")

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
    """A row per frame of a trial. Other people's files may hold nothing but boxes."""

    boxes: Boxes
    confidence: NDArray[np.float64] | None = None
    states: NDArray[np.int8] | None = None  # places in tracker.track.STATES
    seconds: NDArray[np.float64] | None = None
    regions: Regions | None = None  # of a file from the VOT toolkit
    sources: dict[str, str] = field(default_factory=dict)  # digests of a user's code, by path


@dataclass(frozen=True)
class Failure:
    message: str
    of_sequence: bool = False  # the frames are at fault, whichever tracker reads them


def plan_trials(
    choice: TrackerChoice, sequence: Sequence, protocols: Iterable[str], seeds: Iterable[int]
) -> list[Trial]:
    return [
        Trial(choice, sequence, protocol, start, shift, backwards, seed, repeat)
        for protocol in (["ope"] if sequence.withheld else protocols)
        for start, shift, backwards in _starts(sequence, protocol)
        for repeat, seed in enumerate(seeds)
    ]


def _starts(sequence: Sequence, protocol: str) -> list[tuple[int, str, bool]]:
    if protocol == "multistart":
        return [(start, "", backwards) for start, backwards in _anchors(sequence)]
    if protocol == "sre":
        return [(sequence.start, shift, False) for shift in SHIFTS]
    usable = sequence.starts[sequence.starts <= len(sequence.truth) - SHORTEST_SEGMENT]
    if protocol == "ope" or not len(usable):
        return [(sequence.start, "", False)]
    picks = np.minimum(np.arange(SEGMENTS) * len(usable) // (SEGMENTS - 1), len(usable) - 1)
    return [(int(start), "", False) for start in np.unique(usable[picks])]


def _anchors(sequence: Sequence) -> list[tuple[int, bool]]:
    """The data set's own, or else one every 50 frames and at the end, each run the longer way."""
    starts, last = sequence.starts, len(sequence.truth) - 1
    if sequence.anchors is not None and (marked := starts[sequence.anchors[starts] != 0]).size:
        return [(int(start), bool(sequence.anchors[start] < 0)) for start in marked]
    following = np.searchsorted(starts, [*range(0, last, ANCHOR_SPACING), last])
    chosen = np.unique(starts[np.minimum(following, len(starts) - 1)])
    return [(start, start > last - start) for start in chosen.tolist()]
