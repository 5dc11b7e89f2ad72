"""What `tracker.create_group` gives."""

from collections.abc import Iterable
from typing import Any

from numpy.typing import NDArray

from tracker.errors import InputError
from tracker.estimate import Estimate, Swap
from tracker.limits import MAX_TARGETS
from tracker.tracking.group.member import Member
from tracker.tracking.group.step import step
from tracker.tracking.settings import SparseSettings
from tracker.tracking.sparse.tracker import SparseTracker


class Group:
    """Targets that are followed together. One that touches no other gets the boxes it would alone.

    `swaps` lists the encounters that could not be resolved, by the count of updates until then.
    """

    def __init__(self, settings: SparseSettings, seed: int = 0) -> None:
        self.settings, self.seed = settings, seed
        self.swaps: list[Swap] = []
        self._members: dict[str, Member] = {}
        self._updates = 0
        self._time_s: float | None = None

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
        model, time_s = (
            SparseTracker(self.settings, self.seed),
            self._time_s if time_s is None else time_s,
        )
        estimate = model.init(frame, box, time_s)
        key = self._updates, estimate.box, str(name)
        self._members[name] = Member(key, model, *model.admit(frame, time_s))
        return estimate

    def remove(self, name: str) -> None:
        if self._members.pop(name, None) is None:
            raise InputError(f"The group has no target named {name!r}.")

    def update(self, frame: NDArray[Any], time_s: float | None = None) -> dict[str, Estimate]:
        """Find every target in the next frame."""
        estimates, suspects = step(self._members.values(), frame, time_s, self._updates + 1)
        self._updates, self._time_s = self._updates + 1, time_s
        self.swaps += [
            Swap(number, first.key[2], second.key[2]) for number, first, second in suspects
        ]
        return {name: estimates[member] for name, member in self._members.items()}
