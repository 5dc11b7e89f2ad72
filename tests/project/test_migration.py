"""Projects that the releases saved open whole, and stay so in the present version."""

import csv
import json
import shutil

import numpy as np
import pytest

from tests.session import rig
from tracker.project.document import Correction, Document, Target
from tracker.project.measures import Choices
from tracker.project.opening import open_project
from tracker.project.rerun import track_all
from tracker.project.storage import load_project, save_project
from tracker.track import STATES


@pytest.mark.parametrize("version", [1, 2])
def test_a_released_project_keeps_its_rows_and_its_work(real_data, tmp_path, version):
    folder = shutil.copytree(real_data / "released", tmp_path / "released")
    path, upgraded = folder / f"version{version}.sparsetrack", tmp_path / "new.sparsetrack"
    save_project(load_project(path), upgraded)
    old, new = (json.loads(each.read_text()) for each in (path, upgraded))
    assert new["version"] == 3
    assert contains(new["targets"], old["targets"])
    for key in {"trackers", "seed", "calibration", "measuring", "refined", "reach"} & old.keys():
        assert contains(new[key], old[key])
    with path.with_suffix(".csv").open() as file:
        expected = list(csv.DictReader(file))
    for project in map(load_project, (path, upgraded)):
        tracks = project.tracks()
        assert project.backlog() == 0
        assert sum(len(track.frames) for track in tracks.values()) == len(expected)
        for row in expected:
            time_s, box, angle, _, state = tracks[row["target"]].rows[int(row["frame"])]
            written = [float(row[key]) for key in ("time_s", "x", "y", "w", "h", "angle_deg")]
            assert [time_s, *box, angle] == pytest.approx(written, abs=0.006)
            assert STATES[state] == row["state"]


def contains(new, old):
    """Whether `new` differs from `old` only by further keys."""
    if isinstance(old, dict):
        return all(key in new and contains(new[key], old[key]) for key in old)
    if isinstance(old, list):
        return len(new) == len(old) and all(map(contains, new, old))
    return new == old


@pytest.fixture
def version_2(tmp_path, monkeypatch):
    """Gives a tracked project as version 2 held it, with these fields."""
    rig.use_square_trackers(monkeypatch)

    def version_2(clip, **fields):
        project, path = open_project(clip), tmp_path / "old.sparsetrack"
        project.amend(Document((Target("a", (Correction(0, rig.true_box(0), 0),)),)))
        with project.reader() as reader:
            list(track_all(project, reader))
        if fps := fields.get("fps"):
            project.segments()[0].run.track.rows["time_s"] = np.arange(rig.FRAMES) / fps
        save_project(project, path)
        content = json.loads(path.read_text()) | fields | {"version": 2}
        content["results"][0] |= {"fps": fps, "footage": project.clip.fingerprint[:32]}
        path.write_text(json.dumps(content))
        return load_project(path)

    return version_2


@pytest.mark.parametrize(("stored", "meant"), [(7, Choices().smoothing), (9, 9)])
def test_the_former_default_smoothing_becomes_the_present_one(version_2, tmp_path, stored, meant):
    project = version_2(rig.write_stills(tmp_path / "stills", 3), smoothing=stored)
    assert project.document.choices.smoothing == meant


def test_rows_that_were_timed_by_a_typed_rate_get_the_clips_own_times_back(version_2, tmp_path):
    project = version_2(rig.write_clip(tmp_path / "clip.avi"), fps=200)
    assert project.tracks()["a"].time_at(10) == pytest.approx(10 / 200)
    project.amend(Document(project.document.targets))
    assert project.tracks()["a"].time_at(10) == pytest.approx(10 / rig.FPS)
