"""The square goes 4 px right and 2 px down on each of 50 frames a second, from (28, 48)."""

import csv
import math
import weakref

import numpy as np
import openpyxl
import pytest
from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QColor
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from gui.plots.dialogs import AxesDialog
from gui.plots.points import sampled, thinned
from tests.project.filming import film
from tests.session import rig
from tracker.project.measures import Plot
from tracker.session.measurer import Wanted, measured_view

SPEED = math.hypot(4, 2) * rig.FPS


@pytest.fixture
def tracked(person):
    person.menu("Track to the End")
    person.settle()
    return person


def value(text):
    return float(text.replace("−", "-").replace(",", ""))


def figures(person, number=0, row=0):
    card = person.card(number)
    names = "now", "mean", "least", "greatest", "total", "gaps"
    return dict(zip(names, map(value, card.figures.texts()[row][1:]), strict=True))


def add_targets(person, *centres):
    """The tracker of these tests keeps each at its offset from the square."""
    for x, y in centres:
        person.press("N")
        person.draw((x - 8, y - 8, 16, 16))
    person.settle()


def colour_at(person, x, y):
    return person.picture.grab().toImage().pixelColor(person.point(x, y))


def test_a_range_has_its_figures_its_fit_and_its_figure(tracked, tmp_path):
    assert figures(tracked)["gaps"] == 1
    tracked.choose_range(5, 20)
    assert figures(tracked) == pytest.approx(
        {"now": 28, "mean": 78, "least": 48, "greatest": 108, "total": 60, "gaps": 0}, abs=0.6
    )
    tracked.pick(tracked.card().fit, "Line")
    assert "frames 5–20" in tracked.card().notes.text()
    assert "slope = 200" in " ".join(tracked.card().notes.text().split())
    tracked.answers.append(tmp_path / "x.csv")
    tracked.card().export.click()
    rows = csv.DictReader((tmp_path / "x.csv").read_text().splitlines())
    assert [int(row["frame"]) for row in rows if row["frame"]] == list(range(5, 21))
    tracked.press("Ctrl+Z")
    assert not tracked.card().notes.isVisible()
    tracked.pick(tracked.card().fit, "Line")
    tracked.choose_range(8, 15)
    assert tracked.card().notes.text().startswith("Target 1: line, frames 8–15\nx = 2")
    tracked.pick(tracked.card().fit, "Keep Fits on Their Frames")
    tracked.choose_range(5, 6)
    assert "frames 8–15" in tracked.card().notes.text()
    tracked.pick(tracked.card().fit, "Parabola")
    assert "needs at least 4 frames" in tracked.card().notes.text()


def test_the_pointer_reads_a_path_and_a_click_goes_there(tracked):
    tracked.pick(tracked.card(1).against, "x")
    canvas = tracked.card(1).canvas
    tracked.rest(0.05)
    at = tracked.on_plot(canvas, 28 + 4 * 20, 48 + 2 * 20)
    QTest.mousePress(canvas.viewport(), Qt.MouseButton.LeftButton, pos=at)
    QTest.mouseMove(canvas.viewport(), at)
    name, y, x = canvas.reading.text().splitlines()
    assert name == "Target 1, frame 20"
    assert [value(text.split(": ")[1]) for text in (x, y)] == pytest.approx([108, 88], abs=0.6)
    QTest.mouseRelease(canvas.viewport(), Qt.MouseButton.LeftButton, pos=at)
    tracked.settle()
    assert tracked.picture.frame.index == 20


def test_axes_turned_along_the_motion_take_all_of_it(tracked):
    tracked.press("Shift+X")
    tracked.drag((50, 100), (250, 200))
    tracked.pick(tracked.card().quantity, "x velocity")
    assert figures(tracked)["mean"] == pytest.approx(SPEED, rel=0.001)
    assert figures(tracked, 1)["total"] == pytest.approx(0, abs=1.5)


def test_a_plane_gives_each_side_its_scale_and_its_corners_can_be_dragged(tracked):
    tracked.press("Shift+S")
    tracked.answers += ["0 m", "2 m", "3 m"]
    for corner in ((100, 200), (300, 200), (300, 100), (100, 100)):
        tracked.click(*corner)
    tracked.choose_range(0, 25)
    moved = [figures(tracked, number)["total"] for number in (0, 1)]
    assert moved == pytest.approx([100 * 2 / 200, -50 * 3 / 100], rel=0.02)
    tracked.drag((300, 100), (280, 90))
    assert tracked.session.document.choices.scale.corners[2] == pytest.approx((280, 90), abs=1)


