"""Tracking whatever a detector finds, so that a project's targets are known only at the end."""

from collections.abc import Generator
from contextlib import closing
from dataclasses import replace

from tracker.errors import InputError
from tracker.estimate import Estimate
from tracker.limits import MAX_TARGETS
from tracker.project.document import Correction, Target
from tracker.project.project import Project
from tracker.project.runs.reading import ClipReader
from tracker.project.runs.run import DETECTIONS, Run, SuspectedSwap
from tracker.track import Track
from tracker.tracking.registry import DEFAULT_TRACKER, create_group
from tracker.video.annotations.detections import Detections
from tracker.video.source import Frame


def possible_targets(detections: Detections, start: int, end: int | None) -> tuple[Target, ...]:
    """Stand-ins with every name that a target may get, by which options can be checked at once."""
    if end is not None and end < start:
        raise InputError("--detections tracks forwards, so --end cannot be before the first one.")
    first = (Correction(start, (0, 0, 1, 1), start),)
    return tuple(Target(str(n + 1), first, end) for n in range(min(detections.count, MAX_TARGETS)))


def track_detections(
    project: Project, reader: ClipReader, detections: Detections, keep_results: bool
) -> Generator[tuple[Frame, dict[str, Estimate]], None, None]:
    """Yields each frame with its estimates. The real targets then replace the stand-ins."""
    document, stand_in = project.document, project.document.targets[0]
    if document.trackers != (DEFAULT_TRACKER,):
        raise InputError(f"--detections works with the tracker {DEFAULT_TRACKER} alone.")
    group = create_group(document.seed, **vars(document.settings_of(DEFAULT_TRACKER)))
    tracks: dict[str, Track] = {}
    seen, found = [], False
    frames = reader.frames(stand_in.corrections[0].frame, stand_in.end, document.stride)
    try:
        with closing(frames):
            for frame in (each for each in frames if isinstance(each, Frame)):
                estimates = group.update(frame.image, frame.time_s, detections.on(frame.index))
                for name, estimate in estimates.items() if keep_results else ():
                    if name not in tracks and len(tracks) == MAX_TARGETS:
                        raise InputError(
                            f"There are over {MAX_TARGETS:,} targets, which only the CSV can hold."
                        )
                    tracks.setdefault(name, Track()).put(frame.index, frame.time_s, estimate)
                seen.append(frame.index)
                found = found or bool(estimates)
                yield frame, estimates
    finally:
        _keep(project, tracks)
    if not found:
        raise InputError("No detection on these frames is in the picture with a high enough score.")
    runs = {each.target: each.run for each in project.segments()}
    for update, first, second in group.swaps if keep_results else ():
        frame_number, other = seen[update - 1], runs[second].key
        runs[first].swaps += (SuspectedSwap(frame_number, frame_number, other.frame, other.box),)


def _keep(project: Project, tracks: dict[str, Track]) -> None:
    targets = []
    for name, track in tracks.items():
        start = Correction(track.first, tuple(track.held["box"][0].tolist()), track.first)
        targets.append(Target(name, (start,), track.stop - 1))
    choices = project.document.choices.for_targets(tracks)
    project.amend(replace(project.document, targets=tuple(targets), choices=choices))
    for segment in project.segments():
        run = segment.run
        run.restore(Run(run.key, Track(tracks[segment.target].held), releases={0: DETECTIONS}))
