"""Orthogonal matching pursuit: add the best atom, refit all of them, and repeat.

The chosen atoms are orthogonalised as they come. Row s of `basis` holds every atom's component
along the s-th direction, which updates the correlations, each atom's length outside the span and
the Cholesky factor at once.
"""

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array

from tracker.coding.batch import Batch, Block, Codes, begin, store
from tracker.coding.checks import check_count, check_number
from tracker.coding.cholesky import independence_floor, solve_upper
from tracker.coding.gram import Gram, prepare_row
from tracker.coding.vectors import Real, Vector, index_of, rank, subtract_rows
from tracker.errors import InputError
from tracker.kernels.jit import inline, kernel


def encode_omp(
    signals: ArrayLike,
    atoms: ArrayLike,
    n_nonzero: int | None = None,
    *,
    max_error: float | None = None,
    order_recursive: bool = True,
    mask: ArrayLike | None = None,
    workers: int | None = None,
) -> csr_array:
    """Code each signal with `n_nonzero` atoms, or until ‖y − Dx‖² ≤ `max_error` if that is sooner.

    Each step takes the atom that leaves the least residual, as SPAMS does. With `order_recursive`
    off it takes the one best aligned with the residual, as scikit-learn does. A signal that is
    fitted exactly gets no further atoms. See `encode_combined` for the other arguments.
    """
    batch = Batch(signals, atoms, mask)
    if n_nonzero is None and max_error is None:
        raise InputError("OMP needs n_nonzero, max_error or both, to know when to stop.")
    most = min(batch.length, batch.atom_count)
    if n_nonzero is not None:
        check_count(n_nonzero, "n_nonzero", most=batch.atom_count)
        most = min(most, int(n_nonzero))
    if max_error is not None:
        check_number(max_error, "max_error")
    bound = -np.inf if max_error is None else float(max_error)
    floor, rounding = batch.real(independence_floor(batch.epsilon)), 16 * batch.epsilon

    def solver(gram: Gram, block: Block, codes: Codes) -> None:
        _pursue(gram, block, codes, most, bound, bool(order_recursive), floor, rounding)
        if n_nonzero is not None:
            codes.converged[:] = True

    return batch.solve(solver, workers, "cannot be brought within max_error by these atoms")


@inline
def _score(correlation: float, outside: float, weight: float, recursive: bool, floor: Real) -> Real:
    score = correlation * correlation / (outside if recursive else weight)
    return score if outside > floor * weight else np.float32(0)


@kernel
def _pursue(
    gram: Gram,
    block: Block,
    codes: Codes,
    most: int,
    bound: float,
    recursive: bool,
    floor: Real,
    rounding: float,
) -> None:
    weights, count, real = gram.weights, len(gram.weights), gram.weights.dtype.type
    basis: Vector = np.empty((most, count), weights.dtype)
    outside, factor = np.empty_like(weights), np.empty((most, most))
    support, values, along = np.empty(most, np.int64), np.empty(most), np.empty(most)
    earlier = np.arange(most)
    for signal in range(len(block.energies)):
        begin(gram, block, signal)
        correlations, energy = block.correlations[signal], np.float64(block.energies[signal])
        error, size, best = energy, 0, rank(real(0), 0, count)
        for j in range(count):
            outside[j] = weights[j]
            score = _score(correlations[j], weights[j], weights[j], recursive, floor)
            best = max(best, rank(score, j, count))
        while error > bound:
            atom = index_of(best, count)
            if not outside[atom] > floor * weights[atom]:
                break
            inverse = 1 / np.sqrt(np.float64(outside[atom]))
            component = correlations[atom] * inverse
            if component * component <= rounding * rounding * energy:
                break
            for s in range(size):
                factor[size, s] = along[s] = basis[s, atom]
            support[size], values[size], factor[size, size] = atom, component, inverse
            error -= component * component
            size += 1
            if size == most or error <= bound:
                break
            prepare_row(gram, atom)
            direction = basis[size - 1]
            subtract_rows(direction, gram.rows[atom], basis, earlier, along, size - 1)
            outside[atom], best = 0, rank(real(0), 0, count)
            scale, step = real(inverse), real(component)
            for j in range(count):
                share = direction[j] * scale
                correlation, rest = correlations[j] - step * share, outside[j] - share * share
                direction[j], correlations[j], outside[j] = share, correlation, rest
                score = _score(correlation, rest, weights[j], recursive, floor)
                best = max(best, rank(score, j, count))
        solve_upper(factor, values, size)
        store(codes, signal, support, values, size)
        codes.converged[signal] = error <= bound + rounding * energy
