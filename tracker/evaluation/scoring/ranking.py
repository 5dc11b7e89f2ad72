"""The ranked table, laid out once for the terminal, the report, CSV and LaTeX."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from operator import attrgetter

from tracker.evaluation.metrics import Scores
from tracker.evaluation.scoring.standings import Board, Standing


@dataclass(frozen=True)
class Column:
    key: str  # in CSV
    heading: str
    values: list[float]  # one for each standing; NaN where there is none
    decimals: int = 3
    lower_is_better: bool = False
    intervals: list[tuple[float, float]] | None = None

    def text(self, row: int) -> str:
        value = self.values[row]
        return "–" if math.isnan(value) else f"{value:,.{self.decimals}f}"

    def interval_text(self, row: int) -> str:
        low, high = self.intervals[row] if self.intervals else (math.nan, math.nan)
        return "" if math.isnan(low) else f"{low:.3f}–{high:.3f}"

    def is_best(self, row: int) -> bool:
        known = [value for value in self.values if not math.isnan(value)]
        if len(set(known)) < 2:
            return False
        return self.values[row] == (min if self.lower_is_better else max)(known)


def columns(board: Board) -> list[Column]:
    def column(key: str, heading: str, path: str, decimals: int = 3) -> Column:
        values = [float(attrgetter(path)(standing)) for standing in board.standings]
        return Column(key, heading, values, decimals, lower_is_better="error" in key)

    def ranked(key: str, heading: str) -> Column:
        measure: Callable[[Scores], float] = attrgetter(key)
        values = [measure(standing.scores) for standing in board.standings]
        intervals = [standing.interval(measure) for standing in board.standings]
        return Column(key, heading, values, intervals=intervals)

    speed = column("fps", "Frames/s", "fps", 0)
    if board.withheld:
        return [speed]
    if board.rule.pools_frames:
        scores = [
            ranked("ao", "AO"),
            ranked("sr50", "SR 0.5"),
            column("sr75", "SR 0.75", "scores.sr75"),
        ]
    else:
        scores = [
            ranked("auc", "AUC"),
            ranked("precision", "Precision"),
            column("norm_precision", "Norm. prec. at 0.2", "scores.norm_precision"),
            column("norm_precision_auc", "Norm. prec. mean", "scores.norm_precision_auc"),
        ]
    errors = [
        column("mean_error_px", "Error mean (px)", "scores.mean_error", 2),
        column("std_error_px", "Error SD (px)", "scores.std_error", 2),
    ]
    presence = [
        column("absent_recall", "Absent noticed", "presence.absent_recall"),
        column("present_recall", "Present claimed", "presence.present_recall"),
    ]
    any_absent = any(sequence.absent_frames for sequence in board.sequences)
    return [*scores, *errors, *(presence if any_absent else ()), speed]


def failures(standing: Standing) -> str:
    """A remark to go beside a tracker's name; empty if every run got through."""
    failed = sum(bool(record.problem) for record in standing.runs)
    return f"{failed:,} of {len(standing.runs):,} runs failed" if failed else ""


def as_latex(board: Board, table: list[Column]) -> str:
    """A `table` for the booktabs package, with the best of each column in bold."""

    def cell(column: Column, row: int) -> str:
        text, interval = _escaped(column.text(row)), _escaped(column.interval_text(row))
        text = rf"\textbf{{{text}}}" if column.is_best(row) else text
        return rf"{text} {{\scriptsize [{interval}]}}" if interval else text

    def name(standing: Standing) -> str:
        remark = failures(standing)
        return _escaped(f"{standing.label} ({remark})" if remark else standing.label)

    headings = ["Tracker", *(_escaped(column.heading) for column in table)]
    rows = [
        [name(standing), *(cell(column, row) for column in table)]
        for row, standing in enumerate(board.standings)
    ]
    caption = f"{board.title}: {board.extent}. Rule: {board.rule.name}."
    if table[0].interval_text(0):
        caption += " In brackets: 95% bootstrap intervals over sequences."
    lines = [
        r"% Needs \usepackage{booktabs,graphicx}",
        r"\begin{table*}",
        r"\centering",
        rf"\caption{{{_escaped(caption)}}}",
        r"\resizebox{\textwidth}{!}{%",
        rf"\begin{{tabular}}{{l{'r' * len(table)}}}",
        r"\toprule",
        " & ".join(headings) + r" \\",
        r"\midrule",
        *(" & ".join(row) + r" \\" for row in rows),
        r"\bottomrule",
        r"\end{tabular}}",
        r"\end{table*}",
    ]
    return "\n".join(lines) + "\n"


_LATEX = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "[": "{[}",  # at the start of a row it would be read as an option of the line break
    "–": "--",
}


def _escaped(text: str) -> str:
    return re.sub(r"[\\~^\[–&%$#_{}]", lambda mark: _LATEX.get(mark[0], "\\" + mark[0]), text)
