"""`sparsetrack track` on a source and boxes."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from tracker.boxes import checked_box
from tracker.charts.tables import text_cell
from tracker.cli.progress import progress, say
from tracker.cli.track_outputs import Outputs, Tracks
from tracker.errors import InputError
from tracker.estimate import Box, Estimate, State
from tracker.kernels.cores import core_count
from tracker.pipeline import Start, Step, follow
from tracker.project.exports.table import csv_row
from tracker.track import STATES, Track
from tracker.tracking.registry import DEFAULT_TRACKER, create, make_settings
from tracker.video import Frame, Source, open_source
from tracker.video.ahead import read_ahead


@dataclass(frozen=True)
class Job:
    """What the user asked for. Whatever was not given is None or empty."""

    targets: dict[str, Box] = field(default_factory=dict)
    start: int | None = None
    end: int | None = None
    trackers: tuple[str, ...] = ()
    settings: dict[str, float] = field(default_factory=dict)  # of the first tracker
    seed: int | None = None
    fps: float | None = None
    truth: Path | None = None


def run_job(spec: str, job: Job, outputs: Outputs) -> None:
    job = replace(job, trackers=job.trackers or (DEFAULT_TRACKER,))
    _check(job, outputs)
    source, truth = _open(spec, job)
    with source:
        outputs.check(filter(None, [job.truth]), source, has_truth=truth is not None)
        if truth is not None and not job.targets:
            job = _started_from(truth, job)
        for box in job.targets.values():
            checked_box(box, *source.size)
        # Here, unlike in the thread that reads ahead, Ctrl-C can stop a long search.
        first = None if source.live else source.frame(job.start or 0)
        if outputs.calibration and first and first.time_s is None:
            say("Still images have no times; give --fps to get velocities and accelerations.")
        if job.fps and source.live:
            say("--fps has no effect here: live frames keep their capture times.")
        results = {tracker: {name: Track() for name in job.targets} for tracker in job.trackers}
        in_order = job.end is None or job.end >= (job.start or 0)
        with outputs.writing_table(results[job.trackers[0]], in_order) as keep:
            _track(source, job, results, keep)
        outputs.write_others(source, results, truth)


def _check(job: Job, outputs: Outputs) -> None:
    if min(job.start or 0, job.end or 0) < 0:
        raise InputError("--start and --end cannot be negative: frames count from 0.")
    if job.truth and len(job.targets) > 1:
        raise InputError("--truth describes one target, so give one --box or none.")
    make_settings(job.trackers[0], **job.settings)
    for tracker in job.trackers[1:]:
        make_settings(tracker)
        if not (outputs.curves or outputs.video):
            raise InputError("The CSV holds one tracker; compare several with --errors or --video.")


def _open(spec: str, job: Job) -> tuple[Source, NDArray[np.float64] | None]:
    if job.truth is None:
        return open_source(spec, job.fps), None
    from tracker.evaluation.datasets import find_sequences

    sequence = find_sequences(spec, job.truth)[0]
    return sequence.open(job.fps), sequence.truth


def _started_from(truth: NDArray[np.float64], job: Job) -> Job:
    present = np.flatnonzero((truth[:, 2:] > 0).all(axis=1))
    start = int(present[0]) if job.start is None else job.start
    if start not in present:
        raise InputError(f"{job.truth} has no box on frame {start}; give one with --box.")
    return replace(job, start=start, targets={"1": tuple(truth[start].tolist())})


def _starts(job: Job) -> list[Start]:
    return [
        (create(tracker, job.seed or 0, **({} if rank else job.settings)), box)
        for rank, tracker in enumerate(job.trackers)
        for box in job.targets.values()
    ]


def _track(
    source: Source, job: Job, results: dict[str, dict[str, Track]], keep: Callable[[str], None]
) -> None:
    start, starts = job.start or 0, _starts(job)
    tracks = [track for by_target in results.values() for track in by_target.values()]
    names = [text_cell(name) for name in job.targets]
    if source.live:
        # The scene would move on while the kernels load, so they load on blank frames first.
        blank = Frame(0, None, np.zeros((*source.size[::-1], 3), np.uint8))
        list(follow([blank, blank], starts))
    frames = source.frames(start, job.end)
    with (
        progress("Tracking", _expected_frames(source, start, job.end)) as advance,
        closing(frames if source.live else read_ahead(frames)) as frames,
        closing(follow(frames, starts, core_count())) as steps,
    ):
        for count, (index, time_s, estimates) in enumerate(_every_frame(steps, job.fps)):
            for track, estimate in zip(tracks, estimates, strict=True):
                track.put(index, time_s, estimate)
            rows = zip(names, estimates, strict=False)  # the first tracker's
            keep("".join(f"{csv_row(index, time_s, *row)}\n" for row in rows))
            advance()
            if count <= 1:  # the first two frames load the kernels
                began = time.perf_counter()
    rate = f", {(count - 1) / (time.perf_counter() - began):,.0f} a second" if count > 1 else ""
    say(f"Tracked frames {start} to {index}{rate}{_doubts(results[job.trackers[0]])}.")
    if source.notice:
        say(source.notice)


def _every_frame(
    steps: Iterable[Step], fps: float | None
) -> Iterator[tuple[int, float | None, list[Estimate]]]:
    """Each frame's number, time and estimates. On a damaged image, every target is lost."""
    before = None
    for step in steps:
        if before:
            first, last = before.frame.index, step.frame.index
            for index in range(first, last, 1 if last > first else -1)[1:]:
                lost = [replace(e, confidence=0.0, state=State.LOST) for e in before.estimates]
                yield index, index / fps if fps else None, lost
        yield step.frame.index, step.frame.time_s, step.estimates
        before = step


def _expected_frames(source: Source, start: int, end: int | None) -> int | None:
    if source.count_hint is not None and (end is None or end >= source.count_hint > start):
        end = max(source.count_hint - 1, start)
    return None if end is None else abs(end - start) + 1


def _doubts(tracks: Tracks) -> str:
    counts = {
        state: sum(int((t.rows["state"] == STATES.index(state)).sum()) for t in tracks.values())
        for state in (State.OCCLUDED, State.LOST)
    }
    found = " and ".join(f"{count:,} {state}" for state, count in counts.items() if count)
    return f"; rows: {found}" if found else ""
