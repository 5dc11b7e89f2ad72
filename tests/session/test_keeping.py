import csv
import json
import os
import shutil
from concurrent.futures import CancelledError
from pathlib import Path

import numpy as np
import pytest

from tests.session import rig
from tracker import InputError, State
from tracker.project.calibration import Calibration
from tracker.project.exports.dispatch import Export
from tracker.project.storage import MissingSourceError, load_project, save_project
from tracker.session import exporting
from tracker.session.recovery import Recovery, describe

LAST = rig.FRAMES - 1
VERSION_1 = Path(__file__).with_name("version1.sparsetrack")


def export(person, kind, path, whole=False, progress=lambda *_: None):
    exporting.export(person.session, kind, path, whole, progress)
    return path


def test_everything_survives_saving(person, tmp_path):
    person.correct(10, right=2.25)
    person.editor.rename_target('<b> "é" 測')
    person.editor.tick("ivt", True)
    person.editor.set_setting("ivt", "particles", 77)
    person.editor.choose("Set Scale", scale=Calibration((1, 2), (30, 40), 0.25, (5, 6)))
    person.editor.set_smoothing(11)
    person.editor.set_frame_rate(240)
    person.settle()
    assert person.project.unsaved
    save_project(person.project, tmp_path / "work.sparsetrack")
    before, loaded = person.project, load_project(tmp_path / "work.sparsetrack")
    assert not before.unsaved
    assert not loaded.unsaved
    for name in ("targets", "trackers", "choices", "fps"):
        assert getattr(loaded.document, name) == getattr(before.document, name)
    assert loaded.document.settings_of("ivt").particles == 77
    for tracker in ("sparse", "ivt"):
        tracks = (each.track('<b> "é" 測', tracker) for each in (loaded, before))
        assert next(tracks).rows.tobytes() == next(tracks).rows.tobytes()


def test_a_half_tracked_project_carries_on_as_if_never_closed(start, video, tmp_path):
    first = start(video)
    first.draw(0, right=1)
    first.go_to(20)
    first.settle()
    save_project(first.project, tmp_path / "half.sparsetrack")
    second = start(tmp_path / "half.sparsetrack")
    assert second.offsets(20, 21) == [1, None]
    second.play_to_end()
    assert second.project.tracks()["Target 1"].rows["angle"].tolist() == list(range(rig.FRAMES))


def test_a_project_moves_with_its_video(saved, video, tmp_path):
    moved = tmp_path / "else where"
    moved.mkdir()
    shutil.copy(video, moved)
    saved.rename(moved / saved.name)
    assert load_project(moved / saved.name).clip.path == moved / video.name


def test_a_project_moved_alone_still_finds_its_video(saved, video, tmp_path):
    (tmp_path / "away").mkdir()
    assert load_project(saved.rename(tmp_path / "away" / saved.name)).clip.path == video


def test_a_missing_video_is_named_and_can_be_located(saved, video):
    renamed = video.rename(video.with_name("other.avi"))
    with pytest.raises(MissingSourceError, match=r"clip\.avi"):
        load_project(saved)
    assert load_project(saved, renamed).unsaved


def test_a_failed_save_leaves_the_earlier_file_whole(person, saved, monkeypatch):
    def disk_full(_):
        raise OSError(28, "No space left on device")

    before = saved.read_bytes()
    person.correct(10, right=2)
    monkeypatch.setattr(os, "fsync", disk_full)
    with pytest.raises(OSError, match="No space"):
        save_project(person.project, saved)
    assert saved.read_bytes() == before
    assert person.project.unsaved
    assert not list(saved.parent.glob(".draft*"))


