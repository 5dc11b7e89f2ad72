"""Mei and Ling's L1 tracker: the paper's tracker with the lasso as its penalty."""

from tracker.tracking.paper import TemplateTracker
from tracker.tracking.settings import L1Settings


class L1Tracker(TemplateTracker[L1Settings]):
    kernels = "l1"

    def _penalty(self) -> tuple[float, float]:
        return self.settings.lam, 0.0
