"""The row along the bottom: play, step, the timeline, the frame number and the speed."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QAbstractSpinBox, QComboBox, QHBoxLayout, QWidget

from gui.actions import SPEEDS, Actions
from gui.current import CurrentSession
from gui.panels.timeline import Timeline
from gui.widgets import NumberField, button_for, follow_font, number, plain_label
from tracker.limits import MAX_PROJECT_FRAMES


class Transport(QWidget):
    def __init__(self, current: CurrentSession, actions: Actions) -> None:
        super().__init__()
        self._current = current
        self.timeline = Timeline(current)
        self.frame_number = NumberField(0, MAX_PROJECT_FRAMES)
        self.frame_number.setButtonSymbols(QAbstractSpinBox.ButtonSymbols.NoButtons)
        self.frame_number.setAlignment(Qt.AlignmentFlag.AlignRight)
        self.frame_number.setToolTip("The frame on show, counted from 0. Type one to go there.")
        self.frame_number.valueChanged.connect(
            lambda n: current.attempt(current.session.seek, int(n))
        )
        self._clock = plain_label()
        self.speed = QComboBox()
        self.speed.setToolTip("Playing speed")
        self.speed.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.speed.addItems(list(SPEEDS))
        self.speed.activated.connect(lambda row: actions.speeds[row].trigger())
        self._record = button_for(actions.record)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(6, 2, 8, 0)
        layout.setSpacing(2)
        for action in (actions.backwards, actions.previous, actions.play, actions.next):
            button = button_for(action)
            button.setAutoRaise(True)
            button.setFixedSize(30, 28)
            layout.addWidget(button)
        layout.addWidget(self.timeline, stretch=1)
        for widget in (self.frame_number, self._clock, self.speed, self._record):
            layout.addSpacing(4)
            layout.addWidget(widget)
        current.opened.connect(self._on_opened)
        current.changed.connect(self._refresh)
        follow_font(self, self._fit)

    def _fit(self) -> None:
        self.frame_number.setFixedWidth(self.fontMetrics().horizontalAdvance("0000000") + 4)
        self._clock.setFixedWidth(0)

    def _on_opened(self) -> None:
        live = self._current.session.live
        self._record.setVisible(live)
        self.speed.setVisible(not live)
        self.frame_number.setReadOnly(live)

    def _refresh(self) -> None:
        session = self._current.session
        player, frame = session.player, session.player.frame
        if not self.frame_number.hasFocus():
            self.frame_number.show_value(player.position)
        self.speed.setCurrentIndex(list(SPEEDS.values()).index(player.speed))
        time_s = session.project.time_of(frame) if frame else None
        total = "" if session.live else f"of {max(player.length - 1, 0):,}"
        self._clock.setText(total if time_s is None else f"{total}   {number(time_s, 3)} s")
        # It only ever widens, or the timeline would twitch as the digits change.
        wanted = max(self._clock.sizeHint().width() + 2, self._clock.minimumWidth())
        if wanted > self._clock.minimumWidth() + 2:
            self._clock.setFixedWidth(wanted + 12)
