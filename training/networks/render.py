"""Render the views that `scenes` has planned. Every tensor's first axis is the views."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from training.networks.model import CELLS, MASK_SIDE, VIEW, steps
from training.networks.tiles import BANDS

WAVES = 4
Pair = tuple[Tensor, Tensor]


class Plan(NamedTuple):
    """A view has a background and five layers, from the back: two objects; one that may bring its
    own photograph, which then replaces the background; and two more objects.
    """

    window: Tensor  # in the world: the view's centre and sides, then the picture's four edges
    start: Tensor  # (layers,) of each tile's pixels
    layout: Tensor  # (layers, 6), as `Tiles` has it
    warp: Tensor  # (layers, 11 + 5 × WAVES), for `warped`
    colours: Tensor  # (layers, 1 + 3 × BANDS): a gain, and what is added in each band
    opacity: Tensor  # (layers, 3): its presence; whether it is a wall; how many bars that has
    ground_start: Tensor
    ground: Tensor  # its tile's size; its origin and zoom, in pixels; a gain, and a colour to add
    photograph: Tensor  # whether the middle layer's is shown, and how far its rim repeats
    mixing: Tensor  # (3, 3), of the colours
    light: Tensor  # gamma, gain, offset, two slopes, and noise
    optics: Tensor  # (2, 3) for each axis: a pixel's size in the view, its phase, and the blur


def warped(x: Tensor, y: Tensor, warp: Tensor) -> Pair:
    """From the world to a tile's box. `warp`'s numbers are along its first axis."""
    x, y = x - warp[0], y - warp[1]
    return bent(warp[2] * x + warp[3] * y, warp[4] * x + warp[5] * y, warp)


def bent(x: Tensor, y: Tensor, warp: Tensor) -> Pair:
    """Sways; a taper each way, as in perspective; and a slide of the middle, as in a turn."""
    across, down = x, y
    for at in range(11, 11 + 5 * WAVES, 5):
        wave = (warp[at] * x + warp[at + 1] * y + warp[at + 2]).sin()
        across, down = across + warp[at + 3] * wave, down + warp[at + 4] * wave
    x, y = across / warp[6], down / warp[7]
    near_x, near_y = x.clamp(-0.5, 0.5), y.clamp(-0.5, 0.5)
    slide = warp[10] * (1 - 4 * near_x * near_x)
    return x + warp[8] * near_x * near_y + slide, y + warp[9] * near_x * near_y


def _numbers(values: Tensor) -> Tensor:
    """The last axis first, and two more at the end for the pixels."""
    return values.movedim(-1, 0)[..., None, None]


def _sampled(pixels: Tensor, start: Tensor, size: Tensor, x: Tensor, y: Tensor) -> list[Tensor]:
    """Four planes from 0 to 1, at places in pixels. The tile's rim repeats."""
    x, y = (x - 0.5).clamp(min=0).minimum(size[0] - 1), (y - 0.5).clamp(min=0).minimum(size[1] - 1)
    column, row, width = x.floor().minimum(size[0] - 2), y.floor().minimum(size[1] - 2), size[0]
    at = start[..., None, None] + (row * width + column).long()
    words = [pixels[at + (down * width + right).long()] for down in (0, 1) for right in (0, 1)]
    planes = []
    for shift in range(0, 32, 8):
        a, b, c, d = (((word >> shift) & 255).float() for word in words)
        upper, lower = a + (b - a) * (x - column), c + (d - c) * (x - column)
        planes.append((upper + (lower - upper) * (y - row)) / 255)
    return planes


def _background(pixels: Tensor, plan: Plan, x: Tensor, y: Tensor) -> list[Tensor]:
    ground = _numbers(plan.ground)
    places = [(ground[2 + i] + ground[4] * along) / ground[i] for i, along in enumerate((x, y))]
    mirrored = [(p - 2 * (p / 2).round()).abs() * ground[i] for i, p in enumerate(places)]
    planes = _sampled(pixels, plan.ground_start, ground, *mirrored)
    return [planes[i] * ground[5] + ground[6 + i] for i in range(3)]


