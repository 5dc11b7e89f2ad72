import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis.extra.numpy import array_shapes, arrays
from numpy.testing import assert_array_equal
from typer.testing import CliRunner

from tests.evaluation import trees
from tracker import InputError
from tracker.cli.app import app
from tracker.evaluation.datasets import collect_sequences, find_sequences, read_truth
from tracker.video import open_source


def image_names(sequence):
    with sequence.open() as source:
        assert source.count() == len(sequence.truth)
    return [path.name for path in sequence.files()]


def test_otb_is_read_zero_based_with_its_attributes(tmp_path):
    boxes = trees.otb(tmp_path / "Girl")
    for path in (tmp_path, tmp_path / "Girl", tmp_path / "Girl" / "img"):
        (girl,) = find_sequences(path)
        assert (girl.name, girl.dataset) == ("Girl", "OTB")
        assert girl.attributes == ("SV", "OCC", "IPR", "OPR")
        assert_array_equal(girl.truth, boxes)


@pytest.mark.parametrize(
    ("name", "images", "rows", "first", "last"),
    [
        ("David", 770, 471, 300, 770),
        ("Football1", 81, 74, 1, 74),
        ("Diving", 231, 215, 1, 215),
        ("Freeman3", 474, 460, 1, 460),
        ("Freeman4", 297, 283, 1, 283),
        ("Tiger1", 354, 354, 6, 354),
        ("Tiger1", 354, 349, 6, 354),
    ],
)
def test_otb_special_ranges(tmp_path, name, images, rows, first, last):
    trees.write_images(tmp_path / name / "img", trees.boxes_of(images))
    trees.write_rows(tmp_path / name / "groundtruth_rect.txt", trees.boxes_of(rows), origin=1)
    (sequence,) = find_sequences(tmp_path)
    assert image_names(sequence) == [f"{n:04}.jpg" for n in range(first, last + 1)]
    assert_array_equal(sequence.truth, trees.boxes_of(rows)[first - last - 1 :])


def test_otb_targets_and_late_numbers(tmp_path):
    boxes = trees.boxes_of(5)
    for name in ("Jogging", "Human4"):
        trees.write_images(tmp_path / name / "img", boxes, first=247)
        for target in (1, 2):
            trees.write_rows(tmp_path / name / f"groundtruth_rect.{target}.txt", boxes + target, 1)
    (tmp_path / "Human4" / "groundtruth_rect.1.txt").write_text("\n")
    found = find_sequences(tmp_path)
    assert [each.name for each in found] == ["Human4", "Jogging-1", "Jogging-2"]
    assert [each.truth[0, 2] for each in found] == [16, 15, 16]
    chosen = find_sequences(tmp_path / "Jogging", tmp_path / "Jogging" / "groundtruth_rect.2.txt")
    assert [each.name for each in chosen] == ["Jogging-2"]


@pytest.mark.parametrize("name", ["Mine", "David"])
@pytest.mark.parametrize("rows", [9, 14])
def test_unexplained_row_count_is_refused_with_both_counts(tmp_path, name, rows):
    trees.otb(tmp_path / name, count=12)
    trees.write_rows(tmp_path / name / "groundtruth_rect.txt", trees.boxes_of(rows))
    with pytest.raises(InputError, match=rf"\b{rows} rows.*\b12 frames"):
        find_sequences(tmp_path)


def test_a_videos_row_count_is_checked(tmp_path):
    trees.write_video(tmp_path / "clip.avi", trees.boxes_of(12))
    trees.write_rows(tmp_path / "clip.txt", trees.boxes_of(11))
    with pytest.raises(InputError, match=r"11 rows.*12 frames"):
        find_sequences(tmp_path / "clip.avi")
    with open_source(tmp_path / "clip.avi") as source, pytest.raises(InputError, match="11 rows"):
        read_truth(tmp_path / "clip.txt", source)


