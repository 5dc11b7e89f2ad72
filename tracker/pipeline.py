"""The one engine: a frame and trackers in, estimates out."""

import time
from collections.abc import Callable, Generator, Hashable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from statistics import median
from typing import TYPE_CHECKING, Self

from tracker.errors import InputError
from tracker.estimate import Box, Estimate, State
from tracker.tracking.base import Tracker
from tracker.video.source import Frame

if TYPE_CHECKING:
    from tracker.tracking.group.member import Member

Start = tuple[Tracker, Box]
Suspect = tuple[int, "Pursuit", "Pursuit"]  # a frame, and two that may have changed places on it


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
    swaps: list[Suspect] = field(default_factory=list)


@dataclass(eq=False, slots=True)
class Pursuit:
    """One tracker following one target. It starts from `box` on the first frame that it gets."""

    model: Tracker
    box: Box
    latest: Estimate | None = None
    error: Exception | None = None  # why it stopped; it must not be stepped again
    member: "Member | None" = None  # if it was started in a group


class Engine:
    """Steps pursuits frame by frame. They may differ from one step to the next.

    Up to `workers` threads share a step while that is quicker. The results are the same.
    """

    def __init__(self, workers: int = 1, clock: Callable[[], float] = time.perf_counter) -> None:
        self._pool = ThreadPoolExecutor(workers, "tracker") if workers > 1 else None
        self._clock = clock
        self._choice = _ThreadChoice()

    def step(
        self,
        frame: Frame | UnreadableFrame,
        pursuits: Sequence[Pursuit],
        groups: Mapping[Pursuit, Hashable] | None = None,
    ) -> Step:
        """Pursuits that `groups` maps to one value are tracked together, if their trackers can be.

        A pursuit that fails is lost and holds its `error`, as does its group; the others carry on.
        """
        began, groups = time.perf_counter(), groups or {}
        pool = self._pool if len(pursuits) > 1 and self._choice.threaded else None
        together: dict[Hashable, list[Pursuit]] = {}
        alone, swaps = [], []
        for pursuit in pursuits:
            if pursuit.member and pursuit in groups and isinstance(frame, Frame):
                together.setdefault(groups[pursuit], []).append(pursuit)
            else:
                alone.append(pursuit)
        advanced = (pool.map if pool else map)(
            lambda p: self._advance(frame, p, p in groups), alone
        )
        results = dict(zip(alone, advanced, strict=True))
        for group in together.values():
            assert isinstance(frame, Frame)
            seconds, suspects = self._advance_group(frame, group, pool)
            results |= {pursuit: (_outcome(pursuit), seconds) for pursuit in group}
            swaps += suspects
        self._choice.record(time.perf_counter() - began)
        return Step(
            frame, [results[p][0] for p in pursuits], [results[p][1] for p in pursuits], swaps
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._pool:
            self._pool.shutdown(cancel_futures=True)

    def _advance(
        self, frame: Frame | UnreadableFrame, pursuit: Pursuit, joins: bool
    ) -> tuple[Estimate, float]:
        if isinstance(frame, Frame):
            began, model = self._clock(), pursuit.model
            try:
                if pursuit.latest is None:
                    pursuit.latest = model.init(frame.image, pursuit.box, frame.time_s)
                    pursuit.member = _member(model, frame, pursuit.latest.box) if joins else None
                else:
                    pursuit.latest = model.update(frame.image, frame.time_s)
                return pursuit.latest, self._clock() - began
            except Exception as error:
                pursuit.error = error
        elif pursuit.latest is None:
            pursuit.error = InputError(f"Frame {frame.index}, which has the box, cannot be read.")
        return _lost(pursuit), 0

    def _advance_group(
        self, frame: Frame, group: list[Pursuit], pool: ThreadPoolExecutor | None
    ) -> tuple[float, list[Suspect]]:
        """The seconds for each of them on this thread, and any swaps."""
        from tracker.tracking.group.step import step

        began, owners = self._clock(), {p.member: p for p in group if p.member}
        try:
            spread = pool.map if pool else map
            estimates, suspects = step(owners, frame.image, frame.time_s, frame.index, spread)
        except Exception as error:
            for pursuit in group:
                pursuit.error = error
            return 0, []
        for member, estimate in estimates.items():
            owners[member].latest = estimate
        swaps = [(number, owners[first], owners[second]) for number, first, second in suspects]
        return (self._clock() - began) / len(group), swaps


def _member(model: Tracker, frame: Frame, box: Box) -> "Member | None":
    from tracker.tracking.group.member import Member
    from tracker.tracking.sparse.tracker import SparseTracker

    if not isinstance(model, SparseTracker):
        return None
    return Member((frame.index, box, ""), model, *model.admit(frame.image, frame.time_s))


def _outcome(pursuit: Pursuit) -> Estimate:
    return pursuit.latest if pursuit.latest and not pursuit.error else _lost(pursuit)


def _lost(pursuit: Pursuit) -> Estimate:
    return replace(pursuit.latest or Estimate(pursuit.box), confidence=0.0, state=State.LOST)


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
