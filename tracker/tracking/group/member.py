"""One target of a group: its tracker, and what the group knows about it besides."""

import copy
import math
from dataclasses import dataclass, replace

from tracker.estimate import Box, Estimate, State
from tracker.tracking.base import Image
from tracker.tracking.group.course import Course
from tracker.tracking.group.gallery import Gallery
from tracker.tracking.sparse.candidate import Candidate
from tracker.tracking.sparse.tracker import SparseTracker

Key = tuple[int, Box, str]  # the first frame's number, the first box, and a name if there is one

CLEAR = 0.02  # the share of a box that others may cover without touching it
BRUSHED = 0.2  # up to this share, the tracker carries on by itself
BLENDED = 0.5  # beyond it, two look-alikes fit the templates as one longer thing
PULL = 0.4  # sizes: how far a box is drawn towards a look-alike that covers all of it
SPOILED = 1.5  # times the usual residual
USUAL_RATE, PATIENCE = 0.1, 0.02  # a frame; what spoils the view for long is a new look
MISSING_AFTER = 8  # frames unseen in the open, after which its place says nothing
HIDDEN_FOR = 60  # frames at most behind another, before it is searched for


@dataclass
class Encounter:
    """A stretch of frames on which the target touches one other."""

    course: Course  # as it would have gone on without them
    frame: int  # of their greatest overlap
    overlap: float = 0.0
    flagged: bool = False


@dataclass(frozen=True)
class Verdict:
    """What the group has decided for a member on one frame."""

    candidate: Candidate | None  # None if all its places have gone to others
    cover: float = 0.0  # the share of its box that is in others' boxes
    is_distinct: bool = False  # the coder tells it from those


class Member:
    def __init__(self, key: Key, model: SparseTracker, frame: Image, time_s: float | None) -> None:
        """`model` has just been started on `frame`."""
        self.key, self.model, self.box = key, model, key[1]
        self.course, self.gallery = (
            Course(centre_of(self.box), size_of(self.box)),
            Gallery(frame, self.box),
        )
        self.companions: set[Key] = set()  # drawn on the same object
        self.encounters: dict[Key, Encounter] = {}
        self.candidates: list[Candidate] = []
        self.age = self.unseen = self.hidden = 0  # in frames
        self.is_held = False  # the group placed it on the last frame
        self.was_troubled = False  # it has ever been in doubt, or touched another
        self._time_s, self._interval_s, self._usual_residual = time_s, 0.0, 0.0

    @property
    def is_present(self) -> bool:
        return self.unseen <= MISSING_AFTER and self.hidden <= HIDDEN_FOR

    @property
    def expected(self) -> Box:
        return self.box_at(self.course.place) if self.is_present else self.box

    def box_at(self, centre: complex) -> Box:
        _, _, w, h = self.box
        return centre.real - w / 2, centre.imag - h / 2, w, h

    def propose(self, frame: Image, time_s: float | None) -> None:
        step = self._step(time_s)
        self.course.advance(step)
        for encounter in self.encounters.values():
            encounter.course.advance(step)
        self.candidates = self.model.propose(frame, time_s, self.expected if self.is_held else None)

    def meet(self, other: "Member", frame: int) -> Encounter:
        if other.key not in self.encounters:
            self.encounters[other.key] = Encounter(copy.deepcopy(self.course), frame)
            self.was_troubled = True
        return self.encounters[other.key]

    def commit(self, frame: Image, verdict: Verdict) -> Estimate:
        chosen, cover = verdict.candidate, verdict.cover
        bias = PULL * cover * (0.25 if verdict.is_distinct else 1) * (cover > CLEAR)
        is_blended = cover > BLENDED and not verdict.is_distinct
        is_spoiled = is_blended or (cover > BRUSHED and not self._is_plain(chosen))
        self.is_held = is_spoiled and self.is_present
        if self.is_held:
            estimate = self._hold(frame, chosen, bias)
        else:
            if chosen and cover > CLEAR:
                chosen.keep_shape()  # the networks' edges would take in the neighbour
            nothing = chosen or replace(self.candidates[0], evidence=-math.inf)
            estimate = self.model.commit(frame, nothing)
            self._follow(frame, estimate, chosen, bias)
        self.box, self.candidates, self.age = estimate.box, [], self.age + 1
        return estimate

    def _is_plain(self, chosen: Candidate | None) -> bool:
        """Whether it looks as it does when nothing is in the way."""
        if not chosen or chosen.evidence <= 0:
            return False
        excess = chosen.account.by_lasting.residual - self._usual_residual
        self._usual_residual += PATIENCE * excess
        is_same_size = abs(math.log(size_of(chosen.box) / size_of(self.box))) < 0.1
        return is_same_size and excess < (SPOILED - 1) * self._usual_residual

    def _hold(self, frame: Image, chosen: Candidate | None, bias: float) -> Estimate:
        seen = chosen if chosen and chosen.evidence > 0 else None
        if chosen and chosen.evidence > self.model.parameters.follow_above:
            self.course.see(centre_of(chosen.box), bias if seen else 2 * bias)
        else:
            self.course.miss()
        self.unseen, self.hidden = (0, 0) if seen else (self.unseen, self.hidden + 1)
        return self.model.hold(frame, self.box_at(self.course.place), seen)

    def _follow(
        self, frame: Image, estimate: Estimate, chosen: Candidate | None, bias: float
    ) -> None:
        if not chosen or estimate.state is not State.TRACKING:
            self.course.miss()
            self.unseen, self.was_troubled = self.unseen + 1, True
            return
        self.course.size = size_of(estimate.box)
        if self.is_present:
            self.course.see(centre_of(estimate.box), bias)
        else:
            self.course.restart(centre_of(estimate.box))
        self.unseen = self.hidden = 0
        if not bias:
            self.gallery.learn(frame, estimate.box)
            excess = chosen.account.by_lasting.residual - self._usual_residual
            self._usual_residual += max(USUAL_RATE, 1 / (self.age + 1)) * excess

    def _step(self, time_s: float | None) -> float:
        """The time since the last frame, in usual intervals."""
        gap_s = 0.0 if time_s is None or self._time_s is None else abs(time_s - self._time_s)
        self._time_s, self._interval_s = time_s, self._interval_s or gap_s
        return min(max(gap_s / self._interval_s, 0.2), 8.0) if gap_s else 1.0


def centre_of(box: Box) -> complex:
    return complex(box[0] + box[2] / 2, box[1] + box[3] / 2)


def size_of(box: Box) -> float:
    return math.sqrt(box[2] * box[3])


def cover_of(box: Box, other: Box) -> float:
    """The share of `box` that lies in `other`."""
    across = min(box[0] + box[2], other[0] + other[2]) - max(box[0], other[0])
    down = min(box[1] + box[3], other[1] + other[3]) - max(box[1], other[1])
    return max(across, 0) * max(down, 0) / (box[2] * box[3])
