"""Live plots against the frame number. A click goes to that frame; the wheel zooms in time."""

import math

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPointF, Qt, QTimer
from PySide6.QtGui import QMouseEvent, QPalette, QWheelEvent
from PySide6.QtWidgets import QHBoxLayout, QTabBar, QVBoxLayout, QWidget

from gui.current import CurrentSession
from gui.widgets import heading, note
from tracker.charts.curves import Chart
from tracker.session.analysis import thinned

PLOTS, CURVES = 3, 7
TURN_MS = 50
FEWEST_FRAMES = 10


class Canvas(pg.PlotWidget):
    """One plot. `Plots` decides the frames in view, so that all of them show the same ones."""

    def __init__(self, plots: "Plots") -> None:
        super().__init__(enableMenu=False)
        self._plots = plots
        self._chart: Chart | None = None
        self._view = (0, 0, 0)
        self.curves = [pg.PlotCurveItem(connect="finite") for _ in range(CURVES)]
        self.playhead = pg.InfiniteLine()
        for depth, item in enumerate((self.playhead, *self.curves)):
            item.setZValue(-depth)
            self.addItem(item, ignoreBounds=True)
        self.hideButtons()
        self.disableAutoRange()
        self.getPlotItem().layout.setContentsMargins(0, 8, 14, 0)
        self.getAxis("left").setWidth(48)
        for side in ("left", "bottom"):
            self.getAxis(side).setStyle(maxTickLevel=0, maxTextLevel=0, tickLength=3)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setMouseTracking(False)

    def restyle(self, palette: QPalette) -> None:
        self._chart = None
        self.setBackground(palette.color(QPalette.ColorRole.Base))
        self.playhead.setPen(pg.mkPen(palette.color(QPalette.ColorRole.PlaceholderText)))
        for side in ("left", "bottom"):
            self.getAxis(side).setPen(palette.color(QPalette.ColorRole.Mid))
            self.getAxis(side).setTextPen(palette.color(QPalette.ColorRole.PlaceholderText))

    def draw(self, chart: Chart, first: int, last: int) -> None:
        if chart is self._chart and self._view == (first, last, self.width()):
            return
        self._chart, self._view = chart, (first, last, self.width())
        columns, values = max(self.width() // 2, 1), [np.empty(0)]
        for curve, line in zip(self.curves, chart.lines, strict=False):
            x, y = thinned(line.y, first, last + 1, columns)
            # Wide smooth lines look best, but a dense curve drawn that way takes far too long.
            dense = len(line.y[first : last + 1]) > 2 * columns
            width = 1 if dense else 1.5 * self.devicePixelRatioF()
            dashes = line.dashes if line.dashes and not dense else None
            colour = self.palette().color(QPalette.ColorRole.Text) if line.dashes else line.colour
            pen = pg.mkPen(colour, width=width, dash=dashes)
            curve.setSegmentedLineMode("off" if dense or dashes else "on")
            curve.setData(x, y, pen=pen, antialias=not dense)
            values.append(y[np.isfinite(y)])
        for number, curve in enumerate(self.curves):
            curve.setVisible(number < len(chart.lines))
        low, high = _y_range(np.concatenate(values), chart)
        self.setRange(xRange=(first, last), yRange=(low, high + (high - low) / 50), padding=0)

    def frame_at(self, point: QPointF) -> float:
        return self.getViewBox().mapSceneToView(self.mapToScene(point.toPoint())).x()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._plots.seek(self.frame_at(event.position()))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if event.buttons():
            self.mousePressEvent(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        pass

    def wheelEvent(self, event: QWheelEvent) -> None:
        self._plots.zoom_by(1.002 ** event.angleDelta().y(), self.frame_at(event.position()))


class Plots(QWidget):
    def __init__(self, current: CurrentSession) -> None:
        super().__init__()
        self._current = current
        self._zoomed: tuple[int, int] | None = None
        self._turn = self._owed = 0
        self._pause = QTimer(self, singleShot=True, interval=TURN_MS)
        self._pause.timeout.connect(self._take_turn)
        self.tabs = QTabBar(shape=QTabBar.Shape.RoundedWest, drawBase=False)
        self.tabs.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.tabs.addTab("Compare")
        self.tabs.addTab("Motion")
        self.tabs.currentChanged.connect(self._refresh)
        self.canvases = [Canvas(self) for _ in range(PLOTS)]
        self.titles = [heading("") for _ in range(PLOTS)]
        self._keys = [note() for _ in range(PLOTS)]
        self._cards = [self._card(number) for number in range(PLOTS)]
        self._empty = note("Plots appear here once a target is being tracked.")
        self._empty.setAlignment(Qt.AlignmentFlag.AlignCenter)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(6, 0, 6, 4)
        layout.addWidget(self.tabs, alignment=Qt.AlignmentFlag.AlignTop)
        for widget in (*self._cards, self._empty):
            layout.addWidget(widget, stretch=1)
        self.setMinimumHeight(150)
        self._restyle()
        current.opened.connect(lambda: self.zoom_by(0, 0))
        current.changed.connect(self._refresh)

    def seek(self, frame: float) -> None:
        self._current.attempt(self._current.session.seek, round(frame))

    def zoom_by(self, factor: float, about: float) -> None:
        """Zoom in time about a frame; a factor of 0 shows them all."""
        first, last = self._frames_in_view()
        width = max((last - first) / factor, FEWEST_FRAMES) if factor else math.inf
        self._zoomed = None
        if width < (room := self._current.session.player.length - 1):
            start = min(max(about - (about - first) * width / (last - first), 0), room - width)
            self._zoomed = round(start), round(start + width)
        self._refresh()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange:
            self._restyle()

    def _card(self, number: int) -> QWidget:
        card, header = QWidget(autoFillBackground=True), QHBoxLayout()
        card.setBackgroundRole(QPalette.ColorRole.Base)
        self.titles[number].setMinimumWidth(1)
        self._keys[number].setWordWrap(False)
        header.setContentsMargins(10, 6, 10, 0)
        header.addWidget(self.titles[number], stretch=1)
        header.addWidget(self._keys[number])
        layout = QVBoxLayout(card)
        layout.setContentsMargins(0, 0, 0, 2)
        layout.setSpacing(0)
        layout.addLayout(header)
        layout.addWidget(self.canvases[number])
        card.setSizePolicy(card.sizePolicy().Policy.Ignored, card.sizePolicy().Policy.Ignored)
        return card

    def _restyle(self) -> None:
        for canvas in self.canvases:
            canvas.restyle(self.palette())
        self._refresh()

    def _frames_in_view(self) -> tuple[int, int]:
        session = self._current.session
        length, position = session.player.length, session.player.position
        if self._zoomed is None:
            # A camera's axis grows in steps, so that its numbers stay still long enough to read.
            return 0, math.ceil((length + 1) / 300) * 300 if session.live else max(length - 1, 1)
        first, last = self._zoomed
        if not first <= position <= last and session.playing:
            start = max(position - (last - first) * (session.player.direction < 0), 0)
            self._zoomed = start, start + last - first
        return self._zoomed

    def _refresh(self) -> None:
        """While playing, the plots take turns, so that no frame waits for all of them."""
        if not self._current.is_open:
            return
        session = self._current.session
        self._owed = PLOTS
        if not session.playing:
            while self._owed:
                self._take_turn()
        elif not self._pause.isActive():
            self._take_turn()

    def _take_turn(self) -> None:
        if not (self._owed and self._current.is_open):
            return
        self._owed -= 1
        self._turn = number = (self._turn + 1) % PLOTS
        self._pause.start()
        session, frames = self._current.session, self._frames_in_view()
        analysis, canvas = session.analysis, self.canvases[number]
        charts = analysis.kinematics if self.tabs.currentIndex() else analysis.comparison
        self._empty.setVisible(not charts)
        self._cards[number].setVisible(number < len(charts))
        if number < len(charts):
            chart = charts[number]
            unit = f" ({chart.y_label})" if chart.y_label else ""
            self.titles[number].setText(chart.title + unit)
            self._keys[number].setText("╌ x  ─ y" if chart.lines[0].dashes else "by frame")
            canvas.draw(chart, *frames)
            canvas.playhead.setPos(session.player.position)


def _y_range(values: np.ndarray, chart: Chart) -> tuple[float, float]:
    """Rounded outwards, so that the axis changes only now and then as results come in."""
    low, high = (float(values.min()), float(values.max())) if len(values) else (0.0, 1.0)
    if chart.y_range:
        low, high = chart.y_range[0], chart.y_range[1] or high
    if high - low < 1e-9:
        return low - (chart.y_range is None), high + 1
    step = 10 ** math.floor(math.log10(high - low)) / 2
    return math.floor(low / step) * step, math.ceil(high / step) * step
