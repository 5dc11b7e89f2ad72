"""The target's particles, which last from frame to frame.

Each says that the target is in view at one of a few modes, hidden, or gone from the picture. A
frame offers some candidates. Given the particles, the prior of a candidate is the chance that the
target shows there, and the rest is the prior of its being unseen. Once the candidates are weighed,
each likely one gets descendants of the particles that expected it. So does "unseen", whose
particles coast on: that is how the target is expected on the far side of whatever hides it.
"""

import math
from typing import NamedTuple

import numpy as np

from tracker.kernels.jit import inline, kernel
from tracker.tracking.base import Reals
from tracker.tracking.particles import ANGLE, LOG_SIZE, Poses, X, Y
from tracker.tracking.sparse.hypotheses.motion import (
    BRANCH,
    COLUMNS,
    GONE,
    HIDDEN,
    UNSEEN,
    VISIBILITY,
    VX,
    VY,
    WEIGHT,
    States,
    correct,
    cover,
    half_sides,
    nearness,
)
from tracker.tracking.sparse.parameters import (
    GATE,
    HIDE_RATE,
    JUMP_ODDS,
    LEAVING_FRAMES,
    LEFT_BELOW,
    REAPPEAR_RATE,
    RETURN_RATE,
    SLOW_TREND,
)

MOST_MODES = 3
# The width and height; the share of the first box inside them; and how far from an edge a target
# that has left can come back, as a share of the shorter side.
Picture = tuple[float, float, float, float]


class Mode(NamedTuple):
    """The particles of one branch."""

    state: States  # their weighted mean, with the sum of their weights

    @property
    def pose(self) -> Poses:
        return self.state[: ANGLE + 1]

    @property
    def weight(self) -> float:
        return self.state.item(WEIGHT)


class Modes(NamedTuple):
    in_view: list[Mode]  # the strongest first
    gone: Mode
    unseen: Mode  # the hidden ones or the gone ones, whichever weigh more
    strongest: Mode


def modes_of(particles: States) -> Modes:
    gone, hidden, *in_view = map(Mode, _branch_means(particles))
    unseen = hidden if hidden.weight >= gone.weight else gone
    is_seen = in_view and in_view[0].weight >= unseen.weight
    return Modes(in_view, gone, unseen, in_view[0] if is_seen else unseen)


def only_branch(particles: States, branch: int) -> States:
    """As many particles again, all from this branch."""
    kept = particles[particles[:, BRANCH] == branch]
    kept = kept[np.arange(len(particles)) % len(kept)]
    kept[:, WEIGHT], kept[:, BRANCH] = 1 / len(kept), min(branch, 0)
    return kept


@kernel
def _branch_means(particles: States) -> States:
    last = HIDDEN
    for particle in particles:
        last = max(last, int(particle[BRANCH]))
    means = np.zeros((last - GONE + 1, COLUMNS))
    for particle in particles:
        mean = means[int(particle[BRANCH]) - GONE]
        for k in range(COLUMNS):
            mean[k] += particle[WEIGHT] * (1.0 if k == WEIGHT else particle[k])
    for mean in means:
        for k in range(COLUMNS):
            if k != WEIGHT:
                mean[k] = mean[k] / mean[WEIGHT] if mean[WEIGHT] else particles[0, k]
    return means


@kernel
def share_inside(state: Reals, picture: Picture) -> float:
    """Of a state's or a pose's box, or of the picture if that is smaller, beside the first box."""
    (wide, tall), (width, height, first, _) = half_sides(state), picture
    across = max(min(state[X] + wide, width) - max(state[X] - wide, 0), 0) / min(2 * wide, width)
    down = max(min(state[Y] + tall, height) - max(state[Y] - tall, 0), 0) / min(2 * tall, height)
    return across * down / first


@kernel
def expect_visibility(particles: States, others: States, picture: Picture, is_cut: bool) -> None:
    """Set each particle's chance of being seen. One that meets another thing may go behind it."""
    for particle in particles:
        if particle[BRANCH] == GONE:
            particle[VISIBILITY] = RETURN_RATE
        elif particle[BRANCH] == HIDDEN or is_cut:
            particle[VISIBILITY] = REAPPEAR_RATE
        else:
            inside = min(share_inside(particle, picture) / (2 * LEFT_BELOW), 1)
            shown = inside * (1 - cover(particle, others) / 3)
            particle[VISIBILITY] = max((1 - HIDE_RATE) * shown, REAPPEAR_RATE)


@inline
def _reachable(pose: Poses, picture: Picture) -> tuple[bool, bool]:
    """Whether the target can show at `pose`; and whether it can when it comes back into view."""
    width, height, _, edge_band = picture
    from_edge = min(pose[X], pose[Y], width - pose[X], height - pose[Y])
    is_inside = share_inside(pose, picture) > LEFT_BELOW
    band = max(edge_band * min(width, height), 2 * math.exp(pose[LOG_SIZE]))
    return is_inside, is_inside and from_edge < band


