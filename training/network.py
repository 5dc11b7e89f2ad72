"""The matching network in PyTorch. tracker/tracking/sparse/network.py runs the same in numba.

A view is 96×96 pixels with the expected box as its middle third, and becomes 12×12 cells. The
cells of a new view attend to those of the first view and of a recent one, whose boxes are known.
Places and edges are in box sides from the view's centre.
"""

import torch
from torch import Tensor, nn

from training.layers import WIDTH, Block, as_cells, convolution

VIEW, CELLS = 96, 12
KEY = 32
SINKS = 16  # learned cells that attract whatever matches nothing
LABELS = 8
MASK_SIDE = 3  # samples along a cell, in the outline that is learned as a second task


def places(count: int) -> Tensor:
    """The centres of `count` equal steps across a view."""
    return (torch.arange(count) + 0.5) * 3 / count - 1.5


def cell_places() -> Tensor:
    along = places(CELLS)
    return torch.stack(torch.meshgrid(along, along, indexing="xy"), -1).reshape(-1, 2)


def labels_of(edges: Tensor) -> Tensor:
    """Where each cell lies in a box of left, top, right and bottom edges."""
    low, high = edges[:, None, :2], edges[:, None, 2:]
    offset = (cell_places() - (low + high) / 2) / (high - low)
    inside = ((0.5 - offset.abs()) * 4 + 0.5).clamp(0, 1)
    whole = inside.prod(-1, keepdim=True)
    middle = (1 - 2 * offset.norm(dim=-1, keepdim=True)).clamp(min=0)
    return torch.cat(
        [offset.clamp(-1, 1) * 2, inside, offset * whole * 4, whole * 2, middle * 2], -1
    )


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
        self.head.bias.data[0] = -3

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
