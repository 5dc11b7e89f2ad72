"""One small network for matching, edges and identity.

`encode` turns a view into 12×12 cells of features. A view is 96×96 pixels, with the expected box
as its middle third. In `detect` the cells attend to two templates, the first view and a recent
one, and each says whether a thing of the target's kind is centred on it, whether that is the
target itself, and where its edges lie. Edges keep the sense that the first box had: round the
outline, round a part, or loosely round the whole. Descriptors depend on no template.

Inside this module, edges are left, top, right and bottom, in box sides from the view's centre.
training/networks/ has the same network in PyTorch, and makes the weights.
"""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tracker.estimate import Box
from tracker.kernels.simd import WIDE, aligned
from tracker.tracking.base import Floats, Image
from tracker.tracking.sparse.networks import layers, peaks, stored
from tracker.tracking.sparse.networks.layers import CELLS, RIM, WIDTH, Bytes
from tracker.tracking.sparse.networks.peaks import EDGES, ERRORS, MOST_PEAKS, SPAN
from tracker.tracking.sparse.networks.stored import Weights
from tracker.tracking.sparse.pixels import sample

VIEW = 96
HEADS, HEAD_WIDTH = 2, 32
TEMPLATE_SIDE = 8  # cells, over twice the box
DESCRIBED_SIDE = 4  # cells, over the box
SMALLEST = 0.2  # of a detection's sides, in the view's box sides


class Encoding(NamedTuple):
    """A view as the network sees it."""

    box: Box
    quarters: int  # turns that were undone, counter-clockwise on screen
    cells: Floats


class Template(NamedTuple):
    """A view whose box is known, as keys and values for each of the three attention layers."""

    keys: Floats
    values: Floats


class Detection(NamedTuple):
    """A thing of the target's kind. The scores are log-odds."""

    box: Box  # with any part that is covered, but not what lies outside the picture
    errors: tuple[float, ...]  # the expected miss of each edge from the left on, in box sides
    score: float  # that it is the target
    first_score: float  # the same by the first template alone, which cannot adapt to a mistake
    similar: float  # that it is the target or a look-alike
    visible: float  # the share of it that is not covered
    descriptor: Floats  # of length 1


def encode(weights: Path, frame: Image, box: Box, angle: float = 0.0) -> Encoding:
    """A target that has turned is turned back, by whole quarters so that boxes stay upright."""
    (x, y, w, h), arrays, quarters = box, stored.read(weights), round(2 * angle / math.pi) % 4
    cos, sin = (1, 0, -1, 0)[quarters], (0, 1, 0, -1)[quarters]
    across, down = SPAN * w / VIEW, SPAN * h / VIEW
    axes = cos * across, -sin * down, sin * across, cos * down
    maps = layers.quantise(sample(frame, x + w / 2, y + h / 2, axes, VIEW, VIEW))
    for name, stride in (("stem.0", 4), ("stem.1", 1)):
        out = np.zeros((2 * CELLS + 2, 2 * CELLS + 2, _outputs(arrays, name)), np.uint8)
        maps = _convolve(arrays, name, maps, out, stride)
    cells = layers.zeros(CELLS + 2 * RIM, CELLS + 2 * RIM, WIDTH)
    # The view is stretched, and shapes can be judged only if it is known by how much.
    log_aspect = min(max(math.log(h / w if quarters % 2 else w / h), -3.0), 3.0)
    cells[RIM:-RIM, RIM:-RIM] = arrays["aspect"] * np.float32(log_aspect)
    _convolve(arrays, "stem.2", maps, cells, 2)
    _blocks(arrays, "encoder", cells)
    return Encoding(box, quarters, cells)


def template(weights: Path, encoding: Encoding, box: Box) -> Template:
    arrays, (x, y, w, h) = stored.read(weights), box
    context = _edges_of(encoding, (x - w / 2, y - h / 2, 2 * w, 2 * h))
    pooled = _pooled(arrays["template.pool"], encoding, [context], 66)  # whole tiles of 6 cells
    hidden = _hidden(arrays, "template.hidden", pooled)
    both = _convolve(arrays, "template.out", hidden, arrays["template.places"].copy())
    both = both[0, : TEMPLATE_SIDE**2].reshape(TEMPLATE_SIDE**2, 2, 3, HEADS * HEAD_WIDTH)
    keys = both[:, 0].reshape(-1, WIDE, 3, HEADS, HEAD_WIDTH).transpose(2, 3, 0, 4, 1)
    values = both[:, 1].reshape(len(both), 3, -1, WIDE).transpose(1, 2, 0, 3)
    return Template(aligned(keys).reshape(3, -1, HEAD_WIDTH, WIDE), aligned(values))


def detect(weights: Path, encoding: Encoding, first: Template, recent: Template) -> list[Detection]:
    """The likeliest thing near the middle of the view, however unlikely; then up to five others
    that may be of the target's kind, from the likeliest on.
    """
    arrays = stored.read(weights)
    found = peaks.find_peaks(*_match(arrays, encoding, first, recent))
    descriptors = _descriptors(arrays, encoding, found[:, EDGES : EDGES + 4])
    return [_detection(encoding, *each) for each in zip(found.tolist(), descriptors, strict=True)]


