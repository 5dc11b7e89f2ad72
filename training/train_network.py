"""Train the matching network from scratch.

python -m training.train_network TILES OUT

It learns from photographs first. Then a copy for each fold of the tuning clips goes on with the
other fold's real frames mixed in. network.npz, which is shipped, is the mean of the copies.
"""

import argparse
import copy
import itertools
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from training import tiles
from training.network import CELLS, MASK_SIDE, Network, cell_places
from training.scenes import Renderer, Scenes

MATRIX_RATE, OTHER_RATE, DECAY = 0.01, 0.003, 0.02
LAST_PACE = 0.15
FILMED_SHARE = 0.2
ECHO_BATCHES = 30
REPORTED = ("loss", "overlap", "found", "found by the first view")


def losses(network: Callable, scenes: Scenes) -> Tensor:
    """The values of REPORTED, on the last three views of each scene."""
    edges = scenes.edges
    # The recent box is the tracker's own, so it is never exact, and sometimes far off.
    noise = torch.randn_like(edges[:, 1]) * torch.rand_like(edges[:, 1, :1]) * 0.1
    expected = torch.arange(4, device=edges.device) // 2 - 0.5
    astray = torch.rand_like(edges[:, 1, :1]) < 0.06
    noise = noise.clamp(-0.2, 0.2) + astray * torch.randn_like(edges[:, 1, :2]).repeat(1, 2) * 0.6
    recent_edges = edges[:, 1].lerp(expected, torch.rand_like(noise[:, :1]).sqrt()) + noise * (
        edges[:, 1, 2:] - edges[:, 1, :2]
    ).repeat(1, 2)
    with torch.autocast(edges.device.type, torch.bfloat16, cache_enabled=False):
        by_first, outputs = network(scenes.views, edges[:, 0], recent_edges)
    by_first, outputs = by_first.float(), outputs.float()

    true, visible = edges[:, 1:].flatten(0, 1)[:, None], scenes.visible[:, 1:].reshape(-1, 1)
    places, sides = cell_places(edges.device), true[..., 2:] - true[..., :2]
    distance = ((places - (true[..., :2] + true[..., 2:]) / 2) / sides.clamp(min=0.8)).norm(dim=-1)
    centred = ((0.45 - distance) / 0.25).clamp(0, 1) * visible
    shares = centred / centred.sum(1, keepdim=True).clamp(min=1)
    shares = torch.cat([shares, 1 - shares.sum(1, keepdim=True)], 1)

    def finding(log_odds: Tensor) -> Tensor:
        each = functional.binary_cross_entropy_with_logits(log_odds, centred) * CELLS**2 / 6
        return each + functional.cross_entropy(functional.pad(log_odds, (0, 1)), shares) / 2

    guessed = places.repeat(1, 2) + outputs[..., 1:5] / 2
    guessed = torch.cat([guessed[..., :2] - 0.5, guessed[..., 2:] + 0.5], -1)
    misses, log_errors = (guessed - true).abs() / sides.repeat(1, 1, 2), outputs[..., 5:9] - 2.5
    near = ((0.55 - distance) / 0.3).clamp(0, 1) * visible
    near = near / near.sum()
    surprise = misses.detach() * (-log_errors).exp() + log_errors
    boxing = (near * (14 * misses.mean(-1) + 0.3 * surprise.mean(-1))).sum()

    masks = functional.pixel_unshuffle(scenes.masks[:, 1:].flatten(0, 1)[:, None], MASK_SIDE)
    outlining = functional.binary_cross_entropy_with_logits(
        outputs[..., 9:], masks.flatten(2).transpose(1, 2).clamp(0, 1), reduction="none"
    )
    outlining = (outlining.mean((1, 2)) * scenes.has_mask[:, 1:].flatten()).mean()
    loss = finding(outputs[..., 0]) + finding(by_first - 3) / 2 + boxing + 8 * outlining

    guessed = guessed.detach()
    shared = guessed[..., 2:].minimum(true[..., 2:]) - guessed[..., :2].maximum(true[..., :2])
    shared = shared.clamp(min=0).prod(-1)
    overlap = shared / ((guessed[..., 2:] - guessed[..., :2]).prod(-1) + sides.prod(-1) - shared)
    found = [
        (centred.gather(1, each.argmax(1, keepdim=True)) > 0).sum() / (visible > 0).sum()
        for each in (outputs[..., 0], by_first)
    ]
    return torch.stack([loss, (near * overlap).sum(), *found])


def on_scenes(network: Network) -> Callable:
    def run(views: Tensor, first_edges: Tensor, recent_edges: Tensor) -> tuple[Tensor, Tensor]:
        flat = views.flatten(0, 1).contiguous(memory_format=torch.channels_last)
        cells = network.describe(flat).unflatten(0, views.shape[:2])
        first, recent = cells[:, 0], cells[:, 1]
        return network.match(
            cells[:, 1:].flatten(0, 1),
            torch.stack([first] * 3, 1).flatten(0, 1),
            torch.stack([first_edges] * 3, 1).flatten(0, 1),
            torch.stack([first, recent, recent], 1).flatten(0, 1),
            torch.stack([first_edges, recent_edges, recent_edges], 1).flatten(0, 1),
        )

    return run


