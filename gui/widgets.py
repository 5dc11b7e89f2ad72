"""Small pieces that several views use. People's own text is never taken for markup."""

import math
import textwrap
from collections.abc import Callable, Mapping

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QEvent, QObject, QSignalBlocker, Qt, QTimer
from PySide6.QtGui import QAction, QFont, QImage, QMouseEvent, QPalette, QWheelEvent
from PySide6.QtWidgets import (
    QApplication,
    QDoubleSpinBox,
    QFrame,
    QInputDialog,
    QLabel,
    QMenu,
    QMessageBox,
    QScrollArea,
    QToolButton,
    QWidget,
)

from tracker.errors import InputError

Role = QMessageBox.ButtonRole
LONGEST_DETAIL = 600


class _FontWatcher(QObject):
    def __init__(self, widget: QWidget, fit: Callable[[], object]) -> None:
        super().__init__(widget)
        self._fit = fit
        widget.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.FontChange:
            self._fit()
        return False


def follow_font(widget: QWidget, fit: Callable[[], object]) -> None:
    """Call `fit` now and whenever the size of text changes, to set sizes that depend on it."""
    _FontWatcher(widget, fit)
    fit()


def plain_label(text: str = "") -> QLabel:
    return QLabel(text, textFormat=Qt.TextFormat.PlainText)


def note(text: str = "") -> QLabel:
    """Quiet text that explains."""
    label = plain_label(text)
    label.setWordWrap(True)
    label.setForegroundRole(QPalette.ColorRole.PlaceholderText)
    return label


def heading(text: str, scale: float = 1.0) -> QLabel:
    label = plain_label(text)
    font = QFont()  # what is not set here follows the application's font
    font.setBold(True)
    if scale != 1:
        font.setPointSizeF(QApplication.font().pointSizeF() * scale)
    label.setFont(font)
    return label


def button_for(action: QAction) -> QToolButton:
    button = QToolButton()
    button.setDefaultAction(action)
    button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    return button


def flat_button(text: str, tip: str) -> QToolButton:
    button = QToolButton(autoRaise=True)
    button.setText(text)
    button.setToolTip(tip)
    button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    return button


def menu_button(text: str, tip: str, fill: Callable[[QMenu], object]) -> QToolButton:
    """Its menu is filled each time that it opens."""
    button = flat_button(text, tip)
    menu = QMenu(button)

    def refill() -> None:
        for within in menu.findChildren(QMenu):
            within.deleteLater()
        menu.clear()
        fill(menu)

    menu.aboutToShow.connect(refill)
    button.setMenu(menu)
    button.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
    return button


def menu_text(text: str) -> str:
    return text.replace("&", "&&")


def scrolling(page: QWidget) -> QScrollArea:
    scroller = QScrollArea(widgetResizable=True)
    scroller.setFrameShape(QFrame.Shape.NoFrame)
    scroller.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    scroller.setWidget(page)
    return scroller


def decimals_for(size: float) -> int:
    """Those that give a number of this size four figures."""
    return min(max(3 - math.floor(math.log10(abs(size))), 0), 12) if 0 < abs(size) < math.inf else 0


def figure(value: float) -> str:
    return number(value, decimals_for(value))


def number(value: float, decimals: int) -> str:
    return f"{value:z,.{decimals}f}".replace("-", "−") if math.isfinite(value) else "–"


def image_of(pixels: NDArray[np.uint8]) -> QImage:
    """A view of a contiguous BGR or grey array, which the caller must keep alive."""
    kind = QImage.Format.Format_BGR888 if pixels.ndim == 3 else QImage.Format.Format_Grayscale8
    return QImage(pixels.data, pixels.shape[1], pixels.shape[0], pixels.strides[0], kind)


def ask(parent: QWidget, text: str, detail: str, answers: Mapping[str, Role]) -> str | None:
    """The answer that was chosen, or None for the one that rejects. The first is the default."""
    box = QMessageBox(parent, text=text, informativeText=detail)
    for label in box.findChildren(QLabel):
        label.setTextFormat(Qt.TextFormat.PlainText)
    box.setWindowTitle("sparsetrack")
    box.setIcon(QMessageBox.Icon.Question if len(answers) > 1 else QMessageBox.Icon.Warning)
    buttons = {box.addButton(answer, role): answer for answer, role in answers.items()}
    box.setDefaultButton(next(iter(buttons)))
    box.exec()
    chosen = next((text for each, text in buttons.items() if each is box.clickedButton()), None)
    box.deleteLater()
    return None if chosen is None or answers[chosen] == Role.RejectRole else chosen


def tell(parent: QWidget, text: str, detail: str) -> None:
    """For what must be read, and can be copied. A long `detail` goes in a box that scrolls."""
    box = QMessageBox(parent, text=text, textFormat=Qt.TextFormat.PlainText)
    box.setWindowTitle("sparsetrack")
    box.setIcon(QMessageBox.Icon.Information)
    box.setInformativeText(textwrap.shorten(detail, LONGEST_DETAIL, placeholder=" …"))
    box.setDetailedText(detail if len(detail) > LONGEST_DETAIL else "")
    for label in box.findChildren(QLabel):
        label.setTextFormat(Qt.TextFormat.PlainText)
        label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    box.exec()
    box.deleteLater()


def ask_value(
    parent: QWidget, title: str, question: str, use: Callable[[str], object], text: str = ""
) -> None:
    """Ask until `use` takes what is typed, or the person gives up."""
    dialog = QInputDialog(parent)
    dialog.setWindowTitle(title)
    dialog.setLabelText(question)
    dialog.setTextValue(text)
    for label in dialog.findChildren(QLabel):
        label.setTextFormat(Qt.TextFormat.PlainText)
    while dialog.exec():
        try:
            use(dialog.textValue())
            break
        except InputError as error:
            dialog.setLabelText(f"{question}\n{error}")
    dialog.deleteLater()


class NumberField(QDoubleSpinBox):
    """Reports a value once it is entered, and then gives the keyboard back to the shortcuts."""

    def __init__(self, low: float, high: float, decimals: int = 0, step: float = 1) -> None:
        super().__init__(decimals=decimals)
        self.setKeyboardTracking(False)
        self.setRange(low, high)
        self.setSingleStep(step)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.editingFinished.connect(self.clearFocus)

    def show_value(self, value: float) -> None:
        with QSignalBlocker(self):
            self.setValue(value)

    def wheelEvent(self, event: QWheelEvent) -> None:
        """Scrolling a panel must not change the field that passes under the pointer."""
        if self.hasFocus():
            super().wheelEvent(event)
        else:
            event.ignore()


class Toast(QLabel):
    """A sentence over the top of its parent, until it has been read or is clicked."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, textFormat=Qt.TextFormat.PlainText, wordWrap=True)
        self.setStyleSheet(
            "background: #fff4d6; color: #3d2e00; border: 1px solid #d9b44a; "
            "border-radius: 6px; padding: 8px 14px;"
        )
        self._parent = parent
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self.hide)
        self.hide()

    def say(self, text: str) -> None:
        self.setText(text)
        self.setFont(QApplication.font())  # a style sheet keeps it from following by itself
        metrics = self.fontMetrics()
        widest = min(self._parent.width() - 40, 90 * metrics.averageCharWidth())
        width = min(metrics.horizontalAdvance(text) + 48, widest)
        self.setGeometry((self._parent.width() - width) // 2, 44, width, self.heightForWidth(width))
        self.show()
        self.raise_()
        self._timer.start(3000 + 60 * len(text))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.hide()
