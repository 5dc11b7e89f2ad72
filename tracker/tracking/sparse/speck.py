"""The calm frames of a speck, such as a bead under a microscope.

A few blurred pixels have a place and a contrast, and nothing more to code or to learn. So while a
Gaussian spot fits near the last one, the box and the particles only move with that spot. As after
any calm frame, the whole filter runs when the fit fails, and now and then regardless.
"""

import math
from typing import NamedTuple

import numpy as np

from tracker.estimate import Estimate
from tracker.kernels.jit import kernel
from tracker.tracking.base import Image
from tracker.tracking.sparse.parameters import Parameters

STEPS, SETTLED = 10, 0.01  # of Gauss–Newton; pixels


class Speck(NamedTuple):
    place: complex
    sigma: float  # of its Gaussian, in pixels
    contrast: float  # with the ground, when the filter last ran; negative if it is darker
    confidence: float = 1.0  # the filter's, at that time
    carried: int = 0  # frames since then


def speck_in(frame: Image, estimate: Estimate, parameters: Parameters) -> Speck | None:
    """The spot in the middle of a small box, if there is one."""
    x, y, w, h = estimate.box
    if max(w, h) > parameters.speck_size:
        return None
    sigma = math.hypot(math.sqrt(w * h) / 4, 1)  # the optics blur even a point
    found = _near(frame, complex(x + w / 2, y + h / 2), sigma, parameters)
    return found and found._replace(confidence=estimate.confidence)


def carried(frame: Image, last: Speck, parameters: Parameters) -> Speck | None:
    """The speck on the next frame, if it has only moved a little."""
    p = parameters
    found = _near(frame, last.place, last.sigma, p) if last.carried < p.speck_carried else None
    if found and 1 / p.speck_change < found.contrast / last.contrast < p.speck_change:
        return last._replace(place=found.place, carried=last.carried + 1)
    return None


def _near(frame: Image, start: complex, sigma: float, parameters: Parameters) -> Speck | None:
    """Within `sigma`. Further off, it might be another, which only the particles can tell."""
    x, y, contrast, fit = _fit_spot(frame, start.real, start.imag, sigma)
    is_spot = fit > parameters.speck_fit and abs(complex(x, y) - start) < sigma
    return Speck(complex(x, y), sigma, contrast) if is_spot else None


@kernel
def _fit_spot(frame: Image, x: float, y: float, sigma: float) -> tuple[float, float, float, float]:
    """The centre and contrast of a Gaussian on a level ground, and its correlation with the frame.

    Pixels are weighed by a wider Gaussian, so that a neighbour counts for little.
    """
    (height, width, channels), reach = frame.shape, int(3.5 * sigma) + 1
    contrast = fit = 0.0
    for _ in range(STEPS):
        if not (0 < x < width and 0 < y < height):
            return x, y, 0.0, 0.0
        left, right = max(int(x) - reach, 0), min(int(x) + reach + 1, width)
        across = np.exp(-(((np.arange(left, right) + 0.5 - x) / (2 * sigma)) ** 2))
        # Weighted sums of the spot g and the levels v; and of each times g's slope s = g·offset.
        total = g = v = gg = gv = vv = ss = 0.0
        s = sg = sv = 0j
        for i in range(max(int(y) - reach, 0), min(int(y) + reach + 1, height)):
            down = math.exp(-(((i + 0.5 - y) / (2 * sigma)) ** 2))
            for j in range(left, right):
                weight, level = down * across[j - left], 0.0
                for channel in range(channels):
                    level += frame[i, j, channel] / channels
                spot = weight * weight
                slope = spot * complex(j + 0.5 - x, i + 0.5 - y)
                total, g, v = total + weight, g + weight * spot, v + weight * level
                gg, gv = gg + weight * spot * spot, gv + weight * spot * level
                vv, ss = vv + weight * level**2, ss + weight * (slope.real**2 + slope.imag**2)
                s, sg, sv = (
                    s + weight * slope,
                    sg + weight * spot * slope,
                    sv + weight * level * slope,
                )
        gg, gv, vv = gg - g * g / total, gv - g * v / total, vv - v * v / total
        if not min(gg, vv, abs(gv)) > 1e-6:
            return x, y, 0.0, 0.0
        contrast, fit = gv / gg, abs(gv) / math.sqrt(gg * vv)
        step = (sv - contrast * sg - (v - contrast * g) / total * s) * (
            2 * sigma**2 / contrast / ss
        )
        step *= min(sigma / 2 / (abs(step) + 1e-9), 1.0)
        x, y = x + step.real, y + step.imag
        if abs(step) < SETTLED:
            break
    return x, y, contrast, fit
