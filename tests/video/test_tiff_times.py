"""The times that microscopes write into TIFF files."""

import numpy as np
import pytest
import tifffile

from tracker.video import open_source

TIMES = np.array([3.0, 3.1, 3.25, 4.0, 4.1])
STACK = np.zeros((5, 2, 16, 16), np.uint8)


def times_of(path, **options):
    with open_source(path, **options) as source:
        return [frame.time_s for frame in source.frames()]


def write_ome(path, data, axes, deltas, unit="s", **more):
    planes = {"DeltaT": np.ravel(deltas).tolist(), "DeltaTUnit": [unit] * np.size(deltas)}
    tifffile.imwrite(path, data, ome=True, metadata={"axes": axes, "Plane": planes, **more})
    return path


@pytest.mark.parametrize("axes", ["TCYX", "CTYX", "TZYX"])
def test_each_planes_own_time_comes_before_the_nominal_interval(tmp_path, axes):
    deltas = np.column_stack([TIMES, 2 * TIMES]) * 1000
    data, deltas = (STACK, deltas) if axes[0] == "T" else (STACK.swapaxes(0, 1), deltas.T)
    path = write_ome(tmp_path / "a.ome.tif", data, axes, deltas, "ms", TimeIncrement=9.0)
    assert times_of(path) == pytest.approx(TIMES - 3)
    pick = {"channel" if "C" in axes else "plane": 1}
    assert times_of(path, pick=pick) == pytest.approx(2 * (TIMES - 3))
    assert times_of(path, fps=2) == [0, 0.5, 1, 1.5, 2]


def test_times_that_stand_still_give_way_to_the_interval(tmp_path):
    path = write_ome(tmp_path / "a.ome.tif", STACK[:, 0], "TYX", 0 * TIMES, TimeIncrement=2.0)
    assert times_of(path) == [0, 2, 4, 6, 8]


def test_times_run_on_through_a_folder_of_files(tmp_path):
    for folder in ("single", "stacks"):
        (tmp_path / folder).mkdir()
    for number, time in enumerate(TIMES):
        write_ome(tmp_path / f"single/t{number}.ome.tif", STACK[0, :1], "TYX", [time])
        write_ome(tmp_path / f"stacks/t{number}.ome.tif", STACK[:3, 0], "TYX", [0, 0.5, 1])
    assert times_of(tmp_path / "single") == pytest.approx(TIMES - 3)
    assert times_of(tmp_path / "stacks") == pytest.approx(np.arange(15) / 2)


@pytest.mark.parametrize(
    ("unit", "seconds"),
    [
        *(("seconds", 1), ("Sec", 1), ("milliseconds", 1e-3), ("msec", 1e-3), ("usec", 1e-6)),
        *((r"\u00B5s", 1e-6), ("ns", 1e-9), ("Minutes", 60), ("hours", 3600), ("day", 86400)),
        ("frame", None),
    ],
)
def test_imagejs_units_as_they_are_typed(tmp_path, unit, seconds):
    stated = {"axes": "TYX", "finterval": 2.5, "tunit": unit}
    tifffile.imwrite(tmp_path / "a.tif", STACK[:, 0], imagej=True, metadata=stated)
    with open_source(tmp_path / "a.tif") as source:
        assert source.frame(2).time_s == (seconds and pytest.approx(5 * seconds))
        assert ("not a known unit" in (source.notice or "")) == (seconds is None)
