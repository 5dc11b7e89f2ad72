"""Which run speaks for a target on which frames, and how their angles join."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tracker.estimate import Estimate
from tracker.project.document import Document, Target
from tracker.project.runs.fusing import fused, has_arrived, salvaged
from tracker.project.runs.run import FIRST_RELEASE, NO_END, Recipe, Run
from tracker.track import Track, blank_rows


class Leg(NamedTuple):
    """What a target asks of one run; `Span` has the fields. A leg that refines covers nothing."""

    recipe: Recipe
    first: int
    last: int
    until: int


@dataclass(frozen=True, eq=False)
class Span:
    """The frames, `first` to `last` inclusive, on which a run speaks for a target."""

    target: str
    run: Run
    first: int
    last: int
    # Where the run stops. Going on to the next correction shows how well it arrives there.
    until: int
    returning: "Span | None" = None  # from the next correction back, to refine this one
    replaced: Run | None = None  # the forward run on the frames of a backward one

    def covers(self, frame: int) -> bool:
        return self.first <= frame <= self.last

    @property
    def furthest(self) -> int:
        """The highest frame that the run has been through."""
        recipe = self.run.recipe
        return min(self.last, recipe.frame + max(recipe.direction * (self.run.track.stop - 1), 0))

    @property
    def is_refined(self) -> bool:
        """Whether it is to be, and both runs have finished."""
        both = (self, self.returning) if self.returning else ()
        return bool(both) and not any(span.run.error or span.owes(span.until) for span in both)

    def estimate_at(self, frame: int) -> Estimate | None:
        if self.replaced or self.is_refined:
            first, rows = self.rows(frame, frame)
            return Track(rows, first).get(frame)
        return self.run.track.get(self.run.recipe.offset_of(frame))

    def rows(self, first: int, last: int) -> tuple[int, NDArray[np.void]]:
        """The rows so far on these frames, in frame order, after the first one's number."""
        if self.is_refined:
            return first, self._refined[first - self.first : last + 1 - self.first]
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

    def owes(self, frame: int) -> bool:
        """Whether the run has yet to reach `frame`."""
        return self.run.error is None and self.run.recipe.offset_of(frame) >= self.run.done

    def goal(self, reach: int) -> int:
        """The frame that the run should get to, when the clip has been seen up to `reach`."""
        recipe = self.run.recipe
        return self.until if recipe.direction < 0 else max(min(self.until, reach), recipe.frame)

    @cached_property
    def _refined(self) -> NDArray[np.void]:
        assert self.returning
        return fused(*(_filled(s.run, self.first, self.until) for s in (self, self.returning)))

    def _earlier(
        self, first: int, rows: NDArray[np.void]
    ) -> tuple[NDArray[np.void], NDArray[np.bool_]]:
        """The replaced run's rows in place of these, and which of them are the better."""
        assert self.replaced
        start, earlier = self.run.recipe, _filled(self.replaced, first, first + len(rows) - 1)
        arrival = self.replaced.track.get(self.replaced.recipe.offset_of(start.frame))
        arrived = arrival is not None and has_arrived(arrival.box, start.box)
        return earlier, salvaged(rows, earlier, arrived)


def legs_of(document: Document, target: Target, tracker: str) -> Iterator[Leg]:
    """In frame order: for each correction, any leg backwards, and then the one forwards."""
    settings, end = document.settings_of(tracker), NO_END if target.end is None else target.end
    corrections, refined = target.corrections, document.refined and tracker == document.main_tracker
    for before, start, after in zip(
        (None, *corrections), corrections, (*corrections[1:], None), strict=False
    ):
        way = start.frame, start.box, 1, document.fps, document.attempt, document.stride
        forwards = Recipe(tracker, settings, document.seed, *way)
        if before and refined and start.frame <= end:
            yield Leg(replace(forwards, direction=-1), start.frame, start.frame - 1, before.frame)
        elif start.back_to <= (last := min(start.frame - 1, end)):
            yield Leg(replace(forwards, direction=-1), start.back_to, last, start.back_to)
        if start.frame <= end:
            until = last = min(after.frame, end) if after else end
            if after:
                last = min(
                    (after.frame if refined and after.frame <= end else after.back_to) - 1, end
                )
            yield Leg(forwards, start.frame, last, until)


def spans_of(
    document: Document, target: Target, tracker: str, run_for: Callable[[Recipe], Run]
) -> list[Span]:
    """The target's frames, shared out in order among the runs from its corrections."""
    spans: list[Span] = []
    for recipe, first, last, until in legs_of(document, target, tracker):
        span = Span(target.name, run_for(recipe), first, last, until)
        if first > last:
            spans[-1] = replace(spans[-1], returning=span)
            continue
        if spans and (before := spans[-1]).run.recipe.direction > 0 and not before.returning:
            # The first release took the turn as nothing, and its rows stay as they were.
            if span.run.releases.get(0) == FIRST_RELEASE:
                spans[-1] = replace(before, until=before.last)
            elif recipe.direction < 0:
                span = replace(span, replaced=before.run)
        spans.append(span)
    return spans


def jumps(spans: list[Span]) -> tuple[int, ...]:
    """The frames on which a target's boxes pass from one correction's run to another's."""
    between = (
        after.first
        for before, after in pairwise(spans)
        if before.run.recipe.frame != after.run.recipe.frame and not before.is_refined
    )
    return tuple(sorted({*between, *(frame for span in spans for frame in span.jumps())}))


def turns(spans: list[Span]) -> Iterator[float]:
    """For each of a target's spans, what to add to its angles, which count from its own box."""
    turned = 0.0
    yield turned
    for before, after in pairwise(spans):
        if before.run.recipe.frame != after.run.recipe.frame:
            meeting = min(before.until, after.first)
            turned = _angle(before, meeting, -1) + turned - _angle(after, after.last, 0)
        yield turned


def _angle(span: Span, last: int, place: int) -> float:
    angles = span.rows(span.first, last)[1]["angle"]
    known = angles[~np.isnan(angles)]
    return float(known[place]) if len(known) else 0.0


def _rows(run: Run, first: int, last: int) -> tuple[int, NDArray[np.void]]:
    low, high = sorted((run.recipe.offset_of(first), run.recipe.offset_of(last)))
    rows = run.track.between(low, high + 1)
    return (last + 1 - len(rows), rows[::-1]) if run.recipe.direction < 0 else (first, rows)


def _filled(run: Run, first: int, last: int) -> NDArray[np.void]:
    """A row for each of these frames, whether or not the run has been there."""
    filled = blank_rows(last + 1 - first)
    if len(filled):
        start, rows = _rows(run, first, last)
        filled[start - first : start - first + len(rows)] = rows
    return filled
