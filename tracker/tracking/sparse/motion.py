"""Where the target will be next."""

import math

from tracker.tracking.particles import ANGLE, LOG_SIZE, Poses, X, Y
from tracker.tracking.sparse.parameters import Parameters

MEMORY = 0.8
TREND_RATE = 0.15
SLOW_GROWTH = 0.015  # a frame; carrying on anything slower only adds noise
SHORTEST_STEP = 0.2  # frames; timestamps that nearly repeat must not give a huge speed
COAST_FRAMES = 8  # how far ahead a velocity is believed while the target is unseen
JITTER = 0.05  # target sizes a frame; slower motion says nothing about steadiness


class MotionModel:
    """Constant velocity, trusted as far as each step has lately foretold the next.

    Points are complex numbers. Time is counted in typical frame intervals, so that a clip
    behaves alike with and without timestamps, forwards and backwards.
    """

    def __init__(self, pose: Poses, time_s: float | None, parameters: Parameters) -> None:
        self._parameters = parameters
        self.pose = pose  # as last seen
        self.velocity = 0j
        self.spin = 0.0  # radians a frame, averaged
        self.growth = 0.0  # the same for the logarithm of the size
        self.sightings = 0
        self._time_s = time_s
        self._interval_s = 0.0
        self._elapsed = 0.0  # since the target was last seen
        self._agreement = self._energy = 0.0
        self._steadiness = 0.0

    def advance(self, time_s: float | None) -> None:
        gap_s = 0.0 if time_s is None or self._time_s is None else abs(time_s - self._time_s)
        self._time_s = time_s
        if gap_s == 0:
            self._elapsed += 1
            return
        interval_s = self._interval_s or gap_s
        self._elapsed += max(gap_s / interval_s, SHORTEST_STEP)
        self._interval_s = interval_s + 0.1 * (min(gap_s, 4 * interval_s) - interval_s)
        self.velocity *= self._interval_s / interval_s

    def predict(self) -> Poses:
        ahead = (
            self.velocity
            * self._steadiness
            * self._parameters.velocity_trust
            * min(self._elapsed, COAST_FRAMES)
        )
        pose = self.pose.copy()
        pose[X] += ahead.real
        pose[Y] += ahead.imag
        pose[ANGLE] += self._parameters.trend_trust * self.spin * min(self._elapsed, COAST_FRAMES)
        pose[LOG_SIZE] += (
            self._parameters.trend_trust * self.growth**3 / (self.growth**2 + SLOW_GROWTH**2)
        )
        return pose

    def shift(self, change: Poses) -> None:
        """Amend the pose last seen, by a change that is not the target's own motion."""
        self.pose = self.pose + change

    def observe(self, pose: Poses) -> None:
        velocity = complex(pose[X] - self.pose[X], pose[Y] - self.pose[Y]) / self._elapsed
        self._agreement = MEMORY * self._agreement + (velocity * self.velocity.conjugate()).real
        self._energy = MEMORY * self._energy + abs(self.velocity) ** 2
        jitter = (JITTER * math.exp(pose[LOG_SIZE])) ** 2
        # With no history, a step that stands far out of the jitter is taken to go on.
        hope = jitter * abs(velocity) ** 2 / (abs(velocity) ** 2 + 100 * jitter)
        self._steadiness = min(max((self._agreement + hope) / (self._energy + jitter), 0), 1)
        self.spin += TREND_RATE * (
            float(pose[ANGLE] - self.pose[ANGLE]) / self._elapsed - self.spin
        )
        self.growth += TREND_RATE * (
            float(pose[LOG_SIZE] - self.pose[LOG_SIZE]) / self._elapsed - self.growth
        )
        self.sightings += 1
        self.pose, self.velocity, self._elapsed = pose, velocity, 0.0
