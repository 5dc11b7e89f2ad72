"""The motion model of particles and rivals.

A state is a pose with the columns below. Its centre and velocity are a Kalman filter's means, and
both axes share one covariance. Each state has noise levels of its own, which resampling selects:
a puck's particles come to expect a straight line, and a fly's do not. Time is in frames.
"""

import math

import numpy as np
from numpy.typing import NDArray

from tracker.kernels.jit import inline, kernel
from tracker.tracking.base import Reals
from tracker.tracking.particles import ANGLE, LOG_ASPECT, LOG_SIZE, Poses, X, Y
from tracker.tracking.sparse.parameters import (
    AGILITIES,
    BOUNCE_SHARE,
    CONTACT,
    GATE,
    JITTERS,
    REDRAW_RATE,
    SHAPE_GATE,
    SIZE_OFFSET,
    SLOW_TREND,
    STOP_RATE,
    TREND_RATES,
    TREND_TRUST,
)

VX, VY, GROWTH, SPIN = 5, 6, 7, 8  # the rates of the centre, the log size and the angle
PLACE_VARIANCE, COVARIANCE, SPEED_VARIANCE = 9, 10, 11
JITTER, AGILITY = 12, 13  # standard deviations of a frame's random shift and acceleration, in sizes
TREND_RATE = 14  # how quickly GROWTH and SPIN adapt
UNSEEN = 15  # frames since it was seen
BRANCH = 16  # for a particle, the number of its mode, or HIDDEN or GONE; for a rival, its own
WEIGHT = 17
VISIBILITY = 18  # the chance that it will be seen on this frame
COLUMNS = 19
HIDDEN, GONE = -1, -2
DRAWS = 5  # uniform random numbers for each state

States = NDArray[np.float64]  # (states, COLUMNS)


@inline
def _draw_noise_levels(state: Reals, draws: Reals) -> None:
    state[JITTER] = JITTERS[0] * (JITTERS[1] / JITTERS[0]) ** draws[1]
    state[AGILITY] = AGILITIES[0] * (AGILITIES[1] / AGILITIES[0]) ** draws[2]
    state[TREND_RATE] = TREND_RATES[0] * (TREND_RATES[1] / TREND_RATES[0]) ** draws[3]


@inline
def _unknown_speed(state: Reals) -> float:
    """The variance of a velocity that has not been seen yet. An agile thing may be fast."""
    return 4 * state[AGILITY] * (math.exp(state[LOG_SIZE]) + SIZE_OFFSET) ** 2


@kernel
def at_rest(pose: Poses, draws: Reals) -> States:
    """States at `pose`, with unknown velocities."""
    states = np.zeros((len(draws), COLUMNS))
    for i in range(len(states)):
        for k in range(len(pose)):
            states[i, k] = pose[k]
        _draw_noise_levels(states[i], draws[i])
        states[i, SPEED_VARIANCE] = _unknown_speed(states[i])
        states[i, WEIGHT] = 1 / len(states)
    return states


@inline
def _bounce(state: Reals, other: Reals, step: float) -> None:
    """If the two will touch within `step`, let `state` rebound as from an equal mass."""
    apart = complex(state[X] - other[X], state[Y] - other[Y])
    closing = complex(state[VX] - other[VX], state[VY] - other[VY])
    reach = CONTACT * math.exp((state[LOG_SIZE] + other[LOG_SIZE]) / 2)
    along = (apart * closing.conjugate()).real
    room = along**2 - abs(closing) ** 2 * (abs(apart) ** 2 - reach**2)
    if along < 0 < room and abs(apart) > CONTACT * reach:
        when = max((-along - math.sqrt(room)) / abs(closing) ** 2, 0.0)
        if when < step:
            normal = (apart + closing * when) / abs(apart + closing * when)
            change = normal * (closing * normal.conjugate()).real
            state[VX], state[VY] = state[VX] - change.real, state[VY] - change.imag
            state[X], state[Y] = state[X] + change.real * when, state[Y] + change.imag * when
            state[PLACE_VARIANCE] += (GATE * abs(change)) ** 2
            state[SPEED_VARIANCE] += (GATE * abs(change)) ** 2


@kernel
def diversify(
    states: States, others: States, step: float, size: tuple[float, float], draws: Reals
) -> States:
    """A copy in which a few change their noise levels, are stopped by an impact, or bounce.

    A floor or a wall often lies at the edge of the picture, whose width and height are `size`.
    """
    states = states.copy()
    for i in range(len(states)):
        state = states[i]
        if draws[i, 0] < REDRAW_RATE and state[BRANCH] >= 0:
            _draw_noise_levels(state, draws[i])
        x, y = state[X] + state[VX] * step, state[Y] + state[VY] * step
        is_leaving = state[BRANCH] >= 0 and not (0 < x < size[0] and 0 < y < size[1])
        if draws[i, 4] > 1 - (BOUNCE_SHARE if is_leaving else STOP_RATE):
            state[SPEED_VARIANCE] += (state[BRANCH] >= 0) * (state[VX] ** 2 + state[VY] ** 2) / 4
            state[VX] = state[VY] = 0
        if draws[i, 4] < BOUNCE_SHARE and state[BRANCH] >= 0:
            for other in range(len(others)):
                _bounce(state, others[other], step)
    return states


