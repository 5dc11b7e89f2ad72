"""The tracker of Lu, Wang and Yuan (2013): Mei and Ling's, with a combined l0 + l1 penalty.

Each particle's patch y is coded against ten target templates T and the trivial templates, and
weighted by exp(−50‖y − Ta‖²). No code can beat least squares on T, so particles are coded in
the order of that bound until the rest are too light to survive resampling.
"""

import math
from abc import abstractmethod
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from tracker.coding.templates import code_patch
from tracker.kernels.jit import kernel
from tracker.tracking.base import Floats, Image, Inspection
from tracker.tracking.bootstrap import BootstrapTracker
from tracker.tracking.particles import X, Y, box_of
from tracker.tracking.patches import PatchSampler
from tracker.tracking.settings import L1Settings, PaperSettings
from tracker.tracking.subspace import normalise, squared_residuals
from tracker.tracking.template_set import PATCH_SHAPE, SHIFTS, TemplateSet

CodingSettings = TypeVar("CodingSettings", bound=PaperSettings | L1Settings)

SHARPNESS = 50.0
ROUNDS = 3  # of the coder, for each particle
STEPS = 10  # greedy steps in a round, at most
TOLERANCE = 1e-5


class TemplateTracker(BootstrapTracker[CodingSettings]):
    """All that `paper` and `l1` share, which is everything but the penalty."""

    _sampler = PatchSampler(PATCH_SHAPE, blur=0.29)  # the σ of a cell-wide average

    @abstractmethod
    def _penalty(self) -> tuple[float, float]:
        """The weights of the l1 and l0 terms."""

    def inspect(self) -> Inspection | None:
        if self._size is None:
            return None
        templates, patch, code, trivial = self._latest
        return Inspection(
            particles=np.array([box_of(pose) for pose in self._filter.poses]),
            weights=self._filter.weights.copy(),
            templates=templates.reshape(-1, *PATCH_SHAPE).copy(),
            coefficients=code.copy(),
            patch=patch.reshape(PATCH_SHAPE).copy(),
            reconstruction=(code @ templates).reshape(PATCH_SHAPE),
            occlusion=np.abs(trivial).reshape(PATCH_SHAPE),
        )

    def _shape_sigmas(self) -> tuple[float, float, float]:
        return 0.01, 0.003, 0.005

    def _learn_first(self, frame: Image) -> None:
        poses = np.tile(self._pose, (len(SHIFTS), 1))
        poses[:, [X, Y]] += SHIFTS
        patches = self._sampler.sample(frame, poses)
        normalise(patches)
        self._templates = TemplateSet(patches)
        self._penalties = np.array(self._penalty() * 2, np.float32)
        self._start_code = np.zeros(len(SHIFTS), np.float32)
        self._code(patches[:1].copy())

    def _observe(self, frame: Image, patches: Floats) -> int:
        self._filter.weigh(-SHARPNESS * self._code(patches))
        _, patch, code, trivial = self._latest
        self._templates.learn(patch, code, trivial)
        # The lasso has one optimum, so a warm start only gets there sooner. An l0 term would
        # hold on to the last frame's templates.
        if self._penalty()[1] == 0:
            self._start_code = code
        return self._filter.best()

    def _code(self, patches: Floats) -> NDArray[np.float64]:
        """Normalise the patches and find each one's ‖y − Ta‖². The best is kept, with its code."""
        model, flat = self._templates, normalise(patches)
        bounds = squared_residuals(patches, np.zeros_like(patches[0]), model.axes)
        bounds[flat] = 1  # the empty code fits a flat patch exactly, but explains nothing
        errors, code, trivial = _code_likely(
            patches, bounds, bounds.argsort(), model.patches, model.gram,
            self._penalties, self._start_code,
        )  # fmt: skip
        self._latest = model.patches, patches[errors.argmin()].copy(), code, trivial
        return errors


class PaperTracker(TemplateTracker[PaperSettings]):
    kernels = "paper"

    def _penalty(self) -> tuple[float, float]:
        lam, gamma = self.settings.lam, self.settings.gamma
        return lam * gamma, lam * (1 - gamma)


@kernel
def _code_likely(
    patches: Floats,
    bounds: Floats,
    order: NDArray[np.intp],
    templates: Floats,
    gram: Floats,
    penalties: Floats,
    start_code: Floats,
) -> tuple[NDArray[np.float64], Floats, Floats]:
    """Each patch's error, infinite if it was ruled out, and the code and trivial code of the best.

    A particle is ruled out when its weight cannot reach half of the mean weight, the
    rule of Mei, Ling, Wu, Blasch and Bai's bounded particle resampling.
    """
    count, size = patches.shape
    errors = np.full(count, np.inf)
    code, trivial = np.empty(len(gram), np.float32), np.empty(size, np.float32)
    best_code, best_trivial = np.empty_like(code), np.empty_like(trivial)
    beta, residual = np.empty_like(code), np.empty_like(trivial)
    best, total_weight = -1, 0.0
    for n in order:
        if math.exp(-SHARPNESS * bounds[n]) * 2 * count < total_weight:
            break
        for j in range(len(code)):
            code[j] = start_code[j]
        trivial[:] = 0
        error, _ = code_patch(
            patches[n], templates, gram, penalties, ROUNDS, STEPS, TOLERANCE,
            code, trivial, residual, beta,
        )  # fmt: skip
        errors[n] = max(error, bounds[n])
        total_weight += math.exp(-SHARPNESS * errors[n])
        if best < 0 or errors[n] < errors[best]:
            best = n
            code, best_code, trivial, best_trivial = best_code, code, best_trivial, trivial
    return errors, best_code, best_trivial
