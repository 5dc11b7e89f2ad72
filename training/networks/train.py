"""Train the network. A run that finds its checkpoint goes on from it.

python -m training.networks.train PACKS CHECKPOINT WEIGHTS
"""

import argparse
import copy
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from training.learning import DEVICE, Marks, fast_numbers, learn
from training.networks import export, losses, tiles
from training.networks.chance import VIEWS
from training.networks.model import Network, as_input
from training.networks.render import Plan, render
from training.networks.scenes import Truth, planned

SCENES = 256 if DEVICE == "cuda" else 12  # in a batch
PLANNED = 60  # batches at once
SAVE_EVERY = 1000  # steps
# Fused with the layers round it, attention is three times as quick as PyTorch's own kernel, which
# the compiler's patterns would put back.
compiled = torch.compile(dynamic=False, options={"pattern_matcher": False})

Batch = tuple[Tensor, Tensor, Tensor, Truth]  # inputs, visible shares, masks


@compiled
def _views(pixels: Tensor, plan: Plan) -> tuple[Tensor, Tensor, Tensor]:
    pictures, visible, masks = render(pixels, plan)
    return as_input(pictures.round()), visible, masks.bfloat16()


@compiled
def _marked(
    network: Network, inputs: Tensor, visible: Tensor, masks: Tensor, truth: Truth
) -> Marks:
    with fast_numbers():
        answers = losses.answers(network, inputs, truth)
    marks = losses.marks(*answers, truth, visible, masks.float())
    return {name: mark if name == "loss" else mark.detach() for name, mark in marks.items()}


def batches(stock: tiles.Tiles) -> Iterator[Batch]:
    while True:
        plans, truths = planned(stock, SCENES * PLANNED)
        for rows in torch.arange(SCENES * PLANNED * VIEWS, device=DEVICE).split(SCENES * VIEWS):
            views = _views(stock.pixels, Plan(*(each[rows] for each in plans)))
            yield *views, Truth(*(each[rows] for each in truths))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("packs", "checkpoint", "weights"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--seconds", type=float, default=4 * 3600)
    parser.add_argument("--paces", type=float, nargs=2, default=(1.0, 0.0), help="first and last")
    arguments = parser.parse_args()
    torch.manual_seed(0)
    torch.set_float32_matmul_precision("high")
    torch.backends.cudnn.benchmark = True
    network, earlier = Network().to(DEVICE), 0
    if arguments.checkpoint.exists():
        saved = torch.load(arguments.checkpoint, DEVICE)
        network.load_state_dict(saved["network"])
        torch.manual_seed(earlier := saved["steps"])

    def save(steps: int) -> None:
        torch.save(
            {"network": network.state_dict(), "steps": earlier + steps}, arguments.checkpoint
        )
        np.savez_compressed(arguments.weights, **export.arrays_of(copy.deepcopy(network).cpu()))

    def after_step(steps: int) -> None:
        if steps % SAVE_EVERY == 0:
            save(steps)

    source, seconds = batches(tiles.load(arguments.packs)), arguments.seconds
    save(
        learn(
            network, lambda: _marked(network, *next(source)), seconds, arguments.paces, after_step
        )
    )


if __name__ == "__main__":
    main()
