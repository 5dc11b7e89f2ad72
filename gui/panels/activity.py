"""What is going on behind the picture, with its progress and a way to stop it."""

import time

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QHBoxLayout, QProgressBar, QWidget

from gui.current import CurrentSession
from gui.status import activity
from gui.widgets import flat_button, note
from tracker.session.progress import ProgressMeter

LOOK_MS = 200
PATIENCE_S = 0.4  # shorter work shows nothing, or each step through the frames would flash a bar


class Activity(QWidget):
    def __init__(self, current: CurrentSession) -> None:
        super().__init__()
        self._current = current
        self._meter, self._doing = ProgressMeter(), ""
        self.text, self.bar = note(), QProgressBar(textVisible=False, maximum=1000)
        self.stop = flat_button("Stop (Esc)", "Stop, and keep what has been tracked")
        self.stop.clicked.connect(lambda: current.attempt(current.session.suspend))
        self.text.setWordWrap(False)
        self.text.setMinimumWidth(1)
        self.bar.setFixedSize(120, 10)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(6, 0, 6, 0)
        for widget in (self.text, self.bar, self.stop):
            layout.addWidget(widget)
        # On a timer, since the time left changes also while nothing else does.
        timer = QTimer(self, interval=LOOK_MS)
        timer.timeout.connect(self.refresh)
        timer.start()
        self.refresh()

    def refresh(self) -> None:
        session = self._current.session if self._current.is_open else None
        doing, frames = session.pending() if session else ("", 0)
        if doing != self._doing:
            self._meter, self._doing = ProgressMeter(), doing
        progress = self._meter.update(frames, time.monotonic())
        if progress and progress.elapsed_s < PATIENCE_S:
            progress = None
        remark = activity(session) if session else ""
        self.text.setText(remark or (f"{doing}: {progress}" if progress else ""))
        self.bar.setValue(round(self.bar.maximum() * progress.share) if progress else 0)
        for widget in (self.bar, self.stop):
            widget.setVisible(progress is not None)
