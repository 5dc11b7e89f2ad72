"""A quantity's value on each frame, and what it comes to over a range of frames."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from math import nan

import numpy as np

from tracker.charts.curves import heading
from tracker.project.clock import Array, Clock, Flags, Frames
from tracker.project.measures.turning import unwound
from tracker.project.motion import Samples
from tracker.project.units import DisplayUnits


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
    gaps: tuple[tuple[int, int], ...]  # the frames on either side of each, or the track's end


@dataclass(frozen=True, eq=False)
class Unsmoothed:
    """What a fit needs to see past the smoothing of a series; see unsmoothing.py."""

    order: int
    corrections: Array  # by frame
    broken: Flags  # the frames that come straight after an impact, start or stop


@dataclass(frozen=True, eq=False)
class Series:
    key: str  # such as "vx"
    name: str  # such as "x velocity"
    unit: str
    values: Array  # row n is frame n; NaN where unknown
    clock: Clock
    integral: Callable[[], "Series"] | None = None  # for a rate, the series that it is the rate of
    is_direction: bool = False  # degrees that wrap round
    is_derivative: bool = False  # whether it is its integral's smoothed slope and nothing more
    unsmoothed: Callable[[], Unsmoothed] | None = None  # if it depends on any derivative
    rate: Callable[[], "Series"] | None = None  # for the distance travelled, the speed

    @property
    def label(self) -> str:
        return f"{self.name} ({self.unit})" if self.unit else self.name

    @property
    def column(self) -> str:
        """A CSV heading, such as `vx_m_s`."""
        return column_name(self.key, self.unit)

    def shown_in(self, units: DisplayUnits) -> "Series":
        """For a plot or a table on screen. It cannot be fitted."""
        (factor, unit), integral = units.of(self.unit), self.integral
        return replace(
            self,
            unit=unit,
            values=self.values * factor if factor != 1 else self.values,
            integral=(lambda: integral().shown_in(units)) if integral else None,
            unsmoothed=None,
            rate=None,
        )

    def continuous(self, frames: Frames) -> Array:
        """The values on these frames. A direction counts whole turns from the first of them."""
        if not (self.is_direction and len(frames)):
            return self.values[frames]
        turned = unwound(self.values, self.clock)[0][frames]
        return turned + self.values[frames[0]] - turned[0]

    def known(self, first: int = 0, last: int | None = None) -> Frames:
        """The frames from `first` to `last` inclusive that have a value."""
        stop = None if last is None else last + 1
        return first + np.flatnonzero(np.isfinite(self.values[first:stop]))

    def over(self, first: int = 0, last: int | None = None) -> Statistics:
        """No rate is added up across a gap. A change is from the first value to the last."""
        frames = self.known(first, last)
        summed = self.integral() if self.integral else self
        if not len(frames):
            return Statistics(nan, nan, nan, nan, nan, summed.unit, 0.0, ())
        values, joined = self.values[frames], self.clock.joined(frames)[1:]
        running = summed.values
        if self.is_derivative and not summed.is_derivative:  # a correction's jump is no motion
            mended = Samples.of(running[:, None], self.clock)
            running = mended.by_frame(mended.points[:, 0])
        spans = np.diff(self.clock.times[frames])
        measured_s, least, greatest = spans[joined].sum(), values.min(), values.max()
        steps = (
            np.diff(running[frames])[joined] if self.integral else np.diff(self.continuous(frames))
        )
        total = steps.sum() if joined.any() else nan
        if self.is_direction:
            mean = np.angle(np.exp(1j * np.radians(values)).sum(), deg=True)
        else:
            mean = total / measured_s if self.integral and measured_s > 0 else values.mean()
            if mean > greatest:  # a jerky path goes further than its smoothed speed says
                mean = values.mean()
        gaps = self._gaps(frames, joined, slice(first, None if last is None else last + 1))
        return Statistics(
            float(mean),
            float(least),
            float(greatest),
            float(max(greatest, least, key=abs)),
            float(total),
            summed.unit,
            float(measured_s),
            tuple(gaps),
        )

    def _gaps(self, frames: Frames, joined: Flags, span: slice) -> list[tuple[int, int]]:
        """Those between known frames, and where a target is in doubt at either end of `span`."""
        gaps = list(zip(frames[:-1][~joined].tolist(), frames[1:][~joined].tolist(), strict=True))
        tracked = span.start + np.flatnonzero(np.isfinite(self.clock.times[span]))
        if len(tracked) and tracked[0] < frames[0]:
            gaps.insert(0, (int(tracked[0]), int(frames[0])))
        if len(tracked) and tracked[-1] > frames[-1]:
            gaps.append((int(frames[-1]), int(tracked[-1])))
        return gaps


def column_name(key: str, unit: str) -> str:
    return f"{key}_{heading(unit)}" if unit else key


def mean_of(each: Iterable[Array], is_direction: bool) -> Array:
    """On each frame, of those that have a value there."""
    total, count = np.zeros(1), np.zeros(1)
    for values in each:
        total = total + np.nan_to_num(np.exp(1j * np.radians(values)) if is_direction else values)
        count = count + np.isfinite(values)
    mean = np.where(count, total / count.clip(1), np.nan)
    return np.angle(mean, deg=True) if is_direction else mean
