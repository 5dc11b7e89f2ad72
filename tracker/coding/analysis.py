"""The analysis model: a signal x is not made of few atoms, but Ωx has few non-zeros.

The solver is Chambolle and Pock's. It needs only products with Ω and its transpose, so a whole
image can be one signal. Its speed hangs on how the step is split between x and the dual variable,
so after each stage the split follows how far each of the two has moved.
"""

import warnings
from collections.abc import Sequence
from math import prod
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csr_array, issparse, sparray

from tracker.coding.batch import ConvergenceWarning
from tracker.coding.checks import as_mask, as_rows, check_count, check_number, energies_of
from tracker.coding.vectors import Indices, Vector
from tracker.errors import InputError
from tracker.kernels.jit import inline, kernel
from tracker.kernels.threads import run_all

_SHORTEST_STAGE = 10
_STAGE_SHARE = 0.25  # of the steps so far


class _Matrix(NamedTuple):
    """Compressed rows, with unsigned indices so that kernels need not test for negative ones."""

    ends: Indices
    indices: Indices
    values: Vector


def differences(shape: int | Sequence[int]) -> csr_array:
    """Total variation's Ω for a flattened array of this shape.

    Each entry has a row for each axis: the next entry along it minus this one, or 0 at the edge.
    """
    sides = np.atleast_1d(shape).tolist()
    for side in sides:
        check_count(side, "Each side of the shape")
    places = np.arange(prod(sides)).reshape(sides)
    pairs = np.empty((*sides, len(sides), 2), places.dtype)
    for axis, side in enumerate(sides):
        pairs[..., axis, 0] = places
        pairs[..., axis, 1] = places.take(range(1, side + 1), axis, mode="clip")
    count = places.size * len(sides)
    parts = np.tile([-1.0, 1.0], count), pairs.ravel(), np.arange(0, 2 * count + 1, 2)
    omega = csr_array(parts, shape=(count, places.size))
    omega.sum_duplicates()  # at an edge, an entry follows itself
    return omega


def recover_analysis(
    signals: ArrayLike,
    operator: ArrayLike | sparray,
    lam: float,
    *,
    group: int = 1,
    mask: ArrayLike | None = None,
    tolerance: float = 1e-4,
    max_iterations: int = 100_000,
    workers: int | None = None,
) -> Vector:
    """The x that minimises ½‖y − x‖² + lam·‖Ωx‖₁, for each signal y.

    operator: Ω, dense or sparse, with a column for each entry of a signal.
    group: so many consecutive rows of Ω count together, by their Euclidean length. With
        `differences` of an image, 2 gives isotropic total variation.
    mask: like `signals`, and False where an entry is missing. Those entries are filled in.
    tolerance: stop when the duality gap puts the objective within this share of its least value.
    """
    rows = as_rows(signals, "signals")
    observed = as_mask(mask, rows)
    observed = np.ones(rows.shape, bool) if observed is None else observed
    found = np.ascontiguousarray(np.where(observed, rows, 0))
    energies_of(found, "signals")
    check_number(lam, "lam")
    check_number(tolerance, "tolerance")
    check_count(group, "group")
    check_count(max_iterations, "max_iterations")
    if workers is not None:
        check_count(workers, "workers")
    omega = _as_operator(operator, rows.shape[1], group)
    if lam == 0 or not omega.data.any():
        return found
    # Scaled by a bound on its largest singular value, Ω allows any two steps whose product is 1.
    sizes = csr_array((np.abs(omega.data), omega.indices, omega.indptr), omega.shape)
    bound = np.sqrt((sizes @ np.ones(omega.shape[1]) @ sizes).max())
    forward, backward = _compressed(omega, bound), _compressed(omega.T.tocsr(), bound)
    settings = float(lam * bound), int(group), float(tolerance), int(max_iterations)

    def recover(row: int) -> bool:
        signal, seen = found[row].astype(float), observed[row].copy()
        found[row], converged = _solve(signal, seen, forward, backward, *settings)
        return converged

    failed = np.flatnonzero([not done for done in run_all(recover, range(len(rows)), workers)])
    if len(failed):
        message = f"{len(failed)} of {len(rows)} signals did not reach the optimum; "
        advice = "raise max_iterations or tolerance."
        warnings.warn(ConvergenceWarning(message + advice, failed), stacklevel=2)
    return found


