"""The network in PyTorch. tracker/tracking/sparse/networks/ runs the same in numba.

Cells are (views, 144, channels). Edges are left, top, right and bottom, in box sides from the
view's centre. Whatever goes into a matrix product is bounded, so that seven bits can hold it.
"""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from training.learning import DEVICE, depthwise

VIEW, CELLS, SPAN = 96, 12, 3
STEM, WIDTH, HIDDEN = 32, 64, 128
HEADS, HEAD_WIDTH = 2, 32
TEMPLATE_SIDE, DESCRIBED_SIDE, DESCRIPTOR = 8, 4, 64
MASK_SIDE = 4  # samples along a cell, in the outline that is learned as a second task
SIGNED_STEP, RECTIFIED_STEP = 1 / 16, 1 / 24  # what one level of a byte is worth
NORM_MOMENTUM = 0.02
# A head's outputs are similar, same, visible, four edges, their errors' logarithms, and the
# outline. Five more fill the kernels' tile of 32.
HEAD_SCALES = (2.0, 2.0, 1.0, *[0.25] * 4, *[0.5] * 4, *[1.0] * 21)
HEAD_OFFSETS = (-3.0, 0.0, 1.0, -0.5, -0.5, 0.5, 0.5, *[-2.5] * 4, *[0.0] * 21)


class _Clamp(torch.autograd.Function):
    """Rounds to `step`, as the tracker will, and clamps. The gradient passes the rounding.

    It is found from the output, which is kept anyway. PyTorch's own clamp keeps a mask, and that
    doubles the time of a step.
    """

    @staticmethod
    def forward(context: Any, values: Tensor, low: float, high: float, step: float) -> Tensor:
        rounded = (values / step).round() * step if step else values
        context.low, context.high, clamped = low, high, rounded.clamp(low, high)
        context.save_for_backward(clamped)
        return clamped

    @staticmethod
    def backward(context: Any, slopes: Tensor) -> tuple[Tensor, None, None, None]:
        clamped = context.saved_tensors[0].float()
        is_free = ((clamped - context.low) * (context.high - clamped) * 1e6).clamp(max=1)
        return (slopes * is_free).to(slopes.dtype), None, None, None


def signed(values: Tensor) -> Tensor:
    return _Clamp.apply(values, -64 * SIGNED_STEP, 63 * SIGNED_STEP, SIGNED_STEP)


def rectified(values: Tensor) -> Tensor:
    highest = 5.28125  # 127 steps, as near as 16-bit floats have it
    return _Clamp.apply(values, 0.0, highest, RECTIFIED_STEP)


def steps(count: int) -> Tensor:
    """The centres of `count` equal steps from −0.5 to 0.5."""
    return (torch.arange(count, device=DEVICE) + 0.5) / count - 0.5


def grid(count: int) -> Tensor:
    """(count × count, 2) points, row by row, from −0.5 to 0.5."""
    along = steps(count)
    return torch.stack(torch.meshgrid(along, along, indexing="xy"), -1).flatten(0, 1)


def as_input(pictures: Tensor) -> Tensor:
    """(views, VIEW, VIEW, 4) from blue, green and red of 0 to 255, as `layers.quantise` has it."""
    blue, green, red = pictures.unbind(-1)
    level = (blue + red) / 4 + green / 2
    spread, mean = torch.std_mean(level, (1, 2), correction=0, keepdim=True)
    channels = (level - mean) * 20 / (spread + 6), level / 2 - 64
    channels += (blue - level) * 0.6, (red - level) * 0.6
    return signed(torch.stack(channels, -1) * SIGNED_STEP)


def pooled(cells: Tensor, edges: Tensor, side: int) -> Tensor:
    """Bilinear samples in (views, regions, 4) edges, as (views × regions, side × side, WIDTH)."""
    low, high = edges[..., :2, None], edges[..., 2:, None]
    places = (low + high) / 2 + (high - low) * steps(side)
    places = (places * (CELLS / SPAN) + (CELLS - 1) / 2).clamp(0, CELLS - 1)
    shares = (1 - (places[..., None] - torch.arange(CELLS, device=DEVICE)).abs()).relu()
    shares = shares[:, :, 1, :, None, :, None] * shares[:, :, 0, None, :, None, :]
    return (shares.reshape(len(cells), -1, CELLS**2) @ cells).reshape(-1, side**2, WIDTH)