class Prior(NamedTuple):
    """What the particles say of one pose."""

    odds: float  # of the target's showing there, against its being unseen
    jump: float  # the share of those that is for a jump, and not for the particles' motion
    gate: float  # its nearness to the modes in view, whatever their weights
    believed: float  # the weight of the mode that it continues
    continuing: float  # the chance, if the target is unseen, that a mode's object is there anyway


def priors(particles: States, poses: Poses, picture: Picture) -> list[Prior]:
    return [Prior(*row) for row in _priors(particles, poses, picture).tolist()]


@kernel
def _priors(particles: States, poses: Poses, picture: Picture) -> Reals:
    table, weights, unseen = np.zeros((len(poses), 5)), np.zeros(MOST_MODES), 0.0
    for particle in particles:
        unseen += particle[WEIGHT] * (1 - particle[VISIBILITY])
        if particle[BRANCH] >= 0:
            weights[int(particle[BRANCH])] += particle[WEIGHT]
    for j in range(len(poses)):
        from_inside, from_outside = _reachable(poses[j], picture)
        moving = jumping = expected = gate = 0.0
        for particle in particles:
            near, branch = nearness(particle, poses[j], GATE), int(particle[BRANCH])
            allowed = from_outside if branch == GONE else from_inside
            moving += particle[WEIGHT] * allowed * particle[VISIBILITY] * near
            jumping += particle[WEIGHT] * allowed * (1 - particle[VISIBILITY]) * JUMP_ODDS
            if branch >= 0:
                expected += particle[WEIGHT] * near
                gate += particle[WEIGHT] * near / weights[branch]
        table[j, 0], table[j, 1] = (moving + jumping) / unseen, jumping / (moving + jumping + 1e-30)
        table[j, 2], table[j, 3] = gate, expected / (gate + JUMP_ODDS)
        table[j, 4] = max(gate - expected, 0) / unseen
    return table


@kernel
def resample(
    particles: States, poses: Poses, blurs: Reals, masses: Reals, picture: Picture, draw: float
) -> States:
    """The particles for these measured poses, whose centres are `blurs` sizes uncertain.

    `masses` are the poses' posterior weights, the strongest first, and then that of "unseen".
    Every branch gets enough particles to last, however light it is.
    """
    count, born, filled = len(particles), np.empty_like(particles), 0
    least, chances = max(count // (2 * len(masses)), 1), np.empty(len(particles))
    for branch in range(len(masses) - 1, -1, -1):
        is_unseen, total = branch == len(poses), 0.0
        for i in range(count):
            particle = particles[i]
            chance = 1 - particle[VISIBILITY]
            if not is_unseen:
                pose = poses[branch]
                miss = math.hypot(
                    pose[LOG_SIZE] - particle[LOG_SIZE], pose[ANGLE] - particle[ANGLE]
                )
                fit = nearness(particle, pose, blurs[branch]) / (1 + (miss / SLOW_TREND) ** 2)
                chance = particle[VISIBILITY] * fit
            total += particle[WEIGHT] * chance + 1e-300
            chances[i] = total
        number = least + int(masses[branch] * (count - least * len(masses)))
        number, ancestor = number if branch else count - filled, 0
        for k in range(number):  # systematic resampling: one draw, then evenly spaced picks
            while ancestor < count - 1 and chances[ancestor] < total * (draw + k) / number:
                ancestor += 1
            child = born[filled + k]
            for column in range(COLUMNS):
                child[column] = particles[ancestor, column]
            child[WEIGHT] = masses[branch] / number
            if is_unseen:
                _hide(child, picture)
            else:
                correct(child, poses[branch], blurs[branch])
                child[BRANCH] = branch
        if is_unseen:
            _settle_leaving(born[filled : filled + number])
        filled += number
    return born


@inline
def _settle_leaving(unseen: States) -> None:
    """Once nearly all have left, the few that stopped short would let it turn up anywhere."""
    gone = 0
    for particle in unseen:
        gone += particle[BRANCH] == GONE
    if gone > 0.8 * len(unseen):
        for particle in unseen:
            particle[BRANCH] = GONE


@inline
def _hide(particle: Reals, picture: Picture) -> None:
    """One that has left stays at the edge where it did.

    One that only coasts there was not seen to leave, so it may still be hidden anywhere.
    """
    if particle[BRANCH] != GONE and share_inside(particle, picture) > LEFT_BELOW:
        particle[BRANCH] = HIDDEN
        return
    if particle[BRANCH] == HIDDEN and particle[UNSEEN] > LEAVING_FRAMES:
        particle[X] = min(max(particle[X], 0), picture[0])
        particle[Y] = min(max(particle[Y], 0), picture[1])
        particle[VX] = particle[VY] = 0
        return
    wide, tall = half_sides(particle)
    particle[X] = min(max(particle[X], -wide), picture[0] + wide)
    particle[Y] = min(max(particle[Y], -tall), picture[1] + tall)
    particle[BRANCH], particle[VX], particle[VY] = GONE, 0, 0
    particle[UNSEEN] = max(particle[UNSEEN], 1)
