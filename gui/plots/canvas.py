"""One plot. A click goes to a frame, the wheel zooms in time, and the pointer reads values."""

import html
import math
from collections.abc import Sequence
from functools import cache

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPointF, QSize, Qt
from PySide6.QtGui import QBrush, QColor, QMouseEvent, QPalette, QWheelEvent
from PySide6.QtWidgets import QGraphicsItem

from gui.current import CurrentSession
from gui.plots.axis import Axis
from gui.plots.points import Floats, Points, dashed, joined, nearest, sampled, thinned
from gui.plots.zoom import Zoom
from gui.widgets import figure, follow_font, plain_label
from tracker.charts.curves import Chart, Line
from tracker.session.measurer import Timebase

Colour = QPalette.ColorRole
MOST_POINTS = 12_000  # on a plot of one quantity against another
SMOOTH_POINTS = 1_500  # wide smooth lines look best, but more take too long to draw that way
LONG_CHART, MOST_COLUMNS, FEWEST_COLUMNS = 400_000, 1_200, 40  # its lines share the columns
MOST_MARKED = 400  # more points in view would run together
NEAR, DRAG = 24, 4  # on screen


class Canvas(pg.PlotWidget):
    def __init__(self, current: CurrentSession, zoom: Zoom, measuring: bool) -> None:
        """When `measuring`, the axes are labelled and a drag chooses the range; else it scrubs."""
        axes = {side: Axis(side, 1.5 if measuring else 1) for side in ("left", "bottom")}
        super().__init__(enableMenu=False, axisItems=axes)
        self._current, self._zoom, self._measuring = current, zoom, measuring
        self._chart: Chart | None = None
        self._timebase: Timebase | None = None
        self._view: object = None
        self._pressed: QPointF | None = None
        self._dragging = False
        self.curves: list[pg.PlotCurveItem] = []
        self.playhead, self.chosen = pg.InfiniteLine(), pg.LinearRegionItem(movable=False)
        self._dots, self._ring = pg.ScatterPlotItem(size=8), pg.ScatterPlotItem(size=9, brush=None)
        self.points = pg.ScatterPlotItem(pen=None)
        self.points.setCacheMode(QGraphicsItem.CacheMode.DeviceCoordinateCache)
        for depth, item in zip((-999, 0.5, 2, 3, 4), self._marks(), strict=True):
            item.setZValue(depth)
            self.addItem(item, ignoreBounds=True)
        self.reading = plain_label()
        self.reading.setParent(self)
        self.reading.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.reading.setStyleSheet("background: #d0000000; color: white; padding: 3px 6px;")
        self.reading.hide()
        self.hideButtons()
        self.disableAutoRange()
        self.getPlotItem().layout.setContentsMargins(4 * measuring, 8, 14, 2 * measuring)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setCursor(Qt.CursorShape.CrossCursor)
        self.restyle(self.palette())
        follow_font(self, self._fit_text)

    def restyle(self, palette: QPalette) -> None:
        self._view, self._ink = None, palette.color(Colour.Text)
        quiet, tint = palette.color(Colour.PlaceholderText), QColor(palette.color(Colour.Highlight))
        self.setBackground(palette.color(Colour.Base))
        self.playhead.setPen(pg.mkPen(quiet))
        self._ring.setPen(pg.mkPen(self._ink, width=1.5))
        tint.setAlphaF(0.18)
        self.chosen.setBrush(tint)
        for edge in self.chosen.lines:
            edge.setPen(pg.mkPen(None))
        for side in ("left", "bottom"):
            self.getAxis(side).setPen(palette.color(Colour.Mid))
            self.getAxis(side).setTextPen(quiet)

    def draw(self, chart: Chart, timebase: Timebase | None) -> None:
        """Without a timebase, x may turn back, and the whole chart is shown."""
        view = self._zoom.frames(), self.width()
        if chart is not self._chart or view != self._view:
            self._chart, self._timebase, self._view = chart, timebase, view
            self._draw_lines(chart, self._x_range(chart, view[0]))
        session = self._current.session
        choices, frame = session.document.choices, session.player.position
        ranged = self._measuring and (choices.first, choices.last) != (0, None)
        self.playhead.setVisible(timebase is not None)
        self._dots.setVisible(timebase is None)
        if not self._dragging:
            self.chosen.setVisible(ranged and timebase is not None)
        if timebase is None:
            self._draw_dots(chart, frame)
            return
        self.playhead.setPos(timebase.place_of(frame))
        if ranged and not self._dragging:
            last = session.player.length if choices.last is None else choices.last
            self.chosen.setRegion([timebase.place_of(n) for n in (choices.first, last)])

    def sizeHint(self) -> QSize:
        return QSize(200, 150)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self._pressed = event.position()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        point, start = event.position(), self._pressed
        self._read_at(point)
        if start is None or self._timebase is None:
            return
        if not self._measuring:
            self._seek(point)
        elif self._dragging or abs(point.x() - start.x()) > DRAG:
            self._dragging = True
            self.chosen.setRegion([self._values_at(each)[0] for each in (start, point)])
            self.chosen.show()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        start, self._pressed = self._pressed, None
        if start is not None and self._dragging:
            self._dragging, final = False, self._current.session.player.length - 1
            ends = (round(self._frame_at(each)) for each in (start, event.position()))
            first, last = sorted(min(max(end, 0), final) for end in ends)
            self._current.attempt(self._current.measure_editor.set_range, first, last)
        elif start is not None:
            self._seek(event.position())

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if self._measuring:
            self._current.attempt(self._current.measure_editor.set_range, 0, None)

    def leaveEvent(self, event: QEvent) -> None:
        self.reading.hide()
        self._ring.hide()

    def wheelEvent(self, event: QWheelEvent) -> None:
        if self._timebase:
            self._zoom.zoom_by(1.002 ** event.angleDelta().y(), self._frame_at(event.position()))
        else:
            event.ignore()

    def _fit_text(self) -> None:
        metrics, font = self.fontMetrics(), self.font()
        left, bottom = self.getAxis("left"), self.getAxis("bottom")
        left.setWidth(metrics.horizontalAdvance("−0,000") + metrics.height() * self._measuring + 10)
        bottom.setHeight(metrics.height() * (1 + self._measuring) + 6)
        for axis in (left, bottom):
            axis.setTickFont(font)
            axis.label.setFont(font)
        self.reading.setFont(font)
        self.reading.adjustSize()

    def _marks(self) -> tuple[pg.GraphicsObject, ...]:
        return self.chosen, self.points, self.playhead, self._dots, self._ring

    def _x_range(self, chart: Chart, frames: tuple[int, int]) -> list[float]:
        """Against time, the frames in view, within any limits that were chosen."""
        if not self._timebase:
            return []
        shown = [self._timebase.place_of(frame) for frame in frames]
        low, high = _limited(shown, chart.x_limits)
        zoomed = [max(low, shown[0]), min(high, shown[1])]
        return zoomed if self._zoom.is_zoomed and zoomed[0] < zoomed[1] else [low, high]

    def _draw_lines(self, chart: Chart, x_range: list[float]) -> None:
        columns, count = max(self.width() // 2, 1), len(chart.lines)
        if sum(len(line.y) for line in chart.lines) > LONG_CHART:
            columns = min(columns, max(MOST_COLUMNS // count, FEWEST_COLUMNS))
        drawn = [
            thinned(chart.x_of(line), line.y, x_range[0], x_range[1], columns)
            if x_range
            else sampled(chart.x_of(line), line.y, MOST_POINTS // count)
            for line in chart.lines
        ]
        self._draw_curves(chart.lines, drawn, columns, x_range)
        self._draw_points(chart, drawn)
        x, y = (np.concatenate([np.empty(0), *(pair[axis] for pair in drawn)]) for axis in (0, 1))
        low, high = _rounded_range(y, chart.y_range)
        self.getViewBox().invertY(chart.y_down)
        self.getViewBox().setAspectLocked(chart.same_scales)
        self.setRange(
            xRange=x_range or _limited(_rounded_range(x[np.isfinite(y)]), chart.x_limits),
            yRange=_limited((low, high + (high - low) / 50), chart.y_limits),
            padding=0,
        )
        for side, label in (("bottom", chart.x_label), ("left", chart.y_label)):
            if self._measuring and self.getAxis(side).labelText != html.escape(label):
                self.getAxis(side).setLabel(html.escape(label))

    def _draw_curves(
        self, lines: tuple[Line, ...], drawn: list[Points], columns: int, x_range: list[float]
    ) -> None:
        """Lines that look alike share a curve, as hundreds of curves are slow to renew."""
        alike: dict[tuple[str, tuple[float, ...], bool, bool], list[Points]] = {}
        for line, points in zip(lines, drawn, strict=True):
            alike.setdefault((line.colour, line.dashes, bool(line.notes), line.bold), []).append(
                points
            )
        while len(self.curves) < len(alike):
            self.curves.append(pg.PlotCurveItem(connect="finite"))
            # So that the playhead and the pointer can move without every line being drawn again.
            self.curves[-1].setCacheMode(QGraphicsItem.CacheMode.DeviceCoordinateCache)
            self.addItem(self.curves[-1], ignoreBounds=True)
        for number, curve in enumerate(self.curves):
            curve.setVisible(number < len(alike))
        has_bold = any(line.bold for line in lines)
        crowded = sum(len(x) for x, _ in drawn) > SMOOTH_POINTS
        for number, ((colour, dashes, is_fit, bold), parts) in enumerate(alike.items()):
            curve, (x, y) = self.curves[number], joined(parts)
            if x_range:
                x, y = dashed(x, y, (x_range[1] - x_range[0]) / columns)
            dense = (crowded and not (bold or is_fit)) or len(x) > 2 * columns
            width = 1 if dense or is_fit else (3 if bold else 1.5) * self.devicePixelRatioF()
            dash = dashes if dashes and not dense else None
            ink = QColor(self._ink if is_fit else colour)
            ink.setAlphaF(0.25 if has_bold and crowded and not (bold or is_fit) else 1)
            pen = pg.mkPen(ink, width=width, dash=dash)
            curve.setSegmentedLineMode("off" if dense or dash else "on")
            curve.setData(x, y, pen=pen, antialias=not dense)
            curve.setZValue(1 if is_fit or bold else -number)

    def _draw_points(self, chart: Chart, drawn: list[Points]) -> None:
        """Only where all of them are drawn, as a thinned line's corners are not measurements."""
        marked = [
            (line, x, y) for line, (x, y) in zip(chart.lines, drawn, strict=True) if line.points
        ]
        count = sum(len(x) for _, x, _ in marked)
        self.points.clear()
        if 0 < count <= min(MOST_MARKED, self.width() // 2 * len(marked)):
            x, y = np.hstack([(x, y) for _, x, y in marked])
            brushes = np.array([_brush(line.colour) for line, own, _ in marked for _ in own])
            known = np.isfinite(y)
            size = 5 if count < 150 else 3.5
            self.points.setData(x[known], y[known], brush=brushes[known], size=size)

    def _draw_dots(self, chart: Chart, frame: int) -> None:
        spots = []
        for line in chart.lines:
            at = None if line.frames is None else line.frames.searchsorted(frame)
            if line.frames is not None and frame in line.frames[at:][:1]:
                brush = _brush(line.colour)
                spots.append({"pos": (chart.x_of(line)[at], line.y[at]), "brush": brush})
        self._dots.setData(spots, pen=self._ink)

    def _values_at(self, point: QPointF) -> tuple[float, float]:
        at = self.getViewBox().mapSceneToView(self.mapToScene(point.toPoint()))
        return at.x(), at.y()

    def _frame_at(self, point: QPointF) -> float:
        assert self._timebase is not None
        return self._timebase.frame_at(self._values_at(point)[0])

    def _seek(self, point: QPointF) -> None:
        if self._timebase:
            self._current.attempt(self._current.session.seek, round(self._frame_at(point)))
        elif (found := self._point_near(point)) and found[0].frames is not None:
            self._current.attempt(self._current.session.seek, _frame_of(*found))

    def _point_near(self, point: QPointF) -> tuple[Line, int] | None:
        """Against time, the nearest of the points above and below the pointer."""
        chart, to = self._chart, self._values_at(point)
        pixel, best, found = np.abs(self.getViewBox().viewPixelSize()), math.inf, None
        if chart is None:
            return None
        for line in (line for line in chart.lines if not line.notes):
            x, start, stop = chart.x_of(line), 0, None
            if self._timebase:
                start, stop = x.searchsorted(to[0] + np.array([-NEAR, NEAR]) * pixel[0])
                gap, at = nearest(x[start:stop], 0 * line.y[start:stop], (to[0], 0), pixel)
                start, stop = (start + at, start + at + 1) if gap <= NEAR else (0, 0)
            away, at = nearest(x[start:stop], line.y[start:stop], to, pixel)
            if away < best and (self._timebase or away <= NEAR):
                best, found = away, (line, start + at)
        return found

    def _read_at(self, point: QPointF) -> None:
        chart, found = self._chart, self._point_near(point)
        self.reading.setVisible(found is not None)
        self._ring.setVisible(found is not None)
        if chart and found:
            line, at = found
            x, y = chart.x_of(line)[at], line.y[at]
            has_frame = self._timebase or line.frames is not None
            rows = [f"{line.label}, frame {_frame_of(line, at):,}" if has_frame else line.label]
            rows.append(f"{chart.y_label or chart.title}: {figure(y)}")
            rows += [f"{chart.x_label}: {figure(x)}"] if chart.x_label != "Frame" else []
            self._ring.setData([x], [y])
            self.reading.setText("\n".join(rows))
            self.reading.adjustSize()
            width = self.reading.width()
            right = point.x() + 16 + width < self.width()
            self.reading.move(max(round(point.x()) + (16 if right else -16 - width), 0), 6)


@cache
def _brush(colour: str) -> QBrush:
    """pyqtgraph draws a symbol once for each brush that it has not met."""
    return QBrush(QColor(colour))


def _frame_of(line: Line, at: int) -> int:
    return int(at if line.frames is None else line.frames[at])


def _limited(found: Sequence[float], limits: tuple[float | None, float | None]) -> list[float]:
    """The range that was found, with the ends that were chosen."""
    (low, high), span = limits, found[1] - found[0]
    if low is None:
        low = found[0] if high is None or found[0] < high else high - span
    if high is None:
        high = found[1] if found[1] > low else low + span
    return [low, high]


def _rounded_range(
    values: Floats, given: tuple[float, float | None] | None = None
) -> tuple[float, float]:
    """Rounded outwards, so that the axis changes only now and then as results come in."""
    values = values[np.isfinite(values)]
    low, high = (float(values.min()), float(values.max())) if len(values) else (0.0, 1.0)
    if given:
        low, high = given[0], given[1] or high
    if high - low <= 1e-9 * abs(high):
        return low - (given is None), high + 1
    step = 10 ** math.floor(math.log10(high - low)) / 2
    return math.floor(low / step) * step, math.ceil(high / step) * step
