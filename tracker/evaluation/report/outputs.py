"""The files that an evaluation leaves, besides the boxes."""

import math
from collections.abc import Iterator
from dataclasses import astuple, fields
from functools import partial
from pathlib import Path

import numpy as np

from tracker.charts.figures import save_chart
from tracker.charts.tables import write_table
from tracker.evaluation.datasets import Problem
from tracker.evaluation.datasets.rules import GOT10K
from tracker.evaluation.report.strips import save_strip
from tracker.evaluation.running.result_files import write_submission
from tracker.evaluation.running.runner import Evaluation, Plan, Record
from tracker.evaluation.running.workers import Task
from tracker.evaluation.scoring.ranking import Column, as_latex
from tracker.evaluation.scoring.standings import Board
from tracker.files import check_outputs, replacing

Tables = dict[Board, list[Column]]
_SQUARE = (4.8, 3.2)  # inches, with the legend beside the plot


def check_folder(folder: Path, plan: Plan) -> None:
    """Refuse, before any tracking, a folder in which an output would replace an input."""
    curves = folder / "curves" / "errors"
    curves.mkdir(parents=True, exist_ok=True)
    tables = [folder / name for name in ("summary.csv", "ranking.csv", "problems.csv")]
    errors = [curves / f"{sequence.name}.csv" for sequence in plan.sequences]
    check_outputs([*tables, *errors, folder / "report.html"], plan.inputs)


def write_tables(folder: Path, evaluation: Evaluation, tables: Tables) -> None:
    runs = [_summary_row(record) for record in evaluation.records]
    write_table(folder / "summary.csv", runs[0], (row.values() for row in runs))
    ranks = [row for board, table in tables.items() for row in _ranking_rows(board, table)]
    keys = list(dict.fromkeys(key for row in ranks for key in row))
    write_table(folder / "ranking.csv", keys, (map(row.get, keys) for row in ranks))
    header = [field.name for field in fields(Problem)]
    write_table(folder / "problems.csv", header, map(astuple, evaluation.problems))


def write_curves(folder: Path, boards: list[Board]) -> None:
    for task in _chart_tasks(folder / "curves", boards, "csv"):
        task()


def write_latex(folder: Path, tables: Tables) -> None:
    with replacing(folder / "table.tex") as draft:
        draft.write_text("\n".join(as_latex(*entry) for entry in tables.items()), "utf-8")


def write_submissions(folder: Path, boards: list[Board]) -> list[Path]:
    """An archive for each tracker that was run on GOT-10k and finished every sequence of it."""
    paths = []
    for board in boards:
        if board.rule != GOT10K or board.protocol != "ope" or board.broken:
            continue
        for standing in board.standings:
            if any(record.problem or record.run.contender.folder for record in standing.runs):
                continue
            outcomes = {
                sequence.footage.name: [record.outcome for record in records if record.outcome]
                for sequence, records in standing.records.items()
            }
            paths.append(folder / "submissions" / board.dataset / f"{standing.label}.zip")
            paths[-1].parent.mkdir(parents=True, exist_ok=True)
            write_submission(paths[-1], outcomes)
    return paths


def figure_tasks(folder: Path, boards: list[Board], suffix: str) -> Iterator[Task]:
    """Every plot and strip of the report, each as a task that writes one file."""
    strips = folder / "figures" / "strips"
    strips.mkdir(parents=True, exist_ok=True)
    for board in boards:
        for sequence in board.sequences if board.protocol == "ope" else ():
            path = strips / f"{sequence.name}.{suffix}"
            yield partial(save_strip, sequence, board.traces(sequence), path)
    yield from _chart_tasks(folder / "figures", boards, suffix)


def _chart_tasks(folder: Path, boards: list[Board], suffix: str) -> Iterator[Task]:
    (folder / "errors").mkdir(parents=True, exist_ok=True)
    for board in boards:
        for stem, chart in (board.charts() | board.attribute_charts()).items():
            yield partial(save_chart, chart, folder / f"{stem}.{suffix}", _SQUARE)
        for sequence in board.sequences if board.protocol == "ope" and not board.withheld else ():
            path = folder / "errors" / f"{sequence.name}.{suffix}"
            yield partial(save_chart, board.errors(sequence), path)


def _summary_row(record: Record) -> dict[str, object]:
    run, scores = record.run, record.scores

    def known(value: float) -> float:
        return math.nan if run.sequence.withheld else value

    return {
        "tracker": run.contender.label,
        "dataset": run.sequence.dataset,
        "sequence": run.sequence.name,
        "seed": run.seed,
        "start": run.start,
        "frames": len(run.truth),
        "auc": known(scores.auc),
        "precision": known(scores.precision),
        "mean_error_px": scores.mean_error,
        "std_error_px": scores.std_error,
        "fps": record.fps,
        "norm_precision": known(scores.norm_precision),
        "norm_precision_auc": known(scores.norm_precision_auc),
        "ao": known(scores.ao),
        "sr50": known(scores.sr50),
        "sr75": known(scores.sr75),
        "scored_frames": scores.frames,
        "absent_frames": known(int(np.isnan(run.truth[:, 0]).sum())),
        "absent_recall": record.presence.absent_recall,
        "present_recall": record.presence.present_recall,
        "protocol": run.protocol,
        "shift": run.shift,
        "problem": record.problem,
    }


def _ranking_rows(board: Board, table: list[Column]) -> Iterator[dict[str, object]]:
    for row, standing in enumerate(board.standings):
        cells: dict[str, object] = {
            "dataset": board.dataset,
            "protocol": board.protocol,
            "tracker": standing.label,
            "sequences": len(board.sequences),
            "broken_sequences": board.broken,
            "failed_runs": sum(bool(record.problem) for record in standing.runs),
        }
        for column in table:
            cells[column.key] = column.values[row]
            if column.intervals:
                cells[f"{column.key}_low"], cells[f"{column.key}_high"] = column.intervals[row]
        yield cells
