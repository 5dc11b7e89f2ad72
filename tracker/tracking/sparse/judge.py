"""The odds that a candidate is on the target, from its cues and from what has gone before.

A small network weighs the cues. training/ fits it to the tracker's own candidates on annotated
clips, where a candidate is on the target if their boxes overlap by more than 0.2. It is held to be
monotonic: no better match can make a candidate less likely, however odd the clip.
"""

import math
import operator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tracker.kernels.jit import kernel
from tracker.tracking.base import Floats
from tracker.tracking.sparse.spectra import Reals
from tracker.tracking.sparse.stored import arrays

RATE = 0.05


class Looks(NamedTuple):
    """How a candidate looks. More is better in each. Scores are squashed to between −1 and 1."""

    peak: float  # the filter's answer
    colour: float  # the match with the target's colour histogram
    recent_colour: float  # the same with the last one believed
    first_core: float  # the correlation of its middle with the first view's
    detachment: float  # less that of the scenery, which is high where the box has stuck to it
    fit: float  # the correlation of the patch with the templates' account of it
    lasting_fit: float  # the same without the newest template
    first_fit: float  # its correlation with the first template
    unhidden: float  # minus the share of it that the trivial templates take up
    uncontested: float  # minus the rivals' share of its code
    score: float  # the matcher's
    first_score: float
    sharpness: float  # minus the logarithm of the expected miss of its edges
    agreement: float  # the overlap with its box
    lead: float  # its score here, less its best elsewhere
    traced_sharpness: float  # as `sharpness` and `agreement`, for the tracer
    traced_agreement: float


class Circumstances(NamedTuple):
    """Where and when a candidate turns up. More is better in each, but for those in EITHER_WAY."""

    nearness: float  # to the predicted place
    reach: float  # nearness to the last known place, allowing for the time since
    same_size: float
    inside: float  # the share of its box that is in the picture
    newness: float  # how much the place has changed since the target went missing
    not_a_bystander: float  # the same since the target was seen elsewhere
    uncovered: float  # 1 if a cover has just gone from the last known place, −1 while it is there
    same_scene: float
    carried: float  # the last frame's evidence, if this candidate continues its choice
    record: float  # the worst of the recent evidence
    first_record: float  # the matcher's recent scores by the first view alone
    in_doubt: float
    waited: float  # grows with the frames in doubt
    youth: float
    unasked: float  # 1 if the matcher's cues are those of an earlier frame
    uncut: float  # −1 if it changed far more than it usually does
    unwalled: float  # −1 while that cover is there, if the target went all at once
    revealed: float  # `newness`, if that cover has just gone
    unbroken: float  # below 0 if it looks far less like the last frame than is usual


EITHER_WAY = ("in_doubt", "waited", "youth", "unasked")
CUE_NAMES = (*Looks._fields, *(f"{name}_gain" for name in Looks._fields), *Circumstances._fields)
TYPICAL = Looks(
    0.42, 0.85, 0.85, 0.55, 0.3, 0.75, 0.7, 0.6, -0.1, -0.15, 0.6, 0.4, 3.0, 0.8, 0.8, 3.0, 0.8
)
_FIT = CUE_NAMES.index("fit")
# These do not adapt to a mistake, so they tell whether a long belief is right.
LASTING = [CUE_NAMES.index(name) for name in ("first_score", "first_record", "detachment")]


class Judge:
    def __init__(self, weights: Path) -> None:
        self._file = weights
        self._usual = np.array(TYPICAL)
        self._count = 1

    @property
    def usual_peak(self) -> float:
        return max(float(self._usual[0]), 0.1)

    @property
    def usual_fit(self) -> float:
        return max(float(self._usual[_FIT]), 0.1)

    def weigh(self, looks: Looks, circumstances: Circumstances) -> tuple[Reals, float]:
        """The cues, in the order of CUE_NAMES, and the log-odds that they give."""
        cues = np.array((*looks, *looks, *circumstances))
        cues[len(looks) : 2 * len(looks)] -= self._usual
        weights = arrays(self._file)
        return cues, _evidence(cues, weights["hidden"], weights["output"])

    def learn(self, cues: Reals, trust: float) -> None:
        """These cues were the target's, so move what counts as usual towards them."""
        self._count += 1
        self._usual += max(RATE * trust, 1 / self._count) * (cues[: len(self._usual)] - self._usual)


def squashed(log_odds: float) -> float:
    return math.tanh(log_odds / 6)


def confidence_of(evidence: float, cues: Reals, weights: tuple[float, ...]) -> float:
    """Over a half just when the evidence is positive. `weights` are of 1, it and LASTING."""
    if evidence > 0:
        values = 1, evidence, *map(cues.item, LASTING)
        evidence = max(sum(map(operator.mul, weights, values)), min(evidence, 0.1))
    return 0.5 + 0.5 * math.tanh(evidence / 2)


@kernel
def _evidence(cues: Reals, hidden: Floats, output: Floats) -> float:
    """Each row of `hidden` is a unit's weights, then its bias.

    The last unit does not level off, so that a cue far beyond the usual still counts.
    """
    evidence = 0.0
    for unit in range(len(hidden)):
        summed = np.float64(hidden[unit, -1])
        for cue in range(len(cues)):
            summed += hidden[unit, cue] * cues[cue]
        gain = output[unit] / math.sqrt(1 + summed * summed) if unit < len(output) else 1.0
        evidence += gain * summed
    return evidence
