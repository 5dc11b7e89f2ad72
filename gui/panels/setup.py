"""The numbers behind a measurement, and a list of what has been drawn, to remove it by."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import (
    QComboBox,
    QFormLayout,
    QLabel,
    QLineEdit,
    QListWidget,
    QPushButton,
    QWidget,
)

from gui.current import CurrentSession
from gui.widgets import NumberField, note
from tracker.limits import MAX_PROJECT_FRAMES
from tracker.project.motion import MAX_WINDOW
from tracker.project.units import METRES_IN, length_text, parse_length, symbol_of

MOST_FPS, MOST_STEP = 10_000_000, 100_000
SIDES = {"length_m": "Scale's length", "width_m": "Plane's width", "height_m": "Plane's height"}


class Setup(QWidget):
    def __init__(self, current: CurrentSession) -> None:
        super().__init__()
        self._current = current
        self._form = form = QFormLayout(self)
        self.sides = {side: QLineEdit() for side in SIDES}
        for side, field in self.sides.items():
            field.setToolTip("Such as 1 m, 25 cm or 50 µm")
            field.editingFinished.connect(partial(self._on_side, side))
            form.addRow(SIDES[side], field)
        self.unit = QComboBox()
        self.unit.addItem("to suit the scale")
        for unit in METRES_IN:
            self.unit.addItem(symbol_of(unit), unit)
        self.unit.activated.connect(self._on_unit)
        form.addRow("Show lengths in", self.unit)
        self.turn = self._field(
            "Axes turned by",
            NumberField(-360, 360, decimals=2),
            "°",
            lambda degrees: current.editor.choose("Turn Axes", axes_deg=degrees),
        )
        self.fps = self._field(
            "Frame rate",
            NumberField(0, MOST_FPS, decimals=3),
            "",
            lambda fps: current.editor.set_frame_rate(fps or None),
            "the clip's own times",
        )
        self.fps.setToolTip("Frames filmed each second. Set it for stills and for slow motion.")
        self.step = self._field(
            "Step",
            NumberField(1, MOST_STEP),
            " frames",
            lambda step: current.editor.set_step(int(step)),
            "every frame",
        )
        self.step.setToolTip("Track only every Nth frame. Frames keep their numbers and times.")
        self.smoothing = self._field(
            "Smoothing",
            NumberField(1, MAX_WINDOW, step=2),
            " frames",
            lambda frames: current.editor.set_smoothing(int(frames)),
            "automatic",
        )
        self.smoothing.setToolTip(
            "Automatic smooths as little as the noise needs, and never across an impact."
        )
        self.zero = self._field(
            "Time zero at frame",
            NumberField(-1, MAX_PROJECT_FRAMES),
            "",
            lambda frame: self.set_zero(int(frame) if frame >= 0 else None),
            "the clip's start",
        )
        self.first = self._field(
            "Range from frame",
            NumberField(0, MAX_PROJECT_FRAMES),
            "",
            lambda first: self.start_range(int(first)),
        )
        self.last = self._field(
            "to frame",
            NumberField(-1, MAX_PROJECT_FRAMES),
            "",
            lambda last: self.end_range(int(last) if last >= 0 else None),
            "the last",
        )
        self.drawn, self.remove = QListWidget(), QPushButton("Remove")
        self.drawn.currentRowChanged.connect(lambda row: self.remove.setEnabled(row >= 0))
        self.remove.clicked.connect(self._on_remove)
        self._axes = note()
        form.addRow("Drawn and given", self.drawn)
        form.addRow("", self.remove)
        form.addRow(self._axes)
        current.edited.connect(self._refresh)

    def start_range(self, first: int) -> None:
        measure_editor = self._current.measure_editor
        last = measure_editor.choices.last
        measure_editor.set_range(first, last if last is not None and last >= first else None)

    def end_range(self, last: int | None) -> None:
        measure_editor = self._current.measure_editor
        first = measure_editor.choices.first
        measure_editor.set_range(first if last is None or first <= last else 0, last)

    def set_zero(self, frame: int | None) -> None:
        self._current.editor.choose("Set Time Zero", zero_frame=frame)

    def _field(
        self,
        label: str,
        field: NumberField,
        unit: str,
        change: Callable[[float], object],
        lowest: str = "",
    ) -> NumberField:
        field.setSuffix(unit)
        field.setSpecialValueText(lowest)
        field.valueChanged.connect(partial(self._current.attempt, change))
        self._form.addRow(label, field)
        return field

    def _on_side(self, side: str) -> None:
        current, field = self._current, self.sides[side]
        if field.isModified():
            field.setModified(False)
            current.attempt(
                lambda: current.measure_editor.resize_scale(**{side: parse_length(field.text())})
            )
        field.clearFocus()

    def _on_unit(self) -> None:
        choose = partial(self._current.editor.choose, length_unit=self.unit.currentData())
        self._current.attempt(choose, "Change Unit")

    def _on_remove(self) -> None:
        if remove := self._current.measure_editor.removable().get(self.drawn.currentItem().text()):
            self._current.attempt(remove)

    def _refresh(self) -> None:
        session, measure_editor = self._current.session, self._current.measure_editor
        document, choices = session.document, measure_editor.choices
        for side, field in self.sides.items():
            metres = getattr(choices.scale, side, None)
            self._form.setRowVisible(field, metres is not None)
            field.setText(length_text(metres) if metres else "")
        is_of_pixel = choices.calibration and choices.calibration.is_of_pixel
        if isinstance(label := self._form.labelForField(self.sides["length_m"]), QLabel):
            label.setText("Pixel size" if is_of_pixel else SIDES["length_m"])
        self._form.setRowVisible(self.unit, choices.scale is not None)
        self.unit.setCurrentIndex(max(self.unit.findData(choices.length_unit), 0))
        self.zero.show_value(-1 if choices.zero_frame is None else choices.zero_frame)
        self.turn.show_value(choices.axes_deg)
        self.fps.show_value(document.fps or 0)
        self.step.show_value(document.stride.step)
        self.smoothing.show_value(choices.smoothing or 1)
        self.first.show_value(choices.first)
        self.last.show_value(-1 if choices.last is None else choices.last)
        for control in (self.fps, self.step):
            control.setEnabled(not session.live)
        self.drawn.clear()
        self.drawn.addItems(list(measure_editor.removable()))
        self.remove.setEnabled(False)
        axes = measure_editor.offered().axes
        unit = "Exported tables are in metres" if choices.scale else "Lengths are in pixels"
        self._axes.setText(f"{unit}, and y counts {'down' if axes.y_down else 'up'}wards.")
