"""The default tracker says when it cannot see the target, and finds it again."""

import copy
import pickle

import cv2
import numpy as np
import pytest

import tracker
from tests.tracking.scenes import boxes_of, play
from tests.tracking.sparse.stage import badge, filmed, landscape, paste, states_of
from tracker.boxes import overlaps

GROUND, TARGET, WALL = landscape(), badge(), landscape(seed=7)


def behind_a_wall(hidden_for, grey=False):
    for n in range(hidden_for + 40):
        frame, box = paste(GROUND, TARGET, 120 + 1.5 * n, 160)
        if 20 <= n < 20 + hidden_for:
            frame[110:210, 110:300] = WALL[:100, :190]
        yield (cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY) if grey else frame), box


@pytest.mark.parametrize("grey", [False, True])
def test_a_hidden_target_is_occluded_then_lost_then_found(grey):
    estimates, truth = filmed(behind_a_wall(50, grey))
    assert states_of(estimates[:20]) == states_of(estimates[73:]) == {"tracking"}
    assert states_of(estimates[20:45]) == {"occluded"}
    assert states_of(estimates[55:70]) == {"lost"}
    assert max(estimate.confidence for estimate in estimates[20:70]) < 0.5
    assert overlaps(boxes_of(estimates), truth)[73:].min() > 0.7


def test_a_hidden_target_is_reported_where_it_was_heading():
    estimates, truth = filmed(behind_a_wall(10))
    assert overlaps(boxes_of(estimates), truth)[20:30].min() > 0.5


def test_nothing_is_learned_in_doubt():
    shots = list(behind_a_wall(40))
    model = tracker.create()
    model.init(*shots[0])
    for frame, _ in shots[1:21]:
        model.update(frame)
    locator = model.models.proposer.locator
    templates, filter_taps = model.inspect().templates, locator.filter._taps.copy()
    colours = locator.colours._histograms.copy()
    assert "tracking" not in states_of([model.update(frame) for frame, _ in shots[21:60]])
    assert np.array_equal(model.inspect().templates, templates)
    assert np.array_equal(locator.filter._taps, filter_taps)
    assert np.array_equal(locator.colours._histograms, colours)


@pytest.mark.parametrize("seed", range(4))
def test_a_target_that_walks_behind_a_pillar_is_not_exchanged_for_it(seed):
    shots = [paste(GROUND, TARGET, 100 + 2 * n, 160) for n in range(130)]
    for frame, _ in shots:
        frame[:, 190:270] = WALL[:, :80]
    estimates, truth = filmed(shots, seed=seed)
    assert "tracking" not in states_of(estimates[58:72])
    assert states_of(estimates[100:]) == {"tracking"}
    assert overlaps(boxes_of(estimates), truth)[100:].min() > 0.7


@pytest.mark.parametrize("speed", [2, 12])
@pytest.mark.parametrize(("x", "y", "width"), [(30, 60, 40), (240, 290, 30), (430, 150, 52)])
def test_a_target_that_leaves_is_lost_and_found_at_any_edge(speed, x, y, width):
    leaving = [paste(GROUND, TARGET, place, 160) for place in range(380, 502, speed)]
    away = [(GROUND, leaving[-1][1])] * 40
    back = [paste(GROUND, TARGET, x + n / 2, y, width) for n in range(30)]
    estimates, truth = filmed(leaving + away + back)
    assert states_of(estimates[len(leaving) : -30]) == {"lost"}
    assert states_of(estimates[-15:]) == {"tracking"}
    assert overlaps(boxes_of(estimates), truth)[-15:].min() > 0.7


def test_a_small_target_is_found_again_across_a_large_picture():
    ground = landscape(1920, 1080)
    before = [paste(ground, TARGET, 200 + n, 200, 24) for n in range(12)]
    back = [paste(ground, TARGET, 1700, 900, 24)] * 15
    estimates, truth = filmed([*before, *[(ground, before[-1][1])] * 10, *back])
    assert "tracking" not in states_of(estimates[12:22])
    assert estimates[-1].state == "tracking"
    assert overlaps(estimates[-1].box, truth[-1]) > 0.7


def test_a_twin_that_stood_there_all_along_is_not_taken_for_a_hidden_target():
    ground, _ = paste(GROUND, TARGET, 390, 70)
    shots = [paste(ground, TARGET, 120 + n, 200) for n in range(70)]
    for frame, _ in shots[20:50]:
        frame[150:250, 100:230] = WALL[:100, :130]
    estimates, truth = filmed(shots)
    assert "tracking" not in states_of(estimates[20:50])
    assert overlaps(boxes_of(estimates), truth)[55:].min() > 0.7


@pytest.mark.parametrize("noise", [0, 2])
def test_a_blank_wall_has_low_confidence(noise):
    blank = np.full((200, 300, 3), 140, np.uint8)
    grains = np.random.default_rng(0).normal(0, noise, (40, *blank.shape))
    shots = [((blank + grain).astype(np.uint8), (100, 60, 40, 50)) for grain in grains]
    estimates, _ = filmed(shots, noise=0)
    assert max(estimate.confidence for estimate in estimates[1:]) < 0.5
    assert np.isfinite(boxes_of(estimates)).all()


def test_the_trivial_coefficients_mark_the_covered_side():
    frame, box = paste(GROUND, TARGET, 200, 160, 60)
    model = tracker.create()
    model.init(frame, box)
    for _ in range(30):
        model.update(frame)
    frame[100:220, 215:260] = WALL[:120, :45]
    model.update(frame)
    occlusion = model.inspect().occlusion
    assert occlusion[:, 8:].mean() > 2 * occlusion[:, :4].mean()


@pytest.mark.parametrize("seed", range(3))
def test_another_scene_is_not_tracked_and_the_cut_back_is_noticed(seed):
    shots = [paste(GROUND, TARGET, 150 + n, 160) for n in range(60)]
    other = [paste(landscape(seed=10 + seed), badge(10 + seed), 170, 150 + n) for n in range(30)]
    estimates, truth = filmed(shots[:30] + other + shots[30:])
    assert "tracking" not in states_of(estimates[30:60])
    assert states_of(estimates[65:]) == {"tracking"}
    assert overlaps(boxes_of(estimates), truth)[65:].min() > 0.7


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda model: pickle.loads(pickle.dumps(model))])
@pytest.mark.parametrize("moment", [10, 30])
def test_a_copy_goes_through_doubt_and_new_templates_as_the_original_does(clone, moment):
    shots = list(behind_a_wall(20))
    frames, model = [frame for frame, _ in shots + shots[::-1]], tracker.create()
    play(model, frames[:moment], shots[0][1])
    twin = clone(model)
    assert [*map(twin.update, frames[moment:])] == [*map(model.update, frames[moment:])]
