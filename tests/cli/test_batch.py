"""A batch is the single clip's job once for each clip, and loses nothing."""

import errno
import itertools
import json
import os
import shutil
import tempfile
from contextlib import chdir, contextmanager
from dataclasses import replace
from pathlib import Path
from unittest import mock

import cv2
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.cli.test_track import column, rows_of, track  # noqa: F401
from tests.session import rig
from tests.tracking import discs
from tracker.cli import batch_clip
from tracker.project.calibration import Calibration
from tracker.project.document import Correction, Document, Target
from tracker.project.opening import open_project
from tracker.project.storage import digest_of, load_project, save_project
from tracker.video.writer import VideoWriter

BOX = ("--box", "20,40,16,16")


@pytest.fixture
def run(track, monkeypatch):  # noqa: F811
    rig.use_square_trackers(monkeypatch)
    return track


@pytest.fixture
def batch(run):
    return lambda *arguments: run(*arguments, "-o", "out", "--workers", 0)


def film(path, frames=12, speed=1):
    return film_of(path, [rig.picture(frame * speed, hidden=()) for frame in range(frames)])


def film_of(path, pictures):
    (path := Path(path)).parent.mkdir(parents=True, exist_ok=True)
    with VideoWriter(path, pictures[0].shape[1::-1], 25) as writer:
        for picture in pictures:
            writer.write(picture)
    return path


def read(path):
    return rows_of(Path(path).read_text())


def project_on(video, path, targets=None, **fields):
    project = open_project(video)
    targets = targets or (Target("t", (Correction(0, rig.true_box(0), 0),)),)
    project.amend(Document(targets, **fields))
    save_project(project, Path(path))
    return path


def edit(path, change):
    project = load_project(Path(path), keep_results=False)
    project.edit("Edit", change(project.document))
    save_project(project, Path(path))
    return project.document


def correct(path, frame, right):
    def change(document):
        target, box = document.targets[0], rig.shifted(rig.true_box(frame), right)
        return document.with_target(target.name, target.corrected(frame, box))

    return edit(path, change)


@contextmanager
def on_call(owner, name, number, action):
    """Run `action` just before the function's nth call."""
    calls, original = itertools.count(), getattr(owner, name)

    def patched(*arguments, **named):
        if next(calls) == number:
            action()
        return original(*arguments, **named)

    with mock.patch.object(owner, name, patched):
        yield


def fail_with(error):
    def fail():
        raise error

    return fail


OPTIONS = {
    "--box": ["20,40,16,16", "22,41,16,16"],
    "--end": [None, 9],
    "--fps": [None, 240],
    "--seed": [None, 2],
    "--scale": [None, "0,0,100,0,1m", "0,0,100,0,2m"],
    "--range": [None, "2,7"],
    "--zone": [None, "gate=40,50,15"],
}
CLIPS = ["one/a.avi", "one/b.avi", "two/a.avi"]
STEPS = st.one_of(
    st.tuples(st.just("batch")),
    st.tuples(st.just("correct"), st.sampled_from(CLIPS), st.integers(1, 8), st.integers(1, 4)),
    st.tuples(st.just("correct_meanwhile"), st.sampled_from(CLIPS), st.integers(1, 8)),
    st.tuples(st.just("change_option"), st.sampled_from(list(OPTIONS))),
    st.tuples(st.just("put_clip"), st.sampled_from(CLIPS), st.integers(10, 13), st.integers(1, 2)),
    st.tuples(st.just("fail_a_write"), st.integers(0, 5)),
    st.tuples(st.just("interrupt"), st.sampled_from(["tracking", "writing"]), st.integers(0, 5)),
)