def _as_operator(operator: ArrayLike | sparray, length: int, group: int) -> csr_array:
    omega = csr_array(operator if issparse(operator) else as_rows(operator, "operator's filters"))
    if omega.shape[1:] != (length,):
        raise InputError(
            f"The signals have {length} entries, so the operator needs as many columns, "
            f"but its shape is {omega.shape}."
        )
    if omega.shape[0] % group:
        raise InputError(f"The operator's {omega.shape[0]} rows do not make groups of {group}.")
    if omega.dtype.kind == "c" or not np.isfinite(omega.data).all():
        raise InputError("The operator must hold finite real numbers.")
    return omega.astype(float, copy=False)


def _compressed(matrix: csr_array, divisor: float) -> _Matrix:
    ends, indices = matrix.indptr.astype(np.uint64), matrix.indices.astype(np.uint32)
    return _Matrix(ends, indices, matrix.data / divisor)


def _solve(
    signal: Vector,
    observed: NDArray[np.bool_],
    forward: _Matrix,
    backward: _Matrix,
    lam: float,
    group: int,
    tolerance: float,
    max_iterations: int,
) -> tuple[Vector, bool]:
    if not observed.any():
        return signal, True
    found = np.where(observed, signal, signal[observed].mean())
    dual = np.zeros(len(forward.ends) - 1)
    problem = signal, observed, forward, backward, lam, group
    rounding = 1e-12 * lam * np.abs(signal).sum()
    step, done = 1.0, 0
    while done < max_iterations:
        count = min(max(_SHORTEST_STAGE, int(_STAGE_SHARE * done)), max_iterations - done)
        before = found.copy(), dual.copy()
        _take_steps(*problem, found, dual, step, count)
        objective, gap = _duality_gap(*problem, found, dual)
        if gap <= tolerance * objective + rounding:
            return found, True
        moved, dual_moved = np.linalg.norm(found - before[0]), np.linalg.norm(dual - before[1])
        if moved > 0 and dual_moved > 0:
            step = float(np.sqrt(step * moved / dual_moved))
        done += count
    return found, False


@inline
def _product(matrix: _Matrix, row: int, vector: Vector) -> float:
    total, s, end = 0.0, matrix.ends[np.uint64(row)], matrix.ends[np.uint64(row + 1)]
    while s < end:
        total += matrix.values[s] * vector[matrix.indices[s]]
        s += np.uint64(1)
    return total


@kernel
def _take_steps(
    signal: Vector,
    observed: NDArray[np.bool_],
    forward: _Matrix,
    backward: _Matrix,
    lam: float,
    group: int,
    found: Vector,
    dual: Vector,
    step: float,
    count: int,
) -> None:
    ahead = np.empty_like(found)
    for _ in range(count):
        for i in range(len(found)):
            new = found[i] - step * _product(backward, i, dual)
            if observed[i]:
                new = (new + step * signal[i]) / (1 + step)
            ahead[i], found[i] = 2 * new - found[i], new
        for first in range(0, len(dual), group):
            energy = 0.0
            for row in range(first, first + group):
                dual[row] += _product(forward, row, ahead) / step
                energy += dual[row] ** 2
            shrink = lam / max(np.sqrt(energy), lam)
            for row in range(first, first + group):
                dual[row] *= shrink


@kernel
def _duality_gap(
    signal: Vector,
    observed: NDArray[np.bool_],
    forward: _Matrix,
    backward: _Matrix,
    lam: float,
    group: int,
    found: Vector,
    dual: Vector,
) -> tuple[float, float]:
    """The objective, and the most by which it can exceed the least.

    That is, provided no missing entry ends larger than the largest entry now.
    """
    objective, gap, reach = 0.0, 0.0, 2 * np.abs(found).max()
    for i in range(len(found)):
        pull = _product(backward, i, dual)
        if observed[i]:
            objective += (found[i] - signal[i]) ** 2 / 2
            gap += (found[i] - signal[i] + pull) ** 2 / 2
        else:
            gap += reach * abs(pull)
    for first in range(0, len(dual), group):
        energy = 0.0
        for row in range(first, first + group):
            response = _product(forward, row, found)
            energy += response**2
            gap -= response * dual[row]
        objective += lam * np.sqrt(energy)
        gap += lam * np.sqrt(energy)
    return objective, min(gap, objective)
