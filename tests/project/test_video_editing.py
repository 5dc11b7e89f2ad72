from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tracker.estimate import Estimate, State, Swap
from tracker.project.document import Correction, Document, Target
from tracker.project.document.marks import Mark, MarkKind
from tracker.project.exports.editing import VideoEdit
from tracker.track import Track
from tracker.video.effects import cropped

SIZE, SIDE = (400, 300), 30
BOARD = (np.indices(SIZE[::-1]).sum(axis=0) % 2 * 255).astype(np.uint8)


def track_of(corners, doubtful=(), sides=SIDE, first=0, step=1, state=State.LOST, confidence=0.0):
    track, sides = Track(), np.broadcast_to(sides, len(corners))
    for frame in range(first, len(corners), step):
        box = *map(float, corners[frame]), float(sides[frame]), float(sides[frame])
        doubt = (confidence, state) if frame in doubtful else ()
        track.put(frame, None, Estimate(box, np.nan, *doubt))
    return track


def edit_of(track, crop=None, corrections=(), **fields):
    corrections = [Correction(n, track.get(n).box, n) for n in (track.first, *corrections)]
    target = Target("a", tuple(corrections), **fields)
    return VideoEdit.of(Document((target,), crop=crop), {"a": track}, SIZE)


def hidden(edit, frame):
    """Which pixels no longer depend on what was there."""
    return cv2.absdiff(edit.blurred(BOARD, frame), edit.blurred(~BOARD, frame)) < 25


def covers(edit, frame, corner, side=SIDE):
    x, y = map(round, corner)
    return hidden(edit, frame)[max(y, 0) : y + side, max(x, 0) : x + side].all()


def named(edit, frames):
    return [stretch for _, stretch in edit.stretches_to_check(range(frames))]


def test_a_blur_leaves_no_detail_and_changes_nothing_far_off():
    rng = np.random.default_rng(0)
    face = cv2.resize(rng.integers(0, 256, (45, 60, 3), np.uint8), SIZE)
    result = edit_of(track_of([(150, 100)], sides=80), blurred=True).blurred(face, 0)
    before, after = (each[100:180, 150:230].ravel() for each in (face, result))
    assert np.corrcoef(before, after)[0, 1] < 0.3
    assert after.std() < before.std() / 3
    assert (result[:, :100] == face[:, :100]).all()


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(-25, 395), st.integers(-25, 295), st.integers(1, 200), st.booleans())
def test_any_box_that_touches_the_picture_is_hidden(x, y, side, lost):
    edit = edit_of(track_of([(x, y)] * 2, [1] * lost, sides=side + 25), blurred=True)
    assert covers(edit, 1, (x, y), side + 25)


def test_a_box_that_lags_or_shrinks_still_hides_the_target():
    true = np.array([(10 + 15 * n, 100) for n in range(20)])
    late = edit_of(track_of(true[np.maximum(np.arange(20) - 1, 0)]), blurred=True)
    assert all(covers(late, n, true[n]) for n in range(19))
    sides = np.linspace(SIDE, 10, 40)
    shrunk = edit_of(track_of(100 + np.outer(SIDE - sides, (0.5, 0.5)), sides=sides), blurred=True)
    assert covers(shrunk, 39, (100, 100))


@pytest.mark.parametrize(
    "doubt", [(State.LOST, 0.0), (State.OCCLUDED, 0.4), (State.TRACKING, 0.6)], ids=str
)
def test_in_doubt_the_blur_stays_and_grows_and_is_named(doubt):
    corners = [(100, 100)] * 25 + [(60, 60)] * 35 + [(200, 120)] * 30
    track = track_of(corners, range(20, 60), state=doubt[0], confidence=doubt[1])
    edit = edit_of(track, blurred=True)
    areas = [hidden(edit, n).sum() for n in (10, 21, 30, 45, 59, 80)]
    assert areas[:-1] == sorted(set(areas[:-1]))
    assert areas[-1] == pytest.approx(areas[0], rel=0.05)
    assert all(covers(edit, 40, place) for place in ((100, 100), (60, 60), (150, 110), (200, 120)))
    assert named(edit, 90) == [range(15, 65)]


