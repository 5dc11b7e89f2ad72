"""Every quantity, by its key. A new one is a line here, and then plots, fits and exports."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from tracker.project.clock import Array
from tracker.project.measures.expressions import Expression, parse
from tracker.project.measures.formulas import STANDARD_GRAVITY, evaluate, short_unit
from tracker.project.measures.zones import Zone


@dataclass(frozen=True, eq=False)
class Quantity:
    name: str
    unit: str | Callable[[str], str]  # with {} for the unit of length, or a function of that
    values: Callable[[Any], Array]  # of a Body or an Ensemble
    order: int = 0  # of the highest derivative of the tracks that it depends on
    rate_of: str | None = None
    is_derivative: bool = True  # whether a rate is its integral's smoothed slope and nothing more
    is_direction: bool = False
    has_mass: bool = False  # so that targets' values add up to a total

    def unit_in(self, length: str) -> str:
        return self.unit(length) if callable(self.unit) else short_unit(self.unit.format(length))


Quantities = dict[str, Quantity]

TIME: Quantities = {
    "time": Quantity("Time", "s", lambda it: it.clock.times - it.method.zero_s),
    "frame": Quantity("Frame", "", lambda it: np.arange(float(len(it.clock.times)))),
}
POSITION: Quantities = {
    "x": Quantity("x", "{}", lambda it: it.position[:, 0]),
    "y": Quantity("y", "{}", lambda it: it.position[:, 1]),
}
OF_ONE: Quantities = POSITION | {
    "vx": Quantity("x velocity", "{}/s", lambda it: it.motion.velocity[:, 0], 1, "x"),
    "vy": Quantity("y velocity", "{}/s", lambda it: it.motion.velocity[:, 1], 1, "y"),
    "ax": Quantity("x acceleration", "{}/s²", lambda it: it.motion.acceleration[:, 0], 2, "vx"),
    "ay": Quantity("y acceleration", "{}/s²", lambda it: it.motion.acceleration[:, 1], 2, "vy"),
    "speed": Quantity("Speed", "{}/s", lambda it: it.speed, 1, "distance", is_derivative=False),
    "acceleration": Quantity(
        "Acceleration", "{}/s²", lambda it: np.hypot(*it.motion.acceleration.T), 2
    ),
    "distance": Quantity("Distance travelled", "{}", lambda it: it.distance),
    "heading": Quantity("Heading", "°", lambda it: it.heading, 1, is_direction=True),
    "radius": Quantity("Distance from the origin", "{}", lambda it: np.hypot(*it.position.T)),
    "theta": Quantity("Angle about the origin", "°", lambda it: it.polar_angle),
    "omega": Quantity("Angular velocity", "°/s", lambda it: it.angular_velocity, 1, "theta"),
    "rotation": Quantity("Rotation", "°", lambda it: it.rotation),
    "spin": Quantity("Spin", "°/s", lambda it: it.spin, 1, "rotation"),
}
OF_MASS: Quantities = {
    key: Quantity(name, unit, values, 1, has_mass=True)
    for key, name, unit, values in [
        ("px", "x momentum", "kg·{}/s", lambda it: it.momentum[:, 0]),
        ("py", "y momentum", "kg·{}/s", lambda it: it.momentum[:, 1]),
        ("momentum", "Momentum", "kg·{}/s", lambda it: np.hypot(*it.momentum.T)),
        ("energy", "Kinetic energy", "kg·{}²/s²", lambda it: it.kinetic_energy),
    ]
}
OF_TWO: Quantities = {
    "separation": Quantity("Separation", "{}", lambda it: it.separation),
    "separation_rate": Quantity(
        "Rate of separation", "{}/s", lambda it: it.separation_rate, 1, "separation"
    ),
}
OF_THREE: Quantities = {
    "angle": Quantity("Angle", "°", lambda it: it.angle),
    "angle_rate": Quantity("Rate of the angle", "°/s", lambda it: it.angle_rate, 1, "angle"),
    "inner_angle": Quantity("Inner angle", "°", lambda it: it.inner_angle),
}
# What a formula may name beside its subject's quantities.
_MASS = Quantity("Mass", "kg", lambda it: it.mass_kg, has_mass=True)
_GRAVITY = Quantity("Gravity", "m/s²", lambda _: np.array(STANDARD_GRAVITY))
RESERVED = frozenset({*TIME, *OF_ONE, *OF_TWO, *OF_THREE, "t", "m", "g", "pi", "msd", "lag"})


def of_zone(zone: Zone) -> Quantities:
    name = zone.name
    return {
        f"in_{name}": Quantity(
            f"In {name}", "", lambda it: it.inside(zone), 0, f"time_in_{name}", is_derivative=False
        ),
        f"time_in_{name}": Quantity(
            f"Time in {name}", "s", lambda it: it.time_while(it.inside(zone))
        ),
    }


def with_formulas(own: Quantities, formulas: Mapping[str, str], scaled: bool) -> Quantities:
    """With each formula whose names `own` has. A formula may use those before it."""
    given = {"t": TIME["time"]} | ({"g": _GRAVITY} if scaled else {})
    given |= {"m": _MASS} if "momentum" in own else {}
    found = own.copy()
    for key, text in formulas.items():
        expression, known = parse(text), found | given
        if known.keys() >= set(expression.names):
            found[key] = _of_formula(key, expression, {n: known[n] for n in expression.names})
        else:
            found.pop(key, None)
    return found


def total_of(quantity: Quantity) -> Quantity:
    def values(ensemble: Any) -> Array:
        return np.sum([quantity.values(body) for body in ensemble.bodies], axis=0)

    return Quantity(quantity.name, quantity.unit, values, quantity.order, has_mass=True)


def _of_formula(key: str, expression: Expression, parts: Quantities) -> Quantity:
    """Both results are kept, or formulas that use each other twice would double at every step."""

    @cache
    def unit(length: str) -> str:
        ones = {name: (1.0, part.unit_in(length)) for name, part in parts.items()}
        return evaluate(expression, ones)[1]

    def values(it: Any) -> Array:
        if key not in it.formula_values:
            length = it.method.axes.unit
            given = {name: (part.values(it), part.unit_in(length)) for name, part in parts.items()}
            it.formula_values[key] = np.where(it.seen, evaluate(expression, given)[0], np.nan)
        return np.asarray(it.formula_values[key])

    name = key.replace("_", " ").strip() or key
    return Quantity(
        name[0].upper() + name[1:] if len(name) > 2 else name,
        unit,
        values,
        max((part.order for part in parts.values()), default=0),
        has_mass=any(part.has_mass for part in parts.values()),
    )
