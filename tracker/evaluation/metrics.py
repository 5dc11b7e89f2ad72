"""The benchmarks' measures of one run, and their means over runs and sequences."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tracker.boxes import centre_errors, centres, overlaps
from tracker.evaluation.datasets.rules import PLAIN, Rule

Floats = NDArray[np.float64]

OVERLAP_THRESHOLDS = np.linspace(0, 1, 21)
FINE_OVERLAP_THRESHOLDS = np.linspace(0, 1, 101)  # GOT-10k's
ERROR_THRESHOLDS = np.arange(51.0)
NORMALISED_THRESHOLDS = np.arange(51) / 100
BOOTSTRAP_DRAWS = 2000


@dataclass(frozen=True)
class Scores:
    """Curves hold the share of `frames` that passes each threshold. Errors are in pixels."""

    frames: int
    success_curve: Floats
    fine_success_curve: Floats
    precision_curve: Floats
    normalised_curve: Floats
    ao: float
    mean_error: float
    std_error: float

    @property
    def auc(self) -> float:
        return float(self.success_curve.mean())

    @property
    def precision(self) -> float:
        return float(self.precision_curve[20])

    @property
    def norm_precision(self) -> float:
        """The share of frames whose centre error, in target sizes, is at most 0.2."""
        return float(self.normalised_curve[20])

    @property
    def norm_precision_auc(self) -> float:
        return float(self.normalised_curve.mean())

    @property
    def sr50(self) -> float:
        return float(self.fine_success_curve[50])

    @property
    def sr75(self) -> float:
        return float(self.fine_success_curve[75])


def score(
    boxes: ArrayLike, truth: ArrayLike, rule: Rule = PLAIN, bounds: tuple[int, int] | None = None
) -> Scores:
    """Score one run. Both arrays are (n, 4), 0-based, and begin at the run's first frame.

    A NaN row of `truth` is an absent target, and one of `boxes` a miss. `bounds` is the picture's
    width and height, which only a rule that clips needs.
    """
    boxes, truth = np.array(boxes, dtype=np.float64), np.asarray(truth, dtype=np.float64)
    boxes[0] = truth[0]
    answered = np.isfinite(boxes).all(axis=1)
    held = _held(boxes, answered & (boxes[:, 2:] > 0).all(axis=1))
    boxes = held if rule.repeats_last else np.where(answered[:, None], boxes, np.nan)

    kept = ~np.isnan(truth).any(axis=1)
    frames = len(truth) if rule.absent_is_miss else int(kept[rule.skips_first :].sum())
    near = frames - int(kept.sum()) if rule.absent_is_near else 0
    kept[0] &= not rule.skips_first
    boxes, held, truth = boxes[kept], held[kept], truth[kept]

    if rule.clips and bounds:
        overlap = np.nan_to_num(overlaps(_clipped(boxes, bounds), _clipped(truth, bounds)))
    else:
        overlap = np.nan_to_num(overlaps(boxes, truth))
    errors = centre_errors(boxes, truth)
    with np.errstate(divide="ignore", invalid="ignore"):
        normalised = np.linalg.norm((centres(boxes) - centres(truth)) / truth[:, 2:], axis=1)
    # A frame without an answer must not lower the mean error, so the last box stands in.
    distances = centre_errors(held, truth)[(truth[:, 2:] > 0).all(axis=1)]
    if rule.voids_edges:
        void = (truth + np.array([rule.origin, rule.origin, 0, 0]) <= 0).any(axis=1)
        overlap[void] = errors[void] = normalised[void] = 0

    total = max(frames, 1)
    return Scores(
        frames,
        (len(overlap) - _at_most(overlap, OVERLAP_THRESHOLDS)) / total,
        (len(overlap) - _at_most(overlap, FINE_OVERLAP_THRESHOLDS)) / total,
        (_at_most(errors, ERROR_THRESHOLDS) + near) / total,
        (_at_most(normalised, NORMALISED_THRESHOLDS) + near) / total,
        float(overlap.sum() / total),
        float(distances.mean()) if len(distances) else math.nan,
        float(distances.std()) if len(distances) else math.nan,
    )


def all_missed(frames: int) -> Scores:
    """What a run that failed scores."""
    curves = OVERLAP_THRESHOLDS, FINE_OVERLAP_THRESHOLDS, ERROR_THRESHOLDS, NORMALISED_THRESHOLDS
    success, fine, precision, normalised = map(np.zeros_like, curves)
    return Scores(frames, success, fine, precision, normalised, 0.0, math.nan, math.nan)


def over_runs(runs: Sequence[Scores]) -> Scores:
    """One sequence's runs, with their frames pooled. The errors are the runs' medians."""
    errors = np.median([(run.mean_error, run.std_error) for run in runs], axis=0)
    return _averaged(runs, weights(runs, pooled=True), errors)


def over_sequences(sequences: Sequence[Scores], rule: Rule) -> Scores:
    shares = weights(sequences, rule.pools_frames)
    errors = [(each.mean_error, each.std_error) for each in sequences if each.frames]
    return _averaged(sequences, shares, np.mean(errors or [(math.nan, math.nan)], axis=0))


def weights(parts: Sequence[Scores], pooled: bool) -> Floats:
    return np.array([part.frames if pooled else 1 for part in parts], dtype=np.float64)


def bootstrap_interval(values: Floats, shares: Floats) -> tuple[float, float]:
    """The 95% percentile interval of a weighted mean over sequences; NaN for a single one.

    The draws are seeded, so that every tracker meets the same ones.
    """
    values, shares = values[shares > 0], shares[shares > 0]
    if len(values) < 2:
        return math.nan, math.nan
    rng = np.random.default_rng(0)
    picks = (rng.integers(len(values), size=len(values)) for _ in range(BOOTSTRAP_DRAWS))
    means = [values[pick] @ shares[pick] / shares[pick].sum() for pick in picks]
    low, high = np.percentile(means, [2.5, 97.5])
    return float(low), float(high)


@dataclass(frozen=True)
class Presence:
    """How well a tracker's state tells absent from present. Counts are frames."""

    absent: int = 0
    absent_noticed: int = 0  # the state was not "tracking"
    present: int = 0
    present_noticed: int = 0  # the state was "tracking"

    @classmethod
    def of(cls, tracking: NDArray[np.bool_], truth: Floats) -> "Presence":
        absent = np.isnan(truth).any(axis=1)
        counts = absent, absent & ~tracking, ~absent, ~absent & tracking
        return cls(*(int(each.sum()) for each in counts))

    def __add__(self, other: "Presence") -> "Presence":
        return Presence(
            self.absent + other.absent,
            self.absent_noticed + other.absent_noticed,
            self.present + other.present,
            self.present_noticed + other.present_noticed,
        )

    @property
    def absent_recall(self) -> float:
        return self.absent_noticed / self.absent if self.absent else math.nan

    @property
    def present_recall(self) -> float:
        return self.present_noticed / self.present if self.present else math.nan


def _averaged(parts: Sequence[Scores], shares: Floats, errors: Floats) -> Scores:
    shares = shares / max(shares.sum(), 1)
    return Scores(
        sum(part.frames for part in parts),
        shares @ [part.success_curve for part in parts],
        shares @ [part.fine_success_curve for part in parts],
        shares @ [part.precision_curve for part in parts],
        shares @ [part.normalised_curve for part in parts],
        float(shares @ [part.ao for part in parts]),
        float(errors[0]),
        float(errors[1]),
    )


def _at_most(values: Floats, thresholds: Floats) -> NDArray[np.intp]:
    """How many values are at or below each threshold. NaN sorts last, so it never is."""
    return np.searchsorted(np.sort(values), thresholds, side="right")


def _held(boxes: Floats, usable: NDArray[np.bool_]) -> Floats:
    return boxes[np.maximum.accumulate(np.where(usable, np.arange(len(boxes)), 0))]


def _clipped(boxes: Floats, bounds: tuple[int, int]) -> Floats:
    """GOT-10k's way, which moves a box over the left or top edge instead of cutting it."""
    corner = np.clip(boxes[:, :2], 0, bounds)
    return np.hstack([corner, np.clip(boxes[:, 2:], 0, bounds - corner)])
