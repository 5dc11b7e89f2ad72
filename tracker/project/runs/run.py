"""Results, kept by the recipe that made them.

A tracker gives the same boxes for the same recipe, so results are never edited: a correction or
a new setting only changes which runs are used, and undo finds the earlier ones still there.
"""

import math
import sys
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np

from tracker.estimate import Box, Estimate, State
from tracker.pipeline import Engine, Pursuit, UnreadableFrame
from tracker.project.document.stride import EVERY_FRAME, Stride
from tracker.track import STATES, Track
from tracker.tracking.choices import create_with
from tracker.tracking.settings import Settings
from tracker.video.source import Frame

if TYPE_CHECKING:
    from tracker.project.runs.company import Company

NO_END = sys.maxsize
THIS_RELEASE = ""
FIRST_RELEASE = "0.1.0"  # whose files do not say what made their rows
SAME_BOX_PX = 0.01


@dataclass(frozen=True)
class Recipe:
    tracker: str
    settings: Settings
    seed: int
    frame: int
    box: Box
    direction: int  # 1 is forwards, -1 backwards
    fps: float | None = None  # trackers use the frames' times
    attempt: int = 0
    stride: Stride = EVERY_FRAME

    def offset_of(self, frame: int) -> int:
        return (frame - self.frame) * self.direction

    def after(self, frame: int) -> int:
        return self.stride.after(frame, self.direction)


class SuspectedSwap(NamedTuple):
    """On `frame`, the run may have changed places with the one from another box."""

    frame: int
    noticed: int  # the frame on which that came out
    other_frame: int
    other_box: Box


class Run:
    """One tracker going one way from one box. One thread feeds it; any may read `track`.

    Row n of `track` is the nth frame from the start. `releases` says who made the rows from each
    of its keys on. A run without its tracker goes further by first repeating the frames that it
    has seen. Where that cannot give the same rows, it starts from the last box that it was sure of.
    """

    def __init__(
        self,
        recipe: Recipe,
        track: Track | None = None,
        seconds: float = 0.0,
        releases: Mapping[int, str] | None = None,
    ) -> None:
        self.recipe = recipe
        self.track = track or Track()
        self.seconds = seconds  # of processor time, on the rows after the first
        self.releases = releases or {}
        # Frames settled, counting those that the stride or a camera's tracker skipped.
        last = recipe.frame + (self.track.stop - 1) * recipe.direction
        self.done = recipe.offset_of(recipe.after(last)) if self.track.stop else 0
        self.error: Exception | None = None
        self.until = NO_END  # the frame that it was last asked to stop on
        self.company: Company | None = None
        self.together = False  # with its company, or on a camera with all its tracker's runs
        self.swaps: tuple[SuspectedSwap, ...] = ()
        latest = max(self.releases, default=0)
        self._make_from(latest if self.releases.get(latest) == THIS_RELEASE else self.done)

    def due(self) -> list[Self]:
        """As `Company.due`, for a run that is alone."""
        return [self]

    def rest(self) -> None:
        """Let go of the tracker, which holds far more memory than the rows."""
        self.pursuit: Pursuit | None = None
        self.next_frame = self.start.frame

    def part(self, rows: int) -> Self:
        """A new run with no more than this many of the rows, but for any of another release."""
        releases, stop = self.releases, self.track.stop
        latest = max(releases, default=0)
        earlier = latest if releases.get(latest, THIS_RELEASE) == THIS_RELEASE else stop
        rows = min(max(rows, earlier), stop)
        kept = {row: name for row, name in releases.items() if row < rows}
        track = Track(self.track.between(0, rows))
        run = type(self)(self.recipe, track, self.seconds * rows / max(stop, 1), kept)
        run.swaps = tuple(s for s in self.swaps if self.recipe.offset_of(s.noticed) < rows)
        return run

    def forget(self) -> None:
        """Drop all but the newest row, when the others have been written out."""
        self.track = Track(self.track.held[-1:].copy(), max(self.track.stop - 1, 0))

    def is_earlier(self, frame: int) -> bool:
        """Whether another release made this frame's row."""
        offset = self.recipe.offset_of(frame)
        first = max((row for row in self.releases if row <= offset), default=0)
        return offset < self.done and self.releases.get(first, THIS_RELEASE) != THIS_RELEASE

    def can_repeat(self, frame: int) -> bool:
        """Whether tracking from `start` gives this frame's row."""
        return self.recipe.offset_of(frame) >= self._first_own

    def _make_from(self, row: int) -> None:
        recipe, self._first_own = self.recipe, row
        states = self.track.between(0, row)["state"]
        offset = int(np.flatnonzero(states == STATES.index(State.TRACKING)).max(initial=0))
        sure = self.track.get(offset) or Estimate(recipe.box)
        self.start = replace(recipe, frame=recipe.frame + offset * recipe.direction, box=sure.box)
        self._start_angle = sure.angle
        self.rest()

    def _pursuit(self) -> Pursuit:
        if self.pursuit is None:
            start = self.start
            model = create_with(start.tracker, start.seed, start.settings)
            self.pursuit = Pursuit(model, start.box)
        return self.pursuit

    def _keep(self, frame: Frame | UnreadableFrame, estimate: Estimate, seconds: float) -> None:
        offset = self.recipe.offset_of(frame.index)
        self.next_frame = self.recipe.after(frame.index)
        if offset >= self.done:
            if self._first_own not in self.releases:
                self.releases = {**self.releases, self._first_own: THIS_RELEASE}
            if self._start_angle:
                estimate = replace(estimate, angle=estimate.angle + self._start_angle)
            self.track.put(offset, frame.time_s, estimate)
            self.seconds += seconds if offset else 0
            self.done = self.recipe.offset_of(self.next_frame)
        elif offset >= self._first_own:
            # Another processor or decoder can take the same code down another path.
            saved = self.track.get(offset)
            if saved and math.dist(saved.box, estimate.box) > SAME_BOX_PX:
                self._make_from(self.done)


def advance(
    engine: Engine,
    frame: Frame | UnreadableFrame,
    runs: Iterable[Run],
    watch: Callable[[Run], None] | None = None,
) -> None:
    """Take `runs` through `frame`. `watch` sees each before its row is known to other threads."""
    pursuits = {}
    for run in runs:
        try:
            pursuits[run] = run._pursuit()
        except Exception as error:
            run.error = error
    groups = {p: run.company or run.recipe.tracker for run, p in pursuits.items() if run.together}
    step = engine.step(frame, list(pursuits.values()), groups)
    owners = {pursuit: run for run, pursuit in pursuits.items()} if step.swaps else {}
    for number, first, second in step.swaps:
        run, other = owners[first], owners[second].recipe
        if run.recipe.offset_of(frame.index) >= run.done:
            run.swaps += (SuspectedSwap(number, frame.index, other.frame, other.box),)
    for run, estimate, seconds in zip(pursuits, step.estimates, step.seconds, strict=True):
        run.error = pursuits[run].error
        if run.error is None:
            if watch:
                watch(run)
            run._keep(frame, estimate, seconds)
