"""The one engine: a frame and trackers in, estimates out."""

import copy
import time
from collections.abc import Callable, Generator, Hashable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from statistics import median
from typing import TYPE_CHECKING, Self

from tracker.errors import InputError
from tracker.estimate import Box, Estimate, State
from tracker.foreground import yield_to_window
from tracker.tracking.base import Tracker
from tracker.video.source import Frame

if TYPE_CHECKING:
    from tracker.tracking.group.member import Member

Start = tuple[Tracker, Box]
# A frame, and two that may have changed places on it.
Suspect = tuple[int, "TrackerInstance", "TrackerInstance"]
# Two of a group, of which one may have affected the other.
Contact = tuple["TrackerInstance", "TrackerInstance"]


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
    contacts: list[Contact] = field(default_factory=list)


@dataclass(eq=False, slots=True)
class TrackerInstance:
    """One tracker following one target. It starts from `box` on the first frame that it gets."""

    model: Tracker
    box: Box
    latest: Estimate | None = None
    error: Exception | None = None  # why it stopped; it must not be stepped again
    member: "Member | None" = None  # if it was started in a group
    seconds: float = 0.0  # on its latest frame

    def corrected(self, frame: Frame, box: Box) -> Self:
        """A copy that is moved to `box` on the frame that it has just taken."""
        twin = copy.deepcopy(self)
        twin.latest = twin.model.correct(frame.image, box, frame.time_s)
        if twin.member:
            twin.member.corrected(twin.latest)
        return twin

    def outcome(self, is_readable: bool) -> Estimate:
        latest = self.latest or Estimate(self.box)
        is_lost = self.error or not is_readable
        return replace(latest, confidence=0.0, state=State.LOST) if is_lost else latest


class Engine:
    """Steps trackers frame by frame. They may differ from one step to the next.

    Up to `workers` threads share a step while that is quicker. The results are the same.
    """

    def __init__(self, workers: int = 1, clock: Callable[[], float] = time.perf_counter) -> None:
        self._pool = ThreadPoolExecutor(workers, "tracker") if workers > 1 else None
        self._clock = clock
        self._choice = _ThreadChoice()

    def step(
        self,
        frame: Frame | UnreadableFrame,
        instances: Sequence[TrackerInstance],
        groups: Mapping[TrackerInstance, Hashable] | None = None,
    ) -> Step:
        """Instances that `groups` maps to one value are tracked together, if their trackers can be.

        One that fails is lost and holds its `error`, as does its group; the others carry on.
        """
        began, groups = time.perf_counter(), groups or {}
        is_readable, result = isinstance(frame, Frame), Step(frame, [], [])
        is_shared = len(instances) > 1 and self._choice.threaded
        spread = self._pool.map if self._pool and is_shared else map
        by_group: dict[Hashable, list[TrackerInstance]] = {}
        for instance in instances:
            instance.seconds = 0.0
            label = groups.get(instance) if instance.member else None
            by_group.setdefault(label, []).append(instance)
            if not (is_readable or instance.latest):
                instance.error = InputError(
                    f"Frame {frame.index}, which has the box, cannot be read."
                )
        if isinstance(frame, Frame):
            list(spread(lambda p: self._advance(frame, p, p in groups), by_group.pop(None, ())))
            for group in by_group.values():
                self._advance_group(frame, group, spread, result)
        self._choice.record(time.perf_counter() - began)
        estimates = [instance.outcome(is_readable) for instance in instances]
        return replace(result, estimates=estimates, seconds=[each.seconds for each in instances])

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._pool:
            self._pool.shutdown(cancel_futures=True)

    def _advance(self, frame: Frame, instance: TrackerInstance, joins: bool) -> None:
        yield_to_window()
        began, model = self._clock(), instance.model
        try:
            if instance.latest is None:
                instance.latest = model.init(frame.image, instance.box, frame.time_s)
                instance.member = _member(model, frame, instance.latest.box) if joins else None
            else:
                instance.latest = model.update(frame.image, frame.time_s)
            instance.seconds = self._clock() - began
        except Exception as error:
            instance.error = error

    def _advance_group(
        self, frame: Frame, group: list[TrackerInstance], spread: Callable, result: Step
    ) -> None:
        from tracker.tracking.group.step import step

        began, owners = self._clock(), {p.member: p for p in group if p.member}
        try:
            suspects, contacts = step(owners, frame.image, frame.time_s, frame.index, spread)
        except Exception as error:
            for instance in group:
                instance.error = error
            return
        seconds = (self._clock() - began) / len(group)
        for member, owner in owners.items():
            owner.latest, owner.seconds = member.latest, seconds
        result.swaps.extend((number, owners[one], owners[other]) for number, one, other in suspects)
        result.contacts.extend((owners[one], owners[other]) for one, other in contacts)


def _member(model: Tracker, frame: Frame, box: Box) -> "Member | None":
    from tracker.tracking.group.member import Member
    from tracker.tracking.sparse.tracker import SparseTracker

    if not isinstance(model, SparseTracker):
        return None
    return Member((frame.index, box, ""), model)


def follow(
    frames: Iterable[Frame], starts: Sequence[Start], workers: int = 1
) -> Generator[Step, None, None]:
    """Start each tracker from its box on the first frame, and update it on the rest."""
    instances = [TrackerInstance(*start) for start in starts]
    with Engine(workers) as engine:
        for frame in frames:
            step = engine.step(frame, instances)
            if error := next((instance.error for instance in instances if instance.error), None):
                raise error
            yield step


class _ThreadChoice:
    """Times a few frames each way now and then, and keeps to the quicker way.

    Threads lose when updates are short, or when the decoder already fills the other cores.
    """

    _TRIAL_FRAMES, _PERIOD_FRAMES = 16, 500

    def __init__(self) -> None:
        self.threaded = True  # the first frame starts the trackers, which takes longest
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
