"""What the tracer is made of, and how its weights are stored."""

import math
from collections.abc import Iterator, Mapping

import numpy as np
import torch
from torch import Tensor, nn

from training.learning import depthwise

WIDTH = 64


def convolution(inputs: int, outputs: int, side: int, stride: int, groups: int = 1) -> nn.Conv2d:
    return nn.Conv2d(inputs, outputs, side, stride, (side - stride + 1) // 2, groups=groups)


def as_cells(maps: Tensor) -> Tensor:
    return maps.permute(0, 2, 3, 1).flatten(1, 2)


def as_maps(cells: Tensor) -> Tensor:
    return cells.unflatten(1, (math.isqrt(cells.shape[1]), -1)).permute(0, 3, 1, 2)


class Block(nn.Module):
    """Mixes each channel over 5×5 cells, then the channels of each cell."""

    def __init__(self) -> None:
        super().__init__()
        self.spread = convolution(WIDTH, WIDTH, 5, 1, WIDTH)
        self.widen, self.narrow = nn.Linear(WIDTH, 2 * WIDTH), nn.Linear(2 * WIDTH, WIDTH)

    def forward(self, cells: Tensor) -> Tensor:
        mixed = as_cells(depthwise(as_maps(cells), self.spread.weight.to(cells.dtype)))
        return cells + self.narrow(self.widen(mixed + self.spread.bias.to(cells.dtype)).relu())


def _as_stored(network: nn.Module) -> Iterator[tuple[str, list[Tensor]]]:
    """Every layer as a matrix from its inputs to its outputs, with its bias as the last row."""
    for name, module in network.named_modules():
        if isinstance(module, nn.Conv2d):
            yield name, [module.weight.permute(2, 3, 1, 0), module.bias]
        elif isinstance(module, nn.Linear):
            yield name, [module.weight.T, *([] if module.bias is None else [module.bias])]
        else:
            for part, weights in module.named_parameters(recurse=False):
                yield f"{name}.{part}", [weights]


@torch.no_grad()
def arrays_of(network: nn.Module) -> dict[str, np.ndarray]:
    arrays = {}
    for name, (weights, *bias) in _as_stored(network):
        weights = torch.cat([weights.flatten(0, -2), bias[0][None]]) if bias else weights
        arrays[name] = weights.half().numpy()
    return arrays


@torch.no_grad()
def load(network: nn.Module, arrays: Mapping[str, np.ndarray]) -> None:
    for name, parts in _as_stored(network):
        numbers = torch.from_numpy(arrays[name]).flatten().split([part.numel() for part in parts])
        for part, values in zip(parts, numbers, strict=True):
            part.copy_(values.view(part.shape))
