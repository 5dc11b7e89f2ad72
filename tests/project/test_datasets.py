"""The YOLO and COCO exports."""

import json
from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.video.clips import number_on, write_stills
from tracker import Estimate, InputError, State
from tracker.project.document import Correction, DatasetOptions, Document, Target
from tracker.project.document.clip import Clip
from tracker.project.document.marks import Mark, MarkKind
from tracker.project.document.stride import Stride
from tracker.project.exports.dataset import Dataset, class_of
from tracker.project.exports.dispatch import Export, check_exports, write_export
from tracker.project.project import Project
from tracker.track import Track

SIZE, COUNT = (96, 64), 20
CLASSES = ['=1+1: "a" #b', "no"]


class Finished(Project):
    """A project whose results are given: by target, an estimate for each frame."""

    def __init__(self, clip, targets, **document):
        super().__init__(Clip(clip), SIZE, Document(tuple(targets), **document))
        self.given = {target.name: Track() for target in targets}
        for target, estimates in targets.items():
            for frame, estimate in enumerate(estimates):
                self.given[target.name].put(frame, None, estimate)

    def tracks(self, tracker=None):
        return self.given


def target(name, label=None, marks=()):
    return Target(name, (Correction(0, (1, 1, 9, 9), 0),), label=label, marks=marks)


@pytest.fixture
def project(tmp_path):
    """`a` leaves by the left edge on frame 15. `b` is in doubt on frame 4, and lost on 6."""
    states = {4: State.OCCLUDED, 6: State.LOST}
    targets = {
        target("a", CLASSES[1]): [Estimate((20 - 2 * n, 8, 10, 16)) for n in range(COUNT)],
        target("b", CLASSES[0]): [
            Estimate((48, 48, 24, 32), state=states.get(n, State.TRACKING)) for n in range(COUNT)
        ],
    }
    return Finished(
        write_stills(tmp_path / "clip", COUNT), targets, dataset=DatasetOptions(every=2)
    )


def export(project, kind, path, advance=None, **options):
    document = project.document
    project.amend(replace(document, dataset=replace(document.dataset, **options)))
    check_exports(project, [(kind, path)], document.targets[0])
    with project.clip.open() as source:
        return write_export(project, kind, path, document.targets[0], source, advance)


def frames_in(folder):
    return [int(path.stem[-6:]) for path in sorted(folder.iterdir())]


def test_yolo_has_pictures_clipped_sure_boxes_and_a_split_in_time(project, tmp_path):
    out = tmp_path / "new" / "set"
    told = export(project, Export.YOLO, out)
    assert "16 boxes" in told and "8 pictures for training and 2 for" in told and "In 2 of" in told
    for kind in ("images", "labels"):
        assert frames_in(out / kind / "train") == list(range(0, 16, 2))
        assert frames_in(out / kind / "val") == [16, 18]
    assert number_on(cv2.imread(str(out / "images/train/clip_000012.jpg"))) == 12
    rows = np.loadtxt(out / "labels/train/clip_000012.txt")
    expected = [[1, 3 / 96, 16 / 64, 6 / 96, 16 / 64], [0, 60 / 96, 56 / 64, 24 / 96, 16 / 64]]
    np.testing.assert_allclose(rows, expected, atol=1e-6)
    for name, classes in (("train/clip_000004", "1"), ("train/clip_000006", "1")):
        assert (out / f"labels/{name}.txt").read_text()[::42] == classes
    assert (out / "data.yaml").read_text().splitlines()[1:] == [
        *("train: images/train", "val: images/val", "names:"),
        *(r'  0: "=1+1: \"a\" #b"', '  1: "no"'),
    ]
    assert "17 boxes" in export(project, Export.YOLO, out, include=(State.OCCLUDED,))


def test_coco_has_the_same_in_pixels(project, tmp_path):
    export(project, Export.COCO, tmp_path / "set.json")
    whole, train, val = (
        json.loads((tmp_path / f"set{end}.json").read_text()) for end in ("", "_train", "_val")
    )
    assert whole["images"] == train["images"] + val["images"] and len(val["images"]) == 2
    assert [(each["id"], each["name"]) for each in val["categories"]] == [*enumerate(CLASSES, 1)]
    image = whole["images"][6]
    assert number_on(cv2.imread(str(tmp_path / image["file_name"]))) == 12
    found = [each for each in whole["annotations"] if each["image_id"] == image["id"]]
    assert [(each["category_id"], each["bbox"], each["area"]) for each in found] == [
        (2, [0, 8, 6, 16], 96),
        (1, [48, 48, 24, 16], 384),
    ]


