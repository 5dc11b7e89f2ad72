import csv
from xml.etree import ElementTree

import numpy as np
import pytest

from tests.video.clips import write_stills
from tracker import Estimate, InputError, State
from tracker.project import exports
from tracker.project.calibration import Calibration
from tracker.project.document import Correction, Document, Target
from tracker.project.document.clip import Clip
from tracker.project.exports.partial import writing_csv
from tracker.project.project import Project
from tracker.track import Track
from tracker.video import open_source
from tracker.video.annotations import read_boxes

NAMES = ["=1+1", '<b>, "bold"']


@pytest.fixture
def tracks():
    first, second = Track(), Track()
    states = ["tracking", "tracking", "tracking", "occluded", "lost", "tracking"]
    for frame, state in enumerate(states, 1):
        first.put(frame, frame / 10, Estimate((10 * frame, 30, 20, 16), 5, 0.5, State(state)))
    second.put(2, None, Estimate((1.5, 2, 3, 4)))
    return dict(zip(NAMES, (first, second), strict=True))


def test_csv(tmp_path, tracks):
    exports.write_csv(tmp_path / "a.csv", tracks, Calibration((0, 0), (100, 0), 1))
    lines = (tmp_path / "a.csv").read_text().splitlines()
    assert lines[0] == (
        "frame,time_s,target,x,y,w,h,angle_deg,confidence,state,"
        "x_m,y_m,vx_m_s,vy_m_s,ax_m_s2,ay_m_s2,speed_m_s,distance_m,heading_deg,theta_deg,omega_deg_s"
    )
    rows = list(csv.reader(lines[1:]))
    assert [row[0] for row in rows] == list("1223456")
    assert (rows[0][2], rows[2][2], rows[2][1]) == ("'=1+1", NAMES[1], "")
    assert list(map(float, rows[0][3:9])) == [10, 30, 20, 16, 5, 0.5]
    assert list(map(float, rows[0][10:16])) == pytest.approx([0.2, -0.38, 1, 0, 0, 0], abs=1e-9)
    assert rows[4][9:] == ["occluded", *[""] * 11]
    assert rows[5][3:10] == [*[""] * 5, "0.5000", "lost"]


def test_csv_reads_back_as_truth(tmp_path, tracks):
    exports.write_csv(tmp_path / "a.csv", tracks)
    lefts = read_boxes(tmp_path / "a.csv", "=1+1")[:, 0]
    np.testing.assert_array_equal(lefts, [np.nan, 10, 20, 30, 40, np.nan, 60])


def test_mot_counts_from_one_and_leaves_out_what_is_lost(tmp_path, tracks):
    exports.write_mot(tmp_path / "a.txt", tracks)
    rows = np.loadtxt(tmp_path / "a.txt", delimiter=",")
    assert rows[:, :2].tolist() == [[2, 1], [3, 1], [3, 2], [4, 1], [5, 1], [7, 1]]
    assert rows[0, 2:].tolist() == [11, 31, 20, 16, 0.5, -1, -1, -1]


def test_cvat_closes_each_stretch_and_keeps_names_as_text(tmp_path, tracks):
    exports.write_cvat(tmp_path / "a.xml", tracks, (96, 64), 7)
    root = ElementTree.parse(tmp_path / "a.xml").getroot()
    assert [name.text for name in root.iter("name")] == NAMES
    first, second = root.iter("track")
    assert [first.get("label"), second.get("label")] == NAMES
    flags = ["".join(map(box.get, ("frame", "outside", "occluded"))) for box in first]
    assert flags == ["100", "200", "300", "401", "511", "600"]
    assert [box.get("outside") for box in second] == ["0", "1"]
    assert [float(second[0].get(key)) for key in ("xtl", "ytl", "xbr", "ybr")] == [1.5, 2, 4.5, 6]


def test_video_shows_each_box_on_its_own_frame(tmp_path, tracks):
    source = open_source(write_stills(tmp_path / "stills", 9), fps=10)
    exports.write_video(tmp_path / "a.avi", source, tracks, {NAMES[0]: "#FF0000"})
    with open_source(tmp_path / "a.avi") as written:
        frames = list(written.frames())
    assert [frame.time_s for frame in frames] == pytest.approx(np.arange(6) / 10)
    for number in (1, 3, 5, 6):
        _, green, red = frames[number - 1].image[40, 10 * number + 20].tolist()
        assert (red > green + 80) == (number != 5)
    with pytest.raises(InputError, match="Nothing has been tracked"):
        exports.write_video(tmp_path / "b.avi", source, {})


def test_error_curves(tmp_path, tracks):
    truth = np.array([[10 * frame + 3, 34, 20, 16] for frame in range(7)], dtype=float)
    for suffix, start in {
        "csv": b"frame",
        "png": b"\x89PNG",
        "svg": b"<?xml",
        "pdf": b"%PDF",
    }.items():
        exports.write_error_curves(tmp_path / f"a.{suffix}", {"l1": tracks[NAMES[0]]}, truth)
        assert (tmp_path / f"a.{suffix}").read_bytes().startswith(start)
    errors = np.genfromtxt(tmp_path / "a.csv", delimiter=",", names=True)["l1"]
    np.testing.assert_array_equal(errors, [np.nan] + [5] * 6)


def test_partial_rows_stay_only_after_a_failure_and_replace_nothing(tmp_path):
    target = Target("a", (Correction(0, (1, 1, 5, 5), 0),))
    project = Project(Clip(tmp_path / "clip.mp4"), (64, 48), Document((target,)))
    for row in ("first\n", "second\n", ""):
        with pytest.raises(InputError), writing_csv(project, tmp_path / "out.csv") as write:
            if row:
                write(row)
            raise InputError("Stopped.")
    with writing_csv(project, tmp_path / "out.csv") as write:
        write("third\n")
    kept = {path.name: path.read_text().split()[1:] for path in tmp_path.iterdir()}
    assert kept == {
        "out.csv": ["third"],
        "out.partial.csv": ["first"],
        "out.partial-2.csv": ["second"],
    }
