"""Layered dictionaries, y ≈ D₁D₂a: each atom is itself a mixture of a few base atoms.

Two dense layers would be one, and could be factored in endless ways. With D₂ sparse, the layers
can be told apart, and hold far fewer numbers than their product (Rubinstein et al., 2010).
"""

from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array

from tracker.coding.checks import as_rows, check_count
from tracker.coding.lasso import encode_lasso
from tracker.coding.learning import Coder, learn_ksvd, replace_dead, unit_rows, uses_of
from tracker.coding.omp import encode_omp
from tracker.coding.updates import accumulate, descend_atoms
from tracker.coding.vectors import Vector
from tracker.kernels.threads import serial_blas
from tracker.limits import MAX_ATOMS

_SPELL = 5  # rounds in layered form, and then as free atoms, which lets them leave poor optima
_BASE_ROUNDS = 50  # the atoms are few, so rounds on them cost little
_BASE_PENALTY = 0.1  # of a typical part; from so few examples, the lasso finds what OMP misses


class Layers(NamedTuple):
    base: Vector  # D₁: (base atoms, length)
    mixtures: csr_array  # D₂: (atoms, base atoms)

    @property
    def atoms(self) -> Vector:
        """The product, which any coder takes."""
        return self.mixtures @ self.base


def learn_layered(
    signals: ArrayLike,
    atoms: int | ArrayLike,
    coder: Coder,
    *,
    base_atoms: int,
    parts: int,
    rounds: int = 20,
    seed: int = 0,
) -> Layers:
    """Learn `atoms` that each mix at most `parts` of `base_atoms` shared ones.

    It learns one layer, then the base from that layer's atoms, and then refines both on the
    signals. See `learn_ksvd` for the other arguments.
    """
    rows = as_rows(signals, "signals")
    check_count(base_atoms, "base_atoms", most=MAX_ATOMS)
    check_count(parts, "parts", most=base_atoms)
    mix = partial(encode_omp, n_nonzero=parts)
    lasso = partial(encode_lasso, lam=_BASE_PENALTY / np.sqrt(parts))

    def factor(free: Vector, start: int | Vector) -> tuple[Vector, Vector]:
        base = learn_ksvd(free, start, lasso, rounds=_BASE_ROUNDS, seed=seed)
        return unit_rows(mix(free, base) @ base), base

    with serial_blas():
        found, base = factor(learn_ksvd(rows, atoms, coder, rounds=rounds, seed=seed), base_atoms)
        for remaining in reversed(range(rounds)):
            codes = coder(rows, found)
            code_moments = np.zeros((len(found), len(found)), rows.dtype)
            cross_moments = np.zeros_like(found)
            accumulate(code_moments, cross_moments, codes, rows)
            mixtures = _fit_mixtures(found, base, code_moments, cross_moments, mix)
            # To the base, the signals' codes are codes @ mixtures.
            moments = mixtures.T @ code_moments @ mixtures, mixtures.T @ cross_moments
            descend_atoms(base, *moments, False, True)
            found = mixtures @ base
            if remaining and remaining % _SPELL == 0:
                found, base = factor(learn_ksvd(rows, found, coder, rounds=_SPELL, seed=seed), base)
            elif remaining:
                replace_dead(found, uses_of(codes), rows - codes @ found, False, twins=True)
                found = unit_rows(found)
    lengths = np.linalg.norm(found, axis=1, keepdims=True)
    return Layers(base, csr_array(mixtures / np.where(lengths > 0, lengths, 1)))


def _fit_mixtures(
    atoms: Vector, base: Vector, code_moments: Vector, cross_moments: Vector, mix: Coder
) -> Vector:
    """Move each atom in turn to the mixture nearest its best free value. Return the mixtures."""
    mixtures = np.zeros((len(atoms), len(base)), atoms.dtype)
    for j, usage in enumerate(code_moments.diagonal()):
        best = atoms[j] + (cross_moments[j] - code_moments[j] @ atoms) / (usage or 1)
        mixture = mix(best[None], base)
        mixtures[j, mixture.indices] = mixture.data
        atoms[j] = mixtures[j] @ base
    return mixtures