class Norm(nn.BatchNorm1d):
    """Batch normalisation of the last axis, which `export` folds into the layer beside it."""

    def __init__(self, channels: int) -> None:
        super().__init__(channels, momentum=NORM_MOMENTUM)

    def forward(self, values: Tensor) -> Tensor:
        return super().forward(values.flatten(0, -2)).view(values.shape)


class Convolution(nn.Conv2d):
    """Of (views, rows, columns, channels), with normalisation."""

    def __init__(self, inputs: int, outputs: int, side: int, stride: int, groups: int = 1) -> None:
        padding = (side - stride + 1) // 2
        super().__init__(inputs, outputs, side, stride, padding, groups=groups, bias=False)
        self.norm = Norm(outputs)

    def forward(self, maps: Tensor) -> Tensor:
        return self.norm(super().forward(maps.permute(0, 3, 1, 2)).permute(0, 2, 3, 1).contiguous())


class FirstConvolution(Convolution):
    """6×6 with a stride of 4, as 2×2 over blocks of 16 pixels, which is quicker to train."""

    def __init__(self) -> None:
        super().__init__(4, STEM, 6, 4)

    def forward(self, maps: Tensor) -> Tensor:
        side = VIEW // 4 + 1
        maps = functional.pad(maps, (0, 0, 2, 2, 2, 2)).view(-1, side, 4, side, 4, 4)
        maps = maps.permute(0, 1, 3, 2, 4, 5).reshape(-1, side, side, 64).permute(0, 3, 1, 2)
        weight = functional.pad(self.weight, (1, 1, 1, 1)).reshape(STEM, 4, 2, 4, 2, 4)
        weight = weight.permute(0, 3, 5, 1, 2, 4).reshape(STEM, 64, 2, 2)
        return self.norm(functional.conv2d(maps, weight).permute(0, 2, 3, 1).contiguous())


class Block(nn.Module):
    """Mixes every channel over 5×5 cells, then the channels of every cell."""

    def __init__(self) -> None:
        super().__init__()
        self.depthwise = Convolution(WIDTH, WIDTH, 5, 1, WIDTH)
        self.hidden, self.out = nn.Linear(WIDTH, HIDDEN), nn.Linear(HIDDEN, WIDTH)

    def forward(self, cells: Tensor) -> Tensor:
        maps = cells.unflatten(1, (CELLS, CELLS)).permute(0, 3, 1, 2)
        maps = depthwise(maps, self.depthwise.weight.to(cells.dtype))
        mixed = signed(self.depthwise.norm(maps.permute(0, 2, 3, 1).contiguous())).flatten(1, 2)
        return cells + self.out(rectified(self.hidden(mixed)))


class Projection(nn.Linear):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__(inputs, outputs)
        self.norm = Norm(inputs)

    def forward(self, cells: Tensor) -> Tensor:
        return super().forward(signed(self.norm(cells)))


class Head(Projection):
    def __init__(self) -> None:
        super().__init__(WIDTH, len(HEAD_SCALES))
        self.weight.data *= 0.2
        self.register_buffer("scales", torch.tensor(HEAD_SCALES), persistent=False)
        self.register_buffer("offsets", torch.tensor(HEAD_OFFSETS), persistent=False)

    def forward(self, cells: Tensor) -> Tensor:
        return super().forward(cells).float() * self.scales + self.offsets


class Stage(nn.Module):
    """Each cell reads the template's cells that are like it, and then come some blocks."""

    def __init__(self, blocks: int) -> None:
        super().__init__()
        self.query = Projection(WIDTH, HEADS * HEAD_WIDTH)
        self.merge = Projection(2 * HEADS * HEAD_WIDTH, WIDTH)
        self.blocks = nn.Sequential(*(Block() for _ in range(blocks)))

    def forward(self, cells: Tensor, keys: Tensor, values: Tensor) -> Tensor:
        queries = self.query(cells)
        asked, keys, values = (
            x.unflatten(2, (HEADS, -1)).transpose(1, 2) for x in (queries, keys, values)
        )
        shares = (asked @ (keys * HEAD_WIDTH**-0.5).mT).softmax(-1)
        read = (shares.to(values.dtype) @ values).transpose(1, 2).flatten(2)
        gated = read * _Clamp.apply(queries, -1.0, 1.0, 0.0)
        return self.blocks(cells + self.merge(torch.cat([read, gated], -1)))


