"""What the training of both networks shares."""

import time
from collections.abc import Callable
from typing import Any

import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

MATRIX_RATE, OTHER_RATE, DECAY = 0.008, 0.002, 0.03
WARM_UP = 50  # steps
REPORT_EVERY = 300  # steps
DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
_HAS_SHORT_FLOATS = DEVICE == "cuda" or torch.cpu._is_avx512_bf16_supported()

Marks = dict[str, Tensor]  # one batch's "loss", and other figures to report


def fast_numbers() -> torch.autocast:
    """16-bit floats, on a processor that has instructions for them."""
    return torch.autocast(DEVICE, torch.bfloat16, _HAS_SHORT_FLOATS)


def as_photographs(pictures: NDArray) -> Tensor:
    """Pictures of blue, green and red bytes, as models that were trained on ImageNet take them."""
    colours = torch.tensor(pictures, device=DEVICE).flip(-1).float()
    mean, spread = colours.new_tensor([[123.7, 116.3, 103.5], [58.4, 57.1, 57.4]])
    return ((colours - mean) / spread).permute(0, 3, 1, 2)


def depthwise(maps: Tensor, taps: Tensor) -> Tensor:
    """A 5×5 convolution of each channel alone."""
    if DEVICE == "cuda":
        return functional.conv2d(maps, taps, padding=2, groups=len(taps))
    return _Depthwise.apply(maps, taps)


class _Depthwise(torch.autograd.Function):
    """On a processor, PyTorch's own gradient takes ten times as long as this."""

    @staticmethod
    def forward(context: Any, maps: Tensor, taps: Tensor) -> Tensor:
        context.save_for_backward(maps, taps)
        return functional.conv2d(maps, taps, padding=2, groups=len(taps))

    @staticmethod
    def backward(context: Any, slopes: Tensor) -> tuple[Tensor, Tensor]:
        maps, taps = context.saved_tensors
        each = slopes.flatten(0, 1)[:, None]
        maps = maps.flatten(0, 1)[None].contiguous(memory_format=torch.channels_last)
        by_taps = functional.conv2d(maps, each, padding=2, groups=len(each))
        by_maps = functional.conv2d(slopes, taps.flip(2, 3), padding=2, groups=len(taps))
        return by_maps, by_taps.reshape(-1, *taps.shape).sum(0)


class Optimiser:
    """Muon (Jordan and others, 2024) for the hidden matrices, and Adam for the rest.

    torch.optim.Muon takes no convolutions, and one matrix at a time.
    """

    def __init__(self, network: nn.Module) -> None:
        self._groups: dict[tuple, list[Tensor]] = {}
        others = []
        for name, weights in network.named_parameters():
            is_table = any(part in name for part in ("head", "places", "depthwise", "spread"))
            if weights.ndim > 1 and not is_table:
                self._groups.setdefault(weights.shape, []).append(weights)
            else:
                others.append(weights)
        self._momenta = {
            shape: torch.stack(group).detach().flatten(2) * 0
            for shape, group in self._groups.items()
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
            is_tall = steps.shape[1] > steps.shape[2]
            steps = steps.mT if is_tall else steps
            with fast_numbers():
                for _ in range(5):  # Newton–Schulz, towards the nearest orthogonal matrix
                    square = steps @ steps.mT
                    square = torch.baddbmm(square, square, square, beta=-4.775, alpha=2.0315)
                    steps = torch.baddbmm(steps, square, steps, beta=3.4445)
            steps = (steps.mT if is_tall else steps).float().reshape(len(group), *shape)
            torch._foreach_mul_(group, 1 - DECAY * pace * MATRIX_RATE)
            torch._foreach_sub_(group, steps.unbind(), alpha=pace * MATRIX_RATE)


def learn(
    network: nn.Module,
    mark_batch: Callable[[], Marks],
    seconds: float,
    paces: tuple[float, float],
    after_step: Callable[[int], None] = lambda _: None,
) -> int:
    """Returns the number of steps. `paces` are the first and last rates, as shares of the full."""
    torch.set_flush_denormal(True)
    optimiser, steps, means = Optimiser(network), 0, torch.zeros(())
    mark_batch()["loss"].backward()  # which may compile, so it is not timed
    began = time.monotonic()
    while (done := (time.monotonic() - began) / seconds) < 1:
        network.zero_grad()
        marks, steps = mark_batch(), steps + 1
        marks["loss"].backward()
        nn.utils.clip_grad_norm_(network.parameters(), 20.0)
        for weights in network.parameters():  # a test would make the processor wait for the GPU
            weights.grad.nan_to_num_(0, 0, 0)
        optimiser.step(min(steps / WARM_UP, 1) * (paces[0] + (paces[1] - paces[0]) * done))
        after_step(steps)
        means = means + torch.stack([*marks.values()]).detach().nan_to_num() / REPORT_EVERY
        if steps % REPORT_EVERY == 0:
            print(steps, *map("{} {:.3f}".format, marks, means), sep=", ", flush=True)
            means = means * 0
    return steps
