"""Quantities that a person defines by formula, with units that follow from their parts.

Values are SI, or pixels without a scale. A bare number takes the unit of what it is added to, so
`y - 0.5` and `theta + 90` mean what they seem to. A sum of unlike units, as when 9.81 is typed in
place of g, has its value but no unit.
"""

import ast
import operator
from collections.abc import Mapping
from functools import lru_cache, partial
from typing import Any

import numpy as np

from tracker.errors import InputError
from tracker.project.clock import Array
from tracker.project.measures.expressions import FUNCTIONS, OPERATORS, Expression, Function, parse
from tracker.project.units import registry

STANDARD_GRAVITY = 9.80665
MAX_FORMULAS = 32
MAX_NAME_LENGTH = 40
_SYMBOLS = {"kilogram": "kg", "meter": "m", "picture_pixel": "px", "degree": "°", "second": "s"}
_POWERS = {1: "", 2: "²", 3: "³", 4: "⁴"}
_NAMED = {"kg·m²/s²": "J", "kg·m/s²": "N", "kg·m²/s³": "W"}


def parse_formula(text: str) -> tuple[str, str]:
    """The name and the expression of `NAME=EXPRESSION`."""
    name, _, expression = (part.strip() for part in text.partition("="))
    if not expression:
        raise InputError(f"A quantity is NAME=FORMULA, as in potential=m*g*y, not {text[:80]!r}.")
    return name, expression


def check_formulas(formulas: Mapping[str, str]) -> None:
    if len(formulas) > MAX_FORMULAS:
        raise InputError(f"There can be {MAX_FORMULAS} formulas, not {len(formulas):,}.")
    for name, text in formulas.items():
        if not name.isidentifier() or len(name) > MAX_NAME_LENGTH:
            raise InputError(
                f"A quantity's name is one word of up to {MAX_NAME_LENGTH} letters, digits and _, "
                f"unlike {name[:80]!r}."
            )
        parse(text)


def short_unit(unit: str) -> str:
    return _NAMED.get(unit, unit)


def evaluate(expression: Expression, parts: Mapping[str, tuple[Any, str]]) -> tuple[Array, str]:
    """The values and their unit, from each name's."""
    names = {
        name: registry().Quantity(np.asarray(values, np.float64), _pint_unit(unit))
        for name, (values, unit) in parts.items()
    }
    result = _amount(expression.value(names, _OPERATORS, _FUNCTIONS))
    powers = dict(result.unit_items())
    if powers.keys() - {"degree", "second"}:  # as in radius*omega, which needs radians
        result = _in_radians(result)
    values = np.asarray(result.magnitude, np.float64)
    return np.where(np.isfinite(values), values, np.nan), _unit_text(dict(result.unit_items()))


@lru_cache(256)
def _pint_unit(unit: str) -> Any:
    unit = next((spelt for spelt, short in _NAMED.items() if short == unit), unit)
    return registry().parse_units(unit.replace("°", "degree").replace("·", "*"))


def _unit_text(powers: dict[str, float]) -> str:
    def term(name: str) -> str:
        size = abs(powers[name])
        return _SYMBOLS[name] + _POWERS.get(size, f"^{size:g}")  # type: ignore[call-overload]

    if not np.isfinite(list(powers.values())).all():
        return ""
    above = "·".join(term(name) for name in _SYMBOLS if powers.get(name, 0) > 0)
    below = [term(name) for name in _SYMBOLS if powers.get(name, 0) < 0]
    return short_unit("/".join([above or "1", *below]) if below else above)


def _amount(value: Any) -> Any:
    return value if isinstance(value, registry().Quantity) else registry().Quantity(value)


def _in_radians(amount: Any) -> Any:
    power = dict(amount.unit_items()).get("degree", 0)
    return amount * registry().Quantity(np.radians(1), "1/degree") ** power if power else amount


def _alike(function: Function, first: Any, second: Any) -> Any:
    """For a function of two values that should have one unit."""
    first, second = _amount(first), _amount(second)
    units = {each.units for each in (first, second) if each.unit_items()}
    if len(units) > 1:
        first, second = _in_radians(first), _in_radians(second)
        units = {first.units, second.units}
    unit = units.pop() if len(units) == 1 else None
    return registry().Quantity(function(first.magnitude, second.magnitude), unit)


def _power(base: Any, exponent: Any) -> Any:
    base, exponent = _amount(base), _amount(exponent).magnitude
    has_unit = np.ndim(exponent) == 0 and abs(exponent) < 100
    unit = base.units ** float(exponent) if has_unit else None
    return registry().Quantity(np.power(base.magnitude, exponent), unit)


def _of_numbers(function: Function, *amounts: Any) -> Any:
    return _amount(function(*(_in_radians(_amount(each)).magnitude for each in amounts)))


def _angle(function: Function, *amounts: Any) -> Any:
    return registry().Quantity(np.degrees(_of_numbers(function, *amounts).magnitude), "degree")


_OPERATORS: dict[type, Function] = {
    **OPERATORS,
    ast.Add: partial(_alike, operator.add),
    ast.Sub: partial(_alike, operator.sub),
    ast.Pow: _power,
}
_FUNCTIONS: dict[str, Function] = {
    **{name: partial(_of_numbers, function) for name, function in FUNCTIONS.items()},
    **{name: partial(_angle, FUNCTIONS[name]) for name in ("asin", "acos", "atan", "atan2")},
    **{name: partial(_alike, FUNCTIONS[name]) for name in ("hypot", "min", "max")},
    "sqrt": lambda amount: _power(amount, 0.5),
    "abs": lambda amount: abs(amount),
}
