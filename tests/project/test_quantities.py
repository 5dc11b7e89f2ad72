from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import TypeAdapter
from scipy.ndimage import gaussian_filter1d

from tests.project.paths import FPS, circle, line, measured, track_of
from tracker import InputError
from tracker.boxes import centres
from tracker.project.calibration import Plane
from tracker.project.measures import Choices, Fitting, Plot, Zone, summary_rows
from tracker.project.measures.notices import notices
from tracker.project.measures.occupancy import occupancy
from tracker.project.measures.summary import entries
from tracker.project.units import parse_mass
from tracker.track import blank_rows
from tracker.tracking.camera import CameraPath

seeds = st.integers(0, 2**32 - 1)


def values(measurement, key, *subject):
    return measurement.series(key, *(subject or "a")).values


def test_going_round_a_circle():
    found = measured(a=circle(200, 0.25, 241), masses_kg={"a": 2.0})
    speed = 2 * 2 * np.pi * 0.25
    for key, expected in {
        "speed": speed,
        "omega": 90,
        "radius": 2,
        "momentum": 2 * speed,
        "energy": speed**2,
        "acceleration": speed**2 / 2,
    }.items():
        np.testing.assert_allclose(values(found, key), expected, rtol=0.04, err_msg=key)
    assert values(found, "theta")[-1] == pytest.approx(720)
    assert values(found, "heading")[15] == pytest.approx(135, abs=0.01)
    assert found.series("speed", "a").over().total == pytest.approx(8 * np.pi, rel=0.002)
    assert found.series("omega", "a").over(30, 60).total == pytest.approx(90)
    assert found.series("heading", "a").over(20, 40).mean % 360 == pytest.approx(180)
    assert found.series("energy", "a").label == "Kinetic energy (J)"


def test_without_a_scale_pixels_count_down_and_angles_still_turn_anticlockwise():
    found = measured(a=line((50, 90), (1, -1)), scale=None)
    assert (found.series("vy", "a").column, values(found, "vy")[9]) == (
        "vy_px_s",
        pytest.approx(-FPS),
    )
    assert values(found, "heading")[9] == pytest.approx(45)


def test_two_targets_have_a_separation_and_three_an_angle():
    found = measured(a=line((300, 0), (0, 0), 21), b=np.zeros((30, 2)), c=circle(400, 0.5, 30))
    np.testing.assert_allclose(
        values(found, "angle", "a", "b", "c")[:21], np.arange(21) * 6, atol=1e-9
    )
    assert values(found, "angle_rate", "a", "b", "c")[10] == pytest.approx(180)
    assert values(found, "separation", "a", "c")[15] == pytest.approx(5)
    assert np.isnan(values(found, "separation", "a", "c")[21:]).all()


def test_momenta_add_up():
    masses = {"a": parse_mass("500 g"), "b": parse_mass("1kg")}
    found = measured(a=line((0, 0), (4, 0)), b=line((900, 0), (-2, 1)), masses_kg=masses)
    assert found.series("px").over().peak == pytest.approx(0, abs=1e-9)
    assert found.series("py").over().mean == pytest.approx(-0.3)
    assert summary_rows(found, "clip")[0]["mean_py_total_kg_m_s"] == pytest.approx(-0.3)


@given(seed=seeds, noise=st.floats(0, 1))
def test_a_still_target_goes_nowhere(seed, noise):
    points = np.random.default_rng(seed).normal(100, noise, (600, 2))
    found = measured(a=points, scale=None)
    assert values(found, "distance")[-1] <= 0.02 * np.hypot(*np.diff(points, axis=0).T).sum()
    assert np.isnan(values(found, "heading")).mean() > 0.95


@given(seed=seeds, speed=st.floats(0.1, 10))
def test_noise_adds_nothing_to_a_journey_there_and_back(seed, speed):
    along = 200 - np.abs(np.arange(-200, 200, speed))
    points = np.outer(along, (0.6, 0.8)) + np.random.default_rng(seed).normal(
        0, 0.2, (len(along), 2)
    )
    expected = np.abs(np.diff(along)).sum()
    assert values(measured(a=points, scale=None), "distance")[-1] == pytest.approx(
        expected, rel=0.01
    )


