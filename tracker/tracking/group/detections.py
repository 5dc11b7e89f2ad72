"""A detector's boxes, matched to a group's targets."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tracker.boxes import checked_box, overlaps
from tracker.errors import InputError
from tracker.estimate import Box
from tracker.limits import MAX_TARGETS
from tracker.tracking.base import Floats
from tracker.tracking.group.member import Member
from tracker.tracking.particles import Poses, pose_of
from tracker.tracking.sparse.hypotheses import motion

LEAST_SCORE = 0.5  # for a detection to start a target; a weaker one can still correct one
LEAST_OVERLAP = 0.3  # with a tracked target's box
LEAST_ODDS = -5.5  # logarithmic, for a target to be a detection that it does not overlap
LOOK_WEIGHT = 10.0  # log-odds, for a rise of 1 in the descriptor's cosine
MISTRACKED = 0.1  # the chance that a tracked box is on something else, in a crowd


class Detections(NamedTuple):
    boxes: list[Box]
    is_strong: list[bool]


def checked(detections: ArrayLike, width: int, height: int) -> Detections:
    """Boxes that are under a pixel wide or outside the picture are left out."""
    try:
        rows = np.asarray(detections, float)
    except (TypeError, ValueError):
        rows = np.empty(1)
    rows = rows if rows.size else np.empty((0, 4))
    if rows.ndim != 2 or rows.shape[1] not in (4, 5) or not np.isfinite(rows).all():
        raise InputError("Detections are rows of finite x, y, width, height and perhaps a score.")
    if len(rows) > MAX_TARGETS:
        raise InputError(
            f"There are {len(rows):,} detections; the limit is {MAX_TARGETS:,} a frame."
        )
    if len(rows) and rows[:, :4].max() <= 1:
        raise InputError("Detections are in pixels, and these are all fractions of one.")
    if (rows[:, 2:4] < 0).any():
        raise InputError("A detection has a negative width or height.")
    is_inside = ((rows[:, :2] < (width, height)) & (rows[:, :2] + rows[:, 2:4] > 0)).all(axis=1)
    rows = rows[is_inside & (rows[:, 2:4] >= 1).all(axis=1)]
    is_strong = [bool((row[4:] >= LEAST_SCORE).all()) for row in rows]
    return Detections([checked_box(row[:4], width, height) for row in rows], is_strong)


def match(
    members: Mapping[Member, int], frame: NDArray[Any], boxes: list[Box]
) -> dict[int, Member]:
    """Each matched box's target. Tracked ones go by overlap, and the others by motion and looks.

    `members` maps each target to the number of frames since it was last stepped.
    """
    tracked = [member for member, wait in members.items() if member.is_tracking and not wait]
    own = np.reshape([member.latest.box for member in tracked], (-1, 1, 4))
    gains = overlaps(own, np.reshape(boxes, (-1, 4))) - LEAST_OVERLAP
    matches = {column: tracked[row] for row, column in _assigned(gains)}
    # Whatever comes in where a target has left is far more often a newcomer.
    missing = [m for m in members if m not in matches.values() and m.model.modes.gone.weight <= 0.5]
    free = [index for index in range(len(boxes)) if index not in matches]
    if missing and free:
        first, spare = missing[0].model, [boxes[index] for index in free]
        image = first.admit(frame, None)[0]
        descriptors = [first.models.proposer.detector.describe(image, box) for box in spare]
        poses = np.array([pose_of(box) for box in spare])
        odds = np.array([_log_odds(each, members[each], poses, descriptors) for each in missing])
        matches |= {free[column]: missing[row] for row, column in _assigned(odds - LEAST_ODDS)}
    return matches


def _log_odds(member: Member, wait: int, poses: Poses, descriptors: list[Floats]) -> NDArray:
    """That each detection is this target, `wait` frames from now.

    People look much alike, so a look can add to a place that the target may have reached, but
    cannot make up for one that it cannot have.
    """
    model = member.model
    states = np.array([mode.state for mode in (*model.modes.in_view, model.modes.unseen)])
    moved = motion.advance(states, float(wait), 1.0)
    nearness = moved[:, motion.WEIGHT] @ motion.gates(moved, poses)
    prior = MISTRACKED if member.is_tracking and not wait else 1.0
    looks = np.array([model.models.gallery.resemblance(each) for each in descriptors])
    return np.log(prior * nearness) + LOOK_WEIGHT * (looks - model.parameters.recognised_above)


def _assigned(gains: NDArray) -> list[tuple[int, int]]:
    """The pairs of a row and a column that gain most in all."""
    from scipy.optimize import linear_sum_assignment

    pairs = zip(*linear_sum_assignment(np.maximum(gains, 0), maximize=True), strict=True)
    return [(int(row), int(column)) for row, column in pairs if gains[row, column] > 0]
