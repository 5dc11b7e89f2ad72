"""`sparsetrack track`: its options."""

import io
import sys
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from tracker.cli import track_labels as labelling
from tracker.cli import track_measures as measures
from tracker.cli import track_video as editing
from tracker.cli.options import numbers, option, tracker_option
from tracker.cli.progress import say
from tracker.cli.workers import Scheduler, WorkerCount, local_workers
from tracker.errors import InputError
from tracker.estimate import Box
from tracker.limits import MAX_TARGETS
from tracker.tracking.choices import parse_choice, parse_value
from tracker.tracking.registry import DEFAULT_TRACKER

if TYPE_CHECKING:
    from tracker.cli.track_job import Job
    from tracker.cli.track_run import Files


def track(
    sources: Annotated[
        list[str],
        typer.Argument(
            metavar="SOURCE...",
            help="A video, folder of images, TIFF stack, camera number, stream or project file. "
            "Several, or a folder of videos, make a batch, and -o is then a folder.",
        ),
    ],
    boxes: Annotated[
        list[str] | None,
        option(
            "--box",
            shown="X,Y,W,H",
            help="The target on the start frame, in pixels. Repeat it for more targets; "
            "NAME=X,Y,W,H names one.",
        ),
    ] = None,
    output: Annotated[
        Path | None,
        option(
            "--output",
            "-o",
            shown="OUT.csv",
            help="The track, or with .sparsetrack a project. Default: standard output.",
        ),
    ] = None,
    start: Annotated[
        int | None, option(shown="N", help="The frame that the boxes are on. Default: 0.")
    ] = None,
    end: Annotated[
        int | None,
        option(shown="N", help="The last frame, inclusive. Before --start, it tracks backwards."),
    ] = None,
    step: Annotated[
        int | None, option(shown="N", help="Track every Nth frame, with true numbers and times.")
    ] = None,
    picks: Annotated[
        list[str] | None,
        option("--pick", shown="AXIS=VALUE", help="Which channel, plane or series: channel=1."),
    ] = None,
    trackers: Annotated[
        list[str] | None,
        tracker_option(
            f"; or file.py:Class. Ours=sparse names it. Default: {DEFAULT_TRACKER}. "
            "Further ones are compared with the first in --errors and --video."
        ),
    ] = None,
    settings: Annotated[
        list[str] | None,
        option("--set", shown="KEY=VALUE", help="A setting of the first tracker: particles=200."),
    ] = None,
    seed: Annotated[
        int | None, option(shown="N", help="The same seed gives the same boxes. Default: 0.")
    ] = None,
    fps: Annotated[
        float | None, option(shown="RATE", help="The rate of filming, for stills and slow motion.")
    ] = None,
    refine: Annotated[
        bool,
        typer.Option(
            "--refine", help="Track a project from both ends of each stretch between corrections."
        ),
    ] = False,
    find: Annotated[
        str | None,
        option(
            shown="N|all",
            help="In place of --box, follow the N plainest things that move before a still camera.",
        ),
    ] = None,
    truth: Annotated[
        Path | None,
        option(shown="FILE", help="True boxes, also MOT or CVAT. Without --box, start from them."),
    ] = None,
    keys: labelling.Keys = None,
    detections: Annotated[
        Path | None,
        option(shown="FILE", help="In place of --box, follow what is in MOTChallenge's det.txt."),
    ] = None,
    errors: Annotated[
        list[Path] | None,
        option(shown="FILE", help="Also write error curves: .csv, .png, .svg or .pdf. Repeats."),
    ] = None,
    mot: Annotated[Path | None, option(shown="FILE", help="Also write MOTChallenge text.")] = None,
    cvat: Annotated[Path | None, option(shown="FILE", help="Also write CVAT video XML.")] = None,
    video: Annotated[
        Path | None, option(shown="FILE", help="Also write the video with its boxes.")
    ] = None,
    labels: labelling.Labels = None,
    yolo: labelling.Yolo = None,
    coco: labelling.Coco = None,
    every: labelling.Every = None,
    validation: labelling.Validation = None,
    include: labelling.Include = None,
    blur: editing.Blur = None,
    follow: editing.Follow = None,
    crop: editing.Crop = None,
    scale: measures.Scale = None,
    plane: measures.Plane = None,
    pixel_size: measures.PixelSize = None,
    unit: measures.Unit = None,
    origin: measures.Origin = None,
    axes: measures.Axes = None,
    steady: measures.Steady = False,
    smoothing: measures.Smoothing = None,
    masses: measures.Masses = None,
    links: measures.Links = None,
    zones: measures.Zones = None,
    quantities: measures.Quantities = None,
    frames: measures.Range = None,
    time_zero: measures.TimeZero = None,
    bins: measures.Bins = None,
    means: measures.Means = False,
    fits: measures.Fits = None,
    like: measures.Like = None,
    summary: measures.Summary = None,
    plots: measures.Plots = None,
    titles: measures.Titles = None,
    limits: measures.Limits = None,
    heat_map: measures.HeatMap = None,
    events: measures.Events = None,
    msd: measures.Msd = None,
    fit_table: measures.FitTable = None,
    draw: measures.Draw = None,
    workers: WorkerCount = None,
    scheduler: Scheduler = None,
) -> None:
    """Follow boxes through a video, write their track as CSV, and measure their motion."""
    main = parse_choice(trackers[0] if trackers else DEFAULT_TRACKER)
    targets, values = parse_targets(boxes or []), parse_settings(settings or [], bool(main.file))

    from tracker.cli.batch_sources import clips_in
    from tracker.cli.track_choices import MeasureOptions, parse_plots
    from tracker.cli.track_job import Job
    from tracker.cli.track_targets import Starts, parse_find
    from tracker.project.exports.dispatch import Export, Kind
    from tracker.project.storage import ProjectFile
    from tracker.video.annotations.detections import Detections

    figures = parse_plots(plots or (), titles or (), limits or ())
    options = MeasureOptions(
        scale,
        plane,
        origin,
        axes,
        steady,
        smoothing,
        masses,
        links,
        zones,
        frames,
        fits,
        draw,
        like and like.absolute(),  # a cluster's workers are in another folder
        pixel_size,
        quantities,
        bins,
        means,
        time_zero,
        unit,
        tuple(dict.fromkeys(plot for plot, _ in figures)),
    )
    options.check()
    if draw and not video:
        raise InputError("--draw needs --video.")
    edit = editing.VideoOptions.parse(blur, follow, crop, video is not None)
    named: list[tuple[Kind, Path | None]] = [
        (Export.MOT, mot),
        (Export.CVAT, cvat),
        (Export.SUMMARY, summary),
    ]
    named += [*((Export.ERRORS, path) for path in errors or ()), *figures]
    named += [(Export.EVENTS, events), (Export.MSD, msd)]
    named += [(Export.HEAT_MAP, heat_map), (Export.VIDEO, video), (Export.FITS, fit_table)]
    files = [(kind, path) for kind, path in named if path]
    files += [(kind, path) for kind, path in ((Export.YOLO, yolo), (Export.COCO, coco)) if path]
    classes = labelling.LabelOptions(labels, every, validation, include)
    classes.check(exports_dataset=bool(yolo or coco))
    if like and fps is None:
        fps = ProjectFile.read(like).record.document.fps
    detected, pick = Detections(detections) if detections else None, parse_picks(picks or [])
    starts = Starts(targets, start, end, truth, keys, detected, parse_find(find), pick)
    chosen = tuple(dict.fromkeys(trackers or ()))
    job = Job(starts, chosen, values, seed, fps, step, refine, (options, classes, edit))
    into_folder = bool(output and output != Path("-") and (output.is_dir() or not output.suffix))
    if clips := clips_in(sources, into_folder):
        _track_batch(clips, job, output, files, like, workers, scheduler)
    elif workers is not None or scheduler:
        raise InputError("--workers and --scheduler share out several clips, and this is only one.")
    else:
        _track_one(sources[0], job, None if output == Path("-") else output, files)