def test_a_wagging_tail_counts_for_less_than_a_swaying_body():
    tail = track_of(line((0, 0), (0, 0.2), 600))
    tail.rows["box"][:, 2:] += gaussian_filter1d(
        np.random.default_rng(0).normal(0, 4, (600, 2)), 2, 0
    )
    found = measured(a=tail, b=centres(tail.rows["box"]), scale=None)
    wagging, swaying = (found.series("distance", name).values[-1] for name in "ab")
    assert 119 < wagging < 0.95 * swaying


def test_a_gap_is_reported_and_not_bridged():
    found = measured(a=track_of(line((0, 0), (10, 0), 61), hidden=range(21, 40)))
    speed = found.series("speed", "a").over()
    assert (speed.total, speed.mean) == pytest.approx((4, 3))
    assert speed.gaps == ((20, 40),)
    (row,) = summary_rows(found, "clip")
    assert (row["duration_s"], row["measured_s"], row["gaps"]) == pytest.approx((2, 4 / 3, 1))
    assert (row["distance_m"], row["mean_speed_m_s"], row["peak_speed_m_s"]) == pytest.approx(
        (4, 3, 3)
    )


def test_a_change_is_from_the_first_value_to_the_last_whatever_was_hidden():
    found = measured(a=track_of(line((0, 0), (10, 0), 61), hidden=range(21, 40)))
    assert found.series("x", "a").over().total == pytest.approx(6)
    turning = measured(a=track_of(circle(80, 1, 61), hidden=range(21, 40)))
    assert turning.series("heading", "a").over().total == pytest.approx(720, abs=2)


def test_doubt_that_lasts_to_the_end_is_a_gap():
    found = measured(a=track_of(line((0, 0), (10, 0)), hidden=range(20, 60)))
    assert found.series("x", "a").over().gaps == ((19, 59),)
    assert (summary_rows(found, "")[0]["gaps"], found.series("x", "a").over(0, 19).gaps) == (1, ())


@given(jumps=st.sets(st.integers(1, 59), min_size=1, max_size=6))
def test_a_corrections_jump_is_never_motion(jumps):
    points = line((0, 0), (10, 0)) + np.outer(np.arange(60) ** 2, (0, 0.1))
    for frame in jumps:
        points[frame:] += (35, -20)
    found = measured(a=track_of(points, jumps=sorted(jumps)), b=np.zeros((60, 2)))
    for key, expected in (("vx", 3), ("ax", 0), ("ay", -1.8)):
        known = values(found, key)[np.isfinite(values(found, key))]
        assert len(known) >= 54
        np.testing.assert_allclose(known, expected, atol=1e-6)
    assert found.series("separation_rate", "a", "b").over().greatest < 5
    assert found.series("vx", "a").over().mean == pytest.approx(3)
    assert values(found, "distance")[-1] <= 7.2


def test_every_fifth_frame_is_no_gap():
    track = track_of(line((0, 0), (10, 0), 61))
    for frame in range(61):
        if frame % 5:
            track.between(frame, frame + 1)[:] = blank_rows(1)
    speed = measured(a=track).series("speed", "a").over()
    assert (speed.total, speed.peak, speed.gaps) == (pytest.approx(6), pytest.approx(3), ())


def test_axes_turn_with_a_slope_and_the_origin_rides():
    slope = line((0, 0), (4, -3))
    turned = measured(a=slope, axes_deg=np.degrees(np.arctan2(3, 4)), origin=(40.0, -30.0))
    assert (values(turned, "x")[30], values(turned, "y")[30]) == pytest.approx((1, 0))
    riding = measured(a=slope + circle(50, 1, 60), b=slope, origin="b")
    np.testing.assert_allclose(values(riding, "radius"), 0.5)
    np.testing.assert_allclose(values(riding, "omega"), 360)


@given(seed=seeds)
def test_a_plane_agrees_with_opencv(seed):
    rng = np.random.default_rng(seed)
    corners = np.add([(30, 300), (430, 240), (430, 80), (30, 20)], rng.integers(-19, 19, (4, 2)))
    plane = Plane.parse(",".join([*map(str, corners.ravel()), "4m", "240 cm"]))
    sides = np.float32([(0, 0), (4, 0), (4, 2.4), (0, 2.4)])
    points = rng.uniform(50, 300, (5, 2))
    expected = cv2.perspectiveTransform(
        points[None], cv2.getPerspectiveTransform(np.float32(corners), sides)
    )
    np.testing.assert_allclose(plane.to_metres(points), expected[0], atol=1e-5)