def _composed(pixels: Tensor, plan: Plan) -> tuple[Tensor, Tensor, Tensor]:
    """The picture; and each layer's mask, whole and as far as it is seen."""
    window, along = _numbers(plan.window), steps(VIEW)
    x = (window[0] + window[2] * along).maximum(window[4]).minimum(window[6])
    y = (window[1] + window[3] * along[:, None]).maximum(window[5]).minimum(window[7])
    layout, colours, opacity = map(_numbers, (plan.layout, plan.colours, plan.opacity))
    u, v = warped(x[:, None], y[:, None], _numbers(plan.warp))
    columns, rows = layout[2] + u * layout[4], layout[3] + v * layout[5]
    *planes, mask = _sampled(pixels, plan.start, layout, columns, rows)
    depth = columns.minimum(layout[0] - columns).minimum(rows.minimum(layout[1] - rows))
    wall = ((0.5 - u.abs().maximum(v.abs())) * 30).clamp(0, 1)
    wall = wall * ((u * opacity[2]).cos() * 4 - 1).clamp(0, 1)
    mask = torch.lerp(mask * (depth + 1).clamp(0, 1), wall, opacity[1]) * opacity[0]
    band = ((v + 0.5) * BANDS - 0.5).clamp(0, BANDS - 1)
    shares = [(1 - (band - i).abs()).relu() for i in range(BANDS)]

    shown, repeats = _numbers(plan.photograph)
    shown = shown * ((depth[:, 2] + repeats) / 6 + 0.5).clamp(0, 1)
    picture = []
    for i, plane in enumerate(_background(pixels, plan, x, y)):
        added = sum(share * colours[1 + 3 * j + i] for j, share in enumerate(shares))
        coloured, plane = planes[i] * colours[0] + added, torch.lerp(plane, planes[i][:, 2], shown)
        for layer in range(5):
            plane = torch.lerp(plane, coloured[:, layer], mask[:, layer])
        picture.append(plane)
    seen, clear = [], 1
    for layer in reversed(range(5)):
        seen.insert(0, mask[:, layer] * clear)
        clear = clear * (1 - mask[:, layer])
    return torch.stack(picture, 1), mask[..., ::2, ::2], torch.stack(seen, 1)[..., ::2, ::2]


def _filmed(picture: Tensor, plan: Plan) -> Tensor:
    """Light, noise, blur and coarse pixels. The result is (views, VIEW, VIEW, 3), from 0 to 255."""
    mixing, along = plan.mixing[..., None, None], steps(VIEW)
    gamma, gain, offset, slope_x, slope_y, noise = _numbers(plan.light[:, None])
    picture = sum(mixing[:, :, i] * picture[:, i : i + 1] for i in range(3)).clamp(1e-3, 1) ** gamma
    picture = picture * gain * (1 + slope_x * along + slope_y * along[:, None]) + offset
    picture = picture + torch.randn_like(picture[:, :1]) * noise
    size, phase, blur = _numbers(plan.optics).unbind()
    places = torch.arange(VIEW, device=picture.device)
    centres = ((places[:, None] - phase) * size).minimum(VIEW + size)
    reduce = (((centres - places) / blur).square() / -2).softmax(-1)
    enlarge = (1 - ((centres - places) / size).abs()).relu()
    enlarge = enlarge / (enlarge.sum(-2, keepdim=True) + 1e-6)
    optics = enlarge.mT @ reduce
    picture = optics[:, 1:] @ picture @ optics[:, :1].mT
    return (picture.clamp(0, 1) * 255).permute(0, 2, 3, 1)


def render(pixels: Tensor, plan: Plan) -> tuple[Tensor, Tensor, Tensor]:
    """The pictures; the share of each layer that is not covered; and the masks of what is seen."""
    picture, whole, seen = _composed(pixels, plan)
    visible = seen.sum((-1, -2)) / (whole.sum((-1, -2)) + 1e-3)
    masks = functional.pixel_unshuffle(seen[:, :, None], MASK_SIDE).flatten(-2).mT
    return _filmed(picture, plan), visible, masks.reshape(len(masks), -1, CELLS**2, MASK_SIDE**2)