@pytest.mark.parametrize(
    ("spoil", "complaint"),
    [
        (lambda p: p.update(version=4), "newer sparsetrack"),
        (lambda p: p.pop("format"), "not a sparsetrack project"),
        (lambda p: p.update(trackers=["magic"]), "no tracker 'magic'"),
        (lambda p: p.update(smoothing=4), "odd number"),
        (lambda p: p["source"].update(size=[64, 48]), "made on a clip of 64×48"),
        (lambda p: p["targets"].append(p["targets"][0]), "same name"),
        (lambda p: p["targets"][0]["corrections"][0].update(frame=10**12), "corrections.0.frame"),
        (lambda p: p["targets"][0]["corrections"][0].update(box=[1, 1, 0, 5]), "box.2"),
        (lambda p: p["results"][0].update(rows=["AAAA"]), "damaged"),
        (lambda p: p["results"][0].update(rows=["YWFh" * 19]), "state"),
    ],
)
def test_a_bad_project_gets_one_sentence(saved, spoil, complaint):
    content = json.loads(saved.read_text())
    spoil(content)
    saved.write_text(json.dumps(content))
    with pytest.raises(InputError, match=complaint) as refusal:
        load_project(saved)
    assert "\n" not in str(refusal.value)


def test_a_box_edited_by_hand_is_tracked_afresh(saved, start):
    content = json.loads(saved.read_text())
    content["targets"][0]["corrections"][0]["box"][0] += 3
    saved.write_text(json.dumps(content), encoding="utf-8-sig", newline="\r\n")
    person = start(saved)
    person.settle()
    assert person.offsets(0, LAST) == [3, 3]


def test_version_1_opens(video):
    project = load_project(Path(shutil.copy(VERSION_1, video.parent)))
    document = project.document
    (target,) = document.targets
    assert (target.name, target.end) == ("square", 35)
    assert [(c.frame, c.back_to) for c in target.corrections] == [(26, 26), (29, 28)]
    assert target.truth.box_at(5) == rig.true_box(5)
    assert document.trackers == ("paper",)
    assert document.settings_of("paper").particles == 50
    assert document.choices.calibration == Calibration((10, 200), (110, 200), 0.5, (20, 220))
    track = project.tracks()["square"]
    assert track.get(27).box == rig.true_box(27)
    assert track.get(28).box == rig.shifted(rig.true_box(28), 2)
    assert track.get(31).state == State.LOST
    assert track.rows["time_s"][35] == pytest.approx(35 / rig.FPS)


def test_unsaved_work_is_offered_back_with_its_home(person, saved, tmp_path):
    crashed, next_time = Recovery(tmp_path / "copies"), Recovery(tmp_path / "copies")
    crashed.keep(person.project)
    assert next_time.others() == []
    person.correct(10, right=2)
    crashed.keep(person.project)
    (copy,) = next_time.others()
    assert str(saved) in describe(copy)
    restored = next_time.restore(copy)
    assert (restored.path, restored.unsaved) == (saved, True)
    assert restored.document.targets == person.session.document.targets
    assert crashed.others() == [next_time.path]


def test_work_that_was_never_saved_is_restored_without_a_home(person, tmp_path):
    crashed = Recovery(tmp_path / "copies")
    crashed.keep(person.project)
    restored = Recovery(tmp_path / "copies").restore(crashed.path)
    assert (restored.path, restored.unsaved) == (None, True)


def test_export_so_far_or_to_the_end(start, video, tmp_path):
    person = start(video)
    person.draw(0)
    person.go_to(9)
    for whole, frames in ((False, 10), (True, rig.FRAMES)):
        assert not exporting.is_tracked_to_end(person.session)
        with export(person, Export.CSV, tmp_path / "out.csv", whole).open() as file:
            assert [int(row["frame"]) for row in csv.DictReader(file)] == list(range(frames))
    assert exporting.is_tracked_to_end(person.session)
    assert person.project.reach == LAST


def test_a_cancelled_export_leaves_no_file(person, tmp_path):
    def cancel(_doing, remaining):
        if remaining == rig.FRAMES // 2:
            raise CancelledError

    with pytest.raises(CancelledError):
        export(person, Export.VIDEO, tmp_path / "boxes.mp4", progress=cancel)
    assert [path.name for path in tmp_path.iterdir()] == ["clip.avi"]


def test_nothing_written_replaces_an_input(start, video):
    truth = rig.write_truth(video.with_suffix(".txt"))
    person = start(video)
    with pytest.raises(InputError, match="replace an input"):
        export(person, Export.VIDEO, video)
    with pytest.raises(InputError, match="replace an input"):
        export(person, Export.MOT, truth)
    with pytest.raises(InputError, match="replace an input"):
        save_project(person.project, video)
    assert np.loadtxt(truth, delimiter=",").shape == (rig.FRAMES, 4)
