"""One target of a group: its tracker, and what the group knows about it besides."""

from dataclasses import dataclass

from tracker.estimate import Box, Estimate, State
from tracker.tracking.sparse.hypotheses.motion import States
from tracker.tracking.sparse.tracker import SparseTracker

Key = tuple[int, Box, str]  # the first frame's number, the first box, and a name if there is one


@dataclass
class Encounter:
    """A stretch of frames on which the target touches one other."""

    state: States  # the target's motion, as it would have gone on without that
    frame: int  # of their greatest overlap
    overlap: float = 0.0


class Member:
    def __init__(self, key: Key, model: SparseTracker) -> None:
        """`model` has just been started from the box in `key`."""
        self.key, self.model, self.latest = key, model, Estimate(key[1])
        self.companions: set[Key] = set()  # drawn on the same object
        self.encounters: dict[Key, Encounter] = {}
        self.age = 0  # frames since it was given a box
        self.is_drawn = True  # a person gave that box, and not a detector
        self.was_troubled = False  # it has ever been in doubt, or touched another

    @property
    def is_tracking(self) -> bool:
        return self.latest.state is State.TRACKING

    def corrected(self, estimate: Estimate, is_drawn: bool = True) -> None:
        """Its tracker has been given a box, which settles who it is."""
        self.latest, self.age, self.is_drawn, self.encounters = estimate, 0, is_drawn, {}
