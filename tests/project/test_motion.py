import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import savgol_filter

from tracker import Estimate, InputError, State
from tracker.project.calibration import Calibration
from tracker.project.motion import measure
from tracker.project.units import parse_length
from tracker.track import Track


def track_of(times, points, states=None):
    track = Track()
    for index, (time, (x, y)) in enumerate(zip(times, points, strict=True)):
        state = (states or {}).get(index, State.TRACKING)
        if state:
            track.put(index, time, Estimate((x - 5, y - 3, 10, 6), state=state))
    return track


def test_metres_count_from_the_origin_with_y_up():
    calibration = Calibration.parse("100,200,130,240,25 cm")
    np.testing.assert_allclose(calibration.to_metres([110, 180]), [0.05, 0.1])
    moved = Calibration((100, 200), (130, 240), 0.25, origin=(0, 0))
    np.testing.assert_allclose(moved.to_metres([[10, 20]]), [[0.05, -0.1]])


@pytest.mark.parametrize(
    ("text", "metres"), [("1m", 1), ("0,5 µm", 5e-7), ("12IN", 0.3048), ("1e2 mm", 0.1)]
)
def test_lengths(text, metres):
    assert parse_length(text) == pytest.approx(metres)


@pytest.mark.parametrize(
    "text", ["0,0,9,0,1", "0,0,9,0,1px", "0,0,9,0,0m", "5,5,5,5,1m", "0,0,9,1m", "nan,0,9,0,1m"]
)
def test_scales_that_mean_nothing_are_refused(text):
    with pytest.raises(InputError):
        Calibration.parse(text)


@given(
    steps=st.lists(st.floats(0.01, 0.08), min_size=3, max_size=30),
    window=st.sampled_from([3, 7, 21]),
)
def test_free_fall_is_exact_at_any_uneven_times(steps, window):
    times = 1000 + np.cumsum(steps)
    since = times - 1000
    points = np.transpose([200 * since, 100 * 9.81 / 2 * since**2])
    motion = measure(track_of(times, points), Calibration((0, 0), (100, 0), 1.0), window)
    np.testing.assert_allclose(motion.velocity.T, [[2] * len(times), -9.81 * since], atol=1e-6)
    np.testing.assert_allclose(motion.acceleration, [[0, -9.81]] * len(times), atol=1e-5)


def test_even_steps_match_savitzky_and_golay():
    points = np.random.default_rng(0).normal(size=(50, 2))
    motion = measure(track_of(np.arange(50) / 30, points), window=9)
    for order, found in ((1, motion.velocity), (2, motion.acceleration)):
        np.testing.assert_allclose(found, savgol_filter(points, 9, 2, order, 1 / 30, 0), atol=1e-8)


@pytest.mark.parametrize("state", [State.OCCLUDED, State.LOST, None])
def test_smoothing_never_bridges_a_gap(state):
    points = [(0, 0)] * 6 + [(500, 0)] * 5 + [(900, 0), (901, 0), (0, 0), (7, 7)]
    motion = measure(track_of(range(15), points, dict.fromkeys([5, 10, 13], state)))
    nan = np.nan
    expected = [0, 0, 0, 0, 0, nan, 0, 0, 0, 0, nan, 1, 1, nan, nan]
    np.testing.assert_allclose(motion.velocity[:, 0], expected, atol=1e-9)
    assert np.isnan(motion.acceleration[10:]).all()
    assert np.isnan(motion.position[5]).all()


def test_a_pause_in_the_recording_is_a_gap():
    motion = measure(track_of([0, 1, 2, 3, 60, 61, 62], [(0, 0)] * 4 + [(99, 99)] * 3))
    np.testing.assert_allclose(motion.velocity, 0, atol=1e-9)


def test_without_times_there_are_only_positions():
    motion = measure(track_of([None] * 5, [(1, 2)] * 5))
    assert motion.position.tolist() == [[1, 2]] * 5
    assert np.isnan(motion.velocity).all()
    assert measure(Track()).velocity.shape == (0, 2)
    with pytest.raises(InputError, match="odd"):
        measure(Track(), window=4)


def test_the_tossed_balls_centroids_give_gravity(real_data):
    rows = np.loadtxt(real_data / "videos/BallTossOut.mov.truth.csv", delimiter=",", skiprows=1)
    track = track_of(rows[:, 1], rows[:, 2:4] + rows[:, 4:] / 2)
    motion = measure(track, Calibration.parse("284,47,288,446,1m"))
    assert np.median(motion.acceleration[:, 1]) == pytest.approx(-10, abs=0.3)
