"""One measured plot, with its choices above it, and its figures and fits below."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtCore import QSize, Qt, QTimer, Signal
from PySide6.QtGui import QColor, QFont, QPalette, QResizeEvent
from PySide6.QtWidgets import QHBoxLayout, QMenu, QVBoxLayout, QWidget

from gui.current import CurrentSession
from gui.plots.canvas import Canvas
from gui.plots.dialogs import AxesDialog, ask_fit, ask_formula
from gui.plots.zoom import Zoom
from gui.sheet import Sheet
from gui.widgets import (
    decimals_for,
    flat_button,
    follow_font,
    menu_button,
    menu_text,
    note,
    number,
    plain_label,
)
from tracker.charts.curves import MARGINS_NOTE, Line
from tracker.project.measures import Plot, Subject, subject_name
from tracker.project.measures.choices import MEAN, MSD_PLOT
from tracker.project.measures.plots import axis_factors
from tracker.session.measurer import Graph

MODELS: dict[str, str] = {
    "line": "Line",
    "parabola": "Parabola",
    "sine": "Damped Sine",
    "exponential": "Exponential",
}
MOST_ROWS = 3
COLUMNS_BY_NEED = [0, 2, 6, 4, 3, 1, 5]  # the name, mean, gaps, greatest, least, now and total
MOST_FITS = 6  # that are written out under a plot
PLOT_LINES = 13  # of text; a plot is never lower than that


class Card(QWidget):
    replaced = Signal(object)  # by another Plot, or by None
    export_asked = Signal(object)

    def __init__(self, current: CurrentSession, zoom: Zoom) -> None:
        super().__init__(autoFillBackground=True)
        self._current = current
        self.graph = Graph(Plot("x"))
        self._frame = -1
        self._decimals = [0, 0]  # of the values, and of their totals
        self.canvas = Canvas(current, zoom, measuring=True)
        self.quantity = menu_button("", "What to plot", partial(self._list_quantities, "quantity"))
        self.against = menu_button("", "Against what", partial(self._list_quantities, "against"))
        self.lines = menu_button("Lines", "Whose lines to draw", self._list_subjects)
        self.fit = menu_button("Fit", "Fit a curve over the chosen range", self._list_fits)
        self.axes = flat_button("Axes…", "The figure's title, and the limits of its axes")
        self.axes.clicked.connect(self._ask_axes)
        self.export = flat_button("Export…", "Save the chosen range as a figure or a table")
        self.export.clicked.connect(lambda: self.export_asked.emit(self.graph.plot))
        self.remove = flat_button("×", "Remove this plot")
        self.remove.clicked.connect(lambda: self.replaced.emit(None))
        self.figures, self.notes = Sheet("Figures"), plain_label()
        self.figures.setIconSize(QSize(10, 10))
        self.figures.setToolTip("Over the chosen range. Drag across the plot to choose one.")
        self.figures.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.notes.setWordWrap(True)
        self.notes.setContentsMargins(4, 2, 4, 2)
        self.notes.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.setBackgroundRole(QPalette.ColorRole.Base)
        self._lay_out()
        follow_font(self, lambda: QTimer.singleShot(0, self, self._fit_text))

    def draw(self, graph: Graph) -> None:
        frame = self._current.session.player.position
        if graph is not self.graph:
            self.graph = graph
            self._describe(graph)
        elif frame != self._frame and graph.series:
            view = self.figures.viewport()
            view.update(self.figures.columnViewportPosition(1), 0, self.figures.columnWidth(1), 999)
        self._frame = frame
        if graph.chart:
            self.canvas.draw(graph.chart, graph.timebase)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_figures()

    def _fit_text(self) -> None:
        self.canvas.setMinimumHeight(PLOT_LINES * self.fontMetrics().height())
        self._fit_figures()

    def _fit_figures(self) -> None:
        """Columns share the width. Where there is too little, the least needed make way."""
        sheet, metrics = self.figures, self.fontMetrics()
        sheet.horizontalHeader().setFixedHeight(sheet.row_height + 2)
        sheet.setFixedHeight((min(sheet.cells.rows, MOST_ROWS) + 1) * sheet.row_height + 2)
        if not sheet.cells.rows:
            return
        widths = (
            np.array(
                [
                    max(
                        map(
                            metrics.horizontalAdvance,
                            (heading, sheet.cells.text(0, column), "−0.000"),
                        )
                    )
                    for column, heading in enumerate(sheet.cells.headings)
                ]
            )
            + metrics.height()
        )
        widths[0] = min(widths[0] + metrics.height(), 10 * metrics.height())
        room = self.width() - 8 - sheet.verticalScrollBar().sizeHint().width()
        widths[-1] = metrics.horizontalAdvance(sheet.cells.headings[-1]) + metrics.height()
        fitting = int(np.count_nonzero(widths[COLUMNS_BY_NEED].cumsum() <= room))
        shown = COLUMNS_BY_NEED[: max(fitting, 3)]
        spare = max(room - int(widths[shown].sum()), 0) // len(shown)
        for column, width in enumerate(widths.tolist()):
            sheet.setColumnHidden(column, column not in shown)
            sheet.setColumnWidth(column, width + spare)

    def _lay_out(self) -> None:
        header, word = QHBoxLayout(), note("against")
        word.setWordWrap(False)
        for widget in (self.quantity, word, self.against):
            header.addWidget(widget)
        header.addStretch()
        for widget in (self.lines, self.fit, self.axes, self.export, self.remove):
            header.addWidget(widget)
        for button in (self.quantity, self.against):
            font = QFont()
            font.setBold(True)
            button.setFont(font)
            button.setMinimumWidth(40)
            button.setAutoRaise(False)
        header.setSpacing(4)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(4, 2, 4, 2)
        layout.setSpacing(0)
        layout.addLayout(header)
        layout.addWidget(self.canvas, stretch=1)
        layout.addWidget(self.figures)
        layout.addWidget(self.notes)

    def _describe(self, graph: Graph) -> None:
        plot, chart = graph.plot, graph.chart
        first = next(iter(graph.series.values()), None)
        self.quantity.setText(
            menu_text(first.name if first else "MSD" if plot.is_msd else plot.quantity)
        )
        self.against.setText(menu_text(chart.x_label.rsplit(" (", 1)[0] if chart else plot.against))
        self.canvas.setVisible(chart is not None)
        self.axes.setEnabled(chart is not None)
        self.figures.setVisible(first is not None)
        for button in (self.against, self.lines, self.fit):
            button.setEnabled(not plot.is_msd)
        fits = [line for line in (chart.lines if chart else ()) if line.notes]
        self.notes.setText("\n".join([*_fit_notes(fits), *graph.remarks[:MOST_FITS]]))
        self.notes.setVisible(bool(self.notes.text()))
        if chart and first:
            colours = dict(zip(graph.series, (line.colour for line in chart.lines), strict=False))
            subjects = sorted(graph.series, key=lambda subject: subject != MEAN)
            total = f"Total ({graph.statistics[subjects[-1]].total_unit})"
            is_rate = graph.series[subjects[-1]].integral is not None
            headings = (
                first.unit,
                "Now",
                "Mean",
                "Least",
                "Greatest",
                total if is_rate else "Change",
            )
            self.figures.cells.swatch = lambda row: QColor(colours[subjects[row]])
            self._decimals = [
                decimals_for(
                    np.fmax.reduce([abs(getattr(s, size)) for s in graph.statistics.values()])
                )
                for size in ("peak", "total" if is_rate else "peak")
            ]
            cell = partial(self._figure, graph, subjects)
            self.figures.fill((*headings, "Gaps"), len(subjects), cell)
            self._fit_figures()

    def _figure(self, graph: Graph, subjects: list[Subject], row: int, column: int) -> str:
        subject = subjects[row]
        values, over = graph.series[subject].values, graph.statistics[subject]
        if column in (0, 6):
            return f"{len(over.gaps):,}" if column else subject_name(subject)
        now = values[self._frame] if 0 <= self._frame < len(values) else math.nan
        value = (now, over.mean, over.least, over.greatest, over.total)[column - 1]
        if column == 5 and subject == MEAN and graph.series[subjects[-1]].integral:
            value = math.nan
        return number(value, self._decimals[column == 5])

    def _ask_axes(self) -> None:
        if chart := self.graph.chart:
            offered, plot = self._current.measure_editor.offered(), self.graph.plot
            dialog = AxesDialog(self, plot, chart, axis_factors(offered, plot, offered.units))
            if dialog.exec():
                self.replaced.emit(dialog.plot)
            dialog.deleteLater()

    def _list_quantities(self, axis: str, menu: QMenu) -> None:
        """The other axis limits what can go along the bottom, and gives way to a new quantity."""
        offered, plot = self._current.measure_editor.offered(), self.graph.plot
        names = {
            key: quantity.name
            for subject in offered.subjects
            for key, quantity in offered.quantities(*subject).items()
        }
        for key, name in names.items():
            new = Plot(plot.quantity, key) if axis == "against" else Plot(key, plot.against)
            if axis == "quantity" and (key == plot.against or not offered.having(key, new.against)):
                new = Plot(key)
            able = offered.having(new.quantity, new.against)
            if able and new.quantity not in (new.against, "time", "frame"):
                if plot.subjects and set(plot.subjects) <= set(able):
                    new = replace(new, subjects=plot.subjects)
                chosen = key == getattr(plot, axis)
                self._offer(menu, name, partial(self.replaced.emit, new), chosen)
        if axis == "quantity":
            menu.addSeparator()
            show_msd = partial(self.replaced.emit, MSD_PLOT)
            self._offer(menu, "Mean squared displacement", show_msd, plot.is_msd)
            self._offer(
                menu, "New Quantity…", partial(ask_formula, self, self._current.measure_editor)
            )

    def _list_subjects(self, menu: QMenu) -> None:
        offered, plot, shown = (
            self._current.measure_editor.offered(),
            self.graph.plot,
            self.graph.series,
        )
        keys = {plot.quantity, plot.against}
        able = [each for each in offered.subjects if keys <= offered.quantities(*each).keys()]

        def showing(*subjects: Subject) -> Callable[[], None]:
            return partial(self.replaced.emit, replace(plot, subjects=subjects or None))

        self._offer(menu, "All", showing())
        if len(offered.targets) > 1:
            toggle = partial(self._current.measure_editor.show_means, not offered.choices.means)
            self._offer(menu, "Mean Across Targets", toggle, offered.choices.means)
        only = menu.addMenu("Only")
        menu.addSeparator()
        for subject in able:
            name = subject_name(subject)
            toggled = (each for each in able if (each in shown) != (each == subject))
            self._offer(only, name, showing(subject))
            self._offer(menu, name, showing(*toggled), subject in shown)

    def _list_fits(self, menu: QMenu) -> None:
        measure_editor, plot, subjects = (
            self._current.measure_editor,
            self.graph.plot,
            self.graph.series,
        )
        ways: dict[str, Callable[[Subject], None]] = {
            name: partial(measure_editor.fit, plot, model=model) for model, name in MODELS.items()
        }
        ways["Formula…"] = partial(ask_fit, self, measure_editor, plot)
        for name, fit in ways.items():
            within = menu.addMenu(name) if len(subjects) > 1 else menu
            for subject in sorted(subjects, key=lambda subject: subject != MEAN):
                text = name if within is menu else subject_name(subject)
                self._offer(within, text, partial(fit, subject))
        menu.addSeparator()
        self._offer(menu, "Keep Fits on Their Frames", partial(measure_editor.keep_fits, plot))
        self._offer(menu, "Remove Fits", partial(measure_editor.remove_fits, plot))

    def _offer(
        self, menu: QMenu, text: str, command: Callable[[], object], ticked: bool = False
    ) -> None:
        action = menu.addAction(menu_text(text))
        action.setCheckable(ticked)
        action.setChecked(ticked)
        action.triggered.connect(lambda: self._current.attempt(command))


def _fit_notes(fits: list[Line]) -> list[str]:
    """A parameter is never split between two lines."""
    notes = [
        f"{fit.label}\n{equation}\n"
        + ",  ".join(each.replace(" ", "\N{NO-BREAK SPACE}") for each in parameters)
        for fit in fits[:MOST_FITS]
        for equation, *parameters in [(each.replace("-", "−") for each in fit.notes)]
    ]
    if more := len(fits[MOST_FITS:]):
        notes.append(f"{more:,} more fits are drawn; Export > Fits has their values.")
    return [*notes, MARGINS_NOTE] if any("±" in each for each in notes) else notes
