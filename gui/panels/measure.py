"""The scale, the smoothing and the frame rate, and the motion on the frame in view."""

import math

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QFormLayout,
    QGridLayout,
    QHBoxLayout,
    QInputDialog,
    QLineEdit,
    QVBoxLayout,
    QWidget,
)

from gui.current import CurrentSession
from gui.picture.overlay import length_text
from gui.widgets import NumberField, heading, note, number, plain_label
from tracker.errors import InputError
from tracker.project.calibration import Point, parse_length
from tracker.project.motion import MAX_WINDOW

QUANTITIES = {"Position": "", "Velocity": "/s", "Acceleration": "/s²"}
MOST_FPS, MOST_STEP = 10_000_000, 100_000


class Measure(QWidget):
    def __init__(self, current: CurrentSession) -> None:
        super().__init__()
        self._current = current
        self.buttons = QHBoxLayout()
        self._about = note()
        self.length = QLineEdit(placeholderText="not set")
        self.length.setToolTip("Such as 1 m, 25 cm or 50 µm")
        self.length.editingFinished.connect(self._on_length)
        self.smoothing = NumberField(3, MAX_WINDOW, step=2)
        self.smoothing.setSuffix(" frames")
        self.smoothing.valueChanged.connect(
            lambda frames: current.attempt(current.editor.set_smoothing, int(frames))
        )
        self.fps = NumberField(0, MOST_FPS, decimals=3)
        self.fps.setSpecialValueText("the clip's own times")
        self.fps.setToolTip("Frames filmed each second. Set it for stills and for slow motion.")
        self.fps.valueChanged.connect(
            lambda fps: current.attempt(current.editor.set_frame_rate, fps or None)
        )
        self.step = NumberField(1, MOST_STEP)
        self.step.setSpecialValueText("every frame")
        self.step.setSuffix(" frames")
        self.step.setToolTip("Track only every Nth frame. Frames keep their numbers and times.")
        self.step.valueChanged.connect(
            lambda step: current.attempt(current.editor.set_step, int(step))
        )
        form = QFormLayout(verticalSpacing=4)
        form.addRow("Length", self.length)
        form.addRow("Frame rate", self.fps)
        form.addRow("Step", self.step)
        form.addRow("Smoothing", self.smoothing)
        self._names = [plain_label() for _ in QUANTITIES]
        self.values = [(plain_label(), plain_label()) for _ in QUANTITIES]
        layout = QVBoxLayout(self)
        layout.addLayout(self.buttons)
        layout.addLayout(form)
        layout.addLayout(self._readout())
        layout.addWidget(self._about)
        layout.addStretch()
        current.edited.connect(self._show_document)
        current.changed.connect(self._show_motion)

    def ask_length(self, first: Point, second: Point) -> None:
        """Finish the scale that has just been drawn."""
        question = "How far apart are these two points? For example 1 m, 25 cm or 50 µm."
        prompt, text = question, self.length.text()
        while True:
            text, accepted = QInputDialog.getText(self, "Set Scale", prompt, text=text)
            if not accepted:
                return
            try:
                self._current.editor.set_scale(first, second, parse_length(text))
                return
            except InputError as error:
                prompt = f"{question}\n{error}"

    def _readout(self) -> QGridLayout:
        grid, right = QGridLayout(), Qt.AlignmentFlag.AlignRight
        grid.setVerticalSpacing(3)
        for column, title in enumerate(("On this frame", "x", "y")):
            grid.addWidget(
                heading(title), 0, column, right if column else Qt.AlignmentFlag.AlignLeft
            )
        for row, (name, pair) in enumerate(zip(self._names, self.values, strict=True), start=1):
            grid.addWidget(name, row, 0)
            for column, value in enumerate(pair, start=1):
                value.setAlignment(right)
                value.setFixedWidth(self.fontMetrics().horizontalAdvance("−00,000.0"))
                grid.addWidget(value, row, column)
        grid.setColumnStretch(0, 1)
        return grid

    def _on_length(self) -> None:
        current, text = self._current, self.length.text()
        if (old := current.session.document.choices.calibration) and self.length.isModified():
            self.length.setModified(False)
            current.attempt(
                lambda: current.editor.set_scale(old.first, old.second, parse_length(text))
            )
        self.length.clearFocus()

    def _show_document(self) -> None:
        document = self._current.session.document
        calibration = document.choices.calibration
        self.length.setEnabled(calibration is not None)
        self.length.setText(length_text(calibration.length_m) if calibration else "")
        self.smoothing.show_value(document.choices.smoothing)
        self.fps.setEnabled(not self._current.session.live)
        self.step.setEnabled(not self._current.session.live)
        self.step.show_value(document.stride.step)
        self.fps.show_value(document.fps or 0)
        for label, (name, per) in zip(self._names, QUANTITIES.items(), strict=True):
            label.setText(f"{name} ({'m' if calibration else 'px'}{per})")

    def _show_motion(self) -> None:
        session = self._current.session
        if not self.isVisible() or (frame := session.player.frame) is None:
            return
        motion, calibration = session.analysis.motion, session.document.choices.calibration
        # About a tenth of a pixel.
        decimals = 1 - math.floor(math.log10(calibration.metres_per_pixel)) if calibration else 1
        series = (motion.position, motion.velocity, motion.acceleration)
        for order, (pair, rows) in enumerate(zip(self.values, series, strict=True)):
            values = rows[frame.index] if frame.index < len(rows) else (math.nan, math.nan)
            for label, value in zip(pair, values, strict=True):
                label.setText(number(value, max(decimals - order, 0)))
        axes = "y is up." if calibration else "Without a scale, y is down."
        if frame.time_s is None:
            method = "Stills have no times: set the frame rate to get velocity and acceleration."
        else:
            method = (
                "Velocity and acceleration come from a parabola fitted to "
                f"{session.document.choices.smoothing} frames, never across a gap."
            )
        self._about.setText(f"{axes} {method}")