def test_cocos_own_reader_scores_the_boxes_as_perfect(project, tmp_path):
    coco = pytest.importorskip("pycocotools.coco", reason="it is in the group `peers`")
    from pycocotools.cocoeval import COCOeval

    export(project, Export.COCO, tmp_path / "set.json")
    truth = coco.COCO(tmp_path / "set_train.json")
    keys = "image_id", "category_id", "bbox"
    found = [{key: each[key] for key in keys} | {"score": 1} for each in truth.anns.values()]
    scoring = COCOeval(truth, truth.loadRes(found), "bbox")
    scoring.evaluate()
    scoring.accumulate()
    scoring.summarize()
    assert (len(found), scoring.stats[0]) == (14, pytest.approx(1))


@pytest.mark.parametrize(("kind", "name"), [(Export.YOLO, "set"), (Export.COCO, "set.json")])
def test_an_earlier_export_is_replaced_whole_and_nothing_else_ever(project, tmp_path, kind, name):
    out = tmp_path / "out"
    out.mkdir()

    def contents():
        return {path: path.read_bytes() for path in out.rglob("*") if path.is_file()}

    def cancel():
        raise KeyboardInterrupt

    export(project, kind, out / name, every=1)
    before = contents()
    with pytest.raises(KeyboardInterrupt):
        export(project, kind, out / name, cancel, every=5)
    assert contents() == before
    export(project, kind, out / name)
    pictures = list(out.rglob("*.jpg"))
    assert len(pictures) == 4
    pictures[0].with_name("mine.jpg").touch()
    with pytest.raises(InputError, match=r"mine\.jpg is not from an earlier export"):
        export(project, kind, out / name)


def test_someone_elses_files_of_the_same_names_are_refused(project, tmp_path):
    for kind, path, theirs in (
        (Export.YOLO, tmp_path, "data.yaml"),
        (Export.COCO, tmp_path / "a.json", "a_val.json"),
    ):
        (tmp_path / theirs).write_text("mine")
        with pytest.raises(InputError, match=f"{theirs} is not from an earlier export"):
            export(project, kind, path)
    with pytest.raises(InputError, match="is a file; name a folder"):
        export(project, Export.YOLO, tmp_path / "data.yaml" / "set")


def test_a_damaged_picture_is_left_out_with_its_boxes(project, tmp_path):
    with project.clip.open() as source:
        source.files[2].write_bytes(b"damaged")
    export(project, Export.YOLO, tmp_path / "set")
    assert frames_in(tmp_path / "set/labels/train")[:3] == [0, 4, 6]


def test_a_frame_without_a_box_is_kept_only_if_a_person_said_that_it_is_empty(tmp_path):
    hidden = replace(Mark.placed(2, (1, 1, 9, 9)), kind=MarkKind.HIDDEN)
    sure, lost = Estimate((1, 1, 9, 9)), Estimate((1, 1, 9, 9), state=State.LOST)
    pictures = Dataset.of(
        Finished(tmp_path, {target("a", marks=(hidden,)): [sure, lost, lost]})
    ).pictures
    assert [(each.frame, len(each.instances)) for each in pictures] == [(0, 1), (2, 0)]
    with pytest.raises(InputError, match="No frame has a sure box"):
        Dataset.of(Finished(tmp_path, {target("a"): [lost]}))


def test_a_target_without_a_class_goes_by_its_name():
    names = ["1", "Target 12", "fly 2", "R2"]
    assert [class_of(target(name)) for name in names] == ["object", "object", "fly", "R2"]


@settings(max_examples=40, derandomize=True, deadline=None)
@given(
    boxes=st.lists(st.tuples(*[st.floats(-50, 120)] * 2, *[st.floats(0.1, 150)] * 2), max_size=30),
    every=st.integers(1, 4),
    step=st.integers(1, 3),
    share=st.floats(0, 0.99),
)
def test_any_boxes_end_inside_the_picture_and_validation_follows_training(
    boxes, every, step, share
):
    estimates = [Estimate(box) for box in [(5, 5, 5, 5), *boxes]]
    options = {"dataset": DatasetOptions(every, share), "stride": Stride(step)}
    train, val = Dataset.of(Finished("clip", {target("a"): estimates}, **options)).splits().values()
    assert [each.frame for each in train + val] == list(range(0, len(estimates), every * step))
    assert train and bool(val) == (share > 0 and len(train + val) > 1)
    assert abs(len(val) - share * len(train + val)) <= 1
    for x, y, w, h in (instance.box for each in train + val for instance in each.instances):
        assert 0 <= x < x + w <= SIZE[0] + 1e-9 and 0 <= y < y + h <= SIZE[1] + 1e-9
