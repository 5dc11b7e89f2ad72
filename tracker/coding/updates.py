"""The ways to fit atoms to codes that are held fixed.

With codes X and signals Y in rows, the error ½‖Y − XD‖² depends on the data only through the
moments A = XᵀX and B = XᵀY.
"""

import numpy as np
from scipy.sparse import csr_array

from tracker.coding.greedy import threshold
from tracker.coding.vectors import Indices, Real, Vector, subtract_rows
from tracker.kernels.jit import inline, kernel

_MAX_SWEEPS = 200
_GROUP = 32


def accumulate(
    code_moments: Vector, cross_moments: Vector, codes: csr_array, signals: Vector
) -> None:
    """Add these codes and signals to A and B."""
    rows = np.require(signals, requirements=["C", "W"])
    _accumulate(code_moments, cross_moments, codes.indptr, codes.indices, codes.data, rows)


def descend_atoms(
    atoms: Vector, code_moments: Vector, cross_moments: Vector, positive: bool, unit: bool
) -> None:
    """Give each atom in turn its best value of length at most 1, or exactly 1 if `unit`.

    They go in groups, so that one matrix product does most of the work for each.
    """
    for start in range(0, len(atoms), _GROUP):
        group = slice(start, start + _GROUP)
        pulls = cross_moments[group] - code_moments[group] @ atoms
        _descend_group(atoms[group], code_moments[group, group].copy(), pulls, positive, unit)


def solve_dual(
    code_moments: Vector, cross_moments: Vector, atoms: Vector, positive: bool
) -> Vector:
    """The atoms of length at most 1 with the least error. Unused atoms stay as they are."""
    found = atoms.astype(np.float64)
    if positive:
        for _ in range(_MAX_SWEEPS):
            before = found.copy()
            descend_atoms(found, code_moments, cross_moments, True, False)
            if np.abs(found - before).max() < 1e-7:
                break
        return found
    used = np.flatnonzero(code_moments.diagonal())
    if len(used):
        moments = code_moments[np.ix_(used, used)], cross_moments[used]
        found[used] = _maximise_dual(*moments, found[used])
    return found


def _maximise_dual(code_moments: Vector, cross_moments: Vector, atoms: Vector) -> Vector:
    """D = (A + diag ν)⁻¹B, where ν ≥ 0 minimises tr(Bᵀ(A + diag ν)⁻¹B) + Σν."""
    from scipy.linalg import solve
    from scipy.optimize import minimize

    usage = code_moments.diagonal()
    # A faint pull towards the present atoms decides whatever dependent codes leave open.
    ridge = 1e-9 * usage
    target = cross_moments + ridge[:, None] * atoms
    scale = np.sqrt(usage * usage.mean())  # evens out the curvature across the multipliers

    def atoms_at(scaled: Vector) -> Vector:
        return solve(code_moments + np.diag(ridge + scaled * scale), target, assume_a="pos")

    def dual(scaled: Vector) -> tuple[float, Vector]:
        found = atoms_at(scaled)
        value = np.vdot(target, found) + scaled @ scale
        return value / usage.mean(), (1 - (found * found).sum(axis=1)) * scale / usage.mean()

    pull = np.linalg.norm(target - code_moments @ atoms + usage[:, None] * atoms, axis=1)
    best = minimize(
        dual,
        np.maximum(pull - usage, 0) / scale,
        jac=True,
        method="L-BFGS-B",
        bounds=[(0, None)] * len(usage),
        options={"ftol": 1e-14, "gtol": 1e-7, "maxiter": _MAX_SWEEPS},
    )
    found = atoms_at(best.x)
    return found / np.maximum(np.linalg.norm(found, axis=1, keepdims=True), 1)


@kernel
def _accumulate(
    code_moments: Vector,
    cross_moments: Vector,
    ends: Indices,
    indices: Indices,
    values: Vector,
    signals: Vector,
) -> None:
    for signal in range(len(signals)):
        start, stop = np.uint64(ends[signal]), np.uint64(ends[signal + 1])
        for s in range(start, stop):
            atom, value = np.uint64(indices[s]), values[s]
            for t in range(start, stop):
                code_moments[atom, np.uint64(indices[t])] += value * values[t]
            for i in range(signals.shape[1]):
                cross_moments[atom, i] += value * signals[signal, i]


@inline
def _dot(left: Vector, right: Vector) -> Real:
    total = left.dtype.type(0)
    for i in range(len(left)):
        total += left[i] * right[i]
    return total


@inline
def _length(vector: Vector, positive: bool) -> Real:
    """The length of `vector`, once its negative entries are cleared if it must be `positive`."""
    for i in range(len(vector) if positive else 0):
        vector[i] = max(vector[i], 0)
    return np.sqrt(_dot(vector, vector))


@kernel
def _descend_group(atoms: Vector, among: Vector, pulls: Vector, positive: bool, unit: bool) -> None:
    """`pulls` is B − AD for these atoms, and `among` is their square of A."""
    count, length = atoms.shape
    moves, earlier, best = np.zeros_like(atoms), np.arange(count), np.empty_like(atoms[0])
    for j in range(count):
        usage = among[j, j]
        subtract_rows(best, pulls[j], moves, earlier, among[j], j)
        for i in range(length):
            best[i] += usage * atoms[j, i]
        norm = _length(best, positive)
        if usage > 0 and (norm > 0 or not unit):
            scale = norm if unit else max(norm, usage)
            for i in range(length):
                moves[j, i] = best[i] / scale - atoms[j, i]
                atoms[j, i] = best[i] / scale


@kernel
def fit_rank_one(
    atoms: Vector,
    residuals: Vector,
    presence: Vector,
    ends: Indices,
    users: Indices,
    values: Vector,
    positive: bool,
) -> None:
    """One K-SVD sweep: a power iteration for each atom, on what its users lack without it.

    `presence` is 1 for observed entries and 0 for missing ones, or has no rows if none is missing.
    A coefficient stays shrunk by as much as its coder shrank it, which for OMP is not at all.
    """
    length, real = atoms.shape[1], atoms.dtype.type
    everything = np.ones(length, atoms.dtype)
    pull, usage = np.empty(length), np.empty(length)
    shrinkage = np.zeros_like(values)
    for j in range(len(atoms)):
        for s in range(ends[j], ends[j + 1]):
            shrinkage[s] = abs(_dot(residuals[users[s]], atoms[j]))
    for j in range(len(atoms)):
        atom = atoms[j]
        pull[:], usage[:] = 0, 0
        for s in range(ends[j], ends[j + 1]):
            residual, value = residuals[users[s]], values[s]
            seen = presence[users[s]] if len(presence) else everything
            for i in range(length):
                residual[i] += value * atom[i] * seen[i]
                pull[i] += value * residual[i]
                usage[i] += value * value * seen[i]
        for i in range(length):
            pull[i] = pull[i] / usage[i] if usage[i] > 0 else atom[i]
        norm = _length(pull, positive)
        for i in range(length if norm > 0 else 0):
            atom[i] = pull[i] / norm
        for s in range(ends[j], ends[j + 1]):
            residual, weight = residuals[users[s]], real(0)
            seen = presence[users[s]] if len(presence) else everything
            for i in range(length):
                weight += atom[i] * atom[i] * seen[i]
            value = threshold(_dot(residual, atom), weight, shrinkage[s], real(0), False)
            for i in range(length):
                residual[i] -= value * atom[i] * seen[i]