class Template(nn.Module):
    """Keys and values for each stage, on a grid over twice the box."""

    def __init__(self) -> None:
        super().__init__()
        self.norm, self.hidden = Norm(WIDTH), nn.Linear(WIDTH, HIDDEN)
        self.out = nn.Linear(HIDDEN, 2 * 3 * HEADS * HEAD_WIDTH, bias=False)
        places = 4 * grid(TEMPLATE_SIDE).cpu()
        inside = (places.abs().amax(1, keepdim=True) < 1) * 2.0 - 0.5
        features = torch.cat([places, inside, places * (inside > 0) * 2], 1)
        self.places_in = nn.Parameter(features @ torch.randn(5, WIDTH) * 0.15)
        self.places_out = nn.Parameter(features @ torch.randn(5, len(self.out.weight)) * 0.15)

    def forward(self, cells: Tensor, edges: Tensor) -> Tensor:
        """(views, template cells, keys and values, stages, channels)"""
        sides = edges[:, 2:] - edges[:, :2]
        context = edges + torch.cat([-sides, sides], 1) / 2
        inputs = signed(self.norm(pooled(cells, context[:, None], TEMPLATE_SIDE)) + self.places_in)
        both = self.out(rectified(self.hidden(inputs)))
        return (both + self.places_out.to(both.dtype)).unflatten(2, (2, 3, -1))


class Descriptor(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.norm, self.parts = Norm(WIDTH), nn.Linear(WIDTH, WIDTH)
        self.places_in = nn.Parameter(torch.zeros(DESCRIBED_SIDE**2, WIDTH))
        self.hidden = nn.Linear(DESCRIBED_SIDE**2 * WIDTH, 256, bias=False)
        self.hidden_norm, self.out = Norm(256), nn.Linear(256, DESCRIPTOR)

    def forward(self, cells: Tensor, edges: Tensor) -> Tensor:
        """Unit vectors for (views, regions, 4) edges."""
        inputs = signed(self.norm(pooled(cells, edges, DESCRIBED_SIDE)) + self.places_in)
        hidden = self.hidden_norm(self.hidden(rectified(self.parts(inputs)).flatten(1)))
        vectors = functional.normalize(self.out(rectified(hidden)).float(), dim=-1)
        return vectors.unflatten(0, edges.shape[:2])


class Network(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.ModuleList(
            [FirstConvolution(), Convolution(STEM, STEM, 3, 1), Convolution(STEM, WIDTH, 4, 2)]
        )
        self.encoder = nn.Sequential(*(Block() for _ in range(3)))
        self.aspect = nn.Parameter(torch.randn(WIDTH) * 0.2)
        self.template, self.descriptor = Template(), Descriptor()
        self.stages = nn.ModuleList(Stage(blocks) for blocks in (2, 1, 2))
        self.first_head, self.head = Head(), Head()

    def encode(self, inputs: Tensor, log_aspects: Tensor) -> Tensor:
        maps = rectified(self.stem[1](rectified(self.stem[0](inputs))))
        aspects = (log_aspects.clamp(-3, 3)[:, None, None] * self.aspect).to(maps.dtype)
        return self.encoder(self.stem[2](maps).flatten(1, 2) + aspects)

    def match(self, cells: Tensor, first: Tensor, recent: Tensor) -> tuple[Tensor, Tensor]:
        """Each cell's outputs by both templates, and by the first alone."""
        cells = self.stages[0](cells, *first[:, :, :, 0].unbind(2))
        by_first = self.first_head(cells)
        cells = self.stages[1](cells, *recent[:, :, :, 1].unbind(2))
        cells = self.stages[2](cells, *first[:, :, :, 2].unbind(2))
        return self.head(cells), by_first
