"""The targets: a few as a row above the picture, and many as a list beside it."""

import re

from PySide6.QtCore import (
    QItemSelectionModel,
    QModelIndex,
    QSize,
    QSortFilterProxyModel,
    Qt,
    Signal,
)
from PySide6.QtGui import QAction, QColor, QResizeEvent, QStandardItem, QStandardItemModel
from PySide6.QtWidgets import (
    QAbstractItemView,
    QColorDialog,
    QHeaderView,
    QInputDialog,
    QLineEdit,
    QListView,
    QTreeView,
    QVBoxLayout,
    QWidget,
)

from gui.current import CurrentSession
from gui.theme import swatch
from gui.widgets import follow_font, note
from tracker.project.document import Target
from tracker.session.overview import Overview

MOST_IN_ROW = 6
COLUMNS = {
    "Name": "Double-click a name to change it, or right-click for more.",
    "Class": "What kind of thing it is, for a data set",
    "Video": "What the exported video does with it",
    "Doubtful": "Frames that are occluded or lost, and that nobody has marked",
}
NAME, CLASS, VIDEO, DOUBTFUL = range(len(COLUMNS))
SORT_KEY, FILTERED_TEXT = Qt.ItemDataRole.UserRole, Qt.ItemDataRole.UserRole + 1
_SELECT_ROW = (
    QItemSelectionModel.SelectionFlag.ClearAndSelect | QItemSelectionModel.SelectionFlag.Rows
)

Cell = tuple[str, str | int]  # what is shown, and what it is sorted by
Row = tuple[str, list[Cell]]  # a target's colour and cells
_NO_ROW: Row = "", [("", 1)] * len(COLUMNS)  # unlike any real one


