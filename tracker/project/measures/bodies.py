"""The motion that quantities are read from. Each part is worked out when it is first needed."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np

from tracker.project.measures.axes import Axes
from tracker.project.measures.travel import steps_travelled, tolerance_px, turning_points
from tracker.project.measures.zones import Zone
from tracker.project.motion import Array, Clock, Frames, Motion, Samples, derivatives


@dataclass(eq=False)
class Timed:
    clock: Clock
    window: int

    def rate(self, values: Array) -> Array:
        return derivatives(values[:, None], self.clock, self.window)[0][:, 0]


@dataclass(eq=False)
class Body(Timed):
    """One target. Row n of every array is frame n."""

    axes: Axes
    pixels: Array  # its centre in the scene
    rotation: Array
    mass_kg: float | None
    wobble_px: float  # of its centre, as its box changes shape
    origin: "Body | None" = None  # the target that the origin rides on

    @cached_property
    def place(self) -> Array:
        """Its coordinates, if the origin stood still."""
        return self.axes.from_pixels(self.pixels)

    @cached_property
    def position(self) -> Array:
        return self.place - self.origin.place if self.origin else self.place

    @cached_property
    def motion(self) -> Motion:
        return Motion(self.position, *derivatives(self.position, self.clock, self.window))

    @cached_property
    def speed(self) -> Array:
        return np.hypot(*self.motion.velocity.T)

    @cached_property
    def tolerance_px(self) -> float:
        return float(np.hypot(tolerance_px(Samples.of(self.pixels, self.clock)), self.wobble_px))

    @cached_property
    def tolerance(self) -> float:
        """The least movement that can be told from noise."""
        seen = self.pixels[np.isfinite(self.place[:, 0])]
        own = self.tolerance_px * self.axes.pixel_size(seen.mean(axis=0)) if len(seen) else 0.0
        return float(np.hypot(own, self.origin.tolerance if self.origin else 0))

    @cached_property
    def distance(self) -> Array:
        samples = Samples.of(self.position, self.clock)
        return samples.by_frame(steps_travelled(samples, self.window, self.tolerance).cumsum())

    @cached_property
    def path(self) -> tuple[Frames, Array]:
        """Frames and their pixels, enough to draw it by. A row of NaN stands for each gap."""
        samples = Samples.of(self.pixels, Clock(self.clock.times, self.clock.stride))
        kept = turning_points(samples)
        frames, gaps = samples.frames[kept], np.flatnonzero(~samples.joined[kept])[1:]
        points = np.insert(self.pixels[frames], gaps, np.nan, axis=0)
        return np.insert(frames, gaps, frames[gaps]), points

    @property
    def heading(self) -> Array:
        """NaN while it would not move beyond its noise in half a smoothing window."""
        frames = np.flatnonzero(np.isfinite(self.speed))
        step_s = np.median(np.diff(self.clock.times[frames])) if len(frames) else np.nan
        moving = self.speed * step_s * self.window / 2 > self.tolerance
        return np.where(moving, self.axes.direction(self.motion.velocity), np.nan)

    @cached_property
    def polar_angle(self) -> Array:
        """It counts whole turns, and has no value on the origin itself."""
        angles = self.axes.direction(self.position)
        angles[~self.position.any(axis=1)] = np.nan
        known = np.isfinite(angles)
        angles[known] = np.unwrap(angles[known], period=360)
        return angles

    @property
    def momentum(self) -> Array:
        return (self.mass_kg or np.nan) * self.motion.velocity

    @property
    def kinetic_energy(self) -> Array:
        return (self.mass_kg or np.nan) * self.speed**2 / 2

    def inside(self, zone: Zone) -> Array:
        """1 or 0."""
        seen, inside = np.isfinite(self.pixels[:, 0]), np.full(len(self.pixels), np.nan)
        inside[seen] = zone.holds(self.pixels[seen], self.tolerance_px)
        return inside

    def time_while(self, flags: Array) -> Array:
        """The running total of the time on which `flags` is 1. A crossing falls mid-step."""
        frames, total = np.flatnonzero(np.isfinite(flags)), np.full(len(flags), np.nan)
        spans = np.diff(self.clock.times[frames], prepend=np.nan)
        shares = (flags[frames] + np.roll(flags[frames], 1)) / 2
        total[frames] = np.where(self.clock.joined(frames), spans * shares, 0).cumsum()
        return np.where(np.isnan(self.clock.times), np.nan, total)


class Ensemble(Timed):
    """Several targets, on the frames where all of them are seen."""

    def __init__(self, bodies: Sequence[Body]) -> None:
        super().__init__(reduce(Clock.shared_with, (b.clock for b in bodies)), bodies[0].window)
        self.bodies = bodies

    @cached_property
    def separation(self) -> Array:
        first, second = self.bodies
        return np.hypot(*(first.place - second.place).T)

    @cached_property
    def angle(self) -> Array:
        """At the middle one of three, from 0 to 180 degrees."""
        first, middle, last = (body.place[:, 0] + 1j * body.place[:, 1] for body in self.bodies)
        turn = (first - middle) * np.conj(last - middle)
        return np.where(turn == 0, np.nan, np.abs(np.angle(turn, deg=True)))

    @cached_property
    def position(self) -> Array:
        """Of the centre of mass."""
        masses = [body.mass_kg or np.nan for body in self.bodies]
        return np.average([body.position for body in self.bodies], axis=0, weights=masses)

    @cached_property
    def momentum(self) -> Array:
        return np.sum([body.momentum for body in self.bodies], axis=0)

    @property
    def kinetic_energy(self) -> Array:
        return np.sum([body.kinetic_energy for body in self.bodies], axis=0)
