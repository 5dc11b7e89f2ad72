"""The default tracker knows its target from its look-alikes."""

import cv2
import numpy as np
import pytest

import tracker
from tests.tracking import discs
from tests.tracking.scenes import boxes_of, play
from tests.tracking.sparse.stage import badge, filmed, landscape, paste, states_of
from tracker.boxes import centres, overlaps

GROUND, TARGET = landscape(), badge()


def followed(path, seed=0):
    """The first disc's estimates, and their distances from it."""
    frames = [discs.picture(places, (35,) * len(places)) for places in path]
    estimates = play(tracker.create(seed=seed), frames, discs.box_at(path[0, 0]))
    return estimates, np.array([*map(discs.miss, estimates, path[:, 0])])


@pytest.mark.parametrize("way", [1, -1, 1j])
@pytest.mark.parametrize("pace", [5, 14])
def test_when_the_target_leaves_a_row_of_twins_none_is_claimed(way, pace):
    along = np.arange(0, 420, pace)[:, None] * np.array([1, 0.85, 0.7, 0.5]) - 70
    path = 160 + 100j + way * (along + 1j * (np.arange(4) * 36 - 54))
    estimates, misses = followed(path)
    is_tracking = np.array([each.state == "tracking" for each in estimates])
    is_inside = (abs(path[:, 0].real - 160) < 145) & (abs(path[:, 0].imag - 100) < 85)
    assert is_tracking[is_inside].mean() > 0.9
    assert misses[is_tracking].max() < 10
    assert estimates[-1].state == "lost"


@pytest.mark.parametrize(("degrees", "speed"), [(60, 3), (90, 5), (150, 4)])
def test_a_twin_that_crosses_does_not_take_the_box(degrees, speed):
    estimates, misses = followed(discs.crossing(degrees, speed))
    assert estimates[-1].state == "tracking"
    assert misses[-1] < 3


def test_something_that_passes_in_front_does_not_take_the_box():
    shots = []
    for n in range(80):
        frame, box = paste(GROUND, TARGET, 160 + 2 * n, 160)
        shots.append((paste(frame, badge(3), 320 - 2 * n, 163, 46)[0], box))
    estimates, truth = filmed(shots)
    overlap = overlaps(boxes_of(estimates), truth)
    assert min(overlap[[each.state == "tracking" for each in estimates]]) > 0.1
    assert states_of(estimates[-15:]) == {"tracking"}
    assert overlap[-15:].min() > 0.7


def test_a_target_that_has_left_is_not_found_in_the_middle_of_the_picture():
    leaving = [paste(GROUND, TARGET, place, 160) for place in range(380, 540, 6)]
    estimates, _ = filmed(
        leaving + [(GROUND, leaving[-1][1])] * 10 + [paste(GROUND, TARGET, 240, 160)] * 30
    )
    assert states_of(estimates[len(leaving) :]) == {"lost"}


def test_a_target_that_was_not_seen_to_leave_is_found_in_the_middle():
    """Its hidden particles coast out of the picture long before it comes back."""
    shots = [paste(GROUND, TARGET, 200 + 6 * n, 160) for n in range(15)]
    shots += [(GROUND, shots[-1][1])] * 50 + [paste(GROUND, TARGET, 240, 160)] * 30
    assert states_of(filmed(shots)[0][-10:]) == {"tracking"}


def test_once_the_camera_has_turned_a_target_that_left_may_be_anywhere():
    shots, turned = [paste(GROUND, TARGET, x, 160) for x in range(380, 540, 6)], landscape(seed=9)
    shots += [(turned, shots[-1][1])] * 10 + [paste(turned, TARGET, 240, 160)] * 40
    assert states_of(filmed(shots)[0][-10:]) == {"tracking"}


