"""The curves that can be fitted. Each takes its parameters, and x as it is plotted."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from decimal import Decimal

import numpy as np

from tracker.project.clock import Array
from tracker.project.units import unit_per


class Curve(ABC):
    has_units = True  # if not, its parameters are plain numbers that suit SI units

    @property
    @abstractmethod
    def title(self) -> str:
        """For the start of a sentence."""

    @property
    def terms(self) -> int:
        return len(self.names("", ""))

    @abstractmethod
    def names(self, unit: str, x_unit: str) -> list[tuple[str, str]]:
        """Each parameter's name and unit."""

    @abstractmethod
    def equation(self, figures: list[str], x: str) -> str:
        """Its right-hand side, from the parameters as they are printed."""

    @abstractmethod
    def at(self, parameters: Array, x: Array) -> Array: ...

    @abstractmethod
    def slopes(self, parameters: Array, x: Array) -> Array:
        """How the curve at each x changes with each parameter."""

    @abstractmethod
    def fitted(self, x: Array, y: Array) -> Array:
        """The least-squares parameters."""


@dataclass(frozen=True)
class Polynomial(Curve):
    """The parameters are the value and its derivatives at zero."""

    degree: int

    @property
    def title(self) -> str:
        return ("A line", "A parabola")[self.degree - 1]

    def names(self, unit: str, x_unit: str) -> list[tuple[str, str]]:
        second = "acceleration" if x_unit == "s" and "/" not in unit else "second derivative"
        names = ("intercept", "slope", second)[: self.degree + 1]
        return [(name, unit_per(unit, x_unit, power)) for power, name in enumerate(names)]

    def equation(self, figures: list[str], x: str) -> str:
        square = [f"{Decimal(each) / 2:g}·{x}²" for each in figures[2:]]
        return " + ".join([figures[0], f"{figures[1]}·{x}", *square])

    def at(self, parameters: Array, x: Array) -> Array:
        return self.slopes(parameters, x) @ parameters

    def slopes(self, parameters: Array, x: Array) -> Array:
        return np.column_stack([x**power / math.factorial(power) for power in range(self.terms)])

    def fitted(self, x: Array, y: Array) -> Array:
        return solver(self.slopes(np.empty(0), x)) @ y


class Exponential(Curve):
    """offset + amplitude · exp(rate · x), which decays if the rate is negative."""

    title = "An exponential"

    def names(self, unit: str, x_unit: str) -> list[tuple[str, str]]:
        return [("amplitude", unit), ("rate", unit_per("", x_unit)), ("offset", unit)]

    def equation(self, figures: list[str], x: str) -> str:
        amplitude, rate, offset = figures
        return f"{offset} + {amplitude}·exp({rate}·{x})"

    def at(self, parameters: Array, x: Array) -> Array:
        return parameters[0] * np.exp(parameters[1] * x) + parameters[2]

    def slopes(self, parameters: Array, x: Array) -> Array:
        growth = np.exp(parameters[1] * x)
        return np.column_stack([growth, parameters[0] * x * growth, np.ones(len(x))])

    def fitted(self, x: Array, y: Array) -> Array:
        from scipy.optimize import least_squares

        span, y_size = np.ptp(x), y.std() or 1.0

        def linear_part(rate: float) -> tuple[Array, Array]:
            """The best amplitude and offset at this rate, and what they miss by."""
            top = x.max() if rate > 0 else x.min()
            design = np.column_stack([np.exp(rate * (x - top)), np.ones(len(x))])
            weights = solver(design) @ y
            return weights * (np.exp(-rate * top), 1), (design @ weights - y) / y_size

        guesses = np.outer((-1, 1), np.geomspace(0.03, 300, 13)).ravel()
        guess = min(guesses, key=lambda growth: np.square(linear_part(growth / span)[1]).sum())
        rate = least_squares(lambda growth: linear_part(growth[0] / span)[1], [guess]).x[0] / span
        amplitude, offset = linear_part(rate)[0]
        return np.array([amplitude, rate, offset])


class DampedSine(Curve):
    """offset + amplitude · exp(−damping · x) · cos(360° · x / period + phase)"""

    title = "A sine"

    def names(self, unit: str, x_unit: str) -> list[tuple[str, str]]:
        damping = "damping", unit_per("", x_unit)
        return [("period", x_unit), ("amplitude", unit), damping, ("phase", "°"), ("offset", unit)]

    def equation(self, figures: list[str], x: str) -> str:
        period, amplitude, damping, phase, offset = figures
        return f"{offset} + {amplitude}·exp(-{damping}·{x})·cos(360°·{x}/{period} + {phase}°)"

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

        guesses = [np.array([turns, decay]) for turns in likely_turns(share, y) for decay in (0, 4)]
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


CURVES: dict[str, Curve] = {
    "line": Polynomial(1),
    "parabola": Polynomial(2),
    "sine": DampedSine(),
    "exponential": Exponential(),
}


def solver(design: Array) -> Array:
    """The matrix that takes values to their least-squares parameters, whatever their units."""
    sizes = np.linalg.norm(design, axis=0).clip(1e-300)
    return np.linalg.pinv(design / sizes) / sizes[:, None]


def likely_turns(share: Array, y: Array) -> list[float]:
    """The strongest peaks of the spectrum, as turns over the whole range. Gaps count as zero."""
    steps = np.diff(np.unique(share))
    cells = int(min(1 / np.median(steps), 16 * len(y))) + 1
    padded = 1 << (8 * cells).bit_length()
    even = np.bincount(np.rint(share * cells).astype(int), y - y.mean())
    power = np.abs(np.fft.rfft(even, padded))
    peaks = 1 + np.flatnonzero((power[1:-1] > power[:-2]) & (power[1:-1] >= power[2:]))
    strongest = peaks[np.argsort(-power[peaks])[:3]]
    return [0.5, *(strongest * cells / padded).clip(0.1).tolist()]
