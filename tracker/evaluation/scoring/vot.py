"""VOT's measures, from each frame's overlap in pixels, as its toolkit computes them.

Long-term: Lukežič et al., "Performance evaluation methodology for long-term single-object
tracking". Multi-start: Kristan et al., "The eighth visual object tracking VOT2020 challenge".
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from tracker.evaluation.metrics import Floats

THRESHOLDS = 100
FAILURE_OVERLAP, FAILURE_FRAMES = 0.1, 10
EAO_LENGTHS = slice(115, 755)  # those of the 2020 to 2022 challenges


@dataclass(frozen=True)
class Overlaps:
    """One run, frame by frame in the order tracked. The first has no answer, so no overlap."""

    values: Floats
    confidence: Floats  # 0 where the tracker gave none
    annotated: NDArray[np.bool_]  # the truth is a region, and no code
    answered: NDArray[np.bool_]  # so is the result
    in_view: NDArray[np.bool_]  # the truth is not empty
    broke_down: bool = False

    @cached_property
    def tracked(self) -> int:
        """The frames before the first failure."""
        if self.broke_down:
            return 0
        low = np.r_[0, np.cumsum((self.values <= FAILURE_OVERLAP) & self.in_view)]
        failures = np.flatnonzero(low[FAILURE_FRAMES:] - low[:-FAILURE_FRAMES] == FAILURE_FRAMES)
        return int(failures[0]) if len(failures) else len(self.values)

    @property
    def scored(self) -> NDArray[np.bool_]:
        return np.r_[False, (self.annotated & self.answered)[1:]]


BySequence = Sequence[Sequence[Overlaps]]  # each sequence's runs


def average_overlap(sequences: BySequence) -> float:
    """Of single passes. A sequence weighs as much as it is long."""
    means = [
        np.mean([run.values[run.scored].sum() / max(run.scored.sum(), 1) for run in runs])
        for runs in sequences
    ]
    return float(np.average(means, weights=[len(runs[0].values) for runs in sequences]))


@dataclass(frozen=True)
class LongTerm:
    """Curves over falling thresholds of confidence. The scores are those at the best F-score."""

    thresholds: Floats
    precision_curve: Floats
    recall_curve: Floats

    @cached_property
    def f_curve(self) -> Floats:
        total = self.precision_curve + self.recall_curve
        return 2 * self.precision_curve * self.recall_curve / np.where(total > 0, total, 1)

    @property
    def f_score(self) -> float:
        return float(self.f_curve.max())

    @property
    def precision(self) -> float:
        return float(self.precision_curve[self.f_curve.argmax()])

    @property
    def recall(self) -> float:
        return float(self.recall_curve[self.f_curve.argmax()])


def long_term(sequences: BySequence) -> LongTerm:
    """The overlap of the confident frames: over their number, and over the target's frames."""
    thresholds = _thresholds(np.concatenate([run.confidence for runs in sequences for run in runs]))
    curves = [np.mean([_curves(run, thresholds) for run in runs], axis=0) for runs in sequences]
    return LongTerm(thresholds, *np.mean(curves, axis=0))


def _thresholds(confidence: Floats) -> Floats:
    """Evenly spaced among the tracker's own confidences, between none and all."""
    falling, inner = -np.sort(-confidence[~np.isnan(confidence)]), THRESHOLDS - 2
    if len(falling) > inner:
        margin = len(falling) // inner
        falling = falling[np.linspace(margin, len(falling) - margin, inner).round().astype(int)]
    return np.r_[math.inf, falling, -math.inf]


def _curves(run: Overlaps, thresholds: Floats) -> tuple[Floats, Floats]:
    order = np.argsort(-run.confidence)
    counts = np.searchsorted(-run.confidence[order], -thresholds, side="right")
    sums = np.r_[0, run.values[order].cumsum()][counts]
    silent = 0 if run.broke_down else 1  # saying nothing is precise, but crashing is not
    return np.where(counts, sums / np.maximum(counts, 1), silent), sums / run.annotated.sum()


@dataclass(frozen=True)
class MultiStart:
    accuracy: float  # the mean overlap before failure
    robustness: float  # the share of frames before failure
    eao_curve: Floats  # the expected average overlap of a run of each length

    @property
    def eao(self) -> float:
        return float(self.eao_curve[EAO_LENGTHS].mean())


def multi_start(sequences: BySequence, lengths: Sequence[int]) -> MultiStart:
    """`lengths` are those of the sequences, which weigh their robustness."""
    every = [run for runs in sequences for run in runs]
    overlap = sum(run.values[: run.tracked].sum() for run in every)
    shares = [
        sum(run.tracked for run in runs) / sum(len(run.values) for run in runs)
        for runs in sequences
    ]
    return MultiStart(
        float(overlap / max(sum(run.tracked for run in every), 1)),
        float(np.average(shares, weights=lengths)),
        _eao_curve(every),
    )


def _eao_curve(runs: Sequence[Overlaps]) -> Floats:
    """A run that failed goes on with no overlap for ever; one that did not ends with its frames."""
    steps = np.arange(1, EAO_LENGTHS.stop)
    total, counted = np.zeros(len(steps)), np.zeros(len(steps))
    for run in runs:
        sums = np.r_[0, run.values[1 : run.tracked].cumsum()]
        within = steps < len(run.values)
        counts = within | (run.tracked < len(run.values))
        # Past a run's end the toolkit divides by one frame fewer.
        divisors = np.where(within, steps, np.maximum(steps - 1, 1))
        total += counts * sums[np.minimum(steps, len(sums) - 1)] / divisors
        counted += counts
    return np.r_[0, total / np.maximum(counted, 1)]
