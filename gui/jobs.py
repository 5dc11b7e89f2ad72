"""Slow work, such as opening or exporting, done on a thread while the window stays alive."""

from collections.abc import Callable
from concurrent.futures import CancelledError, ThreadPoolExecutor
from typing import TypeVar

from PySide6.QtCore import QEventLoop, Qt, QTimer
from PySide6.QtWidgets import QDialog, QProgressBar, QPushButton, QVBoxLayout, QWidget

from gui.widgets import plain_label
from tracker.session.exporting import Progress

Result = TypeVar("Result")

PATIENCE_TICKS, TICK_MS = 40, 10


class JobDialog(QDialog):
    """Unlike Qt's own progress dialog, it blocks the window until the work has really stopped."""

    def __init__(self, parent: QWidget, label: str, cancellable: bool) -> None:
        super().__init__(parent)
        self.setWindowModality(Qt.WindowModality.WindowModal)
        self.setMinimumWidth(360)
        self._status, self._cancellable, self._cancelled = (label, 0.0), cancellable, False
        self._label, self._bar = plain_label(label), QProgressBar()
        layout = QVBoxLayout(self)
        layout.addWidget(self._label)
        layout.addWidget(self._bar)
        if cancellable:
            button = QPushButton("Cancel")
            button.clicked.connect(self.reject)
            layout.addWidget(button, alignment=Qt.AlignmentFlag.AlignRight)

    def progress(self, doing: str, share: float) -> None:
        """Called from the job's thread."""
        self._status = doing, share
        if self._cancelled:
            raise CancelledError

    def refresh(self) -> None:
        doing, share = self._status
        self._label.setText(f"{doing}…")
        self._bar.setMaximum(100 if share else 0)
        self._bar.setValue(round(100 * share))
        self.show()

    def reject(self) -> None:
        self._cancelled = self._cancellable


def run_job(
    parent: QWidget, label: str, work: Callable[[Progress], Result], cancellable: bool = False
) -> Result:
    """Return what `work` returns, or raise what it raises; CancelledError if it is cancelled.

    The window repaints meanwhile but takes no input. A progress bar appears if it takes a while.
    """
    dialog = JobDialog(parent, label, cancellable)
    # With a parent, because Python's collector could otherwise destroy them on a tracking thread.
    loop, ticker = QEventLoop(dialog), QTimer(dialog, interval=TICK_MS)
    ticker.timeout.connect(loop.quit)
    ticker.start()
    with ThreadPoolExecutor(1, "job") as pool:
        future = pool.submit(work, dialog.progress)
        for _ in range(PATIENCE_TICKS):
            if not future.done():
                loop.exec(QEventLoop.ProcessEventsFlag.ExcludeUserInputEvents)
        while not future.done():
            dialog.refresh()
            loop.exec()
    ticker.stop()
    dialog.hide()
    dialog.deleteLater()
    return future.result()
