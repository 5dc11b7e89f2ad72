from itertools import combinations

import pytest
from PySide6.QtCore import QPoint, QRectF, Qt
from PySide6.QtGui import QColor
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QToolButton

from gui.panels.targets import DOUBTFUL, NAME
from gui.panels.timeline import DOUBT_COLOUR, DOUBTS_HEIGHT, DOUBTS_TOP
from gui.theme import apply_text_size
from tests.gui.person import LEFT
from tests.session import rig


@pytest.fixture
def crowd(person):
    """Twelve targets, tracked to the end. Only the first is still there when the square hides."""
    editor = person.window.current.editor
    boxes = [(30 + 12 * place, 60, 8, 8) for place in range(11)]
    editor.add_target(person.session.player.frame, *boxes)
    editor.change_targets("End", [f"Target {n}" for n in range(2, 13)], end=20)
    person.press("Shift+Space")
    person.settle()
    person.wait(lambda: person.session.overview.doubts.get("Target 1") == [rig.HIDDEN])
    person.window.current.refresh()
    return person


def click_heading(table, column):
    header = table.header()
    QTest.mouseClick(header.viewport(), LEFT, pos=QPoint(header.sectionPosition(column) + 12, 5))


def click_row(table, row, modifier=Qt.KeyboardModifier.NoModifier):
    place = table.visualRect(table.model().index(row, NAME)).center()
    QTest.mouseClick(table.viewport(), LEFT, modifier, place)


def test_many_targets_are_a_list_that_sorts_and_filters(crowd):
    targets = crowd.views.targets
    assert (targets.isVisible(), targets.row.isVisible()) == (True, False)
    for _ in range(2):
        click_heading(targets.table, NAME)
    assert targets.names() == [f"Target {n}" for n in range(12, 0, -1)]
    click_heading(targets.table, DOUBTFUL)
    assert targets.table.model().index(0, DOUBTFUL).data() == str(len(rig.HIDDEN))
    click_row(targets.table, 0)
    assert crowd.session.target.name == "Target 1"
    crowd.press("Ctrl+F")
    QTest.keyClicks(targets.filter, "ET 1")
    assert sorted(targets.names()) == ["Target 1", "Target 10", "Target 11", "Target 12"]
    assert targets.count.text() == "4 of 12 targets, 1 doubtful"
    crowd.press("F7")
    assert (targets.row.isVisible(), len(targets.names())) == (True, 12)


def test_highlighted_targets_are_classed_and_removed_together(crowd):
    targets = crowd.views.targets
    click_row(targets.table, 2)
    click_row(targets.table, 4, Qt.KeyboardModifier.ShiftModifier)
    crowd.menu("Target's Class…", "=<b>bee")
    labels = [target.label for target in crowd.session.document.targets]
    assert labels == [None] * 2 + ["=<b>bee"] * 3 + [None] * 7
    assert not crowd.session.project.backlog()
    crowd.window.current.refresh()
    targets.filter.setText("bee")
    crowd.rename("queen")
    crowd.window.current.refresh()
    assert targets.names() == ["Target 3", "Target 4", "queen"]
    targets.table.selectAll()
    crowd.menu("Remove Target")
    crowd.window.current.refresh()
    assert (len(crowd.session.document.targets), targets.names()) == (9, [])
    crowd.menu("Undo Remove Targets")
    crowd.window.current.refresh()
    assert targets.names() == ["Target 3", "Target 4", "queen"]


def test_the_timeline_shows_the_doubts_of_targets_that_are_not_selected(crowd):
    timeline, low = crowd.window.transport.timeline, DOUBTS_TOP + DOUBTS_HEIGHT - 1
    assert crowd.session.target.name == "Target 12"
    image, places = timeline.grab().toImage(), [round(timeline.x_of(n)) for n in (25, 32, 40)]
    assert [image.pixelColor(x, low) == QColor(DOUBT_COLOUR) for x in places] == [0, 1, 0]
    assert "Target 1<" in timeline.tip_at(places[1])
    QTest.mouseClick(timeline, LEFT, pos=QPoint(places[1], low))
    assert (crowd.session.target.name, crowd.session.player.position) == ("Target 1", 32)


def test_labels_cover_neither_small_targets_nor_each_other(crowd):
    picture = crowd.picture
    picture.grab()
    labels = [QRectF(*area) for area in picture.text_areas]
    boxes = [picture.viewport.rectangle(each.estimate.box) for each in picture.sightings]
    assert len(labels) >= 10
    for first, second in [*combinations(labels, 2), *((a, b) for a in labels for b in boxes)]:
        shared = first & second
        assert shared.width() * shared.height() <= 0.02 * second.width() * second.height()


def test_a_laptop_screen_holds_the_window_at_every_size_of_text(crowd, arrive):
    window, first = crowd.window, QApplication.font().pointSizeF()
    window.resize(1350, 700)
    try:
        for percent in (125, 150, 175, 175):
            crowd.press("Ctrl+]")
            crowd.rest(0.02)
            views = crowd.views
            texts = views.targets.table, views.targets.row, views.camera.text, window.advice
            assert {each.font().pointSizeF() for each in texts} == {first * percent / 100}
            for key in ("F6", "F5"):
                crowd.press(key)
                crowd.rest(0.02)
                assert (window.width(), window.height()) == (1350, 700)
            buttons = [each for each in window.toolbar.findChildren(QToolButton) if each.text()]
            assert all(button.isVisible() for button in buttons)
        apply_text_size(100)
        again = arrive()
        again.rest(0.02)
        assert again.picture.font().pointSizeF() == pytest.approx(1.75 * first)
    finally:
        apply_text_size(100)


def test_a_zoomed_picture_pans_to_the_target_that_is_chosen(crowd):
    picture = crowd.picture
    picture.zoom_by(8)
    assert picture.named_sightings() == []
    click_row(crowd.views.targets.table, 2)
    crowd.window.current.refresh()
    assert picture.named_sightings()[0].target == "Target 3"
