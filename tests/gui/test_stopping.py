import threading

import pytest
from PySide6.QtCore import Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from gui.jobs import JobDialog
from tests.gui.person import LEFT
from tests.session import rig

LAST, HELD_AT = rig.FRAMES - 1, 20


@pytest.fixture
def go_on(monkeypatch):
    """The tracker waits on frame `HELD_AT` until this is set."""
    event, follow = threading.Event(), rig.SquareTracker._follow

    def held(self, frame, time_s):
        assert self._updates != HELD_AT - 1 or event.wait(rig.PATIENCE_S)
        return follow(self, frame, time_s)

    monkeypatch.setattr(rig.SquareTracker, "_follow", held)
    yield event
    event.set()


def tracked(person):
    return len(person.session.project.tracks()["Target 1"].frames)


def escape_from_job(person, when):
    """Press Esc in the progress dialog once its text satisfies `when`."""

    def look():
        dialog = QApplication.activeModalWidget()
        if isinstance(dialog, JobDialog) and when(dialog.text.text()):
            timer.stop()
            QTest.keyClick(dialog, Qt.Key.Key_Escape)

    timer = QTimer(person.window, interval=5)
    timer.timeout.connect(look)
    timer.start()


@pytest.mark.parametrize("way", ["Esc", "Shift+Space", "button"])
def test_track_all_shows_its_progress_and_can_be_stopped_and_taken_up(go_on, person, way):
    activity = person.window.activity
    person.press("Shift+Space")
    person.wait(lambda: tracked(person) == HELD_AT and activity.stop.isVisible())
    assert activity.text.text().startswith("Tracking: ")
    QTest.mouseClick(activity.stop, LEFT) if way == "button" else person.press(way)
    go_on.set()
    person.go_to(5)
    person.wait(lambda: not activity.stop.isVisible())
    assert HELD_AT <= tracked(person) <= HELD_AT + 1
    person.press("Shift+Space")
    person.settle()
    assert tracked(person) == rig.FRAMES


def test_esc_stops_the_tracking_that_a_far_seek_began(go_on, person):
    person.press("End")
    person.wait(lambda: tracked(person) == HELD_AT and person.session.pending()[1])
    person.press("Esc")
    go_on.set()
    person.rest(0.2)
    assert (person.session.player.position, tracked(person) <= HELD_AT + 1) == (LAST, True)


def test_a_stopped_export_writes_nothing_and_keeps_what_was_tracked(go_on, person, tmp_path):
    escape_from_job(person, lambda text: "%" in text and tracked(person) == HELD_AT)
    person.menu("Track as CSV…", "Track the Rest", tmp_path / "a.csv")
    go_on.set()
    person.rest(0.2)
    assert HELD_AT <= tracked(person) <= HELD_AT + 1
    assert not list(tmp_path.glob("*.csv*"))


def test_esc_leaves_slow_reading_behind(person):
    files, never = person.window.files, threading.Event()
    escape_from_job(person, lambda text: text == "Reading…")
    assert files.guarded(lambda: files.run("Reading", lambda _: never.wait(30) or "read")) is None
    never.set()
