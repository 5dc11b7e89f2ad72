"""The clip with its boxes drawn on."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from tracker.charts.palette import colour_of
from tracker.errors import InputError
from tracker.estimate import State
from tracker.project.document.stride import EVERY_FRAME, Stride
from tracker.track import Track
from tracker.tracking.registry import DEFAULT_TRACKER
from tracker.video import Source
from tracker.video.ahead import read_ahead
from tracker.video.overlay import LabelledBox
from tracker.video.shapes import Shape, draw_shapes
from tracker.video.writer import VideoWriter


def tracked_span(tracks: Mapping[str, Track]) -> range:
    """From the first frame that any track has to the last."""
    frames = [track.frames for track in tracks.values()]
    ends = [int(end) for found in frames if len(found) for end in found[[0, -1]]]
    return range(min(ends), max(ends) + 1) if ends else range(0)


def labelled(results: Mapping[str, Mapping[str, Track]]) -> tuple[dict[str, Track], dict[str, str]]:
    """`write_video`'s tracks and colours, from results by tracker and then by target."""
    tracks, colours = {}, {}
    for tracker, by_target in results.items():
        for target, track in by_target.items():
            compared = f"{target} ({tracker})" if len(by_target) > 1 else tracker
            label = compared if len(results) > 1 else target
            tracks[label], colours[label] = track, colour_of(tracker)
    return tracks, colours


def write_video(
    path: Path,
    source: Source,
    tracks: Mapping[str, Track],
    colours: Mapping[str, str] | None = None,
    advance: Callable[[], object] | None = None,
    stride: Stride = EVERY_FRAME,
    shapes: Callable[[int], list[Shape]] = lambda frame: [],
) -> None:
    """Write the tracked span, calling `advance` after each frame; it may raise to cancel."""
    span = tracked_span(tracks)
    if not span:
        raise InputError("Nothing has been tracked yet, so there is no video to write.")
    first, step = min(stride.at_or_after(span[0]), span[-1]), stride.step
    rate = source.fps_hint and source.fps_hint / step
    late_s = (source.frame(first).time_s or 0) * source.slowdown
    sound = source.sound and replace(source.sound, start_s=source.sound.start_s + late_s)
    with (
        VideoWriter(path, source.size, rate, sound=sound, slowdown=source.slowdown) as writer,
        closing(read_ahead(source.frames(first, span[-1], step))) as frames,
    ):
        for frame in frames:
            boxes = _boxes(tracks, colours or {}, frame.index)
            writer.write(draw_shapes(frame.image, shapes(frame.index), boxes), frame.time_s)
            if advance:
                advance()


def _boxes(
    tracks: Mapping[str, Track], colours: Mapping[str, str], frame: int
) -> Iterator[LabelledBox]:
    for name, track in tracks.items():
        estimate = track.get(frame)
        if estimate and estimate.state != State.LOST:
            colour = colours.get(name, colour_of(DEFAULT_TRACKER))
            yield LabelledBox(estimate.box, name, colour, dashed=estimate.state == State.OCCLUDED)
