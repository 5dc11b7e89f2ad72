"""`sparsetrack track`: from the options that say what to measure to a project's choices."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest
from pathlib import Path
from typing import Any

from tracker.cli.options import numbers
from tracker.errors import InputError
from tracker.project.calibration import Calibration, Plane
from tracker.project.measures import Choices, Fitting, Plot, Subject, Zone
from tracker.project.measures.catalogue import Catalogue
from tracker.project.measures.choices import OVERLAYS, Limits
from tracker.project.measures.formulas import parse_formula
from tracker.project.project import Project
from tracker.project.storage import read_choices
from tracker.project.units import parse_duration, parse_length, parse_length_unit, parse_mass


@dataclass(frozen=True)
class MeasureOptions:
    """As typed. Whatever was not given is None or empty."""

    scale: str | None = None
    plane: str | None = None
    origin: str | None = None
    axes: float | None = None
    steady: bool = False
    smoothing: str | None = None
    masses: Sequence[str] | None = None
    links: Sequence[str] | None = None
    zones: Sequence[str] | None = None
    frames: str | None = None
    fits: Sequence[str] | None = None
    draw: str | None = None
    like: Path | None = None
    pixel_size: str | None = None
    quantities: Sequence[str] | None = None
    bins: str | None = None
    means: bool = False
    time_zero: int | None = None
    unit: str | None = None
    plots: tuple[Plot, ...] = ()

    def check(self) -> None:
        """Refuse what is wrong for any clip."""
        self._over(read_choices(self.like)[0] if self.like else Choices(), [])

    def apply(self, project: Project) -> None:
        """An option replaces the project's own choice of its kind."""
        document = project.document
        names, choices = [target.name for target in document.targets], document.choices
        if self.like:
            lent, size = read_choices(self.like)
            if size != project.size:
                raise InputError(
                    f"{self.like} was drawn on a picture of {size[0]}×{size[1]}, "
                    f"but this one is {project.size[0]}×{project.size[1]}."
                )
            choices = _borrowed(lent, choices, names)
        choices = self._over(choices, names)
        if unknown := choices.named_targets() - set(names):
            raise InputError(f"There is no target {min(unknown)!r} among {', '.join(names)}.")
        if self.quantities:
            Catalogue(names, choices).check_formulas()
        if self.fits:
            choices = replace(choices, fits=tuple(_fittings(self.fits, choices, names)))
        project.amend(replace(document, choices=choices))

    def _over(self, choices: Choices, names: list[str]) -> Choices:
        new: dict[str, Any] = {"axes_deg": self.axes, "zero_frame": self.time_zero}
        scales = {"--scale": self.scale, "--plane": self.plane, "--pixel-size": self.pixel_size}
        if (given := [option for option, text in scales.items() if text])[1:]:
            raise InputError(f"Give {given[0]} or {given[1]}, not both.")
        if self.smoothing is not None:
            choices = replace(choices, smoothing=_window(self.smoothing))
        if self.pixel_size:
            size = re.sub(r"\s*/\s*(px|pixel)\s*$", "", self.pixel_size)
            new["scale"] = Calibration.of_pixel(parse_length(size))
        if self.scale:
            new["scale"] = Calibration.parse(self.scale)
        if self.plane:
            new["scale"] = Plane.parse(self.plane)
        if self.origin:
            is_name = (
                self.origin in names
                or not set(self.origin) <= set("0123456789.,+-eE ()[]")
                or not set(self.origin) & set(", ")
            )
            new["origin"] = self.origin if is_name else numbers(self.origin, 2, "An origin is X,Y")
        if self.steady:
            new["steady"] = True
        if self.masses:
            pairs = [text.rpartition("=") for text in self.masses]
            new["masses_kg"] = {
                name: kg
                for named, kg in sorted(
                    ((n.strip(), parse_mass(m)) for n, _, m in pairs), key=lambda p: bool(p[0])
                )
                for name in ([named] if named else names)
            }
        if self.links:
            new["links"] = tuple(dict.fromkeys(_subject(text) for text in self.links))
        if self.zones:
            new["zones"] = tuple(map(Zone.parse, self.zones))
        if self.frames:
            new["first"], new["last"] = _frames(self.frames)
        if self.draw:
            new["overlays"] = _overlays(self.draw)
        if self.quantities:
            new["formulas"] = dict(map(parse_formula, self.quantities))
        if self.bins:
            new["bins_s"] = parse_duration(self.bins)
        if self.unit:
            new["length_unit"] = parse_length_unit(self.unit)
        new |= {"means": self.means or None, "plots": self.plots or None}
        for plot, model, _ in map(_fit_parts, self.fits or ()):
            Fitting((), plot.quantity, model, against=plot.against)
        return replace(choices, **{key: value for key, value in new.items() if value is not None})


