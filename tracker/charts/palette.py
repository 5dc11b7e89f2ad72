"""One colour per tracker, in boxes, plots and exports: Okabe and Ito's colour-blind-safe set."""

import zlib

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


def colour_of(name: str) -> str:
    """The `#RRGGBB` colour of a tracker, or of "truth"."""
    return _COLOURS.get(name) or _SPARE_COLOURS[zlib.crc32(name.encode()) % len(_SPARE_COLOURS)]
