from collections import deque

import pytest
from PySide6.QtCore import QPointF, QSettings, Qt, QTimer
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog, QInputDialog, QLineEdit, QMessageBox

from gui.window import Window
from tests.session import rig
from tests.session.conftest import gates, video  # noqa: F401

LEFT = Qt.MouseButton.LeftButton


class Person:
    """Works a window by its mouse, keys, menus and dialogs."""

    def __init__(self, qtbot):
        self._qtbot = qtbot
        self.window = Window()
        self.window.resize(1280, 720)
        self.window.show()
        self.picture = self.window.picture
        self.answers = deque()  # for the dialogs to come: a button's label, or the text to type
        self.told = []  # what the message boxes said
        self.surprises = []
        self._watcher = QTimer(self.window, interval=5)
        self._watcher.timeout.connect(self._answer)
        self._watcher.start()

    @property
    def session(self):
        return self.window.current.session

    def wait(self, condition):
        self._qtbot.waitUntil(lambda: bool(condition()), timeout=rig.PATIENCE_S * 1000)

    def settle(self):
        """Wait until the picture and the trackers have caught up with what was asked."""
        session = self.session
        self.wait(lambda: not session.playing)
        self.wait(
            lambda: session.player.frame and session.player.frame.index == session.player.position
        )
        self.wait(lambda: not session.project.backlog())
        self.window.current.refresh()

    def open(self, path):
        self.menu("Open Video or Project…", path)
        self.settle()

    def menu(self, text, *answers):
        self.answers += answers
        self.window.current.refresh()
        actions = self.window.findChildren(QAction)
        (action,) = (each for each in actions if each.text().replace("&", "") == text)
        assert action.isEnabled()
        action.trigger()
        assert not self.answers

    def press(self, keys, *answers):
        self.answers += answers
        self.window.current.refresh()
        self.window.activateWindow()
        self.wait(self.window.isActiveWindow)
        QTest.keySequence(self.window, QKeySequence(keys))

    def enter(self, field, text):
        field.setFocus()
        field.selectAll()
        QTest.keyClicks(field, str(text))
        QTest.keyClick(field, Qt.Key.Key_Return)

    def go_to(self, frame):
        self.enter(self.window.transport.frame_number, frame)
        self.settle()

    def play_to_end(self):
        self.press("5")
        self.window.current.refresh()
        self.press("Space")
        self.settle()

    def point(self, x, y):
        """Where a pixel of the video is in the picture widget."""
        return self.picture.viewport.to_screen(QPointF(x, y)).toPoint()

    def click(self, x, y):
        QTest.mouseClick(self.picture, LEFT, pos=self.point(x, y))

    def drag(self, start, end, button=LEFT):
        first, last = self.point(*start), self.point(*end)
        QTest.mousePress(self.picture, button, pos=first)
        QTest.mouseMove(self.picture, last)
        QTest.mouseRelease(self.picture, button, pos=last)

    def draw(self, box):
        x, y, w, h = box
        self.drag((x, y), (x + w, y + h))

    def box(self, tracker="sparse"):
        """The selected target's box as it is drawn now."""
        wanted = self.session.target.name, tracker
        found = (s.estimate.box for s in self.picture.sightings if (s.target, s.tracker) == wanted)
        return next(found, None)

    def leave(self):
        self._watcher.stop()
        self.window.current.close()
        self.window.close()
        assert self.window.current.join(rig.PATIENCE_S)
        self.window.deleteLater()

    def _answer(self):
        dialog = QApplication.activeModalWidget()
        if not isinstance(dialog, QMessageBox | QInputDialog | QFileDialog):
            return
        if dialog.parent().window() is not self.window:
            return
        if isinstance(dialog, QMessageBox):
            self.told.append(dialog.text())
        answer = str(self.answers.popleft()) if self.answers else None
        if isinstance(dialog, QMessageBox):
            buttons = [button for button in dialog.buttons() if button.text() == answer]
            if buttons:
                buttons[0].click()
                return
        elif answer is not None:
            if isinstance(dialog, QInputDialog):
                dialog.setTextValue(answer)
            else:
                dialog.findChild(QLineEdit, "fileNameEdit").setText(answer)
            dialog.accept()
            return
        self.surprises.append((dialog.windowTitle(), self.told[-1:], answer))
        dialog.reject()


@pytest.fixture(autouse=True)
def own_home(monkeypatch, tmp_path_factory):
    """Keep the window's settings, its recovery copies and Qt's own settings from the user's."""
    home = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("SPARSETRACK_HOME", str(home))
    QSettings.setPath(QSettings.Format.NativeFormat, QSettings.Scope.UserScope, str(home))
    QApplication.setAttribute(Qt.ApplicationAttribute.AA_DontUseNativeDialogs)
    return home


@pytest.fixture
def arrive(qtbot):
    """Opens a new window each time that it is called."""
    people = []

    def arrive():
        people.append(Person(qtbot))
        return people[-1]

    yield arrive
    for person in people:
        person.leave()
    assert not [surprise for person in people for surprise in person.surprises]


@pytest.fixture
def person(arrive, gates, video):  # noqa: F811
    """In a window on the clip, with a box drawn around the square on its first frame."""
    person = arrive()
    person.open(video)
    person.draw(rig.true_box(0))
    person.settle()
    return person