@pytest.mark.parametrize(
    "text",
    [
        "0,9,9,0,9,9,0,0,1m,1m",
        "0,9,5,9,9,9,0,0,1m,1m",
        "0,9,9,9,9,0,0,0,1m",
        "0,9,9,9,9,0,0,0,0m,1m",
    ],
)
def test_planes_that_mean_nothing_are_refused(text):
    with pytest.raises(InputError):
        Plane.parse(text)


def test_a_target_that_the_camera_pans_past_stands_still():
    camera = CameraPath()
    for frame in range(60):
        camera.put(frame, np.array([[1, 0, 3.0 * frame], [0, 1, 0], [0, 0, 1]]))
    found = measured(camera, a=line((400, 50), (-3, 0)), steady=True, drawn_on=10)
    np.testing.assert_allclose(values(found, "x"), 3.7)
    np.testing.assert_allclose(found.to_picture((370, 50), 20), (340, 50))


@pytest.mark.parametrize(
    "text", ["z=200,0,50.5", "z=149.5,-9,101,18", "z=149.5,-9,250.5,-9,250.5,9,200,2,149.5,9"]
)
def test_time_in_a_zone_and_entries(text):
    along = np.abs(np.arange(-400, 401))
    found = measured(a=np.outer(along, (1, 0)), zones=(Zone.parse(text),))
    (row,) = summary_rows(found, "clip")
    assert (row["time_in_z_s"], row["entries_z"]) == (pytest.approx(202 / FPS), 2)


@given(seed=seeds)
def test_a_polygon_agrees_with_opencv(seed):
    rng = np.random.default_rng(seed)
    corners, points = np.float32(rng.uniform(0, 99, (6, 2))), rng.uniform(0, 99, (20, 2))
    zone = Zone("z", "polygon", tuple(map(tuple, corners.tolist())))
    expected = [cv2.pointPolygonTest(corners, point, True) for point in points.tolist()]
    np.testing.assert_allclose(zone.depth(points), expected, atol=1e-3)


def test_sitting_on_a_zones_edge_is_not_many_entries():
    points = np.random.default_rng(0).normal((100, 50), 0.3, (900, 2))
    found = measured(a=points, zones=(Zone.parse("z=0,0,100,100"),))
    assert entries(found.series("in_z", "a")) <= 1


def test_the_heat_map_holds_all_the_time_where_it_was_spent():
    found = occupancy(measured(a=[(100, 50)] * 31 + [(300, 150)] * 60), (400, 200))
    assert found.values.sum() == pytest.approx(3)
    assert found.values[:, :80].sum() == pytest.approx(1, abs=0.02)


def test_choices_survive_json_and_follow_their_targets():
    choices = Choices(
        Plane.parse("0,9,9,9,9,0,0,0,1m,1m"),
        origin="a",
        masses_kg={"a": 1.0, "b": 2.0},
        links=(("a", "b"), ("a", "c", "b")),
        zones=(Zone.parse("z=1,2,3"),),
        plots=(Plot("x", subjects=(("a",), ("c",))),),
        fits=(Fitting(("c",), "x", "sine"),),
    )
    adapter = TypeAdapter(Choices)
    assert adapter.validate_json(adapter.dump_json(choices)) == choices
    assert choices.renamed({"a": "d", "c": None}) == replace(
        choices,
        origin="d",
        masses_kg={"d": 1.0, "b": 2.0},
        links=(("d", "b"),),
        plots=(Plot("x", subjects=(("d",),)),),
        fits=(),
    )


