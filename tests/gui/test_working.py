import csv
import shutil
import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pytest

from tests.gui.test_watching import LAST, near
from tests.session import rig
from tracker.demo import DEMO_VIDEO
from tracker.video import open_source


def rows_of(path):
    with path.open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def move_box(person, right):
    x, y, w, h = person.box()
    person.drag((x + w / 2, y + h / 2), (x + w / 2 + right, y + h / 2))
    person.settle()


def follow_with_scale(person, box, last_frame, *metre):
    person.draw(box)
    person.go_to(last_frame)
    person.press("E")
    person.press("S")
    person.answers += ["1 m"]
    person.drag(*metre)


def track(*arguments):
    command = [sys.executable, "-c", "from tracker.cli import main; main()", "track"]
    subprocess.run([*command, *map(str, arguments)], check=True)


def test_correct_track_backwards_undo_and_redo(person):
    person.play_to_end()
    person.go_to(20)
    move_box(person, 10)
    person.press("B")
    person.settle()
    assert person.picture.frame.index == 1
    assert person.box() == near(rig.shifted(rig.true_box(1), 10))
    person.go_to(50)
    assert person.box() == near(rig.shifted(rig.true_box(50), 10))
    assert person.window.commands.undo.text() == "&Undo Track Backwards"
    person.press("Ctrl+Z")
    person.press("Ctrl+Z")
    person.settle()
    assert person.box() == near(rig.true_box(50))
    person.press("Ctrl+Shift+Z")
    person.settle()
    assert person.box() == near(rig.shifted(rig.true_box(50), 10))


def test_a_corner_resizes_and_a_click_changes_nothing(person):
    x, y, w, h = before = person.box()
    person.click(200, 200)
    assert person.box() == before
    person.drag((x + w, y + h), (x + w + 20, y + h + 10))
    assert person.box() == near((x, y, w + 20, h + 10))


def test_pressing_on_a_playing_picture_holds_that_frame(person):
    person.press("1")
    person.press("Space")
    person.wait(lambda: person.picture.frame.index >= 2)
    shown = person.picture.frame.index
    person.draw((200, 20, 30, 30))
    person.settle()
    assert person.picture.frame.index == person.session.target.corrections[1].frame == shown


def test_a_second_target_is_added_and_a_click_selects_the_first(person):
    person.press("N")
    person.draw((200, 150, 30, 30))
    assert person.views.targets.chosen() == ["Target 2"]
    person.click(28, 48)
    person.settle()
    assert person.views.targets.row.currentIndex().data() == "Target 1"
    assert len(person.picture.sightings) == 2


def test_calibrating_gives_metres_with_y_up(person, tmp_path):
    person.play_to_end()
    person.press("S")
    person.click(100, 220)
    person.answers += ["two feet", "50 cm"]
    person.click(300, 220)
    person.press("O")
    person.click(28, 48)
    person.press("Ctrl+E", tmp_path / "track")
    row = rows_of(tmp_path / "track.csv")[10]
    per_pixel = 0.5 / 200
    expected = np.array([40, -20, 4 * rig.FPS, -2 * rig.FPS]) * per_pixel
    found = [float(row[name]) for name in ("x_m", "y_m", "vx_m_s", "vy_m_s")]
    assert found == pytest.approx(expected, abs=0.004)
    person.go_to(10)
    person.pick(person.card().quantity, "y velocity")
    now = person.card().figures.texts()[0][1]
    assert float(now.replace("−", "-")) == pytest.approx(found[3], abs=1e-4)


@pytest.mark.parametrize("name", ["=1+1", "<b>"])
def test_every_track_export_keeps_a_name_as_text(person, tmp_path, name):
    person.rename(name)
    person.menu("Track as CSV…", "Track the Rest", tmp_path / "t.csv")
    person.menu("Track as MOT…", tmp_path / "t.txt")
    person.menu("Track as CVAT XML…", tmp_path / "t.xml")
    person.menu("Video…", tmp_path / "t.mp4")
    rows = rows_of(tmp_path / "t.csv")
    assert len(rows) == rig.FRAMES
    assert rows[0]["target"].endswith(name)
    assert not rows[0]["target"].startswith("=")
    assert len(np.loadtxt(tmp_path / "t.txt", delimiter=",")) == rig.FRAMES - len(rig.HIDDEN)
    assert ElementTree.parse(tmp_path / "t.xml").find("track").get("label") == name
    with open_source(tmp_path / "t.mp4") as written:
        assert written.count() == rig.FRAMES


def test_error_curves_export_in_each_format(person, tmp_path):
    person.menu("Load Ground Truth…", rig.write_truth(tmp_path / "boxes.txt"))
    person.play_to_end()
    starts = {"png": b"\x89PNG", "pdf": b"%PDF", "svg": b"<?xml", "csv": b"frame,sparse,l1,ivt"}
    for suffix, start in starts.items():
        person.menu("Error Curves…", tmp_path / f"errors.{suffix}")
        assert start in (tmp_path / f"errors.{suffix}").read_bytes()[:40]


def test_save_and_reopen(person, arrive, gates, tmp_path):
    person.play_to_end()
    person.go_to(20)
    move_box(person, 10)
    assert person.window.isWindowModified()
    person.press("Ctrl+S", tmp_path / "work")
    assert not person.window.isWindowModified()
    assert person.window.close()
    gates["sparse"].clear()  # so that the boxes can only come from the file
    later = arrive()
    later.open(tmp_path / "work.sparsetrack")
    later.go_to(LAST)
    assert later.box() == near(rig.shifted(rig.true_box(LAST), 10))
    assert later.window.close()


