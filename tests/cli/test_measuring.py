from dataclasses import replace
from pathlib import Path

import numpy as np
import openpyxl
import pytest

from tests.cli.test_track import column, rows_of, track  # noqa: F401
from tests.project.filming import BOX, SCALE, film
from tracker.project.measures import Zone
from tracker.project.storage import load_project, save_project
from tracker.video import open_source


@pytest.fixture
def run(track):  # noqa: F811
    return track


@pytest.fixture(scope="module")
def still(tmp_path_factory):
    return film(tmp_path_factory.mktemp("clips") / "still.mp4", others=[(100, 120), (180, 120)])


@pytest.fixture(scope="module")
def swaying(tmp_path_factory):
    return film(tmp_path_factory.mktemp("clips") / "swaying.mp4", sway=9)


def read(path):
    return rows_of(Path(path).read_text())


def test_a_measurement_from_boxes_to_figures(run, still):
    status, printed, said = run(
        *f"{still} --box a={BOX} --box b=88,108,24,24 --box c=168,108,24,24".split(),
        *f"--scale {SCALE} --mass 2kg --link a,b,c --link b,c --zone gate=70,40,40,40".split(),
        *("--fit", "a:x=line", "--fit-table", "fits.csv", "--summary", "summary.csv"),
        *("--plot", "x=x.svg", "--plot", "angle=angle.csv", "--heat-map", "heat.csv"),
        *("--video", "drawn.mp4", "--draw", "all"),
    )
    assert status == 0
    assert "camera" not in said
    first, second, _ = read("summary.csv")
    expected = {"duration_s": 1.16, "distance_m": 1.16, "mean_speed_m_s": 1, "peak_speed_m_s": 1}
    expected |= {"time_in_gate_s": 0.4, "entries_gate": 1, "mean_px_total_kg_m_s": 2}
    assert {key: float(first[key]) for key in expected} == pytest.approx(expected, rel=0.06)
    assert (first["clip"], first["target"], second["distance_m"]) == ("still.mp4", "a", "0")
    assert column(rows_of(printed), "separation_b_c_m") == pytest.approx([0.8] * 90, abs=0.01)
    assert float(read("angle.csv")[15]["angle_deg"]) == pytest.approx(90, abs=1)
    assert float(read("fits.csv")[1]["value"]) == pytest.approx(1, abs=0.01)
    slope = next(line for line in said.splitlines() if "slope" in line)
    assert slope.strip() in Path("x.svg").read_text()
    assert sum(column(read("heat.csv"), "time_s")) == pytest.approx(3 * 1.16)
    with open_source("drawn.mp4") as drawn:
        path = drawn.frame(29).image[59:62, 50:65].astype(int)
    assert (path[..., 2] - path[..., 0]).max() > 60


def test_formulas_bins_and_workbooks_from_a_pixels_size(run, still):
    status, _, said = run(
        *f"{still} --box a={BOX} --box b=88,108,24,24 --pixel-size 0.5um --mass 2g".split(),
        *("--quantity", "kinetic=m*speed^2/2", "--time-zero", 10, "--smoothing", "auto"),
        *("--bins", "0.4s", "--means", "--summary", "summary.xlsx", "-o", "track.xlsx"),
        *("--fit", "a:x=max(v*t, -1) + c,5,25", "--fit", "a:x=line", "--fit-table", "fits.xlsx"),
        *("--plot", "x=x.svg", "--title", "Drift", "--limits", ",,0,90um"),
        *("--msd", "msd.csv", "--events", "events.csv"),
    )
    assert status == 0
    sheets = (
        openpyxl.load_workbook(f"{name}.xlsx").active for name in ("track", "summary", "fits")
    )
    rows, summary, fits = (
        [dict(zip(header, row, strict=True)) for row in rest]
        for header, *rest in (sheet.values for sheet in sheets)
    )
    assert rows[20]["kinetic_J"] == pytest.approx(0.001 * 50e-6**2, rel=0.02)
    assert [row["bin_start_s"] for row in summary[:3]] == pytest.approx([-0.4, 0, 0.4])
    assert summary[-2]["mean_speed_m_s"] == pytest.approx(25e-6, rel=0.02)
    assert [row["value"] for row in fits] == pytest.approx([50e-6, 40e-6, 40e-6, 50e-6], rel=0.02)
    assert "µm/s" in said
    assert "diffusion constant" in said
    assert all(text in Path("x.svg").read_text() for text in ("Drift", "x (µm)"))
    assert float(read("msd.csv")[0]["lag_s"]) == pytest.approx(0.04)
    assert Path("events.csv").read_text().startswith("clip,target,event,frame,time_s")


