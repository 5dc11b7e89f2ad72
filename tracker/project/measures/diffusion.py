"""Mean squared displacement across targets, with their common drift taken out."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from tracker.errors import InputError
from tracker.project.clock import Array, Frames, bounds_of
from tracker.project.measures.choices import MEAN
from tracker.project.measures.fits import Parameter
from tracker.project.measures.measurement import Measurement
from tracker.project.measures.table import Table
from tracker.project.units import DisplayUnits

_MOST_LAGS = 100
_FEWEST_PAIRS = 400  # that do not overlap, for a lag beyond the first three to be fitted
_LEAP = 5.0  # usual steps; diffusion makes one so long about once in 30 million
_GROUPS = 20  # of targets or of times, each of which is left out in turn to find the margins

Walk = tuple[int, int, Array]  # a target's number, its first step's place, and unbroken steps


@dataclass(frozen=True, eq=False)
class Diffusion:
    lags_s: Array
    msd: Array
    pairs: Frames  # of positions, behind each value
    unit: str  # of `msd`
    targets: int
    leaps: int  # steps that were left out, as hops from one target to another
    fitted_lags: int
    slope: Parameter  # of msd = slope · lag + offset
    offset: Parameter  # noise raises it, and motion blur lowers it
    constant: Parameter  # a quarter of the slope, as the motion is in two dimensions
    exponent: Parameter  # of a power law: 1 for diffusion, more with a flow, and less if confined

    def at(self, lags_s: Array) -> Array:
        return self.slope.value * lags_s + self.offset.value

    def notes(self, units: DisplayUnits) -> tuple[str, ...]:
        """As for a fit: the equation, and then the parameters."""
        slope, offset, constant = (
            p.shown_in(units) for p in (self.slope, self.offset, self.constant)
        )
        line = f"{slope.figures}·t + {offset.figures}".replace("+ -", "- ")
        notes = (
            f"MSD = {line}  (MSD in {offset.unit}, t in s)",
            *map(str, (slope, constant, self.exponent)),
        )
        return (*notes, f"leaps left out: {self.leaps:,}") if self.leaps else notes

    def table(self, clip: str) -> Table:
        table, unit = Table(), self.constant.unit
        columns = self.lags_s, self.msd, self.pairs, self.at(self.lags_s)
        for lag_s, msd, pairs, fitted in zip(*(each.tolist() for each in columns), strict=True):
            row = {"clip": clip} | table.cell("lag", "Lag", "s", lag_s)
            row |= table.cell("msd", "MSD", self.unit, msd) | table.cell(
                "pairs", "Pairs", "", pairs
            )
            row |= table.cell("fitted", "Fitted", self.unit, fitted)
            row |= table.cell("slope", "Slope", unit, self.slope.value)
            row |= table.cell("diffusion", "Diffusion constant", unit, self.constant.value)
            row |= table.cell("diffusion_margin_95", "Its 95% margin", unit, self.constant.margin)
            table.rows.append(row | table.cell("exponent", "Exponent", "", self.exponent.value))
        return table


def diffusion(measurement: Measurement, targets: Sequence[str] | None = None) -> Diffusion:
    """Over the chosen range, from pairs of positions with no gap between them."""
    from scipy.special import stdtrit

    choices, clock = measurement.choices, measurement.clock
    frames = measurement.series("time", *MEAN).known(choices.first, choices.last)
    names = targets or measurement.tracks
    walks, leaps = _without_leaps(_walks(measurement, names, frames))
    walks = _without_drift(walks, len(frames))
    longest = max((len(steps) for _, _, steps in walks), default=0)
    if longest < 4:
        raise InputError(
            "Mean squared displacement needs a target on five frames in a row, and their times."
        )
    lags = np.arange(1, min(max(longest // 2, 3), _MOST_LAGS) + 1)
    count = len({target for target, _, _ in walks})
    fitted = min(max(sum(len(steps) for _, _, steps in walks) // _FEWEST_PAIRS, 3), len(lags))
    # With few targets, stretches of time that are longer than the fitted lags make up the groups.
    periods = max(min(_GROUPS // count, len(frames) // (3 * fitted)), 1)
    sums, pairs = _grouped_squares(walks, lags, periods, len(frames))
    spans = np.diff(clock.times[frames])[clock.joined(frames)[1:]]
    lags_s = lags * spans.mean()
    # Row 0 has all the groups, and each further row lacks one.
    left_out = np.vstack([np.zeros(len(sums)), np.eye(len(sums))])[
        : 1 + len(sums) * (len(sums) > 1)
    ]
    curves = ((1 - left_out) @ sums) / ((1 - left_out) @ pairs).clip(1)
    x, y = lags_s[:fitted], curves[:, :fitted].T
    exponents = np.polyfit(np.log(x), np.log(y.clip(1e-300)), 1)[0]
    lines = np.vstack([np.polyfit(x, y, 1, w=1 / x), exponents])  # errors grow with the lag
    sigmas = lines[:, 1:].std(axis=1) * np.sqrt(len(sums) - 1) if len(sums) > 1 else [np.nan] * 3
    unit, widths = f"{measurement.axes.unit}²", float(stdtrit(len(sums) - 1, 0.975))

    def parameter(name: str, term: int, unit: str, share: float = 1.0) -> Parameter:
        value, sigma = share * float(lines[term, 0]), share * float(sigmas[term])
        return Parameter(name, value, unit, sigma, widths * sigma)

    return Diffusion(
        lags_s,
        curves[0],
        pairs.sum(axis=0),
        unit,
        count,
        leaps,
        fitted,
        parameter("slope", 0, f"{unit}/s"),
        parameter("offset", 1, unit),
        parameter("diffusion constant", 0, f"{unit}/s", 1 / 4),
        parameter("exponent", 2, ""),
    )


def _walks(measurement: Measurement, targets: Iterable[str], frames: Frames) -> list[Walk]:
    walks = []
    for number, name in enumerate(targets):
        samples = measurement.body(name).samples
        kept = np.isin(samples.frames, frames)
        places, points = frames.searchsorted(samples.frames[kept]), samples.points[kept]
        joined = samples.joined[kept] & (np.diff(places, prepend=-2) == 1)
        for start, stop in pairwise(bounds_of(joined).tolist()):
            if stop - start > 1:
                walks.append((number, int(places[start]), np.diff(points[start:stop], axis=0)))
    return walks


def _without_leaps(walks: list[Walk]) -> tuple[list[Walk], int]:
    """Cut at steps far longer than is usual for their own walk, or for most, and count them."""
    sizes = [np.hypot(*steps.T) for _, _, steps in walks]
    usual, cut, count = np.median(np.concatenate(sizes)) if walks else 0, [], 0
    for (number, first, steps), own in zip(walks, sizes, strict=True):
        leaps = np.flatnonzero(own > (_LEAP * max(np.median(own), usual) or np.inf)).tolist()
        ends, count = pairwise([-1, *leaps, len(steps)]), count + len(leaps)
        cut += [(number, first + a + 1, steps[a + 1 : b]) for a, b in ends if b > a + 1]
    return cut, count


def _without_drift(walks: list[Walk], length: int) -> list[Walk]:
    """The drift is the targets' mean step, or for a target that is alone, its mean over time.

    Each of n targets' own steps is 1/n of that mean, so what is left is scaled up to make it good.
    """
    totals, counts = np.zeros((length, 2)), np.zeros((length, 1))
    for _, first, steps in walks:
        totals[first : first + len(steps)] += steps
        counts[first : first + len(steps)] += 1
    alone = counts[:, 0] == 1
    totals[alone], counts[alone] = totals.sum(axis=0), counts.sum()
    drift, gains = totals / counts.clip(1), np.sqrt(counts / (counts - 1).clip(1))
    return [
        (
            number,
            first,
            (steps - drift[first : first + len(steps)]) * gains[first : first + len(steps)],
        )
        for number, first, steps in walks
    ]


def _grouped_squares(
    walks: list[Walk], lags: Frames, periods: int, length: int
) -> tuple[Array, Frames]:
    """Each group's sum of squared displacements at each lag, and the number of them."""
    sums, pairs = np.zeros((_GROUPS, len(lags))), np.zeros((_GROUPS, len(lags)), np.intp)
    path = np.concatenate([np.append(0, (steps @ (1, 1j)).cumsum()) for _, _, steps in walks])
    walk = np.repeat(np.arange(len(walks)), [len(steps) + 1 for _, _, steps in walks])
    groups = np.concatenate(
        [
            (number * periods + (first + np.arange(len(steps) + 1)) * periods // length) % _GROUPS
            for number, first, steps in walks
        ]
    )
    for place, lag in enumerate(lags.tolist()):
        same = walk[lag:] == walk[:-lag]
        squares, own = np.abs(path[lag:] - path[:-lag])[same] ** 2, groups[:-lag][same]
        sums[:, place] = np.bincount(own, squares, _GROUPS)
        pairs[:, place] = np.bincount(own, minlength=_GROUPS)
    return sums[pairs[:, 0] > 0], pairs[pairs[:, 0] > 0]
