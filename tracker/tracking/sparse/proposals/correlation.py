"""A correlation filter that says where to put the particles.

It is trained to answer with a Gaussian on the target and with zero on the background around it.
Its taps cover little more than the target. ADMM alternates between the data, which is simple per
frequency, and that limit, which is simple per tap. It starts from the last answer, so one step now
and then keeps up.
"""

import numpy as np

from tracker.kernels.jit import kernel
from tracker.kernels.simd import WIDE, WIDTH, load, load_wide, spread, spread_wide, store, total
from tracker.tracking.base import Floats
from tracker.tracking.sparse.appearance.grid import Grid
from tracker.tracking.sparse.appearance.spectra import (
    CHANNELS,
    backward,
    correlate,
    forward,
    transform_at,
)
from tracker.tracking.sparse.parameters import Parameters
from tracker.tracking.sparse.proposals import regression

BAND = 0.6  # the share of frequencies kept; the label has next to nothing above it
YOUNG_SAMPLES = 5
COUPLING = 0.04  # ADMM's ρ
FIRST_VIEW_BONUS = 2  # it counts as this many views more: its box is the user's own
FIRST_STEPS = 10


class CorrelationFilter:
    def __init__(self, grid: Grid, parameters: Parameters) -> None:
        self._parameters = parameters
        rows, columns = grid.window
        down, across = round(rows * BAND / 2), round(columns * BAND / WIDTH) * WIDTH
        vertical = (np.arange(down) + 0.5) * 2 * np.pi / rows
        horizontal = (np.arange(across) + 0.5 - across / 2) * 2 * np.pi / columns
        self._frequencies = vertical, horizontal
        roughness = parameters.roughness_penalty * (vertical[:, None] ** 2 + horizontal**2)
        self._roughness = roughness.astype(np.float32)
        self._sigma = parameters.label_sigma * grid.side
        self._inverse_gain = np.float32(2 / (rows * columns))

        y, x = np.arange(rows) - (rows - 1) / 2, np.arange(columns) - (columns - 1) / 2
        tapers = np.cos(np.pi * y / (rows + 1)) ** 2, np.cos(np.pi * x / (columns + 1)) ** 2
        self.window = np.outer(*tapers).astype(np.float32)
        unit_power = tapers[0] / np.sqrt(rows * columns)
        self._from_window = transform_at(vertical, horizontal, y, x, unit_power, tapers[1])

        # The response leaves out the rim of the window, where the taper has erased the target.
        tall, wide = rows // 2 - 4, (columns - 1) // 16 * 8
        shifts = np.arange(-tall, tall + 1.0), np.arange(-wide, wide + 0.0)
        to_shifts = transform_at(vertical, horizontal, *shifts, self._inverse_gain)
        self._to_response = to_shifts.down.T.copy(), to_shifts.across.T.copy()

        half_height, half_width = grid.target_rows / 2, grid.target_columns / 2
        y, x = (
            y[abs(y) < half_height * parameters.support],
            x[abs(x) < half_width * parameters.support],
        )
        self._from_taps = transform_at(vertical, horizontal, y, x)
        from_centre = np.maximum(abs(y[:, None]) / half_height, abs(x) / half_width)
        self._is_inner = from_centre[:, :, None] < parameters.young_support

        self._taps = np.zeros((len(y), len(x), CHANNELS), np.float32)
        spectra = np.zeros((3, down, CHANNELS, 2 * across), np.float32)
        self._filter, self._dual, self._moments = spectra
        self._covariance = np.zeros((down * across // WIDTH, regression.BLOCK), np.float32)
        self._samples = 0

    def spectrum(self, features: Floats) -> Floats:
        """Remove the channels' means from `features`, in place, and transform them."""
        _centre(features, self.window)
        return forward(features, *self._from_window)

    def respond(self, spectrum: Floats) -> Floats:
        """The filter's answer at each shift; no shift is at half its shape, rounded down."""
        return correlate(self._filter, spectrum, *self._to_response)

    def scan(self, features: Floats) -> Floats:
        """The answer, on the same scale, wherever the taps fit in a map of any size."""
        return _slide(self._taps, features, self.window.size**-0.5)

    def learn(self, spectrum: Floats, columns: float, rows: float, trust: float) -> None:
        """Add a view whose target is this many cells from its centre."""
        self._samples += 1
        first, young = self._samples == 1, self._samples <= YOUNG_SAMPLES
        rate = (
            1
            if first
            else trust * max(self._parameters.filter_rate, 1 / (self._samples + FIRST_VIEW_BONUS))
        )
        label = regression.gaussian_label(*self._frequencies, self._sigma, columns, rows)
        regression.accumulate(self._covariance, self._moments, spectrum, label, np.float32(rate))
        if young or self._samples % self._parameters.train_every == 0:
            for _ in range(FIRST_STEPS if first else 1):
                self._step(young)

    def _step(self, is_young: bool) -> None:
        coupling = np.float32(COUPLING)
        fitted = (self._filter - self._dual) * coupling + self._moments
        regression.solve(self._covariance, coupling, fitted, self._roughness)
        self._dual += fitted
        change = backward(self._dual - self._filter, *self._from_taps) * self._inverse_gain
        self._taps += change
        self._taps *= coupling / (coupling + self._parameters.tap_penalty)
        if is_young:
            self._taps *= self._is_inner
        self._filter = forward(self._taps, *self._from_taps)
        self._dual -= self._filter


@kernel
def _centre(features: Floats, window: Floats) -> None:
    weights = window.reshape(-1)
    low = high = spread(0)
    weight = np.float32(0)
    for cell in range(len(weights)):
        low += load(features, 16 * cell) * weights[cell]
        high += load(features, 16 * cell + 8) * weights[cell]
        weight += weights[cell]
    low, high = low / weight, high / weight
    for at in range(0, features.size, 16):
        store(features, at, load(features, at) - low)
        store(features, at + 8, load(features, at + 8) - high)


@kernel
def _slide(taps: Floats, features: Floats, gain: float) -> Floats:
    _centre(features, np.ones(features.shape[:2], np.float32))
    stride, run = features.shape[1] * CHANNELS, taps.shape[1] * CHANNELS
    rows, columns = len(features) - len(taps) + 1, features.shape[1] - taps.shape[1] + 1
    response = np.empty((rows, columns), np.float32)
    for i in range(rows):
        for block in range(0, columns, 4):
            j = min(block, columns - 4)
            first = second = third = fourth = spread_wide(0)
            for row in range(len(taps)):
                at = (i + row) * stride + j * CHANNELS
                for k in range(0, run, WIDE):
                    tap = load_wide(taps, row * run + k)
                    first += tap * load_wide(features, at + k)
                    second += tap * load_wide(features, at + k + CHANNELS)
                    third += tap * load_wide(features, at + k + 2 * CHANNELS)
                    fourth += tap * load_wide(features, at + k + 3 * CHANNELS)
            response[i, j], response[i, j + 1] = gain * total(first), gain * total(second)
            response[i, j + 2], response[i, j + 3] = gain * total(third), gain * total(fourth)
    return response
