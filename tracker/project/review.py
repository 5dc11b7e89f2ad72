"""Where a correction would help most.

A *settled* frame is one whose box a person drew or marked. Every other box gets a probability of
being wrong, from what the track itself shows. A correction mends the boxes around it, as far as the
settled frames on either side, so the best frame is where those probabilities add up highest.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tracker.boxes import overlaps
from tracker.estimate import State
from tracker.project.document import Target
from tracker.project.document.stretches import marked, runs_of
from tracker.project.project import Project
from tracker.track import STATES, Track

Array = NDArray[np.float64]

RIGHT_OVERLAP = 0.7  # a box that overlaps the truth by less is wrong
# A logistic regression on `features`, from `python -m training.fit_review`.
WEIGHTS = np.array([-1.21, 0.44, 3.04, 0.29, 0.83])
LEAST_ROUGHNESS = 0.01  # keeps the logarithm finite on a perfectly steady track


class Suggestion(NamedTuple):
    target: str
    frame: int
    gain: float  # how many wrong boxes a correction there is expected to mend
    reason: str


def suggestions(project: Project) -> list[Suggestion]:
    """A frame in each stretch between settled ones, best first, from the results so far."""
    document = project.document
    found = [
        suggestion
        for each in document.targets
        for suggestion in suggest(
            each, project.track(each.name, document.main_tracker), document.refined
        )
    ]
    return sorted(found, key=lambda suggestion: -suggestion.gain)


def suggest(target: Target, track: Track, refined: bool) -> Iterator[Suggestion]:
    """Unless it is `refined`, a correction mends only the frames after it."""
    frames = track.frames
    rows = track.held[frames - track.first]
    is_settled = np.isin(frames, [correction.frame for correction in target.corrections])
    is_settled |= marked(frames, target.marks)
    for start, stop in runs_of(~is_settled):
        own = slice(max(start - 1, 0), stop + 1)  # with the settled frames at its ends
        wrong = 1 / (1 + np.exp(-features(rows[own], is_settled[own]) @ WEIGHTS))
        wrong[is_settled[own]] = 0
        gains = _gains(wrong, refined and stop < len(frames))
        best = int(np.argmax(gains * wrong))  # a box that is right already needs no correction
        frame, state = int(frames[own][best]), STATES[rows["state"][own][best]]
        reason = _reason(state, int(frames[start]), int(frames[stop - 1]))
        yield Suggestion(target.name, frame, float(gains[best]), reason)


def features(rows: NDArray[np.void], is_settled: NDArray[np.bool_]) -> Array:
    """For each row of a stretch: 1, and four signs that its box is wrong.

    They are how far it is from a settled frame, whether the tracker is in doubt, how far it strays
    from the straight line between the ends, and how rough the stretch's tracked motion is.
    """
    boxes, count = rows["box"], len(rows)
    from_ends = np.array([np.arange(count), np.arange(count)[::-1]]).clip(0.5)
    distance = 1 / (1 / from_ends[is_settled[[0, -1]] | ~is_settled.any()]).sum(axis=0)
    in_doubt = rows["state"] != STATES.index(State.TRACKING)
    straying = 1 - overlaps(boxes, np.linspace(boxes[0], boxes[-1], count))
    bends = 1 - overlaps(boxes[1:-1], (boxes[:-2] + boxes[2:]) / 2)
    bends = bends[~(in_doubt[:-2] | in_doubt[1:-1] | in_doubt[2:])]  # a guess in doubt may jump
    roughness = np.full(count, np.log(bends.sum() / max(len(bends), 1) + LEAST_ROUGHNESS))
    return np.column_stack([np.ones(count), np.log(distance), in_doubt, straying, roughness])


def _gains(wrong: Array, both_ways: bool) -> Array:
    """What a correction on each row mends. Its effect fades evenly towards the stretch's ends."""

    def on_earlier_rows(wrong: Array) -> Array:
        places = np.arange(1, len(wrong) + 1)
        return np.cumsum(wrong * places) / places

    later = on_earlier_rows(wrong[::-1])[::-1]
    return later + on_earlier_rows(wrong) - wrong if both_ways else later


def _reason(state: State, first: int, last: int) -> str:
    if state != State.TRACKING:
        return f"The target is {'lost' if state == State.LOST else 'in doubt'} here."
    if first == last:
        return "This box has not been checked."
    return f"Frames {first:,} to {last:,} are unchecked, and a box here would mend the most."
