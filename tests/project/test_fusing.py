import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tracker.project.runs.fusing import fused
from tracker.track import blank_rows

COUNT = 41
TRUE = np.column_stack([3.0 * np.arange(COUNT), np.full((COUNT, 3), 20.0)])


def run(astray=slice(0), down=100):
    rows = blank_rows(COUNT)
    rows["box"], rows["angle"], rows["confidence"], rows["state"] = TRUE, 0, 0.99, 0
    rows["box"][astray, 1] += down
    return rows


@pytest.mark.parametrize("frame", [5, 20, 35])
def test_a_run_that_strays_in_full_confidence_gives_way_to_one_that_arrives(frame):
    for forward, backward in ((run(slice(frame, None)), run()), (run(), run(slice(frame)))):
        rows = fused(forward, backward)
        np.testing.assert_allclose(rows["box"], TRUE, atol=1e-9)
        assert not rows["state"].any()


def test_where_both_have_lost_it_the_box_goes_straight_and_is_doubtful():
    forward, backward = run(slice(15, None)), run(slice(25), -100)
    forward["state"][15:], backward["state"][:25] = 1, 1
    forward["confidence"][15:], backward["confidence"][:25] = 0.1, 0.1
    rows = fused(forward, backward)
    np.testing.assert_allclose(rows["box"], TRUE, atol=1e-9)
    assert np.flatnonzero(rows["state"]).tolist() == list(range(15, 25))


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.integers(2, 30), st.integers(0, 1000))
def test_any_two_runs_give_whole_boxes_that_end_on_the_corrections(count, seed):
    rng, (forward, backward) = np.random.default_rng(seed), (run()[:count], run()[:count])
    for rows, start in ((forward, 0), (backward, -1)):
        rows["box"], rows["confidence"] = rng.uniform(5, 30, (count, 4)), rng.random(count)
        rows["state"] = rng.integers(0, 3, count)
        rows["state"][start] = 0
    rows = fused(forward, backward)
    assert (rows["box"][[0, -1]] == [forward["box"][0], backward["box"][-1]]).all()
    assert rows["state"][0] == 0
    assert (rows["box"][:, 2:] > 0).all()
