import cv2
import numpy as np
import pytest

from tests.tracking.scenes import texture
from tracker.homography import transformed
from tracker.project.runs.movers import survey_pictures
from tracker.tracking.camera import CameraFollower, CameraPath

SIZE = (320, 240)
WALL = texture(900, 400, seed=3)
PLACES = np.array([(60.0, 50.0), (250.0, 200.0)])


def filmed(views, size=SIZE):
    """`views` carry each frame's pixels to the wall's."""
    to_centre = np.array([[1, 0, -0.5], [0, 1, -0.5], [0, 0, 1]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return [
        cv2.warpPerspective(WALL, to_centre @ view @ np.linalg.inv(to_centre), size, flags=flags)
        for view in views
    ]


def view(x, y, degrees=0.0, zoom=1.0):
    return np.vstack(
        [
            cv2.getRotationMatrix2D((0, 0), degrees, zoom) + np.array([(0, 0, x), (0, 0, y)]),
            (0, 0, 1),
        ]
    )


def followed(frames):
    follower, path = CameraFollower(), CameraPath()
    for number, frame in enumerate(frames):
        path.put(number, follower.update(frame))
    return path


def misses(path, views):
    truth = np.linalg.inv(views[0]) @ np.array(views)
    apart = transformed(PLACES, path.views[:, None]) - transformed(PLACES, truth[:, None])
    return np.linalg.norm(apart, axis=-1).max(axis=1)


@pytest.mark.parametrize("enlarged", [1, 4])
def test_a_swaying_camera_is_followed_past_a_busy_target(enlarged):
    sways = np.sin(np.outer(np.arange(25), (0.3, 0.2, 0.25, 0.15)))
    views = [
        view(60 + 18 * x, 70 + 14 * y, 3 * t, (1 + 0.04 * z) / enlarged) for x, y, t, z in sways
    ]
    frames = filmed(views, (SIZE[0] * enlarged, SIZE[1] * enlarged))
    for number, frame in enumerate(frames):
        frame[80:170, 40 + 5 * number : 130 + 5 * number] = texture(90, 90, seed=4)
    path = followed(frames)
    assert misses(path, views).max() < 0.25 * enlarged
    assert path.moves(SIZE)


def test_a_pan_far_beyond_the_first_picture_and_a_flash_on_the_way():
    views = [view(10 + 9.3 * number, 80) for number in range(60)]
    frames = filmed(views)
    frames[30][:] = 255
    errors = misses(followed(frames), views)
    assert np.flatnonzero(np.isnan(errors)).tolist() == [30]
    assert np.nanmax(errors) < 1.5


def test_a_jerk_of_a_third_of_the_picture():
    views = [view(x, 80) for x in (10, 12, 120, 230, 231)]
    assert misses(followed(filmed(views)), views).max() < 0.5


def discs(background, *centres):
    frame = background.copy()
    for centre in centres:
        cv2.circle(frame, centre, 12, (20, 20, 20), cv2.FILLED)
    return frame


def test_a_still_camera_adds_nothing_and_a_bare_scene_claims_nothing():
    wall, bare = WALL[:240, :320], np.full((240, 320, 3), 180, np.uint8)
    path = followed([discs(wall, (50 + 4 * number, 99)) for number in range(12)])
    np.testing.assert_allclose(path.views, [np.eye(3)] * 12, atol=1e-12)
    path = followed([discs(bare, (50 + 4 * number, 99)) for number in range(12)])
    assert np.isnan(path.views[1:]).all()
    assert not path.moves(SIZE)


def test_moving_things_are_found_though_the_light_changes_and_one_rests():
    floor = discs(WALL[:240, :320] // 4 + 130, (280, 30))  # that one is furniture
    frames = [discs(floor, (40 + 9 * n, 60), (100 + 30 * min(n, 5), 180)) for n in range(25)]
    frames = [np.uint8(frame * (1 - 0.01 * n)) for n, frame in enumerate(frames)]
    for number, expected in ((0, [(40, 60), (100, 180)]), (9, [(121, 60), (250, 180)])):
        boxes = np.array(sorted(survey_pictures(frames[number], frames)[0]))
        np.testing.assert_allclose(boxes[:, :2] + boxes[:, 2:] / 2 - 0.5, expected, atol=1)
        np.testing.assert_allclose(boxes[:, 2:], 28, atol=3)
    assert survey_pictures(floor, [floor] * 5)[0] == []
