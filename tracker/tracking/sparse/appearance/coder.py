"""Coding patches against target templates and one trivial template per entry."""

import math
from typing import Any, NamedTuple

import numpy as np

from tracker.coding.templates import code_patch
from tracker.kernels.jit import inline, kernel
from tracker.tracking.base import Floats, Reals
from tracker.tracking.settings import SparseSettings
from tracker.tracking.sparse.parameters import Parameters

FIRST_RESIDUAL = 0.5
STEPS = 20  # greedy steps in a round
TOLERANCE: Any = np.float32(1e-6)  # a Python float would widen the kernels' arithmetic


class Code(NamedTuple):
    code: Floats
    trivial: Floats  # what the templates cannot account for: an occlusion map
    fit: float  # the correlation of the patch with its reconstruction
    hidden: float  # the share of its energy that the trivial templates take up
    residual: float  # the length of what the target templates leave


class Coder:
    """Codes against some `rows` of `atoms`. Call `refresh` when one of those has changed.

    Trivial templates enter at `trivial_threshold` times the usual residual. A `ridge` makes equal
    atoms share a coefficient, which the sparse penalty alone would give to any one of them.
    """

    def __init__(
        self,
        atoms: Floats,
        rows: slice,
        settings: SparseSettings,
        parameters: Parameters,
        ridge: float = 0.0,
    ) -> None:
        # Not a view of the rows, which a copy or a pickle would cut loose from `atoms`.
        self._atoms, self._rows, self._parameters = atoms, rows, parameters
        count, self._ridge = len(self._templates), ridge
        self._gram = np.empty((count, count), np.float32)
        self._code = np.zeros(count, np.float32)
        lam, gamma = settings.lam, settings.gamma
        self._penalties = np.array([lam * gamma, lam * (1 - gamma), 0, 0], np.float32)
        self._expect(FIRST_RESIDUAL)
        for row in range(rows.start, rows.stop):
            self.refresh(row)

    @property
    def _templates(self) -> Floats:
        return self._atoms[self._rows]

    def refresh(self, row: int) -> None:
        if self._rows.start <= row < self._rows.stop:
            slot = row - self._rows.start
            _refresh_gram(self._templates, self._gram, slot)
            self._gram[slot, slot] += self._ridge

    def explain(self, patch: Floats) -> Code:
        code = self._code.copy()
        return Code(code, *_explain(patch, self._templates, self._gram, self._penalties, code))

    def objectives(self, patches: Floats, nearby: Code, anchor: float) -> Reals:
        """Each patch's objective, from the code of a similar one.

        `anchor` weighs in the error of the first template alone.
        """
        dictionary = self._templates, self._gram, self._penalties
        return _objectives(patches, *dictionary, nearby.code, nearby.trivial, anchor)

    def learn(self, code: Code) -> None:
        self._code, rate = code.code, self._parameters.usual_rate
        self._expect(self._residual + rate * (code.residual - self._residual))

    def _expect(self, residual: float) -> None:
        """Price the trivial templates so that they take up only what is unusually far off."""
        self._residual = residual
        threshold = self._parameters.trivial_threshold * residual / math.sqrt(self._atoms.shape[1])
        self._penalties[2], self._penalties[3] = threshold / 4, (0.75 * threshold) ** 2 / 2


@inline
def _dot(first: Floats, second: Floats) -> float:
    product = np.float32(0)
    for entry in range(len(first)):
        product += first[entry] * second[entry]
    return float(product)


@kernel
def _refresh_gram(templates: Floats, gram: Floats, slot: int) -> None:
    for other in range(len(templates)):
        gram[slot, other] = gram[other, slot] = _dot(templates[slot], templates[other])


@kernel
def _explain(
    patch: Floats, templates: Floats, gram: Floats, penalties: Floats, code: Floats
) -> tuple[Floats, float, float, float]:
    trivial, residual, beta = np.zeros_like(patch), np.empty_like(patch), np.empty_like(code)
    rounds: Any = np.int64(2)  # as a literal, it would compile `code_patch` again
    error, _ = code_patch(
        patch, templates, gram, penalties, rounds, STEPS, TOLERANCE, code, trivial, residual, beta
    )
    fit = math.sqrt(max(_dot(patch, patch) - error, 0.0))
    return trivial, fit, _dot(trivial, trivial), math.sqrt(error)


@kernel
def _objectives(
    patches: Floats,
    templates: Floats,
    gram: Floats,
    penalties: Floats,
    start_code: Floats,
    start_trivial: Floats,
    anchor: float,
) -> Reals:
    residual, beta = np.empty_like(start_trivial), np.empty_like(start_code)
    objectives = np.empty(len(patches))
    once: Any = np.int64(1)
    for index in range(len(patches)):
        patch, code, trivial = patches[index], start_code.copy(), start_trivial.copy()
        _, objective = code_patch(
            patch, templates, gram, penalties, once, STEPS, TOLERANCE, code, trivial, residual, beta
        )
        objectives[index] = objective + anchor * (1 - max(_dot(patch, templates[0]), 0) ** 2) / 2
    return objectives
