"""Refining, fixing frames, marking stretches and exchanging targets."""

import numpy as np
import pytest

from tests.session import rig
from tests.session.test_correcting import LAST, track_backwards
from tracker import InputError
from tracker.project.motion import measure
from tracker.project.rerun import rerun
from tracker.project.storage import load_project, save_project
from tracker.session.mark_editor import MarkEditor

VELOCITY = 4 * rig.FPS, 2 * rig.FPS


@pytest.fixture
def marker(person):
    return MarkEditor(person.session)


def track_of(person):
    person.settle()
    return person.project.tracks()[person.session.target.name]


def assert_lasts(person, tmp_path):
    """Through a save, and through tracking afresh."""
    person.settle()
    save_project(person.project, tmp_path / "marked.sparsetrack")
    loaded, shown = load_project(person.project.path), person.project.tracks()
    for tracks in (loaded.tracks(), rerun(loaded)):
        for name, track in tracks.items():
            assert track.rows.tobytes() == shown[name].rows.tobytes()
            assert track.jumps == shown[name].jumps


def assert_steady(track):
    motion = measure(track)
    known = np.isfinite(motion.velocity[:, 0])
    assert known.sum() > 45
    np.testing.assert_allclose(motion.velocity[known] - VELOCITY, 0, atol=1e-6)
    np.testing.assert_allclose(motion.acceleration[known], 0, atol=1e-4)


def select(person, marker, first, last):
    person.go_to(first)
    marker.start_stretch()
    person.go_to(last)


def test_refining_spreads_a_correction_over_its_stretch(person, marker, tmp_path):
    with pytest.raises(InputError, match="later frame"):
        marker.set_refined(True)
    person.correct(20, right=4)
    marker.set_refined(True)
    track = track_of(person)
    assert person.offsets(*range(22)) == pytest.approx([*np.linspace(0, 4, 21), 4])
    assert track.jumps == ()
    assert track.rows["angle"][20] == pytest.approx(track.rows["angle"][21] - 1)
    assert_lasts(person, tmp_path)
    person.session.undo()
    assert person.offsets(19, 20) == [0, 4]


def test_refining_with_a_step_and_a_correction_off_it(person, marker, tmp_path):
    person.correct(20, right=4)
    person.editor.set_step(3)
    marker.set_refined(True)
    assert track_of(person).frames[:9].tolist() == [*range(0, 19, 3), 20, 21]
    assert (np.diff(person.offsets(*range(0, 19, 3), 20)) > 0).all()
    assert np.isfinite(track_of(person).rows["angle"][[18, 20, 21]]).all()
    assert_lasts(person, tmp_path)


def test_a_fixed_frame_needs_no_tracking_and_is_no_motion(person, marker, gates, tmp_path):
    gates["sparse"].clear()
    marker.fix_box(person.go_to(10), rig.shifted(rig.true_box(10), 7))
    assert person.offsets(9, 10, 11) == [0, 7, 0]
    assert_steady(track_of(person))
    gates["sparse"].set()
    person.correct(5, right=2)
    assert person.offsets(9, 10, 11) == [2, 7, 2]
    assert_steady(track_of(person))
    assert_lasts(person, tmp_path)
    person.correct(10, right=3)
    assert person.offsets(9, 10, 11) == [2, 3, 3]


def test_clicked_centres_step_on_and_give_velocities(person, marker, tmp_path):
    person.go_to(28)
    for frame in range(28, 37):
        x, y, w, h = rig.true_box(frame)
        assert person.player.position == frame
        marker.click_centre(person.go_to(frame), (x + w / 2 + 3, y + h / 2))
    assert person.offsets(27, 28, 31, 36, 37) == [0, 3, 3, 3, 0]
    assert np.isfinite(measure(track_of(person)).velocity).all()
    assert_steady(track_of(person))
    assert_lasts(person, tmp_path)


def test_a_click_can_begin_a_target_in_one_step_of_undo(start, video):
    person = start(video)
    MarkEditor(person.session).click_centre(person.go_to(5), (100, 50))
    assert track_of(person).get(5).box == (94, 44, 12, 12)
    person.session.undo()
    assert not person.session.document.targets


def test_what_is_marked_as_right_outlives_any_tracking(person, marker, tmp_path):
    person.correct(15, right=2)
    select(person, marker, 20, 10)
    marker.mark_right()
    marked = track_of(person).between(10, 21).tobytes()
    person.editor.remove_correction(15)
    person.correct(3, right=5)
    assert person.offsets(9, 10, 15, 20, 21) == [5, 0, 2, 2, 5]
    assert track_of(person).between(10, 21).tobytes() == marked
    assert_steady(track_of(person))
    assert_lasts(person, tmp_path)
    person.go_to(12)
    marker.unmark()
    assert person.offsets(10, 20) == [5, 5]


def test_a_hidden_stretch_is_bridged_and_no_longer_asks_for_review(person, marker, tmp_path):
    person.go_to(rig.HIDDEN[1])
    marker.mark_hidden()
    track = track_of(person)
    assert person.offsets(*rig.HIDDEN) == pytest.approx([0] * 4)
    assert [n for n in track.frames if track.get(n).state == "occluded"] == list(rig.HIDDEN)
    person.go_to(0)
    with pytest.raises(InputError, match="doubtful"):
        person.session.seek_doubtful()
    assert_lasts(person, tmp_path)


def test_tracking_backwards_does_not_put_doubt_on_good_frames(person):
    person.go_to(40)
    person.editor.keep_box()
    track_backwards(person)
    run = person.project.segment_at("Target 1", "sparse", 20).run
    run.track.held["state"][15:25], run.track.held["box"][15:25] = 2, 1  # as if it had lost it
    assert person.offsets(*range(15, 27)) == [0] * 12
    assert {track_of(person).get(n).state for n in range(30)} == {"tracking"}


def test_exchanging_gives_each_the_others_boxes_from_there_on(person, marker, tmp_path):
    person.draw(0, right=30)
    person.correct(45, right=32)
    person.go_to(20)
    marker.exchange()
    person.settle()
    assert person.offsets(19, 20, 44, LAST) == [30, 0, 0, 0]
    person.session.select("Target 1")
    assert person.offsets(19, 20, 44, LAST) == [0, 30, 30, 32]
    assert_steady(track_of(person))
    assert_lasts(person, tmp_path)
    person.session.undo()
    assert person.offsets(20, LAST) == [0, 0]


def test_an_exchange_while_hidden_restarts_where_both_are_seen(person, marker):
    person.draw(0, right=30)
    person.settle()
    before = person.project.tracks()["Target 1"].between(31, 60)["box"].copy()
    person.go_to(31)
    marker.exchange()
    assert [each.frame for each in person.session.target.corrections] == [0, rig.HIDDEN.stop]
    assert (track_of(person).between(31, 60)["box"] == before).all()
