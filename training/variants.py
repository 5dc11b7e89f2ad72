"""The default tracker without its coder, and without lasting particles, for the ablation.

Each gets a likelihood of its own from `fit_likelihood --variant`.
"""

import math
from pathlib import Path

import numpy as np

from tracker.tracking.base import Floats, Reals
from tracker.tracking.sparse.appearance.coder import Code, Coder
from tracker.tracking.sparse.hypotheses.motion import BRANCH, States
from tracker.tracking.sparse.hypotheses.particles import modes_of, only_branch
from tracker.tracking.sparse.models import Outcome
from tracker.tracking.sparse.tracker import SparseTracker


class NearestTemplate(Coder):
    """No coding: a patch is as good as its correlation with the closest template."""

    def explain(self, patch: Floats) -> Code:
        correlations = self._templates @ patch
        fit = min(max(float(correlations.max()), 0.0), 1.0)
        # Soft, so that the rivals' share is graded as the coder's is.
        code = np.exp(10 * (correlations - correlations.max()))
        hidden = (1 - fit**2) / 4  # about what the coder's trivial templates take
        return Code(code * (fit / code.sum()), patch * 0, fit, hidden, math.sqrt(1 - fit**2))

    def objectives(self, patches: Floats, _nearby: Code, anchor: float) -> Reals:
        errors = 1 - np.maximum(patches @ self._templates.T, 0) ** 2
        return (errors.min(axis=1) + anchor * errors[:, 0]) / 2


class NoCoder(SparseTracker):
    coder = NearestTemplate


class OneHypothesis(SparseTracker):
    """After each frame, only the strongest branch of the particles is kept."""

    def _resampled(self, outcome: Outcome) -> States:
        particles = super()._resampled(outcome)
        return only_branch(particles, round(modes_of(particles).strongest.state[BRANCH]))


VARIANTS = {"whole": SparseTracker, "no-coder": NoCoder, "one-hypothesis": OneHypothesis}


def likelihood_of(variant: str) -> Path:
    return Path(__file__).with_name("weights") / f"{variant}.npz"