@pytest.mark.parametrize(
    "name", ["clip.txt", "clip.groundtruth.txt", "clip_gt.csv", "clip.avi.truth.csv", "truth.txt"]
)
def test_truth_beside_a_video(tmp_path, name):
    boxes = trees.boxes_of(6)
    trees.write_video(tmp_path / "clip.avi", boxes)
    trees.write_rows(tmp_path / name, np.vstack([boxes[:4], np.zeros(4), boxes[5]]))
    boxes[4] = np.nan
    dataset = (tmp_path.parent if name == "truth.txt" else tmp_path).name
    for path in (tmp_path, tmp_path / "clip.avi"):
        (clip,) = find_sequences(path)
        assert (clip.name, clip.dataset, clip.absent_frames) == ("clip", dataset, 1)
        assert_array_equal(clip.truth, boxes)


@pytest.mark.parametrize("name", ["walk/groundtruth.txt", "walk/boxes.csv", "walk.truth.csv"])
def test_truth_in_or_beside_a_folder(tmp_path, name):
    boxes = trees.boxes_of(6)
    trees.write_images(tmp_path / "walk", boxes)
    trees.write_rows(tmp_path / name, boxes)
    (walk,) = find_sequences(tmp_path / "walk")
    assert (walk.name, walk.dataset) == ("walk", tmp_path.name)
    assert_array_equal(walk.truth, boxes)


def test_numbered_truth_may_cover_part_of_a_video(tmp_path):
    trees.write_video(tmp_path / "clip.avi", trees.boxes_of(12))
    rows = "".join(f"{n},{n},5,14,12\n" for n in range(4, 9))
    (tmp_path / "marks.csv").write_text("frame,x,y,w,h\n" + rows)
    (clip,) = find_sequences(tmp_path / "clip.avi", tmp_path / "marks.csv")
    assert (clip.start, len(clip.truth), clip.absent_frames) == (4, 9, 0)


def test_without_truth_there_is_no_sequence(tmp_path):
    trees.write_video(tmp_path / "clip.avi", trees.boxes_of(3))
    assert find_sequences(tmp_path / "clip.avi") == []
    with pytest.raises(InputError, match="--truth"):
        collect_sequences([tmp_path])


def vot(folder, rows):
    trees.write_images(folder / "rgb", trees.boxes_of(len(rows)), digits=8)
    (folder / "sequence").write_text("channels.color=rgb/%08d.jpg\r\nfps=30\r\n")
    (folder / "groundtruth.txt").write_text("\n".join(rows))
    return find_sequences(folder)[0]


def test_vot_polygons_and_masks_become_their_bounding_boxes(tmp_path):
    polygons = vot(tmp_path / "a", ["5,2,9,4,6,10,2,8", "0", "1,2,3,4"])
    assert polygons.dataset == "VOT"
    assert_array_equal(polygons.truth, [[2, 2, 7, 8], [np.nan] * 4, [1, 2, 3, 4]])
    masks = vot(tmp_path / "b", ["m10,20,3,2,1,4,1", "m0,0,0,0,0", "m10,20,4,3,5,2,5"])
    assert_array_equal(masks.truth, [[10, 20, 3, 2], [np.nan] * 4, [11, 21, 2, 1]])


@given(mask=arrays(bool, array_shapes(min_dims=2, max_dims=2, max_side=6)).filter(np.any))
def test_any_mask_gives_the_box_of_its_pixels(tmp_path_factory, mask):
    edges = np.flatnonzero(np.diff(mask.ravel(), prepend=False))
    runs = np.diff([0, *edges, mask.size])
    row = ",".join(map(str, ["m3", 4, mask.shape[1], mask.shape[0], *runs]))
    ys, xs = np.nonzero(mask)
    expected = [3 + xs.min(), 4 + ys.min(), np.ptp(xs) + 1, np.ptp(ys) + 1]
    assert_array_equal(vot(tmp_path_factory.mktemp("mask"), [row]).truth, [expected])


def test_got10k_splits_stay_apart(tmp_path):
    for split in ("train", "val", "test"):
        trees.got10k(tmp_path, split, [10])
    found = {each.dataset: each for each in find_sequences(tmp_path)}
    assert set(found) == {"GOT-10k-train", "GOT-10k", "GOT-10k-test"}
    assert np.flatnonzero(np.isnan(found["GOT-10k"].truth[:, 0])).tolist() == [3, 8]
    assert found["GOT-10k-test"].withheld
    assert len(found["GOT-10k-test"].truth) == 10


