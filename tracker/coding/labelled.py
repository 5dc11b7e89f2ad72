"""Dictionaries for classification: label-consistent K-SVD (Jiang, Lin and Davis, 2011).

Each atom belongs to a class. A code must rebuild its signal and also, through a linear map, mark
the atoms of the signal's class. That is plain dictionary learning on signals lengthened by the
marks. Since all signals of a class have the same marks, one entry for each class holds them, and
the method's two label terms, for the marks and for the classifier, become one.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.linalg import solve

from tracker.coding.checks import as_atoms, as_rows, check_count, check_number
from tracker.coding.learning import Coder, learn_ksvd, typical_energy, unit_rows
from tracker.coding.vectors import Indices, Vector
from tracker.errors import InputError
from tracker.limits import MAX_ATOMS


@dataclass(frozen=True, eq=False)
class CodeClassifier:
    """A dictionary, and a linear map from its codes to a score for each class."""

    atoms: Vector
    coder: Coder
    weights: Vector  # (atoms, classes)
    classes: NDArray

    def scores(self, signals: ArrayLike) -> Vector:
        return self.coder(signals, self.atoms) @ self.weights

    def predict(self, signals: ArrayLike) -> NDArray:
        return self.classes[self.scores(signals).argmax(axis=1)]


def fit_classifier(
    signals: ArrayLike, labels: ArrayLike, atoms: ArrayLike, coder: Coder, *, ridge: float = 0.01
) -> CodeClassifier:
    """Ridge regression from the codes over any `atoms` to the classes.

    `ridge` is relative to the signals' mean squared length, so it suits any scale of data.
    """
    rows = as_rows(signals, "signals")
    classes, members = _classes_of(labels, rows)
    check_number(ridge, "ridge", least=1e-9)
    found = as_atoms(atoms, rows)
    codes = coder(rows, found).astype(float)
    moments = (codes.T @ codes).toarray() + ridge * typical_energy(rows) * np.eye(len(found))
    weights = solve(moments, codes.T @ np.eye(len(classes))[members], assume_a="pos")
    return CodeClassifier(found, coder, weights, classes)


def learn_label_consistent(
    signals: ArrayLike,
    labels: ArrayLike,
    atoms: int,
    coder: Coder,
    *,
    consistency: float = 1.0,
    ridge: float = 0.01,
    rounds: int = 10,
    positive: bool = False,
    seed: int = 0,
) -> CodeClassifier:
    """Learn so many `atoms`, shared evenly among the classes, and the classifier on their codes.

    `consistency` weighs a label against a signal of typical length. See `fit_classifier` for
    `ridge`, and `learn_ksvd` for the rest.
    """
    rows = as_rows(signals, "signals")
    classes, members = _classes_of(labels, rows)
    check_count(atoms, f"With {len(classes)} classes, the number of atoms", len(classes), MAX_ATOMS)
    check_number(consistency, "consistency")
    check_number(ridge, "ridge", least=1e-9)
    marks = np.eye(len(classes))[members] * np.sqrt(consistency * typical_energy(rows))
    marked = np.hstack([rows, marks], dtype=rows.dtype)

    def learn(examples: Vector, start: int | Vector) -> Vector:
        return learn_ksvd(examples, start, coder, rounds=rounds, positive=positive, seed=seed)

    shares = np.bincount(np.arange(atoms) % len(classes))
    start = np.vstack([learn(marked[members == c], share) for c, share in enumerate(shares)])
    found = unit_rows(learn(marked, start)[:, : rows.shape[1]])
    # A new signal comes without marks, so the classifier is fitted to codes made without them.
    return fit_classifier(rows, labels, found, coder, ridge=ridge)


def _classes_of(labels: ArrayLike, signals: Vector) -> tuple[NDArray, Indices]:
    """The distinct labels, and each signal's place among them."""
    given = np.asarray(labels)
    if given.shape != (len(signals),):
        raise InputError(
            f"There must be a label for each of the {len(signals)} signals, "
            f"but the labels' shape is {given.shape}."
        )
    if len(given) == 0:
        raise InputError("There are no signals to learn from.")
    if (given != given).any():
        raise InputError("The labels hold NaN; leave out the signals that have no label.")
    try:
        return np.unique(given, return_inverse=True)
    except TypeError:
        raise InputError("The labels must be all numbers or all text, with none missing.") from None
