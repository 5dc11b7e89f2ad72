"""What the network is asked of a batch of scenes, and how its answers are marked."""

import torch
from torch import Tensor
from torch.nn import functional

from training.learning import DEVICE
from training.networks.chance import VIEWS
from training.networks.model import CELLS, MASK_SIDE, SPAN, Network, grid
from training.networks.scenes import ACTORS, Truth

DESCRIBED = 4  # layers
TEMPERATURE, NEGATIVES = 0.1, 200  # of the contrastive loss, whatever the size of a batch
RIVAL_WEIGHT = 0.15  # of a negative from the same scene, beside all those from other scenes
WEIGHTS = {"similar": 1, "same": 2, "found": 0.6, "edges": 16, "errors": 0.3, "visible": 1}
WEIGHTS |= {"mask": 6, "descriptor": 0.6}


def _asked(values: Tensor) -> Tensor:
    """Every view but the first of each scene."""
    return values.unflatten(0, (-1, VIEWS))[:, 1:].flatten(0, 1)


def _mean(values: Tensor, weights: Tensor) -> Tensor:
    return (values * weights).sum() / (weights.sum() + 1e-3)


def _entropy(log_odds: Tensor, truth: Tensor) -> Tensor:
    return functional.softplus(log_odds) - log_odds * truth


def answers(network: Network, inputs: Tensor, truth: Truth) -> tuple[Tensor, Tensor, Tensor]:
    """The outputs by both templates and by the first alone; and the layers' descriptors."""
    cells = network.encode(inputs, truth.log_aspect)
    known = (each.unflatten(0, (-1, VIEWS))[:, :2].flatten(0, 1) for each in (cells, truth.given))
    first, recent = network.template(*known).unflatten(0, (-1, 2)).unbind(1)
    firsts, recents = (torch.stack([first, x, x], 1).flatten(0, 1) for x in (first, recent))
    edges = truth.edges[:, :DESCRIBED]
    sides = (edges[..., 2:] - edges[..., :2]).repeat(1, 1, 2)
    edges = edges + torch.randn_like(edges) * torch.rand_like(edges[..., :1]) * 0.1 * sides
    return *network.match(_asked(cells), firsts, recents), network.descriptor(cells, edges)


def _descriptor_loss(vectors: Tensor, truth: Truth, visible: Tensor) -> tuple[Tensor, Tensor]:
    """Contrastive; and how often a view is nearer to its own than to any rival in its scene."""
    edges = truth.edges[:, :DESCRIBED]
    is_clear = (visible[:, :DESCRIBED] > 0.4) & (
        (edges[..., :2] + edges[..., 2:]).abs().amax(-1) < 2.5
    )
    is_clear, identity = (
        x[:, :DESCRIBED].reshape(-1, VIEWS * DESCRIBED) for x in (is_clear, truth.identity)
    )
    scenes = vectors.reshape(len(identity), VIEWS * DESCRIBED, -1)
    within = scenes @ scenes.mT / TEMPERATURE
    is_same = identity[:, :, None] == identity[:, None]
    rivals = within.masked_fill(is_same | ~is_clear[:, None], -30)
    # Only their backgrounds could tell one scene's plain discs from another's.
    is_distinct = (is_clear & ~truth.is_plain[::VIEWS, None]).flatten()
    scene = torch.arange(len(is_distinct), device=DEVICE) // (VIEWS * DESCRIBED)
    is_stranger = is_distinct & is_distinct[:, None] & (scene != scene[:, None])
    strangers = (scenes.flatten(0, 1) @ scenes.flatten(0, 1).T / TEMPERATURE).exp() * is_stranger
    against = strangers.mean(1).view(is_clear.shape) + RIVAL_WEIGHT * rivals.exp().sum(2)
    view = torch.arange(VIEWS * DESCRIBED, device=DEVICE) // DESCRIBED
    pairs = is_same & is_clear[:, None] & is_clear[:, :, None] & (view != view[:, None])
    loss = functional.softplus((NEGATIVES * against).log()[..., None] - within)
    return _mean(loss, pairs), _mean(within > rivals.amax(2, keepdim=True), pairs)