def test_frames_that_a_person_has_marked_are_not_named():
    track = track_of([(100, 100)] * 50, range(20, 30))
    edit = edit_of(track, blurred=True, marks=(Mark.of(MarkKind.HIDDEN, track, 20, 29),))
    assert named(edit, 50) == []
    assert covers(edit, 25, (100, 100))


def test_frames_without_a_track_are_named_and_skipped_ones_are_blurred():
    corners = [(10 + 8 * n, 100) for n in range(40)]
    edit = edit_of(track_of(corners, first=10, step=5), blurred=True)
    assert named(edit, 50) == [range(10), range(36, 50)]
    assert all(covers(edit, n, corners[n]) for n in range(10, 36))


def test_a_correction_far_from_the_track_names_the_frames_before_it():
    for jump, wanted in ((100, [range(1, 30)]), (3, [])):
        track = track_of([(100, 100)] * 30 + [(100 + jump, 100)] * 10)
        assert named(edit_of(track, corrections=[30], blurred=True), 40) == wanted


def test_a_possible_swap_with_an_unblurred_target_names_the_frames_after_it():
    track = track_of([(100, 100)] * 40)
    first = Target("a", (Correction(0, track.get(0).box, 0),), blurred=True)
    for blurred, wanted in ((False, [range(12, 40)]), (True, [])):
        document = Document((first, replace(first, name="b", blurred=blurred)))
        edit = VideoEdit.of(document, {"a": track, "b": track}, SIZE, [Swap(12, "b", "a")])
        assert named(edit, 40) == wanted


def crops(edit, frames):
    return np.array([edit.crop.at(frame) for frame in range(frames)])


def test_a_crop_follows_the_movement_and_not_the_jitter():
    true = np.column_stack([np.linspace(80, 280, 100), np.full(100, 140)])
    jittery = true + np.random.default_rng(0).normal(0, 2, true.shape)
    boxes = crops(edit_of(track_of(jittery), (120, 90), followed=True), 100)
    assert np.abs(boxes[:, :2] + (60, 45) - (true + SIDE / 2)).max() < 2.5
    assert np.abs(np.diff(boxes[:, :2], 2, axis=0)).max() < 0.05


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(0, 999), st.integers(1, 80), st.floats(0, 40), st.integers(40, 300))
def test_a_crop_stays_in_the_picture_and_holds_the_target(seed, frames, speed, side):
    steps = np.random.default_rng(seed).normal(0, speed, (frames, 2))
    corners = (150 + steps.cumsum(axis=0)).clip(0, np.subtract(SIZE, SIDE))
    at = crops(edit_of(track_of(corners), (side, side), followed=True), frames)[:, :2]
    assert ((at >= 0) & (at + side <= np.add(SIZE, 1e-9))).all()
    assert ((at <= corners + 1e-9) & (corners + SIDE <= at + side + 1e-9)).all()


@pytest.mark.parametrize("corner", [(0, 0), (3.25, 0.5), (0.5, 7.75), (10, 10)])
def test_a_crop_lies_between_pixels(corner):
    rows, columns = np.indices((20, 20))
    result = cropped((8 * columns + 4 * rows).astype(np.uint8), (*corner, 10, 10))
    expected = 8 * (columns + corner[0]) + 4 * (rows + corner[1])
    assert result == pytest.approx(expected[:10, :10], abs=1)


def test_a_crop_ignores_guesses_and_suits_the_target_by_default():
    track = track_of([(180, 130)] * 20 + [(0, 0)] * 10 + [(180, 130)] * 20, range(20, 30))
    assert crops(edit_of(track, followed=True), 50) == pytest.approx(
        np.tile((95, 70, 200, 150), (50, 1))
    )


def test_a_crop_of_two_targets_holds_both():
    target = Target("a", (Correction(0, (60, 100, SIDE, SIDE), 0),), followed=True)
    tracks = {"a": track_of([(60, 100)] * 9), "b": track_of([(190, 150)] * 9)}
    edit = VideoEdit.of(Document((target, replace(target, name="b"))), tracks, SIZE)
    x, y, w, h = edit.crop.at(4)
    assert x <= 60 < 220 <= x + w
    assert y <= 100 < 180 <= y + h
