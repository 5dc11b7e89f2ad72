"""From scored trials to a comparison for each data set and protocol, which are never mixed."""

import math
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import numpy as np

from tracker.charts.palette import Style, styles_of
from tracker.evaluation import metrics
from tracker.evaluation.datasets import Sequence
from tracker.evaluation.datasets.rules import Rule
from tracker.evaluation.datasets.sequence import ATTRIBUTES
from tracker.evaluation.running.trials import PROTOCOLS
from tracker.evaluation.scoring import vot
from tracker.evaluation.scoring.experiment import Evaluation
from tracker.evaluation.scoring.scored_trial import ScoredTrial

TRAINED_MARK = "†"
Key = TypeVar("Key", bound=Hashable)


@dataclass(frozen=True, eq=False)
class TrackerResults:
    """One tracker's trials in one comparison."""

    label: str
    style: Style
    rule: Rule
    trials: dict[Sequence, list[ScoredTrial]]

    @cached_property
    def by_sequence(self) -> dict[Sequence, metrics.Scores]:
        return {
            sequence: metrics.over_runs([each.scores for each in trials])
            for sequence, trials in self.trials.items()
        }

    @cached_property
    def scores(self) -> metrics.Scores:
        return self.over(self.trials)

    @cached_property
    def other_scores(self) -> metrics.Scores:
        parts = ([each.other_scores for each in trials] for trials in self.trials.values())
        return metrics.over_sequences(list(map(metrics.over_runs, parts)), self.rule)

    @cached_property
    def long_term(self) -> vot.LongTerm:
        return vot.long_term(self.overlaps(self.trials))

    @cached_property
    def multi_start(self) -> vot.MultiStart:
        return self.multi_start_over(list(self.trials))

    @property
    def average_overlap(self) -> float:
        return vot.average_overlap(self.overlaps(self.trials))

    def over(self, sequences: Iterable[Sequence]) -> metrics.Scores:
        return metrics.over_sequences([self.by_sequence[each] for each in sequences], self.rule)

    def multi_start_over(self, sequences: list[Sequence]) -> vot.MultiStart:
        return vot.multi_start(self.overlaps(sequences), [len(each.truth) for each in sequences])

    def overlaps(self, sequences: Iterable[Sequence]) -> vot.BySequence:
        return [[t.overlaps for t in self.trials[each] if t.overlaps] for each in sequences]

    def interval(self, measure: Callable[[metrics.Scores], float]) -> tuple[float, float]:
        parts = list(self.by_sequence.values())
        shares = metrics.weights(parts, self.rule.pools_frames)
        return metrics.bootstrap_interval(np.array([measure(part) for part in parts]), shares)

    @property
    def every_trial(self) -> list[ScoredTrial]:
        return [each for trials in self.trials.values() for each in trials]

    @cached_property
    def trained_on(self) -> list[Sequence]:
        """The sequences that it learned from, as far as we know."""
        return [sequence for sequence, trials in self.trials.items() if trials[0].is_trained_on]

    @property
    def failed(self) -> int:
        return sum(bool(each.problem) for each in self.every_trial)

    @property
    def presence(self) -> metrics.Presence:
        return sum((each.presence for each in self.every_trial), metrics.Presence())

    @property
    def fps(self) -> float:
        """All frames over all time: a mean of rates would hide the slow frames."""
        seconds = sum(each.seconds for each in self.every_trial)
        return sum(each.updates for each in self.every_trial) / seconds if seconds else math.nan


# By their headings: a tracker's score on some of the sequences.
MEASURES: dict[str, Callable[[TrackerResults, list[Sequence]], float]] = {
    "AUC": lambda tracker, sequences: tracker.over(sequences).auc,
    "AO": lambda tracker, sequences: tracker.over(sequences).ao,
    "F-score": lambda tracker, sequences: vot.long_term(tracker.overlaps(sequences)).f_score,
    "EAO": lambda tracker, sequences: tracker.multi_start_over(sequences).eao,
    "Accuracy": lambda tracker, sequences: tracker.multi_start_over(sequences).accuracy,
    "Robustness": lambda tracker, sequences: tracker.multi_start_over(sequences).robustness,
}


