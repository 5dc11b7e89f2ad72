"""Band-limited Fourier transforms of feature maps, as small matrix products.

At 40×40 this beats a library FFT: the taper is part of the matrices, only the frequencies and
cells that are needed get computed, and the result lands in the layout that the filter's solver
wants. Frequencies are odd multiples of half a cycle per window, which leaves no special zero
or Nyquist term. Only positive vertical frequencies are kept, as the maps are real.

A spectrum has the shape (vertical frequencies, channels, 2 × horizontal frequencies). Its last
axis holds eight real parts, then their eight imaginary parts, and so on.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from tracker.kernels.jit import kernel
from tracker.kernels.simd import WIDTH, load, spread, store
from tracker.tracking.base import Floats, Reals

CHANNELS = 16


class Transform(NamedTuple):
    down: Floats  # (2 × vertical frequencies, rows)
    across: Floats  # (2 × columns, 2 × horizontal frequencies)


def transform_at(
    vertical: Reals,
    horizontal: Reals,
    rows: Reals,
    columns: Reals,
    row_taper: ArrayLike = 1.0,
    column_taper: ArrayLike = 1.0,
) -> Transform:
    """The transform from cells at these coordinates to these angular frequencies."""
    down = np.exp(-1j * np.outer(vertical, rows)) * np.asarray(row_taper)
    across = (np.exp(-1j * np.outer(horizontal, columns)) * np.asarray(column_taper)).T
    across = np.vstack([across, 1j * across]).reshape(2 * len(columns), -1, WIDTH)
    return Transform(
        np.stack([down.real, down.imag], 1).reshape(-1, len(rows)).astype(np.float32, "C"),
        np.stack([across.real, across.imag], 2).reshape(len(across), -1).astype(np.float32, "C"),
    )


@kernel
def multiply(left: Floats, right: Floats, out: Floats) -> None:
    """out = left @ right, for 4 or more rows and a multiple of 16 columns.

    `right` and `out` come flat, so that it compiles for fewer shapes. BLAS would start threads.
    """
    rows, inner = left.shape
    columns = right.size // inner
    for j in range(0, columns, 16):
        for block in range(0, rows, 4):
            i = min(block, rows - 4)
            row0, row1, row2, row3 = (
                np.uint64(i),
                np.uint64(i + 1),
                np.uint64(i + 2),
                np.uint64(i + 3),
            )
            low0 = low1 = low2 = low3 = high0 = high1 = high2 = high3 = spread(0)
            for k in range(inner):
                low, high = load(right, k * columns + j), load(right, k * columns + j + 8)
                low0, high0 = low0 + low * left[row0, k], high0 + high * left[row0, k]
                low1, high1 = low1 + low * left[row1, k], high1 + high * left[row1, k]
                low2, high2 = low2 + low * left[row2, k], high2 + high * left[row2, k]
                low3, high3 = low3 + low * left[row3, k], high3 + high * left[row3, k]
            at = i * columns + j
            for low, high in ((low0, high0), (low1, high1), (low2, high2), (low3, high3)):
                store(out, at, low)
                store(out, at + 8, high)
                at += columns


@kernel
def forward(features: Floats, down: Floats, across: Floats) -> Floats:
    """The spectrum of a (rows, columns, channels) map."""
    count = len(down) // 2
    halfway = np.empty((count, len(across), CHANNELS), np.float32)
    multiply(down, features.reshape(-1), halfway.reshape(-1))
    spectrum = np.empty((count, CHANNELS, across.shape[1]), np.float32)
    for k in range(count):
        multiply(halfway[k].T, across.reshape(-1), spectrum[k].reshape(-1))
    return spectrum


@kernel
def backward(spectrum: Floats, down: Floats, across: Floats) -> Floats:
    """The transpose of `forward`: its inverse, but for a factor of 2 / cells in the window."""
    halfway = np.empty((len(spectrum), len(across), CHANNELS), np.float32)
    turned = np.empty((spectrum.shape[2], CHANNELS), np.float32)
    for k in range(len(spectrum)):
        for j in range(len(turned)):
            for channel in range(CHANNELS):
                turned[j, channel] = spectrum[k, channel, j]
        multiply(across, turned.reshape(-1), halfway[k].reshape(-1))
    features = np.empty((down.shape[1], len(across) // 2, CHANNELS), np.float32)
    multiply(down.T, halfway.reshape(-1), features.reshape(-1))
    return features


@kernel
def correlate(first: Floats, second: Floats, down: Floats, across: Floats) -> Floats:
    """The correlation of two spectra, summed over channels. The matrices come transposed."""
    count, _, width = first.shape
    product = np.empty((count, width), np.float32)
    for k in range(count):
        for j in range(0, width, 16):
            real = imaginary = spread(0)
            for channel in range(CHANNELS):
                at = (k * CHANNELS + channel) * width + j
                real += load(first, at) * load(second, at) + load(first, at + 8) * load(
                    second, at + 8
                )
                imaginary += load(first, at) * load(second, at + 8) - load(first, at + 8) * load(
                    second, at
                )
            store(product, k * width + j, real)
            store(product, k * width + j + 8, imaginary)
    halfway = np.empty((count, across.shape[1]), np.float32)
    multiply(product, across.reshape(-1), halfway.reshape(-1))
    response = np.empty((len(down), across.shape[1] // 2), np.float32)
    multiply(down, halfway.reshape(-1), response.reshape(-1))
    return response
