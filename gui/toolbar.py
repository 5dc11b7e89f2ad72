"""The commands that a job needs, in the order in which it needs them."""

from PySide6.QtCore import QEvent, QSize, Qt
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


class Toolbar(QToolBar):
    def __init__(self, actions: Actions) -> None:
        super().__init__("Tools", movable=False, iconSize=QSize(20, 20))
        self.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextUnderIcon)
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
            button.setMinimumWidth(48)
        self._restyle()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.PaletteChange:
            self._restyle()

    def _restyle(self) -> None:
        for action in self.actions():
            if action.text():
                action.setIcon(icon(action.iconText()))