class Lab:
    """Does what a person would, and keeps its own account of their clips and corrections."""

    def __init__(self, run):
        self.run, self.turns = run, dict.fromkeys(OPTIONS, 0)
        self.clips, self.corrected = {}, {}
        for clip in CLIPS[:2]:
            self.put_clip(clip, 12, 1)

    def options(self, *without):
        values = {key: OPTIONS[key][turn % len(OPTIONS[key])] for key, turn in self.turns.items()}
        given = (pair for pair in values.items() if pair[1] and pair[0] not in without)
        return list(itertools.chain(*given))

    def batch(self):
        folders = sorted({Path(clip).parent for clip in self.clips})
        return self.run(*folders, *self.options(), "-o", "out", "--workers", 0)

    def project_of(self, clip):
        for path in Path("out").glob("[!.]*.sparsetrack"):
            if json.loads(path.read_text())["source"]["path"] == f"../{clip}":
                return path
        return None

    def correct(self, clip, frame, right):
        if path := self.project_of(clip):
            self.corrected[clip] = correct(path, frame, right).targets[0].corrections

    def correct_meanwhile(self, clip, frame):
        self.change_option("--seed")  # so that the batch has something to save
        with on_call(os, "fsync", 0, lambda: self.correct(clip, frame, 5)):
            self.batch()

    def change_option(self, option):
        self.turns[option] += 1

    def put_clip(self, clip, frames, speed):
        self.clips[clip] = film(clip, frames, speed)

    def fail_a_write(self, number):
        with on_call(Path, "replace", number, fail_with(OSError(errno.ENOSPC, "No space"))):
            self.batch()

    def interrupt(self, during, number):
        where = (rig.SquareTracker, "_follow", 5 * number) if during == "tracking" else None
        with on_call(*where or (Path, "replace", number), fail_with(KeyboardInterrupt())):
            self.batch()

    def alone(self, clip):
        """The rows and summary of that clip by itself, with nothing from the batch's folder."""
        source, options = clip, self.options()
        if corrections := self.corrected.get(clip):
            source = project_on(clip, "alone.sparsetrack", (Target("1", corrections),))
            options = self.options("--box")
        status, printed, said = self.run(source, *options, "--summary", "alone.csv")
        assert status == 0, said
        return rows_of(printed), read("alone.csv")[0]


@settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(STEPS, min_size=3, max_size=8))
def test_any_history_ends_as_a_fresh_run_does_with_every_correction_kept(run, tmp_path, history):
    with chdir(tempfile.mkdtemp(dir=tmp_path)):
        lab = Lab(run)
        lab.batch()
        for step, *arguments in history:
            getattr(lab, step)(*arguments)
        status, _, said = lab.batch()
        assert status == 0, said
        summary = read("out/summary.csv")
        assert [row["clip"] for row in summary] == ["a.avi", "b.avi", "two/a.avi"][: len(lab.clips)]
        for clip, row in zip(lab.clips, summary, strict=True):
            rows, alone = lab.alone(clip)
            assert read(lab.project_of(clip).with_suffix(".csv")) == rows
            assert {"note": ""} | alone | {"clip": row["clip"]} == row
        for clip, corrections in lab.corrected.items():
            kept = load_project(lab.project_of(clip), keep_results=False)
            assert kept.document.targets[0].corrections == corrections


@pytest.fixture
def two(batch):
    """The same clip twice, tracked."""
    film("in/a.avi")
    film("in/b.avi")
    assert batch("in", *BOX)[0] == 0


def test_results_are_reused_until_the_tracker_changes(batch, two, monkeypatch):
    assert "2 of them tracked before" in batch("in", *BOX, "--fps", 100, "--range", "1,5")[2]
    for module in ("cli.batch", "cli.batch_clip", "project.storage"):
        monkeypatch.setattr(f"tracker.{module}.release", lambda: "later")
    assert "tracked before" not in batch("in", *BOX)[2]


def test_results_are_added_to_a_persons_project_and_nothing_else_changes(batch, two):
    redrawn = Target("new", (Correction(2, rig.true_box(2), 2),))
    before = edit("out/a.sparsetrack", lambda document: replace(document, targets=(redrawn,)))
    batch("in", *BOX, "--scale", "0,0,100,0,1m")
    after = load_project(Path("out/a.sparsetrack"))
    assert after.document == before
    assert len(read("out/a.csv")) == len(after.tracks()["new"].frames) == 10
    assert "2 of them tracked before" in batch("in", *BOX)[2]


def test_a_persons_scale_outlasts_a_repeated_option_but_not_a_new_one(batch, two):
    def distances(length):
        batch("in", *BOX, "--scale", f"0,0,100,0,{length}")
        return column(read("out/summary.csv"), "distance_m")

    _, metre = distances("1m")
    edit("out/a.sparsetrack", lambda d: d.with_choices(scale=Calibration((0, 0), (100, 0), 3)))
    assert distances("1m") == pytest.approx([3 * metre, metre], rel=1e-4)
    assert distances("2m") == pytest.approx([2 * metre, 2 * metre], rel=1e-4)


