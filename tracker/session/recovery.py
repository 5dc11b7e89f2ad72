"""Copies of unsaved work, to offer back after a crash."""

import secrets
from datetime import datetime
from pathlib import Path

from tracker.errors import InputError
from tracker.project.document import Document
from tracker.project.document.clip import Clip
from tracker.project.project import Project
from tracker.project.storage import SUFFIX, ProjectFile, load_project, write_copy


class Recovery:
    """One window's copy in a folder that all windows share. Use it from one thread at a time."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / f"{secrets.token_hex(8)}{SUFFIX}"
        self._kept: tuple[Clip, Document, int] | None = None

    def keep(self, project: Project) -> None:
        """Bring the copy up to date; there is none while there is nothing to lose."""
        if not project.unsaved or project.clip.path is None:
            self.discard()
        elif (state := (project.clip, *project.state())) != self._kept:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            write_copy(project, self.path, copy_of=project.path)
            self._kept = state

    def discard(self) -> None:
        self.path.unlink(missing_ok=True)
        self._kept = None

    def others(self) -> list[Path]:
        """The other copies in the folder, newest first."""
        copies = (path for path in self.path.parent.glob(f"[!.]*{SUFFIX}") if path != self.path)
        return sorted(copies, key=lambda path: -path.stat().st_mtime)

    def restore(
        self, copy: Path, footage: Path | None = None, keep_results: bool | None = None
    ) -> Project:
        """Take over another window's copy, as a project with unsaved changes.

        Only here does `copy_of` count, so that a file from elsewhere cannot redirect a save.
        """
        project, record = load_project(copy, footage, keep_results), ProjectFile.read(copy).record
        project.path = record.copy_of
        project.file_digest, project.saved = record.copy_of_digest, None
        self.keep(project)
        copy.unlink()
        return project


def describe(copy: Path) -> str:
    """Enough for a person to know which work it is."""
    when = datetime.fromtimestamp(copy.stat().st_mtime).strftime("%d %B at %H:%M")
    try:
        record = ProjectFile.read(copy).record
    except InputError:
        return f"It is from {when}."
    return f"It is on {record.copy_of or record.source.absolute_path}, from {when}."
