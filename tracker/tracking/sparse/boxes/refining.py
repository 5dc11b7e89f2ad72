"""The size, aspect and angle at which the templates explain a view best.

Trial poses round the candidate's are each weighted by the coder's objective, and averaged.
"""

import functools
import math

import numpy as np

from tracker.tracking.base import Reals
from tracker.tracking.particles import ANGLE, LOG_SIZE, Poses
from tracker.tracking.sparse.appearance.templates import Codes, Templates
from tracker.tracking.sparse.appearance.views import View
from tracker.tracking.sparse.parameters import SLOW_TREND, Parameters

TRIALS, PATTERNS = 16, 32
LEAST_TEMPERATURE = 0.005


class Refiner:
    def __init__(self, can_turn: bool, looseness: float, parameters: Parameters) -> None:
        self._can_turn, self._parameters = can_turn, parameters
        self._freedom = 1 - parameters.loose_damping * looseness

    def refine(
        self,
        templates: Templates,
        view: View,
        pose: Poses,
        codes: Codes,
        trends: tuple[float, float],
        number: int,
    ) -> Poses:
        """`trends` are the growth and the spin a frame. `number` picks the pattern of trials."""
        p, lasting, (growth, spin) = self._parameters, codes.by_lasting, trends
        place, size = p.place_sigma * math.exp(pose[LOG_SIZE]), p.size_sigma + abs(growth)
        angle = (p.angle_sigma + abs(spin) / 2) * self._can_turn
        steps = _patterns()[number % PATTERNS] * (place, place, size, p.aspect_sigma, angle)
        objectives = templates.objectives(view, pose + steps, codes)
        values = objectives.tolist()
        temperature = max(LEAST_TEMPERATURE, p.tempering * (sum(values) / TRIALS - min(values)))
        weights = np.exp((min(values) - objectives) / temperature)

        shown = 1 - p.hidden_damping * min(lasting.hidden / p.most_hidden, 1)
        free = self._freedom * shown
        gains = p.place_gain, p.place_gain, free, p.aspect_gain * free, shown
        pose = pose + weights @ steps * gains / weights.sum()
        # Priors count only as far as the templates fail to explain the patch.
        misfit = lasting.residual**2
        pose[LOG_SIZE] += p.growth * misfit * self._freedom
        pull = p.upright_pull * (misfit + (1 - max(codes.first_fit, 0)) ** 4)
        pose[ANGLE] -= pull / (1 + (spin / SLOW_TREND) ** 2) * math.sin(pose[ANGLE])
        return pose


@functools.cache
def _patterns() -> Reals:
    """Sets of Gaussian draws, each whitened and mirrored.

    With so few, chance would otherwise pass an error in position on to the size.
    """
    draws = np.random.default_rng(0).standard_normal((PATTERNS, TRIALS // 2, ANGLE + 1))
    left, _, right = np.linalg.svd(draws, full_matrices=False)
    half = left @ right * math.sqrt(TRIALS // 2)
    return np.concatenate([half, -half], axis=1)
