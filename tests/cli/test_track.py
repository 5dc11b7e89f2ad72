import csv
import io
import os
import resource
import shutil
import signal
import subprocess
import sys
import time

import cv2
import numpy as np
import pytest

from tests.video.clips import H264, encode
from tests.video.server import serving
from tracker.cli import main
from tracker.project.calibration import Calibration
from tracker.project.document import Correction, Document, Target
from tracker.project.document.clip import Clip
from tracker.project.measures import Choices
from tracker.project.opening import open_project
from tracker.project.project import Project
from tracker.project.storage import load_project, save_project

BOX = "20,30,24,20"
QUICK = ["-t", "paper", "--set", "particles=150"]
COMMAND = [sys.executable, "-c", "from tracker.cli import main; main()"]
_PATTERN = cv2.resize(np.random.default_rng(1).integers(60, 256, (5, 6), np.uint8), (24, 20))


def scene(index):
    """The target moves right by a pixel a frame."""
    image = np.full((80, 120), 20, np.uint8)
    image[30:50, 20 + index : 44 + index] = _PATTERN
    return image


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    path = tmp_path_factory.mktemp("clip") / "clip.mp4"
    return encode(path, f"{H264} -movflags +faststart", images=[scene(n) for n in range(50)])


@pytest.fixture(scope="module")
def endless(tmp_path_factory):
    path = tmp_path_factory.mktemp("clip") / "long.ts"
    path.write_bytes(encode(path, images=[scene(0)] * 250).read_bytes() * 400)
    return path


@pytest.fixture
def stills(tmp_path):
    (tmp_path / "stills").mkdir()
    for index in range(12):
        cv2.imwrite(str(tmp_path / "stills" / f"{index}.png"), scene(index))
    return tmp_path / "stills"