def describe(weights: Path, encoding: Encoding, box: Box) -> Floats:
    """The descriptor of whatever is in `box`, which should lie within the view."""
    return _descriptors(stored.read(weights), encoding, [_edges_of(encoding, box)])[0]


def _match(
    arrays: Weights, encoding: Encoding, first: Template, recent: Template
) -> tuple[Floats, Floats]:
    """Each cell's outputs by both templates, and by the first alone."""
    cells = layers.zeros(*encoding.cells.shape)
    cells[...] = encoding.cells
    _attend(arrays, 0, cells, first)
    by_first = _projected(arrays, "first_head", cells)
    _attend(arrays, 1, cells, recent)
    _attend(arrays, 2, cells, first)
    return _projected(arrays, "head", cells), by_first


def _attend(arrays: Weights, index: int, cells: Floats, remembered: Template) -> None:
    name = f"stages.{index}."
    queries = _projected(arrays, name + "query", cells)
    read = layers.zeros(CELLS, CELLS, 2 * queries.shape[2])
    layers.attend(queries, remembered.keys[index], remembered.values[index], read)
    _convolve(arrays, name + "merge", layers.normalise(read, arrays[name + "merge.norm"]), cells)
    _blocks(arrays, name + "blocks", cells)


def _blocks(arrays: Weights, name: str, cells: Floats) -> None:
    """Each block mixes every channel over 5×5 cells, then the channels of every cell."""
    index = 0
    while (taps := arrays.get(f"{name}.{index}.taps")) is not None:
        hidden = _hidden(arrays, f"{name}.{index}.hidden", layers.depthwise(cells, taps))
        _convolve(arrays, f"{name}.{index}.out", hidden, cells)
        index += 1


def _descriptors(arrays: Weights, encoding: Encoding, edges: Floats | list[list[float]]) -> Floats:
    pooled = _pooled(arrays["descriptor.pool"], encoding, edges, MOST_PEAKS * DESCRIBED_SIDE**2)
    parts = _hidden(arrays, "descriptor.parts", pooled).reshape(1, MOST_PEAKS, -1)
    out = layers.zeros(1, MOST_PEAKS, _outputs(arrays, "descriptor.out"))
    _convolve(arrays, "descriptor.out", _hidden(arrays, "descriptor.hidden", parts), out)
    vectors = out[0, : len(edges)]
    return vectors / np.sqrt((vectors * vectors).sum(axis=1, keepdims=True) + 1e-12)


def _pooled(
    affine: Floats, encoding: Encoding, edges: Floats | list[list[float]], count: int
) -> Bytes:
    pooled = np.zeros((1, count, WIDTH), np.uint8)
    regions = np.asarray(edges, np.float32) * (CELLS / SPAN) + CELLS / 2
    layers.pool(encoding.cells, regions, affine, pooled)
    return pooled


def _projected(arrays: Weights, name: str, cells: Floats) -> Floats:
    out = layers.zeros(CELLS, CELLS, _outputs(arrays, name))
    return _convolve(arrays, name, layers.normalise(cells, arrays[name + ".norm"]), out)


def _hidden(arrays: Weights, name: str, source: Bytes) -> Bytes:
    out = np.empty((len(source), source.shape[1], _outputs(arrays, name)), np.uint8)
    return _convolve(arrays, name, source, out)


def _convolve(
    arrays: Weights, name: str, source: Bytes, out: np.ndarray, stride: int = 1
) -> np.ndarray:
    layers.convolve(source, arrays[name], arrays[name + ".affine"], stride, out)
    return out


def _outputs(arrays: Weights, name: str) -> int:
    return len(arrays[name]) * WIDE


def _edges_of(encoding: Encoding, box: Box) -> list[float]:
    (x, y, w, h), (left, top, width, height) = encoding.box, box
    left, top = (left - x) / w - 0.5, (top - y) / h - 0.5
    return _turned([left, top, left + width / w, top + height / h], -encoding.quarters)


def _turned(edges: list[float], quarters: int) -> list[float]:
    for _ in range(quarters % 4):
        edges = [edges[1], -edges[2], edges[3], -edges[0]]
    return edges


def _detection(encoding: Encoding, row: list[float], descriptor: Floats) -> Detection:
    (x, y, w, h), quarters = encoding.box, encoding.quarters
    left, top, right, bottom = _turned(row[EDGES : EDGES + 4], quarters)
    width, height = max(right - left, SMALLEST), max(bottom - top, SMALLEST)
    errors: Sequence[float] = (row[ERRORS : ERRORS + 4] * 2)[quarters : quarters + 4]
    return Detection(
        (x + (left + 0.5) * w, y + (top + 0.5) * h, width * w, height * h),
        tuple(map(math.exp, errors)),
        _both(row[peaks.SIMILAR], row[peaks.SAME]),
        _both(row[peaks.FIRST_SIMILAR], row[peaks.FIRST_SAME]),
        row[peaks.SIMILAR],
        (1 + math.tanh(row[peaks.VISIBLE] / 2)) / 2,
        descriptor,
    )


def _both(a: float, b: float) -> float:
    """The log-odds that two things are both so, from the log-odds of each."""
    low = min(a, b, a + b)
    return low - math.log(math.exp(low - a) + math.exp(low - b) + math.exp(low - a - b))
