"""A form for any tracker's settings, built from what its dataclass says about them."""

import math
from dataclasses import Field, fields
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QFormLayout, QHBoxLayout, QPushButton, QVBoxLayout, QWidget

from gui.current import CurrentSession
from gui.widgets import NumberField, note
from tracker.tracking.registry import settings_class

LABELS = {"lam": "λ", "gamma": "γ"}
MOST_SEED = 2**31 - 1


class SettingsForm(QWidget):
    def __init__(self, current: CurrentSession) -> None:
        super().__init__()
        self._current = current
        self._built_for = ""
        self.fields: dict[str, NumberField] = {}
        self.tracker = QComboBox()
        self.tracker.setToolTip("Whose settings are shown")
        self.tracker.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.tracker.activated.connect(self._refresh)
        self.reset = QPushButton("Reset")
        self.reset.setToolTip("Go back to this tracker's defaults and seed 0")
        self.reset.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.reset.clicked.connect(
            lambda: current.attempt(current.editor.reset_settings, self._built_for)
        )
        self.seed = NumberField(0, MOST_SEED)
        self.seed.valueChanged.connect(
            lambda seed: current.attempt(current.editor.set_seed, int(seed))
        )
        self._form = QFormLayout(verticalSpacing=3)
        self._form.addRow("Seed", self.seed)
        self._form.addRow(note("The same seed gives the same boxes. All trackers share it."))
        top = QHBoxLayout()
        top.addWidget(self.tracker, stretch=1)
        top.addWidget(self.reset)
        layout = QVBoxLayout(self)
        layout.addLayout(top)
        layout.addLayout(self._form)
        layout.addStretch()
        current.edited.connect(self._refresh)

    def _refresh(self) -> None:
        document, chosen = self._current.session.document, self.tracker.currentText()
        listed = tuple(self.tracker.itemText(row) for row in range(self.tracker.count()))
        if listed != document.trackers:
            self.tracker.clear()
            self.tracker.addItems(document.trackers)
            self.tracker.setCurrentText(chosen)
        tracker = self.tracker.currentText()
        if tracker != self._built_for:
            self._build(tracker)
        settings = document.settings_of(tracker)
        for name, field in self.fields.items():
            field.show_value(getattr(settings, name))
        self.seed.show_value(document.seed)
        self.reset.setEnabled(settings != type(settings)() or document.seed != 0)

    def _build(self, tracker: str) -> None:
        for _ in range(2 * len(self.fields)):
            self._form.removeRow(0)
        self._built_for, self.fields = tracker, {}
        for place, spec in enumerate(fields(settings_class(tracker))):
            self.fields[spec.name] = field = _field_for(spec)
            field.valueChanged.connect(partial(self._on_changed, spec))
            label = LABELS.get(spec.name) or spec.name.replace("_", " ").capitalize()
            self._form.insertRow(2 * place, label, field)
            self._form.insertRow(2 * place + 1, note(spec.metadata["help"]))

    def _on_changed(self, spec: Field, value: float) -> None:
        value = int(value) if spec.type is int else value
        self._current.attempt(self._current.editor.set_setting, self._built_for, spec.name, value)


def _field_for(spec: Field) -> NumberField:
    """Its arrows step by the default's leading digit."""
    default = spec.default if isinstance(spec.default, int | float) else 0
    power = math.floor(math.log10(abs(default) or 1))
    decimals = 0 if spec.type is int else max(2 - power, 1)
    field = NumberField(spec.metadata["low"], spec.metadata["high"], decimals, 10.0**power)
    field.setToolTip(f"The default is {default:g}.")
    return field
