"""`sparsetrack eval`: its options, and the order of its work."""

import shlex
import sys
import threading
from collections.abc import Sized
from contextlib import nullcontext
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tracker.cli.options import OutputFolder, tracker_option
from tracker.cli.progress import progress, say
from tracker.cli.workers import Scheduler, WorkerCount, local_workers
from tracker.errors import InputError
from tracker.files import check_output_folder
from tracker.limits import MAX_SEEDS
from tracker.tracking.registry import DEFAULT_TRACKER

if TYPE_CHECKING:
    from tracker.evaluation.datasets import Problem, Sequence
    from tracker.evaluation.report.outputs import Tables
    from tracker.evaluation.running.workers import Workers
    from tracker.evaluation.scoring.experiment import Evaluation, Experiment
    from tracker.tracking.choices import TrackerChoice


class Robustness(StrEnum):
    TRE = "temporal"
    SRE = "spatial"
    MULTISTART = "multistart"


class Format(StrEnum):
    PNG = "png"
    SVG = "svg"
    PDF = "pdf"


def evaluate(
    paths: Annotated[
        list[Path],
        typer.Argument(
            metavar="PATH",
            help="A sequence or a folder of them: OTB, VOT, GOT-10k, LaSOT, UAV123, TrackingNet, "
            "NfS, TC128, or a video or folder of images with a truth file beside it.",
        ),
    ],
    output: OutputFolder,
    trackers: Annotated[
        list[str] | None,
        tracker_option(
            "; or file.py:Class; or a folder of result files. Ours=sparse names it. Repeats. "
            f"Default: {DEFAULT_TRACKER}."
        ),
    ] = None,
    truth: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The true boxes of a single PATH.")
    ] = None,
    settings: Annotated[
        list[str] | None,
        typer.Option(
            "--set",
            metavar="KEY=VALUES",
            help="A setting, or a sweep: gamma=0.5,0.9,1. paper.gamma=1 sets one tracker's.",
        ),
    ] = None,
    seed: Annotated[int, typer.Option(min=0, metavar="N", help="The first seed.")] = 0,
    seeds: Annotated[
        int, typer.Option(min=1, max=MAX_SEEDS, metavar="N", help="How many seeds to run.")
    ] = 1,
    robustness: Annotated[
        list[Robustness] | None,
        typer.Option(
            metavar="KIND",
            help="Also run temporal (OTB's 20 later starts), spatial (its 12 shifted boxes) or "
            "multistart (VOT's anchors, for EAO). Repeats.",
        ),
    ] = None,
    figures: Annotated[
        list[Format] | None,
        typer.Option(metavar="png|svg|pdf", help="Also write every plot and strip. Repeats."),
    ] = None,
    latex: Annotated[bool, typer.Option("--latex", help="Also write the tables as LaTeX.")] = False,
    workers: WorkerCount = None,
    scheduler: Scheduler = None,
    fresh: Annotated[bool, typer.Option("--fresh", help="Reuse no earlier run.")] = False,
) -> None:
    """Score trackers on annotated sequences, and write a report."""
    from tracker.evaluation.running.sweeps import parse_trackers
    from tracker.evaluation.running.workers import Cluster

    choices = parse_trackers(trackers or [DEFAULT_TRACKER], settings or [])
    if truth and len(paths) > 1:
        raise InputError("--truth belongs to one PATH; put the others' truth files beside them.")
    check_output_folder(output)

    warm = [each.name for each in choices if each.is_ours and not scheduler]
    with local_workers(workers, warm) as local:
        # These take a while to import, which the first worker uses to start.
        from tracker.evaluation.datasets import collect_sequences
        from tracker.evaluation.scoring.experiment import Experiment

        sequences, broken = collect_sequences(paths, truth)
        _require_any(sequences, broken)
        for remark in dict.fromkeys(remark for each in sequences for remark in each.remarks):
            say(remark)
        protocols = _protocols(robustness or [], choices, sequences)
        experiment = Experiment(choices, sequences, tuple(range(seed, seed + seeds)), protocols)
        with Cluster(scheduler) if scheduler else nullcontext(local) as pool:
            evaluation = _run(experiment, broken, output, pool, fresh)
        tables = _write(evaluation, output, pool.description, latex)
        _draw(tables, output, set(figures or ()), local)

    from tracker.cli.evaluate_summary import print_tables, say_problems

    print_tables(tables)
    say(f"Wrote {output / 'report.html'}.")
    if evaluation.problems:
        say_problems(evaluation.problems, output)
        raise typer.Exit(1)


