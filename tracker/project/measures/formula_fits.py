"""A curve that is typed as a formula, such as `a*t**n + c`, and fitted without a first guess.

Every name but the variable's is a parameter. Those on which the curve depends linearly are solved
for exactly. The others are tried at values that suit the data's span, size and frequencies, and the
best few tries are refined.
"""

from dataclasses import dataclass

import numpy as np

from tracker.errors import InputError
from tracker.project.clock import Array
from tracker.project.measures.expressions import Expression, parse
from tracker.project.measures.models import CURVES, Curve, likely_turns, solver

MAX_PARAMETERS = 8
_TRIES, _REFINED, _TRIED_POINTS = 400, 8, 300


def curve_for(model: str, against: str) -> Curve:
    """A curve by its name, or from a formula in the quantity `against`."""
    if model in CURVES:
        return CURVES[model]
    expression, variables = parse(model), {"t", "time"} if against == "time" else {against}
    if not variables & set(expression.names):
        variables = {"x"}  # as in y = m*x + c, whatever is along the bottom
    free = tuple(name for name in expression.names if name not in variables)
    if len(free) == len(expression.names) or not 0 < len(free) <= MAX_PARAMETERS:
        variable = "t" if against == "time" else against
        raise InputError(
            f"A fit is one of {', '.join(CURVES)}, or a formula in {variable} with 1 to "
            f"{MAX_PARAMETERS} parameters, such as a*{variable}**n, not {model!r}."
        )
    return Formula(expression, free)


@dataclass(frozen=True)
class Formula(Curve):
    expression: Expression
    free: tuple[str, ...]
    title = "The formula"
    has_units = False

    @property
    def terms(self) -> int:
        return len(self.free)

    def names(self, unit: str, x_unit: str) -> list[tuple[str, str]]:
        return [(name, "") for name in self.free]

    def equation(self, figures: list[str], x: str) -> str:
        variables = dict.fromkeys(self.expression.names, x)
        return self.expression.with_values(variables | dict(zip(self.free, figures, strict=True)))

    def at(self, parameters: Array, x: Array) -> Array:
        names = dict.fromkeys(self.expression.names, x)
        return np.asarray(
            self.expression.value(names | dict(zip(self.free, parameters, strict=True)))
        )

    def slopes(self, parameters: Array, x: Array) -> Array:
        steps = np.diag(1e-6 * np.where(parameters, np.abs(parameters), 1e-3))
        changes = [self.at(parameters + step, x) - self.at(parameters - step, x) for step in steps]
        return np.column_stack(changes) / (2 * steps.diagonal())

    def fitted(self, x: Array, y: Array) -> Array:
        from scipy.optimize import least_squares

        random, linear = np.random.default_rng(0), self._linear()
        some = np.sort(random.permutation(len(x))[:_TRIED_POINTS])
        tries = np.zeros((_TRIES, self.terms))
        tries[:, ~linear] = random.choice(_likely_values(x, y), (_TRIES, np.count_nonzero(~linear)))
        tried = [self._solved(each, linear, x[some], y[some]) for each in np.unique(tries, axis=0)]
        starts = [values for values, _ in sorted(tried, key=lambda pair: pair[1])[:_REFINED]]
        size = y.std() or 1.0

        def misses(values: Array) -> Array:
            return np.nan_to_num((self.at(values, x) - y) / size, nan=1e6).clip(-1e6, 1e6)

        def slopes(values: Array) -> Array:
            return np.nan_to_num(self.slopes(values, x) / size).clip(-1e100, 1e100)

        found = [
            least_squares(misses, start, slopes, method="lm", x_scale="jac", max_nfev=100)
            for start in starts
        ]
        # Of equally good answers, such as a wave and its mirror image, the plainest is wanted.
        least = min(each.cost for each in found)
        best = [each.x for each in found if each.cost <= least * (1 + 1e-4) + 1e-18]
        return np.asarray(min(best, key=lambda v: (np.sum(v[linear] < 0), np.abs(v).sum())))

    def _linear(self) -> np.ndarray:
        """Which parameters the curve is linear in, all together."""
        linear, random = np.zeros(self.terms, bool), np.random.default_rng(0)
        base, step = random.uniform(0.5, 1, (2, self.terms))
        x = random.uniform(1, 2, 8)
        for place in range(self.terms):
            linear[place] = True
            low, middle, high = (self.at(base + k * step * linear, x) for k in range(3))
            linear[place] = np.allclose(middle - low, high - middle, rtol=1e-9, atol=1e-12)
        return linear

    def _solved(self, values: Array, linear: np.ndarray, x: Array, y: Array) -> tuple[Array, float]:
        """`values` with the best linear parameters, and the squared error that is left."""
        base, ones = self.at(values, x), np.eye(self.terms)[linear]
        design = np.reshape([self.at(values + one, x) - base for one in ones], (-1, len(x))).T
        if not (np.abs(np.column_stack([design, base])) < 1e100).all():
            return values, np.inf
        weights = solver(design) @ (y - base)
        return values + weights @ ones, float(np.square(y - base - design @ weights).sum())


def _likely_values(x: Array, y: Array) -> Array:
    """Powers, phases, rates, times, frequencies, periods and sizes that the data suggest."""
    span = np.ptp(x)
    turns = np.array(likely_turns((x - x.min()) / span, y)[1:2] * 3) / span
    rates = np.array([0.3, 1, 4]) / span
    signed = np.concatenate([[0.5, 1, 2], rates, 1 / rates])
    places = [*np.quantile(x, [0.2, 0.5, 0.8]), x.min() - span / 10, x.max() + span / 10]
    waves = [*turns, *(2 * np.pi * turns), *(1 / turns)]
    return np.concatenate([signed, -signed, places, waves, [np.ptp(y), np.abs(y).max()]])
