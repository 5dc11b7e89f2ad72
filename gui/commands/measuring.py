"""The Measure menu: the tools that draw on the picture, and what is shown there."""

import itertools
import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Literal

from PySide6.QtWidgets import QApplication, QMenu

from gui.actions import Actions
from gui.panels.results import PLOTS, SUMMARY
from gui.picture.tools import PointTool
from gui.plots.dialogs import ask_formula
from gui.widgets import ask_value, button_for
from tracker.boxes import centres
from tracker.errors import InputError
from tracker.project.calibration import Plane, Point
from tracker.project.measures import Zone
from tracker.project.measures.choices import Overlay
from tracker.project.units import parse_length, parse_mass
from tracker.session.measure_editor import MeasureEditor
from tracker.video.source import Frame

Shape = Literal["rectangle", "circle", "polygon"]

LENGTHS = "For example 1 m, 25 cm or 50 µm."
ZONES: dict[Shape, tuple[str, str]] = {
    "rectangle": ("Z", "Drag from one corner of the zone to the opposite one"),
    "circle": ("Shift+Z", "Drag from the centre of the zone to its rim"),
    "polygon": ("G", "Click each corner of the zone, and then the first again"),
}
SHOWN: dict[Overlay, tuple[str, str]] = {
    "velocity": ("&Velocity Arrows", "Shift+V"),
    "acceleration": ("&Acceleration Arrows", ""),
    "clock": ("&Clock", ""),
}
ON_VIDEO: dict[Overlay, str] = {
    "scale": "Scale and Axes on the Video",
    "zones": "Zones on the Video",
    "angles": "Angles and Distances on the Video",
}


