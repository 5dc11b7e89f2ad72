"""What `tracker.create_group` gives."""

import itertools
import zlib
from collections import deque
from collections.abc import Iterable
from typing import Any

from numpy.typing import ArrayLike, NDArray

from tracker.boxes import overlap
from tracker.errors import InputError
from tracker.estimate import Estimate, State, Swap
from tracker.limits import MAX_TARGETS
from tracker.tracking.base import checked_frame
from tracker.tracking.group import detections as detecting
from tracker.tracking.group.exclusion import SAME_OBJECT
from tracker.tracking.group.member import Member
from tracker.tracking.group.step import step
from tracker.tracking.settings import SparseSettings
from tracker.tracking.sparse.tracker import SparseTracker

# A target ends when the detector has missed it so many times running.
MISSES_IN_DOUBT, MISSES_WHILE_TRACKED = 2, 5
KEPT_FOR = 150  # frames, for which a detection can bring an ended target back under its name
CHECKED_SIDE, CHECKED_FRAMES = 48, 1000  # pixels and frames, by which an earlier frame is known


class Group:
    """Targets that are followed together. One that touches no other gets the boxes it would alone.

    `swaps` lists the encounters that could not be resolved, by the count of updates until then.
    """

    def __init__(self, settings: SparseSettings, seed: int = 0) -> None:
        self.settings, self.seed = settings, seed
        self.swaps: list[Swap] = []
        self._members: dict[str, Member] = {}
        self._ended: dict[str, tuple[Member, int]] = {}  # with the count of updates until then
        self._misses: dict[str, int] = {}
        self._updates = self._last_number = 0
        self._time_s: float | None = None
        self._checksums: deque[int] = deque(maxlen=CHECKED_FRAMES)

    def __len__(self) -> int:
        return len(self._members)

    def __bool__(self) -> bool:
        """An empty group is still a group, as in `if group:`."""
        return True

    def add(
        self, name: str, frame: NDArray[Any], box: Iterable[float], time_s: float | None = None
    ) -> Estimate:
        """Start a target on the first frame, or on the one last given to `update`."""
        if name in self._members:
            raise InputError(f"The group already has a target named {name!r}.")
        if len(self._members) >= MAX_TARGETS:
            raise InputError(f"A group holds at most {MAX_TARGETS:,} targets.")
        if other := next(iter(self._members.values()), None):
            other.model.admit(frame, time_s)
            self._check_is_latest(frame)
        model = SparseTracker(self.settings, self.seed)
        estimate = model.init(frame, box, self._time_s if time_s is None else time_s)
        self._members[name] = Member((self._updates, estimate.box, str(name)), model)
        self._ended.pop(name, None)
        self._misses[name] = 0
        if not self._checksums:
            self._checksums.append(_checksum(frame))
        return estimate

    def correct(self, name: str, frame: NDArray[Any], box: Iterable[float]) -> Estimate:
        """Move a target on the frame last given to `update`. It keeps what it has learned."""
        member = self._named(name)
        member.model.admit(frame, None)
        self._check_is_latest(frame)
        member.corrected(member.model.correct(frame, box))
        return member.latest

    def remove(self, name: str) -> None:
        self._named(name)
        del self._members[name], self._misses[name]

    def update(
        self, frame: NDArray[Any], time_s: float | None = None, detections: ArrayLike | None = None
    ) -> dict[str, Estimate]:
        """Find every target in the next frame.

        `detections` are a detector's boxes, with or without scores, or None if it did not run.
        They correct the targets that they match, start new ones, and end those that stay missing.
        """
        height, width, _ = checked_frame(frame).shape
        found = None if detections is None else detecting.checked(detections, width, height)
        suspects, _ = step(self._members.values(), frame, time_s, self._updates + 1)
        self._updates, self._time_s = self._updates + 1, time_s
        self._checksums.append(_checksum(frame))
        self.swaps += [Swap(number, one.key[2], other.key[2]) for number, one, other in suspects]
        if found:
            self._take(frame, found)
        return {name: member.latest for name, member in self._members.items()}

    def _take(self, frame: NDArray[Any], found: detecting.Detections) -> None:
        self._ended = {
            n: each for n, each in self._ended.items() if self._updates - each[1] < KEPT_FOR
        }
        names = {member: name for name, member in self._members.items()}
        waits = dict.fromkeys(names, 0)
        waits |= {member: self._updates - since for member, since in self._ended.values()}
        names |= {member: name for name, (member, _) in self._ended.items()}
        matches = detecting.match(waits, frame, found.boxes)
        for index, member in matches.items():
            self._members[names[member]], self._misses[names[member]] = member, 0
            self._ended.pop(names[member], None)
            member.corrected(member.model.correct(frame, found.boxes[index], self._time_s), False)
        for name, member in list(self._members.items()):
            self._misses[name] += member not in matches.values()
            most = MISSES_WHILE_TRACKED if member.is_tracking else MISSES_IN_DOUBT
            if self._misses[name] >= most or member.latest.state is State.LOST:
                self._ended[name] = member, self._updates
                self.remove(name)
        for index, box in enumerate(found.boxes):
            taken = (member.latest.box for member in self._members.values() if member.is_tracking)
            is_new = index not in matches and all(overlap(box, b) < SAME_OBJECT[1] for b in taken)
            if is_new and found.is_strong[index] and len(self) < MAX_TARGETS:
                name = self._new_name()
                self.add(name, frame, box)
                self._members[name].is_drawn = False

    def _new_name(self) -> str:
        """A number that no target has had."""
        numbers = itertools.count(self._last_number + 1)
        self._last_number = next(
            n for n in numbers if str(n) not in self._members.keys() | self._ended
        )
        return str(self._last_number)

    def _named(self, name: str) -> Member:
        if name not in self._members:
            raise InputError(f"The group has no target named {name!r}.")
        return self._members[name]

    def _check_is_latest(self, frame: NDArray[Any]) -> None:
        """A frame that has been drawn on since is unknown, and passes."""
        checksum = _checksum(frame)
        if checksum in self._checksums and checksum != self._checksums[-1]:
            raise InputError("A box must be on the frame last given to update, not an earlier one.")


def _checksum(frame: NDArray[Any]) -> int:
    down, across = (max(side // CHECKED_SIDE, 1) for side in frame.shape[:2])
    return zlib.crc32(checked_frame(frame)[::down, ::across].tobytes())
