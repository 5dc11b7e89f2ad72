import cv2
import numpy as np
import pytest

from tracker.video.overlay import LabelledBox, draw_boxes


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
