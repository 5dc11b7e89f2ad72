"""The path that every coder takes: check, form the Gram matrix, code in blocks, gather the codes.

A solver never sees a signal, only its correlations Dᵀy, which one matrix product gives for a whole
block. It codes the block's signals one by one, between `begin` and `store`.
"""

import threading
import warnings
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csr_array

from tracker.coding.checks import as_atoms, as_mask, as_rows, check_count, energies_of
from tracker.coding.gram import Gram
from tracker.coding.vectors import Indices, Vector, aligned_matrix
from tracker.kernels.jit import inline, kernel
from tracker.kernels.threads import run_all, serial_blas

BLOCK = 256  # signals whose correlations stay in the second-level cache
_ATOMS_PER_SIGNAL = 32  # with fewer signals than one to this many atoms, most of G goes unread


class ConvergenceWarning(UserWarning):
    """A coder stopped short of its goal for some signals. Their codes are the best it reached."""

    def __init__(self, message: str, signals: Indices | None = None) -> None:
        super().__init__(message)
        self.signals = signals


class Block(NamedTuple):
    correlations: Vector  # (signals, atoms); the solver may overwrite it
    energies: Vector  # ‖y‖²
    masks: NDArray[np.bool_]  # (signals, entries), or no rows if nothing is missing
    weights: Vector  # (signals, atoms): squared lengths under each mask


class Codes(NamedTuple):
    """A block's codes as compressed rows."""

    ends: NDArray[np.int64]
    indices: NDArray[np.int32]
    values: Vector
    converged: NDArray[np.bool_]


Solver = Callable[[Gram, Block, Codes], None]


@inline
def begin(gram: Gram, block: Block, signal: int) -> None:
    """Make `gram` the Gram matrix of the entries that this signal has."""
    if len(block.masks):
        for j in range(len(gram.weights)):
            gram.weights[j], gram.ready[j] = block.weights[signal, j], False
        for i in range(len(gram.observed)):
            gram.observed[i] = block.masks[signal, i]


@kernel
def store(codes: Codes, signal: int, support: Indices, values: Vector, size: int) -> None:
    """Append a signal's code, in order of atom."""
    start = codes.ends[signal]
    for s in range(size):
        place = start
        for other in range(size):  # counting has no branches to mispredict, as a sort has
            place += support[other] < support[s]
        codes.indices[place], codes.values[place] = support[s], values[s]
    codes.ends[signal + 1] = start + size


class Batch:
    """Checked signals and atoms, ready for any solver."""

    def __init__(self, signals: ArrayLike, atoms: ArrayLike, mask: ArrayLike | None) -> None:
        self.signals = as_rows(signals, "signals")
        self.mask = as_mask(mask, self.signals)
        self.columns = np.array(as_atoms(atoms, self.signals).T, order="C")
        self.length, self.atom_count = self.columns.shape
        self.real = self.signals.dtype.type
        self.epsilon = float(np.finfo(self.real).eps)
        self._squares = self.columns * self.columns
        self._scratch = threading.local()

    def whole_gram(self) -> Vector:
        rows = aligned_matrix(self.atom_count, self.atom_count, self.real)
        with serial_blas():
            return np.matmul(self.columns.T, self.columns, out=rows)

    def solve(self, solver: Solver, workers: int | None, shortfall: str) -> csr_array:
        """All the codes. `shortfall` says what it means for a signal not to converge."""
        if workers is not None:
            check_count(workers, "workers")
        count = len(self.signals)
        if count == 0:
            return csr_array((0, self.atom_count), dtype=self.real)
        shared = self.mask is None and count * _ATOMS_PER_SIGNAL >= self.atom_count
        rows = self.whole_gram() if shared else None
        parts = run_all(
            lambda start: self._solve_block(solver, rows, start), range(0, count, BLOCK), workers
        )
        sizes, indices, values, converged = map(np.concatenate, zip(*parts, strict=True))
        if not converged.all():
            failed = np.flatnonzero(~converged)
            message = f"{len(failed)} of {count} signals {shortfall}."
            warnings.warn(ConvergenceWarning(message, failed), stacklevel=3)
        ends = np.zeros(count + 1, np.int32 if len(values) < 2**31 else np.int64)
        np.cumsum(sizes, out=ends[1:])
        codes = csr_array((values, indices, ends), shape=(count, self.atom_count))
        if not values.all():  # ties can leave a chosen atom at exactly zero
            codes.eliminate_zeros()
        return codes

    def _solve_block(self, solver: Solver, rows: Vector | None, start: int) -> tuple[NDArray, ...]:
        if not hasattr(self._scratch, "parts"):
            self._scratch.parts = self._new_scratch(rows)
        gram, correlations, codes = self._scratch.parts
        signals = self.signals[start : start + BLOCK]
        masks, weights = np.empty((0, 0), bool), correlations[:0]
        if self.mask is not None:
            masks = np.array(self.mask[start : start + BLOCK], order="C")
            signals = np.where(masks, signals, 0)
            weights = masks.astype(self.real) @ self._squares
        count, energies = len(signals), energies_of(signals, "signals")
        np.matmul(signals, self.columns, out=correlations[:count])
        solver(gram, Block(correlations[:count], energies, masks, weights), codes)
        ends, total = codes.ends, codes.ends[count]
        return (
            ends[1 : count + 1] - ends[:count],
            codes.indices[:total].copy(),
            codes.values[:total].copy(),
            codes.converged[:count].copy(),
        )

    def _new_scratch(self, rows: Vector | None) -> tuple[Gram, Vector, Codes]:
        """One thread's working space. Pages that are never written take up no memory."""
        signals, atoms = min(len(self.signals), BLOCK), self.atom_count
        gram = Gram(
            aligned_matrix(atoms, atoms, self.real) if rows is None else rows,
            np.full(atoms, rows is not None),
            self._squares.sum(axis=0) if rows is None else rows.diagonal().copy(),
            self.columns,
            np.ones(self.length, bool),
        )
        codes = Codes(
            np.zeros(signals + 1, np.int64),
            np.empty(signals * atoms, np.int32),
            np.empty(signals * atoms, self.real),
            np.empty(signals, bool),
        )
        return gram, aligned_matrix(signals, atoms, self.real), codes
