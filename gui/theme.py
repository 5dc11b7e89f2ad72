"""The light and dark looks, the logo, and swatches."""

from functools import cache

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QIcon, QPainter, QPalette, QPen, QPixmap
from PySide6.QtWidgets import QApplication

from tracker.charts.palette import colour_of

Role = QPalette.ColorRole
APPEARANCES = ("System", "Light", "Dark")
TEXT_SIZES = (100, 125, 150, 175)  # percent of the system's
STAGE = QColor("#141618")  # behind the picture, in both looks

_COLOURS = {  # light, dark
    Role.Window: ("#f2f3f5", "#24272b"),
    Role.Base: ("#ffffff", "#1a1c1f"),
    Role.AlternateBase: ("#f7f8fa", "#202327"),
    Role.Button: ("#f7f8fa", "#33373d"),
    Role.ToolTipBase: ("#ffffff", "#33373d"),
    Role.Light: ("#ffffff", "#454a52"),
    Role.Midlight: ("#e4e6ea", "#3a3f46"),
    Role.Mid: ("#c9cdd3", "#474c54"),
    Role.Dark: ("#9aa0a8", "#121416"),
    Role.PlaceholderText: ("#5f6670", "#9da4ae"),
    Role.Highlight: ("#1f6fc5", "#3d8bdf"),
    Role.Accent: ("#1f6fc5", "#3d8bdf"),
    Role.Link: ("#1f6fc5", "#7ab4f2"),
    Role.HighlightedText: ("#ffffff", "#ffffff"),
}
_TEXT_ROLES = (Role.WindowText, Role.Text, Role.ButtonText, Role.ToolTipText)
_TEXT, _DISABLED_TEXT = ("#1c1f23", "#e6e8eb"), ("#a2a7af", "#666c75")


def apply_appearance(appearance: str) -> None:
    schemes = {"Light": Qt.ColorScheme.Light, "Dark": Qt.ColorScheme.Dark}
    hints = QApplication.styleHints()
    hints.setColorScheme(schemes.get(appearance, Qt.ColorScheme.Unknown))
    dark = schemes.get(appearance, hints.colorScheme()) == Qt.ColorScheme.Dark
    if QApplication.style().name() != "fusion":
        QApplication.setStyle("Fusion")
    palette = QPalette(QColor(_COLOURS[Role.Button][dark]), QColor(_COLOURS[Role.Window][dark]))
    for role, pair in _COLOURS.items():
        palette.setColor(role, QColor(pair[dark]))
    for role in _TEXT_ROLES:
        palette.setColor(role, QColor(_TEXT[dark]))
        palette.setColor(QPalette.ColorGroup.Disabled, role, QColor(_DISABLED_TEXT[dark]))
    QApplication.setPalette(palette)


def apply_text_size(percent: int) -> None:
    font = QFont(_system_font())
    font.setPointSizeF(font.pointSizeF() * percent / 100)
    if font != QApplication.font():
        QApplication.setFont(font)


@cache
def _system_font() -> QFont:
    return QApplication.font()


@cache
def swatch(colour: str) -> QIcon:
    pixmap, painter = blank_icon(QColor(colour))
    with painter:
        painter.drawRoundedRect(QRectF(2, 2, 12, 12), 3, 3)
    icon = QIcon(pixmap)
    icon.addPixmap(pixmap, QIcon.Mode.Selected)  # which would otherwise be tinted
    return icon


def logo() -> QIcon:
    pixmap, painter = blank_icon(STAGE)
    with painter:
        painter.drawRoundedRect(QRectF(0, 0, 16, 16), 3.5, 3.5)
        painter.setBrush(QColor(colour_of("l1")))
        for x, y in ((2.4, 13.4), (4.3, 11), (6.7, 8.9), (9.5, 6.9)):
            painter.drawEllipse(QPointF(x, y), 0.75, 0.75)
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.setPen(QPen(QColor(colour_of("sparse")), 1.1))
        painter.drawRoundedRect(QRectF(5.5, 2.9, 8, 8), 0.6, 0.6)
    return QIcon(pixmap)


def blank_icon(colour: QColor) -> tuple[QPixmap, QPainter]:
    """With a painter on a 16×16 grid, ready to fill in `colour`."""
    pixmap = QPixmap(128, 128)
    pixmap.fill(Qt.GlobalColor.transparent)
    painter = QPainter(pixmap)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.scale(8, 8)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(colour)
    return pixmap, painter
