"""Work is never lost, and old results never pass for new ones."""

import csv
import gc
import json
import os
import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest

from tests.session import rig
from tests.session.test_keeping import LAST, VERSION_1, export
from tracker import InputError
from tracker.project.exports import write_csv
from tracker.project.exports.dispatch import Export
from tracker.project.opening import open_project
from tracker.project.rerun import rerun, track_all
from tracker.project.runs.reading import ClipReader
from tracker.project.storage import (
    ChangedFileError,
    ChangedFootageError,
    load_project,
    save_project,
)
from tracker.release import release
from tracker.session import exporting, followers
from tracker.session.recovery import Recovery
from tracker.video.writer import VideoWriter


def edit(path, change):
    content = json.loads(path.read_text())
    change(content)
    path.write_text(json.dumps(content))
    return path


def rows(project):
    (track,) = project.tracks().values()
    return track.rows


def half_tracked(start, video, last):
    person = start(video)
    person.draw(0, right=1)
    person.go_to(last)
    person.settle()
    save_project(person.project, video.with_suffix(".sparsetrack"))
    return person.project.path


def test_a_file_that_changed_on_disk_is_replaced_only_when_asked(person, saved, start):
    other = start(saved)
    other.draw(5)
    save_project(other.project, saved)
    with pytest.raises(ChangedFileError):
        save_project(person.project, saved)
    assert len(load_project(saved).document.targets) == 2
    save_project(person.project, saved, overwrite=True)
    save_project(person.project, saved)
    assert len(load_project(saved).document.targets) == 1


def test_restored_work_does_not_replace_a_later_save(person, saved, tmp_path):
    person.correct(10, right=2)
    first, second = Recovery(tmp_path / "copies"), Recovery(tmp_path / "copies")
    first.keep(person.project)
    second.keep(person.project)
    save_project(Recovery(tmp_path / "copies").restore(first.path), saved)
    with pytest.raises(ChangedFileError):
        save_project(Recovery(tmp_path / "copies").restore(second.path), saved)


def test_an_opened_file_cannot_redirect_a_save(saved, tmp_path):
    project = load_project(edit(saved, lambda p: p.update(copy_of=str(tmp_path / "thesis.tex"))))
    assert (project.path, project.unsaved) == (saved, False)


def test_other_footage_is_noticed_but_a_copy_is_not(saved, video):
    video.write_bytes(video.read_bytes())
    assert len(rows(load_project(saved))) == rig.FRAMES
    with VideoWriter(video, rig.SIZE, rig.FPS) as writer:
        for frame in reversed(range(rig.FRAMES)):
            writer.write(rig.picture(frame))
    with pytest.raises(ChangedFootageError, match=r"clip\.avi has changed"):
        load_project(saved)
    assert len(rows(load_project(saved, keep_results=False))) == 0
    save_project(load_project(saved, keep_results=True), saved)
    assert len(rows(load_project(saved))) == rig.FRAMES


@pytest.mark.parametrize("last", [20, rig.HIDDEN[1]], ids=["seen", "hidden"])
@pytest.mark.parametrize("maker", ["0.0.9+old", None], ids=["release", "machine"])
def test_rows_made_elsewhere_stay_and_tracking_goes_on_from_them(start, video, maker, last):
    path = half_tracked(start, video, last)
    project = load_project(path)
    run = project.segments()[0].run
    run.track.rows["box"][1:, 0] += 3  # as other code would have had it
    run.releases = {0: maker} if maker else run.releases
    save_project(project, path)
    person = start(path)
    assert (
        bool(person.project.notice) == person.project.segments()[0].run.is_earlier(5) == bool(maker)
    )
    person.play_to_end()
    assert rows(person.project)[: last + 1].tobytes() == rows(project).tobytes()
    assert person.offsets(20, 40, LAST) == [4, 4, 4]
    assert rows(person.project)["angle"].tolist() == list(range(rig.FRAMES))
    save_project(person.project, path)
    makers = json.loads(path.read_text())["results"][0]["releases"]
    assert makers == {"0": maker or release(), str(last + 1): release()}
    person.editor.track_again()
    person.settle()
    assert person.offsets(20, LAST) == [1, 1]
    person.session.undo()
    assert person.offsets(20, LAST) == [4, 4]


