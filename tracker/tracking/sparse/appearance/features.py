"""What a cell looks like: its edges and its colours.

Each cell gets 32 numbers: 16 signed and 8 unsigned gradient orientations, normalised and
clipped in the four blocks around it as in HOG, and 8 soft colour classes. Principal components
of the first view reduce them to 16 channels.
"""

import functools

import numpy as np
from numpy.typing import NDArray

from tracker.kernels.jit import kernel
from tracker.kernels.simd import aligned, load, load_wide, spread, spread_wide, store, total
from tracker.tracking.base import Floats
from tracker.tracking.sparse.appearance.grid import CELL, MARGIN
from tracker.tracking.sparse.appearance.spectra import CHANNELS, multiply

Colours = NDArray[np.uint16]  # 5 bits each of blue, green and red; 2×2 samples a cell

DESCRIPTORS = 32
EDGE_DESCRIPTORS = 24
COLOUR_CHANNELS = 4
LEADING_EDGE_CHANNELS = 6  # with two of colour, they are the eight that the coder sees
DIRECTIONS = 128  # steps in the table of gradient directions
ENERGY_FLOOR = 1.0  # keeps the noise of a flat area from being raised to full contrast
CLIP = 0.25
COLOUR_GAIN = 1.5
HALF_SATURATED = 0.2  # the chroma at which a colour is half hue and half grey


def describe(crop: Floats) -> tuple[Floats, Colours]:
    """The (rows, columns, 32) descriptors of a crop, and its colour samples."""
    colours = _sample_colours(crop)
    histograms = _orientation_histograms(crop, _direction_table())
    floor, clip = np.float32(ENERGY_FLOOR), np.float32(CLIP)
    return _normalise(histograms, colours, _colour_table(), floor, clip), colours


def principal_basis(descriptors: Floats, window: Floats) -> Floats:
    """The (32, 16) projection. Colour keeps channels of its own, however little it varies."""
    weights = window.reshape(-1, 1).astype(np.float64) ** 2
    cells = descriptors.reshape(-1, DESCRIPTORS)
    cells = cells - (cells * weights).sum(axis=0) / weights.sum()
    covariance = np.einsum("ni,nj->ij", cells * weights, cells)
    edges, colours = slice(EDGE_DESCRIPTORS), slice(EDGE_DESCRIPTORS, None)
    is_colour = np.zeros(CHANNELS, bool)
    is_colour[LEADING_EDGE_CHANNELS : LEADING_EDGE_CHANNELS + COLOUR_CHANNELS] = True
    basis = np.zeros((DESCRIPTORS, CHANNELS), np.float32)
    for group, channels in ((edges, ~is_colour), (colours, is_colour)):
        strongest_first = np.linalg.eigh(covariance[group, group]).eigenvectors[:, ::-1]
        basis[group, channels] = strongest_first[:, : channels.sum()]
    return basis


def project(descriptors: Floats, basis: Floats) -> Floats:
    features = np.empty((*descriptors.shape[:2], CHANNELS), np.float32)
    multiply(descriptors.reshape(-1, DESCRIPTORS), basis.reshape(-1), features.reshape(-1))
    return features


@functools.cache
def _direction_table() -> Floats:
    """Each direction's share in the 16 bins. Directions step round a diamond: no arctangent."""
    along = np.linspace(0, 4, DIRECTIONS + 1)
    x = np.abs(along - 2) - 1
    y = np.where(along < 2, 1, -1) * (1 - np.abs(x))
    position = np.arctan2(y, x)[:, None] * 8 / np.pi
    distance = np.abs((position - np.arange(16) + 8) % 16 - 8)
    return aligned(np.maximum(1 - distance, 0))


@functools.cache
def _colour_table() -> Floats:
    """Each colour's share in three greys and five hues."""
    levels = (np.arange(32) + 0.5) / 32
    blue, green, red = (axis.reshape(-1, 1) for axis in np.meshgrid(*[levels] * 3, indexing="ij"))
    light = (blue + green + red) / 3
    # Dividing by the light keeps a hue in shadow; the offset stops noise in the dark being one.
    opponent = ((red - green) + 1.15j * ((red + green) / 2 - blue)) / (light + 0.15)
    saturation = np.abs(opponent) ** 2 / (np.abs(opponent) ** 2 + HALF_SATURATED**2)
    hues = np.exp(2.5 * np.cos(np.angle(opponent) - np.arange(5) * 2 * np.pi / 5))
    hues /= hues.sum(axis=1, keepdims=True)
    greys = np.maximum(1 - np.abs(np.clip(light, 0.1, 0.9) - (0.1, 0.5, 0.9)) / 0.4, 0)
    shares = np.hstack([greys * (1 - saturation), hues * saturation])
    return (COLOUR_GAIN * shares).astype(np.float32)


