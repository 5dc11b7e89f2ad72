"""The Gram matrix G = DᵀD as the kernels see it.

A solver reads all of the diagonal but only the rows of the atoms that it picks. So where the whole
matrix would be wasted, because there are few signals or each has its own mask, rows are computed
when they are first asked for.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.extending import overload
from numpy.typing import NDArray

from tracker.coding.vectors import Vector, subtract_rows
from tracker.kernels.jit import inline, kernel


class Gram(NamedTuple):
    rows: Vector  # (atoms, atoms); a row means nothing until it is ready
    ready: NDArray[np.bool_]
    weights: Vector  # the diagonal
    columns: Vector  # the dictionary, with an atom in each column
    observed: NDArray[np.bool_]  # the entries of the signal that count


@kernel
def _compute_row(row: Vector, columns: Vector, observed: NDArray[np.bool_], atom: int) -> None:
    entries, factors, size = np.empty(len(observed), np.int64), np.empty(len(observed)), 0
    for i in range(len(observed)):
        entries[size], factors[size] = i, -columns[i, atom]
        size += int(observed[i])
    subtract_rows(row, np.zeros_like(row), columns, entries, factors, size)


@inline
def prepare_row(gram: Gram, atom: int) -> None:
    if not gram.ready[atom]:
        _compute_row(gram.rows[atom], gram.columns, gram.observed, atom)
        gram.ready[atom] = True


def weight_of(gram: Gram | Vector, atom: int) -> float:
    """G[atom, atom] of a `Gram` or a plain matrix. It exists only in kernels."""
    raise TypeError("weight_of can be called only from a kernel")


def row_of(gram: Gram | Vector, atom: int) -> Vector:
    """G[atom] of a `Gram` or a plain matrix. It exists only in kernels."""
    raise TypeError("row_of can be called only from a kernel")


@overload(weight_of)
def _weight_of(gram: Any, atom: Any) -> Callable[..., Any]:
    def of_matrix(gram: Any, atom: Any) -> Any:
        return gram[atom, atom]

    def of_gram(gram: Any, atom: Any) -> Any:
        return gram.weights[atom]

    return of_matrix if isinstance(gram, types.Array) else of_gram


@overload(row_of)
def _row_of(gram: Any, atom: Any) -> Callable[..., Any]:
    def of_matrix(gram: Any, atom: Any) -> Any:
        return gram[atom]

    def of_gram(gram: Any, atom: Any) -> Any:
        prepare_row(gram, atom)
        return gram.rows[atom]

    return of_matrix if isinstance(gram, types.Array) else of_gram
