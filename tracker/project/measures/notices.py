"""What a person should know of a measurement, because it left something out or had to judge."""

from collections.abc import Iterator

import numpy as np

from tracker.project.calibration import Plane
from tracker.project.measures.choices import subject_name
from tracker.project.measures.diffusion import diffusion
from tracker.project.measures.measurement import Measurement

_MOST_NAMED = 5


def notices(measurement: Measurement) -> list[str]:
    kinds = _repeats, _off_plane, _lost_turns, _unknown_angles
    return [notice for kind in kinds for notice in kind(measurement)]


def report(measurement: Measurement, with_diffusion: bool = False) -> Iterator[str]:
    """The notices, and then the fitted numbers, as a command prints them."""
    yield from notices(measurement)
    for fitting in measurement.choices.fits:
        fit, name = measurement.fit(fitting), subject_name(fitting.subject)
        yield _with_notes(
            f"{name}: {fit.curve.title.lower()} through {fitting.quantity} against "
            f"{fitting.against} on frames {fit.frames[0]} to {fit.frames[-1]}",
            fit.notes(measurement.units),
        )
    if with_diffusion:
        notes = diffusion(measurement).notes(measurement.units)
        yield _with_notes("Mean squared displacement, with the drift removed", notes)


def _with_notes(heading: str, notes: tuple[str, ...]) -> str:
    return "\n  ".join([f"{heading}, with 95% margins", *notes])


def _repeats(measurement: Measurement) -> Iterator[str]:
    repeats = measurement.repeats
    if len(repeats.frames):
        found = (
            f"{len(repeats.frames):,} frames repeat the picture before them, and are not measured."
        )
        if repeats.offsets is not None:
            found += f" The rest are timed as if filmed evenly, at {repeats.share:.0%} of the rate."
        yield found


def _off_plane(measurement: Measurement) -> Iterator[str]:
    if isinstance(measurement.choices.scale, Plane):
        left = {
            name: np.flatnonzero(measurement.body(name).off_plane) for name in measurement.tracks
        }
        if places := [f"{n!r} on frames {f[0]} to {f[-1]}" for n, f in left.items() if len(f)]:
            yield (
                "What nears the plane's horizon has left the plane, and is not measured outside "
                f"the rectangle: {_listed(places)}."
            )


def _lost_turns(measurement: Measurement) -> Iterator[str]:
    if "theta" in measurement.choices.asked_for:
        doubts = {name: measurement.body(name).polar_turns[1] for name in measurement.tracks}
        if places := [f"{name!r} before frame {n}" for name, at in doubts.items() for n in at]:
            yield (
                "The rates on the two sides of a gap disagree on how many whole turns it hides: "
                f"{_listed(places)}."
            )


def _unknown_angles(measurement: Measurement) -> Iterator[str]:
    """These gaps are not among the doubtful frames, so nothing else would explain them."""
    if {"rotation", "spin"}.intersection(measurement.choices.asked_for):
        bodies = {name: measurement.body(name) for name in measurement.tracks}
        counts = {n: np.count_nonzero(b.seen & np.isnan(b.rotation)) for n, b in bodies.items()}
        if places := [f"{name!r} on {count:,} frames" for name, count in counts.items() if count]:
            yield (
                "Rotation is left empty where the tracker cannot tell the angle; heading gives "
                f"the direction of travel there: {_listed(places)}."
            )


def _listed(places: list[str]) -> str:
    more = len(places) - _MOST_NAMED
    return "; ".join(places[:_MOST_NAMED] + [f"and {more:,} more"] * (more > 0))
