import ctypes
import os
import subprocess
import sys
from pathlib import Path

import pytest

import tracker.cli
from gui import launch, system

MAIN = Path(__file__).parents[2] / "main.py"
pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="about X11 and its libraries")


@pytest.fixture(autouse=True)
def no_display(monkeypatch):
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(sys, "argv", ["sparsetrack-gui"])


def lack(monkeypatch, *libraries):
    """As the loader behaves without these: Qt's own libraries then fail to load too."""

    def load(name):
        if name in libraries or "PySide6" in name:
            raise OSError(f"{libraries[0]}: cannot open shared object file")

    monkeypatch.setattr(ctypes, "CDLL", load)


@pytest.mark.parametrize("display", [None, ":0"])
def test_without_a_working_display_it_says_so_and_runs_the_demo(monkeypatch, capsys, display):
    if display:
        monkeypatch.setenv("DISPLAY", display)
        monkeypatch.setattr(system, "check_libraries", lambda _: None)
        monkeypatch.setattr(system, "x_server_answers", lambda: False)
    ran = []
    monkeypatch.setattr(tracker.cli, "main", lambda: ran.append(sys.argv[1:]))
    launch.main()
    assert ran == [["demo"]]
    assert "no display" in capsys.readouterr().err


def test_without_qt_it_names_the_extra_and_runs_the_demo(monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "PySide6", None)
    monkeypatch.setenv("DISPLAY", ":0")
    ran = []
    monkeypatch.setattr(tracker.cli, "main", lambda: ran.append(sys.argv[1:]))
    launch.main()
    assert ran == [["demo"]]
    assert "extra `window`" in capsys.readouterr().err


def test_without_a_display_a_source_is_not_swapped_for_the_demo():
    sys.argv.append("mine.mp4")
    with pytest.raises(SystemExit, match="sparsetrack track"):
        launch.main()


@pytest.mark.parametrize(
    ("variable", "value", "libraries", "advice"),
    [
        ("DISPLAY", ":0", ["libxcb-cursor.so.0"], "apt install libxcb-cursor0$"),
        ("DISPLAY", ":0", ["libEGL.so.1", "libxcb-icccm.so.4"], "install libegl1 libxcb-icccm4$"),
        ("QT_QPA_PLATFORM", "offscreen", ["libGL.so.1", "libxcb-cursor.so.0"], "install libgl1$"),
        ("DISPLAY", ":0", ["libnew.so.9"], r"libnew\.so\.9"),
    ],
)
def test_a_missing_library_is_named(monkeypatch, variable, value, libraries, advice):
    monkeypatch.setenv(variable, value)
    lack(monkeypatch, *libraries)
    with pytest.raises(SystemExit, match=advice):
        launch.main()


def test_main_with_arguments_is_the_command_line():
    result = subprocess.run([sys.executable, MAIN, "--help"], capture_output=True, text=True)
    assert result.returncode == 0
    assert "track" in result.stdout


def test_main_opens_the_window_playing_and_exits_cleanly_when_it_is_closed():
    script = f"""
import runpy
from gui.files import Files
from gui.window import Window
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication

def begin(files, source, begin=Files.begin):
    begin(files, source)
    (window,) = (each for each in QApplication.topLevelWidgets() if isinstance(each, Window))
    print(window.current.session.project.name, window.current.session.playing, flush=True)
    QTimer.singleShot(100, window.close)

Files.begin = begin
runpy.run_path({str(MAIN)!r}, run_name="__main__")
"""
    environment = {**os.environ, "QT_QPA_PLATFORM": "offscreen"}
    result = subprocess.run(
        [sys.executable, "-c", script], env=environment, capture_output=True, text=True, timeout=120
    )
    assert (result.returncode, result.stdout) == (0, "demo True\n"), result.stderr