def test_a_persons_class_outlasts_a_repeated_option_but_a_blur_always_applies(batch, two):
    command = "in", *BOX, "--label", "car", "--blur", "1", "--video", "v.avi", "--cvat", "c.xml"
    batch(*command)
    blurred = Path("out/a.v.avi").read_bytes()
    for changes in ({"blurred": False}, {"label": "van"}):
        path = Path("out/a.sparsetrack")
        target = replace(load_project(path).document.targets[0], **changes)
        edit(path, lambda document, target=target: document.with_target("1", target))
        assert batch(*command)[0] == 0
        assert Path("out/a.v.avi").read_bytes() == blurred
    assert 'label="van"' in Path("out/a.c.xml").read_text()
    assert 'label="car"' in Path("out/b.c.xml").read_text()


def test_a_save_during_tracking_counts_in_that_same_run(batch, two):
    with on_call(rig.SquareTracker, "_follow", 3, lambda: correct("out/a.sparsetrack", 5, 3)):
        assert batch("in", *BOX, "--seed", 1)[0] == 0
    assert column(read("out/a.csv"), "x")[5] == rig.true_box(5)[0] + 3


def test_a_full_disk_leaves_the_summary_and_the_projects(batch, two):
    before = {path: path.read_bytes() for path in Path("out").iterdir()}
    with mock.patch.object(Path, "replace", side_effect=OSError(errno.ENOSPC, "No space")):
        status, _, said = batch("in", *BOX, "--seed", 1)
    assert (status, "the disk is full" in said) == (1, True)
    assert {path: path.read_bytes() for path in Path("out").iterdir()} == before


def test_corrections_follow_clips_that_were_moved(batch, two):
    film("in/b.avi", speed=2)
    batch("in", *BOX)
    correct("out/a.sparsetrack", 5, 3)
    batch("in", *BOX)
    Path("in").rename("monday")
    assert batch("monday", *BOX)[0] == 0
    assert sorted(path.stem for path in Path("out").glob("*.sparsetrack")) == ["a", "b"]
    assert column(read("out/a.csv"), "x")[5] == rig.true_box(5)[0] + 3


def test_namesakes_are_told_apart(batch):
    for name in ("x/a.avi", "y/a.avi", "y/b.avi", "y/b.mp4", "y/summary.avi"):
        film(name)
    assert batch("x", "y", "./x/a.avi", *BOX)[0] == 0
    labels = [row["clip"] for row in read("out/summary.csv")]
    assert labels == ["x/a.avi", "y/a.avi", "b.avi", "b.mp4", "y/summary.avi"]
    assert len(list(Path("out").glob("*.csv"))) == 6


def test_a_project_stands_for_its_own_footage_and_takes_the_options(run, batch):
    film("in/a.avi")
    corrections = Correction(0, rig.true_box(0), 0), Correction(8, (55, 56, 16, 16), 8)
    project_on(film("in/b.avi"), "in/a.sparsetrack", (Target("t", corrections),))
    options = "--refine", "--fps", 200, "--end", 9
    assert batch("in", *BOX, *options)[0] == 0
    assert [row["clip"] for row in read("out/summary.csv")] == ["a.avi", "a.sparsetrack"]
    rows = read("out/a.sparsetrack.csv")
    assert rows == rows_of(run("in/a.sparsetrack", *options)[1])
    assert column(rows, "time_s") == pytest.approx([frame / 200 for frame in range(10)])
    assert rig.true_box(4)[0] < column(rows, "x")[4] < rig.true_box(4)[0] + 3
    assert "its own frames" in batch("in/a.sparsetrack", "in/b.avi", *BOX)[2]


def test_a_project_with_no_targets_leaves_its_video_to_be_tracked(batch):
    project = open_project(film("in/a.avi"))
    project.amend(Document().with_choices(scale=Calibration((0, 0), (100, 0), 1.0)))
    save_project(project, Path("in/first.sparsetrack"))
    assert batch("in", *BOX, "--like", "in/first.sparsetrack")[0] == 0
    (row,) = read("out/summary.csv")
    assert row["clip"] == "a.avi" and float(row["distance_m"]) > 0


def test_a_project_that_cannot_be_read_is_named(batch):
    film("in/a.avi")
    Path("in/b.sparsetrack").write_text("{")
    assert batch("in", *BOX)[2].endswith("Not measured: b.sparsetrack.\n")


def test_two_corrected_versions_of_one_project_are_not_chosen_between(batch):
    project_on(film("in/a.avi"), "in/a.sparsetrack")
    batch("in")
    correct("out/a.sparsetrack", 4, 2)
    correct("in/a.sparsetrack", 6, 2)
    status, _, said = batch("in")
    assert (status, "move one of them away" in said) == (1, True)


def test_like_lends_the_rate_of_filming(batch, two):
    project_on("in/a.avi", "slow.sparsetrack", fps=200)
    batch("in", *BOX, "--like", "slow.sparsetrack")
    assert column(read("out/summary.csv"), "duration_s") == pytest.approx([11 / 200] * 2)


