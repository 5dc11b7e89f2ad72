"""VOT's measures and result folders, against the scores that vot-toolkit 0.7.4 gave."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.evaluation import trees, vot_workspace
from tests.evaluation.trees import evaluate, made_up, rows_of
from tracker.evaluation.datasets.regions import Regions
from tracker.evaluation.scoring.pixels import pixel_overlaps

THEIRS = json.loads(Path(__file__).with_name("vot_toolkit_scores.json").read_text())


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    root = tmp_path_factory.mktemp("vot")
    vot_workspace.make(root)
    return root


@pytest.mark.parametrize("challenge", vot_workspace.SEQUENCES)
def test_the_toolkits_result_folders_get_its_scores(workspace, tmp_path, challenge):
    folders = [word for each in (workspace / challenge).glob("results/*") for word in ("-t", each)]
    evaluate(workspace / challenge / "sequences", *folders, "-o", tmp_path)
    ranking, parts = rows_of(tmp_path / "ranking.csv"), rows_of(tmp_path / "breakdown.csv")
    curves = rows_of(tmp_path / "curves" / "VOT-ope-thresholds.csv")
    for tracker in vot_workspace.TRACKERS:
        expected = dict(THEIRS[f"{challenge}/{tracker}"])
        curve = [(row["recall"], row["precision"]) for row in curves if row["tracker"] == tracker]
        assert np.array(curve[1::20], float) == pytest.approx(np.array(expected.pop("curve")))
        rows = [row for row in ranking if row["tracker"] == tracker]
        ours = {key: value for row in rows for key, value in row.items() if value}
        ours |= {
            row["group"]: row["value"]
            for row in parts
            if (row["tracker"], row["protocol"]) == (tracker, "ope")
        }
        assert {key: float(ours[key]) for key in expected} == pytest.approx(expected, abs=1e-9)
        assert float(ours["fps"]) == pytest.approx(50)
    rule = "VOT's long-term" if challenge == "long" else "VOT's multi-start"
    assert ranking[-1]["rule"] == rule


def test_one_experiments_folder_is_named_after_its_tracker_and_gives_a_single_pass_too(
    workspace, tmp_path
):
    baseline = workspace / "short/results/Boxes/baseline"
    evaluate(workspace / "short/sequences", "-t", baseline, "-o", tmp_path)
    single, anchored = rows_of(tmp_path / "ranking.csv")
    assert (single["tracker"], single["failed_runs"]) == ("Boxes", "0")
    assert float(anchored["eao"]) == pytest.approx(THEIRS["short/Boxes"]["eao"])


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("returns_001.txt", b"1\n2\n0\n1\n", "supervised"),
        ("returns_001.bin", b"\x01\x00\xff\xff\xff\xff\x00\x01\x00\x00\x00\x01", "Row 2"),
        ("returns_001.txt", b"1\nm0,0,2,2,1,99\n", "Row 2"),
        ("returns_001_confidence.value", b"\n1\n", "2 confidences"),
    ],
)
def test_results_that_cannot_be_scored_say_why(workspace, tmp_path, name, content, message):
    folder = shutil.copytree(workspace / "long/results/Boxes", tmp_path / "Boxes")
    (folder / "longterm" / "returns" / name).write_bytes(content)
    sequence = workspace / "long/sequences/returns"
    assert message in evaluate(sequence, "-t", folder, "-o", tmp_path / "out", status=1).stderr


def test_any_clip_gets_anchors_and_is_tracked_backwards_from_the_late_ones(tmp_path):
    boxes = trees.boxes_of(130)
    boxes[50:53] = np.nan
    trees.write_video(tmp_path / "clip.avi", boxes)
    trees.write_rows(tmp_path / "clip.txt", boxes)
    options = tmp_path / "clip.avi", "--robustness", "multistart"
    evaluate(*options, "-t", made_up("Bright"), "-o", tmp_path / "out")
    runs = [row for row in rows_of(tmp_path / "out/summary.csv") if row["protocol"] == "multistart"]
    starts = [(row["start"], row["backwards"]) for row in runs]
    assert starts == [("0", "0"), ("53", "0"), ("100", "1"), ("129", "1")]
    back = np.loadtxt(tmp_path / "out/results/Bright/clip.start100.backwards.txt", delimiter=",")
    assert back[-50:] == pytest.approx(boxes[49::-1], abs=1)
    ranking = rows_of(tmp_path / "out/ranking.csv")
    assert ranking[1]["robustness"] == "1"

    evaluate(*options, "-t", tmp_path / "out/results/Bright", "-o", tmp_path / "again")
    assert rows_of(tmp_path / "again/ranking.csv") == ranking


def test_a_tracker_that_crashes_scores_nothing(workspace, tmp_path):
    options = "-t", made_up("Nobody"), "--robustness", "multistart", "-o", tmp_path
    evaluate(workspace / "long/sequences", *options, status=1)
    single, anchored = rows_of(tmp_path / "ranking.csv")
    assert {single["f_score"], anchored["eao"], anchored["robustness"]} == {"0"}


whole_boxes = st.tuples(*[st.integers(-9, 30)] * 2, *[st.integers(2, 25)] * 2)


@given(whole_boxes, whole_boxes, whole_boxes)
def test_overlap_is_a_count_of_the_pixels_in_the_picture(first, second, ignored):
    def pixels(x, y, w, h):
        return {(i, j) for i in range(x, x + w) for j in range(y, y + h)}

    regions = [Regions.of_boxes(np.array([box], float)) for box in (first, second, ignored)]
    picture, a, b = pixels(0, 0, 24, 20), pixels(*first), pixels(*second)
    if len({i for i, _ in picture & (a | b)}) < 2 or len({j for _, j in picture & (a | b)}) < 2:
        return  # where the toolkit has rules of its own
    for left_out, kept in ((None, picture), (regions[2], picture - pixels(*ignored))):
        expected = len(a & b & kept) / max(len((a | b) & kept), 1)
        assert pixel_overlaps(*regions[:2], (24, 20), left_out) == pytest.approx([expected])
