"""An axis whose numbers all have one form."""

import math

import pyqtgraph as pg

from gui.widgets import number

PLAIN_SIZES = 1e-4, 1e7  # outside these, numbers are written with a power of ten


class Axis(pg.AxisItem):
    def __init__(self, side: str, density: float) -> None:
        super().__init__(side)
        self.setStyle(maxTickLevel=0, maxTextLevel=0, tickLength=3)
        self.setTickDensity(density)
        self.enableAutoSIPrefix(False)

    def tickStrings(self, values: list[float], scale: float, spacing: float) -> list[str]:
        largest = max(map(abs, values), default=0) or 1
        power = 0 if PLAIN_SIZES[0] <= largest < PLAIN_SIZES[1] else math.floor(math.log10(largest))
        step = spacing / 10.0**power
        decimals = next((n for n in range(12) if abs(round(step, n) - step) < 1e-6 * step), 12)
        ending = f"e{power}" if power else ""
        return [number(value / 10.0**power, decimals) + ending for value in values]
