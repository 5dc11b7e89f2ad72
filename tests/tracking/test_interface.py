"""What every tracker promises."""

import copy
import dataclasses
import math
import pickle

import cv2
import numpy as np
import pytest

import tracker
from tests.tracking.scenes import HEIGHT, WIDTH, boxes_of, drifting, play, texture
from tracker import InputError, State
from tracker.boxes import centre_errors, overlaps

pytestmark = pytest.mark.parametrize("name", tracker.TRACKER_NAMES)

FRAMES, TRUTH = drifting(14)
FEW = FRAMES[:4]


def assert_sound(estimates):
    for estimate in estimates:
        assert all(isinstance(value, float) and math.isfinite(value) for value in estimate.box)
        assert min(estimate.box[2:]) > 0
        assert not math.isinf(estimate.angle)
        assert 0 <= estimate.confidence <= 1
        assert isinstance(estimate.state, State)


@pytest.mark.parametrize("grey", [False, True], ids=["colour", "grey"])
def test_follows_a_moving_target(name, grey):
    frames = [cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY) for frame in FRAMES] if grey else FRAMES
    estimates = play(name, frames, TRUTH[0])
    assert_sound(estimates)
    assert estimates[0].box == tuple(TRUTH[0])
    # Standing still would end 29 px away. OpenCV's KCF trails by a frame or two.
    assert centre_errors(boxes_of(estimates), TRUTH).max() < (6 if name == "kcf" else 3)
    assert overlaps(boxes_of(estimates), TRUTH).min() > 0.7
    assert {estimate.state for estimate in estimates} == {State.TRACKING}


def test_the_same_seed_gives_the_same_estimates_also_after_another_init(name):
    used = tracker.create(name, seed=3)
    play(used, FRAMES[::-1][:7], TRUTH[-1])
    assert play(used, FRAMES[:7], TRUTH[0]) == play(tracker.create(name, 3), FRAMES[:7], TRUTH[0])


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda model: pickle.loads(pickle.dumps(model))])
def test_a_copy_goes_on_as_the_original_does(name, clone):
    model = clone(tracker.create(name))
    play(model, FEW, TRUTH[0])
    if name in ("csrt", "kcf"):
        with pytest.raises(InputError, match="cannot copy"):
            clone(model)
        return
    twin = clone(model)
    assert [twin.update(f) for f in FRAMES[4:]] == [model.update(f) for f in FRAMES[4:]]


def test_two_trackers_and_their_inspection_do_not_disturb_each_other(name):
    first, second = tracker.create(name), tracker.create(name)
    together = [first.init(FEW[0], TRUTH[0])]
    second.init(FEW[0], (100, 20, 30, 20))
    for frame in FEW[1:]:
        second.update(frame)
        if view := first.inspect():
            for part in dataclasses.fields(view):
                getattr(view, part.name)[...] = 0
        together.append(first.update(frame))
    assert together == play(name, FEW, TRUTH[0])


def test_a_reused_buffer_an_alpha_channel_and_a_strided_view_change_nothing(name):
    expected = play(name, FEW, TRUTH[0])
    with_alpha = [cv2.cvtColor(frame, cv2.COLOR_BGR2BGRA) for frame in FEW]
    assert play(name, with_alpha, TRUTH[0]) == expected
    assert play(name, [np.asfortranarray(frame) for frame in FEW], TRUTH[0]) == expected
    model, buffer = tracker.create(name), FEW[0].copy()
    model.init(buffer, TRUTH[0])
    for frame, estimate in zip(FEW[1:], expected[1:], strict=True):
        buffer[:] = frame
        assert model.update(buffer) == estimate
        assert np.array_equal(buffer, frame)


@pytest.mark.parametrize(
    "box",
    [
        (50, 50, 4, 4),
        (50.3, 50.3, 0.01, 0.01),
        (10, 70, 500, 10),
        (70, 0, 1, HEIGHT),
        (0, 0, WIDTH, HEIGHT),
        (-20, -20, 40, 40),
        (WIDTH - 0.5, HEIGHT - 0.5, 40, 40),
        (-800, -600, 1800, 1350),
    ],
    ids=str,
)
def test_any_box_gives_finite_results(name, box):
    assert_sound(play(name, FRAMES[:3], box))


@pytest.mark.parametrize("level", [0, 255])
def test_a_blank_wall_gives_finite_results(name, level):
    wall = np.full((HEIGHT, WIDTH, 3), level, np.uint8)
    assert_sound(play(name, [wall] * 12, TRUTH[0]))
    assert_sound(play(name, [wall, FRAMES[0], wall, FRAMES[1]], TRUTH[0]))


def test_a_target_that_vanishes_is_not_reported_as_tracked(name):
    last = play(name, [*FEW, *[np.zeros_like(FEW[0])] * 3], TRUTH[0])[-1]
    assert last.state != State.TRACKING
    assert last.confidence < 0.3


@pytest.mark.parametrize("size", [(1, 1), (9, 3), (300, 1)], ids=str)
def test_a_tiny_picture_is_tracked_or_refused(name, size):
    frame = texture(300, 3, seed=0)[: size[1], : size[0]]
    try:
        assert_sound(play(name, [frame] * 3, (0, 0, *size)))
    except InputError as error:
        assert name in ("csrt", "kcf") and "cannot start" in str(error)


def test_timestamps_may_repeat_jump_or_run_backwards(name):
    model = tracker.create(name)
    model.init(FRAMES[0], TRUTH[0], time_s=5.0)
    times = (5.0, 4.9, 1e6, None)
    assert_sound([model.update(f, time_s=t) for f, t in zip(FRAMES[1:], times, strict=False)])


def test_misuse_gets_a_plain_error(name):
    model = tracker.create(name)
    assert model.inspect() is None
    with pytest.raises(InputError, match="init"):
        model.update(FRAMES[0])
    with pytest.raises(InputError, match="wholly outside"):
        model.init(FRAMES[0], (WIDTH, 0, 10, 10))
    with pytest.raises(InputError, match="in pixels"):
        model.init(FRAMES[0], (0.3, 0.3, 0.2, 0.2))
    with pytest.raises(InputError, match="init"):
        model.correct(FRAMES[0], TRUTH[0])
    model.init(FRAMES[0], TRUTH[0])
    for frame, words in [
        (None, "numpy array"),
        (FRAMES[1].astype(float), "began on uint8"),
        (FRAMES[1] > 0, "not bool"),
        (FRAMES[1][..., :2], "BGR or grey"),
        (FRAMES[1][:100], "200×100"),
    ]:
        with pytest.raises(InputError, match=words):
            model.update(frame)
    with pytest.raises(InputError, match="time_s"):
        model.update(FRAMES[1], time_s=math.nan)
    assert model.update(FRAMES[1]) == play(name, FRAMES[:2], TRUTH[0])[1]
