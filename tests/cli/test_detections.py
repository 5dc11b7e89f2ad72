from pathlib import Path

import numpy as np
import pytest

import tracker
from tests.cli.test_track import column, rows_of, track  # noqa: F401
from tests.tracking import discs
from tracker.project.storage import load_project
from tracker.video import open_source
from tracker.video.annotations.detections import Detections
from tracker.video.writer import VideoWriter

FRAMES, EVERY, ARRIVES = 30, 5, 10


def places(frame):
    """The second disc arrives late."""
    return [40 + 50j + 4 * frame, 250 + 150j - 3 * frame][: 1 + (frame >= ARRIVES)]


@pytest.fixture
def run(track):  # noqa: F811
    with VideoWriter(Path("discs.avi"), discs.SIZE, 30) as writer:
        for frame in range(FRAMES):
            writer.write(discs.picture(places(frame)))
    rows = [
        (frame + 1, -1, x + 1, y + 1, w, h, 0.9, -1, -1, -1)
        for frame in range(0, FRAMES, EVERY)
        for x, y, w, h in map(discs.box_at, places(frame))
    ]
    np.savetxt("det.txt", rows, "%g", ",")
    return lambda *more: track("discs.avi", "--detections", "det.txt", *more)


def test_the_command_gives_the_groups_boxes(run):
    status, printed, _ = run()
    group, expected = tracker.create_group(), []
    with open_source("discs.avi") as source:
        for frame in source.frames():
            found = None if frame.index % EVERY else list(map(discs.box_at, places(frame.index)))
            estimates = group.update(frame.image, frame.time_s, detections=found)
            expected += [(frame.index, name, each.box[0]) for name, each in estimates.items()]
    rows = rows_of(printed)
    assert (status, len(rows)) == (0, 2 * FRAMES - ARRIVES)
    assert [(int(row["frame"]), row["target"]) for row in rows] == [row[:2] for row in expected]
    assert column(rows, "x") == pytest.approx([row[2] for row in expected], abs=0.001)
    assert column(rows, "x")[-1] == pytest.approx(discs.box_at(places(FRAMES - 1)[1])[0], abs=2)


def test_the_targets_are_measured_labelled_and_saved_like_any_others(run):
    plain = rows_of(run()[1])
    more = "--scale", "0,0,100,0,1m", "--label", "2=late", "--summary", "s.csv"
    assert run(*more, "-o", "found.sparsetrack")[0] == 0
    speeds = column(rows_of(Path("s.csv").read_text()), "mean_speed_m_s")
    assert speeds == pytest.approx([1.2, 0.9], rel=0.05)
    project = load_project(Path("found.sparsetrack"))
    assert [target.label for target in project.document.targets] == [None, "late"]
    assert project.backlog() == 0
    saved = project.tracks()["2"].held["box"][:, 0]
    assert saved == pytest.approx(column([r for r in plain if r["target"] == "2"], "x"), abs=0.001)


def test_a_project_keeps_what_its_detector_found(run, track):  # noqa: F811
    first = run()[1]
    assert run("-o", "found.sparsetrack")[0] == 0
    assert track("found.sparsetrack")[1] == first
    assert track("found.sparsetrack", "-o", "copy.sparsetrack")[0] == 0
    assert track("copy.sparsetrack", "-o", "copy.csv")[0] == 0
    assert rows_of(Path("copy.csv").read_text()) == rows_of(first)
    Path("clips").mkdir()
    assert track("found.sparsetrack", "-o", "clips/found.sparsetrack")[0] == 0
    assert track("clips", "-o", "out", "--workers", 0)[0] == 0
    assert rows_of(Path("out/found.csv").read_text()) == rows_of(first)


def test_a_project_says_that_tracking_it_again_leaves_the_detections_out(run, track):  # noqa: F811
    assert run("-o", "found.sparsetrack")[0] == 0
    assert "made with a detector" in load_project(Path("found.sparsetrack")).notice
    status, rows, said = track("found.sparsetrack", "--seed", 1)
    assert (status, len(rows_of(rows))) == (0, 2 * FRAMES - ARRIVES)
    assert "without its boxes" in said


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        ("", (), "holds no detections"),
        ("1,-1,5,5\n", (), "Line 1 of det.txt is not a detection"),
        ("0,-1,5,5,9,9,1\n", (), "count 1, 2, 3"),
        ("99,-1,5,5,9,9,1\n", (), "past the last frame"),
        ("1,-1,5,5,9,9,0.1\n", (), "high enough score"),
        (None, ("--box", "1,1,9,9"), "takes the place"),
        (None, ("-t", "l1"), "sparse alone"),
        (None, ("--mot", "det.txt"), "replace an input"),
        (None, ("--start", 40), "no frame 40"),
    ],
)
def test_a_slip_gets_one_sentence(run, text, options, cause):
    if text is not None:
        Path("det.txt").write_text(text)
    status, _, said = run(*options)
    assert (status, said.count("\n")) == (1, 1)
    assert cause in said


@pytest.mark.parametrize(
    ("frames", "empty"), [((1, 2, 3, 5), [3, 5]), ((1, 3, 5), []), ((1, 4, 6), [])]
)
def test_a_frame_without_rows_is_empty_only_if_the_detector_ran_on_it(tmp_path, frames, empty):
    (tmp_path / "det.txt").write_text("".join(f"{n},-1,11,21,5,6,-1\n" for n in frames))
    found = Detections(tmp_path / "det.txt")
    assert found.on(0).tolist() == [[10, 20, 5, 6]]
    assert [n for n in range(6) if found.on(n) is not None and not len(found.on(n))] == empty
