"""The clip with its boxes drawn on, or else with targets blurred or followed."""

import bisect
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path

from tracker.charts.palette import colour_of
from tracker.errors import InputError
from tracker.estimate import State
from tracker.project.document import Document
from tracker.project.document.stride import EVERY_FRAME, Stride
from tracker.project.exports.editing import VideoEdit, is_edited
from tracker.project.measures.overlays import OverlayShapes
from tracker.project.project import Project
from tracker.track import Track
from tracker.tracking.registry import DEFAULT_TRACKER
from tracker.video import Source
from tracker.video.ahead import read_ahead
from tracker.video.overlay import LabelledBox
from tracker.video.shapes import Shape, draw_shapes
from tracker.video.writer import VideoWriter


def write_project_video(
    path: Path,
    project: Project,
    source: Source,
    advance: Callable[[], object] | None = None,
    trimmed: bool = False,
) -> str | None:
    """Returns what a person should check before passing the video on.

    It holds the tracked frames. One that is only blurred holds the whole clip, unless `trimmed`.
    """
    document, edit = project.document, None
    tracks, colours = project.tracks(), document.colours
    if is_edited(document):
        edit = VideoEdit.of(document, tracks, project.size, project.swaps())
    elif document.trackers[1:]:
        tracks, colours = _compared({name: project.tracks(name) for name in document.trackers})
    overlay_shapes = OverlayShapes(project.measurement(), project.size)
    shapes = partial(
        overlay_shapes.shapes, overlays=document.choices.overlays, crosses=edit is None
    )
    is_whole = edit and edit.blurs and not (edit.crop or trimmed)
    span = _whole_span(document, tracks, source) if is_whole else None
    return write_video(path, source, tracks, colours, advance, document.stride, shapes, edit, span)


def _whole_span(document: Document, tracks: Mapping[str, Track], source: Source) -> range:
    """Where tracking was stopped early, the video stops too, as the rest would show the target."""
    span, step = tracked_span(tracks), document.stride.step
    have_ended = all(
        each.end is not None and tracks[each.name].stop + step > each.end + 1
        for each in document.targets
        if each.blurred
    )
    return span and range(source.count() if have_ended else span.stop)


def tracked_span(tracks: Mapping[str, Track]) -> range:
    """From the first frame that any track has to the last."""
    frames = [track.frames for track in tracks.values()]
    ends = [int(end) for found in frames if len(found) for end in found[[0, -1]]]
    return range(min(ends), max(ends) + 1) if ends else range(0)


def _compared(
    results: Mapping[str, Mapping[str, Track]],
) -> tuple[dict[str, Track], dict[str, str]]:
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
    edit: VideoEdit | None = None,
    span: range | None = None,
) -> str | None:
    """Write `span`, or the tracked frames. `advance` is called after each; it may raise to cancel.

    With an `edit`, no boxes are drawn, and the stretches to check are returned as sentences.
    """
    span = span or tracked_span(tracks)
    if not span:
        raise InputError("Nothing has been tracked yet, so there is no video to write.")
    boxed, edit = {} if edit else tracks, edit or VideoEdit()
    first, step, slowdown = min(stride.at_or_after(span[0]), span[-1]), stride.step, source.slowdown
    rate = source.fps_hint and source.fps_hint / step
    start_s = source.frame(first).time_s or 0
    sound = source.sound and replace(
        source.sound, start_s=source.sound.start_s + start_s * slowdown
    )
    size = edit.crop.size if edit.crop else source.size
    times: dict[int, float] = {}  # in the new video, by the clip's frame
    with (
        VideoWriter(
            path, size, rate, sound=sound, slowdown=slowdown, tags=not edit.blurs
        ) as writer,
        closing(read_ahead(source.frames(first, span[-1], step))) as frames,
    ):
        for frame in frames:
            image = edit.blurred(frame.image, frame.index)
            image = draw_shapes(
                image, shapes(frame.index), _boxes(boxed, colours or {}, frame.index)
            )
            times[frame.index] = writer.write(edit.cropped(image, frame.index), frame.time_s)
            if advance:
                advance()
    return _to_check(edit, span, times)


def _to_check(edit: VideoEdit, span: range, times: Mapping[int, float]) -> str | None:
    """Every stretch is named, however many there are."""
    written, places = list(times), dict[tuple[str, str], list[str]]()
    for name, stretch in edit.stretches_to_check(span):
        time_s = times[written[min(bisect.bisect_left(written, stretch[0]), len(written) - 1)]]
        minutes, seconds = divmod(int(time_s), 60)
        place = f"{stretch[0]} to {stretch[-1]} (at {minutes}:{seconds:02})"
        why = "in doubt" if edit.blurs[name].at(stretch[0]) else "not tracked, and so not blurred,"
        places.setdefault((name, why), []).append(place)
    sentences = (
        f"Check the blur of {name!r}, which is {why} on frames {', '.join(own)}."
        for (name, why), own in places.items()
    )
    return "\n".join(sentences) or None


def _boxes(
    tracks: Mapping[str, Track], colours: Mapping[str, str], frame: int
) -> Iterator[LabelledBox]:
    for name, track in tracks.items():
        estimate = track.get(frame)
        if estimate and estimate.state != State.LOST:
            colour = colours.get(name, colour_of(DEFAULT_TRACKER))
            yield LabelledBox(estimate.box, name, colour, dashed=estimate.state == State.OCCLUDED)
