"""Train the matching network.

python -m training.train_network TILES OUT
"""

import itertools
from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional

from training import tiles
from training.layers import fast_numbers
from training.learning import arguments_of, teach
from training.network import CELLS, MASK_SIDE, Network, cell_places
from training.scenes import Renderer, Scenes

SCENES = 12  # in a batch
FILMED_SHARE = 0.2
ECHO_BATCHES = 30


def losses(network: Callable, scenes: Scenes) -> dict[str, Tensor]:
    """The loss and other figures, on the last three views of each scene."""
    edges = scenes.edges
    # The recent box is the tracker's own, so it is never exact, and sometimes far off.
    noise = torch.randn_like(edges[:, 1]) * torch.rand_like(edges[:, 1, :1]) * 0.1
    expected = torch.arange(4) // 2 - 0.5
    astray = torch.rand_like(edges[:, 1, :1]) < 0.06
    noise = noise.clamp(-0.2, 0.2) + astray * torch.randn_like(edges[:, 1, :2]).repeat(1, 2) * 0.6
    recent_edges = edges[:, 1].lerp(expected, torch.rand_like(noise[:, :1]).sqrt()) + noise * (
        edges[:, 1, 2:] - edges[:, 1, :2]
    ).repeat(1, 2)
    with fast_numbers():
        by_first, outputs = network(scenes.views, edges[:, 0], recent_edges)
    by_first, outputs = by_first.float(), outputs.float()

    true, visible = edges[:, 1:].flatten(0, 1)[:, None], scenes.visible[:, 1:].reshape(-1, 1)
    places, sides = cell_places(), true[..., 2:] - true[..., :2]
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
    found = (centred.gather(1, outputs[..., :1].argmax(1)) > 0).sum() / (visible > 0).sum()
    return {"loss": loss, "overlap": (near * overlap).sum(), "found": found}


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


def echoing(renderer: Renderer) -> Callable[[], Scenes]:
    """Rendering costs as much as learning, so a scene is used about three times."""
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


def main() -> None:
    arguments = arguments_of(__doc__, 7200)
    renderer, network = Renderer(*tiles.load(arguments.tiles), SCENES), Network()
    run, draw = on_scenes(network), echoing(renderer)
    teach(
        network,
        "network",
        lambda: losses(run, draw()),
        lambda fold: renderer.use_clips(fold, FILMED_SHARE),
        arguments,
    )


if __name__ == "__main__":
    main()
