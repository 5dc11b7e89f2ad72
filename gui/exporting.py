"""Exporting, with the questions that come before it."""

from dataclasses import replace
from functools import partial

from PySide6.QtWidgets import QCheckBox, QDialog, QDialogButtonBox, QFormLayout, QSpinBox, QWidget

from gui.dialogs import Dialogs
from gui.widgets import Role, ask, note, tell
from tracker.charts.curves import heading
from tracker.estimate import State
from tracker.limits import MAX_PROJECT_FRAMES
from tracker.project.document import DatasetOptions, Document
from tracker.project.exports.dispatch import Export, Kind
from tracker.project.exports.editing import is_edited
from tracker.session import exporting

ENDINGS = {Export.CSV: "track", Export.CVAT: "track", Export.VIDEO: "boxes"}  # else the kind's name
UNFINISHED = {
    "Track the Rest": Role.AcceptRole,
    "Export So Far": Role.ActionRole,
    "Cancel": Role.RejectRole,
}


def export(dialogs: Dialogs, kind: Kind) -> None:
    session, whole = dialogs.current.session, False
    if not session.live:
        session.pause()
    if not exporting.is_tracked_to_end(session):
        reach, last = session.project.reach, session.player.length - 1
        text = "The clip has not been tracked to its end."
        detail = f"Tracking has got to frame {reach:,} of {last:,}."
        if (answer := ask(dialogs.window, text, detail, UNFINISHED)) is None:
            return
        whole = answer == "Track the Rest"
    if kind in exporting.DATA_SETS:
        if (options := ask_dataset(dialogs.window, session.document.dataset)) is None:
            return
        session.edit("Change Data Set", replace(session.document, dataset=options))
    label, ending, suffixes = _naming(kind, session.document)
    if path := dialogs.choose_output(f"Export {label}", f"-{ending}", suffixes):
        work = partial(exporting.export, session, kind, path, whole)
        if remark := dialogs.guarded(lambda: dialogs.announce(work, f"Exported {path}")):
            tell(dialogs.window, f"{path.name} has been written.", remark)


def _naming(kind: Kind, document: Document) -> tuple[str, str, tuple[str, ...]]:
    """What it is called, the ending of the name to suggest, and the suffixes to offer."""
    if not isinstance(kind, Export):
        return "Plot", heading(kind.quantity), Export.ERRORS.suffixes
    ending = ENDINGS.get(kind, kind.name.lower().replace("_", "-"))
    edited = kind is Export.VIDEO and is_edited(document)
    return kind.label, "edited" if edited else ending, kind.suffixes


class DatasetDialog(QDialog):
    def __init__(self, parent: QWidget, options: DatasetOptions) -> None:
        super().__init__(parent)
        self.setWindowTitle("Data Set")
        self.every = QSpinBox(minimum=1, maximum=MAX_PROJECT_FRAMES, value=options.every)
        self.validation = QSpinBox(maximum=99, suffix=" %", value=round(100 * options.validation))
        self.include = {
            state: QCheckBox(f"Also boxes that are {state}")
            for state in (State.OCCLUDED, State.LOST)
        }
        buttons = QDialogButtonBox(
            QDialogButtonBox.StandardButton.Ok | QDialogButtonBox.StandardButton.Cancel
        )
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        form = QFormLayout(self)
        form.addRow("Take one frame in", self.every)
        form.addRow("Hold out for validation", self.validation)
        form.addRow(note("Validation pictures come from the end of the clip."))
        for state, box in self.include.items():
            box.setChecked(state in options.include)
            form.addRow(box)
        form.addRow(buttons)

    def options(self) -> DatasetOptions:
        include = tuple(state for state, box in self.include.items() if box.isChecked())
        return DatasetOptions(self.every.value(), self.validation.value() / 100, include)


def ask_dataset(parent: QWidget, options: DatasetOptions) -> DatasetOptions | None:
    dialog = DatasetDialog(parent, options)
    chosen = dialog.options() if dialog.exec() else None
    dialog.deleteLater()
    return chosen
