"""The parts of the window that commands act on. It knows of neither the menus nor the window."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QTabWidget, QWidget

from gui.current import CurrentSession
from gui.panels.measure import Measure
from gui.panels.targets import Targets
from gui.picture.tools import Tool
from gui.picture.view import Picture
from gui.plots.live import Plots
from gui.widgets import Toast

MEASURE_TAB = 2


class Views:
    def __init__(self, current: CurrentSession) -> None:
        self.picture, self.plots, self.targets = Picture(current), Plots(current), Targets(current)
        self.measure = Measure(current)
        self.side, self.tabs = QWidget(), QTabWidget()
        self.toast = Toast(self.picture)

    def start_measuring(self, tool: Tool) -> None:
        self.tabs.setCurrentIndex(MEASURE_TAB)
        self.picture.use(tool)

    def fit(self) -> None:
        self.picture.zoom_by(0)
        self.plots.zoom_by(0, 0)

    def toggle_full_screen(self) -> None:
        window = self.picture.window()
        window.setWindowState(window.windowState() ^ Qt.WindowState.WindowFullScreen)

    def escape(self) -> None:
        if self.picture.tool is None and self.picture.window().isFullScreen():
            self.toggle_full_screen()
        self.picture.use(None)
        self.toast.hide()
