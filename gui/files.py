"""Opening, saving, recording and exporting, with the questions that go with them."""

from collections.abc import Callable
from concurrent.futures import CancelledError
from functools import partial
from pathlib import Path
from typing import TypeVar

from PySide6.QtWidgets import QFileDialog, QInputDialog, QWidget

from gui.autosave import Autosave
from gui.current import CurrentSession
from gui.jobs import OnStop, run_job
from gui.preferences import Preferences
from gui.widgets import Role, ask, tell
from tracker.charts.curves import heading
from tracker.demo import DEMO_VIDEO
from tracker.errors import InputError
from tracker.project.document.truths import read_truths
from tracker.project.exports.dispatch import Export, Kind
from tracker.project.exports.editing import is_edited
from tracker.project.opening import SeveralClipsError, open_project, picked, project_on, with_pick
from tracker.project.project import Project
from tracker.project.storage import (
    SUFFIX,
    ChangedFileError,
    ChangedFootageError,
    MissingSourceError,
    is_project,
    load_project,
    save_project,
)
from tracker.session import exporting
from tracker.session.exporting import Report
from tracker.session.recorder import RECORDING_SUFFIXES
from tracker.session.recovery import describe
from tracker.session.worker import explained
from tracker.video.choices import Choice, ChoiceNeeded
from tracker.video.folders import IMAGE_SUFFIXES

Result = TypeVar("Result")

TRUTH_SUFFIXES = (".txt", ".csv", ".tsv", ".xml")
EXPORT_ENDINGS = {
    Export.MOT: "mot",
    Export.SUMMARY: "summary",
    Export.FITS: "fits",
    Export.HEAT_MAP: "heat-map",
    Export.ERRORS: "errors",
    Export.VIDEO: "boxes",
}


