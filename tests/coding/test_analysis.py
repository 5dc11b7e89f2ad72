import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import lsq_linear
from scipy.sparse import coo_matrix
from sklearn.linear_model import LassoLars

from tests.coding.problems import seeds
from tracker import InputError
from tracker.coding import ConvergenceWarning, differences, recover_analysis

pytestmark = pytest.mark.filterwarnings("error::tracker.coding.ConvergenceWarning")


@pytest.mark.parametrize("shape", [(40,), (12, 17), (5, 6, 4), (1, 9)])
def test_total_variation_is_scikit_images(shape):
    restoration = pytest.importorskip("skimage.restoration")
    random = np.random.default_rng(0)
    image = (np.indices(shape).sum(axis=0) > 6) + random.normal(scale=0.2, size=shape)
    peer = restoration.denoise_tv_chambolle(image, weight=0.15, eps=0, max_num_iter=5000)
    found = recover_analysis(
        image.reshape(1, -1), differences(shape), 0.15, group=len(shape), tolerance=1e-8
    )
    np.testing.assert_allclose(found.reshape(shape), peer, atol=5e-4)


def test_differences_run_along_each_axis_in_turn():
    image = np.array([[1, 2, 4], [8, 16, 32]])
    down, across = (differences(image.shape) @ image.ravel()).reshape(2, 3, 2).transpose(2, 0, 1)
    assert down.tolist() == [[7, 14, 28], [0, 0, 0]]
    assert across.tolist() == [[1, 2, 0], [8, 16, 0]]


@given(seeds, st.integers(1, 20), st.floats(0.01, 3), st.sampled_from([1e-6, 1, 1e6]))
def test_any_operator_at_any_scale_comes_within_the_tolerance(seed, filters, lam, scale):
    random = np.random.default_rng(seed)
    signal, operator = random.normal(size=10), random.normal(size=(filters, 10))
    best = signal - operator.T @ lsq_linear(operator.T, signal, (-lam, lam), "bvls", tol=1e-14).x
    found = recover_analysis([signal * scale], operator / scale, lam * scale**2)[0] / scale
    least, reached = (
        ((x - signal) ** 2).sum() / 2 + lam * abs(operator @ x).sum() for x in (best, found)
    )
    assert reached == pytest.approx(least, rel=1.001e-4)


@given(seeds)
def test_with_an_inverse_and_missing_entries_it_is_the_lasso(seed):
    random = np.random.default_rng(seed)
    signal, operator = random.normal(size=10), np.eye(10) + random.normal(size=(10, 10)) / 10
    seen, atoms = random.permutation(10) < 7, np.linalg.inv(operator)
    peer = LassoLars(0.3 / 7, fit_intercept=False).fit(atoms[seen], signal[seen])
    holed = np.where(seen, signal, np.nan)
    found = recover_analysis([holed], coo_matrix(operator), 0.3, mask=[seen], tolerance=1e-9)
    np.testing.assert_allclose(found[0], atoms @ peer.coef_, atol=1e-4)


@pytest.mark.parametrize("bend", [0, 2])
def test_straight_pieces_are_recovered_from_half_their_entries(bend):
    places = np.arange(60.0)
    truth = 100 + places - bend * np.maximum(places - 30, 0)
    seen = np.random.default_rng(0).random(60) < 0.5
    seen[30] = True
    curvature = np.diff(np.eye(60), 2, axis=0)
    found = recover_analysis([np.where(seen, truth, np.nan)], curvature, 0.01, mask=[seen])
    np.testing.assert_allclose(found[0], truth, atol=0.01)


def test_rows_are_separate_float32_stays_and_the_input_is_kept():
    signals = np.asfortranarray(np.random.default_rng(0).normal(size=(4, 9)), np.float32)
    signals[1], signals[2] = 0, 5
    kept = signals.copy()
    found = recover_analysis(signals, differences(9), 0.5, workers=2)
    assert found.dtype == np.float32
    np.testing.assert_array_equal(found[1:3], kept[1:3])
    np.testing.assert_array_equal(found[3:], recover_analysis(signals[3:], differences(9), 0.5))
    np.testing.assert_array_equal(signals, kept)
    np.testing.assert_array_equal(recover_analysis(signals, differences(9), 0), kept)


def test_stopping_short_names_the_signals():
    with pytest.warns(ConvergenceWarning) as caught:
        recover_analysis([[1, 1, 1], [0, 5, 1]], differences(3), 1, max_iterations=1)
    assert caught[0].message.signals.tolist() == [1]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"signals": [[1, np.nan, 2]]}, "NaN"),
        ({"operator": np.ones((2, 4))}, "as many columns"),
        ({"operator": np.full((2, 3), np.inf)}, "finite"),
        ({"group": 2}, "groups of 2"),
        ({"lam": -1}, "lam"),
        ({"mask": [True]}, "mask's shape"),
    ],
)
def test_bad_input_is_named(change, cause):
    with pytest.raises(InputError, match=cause):
        recover_analysis(**{"signals": [[1, 2, 3]], "operator": differences(3), "lam": 1, **change})
