"""`track` with a class of the user's, and with trackers under other names."""

import json

import pytest
from typer.testing import CliRunner

from tests.evaluation import trees
from tracker import InputError
from tracker.cli.app import app
from tracker.project.document import Correction, Document, Target
from tracker.project.opening import open_project
from tracker.project.storage import save_project

CODE = """
open("ran", "w").close()
class Mine:
    def __init__(self, way="right"): self.step = {"right": 1, "left": -1}[way]
    def init(self, frame, box): self.x = box[0]; print("chatter")
    def update(self, frame): self.x += self.step; return self.x, 2, 9, 9
"""


@pytest.fixture(autouse=True)
def clip(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    trees.write_video(tmp_path / "clip.avi", trees.boxes_of(4))
    trees.write_rows(tmp_path / "boxes.txt", trees.boxes_of(4))
    (tmp_path / "mine.py").write_text(CODE)


def track(*words):
    result = CliRunner().invoke(app, ["track", *words], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def test_each_target_gets_its_own_object_and_its_prints_stay_out_of_the_rows():
    boxes = "--box", "10,2,9,9", "--box", "30,2,9,9"
    printed = track("clip.avi", *boxes, "-t", "mine.py:Mine", "--set", "way=left")
    xs = [float(row.split(",")[3]) for row in printed.splitlines()[1:]]
    assert xs == [10, 30, 9, 29, 8, 28, 7, 27]


def test_names_label_the_curves_and_change_no_box(tmp_path):
    trackers = "-t", "kcf", "-t", "Theirs=kcf", "-t", "Ours=mine.py:Mine"
    track("clip.avi", "--truth", "boxes.txt", *trackers, "--errors", "e.csv", "--video", "v.mp4")
    rows = trees.rows_of(tmp_path / "e.csv")
    assert list(rows[0]) == ["frame", "kcf", "Theirs", "Ours"]
    assert [row["kcf"] for row in rows] == [row["Theirs"] for row in rows]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["-t", "mine.py:Mine", "--set", "wya=left"], "wya"),
        (["-t", "Ours=mine.py:Yours"], "no class Yours"),
        (["-t", "Ours=gone.py:Mine"], "no file gone.py"),
        (["-t", "A=kcf", "-t", "A=mine.py:Mine"], "Two trackers"),
        ([".", "-t", "mine.py:Mine", "-o", "out"], "one clip at a time"),
    ],
)
def test_mistakes_get_a_sentence(options, message):
    with pytest.raises(InputError, match=message):
        track("clip.avi", "--box", "10,2,9,9", *options)


def test_a_project_file_cannot_make_code_run(tmp_path):
    project, path = open_project("clip.avi"), tmp_path / "p.sparsetrack"
    project.amend(Document((Target("a", (Correction(0, (10, 2, 9, 9), 0),)),), ("kcf",)))
    save_project(project, path)
    path.write_text(path.read_text().replace('"kcf"', json.dumps(f"{tmp_path}/mine.py:Mine")))
    with pytest.raises(InputError, match="no tracker"):
        track(str(path))
    assert not (tmp_path / "ran").exists()
