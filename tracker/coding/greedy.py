"""Greedy coordinate descent on ½‖y − Dx‖² + a‖x‖₁ + b‖x‖₀: the paper's Algorithm 1, corrected.

With the other coefficients fixed, coefficient j sees ½·w·t² − β·t + a|t| + b·[t ≠ 0], where w is
its atom's squared length and β = dⱼᵀ(y − Dx) + w·xⱼ. The general coder and the tracker's form
are both built from the threshold and the step here.
"""

import numpy as np

from tracker.coding.gram import Gram, row_of, weight_of
from tracker.coding.vectors import Real, Vector, index_of, rank
from tracker.kernels.jit import inline


@inline
def threshold(beta: Real, weight: Real, a: Real, b: Real, positive: bool) -> Real:
    """The t that minimises ½·weight·t² − beta·t + a|t| + b·[t ≠ 0]; ties go to zero."""
    zero: Real = np.float32(0)  # the narrowest float, so that float32 arguments stay float32
    excess = max((beta if positive else abs(beta)) - a, zero)
    return np.copysign(excess, beta) / weight if excess * excess > (b + b) * weight else zero


@inline
def _gain(old: Real, new: Real, beta: Real, weight: Real, a: Real, b: Real) -> Real:
    """How far the objective falls. It is factored so that rounding shrinks with the step."""
    zero, half = np.float32(0), np.float32(0.5)
    smooth = (old - new) * (half * weight * (old + new) - beta) + a * (abs(old) - abs(new))
    return smooth + (zero if (old == 0) == (new == 0) else b if new == 0 else -b)


@inline
def greedy_step(
    gram: Gram | Vector,
    beta: Vector,
    code: Vector,
    a: Real,
    b: Real,
    positive: bool,
    tolerance: Real,
) -> bool:
    """Change the one coefficient that lowers the objective most, if by more than `tolerance`."""
    count = len(code)
    best = rank(np.float32(0), 0, count)
    for j in range(count):
        weight = weight_of(gram, j)
        new = threshold(beta[j], weight, a, b, positive)
        best = max(best, rank(_gain(code[j], new, beta[j], weight, a, b), j, count))
    chosen = index_of(best, count)
    old, own, weight = code[chosen], beta[chosen], weight_of(gram, chosen)
    new = threshold(own, weight, a, b, positive)
    moves = _gain(old, new, own, weight, a, b) > tolerance
    if moves:
        step, row = new - old, row_of(gram, chosen)
        for j in range(count):
            beta[j] -= step * row[j]
        beta[chosen], code[chosen] = own, new
    return moves
