"""From key boxes to CVAT, MOT and data sets, and back."""

from collections import deque
from xml.etree import ElementTree

import numpy as np
import pytest

from tests.cli.test_track import column, rows_of, track  # noqa: F401
from tests.project.filming import BOX, film
from tests.video.clips import write_stills
from tests.video.cvat_files import box, write_xml
from tests.video.cvat_files import track as cvat_track
from tracker import InputError
from tracker.project.keys import FootageNotFoundError, with_keys
from tracker.project.opening import open_project
from tracker.project.rerun import track_all
from tracker.project.storage import load_project

LABEL = '=<ball> & "co"'


def rolling(frame, **flags):
    """The true box of the disc that rolls."""
    return box(frame, 28 + 4 * frame, 48, 24, **flags)


@pytest.fixture
def keys(tmp_path):
    """Two balls. One is away on frames 12 to 17, and gone from 26; the other starts on 5."""
    film(tmp_path / "clip.mp4", others=[(60, 120)])
    first = (
        *(rolling(0), box(4, 0, 0, 9, keyframe=0), box(10, 70, 49, 24)),
        *(rolling(12, outside=1), rolling(18, occluded=1), rolling(26, outside=1)),
    )
    tracks = cvat_track(LABEL, *first, id=0), cvat_track(LABEL, box(5, 48, 108, 24), id=1)
    return write_xml(tmp_path / "clip.xml", *tracks, last=29)


def work_in(project):
    return [
        (
            *(target.name, target.label, target.corrections, target.end),
            [(mark.kind, mark.first, mark.rows["state"].tolist()) for mark in target.marks],
        )
        for target in project.document.targets
    ]


def test_key_boxes_are_corrections_and_survive_a_round_trip(track, keys, tmp_path):  # noqa: F811
    outputs = "--cvat", "annotations.xml", "-o", "a.sparsetrack"
    for _ in range(2):  # our own export is not taken for a truth that must be kept
        assert track("clip.mp4", "--keys", keys, "--refine", *outputs)[0] == 0
    project = load_project(tmp_path / "a.sparsetrack")
    first, second = project.document.targets
    assert [each.frame for each in first.corrections] == [0, 10, 18]
    assert (first.end, second.end, second.corrections[0].frame) == (25, None, 5)

    root = ElementTree.parse(tmp_path / "annotations.xml").getroot()
    assert [each.text for each in root.iter("name")] == [LABEL]
    assert [each.get("label") for each in root.iter("track")] == [LABEL, LABEL]
    boxes = {int(each.get("frame")): each for each in root.find("track")}
    assert list(boxes) == [*range(13), *range(18, 27)]
    assert [frame for frame, each in boxes.items() if each.get("outside") == "1"] == [12, 26]
    assert (boxes[10].get("xtl"), boxes[18].get("occluded")) == ("70.000", "1")
    assert float(boxes[4].get("xtl")) == pytest.approx(44, abs=2)
    assert work_in(open_project(tmp_path / "annotations.xml")) == work_in(project)
    assert "would replace an input" in track("clip.mp4", "--keys", keys, "--cvat", keys)[2]


def test_what_cvat_hands_back_is_all_a_persons(track, keys, tmp_path):  # noqa: F811
    """It forgets which boxes were the tracker's, and any of them may have been moved by hand."""
    track("clip.mp4", "--keys", keys, "--cvat", "out.xml")
    tree = ElementTree.parse(tmp_path / "out.xml")
    for each in tree.iter("box"):
        del each.attrib["source"]
    tree.find("track")[4].set("xtl", "40")
    tree.write(tmp_path / "back.xml")
    rows = rows_of(track("clip.mp4", "--keys", "back.xml")[1])
    seen = [row for row in rows if row["target"].endswith("0") and row["state"] != "lost"]
    drawn = [float(each.get("xtl")) for each in tree.find("track") if each.get("outside") == "0"]
    assert column(seen, "x") == drawn


