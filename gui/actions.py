"""Every command, with its key, its place in the menus, and when it can be used."""

from collections.abc import Callable, Iterable
from functools import partial
from importlib.metadata import version

from PySide6.QtCore import QObject
from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QApplication, QMainWindow, QMenu, QMessageBox

from gui.current import CurrentSession
from gui.files import Files
from gui.picture.view import Tool
from gui.preferences import Preferences
from gui.theme import APPEARANCES, apply_appearance, icon
from gui.views import Views
from tracker.project.exports.dispatch import Export
from tracker.session.player import FASTEST

Key = QKeySequence.StandardKey
Test = Callable[[], object]

SPEEDS = {"¼×": 0.25, "½×": 0.5, "1×": 1.0, "2×": 2.0, "Fastest": FASTEST}
SPEED_NAMES = ("Quarter", "Half", "The Video's Own", "Double", "As Fast as Possible")
GUIDE = """<table cellspacing="6">
<tr><td><b>Start</b></td><td>Drag a box around the target, and press Space.</td></tr>
<tr><td><b>Compare</b></td><td>Tick more trackers. The first is the main one.</td></tr>
<tr><td><b>Correct</b></td><td>D finds the next doubtful frame. Drag the box, its edges or a new
box, then press Space to track on or B to track backwards.</td></tr>
<tr><td><b>Measure</b></td><td>Press S and mark a length that you know.</td></tr>
<tr><td><b>Zoom</b></td><td>Turn the wheel over the picture or a plot.</td></tr>
<tr><td><b>Pan</b></td><td>Drag with the right or middle button, or with Ctrl held.</td></tr>
</table>"""