class Optimiser:
    """Muon (Jordan and others, 2024) for the hidden matrices, and Adam for the rest."""

    def __init__(self, network: Network, device: str) -> None:
        self.pace = torch.zeros((), device=device)
        self._rate = torch.zeros((), device=device)
        self._groups: dict[tuple, list[Tensor]] = {}
        others = []
        for name, weights in network.named_parameters():
            if weights.ndim > 1 and not any(
                n in name for n in ("head", "sinks", "spread", "label")
            ):
                self._groups.setdefault(weights.flatten(1).shape, []).append(weights)
            else:
                others.append(weights)
        self._momenta = {
            shape: torch.zeros(len(group), *shape, device=device)
            for shape, group in self._groups.items()
        }
        on_gpu = device == "cuda"
        self._adam = torch.optim.AdamW(
            others, self._rate, (0.9, 0.98), weight_decay=DECAY, capturable=on_gpu, fused=on_gpu
        )

    @torch.no_grad()
    def step(self) -> None:
        self._rate.copy_(self.pace * OTHER_RATE)
        self._adam.step()
        for shape, group in self._groups.items():
            gradients = torch.stack([weights.grad.flatten(1) for weights in group])
            steps = gradients.lerp(self._momenta[shape].lerp_(gradients, 0.05), 0.95)
            steps = steps / (steps.norm(dim=(1, 2), keepdim=True) + 1e-12)
            for _ in range(5):  # Newton–Schulz, towards the nearest orthogonal matrix
                square = steps @ steps.mT
                steps = 3.4445 * steps + (2.0315 * square @ square - 4.775 * square) @ steps
            for weights, step in zip(group, steps, strict=True):
                weights.addcmul_(
                    step.view(weights.shape) + DECAY * weights, self.pace, value=-MATRIX_RATE
                )


def echoing(renderer: Renderer) -> Callable[[], Scenes]:
    """On a processor, rendering costs as much as learning, so a scene is used about three times."""
    kept = [renderer.render() for _ in range(ECHO_BATCHES)]
    pool, steps = Scenes(*map(torch.cat, zip(*kept, strict=True))), itertools.count()

    def draw() -> Scenes:
        if (step := next(steps)) % 3 == 0:
            start = step // 3 % ECHO_BATCHES * renderer.count
            for stored, new in zip(pool, renderer.render(), strict=True):
                stored[start : start + len(new)] = new
        chosen = torch.randperm(len(pool.views))[: renderer.count]
        views, edges, visible, masks, has_mask = (stored[chosen] for stored in pool)
        if step % 2:
            views, masks = views.flip(-1), masks.flip(-1)
            edges = edges[..., (2, 1, 0, 3)] * torch.tensor((-1, 1, -1, 1))
        return Scenes(views, edges, visible, masks, has_mask)

    return draw


def stepper(network: Network, renderer: Renderer, device: str, compiled: bool) -> Callable:
    optimiser, run = Optimiser(network, device), on_scenes(network)
    measure = torch.compile(losses) if compiled else losses
    draw = renderer.render if device == "cuda" else echoing(renderer)
    means = torch.zeros(len(REPORTED), device=device)

    def step() -> None:
        network.zero_grad()
        with torch.no_grad():
            scenes = draw()
        values = measure(run, scenes)
        values[0].backward()
        for weights in network.parameters():
            weights.grad.nan_to_num_(0, 0, 0)
        torch.nn.utils.clip_grad_norm_(network.parameters(), 5.0)
        optimiser.step()
        means.lerp_(values.detach().nan_to_num(0, 0, 0), 0.02)

    if device == "cuda":
        torch.cuda.synchronize()
        with torch.cuda.stream(torch.cuda.Stream()):
            for _ in range(3):
                step()
        torch.cuda.synchronize()
        with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
            step()

    def train(seconds: float, pace: Callable[[float], float]) -> None:
        began, steps = time.monotonic(), 0
        while (done := (time.monotonic() - began) / seconds) < 1:
            optimiser.pace.fill_(pace(done))
            graph.replay() if device == "cuda" else step()
            steps += 1
            if steps % 10 == 0:
                values = means.tolist()  # also keeps the clock in step with the device
                if steps % 1000 == 0:
                    print(
                        steps,
                        *(f"{n} {v:.3f}" for n, v in zip(REPORTED, values, strict=True)),
                        flush=True,
                    )
        print(f"{steps:,} steps", means.tolist(), flush=True)

    return train


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tiles", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--seconds", type=float, default=2600, help="on photographs alone")
    parser.add_argument("--last-seconds", type=float, default=270, help="for each copy")
    parser.add_argument("--scenes", type=int, default=12, help="in a step; 128 suits a GPU")
    parser.add_argument("--every", type=int, default=1, help="use only every Nth tile")
    parser.add_argument("--compile", action="store_true")
    parser.add_argument("--resume", type=Path, help="the photographs.pt of an earlier run")
    arguments = parser.parse_args()
    device = "cuda" if torch.cuda.is_available() else "cpu"
    torch.manual_seed(0)
    torch.set_flush_denormal(True)
    torch.backends.cudnn.benchmark = True
    renderer = Renderer(*tiles.load(arguments.tiles, arguments.every), arguments.scenes, device)
    network = Network().to(device, memory_format=torch.channels_last)
    network.head.bias.data[0] = -3
    if arguments.resume:
        network.load_state_dict(torch.load(arguments.resume, device))
    train = stepper(network, renderer, device, arguments.compile)
    train(arguments.seconds, lambda done: min(done * 50, 0.7 + (LAST_PACE - 0.7) * done))
    trained = copy.deepcopy(network.state_dict())
    torch.save(trained, arguments.out / "photographs.pt")
    copies = []
    for fold in range(2):
        network.load_state_dict(trained)
        renderer.use_clips([1 - fold], FILMED_SHARE)
        train(arguments.last_seconds, lambda done: LAST_PACE * (1 - done))
        copies.append(copy.deepcopy(network).arrays())
        np.savez_compressed(arguments.out / f"network-{fold}.npz", **copies[-1])
    mean = {name: (array + copies[1][name]) / 2 for name, array in copies[0].items()}
    np.savez_compressed(arguments.out / "network.npz", **mean)


if __name__ == "__main__":
    main()
