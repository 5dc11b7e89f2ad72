"""`sparsetrack track` on many clips: its job once for each, and one summary of them all."""

from collections.abc import Sequence
from pathlib import Path

from tracker.cli.batch_clip import ClipReport, ClipTask
from tracker.cli.batch_sources import name_clips
from tracker.cli.progress import progress, say
from tracker.cli.track_job import Job
from tracker.cli.track_run import Files
from tracker.errors import InputError
from tracker.evaluation.running.workers import Lost, Workers
from tracker.files import check_output_folder, check_outputs
from tracker.project.document.truths import truths_beside
from tracker.project.exports.dispatch import Export, check_name
from tracker.project.exports.measures import write_rows
from tracker.project.exports.notes import NOTE
from tracker.project.storage import SUFFIX
from tracker.release import release

_SHARED = (Export.SUMMARY, Export.FITS)


def results_folder(output: Path | None, summary: Path | None, sources: Sequence[Path]) -> Path:
    if output is None and summary:
        output = summary.with_name(f"{summary.stem}-clips")
    if output is None or output == Path("-") or output.suffix.lower() in (".csv", ".xlsx", SUFFIX):
        raise InputError("Several clips need -o FOLDER for their tracks, or --summary FILE.csv.")
    check_output_folder(output)
    if output.resolve() in {source.resolve().parent for source in sources}:
        raise InputError(f"The results would mix with the clips in {output}; name another folder.")
    return output


def run_batch(
    sources: Sequence[Path],
    job: Job,
    folder: Path,
    files: Files,
    workers: Workers,
    inputs: Sequence[Path] = (),
) -> None:
    """A clip that fails stops nothing, but the command then ends in an error that names it."""
    tables = {Export.SUMMARY: folder / "summary.csv"} | {k: p for k, p in files if k in _SHARED}
    for kind, path in files:
        check_name(kind, path)
    folder.mkdir(parents=True, exist_ok=True)
    own = [(kind, path) for kind, path in files if kind not in _SHARED]
    clips = name_clips(sources, folder, {"summary", "fits"})
    tasks = [ClipTask(clip, folder.absolute(), job, own, release()) for clip in clips]
    written = [path for task in tasks for kind, path in task.outputs if kind is not Export.YOLO]
    homes = {path.resolve().parent for path in tables.values()}
    truths = [t for each in sources if each.resolve().parent in homes for t in truths_beside(each)]
    check_outputs([*tables.values(), *written], [*sources, *truths, *inputs])

    reports = _run(tasks, workers)
    if rows := [row for each in reports for row in each.summary]:
        columns = [column for row in rows for column in row if column != NOTE]
        write_rows(tables[Export.SUMMARY], [dict.fromkeys(columns, "") | rows[0], *rows[1:]])
        fits = [row for each in reports for row in each.fits]
        if Export.FITS in tables:
            write_rows(tables[Export.FITS], fits)
        elif fits:
            write_rows(folder / "fits.csv", fits)
    failed = [clip.label for clip, each in zip(clips, reports, strict=True) if each.failure]
    reused = sum(each.reused and not each.failure for each in reports)
    say(
        f"Measured {len(clips) - len(failed)} of {len(clips)} clips"
        f"{f', {reused} of them tracked before' if reused else ''}.",
        f"The summary is {tables[Export.SUMMARY]}, and each clip's files are in {folder}."
        if rows
        else None,
    )
    if failed:
        raise InputError(f"Not measured: {', '.join(failed)}.")


def _run(tasks: list[ClipTask], workers: Workers) -> list[ClipReport]:
    reports = [ClipReport()] * len(tasks)
    # The largest go first, so that no worker is left with one at the end.
    order = sorted(range(len(tasks)), key=lambda place: -_size(tasks[place].clip.source))
    with progress("Measuring", len(tasks), "clips") as advance:
        for turn, result in workers.run([tasks[place] for place in order]):
            report = ClipReport(failure=result.message) if isinstance(result, Lost) else result
            reports[order[turn]], label = report, tasks[order[turn]].clip.label
            say(*(f"{label}: {text}" for text in (*report.notices, report.failure) if text))
            advance()
    return reports


def _size(path: Path) -> int:
    return path.stat().st_size if path.is_file() else 0
