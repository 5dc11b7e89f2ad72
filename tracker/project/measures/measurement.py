"""Every series of a set of tracks."""

import copy
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cached_property, partial
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from tracker.errors import InputError
from tracker.foreground import yield_to_window
from tracker.homography import transformed
from tracker.project.calibration import Plane
from tracker.project.clock import Array, Clock, Flags
from tracker.project.measures.axes import Axes
from tracker.project.measures.bodies import Body, Ensemble, Method
from tracker.project.measures.catalogue import Catalogue
from tracker.project.measures.choices import MEAN, Choices, Fitting, Subject
from tracker.project.measures.fits import Fit, fit
from tracker.project.measures.series import Series, Unsmoothed, mean_of
from tracker.project.measures.unsmoothing import NUDGE
from tracker.project.motion import seen_centres
from tracker.project.repeats import Repeats
from tracker.project.units import SI, DisplayUnits
from tracker.track import Track
from tracker.tracking.camera import CameraPath

_TOTAL_COLOUR, _MEAN_COLOUR = "#777777", "#6A1B9A"


class Measurement(Catalogue):
    """A series is worked out when it is first asked for, and kept. The tracks must not change.

    `camera` is needed for `choices.steady`. Choices about a target that is not here are ignored.
    """

    def __init__(
        self,
        tracks: Mapping[str, Track],
        choices: Choices | None = None,
        camera: CameraPath | None = None,
    ) -> None:
        choices = choices or Choices()
        super().__init__(tracks, choices)
        if choices.steady and camera is None:
            raise InputError("Measuring against the scene needs the camera's motion.")
        self.tracks, self.camera = tracks, camera if choices.steady else None
        self.axes, self.units = Axes.of(self.choices), _display_units(choices)
        self.length = max((track.stop for track in tracks.values()), default=0)
        self._colours = self.choices.colours_of(tracks)
        self.forget()

    @classmethod
    def before_tracking(cls, targets: Iterable[str], choices: Choices) -> Self:
        """It has no values, but knows what there will be."""
        return cls(dict.fromkeys(targets, Track()), replace(choices, steady=False))

    @cached_property
    def repeats(self) -> Repeats:
        return Repeats.find(seen_centres(track, self.length) for track in self.tracks.values())

    @cached_property
    def clock(self) -> Clock:
        """Of the frames on which any target was tracked."""
        clock = Clock(np.full(self.length, np.nan))
        for track in self.tracks.values():
            yield_to_window()
            clock = clock.shared_with(Clock.of(track, self.length))
        return self.repeats.corrected(clock.without_jumps())

    def series(self, key: str, *subject: str) -> Series:
        """As in `series("speed", "ball")` or `series("angle", "hip", "knee", "ankle")`."""
        if (key, subject) not in self._series:
            self._series[key, subject] = self._new_series(key, subject)
        return self._series[key, subject]

    def all_series(self, *subject: str) -> list[Series]:
        return [self.series(key, *subject) for key in self.quantities(*subject)]

    def fit(self, fitting: Fitting) -> Fit:
        if fitting not in self._fits:
            y, x = (
                self.series(key, *fitting.subject) for key in (fitting.quantity, fitting.against)
            )
            self._fits[fitting] = fit(y, x, fitting.model, fitting.first, fitting.last)
        return self._fits[fitting]

    def body(self, name: str) -> Body:
        yield_to_window()
        if name not in self._bodies:
            body, ridden = self._unridden(name), self.choices.origin
            if isinstance(ridden, str):
                body.origin = self._unridden(ridden)
                body.clock = body.clock.shared_with(body.origin.clock)
            self._bodies[name] = body
        return self._bodies[name]

    def broken(self, *subject: str) -> Flags:
        """By frame, whether it comes straight after an impact, start or stop."""
        return np.zeros(self.length, bool) if subject == MEAN else self._source(subject).broken

    def forget(self) -> None:
        """Free what has been worked out, as between one target and the next of very many."""
        self._bodies: dict[str, Body] = {}
        self._ensembles: dict[Subject, Ensemble] = {}
        self._series: dict[tuple[str, Subject], Series] = {}
        self._fits: dict[Fitting, Fit] = {}

    def colour_of(self, *subject: str) -> str:
        """A link has the colour of its second target."""
        if subject == MEAN:
            return _MEAN_COLOUR
        return self._colours[subject[:2][-1]] if subject else _TOTAL_COLOUR

    def to_scene(self, points: ArrayLike, frame: int) -> Array:
        """A frame's pixels, as those in which the scale, the zones and `Body.pixels` are given."""
        return transformed(points, self._views(frame))

    def to_picture(self, points: ArrayLike, frame: int) -> Array:
        """The reverse of `to_scene`."""
        if self.camera is None:
            return np.array(points, np.float64)
        return transformed(points, np.linalg.inv(self._views(frame)))

    @cached_property
    def _method(self) -> Method:
        choices = self.choices
        zero_s = 0.0 if choices.zero_frame is None else self.clock.time_at(choices.zero_frame)
        plane = choices.scale if isinstance(choices.scale, Plane) else None
        return Method(self.axes, choices.smoothing, zero_s, plane)

    def _new_series(self, key: str, subject: Subject) -> Series:
        quantity = self.quantity(key, subject)
        if subject == MEAN and key == "time":
            values, clock = self.clock.times - self._method.zero_s, self.clock
        elif subject == MEAN:
            members = (name for name in self.tracks if key in self.quantities(name))
            each = (self.series(key, name).values for name in members)
            values, clock = mean_of(each, quantity.is_direction), self.clock
        else:
            values, clock = quantity.values(self._source(subject)), self._source(subject).clock
        # The mean of a running total leaps as targets come and go, so it is no rate's total.
        rate_of = quantity.rate_of if subject != MEAN else None
        return Series(
            key,
            quantity.name,
            quantity.unit_in(self.axes.unit),
            values,
            clock,
            partial(self.series, rate_of, *subject) if rate_of else None,
            quantity.is_direction,
            bool(rate_of) and quantity.is_derivative,
            partial(self._unsmoothed, key, subject) if quantity.order else None,
            partial(self.series, "speed", *subject) if key == "distance" else None,
        )

    def _unsmoothed(self, key: str, subject: Subject) -> Unsmoothed:
        order, other = self.quantity(key, subject).order, copy.copy(self)
        other._method = replace(self._method, nudged_order=order)
        other.forget()
        change = other.series(key, *subject).values - self.series(key, *subject).values
        if self.quantity(key, subject).is_direction:
            change = (change + 180) % 360 - 180
        return Unsmoothed(order, np.nan_to_num(change / NUDGE), self.broken(*subject))

    def _views(self, frames: ArrayLike) -> Array:
        return self.camera.between(frames, self.choices.drawn_on) if self.camera else np.eye(3)

    def _unridden(self, name: str) -> Body:
        track = self.tracks[name]
        clock = self.repeats.corrected(Clock.of(track, self.length))
        pixels, turn = seen_centres(track, self.length), np.zeros(1)
        pixels[clock.repeats] = np.nan
        if self.camera:
            views = self._views(np.arange(self.length))
            pixels = transformed(pixels, views)
            turn = np.degrees(np.arctan2(views[:, 1, 0], views[:, 0, 0]))
        return Body(self._method, clock, track, pixels, turn, self.choices.masses_kg.get(name))

    def _source(self, subject: Subject) -> Body | Ensemble:
        if len(subject) == 1:
            return self.body(*subject)
        if subject not in self._ensembles:
            members = subject or self.choices.masses_kg
            self._ensembles[subject] = Ensemble([self.body(name) for name in members])
        return self._ensembles[subject]


def _display_units(choices: Choices) -> DisplayUnits:
    if not choices.scale:
        return SI
    heaviest = max(choices.masses_kg.values(), default=1.0)
    return DisplayUnits.suiting(choices.scale.metres_per_pixel, heaviest, choices.length_unit)