def test_lasot_flags_and_list(tmp_path):
    boxes = trees.lasot(tmp_path / "cat" / "cat-1", occluded=[2], outside=[5, 6])
    trees.lasot(tmp_path / "cat" / "cat-2")
    assert [each.name for each in find_sequences(tmp_path)] == ["cat-1", "cat-2"]
    (tmp_path / "testing_set.txt").write_text("cat-1\n")
    (cat,) = find_sequences(tmp_path / "testing_set.txt")
    boxes[[2, 5, 6]] = np.nan
    assert cat.dataset == "LaSOT"
    assert_array_equal(cat.truth, boxes)


def test_uav123_parts_have_their_own_images(tmp_path):
    truths = trees.uav123(tmp_path)
    found = {each.name: each for each in find_sequences(tmp_path)}
    assert list(found) == list(truths)
    names = image_names(found["person12_2"])
    assert (names[0], names[-1]) == ("000601.jpg", "001621.jpg")
    assert_array_equal(found["uav6"].truth, truths["uav6"])
    assert found["uav6"].absent_frames == 30


def test_missing_parts_of_a_data_set_are_problems(tmp_path):
    names = trees.got10k(tmp_path / "got", "val", [4, 4])
    shutil.rmtree(tmp_path / "got" / "val" / names[1])
    trees.otb(tmp_path / "otb" / "Good")
    trees.write_images(tmp_path / "otb" / "Bare" / "img", trees.boxes_of(2))
    sequences, problems = collect_sequences([tmp_path])
    assert [each.name for each in sequences] == [names[0], "Good"]
    assert [problem.sequence for problem in problems] == [names[1], "Bare"]


def test_namesakes_get_distinct_names_and_a_repeated_path_counts_once(tmp_path):
    trees.otb(tmp_path / "a" / "Walk")
    trees.otb(tmp_path / "b" / "walk")
    sequences, _ = collect_sequences([tmp_path, tmp_path / "a" / ".." / "a" / "Walk"])
    assert [each.name for each in sequences] == ["Walk", "walk~2"]


@pytest.mark.parametrize("channel", ["color/", "color", "color\\%08d.jpg", "color\\"])
def test_vot_channels_as_its_toolkit_writes_them_and_no_ignored_target(tmp_path, channel):
    trees.write_images(tmp_path / "color", trees.boxes_of(3), digits=8)
    (tmp_path / "sequence").write_text(f"channels.color={channel}\r\n")
    for name in ("groundtruth.txt", "groundtruth__ignore.txt"):
        trees.write_rows(tmp_path / name, trees.boxes_of(3))
    (sequence,) = find_sequences(tmp_path)
    assert len(image_names(sequence)) == 3


def test_tc128_uses_its_range_of_images(tmp_path):
    boxes = trees.tc128(tmp_path / "Kite_ce2", images=9, first=3, last=7)
    (kite,) = find_sequences(tmp_path)
    assert (kite.dataset, kite.attributes) == ("TC128", ("SV", "OCC"))
    assert image_names(kite) == [f"{n:04}.jpg" for n in range(3, 8)]
    assert_array_equal(kite.truth, boxes)


def test_nfs_rates_are_two_data_sets_and_pytrackings_copy_is_read(tmp_path):
    boxes = trees.nfs(tmp_path / "nfs/bee/30", "bee", images=3, rows=24)
    trees.nfs(tmp_path / "nfs/bee/240", "bee", images=24, rows=24)
    fast, slow = find_sequences(tmp_path / "nfs")
    assert [(s.name, s.dataset) for s in (slow, fast)] == [("bee", "NfS"), ("bee-240", "NfS-240")]
    assert_array_equal(fast.truth, boxes)
    assert_array_equal(slow.truth, boxes[::8])
    trees.write_images(tmp_path / "copy/sequences/bee", boxes, digits=5)
    trees.write_rows(tmp_path / "copy/anno/nfs_bee.txt", boxes)
    (copy,) = find_sequences(tmp_path / "copy")
    assert (copy.name, copy.dataset, len(image_names(copy))) == ("bee", "NfS", 24)


