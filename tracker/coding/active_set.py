"""The exact lasso solver.

At the optimum every atom has |dⱼᵀ(y − Dx)| ≤ λ, with equality where xⱼ ≠ 0. The worst violator
enters. Its coefficient grows while the active ones move so as to keep their equalities, until it
has its own. An active coefficient that reaches zero on the way leaves. This also holds when the
new atom lies in the span of the active ones: it then takes the place of one of them.
"""

import numpy as np

from tracker.coding.batch import Block, Codes, begin, store
from tracker.coding.cholesky import project, remove, solve_upper
from tracker.coding.gram import Gram, prepare_row
from tracker.coding.vectors import Indices, Real, Vector, index_of, rank, subtract_rows
from tracker.kernels.jit import inline, kernel


@inline
def _enter(
    rows: Vector,
    factor: Vector,
    support: Indices,
    values: Vector,
    signs: Vector,
    shift: Vector,
    size: int,
    atom: int,
    sign: float,
    violation: float,
) -> tuple[int, bool]:
    """Bring in `atom`. Return the new size of the support, and whether there was room for it."""
    value, entered = 0.0, False
    while not entered:
        pivot = project(factor, rows, support, size, atom, shift)
        solve_upper(factor, shift, size)
        independent = pivot > 1e-14 * rows[atom, atom] and size < len(support)
        step, leaving = violation / pivot if independent else np.inf, -1
        for s in range(size):
            fall = sign * signs[s] * shift[s]
            if fall * step > abs(values[s]):
                step, leaving = abs(values[s]) / fall, s
        if leaving < 0 and not independent:
            break
        for s in range(size):
            # In a tie several reach zero but one leaves; the rest must not slip past it.
            values[s] = signs[s] * max(signs[s] * (values[s] - sign * step * shift[s]), 0)
        value += sign * step
        if leaving < 0:
            support[size], values[size], factor[size, size] = atom, value, 1 / np.sqrt(pivot)
            signs[size], size, entered = sign, size + 1, True
        else:
            violation -= step * pivot
            remove(factor, size, leaving)
            size -= 1
            for s in range(leaving, size):
                support[s], values[s], signs[s] = support[s + 1], values[s + 1], signs[s + 1]
    return size, entered


@kernel
def solve_active_set(
    gram: Gram,
    block: Block,
    codes: Codes,
    lam: Real,
    positive: bool,
    tolerance: float,
    max_iterations: int,
) -> None:
    weights, count, real = gram.weights, len(gram.weights), gram.weights.dtype.type
    most = min(len(gram.observed), count)
    correlations, inverse_lengths = np.empty_like(weights), np.empty_like(weights)
    factor, support = np.empty((most + 1, most + 1)), np.empty(most, np.int64)
    values, signs, shift = np.empty(most), np.empty(most), np.empty(most)
    for signal in range(len(block.energies)):
        begin(gram, block, signal)
        if signal == 0 or len(block.masks):
            for j in range(count):
                inverse_lengths[j] = real(1) / np.sqrt(weights[j]) if weights[j] > 0 else real(0)
        slack = tolerance * np.sqrt(block.energies[signal])
        initial, size, converged = block.correlations[signal], 0, False
        for iteration in range(max_iterations + 1):
            subtract_rows(correlations, initial, gram.rows, support, values, size)
            for s in range(size):
                correlations[support[s]] = 0  # rounding must not make an active atom enter twice
            best = rank(real(0), 0, count)
            for j in range(count):
                pull = correlations[j] if positive else abs(correlations[j])
                best = max(best, rank((pull - lam) * inverse_lengths[j], j, count))
            atom = index_of(best, count)
            sign = 1.0 if positive else np.copysign(1.0, correlations[atom])
            violation = sign * correlations[atom] - lam
            converged = violation * inverse_lengths[atom] <= slack
            if converged or iteration == max_iterations:
                break
            prepare_row(gram, atom)
            size, entered = _enter(
                gram.rows, factor, support, values, signs, shift, size, atom, sign, violation
            )
            if not entered:
                break
        store(codes, signal, support, values, size)
        codes.converged[signal] = converged