def marks(
    outputs: Tensor, by_first: Tensor, vectors: Tensor, truth: Truth, visible: Tensor, masks: Tensor
) -> dict[str, Tensor]:
    """The loss, its terms, and some other figures."""
    visible = functional.pad(visible, (0, truth.inside.shape[1] - ACTORS), value=1) * truth.inside
    descriptor, told_apart = _descriptor_loss(vectors, truth, visible)
    truth, visible, masks = Truth(*map(_asked, truth)), _asked(visible), _asked(masks)

    # Each cell answers for the nearest thing of the target's kind.
    places, seen = (
        grid(CELLS) * SPAN,
        ((visible - 0.15) / 0.25).clamp(0, 1) * truth.is_similar,
    )
    low, high = truth.edges[:, None].split(2, -1)
    distances = ((places[:, None] - (low + high) / 2) / (high - low).clamp(0.8, 1.6)).norm(dim=-1)
    owner = (distances + 0.3 * (1 - seen[:, None]) + 9 * (seen[:, None] == 0)).argmin(-1)
    distance = distances.gather(2, owner[..., None])[..., 0]
    seen, visible, is_target = (x.gather(1, owner) for x in (seen, visible, truth.is_target))
    edges = truth.edges.take_along_dim(owner[..., None], 1)
    centred = ((0.45 - distance) / 0.27).clamp(0, 1) * seen
    near = ((0.58 - distance) / 0.35).clamp(0, 1) * seen
    shares = centred * is_target / (centred * is_target).sum(1, keepdim=True).clamp(min=1)

    terms = dict.fromkeys(("similar", "same", "found"), 0)
    for head, weight in ((outputs, 1), (by_first, 0.5)):
        similar, same = head[..., 0], head[..., 1]
        odds = -torch.stack([-similar, -same, -similar - same]).logsumexp(0)
        finding = _entropy(similar, centred) + _entropy(odds, centred * is_target)
        found = functional.pad(odds, (0, 1)).logsumexp(1) - (shares * odds).sum(1)
        terms["similar"] += weight * finding.mean() * CELLS**2 / 14
        terms["same"] += weight * _mean(_entropy(same, is_target), near)
        terms["found"] += weight * found.mean()

    sides = (edges[..., 2:] - edges[..., :2]).clamp(min=0.25)
    guessed, log_errors = places.repeat(1, 2) + outputs[..., 3:7], outputs[..., 7:11]
    misses = (guessed - edges).abs() / sides.repeat(1, 1, 2)
    boxed = near * torch.where(is_target, 1, 0.4)
    early = (places.repeat(1, 2) + by_first[..., 3:7] - edges).abs() / sides.repeat(1, 1, 2)
    mask = (masks * truth.is_target[:, :ACTORS, None, None]).sum(1)
    terms |= {
        "edges": _mean((misses + 0.15 * early).mean(-1), boxed),
        "errors": _mean((misses.detach() / log_errors.exp() + log_errors).mean(-1), boxed),
        "visible": _mean(_entropy(outputs[..., 2], visible), near * (owner < ACTORS)),
        "mask": _mean(_entropy(outputs[..., -(MASK_SIDE**2) :], mask).mean((1, 2)), truth.has_mask),
        "descriptor": descriptor,
    }
    shared = guessed[..., 2:].minimum(edges[..., 2:]) - guessed[..., :2].maximum(edges[..., :2])
    shared, area = shared.relu().prod(-1), (guessed[..., 2:] - guessed[..., :2]).relu().prod(-1)
    overlap = _mean(shared / (area + sides.prod(-1) - shared), centred * is_target)
    loss = sum(WEIGHTS[name] * term for name, term in terms.items())
    return {"loss": loss, **terms, "overlap": overlap, "told apart": told_apart}
