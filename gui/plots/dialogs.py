"""The questions about a plot: a quantity's formula, a fit's formula, and its title and limits."""

import textwrap
from dataclasses import replace

from PySide6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QFormLayout,
    QHBoxLayout,
    QLineEdit,
    QWidget,
)

from gui.widgets import ask_value, note, plain_label
from tracker.charts.curves import Chart
from tracker.errors import InputError
from tracker.project.measures import Plot, Subject
from tracker.project.measures.choices import Limits
from tracker.project.measures.plots import scaled
from tracker.session.measure_editor import MeasureEditor

LINE_LETTERS = 80


def ask_formula(parent: QWidget, measure_editor: MeasureEditor) -> None:
    offered = measure_editor.offered()
    keys = dict.fromkeys(key for each in offered.subjects for key in offered.quantities(*each))
    names = textwrap.shorten(", ".join(key for key in keys if key.isidentifier()), 400)
    question = (
        "Type a name and its formula, such as  energy = 0.5*m*speed^2 + m*g*y\n\n"
        + textwrap.fill(f"It may use the mass m, g, t, pi, and {names}.", LINE_LETTERS)
        + "\nLengths are in metres, or in pixels without a scale."
    )
    ask_value(parent, "New Quantity", question, measure_editor.add_formula)


def ask_fit(parent: QWidget, measure_editor: MeasureEditor, plot: Plot, subject: Subject) -> None:
    x = "t" if plot.against == "time" else plot.against
    question = (
        f"Type a formula in {x}, such as  a*{x}^n + c  or  a*sin(w*{x} + p)\n"
        "Every other name is a parameter to be fitted."
    )

    def fit(text: str) -> None:
        measure_editor.fit(plot, subject, text.rpartition("=")[2].strip())

    ask_value(parent, "Fit a Formula", question, fit)


class AxesDialog(QDialog):
    """Once it is accepted, `plot` has the title and limits that were typed."""

    def __init__(
        self, parent: QWidget, plot: Plot, chart: Chart, factors: tuple[float, float]
    ) -> None:
        """`factors` turn SI values into those on the axes."""
        super().__init__(parent)
        self.setWindowTitle("Title and Limits")
        self.plot, self._factors = plot, factors
        self.title = QLineEdit(plot.title, placeholderText=chart.title)
        self.limits: list[QLineEdit] = []
        self._error, form = note(), QFormLayout(self)
        form.addRow("Title", self.title)
        for label, limits in ((chart.x_label, chart.x_limits), (chart.y_label, chart.y_limits)):
            row = QHBoxLayout()
            for word, limit in zip(("from", "to"), limits, strict=True):
                text = "" if limit is None else f"{limit:.10g}"
                self.limits.append(QLineEdit(text, placeholderText="automatic"))
                row.addWidget(plain_label(word))
                row.addWidget(self.limits[-1])
            form.addRow(plain_label(label), row)
        kinds = QDialogButtonBox.StandardButton
        buttons = QDialogButtonBox(kinds.Ok | kinds.Cancel)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        form.addRow(self._error)
        form.addRow(buttons)

    def accept(self) -> None:
        try:
            x, y = (scaled(self._typed(axis), 1 / self._factors[axis]) for axis in (0, 1))
            self.plot = replace(self.plot, title=self.title.text().strip(), x_limits=x, y_limits=y)
        except InputError as error:
            self._error.setText(str(error))
            return
        super().accept()

    def _typed(self, axis: int) -> Limits:
        texts = (field.text().strip() for field in self.limits[2 * axis : 2 * axis + 2])
        try:
            low, high = (float(t.replace("−", "-").replace(",", ".")) if t else None for t in texts)
        except ValueError:
            raise InputError("A limit is a number, or is left empty.") from None
        return low, high
