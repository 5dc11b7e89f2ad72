import csv

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import lfilter

from tests.project.paths import FPS, line, measured, track_of
from tracker import InputError
from tracker.project.exports.measures import fit_rows, write_heat_map, write_plot
from tracker.project.measures import Fitting, Plot, Zone, chart_of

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
    noise = lfilter([0.3], [1, -memory], np.random.default_rng(1).normal(size=(150, 90, 2)), axis=1)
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
