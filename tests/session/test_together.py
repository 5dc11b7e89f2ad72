"""Several targets in a project, with the real tracker."""

import math

import numpy as np
import pytest

import tracker
from tests.session import rig
from tests.session.conftest import Person
from tests.tracking import discs
from tracker.project.opening import open_project
from tracker.project.rerun import rerun
from tracker.project.runs import stepping
from tracker.project.storage import load_project, save_project
from tracker.session.mark_editor import MarkEditor
from tracker.tracking.group import encounters
from tracker.video import open_source
from tracker.video.writer import VideoWriter


@pytest.fixture
def following(tmp_path, monkeypatch):
    """Gives a person with both discs drawn and tracked as far as a frame."""
    monkeypatch.setattr(stepping, "CHECKPOINT_EVERY", 4)
    people = []

    def following(path, last, project=None):
        if project is None:
            with VideoWriter(tmp_path / "discs.avi", discs.SIZE, 30) as writer:
                for places in path:
                    writer.write(discs.picture(places))
        people.append(person := Person(project or open_project(tmp_path / "discs.avi")))
        for place in () if project else path[0]:
            person.editor.add_target(person.go_to(0), discs.box_at(place))
        person.go_to(last)
        person.settle()
        return person

    yield following
    for person in people:
        person.session.close()
        assert person.session.join(rig.PATIENCE_S)


def rows(tracks):
    return {name: track.rows.tobytes() for name, track in tracks.items()}


def test_the_window_gives_the_groups_boxes(following):
    path, group = discs.crossing(70, 4), tracker.create_group()
    project = following(path, len(path) - 1).project
    tracks = project.tracks()
    with open_source(project.clip.path) as source:
        first = source.frame(0)
        for name, place in zip(tracks, path[0], strict=True):
            group.add(name, first.image, discs.box_at(place), first.time_s)
        for frame in source.frames(1):
            expected = group.update(frame.image, frame.time_s)
            assert {name: track.get(frame.index) for name, track in tracks.items()} == expected
    assert max(map(discs.miss, expected.values(), path[-1])) < 3


def test_edits_in_any_order_give_the_rows_of_tracking_afresh(following, tmp_path):
    path = discs.crossing(70, 4)
    person = following(path, 22)
    save_project(person.project, tmp_path / "half.sparsetrack")
    person = following(path, len(path) - 1, load_project(person.project.path))
    assert rows(person.project.tracks()) == rows(before := rerun(person.project))
    for frame in (30, 13):
        person.editor.place_box(person.go_to(frame), discs.box_at(path[frame, 0] + 1))
        assert person.project.estimate_at("Target 2", "sparse", 12) == before["Target 2"].get(12)
        person.settle()
    person.editor.end_target(35)
    person.session.undo()
    MarkEditor(person.session).set_refined(True)
    person.settle()
    assert rows(person.project.tracks()) == rows(rerun(person.project))
    person.editor.remove_target()
    person.settle()
    assert rows(person.project.tracks()) == rows(rerun(person.project))


def test_a_flagged_swap_is_found_saved_and_exchanged(following, tmp_path, monkeypatch):
    monkeypatch.setattr(encounters, "UNRESOLVED", math.inf)  # so that a plain crossing is flagged
    path = discs.crossing(160, 6)
    person = following(path, last := len(path) - 1)
    (swap,) = person.project.swaps()
    save_project(person.project, tmp_path / "work.sparsetrack")
    assert load_project(person.project.path).swaps() == [swap]
    before = [track.get(last) for track in person.project.tracks().values()]
    person.go_to(swap.frame - 1)
    person.session.seek_doubtful()
    assert person.player.position == swap.frame
    MarkEditor(person.session).exchange()
    person.settle()
    after = [track.get(last) for track in person.project.tracks().values()]
    for new, old in zip(after, before[::-1], strict=True):
        assert new.box == pytest.approx(old.box, abs=3)
    assert not person.project.swaps()


def test_the_inspector_replays_the_whole_group(following):
    person = following(path := discs.crossing(70, 4), len(path) - 1)
    person.session.set_inspecting(True)
    person.go_to(26)
    rig.wait_until(lambda: person.session.inspection(26))
    group = tracker.create_group()
    with open_source(person.project.clip.path) as source:
        first = source.frame(0)
        for name, place in zip(person.project.tracks(), path[0], strict=True):
            group.add(name, first.image, discs.box_at(place), first.time_s)
        for frame in source.frames(1, 26):
            group.update(frame.image, frame.time_s)
    expected = group._members[person.session.target.name].model.inspect()
    np.testing.assert_array_equal(person.session.inspection(26).particles, expected.particles)
