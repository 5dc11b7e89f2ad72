"""Each tracker's settings: frozen, self-checking, and described well enough to build a form."""

from dataclasses import dataclass, field, fields
from numbers import Integral, Real
from typing import Any

from tracker.errors import InputError
from tracker.limits import MAX_PARTICLES


def setting(default: float, low: float, high: float, explanation: str) -> Any:
    """A field whose metadata holds its inclusive range and a sentence for the user."""
    return field(default=default, metadata={"low": low, "high": high, "help": explanation})


def _particles(default: int) -> Any:
    explanation = "Hypotheses kept on each frame. More is steadier and slower."
    return setting(default, 4, MAX_PARTICLES, explanation)


def _lam(default: float) -> Any:
    explanation = "λ, the penalty on a code. Higher explains a patch with fewer templates."
    return setting(default, 0.0, 1.0, explanation)


def _gamma(default: float) -> Any:
    explanation = "γ, the l1 share of the penalty: 1 is the lasso, 0 only counts non-zeros."
    return setting(default, 0.0, 1.0, explanation)


@dataclass(frozen=True)
class Settings:
    """No settings; the base of those that have some."""

    def __post_init__(self) -> None:
        for spec in fields(self):
            value, low, high = getattr(self, spec.name), spec.metadata["low"], spec.metadata["high"]
            kind, noun = (Integral, "a whole number") if spec.type is int else (Real, "a number")
            if not (isinstance(value, kind) and low <= value <= high):
                raise InputError(
                    f"The setting {spec.name} must be {noun} from {low:g} to {high:,g}, "
                    f"not {value!r}."
                )


@dataclass(frozen=True)
class SparseSettings(Settings):
    particles: int = _particles(96)
    lam: float = _lam(0.003)
    gamma: float = _gamma(0.9)


@dataclass(frozen=True)
class PaperSettings(Settings):
    particles: int = _particles(600)
    lam: float = _lam(0.03)
    gamma: float = _gamma(0.9)


@dataclass(frozen=True)
class L1Settings(Settings):
    particles: int = _particles(600)
    lam: float = _lam(0.01)


@dataclass(frozen=True)
class IvtSettings(Settings):
    particles: int = _particles(600)


@dataclass(frozen=True)
class OmistSettings(Settings):
    particles: int = _particles(300)
