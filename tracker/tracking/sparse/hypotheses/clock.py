"""Time in typical frame intervals, so that a clip behaves alike with and without timestamps."""

from typing import NamedTuple

SHORTEST_STEP, LONGEST_STEP = 0.2, 100  # timestamps that nearly repeat must not give a huge speed
RATE = 0.1


class Clock(NamedTuple):
    time_s: float | None
    interval_s: float = 0.0  # a running mean
    step: float = 1.0  # since the frame before, in intervals
    rescale: float = 1.0  # this interval over the one before

    def at(self, time_s: float | None) -> "Clock":
        """The clock on the next frame. Time may run backwards."""
        gap_s = 0.0 if time_s is None or self.time_s is None else abs(time_s - self.time_s)
        if gap_s == 0:
            return Clock(time_s, self.interval_s)
        before_s = self.interval_s or gap_s
        interval_s = before_s + RATE * (min(gap_s, before_s / SHORTEST_STEP) - before_s)
        step = min(max(gap_s / interval_s, SHORTEST_STEP), LONGEST_STEP)
        return Clock(time_s, interval_s, step, interval_s / before_s)
