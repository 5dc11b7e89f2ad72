"""How far a piece of work has got, and how long the rest will take."""

import math
from collections import deque
from dataclasses import dataclass

RATE_OVER_S = 10.0  # the rate is that of the latest seconds, as targets come and go
FIRST_ESTIMATE_S = 1.0
SAMPLE_EVERY_S = 0.1


@dataclass(frozen=True)
class Progress:
    share: float  # from 0 to 1
    elapsed_s: float
    left_s: float | None  # None until the rate is known

    def __str__(self) -> str:
        percent = f"{math.floor(100 * self.share)}%"
        return percent if self.left_s is None else f"{percent}, {_duration(self.left_s)} left"


class ProgressMeter:
    """It is told only how much work remains, in any unit. More may be added on the way."""

    def __init__(self) -> None:
        self._samples: deque[tuple[float, float]] = deque()  # the time, and the work done by then
        self._began = self._done = self._remaining = 0.0

    def update(self, remaining: float, now: float) -> Progress | None:
        """None once nothing remains; the work after that is counted afresh."""
        samples = self._samples
        if remaining <= 0:
            samples.clear()
            return None
        if not samples:
            self._began, self._done, self._remaining = now, 0.0, remaining
        self._done += max(self._remaining - remaining, 0)
        self._remaining = remaining
        if not samples or now - samples[-1][0] >= SAMPLE_EVERY_S:
            samples.append((now, self._done))
        # A wait at the start, as for kernels to load, says nothing about the rate.
        while len(samples) > 1 and (not samples[1][1] or now - samples[1][0] > RATE_OVER_S):
            samples.popleft()
        seconds, done = now - samples[0][0], self._done - samples[0][1]
        left_s = remaining * seconds / done if done and seconds >= FIRST_ESTIMATE_S else None
        return Progress(self._done / (self._done + remaining), now - self._began, left_s)


def _duration(seconds: float) -> str:
    if seconds <= 90:
        return f"{math.ceil(seconds)} s"
    minutes = round(seconds / 60)
    return f"{minutes} min" if minutes < 60 else f"{minutes // 60} h {minutes % 60} min"