@pytest.fixture
def track(tmp_path, monkeypatch, capsys):
    """Runs the command in an empty folder, and returns its status, output and messages."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["sparsetrack", "track", *map(str, arguments)])
        try:
            main()
        except SystemExit as ending:
            return ending.code, *capsys.readouterr()
        return 0, *capsys.readouterr()

    return run


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text)))


def column(rows, name):
    return [float(row[name]) for row in rows]


def test_a_row_for_every_frame_in_a_file_or_on_standard_output(track, clip, tmp_path):
    status, printed, _ = track(clip, "--box", BOX, *QUICK)
    rows = rows_of(printed)
    assert status == 0
    assert printed.startswith("frame,time_s,target,x,y,w,h,angle_deg,confidence,state\n")
    assert column(rows, "frame") == list(range(50))
    assert column(rows, "time_s") == pytest.approx(np.arange(50) / 25)
    assert column(rows, "x") == pytest.approx(20 + np.arange(50), abs=3)
    assert track(clip, "--box", BOX, *QUICK, "-o", "out.csv")[:2] == (0, "")
    assert [path.read_text() for path in tmp_path.iterdir()] == [printed]
    assert track(clip, "--box", BOX, *QUICK, "--seed", 1)[1] != printed


@pytest.mark.parametrize(("end", "frames"), [(40, range(35, 41)), (30, range(30, 36)), (35, [35])])
def test_start_and_end_either_way(track, clip, end, frames):
    rows = rows_of(track(clip, "--box", "55,30,24,20", *QUICK, "--start", 35, "--end", end)[1])
    assert column(rows, "frame") == list(frames)
    assert column(rows, "x") == pytest.approx([20 + frame for frame in frames], abs=3)


def test_several_named_targets_do_not_affect_each_other(track, clip):
    alone = rows_of(track(clip, "--box", f"=1+1={BOX}", *QUICK)[1])
    rows = rows_of(track(clip, "--box", "-5,5,40,40", "--box", f"=1+1={BOX}", *QUICK)[1])
    assert [row["target"] for row in rows[:2]] == ["1", "'=1+1"]
    assert rows[1::2] == alone


def test_stills_give_velocities_only_with_a_rate(track, stills):
    arguments = (stills, "--box", BOX, *QUICK, "--scale", "0,0,100,0,50cm", "--origin", "32,60")
    _, printed, said = track(*arguments)
    rows = rows_of(printed)
    assert {row["time_s"] + row["vx_m_s"] for row in rows} == {""}
    assert (float(rows[0]["x_m"]), float(rows[0]["y_m"])) == (0, 0.1)
    assert "--fps" in said
    rows = rows_of(track(*arguments, "--fps", 200, "--smoothing", 11)[1])
    assert np.median(column(rows, "vx_m_s")) == pytest.approx(1, abs=0.2)


def test_a_damaged_image_is_a_lost_row(track, stills):
    os.truncate(stills / "4.png", 100)
    status, printed, said = track(stills, "--box", BOX, *QUICK)
    rows = rows_of(printed)
    assert (status, column(rows, "frame")) == (0, list(range(12)))
    assert (rows[4]["x"], rows[4]["state"]) == ("", "lost")
    assert "4.png (frame 4) is damaged" in said


def test_a_cut_file_is_a_finished_run(track, clip, tmp_path):
    (tmp_path / "cut.mp4").write_bytes(clip.read_bytes()[:-400])
    status, _, said = track("cut.mp4", "--box", BOX, *QUICK, "-o", "out.csv")
    last = rows_of((tmp_path / "out.csv").read_text())[-1]["frame"]
    assert (status, sorted(os.listdir())) == (0, ["cut.mp4", "out.csv"])  # noqa: PTH208
    assert f"cut.mp4 is cut off: it ended at frame {last} " in said


def test_a_camera_that_goes_away_keeps_what_was_tracked(track, tmp_path):
    picture = cv2.imencode(".jpg", scene(0))[1].tobytes()
    head = b"--next\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n" % len(picture)

    def until_five_rows():
        while sum(path.read_text().count("\n") for path in tmp_path.iterdir()) <= 5:
            yield head + picture + b"\r\n"
            time.sleep(0.005)

    with serving(until_five_rows(), "multipart/x-mixed-replace;boundary=next") as host:
        status, _, said = track(f"http://{host}/cam", "--box", BOX, *QUICK, "-o", "out.csv")
    rows = rows_of((tmp_path / "out.partial.csv").read_text())
    assert (status, column(rows, "frame")[:5]) == (1, list(range(5)))
    assert "disconnected. The rows tracked so far are in out.partial.csv." in said
    # By arrival, not by the 25 a second that FFmpeg makes up for this format.
    assert any(round(seconds * 25, 4) % 1 for seconds in column(rows, "time_s"))


def test_exports_and_comparison_from_truth(track, clip, tmp_path):
    (tmp_path / "truth.txt").write_text("".join(f"{20 + n},30,24,20\n" for n in range(50)))
    exports = ["--mot", "a.txt", "--cvat", "a.xml", "--video", "a.mp4", "--errors", "e.csv"]
    status, printed, _ = track(clip, "--truth", "truth.txt", *QUICK, "-t", "csrt", *exports)
    errors = rows_of((tmp_path / "e.csv").read_text())
    assert (status, len(rows_of(printed)), len(errors)) == (0, 50, 50)
    assert max(column(errors, "paper") + column(errors, "csrt")) < 3
    assert np.loadtxt("a.txt", delimiter=",").shape == (50, 10)
    assert (tmp_path / "a.xml").read_text().count("<box ") == 50
    assert cv2.VideoCapture("a.mp4").get(cv2.CAP_PROP_FRAME_COUNT) == 50


def test_a_project_gives_the_same_rows_as_its_options(track, clip, tmp_path):
    target = Target("ball", (Correction(0, (20, 30, 24, 20), 0),), end=9)
    document = Document((target,), ("paper",), choices=Choices(Calibration((0, 0), (100, 0), 1)))
    save_project(Project(Clip(clip), (120, 80), document), tmp_path / "work.json")
    options = ("--box", f"ball={BOX}", "-t", "paper", "--end", 9, "--scale", "0,0,100,0,1m")
    assert track("work.json")[:2] == track(clip, *options)[:2]
    assert "would replace an input" in track("work.json", "-o", "work.json")[2]


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ("nowhere.mp4 --box 1,1,9,9", "no file or folder nowhere.mp4"),
        ("stills", "--box"),
        ("stills --box 1,2,3", "four numbers"),
        ("stills --box a,b,c,d", "four numbers"),
        ("stills --box 1,1,nan,9", "not a number"),
        ("stills --box 1,1,0,9", "empty"),
        ("stills --box 500,1,9,9", "outside the 120×80 picture"),
        ("stills --box a=1,1,9,9 --box a=2,2,9,9", "Two targets"),
        ("stills --box 1,1,9,9 --start 12", "last frame is 11"),
        ("stills --box 1,1,9,9 --end -1", "negative"),
        ("stills --box 1,1,9,9 --start x", "--start"),
        ("stills --box 1,1,9,9 --fps -3", "frame rate"),
        ("stills --box 1,1,9,9 --seed -3", "seed"),
        ("stills --box 1,1,9,9 -t best", "choose from sparse"),
        ("stills --box 1,1,9,9 -t l1 -t ivt", "--errors or --video"),
        ("stills --box 1,1,9,9 --set particles=1e9", "from 4 to 100,000"),
        ("stills --box 1,1,9,9 --set name=1", "no setting 'name'"),
        ("stills --box 1,1,9,9 --mot a.json", "end its name in .txt"),
        ("stills --box 1,1,9,9 --set speed", "KEY=NUMBER"),
        ("stills --box 1,1,9,9 --scale 1,2,3,4,5", "units"),
        ("stills --box 1,1,9,9 --errors e.png", "--truth"),
        ("stills --box 1,1,9,9 --video a.gif", ".mp4"),
        ("stills --box 1,1,9,9 --mot stills/3.png", "would replace an input"),
        ("stills --box 1,1,9,9 --mot out.csv", "two outputs"),
        ("stills --truth out.csv", "1 rows, but its video has 12 frames"),
        ("stills --box 1,1,9,9 --wrong", "--wrong"),
        pytest.param("stills" + " --box 1,1,9,9" * 1001, "limit of 1,000", id="many"),
    ],
)
def test_bad_input_gets_one_line_and_changes_nothing(track, stills, tmp_path, arguments, complaint):
    (tmp_path / "out.csv").write_text("1,1,9,9")
    status, printed, said = track(*arguments.split(), "-o", "out.csv")
    assert (bool(status), printed, said.count("\n")) == (True, "", 1)
    assert complaint in said
    assert sorted(path.name for path in tmp_path.iterdir()) == ["out.csv", "stills"]
    assert (tmp_path / "out.csv").read_text() == "1,1,9,9"


def test_csv_is_not_written_under_another_formats_name(track, stills):
    status, _, said = track(stills, "--box", BOX, "-o", "track.json")
    assert (status, "CSV, MOT text, CVAT XML" in said) == (1, True)


def test_a_clip_is_written_as_a_project_but_never_over_corrections(track, clip, tmp_path):
    path = tmp_path / "a.sparsetrack"
    command = clip, "--box", BOX, *QUICK, "-o", path
    assert [track(*command)[:2] for _ in range(2)] == [(0, "")] * 2
    project = load_project(path)
    assert (len(project.tracks()["1"].frames), project.backlog()) == (50, 0)
    corrected = project.document.targets[0].corrected(4, (26, 30, 24, 20))
    project.edit("Correct", project.document.with_target("1", corrected))
    save_project(project, path)
    assert "done in the window" in track(*command)[2]
    assert load_project(path).document == project.document


def test_a_truth_is_safe_beside_its_clip_and_after_a_move(track, clip, tmp_path):
    (folder := tmp_path / "one").mkdir()
    shutil.copy(clip, folder / "a.mp4")
    (beside := folder / "a.gt.txt").write_text(f"{BOX}\n" * 50)
    command = "one/a.mp4", "--box", BOX, *QUICK, "--mot"
    assert "replace an input" in track(*command, beside)[2]
    assert [track(*command, "one/a.txt")[0] for _ in range(2)] == [0, 0]
    named = beside.rename(folder / "boxes.txt")
    track("one/a.mp4", "--truth", named, *QUICK, "-o", "one/a.sparsetrack")
    folder.rename("two")
    assert "replace an input" in track("two/a.sparsetrack", "--mot", "two/boxes.txt")[2]


def test_a_projects_truth_is_never_replaced(track, stills, tmp_path):
    truth = stills / "groundtruth.txt"
    truth.write_text(f"{BOX}\n" * 12)
    save_project(open_project(stills), tmp_path / "work.json")
    assert "would replace an input" in track("work.json", "--mot", truth)[2]
    assert truth.read_text() == f"{BOX}\n" * 12


def launch(folder, source, *arguments, **options):
    command = [*COMMAND, "track", source, "--box", BOX, "-t", "kcf", *arguments]
    pipe = subprocess.PIPE
    return subprocess.Popen(command, cwd=folder, stdout=pipe, stderr=pipe, text=True, **options)


def assert_rows_were_kept(folder, said):
    assert said.count("\n") == 1
    assert "out.partial.csv" in said
    assert (folder / "out.csv").read_text() == "earlier"
    rows = rows_of((folder / "out.partial.csv").read_text())
    assert column(rows, "frame") == list(range(max(len(rows), 5)))
    assert rows[-1]["state"] in ("tracking", "occluded", "lost")
    assert len(list(folder.iterdir())) == 2


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_keeps_the_rows_so_far(endless, tmp_path, stop):
    (tmp_path / "out.csv").write_text("earlier")
    process, partial = launch(tmp_path, endless, "-o", "out.csv"), tmp_path / "out.partial.csv"
    while process.poll() is None and not (partial.exists() and partial.stat().st_size > 1000):
        time.sleep(0.01)
    process.send_signal(stop)
    _, said = process.communicate()
    assert process.returncode == 128 + stop
    assert_rows_were_kept(tmp_path, said)


def test_killing_a_projects_run_leaves_the_rows_so_far(endless, tmp_path):
    document = Document((Target("a", (Correction(0, (20, 30, 24, 20), 0),)),), ("kcf",))
    save_project(Project(Clip(endless), (120, 80), document), tmp_path / "work.json")
    process = subprocess.Popen([*COMMAND, "track", "work.json", "-o", "out.csv"], cwd=tmp_path)
    partial = tmp_path / "out.partial.csv"
    while process.poll() is None and not (partial.exists() and partial.stat().st_size > 1000):
        time.sleep(0.01)
    process.kill()
    process.wait()
    assert column(rows_of(partial.read_text()), "frame")[:9] == list(range(9))


def test_ctrl_c_is_not_swallowed_by_a_module_being_imported(tmp_path):
    (tmp_path / "greedy.py").write_text(
        "import signal\ntry:\n signal.raise_signal(2)\nexcept BaseException:\n pass"
    )
    code = "from tracker.cli.failures import *\nwith plain_failures():\n import greedy, time\n"
    ending = subprocess.run([sys.executable, "-c", code + " time.sleep(200)"], cwd=tmp_path)
    assert ending.returncode == 130


def test_standard_output_is_utf8_whatever_the_locale(stills, tmp_path):
    western = {**os.environ, "PYTHONIOENCODING": "cp1252"}
    process = launch(tmp_path, stills, "--box", f"猫={BOX}", env=western, encoding="utf-8")
    assert rows_of(process.communicate()[0])[1]["target"] == "猫"


def test_running_out_of_room_keeps_whole_rows(endless, tmp_path):
    (tmp_path / "out.csv").write_text("earlier")
    process = launch(tmp_path, endless, "-o", "out.csv", preexec_fn=limit_file_size)
    _, said = process.communicate()
    assert process.returncode == 1
    assert_rows_were_kept(tmp_path, said)


def test_running_out_of_room_leaves_no_half_video(clip, tmp_path):
    process = launch(tmp_path, clip, "--video", "a.avi", preexec_fn=limit_file_size)
    _, said = process.communicate()
    assert (process.returncode, list(tmp_path.iterdir())) == (1, [])
    assert said.endswith("Cannot write a.avi: the disk is full.\n")


def limit_file_size():
    resource.setrlimit(resource.RLIMIT_FSIZE, (9001, 9001))


def test_a_closed_pipe_ends_in_one_line(endless, tmp_path):
    with launch(tmp_path, endless) as process:
        assert process.stdout.readline().startswith("frame,")
        process.stdout.close()
        said = process.stderr.read()
    assert (process.returncode, said.count("\n")) == (141, 1)


def test_image_libraries_are_not_heard(stills, tmp_path):
    os.truncate(stills / "4.png", 300)
    _, said = launch(tmp_path, stills).communicate()
    assert [line.split()[0] for line in said.splitlines()] == ["Tracked", "4.png"]


def test_help_and_version_load_nothing_heavy():
    check = "; assert not {'numpy', 'cv2', 'numba', 'matplotlib'} & set(__import__('sys').modules)"
    for option, start in (("--help", "Usage: sparsetrack"), ("--version", "sparsetrack 0.")):
        command = [*COMMAND[:-1], COMMAND[-1] + check, option]
        assert subprocess.check_output(command, text=True).startswith(start)
