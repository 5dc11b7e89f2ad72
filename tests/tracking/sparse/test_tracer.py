"""The network that traces outlines, and what the tracker makes of it."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.tracking.scenes import boxes_of
from tests.tracking.sparse.stage import filmed, landscape
from tracker.boxes import overlap, overlaps
from tracker.tracking.particles import pose_of
from tracker.tracking.sparse.locator import Locator
from tracker.tracking.sparse.outline import box_within, edges_of
from tracker.tracking.sparse.parameters import Parameters
from tracker.tracking.sparse.tracer import Tracer

BOXES = st.tuples(*[st.floats(-50, 50)] * 2, *[st.floats(10, 40)] * 2)


def oval(half_width, half_height, x=200, colour=(30, 60, 230)):
    frame = cv2.ellipse(
        landscape().copy(), (x, 150), (half_width, half_height), 0, 0, 360, colour, -1
    )
    frame.flags.writeable = False
    return frame, (x - half_width, 150 - half_height, 2 * half_width + 1, 2 * half_height + 1)


def tracer_for(frame, box):
    locator = Locator(frame, pose_of(box), Parameters())
    locator.learn(locator.view(frame, pose_of(box)), pose_of(box), 1.0)
    return Tracer(Parameters().tracer, locator.colour_model)


@given(BOXES, BOXES)
def test_edges_give_the_box_back(box, within):
    assert box_within(within, edges_of(box, within)) == pytest.approx(box, abs=1e-9)


@pytest.mark.parametrize("shape", [(32, 19, 204), (19, 33, 197), (19, 19, 205)])
def test_it_finds_the_edges_of_a_changed_shape(shape):
    first, box = oval(25, 25)
    later, true = oval(*shape)
    assert overlap(tracer_for(first, box).trace(later, box).box, true) > 0.85 > overlap(box, true)


def test_it_is_trusted_on_an_outline_and_not_on_a_loose_box():
    frame, tight = oval(20, 20)
    worths = [
        tracer_for(frame, box).audition(frame, pose_of(box), Parameters().traced_miss).worth
        for box in (tight, (165, 115, 71, 71))
    ]
    assert worths[0] > 0.8 and worths[1] < 0.2


def test_the_box_follows_a_shape_that_keeps_changing():
    swings = np.sin(np.arange(90) / 7)
    shots = [
        oval(round(26 + 11 * s), round(26 - 11 * s), 120 + 2 * n) for n, s in enumerate(swings)
    ]
    estimates, truth = filmed(shots)
    assert overlaps(boxes_of(estimates), truth).mean() > 0.8
