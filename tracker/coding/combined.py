"""The paper's coder for any dictionary: ½‖y − Dx‖² + λγ‖x‖₁ + λ(1 − γ)‖x‖₀."""

from typing import Literal, get_args

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array

from tracker.coding.batch import Batch, Block, Codes, begin, store
from tracker.coding.checks import check_choice, check_count, check_number
from tracker.coding.cholesky import independence_floor
from tracker.coding.gram import Gram, row_of
from tracker.coding.greedy import greedy_step, threshold
from tracker.coding.support import solve_support
from tracker.coding.vectors import Real, Vector
from tracker.kernels.jit import inline, kernel

Start = Literal["zero", "continuation", "firm"]
_ZERO, _CONTINUATION, _FIRM = range(3)

_BURST = 6  # greedy steps between looks at whether the support has settled
_CONTINUATION_RATE = 0.8
_STAGE_TOLERANCE = 0.01  # how closely, relative to its level, a stage on the way down is solved
_FIRM_RATE = 0.9
_FIRM_CONCAVITY = 15.0  # the penalty is flat beyond this many times its level
_FIRM_END = 0.3  # the last level, as a share of the combined penalty's threshold
_FIRM_SWEEPS = 30


def encode_combined(
    signals: ArrayLike,
    atoms: ArrayLike,
    lam: float,
    gamma: float = 0.9,
    *,
    positive: bool = False,
    start: Start = "continuation",
    refit: bool = False,
    mask: ArrayLike | None = None,
    tolerance: float | None = None,
    max_iterations: int = 100_000,
    workers: int | None = None,
) -> csr_array:
    """Lower ½‖y − Dx‖² + lam·(gamma·‖x‖₁ + (1 − gamma)·‖x‖₀) until no one coefficient can.

    signals: (count, length), a signal in each row. The codes are float32 if these are.
    atoms: (atom count, length), an atom in each row, of any Euclidean length.
    positive: allow no negative coefficients.
    start: "zero" is the paper's algorithm. "continuation" lowers the penalty to its value in
        stages, which finds better optima. "firm" starts from the minimax concave penalty's
        solution, which is slowest and recovers the densest codes.
    refit: finish with least squares on the chosen atoms, which undoes the l1 term's shrinkage.
    mask: like `signals`, and False where an entry is missing. Those entries may hold NaN.
    tolerance: stop when no step gains more than this times ‖y‖².
    max_iterations: greedy steps for each signal; running out raises a `ConvergenceWarning`.
    workers: threads; all cores by default. The codes do not depend on it.

    Returns the codes, (count, atom count), so that `codes @ atoms` approximates `signals`.
    """
    batch = Batch(signals, atoms, mask)
    check_number(lam, "lam")
    check_number(gamma, "gamma", most=1)
    check_choice(start, "start", get_args(Start))
    check_count(max_iterations, "max_iterations", most=2**62)
    if tolerance is None:
        tolerance = max((8 * batch.epsilon) ** 2, 1e-18)
    check_number(tolerance, "tolerance")
    a, b = batch.real(lam * gamma), batch.real(lam * (1 - gamma))
    plan = get_args(Start).index(start), bool(refit), float(tolerance), int(max_iterations)
    floor = independence_floor(batch.epsilon)
    return batch.solve(
        lambda gram, block, codes: _solve(gram, block, codes, a, b, bool(positive), *plan, floor),
        workers,
        "were still improving at the last step; raise max_iterations or tolerance",
    )


@inline
def _support_size(code: Vector) -> int:
    size = 0
    for j in range(len(code)):
        size += code[j] != 0
    return size


@kernel
def _take_steps(
    gram: Gram,
    beta: Vector,
    code: Vector,
    a: Real,
    b: Real,
    positive: bool,
    tolerance: Real,
    most: int,
) -> int:
    taken = 0
    while taken < most:
        if not greedy_step(gram, beta, code, a, b, positive, tolerance):
            break
        taken += 1
    return taken


@inline
def _first_scale(weights: Vector, beta: Vector, a: Real, b: Real, positive: bool) -> Real:
    """The s at which the first atom enters under the penalty (a·s, b·s²)."""
    largest: Real = np.float32(0)
    for j in range(len(beta)):
        pull = beta[j] if positive else abs(beta[j])
        if weights[j] > 0:
            largest = max(largest, pull / (a + np.sqrt((b + b) * weights[j])))
    return min(largest, 1e6)  # a vanishing penalty must not mean endless stages


@kernel
def _firm_sweeps(gram: Gram, beta: Vector, code: Vector, levels: Vector, positive: bool) -> None:
    """Cyclic descent on the minimax concave penalty, with a level for each atom."""
    for _ in range(_FIRM_SWEEPS):
        settled = True
        for j in range(len(code)):
            own, level, weight = beta[j], levels[j], gram.weights[j]
            if code[j] == 0 and abs(own) <= level:
                continue
            soft = threshold(own, weight, level, 0.0, positive) / (1 - 1 / _FIRM_CONCAVITY)
            new = own / weight if abs(soft) * weight > abs(own) else soft
            step, row = beta.dtype.type(new - code[j]), row_of(gram, j)
            for k in range(len(code)):
                beta[k] -= step * row[k]
            beta[j], code[j] = own, new
            settled &= abs(step) * weight <= 0.02 * level
        if settled:
            break


@kernel
def _solve(
    gram: Gram,
    block: Block,
    codes: Codes,
    a: Real,
    b: Real,
    positive: bool,
    start: int,
    refit: bool,
    tolerance: float,
    max_iterations: int,
    floor: float,
) -> None:
    weights, count, real = gram.weights, len(gram.weights), gram.weights.dtype.type
    most = min(len(gram.observed), count) + 1
    code, levels, factor = np.empty_like(weights), np.empty_like(weights), np.empty((most, most))
    support, values = np.empty(count, np.int64), np.empty(count)
    for signal in range(len(block.energies)):
        begin(gram, block, signal)
        beta, enough = block.correlations[signal], real(tolerance * block.energies[signal])
        code[:] = 0
        first = 1.0 if start == _ZERO or a + b == 0 else _first_scale(weights, beta, a, b, positive)
        scale = first  # the penalty in force is (a·scale, b·scale²)
        while start == _FIRM and scale > _FIRM_END and first > 1:
            scale = max(scale * _FIRM_RATE, _FIRM_END)
            for j in range(count):
                levels[j] = scale * (a + np.sqrt((b + b) * weights[j]))
            _firm_sweeps(gram, beta, code, levels, positive)
        left, size, converged = max_iterations, _support_size(code), False
        while left > 0 and not converged:
            scale = max(scale * _CONTINUATION_RATE, 1.0)
            level = block.energies[signal] * (scale / first) ** 2 * _STAGE_TOLERANCE**2
            stage = real(a * scale), real(b * scale * scale), positive
            gain = enough if scale == 1 else max(enough, real(level))
            while left > 0:
                burst = min(_BURST, left)
                taken = _take_steps(gram, beta, code, *stage, gain, burst)
                left -= taken
                if taken < burst:
                    converged = scale == 1
                    break
                before, size = size, _support_size(code)
                if size == before and taken == _BURST:
                    solve_support(gram, beta, code, stage[0], True, floor, factor, support, values)
        if refit:
            solve_support(gram, beta, code, real(0), positive, floor, factor, support, values)
        size = 0
        for j in range(count):
            if code[j] != 0:
                support[size], values[size] = j, code[j]
                size += 1
        store(codes, signal, support, values, size)
        codes.converged[signal] = converged
