"""The curves that can be fitted. Each takes its parameters, and x counted from its start."""

import math
from dataclasses import dataclass

import numpy as np

from tracker.project.motion import Array


@dataclass(frozen=True)
class Polynomial:
    """The parameters are the value and its derivatives at zero."""

    terms: int

    def at(self, parameters: Array, x: Array) -> Array:
        return self.slopes(parameters, x) @ parameters

    def slopes(self, _: Array, x: Array) -> Array:
        """How the curve at each x changes with each parameter."""
        return np.column_stack([x**power / math.factorial(power) for power in range(self.terms)])

    def fitted(self, x: Array, y: Array) -> Array:
        return solver(self.slopes(np.empty(0), x)) @ y


@dataclass(frozen=True)
class DampedSine:
    """offset + amplitude · exp(−damping · x) · cos(360° · x / period + phase)"""

    terms: int = 5

    def at(self, parameters: Array, x: Array) -> Array:
        return self._wave(parameters, x).real * parameters[1] + parameters[4]

    def slopes(self, parameters: Array, x: Array) -> Array:
        period, amplitude = parameters[:2]
        wave = self._wave(parameters, x)
        by_turn = -amplitude * wave.imag
        by_period, by_damping = -by_turn * 2 * np.pi * x / period**2, -amplitude * x * wave.real
        return np.column_stack(
            [by_period, wave.real, by_damping, np.radians(by_turn), np.ones(len(x))]
        )

    def fitted(self, x: Array, y: Array) -> Array:
        from scipy.optimize import least_squares

        span = np.ptp(x)
        share, y_size = (x - x.min()) / span, y.std() or 1.0

        def linear_part(shape: Array) -> tuple[Array, Array]:
            """The best weights, and what they miss by, for so many turns and so much decay."""
            wave = np.exp(-shape[1] * share + min(shape[1], 0) + 2j * np.pi * shape[0] * share)
            design = np.column_stack([wave.real, -wave.imag, np.ones(len(x))])
            weights = np.linalg.lstsq(design.T @ design, design.T @ y)[0]
            return weights, (design @ weights - y) / y_size

        guesses = [
            np.array([turns, decay]) for turns in _likely_turns(share, y) for decay in (0, 4)
        ]
        guess = min(guesses, key=lambda shape: np.square(linear_part(shape)[1]).sum())
        bounds = (0.01, -50), (np.inf, 500)
        shape = least_squares(lambda shape: linear_part(shape)[1], guess, bounds=bounds).x
        (real, imaginary, offset), (turns, decay) = linear_part(shape)[0], shape
        at_zero = complex(real, imaginary) * np.exp(
            (decay - 2j * np.pi * turns) * x.min() / span + min(decay, 0)
        )
        return np.array([span / turns, abs(at_zero), decay / span, np.angle(at_zero, True), offset])

    def _wave(self, parameters: Array, x: Array) -> np.ndarray:
        period, _, damping, phase, _ = parameters
        return np.exp(-damping * x + 1j * (2 * np.pi * x / period + np.radians(phase)))


def solver(design: Array) -> Array:
    """The matrix that takes values to their least-squares parameters, whatever their units."""
    sizes = np.linalg.norm(design, axis=0).clip(1e-300)
    return np.linalg.pinv(design / sizes) / sizes[:, None]


def _likely_turns(share: Array, y: Array) -> list[float]:
    """The strongest peaks of the spectrum, as turns over the whole range. Gaps count as zero."""
    steps = np.diff(np.unique(share))
    cells = int(min(1 / np.median(steps), 16 * len(y))) + 1
    padded = 1 << (8 * cells).bit_length()
    even = np.bincount(np.rint(share * cells).astype(int), y - y.mean())
    power = np.abs(np.fft.rfft(even, padded))
    peaks = 1 + np.flatnonzero((power[1:-1] > power[:-2]) & (power[1:-1] >= power[2:]))
    strongest = peaks[np.argsort(-power[peaks])[:3]]
    return [0.5, *(strongest * cells / padded).clip(0.1).tolist()]
