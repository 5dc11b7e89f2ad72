"""The sampler, the network and the judge against plain NumPy and SciPy."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.lib.stride_tricks import sliding_window_view
from scipy.ndimage import map_coordinates
from scipy.special import softmax

from tests.tracking.sparse.stage import badge, landscape, paste
from tracker.boxes import overlap, overlaps
from tracker.tracking.sparse import judge, layers
from tracker.tracking.sparse.network import Matcher
from tracker.tracking.sparse.parameters import WEIGHTS, Parameters
from tracker.tracking.sparse.pixels import sample


def normal(seed, *shape):
    return np.random.default_rng(seed).standard_normal(shape).astype(np.float32)


def as_frame(picture):
    picture.flags.writeable = False
    return picture


def affine(values, layer):
    return values @ layer[:-1] + layer[-1]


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


@pytest.mark.parametrize(("side", "stride", "channels"), [(6, 4, 3), (3, 1, 32), (4, 2, 32)])
def test_a_convolution_is_the_sum_over_its_window(side, stride, channels):
    source = normal(0, side + 3 * stride, side + 11 * stride, channels)
    layer = normal(1, side * side * channels + 1, 64)
    windows = sliding_window_view(source, (side, side, channels))[::stride, ::stride]
    expected = np.pad(
        np.maximum(affine(windows.reshape(4, 12, -1), layer), 0), [(1, 1)] * 2 + [(0, 0)]
    )
    np.testing.assert_allclose(
        layers.convolve(source, layer, side, stride, 0.0, 1), expected, atol=1e-3
    )


def test_a_block_mixes_cells_then_channels():
    cells, taps = normal(0, 12, 12, 64), normal(1, 26, 64) / 5
    widen, narrow = normal(2, 65, 128) / 8, normal(3, 129, 64) / 8
    windows = sliding_window_view(np.pad(cells, [(2, 2)] * 2 + [(0, 0)]), (5, 5), (0, 1))
    mixed = np.einsum("ijck,kc->ijc", windows.reshape(12, 12, 64, 25), taps[:25]) + taps[25]
    expected = cells + affine(np.maximum(affine(mixed, widen), 0), narrow)
    weights = {"blocks.0.spread": taps, "blocks.0.widen": widen, "blocks.0.narrow": narrow}
    np.testing.assert_allclose(layers.block(cells, weights, 0), expected, atol=1e-3)


def test_attention_reads_a_softmax_of_the_values():
    cells, query, merge = normal(0, 12, 12, 64), normal(1, 65, 32) / 8, normal(2, 65, 64) / 8
    keys, values = normal(3, 33, 160) / 2, normal(4, 161, 32)
    asked = affine(cells, query)
    read = affine(softmax(affine(asked, keys), axis=2), values)
    expected = cells + affine(np.dstack([read, read * asked.clip(-1, 1)]), merge)
    np.testing.assert_allclose(
        layers.attend(cells, query, keys, values, merge), expected, atol=2e-3
    )


@pytest.mark.parametrize("seed", range(4))
def test_the_network_finds_a_moved_and_stretched_target_and_not_a_missing_one(seed):
    first, box = paste(landscape(), badge(seed), 200, 150, 50)
    matcher = Matcher(Parameters().network, as_frame(first), box)
    ground = landscape(seed=5)
    later, true = paste(ground, badge(seed)[::4].repeat(3, axis=0), 208, 144, 62)
    near, _ = matcher.match(matcher.glance(as_frame(later), box))
    assert overlaps(near.box, true) > 0.75 > overlaps(box, true) + 0.1
    assert near.score > 0 > matcher.match(matcher.glance(as_frame(ground), box))[0].score


@pytest.mark.parametrize("quarters", [1, 2, 3])
def test_a_turned_view_gives_the_turned_answer(quarters):
    def turned(box):
        x, y, w, h = box
        for _ in range(quarters):
            x, y, w, h = y, 320 - x - w, h, w
        return x, y, w, h

    first, box = paste(landscape(320, 320), badge(), 150, 140, 40)
    later, true = paste(landscape(320, 320), badge(), 158, 134, 46)
    upright, askew = (Matcher(Parameters().network, as_frame(first), box) for _ in range(2))
    glance = upright.glance(as_frame(later), box)
    other = askew.glance(
        as_frame(np.rot90(later, quarters).copy()), turned(box), quarters * np.pi / 2
    )
    upright.remember(glance, true)
    askew.remember(other, turned(true))
    assert askew.match(other)[0].box == pytest.approx(
        turned(upright.match(glance)[0].box), abs=0.01
    )


@given(st.integers(0, 999), st.integers(0, len(judge.Looks._fields) - 1), st.floats(0, 2))
def test_a_better_match_is_never_less_likely(seed, cue, gain):
    looks = judge.TYPICAL + normal(seed, len(judge.TYPICAL)) / 3
    circumstances = judge.Circumstances(
        *normal(seed + 1, len(judge.Circumstances._fields)).tolist()
    )
    weigh = judge.Judge(Parameters().judge).weigh
    better = looks + gain * np.eye(len(looks))[cue]
    assert weigh(better, circumstances)[1] >= weigh(looks, circumstances)[1] - 1e-9


@given(st.tuples(*[st.floats(1, 50)] * 4), st.tuples(*[st.floats(1, 50)] * 4))
def test_one_overlap_is_the_same_as_many(first, second):
    assert overlap(first, second) == pytest.approx(overlaps(first, second))


def test_the_weights_are_small_and_hold_no_pickle():
    files = list(WEIGHTS.iterdir())
    assert sum(file.stat().st_size for file in files) < 1_000_000
    for file in files:
        with np.load(file, allow_pickle=False) as stored:
            assert all(np.isfinite(array).all() for array in stored.values())
