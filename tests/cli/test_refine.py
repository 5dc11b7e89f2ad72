import numpy as np

from tests.cli.test_track import BOX, clip, column, rows_of, track  # noqa: F401
from tracker.project.document import Correction, Document, Target
from tracker.project.document.clip import Clip
from tracker.project.project import Project
from tracker.project.storage import save_project


def test_refining_takes_the_jump_out_of_a_correction(track, clip, tmp_path):  # noqa: F811
    corrections = Correction(0, (20, 30, 24, 20), 0), Correction(30, (55, 30, 24, 20), 30)
    document = Document((Target("a", corrections),))
    save_project(Project(Clip(clip), (120, 80), document), tmp_path / "work.json")
    plain, refined = (rows_of(track("work.json", *more)[1]) for more in ((), ("--refine",)))
    assert np.diff(column(plain, "x")).max() > 4
    assert np.abs(np.diff(column(refined, "x")) - 1).max() < 1
    assert column(refined, "x")[30] == 55
    assert refined[31:][0]["x"] == plain[31]["x"]
    assert "needs a project" in track(clip, "--box", BOX, "--refine")[2]
