import numpy as np
import pytest
from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QAction, QColor, QDragEnterEvent, QDropEvent, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from gui.panels.timeline import BAND_TOP, STATE_COLOURS
from tests.session import rig
from tracker import State
from tracker.charts.palette import colour_of

LEFT, PLAIN = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
LAST = rig.FRAMES - 1


def near(box):
    """To within the rounding of a mouse position."""
    return pytest.approx(box, abs=1)


def drop(person, path):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(path)])
    for kind in (QDragEnterEvent, QDropEvent):
        event = kind(QPoint(9, 99), Qt.DropAction.CopyAction, data, LEFT, PLAIN)
        QApplication.sendEvent(person.window, event)


def tick(person, tracker):
    person.press("F6")
    table = person.views.trackers.table
    row = table.visualItemRect(person.views.trackers.rows[tracker])
    QTest.mouseClick(table.viewport(), LEFT, pos=QPoint(row.left() + 10, row.center().y()))


def titles(person):
    return [title.text() for title in person.views.comparison.titles if title.isVisible()]


def test_an_empty_window_says_what_to_do_and_takes_a_dropped_video(arrive, gates, video):
    person = arrive()
    assert person.window.welcome.isVisible()
    assert not person.window.commands.play.isEnabled()
    drop(person, video)
    person.wait(lambda: person.picture.frame)
    assert not person.window.welcome.isVisible()
    assert "drag a box" in person.window.advice.text()


def test_what_cannot_be_opened_is_explained_and_the_work_stays(person, tmp_path):
    (tmp_path / "empty.mp4").touch()
    person.menu("Open Video or Project…", tmp_path / "empty.mp4", "Don't Save", "OK")
    assert person.told[-1] == f"{tmp_path / 'empty.mp4'} is empty."
    assert person.box() == near(rig.true_box(0))


def test_recent_files_are_there_next_time(person, arrive, video):
    later = arrive()
    later.window.commands.recent.aboutToShow.emit()
    (action,) = later.window.commands.recent.actions()
    action.trigger()
    assert later.session.project.clip.path == video


def test_the_box_drawn_always_belongs_to_the_frame_shown(person):
    seen = {}

    def look():
        frame = person.picture.frame
        if frame.index not in rig.HIDDEN:
            rows, columns = np.nonzero(frame.image[:, :, 0] > 140)
            seen[frame.index] = person.box(), (columns.min(), rows.min(), rig.SIDE, rig.SIDE)

    person.window.current.changed.connect(look)
    person.press("Space")
    person.settle()
    assert len(seen) > 1
    assert LAST in seen
    for drawn, square in seen.values():
        assert drawn == near(square)


def test_the_box_is_painted_on_the_square_in_its_trackers_colour(person):
    person.go_to(20)
    x, y, w, h = person.box()
    image = person.picture.grab().toImage()
    assert image.pixelColor(person.point(x + w / 2, y + h)) == QColor(colour_of("sparse"))
    assert image.pixelColor(person.point(x + 0.8 * w, y + 0.3 * h)).lightness() > 200
    assert image.pixelColor(person.point(x + 2 * w, y + 2 * h)).lightness() < 60


def test_keys_step_and_jump(person):
    for keys, frame in [
        ("Right", 1),
        ("Shift+Right", 11),
        ("Left", 10),
        ("End", LAST),
        ("Home", 0),
    ]:
        person.press(keys)
        person.settle()
        assert person.picture.frame.index == frame
    person.press("D")
    person.settle()
    assert person.picture.frame.index == rig.HIDDEN.start


def test_no_two_commands_share_a_key(arrive):
    actions = arrive().window.findChildren(QAction)
    keys = [key.toString() for action in actions for key in action.shortcuts()]
    assert len(keys) == len(set(keys)) > 30


def test_the_timeline_is_coloured_by_state_and_scrubs(person):
    person.go_to(45)
    person.wait(lambda: len(person.session.analysis.states) == 46)
    timeline = person.window.transport.timeline
    image = timeline.grab().toImage()
    colours = [image.pixelColor(round(timeline.x_of(n)), BAND_TOP + 5) for n in (10, 31, 55)]
    assert colours[:2] == [QColor(STATE_COLOURS[state]) for state in (State.TRACKING, State.LOST)]
    assert colours[2] not in map(QColor, STATE_COLOURS.values())
    QTest.mouseClick(timeline, LEFT, pos=QPoint(round(timeline.x_of(17)), BAND_TOP + 5))
    person.settle()
    assert person.picture.frame.index == 17


def test_a_click_on_a_plot_goes_to_that_frame(person):
    person.go_to(10)
    canvas = person.card().canvas
    QTest.mouseClick(canvas.viewport(), LEFT, pos=person.on_plot(canvas, 42 / rig.FPS))
    person.settle()
    assert person.picture.frame.index == 42


