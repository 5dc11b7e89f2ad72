import csv
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import curve_fit
from scipy.signal import lfilter

from tests.project.paths import FPS, bouncing, line, measured, track_of
from tracker import InputError
from tracker.project.calibration import Calibration
from tracker.project.exports.measures import fit_rows, write_heat_map, write_plot
from tracker.project.measures import Fitting, Plot, Zone, chart_of
from tracker.project.measures.expressions import parse

TIMES = np.arange(60) / FPS
TOSS = np.column_stack([200 * TIMES, 100 * (9.81 / 2 * TIMES**2 - 9 * TIMES)])


def fitted(points, quantity, model, *span, **more):
    return measured(a=points).fit(Fitting(("a",), quantity, model, *span, **more))


def test_a_parabola_matches_numpy_and_names_its_units():
    points = TOSS + np.random.default_rng(0).normal(0, 0.5, TOSS.shape)
    fit = fitted(points, "y", "parabola", 10, 50)
    square, slope, start = np.polyfit(TIMES[10:51], -points[10:51, 1] / 100, 2)
    assert [p.value for p in fit.parameters] == pytest.approx([start, slope, 2 * square])
    assert [p.unit for p in fit.parameters] == ["m", "m/s", "m/s²"]
    assert str(fit["acceleration"]).startswith("acceleration = -9.8")
    path = fitted(TOSS, "y", "parabola", against="x")
    assert path["second derivative"].value == pytest.approx(-9.81 / 4)
    assert fitted(TOSS, "vy", "line")["slope"].unit == "m/s²"


@given(turns=st.floats(0.8, 40), decay=st.floats(0, 4), phase=st.floats(-3, 3), gap=st.booleans())
def test_a_damped_sine_is_found_without_a_guess(turns, decay, phase, gap):
    share = np.arange(300) / 300
    x = 500 + 80 * np.exp(-decay * share) * np.cos(2 * np.pi * turns * share + phase)
    fit = fitted(track_of(np.column_stack([x, x]), hidden=range(100, 160 * gap)), "x", "sine")
    expected = [10 / turns, 0.8, decay / 10, np.degrees(phase), 5]
    assert [p.value for p in fit.parameters] == pytest.approx(expected, abs=1e-3)
    np.testing.assert_allclose(fit.at(share * 10), x / 100, atol=1e-4)


@pytest.mark.parametrize("memory", [0, 0.8])
@pytest.mark.parametrize(
    ("quantity", "model", "name"), [("y", "parabola", "acceleration"), ("vy", "line", "slope")]
)
def test_intervals_hold_the_truth_as_often_as_they_claim(memory, quantity, model, name):
    noise = lfilter([0.3], [1, -memory], np.random.default_rng(1).normal(size=(80, 90, 2)), axis=1)
    found = [fitted(TOSS + each[30:], quantity, model)[name] for each in noise]
    assert np.mean([abs(p.value + 9.81) <= p.margin for p in found]) >= 0.88
    assert 0.57 <= np.mean([abs(p.value + 9.81) <= p.uncertainty for p in found]) <= 0.82


def test_too_few_frames_are_refused():
    with pytest.raises(InputError, match="at least 4 frames"):
        fitted(TOSS, "y", "parabola", 5, 7)


def test_a_plot_breaks_at_gaps_and_carries_its_fits(tmp_path):
    fits = (Fitting(("a",), "y", "parabola"), Fitting(("b",), "y", "line", 500))
    found = measured(a=track_of(TOSS, hidden=range(20, 25)), b=line((0, 0), (1, 1)), fits=fits)
    chart = chart_of(found, Plot("y"))
    first, second, curve = chart.lines
    assert (chart.x_label, chart.y_label) == ("Time (s)", "y (m)")
    assert np.isnan(first.y).nonzero()[0].tolist() == [20]
    assert first.colour != second.colour
    assert curve.notes[3] == "acceleration = -9.81 m/s²"
    for suffix, start in (("png", b"\x89PNG"), ("pdf", b"%PDF"), ("svg", b"<?xml")):
        write_plot(tmp_path / f"y.{suffix}", found, Plot("y"))
        assert (tmp_path / f"y.{suffix}").read_bytes().startswith(start)
    assert "acceleration = -9.81" in (tmp_path / "y.svg").read_text()
    write_plot(tmp_path / "y.csv", found, Plot("y", "x"))
    rows = list(csv.DictReader((tmp_path / "y.csv").read_text().splitlines()))
    assert rows[-1] == {"line": "b", "frame": "59", "x_m": "0.59", "y_m": "-0.59"}
    assert fit_rows(measured(a=TOSS, fits=fits[:1]), "clip")[2]["value"] == pytest.approx(-9.81)


def test_the_heat_map_shows_its_zones(tmp_path):
    found = measured(a=line((5, 5), (1, 0.5)), zones=(Zone.parse("$centre$=40,30,9"),))
    for name in ("heat.svg", "heat.csv"):
        write_heat_map(tmp_path / name, found, np.zeros((60, 80), np.uint8))
    assert "$centre$" in (tmp_path / "heat.svg").read_text()
    cells = np.loadtxt(tmp_path / "heat.csv", delimiter=",", skiprows=1)
    assert cells[:, 2].sum() == pytest.approx(59 / FPS)


