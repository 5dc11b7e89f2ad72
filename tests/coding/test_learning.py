import tracemalloc
from functools import partial

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.sparse import csr_array

from tests.coding.problems import planted_problem, share_found
from tracker import InputError
from tracker.coding import (
    encode_combined,
    encode_lasso,
    encode_omp,
    learn_dual,
    learn_ksvd,
    learn_online,
)

OMP = partial(encode_omp, n_nonzero=3)
LASSO = partial(encode_lasso, lam=0.2)
COMBINED = partial(encode_combined, lam=0.1)
LEARNERS = {"dual": learn_dual, "ksvd": learn_ksvd, "online": learn_online}
every_learner = pytest.mark.parametrize("learn", LEARNERS.values(), ids=LEARNERS)


@every_learner
@pytest.mark.parametrize("coder", [OMP, LASSO, COMBINED], ids=["omp", "lasso", "combined"])
def test_planted_atoms_are_found_with_any_coder(learn, coder):
    signals, truth, _ = planted_problem(0, 1500, 20, 30, 3, noise=0.01)
    atoms = learn(signals, 30, coder, rounds=30)
    assert share_found(atoms, truth) >= 0.9
    assert np.linalg.norm(atoms, axis=1).max() <= 1 + 1e-9


@pytest.mark.parametrize("positive", [False, True])
def test_the_dual_finds_the_constrained_optimum(positive):
    random = np.random.default_rng(0)
    signals, codes = random.normal(size=(30, 4)), random.normal(size=(30, 5)) * [1, 1, 0.1, 0.1, 3]
    peer = minimize(
        lambda flat: ((signals - codes @ flat.reshape(5, 4)) ** 2).sum(),
        np.full(20, 0.1),
        bounds=[(0 if positive else None, None)] * 20,
        constraints={"type": "ineq", "fun": lambda flat: 1 - (flat.reshape(5, 4) ** 2).sum(axis=1)},
        options={"ftol": 1e-12, "maxiter": 500},
    )
    atoms = learn_dual(signals, 5, lambda *_: csr_array(codes), rounds=1, positive=positive)
    np.testing.assert_allclose(atoms, peer.x.reshape(5, 4), atol=1e-4)
    lengths = np.linalg.norm(atoms, axis=1)
    assert lengths.min() < 0.9 < lengths.max()  # the bound holds some atoms back and not others


def test_ksvd_with_one_atom_is_the_first_singular_vector():
    signals = np.random.default_rng(0).normal(size=(50, 5)) * [3, 1, 1, 1, 1]
    atom = learn_ksvd(signals, 1, partial(encode_omp, n_nonzero=1), rounds=30)[0]
    assert abs(atom @ np.linalg.svd(signals)[2][0]) == pytest.approx(1)


def test_ksvd_learns_through_missing_entries():
    signals, truth, _ = planted_problem(0, 3000, 20, 30, 3)
    mask = np.random.default_rng(0).random(signals.shape) < 0.75
    atoms = learn_ksvd(np.where(mask, signals, np.nan), 30, OMP, mask=mask, rounds=30)
    assert share_found(atoms, truth) >= 0.9


@every_learner
def test_non_negative_parts_are_found(learn):
    random = np.random.default_rng(0)
    truth = np.kron(np.eye(8), np.full(4, 0.5))
    signals = (random.random((1500, 8)) * (random.random((1500, 8)) < 0.3)) @ truth
    atoms = learn(signals, 8, partial(LASSO, positive=True), positive=True, rounds=20)
    assert atoms.min() >= 0
    assert share_found(atoms, truth) == 1


@every_learner
def test_dead_and_twin_atoms_are_replaced(learn):
    signals, truth, _ = planted_problem(0, 1000, 20, 10, 2)
    useless = np.eye(1, 21, 20)
    start = np.vstack([np.pad(truth[[0, 0, 1, 2, 3, 4, 5, 6]], ((0, 0), (0, 1))), useless, useless])
    kept = start.copy()
    atoms = learn(np.pad(signals, ((0, 0), (0, 1))), start, LASSO, rounds=15)
    assert share_found(atoms[:, :20], truth) >= 0.9  # the start had 0.7
    assert not atoms[:, 20].any()
    assert np.abs(np.tril(atoms @ atoms.T, -1)).max() < 0.99
    np.testing.assert_array_equal(start, kept)


@every_learner
def test_a_seed_repeats_and_float32_stays(learn):
    signals = planted_problem(0, 100, 8, 10, 2)[0].astype(np.float32)
    shown = []
    atoms = learn(signals, 120, LASSO, rounds=2, watch=shown.append)
    assert (atoms.shape, atoms.dtype) == ((120, 8), np.float32)
    np.testing.assert_array_equal(atoms, shown[-1])
    np.testing.assert_array_equal(atoms, learn(signals, 120, LASSO, rounds=2))
    assert not np.array_equal(atoms, learn(signals, 120, LASSO, rounds=2, seed=1))


def test_how_a_stream_is_cut_changes_nothing():
    signals = planted_problem(0, 2000, 8, 10, 2)[0]
    few, many = (learn_online(iter(np.array_split(signals, n)), 10, LASSO) for n in (3, 700))
    np.testing.assert_array_equal(few, many)


def test_memory_does_not_grow_with_the_stream():
    def peak(chunks):
        random = np.random.default_rng(0)
        tracemalloc.start()
        learn_online((random.normal(size=(500, 16)) for _ in range(chunks)), 16, OMP)
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    peak(2)
    assert peak(200) < 1.5 * peak(10)


@every_learner
@pytest.mark.parametrize(
    ("signals", "atoms", "cause"),
    [
        (np.zeros((0, 4)), 3, "no signals"),
        (np.full((5, 4), np.nan), 3, "NaN"),
        (np.ones(4), 3, "one in each row"),
        (np.ones((5, 4)), 0, "number of atoms"),
        (np.ones((5, 4)), np.ones((3, 5)), "4 entries"),
    ],
)
def test_bad_input_is_named(learn, signals, atoms, cause):
    with pytest.raises(InputError, match=cause):
        learn(signals, atoms, LASSO)


def test_a_stream_must_keep_its_width_and_is_read_once():
    with pytest.raises(InputError, match="now have 5"):
        learn_online([np.ones((2, 4)), np.ones((2, 5))], 3, LASSO)
    with pytest.raises(InputError, match="only once"):
        learn_online(iter([np.ones((2, 4))]), 3, LASSO, rounds=2)
