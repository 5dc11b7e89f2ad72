"""A warning that stays for as long as the camera's own motion spoils the measurements."""

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QPalette
from PySide6.QtWidgets import QHBoxLayout, QPushButton, QWidget

from gui.current import CurrentSession
from gui.widgets import plain_label

LOOK_MS = 500


class CameraNotice(QWidget):
    def __init__(self, current: CurrentSession) -> None:
        super().__init__()
        self._current = current
        self._seen: object = None
        self.text, self.remedy = plain_label(), QPushButton("Steady Camera")
        self.text.setWordWrap(True)
        self.remedy.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        palette = QPalette()
        palette.setColor(QPalette.ColorRole.Window, "#fff4d6")
        palette.setColor(QPalette.ColorRole.WindowText, "#3d2e00")
        self.setPalette(palette)
        self.setAutoFillBackground(True)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(8, 3, 4, 3)
        layout.addWidget(self.text, stretch=1)
        layout.addWidget(self.remedy)
        self.hide()
        # Checking the camera for movement changes nothing in the project, and sends no signal.
        timer = QTimer(self, interval=LOOK_MS)
        timer.timeout.connect(self._look)
        timer.start()
        current.edited.connect(self._look)

    def _look(self) -> None:
        if not self._current.is_open:
            return
        project = self._current.session.project
        camera = project.camera
        if (seen := camera and (camera, camera.first, camera.last)) != self._seen:
            self._seen, notice = seen, camera and camera.notice(project.size)
            self.text.setText(notice or "")
            self.remedy.setVisible(not project.document.choices.steady)
            self.setVisible(bool(notice))
