"""Train the network. It needs a GPU to finish in minutes.

python -m training.networks.train PACKS CHECKPOINT --seconds 1000

A run that finds its checkpoint goes on from it. `--pace` is the rate of learning at the start and
at the end, as shares of the full rate.
"""

import argparse
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import torch
from torch import Tensor, nn

from training.networks import losses, tiles
from training.networks.chance import VIEWS
from training.networks.model import Network, as_input
from training.networks.render import Plan, render
from training.networks.scenes import Truth, planned

MATRIX_RATE, OTHER_RATE, DECAY = 0.008, 0.002, 0.03
WARM_UP = 200  # steps
PLANNED_AT_ONCE = 64  # batches, because planning is many small operations


class Optimiser:
    """Muon (Jordan and others, 2024) for the hidden matrices, and Adam for the rest.

    torch.optim.Muon takes one matrix at a time, and no convolutions. Here those of one shape share
    their operations.
    """

    def __init__(self, network: nn.Module, pace: Tensor) -> None:
        self._groups: dict[tuple, list[Tensor]] = {}
        others = []
        for name, weights in network.named_parameters():
            if weights.ndim > 1 and not any(n in name for n in ("head", "places", "depthwise")):
                self._groups.setdefault(weights.flatten(1).shape, []).append(weights)
            else:
                others.append(weights)
        self._momenta = {
            shape: pace.new_zeros(len(group), *shape) for shape, group in self._groups.items()
        }
        self._pace, self._rate = pace, pace * OTHER_RATE
        self._adam = torch.optim.AdamW(
            others, self._rate, (0.9, 0.98), weight_decay=DECAY, fused=True, capturable=pace.is_cuda
        )

    @torch.no_grad()
    def step(self) -> None:
        self._rate.copy_(self._pace * OTHER_RATE)
        self._adam.step()
        for shape, group in self._groups.items():
            gradients = torch.stack([weights.grad.flatten(1) for weights in group])
            steps = gradients.lerp(self._momenta[shape].lerp_(gradients, 0.05), 0.95)
            steps = (steps / (steps.norm(dim=(1, 2), keepdim=True) + 1e-12)).bfloat16()
            steps = steps.mT if shape[0] > shape[1] else steps
            for _ in range(5):  # Newton–Schulz, towards the nearest orthogonal matrix
                square = steps @ steps.mT
                square = torch.baddbmm(square, square, square, beta=-4.775, alpha=2.0315)
                steps = torch.baddbmm(steps, square, steps, beta=3.4445)
            steps = steps.mT if shape[0] > shape[1] else steps
            steps = steps + DECAY * torch.stack([weights.flatten(1) for weights in group])
            steps = (steps * (self._pace * MATRIX_RATE)).contiguous()
            torch._foreach_sub_(group, [s.view(w.shape) for s, w in zip(steps, group, strict=True)])


def batches(stock: tiles.Tiles, scenes: int, shares: dict[str, float]) -> Iterator[list[Tensor]]:
    """A plan's tensors, then its truth's."""
    while True:
        plan, truth = planned(stock, scenes * PLANNED_AT_ONCE, shares)
        parts = (each.contiguous().split(scenes * VIEWS) for each in (*plan, *truth))
        yield from map(list, zip(*parts, strict=True))


def learner(network: Network, pixels: Tensor, batch: list[Tensor], pace: Tensor) -> Callable:
    """A function that learns from whatever `batch` then holds, and returns the marks."""
    plan, truth = Plan(*batch[: len(Plan._fields)]), Truth(*batch[len(Plan._fields) :])
    optimiser, on_gpu = Optimiser(network, pace), pixels.is_cuda

    @torch.compile(disable=not on_gpu, dynamic=False)
    def views(pixels: Tensor, plan: Plan) -> tuple[Tensor, Tensor, Tensor]:
        pictures, visible, masks = render(pixels, plan)
        return as_input(pictures.round()).bfloat16(), visible, masks

    @torch.compile(disable=not on_gpu, dynamic=False)
    def marked(inputs: Tensor, visible: Tensor, masks: Tensor, truth: Truth) -> dict[str, Tensor]:
        with torch.autocast(pixels.device.type, torch.bfloat16):
            answers = losses.answers(network, inputs, truth)
        marks = losses.marks(*answers, truth, visible, masks)
        return {name: mark if name == "loss" else mark.detach() for name, mark in marks.items()}

    def learn() -> dict[str, Tensor]:
        network.zero_grad()
        marks = marked(*views(pixels, plan), truth)
        marks["loss"].backward()
        gradients = [weights.grad for weights in network.parameters()]
        nn.utils.clip_grad_norm_(network.parameters(), 5.0)
        for gradient in gradients:
            gradient.nan_to_num_(0, 0, 0)
        optimiser.step()
        return {name: mark.detach() for name, mark in marks.items()}

    return _captured(learn) if on_gpu else learn


def _captured(function: Callable) -> Callable:
    """As a CUDA graph, so that the GPU never waits for Python."""
    stream, graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()
    stream.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(stream):
        for _ in range(3):
            function()
    torch.cuda.synchronize()
    with torch.cuda.graph(graph, stream=stream):
        result = function()

    def replay() -> dict[str, Tensor]:
        graph.replay()
        return result

    return replay


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("packs", type=Path)
    parser.add_argument("checkpoint", type=Path)
    parser.add_argument("--seconds", type=float, default=1000)
    parser.add_argument("--pace", type=float, nargs=2, default=(1, 0))
    parser.add_argument("--scenes", type=int, default=192, help="in a batch")
    parser.add_argument("--filmed", type=float, default=0, help="the tuning clips' share of them")
    arguments = parser.parse_args()
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    torch.set_float32_matmul_precision("high")
    torch.backends.cudnn.benchmark = True
    torch.manual_seed(0)
    network, steps = Network().to(device), 0
    if arguments.checkpoint.exists():
        saved = torch.load(arguments.checkpoint, device)
        network.load_state_dict(saved["network"])
        torch.manual_seed(steps := saved["steps"])
    stock = tiles.load(arguments.packs, device)
    shares = tiles.SHARES | {"filmed": arguments.filmed, "crowds": arguments.filmed / 3}
    source = batches(stock, arguments.scenes, shares)
    batch, pace = [each.clone() for each in next(source)], torch.zeros((), device=device)
    learn = learner(network, stock.pixels, batch, pace)

    (first, last), began, taken, recent = arguments.pace, time.monotonic(), 0, []
    while (done := (time.monotonic() - began) / arguments.seconds) < 1:
        for held, new in zip(batch, next(source), strict=True):
            held.copy_(new)
        pace.fill_(min(taken / WARM_UP, 1) * (first + (last - first) * done))
        marks, taken = learn(), taken + 1
        if taken % 10 == 0:
            recent.append(torch.stack([*marks.values()]))
        if taken % 2000 == 0:
            means, recent = torch.stack(recent).nanmean(0).tolist(), []
            print(steps + taken, *map("{} {:.3f}".format, marks, means), sep=", ", flush=True)
    torch.save({"network": network.state_dict(), "steps": steps + taken}, arguments.checkpoint)


if __name__ == "__main__":
    main()