def test_a_moving_camera_is_noticed_and_taken_out(run, swaying):
    _, printed, said = run(swaying, "--box", BOX, "--scale", SCALE)
    assert "--steady" in said
    shaken = rows_of(printed)
    _, printed, said = run(swaying, "--box", BOX, "--scale", SCALE, "--steady")
    rows = rows_of(printed)
    assert "camera" not in said
    assert column(rows, "x") == column(shaken, "x")
    np.testing.assert_allclose(column(rows, "vx_m_s"), 1, atol=0.1)
    assert np.ptp(column(rows, "y_m")) < np.ptp(column(shaken, "y_m")) / 10


def test_steadying_backwards_keeps_the_start_frames_axes(run, swaying):
    x, y = 40 + 4 * 20 - round(9 * np.sin(6)), 60 - round(9 * np.sin(4))
    box = f"{x - 12},{y - 12},24,24"
    printed = run(swaying, "--box", box, "--start", 20, "--end", 0, "--scale", SCALE, "--steady")[1]
    np.testing.assert_allclose(
        column(rows_of(printed), "x_m"), (x + 4 * np.arange(-20, 1)) / 100, atol=0.015
    )


def test_every_third_frame_is_steadied_and_measured(run, swaying):
    run(swaying, "--box", BOX, "--scale", SCALE, "--steady", "--step", 3, "--summary", "s.csv")
    (row,) = read("s.csv")
    assert (float(row["distance_m"]), row["gaps"]) == (pytest.approx(1.08, rel=0.02), "0")


def test_a_plane_sets_the_origin_and_both_scales(run, still):
    rows = rows_of(
        run(still, "--box", BOX, "--end", 9, "--plane", "20,100,220,100,220,0,20,0,4m,50cm")[1]
    )
    assert [float(rows[5][key]) for key in ("x_m", "y_m")] == pytest.approx([0.8, 0.2], abs=0.02)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--zone 1,2,3", "NAME=X,Y,RADIUS"),
        ("--link 1,ghost", "no target 'ghost'"),
        ("--mass 48", "kg, g"),
        ("--fit y=cubic", "line, parabola, sine"),
        ("--fit px=line", "speed"),
        ("--plot sped=a.png", "speed"),
        ("--plot speed=a.jpg", ".png"),
        ("--summary a.ods", ".csv"),
        ("--smoothing some", "auto"),
        ("--pixel-size 0.35", "um"),
        ("--quantity e=m*y", "needs a mass"),
        ("--quantity e=x.real", "cannot be read"),
        ("--fit y=2*t", "parameters"),
        ("--bins 0s", "longer than zero"),
        ("--title Fall", "--plot"),
        ("--plot y=a.png --limits 2,1,,", "lower comes first"),
        ("--range 9,2", "counts up"),
        (f"--scale {SCALE} --plane 0,9,9,9,9,0,0,0,1m,1m", "not both"),
        ("--video a.mp4 --draw arrows", "velocity"),
    ],
)
def test_a_slip_is_named_before_any_tracking(run, still, options, cause):
    status, printed, said = run(still, "--box", BOX, *options.split())
    assert (status, printed) == (1, "")
    assert cause in said


def test_a_batch_finds_its_animals_survives_a_bad_clip_and_resumes(run, tmp_path, monkeypatch):
    (tmp_path / "arena").mkdir()
    film(tmp_path / "arena/slow.mp4", step=3)
    film(tmp_path / "arena/=fast.mp4", step=6)
    (tmp_path / "arena/broken.mp4").write_text("no video")
    status, _, said = run("arena", "-o", "out", "--scale", SCALE, "--plot", "speed=speed.csv")
    assert status == 1
    assert said.endswith("Not measured: broken.mp4.\n")
    rows = read("out/summary.csv")
    assert [row["clip"] for row in rows] == ["'=fast.mp4", "slow.mp4"]
    assert column(rows, "mean_speed_m_s") == pytest.approx([1.5, 0.75], rel=0.02)
    assert len(read("out/slow.csv")) == len(read("out/slow.speed.csv")) == 30

    # A change made in the window counts, is lent to the other clip, and is not written over.
    (tmp_path / "arena/broken.mp4").unlink()
    edited = load_project(saved := tmp_path / "out/slow.sparsetrack")
    document = edited.document.with_choices(zones=(Zone.parse("gate=70,40,45,40"),))
    edited.amend(document.with_target("1", replace(document.targets[0], name="Ada")))
    save_project(edited, saved)
    before = saved.read_bytes()
    status, _, said = run("arena", "-o", "out", "--like", saved)
    assert (status, saved.read_bytes()) == (0, before)
    assert "2 of them tracked before" in said
    rows = read("out/summary.csv")
    assert [row["target"] for row in rows] == ["1", "Ada"]
    assert column(rows, "time_in_gate_s") == pytest.approx([0.3, 0.6], abs=0.05)

    status, _, said = run("arena", "-o", "out", "--end", 19)
    assert (status, saved.read_bytes()) == (0, before)
    assert column(read("out/summary.csv"), "duration_s") == pytest.approx([0.76] * 2)