def test_sparse_mot_rows_are_tracked_between_and_keep_their_ids(track, keys, tmp_path):  # noqa: F811
    rows = [f"{n + 1},7,{29 + 4 * n},49,24,24,1,3,1\n" for n in (0, 14, 29)]
    (tmp_path / "keys.txt").write_text("".join(rows))
    told = track("clip.mp4", "--keys", "keys.txt", "--refine", "--mot", "a.txt", "--yolo", "set")[2]
    written = np.loadtxt(tmp_path / "a.txt", delimiter=",")
    assert set(written[:, 1]) == {7}
    assert written[:, 2] == pytest.approx(29 + 4 * np.arange(30), abs=1.5)
    assert "30 boxes of 'car', in 24 pictures for training and 6" in told


def test_classes_and_a_data_set_from_the_command_line(track, keys, tmp_path):  # noqa: F811
    boxes = "--box", f"a=b={BOX}", "--box", "48,108,24,24", "--end", 9
    options = "--label", "a=b=x=1", "--label", "007", "--every", 3, "--validation", 0.5
    told = track("clip.mp4", *boxes, *options, "--coco", "set.json")[2]
    assert "8 boxes of '007', 'x=1', in 2 pictures for training and 2" in told
    for wrong, cause in (
        (("--label", "c=d"), "no target 'c'"),
        (("--label", "2="), "A class is one line"),
        (("--every", 0, "--yolo", "set"), "every Nth frame"),
        (("--include", "all", "--yolo", "set"), "occluded, lost"),
        (("--every", 2), "need --yolo or --coco"),
        (("--coco", "set.csv"), ".json"),
    ):
        status, _, complaint = track("clip.mp4", *boxes, *wrong)
        assert status and cause in complaint


@pytest.fixture
def challenge(tmp_path):
    """A MOTChallenge sequence. Target 1 is away on frames 3 and 4; 2 lasts from 2 to 4."""
    folder = tmp_path / "MOT17-01"
    (folder / "gt").mkdir(parents=True)
    write_stills(folder / "img1", 9)
    (folder / "seqinfo.ini").write_text("[Sequence]\nimDir=img1\nframeRate=25\n")
    frames = {1: (1, 2, 3, 6, 7), 2: (3, 4, 5), 3: (1, 2)}
    rows = (f"{f},{n},{9 * n + f},9,8,8,{int(n < 3)},{n},1\n" for n in frames for f in frames[n])
    (folder / "gt" / "gt.txt").write_text("".join(rows))
    return folder


def test_a_motchallenge_folder_is_one_clip_with_all_its_targets(challenge):
    project = open_project(challenge)
    targets = project.document.targets
    assert [(t.label, t.corrections[0].frame, t.end) for t in targets] == [
        ("pedestrian", 0, 6),
        ("person on vehicle", 2, 4),
    ]
    assert targets[1].truth.box_at(3) == (21, 8, 8, 8)
    with project.clip.open() as source:
        assert (source.count(), source.frame(5).time_s) == (9, 0.2)


def test_its_rows_opened_as_key_boxes_come_out_as_they_went_in(challenge):
    project = open_project(challenge / "gt" / "gt.txt")
    with project.reader() as reader:
        deque(track_all(project, reader), maxlen=0)
    first, second = (
        [None if each.get(n).state == "lost" else each.get(n).box[0] for n in each.frames]
        for each in project.tracks().values()
    )
    assert (first, second) == ([9, 10, 11, None, None, 14, 15], [20, 21, 22])
    names = [target.name for target in with_keys(project, challenge / "gt" / "gt.txt")[0].targets]
    assert names == ["1", "2", "Target 1", "Target 2"]


def test_key_boxes_that_cannot_be_this_clips_are_refused(keys, tmp_path):
    for shape, cause in ((rolling(30), "past the last frame"), (box(0, 900), "no key box within")):
        with pytest.raises(InputError, match=cause):
            open_project(write_xml(keys, cvat_track("a", shape)))
    (tmp_path / "clip.mp4").unlink()
    with pytest.raises(FootageNotFoundError):
        open_project(keys)
