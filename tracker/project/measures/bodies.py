"""The motion that quantities are read from. Each part is worked out when it is first needed."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np

from tracker.project.calibration import Plane
from tracker.project.clock import Array, Clock, Flags, Frames, by_frame
from tracker.project.measures.axes import Axes
from tracker.project.measures.travel import steps_travelled, tolerances_px, turning_points
from tracker.project.measures.turning import joint_angle, unwound
from tracker.project.measures.unsmoothing import nudged
from tracker.project.measures.zones import Zone
from tracker.project.motion import Motion, Samples, Smoothed, least_error_px
from tracker.track import Track

_HEADING_FRAMES = 3.5  # a target has a heading if it moves beyond its noise in this long


@dataclass(frozen=True, eq=False)
class Method:
    """What all the subjects of one measurement share."""

    axes: Axes
    window: int | None
    zero_s: float = 0.0
    plane: Plane | None = None
    nudged_order: int = 0  # see unsmoothing.py


class Timed:
    def __init__(self, method: Method, clock: Clock) -> None:
        self.method, self.clock = method, clock
        self.formula_values: dict[str, Array] = {}

    def smoothed(self, samples: Samples, least_error: Array) -> Smoothed:
        found, order = samples.smoothed(self.method.window, least_error), self.method.nudged_order
        return nudged(samples, found, order) if order else found

    def rate(self, values: Array, least_error: Array) -> Array:
        samples = Samples.of(values[:, None], self.clock)
        return samples.motion(values, self.smoothed(samples, least_error)).velocity[:, 0]

    def angular_rate(self, degrees: Array, least_error: Array, arm: Array) -> Array:
        """Of an angle that is known from a point at the end of an `arm`."""
        return self.rate(degrees, np.degrees(np.arctan2(least_error, arm)))


class Body(Timed):
    """One target. Row n of every array is frame n."""

    def __init__(
        self,
        method: Method,
        clock: Clock,
        track: Track,
        pixels: Array,
        camera_turn: Array | float,
        mass_kg: float | None,
    ) -> None:
        """`pixels` are its centres in the scene, against which the picture has `camera_turn`."""
        super().__init__(method, clock)
        self.track, self.pixels, self._camera_turn = track, pixels, camera_turn
        self.mass_kg = mass_kg or np.nan
        self.origin: Body | None = None  # the target that the origin rides on

    @cached_property
    def off_plane(self) -> Flags:
        plane = self.method.plane
        return plane.has_left(self.pixels) if plane else np.zeros(len(self.pixels), bool)

    @cached_property
    def place(self) -> Array:
        """Its coordinates, if the origin stood still."""
        return np.where(self.off_plane[:, None], np.nan, self.method.axes.from_pixels(self.pixels))

    @cached_property
    def position(self) -> Array:
        return self.place - self.origin.place if self.origin else self.place

    @cached_property
    def seen(self) -> Flags:
        return np.isfinite(self.position[:, 0])

    @cached_property
    def pixel_size(self) -> float:
        return self.method.axes.pixel_size(self.pixels[~self.off_plane])

    @cached_property
    def least_error(self) -> Array:
        own = least_error_px(self.track, len(self.pixels)) * self.pixel_size
        return np.hypot(own, self.origin.least_error) if self.origin else own

    @cached_property
    def samples(self) -> Samples:
        return Samples.of(self.position, self.clock)

    @cached_property
    def smooth(self) -> Smoothed:
        return self.smoothed(self.samples, self.least_error)

    @cached_property
    def motion(self) -> Motion:
        return self.samples.motion(self.position, self.smooth)

    @property
    def broken(self) -> Flags:
        """The frames that come straight after an impact, start or stop."""
        return np.isfinite(self.motion.breaks)

    @cached_property
    def speed(self) -> Array:
        return np.hypot(*self.motion.velocity.T)

    @cached_property
    def tolerances_px(self) -> tuple[float, float]:
        return tolerances_px(Samples.of(self.pixels, self.clock), self.track)

    @cached_property
    def tolerances(self) -> Array:
        """The least movement that can be told from noise, and the most that is smoothed away."""
        own = np.multiply(self.tolerances_px, self.pixel_size)
        return np.hypot(own, self.origin.tolerances) if self.origin else own

    @property
    def tolerance(self) -> float:
        return float(self.tolerances[0])

    @cached_property
    def distance(self) -> Array:
        steps = steps_travelled(self.samples, self.smooth.points, *self.tolerances)
        return self.samples.by_frame(steps.cumsum())

    @cached_property
    def path(self) -> tuple[Frames, Array]:
        """Frames and their pixels, enough to draw it by. A row of NaN stands for each gap."""
        samples = Samples.of(self.pixels, self.clock.without_jumps())
        kept = turning_points(samples)
        frames, gaps = samples.frames[kept], np.flatnonzero(~samples.joined[kept])[1:]
        points = np.insert(self.pixels[frames], gaps, np.nan, axis=0)
        return np.insert(frames, gaps, frames[gaps]), points

    @cached_property
    def step_s(self) -> float:
        """The usual time between its frames."""
        spans = np.diff(self.clock.times[self.seen])
        return float(np.median(spans)) if len(spans) else np.nan

    @property
    def heading(self) -> Array:
        moving = self.speed * self.step_s * _HEADING_FRAMES > self.tolerance
        return np.where(moving, self.method.axes.direction(self.motion.velocity), np.nan)

    @cached_property
    def polar_turns(self) -> tuple[Array, Frames]:
        """As `unwound` gives them. There is no angle on the origin itself."""
        angles = self.method.axes.direction(self.position)
        return unwound(np.where(self.position.any(axis=1), angles, np.nan), self.clock)

    @property
    def polar_angle(self) -> Array:
        return self.polar_turns[0]

    @cached_property
    def angular_velocity(self) -> Array:
        return self.angular_rate(self.polar_angle, self.least_error, np.hypot(*self.position.T))

    @cached_property
    def rotation(self) -> Array:
        angles = by_frame(self.track, self.track.held["angle"], len(self.pixels))
        angles = np.where(np.isnan(self.pixels[:, 0]), np.nan, angles - self._camera_turn)
        return unwound(angles, self.clock, counts_turns=True)[0]

    @cached_property
    def spin(self) -> Array:
        length = len(self.pixels)
        arm = by_frame(self.track, self.track.held["box"][:, 2:].mean(axis=1) / 4, length)
        return self.angular_rate(self.rotation, least_error_px(self.track, length), arm)

    @property
    def momentum(self) -> Array:
        return self.mass_kg * self.motion.velocity

    @property
    def kinetic_energy(self) -> Array:
        return self.mass_kg * self.speed**2 / 2

    def inside(self, zone: Zone) -> Array:
        """1 or 0."""
        seen, inside = np.isfinite(self.pixels[:, 0]), np.full(len(self.pixels), np.nan)
        inside[seen] = zone.holds(self.pixels[seen], self.tolerances_px[0])
        return inside

    def time_while(self, flags: Array) -> Array:
        """The running total of the time on which `flags` is 1. A crossing falls mid-step."""
        frames, total = np.flatnonzero(np.isfinite(flags)), np.full(len(flags), np.nan)
        times, flags = self.clock.times[frames], flags[frames]
        spent = (times[1:] - times[:-1]) * (flags[1:] + flags[:-1]) / 2
        total[frames[:1]] = 0
        total[frames[1:]] = np.where(self.clock.joined(frames)[1:], spent, 0).cumsum()
        return np.where(np.isnan(self.clock.times), np.nan, total)


class Ensemble(Timed):
    """Several targets, on the frames where all of them are seen."""

    def __init__(self, bodies: Sequence[Body]) -> None:
        super().__init__(bodies[0].method, reduce(Clock.shared_with, (b.clock for b in bodies)))
        self.bodies = bodies

    @property
    def seen(self) -> Flags:
        return np.all([body.seen for body in self.bodies], axis=0)

    @property
    def broken(self) -> Flags:
        return np.any([body.broken for body in self.bodies], axis=0)

    @cached_property
    def least_error(self) -> Array:
        return np.linalg.norm([body.least_error for body in self.bodies], axis=0)

    @cached_property
    def separation(self) -> Array:
        first, second = self.bodies
        return np.hypot(*(first.place - second.place).T)

    @cached_property
    def separation_rate(self) -> Array:
        return self.rate(self.separation, self.least_error)

    @cached_property
    def angle(self) -> Array:
        """At the middle one of three. It runs on through 180°."""
        return joint_angle(self._signed_angle, self.clock)

    @property
    def inner_angle(self) -> Array:
        return np.abs(self._signed_angle)

    @cached_property
    def angle_rate(self) -> Array:
        return self.angular_rate(self.angle, self.least_error, np.abs(self._arms).min(axis=0))

    @cached_property
    def position(self) -> Array:
        """Of the centre of mass."""
        masses = [body.mass_kg for body in self.bodies]
        return np.average([body.position for body in self.bodies], axis=0, weights=masses)

    @cached_property
    def momentum(self) -> Array:
        return np.sum([body.momentum for body in self.bodies], axis=0)

    @property
    def kinetic_energy(self) -> Array:
        return np.sum([body.kinetic_energy for body in self.bodies], axis=0)

    @cached_property
    def _arms(self) -> np.ndarray:
        first, middle, last = (body.place[:, 0] + 1j * body.place[:, 1] for body in self.bodies)
        return np.array([first - middle, last - middle])

    @cached_property
    def _signed_angle(self) -> Array:
        turn = self._arms[0] * np.conj(self._arms[1])
        return np.where(turn == 0, np.nan, np.angle(turn, deg=True))
