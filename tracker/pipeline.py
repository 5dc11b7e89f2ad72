"""The one engine: a frame and trackers in, estimates out."""

import time
from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from statistics import median
from typing import Self

from tracker.errors import InputError
from tracker.estimate import Box, Estimate, State
from tracker.tracking.base import Tracker
from tracker.video.source import Frame

Start = tuple[Tracker, Box]


@dataclass(frozen=True, slots=True)
class UnreadableFrame:
    """A damaged image. It keeps its number, and every target is lost on it."""

    index: int
    time_s: float | None


@dataclass(frozen=True, slots=True)
class Step:
    """One frame's results, in the order that the trackers were given."""

    frame: Frame | UnreadableFrame
    estimates: list[Estimate]
    seconds: list[float]  # in each tracker, without decoding


@dataclass(eq=False, slots=True)
class Pursuit:
    """One tracker following one target. It starts from `box` on the first frame that it gets."""

    model: Tracker
    box: Box
    latest: Estimate | None = None
    error: Exception | None = None  # why it stopped; it must not be stepped again


class Engine:
    """Steps pursuits frame by frame. They may differ from one step to the next.

    Up to `workers` threads share a step while that is quicker. The results are the same.
    """

    def __init__(self, workers: int = 1, clock: Callable[[], float] = time.perf_counter) -> None:
        self._pool = ThreadPoolExecutor(workers, "tracker") if workers > 1 else None
        self._clock = clock
        self._choice = _ThreadChoice()

    def step(self, frame: Frame | UnreadableFrame, pursuits: Sequence[Pursuit]) -> Step:
        """A pursuit that fails is lost and holds its `error`; the others carry on."""
        began, advance = time.perf_counter(), partial(self._advance, frame)
        if self._pool and len(pursuits) > 1 and self._choice.threaded:
            results = list(self._pool.map(advance, pursuits))
        else:
            results = list(map(advance, pursuits))
        self._choice.record(time.perf_counter() - began)
        return Step(frame, [result[0] for result in results], [result[1] for result in results])

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._pool:
            self._pool.shutdown(cancel_futures=True)

    def _advance(self, frame: Frame | UnreadableFrame, pursuit: Pursuit) -> tuple[Estimate, float]:
        if isinstance(frame, Frame):
            began = self._clock()
            try:
                if pursuit.latest is None:
                    pursuit.latest = pursuit.model.init(frame.image, pursuit.box, frame.time_s)
                else:
                    pursuit.latest = pursuit.model.update(frame.image, frame.time_s)
                return pursuit.latest, self._clock() - began
            except Exception as error:
                pursuit.error = error
        elif pursuit.latest is None:
            pursuit.error = InputError(f"Frame {frame.index}, which has the box, cannot be read.")
        return replace(pursuit.latest or Estimate(pursuit.box), confidence=0.0, state=State.LOST), 0


def follow(
    frames: Iterable[Frame], starts: Sequence[Start], workers: int = 1
) -> Generator[Step, None, None]:
    """Start each tracker from its box on the first frame, and update it on the rest."""
    pursuits = [Pursuit(*start) for start in starts]
    with Engine(workers) as engine:
        for frame in frames:
            step = engine.step(frame, pursuits)
            for pursuit in pursuits:
                if pursuit.error:
                    raise pursuit.error
            yield step


class _ThreadChoice:
    """Times a few frames each way now and then, and keeps to the quicker way.

    Threads lose when updates are short, or when the decoder already fills the other cores.
    """

    _TRIAL_FRAMES, _PERIOD_FRAMES = 16, 500

    def __init__(self) -> None:
        self.threaded = False
        self._frames = 0
        self._seconds: tuple[list[float], list[float]] = ([], [])

    def record(self, seconds: float) -> None:
        place = self._frames % self._PERIOD_FRAMES
        self._frames += 1
        if place < self._TRIAL_FRAMES:
            self._seconds[self.threaded].append(seconds)
            self.threaded = not self.threaded
        elif place == self._TRIAL_FRAMES:
            alone, shared = map(median, self._seconds)
            self.threaded, self._seconds = shared < alone, ([], [])