@kernel
def _sample_colours(crop: Floats) -> Colours:
    rows, columns = (crop.shape[1] - 2 * MARGIN) // 2, (crop.shape[2] - 2 * MARGIN) // 2
    colours = np.empty((rows, columns), np.uint16)
    for i in range(rows):
        stagger = i & 1  # keeps the samples centred on their cells
        y, x = MARGIN + 2 * i + stagger, MARGIN + stagger
        blues, greens, reds = crop[0, y, x:], crop[1, y, x:], crop[2, y, x:]
        for j in range(columns):
            blue, green = np.int32(blues[2 * j]) >> 3, np.int32(greens[2 * j]) >> 3
            colours[i, j] = blue << 10 | green << 5 | np.int32(reds[2 * j]) >> 3
    return colours


@kernel
def _line_gradients(crop: Floats, y: int, lengths: Floats, entries: NDArray[np.int32]) -> None:
    """Each pixel's strongest gradient among its three colours, and its place in the table."""
    above, here, below = np.uint64(y), np.uint64(y + 1), np.uint64(y + 2)
    for x in range(len(lengths)):
        across = down = energy = np.float32(0)
        for plane in range(3):
            dx = crop[plane, here, x + 2] - crop[plane, here, x]
            dy = crop[plane, below, x + 1] - crop[plane, above, x + 1]
            stronger = dx * dx + dy * dy > energy
            across, down = dx if stronger else across, dy if stronger else down
            energy = max(energy, dx * dx + dy * dy)
        share = across / (abs(across) + abs(down) + np.float32(1e-6))
        along = np.float32(1) - share if down >= 0 else np.float32(3) + share
        lengths[x] = np.sqrt(energy)
        entries[x] = np.int32(along * np.float32(DIRECTIONS / 4) + np.float32(0.5)) * np.int32(16)


@kernel
def _orientation_histograms(crop: Floats, table: Floats) -> Floats:
    """Cell (i, j) is at [i + 1, j + 1]. Each pixel is shared among the four nearest cells."""
    _, height, width = crop.shape
    rows, columns = (height - 2 * MARGIN) // CELL, (width - 2 * MARGIN) // CELL
    histograms = np.zeros((rows + 2, columns + 1, 16), np.float32)
    stride = (columns + 1) * 16
    lengths, entries = np.empty(width - 2, np.float32), np.empty(width - 2, np.int32)
    for y in range(height - 2):
        _line_gradients(crop, y, lengths, entries)
        to_lower = np.float32((y % CELL + 0.5) / CELL**3)
        to_upper = np.float32(1 / CELL**2) - to_lower
        carried = spread_wide(0)
        for j in range(columns + 1):
            votes, carried = carried, spread_wide(0)
            for k in range(CELL):
                x, to_right = np.uint64(CELL * j + k), (k + 0.5) / CELL
                vote = load_wide(table, entries[x]) * lengths[x]
                votes += vote * (1 - to_right)
                carried += vote * to_right
            at = y // CELL * stride + 16 * j
            store(histograms, at, load_wide(histograms, at) + votes * to_upper)
            store(histograms, at + stride, load_wide(histograms, at + stride) + votes * to_lower)
    return histograms


@kernel
def _block_gains(histograms: Floats, floor: np.float32) -> Floats:
    """One over the edge strength in the 2×2 cells around each corner."""
    rows, columns = histograms.shape[0] - 2, histograms.shape[1] - 1
    energy = np.empty((rows + 2, columns + 2), np.float32)
    for i in range(rows + 2):
        for j in range(columns + 2):
            at = (min(max(i, 1), rows) * (columns + 1) + min(max(j, 1), columns)) * 16
            unsigned = load(histograms, at) + load(histograms, at + 8)
            energy[i, j] = total(unsigned * unsigned)
    gains = np.empty((rows + 1, columns + 1), np.float32)
    for i in range(rows + 1):
        for j in range(columns + 1):
            block = energy[i, j] + energy[i, j + 1] + energy[i + 1, j] + energy[i + 1, j + 1]
            gains[i, j] = np.float32(1) / np.sqrt(block + floor)
    return gains


@kernel
def _normalise(
    histograms: Floats, colours: Colours, table: Floats, floor: np.float32, clip: np.float32
) -> Floats:
    gains = _block_gains(histograms, floor)
    rows, columns = gains.shape[0] - 1, gains.shape[1] - 1
    descriptors = np.empty((rows, columns, DESCRIPTORS), np.float32)
    for i in range(rows):
        for j in range(columns):
            at = ((i + 1) * (columns + 1) + j + 1) * 16
            first, opposite = load(histograms, at), load(histograms, at + 8)
            low = high = unsigned = colour = spread(0)
            for corner in range(4):
                down, right = corner >> 1, corner & 1
                gain = gains[i + down, j + right]
                low += min(first * gain, clip)
                high += min(opposite * gain, clip)
                unsigned += min((first + opposite) * gain, clip)
                colour += load(table, 8 * colours[2 * i + down, 2 * j + right])
            at = (i * columns + j) * DESCRIPTORS
            store(descriptors, at, low * 0.5)
            store(descriptors, at + 8, high * 0.5)
            store(descriptors, at + 16, unsigned * 0.5)
            store(descriptors, at + 24, colour * 0.25)
    return descriptors
