"""Rows that a person has settled. They lie over the tracker's, and no tracking changes them."""

import bisect
from collections.abc import Collection
from dataclasses import dataclass, replace
from enum import StrEnum
from itertools import chain
from typing import Self

import numpy as np

from tracker.estimate import Box, Estimate
from tracker.project.document.fields import FrameNumber, Rows
from tracker.track import UNTRACKED, Track

_TRACKER, _PERSON = 0, -1  # whose box a row has; any other number is a mark's


class MarkKind(StrEnum):
    PLACED = "placed"  # a fixed box or a clicked centre
    RIGHT = "right"
    HIDDEN = "hidden"
    EXCHANGED = "exchanged"  # another target's rows, from before the two had parted


@dataclass(frozen=True, eq=False)
class Mark:
    """Row n is frame `first + n`. The times, and any angle that is NaN, are the tracker's."""

    kind: MarkKind
    first: FrameNumber
    rows: Rows
    jumps: tuple[FrameNumber, ...] = ()  # as in `Track.jumps`

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Mark) and self._value() == other._value()

    def __hash__(self) -> int:
        return hash((self.kind, self.first))

    def _value(self) -> tuple[object, ...]:
        return self.kind, self.first, self.jumps, self.rows.tobytes()

    @classmethod
    def placed(cls, frame: int, box: Box) -> Self:
        track = Track()
        track.put(0, None, Estimate(box, np.nan))
        return cls(MarkKind.PLACED, frame, track.held.copy())

    @classmethod
    def of(cls, kind: MarkKind, track: Track, first: int, last: int) -> Self:
        """A copy of the rows that `track` has on these frames."""
        jumps = tuple(frame for frame in track.jumps if first < frame <= last)
        return cls(kind, max(first, track.first), track.between(first, last + 1).copy(), jumps)

    @property
    def last(self) -> int:
        return self.first + len(self.rows) - 1

    def estimate_at(self, frame: int) -> Estimate | None:
        estimate = Track(self.rows, self.first).get(frame)
        return estimate and replace(estimate, angle=float(np.nan_to_num(estimate.angle)))

    def part(self, first: int, last: int) -> Self:
        if first <= self.first and self.last <= last:
            return self
        first, jumps = max(first, self.first), tuple(n for n in self.jumps if first < n <= last)
        rows = self.rows[first - self.first : last + 1 - self.first]
        return replace(self, first=first, rows=rows, jumps=jumps)


Marks = tuple[Mark, ...]  # in frame order, with no frame in two of them


def within(marks: Marks, first: int, last: int) -> Marks:
    """The parts of `marks` on these frames."""
    if first > last:
        return ()
    start = bisect.bisect_left(marks, first, key=lambda mark: mark.last)
    stop = bisect.bisect_right(marks, last, key=lambda mark: mark.first)
    return tuple(mark.part(first, last) for mark in marks[start:stop])


def lay_over(track: Track, marks: Marks, corrected: Collection[int] = ()) -> None:
    """Put the marks on the frames that `track` has, and bring its jumps up to date.

    A jump is a step between boxes of different origins. A step between two that a person placed,
    as marks or on the `corrected` frames, is motion.
    """
    if not ((marks := within(marks, track.first, track.stop - 1)) or track.jumps):
        return
    origins = np.full(len(track.held), _TRACKER)
    for number, mark in enumerate(marks, 1):
        place = slice(mark.first - track.first, mark.last + 1 - track.first)
        under, over = track.held[place], mark.rows
        known = (under["state"] != UNTRACKED) & (over["state"] != UNTRACKED)
        moved = known & (under["box"] != over["box"]).any(axis=1)
        origins[place][moved] = _PERSON if mark.kind is MarkKind.PLACED else number
        for column in ("box", "confidence", "state"):
            under[column][known] = over[column][known]
        np.copyto(under["angle"], over["angle"], where=known & ~np.isnan(over["angle"]))
    frames = track.frames
    origins = origins[frames - track.first]
    showing = frames[origins == _TRACKER]
    jumps = {*frames[1:][np.diff(origins) != 0].tolist(), *np.intersect1d(track.jumps, showing)}
    jumps = jumps.union(*(mark.jumps for mark in marks))
    placed = (range(m.first, m.last + 1) for m in marks if m.kind is MarkKind.PLACED)
    by_person = np.isin(frames, [*corrected, *chain.from_iterable(placed)])
    track.jumps = tuple(sorted(map(int, jumps - set(frames[1:][by_person[1:] & by_person[:-1]]))))
