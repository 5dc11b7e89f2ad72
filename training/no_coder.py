"""The default tracker's parts without the coder, with a judge and parameters of their own."""

import math
from pathlib import Path

import numpy as np

from tracker.tracking.base import Floats
from tracker.tracking.sparse.coder import Coder, Explanation
from tracker.tracking.sparse.parameters import Parameters
from tracker.tracking.sparse.spectra import Reals


class NearestTemplate(Coder):
    """No coding: a patch is as good as its correlation with the closest template."""

    def explain(self, patch: Floats) -> Explanation:
        correlations = np.einsum("tk,k->t", self._templates, patch)
        fit = min(max(float(correlations.max()), 0.0), 1.0)
        # Soft, so that the rivals' share is graded as the coder's is.
        code = np.exp(10 * (correlations - correlations.max()))
        hidden = (1 - fit**2) / 4  # about what the coder's trivial templates take
        return Explanation(code * (fit / code.sum()), patch * 0, fit, hidden, math.sqrt(1 - fit**2))

    def objectives(self, patches: Floats, _nearby: Explanation, anchor: float) -> Reals:
        errors = 1 - np.maximum(np.einsum("nk,tk->nt", patches, self._templates), 0) ** 2
        return (errors.min(axis=1) + anchor * errors[:, 0]) / 2


NO_CODER = Parameters(
    coder=NearestTemplate,
    judge=Path(__file__).with_name("no_coder_judge.npz"),
    filter_rate=0.0095,
    colour_weight=1.4,
    anchor=1.0,
    size_gain=0.7,
    aspect_gain=0.22,
    traced_miss=0.08,
)
