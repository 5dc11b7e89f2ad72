"""Which run gives a target its rows on which frames, and how those are joined."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from tracker.boxes import centres
from tracker.estimate import Estimate, State
from tracker.project.document import Document, Target
from tracker.project.runs.fusing import fused, has_arrived, salvaged
from tracker.project.runs.run import NO_END, Run, RunKey
from tracker.track import Track, blank_rows
from tracker.tracking.choices import CustomTrackerSettings
from tracker.tracking.registry import settings_class
from tracker.tracking.settings import SparseSettings

NO_JUMP_PX = 1.0  # a correction that moves the centre less than this only confirms the track

Rows = NDArray[np.void]


@dataclass(eq=False)
class Segment:
    """The frames, `first` to `last` inclusive, on which a target takes its rows from one run."""

    target: str
    run: Run
    first: int
    last: int
    # Where the run stops. Going on to the next correction shows how well it arrives there.
    until: int
    returning: "Segment | None" = None  # from the next correction back; it covers no frame
    replaced: Run | None = None  # the forward run on the frames of a backward one
    _fused: tuple[object, Rows] | None = field(default=None, repr=False)

    def covers(self, frame: int) -> bool:
        return self.first <= frame <= self.last

    @property
    def furthest(self) -> int:
        """The highest frame that the run has been through."""
        key = self.run.key
        return min(self.last, max(key.frame, key.frame_of(max(self.run.track.stop - 1, 0))))

    @property
    def is_refined(self) -> bool:
        """Whether it is to be, and both runs have finished."""
        both = (self, self.returning) if self.returning else ()
        return bool(both) and not any(each.run.error or each.run.owes(each.until) for each in both)

    def goal(self, reach: int) -> int:
        """The frame that the run should get to, when the clip has been seen up to `reach`."""
        key = self.run.key
        return self.until if key.direction < 0 else max(min(self.until, reach), key.frame)

    def estimate_at(self, frame: int) -> Estimate | None:
        if self.replaced or self.returning:
            first, rows = self.rows(frame, frame)
            return Track(rows, first).get(frame)
        return _estimate(self.run, frame)

    def rows(self, first: int, last: int) -> tuple[int, Rows]:
        """The rows so far on these frames, in frame order, after the first one's number."""
        if self.returning and (refined := self._refined(self.returning.run)) is not None:
            return first, refined[first - self.first : last + 1 - self.first]
        first, rows = _rows(self.run, first, last)
        if self.replaced:
            rows, (earlier, kept) = rows.copy(), self._earlier(first, rows)
            for column in ("box", "confidence", "state"):
                rows[column][kept] = earlier[column][kept]
        return first, rows

    def jumps(self) -> list[int]:
        """The frames on which its boxes pass between its own run and the one that it replaced."""
        if not self.replaced:
            return []
        first, rows = _rows(self.run, self.first, self.last)
        frames = Track(rows, first).frames
        kept = self._earlier(first, rows)[1][frames - first]
        return np.append(frames[1:], self.last + 1)[np.diff(kept, append=False)].tolist()

    def _refined(self, backward: Run) -> Rows | None:
        revisions = self.run.revision, backward.revision
        if not self.is_refined:
            return None
        if self._fused is None or self._fused[0] != revisions:
            both = [_filled(run, self.first, self.until) for run in (self.run, backward)]
            if revisions != (self.run.revision, backward.revision):
                return None  # another thread has just cut one of them
            self._fused = revisions, fused(*both)
        return self._fused[1]

    def _earlier(self, first: int, rows: Rows) -> tuple[Rows, NDArray[np.bool_]]:
        """The replaced run's rows in place of these, and which of them are the better."""
        assert self.replaced
        key, earlier = self.run.key, _filled(self.replaced, first, first + len(rows) - 1)
        arrival = _estimate(self.replaced, key.frame)
        arrived = arrival is not None and has_arrived(arrival.box, key.box)
        return earlier, salvaged(rows, earlier, arrived)


def can_be_grouped(document: Document, tracker: str) -> bool:
    settings = document.settings_of(tracker)
    if isinstance(settings, CustomTrackerSettings):
        return settings.choice.is_ours and settings_class(settings.choice.name) is SparseSettings
    return isinstance(settings, SparseSettings)


