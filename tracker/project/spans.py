"""Which run speaks for a target on which frames, and how their angles join."""

import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from tracker.estimate import Estimate
from tracker.project.document import Document, Target
from tracker.project.runs import FIRST_RELEASE, Recipe, Run

NO_END = sys.maxsize


@dataclass(frozen=True)
class Span:
    """The frames, `first` to `last` inclusive, on which a run speaks for a target."""

    target: str
    run: Run
    first: int
    last: int
    # Where the run stops. Going one frame into the next span measures the turn between the two.
    until: int

    def covers(self, frame: int) -> bool:
        return self.first <= frame <= self.last

    @property
    def furthest(self) -> int:
        """The highest frame that the run has been through."""
        recipe = self.run.recipe
        return min(self.last, recipe.frame + max(recipe.direction * (self.run.track.stop - 1), 0))

    def estimate_at(self, frame: int) -> Estimate | None:
        return self.run.track.get(self.run.recipe.offset_of(frame))

    def rows(self, first: int, last: int) -> tuple[int, NDArray[np.void]]:
        """The run's rows so far on these frames, in frame order, after the first one's number."""
        recipe = self.run.recipe
        low, high = sorted((recipe.offset_of(first), recipe.offset_of(last)))
        rows = self.run.track.between(low, high + 1)
        return (last + 1 - len(rows), rows[::-1]) if recipe.direction < 0 else (first, rows)

    def owes(self, frame: int) -> bool:
        """Whether the run has yet to reach `frame`."""
        return self.run.error is None and self.run.recipe.offset_of(frame) >= self.run.done

    def goal(self, reach: int) -> int:
        """The frame that the run should get to, when the clip has been seen up to `reach`."""
        recipe = self.run.recipe
        return self.until if recipe.direction < 0 else max(min(self.until, reach), recipe.frame)


def spans_of(
    document: Document, target: Target, tracker: str, run_for: Callable[[Recipe], Run]
) -> list[Span]:
    """The target's frames, shared out in order among the runs from its corrections."""
    settings, end = document.settings_of(tracker), NO_END if target.end is None else target.end
    lasts = [*(each.back_to - 1 for each in target.corrections[1:]), NO_END]
    spans: list[Span] = []
    for start, last in zip(target.corrections, lasts, strict=True):
        for direction, low, high in ((-1, start.back_to, start.frame - 1), (1, start.frame, last)):
            if low > (high := min(high, end)):
                continue
            way = (start.frame, start.box, direction, document.fps, document.attempt)
            run = run_for(Recipe(tracker, settings, document.seed, *way, document.stride))
            # The first release took the turn as nothing, and its rows stay as they were.
            if spans and low == start.back_to and run.releases.get(0) != FIRST_RELEASE:
                spans[-1] = replace(spans[-1], until=low)
            spans.append(Span(target.name, run, low, high, high if direction > 0 else low))
    return spans


def jumps(spans: list[Span]) -> tuple[int, ...]:
    """The frames on which a target's boxes pass from one correction's run to another's."""
    pairs = pairwise(spans)
    return tuple(b.first for a, b in pairs if a.run.recipe.frame != b.run.recipe.frame)


def turns(spans: list[Span]) -> Iterator[float]:
    """For each of a target's spans, what to add to its angles, which count from its own box."""
    turned = 0.0
    yield turned
    for before, after in pairwise(spans):
        if before.run.recipe.frame != after.run.recipe.frame:
            turned = _angle(before, before.until, -1) + turned - _angle(after, after.last, 0)
        yield turned


def _angle(span: Span, last: int, place: int) -> float:
    angles = span.rows(span.first, last)[1]["angle"]
    known = angles[~np.isnan(angles)]
    return float(known[place]) if len(known) else 0.0