class Measuring:
    def __init__(self, actions: Actions) -> None:
        self._actions, self._current, self._views = actions, actions.current, actions.views
        self._window, menu = actions.main_window, actions.menus["Measure"]
        for section in (
            self._add_placing,
            self._add_measures,
            self._add_showing,
            self._add_results,
        ):
            section(menu)
            menu.addSeparator()

    @property
    def _measure_editor(self) -> MeasureEditor:
        return self._current.measure_editor

    def _add_placing(self, menu: QMenu) -> None:
        actions, current = self._actions, self._current
        hint = "Click or drag between two points whose real distance you know"
        self._tool(menu, "Set &Scale", "S", PointTool(hint, self._set_scale, 2), "Scale")
        hint = "Click a rectangle's four corners, from its bottom left and anticlockwise"
        self._tool(menu, "Set P&lane", "Shift+S", PointTool(hint, self._set_plane, 4), "Plane")
        actions.add(menu, "Set P&ixel Size…", "", self._ask_pixel_size)
        axes = actions.submenu(menu, "A&xes")
        origin = PointTool(
            "Click where x and y should be zero",
            lambda frame, at: self._measure_editor.set_origin(frame.index, at[0]),
        )
        turn = PointTool(
            "Drag along the direction that x should have",
            lambda frame, line: self._measure_editor.turn_axes(frame.index, line),
            2,
        )
        self._tool(axes, "Move &Origin", "O", origin)
        actions.tick(
            axes,
            "&Ride on This Target",
            "Shift+O",
            lambda on: self._measure_editor.ride_on(self._selected() if on else None),
            lambda: self._measure_editor.choices.origin == self._selected(),
            actions.has_target,
        )
        self._tool(axes, "&Turn Axes", "Shift+X", turn)
        steady = actions.tick(
            menu,
            "Stea&dy Camera",
            "I",
            lambda on: current.editor.choose("Steady Camera", steady=on),
            lambda: self._measure_editor.choices.steady,
            short="Steady",
        )
        self._views.camera.remedy.clicked.connect(steady.trigger)
        actions.add(menu, "&Borrow Scale and Zones…", "", self._borrow)

    def _add_measures(self, menu: QMenu) -> None:
        actions = self._actions
        zones = actions.submenu(menu, "&Zone")
        for shape, (key, hint) in ZONES.items():
            points = None if shape == "polygon" else 2
            tool = PointTool(hint, partial(self._add_zone, shape), points, partial(_outline, shape))
            self._tool(zones, f"&{shape.title()}", key, tool)
        for text, key, short, count, hint in (
            ("Distance Between &Two", "Shift+A", "Distance", 2, "Click two targets"),
            ("&Angle at Three", "A", "Angle", 3, "Click three targets, with the vertex second"),
        ):
            tool = PointTool(hint, self._add_link, count)
            actions.add(menu, text, key, partial(self._start_link, tool), actions.has_target, short)
        mass = actions.add(menu, "&Mass…", "Shift+M", self._ask_mass, actions.has_target, "Mass")
        self._views.targets.addAction(mass)
        actions.add(menu, "New &Quantity…", "", self._ask_formula, actions.has_target)

    def _add_showing(self, menu: QMenu) -> None:
        actions, current = self._actions, self._current
        self._overlay(menu, "paths", "&Whole Paths", "W", "Paths")
        actions.tick(
            menu,
            "&Heat Map",
            "Shift+H",
            lambda on: current.want(heat_map=on),
            lambda: current.wanted.heat_map,
            short="Heat Map",
        )
        shown = actions.submenu(menu, "Sh&ow")
        for overlay, (text, key) in SHOWN.items():
            self._overlay(shown, overlay, text, key)
        shown.addSeparator()
        for overlay, text in ON_VIDEO.items():
            self._overlay(shown, overlay, text)

    def _add_results(self, menu: QMenu) -> None:
        actions, results = self._actions, self._views.results
        add, setup = partial(actions.add, menu), results.setup
        add("Start Range Here", "[", lambda: setup.start_range(actions.frame()))
        add("End Range Here", "]", lambda: setup.end_range(actions.frame()))
        add("Measure Every Frame", "\\", lambda: self._measure_editor.set_range(0, None))
        add("Time Zero Here", "", lambda: setup.set_zero(actions.frame()))
        new = add("Add &Plot", "Ctrl+N", self._add_plot, actions.has_target, "Add Plot")
        copy = add("&Copy Table", "Ctrl+C", self._copy, results.copier, "Copy")
        buttons = button_for(new), button_for(copy)

        def show_buttons() -> None:
            buttons[0].setVisible(results.currentIndex() == PLOTS)
            buttons[1].setVisible(results.copier() is not None)

        for button in buttons:
            button.setAutoRaise(True)
            results.buttons.addWidget(button)
        show_buttons()
        results.currentChanged.connect(show_buttons)
        results.currentChanged.connect(actions.refresh)
        for panel in (results.plots, results.table, results.summary):
            panel.export_asked.connect(actions.files.export)

    def _tool(self, menu: QMenu, text: str, key: str, tool: PointTool, short: str = "") -> None:
        self._actions.add(menu, text, key, partial(self._views.start_measuring, tool), short=short)

    def _overlay(
        self, menu: QMenu, overlay: Overlay, text: str, key: str = "", short: str = ""
    ) -> None:
        self._actions.tick(
            menu,
            text,
            key,
            lambda on: self._measure_editor.show(overlay, on),
            lambda: overlay in self._measure_editor.choices.overlays,
            short=short,
        )

    def _selected(self) -> str:
        return target.name if (target := self._current.session.target) else ""

    def _ask_length(self, title: str, question: str, use: Callable[[float], object]) -> None:
        ask_value(self._window, title, f"{question} {LENGTHS}", lambda t: use(parse_length(t)))

    def _set_scale(self, frame: Frame, ends: list[Point]) -> None:
        use = partial(self._measure_editor.set_scale, frame.index, ends)
        self._ask_length("Set Scale", "How far apart are these two points?", use)

    def _ask_pixel_size(self) -> None:
        self._ask_length(
            "Set Pixel Size", "How wide is one pixel?", self._measure_editor.set_pixel_size
        )

    def _ask_formula(self) -> None:
        self._views.compare(False)
        self._views.results.setCurrentIndex(PLOTS)
        ask_formula(self._window, self._measure_editor)

    def _set_plane(self, frame: Frame, corners: list[Point]) -> None:
        a, b, c, d = corners

        def ask_height(width_m: float) -> None:
            Plane((a, b, c, d), width_m, 1)  # a bad width is asked for again at once
            use = partial(self._measure_editor.set_plane, frame.index, corners, width_m)
            self._ask_length("Set Plane", "How far is the second corner from the third?", use)

        Plane((a, b, c, d), 1, 1)  # and corners out of order are refused before any question
        self._ask_length("Set Plane", "How far is the first corner from the second?", ask_height)

    def _add_zone(self, shape: Shape, frame: Frame, points: list[Point]) -> None:
        taken = {zone.name for zone in self._measure_editor.choices.zones}
        unused = next(name for n in itertools.count(1) if (name := f"Zone {n}") not in taken)
        Zone(unused, shape, tuple(points))  # an empty one is refused before it is named

        def add(name: str) -> None:
            self._measure_editor.add_zone(frame.index, Zone(name.strip(), shape, tuple(points)))
            self._views.results.setCurrentIndex(SUMMARY)

        ask_value(self._window, "Add Zone", "What is this zone called?", add, unused)

    def _start_link(self, tool: PointTool) -> None:
        if len(self._current.session.document.targets) < (tool.points or 0):
            raise InputError(f"This takes {tool.points} targets, one on each point. N adds one.")
        self._views.start_measuring(tool)

    def _add_link(self, frame: Frame, points: list[Point]) -> None:
        """Each click stands for the target that is nearest to it."""
        places = {s.target: centres(s.estimate.box) for s in self._views.picture.main_sightings()}
        if not places:
            raise InputError("No target has a box on this frame.")
        link = tuple(min(places, key=lambda name: math.dist(places[name], at)) for at in points)
        self._measure_editor.add_link(link)
        self._views.results.setCurrentIndex(PLOTS)

    def _ask_mass(self) -> None:
        measure_editor, name = self._measure_editor, self._selected()
        masses = measure_editor.choices.masses_kg
        known = masses.get(name, next(reversed(list(masses.values())), None))
        self._views.compare(False)
        ask_value(
            self._window,
            "Mass",
            f"What is the mass of {name}? For example 48 g or 20 kg; leave it empty for none.",
            lambda text: measure_editor.set_mass(name, parse_mass(text) if text.strip() else None),
            f"{known:.12g} kg" if known else "",
        )

    def _borrow(self) -> None:
        if path := self._actions.files.choose("Borrow From a Project"):
            self._measure_editor.borrow(path)

    def _add_plot(self) -> None:
        self._views.compare(False)
        self._views.results.setCurrentIndex(PLOTS)
        self._views.results.plots.add()

    def _copy(self) -> None:
        files, copier = self._actions.files, self._views.results.copier()
        if copier and (text := files.guarded(lambda: files.run("Copying", lambda _: copier()))):
            QApplication.clipboard().setText(text)
            self._current.done.emit(f"Copied {text.count(chr(10)) - 1:,} rows")


def _outline(shape: Shape, points: list[Point]) -> Sequence[Point]:
    try:
        corners = Zone("draft", shape, tuple(points)).outline.tolist()
    except InputError:  # it has no area yet
        return points
    return [*corners, corners[0]]
