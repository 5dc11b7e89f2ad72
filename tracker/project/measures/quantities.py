"""Every quantity, by its key. A new one is a line here, and then plots, fits and exports."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from tracker.project.measures.zones import Zone
from tracker.project.motion import Array


@dataclass(frozen=True)
class Quantity:
    name: str
    unit: str  # with {} for the unit of length
    values: Callable[[Any], Array]  # of a Body or an Ensemble
    rate_of: str | None = None
    is_direction: bool = False
    is_derivative: bool = True  # whether a rate is its integral's smoothed slope and nothing more


Quantities = dict[str, Quantity]

TIME: Quantities = {
    "time": Quantity("Time", "s", lambda it: it.clock.times),
    "frame": Quantity("Frame", "", lambda it: np.arange(float(len(it.clock.times)))),
}
POSITION: Quantities = {
    "x": Quantity("x", "{}", lambda it: it.position[:, 0]),
    "y": Quantity("y", "{}", lambda it: it.position[:, 1]),
}
OF_ONE: Quantities = POSITION | {
    "vx": Quantity("x velocity", "{}/s", lambda it: it.motion.velocity[:, 0], "x"),
    "vy": Quantity("y velocity", "{}/s", lambda it: it.motion.velocity[:, 1], "y"),
    "ax": Quantity("x acceleration", "{}/s²", lambda it: it.motion.acceleration[:, 0], "vx"),
    "ay": Quantity("y acceleration", "{}/s²", lambda it: it.motion.acceleration[:, 1], "vy"),
    "speed": Quantity("Speed", "{}/s", lambda it: it.speed, "distance", is_derivative=False),
    "acceleration": Quantity(
        "Acceleration", "{}/s²", lambda it: np.hypot(*it.motion.acceleration.T)
    ),
    "distance": Quantity("Distance travelled", "{}", lambda it: it.distance),
    "heading": Quantity("Heading", "°", lambda it: it.heading, is_direction=True),
    "radius": Quantity("Distance from the origin", "{}", lambda it: np.hypot(*it.position.T)),
    "theta": Quantity("Angle about the origin", "°", lambda it: it.polar_angle),
    "omega": Quantity("Angular velocity", "°/s", lambda it: it.rate(it.polar_angle), "theta"),
    "rotation": Quantity("Rotation", "°", lambda it: it.rotation),
    "spin": Quantity("Spin", "°/s", lambda it: it.rate(it.rotation), "rotation"),
}
OF_MASS: Quantities = {
    "px": Quantity("x momentum", "kg·{}/s", lambda it: it.momentum[:, 0]),
    "py": Quantity("y momentum", "kg·{}/s", lambda it: it.momentum[:, 1]),
    "momentum": Quantity("Momentum", "kg·{}/s", lambda it: np.hypot(*it.momentum.T)),
    "energy": Quantity("Kinetic energy", "kg·{}²/s²", lambda it: it.kinetic_energy),
}
OF_TWO: Quantities = {
    "separation": Quantity("Separation", "{}", lambda it: it.separation),
    "separation_rate": Quantity(
        "Rate of separation", "{}/s", lambda it: it.rate(it.separation), "separation"
    ),
}
OF_THREE: Quantities = {
    "angle": Quantity("Angle", "°", lambda it: it.angle),
    "angle_rate": Quantity("Rate of the angle", "°/s", lambda it: it.rate(it.angle), "angle"),
}


def of_zone(zone: Zone) -> Quantities:
    name = zone.name
    return {
        f"in_{name}": Quantity(
            f"In {name}", "", lambda it: it.inside(zone), f"time_in_{name}", is_derivative=False
        ),
        f"time_in_{name}": Quantity(
            f"Time in {name}", "s", lambda it: it.time_while(it.inside(zone))
        ),
    }
