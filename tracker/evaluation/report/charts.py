"""A comparison's plots."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from tracker.charts.curves import Chart, Line, error_chart
from tracker.charts.palette import colour_of
from tracker.evaluation import metrics
from tracker.evaluation.datasets import Sequence
from tracker.evaluation.datasets.sequence import ATTRIBUTES
from tracker.evaluation.scoring import vot
from tracker.evaluation.scoring.comparison import Comparison, TrackerResults
from tracker.evaluation.strips import Trace

Curve = tuple[metrics.Floats, float]  # its values, and the score for the legend
_SHARES = np.linspace(0, 1, 201)
_TRUTH_DASHES = (2.5, 1.5)


def main_charts(comparison: Comparison) -> list[tuple[str, str, Chart]]:
    """Each with the stem of its files, and its caption."""
    charts = []

    def add(
        stem: str,
        caption: str,
        labels: tuple[str, str],
        x: metrics.Floats,
        curve: Callable[[TrackerResults], Curve],
    ) -> None:
        chart = _chart(comparison, Chart(comparison.title, *labels, x, ()), curve)
        charts.append((f"{comparison.stem}-{stem}", caption, chart))

    if comparison.protocol == "multistart":
        add(
            "eao",
            "Expected average overlap [EAO]",
            ("Frames", "Expected average overlap"),
            np.arange(float(vot.EAO_LENGTHS.stop)),
            lambda each: (each.multi_start.eao_curve, each.multi_start.eao),
        )
    elif not comparison.withheld:
        caption = f"Success [{'AO' if comparison.rule.pools_frames else 'AUC'}]"
        success = _success(comparison, comparison.title, comparison.sequences)
        charts.append((f"{comparison.stem}-success", caption, success))
        add(
            "precision",
            "Precision [at 20 px]",
            ("Centre error threshold (px)", "Precision"),
            metrics.ERROR_THRESHOLDS,
            lambda each: (each.scores.precision_curve, each.scores.precision),
        )
        add(
            "norm-precision",
            "Normalised precision [at 0.2]",
            ("Normalised error threshold", "Normalised precision"),
            metrics.NORMALISED_THRESHOLDS,
            lambda each: (each.scores.normalised_curve, each.scores.norm_precision),
        )
    if comparison.has_long_term:
        labels = "Long-term recall", "Long-term precision"
        add("precision-recall", "Precision and recall [F-score]", labels, _SHARES, _by_recall)
        labels = "Share of frames kept, by confidence", "F-score"
        add("f-score", "F-score [at its best]", labels, _SHARES, _f_scores)
    return charts


def attribute_charts(comparison: Comparison) -> dict[str, Chart]:
    """By the stem of their files."""
    return {
        f"{comparison.stem}-success-{key}": _success(
            comparison, f"{ATTRIBUTES[key].capitalize()} ({len(sequences)})", sequences
        )
        for key, sequences in comparison.attributes.items()
        if comparison.protocol != "multistart"
    }


def traces(comparison: Comparison, sequence: Sequence) -> list[Trace]:
    """The truth, and the first seed's boxes of each tracker that got through."""
    found = [Trace("truth", sequence.truth, colour_of("truth"), _TRUTH_DASHES)]
    for tracker in comparison.trackers:
        if outcome := tracker.trials[sequence][0].outcome:
            boxes = np.vstack([np.full((sequence.start, 4), np.nan), outcome.boxes])
            found.append(Trace(tracker.label, boxes, *tracker.style))
    return found


def errors(comparison: Comparison, sequence: Sequence) -> Chart:
    tracked = traces(comparison, sequence)[1:]
    chart = error_chart({each.label: each.boxes for each in tracked}, sequence.truth, sequence.name)
    lines = (
        replace(line, colour=trace.colour, dashes=trace.dashes, marker=trace.marker)
        for line, trace in zip(chart.lines, tracked, strict=True)
    )
    return replace(chart, lines=tuple(lines))


def _success(comparison: Comparison, title: str, sequences: list[Sequence]) -> Chart:
    fine = comparison.rule.pools_frames

    def curve(tracker: TrackerResults) -> Curve:
        scores = tracker.over(sequences)
        return (
            (scores.fine_success_curve, scores.ao) if fine else (scores.success_curve, scores.auc)
        )

    thresholds = metrics.FINE_OVERLAP_THRESHOLDS if fine else metrics.OVERLAP_THRESHOLDS
    blank = Chart(title, "Overlap threshold", "Success rate", thresholds, ())
    return _chart(comparison, blank, curve)


def _by_recall(tracker: TrackerResults) -> Curve:
    curves = tracker.long_term
    precision = np.interp(_SHARES, curves.recall_curve, curves.precision_curve, right=np.nan)
    return precision, curves.f_score


def _f_scores(tracker: TrackerResults) -> Curve:
    curve = tracker.long_term.f_curve
    return np.interp(_SHARES, np.linspace(0, 1, len(curve)), curve), tracker.long_term.f_score


def _chart(comparison: Comparison, blank: Chart, curve: Callable[[TrackerResults], Curve]) -> Chart:
    scored = sorted(((each, *curve(each)) for each in comparison.trackers), key=lambda e: -e[2])
    lines = (Line(each.label, y, score=score, **each.style._asdict()) for each, y, score in scored)
    return replace(blank, lines=tuple(lines), y_range=(0, 1))
