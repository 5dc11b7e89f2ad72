"""Moving all of a code's non-zero coefficients at once.

Greedy steps approach the best values for a fixed set of atoms in a zigzag, which is long when the
atoms are alike. One linear solve gets there directly.
"""

import numpy as np

from tracker.coding.cholesky import project, solve_lower, solve_upper
from tracker.coding.gram import Gram
from tracker.coding.vectors import Indices, Real, Vector, subtract_rows
from tracker.kernels.jit import inline, kernel


@inline
def _pull(gram: Gram, beta: Vector, code: Vector, a: Real, j: int) -> float:
    """How fast the objective falls as a non-zero coefficient grows."""
    return beta[j] - gram.weights[j] * code[j] - np.copysign(a, code[j])


@kernel
def _first_zero(
    code: Vector, support: Indices, shift: Vector, size: int, step: float
) -> tuple[float, int]:
    """`step` along `shift`, cut short where a coefficient reaches zero, and which one does."""
    leaving = -1
    for s in range(size):
        old = code[support[s]]
        if (old + step * shift[s]) * old < 0:
            step, leaving = -old / shift[s], s
    return step, leaving


@kernel
def solve_support(
    gram: Gram,
    beta: Vector,
    code: Vector,
    a: Real,
    keep_signs: bool,
    floor: float,
    factor: Vector,
    support: Indices,
    shift: Vector,
) -> None:
    """Lower ½‖y − Dx‖² + a‖x‖₁ as far as the atoms in use allow, and keep `beta` up to date.

    With `keep_signs`, an atom whose coefficient reaches zero on the way is dropped.
    """
    again = True
    while again:
        size, step, leaving = 0, 1.0, -1
        for j in range(len(code)):
            if code[j] == 0:
                continue
            pivot = project(factor, gram.rows, support, size, j, shift)
            support[size] = j
            if pivot > floor * gram.weights[j] and size + 1 < len(factor):
                factor[size, size] = 1 / np.sqrt(pivot)
                size += 1
            elif keep_signs:
                # The atom is in the others' span, so weight can pass between it and them without
                # changing the fit. It goes the way that lowers the penalty, until one is spent.
                solve_upper(factor, shift, size)
                shift[size], slope = -1, 0.0
                for s in range(size + 1):
                    slope += shift[s] * _pull(gram, beta, code, a, support[s])
                reach = slope / max(pivot, floor * gram.weights[j])
                step, leaving = _first_zero(code, support, shift, size + 1, reach)
                if leaving >= 0:
                    size += 1
                    break
        if leaving < 0:
            for s in range(size):
                shift[s] = _pull(gram, beta, code, a, support[s])
            solve_lower(factor, shift, size)
            solve_upper(factor, shift, size)
            step, leaving = _first_zero(code, support, shift, size if keep_signs else 0, 1.0)
        for s in range(size):
            j, old = support[s], np.float64(code[support[s]])
            code[j] = 0 if s == leaving else old + step * shift[s]
            shift[s] = code[j] - old
            beta[j] += gram.weights[j] * shift[s]
        subtract_rows(beta, beta.copy(), gram.rows, support, shift, size)
        again = leaving >= 0