class Actions(QObject):
    def __init__(
        self,
        window: QMainWindow,
        current: CurrentSession,
        files: Files,
        preferences: Preferences,
        views: Views,
    ) -> None:
        super().__init__(window)
        self._window, self._current, self._files, self._views = window, current, files, views
        self._preferences = preferences
        self.appearance: str = preferences.get("appearance", "System")
        self._tests: dict[QAction, Test] = {}
        self._playing: bool | None = None
        self._file_menu(self._start_menu("&File"))
        self._edit_menu(self._start_menu("&Edit"))
        self._play_menu(self._start_menu("&Play"))
        self._measure_menu(self._start_menu("&Measure"))
        self._view_menu(self._start_menu("&View"))
        self._help_menu(self._start_menu("&Help"))
        self._current.changed.connect(self.refresh)
        QApplication.styleHints().colorSchemeChanged.connect(self._follow_system)
        self.refresh()

    def set_appearance(self, appearance: str) -> None:
        self.appearance = appearance
        self._preferences.set("appearance", appearance)
        apply_appearance(appearance)
        self.restyle()

    def restyle(self) -> None:
        self._playing = None
        for name in ("backwards", "previous", "next", "play"):
            getattr(self, name).setIcon(icon(name))
        self.refresh()

    def refresh(self) -> None:
        for action, test in self._tests.items():
            action.setEnabled(self._current.is_open and bool(test()))
        if not self._current.is_open:
            return
        session = self._current.session
        undone, redone = session.project.undo_stack, session.project.redo_stack
        self.undo.setText(f"&Undo {undone[-1].label}" if undone else "&Undo")
        self.redo.setText(f"&Redo {redone[-1].label}" if redone else "&Redo")
        self.record.setText("Stop &Recording" if session.recorder else "&Record…")
        session.player.speed = next(speed.data() for speed in self.speeds if speed.isChecked())
        session.player.looping = self.loop.isChecked()
        if session.playing != self._playing:
            self._playing = session.playing
            self.play.setText("&Pause" if session.playing else "&Play")
            self.play.setIcon(icon("pause" if session.playing else "play"))

    def _file_menu(self, menu: QMenu) -> None:
        files, current, add = self._files, self._current, partial(self._add, menu)
        self.openers = [
            add("&Open Video or Project…", Key.Open, files.choose_file, None, "Open Video…"),
            add("Open &Folder…", "Ctrl+Shift+O", files.choose_folder, None, "Open Folder…"),
            add("Open &Camera…", "Ctrl+K", files.choose_camera, None, "Open Camera…"),
            add("Open the &Demo", "", files.open_demo, None, "Play the Demo"),
        ]
        self.recent = menu.addMenu("Open Rece&nt")
        self.recent.aboutToShow.connect(self._list_recent)
        add("Channel or P&lane…", "", files.choose_part, self._on_file)
        add("Load Ground &Truth…", "Ctrl+T", files.choose_truth, self._on_file)
        menu.addSeparator()
        add("&Save Project", Key.Save, files.save, self._on_file)
        add("Save Project &As…", "Ctrl+Shift+S", files.save_as, self._on_file)
        self.record = add(
            "&Record…", "Ctrl+R", files.toggle_recording, lambda: current.session.live
        )
        exports = menu.addMenu("&Export")
        tests = {Export.ERRORS: self._has_truth, Export.VIDEO: self._has_target_on_file}
        for kind in Export:
            key, test = "Ctrl+E" * (kind is Export.CSV), tests.get(kind, self._has_target)
            self._add(exports, f"{kind.label}…", key, partial(files.export, kind), test)
        menu.addSeparator()
        add("&Quit", "Ctrl+Q", self._window.close, None)

    def _edit_menu(self, menu: QMenu) -> None:
        views, current, add = self._views, self._current, partial(self._add, menu)
        self.undo = add(
            "&Undo",
            Key.Undo,
            lambda: current.session.undo(),
            lambda: current.session.project.undo_stack,
        )
        self.redo = add(
            "&Redo",
            "Ctrl+Shift+Z",
            lambda: current.session.redo(),
            lambda: current.session.project.redo_stack,
        )
        self.redo.setShortcuts([QKeySequence("Ctrl+Shift+Z"), QKeySequence("Ctrl+Y")])
        menu.addSeparator()
        self.add_target = add(
            "&New Target", "N", partial(views.picture.use, Tool.NEW_TARGET), short="New"
        )
        add("Rena&me Target", "F2", views.targets.rename, self._has_target)
        self.remove_target = add(
            "Remove &Target",
            "Shift+Del",
            lambda: current.editor.remove_target(),
            self._has_target,
            "Remove",
        )
        menu.addSeparator()
        add("&Keep This Box", "K", lambda: current.editor.keep_box(), self._has_target)
        add(
            "Remove This &Correction",
            "Del",
            lambda: current.editor.remove_correction(self._frame()),
            self._has_target,
        )
        add(
            "&End Target on This Frame",
            "E",
            lambda: current.editor.end_target(self._frame()),
            self._has_target,
        )
        add(
            "&Let Target Run to the End",
            "Shift+E",
            lambda: current.editor.end_target(None),
            self._has_end,
        )
        add("Track &Again", "", lambda: current.editor.track_again(), self._has_target_on_file)
        menu.addSeparator()
        add("Cancel &Drawing", "Esc", views.escape)

    def _play_menu(self, menu: QMenu) -> None:
        current, add, on_file = self._current, partial(self._add, menu), self._on_file
        self.play = add("&Play", "Space", self._toggle_playing)
        self.backwards = add(
            "Track &Backwards", "B", self._toggle_backwards, self._has_target_on_file
        )
        menu.addSeparator()
        self.next = add("&Next Frame", "Right", partial(self._step, 1), on_file)
        self.previous = add("P&revious Frame", "Left", partial(self._step, -1), on_file)
        add("Ten Frames On", "Shift+Right", partial(self._step, 10), on_file)
        add("Ten Frames Back", "Shift+Left", partial(self._step, -10), on_file)
        add("&First Frame", "Home", lambda: current.session.seek(0), on_file)
        add(
            "Las&t Frame",
            "End",
            lambda: current.session.seek(current.session.player.length),
            on_file,
        )
        menu.addSeparator()
        add(
            "Next &Doubtful Frame",
            "D",
            lambda: current.session.seek_doubtful(1),
            self._has_target_on_file,
        )
        add(
            "Previous Doubtful Frame",
            "Shift+D",
            lambda: current.session.seek_doubtful(-1),
            self._has_target_on_file,
        )
        menu.addSeparator()
        self.speeds = self._choices(
            menu.addMenu("&Speed"), SPEED_NAMES, SPEED_NAMES[2], lambda _: None
        )
        for number, (action, speed) in enumerate(zip(self.speeds, SPEEDS.values(), strict=True)):
            action.setData(speed)
            action.setShortcut(str(number + 1))
        self.loop = self._switch(menu, "&Loop", "L", False, lambda _: None)

    def _measure_menu(self, menu: QMenu) -> None:
        current, measure, add = self._current, self._views.start_measuring, partial(self._add, menu)
        self.measuring = [
            add("Set &Scale", "S", partial(measure, Tool.SCALE)),
            add("Move &Origin", "O", partial(measure, Tool.ORIGIN), self._has_scale),
            add(
                "&Clear Scale",
                "",
                lambda: current.editor.set_calibration(None),
                self._has_scale,
                "Clear",
            ),
        ]

    def _view_menu(self, menu: QMenu) -> None:
        views, picture, add = self._views, self._views.picture, partial(self._add, menu)
        zoom_in = add("Zoom &In", "Ctrl++", partial(picture.zoom_by, 1.5))
        zoom_in.setShortcuts([QKeySequence("Ctrl++"), QKeySequence("Ctrl+=")])
        add("Zoom &Out", "Ctrl+-", partial(picture.zoom_by, 1 / 1.5))
        add("&Fit to Window", "Ctrl+0", views.fit)
        menu.addSeparator()
        self._switch(menu, "&Trails", "T", True, picture.show_trails)
        self._switch(menu, "P&articles", "P", True, picture.show_particles)
        self._switch(menu, "&Plots", "F8", True, views.plots.setVisible)
        self._switch(menu, "&Side Panel", "F9", True, views.side.setVisible)
        add("F&ull Screen", "F11", views.toggle_full_screen, None)
        menu.addSeparator()
        self._choices(
            menu.addMenu("Appea&rance"), APPEARANCES, self.appearance, self.set_appearance
        )

    def _help_menu(self, menu: QMenu) -> None:
        def about() -> None:
            text = f"<b>sparsetrack {version('sparsetrack')}</b><p>Tracking by sparse coding.</p>"
            QMessageBox.about(self._window, "About sparsetrack", text)

        self._add(
            menu,
            "Quick &Guide",
            "F1",
            partial(QMessageBox.about, self._window, "Quick Guide", GUIDE),
            None,
        )
        self._add(menu, "&About", "", about, None)

    def _start_menu(self, title: str) -> QMenu:
        return self._window.menuBar().addMenu(title)

    def _add(
        self,
        menu: QMenu,
        text: str,
        key: str | Key,
        command: Callable[[], object],
        test: Test | None = lambda: True,
        short: str = "",
    ) -> QAction:
        """`test` says when it can be used with a project open; with None it always can."""
        action = QAction(text, self._window, shortcut=QKeySequence(key), iconVisibleInMenu=False)
        keys = action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
        action.setToolTip(f"{action.toolTip()}  ({keys})" if keys else "")
        action.setIconText(short)
        action.triggered.connect(lambda: self._current.attempt(command))
        menu.addAction(action)
        if test:
            self._tests[action] = test
        return action

    def _switch(
        self, menu: QMenu, text: str, key: str, on: bool, turn: Callable[[bool], None]
    ) -> QAction:
        action: QAction = self._add(menu, text, key, lambda: turn(action.isChecked()), None)
        action.setCheckable(True)
        action.setChecked(on)
        return action

    def _choices(
        self, menu: QMenu, names: Iterable[str], chosen: str, choose: Callable[[str], None]
    ) -> list[QAction]:
        group = QActionGroup(menu)
        for name in names:
            action = group.addAction(self._add(menu, name, "", partial(choose, name), None))
            action.setCheckable(True)
            action.setChecked(name == chosen)
        return group.actions()

    def _follow_system(self) -> None:
        if self.appearance == "System":
            self.set_appearance("System")

    def _list_recent(self) -> None:
        self.recent.clear()
        for path in self._preferences.recent:
            action = self.recent.addAction(str(path).replace("&", "&&"))
            action.triggered.connect(lambda _=False, path=path: self._files.open(path))
        if self.recent.isEmpty():
            self.recent.addAction("Nothing yet").setEnabled(False)

    def _toggle_playing(self) -> None:
        session = self._current.session
        (session.pause if session.playing else session.play)()

    def _toggle_backwards(self) -> None:
        session = self._current.session
        (session.pause if session.player.direction < 0 else session.track_backwards)()

    def _step(self, frames: int) -> None:
        self._current.session.step(frames)

    def _frame(self) -> int:
        return self._current.session.player.position

    def _on_file(self) -> bool:
        return not self._current.session.live

    def _has_target(self) -> bool:
        return self._current.session.target is not None

    def _has_target_on_file(self) -> bool:
        return self._has_target() and self._on_file()

    def _has_truth(self) -> bool:
        return bool((target := self._current.session.target) and target.truth)

    def _has_end(self) -> bool:
        return bool((target := self._current.session.target) and target.end is not None)

    def _has_scale(self) -> bool:
        return self._current.session.document.choices.calibration is not None
