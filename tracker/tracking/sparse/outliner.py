"""How far to believe the networks' edges.

The matcher knows what the person meant, but its edges are coarse; how far they count is fitted in
training/. The tracer's are finer, and count as far as it found the person's own first box. Neither
counts for much while the first template fits.
"""

import math

import numpy as np

from tracker.tracking.particles import LOG_SIZE, Poses
from tracker.tracking.sparse.candidate import Candidate
from tracker.tracking.sparse.judge import squashed
from tracker.tracking.sparse.outline import BOX_EDGES, Outline, box_within, edges_of, outline_of
from tracker.tracking.sparse.parameters import Parameters
from tracker.tracking.sparse.spectra import Reals
from tracker.tracking.sparse.stored import arrays
from tracker.tracking.sparse.tracer import Audition

SMOOTHING = 0.3  # the newest offset's share in their running mean
SLOW_SMOOTHING = 0.05
SHARED_CUES = 12


class Outliner:
    def __init__(self, parameters: Parameters, looseness: float, audition: Audition) -> None:
        self._parameters, self._looseness, self._audition = parameters, looseness, audition
        self._mean, self._restlessness = np.zeros(4), np.zeros(4)
        self._first_fit = 1.0

    def outline(self, pose: Poses, chosen: Candidate, trust: float) -> Outline:
        """The candidate's outline round `pose`, with what the networks said of it."""
        p, outline = self._parameters, chosen.outline
        if chosen.opinion:
            offsets, cues = self.cues(pose, chosen)
            odds = np.einsum("pkc,pc->pk", arrays(p.judge)["outline"], cues)
            matched = p.outline_trust * trust * (offsets / (1 + np.exp(-odds))).sum(axis=1)
            kept = self._audition.worth / (1 + p.matched_odds)
            outline = Outline(*(matched + kept * (outline - matched)).tolist())
        return self._traced(pose, outline, chosen, trust)

    def cues(self, pose: Poses, chosen: Candidate) -> tuple[Reals, Reals]:
        """For each part of an `Outline`: the matcher's offsets, and what tells their worth."""
        assert chosen.opinion
        near, account, located = chosen.opinion.near, chosen.account, chosen.located
        latest = np.array(outline_of(near.box, pose))
        self._restlessness += SLOW_SMOOTHING * (abs(latest - self._mean) - self._restlessness)
        self._mean += SMOOTHING * (latest - self._mean)
        self._first_fit += SMOOTHING * (account.first_fit - self._first_fit)
        left, top, right, bottom = near.errors
        cues = np.empty((4, SHARED_CUES + 4))
        cues[:, :SHARED_CUES] = (
            1.0,
            squashed(near.score),
            squashed(near.first_score),
            self._first_fit,
            account.by_lasting.fit,
            account.by_all.fit,
            account.by_lasting.hidden,
            math.tanh(pose[LOG_SIZE] - 3.5),
            self._looseness,
            2 * account.rival_share,
            4 * located[0] - 1,
            3 * located[1] - 2,
        )
        cues[:, SHARED_CUES] = (math.log(left + right) + 2, math.log(top + bottom) + 2) * 2
        cues[:, SHARED_CUES + 1 :] = np.sqrt(np.abs((latest, self._mean, self._restlessness))).T
        return np.array((latest, self._mean)).T, cues

    def shift(self, outline: Outline) -> None:
        """The pose has moved by this much, so the offsets from it are that much less."""
        self._mean -= outline

    def _traced(self, pose: Poses, outline: Outline, chosen: Candidate, trust: float) -> Outline:
        assert chosen.tracing
        p, account, box = self._parameters, chosen.account, outline.around(pose)
        gain = p.traced_gain * trust * self._audition.worth
        gain /= 1 + (p.traced_size / math.exp(pose[LOG_SIZE])) ** 2
        gain /= 1 + (self._looseness / p.traced_looseness) ** 2
        gain /= 1 + (account.first_fit / p.traced_fit) ** 4
        gain /= 1 + (account.by_lasting.hidden / p.traced_hidden) ** 2
        offered = edges_of(chosen.tracing.box, box), self._audition.bias, chosen.tracing.errors
        edges = [
            now
            + min(gain / (1 + (error / p.traced_error) ** 2), 1) * (edge - p.unbiasing * bias - now)
            for now, edge, bias, error in zip(BOX_EDGES, *offered, strict=True)
        ]
        return outline_of(box_within(box, edges), pose)
