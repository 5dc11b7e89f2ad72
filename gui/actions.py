"""Every command, with its key, its place in the menus, and when it can be used."""

import bisect
from collections.abc import Callable, Iterable
from functools import partial
from importlib.metadata import version

from PySide6.QtCore import QObject, QTimer
from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QApplication, QMainWindow, QMenu, QMessageBox

from gui.current import CurrentSession
from gui.files import Files
from gui.icons import icon
from gui.picture.tools import BoxTool
from gui.picture.view import FIRST_BOX
from gui.preferences import Preferences
from gui.theme import APPEARANCES, TEXT_SIZES, apply_appearance, apply_text_size
from gui.views import Views
from gui.widgets import menu_text
from tracker.project.exports.dispatch import Export
from tracker.session.exporting import DATA_SETS
from tracker.session.player import FASTEST

Key = QKeySequence.StandardKey
Test = Callable[[], object]

SPEEDS = {"¼×": 0.25, "½×": 0.5, "1×": 1.0, "2×": 2.0, "Fastest": FASTEST}
SPEED_NAMES = ("Quarter", "Half", "The Video's Own", "Double", "As Fast as Possible")
LAYOUT_MS = 20
GUIDE = """<table cellspacing="6">
<tr><td><b>Start</b></td><td>Drag a box around the target, and press Space.</td></tr>
<tr><td><b>Compare</b></td><td>Press F6 and tick more trackers. The first is the main one.</td></tr>
<tr><td><b>Correct</b></td><td>D finds the next doubtful frame. Drag the box, its edges or a new
box, then press Space to track on or B to track backwards.</td></tr>
<tr><td><b>Measure</b></td><td>Press S and mark a length that you know. Click a plot's title to
change it, drag across it to choose a range, and press Fit.</td></tr>
<tr><td><b>Edit video</b></td><td>Ctrl+B blurs a target and Ctrl+L follows it. Then export the
video.</td></tr>
<tr><td><b>Stop</b></td><td>Esc stops long work, and keeps what has been tracked.</td></tr>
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
        self.main_window, self.current, self.files, self.views = window, current, files, views
        self._preferences = preferences
        self.appearance: str = preferences.get("appearance", "System")
        self._tests: dict[QAction, Test] = {}
        self._playing: bool | None = None
        self._ticks: dict[QAction, Test] = {}
        self.by_short_name: dict[str, QAction] = {}
        self.menus: dict[str, QMenu] = {}
        self._file_menu(self._start_menu("&File"))
        self._edit_menu(self._start_menu("&Edit"))
        self._start_menu("&Track")
        self._play_menu(self._start_menu("&Play"))
        self._start_menu("&Measure")
        self._start_menu("Vide&o")
        self._view_menu(self._start_menu("&View"))
        self._help_menu(self._start_menu("&Help"))
        self.current.changed.connect(self.refresh)
        QApplication.styleHints().colorSchemeChanged.connect(self._follow_system)
        self.refresh()

    def set_appearance(self, appearance: str) -> None:
        self.appearance = appearance
        self._preferences.set("appearance", appearance)
        apply_appearance(appearance)
        self.restyle()

    def change_text_size(self, steps: int) -> None:
        now = self._preferences.get("text_size", TEXT_SIZES[0])
        place = bisect.bisect_left(TEXT_SIZES, now) + steps
        percent = TEXT_SIZES[min(max(place, 0), len(TEXT_SIZES) - 1)]
        self._preferences.set("text_size", percent)
        # The layouts settle in several rounds, and each would repaint everything.
        window = self.main_window
        window.setUpdatesEnabled(False)
        apply_text_size(percent)
        QTimer.singleShot(LAYOUT_MS, window, lambda: window.setUpdatesEnabled(True))

    def restyle(self) -> None:
        self._playing = None
        for name in ("backwards", "previous", "next", "play"):
            getattr(self, name).setIcon(icon(name))
        self.refresh()

    def refresh(self) -> None:
        for action, test in self._tests.items():
            action.setEnabled(self.current.is_open and bool(test()))
        if not self.current.is_open:
            return
        for action, is_on in self._ticks.items():
            action.setChecked(bool(is_on()))
        session = self.current.session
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
        files, current, add = self.files, self.current, partial(self.add, menu)
        self.openers = [
            add("&Open Video or Project…", Key.Open, files.choose_file, None, "Open"),
            add("Open &Folder…", "Ctrl+Shift+O", files.choose_folder, None),
            add("Open &Camera…", "Ctrl+K", files.choose_camera, None),
            add("Open the &Demo", "", files.open_demo, None),
        ]
        self.recent = menu.addMenu("Open Rece&nt")
        self.recent.aboutToShow.connect(self._list_recent)
        add("Channel or P&lane…", "", files.choose_part, self.on_file)
        add("Load Ground &Truth…", "Ctrl+T", files.choose_truth, self.on_file)
        add("Import &Key Boxes…", "Ctrl+I", files.choose_keys, self.on_file)
        menu.addSeparator()
        add("&Save Project", Key.Save, files.save, self.on_file, "Save")
        add("Save Project &As…", "Ctrl+Shift+S", files.save_as, self.on_file)
        self.record = add(
            "&Record…", "Ctrl+R", files.toggle_recording, lambda: current.session.live
        )
        exports = self.submenu(menu, "&Export")
        tests = dict.fromkeys((Export.VIDEO, *DATA_SETS), self.has_target_on_file)
        tests[Export.ERRORS] = self._has_truth
        for kind in Export:
            key, test = "Ctrl+E" * (kind is Export.CSV), tests.get(kind, self.has_target)
            self.add(exports, f"{kind.label}…", key, partial(files.export, kind), test)
        menu.addSeparator()
        add("&Quit", "Ctrl+Q", self.main_window.close, None)

    def _edit_menu(self, menu: QMenu) -> None:
        views, current, add = self.views, self.current, partial(self.add, menu)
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
        add(
            "&New Target",
            "N",
            partial(
                views.picture.use,
                BoxTool(FIRST_BOX, lambda *drawn: current.editor.add_target(*drawn)),
            ),
            short="Target",
        )
        for text, key, command in (
            ("Rena&me Target", "F2", views.targets.rename),
            ("Target's Cla&ss…", "Shift+C", views.targets.choose_class),
            ("Target's C&olour…", "", views.targets.choose_colour),
            (
                "Remove &Target",
                "Shift+Del",
                lambda: current.editor.remove_target(*views.targets.chosen()),
            ),
        ):
            views.targets.addAction(add(text, key, command, self.has_target))
        menu.addSeparator()
        add("&Keep This Box", "K", lambda: current.editor.keep_box(), self.has_target)
        add(
            "Remove This &Correction",
            "Del",
            lambda: current.editor.remove_correction(self.frame()),
            self.has_target,
        )
        add(
            "&End Target on This Frame",
            "E",
            lambda: current.editor.end_target(self.frame()),
            self.has_target,
        )
        add(
            "&Let Target Run to the End",
            "Shift+E",
            lambda: current.editor.end_target(None),
            self._has_end,
        )
        add("Track &Again", "", lambda: current.editor.track_again(), self.has_target_on_file)
        menu.addSeparator()
        add("&Stop Drawing or Tracking", "Esc", views.escape)

    def _play_menu(self, menu: QMenu) -> None:
        current, add, on_file = self.current, partial(self.add, menu), self.on_file
        self.play = add("&Play", "Space", self._toggle_playing)
        self.backwards = add(
            "Track &Backwards", "B", self._toggle_backwards, self.has_target_on_file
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
            self.has_target_on_file,
        )
        add(
            "Previous Doubtful Frame",
            "Shift+D",
            lambda: current.session.seek_doubtful(-1),
            self.has_target_on_file,
        )
        menu.addSeparator()
        self.speeds = self._choices(
            menu.addMenu("&Speed"), SPEED_NAMES, SPEED_NAMES[2], lambda _: None
        )
        for number, (action, speed) in enumerate(zip(self.speeds, SPEEDS.values(), strict=True)):
            action.setData(speed)
            action.setShortcut(str(number + 1))
        self.loop = self.switch(menu, "&Loop", "L", False, lambda _: None)

    def _view_menu(self, menu: QMenu) -> None:
        views, picture, add = self.views, self.views.picture, partial(self.add, menu)
        for text, key, comparing in (("Measure", "F5", False), ("Compare", "F6", True)):
            self.tick(
                menu,
                f"&{text}",
                key,
                partial(lambda comparing, _: views.compare(comparing), comparing),
                partial(lambda comparing: views.comparing == comparing, comparing),
                short=text,
            )
        menu.addSeparator()
        zoom_in = add("Zoom &In", "Ctrl++", partial(picture.zoom_by, 1.5))
        zoom_in.setShortcuts([QKeySequence("Ctrl++"), QKeySequence("Ctrl+=")])
        add("Zoom &Out", "Ctrl+-", partial(picture.zoom_by, 1 / 1.5))
        add("&Fit to Window", "Ctrl+0", views.fit)
        menu.addSeparator()
        self.switch(menu, "&Trails", "T", True, picture.show_trails)
        self.switch(menu, "P&articles", "P", True, picture.show_particles)
        self.tick(menu, "Target &List", "F7", views.show_list, lambda: views.listing)
        add("Filt&er Targets", Key.Find, views.filter_targets)
        self.switch(menu, "&Plots", "F8", True, views.show_plots)
        self.switch(menu, "&Side Panel", "F9", True, views.show_side)
        add("F&ull Screen", "F11", views.toggle_full_screen, None)
        menu.addSeparator()
        add("Lar&ger Text", "Ctrl+]", partial(self.change_text_size, 1), None)
        add("Smaller Te&xt", "Ctrl+[", partial(self.change_text_size, -1), None)
        self._choices(
            menu.addMenu("Appea&rance"), APPEARANCES, self.appearance, self.set_appearance
        )

    def _help_menu(self, menu: QMenu) -> None:
        def about() -> None:
            text = f"<b>sparsetrack {version('sparsetrack')}</b><p>Tracking by sparse coding.</p>"
            QMessageBox.about(self.main_window, "About sparsetrack", text)

        self.add(
            menu,
            "Quick &Guide",
            "F1",
            partial(QMessageBox.about, self.main_window, "Quick Guide", GUIDE),
            None,
        )
        self.add(menu, "&About", "", about, None)

    def _start_menu(self, title: str) -> QMenu:
        menu = self.menus[title.replace("&", "")] = self.main_window.menuBar().addMenu(title)
        return menu

    def add(
        self,
        menu: QMenu,
        text: str,
        key: str | Key,
        command: Callable[[], object],
        test: Test | None = lambda: True,
        short: str = "",
    ) -> QAction:
        """`test` says when it can be used with a project open; with None it always can."""
        action = QAction(
            text, self.main_window, shortcut=QKeySequence(key), iconVisibleInMenu=False
        )
        keys = action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
        action.setToolTip(f"{action.toolTip()}  ({keys})" if keys else action.toolTip())
        if short:
            action.setIconText(short)
            self.by_short_name[short] = action
        action.triggered.connect(lambda: self.current.attempt(command))
        menu.addAction(action)
        if test:
            self._tests[action] = test
        return action

    def switch(
        self, menu: QMenu, text: str, key: str, on: bool, turn: Callable[[bool], None]
    ) -> QAction:
        action: QAction = self.add(menu, text, key, lambda: turn(action.isChecked()), None)
        action.setCheckable(True)
        action.setChecked(on)
        return action

    def tick(
        self,
        menu: QMenu,
        text: str,
        key: str,
        turn: Callable[[bool], object],
        is_on: Test,
        test: Test = lambda: True,
        short: str = "",
    ) -> QAction:
        """A switch whose state is kept elsewhere, such as in the document."""
        action = self.add(menu, text, key, lambda: turn(not is_on()), test, short)
        action.setCheckable(True)
        self._ticks[action] = is_on
        return action

    def submenu(self, menu: QMenu, text: str) -> QMenu:
        """One that the toolbar can show by its name."""
        within = menu.addMenu(text)
        action = self.by_short_name[text.replace("&", "")] = within.menuAction()
        action.setIconVisibleInMenu(False)
        self._tests[action] = lambda: True
        return within

    def _choices(
        self, menu: QMenu, names: Iterable[str], chosen: str, choose: Callable[[str], None]
    ) -> list[QAction]:
        group = QActionGroup(menu)
        for name in names:
            action = group.addAction(self.add(menu, name, "", partial(choose, name), None))
            action.setCheckable(True)
            action.setChecked(name == chosen)
        return group.actions()

    def _follow_system(self) -> None:
        if self.appearance == "System":
            self.set_appearance("System")

    def _list_recent(self) -> None:
        self.recent.clear()
        for path in self._preferences.recent:
            action = self.recent.addAction(menu_text(str(path)))
            action.triggered.connect(lambda _=False, path=path: self.files.open(path))
        if self.recent.isEmpty():
            self.recent.addAction("Nothing yet").setEnabled(False)

    def _toggle_playing(self) -> None:
        session = self.current.session
        (session.pause if session.playing else session.play)()

    def _toggle_backwards(self) -> None:
        session = self.current.session
        (session.pause if session.player.direction < 0 else session.track_backwards)()

    def _step(self, frames: int) -> None:
        self.current.session.step(frames)

    def frame(self) -> int:
        return self.current.session.player.position

    def on_file(self) -> bool:
        return not self.current.session.live

    def has_target(self) -> bool:
        return self.current.session.target is not None

    def has_target_on_file(self) -> bool:
        return self.has_target() and self.on_file()

    def _has_truth(self) -> bool:
        return bool((target := self.current.session.target) and target.truth)

    def _has_end(self) -> bool:
        return bool((target := self.current.session.target) and target.end is not None)
