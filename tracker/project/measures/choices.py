"""What a person has chosen to measure, and how. It never changes, like the document."""

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal, Self, get_args

from tracker.charts.palette import target_colours
from tracker.errors import InputError
from tracker.project.calibration import Calibration, Point, Scale
from tracker.project.measures.formula_fits import curve_for
from tracker.project.measures.formulas import check_formulas
from tracker.project.measures.zones import Zone
from tracker.project.motion import check_window
from tracker.project.units import METRES_IN

# What a series is about: one target, the line between two, the angle at the middle one of three,
# or with no names, all the targets that have a mass.
Subject = tuple[str, ...]
MEAN: Subject = ("\tmean",)  # the mean across targets, none of which can have this name
Limits = tuple[float | None, float | None]  # of an axis, in SI units; None suits the data
Overlay = Literal["paths", "velocity", "acceleration", "angles", "scale", "zones", "clock"]
OVERLAYS: tuple[Overlay, ...] = get_args(Overlay)
MAX_TITLE_LENGTH = 200


@dataclass(frozen=True)
class Plot:
    quantity: str  # a series' key
    against: str = "time"
    subjects: tuple[Subject, ...] | None = None  # None is every one that has both quantities
    title: str = ""  # in place of one made from the quantities
    x_limits: Limits = (None, None)
    y_limits: Limits = (None, None)

    def __post_init__(self) -> None:
        if len(self.title) > MAX_TITLE_LENGTH or not self.title.isprintable():
            raise InputError(f"A title is one line of up to {MAX_TITLE_LENGTH} characters.")
        for limits in (self.x_limits, self.y_limits):
            given = [limit for limit in limits if limit is not None]
            if not all(abs(limit) < 1e100 for limit in given) or given != sorted(set(given)):
                raise InputError("An axis's limits are numbers, and the lower comes first.")

    @property
    def is_msd(self) -> bool:
        """Whether it is of the mean squared displacement, against the lag."""
        return self.quantity == "msd"

    def shows(self, fitting: "Fitting") -> bool:
        return (self.quantity, self.against) == (fitting.quantity, fitting.against)


MSD_PLOT = Plot("msd", "lag")


@dataclass(frozen=True)
class Fitting:
    """A curve to fit. It is drawn on every plot of the same quantities and subject."""

    subject: Subject
    quantity: str
    model: str  # line, parabola, sine, exponential, or a formula
    first: int = 0
    last: int | None = None
    against: str = "time"
    kept: bool = False  # it stays on its frames when another range is chosen

    def __post_init__(self) -> None:
        _check_range(self.first, self.last)
        curve_for(self.model, self.against)


