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
from tracker.tracking.sparse.locator import View
from tracker.tracking.sparse.network import Glance, Sighting
from tracker.tracking.sparse.outline import Outline
from tracker.tracking.sparse.spectra import Reals


class Opinion(NamedTuple):
    """What the network made of the neighbourhood of a box."""

    glance: Glance
    near: Sighting
    other: Sighting

    def cues(self, box: Box) -> tuple[float, ...]:
        """The last five of `Looks`, for a candidate with this box."""
        near = self.near
        return (
            squashed(near.score),
            squashed(near.first_score),
            -math.log(sum(near.errors) / 4),
            overlap(near.box, box),
            squashed(near.score - self.other.score),
        )


@dataclass(slots=True, eq=False)
class Candidate:
    box: Box
    pose: Poses
    outline: Outline
    view: View
    located: tuple[float, float, float]  # the filter's answer and the two colour matches
    account: Account
    opinion: Opinion | None = None
    cues: Reals = field(default_factory=lambda: np.empty(0))
    evidence: float = 0.0  # the log-odds that it is on the target

    def looks(self, last_opinion: Opinion | None) -> Looks:
        """With the network's cues from `last_opinion`, if it has not been asked about this one."""
        account, opinion = self.account, self.opinion or last_opinion
        assert opinion
        by_all, by_lasting = account.by_all, account.by_lasting
        coded = by_all.fit, by_lasting.fit, account.first_fit, -by_all.hidden, -account.rival_share
        return Looks(
            *self.located, *coded, *opinion.cues(self.box if self.opinion else opinion.glance.box)
        )
