"""One trial, as a worker carries it out."""

import gc
import traceback
from collections.abc import Generator
from contextlib import closing
from functools import cache
from itertools import chain

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

import tracker
from tracker.errors import InputError
from tracker.evaluation.running import worker_process
from tracker.evaluation.running.trials import Failure, Outcome, Trial
from tracker.evaluation.running.versions import versions
from tracker.pipeline import follow
from tracker.track import STATES
from tracker.tracking.base import Tracker
from tracker.tracking.choices import TrackerChoice
from tracker.tracking.user_class import UserTracker
from tracker.video.annotations import check_row_count
from tracker.video.source import Frame


class _SequenceError(Exception):
    pass


def perform(trial: Trial, expected_versions: dict[str, str]) -> Outcome | Failure:
    if differing := [item for item in versions().items() if item not in expected_versions.items()]:
        name, found = differing[0]
        raise InputError(
            f"A worker has {name} {found} instead of {expected_versions[name]}; "
            "run again once the code is the same everywhere."
        )
    try:
        return _track(trial)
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
    gc.disable()  # importing numba makes a great many objects, and no garbage
    try:
        tracker.prepare(name)
    finally:
        gc.enable()
    _use_one_thread()


def _use_one_thread() -> None:
    """Every core has a worker of its own, and sums must not depend on a number of threads."""
    cv2.setNumThreads(1)
    threadpool_limits(1)


def make_tracker(choice: TrackerChoice, seed: int) -> Tracker:
    """Ready for its frames to be timed."""
    if choice.is_ours:
        warm_up(choice.name)
    model = choice.create(seed)
    if choice.file:  # which may have loaded libraries with threads of their own
        _use_one_thread()
    return model


def _track(trial: Trial) -> Outcome:
    model = make_tracker(trial.tracker, trial.seed)
    count = len(trial.truth)
    boxes, states = np.empty((count, 4)), np.empty(count, np.int8)
    confidence, seconds = np.empty((2, count))
    with closing(_frames(trial)) as frames:
        first = next(frames)
        box = trial.first_box((first.image.shape[1], first.image.shape[0]))
        for row, step in enumerate(follow(chain([first], frames), [(model, box)])):
            (estimate,), (seconds[row],) = step.estimates, step.seconds
            boxes[row], confidence[row] = estimate.box, estimate.confidence
            states[row] = STATES.index(estimate.state)
            worker_process.frames_done.value = row
    sources = model.sources() if isinstance(model, UserTracker) else {}
    # Rounded as in the result files, so that those give the same scores again.
    return Outcome(boxes.round(3), confidence.round(9), states, seconds.round(9), sources=sources)


def _frames(trial: Trial) -> Generator[Frame, None, None]:
    """Exactly one frame for each row of the truth, or else the sequence is broken."""
    sequence, rows = trial.sequence, len(trial.sequence.truth)
    step, stop = (-1, -1) if trial.backwards else (1, rows)
    end = stop - step if trial.backwards or sequence.partial else None
    expected = trial.start
    try:
        with sequence.open() as source:
            for frame in source.frames(trial.start, end):
                if frame.index != expected or expected == stop:
                    break
                yield frame
                expected += step
            else:
                if expected == stop:
                    return
            if not sequence.partial:
                check_row_count(sequence.truth_path, rows, source.count())
            source.frame(expected)  # to hear what is wrong with it
            raise InputError(f"Frame {expected} of {sequence.footage} cannot be read.")
    except (InputError, OSError) as error:
        raise _SequenceError(error) from None
