"""The targets, in a row above the picture."""

from PySide6.QtCore import QSignalBlocker, QSize, Qt
from PySide6.QtGui import QColor, QResizeEvent
from PySide6.QtWidgets import QColorDialog, QListWidget, QListWidgetItem

from gui.current import CurrentSession
from gui.theme import swatch


class Targets(QListWidget):
    def __init__(self, current: CurrentSession) -> None:
        super().__init__()
        self._current = current
        self._shown: list[tuple[str, str]] = []
        self.setToolTip("Double-click a target to rename it, or right-click it for more.")
        self.setAccessibleName("Targets")
        self.setFlow(QListWidget.Flow.LeftToRight)
        self.setFrameShape(QListWidget.Shape.NoFrame)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setWrapping(True)
        self.setResizeMode(QListWidget.ResizeMode.Adjust)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        self._row_height = self.fontMetrics().height() + 10
        self.setFixedHeight(self._row_height)
        self.setStyleSheet(
            "Targets { background: transparent; } Targets::item { padding-left: 4px; } "
            "Targets::item:selected { background: #55808890; color: palette(text); }"
        )
        self.currentTextChanged.connect(lambda name: current.session.select(name))
        self.itemChanged.connect(self._on_renamed)
        current.edited.connect(self._refresh)

    def rename(self) -> None:
        self.editItem(self.currentItem())

    def choose_colour(self) -> None:
        name, old = self._shown[self.currentRow()]
        if (colour := QColorDialog.getColor(QColor(old), self, "Colour")).isValid():
            self._current.chooser.set_colour(name, colour.name())

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit_rows()

    def _fit_rows(self) -> None:
        """One row, or two if they do not fit; any more are scrolled to."""
        needed = sum(self.item(place).sizeHint().width() for place in range(self.count()))
        room = self.width() - self.verticalScrollBar().sizeHint().width()
        self.setFixedHeight(self._row_height * (1 + (needed >= room)))

    def _on_renamed(self, item: QListWidgetItem) -> None:
        self._shown = []  # so that a name that is refused is put back
        self._current.attempt(self._current.editor.rename_target, item.text())

    def _refresh(self) -> None:
        session = self._current.session
        colours = session.document.colours
        shown = list(colours.items())
        with QSignalBlocker(self):
            if shown != self._shown:
                self._shown = shown
                self.clear()
                for name, colour in shown:
                    item = QListWidgetItem(swatch(colour), name, self)
                    width = min(max(self.fontMetrics().horizontalAdvance(name), 44), 160)
                    item.setSizeHint(QSize(width + 42, self._row_height))
                    item.setFlags(item.flags() | Qt.ItemFlag.ItemIsEditable)
                self._fit_rows()
            if session.target:
                self.setCurrentRow(list(colours).index(session.target.name))
