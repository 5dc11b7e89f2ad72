"""The default tracker's kernels against plain NumPy and SciPy."""

import numpy as np
import pytest
import scipy.signal
from hypothesis import given
from hypothesis import strategies as st

from tracker.kernels.jit import kernel
from tracker.kernels.simd import load, spread, store, total
from tracker.tracking.particles import pose_of
from tracker.tracking.sparse.appearance import features, spectra
from tracker.tracking.sparse.appearance.grid import Grid
from tracker.tracking.sparse.parameters import Parameters
from tracker.tracking.sparse.proposals import regression
from tracker.tracking.sparse.proposals.correlation import CorrelationFilter

ROWS, COLUMNS = np.arange(10) - 4.5, np.arange(14) - 6.5
VERTICAL, HORIZONTAL = (np.arange(4) + 0.5) * 0.6, (np.arange(16) - 7.5) * 0.3


def normal(seed, *shape):
    return np.random.default_rng(seed).standard_normal(shape).astype(np.float32)


def as_complex(spectrum):
    parts = spectrum.reshape(*spectrum.shape[:-1], -1, 2, 8)
    return (parts[..., 0, :] + 1j * parts[..., 1, :]).reshape(*spectrum.shape[:-1], -1)


@kernel
def _lane_arithmetic(values, out):
    first, second = load(values, 1), load(values, 9)
    store(out, 0, max(min(first * second - 2, first), spread(-3) / (1 + second * second)))
    return total(first)


@given(st.integers(0, 999))
def test_lanes_match_numpy(seed):
    values, out = normal(seed, 17), np.zeros(8, np.float32)
    first, second = values[1:9], values[9:]
    assert _lane_arithmetic(values, out) == pytest.approx(first.sum(), abs=1e-5)
    expected = np.maximum(np.minimum(first * second - 2, first), -3 / (1 + second**2))
    np.testing.assert_allclose(out, expected, atol=1e-5)


@given(st.integers(4, 13), st.integers(1, 9), st.integers(1, 3))
def test_multiply_is_the_matrix_product(rows, inner, blocks):
    left, right = normal(rows, rows, inner), normal(inner, inner, 16 * blocks)
    out = np.empty((rows, 16 * blocks), np.float32)
    spectra.multiply(left, right, out)
    np.testing.assert_allclose(out, left @ right, atol=1e-5)


def test_forward_is_the_fourier_sum_and_backward_its_transpose():
    transform = spectra.transform_at(VERTICAL, HORIZONTAL, ROWS, COLUMNS)
    cells, other = normal(0, 10, 14, 16), normal(1, 4, 16, 32)
    spectrum = spectra.forward(cells, *transform)
    waves = np.exp(-1j * np.outer(VERTICAL, ROWS)), np.exp(-1j * np.outer(HORIZONTAL, COLUMNS))
    expected = np.einsum("ky,lx,yxc->kcl", *waves, cells)
    np.testing.assert_allclose(as_complex(spectrum), expected, atol=1e-4)
    returned = spectra.backward(other, *transform)
    assert (returned * cells).sum() == pytest.approx((other * spectrum).sum(), rel=1e-4)


def test_the_regression_matches_a_dense_solve():
    samples, labels = normal(0, 5, 4, 16, 32), normal(1, 5, 4, 32)
    covariance, moments = np.zeros((8, regression.BLOCK), np.float32), np.zeros_like(samples[0])
    for count, (sample, label) in enumerate(zip(samples, labels, strict=True), 1):
        regression.accumulate(covariance, moments, sample, label, np.float32(1 / count))
    extra = np.abs(normal(2, 4, 16))
    regression.solve(covariance, np.float32(0.5), moments, extra)

    x, y = as_complex(samples), as_complex(labels)
    dense = np.einsum("nkcl,nkdl->klcd", x, x.conj()) / 5 + (0.5 + extra)[..., None, None] * np.eye(
        16
    )
    expected = np.linalg.solve(dense, np.einsum("nkcl,nkl->klc", x, y)[..., None] / 5)[..., 0]
    np.testing.assert_allclose(as_complex(moments), expected.transpose(0, 2, 1), atol=1e-4)


def test_the_filter_peaks_where_its_target_has_moved_in_a_window_and_in_a_scan():
    grid = Grid(pose_of((0, 0, 30, 50)), Parameters())
    world, (rows, columns) = normal(0, 80, 80, 16), grid.window
    proposal = CorrelationFilter(grid, Parameters())
    proposal.learn(proposal.spectrum(world[10 : 10 + rows, 10 : 10 + columns].copy()), 0, 0, 1)
    response = proposal.respond(proposal.spectrum(world[12 : 12 + rows, 7 : 7 + columns].copy()))
    peak = np.unravel_index(response.argmax(), response.shape)
    assert np.subtract(peak, np.array(response.shape) // 2).tolist() == [-2, 3]
    scanned = proposal.scan(world)
    expected = scipy.signal.correlate(world, proposal._taps, "valid")[..., 0]
    np.testing.assert_allclose(scanned * np.sqrt(rows * columns), expected, atol=1e-3)
    # The window's taper dims the response, and the scan has none.
    assert response.max() < scanned.max() < 1.6 * response.max()


@pytest.mark.parametrize("direction", range(16))
def test_a_ramp_falls_in_the_bin_of_its_direction(direction):
    y, x = np.mgrid[-11:11, -11:11]
    angle = direction * np.pi / 8
    ramp = (128 + 7 * (x * np.cos(angle) + y * np.sin(angle))).round().astype(np.uint8)
    descriptors, _ = features.describe(np.array([ramp] * 3, np.float32))
    assert (descriptors[..., :16].argmax(axis=2) == direction).all()
    assert (descriptors[..., 16:24].argmax(axis=2) == direction % 8).all()
