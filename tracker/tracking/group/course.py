"""Where a target is heading, and how far that can be trusted.

A Kalman filter with constant velocity, whose noises are measured from the target's own path: a
puck is then carried through a long crossing, and a fly hardly at all. Points are complex numbers,
and time is in frames. Both axes share one covariance.
"""

import math
from collections import deque

LAG = 3  # frames; over so many, a change of velocity stands out from the noise in the place
_WANDER = (2 * LAG**3 + LAG) / 3  # what unit accelerations add to a second difference's variance
MEMORY = 20  # frames
# In sizes: the least noise in a place and in an acceleration, and what is assumed at first.
LEAST_NOISE, LEAST_ACCELERATION = 0.005, 0.0003
FIRST_ACCELERATION, FIRST_SPEED = 0.03, 0.3
SURPRISE = 4.0  # standard deviations; a greater miss is a jolt

SHARP = 0.1  # sizes: no likelihood is narrower
BOUNCE_ODDS, STOP_ODDS = 0.3, 0.1  # beside going straight on
TOUCHING = 0.9  # sizes between centres; a box has some margin


class Course:
    def __init__(self, place: complex, size: float) -> None:
        self.place = self.last = place
        self.velocity, self.size, self.step = 0j, size, 1.0
        self._covariance = 0.0, 0.0, (FIRST_SPEED * size) ** 2  # place, both, velocity
        self._noise, self._acceleration = (
            (LEAST_NOISE * size) ** 2,
            (FIRST_ACCELERATION * size) ** 2,
        )
        self._path = deque([place], 2 * LAG + 1)
        self._bends, self._measured = [0.0, 0.0], 0

    def advance(self, step: float) -> None:
        (place, both, velocity), push = self._covariance, self._acceleration * step**2
        self._covariance = (
            place + 2 * step * both + step**2 * velocity + push * step**2 / 4,
            both + step * velocity + push * step / 2,
            velocity + push,
        )
        self.last, self.step = self.place, step
        self.place += self.velocity * step

    def see(self, seen: complex, bias: float = 0.0) -> None:
        """`bias` is how far something else in the box may have pulled it, in sizes."""
        miss, noise = seen - self.place, self._noise + (bias * self.size) ** 2
        place, both, velocity = self._covariance
        if abs(miss) ** 2 > SURPRISE**2 * (place + noise):
            jolt = abs(miss) ** 2
            place, both, velocity = place + jolt, both + jolt, velocity + 2 * jolt
        spread = place + noise
        self.place += miss * place / spread
        self.velocity += miss * both / spread
        self._covariance = (
            place * noise / spread,
            both * noise / spread,
            velocity - both**2 / spread,
        )
        if bias:
            self._path.clear()
        else:
            self._measure(seen)

    def miss(self) -> None:
        self._path.clear()

    def restart(self, place: complex) -> None:
        """The target has turned up here, with no telling how it came."""
        self.place, self.velocity = place, 0j
        self._covariance = self._noise, 0.0, (FIRST_SPEED * self.size) ** 2
        self._path.clear()

    def bounce(self, other: "Course") -> complex | None:
        """Where it would be, had the two bounced off each other since the last frame."""
        apart, closing = self.last - other.last, self.velocity - other.velocity
        reach, along = TOUCHING * (self.size + other.size) / 2, (apart * closing.conjugate()).real
        room = along**2 - abs(closing) ** 2 * (abs(apart) ** 2 - reach**2)
        if along >= 0 or room < 0 or abs(apart) < 0.7 * reach:
            return None
        when = max((-along - math.sqrt(room)) / abs(closing) ** 2, 0.0)
        if when >= self.step:
            return None
        normal = (apart + closing * when) / abs(apart + closing * when)
        return self.place - normal * (closing * normal.conjugate()).real * (self.step - when)

    def likelihood(self, seen: complex, bounces: tuple[complex, ...] = ()) -> float:
        """Its logarithm: 0 at the predicted place of a steady target. The tails are heavy."""
        sharp, spread = (SHARP * self.size) ** 2, self._covariance[0] + self._noise

        def around(place: complex) -> float:
            variance = sharp + spread + abs(place - self.place) ** 2 / 25
            return sharp / variance / (1 + abs(seen - place) ** 2 / (2 * variance)) ** 2

        bouncing = max(map(around, bounces), default=0.0)
        return math.log(
            max(around(self.place), BOUNCE_ODDS * bouncing, STOP_ODDS * around(self.last))
        )

    def _measure(self, seen: complex) -> None:
        path = self._path
        path.append(seen)
        if len(path) < 2 * LAG + 1:
            return
        self._measured += 1
        rate = 1 / min(self._measured, MEMORY)
        for index, lag in enumerate((1, LAG)):
            bend = abs(seen - 2 * path[-1 - lag] + path[-1 - 2 * lag]) ** 2 / 2
            self._bends[index] += rate * (bend - self._bends[index])
        short, long = self._bends
        self._acceleration = max(
            (long - short) / (_WANDER - 1), (LEAST_ACCELERATION * self.size) ** 2
        )
        self._noise = max((short - self._acceleration) / 6, (LEAST_NOISE * self.size) ** 2)
