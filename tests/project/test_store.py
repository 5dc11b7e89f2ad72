"""The store of results, with the real tracker and no threads."""

import tempfile
from collections import Counter
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tracker
from tests.session import rig
from tests.tracking import discs
from tracker.pipeline import Engine
from tracker.project.document import Correction, Document, Target
from tracker.project.opening import open_project
from tracker.project.rerun import rerun
from tracker.project.runs import stepping
from tracker.project.storage import load_project, save_project
from tracker.video import open_source
from tracker.video.writer import VideoWriter

# Two discs cross in the middle, and a third keeps to a corner.
CROSSING = discs.crossing(70, 5)
PATH = np.column_stack([CROSSING, 300 + 18j + 2j * np.sin(np.arange(len(CROSSING)))])
LAST, NAMES = len(PATH) - 1, "abc"


@pytest.fixture(scope="module", autouse=True)
def _frequent_checkpoints():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(stepping, "CHECKPOINT_EVERY", 6)
        yield


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    path = tmp_path_factory.mktemp("store") / "discs.avi"
    with VideoWriter(path, discs.SIZE, 30) as writer:
        for places in PATH:
            writer.write(discs.picture(places))
    return path


def box(name, frame, right=0):
    return discs.box_at(PATH[frame, NAMES.index(name)] + right)


def target(name, frame=0):
    return Target(name, (Correction(frame, box(name, frame), frame),))


class Work:
    """Edits a project and tracks what it owes, as a follower does."""

    def __init__(self, video):
        self.project = open_project(video)
        self.project.amend(Document(tuple(map(target, NAMES))))

    def track(self, reach=LAST, steps=10_000):
        """Returns how many frames were tracked or replayed for each target."""
        project, counts = self.project, Counter()
        stepper = stepping.Stepper(project.results, Engine())
        with project.reader() as reader:
            for _ in range(steps):
                names = {each.run: each.target for each in project.segments()}
                owing = [s.run for s in project.segments() if s.run.owes(s.goal(reach))]
                if not owing:
                    break
                frame, runs = stepper.due(owing[0])
                stepper.advance(reader.read(frame), runs)
                stepper.keep_checkpoints(frame, runs)
                counts.update(names[run] for run in runs)
        return counts

    def rows(self):
        return {name: track.rows.tobytes() for name, track in self.project.tracks().items()}

    def change(self, name, change):
        document = self.project.document
        if found := document.target(name):
            self.project.edit("Edit", document.with_target(name, change(found)))

    def correct(self, name, frame, right):
        self.change(name, lambda each: self.project.corrected(each, frame, box(name, frame, right)))

    def go_back(self, name):
        def back(each):
            frame = each.corrections[-1].frame
            return each.tracked_back(frame, each.earliest_for(frame))

        self.change(name, back)

    def end(self, name, frame):
        self.change(name, lambda each: replace(each, end=max(frame, each.corrections[0].frame)))

    def toggle(self, name, frame):
        document = self.project.document
        if document.target(name):
            self.change(name, lambda _: None)
        else:
            added = replace(document, targets=(*document.targets, target(name, frame)))
            self.project.edit("Add", added)

    def set(self, field, value):
        self.project.edit("Set", replace(self.project.document, **{field: value}))

    def undo(self):
        self.project.undo()

    def redo(self):
        self.project.redo()

    def reopen(self):
        with tempfile.TemporaryDirectory() as folder:
            save_project(self.project, path := Path(folder) / "work.sparsetrack")
            self.project = load_project(path)


@pytest.fixture
def work(video):
    work = Work(video)
    work.track()
    return work


NAME, FRAME = st.sampled_from(NAMES), st.integers(0, LAST)
EDITS = st.one_of(
    st.tuples(st.just("correct"), NAME, FRAME, st.integers(0, 2)),
    st.tuples(st.just("go_back"), NAME),
    st.tuples(st.sampled_from(["end", "toggle"]), NAME, FRAME),
    st.tuples(st.just("set"), st.just("fps"), st.sampled_from([None, 240])),
    st.tuples(st.just("set"), st.just("refined"), st.booleans()),
    st.tuples(st.sampled_from(["undo", "undo", "redo", "reopen"])),
)


@settings(max_examples=8)
@given(
    FRAME, st.lists(st.tuples(EDITS, FRAME, st.sampled_from([0, 5, 999])), min_size=2, max_size=7)
)
def test_any_edits_however_far_each_is_tracked_give_the_rows_of_tracking_afresh(
    video, reach, edits
):
    work = Work(video)
    work.track(reach)
    for (edit, *arguments), reach, steps in edits:
        getattr(work, edit)(*arguments)
        work.track(reach, steps)
    work.track()
    assert work.rows() == {name: each.rows.tobytes() for name, each in rerun(work.project).items()}


@pytest.mark.parametrize("reopened", [False, True])
def test_an_edit_tracks_again_only_the_targets_that_it_touches(work, reopened):
    if reopened:
        work.reopen()
    before = work.rows()
    work.correct("c", 3, right=1)
    assert set(work.track()) == {"c"}
    work.correct("a", 2, right=1)
    assert work.project.estimate_at("b", "sparse", 1)
    assert set(work.track()) == {"a", "b"}
    work.undo()
    work.undo()
    assert (work.track(), work.rows()) == ({}, before)


def test_targets_that_an_edit_does_not_touch_go_on_without_a_replay(video):
    work = Work(video)
    work.track(reach=20)
    work.correct("c", 15, right=1)
    counts = work.track()
    assert counts["a"] == counts["b"] == LAST - 20


@pytest.mark.parametrize(("right", "call"), [(2, "correct"), (-40, "init")])
def test_a_correction_keeps_what_was_learned_if_it_is_near(work, video, right, call):
    work.correct("c", 12, right)
    work.reopen()
    work.track()
    model, boxes = tracker.create(), []
    with open_source(video) as source:
        for frame in source.frames():
            step = model.update if frame.index else partial(model.init, box=box("c", 0))
            estimate = step(frame.image, time_s=frame.time_s)
            if frame.index == 12:
                estimate = getattr(model, call)(frame.image, box("c", 12, right), frame.time_s)
            boxes.append(list(estimate.box))
    assert work.project.tracks()["c"].rows["box"].tolist() == boxes


def test_a_frame_rate_changes_the_times_and_tracks_nothing(work):
    before = work.project.tracks()["a"].rows
    work.set("fps", 240)
    work.reopen()
    after = work.project.tracks()["a"].rows
    assert after["time_s"] == pytest.approx(np.arange(LAST + 1) / 240)
    assert (after["box"] == before["box"]).all()
    work.set("fps", None)
    assert (work.track(), work.rows()["a"]) == ({}, before.tobytes())


def test_a_typed_rate_allows_for_missing_stills(tmp_path, monkeypatch):
    rig.use_square_trackers(monkeypatch)
    (rig.write_stills(tmp_path / "stills", 8) / "0004.png").unlink()
    project = open_project(tmp_path / "stills")
    project.amend(Document((Target("a", (Correction(0, rig.true_box(0), 0),)),), fps=10))
    assert rerun(project)["a"].rows["time_s"] * 10 == pytest.approx([0, 1, 2, 3, 5, 6, 7])


def test_a_step_is_a_jump_only_if_it_mends_the_trackers_error(work):
    work.correct("c", 5, right=0)
    work.correct("c", 10, right=4)
    work.correct("c", 11, right=-4)
    work.track()
    assert work.project.tracks()["c"].jumps == (10,)
