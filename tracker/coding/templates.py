"""The tracker's form of the coder: non-negative codes over [T, I, −I], without building I.

Given the template coefficients, each trivial coefficient is the thresholded residual of its own
entry, so all of them take one pass. Given those, the template coefficients take greedy steps on
the small Gram matrix. A pair from I and −I is held as one signed number.
"""

import numpy as np
from numpy.typing import NDArray

from tracker.coding.greedy import greedy_step, threshold
from tracker.kernels.jit import kernel

Vector = NDArray[np.floating]


@kernel
def code_patch(
    patch: Vector,
    templates: Vector,
    gram: Vector,
    penalties: Vector,
    rounds: int,
    steps: int,
    tolerance: float,
    code: Vector,
    trivial: Vector,
    residual: Vector,
    beta: Vector,
) -> tuple[float, float]:
    """Lower the objective from `code` and `trivial`, in place, in at most `rounds` rounds.

    `templates` has a template in each row. `penalties` holds the l1 and l0 weights of the
    templates, then those of the trivial templates. Each round takes at most `steps` greedy steps.
    `residual` is left holding y − Ta, and `beta` is scratch space the size of `code`.
    Returns ‖y − Ta‖² and the objective.
    """
    a, b, trivial_a, trivial_b = penalties[0], penalties[1], penalties[2], penalties[3]
    zero, half, one = np.float32(0), np.float32(0.5), np.float32(1)
    size = len(patch)
    error = objective = a * zero
    for round_number in range(rounds):
        for i in range(size):
            residual[i] = patch[i] - trivial[i]
        for j in range(len(code)):
            total = a * zero
            for i in range(size):
                total += templates[j, i] * residual[i]
            for k in range(len(code)):
                total -= gram[j, k] * code[k]
            beta[j] = total + gram[j, j] * code[j]
        taken = 0
        while taken < steps and greedy_step(gram, beta, code, a, b, True, tolerance):
            taken += 1
        if taken == 0 and round_number > 0 and round_number < rounds - 1:
            rounds = 0  # settled: one more pass restores the residual
        objective = a * zero
        for i in range(size):
            residual[i] = patch[i]
        for j in range(len(code)):
            coefficient = code[j]
            if coefficient != 0:
                objective += a * coefficient + b
                for i in range(size):
                    residual[i] -= coefficient * templates[j, i]
        error = a * zero
        for i in range(size):
            miss = residual[i]
            absorbed = threshold(miss, one, trivial_a, trivial_b, False)
            trivial[i] = absorbed
            error += miss * miss
            objective += half * (miss - absorbed) * (miss - absorbed) + trivial_a * abs(absorbed)
            objective += trivial_b if absorbed != 0 else zero
        if rounds == 0:
            break
    return error, objective
