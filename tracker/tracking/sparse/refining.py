"""Settling a pose by particles around it, each weighted by the coder's objective."""

import math

import numpy as np

from tracker.tracking.particles import ANGLE, LOG_SIZE, ParticleFilter, Poses
from tracker.tracking.sparse.appearance import Appearance
from tracker.tracking.sparse.candidate import Candidate
from tracker.tracking.sparse.motion import MotionModel
from tracker.tracking.sparse.parameters import Parameters

SETTLING_FRAMES = 10  # until then, nothing is known of how fast the size changes
LEAST_TEMPERATURE = 0.005
STEADY_SPIN = 0.02  # radians a frame; a target that turns faster means it


class Refiner:
    def __init__(
        self, particles: ParticleFilter, can_turn: bool, looseness: float, parameters: Parameters
    ) -> None:
        self.particles, self._can_turn, self._parameters = particles, can_turn, parameters
        self._freedom = 1 - parameters.loose_damping * looseness

    def refine(self, chosen: Candidate, appearance: Appearance, motion: MotionModel) -> Poses:
        p, particles, lasting = self._parameters, self.particles, chosen.account.by_lasting
        settled = min(motion.sightings / SETTLING_FRAMES, 1)
        place = p.place_sigma * math.exp(chosen.pose[LOG_SIZE])
        size = p.size_sigma * (2 - settled) + p.trend_sigma * abs(motion.growth)
        angle = (p.angle_sigma + p.trend_sigma * abs(motion.spin)) * self._can_turn
        particles.surround(chosen.pose, np.array((place, place, size, p.aspect_sigma, angle)))
        objectives = appearance.objectives(chosen.view, particles.poses, chosen.account)
        values = objectives.tolist()
        spread = sum(values) / len(values) - min(values)
        particles.weigh(objectives / -max(LEAST_TEMPERATURE, p.tempering * spread))

        free = 1 - settled**2 * p.hidden_damping * min(lasting.hidden / p.most_hidden, 1)
        free *= self._freedom
        gains = p.place_gain, p.place_gain, p.size_gain * free, p.aspect_gain * free, 1.0
        pose = chosen.pose + (particles.mean() - chosen.pose) * gains
        # Priors count only as far as the templates fail to explain the patch.
        misfit = lasting.residual**2
        pose[LOG_SIZE] += p.growth * misfit * self._freedom
        unsteadiness = 1 / (1 + (motion.spin / STEADY_SPIN) ** 2)
        pull = p.upright_pull * misfit * unsteadiness
        pull += p.unlike_pull * (1 - max(chosen.account.first_fit, 0)) ** 4
        pose[ANGLE] -= pull * math.sin(pose[ANGLE])
        return pose

    def carry(self, pose: Poses) -> Poses:
        """Move the particles to `pose` with the weights that they have."""
        self.particles.poses += pose - self.particles.mean()
        return pose
