import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tracker.evaluation.datasets import rules
from tracker.evaluation.metrics import Presence, bootstrap_interval, over_runs, score

TRUTH = np.tile([10.0, 10, 20, 10], (10, 1))
boxes = st.tuples(st.integers(-9, 60), st.integers(-9, 60), st.integers(1, 40), st.integers(1, 40))


def test_a_perfect_result():
    scores = score(TRUTH, TRUTH)
    assert (scores.auc, scores.precision) == (pytest.approx(20 / 21), 1)
    assert (scores.mean_error, scores.std_error, scores.norm_precision_auc) == (0, 0, 1)


def test_errors_worked_by_hand():
    found = TRUTH[:4] + np.array([[99, 0, 0, 0], [4, 0, 0, 0], [0, 3, 0, 0], [12, 16, 0, 0]])
    scores = score(found, TRUTH[:4])
    assert scores.mean_error == pytest.approx(np.mean([0, 4, 3, 20]))
    assert scores.std_error == pytest.approx(np.std([0, 4, 3, 20]))
    assert scores.precision == 1  # 20 px is a hit
    assert scores.norm_precision == 0.5  # 4/20 is, 3/10 is not
    assert scores.ao == pytest.approx((1 + 160 / 240 + 140 / 260) / 4)


def test_absent_frames_by_each_rule():
    truth = TRUTH.copy()
    truth[3:5] = np.nan
    assert score(TRUTH, truth).auc == pytest.approx(20 / 21)
    uav = score(TRUTH + np.array([0, 90, 0, 0]), truth, rules.UAV123)
    assert (uav.precision, uav.auc) == (0.3, pytest.approx(0.1 * 20 / 21))
    lasot = score(TRUTH, truth, rules.LASOT)
    assert (lasot.precision, lasot.auc) == (0.8, pytest.approx(0.8 * 20 / 21))


def test_an_empty_answer_is_a_miss_except_that_lasot_repeats_the_last():
    found = TRUTH + np.array([3, 0, 0, 0])
    found[5:] = np.nan
    assert score(found, TRUTH).precision == 0.5
    assert score(found, TRUTH).mean_error == pytest.approx(2.7)
    assert score(found, TRUTH, rules.LASOT).precision == 1


def test_lasot_voids_truth_that_reaches_zero():
    truth = TRUTH.copy()
    truth[9, 0] = -1  # 0 in the file
    found = truth + np.outer(np.arange(10) == 9, [100, 0, 0, 0])
    assert score(found, truth, rules.LASOT).precision == 1
    assert score(truth, truth, rules.LASOT).sr50 == 0.9


@given(st.lists(st.tuples(boxes, boxes), min_size=1, max_size=12))
def test_curves_agree_with_counting_pixels(pairs):
    def pixels(box):
        return {(box[0] + i, box[1] + j) for i in range(box[2]) for j in range(box[3])}

    found, truth = zip(*pairs, strict=True)
    areas = [(pixels(a), pixels(b)) for a, b in pairs[1:]]
    overlaps = [1, *(len(a & b) / len(a | b) for a, b in areas)]
    expected = [np.mean([each > t for each in overlaps]) for t in np.linspace(0, 1, 21)]
    assert score(found, truth).success_curve == pytest.approx(expected)


def test_runs_of_a_sequence_pool_their_frames():
    hit, missed = score(TRUTH, TRUTH), score(TRUTH[:5] + 100, TRUTH[:5])
    assert over_runs([hit, missed]).precision == pytest.approx(11 / 15)


def test_bootstrap_interval_matches_the_normal_approximation():
    values = np.random.default_rng(1).uniform(size=400)
    margin = 1.96 * values.std() / 20
    low, high = bootstrap_interval(values, np.ones(400))
    assert (low, high) == pytest.approx((values.mean() - margin, values.mean() + margin), abs=3e-3)
    assert math.isnan(bootstrap_interval(values[:1], np.ones(1))[0])


def test_presence():
    truth = TRUTH.copy()
    truth[:4] = np.nan
    presence = Presence.of(np.array([0, 0, 0, 1, 1, 1, 1, 0, 0, 0], dtype=bool), truth)
    assert (presence.absent_recall, presence.present_recall) == (0.75, 0.5)
