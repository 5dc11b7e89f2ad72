"""`sparsetrack track`: its options."""

import io
import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from tracker.cli import track_measures as measures
from tracker.cli import track_video as editing
from tracker.cli.options import numbers, option, tracker_option
from tracker.errors import InputError
from tracker.estimate import Box
from tracker.limits import MAX_TARGETS
from tracker.tracking.choices import parse_choice, parse_value
from tracker.tracking.registry import DEFAULT_TRACKER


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
        option("--output", "-o", shown="OUT.csv", help="The track. Default: standard output."),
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
    errors: Annotated[
        list[Path] | None,
        option(shown="FILE", help="Also write error curves: .csv, .png, .svg or .pdf. Repeats."),
    ] = None,
    mot: Annotated[Path | None, option(shown="FILE", help="Also write MOTChallenge text.")] = None,
    cvat: Annotated[Path | None, option(shown="FILE", help="Also write CVAT video XML.")] = None,
    video: Annotated[
        Path | None, option(shown="FILE", help="Also write the video with its boxes.")
    ] = None,
    blur: editing.Blur = None,
    follow: editing.Follow = None,
    crop: editing.Crop = None,
    scale: measures.Scale = None,
    plane: measures.Plane = None,
    origin: measures.Origin = None,
    axes: measures.Axes = None,
    steady: measures.Steady = False,
    smoothing: measures.Smoothing = None,
    masses: measures.Masses = None,
    links: measures.Links = None,
    zones: measures.Zones = None,
    frames: measures.Range = None,
    fits: measures.Fits = None,
    like: measures.Like = None,
    summary: measures.Summary = None,
    plots: measures.Plots = None,
    heat_map: measures.HeatMap = None,
    fit_table: measures.FitTable = None,
    draw: measures.Draw = None,
) -> None:
    """Follow boxes through a video, write their track as CSV, and measure their motion."""
    main = parse_choice(trackers[0] if trackers else DEFAULT_TRACKER)
    targets, values = parse_targets(boxes or []), parse_settings(settings or [], bool(main.file))

    from tracker.cli.batch_sources import clips_in
    from tracker.cli.track_choices import MeasureOptions, parse_plot
    from tracker.cli.track_job import Job, opened, parse_find
    from tracker.cli.track_run import run_project
    from tracker.project.exports.dispatch import Export, Kind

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
        like,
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
    named += [*((Export.ERRORS, path) for path in errors or ()), *map(parse_plot, plots or ())]
    named += [(Export.HEAT_MAP, heat_map), (Export.VIDEO, video), (Export.FITS, fit_table)]
    files = [(kind, path) for kind, path in named if path]
    job = Job(targets, start, end, tuple(dict.fromkeys(trackers or ())), values, seed, fps, truth)
    job = replace(
        job, step=step, pick=parse_picks(picks or []), find=parse_find(find), refine=refine
    )
    if job.find and (targets or truth):
        raise InputError("--find takes the place of --box and --truth.")
    if clips := clips_in(sources):
        from tracker.cli.batch import run_batch

        if main.file or main.renamed:
            raise InputError(
                "A batch keeps a project for each clip, which holds only our trackers under "
                f"their own names. Run {main.label} on one clip at a time."
            )
        if edit != editing.VideoOptions():
            raise InputError("--blur and --follow take one clip at a time.")
        run_batch(clips, job, options, output, files)
        return
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", newline="")  # the same bytes as in a file
    with opened(sources[0], job) as (project, reader):
        options.apply(project)
        edit.apply(project)
        if origin and not (project.document.choices.scale or plots or fits):
            raise InputError("--origin needs --scale.")
        run_project(project, reader, None if output == Path("-") else output, files)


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
