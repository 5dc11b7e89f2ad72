"""Tables for a paper, with the best score of each kind in bold."""

import re
from collections.abc import Iterator

from tracker.evaluation.scoring.breakdowns import Breakdown, BreakdownRow
from tracker.evaluation.scoring.comparison import Comparison, TrackerResults
from tracker.evaluation.scoring.ranking import Column, failures, fixed, stacked

PREAMBLE = "% Needs \\usepackage{booktabs,graphicx}\n"
_ROWS_ON_A_PAGE = 40  # a longer table is cut into several: longtable fails in two columns
_ESCAPES = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "–": "--",
    "†": r"\dag{}",
    # At the start of a row these would be read as part of the line break.
    "[": "{[}",
    "*": "{*}",
    **{mark: "\\" + mark for mark in "&%$#_{}"},
}
_GREEK = dict(
    zip(
        "αβγδεηθλμρστφω",
        "alpha beta gamma delta epsilon eta theta lambda mu rho sigma tau phi omega".split(),  # noqa: SIM905
        strict=True,
    )
)


def ranking_table(comparison: Comparison, columns: list[Column]) -> str:
    def cell(column: Column, row: int) -> str:
        text, interval = _score(column.text(row), column.is_best(row)), column.interval_text(row)
        return rf"{text} {{\scriptsize [{_escaped(interval)}]}}" if interval else text

    def name(tracker: TrackerResults) -> str:
        remark = failures(tracker)
        return _escaped(f"{tracker.label} ({remark})" if remark else tracker.label)

    parts = []
    for part in stacked(columns):
        rows = [
            [name(tracker), *(cell(column, row) for column in part)]
            for row, tracker in enumerate(comparison.trackers)
        ]
        parts.append(_tabular(["Tracker", *(_in_two_lines(c.heading) for c in part)], rows))
    caption = f"{comparison.title}: {comparison.extent}. Rule: {comparison.rule_name}."
    if any(column.interval_text(0) for column in columns):
        caption += " In brackets: 95% bootstrap intervals over sequences."
    caption += f" {comparison.training_caveat}"
    return _float(caption, "\n\\par\\medskip\n".join(parts))


def breakdown_tables(comparison: Comparison, breakdown: Breakdown) -> Iterator[str]:
    def row(group: BreakdownRow) -> list[str]:
        return [_escaped(group.label), *(_score(fixed(v), group.is_best(v)) for v in group.values)]

    headings = [breakdown.heading, *(_escaped(each.label) for each in comparison.trackers)]
    for first in range(0, len(breakdown.groups), _ROWS_ON_A_PAGE):
        caption = f"{comparison.title}: {breakdown.title}{', continued' * bool(first)}."
        caption += f" {comparison.training_caveat}"
        rows = list(map(row, breakdown.groups[first : first + _ROWS_ON_A_PAGE]))
        yield _float(caption, _tabular(headings, rows))


def _float(caption: str, body: str) -> str:
    lines = (
        r"\begin{table*}",
        r"\centering",
        rf"\caption{{{_escaped(caption)}}}",
        r"\smallskip\small",
    )
    return "\n".join([*lines, body, r"\end{table*}", ""])


def _tabular(headings: list[str], rows: list[list[str]]) -> str:
    """Shrunk if it is wider than the text, and never enlarged."""
    lines = [
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{l{'r' * (len(headings) - 1)}}}",
        r"\toprule",
        " & ".join(headings) + r" \\",
        r"\midrule",
        *(" & ".join(row) + r" \\" for row in rows),
        r"\bottomrule",
        r"\end{tabular}}",
    ]
    return "\n".join(lines)


def _score(text: str, best: bool) -> str:
    return rf"\textbf{{{_escaped(text)}}}" if best else _escaped(text)


def _in_two_lines(heading: str) -> str:
    """Broken at the space nearest to its middle, if it is much wider than a score."""
    spaces = [space.start() for space in re.finditer(" ", heading)]
    if not spaces or len(heading) < 10:
        return _escaped(heading)
    at = min(spaces, key=lambda place: abs(2 * place + 1 - len(heading)))
    first, second = _escaped(heading[:at]), _escaped(heading[at + 1 :])
    return rf"\begin{{tabular}}[b]{{@{{}}r@{{}}}}{first}\\{second}\end{{tabular}}"


def _escaped(text: str) -> str:
    """pdfLaTeX knows neither the wider spaces of Unicode nor Greek outside mathematics."""
    letters = " ".join(text.split())
    return "".join(f"$\\{_GREEK[c]}$" if c in _GREEK else _ESCAPES.get(c, c) for c in letters)
