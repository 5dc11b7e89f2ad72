"""The times that microscopes state in a TIFF file's description."""

import math
import re
from collections.abc import Sequence
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import numpy as np
from numpy.typing import NDArray

_SECOND = "(s|sec|second)s?"
# ImageJ keeps the unit as it was typed, and writes µ as an escape.
_UNITS = {
    _SECOND: 1.0,
    f"(m|milli){_SECOND}": 1e-3,
    rf"(u|μ|\\u00b5|\\u03bc|micro){_SECOND}": 1e-6,
    f"(n|nano){_SECOND}": 1e-9,
    f"(p|pico){_SECOND}": 1e-12,
    "min(ute)?s?": 60.0,
    "(h|hr|hour)s?": 3600.0,
    "(d|day)s?": 86400.0,
}


def seconds_in(unit: str) -> float:
    """NaN if it is not a unit of time."""
    word = re.sub(r"[\s.-]", "", unit).casefold()
    return next((size for form, size in _UNITS.items() if re.fullmatch(form, word)), math.nan)


class OmeTimes:
    """What OME's XML says about the times of one series. Whatever it leaves out is NaN."""

    def __init__(self, description: str, series: int) -> None:
        try:
            pixels = ElementTree.fromstring(description).findall("{*}Image/{*}Pixels")[series]
        except (ElementTree.ParseError, IndexError):
            pixels = Element("Pixels")
        self.interval = _seconds(pixels, "TimeIncrement")
        self._of_plane: dict[tuple[str | None, ...], float] = {}
        self._of_time_point: dict[str | None, float] = {}
        for plane in pixels.findall("{*}Plane"):
            if not math.isnan(time := _seconds(plane, "DeltaT")):
                self._of_plane[tuple(plane.get(f"The{axis}", "0") for axis in "TZC")] = time
                self._of_time_point.setdefault(plane.get("TheT", "0"), time)

    def at(self, places: Sequence[int], axes: list[tuple[str, int]]) -> list[float]:
        """The time of the pictures at these places along `axes`, which run slowest first."""
        times = []
        for place in places if self._of_plane else ():
            indices = {}
            for axis, size in reversed(axes):
                place, indices[axis] = divmod(place, size)
            key = tuple(str(indices.get(axis, 0)) for axis in "TZC")
            # Some programs time only the first channel or plane of each time point.
            times.append(self._of_plane.get(key, self._of_time_point.get(key[0], math.nan)))
        return times or [math.nan] * len(places)


def joined_times(stated: Sequence[float]) -> NDArray[np.float64] | None:
    """Rising times from 0, or None unless most of the `stated` ones rise.

    A missing time lies between its neighbours. Where the clock starts again, as it may in each
    file, the step is the usual one.
    """
    times = np.array(stated, float)
    known = np.flatnonzero(~np.isnan(times))
    if len(known) < 2:
        return None
    frames = np.arange(len(times))
    steps = np.diff(np.interp(frames, known, times[known]))
    if 2 * np.count_nonzero(steps > 0) <= len(steps):
        return None
    steps[steps <= 0] = np.median(steps[steps > 0])
    return np.append(0, steps.cumsum())


def _seconds(element: Element, key: str) -> float:
    try:
        seconds = float(element.get(key, "")) * seconds_in(element.get(f"{key}Unit", "s"))
    except ValueError:
        return math.nan
    return seconds if math.isfinite(seconds) else math.nan