def test_trackingnet_chunks_are_one_data_set_and_its_test_another(tmp_path):
    for chunk in ("TEST", "TRAIN_0", "TRAIN_1"):
        boxes = trees.trackingnet(tmp_path / chunk, f"-{chunk}_0", 12)
    test, *train = find_sequences(tmp_path)
    assert (test.dataset, test.withheld, len(test.truth)) == ("TrackingNet-test", True, 12)
    assert [each.dataset for each in train] == ["TrackingNet"] * 2
    assert image_names(train[1]) == [f"{n}.jpg" for n in range(12)]
    assert_array_equal(train[1].truth, boxes)


def test_each_folder_of_clips_is_a_data_set(tmp_path):
    boxes = trees.boxes_of(3)
    for clip in ("a/sky/one", "a/sky/two", "b/sky/three", "lab/four", "own/five/v", "own/six/v"):
        trees.write_video(tmp_path / f"{clip}.avi", boxes)
        trees.write_rows(tmp_path / f"{clip}.txt".replace("v.txt", "groundtruth.txt"), boxes)
    for sequence in ("dtb/Car", "otb/Girl", "otb/Man"):
        trees.otb(tmp_path / sequence, 3)
    assert [each.dataset for each in collect_sequences([tmp_path])[0]] == [
        *("sky-a", "sky-a", "sky-b", "OTB-dtb", "lab", "OTB-otb", "OTB-otb", "own", "own")
    ]


@pytest.mark.parametrize("option", [("-o", "bag.csv"), ("-o", "x.csv", "--mot", "bag.txt")])
def test_our_own_output_is_never_taken_for_truth(tmp_path, monkeypatch, option):
    monkeypatch.chdir(tmp_path)
    boxes = trees.boxes_of(6)
    trees.write_video(tmp_path / "bag.avi", boxes)
    words = ["track", "bag.avi", "--box", "1,1,20,20", "-t", "kcf", *option]
    assert CliRunner().invoke(app, words, catch_exceptions=False).exit_code == 0
    assert find_sequences("bag.avi") == []
    trees.write_rows(tmp_path / "groundtruth.txt", boxes)
    assert_array_equal(find_sequences("bag.avi")[0].truth, boxes)


def test_two_truths_that_differ_are_named_and_not_guessed_between(tmp_path):
    boxes = trees.boxes_of(6)
    trees.write_video(tmp_path / "bag.avi", boxes)
    for name in ("groundtruth.txt", "bag.txt"):
        trees.write_rows(tmp_path / name, boxes)
    assert len(find_sequences(tmp_path / "bag.avi")) == 1
    trees.write_rows(tmp_path / "bag.txt", boxes + 1)
    with pytest.raises(InputError, match=r"bag\.txt and .*groundtruth\.txt .*--truth"):
        find_sequences(tmp_path / "bag.avi")


def test_each_target_of_a_mot_sequence_is_a_sequence(tmp_path):
    boxes, folder = trees.boxes_of(6).astype(int), tmp_path / "street"
    trees.write_images(folder / "img1", boxes)
    (folder / "gt").mkdir()
    seen = [(n, 1) for n in range(6)] + [(n, 7) for n in range(2, 5)]
    rows = (f"{n + 1},{who},{boxes[n, 0] + who},{boxes[n, 1] + 1},14,12,1,1,1\n" for n, who in seen)
    (folder / "gt" / "gt.txt").write_text("".join(rows))
    (first, second), problems = collect_sequences([tmp_path])
    assert (first.name, second.name, second.start, problems) == ("street-1", "street-7", 2, [])
    assert_array_equal(first.truth, boxes)
    assert_array_equal(second.truth[2:], boxes[2:5] + np.array([6, 0, 0, 0]))


def test_real_layouts(real_data):
    otb = find_sequences(real_data / "otb")
    assert (len(otb), sum(len(each.truth) for each in otb)) == (27, 8429)
    assert all(each.attributes for each in otb)
    others = [each for part in ("vot", "uav123") for each in find_sequences(real_data / part)]
    assert [(each.name, each.dataset, len(each.truth)) for each in others] == [
        ("bag", "VOT", 196),
        ("book", "VOT", 175),
        ("wakeboard7", "uav123", 67),
    ]
