"""The numba layers, against NumPy and SciPy."""

import runpy

import numba
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from llvmlite import binding
from numpy.lib.stride_tricks import sliding_window_view
from scipy import ndimage, special

from tracker.kernels.simd import store
from tracker.tracking.sparse.networks import layers, peaks, products
from tracker.tracking.sparse.networks.layers import CELLS, RIM, WIDTH

QUICK = settings(max_examples=10, deadline=None, derandomize=True)
SEEDS = st.integers(0, 2**32 - 1)


def floats(rng, *shape, scale=1.0):
    return rng.normal(0, scale, shape).astype(np.float32)


def with_rim(cells):
    return np.pad(cells, ((RIM, RIM), (RIM, RIM), (0, 0)))


def assert_cut_to_bytes(found, exact):
    """Rounding may tip a number that lies on the border of two levels."""
    assert found.dtype == np.uint8
    assert np.all(found >= np.floor(exact - 1e-3).clip(0, 127))
    assert np.all(found <= np.floor(exact + 1e-3).clip(0, 127))


def convolution(rng, side, stride, channels):
    """A source, packed weights, and their exact sums. The extremes would show an overflow."""
    size = (CELLS - 1) * stride + side
    source = rng.integers(0, 200, (size, size, channels)).clip(0, 127).astype(np.uint8)
    weights = rng.integers(-200, 200, (64, side, side, channels)).clip(-127, 127)
    windows = sliding_window_view(source, (side, side), (0, 1))[::stride, ::stride]
    packed = weights.reshape(4, 16, -1, 4).transpose(0, 2, 1, 3).astype(np.int8, order="C")
    return source, packed, np.einsum("ijcyx,oyxc->ijo", windows.astype(int), weights)


@QUICK
@given(SEEDS, st.sampled_from([(1, 1, 96), (3, 1, 32), (4, 2, 32), (6, 4, 4)]))
def test_a_convolution_adds_to_floats_and_overwrites_bytes(seed, shape):
    rng = np.random.default_rng(seed)
    source, packed, sums = convolution(rng, *shape)
    affine = np.stack([floats(rng, 64, scale=4e-4), floats(rng, 64, scale=30)])
    exact, before = sums * affine[0].astype(float) + affine[1], with_rim(floats(rng, 12, 12, 64))

    added, written = before.copy(), np.full((CELLS, CELLS, 64), 9, np.uint8)
    layers.convolve(source, packed, affine, shape[1], added)
    layers.convolve(source, packed, affine, shape[1], written)

    np.testing.assert_allclose(added, before + with_rim(exact), atol=1e-3)
    assert_cut_to_bytes(written, exact)


@pytest.mark.parametrize("features", ["", "ssse3 avx2", "ssse3 avx2 avx512f avx512bw"])
def test_the_sums_are_exact_with_a_plainer_processors_instructions(features, monkeypatch):
    if not all(map(binding.get_host_cpu_features().get, features.split())):
        pytest.skip("this processor lacks those instructions")
    with monkeypatch.context() as patch:
        patch.setattr(numba.config, "CPU_FEATURES", ",".join(f"+{f}" for f in features.split()))
        plainer = runpy.run_path(products.__file__)
    tile, out = plainer["tile"], np.zeros((6, plainer["TILE_VECTORS"] * 16), np.float32)
    source, packed, sums = convolution(np.random.default_rng(0), 3, 1, 32)

    @numba.njit
    def first_tile(source, packed, out):
        for index, lanes in enumerate(tile(source, 0, 32, 14 * 32, 3, packed, 0)):
            store(out, 16 * index, lanes)

    first_tile(source, packed, out)
    np.testing.assert_array_equal(out, sums[0, :6, : out.shape[1]])


@QUICK
@given(SEEDS)
def test_each_channel_is_filtered_by_itself(seed):
    rng = np.random.default_rng(seed)
    cells, taps = floats(rng, CELLS, CELLS, WIDTH), floats(rng, 26, WIDTH, scale=10)
    exact = [
        ndimage.correlate(cells[..., k].astype(float), taps[:25, k].reshape(5, 5), mode="constant")
        for k in range(WIDTH)
    ]
    assert_cut_to_bytes(layers.depthwise(with_rim(cells), taps), np.dstack(exact) + taps[25])
    for source in (cells, with_rim(cells)):
        assert_cut_to_bytes(layers.normalise(source, taps[:2]), cells * taps[0] + taps[1])