class Files:
    def __init__(self, window: QWidget, current: CurrentSession, preferences: Preferences) -> None:
        self._window, self._current, self._preferences = window, current, preferences
        self.autosave = Autosave(window, current, preferences.home / "recovery")
        self.busy = False

    def begin(self, source: str | None) -> None:
        """What a new window does first."""
        if self._offer_recovery():
            return
        if source is None:
            self.open_demo()
        else:
            self.open(source)

    def open_demo(self) -> None:
        if self.open(DEMO_VIDEO):
            self._current.session.play()

    def choose_file(self) -> None:
        if path := self.choose("Open a Video or Project"):
            self.open(path)

    def choose_folder(self) -> None:
        title = "Open a Folder of Images or a Sequence"
        if folder := QFileDialog.getExistingDirectory(self._window, title, str(self._folder())):
            self.open(Path(folder))

    def choose_camera(self) -> None:
        prompt = "The camera's number (0 is the first), or a stream's address:"
        text, accepted = QInputDialog.getText(self._window, "Open Camera", prompt, text="0")
        if accepted:
            self.open(text.strip())

    def choose_truth(self) -> None:
        if path := self.choose(
            "Load Ground Truth", "Boxes (*.txt *.csv *.tsv *.xml);;All files (*)"
        ):
            self.load_truth(path)

    def choose_part(self) -> None:
        """Read another channel, plane or series of the open clip."""
        project = self._current.session.project

        def choices(_: Report) -> list[Choice]:
            with project.clip.open() as source:
                if not source.choices:
                    raise InputError(f"{source.name} has only one channel, plane and series.")
                return list(source.choices)

        def reopen() -> Project:
            pick = self._ask_pick(self.run("Reading", choices))
            if pick == project.clip.pick:
                raise CancelledError
            return self.run("Opening", lambda _: with_pick(project, pick))

        position = self._current.session.player.position
        if other := self.guarded(reopen):
            self._show(other)
            self._current.session.seek(position)

    def drop(self, paths: list[Path]) -> None:
        """Several images stand for their folder, and a text file is the open clip's truth."""
        suffix, current = paths[0].suffix.lower(), self._current
        if suffix in TRUTH_SUFFIXES and current.is_open and not current.session.live:
            self.load_truth(paths[0])
        else:
            self.open(paths[0].parent if paths[1:] and suffix in IMAGE_SUFFIXES else paths[0])

    def open(self, spec: Path | str | int) -> bool:
        if not self.may_close():
            return False
        if self._current.is_open and self._current.session.live and not Path(str(spec)).exists():
            self._current.close()  # a camera cannot be opened twice
            self.run("Closing the camera", lambda _: self._current.join(), OnStop.REFUSE)
        project = self.guarded(partial(self._load, spec))
        if project:
            self._show(project)
            if isinstance(spec, Path | str) and project.clip.path and spec != DEMO_VIDEO:
                self._preferences.remember(Path(spec))
        return project is not None

    def load_truth(self, path: Path) -> None:
        clip = self._current.session.project.clip
        if found := self.guarded(lambda: self.run("Reading", lambda _: read_truths(clip, path))):
            truths, remarks = found
            self._current.attempt(self._current.editor.set_truths, truths)
            if remarks:
                self._current.session.say(" ".join(remarks))

    def save(self) -> bool:
        path = self._current.session.project.path
        return self._save_to(path) if path else self.save_as()

    def save_as(self, ending: str = "") -> bool:
        path = self.choose_output("Save Project", ending, (SUFFIX, ".json"))
        if path and not is_project(path):  # a name such as "trial 1.5" only seems to have a suffix
            path = path.with_name(path.name + SUFFIX)
            answers = {"Cancel": Role.RejectRole, "Replace": Role.DestructiveRole}
            if path.exists() and not ask(self._window, f"Replace {path.name}?", "", answers):
                return False
        return path is not None and self._save_to(path)

    def export(self, kind: Kind) -> None:
        session, whole = self._current.session, False
        if not session.live:
            session.pause()
        if not exporting.is_tracked_to_end(session):
            answer = ask(
                self._window,
                "The clip has not been tracked to its end.",
                f"Tracking has got to frame {session.project.reach:,} "
                f"of {session.player.length - 1:,}.",
                {
                    "Track the Rest": Role.AcceptRole,
                    "Export So Far": Role.ActionRole,
                    "Cancel": Role.RejectRole,
                },
            )
            if answer is None:
                return
            whole = answer == "Track the Rest"
        if isinstance(kind, Export):
            label, ending, suffixes = kind.label, EXPORT_ENDINGS.get(kind, "track"), kind.suffixes
            if kind is Export.VIDEO and is_edited(session.document):
                ending = "edited"
        else:
            label, ending, suffixes = "Plot", heading(kind.quantity), Export.ERRORS.suffixes
        if path := self.choose_output(f"Export {label}", f"-{ending}", suffixes):
            work = partial(exporting.export, session, kind, path, whole)
            if remark := self.guarded(lambda: self.announce(work, f"Exported {path}")):
                tell(self._window, f"{path.name} has been written.", remark)

    def toggle_recording(self) -> None:
        session = self._current.session
        if session.recorder:
            finish = partial(
                self.run, "Finishing", lambda _: session.finish_recording(), OnStop.REFUSE
            )
            if project := self.guarded(finish):
                self._show(project)
        elif path := self.choose_output("Record To", "", RECORDING_SUFFIXES):
            self._current.attempt(session.record, path)
            self.autosave.update()

    def may_close(self) -> bool:
        """Ask about anything that would be lost. False if the person would rather stay."""
        if self._current.is_open and self._current.session.recorder:
            self.toggle_recording()
        if not (self._current.is_open and self._current.session.project.unsaved):
            return True
        session, cancel = self._current.session, {"Cancel": Role.RejectRole}
        if session.project.clip.path is None:
            detail = "Its tracks will be lost unless they have been exported."
            answers = {"Close": Role.DestructiveRole, **cancel}
            return not session.target or bool(
                ask(self._window, "Close the camera?", detail, answers)
            )
        session.pause()
        answer = ask(
            self._window,
            f"Save the changes to {session.project.name}?",
            "Targets, corrections and results will be lost otherwise.",
            {"Save": Role.AcceptRole, "Don't Save": Role.DestructiveRole, **cancel},
        )
        return self.save() if answer == "Save" else answer is not None

    def _offer_recovery(self) -> bool:
        for copy in self.autosave.abandoned():
            answer = ask(
                self._window,
                "sparsetrack closed with unsaved work. Restore it?",
                describe(copy),
                {
                    "Restore": Role.AcceptRole,
                    "Discard": Role.DestructiveRole,
                    "Not Now": Role.RejectRole,
                },
            )
            restore = partial(self.autosave.recovery.restore, copy)
            if answer == "Discard":
                copy.unlink(missing_ok=True)
            elif answer and (project := self.guarded(partial(self._locating, restore))):
                self._show(project)
                return True
        return False

    def _load(self, spec: Path | str | int) -> Project:
        def load(footage: Path | None, keep_results: bool | None) -> Project:
            if footage is None and keep_results is None:
                return open_project(spec, stay_connected=True)
            return load_project(Path(str(spec)), footage, keep_results)

        try:
            return self._locating(load)
        except ChoiceNeeded as needed:
            pick = self._ask_pick([needed.choice])
            return self.run("Opening", lambda _: picked(Path(str(spec)), pick))
        except SeveralClipsError as several:
            choices = several.choices
        name, accepted = QInputDialog.getItem(
            self._window, "Open Sequence", "Which sequence?", list(choices), editable=False
        )
        if not accepted:
            raise CancelledError
        return self.run("Opening", lambda _: project_on(choices[name]))

    def _ask_pick(self, choices: list[Choice]) -> dict[str, str]:
        pick = {}
        for choice in choices:
            pick[choice.axis], accepted = QInputDialog.getItem(
                self._window,
                "Channel or Plane",
                f"Which {choice.axis}?",
                choice.values,
                choice.place,
                editable=False,
            )
            if not accepted:
                raise CancelledError
        return pick

    def _locating(
        self, load: Callable[[Path | None, bool | None], Project], footage: Path | None = None
    ) -> Project:
        """Load a project, and ask what to do if its video has moved or changed."""
        cancel = {"Cancel": Role.RejectRole}
        try:
            return self.run("Opening", lambda _: load(footage, None))
        except MissingSourceError as missing:
            answers = {"Locate…": Role.AcceptRole, **cancel}
            detail = "For a folder of images, choose any one of them."
            if ask(self._window, str(missing), detail, answers) and (new := self.choose("Locate")):
                return self._locating(load, new)
        except ChangedFootageError as changed:
            answers = {"Track Again": Role.AcceptRole, "Keep Results": Role.ActionRole, **cancel}
            detail = "Targets and corrections stay. Keep the results only if it looks the same."
            if answer := ask(self._window, str(changed), detail, answers):
                return self.run("Opening", lambda _: load(footage, answer == "Keep Results"))
        raise CancelledError

    def _show(self, project: Project) -> None:
        self._current.open(project)
        self.autosave.update()
        if project.clip.live:
            self._current.session.play()

    def _save_to(self, path: Path) -> bool:
        return bool(self.guarded(partial(self._write_project, path)))

    def _write_project(self, path: Path, overwrite: bool = False) -> bool:
        project = self._current.session.project
        try:
            self.announce(lambda _: save_project(project, path, overwrite), f"Saved {path}")
        except ChangedFileError as changed:
            answer = ask(
                self._window,
                str(changed),
                "Replacing it would lose what was saved there meanwhile.",
                {
                    "Save As…": Role.AcceptRole,
                    "Replace": Role.DestructiveRole,
                    "Cancel": Role.RejectRole,
                },
            )
            if answer == "Replace":
                return self._write_project(path, overwrite=True)
            return answer is not None and self.save_as("-copy")
        self._preferences.remember(path)
        self.autosave.update()
        return True

    def announce(self, work: Callable[[Report], Result], done: str) -> Result:
        result = self.run("Writing", work, OnStop.WAIT)
        self._current.done.emit(done)
        return result

    def run(
        self, label: str, work: Callable[[Report], Result], on_stop: OnStop = OnStop.ABANDON
    ) -> Result:
        self.busy = True
        try:
            return run_job(self._window, label, work, on_stop)
        finally:
            self.busy = False

    def guarded(self, task: Callable[[], Result]) -> Result | None:
        """None if it was cancelled, or if it failed, which the person is told."""
        try:
            return task()
        except CancelledError:
            return None
        except Exception as error:
            ask(self._window, explained(error), "", {"OK": Role.RejectRole})
            return None
        finally:
            self._current.refresh()

    def _folder(self) -> Path:
        """Where file dialogs start: beside the work in hand, or else the last that was opened."""
        project = self._current.session.project if self._current.is_open else None
        places = [project.path, project.clip.path] if project else []
        places += self._preferences.recent
        return next((p.parent for p in places if p and p != DEMO_VIDEO), Path.cwd())

    def choose(self, title: str, filters: str = "") -> Path | None:
        name, _ = QFileDialog.getOpenFileName(self._window, title, str(self._folder()), filters)
        return Path(name) if name else None

    def choose_output(self, title: str, ending: str, suffixes: tuple[str, ...]) -> Path | None:
        """The dialog adds the chosen type's suffix itself, so it also asks before replacing."""
        filters = {f"{suffix[1:].upper()} (*{suffix})": suffix for suffix in suffixes}
        dialog = QFileDialog(self._window, title, str(self._folder()), ";;".join(filters))
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.setDefaultSuffix(suffixes[0])
        dialog.filterSelected.connect(lambda chosen: dialog.setDefaultSuffix(filters[chosen]))
        dialog.selectFile(self._current.session.project.name + ending + suffixes[0])
        path = Path(dialog.selectedFiles()[0]) if dialog.exec() else None
        dialog.deleteLater()
        return path