def test_videos_beside_photographs(run, batch):
    film("in/a.avi")
    film("in/b.avi")
    for number in range(3):
        cv2.imwrite(f"in/{number}.png", rig.picture(number))
    assert "3 pictures" in batch("in", *BOX)[2]
    assert len(read("out/summary.csv")) == 2
    _, printed, said = run("in", *BOX)
    assert (len(rows_of(printed)), "videos" in said) == (3, True)


def test_a_replaced_still_of_the_same_size_is_noticed(batch):
    for name, frame in itertools.product("ab", range(40)):
        Path(name).mkdir(exist_ok=True)
        cv2.imwrite(f"{name}/{frame:02}.bmp", rig.picture(frame, hidden=()))
    batch("a", "b", *BOX)
    shutil.copy("a/00.bmp", "a/01.bmp")
    assert "1 of them tracked before" in batch("a", "b", *BOX)[2]
    assert column(read("out/a.csv"), "x")[:3] == [20, 20, 28]


def test_the_track_of_a_clip_that_no_longer_opens_is_set_aside(batch, two):
    Path("in/a.avi").write_text("no video")
    assert batch("in", *BOX)[0] == 1
    assert not Path("out/a.csv").exists()
    assert len(read("out/a.csv.earlier")) == 12


def test_a_stream_is_refused_without_its_password(batch):
    status, _, said = batch("rtsp://user:secret@camera.invalid/x", film("a.avi"), *BOX)
    assert (status, said) == (1, "Source 1 is a camera or a stream; a batch takes only files.\n")


def test_the_summary_says_when_a_target_is_often_in_doubt(batch):
    for name, hidden in (("clear", ()), ("hidden", range(5, 10))):
        film_of(f"in/{name}.avi", [rig.picture(frame, hidden=hidden) for frame in range(20)])
    assert batch("in", *BOX)[0] == 0
    notes = [row["note"] for row in read("out/summary.csv")]
    assert notes == ["", "In doubt on 25% of its frames."]


def test_the_summary_says_when_nothing_is_found_and_when_things_touch(batch):
    apart = [[100 + 100j - 4 * n, 120 + 100j + 4 * n] for n in range(20)]
    film_of("in/empty.avi", [discs.picture([])] * 20)
    film_of("in/parting.avi", [discs.picture(places) for places in apart])
    status, _, said = batch("in")
    assert (status, said.endswith("Not measured: empty.avi.\n")) == (1, True)
    empty, parting = read("out/summary.csv")
    assert list(empty)[-1] == "note"
    assert (empty["clip"], empty["distance_px"]) == ("empty.avi", "")
    assert "Found 0 moving things" in empty["note"]
    assert "but 2 on others" in parting["note"]

    drawn = (Target("a", (Correction(0, (5, 5, 9, 9), 0),)),)
    drawn += (Target("b", (Correction(3, (10, 10, 9, 9), 3),)),)
    edit("out/empty.sparsetrack", lambda document: replace(document, targets=drawn))
    with mock.patch.object(rig.SquareTracker, "_find", lambda *_: rig.np.zeros(2)):
        assert batch("in")[0] == 0
    notes = [row["note"] for row in read("out/summary.csv")]
    assert notes == ["Touches b from frame 3.", "Touches a from frame 3.", parting["note"]]


@pytest.mark.parametrize("stamped", [True, False])
def test_a_project_from_a_batch_of_version_2_is_replaced_only_if_untouched(batch, two, stamped):
    path = Path("out/a.sparsetrack")
    path.write_text(json.dumps(json.loads(path.read_text()) | {"origin": None, "version": 2}))
    Path("out/.a.json").write_text(json.dumps({"digest": digest_of(path) if stamped else None}))
    batch("in", "--box", "22,40,16,16")
    assert column(read("out/a.csv"), "x")[0] == (22 if stamped else 20)


def test_a_worker_of_another_release_is_refused(batch, two, monkeypatch):
    monkeypatch.setattr(batch_clip, "release", lambda: "other")
    assert "another release" in batch("in", *BOX)[2]


def test_a_cluster_gives_the_same_summary(run, two):
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(
        n_workers=1, processes=False, dashboard_address=None, protocol="tcp", host="127.0.0.1"
    ) as cluster:
        assert run("in", *BOX, "-o", "far", "--scheduler", cluster.scheduler_address)[0] == 0
    assert read("far/summary.csv") == read("out/summary.csv")
