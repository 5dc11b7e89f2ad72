"""A Cholesky factor L of the Gram matrix of the active atoms, kept up as atoms come and go.

It is float64 whatever the data, since it is small and scalar, and its diagonal holds reciprocals.
"""

import numpy as np

from tracker.coding.vectors import Indices, Vector
from tracker.kernels.jit import inline, kernel


def independence_floor(epsilon: float) -> float:
    """The share of an atom's squared length that must lie outside a span to be more than noise."""
    return epsilon ** (2 / 3)


@inline
def solve_lower(factor: Vector, vector: Vector, size: int) -> None:
    """vector ← L⁻¹·vector."""
    for s in range(size):
        total = vector[s]
        for t in range(s):
            total -= factor[s, t] * vector[t]
        vector[s] = total * factor[s, s]


@inline
def solve_upper(factor: Vector, vector: Vector, size: int) -> None:
    """vector ← L⁻ᵀ·vector."""
    for back in range(size):
        s = size - 1 - back
        value = vector[s] * factor[s, s]
        vector[s] = value
        for t in range(s):
            vector[t] -= value * factor[s, t]


@inline
def project(
    factor: Vector, rows: Vector, support: Indices, size: int, atom: int, vector: Vector
) -> float:
    """Put in `vector` the row of L that `atom` would add; return its squared pivot."""
    for s in range(size):
        vector[s] = rows[atom, support[s]]
    solve_lower(factor, vector, size)
    pivot = np.float64(rows[atom, atom])
    for s in range(size):
        factor[size, s] = vector[s]
        pivot -= vector[s] * vector[s]
    return pivot


@kernel
def remove(factor: Vector, size: int, place: int) -> None:
    """Take out row `place`, and rotate the rows below it back into a triangle."""
    for s in range(place, size - 1):
        for t in range(s + 1):
            factor[s, t] = factor[s + 1, t]
        factor[s, s + 1] = 1 / factor[s + 1, s + 1]
    for s in range(place, size - 1):
        inverse = 1 / np.sqrt(factor[s, s] ** 2 + factor[s, s + 1] ** 2)
        cosine, sine = factor[s, s] * inverse, factor[s, s + 1] * inverse
        factor[s, s] = inverse
        for t in range(s + 1, size - 1):
            left, right = factor[t, s], factor[t, s + 1]
            factor[t, s] = cosine * left + sine * right
            factor[t, s + 1] = cosine * right - sine * left
