"""Scores that would flatter a tracker are marked, or not given."""

import pytest

from tests.evaluation import trees
from tests.evaluation.trees import evaluate, made_up, rows_of
from tracker.evaluation.datasets import collect_sequences, find_sequences
from tracker.evaluation.training_clips import is_training_clip


def test_every_table_marks_the_clips_that_sparse_was_trained_on(tmp_path):
    for seed, name in enumerate(("Car4", "Couple")):
        trees.otb(tmp_path / "data" / name, 6, seed)
    out = tmp_path / "out"
    trackers = "-t", "Ours=sparse", "-t", made_up("Still")
    printed = evaluate(tmp_path / "data", *trackers, "--latex", "-o", out).stdout
    for text in (
        printed,
        *((out / name).read_text("utf-8") for name in ("report.html", "table.tex")),
    ):
        assert "1 of the 2 sequences were used to train Ours," in text
    page = (out / "report.html").read_text("utf-8")
    assert "Car4 †" in page and "Couple †" not in page
    assert r"Car4 \dag{}" in (out / "sequences.tex").read_text("utf-8")

    def marked(name, *keys):
        rows = rows_of(out / name)
        return [[row[key] for key in keys] for row in rows if row["trained_on"] == "1"]

    assert marked("summary.csv", "tracker", "sequence") == [["Ours", "Car4"]]
    assert marked("breakdown.csv", "tracker", "group") == [["Ours", "Car4"]]
    assert marked("ranking.csv", "tracker") == [["Ours"]]
    ours = {
        r["group"]: r["value"] for r in rows_of(out / "breakdown.csv") if r["tracker"] == "Ours"
    }
    assert (ours["not trained on"], ours["trained on"]) == (ours["Couple"], ours["Car4"])
    assert "†" not in evaluate(tmp_path / "data", *trackers[2:], "-o", out).stdout


@pytest.mark.parametrize(
    ("name", "frames", "expected"), [("bear", 26, True), ("bear", 9, False), ("car16_1", 9, True)]
)
def test_a_users_clip_with_a_common_name_is_not_taken_for_one(tmp_path, name, frames, expected):
    boxes = trees.boxes_of(frames)
    trees.write_images(tmp_path / name, boxes)
    trees.write_rows(tmp_path / f"{name}.txt", boxes)
    assert is_training_clip(*find_sequences(tmp_path / name)) == expected


def test_a_target_with_nothing_but_its_first_box_is_not_scored(tmp_path):
    clip, truth = tmp_path / "clip", tmp_path / "a.csv"
    trees.write_images(clip, trees.boxes_of(4))
    truth.write_text("frame,target,x,y,w,h\n0,a,5,5,9,9\n1,a,5,5,9,9\n2,b,5,5,9,9\n")
    (sequence,), problems = collect_sequences([clip], truth)
    assert (sequence.target, problems) == ("a", []) and "only one box" in sequence.remarks[0]
    truth.write_text("frame,target,x,y,w,h\n0,a,5,5,9,9\n2,b,5,5,9,9\n")
    sequences, (problem,) = collect_sequences([clip], truth)
    assert not sequences and "nothing to score" in problem.message
