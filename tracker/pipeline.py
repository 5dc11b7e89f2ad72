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
from tracker.tracking.base import Tracker
from tracker.video.source import Frame

if TYPE_CHECKING:
    from tracker.tracking.group.member import Member

Start = tuple[Tracker, Box]
Suspect = tuple[int, "Pursuit", "Pursuit"]  # a frame, and two that may have changed places on it
Contact = tuple["Pursuit", "Pursuit"]  # two of a group, of which one may have affected the other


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
class Pursuit:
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
        is_readable, result = isinstance(frame, Frame), Step(frame, [], [])
        is_shared = len(pursuits) > 1 and self._choice.threaded
        spread = self._pool.map if self._pool and is_shared else map
        parties: dict[Hashable, list[Pursuit]] = {}
        for pursuit in pursuits:
            pursuit.seconds = 0.0
            parties.setdefault(groups.get(pursuit) if pursuit.member else None, []).append(pursuit)
            if not (is_readable or pursuit.latest):
                pursuit.error = InputError(
                    f"Frame {frame.index}, which has the box, cannot be read."
                )
        if isinstance(frame, Frame):
            list(spread(lambda p: self._advance(frame, p, p in groups), parties.pop(None, ())))
            for group in parties.values():
                self._advance_group(frame, group, spread, result)
        self._choice.record(time.perf_counter() - began)
        estimates = [pursuit.outcome(is_readable) for pursuit in pursuits]
        return replace(result, estimates=estimates, seconds=[each.seconds for each in pursuits])

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._pool:
            self._pool.shutdown(cancel_futures=True)

    def _advance(self, frame: Frame, pursuit: Pursuit, joins: bool) -> None:
        began, model = self._clock(), pursuit.model
        try:
            if pursuit.latest is None:
                pursuit.latest = model.init(frame.image, pursuit.box, frame.time_s)
                pursuit.member = _member(model, frame, pursuit.latest.box) if joins else None
            else:
                pursuit.latest = model.update(frame.image, frame.time_s)
            pursuit.seconds = self._clock() - began
        except Exception as error:
            pursuit.error = error

    def _advance_group(
        self, frame: Frame, group: list[Pursuit], spread: Callable, result: Step
    ) -> None:
        from tracker.tracking.group.step import step

        began, owners = self._clock(), {p.member: p for p in group if p.member}
        try:
            suspects, contacts = step(owners, frame.image, frame.time_s, frame.index, spread)
        except Exception as error:
            for pursuit in group:
                pursuit.error = error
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
    pursuits = [Pursuit(*start) for start in starts]
    with Engine(workers) as engine:
        for frame in frames:
            step = engine.step(frame, pursuits)
            if error := next((pursuit.error for pursuit in pursuits if pursuit.error), None):
                raise error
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