def test_a_ticked_baseline_is_compared_with_the_main_tracker_and_then_the_truth(person, tmp_path):
    assert not person.views.side.isVisible()
    person.press("F6")
    assert person.views.trackers.table.isColumnHidden(1)
    tick(person, "ivt")
    person.go_to(20)
    person.wait(lambda: titles(person)[:1] == ["Distance from sparse (px)"])
    assert person.box("ivt") == person.box()
    truth = tmp_path / "boxes.txt"
    np.savetxt(truth, [rig.shifted(rig.true_box(n), 30, 40) for n in range(rig.FRAMES)])
    drop(person, truth)
    person.wait(lambda: titles(person) == ["Position error (px)", "Overlap (IoU)"])
    row, curves = person.views.trackers.rows["ivt"], person.views.comparison.canvases[0].curves
    # The table and the curves are renewed after the titles.
    person.wait(lambda: row.text(3) == "0.00" and len(curves) == 2)
    person.wait(lambda: np.any(curves[1].getData()[1]))
    assert not person.views.trackers.table.isColumnHidden(1)
    assert float(row.text(1)) == pytest.approx(50, abs=1)
    assert (row.text(2), row.text(3)) == ("0.0", "0.00")
    curve = curves[1]
    assert curve.opts["pen"].color() == QColor(colour_of("ivt"))
    np.testing.assert_allclose(curve.getData()[1], np.full(21, 50), atol=1)


def test_the_last_tracker_cannot_be_unticked(person):
    tick(person, "sparse")
    person.settle()
    assert person.views.trackers.rows["sparse"].checkState(0) == Qt.CheckState.Checked
    assert person.window.toast.text() == "At least one tracker must stay ticked."


def test_zoom_holds_the_point_under_the_pointer_and_panning_moves_it(person):
    at = QPointF(person.point(150, 100))
    turn = QWheelEvent(
        at, at, QPoint(), QPoint(0, 960), Qt.MouseButton.NoButton, PLAIN, Qt.ScrollPhase(0), False
    )
    QApplication.sendEvent(person.picture, turn)
    assert person.picture.viewport.zoom > 4
    assert (person.point(150, 100) - at.toPoint()).manhattanLength() <= 4
    there = person.point(160, 110)
    person.drag((150, 100), (160, 110), Qt.MouseButton.RightButton)
    assert (person.point(150, 100) - there).manhattanLength() <= 2
    person.draw((140, 90, 12, 9))
    assert person.box() == pytest.approx((140, 90, 12, 9), abs=0.2)
    person.press("Ctrl+0")
    assert person.picture.viewport.zoom == 1


def test_the_inspector_follows_the_frame_and_settings_change_and_reset(person):
    views = person.views
    person.press("F6")
    person.go_to(12)
    person.wait(lambda: (seen := views.inspector.inspection) and seen.coefficients[0] == 12)
    views.tabs.setCurrentIndex(1)
    person.enter(views.settings.fields["gamma"], "0.5")
    person.enter(views.settings.seed, 3)
    person.settle()
    assert person.session.document.settings_of("sparse").gamma == 0.5
    assert person.box() == near(rig.shifted(rig.true_box(12), 3))
    QTest.mouseClick(views.settings.reset, LEFT)
    person.settle()
    assert person.box() == near(rig.true_box(12))
    assert views.settings.seed.value() == 0


def test_the_dark_look_reaches_the_plots_and_is_remembered(person, arrive):
    person.menu("Dark")
    plots = person.views.comparison
    person.wait(lambda: plots.canvases[0].backgroundBrush().color().lightness() < 60)
    assert arrive().window.commands.appearance == "Dark"
    person.menu("Light")
    person.wait(lambda: plots.canvases[0].backgroundBrush().color().lightness() > 200)


def test_it_fits_a_small_screen(person):
    smallest = person.window.minimumSizeHint()
    assert smallest.width() <= 1024
    assert smallest.height() <= 600


def test_the_demo_plays_with_the_real_trackers(arrive):
    person = arrive()
    person.window.files.begin(None)
    assert person.session.playing
    assert person.views.comparison.isVisible()
    assert person.session.document.trackers == ("sparse", "l1", "ivt")
    person.wait(lambda: person.picture.frame and person.picture.frame.index >= 20)
    person.press("Space")
    person.settle()
    for tracker in person.session.document.trackers:
        assert person.box(tracker) == pytest.approx(person.box("truth"), abs=10)
    person.wait(lambda: person.views.inspector.inspection)
    assert len(person.views.inspector.inspection.templates) == 10
    assert person.window.close()  # only watching leaves nothing to ask about


def test_a_message_in_the_status_bar_is_not_written_over_the_advice(person):
    person.window.current.done.emit("Saved.")
    assert not person.window.advice.text()
    person.window.statusBar().clearMessage()
    assert person.window.advice.text()
