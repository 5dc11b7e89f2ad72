"""Bins, means, events, diffusion and workbooks."""

import csv

import numpy as np
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.project.paths import FPS, HUNDRED_TO_THE_METRE, bouncing, line, measured, track_of
from tracker import InputError
from tracker.charts import workbooks
from tracker.charts.tables import write_table
from tracker.project.exports.table import write_measured
from tracker.project.measures import Choices, Measurement, Plot, Zone, chart_of, summary_rows
from tracker.project.measures.diffusion import diffusion
from tracker.project.measures.events import event_table


def walkers(seed, count, frames, drift=0.0):
    """With a diffusion constant of 15 px² a second."""
    random = np.random.default_rng(seed)
    steps = random.normal(0, 1, (count, frames, 2)) + drift * random.normal(1, 1, (frames, 2))
    paths = steps.cumsum(axis=1) + random.normal(0, 0.2, steps.shape)
    return {str(number): track_of(path) for number, path in enumerate(paths)}


@given(size=st.floats(0.04, 5), first=st.integers(0, 30))
def test_bins_add_up_to_the_whole(size, first):
    given = {"a": bouncing(0)[0], "zones": (Zone.parse("z=0,250,999,99"),), "first": first}
    (whole,), bins = (summary_rows(measured(**given, bins_s=each), "") for each in (None, size))
    for key in ("distance_m", "time_in_z_s", "entries_z", "measured_s"):
        assert np.nansum([row[key] for row in bins]) == pytest.approx(whole[key])
    assert bins[0]["bin_start_s"] - 1e-5 <= first / FPS < bins[0]["bin_end_s"]


def test_each_bin_has_the_mean_and_spread_across_targets():
    found = measured(a=line((0, 0), (1, 0), 61), b=line((0, 0), (0, 3), 61), bins_s=1, means=True)
    rows = [
        (r["target"], r["bin_end_s"], round(r["distance_m"], 3)) for r in summary_rows(found, "")
    ]
    assert rows[:2] == [("a", 1, 0.3), ("a", 2, 0.3)]
    assert rows[-2:] == [("Mean", 2, 0.6), ("Standard deviation", 2, 0.424)]
    mean = chart_of(found, Plot("speed")).lines[-1]
    assert (mean.label, mean.y) == ("Mean", pytest.approx(0.6))
    with pytest.raises(InputError, match="shorter than"):
        summary_rows(measured(a=line((0, 0), (1, 0)), bins_s=1e-9), "")


def test_impacts_and_peaks_are_timed_between_frames():
    points, _, times = bouncing(3, kept=0.7)
    noise = np.random.default_rng(0).normal(0, 0.1, points.shape)
    rows = event_table(measured(a=points + noise), "").rows
    assert [row["event"] for row in rows[:4]] == ["impact", "peak of y"] * 2
    assert [row["time_s"] for row in rows[:3]] == pytest.approx(
        [times[0], times[:2].mean(), times[1]], abs=0.01
    )
    assert [row["restitution"] for row in rows[:4:2]] == pytest.approx([0.7, 0.7], abs=0.01)
    assert rows[0]["y_m"] == pytest.approx(-3, abs=0.005)
    assert rows[0]["vy_before_m_s"] == pytest.approx(-9.81 * times[0], rel=0.01)


def test_a_dart_starts_and_stops_and_noise_has_no_events():
    dart = np.outer(np.clip(np.arange(50) - 19, 0, 8), (30, 0))
    still = np.random.default_rng(0).normal(0, 0.3, (300, 2))
    rows = event_table(measured(a=dart, b=still, plots=(Plot("x"), Plot("vy"))), "").rows
    assert [(row["event"], row["frame"]) for row in rows] == [("start", 19), ("stop", 27)]


def test_mean_squared_displacement_is_the_mean_over_all_pairs():
    tracks = walkers(0, 1, 50)
    path = tracks["0"].held["box"][:, :2]
    path = path - np.outer(np.arange(50), (path[-1] - path[0]) / 49)
    expected = [np.square(path[lag:] - path[:-lag]).sum(axis=1).mean() for lag in range(1, 25)]
    np.testing.assert_allclose(diffusion(Measurement(tracks)).msd, np.multiply(expected, 49 / 48))


@pytest.mark.parametrize(("count", "frames", "drift"), [(1, 600, 0), (2, 300, 2), (25, 40, 2)])
def test_the_diffusion_constant_is_free_of_drift_and_within_its_margin(count, frames, drift):
    found = [diffusion(Measurement(walkers(n, count, frames, drift))).constant for n in range(20)]
    assert np.mean([each.value for each in found]) == pytest.approx(15, rel=0.06)
    assert sum(abs(each.value - 15) < each.margin < 7 for each in found) >= 17


def test_a_hop_to_another_bead_is_no_diffusion():
    tracks = walkers(1, 10, 60)
    before = diffusion(Measurement(tracks)).constant.value
    tracks["3"].held["box"][30:, 0] += 40
    found = diffusion(Measurement(tracks))
    assert (found.leaps, found.constant.value) == (1, pytest.approx(before, rel=0.03))


def test_a_workbook_has_the_csvs_cells_and_names_stay_text(tmp_path):
    names = ["=1+1", "007", "https://a.example", "<r>&</r>"]
    track = track_of(line((34.25, 9), (1, 0), 5))
    track.rows["angle"][2] = np.nan
    found = Measurement(dict.fromkeys(names, track), Choices(HUNDRED_TO_THE_METRE))
    for name in ("a.csv", "a.xlsx"):
        write_measured(tmp_path / name, found)
    header, *texts = csv.reader((tmp_path / "a.csv").read_text().splitlines())
    top, *rows = openpyxl.load_workbook(tmp_path / "a.xlsx").active.rows
    assert [cell.value for cell in top] == header
    assert [(row[2].value, row[2].data_type) for row in rows[:4]] == [(name, "s") for name in names]
    assert (rows[0][3].value, rows[8][7].value, texts[8][7]) == (29.25, None, "")
    for row, text in zip(rows, texts, strict=True):
        expected = [float(cell) if cell else None for cell in text[10:]]
        assert [cell.value for cell in row[10:]] == pytest.approx(expected, 1e-6, 1e-9)


def test_rows_beyond_a_sheets_limit_go_on_to_the_next(tmp_path, monkeypatch):
    monkeypatch.setattr(workbooks, "SHEET_ROWS", 2)
    write_table(tmp_path / "a.xlsx", ["n"], [[1], [2], [3]])
    sheets = openpyxl.load_workbook(tmp_path / "a.xlsx").worksheets
    assert [list(each.values) for each in sheets] == [[("n",), (1,), (2,)], [("n",), (3,)]]


def test_the_csv_has_whatever_is_plotted(tmp_path):
    found = measured(a=line((0, 0), (3, 4)), scale=None, plots=(Plot("radius"),), zero_frame=30)
    write_measured(tmp_path / "a.csv", found)
    row = list(csv.DictReader((tmp_path / "a.csv").read_text().splitlines()))[15]
    assert (row["speed_px_s"], row["radius_px"], row["since_zero_s"]) == ("150", "75", "-0.5")