@dataclass(frozen=True, eq=False)
class Comparison:
    dataset: str
    protocol: str
    sequences: list[Sequence]
    trackers: list[TrackerResults]  # best first
    broken: int  # sequences that no tracker is scored on

    @property
    def rule(self) -> Rule:
        return self.sequences[0].rule

    @property
    def rule_name(self) -> str:
        names = {"EAO": "VOT's multi-start", "F-score": "VOT's long-term"}
        return names.get(self.measure, self.rule.name)

    @property
    def withheld(self) -> bool:
        return any(sequence.withheld for sequence in self.sequences)

    @cached_property
    def absent_frames(self) -> int:
        return sum(sequence.absent_frames for sequence in self.sequences)

    @property
    def is_vot(self) -> bool:
        return self.sequences[0].regions is not None

    @property
    def has_long_term(self) -> bool:
        return self.protocol == "ope" and self.trackers[0].every_trial[0].overlaps is not None

    @property
    def other_rule(self) -> Rule | None:
        """The rule of another toolkit, where it gives other figures."""
        return self.rule.other if self.absent_frames and self.measure == "AUC" else None

    @cached_property
    def measure(self) -> str:
        """What papers rank this benchmark by. VOT's long-term sets have no anchors."""
        if self.protocol == "multistart":
            return "EAO"
        anchored = any(sequence.anchors is not None for sequence in self.sequences)
        if self.is_vot and self.has_long_term and self.absent_frames and not anchored:
            return "F-score"
        return "AO" if self.rule.pools_frames else "AUC"

    @cached_property
    def trained_on(self) -> list[Sequence]:
        """The sequences that any of the trackers learned from."""
        known = {sequence for tracker in self.trackers for sequence in tracker.trained_on}
        return [sequence for sequence in self.sequences if sequence in known]

    def marked_name(self, sequence: Sequence) -> str:
        return f"{sequence.name} {TRAINED_MARK}" if sequence in self.trained_on else sequence.name

    @property
    def training_caveat(self) -> str:
        if not self.trained_on:
            return ""
        names = ", ".join(tracker.label for tracker in self.trackers if tracker.trained_on)
        return (
            f"{TRAINED_MARK} {len(self.trained_on):,} of the {len(self.sequences):,} sequences "
            f"were used to train {names}, so the scores on those are not a fair comparison."
        )

    @property
    def caveat(self) -> str:
        """What must be said beside the ranking."""
        return " ".join(filter(None, (self.training_caveat, self._length_caveat)))

    @property
    def _length_caveat(self) -> str:
        longest = max(len(sequence.truth) for sequence in self.sequences)
        if self.protocol != "multistart" or longest >= vot.EAO_LENGTHS.stop:
            return ""
        return (
            f"EAO needs runs of {vot.EAO_LENGTHS.stop} frames. On these shorter ones it is low, "
            "and can favour a tracker that fails."
        )

    @property
    def stem(self) -> str:
        return f"{self.dataset}-{self.protocol}"

    @property
    def title(self) -> str:
        return f"{self.dataset}, {PROTOCOLS[self.protocol]}"

    @property
    def extent(self) -> str:
        count = len(self.sequences)
        frames = sum(len(sequence.truth) - sequence.start for sequence in self.sequences)
        return (
            f"{count:,} sequence{'s' * (count != 1)}"
            + (f" ({self.broken:,} more could not be used)" if self.broken else "")
            + f", {frames:,} frames"
            + ("" if self.withheld else f", {self.absent_frames:,} with the target absent")
        )

    @cached_property
    def attributes(self) -> dict[str, list[Sequence]]:
        found = {key: [s for s in self.sequences if key in s.attributes] for key in ATTRIBUTES}
        return {key: sequences for key, sequences in found.items() if sequences}

    def headline(self, tracker: TrackerResults, sequences: list[Sequence]) -> float:
        return MEASURES[self.measure](tracker, sequences)


def make_comparisons(evaluation: Evaluation) -> list[Comparison]:
    choices = evaluation.experiment.trackers
    styles = dict(zip(choices, styles_of([each.name for each in choices]), strict=True))
    broken = [problem.dataset for problem in evaluation.problems if not problem.tracker]
    comparisons = []
    groups = _grouped(evaluation.trials, lambda t: (t.trial.sequence.dataset, t.trial.protocol))
    for (dataset, protocol), trials in groups.items():
        rule = trials[0].trial.sequence.rule
        trackers = [
            TrackerResults(
                each.label, styles[each], rule, _grouped(own, lambda t: t.trial.sequence)
            )
            for each, own in _grouped(trials, lambda t: t.trial.tracker).items()
        ]
        # A sequence too broken to tell its data set may be missing from any of them.
        lacking = broken.count(dataset) + broken.count("")
        comparison = Comparison(dataset, protocol, list(trackers[0].trials), trackers, lacking)
        ranks = {each: -comparison.headline(each, comparison.sequences) for each in trackers}
        trackers.sort(key=ranks.__getitem__)
        comparisons.append(comparison)
    return comparisons


def _grouped(
    trials: list[ScoredTrial], key: Callable[[ScoredTrial], Key]
) -> dict[Key, list[ScoredTrial]]:
    groups: dict[Key, list[ScoredTrial]] = {}
    for each in trials:
        groups.setdefault(key(each), []).append(each)
    return groups
