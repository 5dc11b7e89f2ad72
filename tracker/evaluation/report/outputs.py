"""The files that an evaluation leaves, besides the boxes."""

import math
from collections.abc import Iterator
from dataclasses import astuple, fields
from functools import partial
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tracker.charts.figures import save_chart
from tracker.charts.tables import write_table
from tracker.evaluation.datasets import Problem
from tracker.evaluation.datasets.rules import GOT10K
from tracker.evaluation.names import as_file_name
from tracker.evaluation.report import charts, latex
from tracker.evaluation.running.result_files import write_submission
from tracker.evaluation.running.workers import Task
from tracker.evaluation.scoring.breakdowns import Breakdown, breakdowns
from tracker.evaluation.scoring.comparison import Comparison, make_comparisons
from tracker.evaluation.scoring.experiment import Evaluation, Experiment
from tracker.evaluation.scoring.ranking import Column, columns
from tracker.evaluation.scoring.scored_trial import ScoredTrial
from tracker.evaluation.strips import save_strip
from tracker.files import check_outputs, replacing

_SQUARE = (5.2, 3.2)  # inches, with the legend beside the plot
_FILES = (
    *("summary.csv", "ranking.csv", "breakdown.csv", "problems.csv", "report.html"),
    *("table.tex", "attributes.tex", "sequences.tex"),
)


class Tables(NamedTuple):
    comparison: Comparison
    ranking: list[Column]
    breakdowns: list[Breakdown]


def make_tables(evaluation: Evaluation) -> list[Tables]:
    return [Tables(each, columns(each), breakdowns(each)) for each in make_comparisons(evaluation)]


def check_folder(folder: Path, experiment: Experiment) -> None:
    """Refuse, before any tracking, a folder in which an output would replace an input."""
    curves = folder / "curves" / "errors"
    curves.mkdir(parents=True, exist_ok=True)
    errors = [curves / f"{sequence.name}.csv" for sequence in experiment.sequences]
    check_outputs([*(folder / name for name in _FILES), *errors], experiment.inputs)


def write_tables(folder: Path, evaluation: Evaluation, tables: list[Tables]) -> None:
    _write_rows(folder / "summary.csv", list(map(_summary_row, evaluation.trials)))
    _write_rows(folder / "ranking.csv", [row for each in tables for row in _ranking_rows(each)])
    header = ["dataset", "protocol", "by", "group", "tracker", "measure", "value", "trained_on"]
    write_table(folder / "breakdown.csv", header, chain.from_iterable(map(_breakdown_rows, tables)))
    header = [field.name for field in fields(Problem)]
    write_table(folder / "problems.csv", header, map(astuple, evaluation.problems))


def write_curves(folder: Path, comparisons: list[Comparison]) -> None:
    for task in _chart_tasks(folder / "curves", comparisons, "csv"):
        task()
    for comparison in (each for each in comparisons if each.has_long_term):
        path = folder / "curves" / f"{comparison.stem}-thresholds.csv"
        header = ["tracker", "threshold", "precision", "recall", "f_score"]
        write_table(path, header, _threshold_rows(comparison))


def write_latex(folder: Path, tables: list[Tables]) -> None:
    files: dict[str, list[str]] = {"table": [], "attributes": [], "sequences": []}
    for comparison, ranking, parts in tables:
        files["table"].append(latex.ranking_table(comparison, ranking))
        for part in parts:
            name = "sequences" if part.by == "sequence" else "attributes"
            files[name] += latex.breakdown_tables(comparison, part)
    for name, floats in files.items():
        with replacing(folder / f"{name}.tex") as draft:
            draft.write_text(latex.PREAMBLE + "\n".join(floats), "utf-8", "replace")


def write_submissions(folder: Path, comparisons: list[Comparison]) -> list[Path]:
    """An archive for each tracker that finished every sequence of a set that a server scores."""
    paths = []
    for comparison in comparisons:
        served = comparison.rule == GOT10K or comparison.withheld
        if not served or comparison.protocol != "ope" or comparison.broken:
            continue
        for tracker in comparison.trackers:
            if tracker.failed or tracker.every_trial[0].trial.tracker.folder:
                continue
            outcomes = {
                sequence.footage.name: [each.outcome for each in trials if each.outcome]
                for sequence, trials in tracker.trials.items()
            }
            name = f"{as_file_name(tracker.label)}.zip"
            paths.append(folder / "submissions" / comparison.dataset / name)
            paths[-1].parent.mkdir(parents=True, exist_ok=True)
            write_submission(paths[-1], comparison.rule, outcomes)
    return paths


