"""Every Nth frame, one channel of several, and several targets from a file."""

import cv2
import numpy as np
import pytest
import tifffile

from tests.cli.test_track import BOX, QUICK, clip, rows_of, scene, stills, track  # noqa: F401
from tracker.video import open_source
from tracker.video.annotations import read_annotations

# ruff: noqa: F811


def column(rows, name, kind=float):
    return [kind(row[name]) for row in rows]


@pytest.mark.parametrize(
    ("start", "end", "frames"), [(1, 99, range(1, 50, 3)), (20, 9, range(11, 21, 3))]
)
def test_a_step_keeps_true_numbers_times_and_speeds(track, clip, tmp_path, start, end, frames):
    where = ["--box", f"{20 + start},30,24,20", "--start", start, "--end", end, "--step", 3]
    files = ["--scale", "0,0,100,0,1m", "--video", "a.mp4", "--cvat", "a.xml"]
    status, printed, _ = track(clip, *where, *QUICK, *files)
    rows = rows_of(printed)
    assert (status, column(rows, "frame", int)) == (0, list(frames))
    assert column(rows, "time_s") == pytest.approx(np.array(frames) / 25)
    assert np.median(column(rows, "vx_m_s")) == pytest.approx(0.25, abs=0.05)
    with open_source(tmp_path / "a.mp4") as source:
        assert [f.time_s for f in source.frames()] == pytest.approx(np.arange(len(frames)) * 0.12)
    assert np.isfinite(read_annotations(tmp_path / "a.xml").boxes()[frames[0] :]).all()


def test_a_step_of_nothing_is_refused(track, clip):
    status, _, said = track(clip, "--box", BOX, "--step", 0)
    assert (status, "step must be" in said) == (1, True)


def test_a_damaged_image_on_the_step_is_lost(track, stills):
    (stills / "4.png").write_bytes(b"")
    rows = rows_of(track(stills, "--box", BOX, "--step", 2, *QUICK)[1])
    assert [row["frame"] for row in rows if row["state"] == "lost"] == ["4"]
    assert column(rows, "frame", int) == [0, 2, 4, 6, 8, 10]


def test_a_channel_is_named_or_picked(track, tmp_path):
    pages = np.array([[scene(0), scene(n)] for n in range(8)])
    tifffile.imwrite(tmp_path / "a.tif", pages, imagej=True, metadata={"axes": "TCYX"})
    _, printed, said = track("a.tif", "--box", BOX, *QUICK)
    assert "--pick channel=1" in said
    assert column(rows_of(printed), "x") == pytest.approx([20] * 8, abs=1.5)
    _, printed, said = track("a.tif", "--box", BOX, "--pick", "channel=1", *QUICK)
    assert "--pick" not in said
    assert column(rows_of(printed), "x") == pytest.approx(range(20, 28), abs=1.5)


def test_one_of_two_series_can_be_tracked_to_a_file(track, stills):
    for index in range(12):
        cv2.imwrite(str(stills / f"right{index}.png"), scene(index))
    assert "--pick series=" in track(stills, "--box", BOX)[2]
    assert track(stills, "--box", BOX, "--pick", "series=right", "-o", "a.csv", *QUICK)[0] == 0


@pytest.mark.parametrize(("step", "later"), [(1, range(5, 12)), (2, [5, 6, 8, 10])])
def test_each_target_of_a_file_starts_on_its_own_frame(track, stills, tmp_path, step, later):
    (tmp_path / "a.txt").write_text("1,3,21,31,24,20,1,1,1\n6,8,26,31,24,20,1,1,1\n")
    rows = rows_of(track(stills, "--truth", "a.txt", "--step", step, *QUICK)[1])
    frames = {name: [int(r["frame"]) for r in rows if r["target"] == name] for name in "38"}
    assert frames == {"3": list(range(0, 12, step)), "8": list(later)}


def test_a_box_is_scored_against_the_target_that_it_is_on(track, stills, tmp_path):
    rows = (f"{n + 1},1,90,5,9,9,1,1,1\n{n + 1},2,{21 + n},31,24,20,1,1,1\n" for n in range(12))
    (tmp_path / "a.txt").write_text("".join(rows))
    assert track(stills, "--box", BOX, "--truth", "a.txt", "--errors", "e.csv", *QUICK)[0] == 0
    assert max(column(rows_of((tmp_path / "e.csv").read_text()), "paper")) < 3
