"""CVAT's and MOTChallenge's files, as their own programs write them."""

import zipfile

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from tests.video.clips import write_stills
from tests.video.cvat_files import box, corners, element, image, shape, track, write_xml
from tracker import InputError
from tracker.video import open_source
from tracker.video.annotations import read_annotations

NAN = np.nan


@pytest.fixture
def read(tmp_path):
    def read_xml(*parts, source=None, **meta):
        return read_annotations(write_xml(tmp_path / "a.xml", *parts, **meta), source)

    return read_xml


def test_shapes_that_were_written_as_tracks_are_one_target(read):
    shapes = [shape("ball", frame, 10 * frame, last=5) for frame in (0, 1, 2, 4, 5)]
    found = read(track("ball", box(0, 7), box(2, 9, outside=1)), *shapes, last=5)
    assert_array_equal(found.boxes("ball")[:, 0], [7, 8])
    assert_array_equal(found.boxes("ball (2)")[:, 0], [0, 10, 20, NAN, 40, 50])
    assert [target.label for target in found.targets.values()] == ["ball", "ball"]


def test_several_shapes_on_a_frame_need_an_identity(read):
    twice = [shape("fly", frame, left, last=9) for frame in (0, 1) for left in (5, 50)]
    with pytest.raises(InputError, match=r"several 'fly' boxes on frame 0 .* merge them"):
        read(*twice, last=9)
    found = read(*twice, track("cat", box(0, 1)), last=9)
    assert found.names == ["cat"] and "'fly' boxes" in found.remarks[0]
    assert read(*twice[:2], last=9).names == ["fly 1", "fly 2"]
    grouped = [shape("fly", f, left, last=9, group_id=left) for f in (0, 1) for left in (5, 50)]
    assert_array_equal(read(*grouped, last=9).boxes("fly 50")[:, 0], [50, 50])


def test_a_frame_step_invents_no_truth_between_the_frames(read):
    found = read(track("a", box(1, 10), box(5, 30), box(7, 30, outside=1)), last=9, step=2, first=1)
    assert_array_equal(found.boxes()[:, 0], [NAN, 10, NAN, 20, NAN, 30])
    assert found.targets["a"].is_key.tolist() == [True, False, True]
    shapes = [shape("a", frame, frame, last=9, step=2) for frame in (1, 3, 7, 9)]
    assert read(*shapes, last=9, step=2, first=1).targets["a"].frames.tolist() == [1, 3, 7, 9]


def test_pictures_are_placed_by_name(read, tmp_path):
    write_stills(tmp_path / "clip", 12)
    with open_source(tmp_path / "clip") as source:
        names = {f"task/{path.stem}.jpg": at for at, path in enumerate(source.files)}
        images = [image(at, name, names[name]) for at, name in enumerate(sorted(names))]
        assert sorted(names) != list(names)
        for clip in (source, None):
            assert_array_equal(read(*images, source=clip).boxes()[:, 0], range(12))
        some = read(images[2], image(1, "cover.jpg", 99), source=source)
    assert some.targets["ball"].frames.tolist() == [some.targets["ball"].boxes[0, 0]]
    assert "such as cover.jpg" in some.remarks[0]
    video = read(image(4, "frame_000004", 1), image(9, "frame_000009", 2))
    assert video.targets["ball"].frames.tolist() == [4, 9]


def test_a_project_of_several_tasks_or_an_archive_is_refused(read, tmp_path):
    with pytest.raises(InputError, match="several CVAT tasks"):
        read(track("a", box(0, 1), task_id=1), track("a", box(0, 1), task_id=2))
    with zipfile.ZipFile(tmp_path / "job.zip", "w") as archive:
        archive.write(tmp_path / "a.xml")
    with pytest.raises(InputError, match="unpack it"):
        read_annotations(tmp_path / "job.zip")


@pytest.mark.parametrize(
    ("heading", "ending"),
    [
        *(("", ""), ("", ",1"), ("", ",1,0.5"), ("", ",-1,-1,-1"), ("", ",-4.5,7.25,0")),
        ("frame,id,bb_left,bb_top,bb_width,bb_height,conf,x,y,z\n", ",-1,-1,-1"),
        ("frame,id,x,y,w,h,not_ignored,class,visibility\n", ",1,1"),
    ],
)
def test_rows_flagged_0_are_left_out_in_every_layout(tmp_path, heading, ending):
    rows = [f"{f},{n},{20 * n},9,8,7,{int(n != 2)}{ending}\n" for f in (1, 2, 3) for n in (1, 2, 3)]
    (tmp_path / "gt.txt").write_text(heading + "".join(rows))
    found = read_annotations(tmp_path / "gt.txt")
    assert found.names == ["1", "3"]
    assert any("3 rows to be ignored" in remark for remark in found.remarks)


def test_cvats_mot_export_counts_pixels_from_0_and_names_its_classes(tmp_path):
    path = tmp_path / "gt.txt"
    path.write_text(
        "".join(f"{f},{n},10.0,20.0,8.0,7.0,1,{n},1.0\n" for f in (1, 2) for n in (1, 3))
    )

    def read_mot():
        found = read_annotations(path)
        return found.start("3")[1], [target.label for target in found.targets.values()]

    assert read_mot() == ((9, 19, 8, 7), ["pedestrian", "car"])
    (tmp_path / "labels.txt").write_text("red ball\r\ncup\r\n007\r\n")
    assert read_mot() == ((10, 20, 8, 7), ["red ball", "007"])
    path.write_text("1,3,10,20,8,7,0.5,-1,-1,-1\n2,3,10,20,8,7,0.5,-1,-1,-1\n")  # results beside it
    assert read_mot() == ((9, 19, 8, 7), [None])


def test_detections_are_not_taken_for_a_target(tmp_path):
    (tmp_path / "det.txt").write_text("1,-1,5,5,8,7,0.9,-1,-1,-1\n1,-1,50,5,8,7,0.8,-1,-1,-1\n")
    with pytest.raises(InputError, match="id -1"):
        read_annotations(tmp_path / "det.txt")


def test_attributes_are_not_dropped_without_a_word(tmp_path):
    hat = element("attribute", "red", name="hat")
    worn = element("box", hat, frame=0, keyframe=1, outside=0, **corners(2))
    found = [
        read_annotations(write_xml(tmp_path / "a.xml", track("person", each))).remarks
        for each in (box(0, 2), worn)
    ]
    assert found == [[], ["The attributes in a.xml are left out."]]
