"""Dictionary learning: code the signals, fit the atoms to the codes, and repeat.

Every learner takes `atoms`, which is a number of atoms to draw from the signals or a dictionary to
start from, and `coder`, such as `functools.partial(encode_lasso, lam=0.15)`. It returns the atoms
in rows, none longer than 1: without a bound, atoms would grow so that their codes could shrink.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csr_array

from tracker.coding.checks import as_atoms, as_mask, as_rows, check_count, energies_of
from tracker.coding.updates import accumulate, descend_atoms, fit_rank_one, solve_dual
from tracker.coding.vectors import Vector
from tracker.errors import InputError
from tracker.kernels.threads import serial_blas
from tracker.limits import MAX_ATOMS

Coder = Callable[..., csr_array]  # called as coder(signals, atoms), with mask= if there is one
Watcher = Callable[[Vector], object]  # shown the atoms after each round or batch

_FORGETTING = 4  # batch t keeps (1 − 1/t)^this of the past, whose codes came from worse atoms
_TWINS = 0.995  # atoms more alike than this are one atom
_SIGNALS_PER_ATOM = 32  # an atom unused after this many signals for each atom counts as dead


def learn_ksvd(
    signals: ArrayLike,
    atoms: int | ArrayLike,
    coder: Coder,
    *,
    rounds: int = 10,
    mask: ArrayLike | None = None,
    positive: bool = False,
    seed: int = 0,
    watch: Watcher | None = None,
) -> Vector:
    """K-SVD: refit each atom in turn, with its coefficients, to the signals that use it.

    `mask` is False where an entry is missing, and `positive` keeps the atoms non-negative.
    """
    rows = as_rows(signals, "signals")
    observed = as_mask(mask, rows)
    masking: dict[str, Any] = {}
    if observed is not None:
        rows, masking = np.where(observed, rows, 0), {"mask": observed}
    presence = (
        np.empty((0, 0), rows.dtype) if observed is None else observed.astype(rows.dtype, "C")
    )
    check_count(rounds, "rounds")
    found = first_atoms(rows, atoms, positive, seed)
    for remaining in reversed(range(rounds)):
        codes = coder(rows, found, **masking)
        residuals = np.ascontiguousarray(rows - codes @ found)
        if observed is not None:
            residuals *= presence
        users = codes.tocsc()
        fit_rank_one(found, residuals, presence, users.indptr, users.indices, users.data, positive)
        replace_dead(found, uses_of(codes), residuals, positive, twins=remaining > 0)
        if watch:
            watch(found.copy())
    return found


def learn_dual(
    signals: ArrayLike,
    atoms: int | ArrayLike,
    coder: Coder,
    *,
    rounds: int = 10,
    positive: bool = False,
    seed: int = 0,
    watch: Watcher | None = None,
) -> Vector:
    """The paper's method: fit all the atoms exactly in each round, through the Lagrange dual.

    The dual has no place for `positive`, so coordinate descent then solves the same problem.
    """
    rows = as_rows(signals, "signals")
    check_count(rounds, "rounds")
    found = first_atoms(rows, atoms, positive, seed)
    for remaining in reversed(range(rounds)):
        codes = coder(rows, found)
        moments = np.zeros((len(found), len(found))), np.zeros(found.shape)
        accumulate(*moments, codes, rows)
        found = solve_dual(*moments, found, positive).astype(rows.dtype)
        replace_dead(found, uses_of(codes), rows - codes @ found, positive, twins=remaining > 0)
        if watch:
            watch(found.copy())
    return found


def learn_online(
    signals: ArrayLike | Iterable[ArrayLike],
    atoms: int | ArrayLike,
    coder: Coder,
    *,
    rounds: int = 1,
    batch_size: int = 512,
    positive: bool = False,
    seed: int = 0,
    watch: Watcher | None = None,
) -> Vector:
    """Mairal's online method: update the atoms after every `batch_size` signals.

    `signals` is a matrix, which is passed over `rounds` times in random order, or a stream of
    matrices, which is read once. Memory does not grow with the stream.
    """
    check_count(rounds, "rounds")
    check_count(batch_size, "batch_size")
    batches = _rebatched(_chunks(signals, rounds, batch_size, seed), batch_size)
    learner = None
    with serial_blas():
        for batch in batches:
            learner = learner or OnlineState(first_atoms(batch, atoms, positive, seed), positive)
            learner.update(batch, coder)
            if watch:
                watch(learner.atoms.copy())
    if learner is None:
        raise InputError("There are no signals to learn from.")
    return learner.atoms


class OnlineState:
    """The atoms, and all that is kept of past signals: the moments XᵀX and XᵀY."""

    def __init__(self, atoms: Vector, positive: bool) -> None:
        self.atoms, self._positive = atoms, positive
        self._code_moments = np.zeros((len(atoms), len(atoms)), atoms.dtype)
        self._cross_moments = np.zeros_like(atoms)
        self._uses = np.zeros(len(atoms), np.int64)
        self._batches = self._unchecked = 0

    def update(self, batch: Vector, coder: Coder) -> None:
        codes = coder(batch, self.atoms)
        self._batches += 1
        kept = (1 - 1 / self._batches) ** _FORGETTING
        self._code_moments *= kept
        self._cross_moments *= kept
        accumulate(self._code_moments, self._cross_moments, codes, batch)
        descend_atoms(self.atoms, self._code_moments, self._cross_moments, self._positive, True)
        self._uses += uses_of(codes)
        self._unchecked += len(batch)
        if self._unchecked >= _SIGNALS_PER_ATOM * len(self.atoms):
            residuals = batch - codes @ self.atoms
            dead = replace_dead(self.atoms, self._uses, residuals, self._positive, twins=True)
            self._code_moments[dead] = self._code_moments[:, dead] = self._cross_moments[dead] = 0
            self._uses[:] = self._unchecked = 0


def _chunks(signals: Any, rounds: int, size: int, seed: int) -> Iterator[Vector]:
    is_matrix = hasattr(signals, "shape") or not isinstance(signals, Iterable)
    if is_matrix or (isinstance(signals, list | tuple) and signals and np.ndim(signals[0]) < 2):
        rows, random = as_rows(signals, "signals"), np.random.default_rng(seed)
        for _ in range(rounds):
            order = random.permutation(len(rows))
            yield from (rows[order[start : start + size]] for start in range(0, len(rows), size))
    elif rounds > 1:
        raise InputError("A stream can be read only once, so rounds must be 1.")
    else:
        yield from (as_rows(chunk, "signals") for chunk in signals)


def _rebatched(chunks: Iterator[Vector], size: int) -> Iterator[Vector]:
    """The same signals in batches of `size`, however the stream was cut."""
    held = None
    for chunk in chunks:
        held = chunk[:0] if held is None else held
        if chunk.shape[1] != held.shape[1]:
            raise InputError(
                f"The stream's signals had {held.shape[1]} entries, and now have {chunk.shape[1]}."
            )
        held = np.concatenate([held, chunk], dtype=held.dtype)
        while len(held) >= size:
            yield held[:size]
            held = held[size:]
    if held is not None and len(held):
        yield held


def first_atoms(signals: Vector, atoms: int | ArrayLike, positive: bool, seed: int) -> Vector:
    if len(signals) == 0:
        raise InputError("There are no signals to learn from.")
    check_count(seed, "seed", least=0)
    random, usable = np.random.default_rng(seed), np.flatnonzero(energies_of(signals, "signals"))
    if np.isscalar(atoms):
        check_count(atoms, "The number of atoms", most=MAX_ATOMS)
        found = np.zeros((int(atoms), signals.shape[1]), signals.dtype)  # type: ignore[arg-type]
        drawn = random.permutation(usable)[: len(found)]
        found[: len(drawn)] = signals[drawn]
    else:
        found = np.array(as_atoms(atoms, signals), order="C")
    found = unit_rows(found, positive)
    empty = ~found.any(axis=1)
    noise = random.normal(size=found[empty].shape)
    found[empty] = unit_rows(np.abs(noise) if positive else noise)
    return found


def unit_rows(rows: Vector, positive: bool = False) -> Vector:
    rows = np.maximum(rows, 0) if positive else rows
    lengths = np.linalg.norm(rows, axis=1, keepdims=True)
    return rows / np.where(lengths > 0, lengths, 1)


def typical_energy(signals: Vector) -> float:
    """The mean squared length, or 1 if all are blank."""
    return float(energies_of(signals, "signals").mean(dtype=float)) or 1.0


def uses_of(codes: csr_array) -> NDArray[np.int64]:
    return np.bincount(codes.indices, minlength=codes.shape[1])


def replace_dead(
    atoms: Vector, uses: NDArray[np.int64], residuals: Vector, positive: bool, twins: bool
) -> NDArray[np.int64]:
    """Turn unused atoms, and twins if asked, towards what is fitted worst. Return their places."""
    dead = uses == 0
    if twins:
        unit = unit_rows(atoms) * ~dead[:, None]
        dead |= (np.abs(np.tril(unit @ unit.T, -1)) > _TWINS).any(axis=1)
    if not dead.any():
        return np.flatnonzero(dead)
    wanted = np.maximum(residuals, 0) if positive else residuals
    errors = np.einsum("ij,ij->i", wanted, wanted)
    worst = np.argsort(-errors)[: dead.sum()]
    worst = worst[errors[worst] > 0]
    places = np.flatnonzero(dead)[: len(worst)]
    atoms[places] = unit_rows(wanted[worst])
    return places
