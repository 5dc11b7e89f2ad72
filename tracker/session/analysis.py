"""The numbers behind the comparison and the timeline, worked out off the window's thread."""

import math
import time
from abc import abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from tracker.boxes import centre_errors, overlaps
from tracker.charts.curves import Chart, Line
from tracker.charts.palette import colour_of
from tracker.foreground import LATE_S, yield_to_window
from tracker.project.document import Target
from tracker.project.document.stride import Stride
from tracker.project.project import Project
from tracker.session.worker import IDLE, Worker
from tracker.track import UNTRACKED, Track

Floats = NDArray[np.float64]
Result = TypeVar("Result")

SHORTEST_REST_S = 0.1
REST_TO_WORK = 10  # a long clip's plots are refreshed less often, not at the picture's expense


@dataclass(frozen=True)
class Score:
    """Against the truth, or without one against the main tracker. NaN where there is none."""

    mean_px: float
    std_px: float
    overlap: float
    fps: float


@dataclass(frozen=True, eq=False)
class Analysis:
    """One target's results so far. Row n of every array is frame n."""

    comparison: tuple[Chart, ...] = ()
    scores: Mapping[str, Score] = field(default_factory=dict)
    states: NDArray[np.int8] = field(default_factory=lambda: np.empty(0, np.int8))


def analyse(project: Project, target: Target) -> Analysis:
    document = project.document
    tracks = {name: project.track(target.name, name) for name in document.trackers}
    main = tracks[document.main_tracker]
    reference = target.truth.boxes if target.truth else main.rows["box"]
    errors, shared = {}, {}
    for name, track in tracks.items():
        if target.truth or track is not main:
            boxes = np.ascontiguousarray(track.rows["box"][: len(reference)])
            errors[name] = centre_errors(boxes, reference[: len(boxes)])
            shared[name] = overlaps(boxes, reference[: len(boxes)])
    if target.truth:
        comparison = [
            _chart("Position error", "px", _by_tracker(errors), (0, None)),
            _chart("Overlap", "IoU", _by_tracker(shared), (0, 1)),
        ]
    else:
        comparison = _without_truth(tracks, errors, document.main_tracker)
    scores = {
        name: Score(*_spread(errors.get(name)), _spread(shared.get(name))[0], project.speed(name))
        for name in tracks
    }
    states, stride = main.rows["state"].copy(), document.stride
    if stride.step > 1:
        comparison = [_bridged(chart, stride) for chart in comparison]
        before = np.arange(len(states))
        before -= (before - stride.remainder) % stride.step
        states = np.where((states == UNTRACKED) & (before >= 0), states[before.clip(0)], states)
    return Analysis(tuple(comparison), scores, states)


class Refresher(Worker, Generic[Result]):
    """Works its `result` out again whenever what it depends on has changed."""

    def __init__(
        self, name: str, result: Result, say: Callable[[str], None], changed: Callable[[], None]
    ) -> None:
        super().__init__(name, say)
        self.result = self._nothing = result
        self._changed = changed
        self._seen: object = None
        self._rested = self._cost_s = 0.0

    def hurry(self) -> None:
        """A person's edit should show at once, but the window answers it first."""
        self._rested = time.perf_counter() + LATE_S
        self.wake()

    def _finish(self) -> None:
        self.result = self._nothing

    @abstractmethod
    def _task(self) -> tuple[object, Callable[[], Result]]:
        """What the result depends on, and the way to work it out."""

    def _work(self) -> float | None:
        yield_to_window()
        began = time.perf_counter()
        if began < self._rested:
            return self._rested - began
        seen, work = self._task()
        if seen != self._seen:
            # Set first, so that a `hurry` meanwhile holds; and by the cost before this one.
            self._rested = began + max(SHORTEST_REST_S, REST_TO_WORK * self._cost_s)
            self._seen, spent = seen, time.thread_time()
            self.result = work()
            cost_s = time.thread_time() - spent
            # One slow turn, as when a kernel is loaded, says little about the next.
            self._cost_s = min(cost_s, max(2 * self._cost_s, SHORTEST_REST_S / REST_TO_WORK))
            self._changed()
        return IDLE


class Analyst(Refresher[Analysis]):
    """Keeps its `result` up to date for the selected target."""

    def __init__(
        self,
        project: Project,
        selected: Callable[[], Target | None],
        say: Callable[[str], None],
        changed: Callable[[], None],
    ) -> None:
        super().__init__("analyst", Analysis(), say, changed)
        self._project, self._selected = project, selected

    def _task(self) -> tuple[object, Callable[[], Analysis]]:
        project, target = self._project, self._selected()
        return (target, project.state()), partial(analyse, project, target) if target else Analysis


def _without_truth(tracks: dict[str, Track], apart: dict[str, Floats], main: str) -> list[Chart]:
    confidences = {name: track.rows["confidence"].copy() for name, track in tracks.items()}
    distance = _chart(f"Distance from {main}", "px", _by_tracker(apart), (0, None))
    return [
        *([distance] if apart else []),
        _chart("Confidence", "", _by_tracker(confidences), (0, 1)),
    ]


def _chart(
    title: str, unit: str, lines: list[Line], y_range: tuple[float, float | None] | None = None
) -> Chart:
    frames = np.arange(max((len(line.y) for line in lines), default=0), dtype=np.float64)
    own = tuple(replace(line, x=frames[: len(line.y)]) for line in lines)
    return Chart(title, "Frame", unit, frames, own, y_range)


def _bridged(chart: Chart, stride: Stride) -> Chart:
    lines = tuple(replace(line, y=stride.bridged(line.y)) for line in chart.lines)
    return replace(chart, lines=lines)


def _by_tracker(values: Mapping[str, Floats]) -> list[Line]:
    return [Line(name, y, colour_of(name)) for name, y in values.items()]


def _spread(values: Floats | None) -> tuple[float, float]:
    known = np.empty(0) if values is None else values[np.isfinite(values)]
    return (float(known.mean()), float(known.std())) if len(known) else (math.nan, math.nan)
