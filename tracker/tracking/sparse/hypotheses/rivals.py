"""Look-alikes that were seen beside the target, followed with the particles' motion model.

A rival is a target that nobody asked for. What it is expected to be cannot be the target too, so
it has a claim on the candidates near it. That claim lapses when it is seen somewhere else.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tracker.boxes import overlap
from tracker.estimate import Box
from tracker.kernels.jit import kernel
from tracker.tracking.base import Reals
from tracker.tracking.particles import ANGLE, LOG_SIZE, Poses, box_of, pose_of
from tracker.tracking.sparse.hypotheses import motion
from tracker.tracking.sparse.hypotheses.motion import BRANCH, UNSEEN, VX, VY, WEIGHT, States
from tracker.tracking.sparse.hypotheses.prediction import Prediction
from tracker.tracking.sparse.networks.network import Detection
from tracker.tracking.sparse.parameters import Parameters

NOBODY: States = np.empty((0, motion.COLUMNS))
MOST_RIVALS = 12


class Association(NamedTuple):
    """The rivals after a frame, and the detections that they were seen as."""

    rivals: States
    seen: list[Detection]


def boxes_of(states: States) -> list[Box]:
    return [box_of(state[: ANGLE + 1]) for state in states]


def claims(
    prediction: Prediction,
    boxes: Sequence[Box],
    detections: Sequence[Detection],
    parameters: Parameters,
) -> list[float]:
    """For each box, the odds that it is one of the rivals."""
    if not len(rivals := prediction.rivals):
        return [0.0] * len(boxes)
    others = [each.box for each in detections if each.similar > 0]
    gates = motion.gates(rivals, _poses([*boxes, *others]))
    is_apart = [[overlap(box, other) < parameters.same_object for box in boxes] for other in others]
    elsewhere = gates[:, len(boxes) :] @ np.reshape(is_apart, (len(others), len(boxes)))
    odds = gates[:, : len(boxes)] / (
        parameters.rival_miss_rate + _covers(prediction)[:, None] + elsewhere
    )
    return (rivals[:, WEIGHT] @ odds).tolist()


def _covers(prediction: Prediction) -> Reals:
    """How much of each rival the target may hide."""
    target = prediction.modes.strongest.state[None]
    return np.array([motion.cover(rival, target) for rival in prediction.rivals])


def faded(prediction: Prediction, parameters: Parameters) -> States:
    """The predicted rivals. One that merges with the target may come out of it as either."""
    rivals = prediction.rivals.copy()
    if len(rivals):
        rivals[:, WEIGHT] *= parameters.rival_kept ** (1 + 2 * _covers(prediction))
    return rivals[rivals[:, WEIGHT] > parameters.rival_miss_rate]


def associate(
    rivals: States,
    detections: Sequence[Detection],
    target: Reals | None,
    parameters: Parameters,
) -> Association:
    """Give each predicted rival its nearest detection; none of these is the target.

    While the `target`'s state is known, the other detections start new rivals.
    """
    p, rivals, free = parameters, rivals.copy(), dict(enumerate(detections))
    poses, seen = _poses([each.box for each in detections]), []
    for row, column in enumerate(_follow(rivals, poses, p.rival_blur, p.least_rival_gate).tolist()):
        if column >= 0:
            kept = rivals[row, WEIGHT] / p.rival_kept
            rivals[row, WEIGHT] = 1.0 if target is not None else min(kept, 1)
            seen.append(free.pop(column))
    if target is not None and free:
        new = [_like(target, each.box) for each in free.values()]
        rivals, seen = np.vstack([rivals, *new]), [*seen, *free.values()]
        rivals = rivals[np.argsort(-rivals[:, WEIGHT], kind="stable")[:MOST_RIVALS]]
    return Association(rivals, seen)


@kernel
def _follow(rivals: States, poses: Poses, blur: float, least_gate: float) -> NDArray[np.int64]:
    """Correct each rival by the nearest pose that is left, and give its number, or else −1."""
    gates, columns = motion.gates(rivals, poses), np.full(len(rivals), -1)
    for _ in range(len(poses)):
        row, column, best = -1, -1, least_gate
        for i in range(len(rivals)):
            for j in range(len(poses)):
                if columns[i] < 0 and gates[i, j] > best:
                    row, column, best = i, j, gates[i, j]
        if row >= 0:
            motion.correct(rivals[row], poses[column], blur)
            columns[row] = column
            for i in range(len(rivals)):
                gates[i, column] = 0
    return columns


def _like(target: Reals, box: Box) -> Reals:
    """A new rival is as agile as the target. It may move with it, or as fast another way."""
    state, pose = target.copy(), pose_of(box)
    state[: len(pose)] = pose
    speed = state[VX] ** 2 + state[VY] ** 2 + (motion.GATE / 2) ** 2 * np.exp(2 * pose[LOG_SIZE])
    state[[VX, VY]] /= 2
    state[motion.SPEED_VARIANCE] += speed
    state[[motion.GROWTH, motion.SPIN, motion.TREND_RATE, UNSEEN, BRANCH]] = 0
    state[WEIGHT] = 1.0
    return state


def _poses(boxes: Sequence[Box]) -> Poses:
    return np.array([pose_of(box) for box in boxes]).reshape(-1, ANGLE + 1)


def apart_from(rivals: States, neighbours: States, parameters: Parameters) -> States:
    """Without those that are on one of the `neighbours`."""
    if not (len(rivals) and len(neighbours)):
        return rivals
    return rivals[[motion.cover(each, neighbours) < parameters.same_box for each in rivals]]
