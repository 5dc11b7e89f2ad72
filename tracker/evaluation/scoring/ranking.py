"""The ranked table, laid out once for the terminal, the report, CSV and LaTeX."""

import math
from dataclasses import dataclass, replace
from itertools import pairwise
from operator import attrgetter

from tracker.evaluation.scoring.comparison import Comparison, TrackerResults

_MOST_COLUMNS = 8  # a wider ranking is stacked, not shrunk past reading
_FIRST_OF_A_KIND = ("auc", "f_score", "mean_error_px")


@dataclass(frozen=True)
class Column:
    key: str  # in CSV
    heading: str
    values: list[float]  # one for each tracker; NaN where there is none
    decimals: int = 3
    lower_is_better: bool = False
    intervals: list[tuple[float, float]] | None = None

    def text(self, row: int) -> str:
        return fixed(self.values[row], self.decimals)

    def interval_text(self, row: int) -> str:
        low, high = self.intervals[row] if self.intervals else (math.nan, math.nan)
        return "" if math.isnan(low) else f"{low:.3f}–{high:.3f}"

    def is_best(self, row: int) -> bool:
        known = [value for value in self.values if not math.isnan(value)]
        if len(set(known)) < 2:
            return False
        return self.values[row] == (min if self.lower_is_better else max)(known)


def fixed(value: float, decimals: int = 3) -> str:
    return "–" if math.isnan(value) else f"{value:,.{decimals}f}"


def columns(comparison: Comparison) -> list[Column]:
    """The first is the one that the trackers are ranked by."""
    trackers = comparison.trackers

    def column(key: str, heading: str, path: str, decimals: int = 3) -> Column:
        values = [float(attrgetter(path)(tracker)) for tracker in trackers]
        return Column(key, heading, values, decimals, lower_is_better="error" in key)

    def with_intervals(key: str, heading: str) -> Column:
        intervals = [tracker.interval(attrgetter(key)) for tracker in trackers]
        return replace(column(key, heading, f"scores.{key}"), intervals=intervals)

    speed = column("fps", "Frames/s", "fps", 0)
    if comparison.withheld:
        return [speed]
    if comparison.protocol == "multistart":
        names = {"eao": "EAO", "accuracy": "Accuracy", "robustness": "Robustness"}
        return [*(column(key, name, f"multi_start.{key}") for key, name in names.items()), speed]

    other = comparison.other_rule
    whose = f" ({comparison.rule.toolkit})" if other else ""
    if comparison.rule.pools_frames:
        table = [
            with_intervals("ao", "AO"),
            with_intervals("sr50", "SR 0.5"),
            column("sr75", "SR 0.75", "scores.sr75"),
        ]
    else:
        table = [
            with_intervals("auc", f"AUC{whose}"),
            with_intervals("precision", f"Precision{whose}"),
            column("norm_precision", "Norm. prec. at 0.2", "scores.norm_precision"),
            column("norm_precision_auc", "Norm. prec. mean", "scores.norm_precision_auc"),
        ]
    if other:
        table[2:2] = (
            column(f"{key}_{other.toolkit}", f"{name} ({other.toolkit})", f"other_scores.{key}")
            for key, name in (("auc", "AUC"), ("precision", "Precision"))
        )
    if comparison.has_long_term:
        place = 0 if comparison.measure == "F-score" else len(table)
        table[place:place] = (
            column("f_score", "F-score", "long_term.f_score"),
            column("long_term_precision", "Long-term precision", "long_term.precision"),
            column("long_term_recall", "Long-term recall", "long_term.recall"),
        )
        if comparison.is_vot:
            table.append(column("vot_overlap", "Overlap (VOT)", "average_overlap"))
    table.append(column("mean_error_px", "Error mean (px)", "scores.mean_error", 2))
    table.append(column("std_error_px", "Error SD (px)", "scores.std_error", 2))
    if comparison.absent_frames:
        table.append(column("absent_recall", "Absent noticed", "presence.absent_recall"))
        table.append(column("present_recall", "Present claimed", "presence.present_recall"))
    return [*table, speed]


def filled(table: list[Column]) -> list[Column]:
    """Without the columns that are blank for every tracker, as other people's files leave some."""
    return [column for column in table if not all(map(math.isnan, column.values))]


def stacked(table: list[Column]) -> list[list[Column]]:
    """In parts that fit a page's width, with scores of one kind kept together."""
    shown = filled(table)
    cuts = [at for at, column in enumerate(shown) if at and column.key in _FIRST_OF_A_KIND]
    parts: list[list[Column]] = [[]]
    for first, stop in pairwise([0, *cuts, len(shown)]):
        if len(parts[-1]) + stop - first > _MOST_COLUMNS:
            parts.append([])
        parts[-1] += shown[first:stop]
    return parts


def failures(tracker: TrackerResults) -> str:
    """A remark to go beside a tracker's name; empty if every run got through."""
    total = len(tracker.every_trial)
    return f"{tracker.failed:,} of {total:,} runs failed" if tracker.failed else ""
