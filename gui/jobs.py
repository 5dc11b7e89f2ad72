"""Slow work, such as opening or exporting, done on a thread while the window stays alive."""

import time
from collections.abc import Callable
from concurrent.futures import CancelledError, ThreadPoolExecutor
from enum import Enum, auto
from typing import TypeVar

from PySide6.QtCore import QEventLoop, Qt, QTimer
from PySide6.QtWidgets import QDialog, QProgressBar, QPushButton, QVBoxLayout, QWidget

from gui.widgets import plain_label
from tracker.session.exporting import Report
from tracker.session.progress import ProgressMeter

Result = TypeVar("Result")

PATIENCE_TICKS, TICK_MS = 40, 10


class OnStop(Enum):
    """What Esc and the Stop button do to a job."""

    WAIT = auto()  # it writes something, and is told to stop at its next report
    ABANDON = auto()  # it only reads, so it can be left to end by itself
    REFUSE = auto()  # half of it would be worse than either all or none


class JobDialog(QDialog):
    """Unlike Qt's own progress dialog, it blocks the window until the work has really stopped."""

    def __init__(self, parent: QWidget, label: str, on_stop: OnStop) -> None:
        super().__init__(parent)
        self.setWindowModality(Qt.WindowModality.WindowModal)
        self.setMinimumWidth(self.fontMetrics().horizontalAdvance("0") * 48)
        self.stopped, self._on_stop = False, on_stop
        self._reported: tuple[str, float | None] = label, None
        self._meter, self._doing = ProgressMeter(), label
        self.text, self._bar = plain_label(label), QProgressBar(textVisible=False)
        layout = QVBoxLayout(self)
        layout.addWidget(self.text)
        layout.addWidget(self._bar)
        if on_stop is not OnStop.REFUSE:
            button = QPushButton("Stop")
            button.clicked.connect(self.reject)
            layout.addWidget(button, alignment=Qt.AlignmentFlag.AlignRight)

    def report(self, doing: str, remaining: float | None) -> None:
        """Called from the job's thread."""
        self._reported = doing, remaining
        if self.stopped:
            raise CancelledError

    def refresh(self) -> None:
        doing, remaining = self._reported
        if doing != self._doing:
            self._meter, self._doing = ProgressMeter(), doing
        progress = self._meter.update(remaining or 0, time.monotonic())
        text = f"{doing}: {progress}" if progress else f"{doing}…"
        self.text.setText("Stopping…" if self.stopped else text)
        self._bar.setMaximum(1000 if progress else 0)
        self._bar.setValue(round(1000 * progress.share) if progress else 0)

    def reject(self) -> None:
        self.stopped = self._on_stop is not OnStop.REFUSE


def run_job(
    parent: QWidget,
    label: str,
    work: Callable[[Report], Result],
    on_stop: OnStop = OnStop.ABANDON,
) -> Result:
    """Return what `work` returns, or raise what it raises; CancelledError if it is stopped.

    The window repaints meanwhile but takes no input. A progress bar appears if it takes a while.
    """
    dialog = JobDialog(parent, label, on_stop)
    # With a parent, because Python's collector could otherwise destroy them on a tracking thread.
    loop, ticker = QEventLoop(dialog), QTimer(dialog, interval=TICK_MS)
    ticker.timeout.connect(loop.quit)
    ticker.timeout.connect(dialog.refresh)
    ticker.start()
    pool = ThreadPoolExecutor(1, "job")
    future = pool.submit(work, dialog.report)
    pool.shutdown(wait=False)
    for _ in range(PATIENCE_TICKS):
        if not future.done():
            loop.exec(QEventLoop.ProcessEventsFlag.ExcludeUserInputEvents)
    while not (future.done() or (dialog.stopped and on_stop is OnStop.ABANDON)):
        dialog.show()
        loop.exec()
    ticker.stop()
    dialog.hide()
    dialog.deleteLater()
    if not future.done():
        raise CancelledError
    return future.result()
