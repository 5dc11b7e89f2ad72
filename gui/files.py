"""Opening, saving, recording and exporting, with the questions that go with them."""

from concurrent.futures import CancelledError
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QInputDialog, QWidget

from gui.autosave import Autosave
from gui.current import CurrentSession
from gui.dialogs import Dialogs
from gui.exporting import export
from gui.jobs import OnStop
from gui.opening import ask_pick, load, locating
from gui.preferences import Preferences
from gui.widgets import Role, ask
from tracker.demo import DEMO_VIDEO
from tracker.errors import InputError
from tracker.project.document.truths import read_truths
from tracker.project.exports.dispatch import Kind
from tracker.project.keys import with_keys
from tracker.project.opening import with_pick
from tracker.project.project import Project
from tracker.project.storage import (
    SUFFIX,
    ChangedFileError,
    is_project,
    save_project,
)
from tracker.session.exporting import Report
from tracker.session.recorder import RECORDING_SUFFIXES
from tracker.session.recovery import describe
from tracker.video.folders import IMAGE_SUFFIXES
from tracker.video.picks import AxisPick

TRUTH_SUFFIXES = (".txt", ".csv", ".tsv", ".xml")
BOX_FILES = "Boxes (*.txt *.csv *.tsv *.xml);;All files (*)"


