"""The main window: it lays the views out, and says what to do next."""

from pathlib import Path

from PySide6.QtCore import QByteArray, QSize, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import (
    QFrame,
    QMainWindow,
    QScrollArea,
    QSplitter,
    QStackedWidget,
    QVBoxLayout,
    QWidget,
)

from gui.actions import Actions
from gui.commands import FEATURES
from gui.current import CurrentSession
from gui.files import Files
from gui.panels.inspector import Inspector
from gui.panels.settings_form import SettingsForm
from gui.panels.timeline import KEY
from gui.panels.trackers import Trackers
from gui.panels.transport import Transport
from gui.panels.welcome import Welcome
from gui.preferences import Preferences
from gui.status import activity, advice
from gui.theme import apply_appearance, logo
from gui.views import MEASURE_TAB, Views
from gui.widgets import button_for, note

DONE_MS = 6000
FIRST_SIZE = QSize(1360, 820)


class Window(QMainWindow):
    def __init__(self) -> None:
        super().__init__()
        self.preferences = Preferences(self)
        apply_appearance(self.preferences.get("appearance", "System"))
        self.current = current = CurrentSession(self)
        self.files = Files(self, current, self.preferences)
        views = Views(current)
        self.picture, self.plots, self.targets = views.picture, views.plots, views.targets
        self.side, self.tabs, self.toast = views.side, views.tabs, views.toast
        self.trackers = Trackers(current)
        self.inspector, self.settings, self.measure = (
            Inspector(current),
            SettingsForm(current),
            views.measure,
        )
        self.commands = Actions(self, current, self.files, self.preferences, views)
        for add_commands in FEATURES:
            add_commands(self.commands)
        self.transport = Transport(current, self.commands)
        self.welcome = Welcome(self.commands.openers)
        self._pages = QStackedWidget()
        self._pages.addWidget(self.welcome)
        self._pages.addWidget(self._workspace())
        self.setCentralWidget(self._pages)
        self.advice, self.activity, self._key = note(), note(), note(KEY)
        self._fill_status_bar()
        self.commands.restyle()
        self.setWindowIcon(logo())
        self.setWindowTitle("sparsetrack")
        self.setAcceptDrops(True)
        if not self.restoreGeometry(self.preferences.get("geometry", QByteArray())):
            self.resize(self.screen().availableSize().boundedTo(FIRST_SIZE))
        current.message.connect(self.toast.say)
        current.done.connect(lambda text: self.statusBar().showMessage(text, DONE_MS))
        current.opened.connect(self._on_opened)
        current.closed.connect(self._on_closed)
        current.changed.connect(self._refresh)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        paths = [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]
        # Later, so that the program that the file came from is not held up by our questions.
        QTimer.singleShot(0, self, lambda: self.files.drop(paths))

    def closeEvent(self, event: QCloseEvent) -> None:
        if self.files.busy or not self.files.may_close():
            event.ignore()
            return
        self.preferences.set("geometry", self.saveGeometry())
        self.current.close()
        self.files.autosave.close()

    def _workspace(self) -> QWidget:
        stage = QWidget()
        layout = QVBoxLayout(stage)
        layout.setSpacing(0)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.picture, stretch=1)
        layout.addWidget(self.transport)
        self._fill_side()
        column = _split(Qt.Orientation.Vertical, stage, self.plots, 185)
        return _split(Qt.Orientation.Horizontal, column, self.side, 330)

    def _fill_side(self) -> None:
        for action in (self.commands.add_target, self.commands.remove_target):
            self.targets.header.addWidget(button_for(action))
        for action in self.commands.measuring:
            self.measure.buttons.addWidget(button_for(action))
        self.measure.buttons.addStretch()
        pages = {"Inspector": self.inspector, "Settings": self.settings, "Measure": self.measure}
        for title, page in pages.items():
            scroller = QScrollArea(widgetResizable=True)
            scroller.setFrameShape(QFrame.Shape.NoFrame)
            scroller.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            scroller.setWidget(page)
            self.tabs.addTab(scroller, title)
        self.tabs.tabBar().setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.tabs.currentChanged.connect(
            lambda tab: self.plots.tabs.setCurrentIndex(tab == MEASURE_TAB)
        )
        self.side.setMinimumWidth(self.fontMetrics().horizontalAdvance("0") * 42)
        layout = QVBoxLayout(self.side)
        layout.setSpacing(10)
        layout.setContentsMargins(4, 6, 8, 4)
        layout.addWidget(self.targets)
        layout.addWidget(self.trackers)
        layout.addWidget(self.tabs, stretch=1)

    def _fill_status_bar(self) -> None:
        self._key.setTextFormat(Qt.TextFormat.RichText)
        self._key.hide()
        for label in (self.advice, self.activity, self._key):
            label.setWordWrap(False)
            label.setMinimumWidth(1)
            label.setContentsMargins(6, 0, 6, 0)
        self.statusBar().setSizeGripEnabled(False)
        self.statusBar().addWidget(self.advice, stretch=1)
        self.statusBar().addPermanentWidget(self.activity)
        self.statusBar().addPermanentWidget(self._key)

    def _on_opened(self) -> None:
        self._pages.setCurrentIndex(1)
        self._key.show()
        self.toast.hide()
        self.picture.setFocus()

    def _on_closed(self) -> None:
        self._pages.setCurrentIndex(0)
        self._key.hide()
        self.commands.refresh()
        self.setWindowModified(False)
        self.setWindowTitle("sparsetrack")
        self.advice.clear()
        self.activity.clear()

    def _refresh(self) -> None:
        session = self.current.session
        self.setWindowTitle(f"{session.project.name.replace('[*]', '[*][*]')}[*] – sparsetrack")
        self.setWindowModified(session.project.unsaved)
        self.advice.setText(advice(session))
        self.activity.setText(activity(session))


def _split(orientation: Qt.Orientation, growing: QWidget, fixed: QWidget, size: int) -> QSplitter:
    splitter = QSplitter(orientation, childrenCollapsible=False)
    splitter.addWidget(growing)
    splitter.addWidget(fixed)
    splitter.setStretchFactor(0, 1)
    splitter.setSizes([size * 3, size])
    return splitter
