"""The commands that a job needs, in the order in which it needs them."""

from PySide6.QtCore import QEvent, QSize, Qt, QTimer
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QSizePolicy, QToolBar, QToolButton, QWidget

from gui.actions import Actions
from gui.icons import icon

GROUPS = (
    ("Open", "Save"),
    ("Target", "Find", "Track All", "Refine"),
    ("Scale", "Plane", "Axes", "Steady"),
    ("Zone", "Distance", "Angle", "Mass"),
    ("Paths", "Heat Map", "Show"),
    ("Export",),
)
WORKSPACES = ("Measure", "Compare")
BUTTON_WIDTH, SEPARATOR_WIDTH = 44, 8


class Toolbar(QToolBar):
    def __init__(self, actions: Actions) -> None:
        super().__init__("Tools", movable=False, iconSize=QSize(20, 20))
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.PreventContextMenu)
        for group in GROUPS:
            self.addActions([actions.by_short_name[name] for name in group])
            if group is not GROUPS[-1]:
                self.addSeparator()
        gap = QWidget()
        gap.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        self.addWidget(gap)
        self.addActions([actions.by_short_name[name] for name in WORKSPACES])
        for button in self.findChildren(QToolButton):
            button.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
            button.setMinimumWidth(BUTTON_WIDTH)
        self._restyle()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.PaletteChange:
            self._restyle()
        elif event.type() == QEvent.Type.FontChange:
            QTimer.singleShot(0, self, self._fit)  # by when the buttons have the new font too

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit()

    def _fit(self) -> None:
        """The buttons lose their text rather than go out of sight."""
        metrics, style = self.fontMetrics(), Qt.ToolButtonStyle
        texts = [action.iconText() for action in self.actions() if action.text()]
        widths = (max(metrics.horizontalAdvance(text) + 8, BUTTON_WIDTH) for text in texts)
        fits = sum(widths) + SEPARATOR_WIDTH * len(GROUPS) <= self.width()
        self.setToolButtonStyle(style.ToolButtonTextUnderIcon if fits else style.ToolButtonIconOnly)

    def _restyle(self) -> None:
        for action in self.actions():
            if action.text():
                action.setIcon(icon(action.iconText()))