class Files(Dialogs):
    def __init__(self, window: QWidget, current: CurrentSession, preferences: Preferences) -> None:
        super().__init__(window, current, preferences)
        self.autosave = Autosave(window, current, preferences.home / "recovery")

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
            self.current.session.play()

    def choose_file(self) -> None:
        if path := self.choose("Open a Video or Project"):
            self.open(path)

    def choose_folder(self) -> None:
        if folder := self.choose_directory("Open a Folder of Images or a Sequence"):
            self.open(folder)

    def choose_camera(self) -> None:
        prompt = "The camera's number (0 is the first), or a stream's address:"
        text, accepted = QInputDialog.getText(self.window, "Open Camera", prompt, text="0")
        if accepted:
            self.open(text.strip())

    def choose_truth(self) -> None:
        if path := self.choose("Load Ground Truth", BOX_FILES):
            self.load_truth(path)

    def choose_keys(self) -> None:
        if path := self.choose("Import Key Boxes", BOX_FILES):
            self.import_keys(path)

    def choose_part(self) -> None:
        """Read another channel, plane or series of the open clip."""
        project = self.current.session.project

        def choices(_: Report) -> list[AxisPick]:
            with project.clip.open() as source:
                if not source.choices:
                    raise InputError(f"{source.name} has only one channel, plane and series.")
                return list(source.choices)

        def reopen() -> Project:
            pick = ask_pick(self, self.run("Reading", choices))
            if pick == project.clip.pick:
                raise CancelledError
            self.current.editor.confirm_retracking("the channel or plane")
            return self.run("Opening", lambda _: with_pick(project, pick))

        position = self.current.session.player.position
        if other := self.guarded(reopen):
            self._show(other)
            self.current.session.seek(position)

    def drop(self, paths: list[Path]) -> None:
        """Several images stand for their folder, and a text file is the open clip's truth."""
        suffix, current = paths[0].suffix.lower(), self.current
        if suffix in TRUTH_SUFFIXES and current.is_open and not current.session.live:
            uses = {"Key Boxes": self.import_keys, "Ground Truth": self.load_truth}
            answer: str | None = "Ground Truth"
            if suffix == ".xml":
                answers = {**dict.fromkeys(uses, Role.AcceptRole), "Cancel": Role.RejectRole}
                detail = "Key boxes are tracked from, and ground truth is scored against."
                answer = ask(self.window, f"What is {paths[0].name} for?", detail, answers)
            if answer:
                uses[answer](paths[0])
        else:
            self.open(paths[0].parent if paths[1:] and suffix in IMAGE_SUFFIXES else paths[0])

    def open(self, spec: Path | str | int) -> bool:
        if not self.may_close():
            return False
        if self.current.is_open and self.current.session.live and not Path(str(spec)).exists():
            self.current.close()  # a camera cannot be opened twice
            self.run("Closing the camera", lambda _: self.current.join(), OnStop.REFUSE)
        project = self.guarded(partial(load, self, spec))
        if project:
            self._show(project)
            if isinstance(spec, Path | str) and project.clip.path and spec != DEMO_VIDEO:
                self.preferences.remember(Path(spec))
        return project is not None

    def load_truth(self, path: Path) -> None:
        clip = self.current.session.project.clip
        if found := self.guarded(lambda: self.run("Reading", lambda _: read_truths(clip, path))):
            truths, remarks = found
            self.current.attempt(self.current.editor.set_truths, truths)
            if remarks:
                self.current.session.say(" ".join(remarks))

    def import_keys(self, path: Path) -> None:
        session = self.current.session
        session.pause()
        read = partial(self.run, "Reading", lambda _: with_keys(session.project, path))
        if found := self.guarded(read):
            document, remarks = found
            self.current.attempt(session.edit, "Import Key Boxes", document)
            if remarks:
                session.say(" ".join(remarks))

    def save(self) -> bool:
        path = self.current.session.project.path
        return self._save_to(path) if path else self.save_as()

    def save_as(self, ending: str = "") -> bool:
        path = self.choose_output("Save Project", ending, (SUFFIX, ".json"))
        if path and not is_project(path):  # a name such as "trial 1.5" only seems to have a suffix
            path = path.with_name(path.name + SUFFIX)
            answers = {"Cancel": Role.RejectRole, "Replace": Role.DestructiveRole}
            if path.exists() and not ask(self.window, f"Replace {path.name}?", "", answers):
                return False
        return path is not None and self._save_to(path)

    def export(self, kind: Kind) -> None:
        export(self, kind)

    def toggle_recording(self) -> None:
        session = self.current.session
        if session.recorder:
            finish = partial(
                self.run, "Finishing", lambda _: session.finish_recording(), OnStop.REFUSE
            )
            if project := self.guarded(finish):
                self._show(project)
        elif path := self.choose_output("Record To", "", RECORDING_SUFFIXES):
            self.current.attempt(session.record, path)
            self.autosave.update()

    def may_close(self) -> bool:
        """Ask about anything that would be lost. False if the person would rather stay."""
        if self.current.is_open and self.current.session.recorder:
            self.toggle_recording()
        if not (self.current.is_open and self.current.session.project.unsaved):
            return True
        session, cancel = self.current.session, {"Cancel": Role.RejectRole}
        if session.project.clip.path is None:
            detail = "Its tracks will be lost unless they have been exported."
            answers = {"Close": Role.DestructiveRole, **cancel}
            return not session.target or bool(
                ask(self.window, "Close the camera?", detail, answers)
            )
        session.pause()
        answer = ask(
            self.window,
            f"Save the changes to {session.project.name}?",
            "Targets, corrections and results will be lost otherwise.",
            {"Save": Role.AcceptRole, "Don't Save": Role.DestructiveRole, **cancel},
        )
        return self.save() if answer == "Save" else answer is not None

    def _offer_recovery(self) -> bool:
        for copy in self.autosave.abandoned():
            answer = ask(
                self.window,
                "sparsetrack closed with unsaved work. Restore it?",
                describe(copy),
                {
                    "Restore": Role.AcceptRole,
                    "Discard": Role.DestructiveRole,
                    "Not Now": Role.RejectRole,
                },
            )
            # Restoring moves the copy, so it must not be left to finish unseen.
            restore = partial(self.autosave.recovery.restore, copy)
            if answer == "Discard":
                copy.unlink(missing_ok=True)
            elif answer and (
                project := self.guarded(partial(locating, self, restore, OnStop.REFUSE))
            ):
                self._show(project)
                return True
        return False

    def _show(self, project: Project) -> None:
        self.current.open(project)
        self.autosave.update()
        if project.clip.live:
            self.current.session.play()

    def _save_to(self, path: Path) -> bool:
        return bool(self.guarded(partial(self._write_project, path)))

    def _write_project(self, path: Path, overwrite: bool = False) -> bool:
        project = self.current.session.project
        try:
            self.run("Saving", lambda _: save_project(project, path, overwrite), OnStop.REFUSE)
        except ChangedFileError as changed:
            answer = ask(
                self.window,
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
        self.current.done.emit(f"Saved {path}")
        self.preferences.remember(path)
        self.autosave.update()
        return True
