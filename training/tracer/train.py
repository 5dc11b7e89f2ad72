"""Train the tracer. tracker/tracking/sparse/networks/tracer.py runs the same network in numba.

python -m training.tracer.train TILES WEIGHTS
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from training.learning import fast_numbers, learn
from training.tracer import tiles
from training.tracer.crops import Cropper, Crops
from training.tracer.layers import WIDTH, Block, arrays_of, as_cells, as_maps, convolution, load

CELLS, FINE = 12, 32
CROPS = 48  # in a batch
FILMED_SHARE = 0.25


class Tracer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.ModuleList(
            [
                convolution(4, FINE, 5, 3),
                convolution(FINE, FINE, 4, 2),
                convolution(FINE, WIDTH, 4, 2),
            ]
        )
        self.blocks = nn.ModuleList(Block() for _ in range(4))
        self.enlarge, self.mix = nn.Linear(WIDTH, 4 * FINE), convolution(FINE, FINE, 3, 1)
        self.head = nn.Linear(FINE, 16)

    def forward(self, planes: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The edges, the logarithms of their errors, and each cell's 2×2 log-odds of the mask."""
        with fast_numbers():
            fine = self.stem[1](self.stem[0](planes.permute(0, 3, 1, 2)).relu()).relu()
            cells = as_cells(self.stem[2](fine))
            for block in self.blocks:
                cells = block(cells)
            coarse = self.enlarge(cells).view(-1, CELLS // 2, CELLS // 2, 2, 2, FINE)
            fine = fine + as_maps(coarse.transpose(2, 3).reshape(-1, CELLS**2, FINE))
            outputs = self.head(as_cells(self.mix(fine.relu()).relu())).float()
        votes, offsets, log_errors, mask = outputs.split(4, -1)
        along = (torch.arange(CELLS) + 0.5) * 2 / CELLS - 1
        places = torch.stack(torch.meshgrid(along, along, indexing="xy"), -1).reshape(-1, 2)
        shares = votes.softmax(1)
        edges = (shares * (places.repeat(1, 2) + offsets / 8)).sum(1)
        return edges, (shares * log_errors).sum(1) - 2.5, mask


def losses(tracer: Tracer, crops: Crops) -> dict[str, Tensor]:
    planes, true, masks = map(torch.as_tensor, crops)
    edges, log_errors, mask = tracer(planes)
    misses = (edges - true).abs()
    surprise = misses.detach() * (-log_errors).exp() + log_errors
    masks = as_cells(functional.pixel_unshuffle(masks[:, None], 2))
    outlining = functional.binary_cross_entropy_with_logits(mask, masks.nan_to_num(), masks >= 0)
    return {
        "loss": 20 * misses.mean() + 0.3 * surprise.mean() + 6 * outlining,
        "miss": misses.mean(),
    }


def batches(cropper: Cropper) -> Iterator[Crops]:
    """Cropping costs as much as learning, so each batch comes again in a mirror."""
    while True:
        drawn = [cropper.draw(CROPS) for _ in range(20)]
        yield from drawn
        for planes, edges, masks in drawn:
            mirrored = edges[:, (2, 1, 0, 3)] * np.float32((-1, 1, -1, 1))
            yield Crops(planes[:, :, ::-1].copy(), mirrored, masks[:, :, ::-1].copy())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tiles", type=Path)
    parser.add_argument("weights", type=Path)
    parser.add_argument("--seconds", type=float, default=1400)
    parser.add_argument("--resume", type=Path, help="weights to start from")
    arguments = parser.parse_args()
    torch.manual_seed(0)
    cropper, tracer = Cropper(*tiles.load(arguments.tiles)), Tracer()
    if arguments.resume:
        load(tracer, np.load(arguments.resume))
    tracer, stream = tracer.to(memory_format=torch.channels_last), batches(cropper)
    # Real frames are few, so they come in only at the end.
    for share, filmed_share, paces in ((0.85, 0, (0.9, 0.2)), (0.15, FILMED_SHARE, (0.2, 0))):
        cropper.filmed_share = filmed_share
        learn(tracer, lambda: losses(tracer, next(stream)), share * arguments.seconds, paces)
    np.savez_compressed(arguments.weights, **arrays_of(tracer))


if __name__ == "__main__":
    main()
