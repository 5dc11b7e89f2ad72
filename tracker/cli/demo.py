"""`sparsetrack demo`: the default tracker beside two baselines, on the synthetic clip."""

from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from tracker.charts.palette import colour_of
from tracker.cli.options import OutputFolder, Seed, tracker_option
from tracker.cli.progress import progress, say
from tracker.demo import DEMO_TRUTH, DEMO_VIDEO
from tracker.files import check_output_folder, check_outputs
from tracker.tracking.registry import DEFAULT_TRACKER, create

if TYPE_CHECKING:
    from tracker.evaluation.datasets.sequence import Boxes
    from tracker.track import Track
    from tracker.tracking.base import Tracker
    from tracker.video import Source

_TRACKERS = (DEFAULT_TRACKER, "l1", "ivt")


def demo(
    output: OutputFolder = Path("sparsetrack-demo"),
    trackers: Annotated[
        list[str] | None, tracker_option(f". Repeats. Default: {', '.join(_TRACKERS)}.")
    ] = None,
    seed: Seed = 0,
) -> None:
    """Track the synthetic demo clip: scores, a video and error curves."""
    from tracker.evaluation.datasets import read_truth
    from tracker.project import exports
    from tracker.video import open_source

    models = {name: create(name, seed) for name in trackers or _TRACKERS}
    check_output_folder(output)
    output.mkdir(parents=True, exist_ok=True)
    video, figure, table = (output / name for name in ("overlay.mp4", "errors.png", "errors.csv"))
    check_outputs([video, figure, table], [DEMO_VIDEO, DEMO_TRUTH])

    with open_source(DEMO_VIDEO) as source:
        truth = read_truth(DEMO_TRUTH, source)
        tracks, speeds = _track(source, truth, models)
        _print_scores(tracks, speeds, truth)
        with progress("Writing the video", len(truth)) as advance:
            colours = {name: colour_of(name) for name in tracks}
            exports.write_video(video, source, tracks, colours, advance)
    for path in (figure, table):
        exports.write_error_curves(path, tracks, truth)
    say(f"Wrote {video}, {figure} and {table}.")


def _track(
    source: "Source", truth: "Boxes", models: "dict[str, Tracker]"
) -> "tuple[dict[str, Track], list[float]]":
    """Each tracker's track, and its frames a second."""
    import numpy as np

    from tracker.pipeline import follow
    from tracker.track import Track
    from tracker.video.ahead import read_ahead

    tracks, seconds = {name: Track() for name in models}, []
    starts = [(model, tuple(truth[0])) for model in models.values()]
    with (
        progress("Tracking", len(truth)) as advance,
        closing(read_ahead(source.frames())) as frames,
    ):
        for step in follow(frames, starts):
            for track, estimate in zip(tracks.values(), step.estimates, strict=True):
                track.put(step.frame.index, step.frame.time_s, estimate)
            seconds.append(step.seconds)
            advance()
    # Without each tracker's slowest few frames, on which it loads or compiles its kernels.
    return tracks, list(1 / np.sort(seconds, axis=0)[:-5].mean(axis=0))


def _print_scores(tracks: "dict[str, Track]", speeds: list[float], truth: "Boxes") -> None:
    from tracker.evaluation.metrics import score

    print(f"The synthetic demo clip, {len(truth)} frames. It illustrates; it is no benchmark.\n")
    print("Tracker    AUC  Precision  Mean error (px)  Frames a second")
    for (name, track), speed in zip(tracks.items(), speeds, strict=True):
        scores = score(track.rows["box"], truth)
        print(
            f"{name:<7}{scores.auc:7.3f}{scores.precision:11.3f}"
            f"{scores.mean_error:17.1f}{speed:17,.0f}"
        )
    print(flush=True)
