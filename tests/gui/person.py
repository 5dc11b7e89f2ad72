import time
from collections import deque

from PySide6.QtCore import QEventLoop, QPointF, Qt, QTimer
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog, QInputDialog, QLineEdit, QMenu, QMessageBox

from gui.exporting import DatasetDialog
from gui.window import Window
from tests.session import rig

LEFT = Qt.MouseButton.LeftButton


class Person:
    """Works a window by its mouse, keys, menus and dialogs."""

    def __init__(self):
        self.window = Window()
        self.window.resize(1280, 720)
        self.window.show()
        self.picture, self.views = self.window.picture, self.window.views
        self.answers = deque()  # for the dialogs to come: a button's label, or the text to type
        self.told = []  # what the message boxes said
        self.surprises = []
        self.on_dialog = lambda dialog: None  # may look at each, or fill it in
        self._watcher = QTimer(self.window, interval=5)
        self._watcher.timeout.connect(self._answer)
        self._watcher.start()

    @property
    def session(self):
        return self.window.current.session

    def wait(self, condition):
        deadline, loop = time.monotonic() + rig.PATIENCE_S, QEventLoop()
        while not condition():
            assert time.monotonic() < deadline, "timed out"
            QTimer.singleShot(10, loop.quit)
            loop.exec()

    def rest(self, seconds):
        until = time.monotonic() + seconds
        self.wait(lambda: time.monotonic() > until)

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

    def rename(self, name):
        self.press("F2")
        targets = self.views.targets
        view = targets.table if self.views.listing else targets.row
        self.enter(view.findChild(QLineEdit), name)
        self.wait(lambda: self.session.target.name == name and not view.findChild(QLineEdit))

    def card(self, number=0):
        """A measured plot, once it shows the project as it stands."""
        current, cards = self.window.current, self.views.results.plots.cards

        def is_drawn():
            graphs = current.measured.graphs
            fresh = current.measured.state == (current.wanted, self.session.project.state())
            return (
                fresh
                and len(cards) >= len(graphs) > number
                and cards[number].graph is graphs[number]
            )

        self.wait(is_drawn)
        return cards[number]

    def pick(self, button, *path):
        """From a button's menu, and the menus within it."""
        menu = button.menu()
        menu.aboutToShow.emit()
        for text in path:
            (action,) = (each for each in menu.actions() if each.text() == text)
            menu = next((m for m in menu.findChildren(QMenu) if m.menuAction() is action), None)
        action.trigger()

    def on_plot(self, canvas, x, y=None):
        """Where values are in a plot; by default half way up."""
        box = canvas.getViewBox()
        y = sum(box.viewRange()[1]) / 2 if y is None else y
        return canvas.mapFromScene(box.mapViewToScene(QPointF(x, y)))

    def choose_range(self, first, last):
        card = self.card()
        start, end = (
            self.on_plot(card.canvas, card.graph.timebase.place_of(n)) for n in (first, last)
        )
        QTest.mousePress(card.canvas.viewport(), LEFT, pos=start)
        QTest.mouseMove(card.canvas.viewport(), end)
        QTest.mouseRelease(card.canvas.viewport(), LEFT, pos=end)

    def summary(self):
        """Each column's figures, by its heading."""
        current, results = self.window.current, self.views.results
        results.setCurrentWidget(results.summary)
        self.wait(lambda: current.measured.state == (current.wanted, self.session.project.state()))
        current.refresh()
        sheet = results.summary.sheet
        names = (
            each.replace("\n", " (").removesuffix(" (") + ")" * (each[-1] != "\n")
            for each in sheet.cells.headings
        )
        return dict(zip(names, map(list, zip(*sheet.texts(), strict=True)), strict=True))

    def leave(self):
        self._watcher.stop()
        self.window.current.close()
        self.window.close()
        assert self.window.current.join(rig.PATIENCE_S)
        self.window.deleteLater()

    def _answer(self):
        dialog = QApplication.activeModalWidget()
        if not isinstance(dialog, QMessageBox | QInputDialog | QFileDialog | DatasetDialog):
            return
        if dialog.parent().window() is not self.window:
            return
        self.on_dialog(dialog)
        if isinstance(dialog, QMessageBox):
            self.told.append(dialog.text())
        answer = str(self.answers.popleft()) if self.answers else None
        if isinstance(dialog, QMessageBox):
            buttons = [
                button for button in dialog.buttons() if button.text().replace("&", "") == answer
            ]
            if buttons:
                buttons[0].click()
                return
        elif answer is not None:
            if isinstance(dialog, QInputDialog):
                dialog.setTextValue(answer)
            elif isinstance(dialog, QFileDialog):
                dialog.findChild(QLineEdit, "fileNameEdit").setText(answer)
            dialog.accept()
            return
        self.surprises.append((dialog.windowTitle(), self.told[-1:], answer))
        dialog.reject()
