"""Choosing files, and running slow work on them."""

from collections.abc import Callable
from concurrent.futures import CancelledError
from pathlib import Path
from typing import TypeVar

from PySide6.QtWidgets import QFileDialog, QWidget

from gui.current import CurrentSession
from gui.jobs import OnStop, run_job
from gui.preferences import Preferences
from gui.widgets import Role, ask
from tracker.demo import DEMO_VIDEO
from tracker.session.exporting import Report
from tracker.session.worker import explained

Result = TypeVar("Result")


class Dialogs:
    def __init__(self, window: QWidget, current: CurrentSession, preferences: Preferences) -> None:
        self.window, self.current, self.preferences = window, current, preferences
        self.busy = False

    def announce(self, work: Callable[[Report], Result], done: str) -> Result:
        result = self.run("Writing", work, OnStop.WAIT)
        self.current.done.emit(done)
        return result

    def run(
        self, label: str, work: Callable[[Report], Result], on_stop: OnStop = OnStop.ABANDON
    ) -> Result:
        self.busy = True
        try:
            return run_job(self.window, label, work, on_stop)
        finally:
            self.busy = False

    def guarded(self, task: Callable[[], Result]) -> Result | None:
        """None if it was cancelled, or if it failed, which the person is told."""
        try:
            return task()
        except CancelledError:
            return None
        except Exception as error:
            ask(self.window, explained(error), "", {"OK": Role.RejectRole})
            return None
        finally:
            self.current.refresh()

    def _folder(self) -> Path:
        """Where file dialogs start: beside the work in hand, or else the last that was opened."""
        project = self.current.session.project if self.current.is_open else None
        places = [project.path, project.clip.path] if project else []
        places += self.preferences.recent
        return next((p.parent for p in places if p and p != DEMO_VIDEO), Path.cwd())

    def choose(self, title: str, filters: str = "") -> Path | None:
        name, _ = QFileDialog.getOpenFileName(self.window, title, str(self._folder()), filters)
        return Path(name) if name else None

    def choose_directory(self, title: str) -> Path | None:
        name = QFileDialog.getExistingDirectory(self.window, title, str(self._folder()))
        return Path(name) if name else None

    def choose_output(self, title: str, ending: str, suffixes: tuple[str, ...]) -> Path | None:
        """The dialog adds the chosen type's suffix itself, so it also asks before replacing.

        Without `suffixes`, it is the name of a folder to make.
        """
        filters = {f"{suffix[1:].upper()} (*{suffix})": suffix for suffix in suffixes}
        dialog = QFileDialog(self.window, title, str(self._folder()), ";;".join(filters))
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        suffix = suffixes[0] if suffixes else ""
        dialog.setDefaultSuffix(suffix)
        dialog.filterSelected.connect(lambda chosen: dialog.setDefaultSuffix(filters[chosen]))
        dialog.selectFile(self.current.session.project.name + ending + suffix)
        path = Path(dialog.selectedFiles()[0]) if dialog.exec() else None
        dialog.deleteLater()
        return path