@pytest.mark.parametrize("window", [None, 7])
@pytest.mark.parametrize(("quantity", "order"), [("vx", 1), ("ax", 2), ("px", 1), ("force", 2)])
def test_smoothing_does_not_flatten_a_fitted_wave(window, quantity, order):
    rate = 2 * np.pi / 0.6
    points = np.outer(50 * np.sin(rate * TIMES), (1, 0))
    points += np.random.default_rng(0).normal(0, 0.05, points.shape)
    found = measured(a=points, smoothing=window, masses_kg={"a": 1.0}, formulas={"force": "m*ax"})
    amplitude = found.fit(Fitting(("a",), quantity, "sine"))["amplitude"]
    assert abs(amplitude.value - 0.5 * rate**order) < amplitude.margin < 0.003 * amplitude.value


def test_gravity_is_fitted_across_bounces():
    points = bouncing(1)[0] + np.random.default_rng(0).normal(0, 0.1, (66, 2))
    gravity = fitted(points, "ay", "line")["intercept"]
    assert abs(gravity.value + 9.81) < gravity.margin < 0.1


@given(rate=st.floats(0.3, 4), sign=st.sampled_from([-1, 1]), first=st.integers(0, 30))
def test_an_exponential_is_found_without_a_guess(rate, sign, first):
    fit = fitted(np.outer(20 + 3 * np.exp(sign * rate * TIMES), (1, 0)), "x", "exponential", first)
    assert [p.value for p in fit.parameters] == pytest.approx([0.03, sign * rate, 0.2], rel=1e-4)


@pytest.mark.parametrize(
    ("formula", "curve", "values"),
    [
        ("a*t^n + c", lambda t, a, n, c: a * t**n + c, (1.5, 2.4, 0.3)),
        ("a*sin(w*t + p)", lambda t, a, w, p: a * np.sin(w * t + p), (0.4, 23, 0.8)),
        ("v*tanh(g*t/v)", lambda t, v, g: v * np.tanh(g * t / v), (3, 9.8)),
        ("k/(1 + exp(-r*(t - h)))", lambda t, k, r, h: k / (1 + np.exp(r * (h - t))), (2, 7, 1.1)),
    ],
)
def test_a_formula_fits_as_scipy_does_from_the_true_values(formula, curve, values):
    x = curve(TIMES, *values) + np.random.default_rng(0).normal(0, 0.003, len(TIMES))
    fit = fitted(np.outer(x, (100, 0)), "x", formula)
    expected = curve_fit(curve, TIMES, x, values)[0]
    assert [p.value for p in fit.parameters] == pytest.approx(expected, rel=1e-4)


def test_the_equation_is_the_curve_on_the_plotted_axes():
    assert fitted(TOSS, "y", "parabola", 20).equation().endswith("9·t - 4.905·t²  (y in m, t in s)")
    fit = measured(a=TOSS, zero_frame=30).fit(Fitting(("a",), "y", "parabola", 40))
    assert (fit["intercept"].value, fit["slope"].value) == pytest.approx((9 - 4.905, 9 - 9.81))
    assert fitted(TOSS, "x", "m*x + c - 1").equation().startswith("x = 2·t + 1 - 1")


@pytest.mark.parametrize("model", ["parabola", "exponential"])
def test_the_printed_equation_gives_the_curve_when_its_values_are_uncertain(model):
    times = np.arange(120) / FPS
    x = 300 * np.exp(-0.4 * times) + np.random.default_rng(0).normal(0, 0.5, 120)
    fit = fitted(np.column_stack([x, x]), "x", model, 108)
    printed = parse(fit.equation().removeprefix("x = ").partition("  (")[0])
    assert printed.value({"t": fit.x}) == pytest.approx(fit.at(fit.x), abs=fit.residual / 4)


def test_figures_have_units_that_suit_the_scale_and_tables_stay_in_metres(tmp_path):
    fits = (Fitting(("a",), "x", "line"),)
    found = measured(a=TOSS, scale=Calibration.of_pixel(0.5e-6), fits=fits)
    plot = Plot("x", title="A <b>bead</b>", y_limits=(None, 50e-6))
    chart = chart_of(found, plot)
    assert (chart.y_label, chart.lines[0].y[30]) == ("x (µm)", pytest.approx(100))
    assert (chart.y_limits[1], chart.lines[1].notes[2]) == (pytest.approx(50), "slope = 100 µm/s")
    write_plot(tmp_path / "x.svg", found, plot)
    texts = [each.text for each in ElementTree.parse(tmp_path / "x.svg").iterfind(".//{*}text")]
    assert {"A <b>bead</b>", "50"} <= set(texts)
    assert "100" not in texts
    write_plot(tmp_path / "x.csv", found, plot)
    assert "a,30,1,0.0001\n" in (tmp_path / "x.csv").read_text()


def test_without_a_scale_up_is_still_up():
    found = measured(a=TOSS, scale=None)
    assert [chart_of(found, Plot(key)).y_down for key in ("y", "vy", "x")] == [True, True, False]
