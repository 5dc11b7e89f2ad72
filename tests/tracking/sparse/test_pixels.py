"""Reading a frame's pixels, against SciPy."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import map_coordinates

from tracker.tracking.sparse.pixels import sample


def as_frame(picture):
    picture.flags.writeable = False
    return picture


def sampled_points(x, y, axes, rows, columns):
    i, j = np.mgrid[:rows, :columns] - (np.array((rows, columns))[:, None, None] - 1) / 2
    return y - 0.5 + j * axes[1] + i * axes[3], x - 0.5 + j * axes[0] + i * axes[2]


@given(
    st.tuples(st.integers(3, 40), st.integers(3, 40), st.sampled_from((1, 3))),
    st.tuples(*[st.floats(-10, 50)] * 2),
    st.tuples(*[st.floats(-2, 2)] * 4),
    st.integers(16, 37),
)
def test_sampling_is_bilinear_up_to_and_beyond_the_rim(shape, centre, axes, columns):
    frame = as_frame(np.random.default_rng(columns).integers(0, 256, shape, np.uint8))
    points = sampled_points(*centre, axes, 5, columns)
    planes = np.moveaxis(np.broadcast_to(frame, (*shape[:2], 3)), 2, 0).astype(float)
    expected = [map_coordinates(plane, points, order=1, mode="nearest") for plane in planes]
    np.testing.assert_allclose(sample(frame, *centre, axes, 5, columns), expected, atol=0.01)


@pytest.mark.parametrize("step", [3.3, 7.0, 12.5])
def test_a_coarse_grid_reads_a_ramp_exactly(step):
    y, x = np.mgrid[:250, :250]
    frame, axes = as_frame(np.dstack([x, y, x]).astype(np.uint8)), (step, 0.4, -0.4, step)
    rows, columns = sampled_points(120.3, 125.8, axes, 16, 16)
    np.testing.assert_allclose(
        sample(frame, 120.3, 125.8, axes, 16, 16)[:2], (columns, rows), atol=0.01
    )


@pytest.mark.parametrize("step", [0.7, 4.0])
@pytest.mark.parametrize(
    "layout",
    [
        lambda picture: picture[..., ::-1],
        lambda picture: picture[::-1, ::-1],
        lambda picture: picture[5:70, 3:50],
        lambda picture: picture[..., 1:2],
        lambda picture: cv2.cvtColor(picture, cv2.COLOR_BGR2BGRA)[..., :3],
    ],
    ids=["reversed channels", "upside down", "cropped", "one channel", "with alpha"],
)
def test_a_view_is_read_as_its_copy_is(layout, step):
    view = as_frame(layout(np.random.default_rng(0).integers(0, 256, (80, 90, 3), np.uint8)))
    grid = 40.0, 30.0, (step, 0.2, -0.2, step), 24, 32
    assert np.array_equal(sample(view, *grid), sample(as_frame(view.copy()), *grid))