def test_angles_distances_and_a_riding_origin(tracked):
    tracked.press("A")
    tracked.wait(lambda: "takes 3 targets" in tracked.window.toast.text())
    add_targets(tracked, (28, 108), (68, 108))
    tracked.press("A")
    for point in ((28, 48), (28, 108), (68, 108)):
        tracked.click(*point)
    assert figures(tracked)["mean"] == pytest.approx(90, abs=1.5)
    tracked.press("Shift+A")
    tracked.drag((28, 48), (28, 108))
    assert figures(tracked)["mean"] == pytest.approx(60, abs=1)
    tracked.press("Shift+O")
    assert figures(tracked, 2)["mean"] == pytest.approx(60, abs=1)  # above the third, with y up
    setup = tracked.views.results.setup
    (angle,) = setup.drawn.findItems("Angle", Qt.MatchFlag.MatchStartsWith)
    setup.drawn.setCurrentItem(angle)
    setup.remove.click()
    assert tracked.session.document.choices.plots == (Plot("separation"), Plot("y"))


def test_masses_give_momentum_and_its_total(tracked):
    tracked.menu("Mass…", "heavy", "500 g")
    add_targets(tracked, (28, 108))
    tracked.menu("Mass…", "2 kg")
    tracked.pick(tracked.card().quantity, "x momentum")
    means = [figures(tracked, row=row)["mean"] for row in range(3)]
    assert means == pytest.approx([100, 400, 500])


def test_zones_of_each_shape_are_summed_and_the_heat_map_lies_on_the_path(tracked):
    tracked.press("Z")
    tracked.answers.append("<b>&")
    tracked.drag((50, 20), (90, 200))
    tracked.press("Shift+Z")
    tracked.answers += ["<b>&", "round"]
    tracked.drag((208, 138), (208, 159))
    tracked.press("G")
    tracked.answers.append("far")
    for corner in ((10, 150), (40, 150), (20, 220), (10, 150)):
        tracked.click(*corner)
    summary = tracked.summary()
    times = [value(summary[f"Time in {name} (s)"][0]) for name in ("<b>&", "round", "far")]
    assert times == pytest.approx([0.2, 0.18, 0])
    assert summary["Entries to round"] == ["1"]
    tracked.press("Shift+H")
    tracked.wait(lambda: colour_at(tracked, 120, 94) != colour_at(tracked, 120, 200))


def test_a_pixel_size_a_formula_and_its_fit_are_shown_in_fitting_units(tracked):
    tracked.menu("Set Pixel Size…", "0.5 µm")
    tracked.menu("New Quantity…", "twice = 2*nothing", "twice = 2*x")
    assert figures(tracked)["now"] == pytest.approx(28, abs=0.6)
    assert tracked.card().canvas.getAxis("left").labelText == "Twice (µm)"
    assert len(tracked.card().canvas.points.points()) > 20
    tracked.answers.append("v*t + c")
    tracked.pick(tracked.card().fit, "Formula…")
    assert "twice = 0.0002" in tracked.card().notes.text()
    assert value(tracked.summary()["Peak speed (µm/s)"][0]) == pytest.approx(SPEED / 2, rel=0.01)


def test_a_plot_takes_a_title_and_limits_in_the_units_on_its_axes(tracked):
    tracked.menu("Set Pixel Size…", "0.5 µm")
    card = tracked.card()

    def fill_in():
        dialog = card.findChild(AxesDialog)
        dialog.title.setText("Drift")
        for field, text in zip(dialog.limits, ("", "0,5", "10", "40"), strict=True):
            field.setText(text)
        dialog.accept()

    QTimer.singleShot(0, fill_in)
    card.axes.click()
    across, up = tracked.card().canvas.viewRange()
    assert (card.graph.chart.title, across[1], up) == ("Drift", 0.5, pytest.approx([10, 40]))


def test_the_summary_has_a_row_for_each_target_and_bin_and_sorts(tracked, tmp_path):
    add_targets(tracked, (28, 108))
    summary = tracked.views.results.summary
    assert tracked.summary()["Target"] == ["Target 1", "Target 2"]
    for _ in range(2):
        summary.sheet.horizontalHeader().sectionClicked.emit(0)
    assert [row[0] for row in summary.sheet.texts()] == ["Target 2", "Target 1"]
    summary.means.click()
    tracked.enter(summary.bins, "0.5 s")
    assert tracked.summary()["Targets"][0] == "2"
    assert tracked.summary()["To (s)"][:3] == ["0.500", "0.500", "1.000"]
    tracked.answers.append(tmp_path / "a.xlsx")
    summary.export.click()
    assert openpyxl.load_workbook(tmp_path / "a.xlsx").active["B2"].value == "Target 1"


