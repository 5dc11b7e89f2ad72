"""`sparsetrack demo`: the default tracker beside two baselines, on the synthetic clip."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from tracker.cli.options import OutputFolder, Seed, tracker_option
from tracker.cli.progress import say
from tracker.demo import DEMO_VIDEO
from tracker.files import check_output_folder
from tracker.tracking.registry import DEFAULT_TRACKER

_TRACKERS = (DEFAULT_TRACKER, "l1", "ivt")


def demo(
    output: OutputFolder = Path("sparsetrack-demo"),
    trackers: Annotated[
        list[str] | None, tracker_option(f". Repeats. Default: {', '.join(_TRACKERS)}.")
    ] = None,
    seed: Seed = 0,
) -> None:
    """Track the synthetic demo clip: scores, a video and error curves."""
    from tracker.cli.track_run import track_with_progress, write_files
    from tracker.evaluation.metrics import score
    from tracker.project.exports.dispatch import Export, check_exports
    from tracker.project.opening import open_project
    from tracker.project.rerun import track_all

    project, names = open_project(DEMO_VIDEO), tuple(dict.fromkeys(trackers or _TRACKERS))
    project.amend(replace(project.document, trackers=names, seed=seed))
    (target,) = project.document.targets
    assert target.truth is not None
    check_output_folder(output)
    output.mkdir(parents=True, exist_ok=True)
    video, figure, table = (output / name for name in ("overlay.mp4", "errors.png", "errors.csv"))
    files = [(Export.VIDEO, video), (Export.ERRORS, figure), (Export.ERRORS, table)]
    check_exports(project, files, target)

    with project.reader() as reader:
        track_with_progress(project, reader, track_all(project, reader))
        count = len(target.truth.boxes)
        print(f"The synthetic demo clip, {count} frames. It illustrates; it is no benchmark.\n")
        print("Tracker    AUC  Precision  Mean error (px)  Frames a second")
        for name in names:
            scores = score(project.track(target.name, name).rows["box"], target.truth.boxes)
            print(
                f"{name:<7}{scores.auc:7.3f}{scores.precision:11.3f}"
                f"{scores.mean_error:17.1f}{project.speed(name):17,.0f}"
            )
        print(flush=True)
        write_files(project, reader, files)
    say(f"Wrote {video}, {figure} and {table}.")
