"""A table that asks only for the cells in view, so that any number of rows costs the same."""

from collections.abc import Callable, Sequence
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QHeaderView, QTableView

from gui.widgets import follow_font

Index = QModelIndex | QPersistentModelIndex
Data = Qt.ItemDataRole
_LEFT, _RIGHT = (
    int(side | Qt.AlignmentFlag.AlignVCenter)
    for side in (Qt.AlignmentFlag.AlignLeft, Qt.AlignmentFlag.AlignRight)
)
_TEXT, _ALIGNMENT, _SWATCH, _TINT = map(
    int, (Data.DisplayRole, Data.TextAlignmentRole, Data.DecorationRole, Data.BackgroundRole)
)
_ROOT = QModelIndex()


class Cells(QAbstractTableModel):
    def __init__(self, sheet: "Sheet") -> None:
        super().__init__(sheet)
        self.headings: Sequence[str] = ()
        self.rows = 0
        self.text: Callable[[int, int], str] = lambda row, column: ""
        self.swatch: Callable[[int], QColor | None] = lambda row: None
        self.tint: Callable[[int], QColor | None] = lambda row: None

    def rowCount(self, parent: Index = _ROOT) -> int:
        return self.rows

    def columnCount(self, parent: Index = _ROOT) -> int:
        return len(self.headings)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _TEXT) -> Any:
        if orientation == Qt.Orientation.Vertical:
            return None
        if role == _TEXT:
            return self.headings[section]
        return (_RIGHT if section else _LEFT) if role == _ALIGNMENT else None

    def data(self, index: Index, role: int = _TEXT) -> Any:
        if role == _TEXT:
            return self.text(index.row(), index.column())
        if role == _ALIGNMENT:
            return _RIGHT if index.column() else _LEFT
        if role == _SWATCH and not index.column():
            return self.swatch(index.row())
        return self.tint(index.row()) if role == _TINT else None


class Sheet(QTableView):
    """It has no selection of its own: Qt would look at every selected cell on each repaint."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.cells = Cells(self)
        self.setModel(self.cells)
        self.setAccessibleName(name)
        self.setSelectionMode(QTableView.SelectionMode.NoSelection)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setFrameShape(QTableView.Shape.NoFrame)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.verticalHeader().hide()
        self.verticalHeader().setMinimumSectionSize(1)
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.horizontalHeader().setSectionsClickable(False)
        follow_font(self, self._fit)

    @property
    def row_height(self) -> int:
        return self.fontMetrics().height() + 4

    def fill(self, headings: Sequence[str], rows: int, text: Callable[[int, int], str]) -> None:
        """The first column is as wide as its first rows need, and the rest suit their headings."""
        cells, metrics = self.cells, self.fontMetrics()
        if list(headings) == list(cells.headings) and rows >= cells.rows:
            cells.text = text
            if rows > cells.rows:  # as results come in, the view keeps its place
                cells.beginInsertRows(_ROOT, cells.rows, rows - 1)
                cells.rows = rows
                cells.endInsertRows()
        else:
            cells.beginResetModel()
            cells.headings, cells.rows, cells.text = headings, rows, text
            cells.endResetModel()
        for column, heading in enumerate(headings):
            firsts = [] if column else [text(row, 0) for row in range(min(rows, 50))]
            widest = max(
                map(metrics.horizontalAdvance, ["−0,000.0", *heading.split("\n"), *firsts])
            )
            self.setColumnWidth(column, min(widest + 16, 300))
        self.viewport().update()

    def _fit(self) -> None:
        self.verticalHeader().setDefaultSectionSize(self.row_height)
        self.fill(self.cells.headings, self.cells.rows, self.cells.text)

    def texts(self) -> list[list[str]]:
        cells, columns = self.cells, range(len(self.cells.headings))
        return [[cells.text(row, column) for column in columns] for row in range(cells.rows)]
