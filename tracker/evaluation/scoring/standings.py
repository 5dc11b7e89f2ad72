"""From scored runs to rankings: a board for each data set and protocol, which are never mixed."""

import math
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeVar

import numpy as np

from tracker.charts.curves import Chart, Line, error_chart
from tracker.charts.palette import Style, colour_of, styles_of
from tracker.evaluation import metrics
from tracker.evaluation.datasets import Sequence
from tracker.evaluation.datasets.otb import ATTRIBUTES
from tracker.evaluation.datasets.rules import Rule
from tracker.evaluation.report.strips import Trace
from tracker.evaluation.running.runner import Evaluation, Record
from tracker.evaluation.running.runs import PROTOCOLS

Key = TypeVar("Key", bound=Hashable)
_TRUTH_DASHES = (2.5, 1.5)


@dataclass(frozen=True, eq=False)
class Standing:
    """One tracker on one board."""

    label: str
    style: Style
    rule: Rule
    records: dict[Sequence, list[Record]]

    @cached_property
    def by_sequence(self) -> dict[Sequence, metrics.Scores]:
        return {
            sequence: metrics.over_runs([record.scores for record in records])
            for sequence, records in self.records.items()
        }

    @cached_property
    def scores(self) -> metrics.Scores:
        return self.over(self.records)

    def over(self, sequences: Iterable[Sequence]) -> metrics.Scores:
        return metrics.over_sequences([self.by_sequence[each] for each in sequences], self.rule)

    def headline(self, scores: metrics.Scores) -> float:
        """The score that the benchmark ranks by."""
        return scores.ao if self.rule.pools_frames else scores.auc

    def interval(self, measure: Callable[[metrics.Scores], float]) -> tuple[float, float]:
        parts = list(self.by_sequence.values())
        shares = metrics.weights(parts, self.rule.pools_frames)
        return metrics.bootstrap_interval(np.array([measure(part) for part in parts]), shares)

    @property
    def runs(self) -> list[Record]:
        return [record for records in self.records.values() for record in records]

    @property
    def presence(self) -> metrics.Presence:
        return sum((record.presence for record in self.runs), metrics.Presence())

    @property
    def fps(self) -> float:
        """All frames over all time: a mean of rates would hide the slow frames."""
        seconds = sum(record.seconds for record in self.runs)
        return sum(record.updates for record in self.runs) / seconds if seconds else math.nan


