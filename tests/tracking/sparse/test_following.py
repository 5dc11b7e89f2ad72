"""The default tracker measures position, size and angle."""

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tracker
from tests.tracking.scenes import boxes_of
from tests.tracking.sparse.stage import badge, filmed, landscape, paste, states_of
from tracker.boxes import centre_errors, overlaps

GROUND, TARGET = landscape(), badge()


def test_it_is_the_default():
    assert type(tracker.create()) is type(tracker.create("sparse"))


@settings(max_examples=8)
@given(st.floats(-4, 4), st.floats(-3, 3), st.floats(20, 90), st.integers(0, 99))
def test_steady_motion_is_measured_to_a_fraction_of_the_target(dx, dy, width, seed):
    shots = (paste(GROUND, badge(seed), 240 + dx * n, 160 + dy * n, width) for n in range(30))
    estimates, truth = filmed(shots)
    assert centre_errors(boxes_of(estimates), truth).max() < 0.03 * width
    assert states_of(estimates) == {"tracking"}


def test_a_still_target_does_not_creep():
    estimates, truth = filmed([paste(GROUND, TARGET, 200, 150)] * 600)
    assert np.abs(boxes_of(estimates) - truth).max() < 1
    assert abs(estimates[-1].angle) < 2


@pytest.mark.parametrize("widths", [(25, 200), (200, 25)])
def test_an_eightfold_change_of_size_is_followed(widths):
    shots = (paste(GROUND, TARGET, 240, 160, width) for width in np.geomspace(*widths, 100))
    estimates, truth = filmed(shots)
    assert overlaps(boxes_of(estimates), truth).min() > 0.8


@pytest.mark.parametrize("step", [1.0, -5.0])
def test_the_angle_is_counter_clockwise_and_holds_when_the_turning_stops(step):
    angles = step * np.minimum(np.arange(140), 80)
    estimates, _ = filmed(paste(GROUND, TARGET, 240, 160, 50, angle) for angle in angles)
    errors = np.abs([estimate.angle for estimate in estimates] - angles)
    assert errors.max() < 8
    assert errors[-20:].max() < 3


def test_a_sudden_change_of_light_is_no_cause_for_doubt():
    shots = [paste(GROUND, TARGET, 150 + 2 * n, 160) for n in range(50)]
    shots[25:] = [(frame // 3, box) for frame, box in shots[25:]]
    estimates, truth = filmed(shots, noise=1)
    assert overlaps(boxes_of(estimates), truth).min() > 0.8
    assert states_of(estimates) == {"tracking"}


def test_a_rigid_target_keeps_its_box_past_a_post():
    shots = [paste(GROUND, TARGET, 100 + 2 * n, 160, 50) for n in range(120)]
    for frame, _ in shots:
        frame[:, 220:236] = landscape(seed=7)[:, :16]
    estimates, truth = filmed(shots)
    assert overlaps(boxes_of(estimates), truth)[105:].min() > 0.75


def test_a_twin_passing_close_by_is_ignored():
    shots = (
        paste(paste(GROUND, TARGET, 400 - 4 * n, 185)[0], TARGET, 120 + 3 * n, 160)
        for n in range(80)
    )
    estimates, truth = filmed(shots)
    assert overlaps(boxes_of(estimates), truth).min() > 0.7


def thrown_ball(ticks, zoom=1):
    """A 12-pixel ball that moves up to five times its size each tick."""
    wall = cv2.resize(landscape(640, 480) // 4 + 60, None, fx=zoom, fy=zoom)
    for tick in ticks:
        x, y = 60 + 26 * tick, 430 - 50 * tick + 2.4 * tick**2
        frame = cv2.circle(
            wall.copy(), (round(x * 16), round(y * 16)), 80, (60, 200, 240), -1, 16, 4
        )
        yield frame, (x - 5.5, y - 5.5, 12, 12)


@pytest.mark.parametrize("direction", [1, -1])
@pytest.mark.parametrize("timed", [False, True])
def test_a_small_fast_ball_is_followed(direction, timed):
    ticks = np.arange(20)[::direction]
    estimates, truth = filmed(thrown_ball(ticks), ticks / 30 if timed else None)
    assert centre_errors(boxes_of(estimates), truth).max() < 2


def test_a_small_fast_ball_is_followed_in_a_large_picture():
    estimates, truth = filmed(thrown_ball(range(12), zoom=3))
    assert centre_errors(boxes_of(estimates), truth).max() < 2


def test_timestamps_carry_the_ball_across_dropped_frames():
    ticks = np.array([0, 1, 2, 3, 6, 7, 8, 11, 12, 15, 16, 19])
    estimates, truth = filmed(thrown_ball(ticks), ticks / 30)
    assert centre_errors(boxes_of(estimates), truth).max() < 2


def test_the_coders_settings_change_the_pose():
    shots = [paste(GROUND, TARGET, 200 + n, 160, 40 + n / 3) for n in range(60)]
    usual = boxes_of(filmed(shots)[0])
    assert not np.array_equal(usual, boxes_of(filmed(shots, lam=0.3)[0]))
    assert not np.array_equal(usual, boxes_of(filmed(shots, gamma=0.1)[0]))


def test_timestamps_that_nearly_repeat_do_no_harm():
    times = np.repeat(np.arange(20) / 15, 2) + np.tile([0, 1e-7], 20)
    estimates, truth = filmed((paste(GROUND, TARGET, 150 + n, 160) for n in range(40)), times)
    assert overlaps(boxes_of(estimates), truth).min() > 0.8
