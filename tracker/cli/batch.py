"""`sparsetrack track` on many clips: a process for each core, and one summary of them all."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from tracker.cli.batch_clip import BatchClip, ClipReport
from tracker.cli.progress import progress, say
from tracker.cli.track_choices import MeasureOptions
from tracker.cli.track_job import ALL, Job
from tracker.cli.track_run import Files
from tracker.errors import InputError
from tracker.evaluation.running.workers import Lost, Processes
from tracker.files import check_output_folder, check_outputs
from tracker.kernels.cores import core_count
from tracker.project.exports.dispatch import Export, check_name
from tracker.project.exports.measures import write_rows
from tracker.project.storage import is_project

_SHARED = (Export.SUMMARY, Export.FITS)


def run_batch(
    sources: Sequence[Path], job: Job, options: MeasureOptions, folder: Path | None, files: Files
) -> None:
    """A clip that fails stops nothing, but the command then ends in an error that names it."""
    if job.truth or job.trackers[1:]:
        raise InputError(
            "A batch runs one tracker without truth; `sparsetrack eval` compares them."
        )
    tables = {kind: path for kind, path in files if kind in _SHARED}
    folder = _results_folder(folder, tables.get(Export.SUMMARY), sources)
    tables.setdefault(Export.SUMMARY, folder / "summary.csv")
    if options.fits:
        tables.setdefault(Export.FITS, folder / "fits.csv")
    for kind, path in files:
        check_name(kind, path)
    folder.mkdir(parents=True, exist_ok=True)
    names = _names(sources)
    kept = [folder / f"{stem}.csv" for _, stem in names]
    check_outputs([*tables.values(), *kept], [*sources, *filter(None, [options.like])])
    own_files = [(kind, path) for kind, path in files if kind not in _SHARED]
    on_footage = job if job.targets or job.find else replace(job, find=ALL)
    clips = [
        BatchClip(
            source,
            label,
            folder / stem,
            Job() if is_project(source) else on_footage,
            options,
            own_files,
        )
        for source, (label, stem) in zip(sources, names, strict=True)
    ]
    reports = _run(clips)
    write_rows(tables[Export.SUMMARY], [row for each in reports for row in each.summary])
    if Export.FITS in tables:
        write_rows(tables[Export.FITS], [row for each in reports for row in each.fits])
    failed = [clip.label for clip, each in zip(clips, reports, strict=True) if each.failure]
    reused = sum(each.reused for each in reports)
    say(
        f"Measured {len(clips) - len(failed)} of {len(clips)} clips"
        f"{f', {reused} of them tracked before' if reused else ''}. "
        f"The summary is {tables[Export.SUMMARY]}, and each clip's files are in {folder}."
    )
    if failed:
        raise InputError(f"Not measured: {', '.join(failed)}.")


def _run(clips: list[BatchClip]) -> list[ClipReport]:
    reports = [ClipReport()] * len(clips)
    # The largest go first, so that no core is left with one at the end.
    order = sorted(range(len(clips)), key=lambda place: -_size(clips[place].source))
    with (
        Processes(min(core_count(), len(clips))) as workers,
        progress("Measuring", len(clips), "clips") as advance,
    ):
        for turn, result in workers.run([clips[place] for place in order]):
            report = ClipReport(failure=result.message) if isinstance(result, Lost) else result
            reports[order[turn]] = report
            for text in filter(None, [*report.notices, report.failure]):
                say(f"{clips[order[turn]].label}: {text}")
            advance()
    return reports


def _size(path: Path) -> int:
    return path.stat().st_size if path.is_file() else 0


def _results_folder(folder: Path | None, summary: Path | None, sources: Sequence[Path]) -> Path:
    if folder is None and summary:
        folder = summary.with_name(f"{summary.stem}-clips")
    if folder is None or folder == Path("-") or folder.suffix.lower() == ".csv":
        raise InputError("Several clips need -o FOLDER for their tracks, or --summary FILE.csv.")
    check_output_folder(folder)
    if folder.resolve() in {source.resolve().parent for source in sources}:
        raise InputError(f"The results would mix with the clips in {folder}; name another folder.")
    return folder


def _names(sources: Sequence[Path]) -> list[tuple[str, str]]:
    """Each clip's label and the stem of its files: its name, and what tells it apart."""
    places = [Path(os.path.abspath(source)) for source in sources]  # noqa: PTH100
    common = Path(os.path.commonpath([place.parent for place in places]))
    labels = [place.relative_to(common) for place in places]
    stems = ["-".join(label.with_suffix("").parts) for label in labels]
    counts = Counter(stem.casefold() for stem in stems)
    return [
        (label.as_posix(), stem if counts[stem.casefold()] == 1 else f"{stem}-{number}")
        for number, (label, stem) in enumerate(zip(labels, stems, strict=True), 1)
    ]