class Targets(QWidget):
    """This is the list. `row` is a second view of it, for the layout to show in its place.

    The cells are Qt's own items: a model in Python would wait for the interpreter on each cell.
    """

    widened = Signal()  # or narrowed: its `sizeHint` has changed

    def __init__(self, current: CurrentSession) -> None:
        super().__init__()
        self._current = current
        self._rows: list[Row] = []
        self._overview: Overview | None = None
        self._updating = False
        self._model = QStandardItemModel(0, len(COLUMNS), self)
        self._sorted = QSortFilterProxyModel(self, sortRole=SORT_KEY, filterRole=FILTERED_TEXT)
        self._sorted.setFilterCaseSensitivity(Qt.CaseSensitivity.CaseInsensitive)
        self._sorted.setSourceModel(self._model)
        self.table, self.row, self.count = QTreeView(), QListView(), note()
        self.filter = QLineEdit(placeholderText="Filter by name or class", clearButtonEnabled=True)
        # Or it would get the keyboard whenever nothing else has it, and swallow the shortcuts.
        self.filter.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.filter.returnPressed.connect(self.table.setFocus)
        self._set_up_views()
        layout = QVBoxLayout(self)
        layout.setContentsMargins(4, 4, 0, 2)
        layout.setSpacing(3)
        for widget in (self.filter, self.table, self.count):
            layout.addWidget(widget)
        self.filter.textChanged.connect(self._on_filtered)
        self.table.selectionModel().currentRowChanged.connect(self._on_chosen)
        self._model.itemChanged.connect(self._on_renamed)
        current.opened.connect(self._on_opened)
        current.edited.connect(self._refresh)
        current.changed.connect(self._show_results)
        follow_font(self, self._fit)

    def addAction(self, action: QAction) -> None:  # type: ignore[override]
        """It is offered on a right click."""
        for view in (self.table, self.row):
            view.addAction(action)

    def names(self) -> list[str]:
        """In the order on show, without those that the filter leaves out."""
        return [self._name_at(self._sorted.index(n, NAME)) for n in range(self._sorted.rowCount())]

    def chosen(self) -> list[str]:
        """The selected target, with any others that are highlighted along with it."""
        target = self._current.session.target
        names = [self._name_at(index) for index in self.table.selectionModel().selectedRows()]
        return names if target is None or target.name in names else [target.name]

    def rename(self) -> None:
        if not self.table.currentIndex().isValid():
            self.filter.clear()
        view = self.table if self.isVisible() else self.row
        view.edit(view.currentIndex().siblingAtColumn(NAME))

    def choose_colour(self) -> None:
        session = self._current.session
        assert session.target
        old = QColor(session.document.colours[session.target.name])
        if (colour := QColorDialog.getColor(old, self, "Colour")).isValid():
            self._current.measure_editor.set_colour(session.target.name, colour.name())

    def choose_class(self) -> None:
        session, names = self._current.session, self.chosen()
        assert session.target
        classes = ["", *sorted({each.label for each in session.document.targets if each.label})]
        whose = f"these {len(names):,} targets" if names[1:] else "this target"
        question = f"What is the class of {whose}, such as person or car?"
        now = classes.index(session.target.label or "")
        text, accepted = QInputDialog.getItem(self.window(), "Class", question, classes, now)
        if accepted:
            self._current.editor.change_targets("Change Class", names, label=text.strip() or None)

    def _set_up_views(self) -> None:
        table, row = self.table, self.row
        for column, (title, tip) in enumerate(COLUMNS.items()):
            self._model.setHorizontalHeaderItem(column, heading := _item(column))
            heading.setText(title)
            heading.setToolTip(tip)
        for view in (table, row):
            view.setModel(self._sorted)
            view.setAccessibleName("Targets")
            view.setFrameShape(QAbstractItemView.Shape.NoFrame)
            view.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
            view.setSelectionMode(QAbstractItemView.SelectionMode.ExtendedSelection)
            view.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
            view.setEditTriggers(QAbstractItemView.EditTrigger.DoubleClicked)
        table.setRootIsDecorated(False)
        table.setUniformRowHeights(True)
        table.setSortingEnabled(True)
        table.header().setStretchLastSection(False)
        table.header().setSectionsMovable(False)
        table.header().setSortIndicatorClearable(True)
        table.header().setSectionResizeMode(NAME, QHeaderView.ResizeMode.Stretch)
        row.setSelectionModel(table.selectionModel())
        row.setToolTip(COLUMNS["Name"])
        row.setFlow(QListView.Flow.LeftToRight)
        row.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        row.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        row.setStyleSheet(
            "QListView { background: transparent; } "
            "QListView::item { padding: 5px 14px 5px 4px; } "
            "QListView::item:selected { background: #55808890; color: palette(text); }"
        )

    def sizeHint(self) -> QSize:
        columns = (n for n in range(NAME + 1, len(COLUMNS)) if not self.table.isColumnHidden(n))
        names = self.fontMetrics().horizontalAdvance("Target 000") + 60
        return QSize(names + sum(map(self.table.columnWidth, columns)), 0)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.table.scrollTo(self.table.currentIndex())

    def _fit(self) -> None:
        metrics = self.fontMetrics()
        self.row.setFont(self.font())  # a style sheet keeps it from following by itself
        self.row.setFixedHeight(metrics.height() + 10)
        for column, longest in ((CLASS, "pedestrian"), (VIDEO, "followed"), (DOUBTFUL, "Doubtful")):
            self.table.setColumnWidth(column, metrics.horizontalAdvance(longest) + 14)
        self.widened.emit()

    def _name_at(self, index: QModelIndex) -> str:
        return self._rows[self._sorted.mapToSource(index).row()][1][NAME][0]

    def _on_opened(self) -> None:
        self._model.setRowCount(0)
        self._rows = []
        self.filter.clear()
        self.table.sortByColumn(-1, Qt.SortOrder.AscendingOrder)

    def _on_filtered(self, text: str) -> None:
        self._updating = True
        self._sorted.setFilterFixedString(text.strip())
        self._updating = False
        if self._rows:
            self._refresh()

    def _on_chosen(self, index: QModelIndex) -> None:
        if index.isValid() and not self._updating:
            self._current.session.select(self._name_at(index))

    def _on_renamed(self, item: QStandardItem) -> None:
        if not self._updating:
            typed, name = item.text(), self._rows[item.row()][1][NAME][0]
            self._updating = True
            item.setText(name)  # the document says what is shown, and may refuse the new name
            self._updating = False
            self._current.session.select(name)
            self._current.attempt(self._current.editor.rename_target, typed)

    def _show_results(self) -> None:
        if self.isVisible() and self._current.session.overview is not self._overview:
            self._refresh(reveal=False)

    def _refresh(self, reveal: bool = True) -> None:
        session = self._current.session
        document, self._overview = session.document, session.overview
        rows = [(document.colours[t.name], _cells(t, self._overview)) for t in document.targets]
        self._updating = True
        self._put(rows)
        if reveal and session.target:
            place = next(n for n, each in enumerate(document.targets) if each is session.target)
            index = self._sorted.mapFromSource(self._model.index(place, NAME))
            now, selection = self.table.currentIndex(), self.table.selectionModel()
            if index.row() != now.row() or not selection.hasSelection():
                selection.setCurrentIndex(index, _SELECT_ROW)
        self._updating = False
        for column in (CLASS, VIDEO):
            empty = not any(cells[column][0] for _, cells in rows)
            if empty != self.table.isColumnHidden(column):
                self.table.setColumnHidden(column, empty)
                self.widened.emit()
        shown = self._sorted.rowCount()
        of = f"{shown:,} of " if shown < len(rows) else ""
        doubtful = sum(map(bool, self._overview.doubts.values()))
        self.count.setText(f"{of}{len(rows):,} targets, {doubtful:,} doubtful")

    def _put(self, rows: list[Row]) -> None:
        """Only what has changed, so that the selection and an open editor are left alone."""
        model, names = self._model, {cells[NAME] for _, cells in rows}
        if len(rows) < len(self._rows):
            for place in reversed(range(len(self._rows))):
                if len(rows) < len(self._rows) and self._rows[place][1][NAME] not in names:
                    model.removeRow(place)
                    del self._rows[place]
        before, self._rows = self._rows, rows
        for place in range(len(rows)):
            if place >= len(before):
                items = [_item(n) for n in range(len(COLUMNS))]
                _fill(items, rows[place], _NO_ROW)
                model.appendRow(items)
            elif rows[place] != before[place]:
                _fill(
                    [model.item(place, n) for n in range(len(COLUMNS))], rows[place], before[place]
                )


def _cells(target: Target, overview: Overview) -> list[Cell]:
    video = ", ".join(["blurred"] * target.blurred + ["followed"] * target.followed)
    texts = target.name, target.label or "", video
    doubtful = sum(map(len, overview.doubts.get(target.name, ())))
    # Zeros in front put Target 2 before Target 10, and a minus puts the largest count first.
    return [
        *((text, re.sub(r"\d+", lambda n: n[0].zfill(12), text.casefold())) for text in texts),
        (f"{doubtful:,}" if doubtful else "", -doubtful),
    ]


def _item(column: int) -> QStandardItem:
    item = QStandardItem()
    item.setEditable(column == NAME)
    if column == DOUBTFUL:
        item.setTextAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
    return item


def _fill(items: list[QStandardItem], row: Row, before: Row) -> None:
    """Each change makes the list sort and filter again, so equal cells are passed over."""
    colour, cells = row
    for item, cell, old in zip(items, cells, before[1], strict=True):
        if cell != old:
            item.setText(cell[0])
            item.setData(cell[1], SORT_KEY)
    if colour != before[0]:
        items[NAME].setIcon(swatch(colour))
    items[NAME].setData("\n".join(text for text, _ in cells[:DOUBTFUL]), FILTERED_TEXT)
