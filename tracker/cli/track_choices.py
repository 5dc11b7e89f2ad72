"""`sparsetrack track`: from the options that say what to measure to a project's choices."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from tracker.cli.options import numbers
from tracker.errors import InputError
from tracker.project.calibration import Calibration, Plane, parse_mass
from tracker.project.measures import Choices, Fitting, Measurement, Plot, Subject, Zone
from tracker.project.measures.choices import MODELS, OVERLAYS, Model
from tracker.project.project import Project
from tracker.project.storage import read_choices


@dataclass(frozen=True)
class MeasureOptions:
    """As typed. Whatever was not given is None or empty."""

    scale: str | None = None
    plane: str | None = None
    origin: str | None = None
    axes: float | None = None
    steady: bool = False
    smoothing: int | None = None
    masses: Sequence[str] | None = None
    links: Sequence[str] | None = None
    zones: Sequence[str] | None = None
    frames: str | None = None
    fits: Sequence[str] | None = None
    draw: str | None = None
    like: Path | None = None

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
        if self.fits:
            choices = replace(choices, fits=tuple(_fittings(self.fits, choices, names)))
        project.amend(replace(document, choices=choices))

    def _over(self, choices: Choices, names: list[str]) -> Choices:
        new: dict[str, Any] = {"axes_deg": self.axes, "smoothing": self.smoothing}
        if self.scale and self.plane:
            raise InputError("Give --scale or --plane, not both.")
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
        for text in self.fits or ():
            _fit_parts(text)
        return replace(choices, **{key: value for key, value in new.items() if value is not None})


def parse_plot(text: str) -> tuple[Plot, Path]:
    """From `[TARGET:]QUANTITY[,AGAINST]=FILE`."""
    what, _, file = text.partition("=")
    if not (what and file):
        raise InputError(f"A plot is QUANTITY=FILE, as in speed=speed.png, not {text!r}.")
    return _plot(what), Path(file)


def _plot(text: str) -> Plot:
    subject, _, keys = text.rpartition(":")
    quantity, _, against = (key.strip() for key in keys.partition(","))
    return Plot(quantity, against or "time", (_subject(subject),) if subject else None)


def _fit_parts(text: str) -> tuple[Plot, Model, tuple[int, int] | None]:
    what, _, how = text.rpartition("=")
    model, _, frames = (part.strip() for part in how.partition(","))
    if not what or model not in MODELS:
        raise InputError(
            f"A fit is QUANTITY=MODEL or QUANTITY=MODEL,FIRST,LAST, where the model is one of "
            f"{', '.join(MODELS)}, not {text!r}."
        )
    return _plot(what), model, _frames(frames) if frames else None


def _fittings(texts: Sequence[str], choices: Choices, names: list[str]) -> list[Fitting]:
    blank = Measurement.before_tracking(names, choices)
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
    """Frame numbers belong to their clip, so a range and its fits are not lent."""
    if isinstance(lent.origin, str) and lent.origin not in names:
        raise InputError(f"The origin rides on {lent.origin!r}, which is not a target here.")
    return replace(
        lent.for_targets(names), first=own.first, last=own.last, fits=own.fits, drawn_on=None
    )