@pytest.mark.parametrize("fps", [None, 200])
def test_version_1_keeps_its_rows_through_a_save(start, video, fps):
    path = edit(Path(shutil.copy(VERSION_1, video.parent)), lambda p: p.update(fps=fps))
    person = start(path)
    before = rows(person.project)
    person.settle()
    assert not person.project.unsaved
    assert before["time_s"][26:] == pytest.approx(np.arange(26, 36) / (fps or rig.FPS))
    save_project(person.project, path)
    assert json.loads(path.read_text())["version"] == 3
    assert rows(load_project(path)).tobytes() == before.tobytes()


def test_the_first_releases_project_gives_the_first_releases_csv(real_data, tmp_path):
    folder = real_data / "released"
    write_csv(tmp_path / "out.csv", load_project(folder / "version1.sparsetrack").tracks())
    assert (tmp_path / "out.csv").read_bytes() == (folder / "version1.csv").read_bytes()


def test_footage_that_goes_away_fails_the_export_until_it_is_back(start, gates, tmp_path):
    folder = rig.write_stills(tmp_path / "stills")
    person = start(folder)
    person.draw(0)
    person.go_to(9)
    person.settle()
    away = folder.rename(tmp_path / "away")
    with pytest.raises(InputError, match="stills"):
        export(person, Export.CSV, tmp_path / "out.csv", whole=True)
    assert not (tmp_path / "out.csv").exists()
    away.rename(folder)
    with export(person, Export.CSV, tmp_path / "out.csv", whole=True).open() as file:
        lost = [row["state"] == "lost" for row in csv.DictReader(file)]
    assert lost == [frame in rig.HIDDEN for frame in range(rig.FRAMES)]


def test_footage_that_goes_away_is_not_taken_for_its_end(tmp_path):
    folder = rig.write_stills(tmp_path / "stills")
    with ClipReader(open_project(folder).clip) as reader:
        frames = reader.frames(0, None)
        next(frames)
        folder.rename(tmp_path / "away")
        with pytest.raises(InputError, match="stills"):
            list(frames)


def test_finished_stays_finished_when_the_header_promises_more(start, video):
    os.truncate(video, video.stat().st_size // 2)
    person = start(video)
    person.draw(0)
    person.play_to_end()
    save_project(person.project, video.with_suffix(".sparsetrack"))
    again = start(person.project.path)
    again.go_to(0)
    assert exporting.is_tracked_to_end(again.session)
    assert again.player.length == len(rows(again.project)) < rig.FRAMES


def living_trackers():
    gc.collect()
    return sum(type(each) is rig.SquareTracker for each in gc.get_objects())


def test_finished_runs_let_go_of_their_trackers(person):
    before = living_trackers()
    for frame in range(1, 30):
        person.correct(frame, right=1)
    assert living_trackers() <= before + followers.SPARE_TRACKERS + 1
    fresh = person.project.afresh()
    with fresh.reader() as reader:
        for _ in track_all(fresh, reader):
            assert sum(bool(segment.run.instance) for segment in fresh.segments()) <= 2
    for _ in range(1, 30):
        person.session.undo()
    person.settle()
    assert person.offsets(1, LAST) == [0, 0]


def test_streamed_rows_need_not_be_kept(person, monkeypatch):
    monkeypatch.setattr("tracker.project.rerun.FORGET_EVERY", 5)
    for frame in (10, 11, 22):
        person.correct(frame, right=2)
    fresh, (kept,) = person.project.afresh(), rerun(person.project).values()
    with fresh.reader() as reader:
        for frame, estimates in track_all(fresh, reader, keep_results=False):
            assert list(estimates.values()) == [kept.get(frame.index)]
            assert max(len(segment.run.track.held) for segment in fresh.segments()) <= 6


@pytest.mark.parametrize(
    "name", ["at 9.41\u202fAM", "猫\u3000犬", "a\u200cb", "caf\udce9", "n" * 220]
)
def test_a_clip_of_any_name_opens_with_its_truth_and_saves(tmp_path, name):
    folder = tmp_path / name
    folder.mkdir()
    (folder / "0.png").write_bytes(cv2.imencode(".png", rig.picture(0))[1])
    rig.write_truth(folder / "groundtruth.txt", 1)
    save_project(open_project(folder), tmp_path / "work.sparsetrack")
    project = load_project(tmp_path / "work.sparsetrack")
    assert project.clip.path == folder
    assert project.document.targets[0].name == name[:200].replace("\udce9", "\ufffd")
