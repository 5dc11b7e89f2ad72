import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.project.paths import bouncing, circle, line, measured
from tracker import InputError
from tracker.project.measures import Choices, Fitting, summary_rows
from tracker.project.units import DisplayUnits, parse_duration


def test_energy_is_one_line_and_adds_up_over_the_masses():
    formulas = {"energy": "0.5*m*speed**2 + m*g*y", "height": "energy/(m*g)"}
    ball = bouncing(0)[0][:15]
    found = measured(a=ball, b=ball, masses_kg={"a": 2.0, "b": 1.0}, formulas=formulas)
    energy, expected = found.series("energy", "a"), 2 * (0.8**2 / 2 - 9.80665 * ball[0, 1] / 100)
    assert (energy.label, found.series("height", "a").unit) == ("Energy (J)", "m")
    np.testing.assert_allclose(energy.values, expected, rtol=1e-3)
    np.testing.assert_allclose(found.series("energy").values, 1.5 * energy.values)
    assert summary_rows(found, "")[0]["mean_height_m"] == pytest.approx(expected / 19.6133, 1e-3)


@pytest.mark.parametrize(
    ("formula", "value", "unit"),
    [
        ("radius*omega", np.pi, "m/s"),
        ("theta + 90", 135, "°"),
        ("omega/360", 0.25, "°/s"),
        ("sin(theta)^2", 0.5, ""),
        ("atan2(y, x)", 45, "°"),
        ("max(radius - 0.5, 0)", 1.5, "m"),
        ("sqrt(x² + y²)/t", 4, "m/s"),
        ("m*speed**2/radius", 3 * np.pi**2 / 2, "N"),
        ("m*9.81*radius + energy", 3 * 19.62 + 1.5 * np.pi**2, ""),
        ("1/radius", 0.5, "1/m"),
        ("2*pi", 2 * np.pi, ""),
        ("x/0", np.nan, "m"),
        ("9**9**9**9", np.nan, ""),
    ],
)
def test_a_formula_has_its_value_and_its_unit(formula, value, unit):
    found = measured(a=circle(200, 0.25, 40), masses_kg={"a": 3.0}, formulas={"q": formula})
    series = found.series("q", "a")
    assert (series.values[15], series.unit) == (pytest.approx(value, 1e-3, nan_ok=True), unit)


@pytest.mark.parametrize(
    "formula",
    [
        *("__import__('os')", "x.__class__", "open(x)", "x[0]", "[x]*9", "(lambda: 1)()", "'a'*9"),
        *(
            "x if y else t",
            "x < y",
            "(y := 1)",
            "sin",
            "sin(x, y)",
            "sin(x, out=y)",
            "1 << 9",
            "1j",
        ),
        *(
            "x; y",
            "x\n+y",
            "",
            "1e999",
            "9" * 301,
            "-" * 200 + "x",
            "(" * 149 + "x" + ")" * 149 + "+",
        ),
    ],
)
def test_only_arithmetic_is_accepted(formula):
    with pytest.raises(InputError):
        Choices(formulas={"q": formula})
    with pytest.raises(InputError):
        Fitting(("a",), "x", formula)


_SYMBOLS = st.sampled_from(["x", "theta", "t", "g", "0", "2", "0.5", "speed"])
_FORMULAS = st.recursive(
    _SYMBOLS,
    lambda inner: (
        st.builds("({}){}({})".format, inner, st.sampled_from([*"+-*/^"]), inner)
        | st.builds("{}({})".format, st.sampled_from(["-", "sqrt", "log", "asin", "abs"]), inner)
    ),
    max_leaves=8,
)


@given(formula=_FORMULAS)
def test_any_arithmetic_gives_a_series_that_can_be_used_again(formula):
    found = measured(a=line((5, 9), (3, 1), 8), formulas={"q": formula, "r": "q*q + q"})
    assert found.series("r", "a").shown_in(DisplayUnits("um")).values.shape == (8,)


def test_formulas_that_use_each_other_do_not_multiply_the_work():
    formulas = {"q0": "x"} | {f"q{n + 1}": f"q{n} + q{n}" for n in range(31)}
    assert measured(a=[(100, 0)], formulas=formulas).series("q31", "a").values[0] == 2**31


@pytest.mark.parametrize(
    ("formulas", "cause"),
    [
        ({"e": "m*y"}, "needs a mass"),
        ({"e": "g*y"}, "needs a scale"),
        ({"e": "sped"}, "'sped'"),
        ({"e": "f", "f": "x"}, "'f'"),
        ({"speed": "x"}, "taken"),
    ],
)
def test_a_formula_that_cannot_be_worked_out_says_why(formulas, cause):
    with pytest.raises(InputError, match=cause):
        measured(a=[(0, 0)], scale=None, formulas=formulas).check_formulas()


@pytest.mark.parametrize(
    ("pixel_m", "mass_kg", "unit", "factor", "shown"),
    [
        (2e-10, 1, "m/s²", 1e9, "nm/s²"),
        (3e-7, 1, "m²/s", 1e12, "µm²/s"),
        (3e-7, 1, "1/m", 1e-6, "1/µm"),
        (2e-4, 1, "s/(m/s)", 1e-2, "s/(cm/s)"),
        (2e-4, 0.002, "kg·m/s", 1e5, "g·cm/s"),
        (2e-3, 0.002, "J", 1e3, "mJ"),
        (2e-3, 70, "J", 1, "J"),
        (30, 1, "m", 1e-3, "km"),
    ],
)
def test_units_suit_the_scale(pixel_m, mass_kg, unit, factor, shown):
    assert DisplayUnits.suiting(pixel_m, mass_kg).of(unit) == (pytest.approx(factor), shown)


def test_durations():
    assert list(map(parse_duration, ["60s", "1,5 min", "2 hours", "45"])) == [60, 90, 7200, 45]
    with pytest.raises(InputError, match="duration"):
        parse_duration("3 m")
