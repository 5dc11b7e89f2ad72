"""A comparison's scores by attribute, tag and sequence, and by whether they were trained on."""

import math
from dataclasses import dataclass

from tracker.evaluation.datasets import Sequence
from tracker.evaluation.datasets.sequence import ATTRIBUTES
from tracker.evaluation.scoring.comparison import MEASURES, Comparison, TrackerResults


@dataclass(frozen=True)
class BreakdownRow:
    name: str
    label: str  # with its size
    values: list[float]  # one for each tracker; NaN where there is none

    def is_best(self, value: float) -> bool:
        known = {each for each in self.values if not math.isnan(each)}
        return len(known) > 1 and value == max(known)


@dataclass(frozen=True)
class Breakdown:
    measure: str
    by: str  # "attribute", "tag", "training" or "sequence"
    heading: str  # over the groups' labels
    groups: list[BreakdownRow]

    @property
    def title(self) -> str:
        return f"{self.measure} by {self.by}"


def breakdowns(comparison: Comparison) -> list[Breakdown]:
    if comparison.withheld:
        return []

    def values(measure: str, sequences: list[Sequence]) -> list[float]:
        return [MEASURES[measure](tracker, sequences) for tracker in comparison.trackers]

    # EAO needs more runs, and longer ones, than a part of a data set has.
    measures = ["Accuracy", "Robustness"] if comparison.measure == "EAO" else [comparison.measure]
    found = [_by_tag(comparison)]
    unseen = [each for each in comparison.sequences if each not in comparison.trained_on]
    for measure in measures:
        attributes = [
            BreakdownRow(
                key, f"{ATTRIBUTES[key].capitalize()}, {key} ({len(own)})", values(measure, own)
            )
            for key, own in comparison.attributes.items()
        ]
        by_training = [
            BreakdownRow(key, f"{key.capitalize()} ({len(own)})", values(measure, own))
            for key, own in (("not trained on", unseen), ("trained on", comparison.trained_on))
            if own and comparison.trained_on
        ]
        singly = [
            BreakdownRow(each.name, comparison.marked_name(each), values(measure, [each]))
            for each in comparison.sequences
        ]
        found.append(Breakdown(measure, "training", "Sequences", by_training))
        found.append(Breakdown(measure, "attribute", "Attribute (sequences)", attributes))
        found.append(Breakdown(measure, "sequence", "Sequence", singly))
    return [breakdown for breakdown in found if breakdown.groups]


def _by_tag(comparison: Comparison) -> Breakdown:
    multi_start = comparison.protocol == "multistart"
    sequences = comparison.sequences if multi_start or comparison.has_long_term else []
    groups = []
    for tag in sorted({tag for sequence in sequences for tag in sequence.tags}):
        if frames := sum(int(each.tags[tag].sum()) for each in sequences if tag in each.tags):
            values = [_tagged_overlap(each, tag, multi_start) for each in comparison.trackers]
            groups.append(
                BreakdownRow(tag, f"{tag.replace('_', ' ').capitalize()} ({frames:,})", values)
            )
    return Breakdown("Accuracy" if multi_start else "Overlap", "tag", "Tag (frames)", groups)


def _tagged_overlap(tracker: TrackerResults, tag: str, until_failure: bool) -> float:
    """The mean over the tagged frames of all runs."""
    total, count = 0.0, 0
    for each in tracker.every_trial:
        if (run := each.overlaps) and (tagged := each.trial.sequence.tags.get(tag)) is not None:
            marked = tagged[each.trial.frames] & run.annotated
            marked[0] = False
            if until_failure:
                marked[run.tracked :] = False
            answers = run.values[marked & run.answered]  # the others take the run's mean
            total += marked.sum() * answers.sum() / max(len(answers), 1)
            count += int(marked.sum())
    return float(total / count) if count else math.nan
