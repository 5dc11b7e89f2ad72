"""The chance that the box has gone over to something else without a doubt.

The likelihood judges one frame by models that keep learning, so a box that slides on to a pillar
or a passer-by soon fits again. What lasts is a step down in its likeness to the first view. This
keeps account of such steps, and of the surprises that go with them. It changes no box: it lowers
the confidence that is reported, and keeps the lasting models from learning.
"""

import math

import numpy as np

from tracker.tracking.base import Reals
from tracker.tracking.sparse.hypotheses.cues import NAMES
from tracker.tracking.sparse.hypotheses.likelihood import Posterior
from tracker.tracking.sparse.networks import stored
from tracker.tracking.sparse.parameters import Parameters

_WATCHED = [NAMES.index(name) for name in ("first", "first_score", "first_fit", "share", "margin")]
SIGNS = 2 * len(_WATCHED) + 2


class Drift:
    def __init__(self, parameters: Parameters) -> None:
        self._parameters, self.chance = parameters, 0.0
        self._levels: Reals | None = None  # running means of the watched cues
        self._highest = np.zeros(len(_WATCHED))
        self._surprise = 0.0
        self.signs = np.zeros(SIGNS)  # each speaks more for a drift as it grows

    def update(self, posterior: Posterior) -> None:
        """For a frame on which the best candidate is followed."""
        p, best = self._parameters, posterior.best
        cues = best.cues[_WATCHED]
        if self._levels is None:
            if not best.candidate.detection:  # until then, the network's cues are only typical ones
                return
            self._levels = self._highest = cues
        levels = self._levels + p.drift_rate * (cues - self._levels)
        # A slow change is the target's own, so in time it is forgiven.
        self._highest = np.maximum(levels, self._highest + p.forgiving * (levels - self._highest))
        surprise = max(1 - math.log(best.prior_odds + 1e-9), 0)
        self._levels, self._surprise = levels, (1 - p.forgiving) * self._surprise + surprise
        doubt = 1 - posterior.confidence
        self.signs = np.array(
            (*(self._highest - levels), *-levels, math.log1p(self._surprise), doubt)
        )
        weights = stored.read(p.likelihood)["drift"]
        self.chance = (1 + math.tanh((weights[:-1] @ self.signs + weights[-1]) / 2)) / 2
