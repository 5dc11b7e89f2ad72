from pathlib import Path

import cv2
import numpy as np
import pytest

from tracker import fonts
from tracker.video.overlay import LabelledBox, _opencv_draws, draw_boxes


def test_a_box_is_drawn_in_place_and_in_colour_on_a_copy():
    grey = np.zeros((100, 200), np.uint8)
    drawn = draw_boxes(grey, [LabelledBox((50, 40, 60, 30), "мяч <b>", "#FF8000")])
    for x, y in ((50, 55), (110, 55), (80, 70)):
        assert drawn[y, x].tolist() == [0, 128, 255]
    assert not drawn[45:65, 55:105].any()
    assert drawn[25:38, 52:80].any()  # the label
    assert not grey.any()


@pytest.mark.parametrize("box", [(np.nan,) * 4, (300, 0, 5, 5), (-1e12, -1e12, 1e13, 1e13)])
def test_boxes_out_of_sight_draw_nothing(box):
    assert not draw_boxes(
        np.zeros((99, 99, 3), np.uint8), [LabelledBox(box, "", "#FFFFFF", True)]
    ).any()


def test_labels_are_drawn_with_opencv_4_too(monkeypatch):
    monkeypatch.delattr(cv2, "FontFace", raising=False)
    drawn = draw_boxes(
        np.zeros((99, 99), np.uint8), [LabelledBox((9, 40, 60, 30), "мяч", "#000080")]
    )
    assert (drawn[25:38, 9:40] > 200).all(axis=2).any()


def _label(text):
    return draw_boxes(
        np.zeros((600, 600), np.uint8), [LabelledBox((9, 40, 60, 30), text, "#000080")]
    )


def test_characters_that_the_default_font_lacks_come_from_an_installed_one(monkeypatch):
    """Two script letters stand for any such alphabet, as matplotlib brings a font with them."""
    monkeypatch.delattr(cv2, "FontFace", raising=False)
    installed = [str(Path(fonts.default_font()).with_name("STIXGeneral.ttf")), __file__]
    monkeypatch.setattr(fonts, "_installed", lambda: installed[::-1])
    assert (_label("a \U0001d49c") != _label("a \U0001d49e")).any()
    assert (_label("a \U0010fff0") == _label("a \U0010fff1")).all()  # no font has these


def test_a_character_that_no_font_has_leaves_the_others_their_fonts(monkeypatch):
    installed = [str(Path(fonts.default_font()).with_name("STIXGeneral.ttf"))]
    monkeypatch.setattr(fonts, "_installed", lambda: installed)
    assert (_label("\U0001d49c \U0010fff1") != _label("\U0001d49e \U0010fff1")).any()


@pytest.mark.skipif(not hasattr(cv2, "FontFace"), reason="needs OpenCV 5")
def test_opencvs_stand_in_is_told_from_a_letter():
    assert _opencv_draws("я")
    assert not _opencv_draws("\U0010fff1")


@pytest.mark.skipif(
    not (_opencv_draws("猫") or fonts.font_for("猫")), reason="no font here has Chinese"
)
def test_chinese_names_can_be_told_apart():
    assert (_label("猫") != _label("犬")).any()
