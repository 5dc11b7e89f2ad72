import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import lfilter, savgol_filter

from tests.project.paths import FPS, bouncing, circle, line
from tests.project.paths import track_of as even_track
from tracker import Estimate, InputError, State
from tracker.project.calibration import Calibration
from tracker.project.motion import measure
from tracker.project.smoothing.noise import running_median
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
    ("text", "metres"),
    [("1m", 1), ("0,5 µm", 5e-7), ("12IN", 0.3048), ("1e2 mm", 0.1), ("3 microns", 3e-6)],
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
    window=st.sampled_from([None, 3, 7, 21]),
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


def test_a_bounce_is_not_smoothed_across():
    for seed in range(5):
        points, velocities, impacts = bouncing(seed)
        noise = np.random.default_rng(seed).normal(0, 0.1, points.shape)
        motion = measure(even_track(points + noise))
        misses = np.hypot(*(motion.velocity - velocities).T)
        assert np.percentile(misses, 95) < 0.01 * np.hypot(*velocities.T).max()
        np.testing.assert_allclose(motion.breaks[np.isfinite(motion.breaks)], impacts, atol=0.017)
        assert np.median(motion.acceleration[:, 1]) == pytest.approx(981, rel=0.01)


@pytest.mark.parametrize(("first", "errors"), [(1, (2.5, -1.25)), (1, (6, -3)), (-3, (-2, 3))])
def test_blurred_frames_beside_an_impact_neither_move_it_nor_make_a_second(first, errors):
    for seed in range(30):
        points, _, impacts = bouncing(seed)
        points = 2 * points + np.random.default_rng(seed).normal(0, 0.2, points.shape)
        blurred = int(impacts[0] * FPS) + 1 + first
        points[blurred : blurred + 2, 1] += errors
        breaks = measure(even_track(points)).breaks
        np.testing.assert_allclose(breaks[np.isfinite(breaks)], impacts, atol=0.6 / FPS)


@given(seed=st.integers(0, 999), frames_a_turn=st.floats(15, 90))
def test_a_circle_keeps_its_speed_to_its_ends(seed, frames_a_turn):
    points = circle(60, FPS / frames_a_turn, 70)
    motion = measure(even_track(points + np.random.default_rng(seed).normal(0, 0.03, (70, 2))))
    speed = 60 * 2 * np.pi * FPS / frames_a_turn
    np.testing.assert_allclose(np.hypot(*motion.velocity.T), speed, rtol=0.03)
    assert np.isnan(motion.breaks).all()


@pytest.mark.parametrize("memory", [0, 0.5, 0.9])
def test_a_slow_noisy_track_is_quieter_than_with_seven_frames(memory):
    noise = lfilter([0.4], [1, -memory], np.random.default_rng(2).normal(size=(400, 2)), axis=0)
    track = even_track(line((0, 0), (0.3, 0), 400) + noise)
    automatic, fixed = (measure(track, window=window) for window in (None, 7))
    assert automatic.velocity.std(axis=0).max() < 0.9 * fixed.velocity.std(axis=0).min()
    assert automatic.acceleration.std() < fixed.acceleration.std()


def test_a_wild_last_point_is_not_extrapolated():
    points = line((0, 0), (4, 0))
    points[-1, 0] += 3
    assert measure(even_track(points)).velocity[:, 0] == pytest.approx(4 * FPS)


def test_a_dart_keeps_the_step_that_a_correction_begins_it_with():
    along = np.clip(np.arange(50) - 19, 0, 6) * 40.0
    motion = measure(even_track(np.outer(along, (1, 0)), jumps=[20]))
    np.testing.assert_allclose(motion.velocity[20:25, 0], 40 * FPS)
    np.testing.assert_allclose(motion.velocity[[18, 26]], 0, atol=1e-6)


@pytest.mark.parametrize(("filmed", "stored"), [(25, 30), (24, 30), (15, 30), (24, 60)])
def test_padded_frames_are_not_measured_and_the_rest_are_timed_as_filmed(filmed, stored):
    pictures = np.floor(np.arange(120) * filmed / stored + 0.01)
    turn = pictures / filmed * 2
    points = 100 * np.column_stack([np.cos(turn), np.sin(turn)])
    speeds = np.hypot(*measure(track_of(np.arange(120) / stored, points)).velocity.T)
    repeated = np.diff(pictures, prepend=-1) == 0
    assert np.isnan(speeds[repeated]).all()
    np.testing.assert_allclose(speeds[~repeated], 200, rtol=0.01)


def test_held_pictures_are_left_out_and_keep_the_times():
    points = line((0, 0), (5, 0))
    points[[11, 24, 50]] -= (5, 0)
    velocity = measure(even_track(points)).velocity[:, 0]
    assert np.isnan(velocity).nonzero()[0].tolist() == [11, 24, 50]
    np.testing.assert_allclose(velocity[np.isfinite(velocity)], 5 * FPS)


@given(seed=st.integers(0, 999))
def test_swinging_stepping_and_wandering_are_not_taken_for_repeats(seed):
    random, frames = np.random.default_rng(seed), np.arange(150)
    turn = 2 * np.pi * frames / random.uniform(6, 30)
    for along in (30 * np.sin(turn), 20 * (turn - np.sin(turn)), random.normal(0, 3, 150).cumsum()):
        assert np.isfinite(measure(even_track(np.outer(along, (1, 0)))).velocity).all()


def test_an_impact_is_placed_rightly_when_the_next_lies_within_reach():
    for first in np.arange(20.1, 21, 0.1):
        impacts, speeds = first + np.array([0, 7.6, 13.2]), np.array([25.0, 18.4, 13.0])
        knots, speeds = np.append(first - 10.6, impacts), np.append(35, speeds)
        flight = knots.searchsorted(frames := np.arange(11.0, 38)) - 1
        since = frames - knots[flight]
        points = np.column_stack([frames, 500 - speeds[flight] * since + 3.3 * since**2])
        points += np.random.default_rng(0).normal(0, 0.3, points.shape)
        breaks = measure(even_track(points)).breaks * FPS + frames[0]
        np.testing.assert_allclose(breaks[np.isfinite(breaks)], impacts, atol=0.1)


def test_a_start_is_found_although_the_moving_box_is_far_noisier():
    right = 0
    for seed in range(20):
        random, track = np.random.default_rng(seed), Track()
        for frame in range(50):
            turn = 0.2 * max(frame - 9.5, 0)
            wobble = random.normal(0, 10 if frame < 22 else 1, 2) * (turn > 0)
            place = 225 * np.exp(1j * turn)
            track.put(frame, frame / FPS, Estimate((place.real, place.imag, *(100 + wobble))))
        speeds = np.hypot(*measure(track).velocity.T) / FPS
        right += speeds[:9].max() < 0.5
    assert right >= 16


def test_seven_frames_of_a_fall_through_air_keep_their_curve():
    frames = np.arange(7)
    across = [0.31, -0.38, -1.21, -1.2, -1.39, -0.43, 0.61]
    points = np.column_stack([across, 31 * frames + 32 * np.exp(-0.45 * frames)])
    velocity = measure(even_track(points)).velocity[:, 1] / FPS
    np.testing.assert_allclose(velocity, 31 - 14.4 * np.exp(-0.45 * frames), atol=1.3)


@given(st.lists(st.integers(0, 9), min_size=9, max_size=40), st.sampled_from([1, 3, 9]))
def test_the_running_median_is_numpys(values, width):
    values = np.array(values, float)
    expected = np.median(np.lib.stride_tricks.sliding_window_view(values, width), axis=1)
    np.testing.assert_array_equal(running_median(values, width), expected)
