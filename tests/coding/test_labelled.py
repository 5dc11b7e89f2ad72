from functools import partial

import numpy as np
import pytest
from sklearn.datasets import load_digits
from sklearn.linear_model import Ridge
from sklearn.model_selection import train_test_split

from tests.coding.problems import random_problem, unit
from tracker import InputError
from tracker.coding import encode_lasso, fit_classifier, learn_ksvd, learn_label_consistent

LASSO = partial(encode_lasso, lam=0.1, positive=True)


def digits(seed):
    images, labels = load_digits(return_X_y=True)
    return train_test_split(unit(images), labels, test_size=0.3, stratify=labels, random_state=seed)


def test_the_classifier_is_ridge_regression_on_the_codes():
    signals, atoms = random_problem(0, count=60)
    signals, labels = 3 * unit(signals), np.tile(["b", "c", "a"], 20)
    codes = LASSO(signals, atoms).toarray()
    peer = Ridge(0.5 * 3**2, fit_intercept=False).fit(codes, labels[:, None] == ["a", "b", "c"])
    model = fit_classifier(signals, labels, atoms, LASSO, ridge=0.5)
    np.testing.assert_allclose(model.scores(signals), peer.predict(codes), atol=1e-10)
    assert model.predict(signals).tolist() == ["abc"[i] for i in peer.predict(codes).argmax(axis=1)]


@pytest.mark.parametrize(("size", "least"), [(30, 0.94), (100, 0.97)])
def test_digits_are_read_better_than_with_a_plain_dictionary(size, least):
    accuracies = []
    for seed in range(100, 105):
        signals, unseen, labels, answers = digits(seed)
        labelled = learn_label_consistent(signals, labels, size, LASSO)
        plain = fit_classifier(signals, labels, learn_ksvd(signals, size, LASSO, rounds=20), LASSO)
        assert labelled.atoms.shape == plain.atoms.shape
        accuracies.append([(m.predict(unseen) == answers).mean() for m in (labelled, plain)])
    ours, theirs = np.mean(accuracies, axis=0)
    assert ours >= least
    assert ours > theirs


def test_the_scale_of_the_data_changes_nothing():
    signals, unseen, labels, _ = digits(0)
    small = learn_label_consistent(signals, labels, 25, LASSO, rounds=2)
    large = learn_label_consistent(64 * signals, labels, 25, partial(LASSO, lam=6.4), rounds=2)
    np.testing.assert_allclose(small.scores(unseen), large.scores(64 * unseen), atol=1e-8)
    np.testing.assert_allclose(np.linalg.norm(small.atoms, axis=1), np.ones(25))


def test_a_class_may_have_fewer_signals_than_atoms():
    signals = np.eye(3, dtype=np.float32)
    model = learn_label_consistent(signals, ["x", "y", "z"], 10, LASSO)
    assert model.predict(signals).tolist() == ["x", "y", "z"]
    assert model.atoms.dtype == np.float32


@pytest.mark.parametrize(
    ("labels", "atoms", "cause"),
    [
        ([0, 1], 3, "a label for each of the 3"),
        ([0, 1, np.nan], 3, "NaN"),
        (["a", None, "b"], 3, "none missing"),
        ([0, 1, 2], 2, "With 3 classes"),
    ],
)
def test_bad_input_is_named(labels, atoms, cause):
    with pytest.raises(InputError, match=cause):
        learn_label_consistent(np.eye(3), labels, atoms, LASSO)
