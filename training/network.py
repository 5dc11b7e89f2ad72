"""The matching network in PyTorch. tracker/tracking/sparse/network.py runs the same in numba.

A view is 96×96 pixels with the expected box as its middle third, and becomes 12×12 cells. The
cells of a new view attend to those of the first view and of a recent one, whose boxes are known.
Places and edges are in box sides from the view's centre.
"""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

VIEW, CELLS = 96, 12
WIDTH, KEY = 64, 32
SINKS = 16  # learned cells that attract whatever matches nothing
LABELS = 8
MASK_SIDE = 3  # samples along a cell, in the outline that is learned as a second task


def places(count: int, device: torch.device) -> Tensor:
    """The centres of `count` equal steps across a view."""
    return (torch.arange(count, device=device) + 0.5) * 3 / count - 1.5


def cell_places(device: torch.device) -> Tensor:
    along = places(CELLS, device)
    return torch.stack(torch.meshgrid(along, along, indexing="xy"), -1).reshape(-1, 2)


def labels_of(edges: Tensor) -> Tensor:
    """Where each cell lies in a box of left, top, right and bottom edges."""
    low, high = edges[:, None, :2], edges[:, None, 2:]
    offset = (cell_places(edges.device) - (low + high) / 2) / (high - low)
    inside = ((0.5 - offset.abs()) * 4 + 0.5).clamp(0, 1)
    whole = inside.prod(-1, keepdim=True)
    middle = (1 - 2 * offset.norm(dim=-1, keepdim=True)).clamp(min=0)
    return torch.cat(
        [offset.clamp(-1, 1) * 2, inside, offset * whole * 4, whole * 2, middle * 2], -1
    )


def convolution(
    inputs: int, outputs: int, side: int, stride: int, groups: int = 1
) -> nn.Sequential:
    layer = nn.Conv2d(inputs, outputs, side, stride, (side - stride + 1) // 2, 1, groups, False)
    return nn.Sequential(layer, nn.BatchNorm2d(outputs))


def as_cells(maps: Tensor) -> Tensor:
    return maps.permute(0, 2, 3, 1).flatten(1, 2)


def as_maps(cells: Tensor) -> Tensor:
    return cells.unflatten(1, (CELLS, CELLS)).permute(0, 3, 1, 2)


class Block(nn.Module):
    """Mixes each channel over 5×5 cells, then the channels of each cell."""

    def __init__(self) -> None:
        super().__init__()
        self.spread = convolution(WIDTH, WIDTH, 5, 1, WIDTH)
        self.widen, self.narrow = nn.Linear(WIDTH, 2 * WIDTH), nn.Linear(2 * WIDTH, WIDTH)

    def forward(self, cells: Tensor) -> Tensor:
        return cells + self.narrow(self.widen(as_cells(self.spread(as_maps(cells)))).relu())


class Attention(nn.Module):
    """Each cell reads the look and the label of the remembered cells that are like it."""

    def __init__(self) -> None:
        super().__init__()
        self.query, self.key = nn.Linear(WIDTH, KEY), nn.Linear(WIDTH, KEY)
        self.key.load_state_dict(self.query.state_dict())  # like matches like from the start
        self.value, self.label = nn.Linear(WIDTH, KEY), nn.Linear(LABELS, KEY, bias=False)
        self.sinks = nn.Parameter(torch.randn(2, SINKS, KEY) * 0.3)
        self.merge = nn.Linear(2 * KEY, WIDTH)

    def forward(self, cells: Tensor, remembered: Tensor, labels: Tensor) -> Tensor:
        query = self.query(cells)
        sinks = self.sinks.to(query.dtype)[:, None].expand(-1, len(cells), -1, -1)
        keys = torch.cat([self.key(remembered), sinks[0]], 1)
        values = torch.cat([self.value(remembered) + self.label(labels), sinks[1]], 1)
        if query.is_cuda:
            heads = query[:, None], keys[:, None], values[:, None]
            read = functional.scaled_dot_product_attention(*heads)[:, 0]
        else:  # the same, and several times quicker to train on a processor
            read = (query @ (keys * KEY**-0.5).mT).softmax(-1) @ values
        return cells + self.merge(torch.cat([read, read * query.clamp(-1, 1)], -1))


class Network(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.ModuleList(
            [convolution(3, 32, 6, 4), convolution(32, 32, 3, 1), convolution(32, WIDTH, 4, 2)]
        )
        self.blocks = nn.ModuleList(Block() for _ in range(6))
        self.attentions = nn.ModuleList(Attention() for _ in range(3))
        self.first_head = nn.Linear(WIDTH, 1)
        self.head = nn.Linear(WIDTH, 9 + MASK_SIDE**2)

    def describe(self, views: Tensor) -> Tensor:
        maps = self.stem[1](self.stem[0](views).relu()).relu()
        return self.blocks[0](as_cells(self.stem[2](maps)))

    def match(
        self,
        cells: Tensor,
        first: Tensor,
        first_edges: Tensor,
        recent: Tensor,
        recent_edges: Tensor,
    ) -> tuple[Tensor, Tensor]:
        """For each cell: the log-odds that the target is centred there, by the first view alone;
        and the same by both, four edges, the logarithms of their errors, and the outline.
        """
        first_labels = labels_of(first_edges)
        cells = self.blocks[1](self.attentions[0](cells, first, first_labels))
        cells = self.blocks[2](cells)
        by_first = self.first_head(cells)[..., 0]
        cells = self.blocks[3](self.attentions[1](cells, recent, labels_of(recent_edges)))
        cells = self.blocks[4](self.attentions[2](cells, first, first_labels))
        return by_first, self.head(self.blocks[5](cells))

    def arrays(self) -> dict[str, np.ndarray]:
        """Every layer as a matrix from its inputs to its outputs, with its bias as the last row."""
        arrays = {}
        for name, module in self.named_modules():
            if isinstance(module, nn.Sequential):
                layer = nn.utils.fuse_conv_bn_eval(module[0].eval(), module[1].eval())
                weights = layer.weight.permute(2, 3, 1, 0).flatten(0, 2)
                arrays[name] = torch.cat([weights, layer.bias[None]])
            elif isinstance(module, nn.Linear):
                bias = [] if module.bias is None else [module.bias[None]]
                arrays[name] = torch.cat([module.weight.T, *bias])
            elif isinstance(module, Attention):
                arrays[f"{name}.sinks"] = module.sinks
        return {name: array.detach().cpu().numpy().astype("f2") for name, array in arrays.items()}
