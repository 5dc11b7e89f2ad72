"""The course that both networks take.

A network learns from photographs first. Then a copy for each fold of the tuning clips goes on with
the other fold's real frames mixed in. The shipped weights are the mean of the copies.
"""

import argparse
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from training.layers import arrays_of, load

MATRIX_RATE, OTHER_RATE, DECAY = 0.01, 0.003, 0.02
LAST_PACE = 0.15

Lesson = Callable[[], dict[str, Tensor]]  # one batch's "loss", and other figures to report


class Optimiser:
    """Muon (Jordan and others, 2024) for the hidden matrices, and Adam for the rest."""

    def __init__(self, network: nn.Module) -> None:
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
            shape: torch.zeros(len(group), *shape) for shape, group in self._groups.items()
        }
        self._adam = torch.optim.AdamW(others, 0, (0.9, 0.98), weight_decay=DECAY, fused=True)

    @torch.no_grad()
    def step(self, pace: float) -> None:
        self._adam.param_groups[0]["lr"] = pace * OTHER_RATE
        self._adam.step()
        for shape, group in self._groups.items():
            gradients = torch.stack([weights.grad.flatten(1) for weights in group])
            steps = gradients.lerp(self._momenta[shape].lerp_(gradients, 0.05), 0.95)
            steps = steps / (steps.norm(dim=(1, 2), keepdim=True) + 1e-12)
            steps = steps.mT if shape[0] > shape[1] else steps
            for _ in range(5):  # Newton–Schulz, towards the nearest orthogonal matrix
                square = steps @ steps.mT
                steps = 3.4445 * steps + (2.0315 * square @ square - 4.775 * square) @ steps
            steps = steps.mT if shape[0] > shape[1] else steps
            for weights, step in zip(group, steps, strict=True):
                weights -= (step.reshape(weights.shape) + DECAY * weights) * (pace * MATRIX_RATE)


def arguments_of(description: str, seconds: float) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("tiles", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--seconds", type=float, default=seconds, help="on photographs alone")
    parser.add_argument("--last-seconds", type=float, default=seconds / 12, help="for each copy")
    parser.add_argument("--pace", type=float, default=0.7, help="the first rate of learning")
    parser.add_argument("--resume", type=Path, help="weights to start from")
    torch.manual_seed(0)
    torch.set_flush_denormal(True)
    return parser.parse_args()


def teach(
    network: nn.Module,
    name: str,
    lesson: Lesson,
    use_fold: Callable[[int], None],
    arguments: argparse.Namespace,
) -> None:
    """Writes NAME.npz, NAME-photographs.npz and a NAME-FOLD.npz that has not seen each fold."""
    if arguments.resume:
        load(network, np.load(arguments.resume))
    optimiser = Optimiser(network.to(memory_format=torch.channels_last))

    def train(seconds: float, first_pace: float, last_pace: float) -> dict[str, np.ndarray]:
        began, steps, means = time.monotonic(), 0, torch.zeros(())
        while (done := (time.monotonic() - began) / seconds) < 1:
            network.zero_grad()
            figures = lesson()
            figures["loss"].backward()
            if nn.utils.clip_grad_norm_(network.parameters(), 5.0).isfinite():
                optimiser.step(min(steps / 200, first_pace + (last_pace - first_pace) * done))
            steps += 1
            means = means + torch.stack([*figures.values()]).detach().nan_to_num() / 1000
            if steps % 1000 == 0:
                print(steps, *map("{} {:.3f}".format, figures, means), sep=", ", flush=True)
                means = torch.zeros(())
        return arrays_of(network)

    trained = train(arguments.seconds, arguments.pace, LAST_PACE)
    np.savez_compressed(arguments.out / f"{name}-photographs.npz", **trained)
    copies = []
    for fold in range(2):
        load(network, trained)
        use_fold(1 - fold)
        copies.append(train(arguments.last_seconds, LAST_PACE, 0))
        np.savez_compressed(arguments.out / f"{name}-{fold}.npz", **copies[-1])
    mean = {key: (array + copies[1][key]) / 2 for key, array in copies[0].items()}
    np.savez_compressed(arguments.out / f"{name}.npz", **mean)
