"""What moves against the background draws the box, also when the camera moves."""

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.tracking.scenes import boxes_of
from tests.tracking.sparse.stage import badge, filmed, landscape, paste
from tracker.boxes import centre_errors
from tracker.tracking.particles import pose_of
from tracker.tracking.sparse.appearance.grid import Grid
from tracker.tracking.sparse.parameters import Parameters
from tracker.tracking.sparse.pixels import halved
from tracker.tracking.sparse.proposals.movement import Movement

GROUND, TARGET = landscape(), badge()


def pulls(first, second, box):
    parameters, pose = Parameters(), pose_of(box)
    grid = Grid(pose, parameters)
    crops = [grid.crop(read_only(frame), pose, grid.window) for frame in (first, second)]
    movement = Movement(grid, crops[0], pose, parameters)
    moved = movement.measure(crops[1], pose, np.full(grid.window, 0.5, np.float32), True)
    return grid, moved.amounts * moved.weight


def read_only(frame):
    frame = frame.view()
    frame.flags.writeable = False
    return frame


@settings(max_examples=20)
@given(*[st.integers(-12, 12)] * 2)
def test_a_mover_stands_out_where_it_is_and_a_pan_does_not(right, down):
    first, box = paste(GROUND, TARGET, 200, 160)
    grid, moved = pulls(
        first, np.roll(paste(GROUND, TARGET, 203, 162)[0], (down, right), (0, 1)), box
    )
    row, column = np.unravel_index(moved.argmax(), moved.shape)
    place = grid.moved(pose_of(box), column - moved.shape[1] / 2, row - len(moved) / 2)
    assert place[:2] == pytest.approx((201.5 + right, 161 + down), abs=13)
    assert pulls(first, np.roll(first, (down, right), (0, 1)), box)[1].max() < moved.max() / 2


@pytest.mark.parametrize("height", [20, 40, 55, 70, 90, 120])
def test_nothing_moves_in_a_still_picture_whatever_the_shape_of_the_box(height):
    assert pulls(GROUND, GROUND, (200, 100, 30, height))[1].max() < 0.01


def test_halving_is_opencvs_filter():
    planes = np.random.default_rng(0).uniform(0, 255, (3, 30, 46)).astype(np.float32)
    taps = np.array((1, 3, 3, 1)) / 8
    smooth = cv2.sepFilter2D(planes.mean(axis=0), -1, taps, taps, anchor=(1, 1))
    np.testing.assert_allclose(halved(planes, 3), smooth[3:-3:2, 3:-3:2], atol=1e-3)


@pytest.mark.parametrize("pan", [0, 2])
def test_a_faint_target_is_not_left_for_the_scenery_in_its_first_box(pan):
    shots = []
    for n in range(50):
        spinning = paste(GROUND, TARGET, 150 + 2 * n, 160, 32, 40 * n)[0]
        frame = cv2.addWeighted(spinning, 0.5, GROUND, 0.5, 0)
        shots.append((np.roll(frame, pan * n, 0), (130 + 2 * n, 135 + pan * n, 40, 50)))
    estimates, truth = filmed(shots, noise=1)
    assert centre_errors(boxes_of(estimates), truth)[-10:].max() < 12
