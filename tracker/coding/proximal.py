"""ISTA, FISTA and ADMM for the lasso, on a whole block at a time by matrix products.

They work on atoms scaled to unit length, each with its own threshold. That is the same problem,
and it keeps one long atom from setting the step size for all.
"""

from collections.abc import Callable

import numpy as np

from tracker.coding.batch import Block, Codes
from tracker.coding.gram import Gram
from tracker.coding.vectors import Vector

State = tuple[Vector, ...]  # a row for each signal in each array; the codes come first
_CHECK_EVERY = 10


class Proximal:
    """A solver for `Batch.solve`."""

    def __init__(
        self,
        method: str,
        gram: Vector,
        lam: float,
        positive: bool,
        tolerance: float,
        max_iterations: int,
    ) -> None:
        lengths = np.sqrt(gram.diagonal())
        self._scales = np.divide(1, lengths, out=np.zeros_like(lengths), where=lengths > 0)
        self._gram = gram * np.outer(self._scales, self._scales)
        self._upper = lam * self._scales
        self._lower = np.full_like(lengths, -np.inf) if positive else -self._upper
        self._tolerance, self._max_iterations = tolerance, max_iterations
        steps: dict[str, Callable[[Vector, State], State]] = {
            "ista": self._ista,
            "fista": self._fista,
            "admm": self._admm,
        }
        self._step = steps[method]
        if method == "admm":
            # (G + rI)⁻¹ with r = 1, the scale of G's diagonal.
            self._inverse = np.linalg.inv(self._gram + np.eye(len(gram), dtype=gram.dtype))
        else:
            self._rate = 1 / max(float(np.linalg.eigvalsh(self._gram)[-1]), 1)

    def __call__(self, _gram: Gram, block: Block, codes: Codes) -> None:
        target, slack = block.correlations * self._scales, self._tolerance * np.sqrt(block.energies)
        found, pending = np.zeros_like(target), np.arange(len(target))
        state: State = (found, found, np.ones_like(found[:, :1]))
        for done in range(0, self._max_iterations, _CHECK_EVERY):
            for _ in range(min(_CHECK_EVERY, self._max_iterations - done)):
                state = self._step(target, state)
            found[pending] = state[0]
            going = self._violation(target, state[0]) > slack[pending]
            pending, target, state = pending[going], target[going], tuple(s[going] for s in state)
            if len(pending) == 0:
                break
        rows, atoms = np.nonzero(found)
        codes.ends[: len(found) + 1] = np.searchsorted(rows, np.arange(len(found) + 1))
        codes.indices[: len(atoms)] = atoms
        codes.values[: len(atoms)] = found[rows, atoms] * self._scales[atoms]
        codes.converged[:] = True
        codes.converged[pending] = False

    def _shrink(self, values: Vector, rate: float) -> Vector:
        return values - np.clip(values, rate * self._lower, rate * self._upper)

    def _descend(self, target: Vector, code: Vector) -> Vector:
        return self._shrink(code + self._rate * (target - code @ self._gram), self._rate)

    def _violation(self, target: Vector, code: Vector) -> Vector:
        """How far each code's worst coefficient is from the best value for it."""
        return np.abs(self._shrink(code + target - code @ self._gram, 1) - code).max(axis=1)

    def _ista(self, target: Vector, state: State) -> State:
        return (self._descend(target, state[0]),)

    def _fista(self, target: Vector, state: State) -> State:
        old, ahead, theta = state
        new = self._descend(target, ahead)
        # Momentum that points uphill is dropped, which stops the overshoot near the optimum.
        theta = np.where(np.einsum("ij,ij->i", ahead - new, new - old)[:, None] > 0, 1, theta)
        following = (1 + np.sqrt(1 + 4 * theta**2)) / 2
        return new, new + (theta - 1) / following * (new - old), following

    def _admm(self, target: Vector, state: State) -> State:
        sparse, dual = state[:2]
        shifted = (target + sparse - dual) @ self._inverse + dual
        sparse = self._shrink(shifted, 1)
        return sparse, shifted - sparse