def test_an_axis_writes_all_its_numbers_alike(tracked):
    axis = tracked.card().canvas.getAxis("left")
    assert axis.tickStrings([5e-5, 1e-4, 1.5e-4], 1, 5e-5) == ["0.00005", "0.00010", "0.00015"]
    assert axis.tickStrings([-2e-9, 0], 1, 2e-9) == ["−2e-9", "0e-9"]


def test_the_table_copies_its_range(tracked):
    tracked.choose_range(10, 12)
    results = tracked.views.results
    results.setCurrentWidget(results.table)
    tracked.wait(lambda: results.table.sheet.cells.rows == rig.FRAMES)
    tracked.press("Ctrl+C")
    rows = list(csv.DictReader(QApplication.clipboard().text().splitlines(), delimiter="\t"))
    assert [row["Frame"] for row in rows] == ["10", "11", "12"]
    assert float(rows[1]["Speed (px/s)"]) == pytest.approx(SPEED)


def test_each_target_has_its_colour_and_its_whole_path(tracked):
    add_targets(tracked, (28, 108))
    document = tracked.session.document
    first, second = map(QColor, document.colours.values())
    assert (colour_at(tracked, 28, 56), colour_at(tracked, 28, 116)) == (first, second)
    assert colour_at(tracked, 228, 208).saturation() < 30
    tracked.press("W")
    tracked.wait(lambda: colour_at(tracked, 228, 208).saturation() > 30)


def test_what_moves_is_offered_and_a_moving_camera_is_noticed(arrive, gates, video, tmp_path):
    person = arrive()
    person.open(video)
    person.menu("Find Moving Things", "Follow")
    person.settle()
    assert person.box() == pytest.approx(rig.true_box(0), abs=4)
    person.menu("Open Video or Project…", film(tmp_path / "hand.mp4", sway=9), "Don't Save")
    person.settle()
    person.draw((28, 48, 24, 24))
    person.menu("Add Plot")
    person.play_to_end()
    person.wait(person.views.camera.isVisible)
    person.views.camera.remedy.click()
    person.wait(lambda: not person.views.camera.isVisible())
    assert person.session.document.choices.steady


def test_measured_views_are_freed_without_the_collector(tracked):
    project = tracked.session.project
    found = measured_view(project, Wanted(True, ("Target 1",), "Targets", True))
    (series,) = (each for each in found.table if each.key == "speed")
    values = weakref.ref(series.values)
    del found, series
    assert values() is None


def test_thinning_keeps_a_single_spike_and_a_gap():
    frames, values = np.arange(100_000.0), np.zeros(100_000)
    values[54_321], values[10_000:20_000] = 9, np.nan
    x, kept = thinned(frames, values, 0, len(values), 200)
    assert len(kept) <= 3 * 201
    assert np.nanmax(kept) == 9
    assert 0 <= 54_321 - x[np.nanargmax(kept)] < 500
    assert np.isnan(kept[(x >= 10_000) & (x < 20_000)]).all()


def test_a_sampled_path_draws_only_steps_that_were_taken():
    turns = np.arange(100_000) / 10
    x, y = sampled(np.cos(turns), np.sin(turns), 1000)
    assert np.isfinite(y).sum() == 1000
    assert np.nanmax(np.hypot(np.diff(x), np.diff(y))) < 0.101


def test_a_crowd_is_added_in_one_step_and_only_the_selected_one_is_named(tracked):
    tracked.go_to(0)
    boxes = [(4 + 9 * place, 4, 8, 8) for place in range(15)]
    tracked.window.current.editor.add_target(tracked.session.player.frame, *boxes)
    tracked.settle()
    named = {each.target for each in tracked.picture.named_sightings()}
    assert (len(tracked.picture.main_sightings()), named) == (16, {"Target 16"})
    tracked.press("Ctrl+Z")
    tracked.settle()
    assert [each.target for each in tracked.picture.named_sightings()] == ["Target 1"]


def test_the_scale_stays_in_view_while_its_length_is_asked_for(person):
    def along_the_line():
        picture = person.picture.grab().toImage()
        return [picture.pixel(person.point(x, 100)) for x in range(60, 140)]

    before, asking = along_the_line(), []
    person.on_dialog = lambda dialog: asking.append(along_the_line())
    person.press("S", "1 m")
    person.drag((50, 100), (150, 100))
    assert asking and asking[0] != before
