"""Choosing what to measure, from points clicked on a frame. Each choice is one step of undo."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from tracker.errors import InputError
from tracker.project.calibration import Calibration, Plane, Point
from tracker.project.measures import Choices, Fitting, Measurement, Plot, Subject, Zone
from tracker.project.measures.catalogue import Catalogue
from tracker.project.measures.choices import MSD_PLOT, Overlay, subject_name
from tracker.project.measures.formulas import parse_formula
from tracker.project.storage import read_choices
from tracker.project.units import length_text, parse_duration
from tracker.session.editor import Editor
from tracker.session.measurer import first_plots
from tracker.session.session import Session


@dataclass(frozen=True)
class Handle:
    """A point of the scale, the axes or a zone, in one frame's pixels."""

    place: Point
    move: Callable[[Point], None]


class MeasureEditor:
    def __init__(self, session: Session) -> None:
        self._session, self._choose = session, Editor(session).choose

    @property
    def choices(self) -> Choices:
        return self._session.document.choices

    @property
    def plots(self) -> tuple[Plot, ...]:
        """Those on show."""
        return self.choices.plots or self._first_plots()

    def scene(self) -> Measurement:
        """The scale, axes, zones and camera, without the tracks; it costs next to nothing."""
        return self._session.project.measurement({})

    def offered(self) -> Measurement:
        """It has no values, but lists the subjects and their quantities."""
        document = self._session.document
        return Measurement.before_tracking((each.name for each in document.targets), self.choices)

    def set_scale(self, frame: int, ends: Sequence[Point], length_m: float) -> None:
        first, second = self._in_scene(frame, ends)
        origin = old.origin if (old := self.choices.calibration) else None
        self._draw("Set Scale", frame, "scale", scale=Calibration(first, second, length_m, origin))

    def set_pixel_size(self, size_m: float) -> None:
        self._choose("Set Pixel Size", scale=Calibration.of_pixel(size_m))

    def set_plane(
        self, frame: int, corners: Sequence[Point], width_m: float, height_m: float
    ) -> None:
        a, b, c, d = self._in_scene(frame, corners)
        self._draw("Set Plane", frame, "scale", scale=Plane((a, b, c, d), width_m, height_m))

    def resize_scale(self, **sides_m: Any) -> None:
        if scale := self.choices.scale:
            self._choose("Change Scale", scale=replace(scale, **sides_m))

    def set_origin(self, frame: int, point: Point) -> None:
        self._draw("Move Origin", frame, "scale", origin=self._in_scene(frame, [point])[0])

    def ride_on(self, target: str | None) -> None:
        self._choose("Change Origin", origin=target, overlays=self._showing("scale"))

    def turn_axes(self, frame: int, line: Sequence[Point]) -> None:
        """So that x runs from the line's first point towards its second."""
        axes = self.scene().axes
        (turn,) = axes.direction(np.diff(axes.from_pixels(self._in_scene(frame, line)), axis=0))
        degrees = round((self.choices.axes_deg + float(turn) + 180) % 360 - 180, 2)
        self._draw("Turn Axes", frame, "scale", axes_deg=degrees)

    def add_zone(self, frame: int, zone: Zone) -> None:
        zone = replace(zone, points=self._in_scene(frame, zone.points))
        self._draw("Add Zone", frame, "zones", zones=(*self.choices.zones, zone))

    def add_link(self, link: Subject) -> None:
        self._choose(
            "Add Distance" if len(link) == 2 else "Add Angle",
            links=tuple(dict.fromkeys([*self.choices.links, link])),
            overlays=self._showing("angles"),
            plots=self._plotting("separation" if len(link) == 2 else "angle"),
        )

    def set_mass(self, target: str, mass_kg: float | None) -> None:
        masses = {**self.choices.masses_kg, target: mass_kg}
        self._remove("Change Mass", masses_kg={n: kg for n, kg in masses.items() if kg is not None})

    def set_colour(self, target: str, colour: str) -> None:
        self._choose("Change Colour", colours=self._session.document.colours | {target: colour})

    def show(self, overlay: Overlay, shown: bool) -> None:
        others = tuple(each for each in self.choices.overlays if each != overlay)
        self._choose("Change Drawing", overlays=self._showing(overlay) if shown else others)

    def set_range(self, first: int, last: int | None) -> None:
        """The fits over the range go with it, unless they are to be kept."""
        old = self.choices.first, self.choices.last
        fits = (
            each
            if each.kept or (each.first, each.last) != old
            else replace(each, first=first, last=last)
            for each in self.choices.fits
        )
        self._choose("Choose Range", first=first, last=last, fits=tuple(dict.fromkeys(fits)))

    def add_formula(self, text: str) -> None:
        """From `NAME=FORMULA`, in place of any with that name."""
        key, formula = parse_formula(text)
        formulas = {**self.choices.formulas, key: formula}
        Catalogue(self.offered().targets, replace(self.choices, formulas=formulas)).check_formulas()
        self._choose("Add Quantity", formulas=formulas, plots=self._plotting(key))

    def set_bins(self, text: str) -> None:
        self._choose("Change Bins", bins_s=parse_duration(text) if text.strip() else None)

    def show_means(self, shown: bool) -> None:
        self._remove("Change Means", means=shown)

    def set_plots(self, plots: Sequence[Plot]) -> None:
        self._choose("Change Plots", plots=tuple(plots))

    def fit(self, plot: Plot, subject: Subject, model: str) -> None:
        """Over the chosen range, in place of any other curve there."""
        choices = self.choices
        new = Fitting(subject, plot.quantity, model, choices.first, choices.last, plot.against)
        others = (each for each in choices.fits if replace(each, model=model, kept=False) != new)
        self._choose("Fit", fits=(*others, new))

    def keep_fits(self, plot: Plot) -> None:
        """So that the next range can have fits of its own."""
        fits = (
            replace(each, kept=True) if plot.shows(each) else each for each in self.choices.fits
        )
        self._choose("Keep Fits", fits=tuple(fits))

    def remove_fits(self, plot: Plot) -> None:
        fits = tuple(each for each in self.choices.fits if not plot.shows(each))
        self._choose("Remove Fits", fits=fits)

    def borrow(self, path: Path) -> None:
        """Another project's scale, axes and zones."""
        lent, size = read_choices(path)
        if size != self._session.project.size:
            raise InputError(f"{path.name} was drawn on another size, {size[0]}×{size[1]}.")
        self._remove(
            "Borrow Scale and Zones",
            scale=lent.scale,
            origin=None if isinstance(lent.origin, str) else lent.origin,
            axes_deg=lent.axes_deg,
            zones=lent.zones,
            drawn_on=None,
            overlays=self._showing("scale", "zones"),
        )

    def removable(self) -> dict[str, Callable[[], None]]:
        """Everything that has been drawn or given, by its name, with the way to remove it."""
        choices = self.choices
        found: dict[str, dict[str, Any]] = {}
        if isinstance(choices.scale, Plane):
            found["Plane"] = {"scale": None}
        elif choices.scale:
            kind = "Pixel size" if choices.scale.is_of_pixel else "Scale"
            found[f"{kind} of {length_text(choices.scale.length_m)}"] = {"scale": None}
        if choices.origin:
            riding = f" on {choices.origin}" if isinstance(choices.origin, str) else ""
            found[f"Origin{riding}"] = {"origin": None}
        for zone in choices.zones:
            found[f"Zone {zone.name}"] = {"zones": tuple(z for z in choices.zones if z != zone)}
        for link in choices.links:
            kind = "Distance" if len(link) == 2 else "Angle"
            links = tuple(each for each in choices.links if each != link)
            found[f"{kind} {subject_name(link)}"] = {"links": links}
        for name, kg in choices.masses_kg.items():
            masses = {other: each for other, each in choices.masses_kg.items() if other != name}
            found[f"Mass of {name}, {kg:g} kg"] = {"masses_kg": masses}
        for key, formula in choices.formulas.items():
            formulas = {other: each for other, each in choices.formulas.items() if other != key}
            found[f"Quantity {key} = {formula}"] = {"formulas": formulas}
        return {text: partial(self._remove, "Remove", **change) for text, change in found.items()}

    def handles(self, frame: int) -> list[Handle]:
        """The origin's comes first, as it may lie on a point of the scale."""
        points = list(self._movable())
        places = self.scene().to_picture([at for at, _ in points], frame).tolist() if points else []
        return [
            Handle((x, y), partial(self._move, frame, changes))
            for (x, y), (_, changes) in zip(places, points, strict=True)
        ]

    def _movable(self) -> Iterator[tuple[Point, Callable[[Point], dict[str, Any]]]]:
        """Each point, and the changes that would put it elsewhere."""
        choices, scale = self.choices, self.choices.scale
        origin = choices.origin or (choices.calibration and choices.calibration.origin)
        if isinstance(origin, tuple):
            yield origin, lambda to: {"origin": to}
        if isinstance(scale, Calibration) and not scale.is_of_pixel:
            yield scale.first, lambda to: {"scale": replace(scale, first=to)}
            yield scale.second, lambda to: {"scale": replace(scale, second=to)}
        elif isinstance(scale, Plane):
            for place, corner in enumerate(scale.corners):
                yield corner, partial(_with_corner, scale, place)
        for zone in choices.zones:
            for place, point in enumerate(zone.points):
                yield point, partial(_with_zone_point, choices.zones, zone, place)

    def _move(self, frame: int, changes: Callable[[Point], dict[str, Any]], to: Point) -> None:
        self._choose("Move Point", **changes(self._in_scene(frame, [to])[0]))

    def _in_scene(self, frame: int, points: Sequence[Point]) -> tuple[Point, ...]:
        """The first thing that is drawn makes its own frame the scene's."""
        if not self._has_drawn():
            return tuple(points)
        placed = self.scene().to_scene(points, frame)
        if np.isnan(placed).any():
            raise InputError("This frame has not been steadied. Draw on one that has been tracked.")
        return tuple((x, y) for x, y in placed.round(2).tolist())

    def _has_drawn(self) -> bool:
        choices = self.choices
        return bool(
            choices.scale or choices.zones or choices.axes_deg or isinstance(choices.origin, tuple)
        )

    def _draw(self, label: str, frame: int, overlay: Overlay, **changes: Any) -> None:
        drawn_on = self.choices.drawn_on if self._has_drawn() else frame
        self._choose(label, drawn_on=drawn_on, overlays=self._showing(overlay), **changes)

    def _remove(self, label: str, **changes: Any) -> None:
        """Make the changes, and drop the plots and fits that they leave with nothing to show."""
        choices = replace(self.choices, **changes)
        left = Catalogue(self.offered().targets, choices)

        def has(subject: Subject, of: Plot | Fitting) -> bool:
            offered = left.quantities(*subject) if subject in left.subjects else {}
            return of.quantity == MSD_PLOT.quantity or {of.quantity, of.against} <= offered.keys()

        plots = (
            replace(plot, subjects=plot.subjects and tuple(kept))
            for plot in choices.plots
            if (kept := [s for s in plot.subjects or left.subjects if has(s, plot)])
        )
        fits = (fitting for fitting in choices.fits if has(fitting.subject, fitting))
        self._choose(label, plots=tuple(plots), fits=tuple(fits), **changes)

    def _showing(self, *overlays: Overlay) -> tuple[Overlay, ...]:
        return tuple(dict.fromkeys([*self.choices.overlays, *overlays]))

    def _plotting(self, key: str) -> tuple[Plot, ...]:
        """It takes the place of a plot that nobody chose."""
        if any(plot.quantity == key for plot in self.plots):
            return self.plots
        return Plot(key, self._first_plots()[0].against), *(self.choices.plots or self.plots[1:])

    def _first_plots(self) -> tuple[Plot, Plot]:
        frame = self._session.player.frame
        return first_plots(frame is None or self._session.project.time_of(frame) is not None)


def _with_corner(plane: Plane, place: int, to: Point) -> dict[str, Any]:
    a, b, c, d = (to if at == place else each for at, each in enumerate(plane.corners))
    return {"scale": replace(plane, corners=(a, b, c, d))}


def _with_zone_point(zones: Sequence[Zone], zone: Zone, place: int, to: Point) -> dict[str, Any]:
    """A circle's centre takes its rim along."""
    points = [to if at == place else each for at, each in enumerate(zone.points)]
    if zone.shape == "circle" and place == 0:
        (x, y), (rim_x, rim_y) = zone.points
        points[1] = rim_x + to[0] - x, rim_y + to[1] - y
    moved = replace(zone, points=tuple(points))
    return {"zones": tuple(moved if each == zone else each for each in zones)}
