"""One run, as a worker carries it out."""

import gc
import sys
import traceback
from collections.abc import Generator
from contextlib import closing, redirect_stdout
from functools import cache
from itertools import chain

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

import tracker
from tracker.errors import InputError
from tracker.estimate import State
from tracker.evaluation.running import worker_process
from tracker.evaluation.running.runs import Failure, Outcome, Run
from tracker.evaluation.running.user_trackers import Plugin
from tracker.evaluation.running.versions import versions
from tracker.pipeline import follow
from tracker.video.annotations import check_row_count
from tracker.video.source import Frame

DECIMALS = 3  # of a result file; scores come from the rounded boxes, so the files reproduce them


class _SequenceError(Exception):
    pass


def perform(run: Run, expected_versions: dict[str, str]) -> Outcome | Failure:
    if differing := [item for item in versions().items() if item not in expected_versions.items()]:
        name, found = differing[0]
        raise InputError(
            f"A worker has {name} {found} instead of {expected_versions[name]}; "
            "run again once the code is the same everywhere."
        )
    try:
        with redirect_stdout(sys.stderr):
            return _track(run)
    except _SequenceError as error:
        return Failure(str(error), of_sequence=True)
    except InputError as error:
        return Failure(str(error))
    except (Exception, SystemExit) as error:  # anything at all, from other people's code
        place = traceback.extract_tb(error.__traceback__)[-1]
        message = " ".join(f"{type(error).__name__}: {error}".split())
        return Failure(f"{message} ({place.filename}, line {place.lineno})")


@cache
def warm_up(name: str) -> None:
    """Load one of our trackers' kernels, which would otherwise count against its speed."""
    picture = np.random.default_rng(0).integers(256, size=(96, 96, 3), dtype=np.uint8)
    frames = (Frame(index, None, picture) for index in range(3))
    gc.disable()  # importing numba makes a great many objects, and no garbage
    try:
        list(follow(frames, [(tracker.create(name), (32, 32, 32, 32))]))
    finally:
        gc.enable()
    _use_one_thread()


def _use_one_thread() -> None:
    """Every core has a worker of its own, and sums must not depend on a number of threads."""
    cv2.setNumThreads(1)
    threadpool_limits(1)


def _track(run: Run) -> Outcome:
    contender = run.contender
    plugin = Plugin.load(contender.file) if contender.file else None
    if plugin:
        model = plugin.create(contender.name, contender.settings, run.seed)
        _use_one_thread()
    else:
        warm_up(contender.name)
        model = tracker.create(contender.name, run.seed, **contender.settings)

    count = len(run.truth)
    boxes, tracking, seconds = np.empty((count, 4)), np.empty(count, dtype=bool), np.empty(count)
    with closing(_frames(run)) as frames:
        first = next(frames)
        box = run.first_box((first.image.shape[1], first.image.shape[0]))
        for row, step in enumerate(follow(chain([first], frames), [(model, box)])):
            (estimate,), (seconds[row],) = step.estimates, step.seconds
            boxes[row], tracking[row] = estimate.box, estimate.state == State.TRACKING
            worker_process.frames_done.value = row
    return Outcome(boxes.round(DECIMALS), tracking, seconds, plugin.sources() if plugin else {})


def _frames(run: Run) -> Generator[Frame, None, None]:
    """Exactly one frame for each row of the truth, or else the sequence is broken."""
    sequence, expected = run.sequence, run.start
    rows = len(sequence.truth)
    try:
        with sequence.open() as source:
            for frame in source.frames(run.start, rows - 1 if sequence.partial else None):
                if frame.index != expected or expected == rows:
                    break
                yield frame
                expected += 1
            else:
                if expected == rows:
                    return
            if not sequence.partial:
                check_row_count(sequence.truth_path, rows, source.count())
            source.frame(expected)  # to hear what is wrong with it
            raise InputError(f"Frame {expected} of {sequence.footage} cannot be read.")
    except (InputError, OSError) as error:
        raise _SequenceError(error) from None
