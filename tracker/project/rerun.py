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
from tracker.project.runs.run import NO_END
from tracker.project.runs.segments import Segment, turns
from tracker.project.runs.stepping import Stepper
from tracker.track import Track
from tracker.tracking.choices import CustomTrackerSettings
from tracker.tracking.registry import prepare
from tracker.video.source import Frame

FORGET_EVERY = 256

Frames = Generator[tuple[Frame | UnreadableFrame, dict[str, Estimate]], None, None]


@dataclass
class Sweep:
    """Frames that are read in one go, and the segments on them in the order that they start."""

    first: int
    last: int
    segments: list[Segment]


def rerun(project: Project) -> dict[str, Track]:
    """Track every target afresh with the main tracker. Of `project`, only the notice changes."""
    fresh = project.afresh()
    with fresh.reader() as reader:
        deque(track_all(fresh, reader), maxlen=0)
        project.notice = reader.source.notice
    return fresh.tracks()


def track_all(
    project: Project, reader: ClipReader, keep_results: bool = True, measuring: bool = False
) -> Frames:
    """Fill a project that has no results. Yields each frame with the main tracker's estimates.

    The frames that are tracked forwards come first, in order. Without `keep_results`, memory
    does not grow with the clip, and the project is left with only scraps of its results.
    The camera is followed too if the document measures anything, or the caller is `measuring`.
    """
    main, targets = project.document.main_tracker, project.document.targets
    turning = {}  # lazy, as a turn is known only once the run before it has ended
    for target in targets:
        segments = project.covering(target.name, main)
        turning[target.name] = zip(segments, turns(segments), strict=True)
    turned: dict[Segment, float] = {}
    workers = core_count()
    for name in project.document.trackers:
        settings = project.document.settings_of(name)
        if not isinstance(settings, CustomTrackerSettings):
            prepare(name)
        elif settings.choice.file:
            workers = 1  # other people's code may share state between its objects
    camera = project.camera if measuring or project.document.choices.measures_anything else None
    with Engine(workers, time.thread_time) as engine:
        stepper = Stepper(project.results, engine)
        for sweep in _sweeps(project):
            direction = sweep.segments[0].run.key.direction
            before = sweep.first - direction
            with closing(_follow(project, stepper, reader, sweep)) as frames:
                for count, (frame, segments) in enumerate(frames):
                    if camera:
                        camera.offer(frame, before, direction)
                    before = frame.index
                    estimates = {}
                    for segment in segments:
                        if segment.run.key.tracker == main and segment.covers(frame.index):
                            while segment not in turned:
                                turned.update([next(turning[segment.target])])
                            estimates[segment.target] = _estimate(
                                segment, frame.index, turned[segment]
                            )
                    yield frame, estimates
                    if not keep_results and count % FORGET_EVERY == 0:
                        for segment in segments:
                            segment.run.forget()
    follow_camera(project, reader)


def is_tracked(project: Project, reader: ClipReader) -> bool:
    """Whether every run has got to its last frame, or to the end of the clip."""
    runs = (each.run for each in project.segments())
    owed = {run.key.frame_of(run.done) if run.done else 0 for run in runs if run.owes(run.until)}
    return not owed or (min(owed) > 0 and reader.read(min(owed)) is None)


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
        segments = [
            segment for segment in project.segments() if segment.run.key.direction == direction
        ]
        found: list[Sweep] = []
        for segment in sorted(segments, key=lambda segment: segment.run.key.frame * direction):
            start = segment.run.key.frame
            if not found or (start - found[-1].last) * direction > 1:
                found.append(Sweep(start, segment.until, []))
            found[-1].last = (max if direction > 0 else min)(found[-1].last, segment.until)
            found[-1].segments.append(segment)
        yield from found


def _follow(
    project: Project, stepper: Stepper, reader: ClipReader, sweep: Sweep
) -> Generator[tuple[Frame | UnreadableFrame, list[Segment]], None, None]:
    """Each frame once it is tracked, with the segments whose runs saw it, in the targets' order."""
    order = {target.name: place for place, target in enumerate(project.document.targets)}
    last, starts = (
        None if sweep.last == NO_END else sweep.last,
        [s.run.key.frame for s in sweep.segments],
    )
    frames = reader.frames(sweep.first, last, project.document.stride, starts)
    waiting, active = deque(sweep.segments), []
    with closing(frames):
        for frame in frames:
            while waiting and waiting[0].run.key.frame == frame.index:
                active.append(waiting.popleft())
            active.sort(key=lambda segment: order[segment.target])
            due = [segment for segment in active if segment.run.next_frame == frame.index]
            runs = dict.fromkeys(segment.run for segment in due)  # targets with one box share a run
            stepper.advance(frame, runs)
            if error := next((run.error for run in runs if run.error), None):
                raise error
            yield frame, due
            active = [segment for segment in active if segment.run.owes(segment.until)]
            for run in runs.keys() - {segment.run for segment in active}:
                run.rest()


def _estimate(segment: Segment, frame: int, turned: float) -> Estimate:
    estimate = segment.estimate_at(frame)
    assert estimate is not None
    return replace(estimate, angle=estimate.angle + turned) if turned else estimate
