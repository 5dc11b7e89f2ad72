"""Tracking a whole project from its corrections, with no window."""

import time
from collections import deque
from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import dataclass, replace

from tracker.estimate import Estimate
from tracker.kernels.cores import core_count
from tracker.pipeline import Engine, UnreadableFrame
from tracker.project.project import Project
from tracker.project.runs.reading import ClipReader
from tracker.project.runs.run import NO_END, advance
from tracker.project.runs.spans import Span, turns
from tracker.track import Track
from tracker.tracking.choices import ChoiceSettings
from tracker.tracking.registry import prepare
from tracker.video.source import Frame

FORGET_EVERY = 256


@dataclass
class Sweep:
    """Frames that are read in one go, and the spans on them in the order that they start."""

    first: int
    last: int
    spans: list[Span]


def rerun(project: Project) -> dict[str, Track]:
    """Track every target afresh with the main tracker. Of `project`, only the notice changes."""
    fresh = project.afresh()
    with fresh.reader() as reader:
        deque(track_all(fresh, reader), maxlen=0)
        project.notice = reader.source.notice
    return fresh.tracks()


def track_all(
    project: Project, reader: ClipReader, keep_results: bool = True, measuring: bool = False
) -> Generator[tuple[Frame | UnreadableFrame, dict[str, Estimate]], None, None]:
    """Fill a project that has no results. Yields each frame with the main tracker's estimates.

    The frames that are tracked forwards come first, in order. Without `keep_results`, memory
    does not grow with the clip, and the project is left with only scraps of its results.
    The camera is followed too if the document measures anything, or the caller is `measuring`.
    """
    main, targets = project.document.main_tracker, project.document.targets
    turning = {}  # lazy, as a turn is known only once the run before it has ended
    for target in targets:
        spans = project.covering(target.name, main)
        turning[target.name] = zip(spans, turns(spans), strict=True)
    turned: dict[Span, float] = {}
    workers = core_count()
    for name in project.document.trackers:
        settings = project.document.settings_of(name)
        if not isinstance(settings, ChoiceSettings):
            prepare(name)
        elif settings.choice.file:
            workers = 1  # other people's code may share state between its objects
    camera = project.camera if measuring or project.document.choices.measures_anything else None
    with Engine(workers, time.thread_time) as engine:
        for sweep in _sweeps(project):
            direction = sweep.spans[0].run.recipe.direction
            before = sweep.first - direction
            with closing(_follow(project, engine, reader, sweep)) as frames:
                for count, (frame, spans) in enumerate(frames):
                    if camera:
                        camera.offer(frame, before, direction)
                    before = frame.index
                    estimates = {}
                    for span in spans:
                        if span.run.recipe.tracker == main and span.covers(frame.index):
                            while span not in turned:
                                turned.update([next(turning[span.target])])
                            estimates[span.target] = _estimate(span, frame.index, turned[span])
                    yield frame, estimates
                    if not keep_results and count % FORGET_EVERY == 0:
                        for span in spans:
                            span.run.forget()
    follow_camera(project, reader)


def follow_camera(project: Project, reader: ClipReader) -> None:
    """Take the camera through the frames that it needs and no tracker has shown it."""
    while project.camera and not project.clip.live and (due := project.camera_due()) is not None:
        if (frame := reader.read(due)) is None:
            project.found_end(reader.source.count())
        project.camera.feed(frame or UnreadableFrame(due, None))


def frames_to_track(project: Project, count: int | None) -> int | None:
    """For a progress bar; None if that depends on a `count` of frames that is not known."""
    end = NO_END if count is None else count - 1
    ends = [(sweep.first, min(sweep.last, end)) for sweep in _sweeps(project)]
    total = sum(abs(last - first) // project.document.stride.step + 1 for first, last in ends)
    return total if all(last != NO_END for _, last in ends) else None


def _sweeps(project: Project) -> Iterator[Sweep]:
    for direction in (1, -1):
        spans = [span for span in project.spans() if span.run.recipe.direction == direction]
        found: list[Sweep] = []
        for span in sorted(spans, key=lambda span: span.run.recipe.frame * direction):
            start = span.run.recipe.frame
            if not found or (start - found[-1].last) * direction > 1:
                found.append(Sweep(start, span.until, []))
            found[-1].last = (max if direction > 0 else min)(found[-1].last, span.until)
            found[-1].spans.append(span)
        yield from found


def _follow(
    project: Project, engine: Engine, reader: ClipReader, sweep: Sweep
) -> Generator[tuple[Frame | UnreadableFrame, list[Span]], None, None]:
    """Each frame once it is tracked, with the spans whose runs saw it, in the targets' order."""
    order = {target.name: place for place, target in enumerate(project.document.targets)}
    last, starts = (
        None if sweep.last == NO_END else sweep.last,
        [s.run.recipe.frame for s in sweep.spans],
    )
    frames = reader.frames(sweep.first, last, project.document.stride, starts)
    waiting, active = deque(sweep.spans), []
    with closing(frames):
        for frame in frames:
            while waiting and waiting[0].run.recipe.frame == frame.index:
                active.append(waiting.popleft())
            active.sort(key=lambda span: order[span.target])
            due = [span for span in active if span.run.next_frame == frame.index]
            runs = dict.fromkeys(span.run for span in due)  # targets with one box share a run
            advance(engine, frame, runs)
            if error := next((run.error for run in runs if run.error), None):
                raise error
            yield frame, due
            active = [span for span in active if span.owes(span.until)]
            for run in runs.keys() - {span.run for span in active}:
                run.rest()


def _estimate(span: Span, frame: int, turned: float) -> Estimate:
    estimate = span.estimate_at(frame)
    assert estimate is not None
    return replace(estimate, angle=estimate.angle + turned) if turned else estimate