def parse_plots(
    texts: Sequence[str], titles: Sequence[str], limits: Sequence[str]
) -> list[tuple[Plot, Path]]:
    """Each is `[TARGET:]QUANTITY[,AGAINST]=FILE`, and takes the title and limits in its place."""
    if len(texts) < max(len(titles), len(limits)):
        raise InputError("Each --title and --limits belongs to a --plot: the first to the first.")
    plots = []
    for text, title, ranges in zip_longest(texts, titles, limits, fillvalue=""):
        what, _, file = text.partition("=")
        if not (what and file):
            raise InputError(f"A plot is QUANTITY=FILE, as in speed=speed.png, not {text!r}.")
        x_limits, y_limits = _limits(ranges or ",,,")
        plots.append(
            (replace(_plot(what), title=title, x_limits=x_limits, y_limits=y_limits), Path(file))
        )
    return plots


def _window(text: str) -> int | None:
    if text.strip().lower() == "auto":
        return None
    try:
        return int(text)
    except ValueError:
        raise InputError(f"Smoothing is auto, or an odd number of frames, not {text!r}.") from None


def _limits(text: str) -> tuple[Limits, Limits]:
    def limit(part: str) -> float | None:
        if not part:
            return None
        return parse_length(part.split("/s")[0]) if re.search(r"[^\d.eE+-]", part) else float(part)

    try:
        x_low, x_high, y_low, y_high = (limit(part.strip()) for part in text.split(","))
    except (ValueError, InputError):
        raise InputError(
            f"Limits are X1,X2,Y1,Y2, and any may be empty, as in 0,2,,50um, not {text!r}."
        ) from None
    return (x_low, x_high), (y_low, y_high)


def _plot(text: str) -> Plot:
    subject, _, keys = text.rpartition(":")
    quantity, _, against = (key.strip() for key in keys.partition(","))
    return Plot(quantity, against or "time", (_subject(subject),) if subject else None)


def _fit_parts(text: str) -> tuple[Plot, str, tuple[int, int] | None]:
    what, _, how = text.rpartition("=")
    # A formula's own commas are inside brackets.
    model, frames = re.split(r",(?!.*\))|$", how, maxsplit=1)
    if not (what and model.strip()):
        raise InputError(
            "A fit is QUANTITY=MODEL or QUANTITY=MODEL,FIRST,LAST, where the model is line, "
            f"parabola, sine, exponential or a formula, not {text!r}."
        )
    return _plot(what), model.strip(), _frames(frames) if frames else None


def _fittings(texts: Sequence[str], choices: Choices, names: list[str]) -> list[Fitting]:
    blank = Catalogue(names, choices)
    return [
        Fitting(
            subject, plot.quantity, model, *(span or (choices.first, choices.last)), plot.against
        )
        for plot, model, span in map(_fit_parts, texts)
        for subject in blank.subjects_of(plot)
    ]


def _subject(text: str) -> Subject:
    return tuple(name.strip() for name in text.split(","))


def _frames(text: str) -> tuple[int, int]:
    form = "A range is two frame numbers, FIRST,LAST"
    first, last = numbers(text, 2, form)
    if not (first.is_integer() and last.is_integer()):
        raise InputError(f"{form}, not {text!r}.")
    return int(first), int(last)


def _overlays(text: str) -> tuple[str, ...]:
    wanted = [word.strip() for word in text.split(",")]
    if unknown := set(wanted) - {*OVERLAYS, "all"}:
        raise InputError(f"--draw takes {', '.join(OVERLAYS)} or all, not {min(unknown)!r}.")
    return tuple(each for each in OVERLAYS if each in wanted or "all" in wanted)


def _borrowed(lent: Choices, own: Choices, names: list[str]) -> Choices:
    """Frame numbers belong to their clip, so a range, its fits and time zero are not lent."""
    if isinstance(lent.origin, str) and lent.origin not in names:
        raise InputError(f"The origin rides on {lent.origin!r}, which is not a target here.")
    return replace(
        lent.for_targets(names),
        first=own.first,
        last=own.last,
        fits=own.fits,
        zero_frame=own.zero_frame,
        drawn_on=None,
    )
