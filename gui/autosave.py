"""Keeps the recovery copy fresh, and tells a crashed window's copy from a running one's."""

from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from PySide6.QtCore import QLockFile, QObject, QTimer

from gui.current import CurrentSession
from tracker.project.project import Project
from tracker.session.recovery import Recovery
from tracker.session.worker import explained

EDIT_DELAY_MS = 500
RESULTS_INTERVAL_MS = 15_000  # results can be tracked again; a person's edits cannot
RECORDING_INTERVAL_MS = 1_000  # nor can capture times


class Autosave(QObject):
    def __init__(self, parent: QObject, current: CurrentSession, folder: Path) -> None:
        super().__init__(parent)
        self.recovery = Recovery(folder)
        self._current = current
        self._pool = ThreadPoolExecutor(1, "autosave")
        self._waiting: Future[None] | None = None
        self._complained = False
        with suppress(OSError):  # reported when there is first something to keep
            folder.mkdir(parents=True, exist_ok=True)
        self._lock = _lock_of(self.recovery.path)
        self._lock.tryLock(0)
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self.update)
        current.edited.connect(self._on_edited)

    def update(self) -> None:
        if self._current.is_open:
            if self._waiting:
                self._waiting.cancel()
            session = self._current.session
            self._waiting = self._pool.submit(self._keep, session.recoverable())
            self._timer.start(RECORDING_INTERVAL_MS if session.recorder else RESULTS_INTERVAL_MS)

    def close(self) -> None:
        """The window is closing in good order, so there is nothing to offer back."""
        self._timer.stop()
        self._pool.shutdown(cancel_futures=True)
        with suppress(OSError):
            self.recovery.discard()
        self._lock.unlock()

    def abandoned(self) -> list[Path]:
        """The copies whose windows are no longer running."""
        for lock in self.recovery.path.parent.glob("*.lock"):
            _lock_of(lock).tryLock(0)  # which removes it if its process has gone
        return [copy for copy in self.recovery.others() if _lock_of(copy).tryLock(0)]

    def _on_edited(self) -> None:
        if not 0 <= self._timer.remainingTime() <= EDIT_DELAY_MS:
            self._timer.start(EDIT_DELAY_MS)

    def _keep(self, project: Project) -> None:
        try:
            self.recovery.keep(project)
        except Exception as error:
            if not self._complained:
                self._complained = True
                self._current.session.say(
                    f"No copy can be kept against a crash. {explained(error)}"
                )


def _lock_of(copy: Path) -> QLockFile:
    lock = QLockFile(str(copy.with_suffix(".lock")))
    lock.setStaleLockTime(0)  # stale only when its process has gone, however long it has run
    return lock
