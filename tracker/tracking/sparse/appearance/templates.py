"""The ten target templates, and the rival templates that compete with them for a patch.

The target's are the first patch, eight that are replaced in time, and the newest. All ten say
whether a patch is the target. Poses are scored without the newest, which would agree with whatever
error the last frame made. Until there are look-alikes, the rivals are the scenery round the target.
"""

from typing import NamedTuple

import numpy as np

from tracker.tracking.base import Floats, Image, Reals
from tracker.tracking.particles import Poses
from tracker.tracking.settings import SparseSettings
from tracker.tracking.sparse.appearance.coder import Code, Coder
from tracker.tracking.sparse.appearance.grid import Grid
from tracker.tracking.sparse.appearance.patches import FeatureSampler
from tracker.tracking.sparse.appearance.views import View
from tracker.tracking.sparse.parameters import Parameters

RIVALS, TEMPLATES = 6, 10
FIRST, NEWEST = RIVALS, RIVALS + TEMPLATES - 1  # rows of the atoms


class Codes(NamedTuple):
    """One patch, coded three ways."""

    by_all: Code
    by_lasting: Code  # without the newest template
    with_rivals: Code  # by the rivals as well as those
    first_fit: float  # its correlation with the first template

    @property
    def rival_share(self) -> float:
        code = self.with_rivals.code.tolist()
        return sum(code[:RIVALS]) / (sum(code) + 1e-6)


class Templates:
    def __init__(
        self,
        frame: Image,
        grid: Grid,
        view: View,
        coder: type[Coder],
        settings: SparseSettings,
        parameters: Parameters,
    ) -> None:
        self._parameters = parameters
        self.sampler = FeatureSampler(grid, parameters)
        self._atoms = np.tile(self.sampler.patch(view, view.pose), (NEWEST + 1, 1))
        self.pixels = [self.sampler.pixels(frame, view.pose)] * len(self._atoms)  # to show them
        for row, angle in enumerate(np.arange(RIVALS) * 2 * np.pi / RIVALS):
            beside = grid.target_columns * np.cos(angle), grid.target_rows * np.sin(angle)
            pose = grid.moved(view.pose, *beside)
            self._atoms[row] = self.sampler.patch(view, pose)
            self.pixels[row] = self.sampler.pixels(frame, pose)
        self._coders = [
            coder(self._atoms, slice(*rows), settings, parameters)
            for rows in ((FIRST, NEWEST + 1), (FIRST, NEWEST), (0, NEWEST))
        ]
        self._use = np.zeros(TEMPLATES - 1)
        self._since_replaced = self._rivals_met = 0

    def code(self, view: View, pose: Poses) -> Codes:
        patch = self.sampler.patch(view, pose)
        by_all, by_lasting, with_rivals = [coder.explain(patch) for coder in self._coders]
        return Codes(by_all, by_lasting, with_rivals, float(patch @ self._atoms[FIRST]))

    def objectives(self, view: View, poses: Poses, nearby: Codes) -> Reals:
        """The coder's objective for each pose, starting from the code of one among them."""
        patches = self.sampler.patches(view, poses)
        return self._coders[1].objectives(patches, nearby.by_lasting, self._parameters.anchor)

    def learn(self, view: View, pose: Poses, pixels: Floats, codes: Codes, is_clear: bool) -> None:
        """Only a view that `is_clear` of doubt and of rivals can become a lasting template."""
        p, patch = self._parameters, self.sampler.patch(view, pose)
        for coder, code in zip(self._coders, codes[:3], strict=True):
            coder.learn(code)
        self._use += p.usual_rate * (codes.by_lasting.code - self._use)
        self._put(NEWEST, patch, pixels)
        self._since_replaced += 1
        # What the trivial templates take up for long is a new look, and not an occluder.
        due = p.replace_every * max(codes.by_lasting.hidden / p.most_hidden, 1) ** 3
        if is_clear and self._since_replaced >= due:
            self._replace_least_used(patch, pixels)

    def learn_rival(self, frame: Image, view: View, pose: Poses) -> None:
        """It takes the place of the oldest rival."""
        patch, pixels = self.sampler.patch(view, pose), self.sampler.pixels(frame, pose)
        self._put(self._rivals_met % RIVALS, patch, pixels)
        self._rivals_met += 1

    def anchor(self, view: View, pixels: Floats) -> None:
        """The middle of `view` is surely the target, and becomes the first template."""
        self._replace_least_used(self._atoms[FIRST], self.pixels[FIRST])
        for row in FIRST, NEWEST:
            self._put(row, self.sampler.patch(view, view.pose), pixels)

    def _replace_least_used(self, patch: Floats, pixels: Floats) -> None:
        slot = 1 + int(self._use[1:].argmin())
        self._put(FIRST + slot, patch, pixels)
        self._use[slot] = self._use.mean() + self._parameters.usual_rate  # time to prove itself
        self._since_replaced = 0

    def _put(self, row: int, patch: Floats, pixels: Floats) -> None:
        self._atoms[row], self.pixels[row] = patch, pixels
        for coder in self._coders:
            coder.refresh(row)
