"""Reading amounts as people type them, and showing SI values in units that suit their size."""

import math
import re
from dataclasses import dataclass
from functools import cache
from typing import Any

from tracker.errors import InputError

METRES_IN = {
    "km": 1e3,
    "m": 1.0,
    "cm": 1e-2,
    "mm": 1e-3,
    "um": 1e-6,
    "nm": 1e-9,
    "in": 0.0254,
    "ft": 0.3048,
    "yd": 0.9144,
}
KILOGRAMS_IN = {"t": 1e3, "kg": 1.0, "g": 1e-3, "mg": 1e-6, "lb": 0.45359237, "oz": 0.028349523125}
SECONDS_IN = {"s": 1.0, "ms": 1e-3, "min": 60.0, "h": 3600.0}
_METRIC = ("km", "m", "cm", "mm", "um", "nm")
_AMOUNT = re.compile(r"([-+]?(?:\d+[.,]?\d*|\.\d+)(?:e[-+]?\d+)?)\s*([a-z]{1,20})")
_POWERS = ("", "²", "³", "⁴")
_SYMBOL = re.compile(r"(?<![^\W²³⁴])(kg|m|J|N|W)([²³⁴]?)(?![\w^])")
_LENGTHS_IN = {"J": 2, "N": 1, "W": 2}  # each also has one power of mass
_PREFIXES = dict(zip(range(-30, 10, 3), [*"qryzafpnµm", "", *"kMG"], strict=True))
_VIEW_PX = 1000  # a unit suits a scale if a picture this wide is at least one unit across
_KILOMETRES_FROM_M = 10_000  # across a narrower view, speeds read better in m/s


def parse_length(text: str) -> float:
    """Metres in a length such as `1m`, `25 cm`, `0,5 µm` or `6 feet`."""
    return _parse_amount(text, "length", METRES_IN, "m")


def parse_mass(text: str) -> float:
    """Kilograms in a mass such as `48 g`."""
    return _parse_amount(text, "mass", KILOGRAMS_IN, "kg")


def parse_duration(text: str) -> float:
    """Seconds in a duration such as `60s` or `5 min`. A bare number is seconds."""
    return _parse_amount(text + "s" * text.strip()[-1:].isdigit(), "duration", SECONDS_IN, "s")


def parse_length_unit(text: str) -> str:
    if (unit := _plain(text)) not in METRES_IN:
        raise InputError(f"A unit of length is one of {', '.join(METRES_IN)}, not {text!r}.")
    return unit


def length_text(metres: float) -> str:
    unit = _metric_unit(metres)
    return f"{metres / METRES_IN[unit]:.6g} {symbol_of(unit)}"


def symbol_of(length_unit: str) -> str:
    return length_unit.replace("um", "µm")


@cache
def registry() -> Any:
    """pint's units, with the pixel as a dimension of its own."""
    import pint  # it takes half a second

    units: Any = pint.UnitRegistry(on_redefinition="ignore")
    units.define("picture_pixel = [picture_length] = px")
    return units


@dataclass(frozen=True)
class DisplayUnits:
    """The units on screen and in figures. By default they are SI, as in every table."""

    length: str = "m"  # a key of METRES_IN
    mass_power: int = 0  # the unit of mass is 10 to this power, in kilograms

    @classmethod
    def suiting(cls, pixel_m: float, mass_kg: float, length: str | None = None) -> "DisplayUnits":
        """They depend on the scale and not on the tracks, so every plot of a clip has the same."""
        mass_power = 3 * math.floor(math.log10(mass_kg) / 3) if mass_kg < 0.01 else 0
        view_m = _VIEW_PX * pixel_m
        suited = "m" if 1 <= view_m < _KILOMETRES_FROM_M else _metric_unit(view_m)
        return cls(length or suited, max(mass_power, -24))

    def of(self, unit: str) -> tuple[float, str]:
        """What to multiply a value in the SI `unit` by, and the unit that it is then in."""
        factor = 1.0

        def shown(match: re.Match[str]) -> str:
            nonlocal factor
            size, symbol = self._size_and_symbol(match[1])
            power = _POWERS.index(match[2]) + 1
            factor *= size ** (power if _is_below(unit[: match.start()]) else -power)
            return symbol + match[2]

        text = _SYMBOL.sub(shown, unit)
        return factor, text

    def _size_and_symbol(self, symbol: str) -> tuple[float, str]:
        if symbol == "m":
            return METRES_IN[self.length], symbol_of(self.length)
        if symbol == "kg":
            return 10.0**self.mass_power, _PREFIXES[self.mass_power + 3] + "g"
        power = self.mass_power + _LENGTHS_IN[symbol] * math.log10(METRES_IN[self.length])
        power = min(max(3 * round(power / 3), min(_PREFIXES)), max(_PREFIXES))
        return 10.0**power, _PREFIXES[power] + symbol


SI = DisplayUnits()


def unit_per(unit: str, other: str, power: int = 1) -> str:
    """`unit` divided by `other`, `power` times."""
    if not other or not power:
        return unit
    if other == "s" and (timed := re.fullmatch(r"(.*)/s([²³]?)", unit)) and power < 3:
        unit, power = timed[1], min(power + _POWERS.index(timed[2]) + 1, len(_POWERS))
    if re.search("[/·²³]", other):
        return (unit or "1") + f"/({other})" * power
    return f"{unit or 1}/{other}{_POWERS[power - 1]}"


def _is_below(before: str) -> bool:
    """Whether a symbol that follows this text divides: the kg in `J/kg`, or the m in `s/(m/s)`."""
    outside, bracket, inside = re.sub(r"\([^()]*\)", "", before).partition("(")
    return (outside.endswith("/") != inside.endswith("/")) if bracket else outside.endswith("/")


def _metric_unit(metres: float) -> str:
    return next((unit for unit in _METRIC if metres >= METRES_IN[unit] * (1 - 1e-9)), "nm")


def _plain(text: str) -> str:
    return text.strip().casefold().replace("\N{GREEK SMALL LETTER MU}", "u")


def _parse_amount(text: str, kind: str, symbols: dict[str, float], base: str) -> float:
    match = _AMOUNT.fullmatch(_plain(text))
    size = match and (symbols.get(match[2]) or _size_by_name(match[2], base))
    if not (match and size):
        raise InputError(
            f"A {kind} is a number and one of the units {', '.join(symbols)}, not {text!r}."
        )
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", match[1]):
        raise InputError(f"The comma in {text!r} may mark thousands or decimals; leave it out.")
    return float(match[1].replace(",", ".")) * size


def _size_by_name(name: str, base: str) -> float | None:
    """Of a unit that is spelt out, such as `microns` or `minutes`."""
    from pint import PintError

    try:
        return float(registry().Quantity(1.0, registry().get_name(name)).m_as(base))
    except PintError:
        return None
