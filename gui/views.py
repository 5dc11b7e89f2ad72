"""The parts of the window that commands act on. It knows of neither the menus nor the window.

There are two workspaces. Measure has the results beside the picture. Compare has the trackers'
plots under it, and their scores, the inspector and the settings at the side.
"""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSplitter, QTabWidget, QVBoxLayout, QWidget

from gui.current import CurrentSession
from gui.panels.camera import CameraNotice
from gui.panels.inspector import Inspector
from gui.panels.results import ResultsPanel
from gui.panels.settings_form import SettingsForm
from gui.panels.targets import MOST_IN_ROW, Targets
from gui.panels.trackers import Trackers
from gui.picture.tools import Tool
from gui.picture.view import Picture
from gui.plots.comparison import ComparisonPlots
from gui.plots.zoom import Zoom
from gui.widgets import Toast, follow_font, scrolling

COMPARISON_HEIGHT, SIDE_WIDTH = 165, 320
STAGE_SHARES = 0.42, 0.56  # of the window's width, for an upright picture and a wide one


class Views:
    def __init__(self, current: CurrentSession) -> None:
        self._current = current
        self.comparing = False
        self._compared = False  # whether there was anything to compare, at the last edit
        self._plots_shown = self._side_shown = True
        self.listing = self._many = False  # the list is on show; the targets need it
        self.picture, self.targets, self.zoom = Picture(current), Targets(current), Zoom(current)
        self.toast, self.camera = Toast(self.picture), CameraNotice(current)
        self.results, self.comparison = (
            ResultsPanel(current, self.zoom),
            ComparisonPlots(current, self.zoom),
        )
        self.trackers, self.inspector = Trackers(current), Inspector(current)
        self.settings = SettingsForm(current)
        self.side, self.tabs = QWidget(), QTabWidget()
        stage = QWidget()
        layout = QVBoxLayout(stage)
        layout.setSpacing(0)
        layout.setContentsMargins(0, 0, 0, 0)
        for widget in (self.targets.row, self.camera, self.picture):
            layout.addWidget(widget, stretch=widget is self.picture)
        self._rows = _split(Qt.Orientation.Vertical, stage, self.comparison)
        self.workspace = _split(
            Qt.Orientation.Horizontal, self.targets, self._rows, self.results, self.side
        )
        self.workspace.setStretchFactor(0, 0)
        self._fill_side()
        self._show()
        self.targets.widened.connect(self._share_room)
        current.opened.connect(self._on_opened)
        current.edited.connect(self._follow_document)

    def compare(self, comparing: bool) -> None:
        if comparing != self.comparing:
            self.comparing = comparing
            self._show()
            self._share_room()

    def show_plots(self, shown: bool) -> None:
        self._plots_shown = shown
        self._show()

    def show_side(self, shown: bool) -> None:
        self._side_shown = shown
        self._show()

    def show_list(self, shown: bool) -> None:
        self.listing = shown
        if not shown:
            self.targets.filter.clear()  # or the row would lack targets, with no sign of why
        self._show()
        self._share_room()

    def filter_targets(self) -> None:
        if not self.listing:
            self.show_list(True)
        self.targets.filter.setFocus()
        self.targets.filter.selectAll()

    def start_measuring(self, tool: Tool) -> None:
        self.compare(False)
        self.picture.use(tool)

    def fit(self) -> None:
        self.picture.zoom_by(0)
        self.zoom.zoom_by(0, 0)

    def toggle_full_screen(self) -> None:
        window = self.picture.window()
        window.setWindowState(window.windowState() ^ Qt.WindowState.WindowFullScreen)

    def escape(self) -> None:
        """It puts down a tool, or else stops tracking, or else leaves the full screen."""
        session = self._current.session
        if self.picture.tool is None:
            if session.pending()[1] or session.player.direction < 0:
                session.suspend()
            elif self.picture.window().isFullScreen():
                self.toggle_full_screen()
            elif not session.live:
                session.pause()
        self.picture.use(None)
        self.toast.hide()

    def _fill_side(self) -> None:
        self.tabs.addTab(scrolling(self.inspector), "Inspector")
        self.tabs.addTab(scrolling(self.settings), "Settings")
        self.tabs.tabBar().setFocusPolicy(Qt.FocusPolicy.TabFocus)
        side = self.side
        follow_font(side, lambda: side.setMinimumWidth(side.fontMetrics().averageCharWidth() * 42))
        layout = QVBoxLayout(self.side)
        layout.setSpacing(10)
        layout.setContentsMargins(4, 6, 8, 4)
        layout.addWidget(self.trackers)
        layout.addWidget(self.tabs, stretch=1)

    def _show(self) -> None:
        shown = {
            self.targets: self.listing,
            self.targets.row: not self.listing,
            self.results: not self.comparing and self._plots_shown,
            self.comparison: self.comparing and self._plots_shown,
            self.side: self.comparing and self._side_shown,
        }
        for widget in sorted(shown, key=shown.__getitem__):  # hide first, or the window would widen
            widget.setVisible(shown[widget])

    def _share_room(self) -> None:
        if not self._current.is_open:
            return
        window, (across, down) = self.workspace.window(), self._current.session.project.size
        listed = self.targets.sizeHint().width() * self.listing
        width = window.width() - listed
        side = max(SIDE_WIDTH, self.side.minimumWidth())
        stage = width - side if self.comparing else round(width * STAGE_SHARES[across > down])
        self.workspace.setSizes([listed, stage, width - stage, width - stage])
        self._rows.setSizes([window.height() - 140 - COMPARISON_HEIGHT, COMPARISON_HEIGHT])

    def _on_opened(self) -> None:
        self._compared = self.comparing = self._has_comparison()
        self._many = self._has_many()
        self.show_list(self._many)

    def _follow_document(self) -> None:
        """The list appears when the row is too short, and Compare when a truth is loaded."""
        if self._has_many() != self._many:
            self._many = not self._many
            self.show_list(self._many)
        compared, self._compared = self._compared, self._has_comparison()
        if self._compared and not compared:
            self.compare(True)

    def _has_many(self) -> bool:
        names = [target.name for target in self._current.session.document.targets]
        return len(names) > MOST_IN_ROW or sum(map(len, names)) > 10 * MOST_IN_ROW

    def _has_comparison(self) -> bool:
        document = self._current.session.document
        return len(document.trackers) > 1 or any(target.truth for target in document.targets)


def _split(orientation: Qt.Orientation, *widgets: QWidget) -> QSplitter:
    """The side panel and the plots under the picture keep their size as the window's changes."""
    splitter = QSplitter(orientation, childrenCollapsible=False)
    for place, widget in enumerate(widgets):
        splitter.addWidget(widget)
        splitter.setStretchFactor(place, widget is not widgets[-1])
    return splitter
