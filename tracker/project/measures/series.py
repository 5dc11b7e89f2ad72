"""A quantity's value on each frame, and what it comes to over a range of frames."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from math import nan

import numpy as np

from tracker.charts.curves import heading
from tracker.project.motion import Array, Clock, Frames, Samples


@dataclass(frozen=True)
class Statistics:
    """Of the frames that have a value. Each is NaN where there is none."""

    mean: float
    least: float
    greatest: float
    peak: float  # whichever of those two is further from zero
    total: float  # what a rate adds up to, or how much anything else changes
    total_unit: str
    measured_s: float  # the time that the values cover
    gaps: tuple[tuple[int, int], ...]  # the known frames on either side of each
    gap_s: float


@dataclass(frozen=True, eq=False)
class Series:
    key: str  # such as "vx"
    name: str  # such as "x velocity"
    unit: str
    values: Array  # row n is frame n; NaN where unknown
    clock: Clock
    integral: Callable[[], "Series"] | None = None  # for a rate, the series that it is the rate of
    is_direction: bool = False  # degrees that wrap round
    window: int = 0  # for a derivative of its integral, the frames that it is smoothed over

    @property
    def label(self) -> str:
        return f"{self.name} ({self.unit})" if self.unit else self.name

    @property
    def column(self) -> str:
        """A CSV heading, such as `vx_m_s`."""
        return column_name(self.key, self.unit)

    def known(self, first: int = 0, last: int | None = None) -> Frames:
        """The frames from `first` to `last` inclusive that have a value."""
        stop = None if last is None else last + 1
        return first + np.flatnonzero(np.isfinite(self.values[first:stop]))

    def over(self, first: int = 0, last: int | None = None) -> Statistics:
        """Nothing is counted across a gap."""
        frames = self.known(first, last)
        summed = self.integral() if self.integral else self
        if not len(frames):
            return Statistics(nan, nan, nan, nan, nan, summed.unit, 0.0, (), 0.0)
        values, joined = self.values[frames], self.clock.joined(frames)[1:]
        running = summed.values
        if self.window and not summed.window:  # a correction's jump is no part of a rate's total
            mended = Samples.of(running[:, None], self.clock)
            running = mended.by_frame(mended.points[:, 0])
        spans, steps = np.diff(self.clock.times[frames]), np.diff(running[frames])
        measured_s, least, greatest = spans[joined].sum(), values.min(), values.max()
        if self.is_direction:
            steps = (steps + 180) % 360 - 180
        total = steps[joined].sum() if joined.any() else nan
        if self.is_direction:
            mean = np.angle(np.exp(1j * np.radians(values)).sum(), deg=True)
        else:
            mean = total / measured_s if self.integral and measured_s > 0 else values.mean()
        return Statistics(
            float(mean),
            float(least),
            float(greatest),
            float(max(greatest, least, key=abs)),
            float(total),
            summed.unit,
            float(measured_s),
            tuple(zip(frames[:-1][~joined].tolist(), frames[1:][~joined].tolist(), strict=True)),
            float(spans[~joined].sum()),
        )


def column_name(key: str, unit: str) -> str:
    return f"{key}_{heading(unit)}" if unit else key


def unit_per(unit: str, other: str, power: int = 1) -> str:
    """`unit` divided by `other`, `power` times."""
    if not other or not power:
        return unit
    if other == "s" and (timed := re.fullmatch(r"(.*)/s([²³]?)", unit)):
        unit, power = timed[1], power + ("", "²", "³").index(timed[2]) + 1
    below = f"({other})" if re.search("[/·]", other) else other
    return f"{unit or 1}/{below}{('', '²', '³', '⁴')[power - 1]}"
