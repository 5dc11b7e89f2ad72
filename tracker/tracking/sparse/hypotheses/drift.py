"""The chance that the box has gone over to something else without a doubt.

The likelihood judges one frame by models that keep learning, so a box that slides on to a pillar
or a passer-by soon fits again. What lasts is a step down in its likeness to the first view. That
says more in a crowd, and if the box has also stopped moving against the scenery. While a drift is
likely, the box is reported as in doubt, nothing lasting is learned, and a candidate elsewhere that
shows no such step can take over.
"""

import math

import numpy as np

from tracker.tracking.base import Reals
from tracker.tracking.sparse.hypotheses.cues import NAMES
from tracker.tracking.sparse.hypotheses.likelihood import Posterior, Weighed
from tracker.tracking.sparse.networks import stored
from tracker.tracking.sparse.parameters import Parameters

_WATCHED = [NAMES.index(name) for name in ("first", "first_score", "first_core")]
_UNCROWDED, _JUMP = NAMES.index("uncrowded"), NAMES.index("jump")
SIGNS = 7


class Drift:
    def __init__(self, parameters: Parameters) -> None:
        self._parameters, self._log_odds = parameters, -math.inf
        self._levels: Reals | None = None  # running means of the watched cues, and of the movement
        self._highest: Reals = np.zeros(len(_WATCHED) + 1)
        self._surprise = self._doubt = 0.0
        self.signs: Reals = np.zeros(SIGNS)  # each speaks more for a drift as it grows

    @property
    def chance(self) -> float:
        return (1 + math.tanh(self._log_odds / 2)) / 2

    @property
    def is_likely(self) -> bool:
        return self._log_odds > 0

    def update(self, best: Weighed, movement: float) -> None:
        """`best` is followed. `movement` is how clearly it has been moving, from 0 to 1."""
        p, cues = self._parameters, np.array((*best.cues[_WATCHED].tolist(), movement))
        if self._levels is None:
            if not best.candidate.detection:  # until then, the network's cues are only typical ones
                return
            self._levels = self._highest = cues
        # After a jump the old levels belong to another thing, so they are replaced at once.
        rate = max(p.drift_rate, best.cues.item(_JUMP))
        self._levels = levels = self._levels + rate * (cues - self._levels)
        # A slow change is the target's own, so in time it is forgiven.
        self._highest = np.maximum(levels, self._highest + p.forgiving * (levels - self._highest))
        kept = 1 - p.forgiving
        self._surprise = kept * self._surprise + max(1 - math.log(best.prior_odds + 1e-9), 0)
        self._doubt = kept * self._doubt + 1 / (1 + best.odds)
        self.signs = self._signs(levels, best)
        self._log_odds = self._weigh(self.signs)

    def reconsider(self, posterior: Posterior) -> Posterior:
        """With the odds of going back to each other candidate that is plainly there."""
        if not self.is_likely or posterior.confidence < 0.5:
            return posterior
        assert self._levels is not None
        p, (best, *others) = self._parameters, posterior.weighed
        for index, each in enumerate(others):
            if each.candidate.detection and each.presence_odds > each.prior_odds:
                levels = np.append(each.cues[_WATCHED], self._levels[-1])
                lead = self._log_odds - self._weigh(self._signs(levels, each))
                odds = best.odds * p.back_odds * math.exp(lead) / (1 + each.claim)
                others[index] = each._replace(odds=max(each.odds, odds))
        return Posterior.of(posterior.proposals, [best, *others], p.same_object)

    def _signs(self, levels: Reals, it: Weighed) -> Reals:
        by_descriptor, by_score, _, stopped = np.maximum(self._highest - levels, 0).tolist()
        drops = by_descriptor, -by_descriptor * it.cues[_UNCROWDED], by_score * stopped
        past = math.log1p(self._surprise), math.log1p(self._doubt)
        _, first_score, first_core, _ = levels.tolist()
        return np.array((*drops, -first_score, -first_core, *past))

    def _weigh(self, signs: Reals) -> float:
        weights = stored.read(self._parameters.likelihood)["drift"]
        return float(weights[:-1] @ signs + weights[-1])