@dataclass(frozen=True)
class Choices:
    """Points are in displayed pixels; with `steady`, in those of the frame `drawn_on`."""

    scale: Scale | None = None
    smoothing: int | None = None  # a fixed window of frames, in place of the automatic choice
    origin: Point | str | None = None  # a point, or a target to ride on; None is the scale's own
    axes_deg: float = 0.0  # how far the axes are turned, anticlockwise
    steady: bool = False  # measure against the scene, not the camera
    drawn_on: int | None = None  # None is the first frame whose view is known
    masses_kg: Mapping[str, float] = field(default_factory=dict)
    links: tuple[Subject, ...] = ()  # the pairs and threes to draw, list and export
    zones: tuple[Zone, ...] = ()
    first: int = 0  # the range of frames for the summary and the figures
    last: int | None = None
    plots: tuple[Plot, ...] = ()
    fits: tuple[Fitting, ...] = ()
    colours: Mapping[str, str] = field(default_factory=dict)  # #RRGGBB by target; else by order
    overlays: tuple[Overlay, ...] = ()  # what is drawn on the picture, beside the boxes
    formulas: Mapping[str, str] = field(default_factory=dict)  # further quantities, by key
    zero_frame: int | None = None  # time is counted from it; None keeps the clip's own times
    bins_s: float | None = None  # the summary has a row for each stretch of time this long
    means: bool = False  # the summary and plots also show the mean across targets
    length_unit: str | None = None  # on screen and in figures; None suits the scale

    def __post_init__(self) -> None:
        check_window(self.smoothing)
        _check_range(self.first, self.last)
        _check_range(self.drawn_on or 0, None)
        _check_range(self.zero_frame or 0, None)
        check_formulas(self.formulas)
        if self.length_unit not in (None, *METRES_IN):
            raise InputError(f"A unit of length is one of {', '.join(METRES_IN)}.")
        if self.bins_s is not None and not 0 < self.bins_s < math.inf:
            raise InputError("A bin of time must be longer than zero.")
        place = self.origin if isinstance(self.origin, tuple) else ()
        if not all(map(math.isfinite, (self.axes_deg, *place))):
            raise InputError("The origin and the angle of the axes must be numbers.")
        if not all(math.isfinite(mass) and mass > 0 for mass in self.masses_kg.values()):
            raise InputError("A mass must be above zero.")
        if any(len(link) not in (2, 3) or len(set(link)) < len(link) for link in self.links):
            raise InputError("A distance takes two different targets, and an angle three.")
        if len({zone.name for zone in self.zones}) < len(self.zones):
            raise InputError("Two zones cannot have the same name.")
        for colour in self.colours.values():
            if not re.fullmatch(r"#[0-9a-fA-F]{6}", colour):
                raise InputError(f"A colour is written as #RRGGBB, unlike {colour!r}.")

    @property
    def calibration(self) -> Calibration | None:
        """The scale, if it is one of two points."""
        return self.scale if isinstance(self.scale, Calibration) else None

    @property
    def measures_anything(self) -> bool:
        """Whether there is more to say of a frame than its boxes do."""
        axes = self.scale or self.origin or self.axes_deg or self.steady
        given = self.masses_kg or self.links or self.zones or self.formulas
        return bool(axes or given or self.plots or self.fits or self.zero_frame is not None)

    @property
    def asked_for(self) -> list[str]:
        """The keys of the quantities that are plotted or fitted."""
        plotted = [key for plot in self.plots for key in (plot.quantity, plot.against)]
        return plotted + [key for fit in self.fits for key in (fit.quantity, fit.against)]

    def colours_of(self, targets: Iterable[str]) -> dict[str, str]:
        """`targets` are all of the project's, in order."""
        spare = target_colours(self.colours.values())
        return {name: self.colours.get(name) or next(spare) for name in targets}

    def renamed(self, names: Mapping[str, str | None]) -> Self:
        """With targets given new names. What needs a target whose new name is None goes."""

        def kept(subject: Subject) -> bool:
            return subject == MEAN or all(names.get(name, name) for name in subject)

        def new(subject: Subject) -> Subject:
            return tuple(names.get(name) or name for name in subject)

        def all_new(subjects: Iterable[Subject]) -> tuple[Subject, ...]:
            return tuple(new(subject) for subject in subjects if kept(subject))

        origin = self.origin
        return replace(
            self,
            origin=names.get(origin, origin) if isinstance(origin, str) else origin,
            masses_kg={
                to: kg for name, kg in self.masses_kg.items() if (to := names.get(name, name))
            },
            colours={
                to: rgb for name, rgb in self.colours.items() if (to := names.get(name, name))
            },
            links=all_new(self.links),
            plots=tuple(
                replace(p, subjects=p.subjects and all_new(p.subjects)) for p in self.plots
            ),
            fits=tuple(replace(f, subject=new(f.subject)) for f in self.fits if kept(f.subject)),
        )

    def for_targets(self, targets: Iterable[str]) -> Self:
        """Without whatever needs a target that is not among these."""
        absent = self.named_targets() - set(targets)
        return self.renamed(dict.fromkeys(absent)) if absent else self

    def named_targets(self) -> set[str]:
        subjects = [*self.links, *(fit.subject for fit in self.fits)]
        subjects += [subject for plot in self.plots for subject in plot.subjects or ()]
        ridden = [self.origin] if isinstance(self.origin, str) else []
        return {*self.masses_kg, *self.colours, *ridden}.union(*subjects) - set(MEAN)


def subject_name(subject: Subject) -> str:
    return "Mean" if subject == MEAN else "–".join(subject) or "Total"


def _check_range(first: int, last: int | None) -> None:
    if first < 0 or (last is not None and last < first):
        raise InputError(f"A range of frames counts up from 0 or later, unlike {first} to {last}.")
