"""Every series of a set of tracks."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from tracker.errors import InputError
from tracker.homography import transformed
from tracker.project.measures import quantities
from tracker.project.measures.axes import Axes
from tracker.project.measures.bodies import Body, Ensemble
from tracker.project.measures.choices import Choices, Fitting, Plot, Subject, subject_name
from tracker.project.measures.fits import Fit, fit
from tracker.project.measures.quantities import Quantities, Quantity
from tracker.project.measures.series import Series
from tracker.project.measures.travel import wobble_px
from tracker.project.motion import Array, Clock, from_frame_zero, seen_centres
from tracker.track import Track
from tracker.tracking.camera import CameraPath


class Measurement:
    """A series is worked out when it is first asked for, and kept. The tracks must not change.

    `camera` is needed for `choices.steady`. Choices about a target that is not here are ignored.
    """

    def __init__(
        self,
        tracks: Mapping[str, Track],
        choices: Choices | None = None,
        camera: CameraPath | None = None,
    ) -> None:
        self.tracks, self.choices = tracks, (choices or Choices()).for_targets(tracks)
        if self.choices.steady and camera is None:
            raise InputError("Measuring against the scene needs the camera's motion.")
        self.camera = camera if self.choices.steady else None
        self.axes = Axes.of(self.choices)
        self.length = max((track.stop for track in tracks.values()), default=0)
        self._colours = self.choices.colours_of(tracks)
        self._bodies: dict[str, Body] = {}
        self._ensembles: dict[Subject, Ensemble] = {}
        self._series: dict[tuple[str, Subject], Series] = {}
        self._fits: dict[Fitting, Fit] = {}

    @classmethod
    def before_tracking(cls, targets: Iterable[str], choices: Choices) -> Self:
        """It has no values, but knows what there will be."""
        return cls(dict.fromkeys(targets, Track()), replace(choices, steady=False))

    @property
    def subjects(self) -> list[Subject]:
        """The targets, then the links, then the total of two or more masses."""
        total: list[Subject] = [()] if len(self.choices.masses_kg) > 1 else []
        return [*((name,) for name in self.tracks), *self.choices.links, *total]

    def quantities(self, *subject: str) -> Quantities:
        """What can be measured of this subject, by key."""
        if not subject:
            own = quantities.POSITION | quantities.OF_MASS if self.choices.masses_kg else {}
        elif len(subject) > 1:
            own = {2: quantities.OF_TWO, 3: quantities.OF_THREE}.get(len(subject), {})
        else:
            own = quantities.OF_ONE.copy()
            own |= quantities.OF_MASS if subject[0] in self.choices.masses_kg else {}
            for zone in self.choices.zones:
                own |= quantities.of_zone(zone)
        return quantities.TIME | own if own else {}

    def series(self, key: str, *subject: str) -> Series:
        """As in `series("speed", "ball")` or `series("angle", "hip", "knee", "ankle")`."""
        if (key, subject) not in self._series:
            quantity = self._quantity(key, subject)
            source = self.body(*subject) if len(subject) == 1 else self._ensemble(subject)
            self._series[key, subject] = Series(
                key,
                quantity.name,
                quantity.unit.format(self.axes.unit).replace("kg·m²/s²", "J"),
                quantity.values(source),
                source.clock,
                partial(self.series, quantity.rate_of, *subject) if quantity.rate_of else None,
                quantity.is_direction,
                source.window if quantity.rate_of and quantity.is_derivative else 0,
            )
        return self._series[key, subject]

    def all_series(self, *subject: str) -> list[Series]:
        return [self.series(key, *subject) for key in self.quantities(*subject)]

    def having(self, *keys: str) -> tuple[Subject, ...]:
        """The subjects that have all these quantities. The total's position is only on request."""
        found = (each for each in self.subjects if self.quantities(*each).keys() >= set(keys))
        return tuple(each for each in found if each or quantities.OF_MASS.keys() & set(keys))

    def subjects_of(self, plot: Plot) -> tuple[Subject, ...]:
        """Those that it shows. If there are none, the error says what there is to plot."""
        keys = plot.quantity, plot.against
        subjects = self.having(*keys) if plot.subjects is None else plot.subjects
        for subject in subjects:
            for key in keys:
                self._quantity(key, subject)
        if not subjects:
            offered = dict.fromkeys(key for each in self.subjects for key in self.quantities(*each))
            raise InputError(
                f"Nothing here has {plot.quantity!r} against {plot.against!r}. "
                f"The quantities are {', '.join(offered) or 'none, without a target'}."
            )
        return subjects

    def fit(self, fitting: Fitting) -> Fit:
        if fitting not in self._fits:
            y, x = (
                self.series(key, *fitting.subject) for key in (fitting.quantity, fitting.against)
            )
            self._fits[fitting] = fit(y, x, fitting.model, fitting.first, fitting.last)
        return self._fits[fitting]

    def body(self, name: str) -> Body:
        if name not in self._bodies:
            body, ridden = self._unridden(name), self.choices.origin
            if isinstance(ridden, str):
                body.origin = self._unridden(ridden)
                body.clock = body.clock.shared_with(body.origin.clock)
            self._bodies[name] = body
        return self._bodies[name]

    def forget(self) -> None:
        """Free what has been worked out, as between one target and the next of very many."""
        for kept in (self._bodies, self._ensembles, self._series, self._fits):
            kept.clear()

    def colour_of(self, *subject: str) -> str:
        """A link has the colour of its second target, and the total is grey."""
        return self._colours[subject[:2][-1]] if subject else "#777777"

    def to_scene(self, points: ArrayLike, frame: int) -> Array:
        """A frame's pixels, as those in which the scale, the zones and `Body.pixels` are given."""
        return transformed(points, self._views(frame))

    def to_picture(self, points: ArrayLike, frame: int) -> Array:
        """The reverse of `to_scene`."""
        if self.camera is None:
            return np.array(points, np.float64)
        return transformed(points, np.linalg.inv(self._views(frame)))

    def _quantity(self, key: str, subject: Subject) -> Quantity:
        if unknown := set(subject) - self.tracks.keys():
            raise InputError(f"There is no target {min(unknown)!r} among {', '.join(self.tracks)}.")
        if key not in (offered := self.quantities(*subject)):
            raise InputError(
                f"{subject_name(subject)} has no quantity {key!r}; "
                f"it has {', '.join(offered) or 'none'}."
            )
        return offered[key]

    def _views(self, frames: ArrayLike) -> Array:
        return self.camera.between(frames, self.choices.drawn_on) if self.camera else np.eye(3)

    def _unridden(self, name: str) -> Body:
        track = self.tracks[name]
        clock, more = Clock.of(track), self.length - track.stop
        pixels, rotation = seen_centres(track), from_frame_zero(track, track.held["angle"])
        if self.camera:
            views = self._views(np.arange(len(pixels)))
            pixels = transformed(pixels, views)
            rotation = rotation - np.degrees(np.arctan2(views[:, 1, 0], views[:, 0, 0]))
        rotation = np.where(np.isnan(pixels[:, 0]), np.nan, rotation)
        return Body(
            Clock(_lengthened(clock.times, more), clock.stride, clock.jumps),
            self.choices.smoothing,
            self.axes,
            _lengthened(pixels, more),
            _lengthened(rotation, more),
            self.choices.masses_kg.get(name),
            wobble_px(track, self.choices.smoothing),
        )

    def _ensemble(self, subject: Subject) -> Ensemble:
        if subject not in self._ensembles:
            self._ensembles[subject] = Ensemble(
                [self.body(n) for n in subject or self.choices.masses_kg]
            )
        return self._ensembles[subject]


def _lengthened(values: Array, more: int) -> Array:
    return np.concatenate([values, np.full((more, *values.shape[1:]), np.nan)]) if more else values
