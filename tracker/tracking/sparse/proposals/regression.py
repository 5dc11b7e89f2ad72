"""A ridge regression over channels at each frequency, eight frequencies at a time.

`covariance[block]` holds the lower triangle of the channels' Hermitian covariance. Row i starts
at entry i², with a real and an imaginary entry for each earlier channel and then the diagonal.
"""

import numpy as np

from tracker.kernels.jit import inline, kernel
from tracker.kernels.simd import WIDTH, Lanes, load, spread, store
from tracker.tracking.base import Floats, Reals
from tracker.tracking.sparse.appearance.spectra import CHANNELS

BLOCK = CHANNELS * CHANNELS * WIDTH


@inline
def _pair(array: Floats, at: int) -> tuple[Lanes, Lanes]:
    return load(array, at), load(array, at + WIDTH)


@inline
def _put_pair(array: Floats, at: int, real: Lanes, imaginary: Lanes) -> None:
    store(array, at, real)
    store(array, at + WIDTH, imaginary)


@kernel
def gaussian_label(vertical: Reals, horizontal: Reals, sigma: float, x: float, y: float) -> Floats:
    """The conjugate spectrum of a Gaussian of height 1 at (x, y), for one channel."""
    label = np.empty((len(vertical), 2 * len(horizontal)), np.float32)
    across = np.empty(len(horizontal), np.complex128)
    for j, frequency in enumerate(horizontal):
        across[j] = np.exp(complex(-0.5 * (sigma * frequency) ** 2, frequency * x))
    for k, frequency in enumerate(vertical):
        down = (
            2 * np.pi * sigma**2 * np.exp(complex(-0.5 * (sigma * frequency) ** 2, frequency * y))
        )
        for j in range(len(horizontal)):
            at, value = j + j // WIDTH * WIDTH, down * across[j]
            label[k, at], label[k, at + WIDTH] = value.real, value.imag
    return label


@kernel
def accumulate(
    covariance: Floats, moments: Floats, sample: Floats, label: Floats, rate: np.float32
) -> None:
    """Move the running means of x·xᴴ and x·label towards this sample's."""
    width, keep = sample.shape[2], np.float32(1) - rate
    for block in range(len(covariance)):
        start = block * 16 // width * CHANNELS * width + block * 16 % width
        label_re, label_im = _pair(label, block * 16)
        at = block * BLOCK
        for i in range(CHANNELS):
            own_re, own_im = _pair(sample, start + i * width)
            re, im = own_re * rate, own_im * rate
            old_re, old_im = _pair(moments, start + i * width)
            new_re = old_re * keep + re * label_re - im * label_im
            _put_pair(
                moments, start + i * width, new_re, old_im * keep + re * label_im + im * label_re
            )
            for j in range(i):
                other_re, other_im = _pair(sample, start + j * width)
                old_re, old_im = _pair(covariance, at)
                new_re = old_re * keep + re * other_re + im * other_im
                _put_pair(covariance, at, new_re, old_im * keep + im * other_re - re * other_im)
                at += 2 * WIDTH
            store(covariance, at, load(covariance, at) * keep + re * own_re + im * own_im)
            at += WIDTH


@kernel
def solve(covariance: Floats, ridge: np.float32, spectrum: Floats, extra: Floats) -> None:
    """Replace `spectrum` by (covariance + ridge·I)⁻¹ spectrum, through the factors L·D·Lᴴ.

    `extra` adds to the ridge at each frequency.
    """
    lower = np.empty((CHANNELS, CHANNELS, 2, WIDTH), np.float32)
    scaled_row = np.empty((CHANNELS, 2, WIDTH), np.float32)  # the current row of L·D
    reciprocals = np.empty((CHANNELS, WIDTH), np.float32)  # of D
    width = spectrum.shape[2]
    for block in range(len(covariance)):
        start = block * 16 // width * CHANNELS * width + block * 16 % width
        for i in range(CHANNELS):
            row = block * BLOCK + i * i * WIDTH
            pivot = load(covariance, row + 16 * i) + ridge + load(extra, block * 8)
            value_re, value_im = _pair(spectrum, start + i * width)
            for j in range(i):
                re, im = _pair(covariance, row + 16 * j)
                for k in range(j):
                    own_re, own_im = _pair(scaled_row, 16 * k)
                    other_re, other_im = _pair(lower, 16 * (j * CHANNELS + k))
                    re -= own_re * other_re + own_im * other_im
                    im -= own_im * other_re - own_re * other_im
                _put_pair(scaled_row, 16 * j, re, im)
                factor_re, factor_im = re * load(reciprocals, 8 * j), im * load(reciprocals, 8 * j)
                _put_pair(lower, 16 * (i * CHANNELS + j), factor_re, factor_im)
                pivot -= re * factor_re + im * factor_im
                re, im = _pair(spectrum, start + j * width)
                value_re -= factor_re * re - factor_im * im
                value_im -= factor_re * im + factor_im * re
            store(reciprocals, 8 * i, spread(1) / max(pivot, ridge))  # max undoes rounding only
            _put_pair(spectrum, start + i * width, value_re, value_im)
        for i in range(CHANNELS - 1, -1, -1):
            re, im = _pair(spectrum, start + i * width)
            value_re, value_im = re * load(reciprocals, 8 * i), im * load(reciprocals, 8 * i)
            for j in range(i + 1, CHANNELS):
                factor_re, factor_im = _pair(lower, 16 * (j * CHANNELS + i))
                re, im = _pair(spectrum, start + j * width)
                value_re -= factor_re * re + factor_im * im
                value_im -= factor_re * im - factor_im * re
            _put_pair(spectrum, start + i * width, value_re, value_im)