def _track_one(source: str, job: "Job", output: Path | None, files: "Files") -> None:
    from tracker.cli.track_job import opened
    from tracker.cli.track_run import run_project
    from tracker.project.storage import is_project

    job.starts.check(videos=not is_project(Path(source)))
    job.check()
    if job.refine and not (job.starts.keys or is_project(Path(source))):
        raise InputError("--refine works between corrections, so it needs a project or --keys.")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", newline="")  # the same bytes as in a file
    with opened(source, job.starts) as (project, reader):
        if not project.document.targets:
            raise InputError(project.caveat)
        job.apply(project)
        if job.refine and not any(target.corrections[1:] for target in project.document.targets):
            say("There is nothing to refine: no target has a second box.")
        run_project(project, reader, job, output, files)


def _track_batch(
    clips: list[Path],
    job: "Job",
    output: Path | None,
    files: "Files",
    like: Path | None,
    workers: int | None,
    scheduler: str | None,
) -> None:
    from tracker.cli.batch import results_folder, run_batch
    from tracker.cli.track_targets import ALL
    from tracker.evaluation.running.workers import Cluster
    from tracker.project.exports.dispatch import Export
    from tracker.project.storage import is_project

    videos = not all(map(is_project, clips))
    if job.starts.truth or job.starts.keys or job.starts.detections:
        raise InputError("--truth, --keys and --detections belong to one clip, and not to a batch.")
    if any(choice.file or choice.renamed for choice in map(parse_choice, job.trackers)):
        raise InputError(
            "A batch keeps a project for each clip, which holds only our trackers under their own "
            "names. Run the others on one clip at a time."
        )
    if videos and not job.starts.give_targets:
        job = replace(job, starts=replace(job.starts, find=ALL))
    job.starts.check(videos)
    job.check()
    folder = results_folder(output, dict(files).get(Export.SUMMARY), clips)
    with Cluster(scheduler) if scheduler else local_workers(workers) as pool:
        run_batch(clips, job, folder, files, pool, [like] if like else [])


def parse_targets(texts: list[str]) -> dict[str, Box]:
    """Targets without a name are numbered from 1."""
    if len(texts) > MAX_TARGETS:
        raise InputError(f"There are {len(texts):,} boxes, over the limit of {MAX_TARGETS:,}.")
    targets: dict[str, Box] = {}
    for number, text in enumerate(texts, 1):
        name, _, box = text.rpartition("=")
        name = name.strip() or str(number)
        if name in targets:
            raise InputError(f"Two targets are named {name!r}.")
        targets[name] = numbers(box, 4, "A box is four numbers, X,Y,W,H")
    return targets


def parse_settings(texts: list[str], any_value: bool = False) -> dict[str, Any]:
    values = {}
    for text in texts:
        key, _, value = text.partition("=")
        if any_value and value:
            values[key.strip()] = parse_value(value)
            continue
        try:
            number = float(value)
        except ValueError:
            raise InputError(f"A setting is KEY=NUMBER, as in lam=0.01, not {text!r}.") from None
        values[key.strip()] = int(number) if number.is_integer() else number
    return values


def parse_picks(texts: list[str]) -> dict[str, str]:
    picks = {}
    for text in texts:
        axis, _, value = (part.strip() for part in text.partition("="))
        if not (axis and value):
            raise InputError(f"--pick takes AXIS=VALUE, as in channel=1, not {text!r}.")
        picks[axis.lower()] = value
    return picks
