"""A place where the target may be, with all that has been found out about it."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from tracker.boxes import overlap
from tracker.estimate import Box
from tracker.tracking.particles import Poses
from tracker.tracking.sparse.appearance import Account
from tracker.tracking.sparse.judge import Looks, squashed
from tracker.tracking.sparse.locator import Located, View
from tracker.tracking.sparse.network import Glance, Match
from tracker.tracking.sparse.outline import Outline
from tracker.tracking.sparse.spectra import Reals
from tracker.tracking.sparse.tracer import Tracing


class Opinion(NamedTuple):
    """What the network made of the neighbourhood of a box."""

    glance: Glance
    near: Match
    other: Match

    def cues(self, box: Box) -> tuple[float, float, float, float, float]:
        """The matcher's five of `Looks`, for a candidate with this box."""
        near = self.near
        return (
            squashed(near.score),
            squashed(near.first_score),
            _sharpness(near.errors),
            overlap(near.box, box),
            squashed(near.score - self.other.score),
        )


@dataclass(slots=True, eq=False)
class Candidate:
    box: Box
    pose: Poses
    outline: Outline
    view: View
    located: Located
    account: Account
    unbroken: float  # as in `Circumstances`
    opinion: Opinion | None = None
    tracing: Tracing | None = None
    cues: Reals = field(default_factory=lambda: np.empty(0))
    evidence: float = 0.0  # the log-odds that it is on the target

    def keep_shape(self) -> None:
        """As if both networks had seen just this box."""
        if self.opinion:
            self.opinion = self.opinion._replace(near=self.opinion.near._replace(box=self.box))
        if self.tracing:
            self.tracing = self.tracing._replace(box=self.box)

    def looks(self, last_asked: "Candidate") -> Looks:
        """With a network's cues from `last_asked`, if it has not been asked about this one."""
        matched, traced = self if self.opinion else last_asked, self if self.tracing else last_asked
        assert matched.opinion and traced.tracing
        account, tracing = self.account, traced.tracing
        by_all, by_lasting = account.by_all, account.by_lasting
        coded = by_all.fit, by_lasting.fit, account.first_fit, -by_all.hidden, -account.rival_share
        outlined = _sharpness(tracing.errors), overlap(tracing.box, traced.box)
        return Looks(*self.located, *coded, *matched.opinion.cues(matched.box), *outlined)


def _sharpness(errors: tuple[float, ...]) -> float:
    return -math.log(sum(errors) / 4)
