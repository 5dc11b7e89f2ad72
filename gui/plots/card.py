"""One measured plot, with its choices above it, and its figures and fits below."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QColor, QPalette
from PySide6.QtWidgets import QHBoxLayout, QHeaderView, QMenu, QVBoxLayout, QWidget

from gui.current import CurrentSession
from gui.plots.canvas import Canvas
from gui.plots.zoom import Zoom
from gui.sheet import Sheet
from gui.widgets import decimals_for, flat_button, menu_button, menu_text, note, number, plain_label
from tracker.project.measures import Plot, Subject, subject_name
from tracker.session.findings import Graph

MODELS: dict[str, str] = {"line": "Line", "parabola": "Parabola", "sine": "Damped Sine"}
MOST_ROWS = 3


class Card(QWidget):
    replaced = Signal(object)  # by another Plot, or by None
    export_asked = Signal(object)

    def __init__(self, current: CurrentSession, zoom: Zoom) -> None:
        super().__init__(autoFillBackground=True)
        self._current = current
        self.graph = Graph(Plot("x"))
        self._frame = -1
        self.canvas = Canvas(current, zoom, measuring=True)
        self.canvas.setMinimumHeight(self.canvas.sizeHint().height())
        self.quantity = menu_button("", "What to plot", partial(self._list_quantities, "quantity"))
        self.against = menu_button("", "Against what", partial(self._list_quantities, "against"))
        self.lines = menu_button("Lines", "Whose lines to draw", self._list_subjects)
        self.fit = menu_button("Fit", "Fit a curve over the chosen range", self._list_fits)
        self.export = flat_button("Export…", "Save the chosen range as PNG, SVG, PDF or CSV")
        self.export.clicked.connect(lambda: self.export_asked.emit(self.graph.plot))
        self.remove = flat_button("×", "Remove this plot")
        self.remove.clicked.connect(lambda: self.replaced.emit(None))
        self.figures, self.notes = Sheet("Figures"), plain_label()
        self.figures.setIconSize(QSize(10, 10))
        self.figures.setToolTip("Over the chosen range. Drag across the plot to choose one.")
        self.figures.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.figures.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.figures.horizontalHeader().setFixedHeight(self.figures.row_height + 2)
        self.notes.setWordWrap(True)
        self.notes.setContentsMargins(4, 2, 4, 2)
        self.notes.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.setBackgroundRole(QPalette.ColorRole.Base)
        self._lay_out()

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

    def _lay_out(self) -> None:
        header, word = QHBoxLayout(), note("against")
        word.setWordWrap(False)
        for widget in (self.quantity, word, self.against):
            header.addWidget(widget)
        header.addStretch()
        for widget in (self.lines, self.fit, self.export, self.remove):
            header.addWidget(widget)
        for button in (self.quantity, self.against):
            font = button.font()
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
        self.quantity.setText(menu_text(first.name if first else plot.quantity))
        self.against.setText(menu_text(chart.x_label.rsplit(" (", 1)[0] if chart else plot.against))
        for widget in (self.canvas, self.figures):
            widget.setVisible(chart is not None)
        fits = (line for line in (chart.lines if chart else ()) if line.notes)
        # A parameter is never split between two lines.
        notes = [
            f"{fit.label}\n"
            + ",  ".join(each.replace(" ", "\N{NO-BREAK SPACE}") for each in fit.notes)
            for fit in fits
        ]
        self.notes.setText("\n".join([*notes, *graph.remarks]))
        self.notes.setVisible(bool(self.notes.text()))
        if chart and first:
            subjects = list(graph.series)
            total = "Change" if first.integral is None else "Total"
            if first.integral:
                total += f" ({graph.statistics[subjects[0]].total_unit})"
            headings = first.unit, "Now", "Mean", "Least", "Greatest", total, "Gaps"
            self.figures.cells.swatch = lambda row: QColor(chart.lines[row].colour)
            self.figures.fill(headings, len(subjects), partial(self._figure, graph, subjects))
            self.figures.horizontalHeader().setSectionResizeMode(0, QHeaderView.ResizeMode.Fixed)
            self.figures.horizontalHeader().setSectionResizeMode(6, QHeaderView.ResizeMode.Fixed)
            self.figures.setColumnWidth(0, min(self.figures.columnWidth(0) + 14, 150))
            self.figures.setColumnWidth(6, self.fontMetrics().horizontalAdvance("Gaps") + 14)
            rows = min(len(subjects), MOST_ROWS) + 1
            self.figures.setFixedHeight(rows * self.figures.row_height + 2)

    def _figure(self, graph: Graph, subjects: list[Subject], row: int, column: int) -> str:
        subject = subjects[row]
        values, over = graph.series[subject].values, graph.statistics[subject]
        if column in (0, 6):
            return f"{len(over.gaps):,}" if column else subject_name(subject)
        now = values[self._frame] if 0 <= self._frame < len(values) else math.nan
        value = (now, over.mean, over.least, over.greatest, over.total)[column - 1]
        summed = column == 5 and graph.series[subject].integral
        sizes = [each.total if summed else each.peak for each in graph.statistics.values()]
        return number(value, decimals_for(max(abs(n) if math.isfinite(n) else 0 for n in sizes)))

    def _list_quantities(self, axis: str, menu: QMenu) -> None:
        """The other axis limits what can go along the bottom, and gives way to a new quantity."""
        offered, plot = self._current.chooser.offered(), self.graph.plot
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

    def _list_subjects(self, menu: QMenu) -> None:
        offered, plot, shown = self._current.chooser.offered(), self.graph.plot, self.graph.series
        keys = {plot.quantity, plot.against}
        able = [each for each in offered.subjects if keys <= offered.quantities(*each).keys()]

        def showing(*subjects: Subject) -> Callable[[], None]:
            return partial(self.replaced.emit, replace(plot, subjects=subjects or None))

        self._offer(menu, "All", showing())
        only = menu.addMenu("Only")
        menu.addSeparator()
        for subject in able:
            name = subject_name(subject)
            toggled = (each for each in able if (each in shown) != (each == subject))
            self._offer(only, name, showing(subject))
            self._offer(menu, name, showing(*toggled), subject in shown)

    def _list_fits(self, menu: QMenu) -> None:
        chooser, plot, subjects = self._current.chooser, self.graph.plot, self.graph.series
        for model, name in MODELS.items():
            within = menu.addMenu(name) if len(subjects) > 1 else menu
            for subject in subjects:
                text = name if within is menu else subject_name(subject)
                self._offer(within, text, partial(chooser.fit, plot, subject, model))
        menu.addSeparator()
        self._offer(menu, "Remove Fits", partial(chooser.remove_fits, plot))

    def _offer(
        self, menu: QMenu, text: str, command: Callable[[], object], ticked: bool = False
    ) -> None:
        action = menu.addAction(menu_text(text))
        action.setCheckable(ticked)
        action.setChecked(ticked)
        action.triggered.connect(lambda: self._current.attempt(command))
