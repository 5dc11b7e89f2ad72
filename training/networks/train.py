"""Train the network. A run that finds its checkpoint goes on from it.

python -m training.networks.train PACKS CHECKPOINT WEIGHTS
"""

import argparse
import itertools
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from training.learning import Marks, fast_numbers, learn
from training.networks import export, losses, tiles
from training.networks.chance import VIEWS
from training.networks.model import CELLS, MASK_SIDE, Network, as_input
from training.networks.render import Plan, render
from training.networks.scenes import Truth, planned

SCENES = 12  # in a batch
POOL = 30  # batches that are planned at once, and kept once they are rendered
SAVE_EVERY = 600  # steps
AVERAGING = 0.995  # the share of the running average of the weights that outlasts a step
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


def _rendered(stock: tiles.Tiles) -> Iterator[list[Tensor]]:
    """A batch's tensors, with the scenes along their first axis."""
    while True:
        plans, truths = planned(stock, SCENES * POOL)
        for rows in torch.arange(SCENES * POOL * VIEWS).split(SCENES * VIEWS):
            views = _views(stock.pixels, Plan(*(each[rows] for each in plans)))
            tensors = *views, *(each[rows] for each in truths)
            yield [each.unflatten(0, (SCENES, VIEWS)) for each in tensors]


def _mirrored(inputs: Tensor, visible: Tensor, masks: Tensor, truth: Truth) -> Batch:
    def mirrored(edges: Tensor) -> Tensor:
        return (edges[..., (2, 1, 0, 3)] * torch.tensor((-1, 1, -1, 1))).contiguous()

    squares = masks.view(-1, CELLS, CELLS, MASK_SIDE, MASK_SIDE).flip(2, 4)
    truth = truth._replace(given=mirrored(truth.given), edges=mirrored(truth.edges))
    return inputs.flip(2), visible, squares.view(masks.shape), truth


def batches(stock: tiles.Tiles) -> Iterator[Batch]:
    """Rendering is costly, so a scene is used about twice, and in a mirror half of the time."""
    fresh = _rendered(stock)
    pool = [torch.cat(each) for each in zip(*itertools.islice(fresh, POOL), strict=True)]
    for start in itertools.cycle(range(0, POOL * SCENES, SCENES)):
        for is_mirrored in (False, True):
            chosen = torch.randperm(POOL * SCENES)[:SCENES]
            inputs, visible, masks, *truth = (each[chosen].flatten(0, 1) for each in pool)
            batch = inputs, visible, masks, Truth(*truth)
            yield _mirrored(*batch) if is_mirrored else batch
        for kept, new in zip(pool, next(fresh), strict=True):
            kept[start : start + SCENES] = new


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("packs", "checkpoint", "weights"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--seconds", type=float, default=4 * 3600)
    parser.add_argument("--paces", type=float, nargs=2, default=(0.6, 0.02), help="first and last")
    arguments = parser.parse_args()
    torch.manual_seed(0)
    network, earlier = Network(), 0
    if arguments.checkpoint.exists():
        saved = torch.load(arguments.checkpoint)
        network.load_state_dict(saved["network"])
        torch.manual_seed(earlier := saved["steps"])
    average = AveragedModel(network, multi_avg_fn=get_ema_multi_avg_fn(AVERAGING), use_buffers=True)

    def save() -> None:
        steps = earlier + int(average.n_averaged)
        torch.save({"network": network.state_dict(), "steps": steps}, arguments.checkpoint)
        np.savez_compressed(arguments.weights, **export.arrays_of(average.module))

    def after_step(steps: int) -> None:
        average.update_parameters(network)
        if steps % SAVE_EVERY == 0:
            save()

    source = batches(tiles.load(arguments.packs, True))
    learn(
        network,
        lambda: _marked(network, *next(source)),
        arguments.seconds,
        arguments.paces,
        after_step,
    )
    save()


if __name__ == "__main__":
    main()
