"""What the shipped network finds in rendered views."""

import math

import cv2
import numpy as np
import pytest

from tests.tracking.sparse.stage import badge, landscape, paste
from tracker.boxes import overlap
from tracker.tracking.sparse.networks import network
from tracker.tracking.sparse.networks.stored import SHIPPED

BOX = 180.0, 140.0, 40.0, 40.0
TARGET = badge()[:160]


def frame_with(*things):
    """Each thing is a picture, its centre and its width."""
    frame = landscape()
    for thing in things:
        frame, _ = paste(frame, *thing)
    return frame


def detections(frame, box=BOX, angle=0.0, first_box=BOX):
    view = network.encode(SHIPPED, frame_with((TARGET, 200, 160)), first_box)
    first = network.template(SHIPPED, view, first_box)
    return network.detect(SHIPPED, network.encode(SHIPPED, frame, box, angle), first, first)


def square(x, y, width=40):
    return x - width / 2, y - width / 2, width, width


@pytest.mark.parametrize("place", [(206, 155, 40), (200, 160, 56), (200, 160, 28), (232, 135, 40)])
def test_the_target_is_boxed_after_a_move_or_a_change_of_size(place):
    best = max(detections(frame_with((TARGET, *place))), key=lambda each: each.score)
    assert best.score > 0
    assert overlap(best.box, square(*place)) > 0.75


def test_a_loose_first_box_stays_loose():
    loose = detections(
        frame_with((TARGET, 200, 160)), square(200, 160, 48), 0, square(200, 160, 56)
    )
    tight = detections(frame_with((TARGET, 200, 160)), square(200, 160, 48))
    assert tight[0].box[2] < 46
    assert loose[0].box[2] > tight[0].box[2] + 5


def test_scenery_is_not_the_target():
    assert all(each.score < 0 for each in detections(landscape()))


def test_a_look_alike_in_the_middle_has_its_own_box_and_is_told_from_the_target():
    other = 255 - TARGET
    found = detections(frame_with((other, 196, 160), (TARGET, 238, 160)))
    view = network.encode(SHIPPED, frame_with((TARGET, 200, 160)), BOX)
    descriptor = network.describe(SHIPPED, view, BOX)

    rival, target = found[0], max(found, key=lambda each: each.score)
    assert overlap(rival.box, square(196, 160)) > 0.6
    assert overlap(target.box, square(238, 160)) > 0.7
    assert np.linalg.norm(descriptor) == pytest.approx(1)
    assert target.descriptor @ descriptor > rival.descriptor @ descriptor + 0.2


@pytest.mark.parametrize("quarters", [1, 2, 3])
def test_a_turned_view_gives_the_turned_answer(quarters):
    frame, box = frame_with((TARGET, 207, 156)), (178, 142, 44, 36)
    expected, turned = detections(frame, box)[0], frame
    boxes = [box, expected.box]
    for _ in range(quarters):
        boxes = [(y, turned.shape[1] - x - w, h, w) for x, y, w, h in boxes]
        turned = cv2.rotate(turned, cv2.ROTATE_90_COUNTERCLOCKWISE)

    found = detections(turned, boxes[0], quarters * math.pi / 2)[0]

    assert found.box == pytest.approx(boxes[1], abs=0.5)
    assert found.errors == pytest.approx(np.roll(expected.errors, -quarters), rel=0.1)