def test_a_slow_slide_on_to_something_else_is_doubted_and_undone():
    """No one frame shows a change. The target then turns up beside the still thing in the box."""
    shots, impostor = [], badge(5) // 3
    for n in range(110):
        share = np.clip((n - 20) / 25, 0, 1)
        look = cv2.addWeighted(TARGET, 1 - share, impostor, share, 0)
        shot = paste(GROUND, look, 140 + min(n, 35), 160)
        shots.append(paste(shot[0], TARGET, 110 + n, 225) if n >= 65 else shot)
    estimates, truth = filmed(shots)
    assert "tracking" not in states_of(estimates[55:65])
    assert states_of(estimates[-20:]) == {"tracking"}
    assert overlaps(boxes_of(estimates), truth)[-20:].min() > 0.7


def test_the_inspection_shows_a_rival_and_the_particles_modes():
    path = 100 + 80j + np.arange(12)[:, None] * 3 + np.array([0, 32j])
    model = tracker.create()
    play(model, [discs.picture(places) for places in path], discs.box_at(path[0, 0]))
    seen = model.inspect()
    assert abs(centres(seen.rival_boxes) @ (1, 1j) - path[-1, 1]).min() < 6
    assert abs(centres(seen.modes[0]) @ (1, 1j) - path[-1, 0]) < 2
    assert seen.mode_weights[0] > 0.9
    assert seen.rivals.shape[1:] == seen.templates.shape[1:]
    assert seen.weights.sum() == pytest.approx(1)


def test_hidden_particles_go_on_at_the_targets_velocity():
    model, shots = tracker.create(), [paste(GROUND, TARGET, 60 + 5 * n, 160) for n in range(40)]
    play(model, [frame for frame, _ in shots[:30]] + [GROUND] * 10, shots[0][1])
    seen = model.inspect()
    assert seen.mode_weights[-1] > 0.9
    assert np.median(centres(seen.particles), axis=0) == pytest.approx((255, 160), abs=8)


def test_a_correction_moves_the_box_and_keeps_the_velocity_and_the_templates():
    shots = [paste(GROUND, TARGET, 60 + 5 * n, 160) for n in range(41)]
    model = tracker.create()
    play(model, [frame for frame, _ in shots[:30]], shots[0][1])
    first, (x, y, w, h) = model.inspect().templates[0], shots[29][1]
    assert model.correct(shots[29][0], (x - 5, y - 5, w + 10, h + 10)).state == "tracking"
    assert any(np.array_equal(first, each) for each in model.inspect().templates[1:])
    (x, y, w, h), after = shots[30][1], model.update(shots[30][0])
    assert after.box == pytest.approx((x - 5, y - 5, w + 10, h + 10), abs=2)
    coasted = [model.update(GROUND) for _ in range(8)][-1]
    assert centres(model.inspect().modes[-1])[0] > 235
    assert coasted.state == "occluded"


def test_a_correction_onto_a_rival_makes_it_the_target():
    path = 100 + 80j + np.arange(30)[:, None] * 3 + np.array([0, 32j])
    frames, model = [discs.picture(places) for places in path], tracker.create()
    play(model, frames[:15], discs.box_at(path[0, 0]))
    model.correct(frames[14], discs.box_at(path[14, 1]))
    estimates = [model.update(frame) for frame in frames[15:]]
    assert states_of(estimates) == {"tracking"}
    assert discs.miss(estimates[-1], path[-1, 1]) < 1


def test_a_row_of_twins_that_moves_on_a_plain_ground_is_no_cut():
    path = 160 + 30j + np.arange(4) * 36 - 54 + 15j * np.arange(10)[:, None]
    estimates, misses = followed(path)
    assert states_of(estimates) == {"tracking"}
    assert misses.max() < 3


@pytest.mark.parametrize("seed", range(3))
def test_a_target_that_bounces_at_the_edge_is_never_in_doubt(seed):
    heights = [20, 30, 48, 74, 108, 146, 186, 166, 149, 135, 124]
    estimates, misses = followed(160 + 1j * np.array(heights)[:, None], seed)
    assert states_of(estimates) == {"tracking"}
    assert misses.max() < 3