@dataclass(frozen=True, eq=False)
class Board:
    dataset: str
    protocol: str
    sequences: list[Sequence]
    standings: list[Standing]  # best first
    broken: int  # sequences that no tracker is scored on

    @property
    def rule(self) -> Rule:
        return self.sequences[0].rule

    @property
    def withheld(self) -> bool:
        return any(sequence.withheld for sequence in self.sequences)

    @property
    def measure(self) -> str:
        return "AO" if self.rule.pools_frames else "AUC"

    @property
    def stem(self) -> str:
        return f"{self.dataset}-{self.protocol}"

    @property
    def title(self) -> str:
        name = "Videos and folders" if self.dataset == "plain" else self.dataset
        return f"{name}, {PROTOCOLS[self.protocol]}"

    @property
    def extent(self) -> str:
        count = len(self.sequences)
        frames = sum(len(sequence.truth) - sequence.start for sequence in self.sequences)
        absent = sum(sequence.absent_frames for sequence in self.sequences)
        return (
            f"{count:,} sequence{'s' * (count != 1)}"
            + (f" ({self.broken:,} more could not be used)" if self.broken else "")
            + f", {frames:,} frames"
            + ("" if self.withheld else f", {absent:,} with the target absent")
        )

    @cached_property
    def attributes(self) -> dict[str, list[Sequence]]:
        found = {key: [s for s in self.sequences if key in s.attributes] for key in ATTRIBUTES}
        return {key: sequences for key, sequences in found.items() if sequences}

    def headlines(self, sequences: list[Sequence]) -> list[float]:
        return [standing.headline(standing.over(sequences)) for standing in self.standings]

    def charts(self) -> dict[str, Chart]:
        """The success and precision plots, by the stem of their files."""
        if self.withheld:
            return {}
        pixels, sizes = metrics.ERROR_THRESHOLDS, metrics.NORMALISED_THRESHOLDS
        return {
            f"{self.stem}-success": self._success(self.title, self.sequences),
            f"{self.stem}-precision": self._chart(
                Chart(self.title, "Centre error threshold (px)", "Precision", pixels, ()),
                lambda standing: (standing.scores.precision_curve, standing.scores.precision),
            ),
            f"{self.stem}-norm-precision": self._chart(
                Chart(self.title, "Normalised error threshold", "Normalised precision", sizes, ()),
                lambda standing: (standing.scores.normalised_curve, standing.scores.norm_precision),
            ),
        }

    def attribute_charts(self) -> dict[str, Chart]:
        return {
            f"{self.stem}-success-{key}": self._success(
                f"{ATTRIBUTES[key].capitalize()} ({len(sequences)})", sequences
            )
            for key, sequences in self.attributes.items()
        }

    def traces(self, sequence: Sequence) -> list[Trace]:
        """The truth, and the first seed's boxes of each tracker that got through."""
        traces = [Trace("truth", sequence.truth, colour_of("truth"), _TRUTH_DASHES)]
        for standing in self.standings:
            if outcome := standing.records[sequence][0].outcome:
                boxes = np.vstack([np.full((sequence.start, 4), np.nan), outcome.boxes])
                traces.append(Trace(standing.label, boxes, *standing.style[:2]))
        return traces

    def errors(self, sequence: Sequence) -> Chart:
        traces = self.traces(sequence)[1:]
        chart = error_chart({t.label: t.boxes for t in traces}, sequence.truth, sequence.name)
        lines = (
            (line, next(s for s in self.standings if s.label == line.label)) for line in chart.lines
        )
        styled = (replace(line, **s.style._asdict()) for line, s in lines)
        return replace(chart, lines=tuple(styled))

    def _success(self, title: str, sequences: list[Sequence]) -> Chart:
        fine = self.rule.pools_frames

        def curve(standing: Standing) -> tuple[metrics.Floats, float]:
            scores = standing.over(sequences)
            shares = scores.fine_success_curve if fine else scores.success_curve
            return shares, standing.headline(scores)

        thresholds = metrics.FINE_OVERLAP_THRESHOLDS if fine else metrics.OVERLAP_THRESHOLDS
        return self._chart(Chart(title, "Overlap threshold", "Success rate", thresholds, ()), curve)

    def _chart(
        self, blank: Chart, curve: Callable[[Standing], tuple[metrics.Floats, float]]
    ) -> Chart:
        scored = sorted(((s, *curve(s)) for s in self.standings), key=lambda entry: -entry[2])
        lines = tuple(
            Line(each.label, y, score=score, **each.style._asdict()) for each, y, score in scored
        )
        return replace(blank, lines=lines, y_range=(0, 1))


def make_boards(evaluation: Evaluation) -> list[Board]:
    contenders = evaluation.plan.contenders
    styles = dict(zip(contenders, styles_of([each.name for each in contenders]), strict=True))
    broken = [problem.dataset for problem in evaluation.problems if not problem.tracker]
    boards = []
    groups = _grouped(evaluation.records, lambda r: (r.run.sequence.dataset, r.run.protocol))
    for (dataset, protocol), records in groups.items():
        rule = records[0].run.sequence.rule
        standings = [
            Standing(each.label, styles[each], rule, _grouped(own, lambda r: r.run.sequence))
            for each, own in _grouped(records, lambda r: r.run.contender).items()
        ]
        standings.sort(key=lambda standing: -standing.headline(standing.scores))
        # A sequence too broken to tell its data set may be missing from any of them.
        lacking = broken.count(dataset) + broken.count("")
        boards.append(Board(dataset, protocol, list(standings[0].records), standings, lacking))
    return boards


def _grouped(records: list[Record], key: Callable[[Record], Key]) -> dict[Key, list[Record]]:
    groups: dict[Key, list[Record]] = {}
    for record in records:
        groups.setdefault(key(record), []).append(record)
    return groups