def test_a_project_whose_video_has_moved_asks_where_it_is(person, video, tmp_path):
    person.press("Ctrl+S", tmp_path / "work")
    moved = video.rename(tmp_path / "renamed.avi")
    person.menu("Open Video or Project…", tmp_path / "work.sparsetrack", "Locate…", moved)
    assert person.session.project.clip.path == moved


def test_closing_while_running_asks_first_and_stops_every_thread(person, tmp_path, own_home):
    person.press("L")
    person.press("Space")
    person.answers += ["Cancel"]
    assert not person.window.close()
    person.press("Space")
    person.answers += ["Save", tmp_path / "trial 1.5"]
    assert person.window.close()
    assert (tmp_path / "trial 1.5.sparsetrack").exists()
    assert person.window.current.join(rig.PATIENCE_S)
    assert not list((own_home / "recovery").iterdir())


def test_a_crashed_windows_work_is_offered_back_but_not_a_running_ones(person, arrive, video):
    copy = person.window.files.autosave.recovery.path
    person.wait(copy.exists)
    arrive().window.files.begin(str(video))
    shutil.copy(copy, copy.with_stem("crashed"))
    later = arrive()
    later.answers += ["Restore"]
    later.window.files.begin(None)
    later.settle()
    assert later.box() == person.box()
    assert later.window.isWindowModified()
    assert not copy.with_stem("crashed").exists()


def test_a_camera_run_is_recorded_and_then_reviewed(arrive, gates, monkeypatch, tmp_path):
    camera, person = rig.plug_in_camera(monkeypatch), arrive()

    def shoot(frames):
        for frame in frames:
            camera.shoot()
            person.wait(lambda n=frame: person.picture.frame and person.picture.frame.index == n)

    try:
        person.menu("Open Camera…", "0")
        shoot([0])
        assert not camera.closings, "it is opened only once"
        person.draw(rig.true_box(0))
        person.wait(lambda: not person.session.project.backlog())
        person.menu("Record…", tmp_path / "run.mkv")
        shoot(range(1, 9))
        person.menu("Stop Recording")
    finally:
        camera.unplug()
    person.go_to(5)
    assert person.box() == pytest.approx(rig.true_box(6), abs=2)
    assert person.window.isWindowModified()


def test_the_command_line_gives_the_windows_numbers(arrive, tmp_path):
    person = arrive()
    person.open(shutil.copy(DEMO_VIDEO, tmp_path))
    follow_with_scale(person, (98, 95, 75, 90), 25, (300, 50), (320, 350))
    person.press("Ctrl+E", tmp_path / "window.csv")
    person.press("Ctrl+S", tmp_path / "work")
    track(tmp_path / "work.sparsetrack", "-o", tmp_path / "project.csv")
    assert rows_of(tmp_path / "project.csv") == rows_of(tmp_path / "window.csv")
    document = person.session.document
    box, scale = document.targets[0].corrections[0].box, document.choices.calibration
    track(
        *(tmp_path / "demo.mp4", "--box", ",".join(map(str, box)), "--end", 25),
        *("--scale", ",".join(map(str, (*scale.first, *scale.second, "1m")))),
        *("-o", tmp_path / "options.csv"),
    )
    unnamed = (
        [{**row, "target": ""} for row in rows_of(tmp_path / name)]
        for name in ("options.csv", "window.csv")
    )
    assert next(unnamed) == next(unnamed)


def test_the_tossed_ball_falls_at_g(arrive, real_data, tmp_path):
    person = arrive()
    person.open(shutil.copy(real_data / "videos" / "BallTossOut.mov", tmp_path))
    person.go_to(10)
    follow_with_scale(person, (125, 201, 12, 12), 29, (284, 47), (288, 446))
    person.press("Ctrl+E", tmp_path / "ball.csv")
    falls = [float(row["ay_m_s2"]) for row in rows_of(tmp_path / "ball.csv")]
    assert np.median(falls) == pytest.approx(-10, abs=0.3)


def test_two_windows_on_one_project_lose_nothing(person, arrive, tmp_path):
    path = tmp_path / "work.sparsetrack"
    person.press("Ctrl+S", path)
    other = arrive()
    other.open(path)
    other.window.current.editor.rename_target("theirs")
    other.press("Ctrl+S")
    person.go_to(1)
    person.answers += ["Save", "Save As…", tmp_path / "mine"]
    assert person.window.close()
    assert "has changed on disk" in person.told[-1]
    assert '"theirs"' in path.read_text()
    assert (tmp_path / "mine.sparsetrack").exists()


@pytest.mark.parametrize(("answer", "kept"), [("Keep Results", True), ("Track Again", False)])
def test_the_person_chooses_when_the_footage_has_changed(person, gates, video, answer, kept):
    person.go_to(9)
    person.press("Ctrl+S", video.with_name("work"))
    video.write_bytes(video.read_bytes() + bytes(8))
    gates["sparse"].clear()
    person.menu("Open Video or Project…", video.with_name("work.sparsetrack"), answer)
    assert bool(person.session.project.estimate_at("Target 1", "sparse", 9)) == kept
    gates["sparse"].set()
