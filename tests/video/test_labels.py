from itertools import combinations

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from tracker.boxes import overlaps
from tracker.video.labels import leader, place_labels

PICTURE, LABEL = (400, 300), (60, 14)


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.integers(0, 999), st.integers(1, 60))
def test_labels_lie_in_the_picture_and_cover_no_small_box_or_label(seed, count):
    corners = np.random.default_rng(seed).uniform(0, 290, (count, 2))
    boxes = [(x, y, 8.0, 8.0) for x, y in corners.tolist()]
    placed = list(filter(None, place_labels(boxes, [LABEL] * count, PICTURE, boxes, 0)))
    assert len(placed) >= min(count, 10)
    assert all(0 <= x <= 400 - w and 0 <= y <= 300 - h for x, y, w, h in placed)
    assert overlaps(np.array(placed)[:, None], boxes).max() < 0.002
    assert all(overlaps(*pair) < 0.011 for pair in combinations(placed, 2))


def test_a_label_is_above_its_box_unless_something_is_there():
    box = (100.0, 100.0, 20.0, 20.0)
    (above,) = place_labels([box], [LABEL], PICTURE, [box], 1)
    assert (above, leader(box, above)) == ((100, 83, *LABEL), None)
    around = [(x, y, 6.0, 6.0) for x in range(70, 150, 10) for y in range(80, 140, 10)]
    (far,) = place_labels([box], [LABEL], PICTURE, [box, *around], 1)
    assert leader(box, far)


def test_without_room_only_the_required_labels_are_placed():
    boxes = [(x, y, 9.0, 9.0) for x in range(0, 400, 10) for y in range(0, 300, 10)]
    first, second = place_labels(boxes[500:502], [LABEL] * 2, PICTURE, boxes, 1)
    assert (first is not None, second) == (True, None)
