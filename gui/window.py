"""The main window: it lays the views out, and says what to do next."""

from pathlib import Path

from PySide6.QtCore import QByteArray, QSize, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import (
    QMainWindow,
    QStackedWidget,
    QVBoxLayout,
    QWidget,
)

from gui.actions import Actions
from gui.commands import FEATURES
from gui.current import CurrentSession
from gui.files import Files
from gui.panels.activity import Activity
from gui.panels.timeline import DOUBTS_KEY, KEY
from gui.panels.welcome import Welcome
from gui.preferences import Preferences
from gui.status import advice
from gui.theme import TEXT_SIZES, apply_appearance, apply_text_size, logo
from gui.toolbar import Toolbar
from gui.transport import Transport
from gui.views import Views
from gui.widgets import Role, ask, follow_font, note

DONE_MS = 6000
FIRST_SIZE = QSize(1360, 820)
FRAME = QSize(16, 48)  # room for the title bar and borders, whose size is not known before showing


class Window(QMainWindow):
    def __init__(self) -> None:
        super().__init__()
        self.preferences = Preferences(self)
        apply_appearance(self.preferences.get("appearance", "System"))
        apply_text_size(self.preferences.get("text_size", TEXT_SIZES[0]))
        self.current = current = CurrentSession(self)
        current.confirm = self._confirm
        self.files = Files(self, current, self.preferences)
        self.views = views = Views(current)
        self.picture, self.toast = views.picture, views.toast
        self.commands = Actions(self, current, self.files, self.preferences, views)
        self._features = [add_commands(self.commands) for add_commands in FEATURES]
        self.transport = Transport(current, self.commands)
        self.toolbar = Toolbar(self.commands)
        self.addToolBar(self.toolbar)
        self.welcome = Welcome(self.commands.openers)
        self._pages = QStackedWidget()
        self._pages.addWidget(self.welcome)
        self._pages.addWidget(self._work_page())
        self.setCentralWidget(self._pages)
        self.advice, self.activity, self._key = note(), Activity(current), note(KEY)
        self._fill_status_bar()
        self.commands.restyle()
        self.setWindowIcon(logo())
        self.setWindowTitle("sparsetrack")
        self.setAcceptDrops(True)
        if not self.restoreGeometry(self.preferences.get("geometry", QByteArray())):
            self.resize((self.screen().availableSize() - FRAME).boundedTo(FIRST_SIZE))
        current.message.connect(self.toast.say)
        current.done.connect(lambda text: self.statusBar().showMessage(text, DONE_MS))
        self.statusBar().messageChanged.connect(
            lambda: self._refresh() if current.is_open else None
        )
        current.opened.connect(self._on_opened)
        current.closed.connect(self._on_closed)
        current.changed.connect(self._refresh)
        # Later, by when every view has the new font.
        follow_font(self, lambda: QTimer.singleShot(0, self, current.refresh))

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

    def _confirm(self, question: str) -> bool:
        answers = {"Track Again": Role.AcceptRole, "Cancel": Role.RejectRole}
        return bool(ask(self, question, "Your boxes and marks stay.", answers))

    def _work_page(self) -> QWidget:
        page = QWidget()
        layout = QVBoxLayout(page)
        layout.setSpacing(0)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.views.workspace, stretch=1)
        layout.addWidget(self.transport)
        return page

    def _fill_status_bar(self) -> None:
        self._key.setTextFormat(Qt.TextFormat.RichText)
        self._key.hide()
        for label in (self.advice, self._key):
            label.setWordWrap(False)
            label.setMinimumWidth(1)
            label.setContentsMargins(6, 0, 6, 0)
        self.statusBar().setSizeGripEnabled(False)
        self.statusBar().addWidget(self.advice, stretch=1)
        self.statusBar().addPermanentWidget(self.activity)
        self.statusBar().addPermanentWidget(self._key)

    def _on_opened(self) -> None:
        self._pages.setCurrentIndex(1)
        self.toast.hide()
        self.picture.setFocus()

    def _on_closed(self) -> None:
        self._pages.setCurrentIndex(0)
        self._key.hide()
        self.commands.refresh()
        self.setWindowModified(False)
        self.setWindowTitle("sparsetrack")
        self.advice.clear()

    def _refresh(self) -> None:
        session = self.current.session
        self.setWindowTitle(f"{session.project.name.replace('[*]', '[*][*]')}[*] – sparsetrack")
        self.setWindowModified(session.project.unsaved)
        # Qt hides the advice behind a message, but shows it again when the bar is laid out.
        self.advice.setText("" if self.statusBar().currentMessage() else advice(session))
        self._key.setText(KEY + DOUBTS_KEY * self.transport.timeline.shows_doubts)
        self._key.setVisible(self._key.sizeHint().width() < self.width() / 3)  # advice comes first
