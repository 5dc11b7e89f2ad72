"""How trackers and targets are told apart, starting from Okabe and Ito's colour-blind-safe set."""

import math
import zlib
from collections.abc import Collection, Iterator, Sequence
from itertools import cycle
from typing import NamedTuple

_COLOURS = {
    "sparse": "#D55E00",
    "paper": "#E69F00",
    "l1": "#56B4E9",
    "ivt": "#CC79A7",
    "omist": "#0072B2",
    "csrt": "#C9BC1F",  # their yellow, darkened to show on white
    "kcf": "#999999",
    "truth": "#009E73",
}
# From Paul Tol's muted set, for trackers that are not ours.
_SPARE_COLOURS = ("#882255", "#44AA99", "#999933", "#AA4499", "#117733", "#CC6677", "#332288")
# Bright enough to show on video, and dark enough for white paper. The truth's green is left out.
_TARGET_COLOURS = (
    *("#D55E00", "#2E9BE6", "#CC79A7", "#C9A800", "#8C6BE0"),
    *("#1FB5AD", "#E8456B", "#7FA82B", "#0072B2", "#A9714B"),
)
_DASHES: tuple[tuple[float, ...], ...] = (
    (),
    (4, 2),
    (1, 1.5),
    (5, 1.5, 1, 1.5),
    (9, 2),
    (4, 1.5, 1, 1.5, 1, 1.5),
    (2, 3.5),
    (8, 1.5, 3, 1.5),
)
_MARKERS = "os^DvP*X<"  # matplotlib's; one more than the dashes, so that 72 pairs differ


class Style(NamedTuple):
    colour: str
    dashes: tuple[float, ...] = ()  # lengths on and off, in line widths
    marker: str = ""


def colour_of(name: str) -> str:
    """The `#RRGGBB` colour of a tracker, or of "truth"."""
    return _COLOURS.get(name) or _SPARE_COLOURS[zlib.crc32(name.encode()) % len(_SPARE_COLOURS)]


def target_colours(taken: Collection[str]) -> Iterator[str]:
    """For the targets that have no colour yet, in their order."""
    return cycle([colour for colour in _TARGET_COLOURS if colour not in taken] or _TARGET_COLOURS)


def styles_of(names: Sequence[str]) -> list[Style]:
    """A style for each of several trackers. Ours keep their colours, and the first is solid."""
    own = {names.index(name): _COLOURS[name] for name in names if name in _COLOURS}
    taken = [_COLOURS["truth"], *own.values()]
    styles = []
    for place in range(len(names)):
        if place not in own:
            taken.append(_least_like(taken))
        marker = _MARKERS[place % len(_MARKERS)] if len(names) > 1 else ""
        styles.append(Style(own.get(place, taken[-1]), _DASHES[place % len(_DASHES)], marker))
    return styles


def _least_like(taken: list[str]) -> str:
    def gap(colour: str) -> float:
        return min(math.dist(bytes.fromhex(colour[1:]), bytes.fromhex(t[1:])) for t in taken)

    return max(_SPARE_COLOURS, key=lambda colour: (-taken.count(colour), gap(colour)))