def segments_of(
    document: Document, tracker: str, run_for: Callable[[RunKey], Run]
) -> dict[str, list[Segment]]:
    """Each target's frames, shared out in order among the runs from its corrections."""
    settings, refined = document.settings_of(tracker), document.refined
    shared = RunKey(
        tracker, settings, document.seed, 0, (0, 0, 1, 1), 1, document.attempt, document.stride
    )
    shared = replace(shared, resumes=can_be_grouped(document, tracker))
    return {
        target.name: _segments(
            target, shared, refined and tracker == document.main_tracker, run_for
        )
        for target in document.targets
    }


def _segments(
    target: Target, shared: RunKey, refined: bool, run_for: Callable[[RunKey], Run]
) -> list[Segment]:
    segments: list[Segment] = []
    name, end = target.name, NO_END if target.end is None else target.end
    for start in target.corrections:
        key = replace(shared, frame=start.frame, box=start.box, resumes=False)
        before = segments[-1] if segments else None
        if before:
            before.until = min(start.frame, end)
        if before and refined and start.frame <= end:
            backward, before.last = run_for(replace(key, direction=-1)), start.frame - 1
            before.returning = Segment(name, backward, start.frame, before.last, before.first)
        elif start.back_to <= end:
            if before:
                before.last = start.back_to - 1
                if before.run.is_earlier(before.last) and before.run.owes(before.until):
                    before.until = before.last  # or rows of another release would change
            if start.back_to < start.frame:
                backward, last = run_for(replace(key, direction=-1)), min(start.frame - 1, end)
                segments.append(Segment(name, backward, start.back_to, last, start.back_to))
                segments[-1].replaced = before.run if before else None
        if start.frame > end:
            break
        # With a stride, the earlier tracker may never see the frame.
        resumes = all((shared.resumes, start.resumes, before, key.stride.holds(start.frame)))
        segments.append(
            Segment(name, run_for(replace(key, resumes=resumes)), start.frame, end, end)
        )
    return segments


def with_returning(segments: Iterable[Segment]) -> list[Segment]:
    """All that have a run to be tracked."""
    return [each for one in segments for each in (one, one.returning) if each]


def jumps(segments: list[Segment]) -> tuple[int, ...]:
    """The frames on which a target's boxes pass from one correction's run to another's."""
    between = (
        after.first
        for before, after in pairwise(segments)
        if before.run.key.frame != after.run.key.frame
        and not (before.is_refined or _meet(before.run, after.run, after.first))
    )
    return tuple(sorted({*between, *(frame for each in segments for frame in each.jumps())}))


def turns(segments: list[Segment]) -> Iterator[float]:
    """For each of a target's segments, what to add to its angles, which count from its own box."""
    turned = 0.0
    yield turned
    for before, after in pairwise(segments):
        if before.run.key.frame != after.run.key.frame:
            meeting = min(before.until, after.first)
            turned = _angle(before, meeting, -1) + turned - _angle(after, after.last, 0)
        yield turned


def _meet(arriving: Run, leaving: Run, frame: int) -> bool:
    one, other = _estimate(arriving, frame), _estimate(leaving, frame)
    if not (one and other and one.state is State.TRACKING):
        return False
    return math.dist(centres(one.box), centres(other.box)) < NO_JUMP_PX


def _estimate(run: Run, frame: int) -> Estimate | None:
    return run.track.get(run.key.row_of(frame))


def _angle(segment: Segment, last: int, place: int) -> float:
    angles = segment.rows(segment.first, last)[1]["angle"]
    known = angles[~np.isnan(angles)]
    return float(known[place]) if len(known) else 0.0


def _rows(run: Run, first: int, last: int) -> tuple[int, Rows]:
    low, high = sorted((run.key.row_of(first), run.key.row_of(last)))
    rows = run.track.between(low, high + 1)
    return (last + 1 - len(rows), rows[::-1]) if run.key.direction < 0 else (first, rows)


def _filled(run: Run, first: int, last: int) -> Rows:
    """A row for each of these frames, whether or not the run has been there."""
    filled = blank_rows(last + 1 - first)
    if len(filled):
        start, rows = _rows(run, first, last)
        filled[start - first : start - first + len(rows)] = rows
    return filled