@pytest.mark.parametrize("count", [0, 1, 2, 3])
@pytest.mark.parametrize("timed", [True, False])
def test_every_quantity_copes_with_next_to_nothing(count, timed):
    track = track_of(line((1, 1), (9, 0), count))
    if not timed:
        track.rows["time_s"] = np.nan
    found = measured(
        a=track,
        b=track_of(np.empty((0, 2))),
        c=track,
        masses_kg={"a": 1, "b": 1},
        links=(("a", "c"), ("a", "b", "c")),
        zones=(Zone.parse("z=1,2,3"),),
    )
    for subject in found.subjects:
        for series in found.all_series(*subject):
            assert len(series.values) == count
            assert series.over().gaps == ()
    distance = summary_rows(found, "clip")[0]["distance_m"]
    assert distance == pytest.approx(0.09 * (count - 1) if count > 1 else np.nan, nan_ok=True)


@given(seed=seeds, step=st.floats(1.5, 5))
def test_a_random_walk_keeps_its_length(seed, step):
    steps = np.random.default_rng(seed).normal(0, step, (400, 2))
    found = values(measured(a=steps.cumsum(axis=0), scale=None), "distance")[-1]
    assert found == pytest.approx(np.hypot(*steps[1:].T).sum(), rel=0.05)


@given(turns_per_s=st.floats(0.3, 2), hidden=st.integers(2, 60), way=st.sampled_from([1, -1]))
def test_turns_are_counted_while_the_marker_is_hidden(turns_per_s, hidden, way):
    track = track_of(circle(80, way * turns_per_s, 121), hidden=range(30, 30 + hidden))
    found = measured(a=track)
    assert values(found, "theta")[-1] == pytest.approx(way * 4 * 360 * turns_per_s)
    slope = found.fit(Fitting(("a",), "heading", "line"))["slope"]
    assert slope.value == pytest.approx(way * 360 * turns_per_s, rel=1e-3)


def test_turns_that_the_two_sides_disagree_on_are_reported():
    points = np.vstack([circle(80, 2, 60), circle(80, 0.2, 60)])
    found = measured(a=track_of(points, hidden=range(40, 80)), plots=(Plot("theta"),))
    assert "'a' before frame 80" in notices(found)[0]


@pytest.mark.parametrize("mirror", [1, -1])
@pytest.mark.parametrize(("start", "end"), [(120, 240), (184, 40)])
def test_an_angle_runs_on_through_a_straight_line(mirror, start, end):
    angles = np.linspace(start, end, 60)
    arm = 70 * np.column_stack([np.cos(np.radians(angles)), mirror * np.sin(np.radians(angles))])
    found = measured(a=line((80, 0), (0, 0)), b=np.zeros((60, 2)), c=arm)
    np.testing.assert_allclose(values(found, "angle", *"abc"), angles)
    np.testing.assert_allclose(values(found, "angle_rate", *"abc"), (end - start) / 59 * FPS)
    np.testing.assert_allclose(values(found, "inner_angle", *"abc"), 180 - abs(180 - angles))


def test_a_trip_to_a_planes_horizon_is_not_measured():
    plane = Plane.parse("40,220,280,220,180,150,140,150,4m,10m")
    rising = np.column_stack([np.full(61, 160), 120 + (np.arange(61) - 30) ** 2 / 10])
    found = measured(a=rising, b=line((20, 230), (5, 0), 61), scale=plane)
    assert np.isnan(values(found, "y")).tolist() == (rising[:, 1] < 150).tolist()
    assert np.isfinite(values(found, "y", "b")).all()  # beside the rectangle, and on the floor
    assert notices(found)[0].endswith("'a' on frames 13 to 47.")


def test_a_plot_of_rotation_says_why_it_has_a_gap():
    track = track_of(line((0, 0), (10, 0)), hidden=range(50, 60))
    track.held["angle"][30:] = np.nan
    assert notices(measured(a=track, plots=(Plot("rotation"),)))[0].endswith("'a' on 20 frames.")
    assert not notices(measured(a=track, plots=(Plot("x"),)))


def test_an_unknown_angle_leaves_the_rest_measured():
    track = track_of(line((0, 0), (10, 0)))
    track.rows["angle"] = np.where(np.arange(60) % 30 < 20, 12.0 * np.arange(60), np.nan)
    found = measured(a=track)
    assert np.isnan(values(found, "spin")).sum() == 20
    assert found.series("spin", "a").over().mean == pytest.approx(360)
    assert np.isfinite(values(found, "vx")).all()
