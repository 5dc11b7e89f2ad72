from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.session import rig
from tracker import InputError
from tracker.project.document import Correction, Document, Target
from tracker.project.rerun import rerun
from tracker.project.runs import store
from tracker.project.runs.run import NO_END, Run
from tracker.project.runs.segments import segments_of

LAST = rig.FRAMES - 1


def track_backwards(person):
    person.session.track_backwards()
    rig.wait_until(lambda: not person.session.playing)
    person.settle()


def test_a_correction_tracks_on_as_far_as_the_next_one(person):
    person.correct(40, right=5)
    person.correct(10, right=2)
    assert person.offsets(9, 10, 39, 40, LAST) == [0, 2, 2, 5, 5]


def test_undo_and_redo_bring_results_back_without_tracking(person, gates):
    person.correct(10, right=2)
    gates["sparse"].clear()
    person.session.undo()
    assert person.offsets(10, LAST) == [0, 0]
    person.session.redo()
    assert person.offsets(10, LAST) == [2, 2]


def test_undo_tracks_again_when_the_results_have_been_dropped(person, monkeypatch):
    monkeypatch.setattr(store, "SPARE_ROWS", 0)
    person.correct(0, right=2)
    person.session.undo()
    person.settle()
    assert person.offsets(0, LAST) == [0, 0]


def test_tracking_backwards_stops_short_of_the_previous_correction(person):
    person.correct(10, right=2)
    person.correct(25, right=5)
    track_backwards(person)
    assert person.player.position == 11
    assert person.offsets(9, 10, 11, 24, 25, LAST) == [0, 2, 5, 5, 5, 5]
    person.session.undo()
    assert person.offsets(11, 24, 25) == [2, 2, 5]


def test_pausing_keeps_the_earlier_track_before_the_frame_on_show(person, gates):
    person.correct(25, right=5)
    gates["sparse"].clear()
    person.session.track_backwards()
    rig.wait_until(lambda: person.session.target.corrections[1].back_to < 24)
    person.session.pause()
    assert person.session.target.corrections[1].back_to == person.player.position == 25
    assert person.offsets(23, 24, 25) == [0, 0, 5]


def test_tracking_backwards_from_the_first_box_fills_in_the_start(start, video):
    person = start(video)
    person.draw(12, right=1)
    track_backwards(person)
    assert person.offsets(0, 11, 12) == [1, 1, 1]


def test_a_correction_inside_a_backward_stretch_takes_it_over(person):
    person.correct(25, right=5)
    track_backwards(person)
    person.correct(15, right=3)
    assert person.offsets(0, 1, 14, 15, 24, 25) == [0, 3, 3, 3, 3, 5]


def test_the_angle_carries_on_across_a_correction(person):
    person.correct(10, right=2)
    angles = person.project.tracks()["Target 1"].rows["angle"]
    assert angles[8:13].tolist() == [8, 9, 10, 11, 12]


def test_keeping_a_doubtful_box_makes_it_a_correction(person):
    person.go_to(rig.HIDDEN.start)
    doubtful = person.project.estimate_at("Target 1", "sparse", rig.HIDDEN.start)
    person.editor.keep_box()
    person.settle()
    kept = person.project.estimate_at("Target 1", "sparse", rig.HIDDEN.start)
    assert (doubtful.state, kept.state, kept.box) == ("lost", "tracking", doubtful.box)


def test_removing_a_correction_and_ending_a_target(person):
    person.correct(10, right=2)
    person.editor.remove_correction(10)
    person.editor.end_target(20)
    assert person.offsets(10, 20, 21) == [0, 0, None]
    assert len(person.project.tracks()["Target 1"].rows) == 21
    with pytest.raises(InputError, match="only box"):
        person.editor.remove_correction(0)


def test_targets_are_independent_and_keep_their_results_when_renamed(person):
    person.draw(5, right=3)
    person.settle()
    person.editor.rename_target(" =1+1 ")
    assert list(person.project.tracks()) == ["Target 1", "=1+1"]
    assert person.offsets(4, 5, LAST) == [None, 3, 3]
    for name in ("Target 1", "  ", "two\nlines"):
        with pytest.raises(InputError):
            person.editor.rename_target(name)
    person.editor.remove_target()
    assert person.offsets(4, LAST) == [0, 0]


def test_a_new_seed_tracks_again_and_reset_goes_back(person):
    person.editor.set_seed(2)
    person.editor.set_setting("sparse", "gamma", 0.25)
    person.settle()
    assert person.offsets(LAST) == [2]
    assert person.project.segments()[0].run.instance.model.settings.gamma == 0.25
    person.editor.reset_settings("sparse")
    assert person.offsets(LAST) == [0]


def test_refusals_change_nothing(person):
    before, frame = person.session.document, person.go_to(3)
    with pytest.raises(InputError, match="outside"):
        person.editor.place_box(frame, (900, 900, 5, 5))
    with pytest.raises(InputError, match="At least one"):
        person.editor.tick("sparse", False)
    with pytest.raises(InputError, match="gamma"):
        person.editor.set_setting("sparse", "gamma", 7)
    assert person.session.document is before


def test_running_the_project_again_gives_the_windows_rows(person):
    person.correct(10, right=2)
    person.correct(45, right=5)
    track_backwards(person)
    person.draw(20, right=1)
    person.editor.end_target(50)
    person.editor.set_frame_rate(240)
    person.settle()
    shown, again = person.project.tracks(), rerun(person.project)
    assert {n: t.rows.tobytes() for n, t in again.items()} == {
        n: t.rows.tobytes() for n, t in shown.items()
    }
    np.testing.assert_allclose(again["Target 1"].rows["time_s"], np.arange(rig.FRAMES) / 240)


@given(st.lists(st.tuples(st.sampled_from(["put", "back", "remove"]), st.integers(0, 20))))
def test_any_edits_leave_each_frame_to_one_run_and_each_correction_its_frame(edits):
    target = Target("a", (Correction(7, (7, 0, 1, 1), 7),))
    for edit, frame in edits:
        if edit == "put":
            target = target.corrected(frame, (frame, 0, 1, 1))
        elif edit == "back":
            target = target.tracked_back(frame, target.earliest_for(frame))
        elif len(target.corrections) > 1:
            target = target.uncorrected(frame)
    segments = segments_of(Document((target,)), "sparse", Run)["a"]
    assert all(before.last + 1 == after.first for before, after in pairwise(segments))
    assert segments[-1].last == NO_END
    for each in target.corrections:
        (segment,) = (segment for segment in segments if segment.covers(each.frame))
        assert (segment.run.key.frame, segment.run.key.box) == (each.frame, each.box)
