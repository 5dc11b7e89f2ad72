"""The session that is open now, and the signals by which its threads reach the views."""

import logging
import time
from collections.abc import Callable
from concurrent.futures import CancelledError
from dataclasses import replace
from typing import Any

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from tracker.errors import InputError
from tracker.foreground import REPORT_EVERY_S, report_responsive
from tracker.project.project import Project
from tracker.session.mark_editor import MarkEditor
from tracker.session.measure_editor import MeasureEditor
from tracker.session.measurer import MeasuredView, Measurer, Wanted
from tracker.session.session import Session

SHORTEST_FRAME_S = 1 / 60
FIRST_PAINT_S = 0.12


class CurrentSession(QObject):
    """`session` and `editor` exist once `is_open`; the views are hidden until then."""

    opened = Signal()
    closed = Signal()
    changed = Signal()  # anything may have changed; at most 60 times a second
    edited = Signal()  # the document or the selected target has changed
    message = Signal(str)  # a refusal or a warning
    done = Signal(str)  # a file has been written
    _poked = Signal()

    session: Session
    editor: MarkEditor
    measure_editor: MeasureEditor
    measurer: Measurer

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.is_open = False
        self.compiling = False  # kernels were not in the cache
        self.wanted = Wanted()
        self.confirm: Callable[[str], bool] = lambda question: True  # the window asks the person
        self._pending = False
        self._refreshed = 0.0
        self._seen: tuple[object, object] = None, None
        self._closing: list[tuple[Session, Measurer]] = []
        self._timer = QTimer(self, singleShot=True, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self.refresh)
        self._reporter = QTimer(self, interval=round(1000 * REPORT_EVERY_S))
        self._reporter.timeout.connect(report_responsive)
        self._poked.connect(self._schedule, Qt.ConnectionType.QueuedConnection)

    def open(self, project: Project) -> None:
        self._stop()
        self.session = Session(project, self._poke)
        self.editor = MarkEditor(self.session, self.confirm)
        self.measure_editor = MeasureEditor(self.session)
        self.measurer = Measurer(project, self.session.say, self._poke)
        self.is_open, self._seen = True, (None, None)
        report_responsive()
        self._reporter.start()
        self.session.start(FIRST_PAINT_S)
        logging.getLogger("tracker").setLevel(logging.INFO)
        logging.getLogger("tracker.kernels.jit").addFilter(self._note_compiling)
        self.want()
        self.opened.emit()
        self.measurer.start()
        self.refresh()

    def close(self) -> None:
        self._stop()
        self.closed.emit()

    def join(self, timeout_s: float | None = None) -> bool:
        """Wait for the threads of closed sessions. False if some are still running."""
        for session, measurer in self._closing:
            measurer.join(timeout_s)
            if not session.join(timeout_s) or measurer.is_alive():
                return False
        return True

    @property
    def measured(self) -> MeasuredView:
        return self.measurer.result

    def want(self, **parts: Any) -> None:
        """Say which parts of the measured view are on show."""
        self.wanted = replace(self.wanted, **parts)
        if self.is_open:
            self.measurer.wanted = self.wanted
            self.measurer.hurry()

    def attempt(self, command: Callable[..., object], *arguments: Any) -> None:
        """Run a person's command, and tell them if it is refused."""
        try:
            command(*arguments)
        except (InputError, CancelledError) as error:
            if isinstance(error, InputError):
                self.message.emit(str(error))
            self._seen = None, None  # so that the views drop what was typed or ticked
        self._poke()

    def refresh(self) -> None:
        self._pending, self._refreshed = False, time.perf_counter()
        if not self.is_open:
            return
        session = self.session
        while session.messages:
            self.message.emit(session.messages.popleft())
        document, target = session.document, session.target
        if document is not self._seen[0] or target is not self._seen[1]:
            self._seen = document, target
            self.measurer.hurry()
            self.edited.emit()
        self.measurer.wake()
        self.changed.emit()

    def _stop(self) -> None:
        if self.is_open:
            self.is_open = False
            self._reporter.stop()
            self.session.close()
            self.measurer.stop()
            self._closing = [] if self.join(0) else self._closing
            self._closing.append((self.session, self.measurer))
            logging.getLogger("tracker.kernels.jit").removeFilter(self._note_compiling)

    def _poke(self) -> None:
        """Called from any thread."""
        if self.is_open and not self._pending:
            self._pending = True
            self._poked.emit()

    def _schedule(self) -> None:
        wait_s = self._refreshed + SHORTEST_FRAME_S - time.perf_counter()
        self._timer.start(max(round(1000 * wait_s), 0))

    def _note_compiling(self, record: logging.LogRecord) -> bool:
        self.compiling = True
        self._poke()
        return True
