import subprocess
import sys
from functools import partial

import numpy as np
import pytest
from sklearn.datasets import load_digits
from sklearn.decomposition import SparseCoder
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Normalizer
from sklearn.utils.estimator_checks import check_estimator

from tests.coding.problems import planted_problem
from tracker import InputError, coding
from tracker.coding.estimators import (
    AnalysisDenoiser,
    CombinedCoder,
    DictionaryLearner,
    LabelConsistentClassifier,
    LassoCoder,
    LayeredLearner,
    OmpCoder,
)

SIGNALS, ATOMS, _ = planted_problem(0, 200, 12, 20, 3, noise=0.01)
LASSO = partial(coding.encode_lasso, lam=0.2)


@pytest.mark.parametrize(
    "estimator",
    [
        LassoCoder(),
        CombinedCoder(),
        OmpCoder(),
        DictionaryLearner(5, rounds=2),
        DictionaryLearner(5, OmpCoder(n_nonzero=2), method="ksvd", rounds=2),
        DictionaryLearner(5, method="dual", rounds=2),
        LayeredLearner(5, base_atoms=3, parts=2, rounds=1),
        LabelConsistentClassifier(12, rounds=2),
        AnalysisDenoiser(),
    ],
    ids=lambda estimator: type(estimator).__name__,
)
def test_scikit_learns_own_checks_pass(estimator):
    results = check_estimator(estimator, on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 40


@pytest.mark.parametrize(
    ("coder", "algorithm"),
    [
        (LassoCoder(ATOMS, lam=0.2), "lasso_lars"),
        (CombinedCoder(ATOMS, lam=0.2, gamma=1), "lasso_lars"),
        (OmpCoder(ATOMS, n_nonzero=3, order_recursive=False), "omp"),
    ],
)
def test_codes_are_scikit_learns(coder, algorithm):
    peer = SparseCoder(
        ATOMS, transform_algorithm=algorithm, transform_alpha=0.2, transform_n_nonzero_coefs=3
    )
    expected = peer.fit_transform(SIGNALS)
    np.testing.assert_allclose(coder.fit_transform(SIGNALS), expected, atol=1e-5)
    sparse = coder.set_params(sparse_output=True).transform(SIGNALS)
    np.testing.assert_allclose(sparse.toarray(), expected, atol=1e-5)
    np.testing.assert_allclose(coder.inverse_transform(sparse), expected @ ATOMS, atol=1e-5)


@pytest.mark.parametrize("method", ["online", "ksvd", "dual"])
def test_a_learner_gives_what_its_function_gives(method):
    model = DictionaryLearner(8, LassoCoder(lam=0.2), method=method, rounds=3, random_state=4)
    atoms = getattr(coding, f"learn_{method}")(SIGNALS, 8, LASSO, rounds=3, seed=4)
    np.testing.assert_array_equal(model.fit(SIGNALS).components_, atoms)
    residuals = SIGNALS - LASSO(SIGNALS, atoms) @ atoms
    assert model.score(SIGNALS) == pytest.approx(-(residuals**2).sum() / 200)


def test_omp_takes_a_tenth_of_the_length_by_default_as_scikit_learn_does():
    signals, atoms, _ = planted_problem(0, 20, 35, 50, 6, noise=0.01)
    codes = OmpCoder(atoms, order_recursive=False).fit_transform(signals)
    np.testing.assert_allclose(codes, SparseCoder(atoms).fit_transform(signals), atol=1e-5)
    assert set(np.count_nonzero(codes, axis=1)) == {3}


@pytest.mark.parametrize("kind", [DictionaryLearner, LabelConsistentClassifier])
def test_a_search_reaches_the_default_coder_and_leaves_the_rest_of_it_alone(kind):
    labels = (SIGNALS[:, 0] > 0).astype(int)
    default = kind(6, rounds=1).fit(SIGNALS, labels).coder_.get_params()
    for key, value in (("lam", 0.3), ("tolerance", 1e-4)):
        search = GridSearchCV(kind(6, rounds=1), {f"coder__{key}": [value]}, cv=2)
        chosen = search.fit(SIGNALS, labels).best_estimator_.coder_
        assert chosen.get_params() == default | {key: value}


def test_the_default_coder_suits_any_scale_of_data():
    small, large = (DictionaryLearner(8).fit_transform(scale * SIGNALS) for scale in (1, 256))
    assert 0 < np.count_nonzero(small) < small.size
    np.testing.assert_allclose(256 * small, large, atol=1e-8)


def test_partial_fits_are_a_stream():
    model, batches = DictionaryLearner(8, LassoCoder(lam=0.2)), np.split(SIGNALS, 4)
    for batch in batches:
        model.partial_fit(batch)
    expected = coding.learn_online(iter(batches), 8, LASSO, batch_size=50)
    np.testing.assert_array_equal(model.components_, expected)


@pytest.mark.parametrize(
    "steps",
    [
        [DictionaryLearner(50, LassoCoder(positive=True), rounds=3), RidgeClassifier()],
        [LabelConsistentClassifier(50, LassoCoder(positive=True), rounds=3)],
    ],
    ids=["learner", "classifier"],
)
def test_a_grid_search_reaches_the_coder_through_a_pipeline(steps):
    pipeline = make_pipeline(Normalizer(), *steps)
    setting = f"{pipeline.steps[1][0]}__coder__lam"
    search = GridSearchCV(pipeline, {setting: [5, 0.1]}, cv=2).fit(*load_digits(return_X_y=True))
    assert search.best_params_ == {setting: 0.1}  # 5 leaves every code empty
    assert search.best_score_ > 0.85


@pytest.mark.parametrize(
    ("estimator", "cause"),
    [
        (LassoCoder(ATOMS, lam=-1), "lam"),
        (LassoCoder(ATOMS.T), "both go in rows"),
        (OmpCoder(ATOMS, n_nonzero=0), "n_nonzero"),
        (DictionaryLearner(method="svd"), "online, ksvd, dual"),
        (DictionaryLearner(coder=LASSO), "must be a LassoCoder"),
        (AnalysisDenoiser(np.eye(3)), "as many columns"),
    ],
)
def test_a_bad_setting_is_named_on_fitting(estimator, cause):
    with pytest.raises(InputError, match=cause):
        estimator.fit(SIGNALS)


def test_the_functions_need_no_scikit_learn():
    program = "import sys; sys.modules['sklearn'] = None; from tracker.coding import *"
    subprocess.run([sys.executable, "-c", program], check=True)
