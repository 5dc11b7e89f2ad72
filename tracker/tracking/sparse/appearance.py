"""The ten templates, and the rivals that compete with them for a patch.

The templates are the first patch, eight that are replaced in time, and the newest. All ten judge
whether a patch is the target. Poses are scored without the newest, which would agree with whatever
error the last frame made. Rivals are the things nearby that looked most like the target.
"""

from typing import NamedTuple

import numpy as np

from tracker.tracking.base import Floats, Image
from tracker.tracking.particles import Poses
from tracker.tracking.settings import SparseSettings
from tracker.tracking.sparse.coder import Explanation
from tracker.tracking.sparse.grid import Grid
from tracker.tracking.sparse.locator import View
from tracker.tracking.sparse.parameters import Parameters
from tracker.tracking.sparse.patches import FeatureSampler
from tracker.tracking.sparse.spectra import Reals

RIVALS, TEMPLATES = 6, 10
FIRST, NEWEST = RIVALS, RIVALS + TEMPLATES - 1  # rows of the atoms
USE_MEMORY = 0.95
HIDDEN_PATIENCE = 0.003  # a frame: what stays for long is a new look, not an occluder
BATCH = 256  # patches in memory at once


class Account(NamedTuple):
    """One patch, coded three ways."""

    patch: Floats
    by_all: Explanation
    by_lasting: Explanation  # without the newest template
    contested: Explanation  # by the rivals as well as those
    first_fit: float  # its correlation with the first template

    @property
    def rival_share(self) -> float:
        code = self.contested.code.tolist()
        return sum(code[:RIVALS]) / (sum(code) + 1e-6)


class Appearance:
    def __init__(
        self, frame: Image, grid: Grid, view: View, settings: SparseSettings, parameters: Parameters
    ) -> None:
        self._parameters = parameters
        self.sampler = FeatureSampler(grid, parameters)
        self._atoms = np.tile(self.sampler.patch(view, view.pose), (NEWEST + 1, 1))
        for row, angle in enumerate(np.arange(RIVALS) * 2 * np.pi / RIVALS):
            beside = grid.target_columns * np.cos(angle), grid.target_rows * np.sin(angle)
            self._atoms[row] = self.sampler.patch(view, grid.moved(view.pose, *beside))
        self.pixels = (self.sampler.pixels(frame, view.pose),) * TEMPLATES  # to show them
        self._coders = [
            parameters.coder(self._atoms, slice(*rows), settings, parameters.trivial_threshold)
            for rows in ((FIRST, NEWEST + 1), (FIRST, NEWEST), (0, NEWEST))
        ]
        self._use = np.zeros(TEMPLATES - 1)
        self._overdue = -parameters.replace_every
        self._rivals_met = 0

    @property
    def templates(self) -> Floats:
        return self._atoms[FIRST:]

    def explain(self, view: View, pose: Poses) -> Account:
        patch = self.sampler.patch(view, pose)
        by_all, by_lasting, contested = (coder.explain(patch) for coder in self._coders)
        return Account(patch, by_all, by_lasting, contested, float(patch @ self._atoms[FIRST]))

    def objectives(self, view: View, poses: Poses, nearby: Account) -> Reals:
        """The coder's objective for each pose, starting from the code of one among them."""
        coder, anchor = self._coders[1], self._parameters.anchor
        batches = (poses[start : start + BATCH] for start in range(0, len(poses), BATCH))
        patches = (self.sampler.patches(view, batch) for batch in batches)
        return np.concatenate([coder.objectives(p, nearby.by_lasting, anchor) for p in patches])

    def learn(self, view: View, pose: Poses, pixels: Floats, account: Account, sure: bool) -> None:
        for coder, explanation in zip(self._coders, account[1:4], strict=True):
            coder.learn(explanation)
        self._use = USE_MEMORY * self._use + account.by_lasting.code
        patch = self.sampler.patch(view, pose)
        self._replace(NEWEST, patch, pixels)
        self._overdue += 1
        most_hidden = self._parameters.most_hidden + HIDDEN_PATIENCE * self._overdue
        if sure and self._overdue >= 0 and account.by_lasting.hidden < most_hidden:
            slot = 1 + int(self._use[1:].argmin())
            self._replace(FIRST + slot, patch, pixels)
            self._use[slot] = self._use.mean() + 1  # time to prove itself
            self._overdue = -self._parameters.replace_every

    def learn_rival(self, view: View) -> None:
        """The middle of `view` is not the target. It takes the place of the oldest rival."""
        self._put(self._rivals_met % RIVALS, self.sampler.patch(view, view.pose))
        self._rivals_met += 1

    def _replace(self, row: int, patch: Floats, pixels: Floats) -> None:
        self._put(row, patch)
        self.pixels = (*self.pixels[: row - FIRST], pixels, *self.pixels[row - FIRST + 1 :])

    def _put(self, row: int, patch: Floats) -> None:
        self._atoms[row] = patch
        for coder in self._coders:
            coder.refresh(row)
