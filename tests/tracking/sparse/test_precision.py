"""A rigid target is placed to a small fraction of a pixel, and a box keeps its meaning."""

import cv2
import numpy as np
import pytest

from tests.tracking.scenes import boxes_of, play
from tests.tracking.sparse.stage import badge, filmed, landscape, paste, states_of
from tracker.boxes import centre_errors, overlaps

GROUND, TARGET = landscape(), badge()


def marker(reach, texture, radii, side=28, seed=0):
    """A dark disc on a curved path, with an exact soft edge and a camera's noise."""
    rng, along = np.random.default_rng(seed), np.arange(160) + 0.5
    ground = cv2.GaussianBlur(rng.normal(size=(160, 160)), (0, 0), 3)
    ground, middle = 180 + texture * ground / ground.std(), 80 + rng.random(2)
    frames, boxes = [], []
    for index, radius in enumerate(radii):
        x, y = middle + reach * np.sin(index / np.array((17, 23)))
        outside = np.hypot(along - x, (along - y)[:, None]) - radius
        picture = 40 + (ground - 40) * np.clip(outside / 1.5 + 0.5, 0, 1)
        frames.append(cv2.convertScaleAbs(picture + rng.normal(0, 2, picture.shape)))
        boxes.append((x - side / 2, y - side / 2, side, side))
    return frames, np.array(boxes)


@pytest.mark.parametrize(
    ("reach", "texture", "most_error"), [(0, 0, 0.02), (50, 0, 0.03), (50, 14, 0.07)]
)
def test_a_marker_is_placed_to_hundredths_of_a_pixel_and_has_no_angle(reach, texture, most_error):
    frames, truth = marker(reach, texture, [12] * 150)
    estimates = play("sparse", frames, truth[0])
    assert np.sqrt(np.mean(centre_errors(boxes_of(estimates), truth) ** 2)) < most_error
    assert np.isnan([estimate.angle for estimate in estimates[1:]]).all()
    assert states_of(estimates) == {"tracking"}


@pytest.mark.parametrize("noise", [0, 1])
def test_a_frozen_picture_does_not_move_the_box(noise):
    """By then the target has changed too much for the first frame to help."""
    looks = (cv2.addWeighted(TARGET, 1 - n / 50, badge(5), n / 50, 0) for n in range(40))
    shots = [paste(GROUND, look, 150 + 2 * n, 160, 40 + n / 2) for n, look in enumerate(looks)]
    boxes = boxes_of(filmed(shots + shots[-1:] * 200, noise=noise)[0])[39:]
    assert np.abs(boxes - boxes[0]).max() < (0.02 if noise else 0.001) * boxes[0, 2]


def test_a_loose_box_stays_loose_as_its_target_grows():
    shots = []
    for n in range(60):
        frame, (x, y, w, h) = paste(GROUND // 4 + 90, TARGET, 150 + 2 * n, 160, 30 + n / 3)
        shots.append((frame, (x - w / 3, y - h / 3, w * 5 / 3, h * 5 / 3)))
    estimates, truth = filmed(shots)
    assert overlaps(boxes_of(estimates), truth).min() > 0.7


def test_a_box_round_a_part_does_not_spread_to_the_whole():
    shots = []
    for n in range(80):
        frame, (x, y, w, h) = paste(GROUND, TARGET, 150 + 2 * n, 160, 110 + 20 * np.sin(n / 12))
        shots.append((frame, (x + w / 8, y + h / 8, w / 3, h / 3)))
    estimates, truth = filmed(shots)
    assert overlaps(boxes_of(estimates), truth).min() > 0.7


def test_a_speck_that_fades_keeps_its_box():
    frames, truth = marker(30, 0, np.linspace(2, 1, 80))
    assert overlaps(boxes_of(play("sparse", frames, truth[0])), truth).min() > 0.6
