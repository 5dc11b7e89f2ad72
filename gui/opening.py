"""From whatever is opened to a project, asking for what is missing or ambiguous."""

from collections.abc import Callable
from concurrent.futures import CancelledError
from pathlib import Path

from PySide6.QtWidgets import QInputDialog

from gui.dialogs import Dialogs
from gui.jobs import OnStop
from gui.widgets import Role, ask
from tracker.project.keys import FootageNotFoundError, with_keys
from tracker.project.opening import SeveralClipsError, open_project, picked, project_on
from tracker.project.project import Project
from tracker.project.storage import (
    ChangedFootageError,
    MissingSourceError,
    load_project,
)
from tracker.session.exporting import Report
from tracker.video.folders import IMAGE_SUFFIXES
from tracker.video.picks import AxisPick, PickNeeded


def load(dialogs: Dialogs, spec: Path | str | int) -> Project:
    def read(footage: Path | None, keep_results: bool | None) -> Project:
        if footage is None and keep_results is None:
            return open_project(spec, stay_connected=True)
        return load_project(Path(str(spec)), footage, keep_results)

    try:
        return locating(dialogs, read)
    except FootageNotFoundError:
        return _with_footage(dialogs, Path(str(spec)))
    except PickNeeded as needed:
        pick = ask_pick(dialogs, [needed.choice])
        return dialogs.run("Opening", lambda _: picked(Path(str(spec)), pick))
    except SeveralClipsError as several:
        choices = several.choices
    name, accepted = QInputDialog.getItem(
        dialogs.window, "Open Sequence", "Which sequence?", list(choices), editable=False
    )
    if not accepted:
        raise CancelledError
    return dialogs.run("Opening", lambda _: project_on(choices[name]))


def ask_pick(dialogs: Dialogs, choices: list[AxisPick]) -> dict[str, str]:
    pick = {}
    for choice in choices:
        pick[choice.axis], accepted = QInputDialog.getItem(
            dialogs.window,
            "Channel or Plane",
            f"Which {choice.axis}?",
            choice.values,
            choice.place,
            editable=False,
        )
        if not accepted:
            raise CancelledError
    return pick


def locating(
    dialogs: Dialogs,
    load: Callable[[Path | None, bool | None], Project],
    on_stop: OnStop = OnStop.ABANDON,
    footage: Path | None = None,
) -> Project:
    """Load a project, and ask what to do if its video has moved or changed."""
    cancel = {"Cancel": Role.RejectRole}
    try:
        return dialogs.run("Opening", lambda _: load(footage, None), on_stop)
    except MissingSourceError as missing:
        if new := _locate(dialogs, str(missing)):
            return locating(dialogs, load, on_stop, new)
    except ChangedFootageError as changed:
        answers = {"Track Again": Role.AcceptRole, "Keep Results": Role.ActionRole, **cancel}
        detail = "Targets and corrections stay. Keep the results only if it looks the same."
        if answer := ask(dialogs.window, str(changed), detail, answers):
            return dialogs.run(
                "Opening", lambda _: load(footage, answer == "Keep Results"), on_stop
            )
    raise CancelledError


def _with_footage(dialogs: Dialogs, boxes: Path) -> Project:
    text = f"{boxes.name} holds boxes but no frames. Which clip are they on?"
    if not (footage := _locate(dialogs, text)):
        raise CancelledError

    def read(_: Report) -> Project:
        project = picked(
            footage.parent if footage.suffix.lower() in IMAGE_SUFFIXES else footage, {}
        )
        document, remarks = with_keys(project, boxes)
        project.amend(document)
        project.notice = " ".join(remarks) or project.notice
        return project

    return dialogs.run("Opening", read)


def _locate(dialogs: Dialogs, text: str) -> Path | None:
    answers = {"Locate…": Role.AcceptRole, "Cancel": Role.RejectRole}
    detail = "For a folder of images, choose any one of them."
    return dialogs.choose("Locate") if ask(dialogs.window, text, detail, answers) else None