def _protocols(
    wanted: list[Robustness], choices: "list[TrackerChoice]", sequences: "list[Sequence]"
) -> tuple[str, ...]:
    """VOT's multi-start results are scored as such, and every other tracker beside them."""
    from tracker.evaluation.running.result_files import ResultFolder

    if any(ResultFolder(each.folder).has_multi_start for each in choices if each.folder):
        wanted = [*wanted, Robustness.MULTISTART]
    if Robustness.MULTISTART not in wanted and any(s.anchors is not None for s in sequences):
        say("For VOT's accuracy, robustness and EAO, add --robustness multistart.")
    return "ope", *(kind.name.lower() for kind in Robustness if kind in wanted)


def _require_any(usable: Sized, problems: "list[Problem]") -> None:
    if not usable:
        others = " No other sequence can be used either." * (len(problems) > 1)
        raise InputError(problems[0].message + others)


def _run(
    experiment: "Experiment", broken: "list[Problem]", output: Path, pool: "Workers", fresh: bool
) -> "Evaluation":
    from tracker.evaluation.report.outputs import check_folder
    from tracker.evaluation.runner import Runner

    if broken:
        say(f"{len(broken):,} of the sequences cannot be used; going on with the others.")
    check_folder(output, experiment)
    runner = Runner(experiment, output, fresh)
    if runner.reused:
        say(f"Reusing {runner.reused:,} finished run{'s' * (runner.reused > 1)}.")
    threading.Thread(target=_prepare_report).start()
    try:
        with progress("Tracking", runner.frames_to_track) as advance:
            evaluation = runner.finish(pool, advance, broken)
    except KeyboardInterrupt as interruption:
        interruption.add_note("The same command resumes from the runs that were finished.")
        raise
    _require_any(evaluation.trials, evaluation.problems)
    return evaluation


def _prepare_report() -> None:
    """Done beside the tracking, since afterwards every other core would wait for it."""
    from tracker.evaluation.report.page import template

    template()


def _write(evaluation: "Evaluation", output: Path, ran_on: str, latex: bool) -> "list[Tables]":
    from tracker.evaluation.report import outputs
    from tracker.evaluation.report.page import write_report

    tables = outputs.make_tables(evaluation)
    comparisons = [each.comparison for each in tables]
    outputs.write_tables(output, evaluation, tables)
    outputs.write_curves(output, comparisons)
    for archive in outputs.write_submissions(output, comparisons):
        say(f"Wrote {archive}.")
    if latex:
        outputs.write_latex(output, tables)
    facts = {"Command": shlex.join(["sparsetrack", *sys.argv[1:]]), "Run on": ran_on}
    write_report(output / "report.html", evaluation, tables, facts)
    return tables


def _draw(tables: "list[Tables]", output: Path, formats: set[Format], pool: "Workers") -> None:
    from tracker.evaluation.report.outputs import figure_tasks
    from tracker.evaluation.running.workers import Lost

    comparisons = [each.comparison for each in tables]
    tasks = [task for suffix in formats for task in figure_tasks(output, comparisons, suffix)]
    if not tasks:
        return
    with progress("Drawing", len(tasks), "figures") as advance:
        for _, result in pool.run(tasks):
            if isinstance(result, Lost):
                raise InputError(f"A figure could not be drawn. {result.message}")
            advance()