@QUICK
@given(SEEDS)
def test_pooling_interpolates_and_repeats_the_edge_of_the_view(seed):
    rng = np.random.default_rng(seed)
    cells, affine = floats(rng, CELLS, CELLS, WIDTH), floats(rng, 17, WIDTH, scale=40)
    regions = np.sort(rng.uniform(-3, 15, (3, 2, 2)), axis=1).reshape(3, 4).astype(np.float32)
    out = np.empty((3, 16, WIDTH), np.uint8)

    layers.pool(with_rim(cells), regions, affine, out)

    for (left, top, right, bottom), found in zip(regions, out, strict=True):
        rows, columns = np.linspace(top, bottom, 9)[1::2], np.linspace(left, right, 9)[1::2]
        places = np.meshgrid(rows - 0.5, columns - 0.5, np.arange(WIDTH), indexing="ij")
        samples = ndimage.map_coordinates(cells, places, order=1, mode="nearest")
        assert_cut_to_bytes(found, samples.reshape(16, WIDTH) * affine[0] + affine[1:])


@QUICK
@given(SEEDS)
def test_attention_is_a_softmax_for_each_head(seed):
    rng = np.random.default_rng(seed)
    queries, keys, values = floats(rng, 144, 2, 32), floats(rng, 64, 2, 32), floats(rng, 64, 2, 32)
    shares = special.softmax(np.einsum("chk,thk->cht", queries, keys), axis=-1)
    read = np.einsum("cht,thk->chk", shares, values).reshape(CELLS, CELLS, 64)
    queries, out = queries.reshape(read.shape), layers.zeros(CELLS, CELLS, 128)

    keys = keys.reshape(4, 16, 2, 32).transpose(2, 0, 3, 1).reshape(8, 32, 16).copy()
    layers.attend(queries, keys, values.reshape(64, 4, 16).transpose(1, 0, 2).copy(), out)

    np.testing.assert_allclose(out, np.dstack([read, read * queries.clip(-1, 1)]), atol=2e-3)


@QUICK
@given(SEEDS, st.floats(0, 100))
def test_the_input_has_both_relative_and_true_colour(seed, contrast):
    planes = (100 + floats(np.random.default_rng(seed), 3, 96, 96, scale=contrast)).clip(0, 255)
    blue, green, red = planes.astype(float)
    level = (blue + 2 * green + red) / 4
    relative = 20 * (level - level.mean()) / (level.std() + 6)
    exact = np.dstack([relative, level / 2 - 64, 0.6 * (blue - level), 0.6 * (red - level)]) + 64
    exact = np.pad(exact, ((1, 1), (1, 1), (0, 0)), constant_values=64).clip(0, 127)
    np.testing.assert_allclose(layers.quantise(planes), exact, atol=0.6)


def outputs_with(*things):
    """Each thing is its centre and its log-odds. Its box is one side wide and tall."""
    outputs = np.zeros((CELLS, CELLS, 32), np.float32)
    outputs[..., peaks.SIMILAR] = -9
    outputs[..., peaks.EDGES : peaks.EDGES + 4] = -0.5, -0.5, 0.5, 0.5
    places = np.dstack(np.meshgrid(*[(np.arange(CELLS) - 5.5) / 4] * 2))
    for centre, log_odds in things:
        near = abs(places - centre).max(axis=2) < 0.3
        outputs[near, peaks.SIMILAR] = log_odds
        outputs[near, peaks.EDGES : peaks.EDGES + 4] += np.tile(centre - places[near], 2)
    return outputs


def test_each_thing_is_one_peak_and_the_middle_comes_first():
    outputs = outputs_with(((0.1, 0), 1), ((-0.9, 0.8), 2), ((0.75, 0), 4), ((0, -1.1), -3))
    found = peaks.find_peaks(outputs, outputs)
    centres = found[:, peaks.EDGES : peaks.EDGES + 2] + 0.5
    np.testing.assert_allclose(centres, [(0.1, 0), (0.75, 0), (-0.9, 0.8)], atol=1e-5)
    assert found[:, peaks.SIMILAR].tolist() == [1, 4, 2]


def test_the_middle_is_reported_when_nothing_is_there():
    outputs = outputs_with(((1, 1), 3))
    middle, other = peaks.find_peaks(outputs, outputs)
    assert (middle[peaks.SIMILAR], other[peaks.SIMILAR]) == (-9, 3)
    assert abs(middle[peaks.EDGES : peaks.EDGES + 2] + 0.5).max() < peaks.NEAR
