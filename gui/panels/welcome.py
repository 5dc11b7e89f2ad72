"""What an empty window shows."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QHBoxLayout, QLabel, QPushButton, QVBoxLayout, QWidget

from gui.theme import logo
from gui.widgets import heading, note, plain_label

BUTTONS = ("Open Video…", "Open Folder…", "Open Camera…", "Play the Demo")
STEPS = (
    "1.  Open a video, a folder of images, a benchmark sequence or a camera, or drop one here.\n"
    "2.  Drag a box around the thing to follow, and press Space.\n"
    "3.  Move the box wherever it slips, set a scale, and read or export the plots."
)


class Welcome(QWidget):
    def __init__(self, actions: list[QAction]) -> None:
        super().__init__()
        emblem = QLabel()
        emblem.setPixmap(logo().pixmap(72, 72))
        tagline = note("Follow a target through video")
        tagline.setWordWrap(False)
        buttons = QHBoxLayout()
        buttons.addStretch()
        for text, action in zip(BUTTONS, actions, strict=True):
            button = QPushButton(text)
            button.setMinimumSize(130, 34)
            button.clicked.connect(action.trigger)
            buttons.addWidget(button)
        buttons.addStretch()
        layout, centred = QVBoxLayout(self), Qt.AlignmentFlag.AlignHCenter
        layout.addStretch(2)
        for widget in (emblem, heading("sparsetrack", 2), tagline):
            layout.addWidget(widget, alignment=centred)
        layout.addSpacing(24)
        steps = QVBoxLayout()
        for step in STEPS.splitlines():
            steps.addWidget(plain_label(step))
        holder = QWidget()
        holder.setLayout(steps)
        layout.addWidget(holder, alignment=centred)
        layout.addSpacing(24)
        layout.addLayout(buttons)
        layout.addStretch(3)
