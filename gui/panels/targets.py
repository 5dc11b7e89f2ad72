"""The list of targets."""

from PySide6.QtCore import QSignalBlocker, QSize, Qt
from PySide6.QtWidgets import QHBoxLayout, QListWidget, QListWidgetItem, QVBoxLayout, QWidget

from gui.current import CurrentSession
from gui.widgets import heading

FEWEST_ROWS, MOST_ROWS = 1, 3


class Targets(QWidget):
    def __init__(self, current: CurrentSession) -> None:
        super().__init__()
        self._current = current
        self.names = QListWidget()
        self.names.setToolTip("Double-click a target to rename it.")
        self.names.setFrameShape(QListWidget.Shape.NoFrame)
        self.names.setAccessibleName("Targets")
        self.names.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.names.currentTextChanged.connect(lambda name: current.session.select(name))
        self.names.itemChanged.connect(self._on_renamed)
        self.header = QHBoxLayout()
        self.header.addWidget(heading("Targets"), stretch=1)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(4)
        layout.addLayout(self.header)
        layout.addWidget(self.names)
        current.edited.connect(self._refresh)

    def rename(self) -> None:
        self.names.editItem(self.names.currentItem())

    def _on_renamed(self, item: QListWidgetItem) -> None:
        self._current.attempt(self._current.editor.rename_target, item.text())

    def _refresh(self) -> None:
        session, view = self._current.session, self.names
        names = [target.name for target in session.document.targets]
        row = view.fontMetrics().height() + 6
        with QSignalBlocker(view):
            if names != [view.item(place).text() for place in range(view.count())]:
                view.clear()
                for name in names:
                    item = QListWidgetItem(name, view)
                    item.setSizeHint(QSize(0, row))
                    item.setFlags(item.flags() | Qt.ItemFlag.ItemIsEditable)
            if session.target:
                view.setCurrentRow(names.index(session.target.name))
        view.setFixedHeight(row * min(max(len(names), FEWEST_ROWS), MOST_ROWS))
