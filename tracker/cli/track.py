"""`sparsetrack track`: its options."""

import io
import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from tracker.cli.options import tracker_option
from tracker.errors import InputError
from tracker.estimate import Box
from tracker.limits import MAX_TARGETS
from tracker.tracking.registry import DEFAULT_TRACKER


def _option(*names: str, shown: str, help: str) -> Any:
    return typer.Option(*names, metavar=shown, help=help, show_default=False)


def track(
    source: Annotated[
        str,
        typer.Argument(
            metavar="SOURCE",
            help="A video, folder of images, TIFF stack, camera number, stream or project file.",
        ),
    ],
    boxes: Annotated[
        list[str] | None,
        _option(
            "--box",
            shown="X,Y,W,H",
            help="The target on the start frame, in pixels. Repeat it for more targets; "
            "NAME=X,Y,W,H names one.",
        ),
    ] = None,
    output: Annotated[
        Path | None,
        _option("--output", "-o", shown="OUT.csv", help="The track. Default: standard output."),
    ] = None,
    start: Annotated[
        int | None, _option(shown="N", help="The frame that the boxes are on. Default: 0.")
    ] = None,
    end: Annotated[
        int | None,
        _option(shown="N", help="The last frame, inclusive. Before --start, it tracks backwards."),
    ] = None,
    step: Annotated[
        int | None, _option(shown="N", help="Track every Nth frame, with true numbers and times.")
    ] = None,
    picks: Annotated[
        list[str] | None,
        _option("--pick", shown="AXIS=VALUE", help="Which channel, plane or series: channel=1."),
    ] = None,
    trackers: Annotated[
        list[str] | None,
        tracker_option(
            f". Default: {DEFAULT_TRACKER}. Further ones are compared with the first "
            "in --errors and --video."
        ),
    ] = None,
    settings: Annotated[
        list[str] | None,
        _option("--set", shown="KEY=VALUE", help="A setting of the first tracker: particles=200."),
    ] = None,
    seed: Annotated[
        int | None, _option(shown="N", help="The same seed gives the same boxes. Default: 0.")
    ] = None,
    fps: Annotated[
        float | None, _option(shown="RATE", help="The rate of filming, for stills and slow motion.")
    ] = None,
    scale: Annotated[
        str | None,
        _option(
            shown="X1,Y1,X2,Y2,1m",
            help="Two points and their true distance. Adds position, velocity and acceleration.",
        ),
    ] = None,
    origin: Annotated[
        str | None, _option(shown="X,Y", help="The pixel at 0 m. Default: the scale's first point.")
    ] = None,
    smoothing: Annotated[
        int | None, _option(shown="N", help="Frames in each fit of the motion; odd. Default: 7.")
    ] = None,
    truth: Annotated[
        Path | None,
        _option(shown="FILE", help="True boxes, also MOT or CVAT. Without --box, start from them."),
    ] = None,
    errors: Annotated[
        list[Path] | None,
        _option(shown="FILE", help="Also write error curves: .csv, .png, .svg or .pdf. Repeats."),
    ] = None,
    mot: Annotated[Path | None, _option(shown="FILE", help="Also write MOTChallenge text.")] = None,
    cvat: Annotated[Path | None, _option(shown="FILE", help="Also write CVAT video XML.")] = None,
    video: Annotated[
        Path | None, _option(shown="FILE", help="Also write the video with its boxes.")
    ] = None,
) -> None:
    """Follow boxes through a video and write their track as CSV."""
    targets, values = parse_targets(boxes or []), parse_settings(settings or [])
    if origin and not scale:
        raise InputError("--origin needs --scale.")

    from tracker.cli.track_job import Job, opened
    from tracker.cli.track_run import run_project
    from tracker.project.calibration import Calibration
    from tracker.project.exports.dispatch import Export

    zero = _numbers(origin, 2, "An origin is X,Y") if origin else None
    measuring: dict[str, Any] = {"calibration": Calibration.parse(scale, zero)} if scale else {}
    if smoothing is not None:
        measuring["smoothing"] = smoothing
    curves = ((Export.ERRORS, path) for path in errors or ())
    named = [(Export.MOT, mot), (Export.CVAT, cvat), *curves, (Export.VIDEO, video)]
    files = [(kind, path) for kind, path in named if path]
    job = Job(targets, start, end, tuple(dict.fromkeys(trackers or ())), values, seed, fps, truth)
    job = replace(job, step=step, pick=parse_picks(picks or []))
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", newline="")  # the same bytes as in a file
    with opened(source, job) as (project, reader):
        project.amend(replace(project.document, **measuring))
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
        targets[name] = _numbers(box, 4, "A box is four numbers, X,Y,W,H")
    return targets


def parse_settings(texts: list[str]) -> dict[str, float]:
    values = {}
    for text in texts:
        key, _, value = text.partition("=")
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


def _numbers(text: str, count: int, form: str) -> Any:
    """As typed, or as pasted from a truth file or from Python."""
    cells = text.strip("()[] ")
    try:
        numbers = tuple(map(float, cells.split("," if "," in cells else None)))
    except ValueError:
        numbers = ()
    if len(numbers) != count:
        raise InputError(f"{form}, not {text!r}.")
    return numbers