def figure_tasks(folder: Path, comparisons: list[Comparison], suffix: str) -> Iterator[Task]:
    """Every plot and strip of the report, each as a task that writes one file."""
    strips = folder / "figures" / "strips"
    strips.mkdir(parents=True, exist_ok=True)
    for comparison in comparisons:
        for sequence in comparison.sequences if comparison.protocol == "ope" else ():
            path = strips / f"{sequence.name}.{suffix}"
            yield partial(save_strip, sequence, charts.traces(comparison, sequence), path)
    yield from _chart_tasks(folder / "figures", comparisons, suffix)


def _chart_tasks(folder: Path, comparisons: list[Comparison], suffix: str) -> Iterator[Task]:
    (folder / "errors").mkdir(parents=True, exist_ok=True)
    for comparison in comparisons:
        main = {stem: chart for stem, _, chart in charts.main_charts(comparison)}
        for stem, chart in (main | charts.attribute_charts(comparison)).items():
            yield partial(save_chart, chart, folder / f"{stem}.{suffix}", _SQUARE)
        for sequence in (
            comparison.sequences if comparison.protocol == "ope" and not comparison.withheld else ()
        ):
            path = folder / "errors" / f"{sequence.name}.{suffix}"
            yield partial(save_chart, charts.errors(comparison, sequence), path)


def _summary_row(scored: ScoredTrial) -> dict[str, object]:
    trial, scores = scored.trial, scored.scores

    def known(value: float) -> float:
        return math.nan if trial.sequence.withheld else value

    row = {
        "tracker": trial.tracker.label,
        "dataset": trial.sequence.dataset,
        "sequence": trial.sequence.name,
        "seed": trial.seed,
        "start": trial.start,
        "frames": len(trial.truth),
        "auc": known(scores.auc),
        "precision": known(scores.precision),
        "mean_error_px": scores.mean_error,
        "std_error_px": scores.std_error,
        "fps": scored.fps,
        "norm_precision": known(scores.norm_precision),
        "norm_precision_auc": known(scores.norm_precision_auc),
        "ao": known(scores.ao),
        "sr50": known(scores.sr50),
        "sr75": known(scores.sr75),
        "scored_frames": scores.frames,
        "absent_frames": known(int(np.isnan(trial.truth[:, 0]).sum())),
        "absent_recall": scored.presence.absent_recall,
        "present_recall": scored.presence.present_recall,
        "protocol": trial.protocol,
        "shift": trial.shift,
        "problem": scored.problem,
        "backwards": int(trial.backwards),
    }
    if other := trial.sequence.rule.other:
        row[f"auc_{other.toolkit}"] = known(scored.other_scores.auc)
        row[f"precision_{other.toolkit}"] = known(scored.other_scores.precision)
    return row | {"trained_on": int(scored.is_trained_on)}


def _ranking_rows(tables: Tables) -> Iterator[dict[str, object]]:
    comparison = tables.comparison
    for row, tracker in enumerate(comparison.trackers):
        cells: dict[str, object] = {
            "dataset": comparison.dataset,
            "protocol": comparison.protocol,
            "tracker": tracker.label,
            "sequences": len(comparison.sequences),
            "broken_sequences": comparison.broken,
            "failed_runs": tracker.failed,
        }
        for column in tables.ranking:
            cells[column.key] = column.values[row]
            if column.intervals:
                cells[f"{column.key}_low"], cells[f"{column.key}_high"] = column.intervals[row]
        yield cells | {"rule": comparison.rule_name, "trained_on": len(tracker.trained_on)}


def _breakdown_rows(tables: Tables) -> Iterator[tuple[object, ...]]:
    comparison = tables.comparison
    trained_on = [{each.name for each in tracker.trained_on} for tracker in comparison.trackers]
    for breakdown in tables.breakdowns:
        for group in breakdown.groups:
            place = comparison.dataset, comparison.protocol, breakdown.by, group.name
            for at, tracker in enumerate(comparison.trackers):
                flag = int(group.name in trained_on[at]) if breakdown.by == "sequence" else None
                yield *place, tracker.label, breakdown.measure, group.values[at], flag


def _threshold_rows(comparison: Comparison) -> Iterator[list[object]]:
    for tracker in comparison.trackers:
        own = tracker.long_term
        for row in np.transpose(
            [own.thresholds, own.precision_curve, own.recall_curve, own.f_curve]
        ):
            yield [tracker.label, *row.tolist()]


def _write_rows(path: Path, rows: list[dict[str, object]]) -> None:
    keys = list(dict.fromkeys(key for row in rows for key in row))
    write_table(path, keys, (map(row.get, keys) for row in rows))