@inline
def _trend(rate: float) -> float:
    """How much of a rate of growth or spin is carried on. A slow one is mostly noise."""
    return TREND_TRUST * rate**3 / (rate**2 + SLOW_TREND**2)


@kernel
def advance(states: States, step: float, rescale: float) -> States:
    """A copy `step` frames later, when a frame has come to last `rescale` times as long."""
    states = states.copy()
    for state in states:
        area = math.exp(2 * state[LOG_SIZE])
        push, speed = state[AGILITY] ** 2 * area * step, state[VX] ** 2 + state[VY] ** 2
        # While it is unseen, a velocity is believed as far as it stands out from its own changes.
        kept = rescale * (speed / (speed + push + 1e-12) if state[UNSEEN] else 1.0)
        state[VX], state[VY] = state[VX] * kept, state[VY] * kept
        state[X], state[Y] = state[X] + state[VX] * step, state[Y] + state[VY] * step
        if not state[UNSEEN]:
            state[LOG_SIZE] += _trend(state[GROWTH])
            state[ANGLE] += _trend(state[SPIN])
        both, velocity = state[COVARIANCE], state[SPEED_VARIANCE] + push
        state[PLACE_VARIANCE] += (2 * both + step * velocity + state[JITTER] ** 2 * area) * step
        state[COVARIANCE], state[SPEED_VARIANCE] = both + step * velocity, velocity
        state[UNSEEN] += step
    return states


@inline
def nearness(state: Reals, pose: Poses, blur: float) -> float:
    """The density of a measured pose, with heavy tails, if its centre is `blur` sizes uncertain.

    It is 1 at the prediction of a state that has no uncertainty of its own.
    """
    noise = blur**2 * math.exp(2 * state[LOG_SIZE])
    variance = noise + state[PLACE_VARIANCE]
    miss = (pose[X] - state[X]) ** 2 + (pose[Y] - state[Y]) ** 2
    resized = (pose[LOG_SIZE] - state[LOG_SIZE]) ** 2 / SHAPE_GATE**2
    return noise / variance / (1 + miss / (2 * variance)) ** 2 / (1 + resized)


@kernel
def gates(states: States, poses: Poses) -> Reals:
    """Each state's `nearness` to each pose, allowing for the error of a box."""
    table = np.empty((len(states), len(poses)))
    for i in range(len(states)):
        for j in range(len(poses)):
            table[i, j] = nearness(states[i], poses[j], GATE)
    return table


@kernel
def correct(state: Reals, pose: Poses, blur: float) -> None:
    """Take in a measured pose whose centre is `blur` sizes uncertain.

    A miss far beyond the expected one shows that the whole covariance was too small.
    """
    elapsed, noise = max(state[UNSEEN], 1.0), blur**2 * math.exp(2 * pose[LOG_SIZE])
    x, y = pose[X] - state[X], pose[Y] - state[Y]
    place, both, velocity = state[PLACE_VARIANCE], state[COVARIANCE], state[SPEED_VARIANCE]
    widening = 1 + max(x * x + y * y - 9 * (place + noise), 0.0) / (place + 1e-9)
    place, both, velocity = place * widening, both * widening, velocity * widening
    if widening > 9 and elapsed > 3:  # it has turned up here, with no telling how it came
        state[VX] = state[VY] = both = 0
        velocity = _unknown_speed(state)
    spread = place + noise
    state[X], state[Y] = state[X] + x * place / spread, state[Y] + y * place / spread
    state[VX], state[VY] = state[VX] + x * both / spread, state[VY] + y * both / spread
    state[PLACE_VARIANCE], state[COVARIANCE] = place * noise / spread, both * noise / spread
    state[SPEED_VARIANCE] = velocity - both**2 / spread
    for value, rate in ((LOG_SIZE, GROWTH), (ANGLE, SPIN)):
        change = (pose[value] - state[value] + _trend(state[rate])) / elapsed
        state[rate] += state[TREND_RATE] * (change - state[rate])
        state[value] = pose[value]
    state[LOG_ASPECT], state[UNSEEN] = pose[LOG_ASPECT], 0


@inline
def half_sides(state: Reals) -> tuple[float, float]:
    """Of the upright box, as `particles.box_of` gives it."""
    across = math.exp(state[LOG_SIZE] + state[LOG_ASPECT] / 2) / 2
    along = math.exp(state[LOG_SIZE] - state[LOG_ASPECT] / 2) / 2
    turned = math.sin(state[ANGLE]) ** 2
    return across + (along - across) * turned, along + (across - along) * turned


@kernel
def cover(state: Reals, others: States) -> float:
    """The largest share of a state's or a pose's box that lies in another's, times its weight."""
    (width, height), most = half_sides(state), 0.0
    for other in others:
        wide, tall = half_sides(other)
        across = min(width + wide - abs(state[X] - other[X]), 2 * width, 2 * wide)
        down = min(height + tall - abs(state[Y] - other[Y]), 2 * height, 2 * tall)
        most = max(most, other[WEIGHT] * max(across, 0) * max(down, 0) / (4 * width * height))
    return most
