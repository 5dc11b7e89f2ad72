"""Training scenes, rendered from tiles.

A scene is four views of one target: the first, with an exact box; a later one; and two that
follow that closely, from which the target may be missing. Between views the target bends, turns
and changes colour, and its background, a bystander and an occluder move on their own. The world's
unit is the target's size.
"""

import math
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from training import tiles
from training.network import CELLS, MASK_SIDE, VIEW, places

VIEWS = 4
KNOTS = 13  # along a side of the grid on which a bend is worked out


class Scenes(NamedTuple):
    views: Tensor  # (scenes, VIEWS, 3, VIEW, VIEW), standardised
    edges: Tensor  # (scenes, VIEWS, 4)
    visible: Tensor  # (scenes, VIEWS), from 0 to 1
    masks: Tensor  # (scenes, VIEWS, side, side)
    has_mask: Tensor  # (scenes, VIEWS)


class Warp(NamedTuple):
    """From the world to a tile's box: a bend, then a linear map."""

    matrix: Tensor
    waves: Tensor
    phases: Tensor
    sways: Tensor

    def __call__(self, points: Tensor) -> Tensor:
        """`points` is (scenes, VIEWS, n, 2)."""
        angles = (points[..., None, :] * self.waves[:, :, None]).sum(-1) + self.phases[:, :, None]
        bent = points + (angles.sin()[..., None] * self.sways[:, :, None]).sum(-2)
        return (bent[..., None, :] * self.matrix[:, :, None]).sum(-1)


class Renderer:
    def __init__(
        self, records: np.ndarray, pictures: np.ndarray, extents: np.ndarray, count: int
    ) -> None:
        self.count, self.pictures = count, torch.from_numpy(pictures)
        self.kinds, self.log_aspects = (self._put(records[key]) for key in ("kind", "log_aspect"))
        self.of_kind = [self._put(np.flatnonzero(records["kind"] == kind)) for kind in range(3)]
        self.extents = self._put(extents)
        self.grounds = self._put(tiles.grounds(records, extents))
        filmed = np.flatnonzero(records["kind"] == tiles.FILMED)
        _, starts, lengths = np.unique(
            records["clip"][filmed], return_index=True, return_counts=True
        )
        self.clip_starts, self.clip_lengths = self._put(filmed[starts]), self._put(lengths)
        self.clip_folds = records["fold"][filmed[starts]]
        self.use_clips(0, 0.0)
        self.later = (torch.arange(VIEWS) > 0)[None]
        self.last_two = (torch.arange(VIEWS) > 1)[None]

    def use_clips(self, fold: int, share: float) -> None:
        """Make this share of the scenes from real frames, of the clips in this fold."""
        self.clips, self.filmed_share = self._put(np.flatnonzero(self.clip_folds == fold)), share

    def render(self) -> Scenes:
        self.nearness = self._uniform(0.05, 0.6, VIEWS)
        self.change = self._uniform(0.2, 1.5)
        shown, stand_in, missing = self._cast()
        kind = self.kinds[shown]
        first_kind = kind[:, :1]
        in_the_sky = (first_kind == tiles.OUTLINED) & self._chance(0.14)
        anywhere = (first_kind == tiles.BOXED) & self._chance(0.12)  # a box round no object
        is_outline = kind == tiles.OUTLINED
        has_mask = kind <= tiles.PART
        uncut = (~has_mask | self._switch(0.4, 0.25) & ~in_the_sky).float()

        suppleness = torch.where(first_kind == tiles.OUTLINED, 1.0, 0.35) * ~self._chance(0.2)
        warp = self._warp(shown, suppleness, first_kind != tiles.FILMED)
        source = self._fetch(shown)
        source = self._recolour(source, stand_in)
        centre, sides = self._box(warp, source, is_outline, anywhere, in_the_sky)

        scatter = torch.where(self._chance(0.4, VIEWS) & self.last_two, 1.0, 0.0)[..., None]
        # A tracker's error lasts, so the later views share most of theirs.
        shift = self._normal(1, 2) * 0.1 + self._normal(VIEWS, 2) * 0.06
        shift = shift + scatter * self._uniform(-1.05, 1.05, VIEWS, 2)
        zoom = self._normal(1, 2) * 0.17 + self._normal(1, 1) * 0.17 + self._normal(VIEWS, 2) * 0.08
        zoom = zoom * self._uniform(0.5, 1.6, VIEWS, 1) * self.later[..., None]
        view_sides = sides * zoom.clamp(-0.75, 0.9).exp()
        view_centre = centre + shift * view_sides * self.later[..., None]
        edges = torch.cat([centre - sides / 2, centre + sides / 2], -1)
        edges = (edges - view_centre.repeat(1, 1, 2)) / view_sides.repeat(1, 1, 2)
        world = view_centre[:, :, None] + self._knots(3.0) * view_sides[:, :, None]

        points = warp(world)
        target = self._sample(source, points, VIEW, "reflection")
        mask = target[:, :, 3:] * self._plane(has_mask)
        ground = self._ground(world, view_sides, in_the_sky)
        colours = self._blend_in(target[:, :, :3], ground, in_the_sky, uncut)
        picture = torch.lerp(ground, colours, mask.maximum(self._kept(shown, points, uncut)))
        picture = self._with_bystander(picture, mask, shown, world, centre, sides, missing)
        picture, cover = self._with_occluder(picture, world, centre, sides, in_the_sky)

        visible = 1 - self._mean_inside(cover, edges)
        visible = ((visible - 0.2) / 0.25).clamp(0, 1) * ~missing
        masks = functional.adaptive_avg_pool2d((mask * (1 - cover))[:, :, 0], CELLS * MASK_SIDE)
        views = self._film(picture, in_the_sky)
        return Scenes(views, edges, visible, masks.float(), is_outline & ~missing)

    def _cast(self) -> tuple[Tensor, Tensor, Tensor]:
        """Each view's tile; where another object stands in for the target; where it is missing."""
        draw = self._uniform(0, 1)
        outlined, part, boxed = (self._pick(pool) for pool in self.of_kind)
        tile = torch.where(draw < 0.55, outlined, torch.where(draw < 0.7, part, boxed))
        # Another object in the target's colours stands for a pose that no bend can reach.
        stand_in = (draw < 0.15) & self.later
        tile = torch.where(stand_in, self._pick(self.of_kind[tiles.OUTLINED]), tile)

        clip, is_filmed = self._pick(self.clips), self._uniform(0, 1) < self.filmed_share
        length = self.clip_lengths[clip]
        frame = torch.where(self.later, self._uniform(0, 1), self._uniform(0, 1)) * length
        frame = (frame + self._normal(VIEWS) * 4 * self.last_two).long().clamp(min=0)
        tile = torch.where(is_filmed, self.clip_starts[clip] + frame.minimum(length - 1), tile)

        missing = self._chance(0.17, VIEWS) & self.last_two
        others = (self._pick(self.of_kind[kind], VIEWS) for kind in (tiles.OUTLINED, tiles.BOXED))
        other = torch.where(self._uniform(0, 1, VIEWS) < 0.5, *others)
        self.erased = missing & (self.kinds[tile] <= tiles.PART) & self._chance(0.5, VIEWS)
        return torch.where(missing, other, tile), stand_in & ~is_filmed & ~missing, missing

    def _warp(self, shown: Tensor, suppleness: Tensor, mirrors: Tensor) -> Warp:
        change = self.change * suppleness
        angle = self._drift(0.22) * self.change + self._normal() * 0.1
        angle = angle + self._chance(0.12) * suppleness * self._drift(1.2)
        stretch = self._drift(0.3) * (change + 0.15) + self._normal() * 0.1
        shear = self._drift(0.15) * (change + 0.15)
        turned_round = self._chance(0.12) & self.later & mirrors
        mirror = torch.where(self._chance(0.5) ^ turned_round, -1.0, 1.0)
        half = (self.log_aspects[shown].clamp(-1.8, 1.8) + stretch) / 2
        cos, sin = angle.cos(), angle.sin()
        across = torch.stack([cos + shear * sin, shear * cos - sin], -1)
        across = across * (mirror * (-half).exp())[..., None]
        down = torch.stack([sin, cos], -1) * half.exp()[..., None]
        waves = (self._normal(1, 5, 2) * 3.2).expand(-1, VIEWS, -1, -1)
        phases = self._uniform(0, 2 * math.pi, 1, 5).expand(-1, VIEWS, -1)
        sways = self._drift(0.16, 5, 2) / (1.5 + waves.norm(dim=-1, keepdim=True) / 2)
        return Warp(torch.stack([across, down], -2), waves, phases, sways * change[..., None, None])

    def _box(
        self, warp: Warp, source: Tensor, is_outline: Tensor, anywhere: Tensor, in_the_sky: Tensor
    ) -> tuple[Tensor, Tensor]:
        """The target's centre and sides. A loose box keeps its size as the outline changes."""
        steps, span = 80, 3.2
        points = warp(self._knots(span).expand(self.count, VIEWS, -1, -1))
        mask = self._sample(source[:, :, 3:], points, steps, "zeros")[:, :, 0].float()
        points = points - (anywhere[..., None] * self._uniform(-0.7, 0.7, 1, 2))[:, :, None]
        points = points / (1 - anywhere[..., None] * self._uniform(0, 0.4, 1, 2))[:, :, None]
        radius = self._enlarge(points, steps).abs().pow(3).sum(-1).pow(1 / 3)
        oval = ((0.5 - radius) * steps / span + 0.5).clamp(0, 1)
        mask = torch.where(is_outline[..., None, None], mask, oval)
        filled = (torch.stack([mask.amax(2), mask.amax(3)], 2) * 1.3 - 0.15).clamp(0, 1)
        before = (1 - filled.cummax(-1).values).sum(-1)
        after = (1 - filled.flip(-1).cummax(-1).values).sum(-1)
        centre = (before - after) / 2 * span / steps
        sides = ((steps - before - after) * span / steps).clamp(min=0.25)

        is_loose = (self._chance(0.17) & is_outline[:, :1]) | (in_the_sky & self._chance(0.7))
        looseness = (
            is_loose * self._uniform(0.1, 0.5) * (1 + in_the_sky * self._uniform(0.5, 2.6) ** 2)
        )[..., None]
        margins = looseness * self._uniform(0.35, 1, 1, 4) + self._normal(1, 4) * 0.03
        kept = (looseness * 2).clamp(max=0.85)
        sides = torch.lerp(sides, sides[:, :1], kept)
        centre = centre + sides * (margins[..., 2:] - margins[..., :2]) / 2
        return centre, sides * (1 + margins[..., 2:] + margins[..., :2])

    def _recolour(self, source: Tensor, stand_in: Tensor) -> Tensor:
        """Give a stand-in the mean and the spread of the first view's object."""
        small = source[..., 56:104:3, 56:104:3].float()
        weights = small[:, :, 3:] + 1e-3
        weights = weights / weights.sum((-1, -2), keepdim=True)
        mean = (small * weights).sum((-1, -2), keepdim=True)
        grey = (small - mean)[:, :, :3].mean(2, keepdim=True)
        spread = (grey.square() * weights).sum((-1, -2), keepdim=True).sqrt() + 0.02
        self.target_colour = mean[:, :, :3]
        changes = self._plane(stand_in) * (torch.arange(4) < 3)[:, None, None]
        gain = 1 + changes * ((spread[:, :1] / spread).clamp(0.3, 1.5) - 1)
        offset = changes * (mean[:, :1] - gain * mean)
        self.target_colour = self.target_colour + (offset + (gain - 1) * mean)[:, :, :3]
        return torch.addcmul(offset, source, gain)

    def _kept(self, shown: Tensor, points: Tensor, uncut: Tensor) -> Tensor:
        """Where an uncut target keeps its own surroundings: often only as far as they go."""
        extents = self.extents[shown][:, :, None]
        depth = torch.minimum(points - extents[..., :2], extents[..., 2:] - points)
        depth = self._enlarge(depth + 9 * self._chance(0.4, 1, 1, 1), VIEW).amin(-1)[:, :, None]
        return (depth * 6 + 1.5).clamp(0, 1) * self._plane(uncut)

    def _ground(self, world: Tensor, view_sides: Tensor, in_the_sky: Tensor) -> Tensor:
        pool = self.grounds
        tile = torch.where(self._chance(0.6) & self.later, self._pick(pool), self._pick(pool))
        zoom = self._uniform(0.5, 1.4, 1, 1) / view_sides[:, :1].prod(-1, keepdim=True).sqrt()
        points = (
            world * zoom[:, :, None] + (self._drift(0.6, 2) + self._normal(1, 2) * 0.3)[:, :, None]
        )
        ground = self._sample(self._fetch(tile)[:, :, :3], points, VIEW, "reflection")
        contrast = torch.where(in_the_sky, self._uniform(0, 0.7) ** 2, self._uniform(0.5, 1.1))
        mean = ground[:, :1, :, ::8, ::8].mean((-1, -2), keepdim=True)
        return torch.lerp(mean, ground, self._plane(contrast))

    def _blend_in(
        self, colours: Tensor, ground: Tensor, in_the_sky: Tensor, uncut: Tensor
    ) -> Tensor:
        """Bring a pasted target nearer to its background's colour, and flatten one in the sky."""
        behind = ground[:, :1, :, ::8, ::8].mean((-1, -2), keepdim=True)
        likeness = self._plane(self._uniform(0, 0.9) ** 2 * (1 - uncut.amax(1, keepdim=True)))
        colour = torch.lerp(self.target_colour, behind, likeness)
        silhouette = (
            behind + self._plane(self._uniform(0.05, 0.45)) * (0.55 - behind.mean(2, True)).sign()
        )
        colour = torch.where(self._plane(in_the_sky & self._chance(0.7)) > 0, silhouette, colour)
        gain = self._plane(torch.where(in_the_sky, self._uniform(0, 0.8) ** 2, 1.0))
        colours = torch.addcmul(colour - gain * self.target_colour, colours, gain)
        return torch.lerp(colours, ground, self._plane(self.erased))

    def _with_bystander(
        self,
        picture: Tensor,
        mask: Tensor,
        shown: Tensor,
        world: Tensor,
        centre: Tensor,
        sides: Tensor,
        missing: Tensor,
    ) -> Tensor:
        """Another object beside the target, or behind it. Sometimes it is a twin."""
        has_mask = self.kinds[shown] <= tiles.PART
        is_twin = (self.kinds[shown[:, :1]] == tiles.OUTLINED) & self._chance(0.3)
        tile = torch.where(is_twin, shown[:, :1], self._pick(self.of_kind[tiles.OUTLINED]))
        heading = self._uniform(0, 2 * math.pi) + self._drift(1.0)
        distance = (self._uniform(0.65, 1.5) + self._drift(0.2)).clamp(min=0.6) + 0.35 * ~has_mask
        place = (
            centre + torch.stack([heading.cos(), heading.sin()], -1) * distance[..., None] * sides
        )
        layer = self._object(tile, world, place, (self._normal() * 0.2).exp())
        present = self._switch(0.45, 0.3) & ~(is_twin & missing)
        cover = layer[:, :, 3:] * self._plane(present) * (1 - mask)
        tint = self._normal(1, 3, 1, 1) * 0.04 + self._normal(1, 1, 1, 1) * 0.05
        return torch.lerp(picture, layer[:, :, :3] + tint, cover)

    def _with_occluder(
        self, picture: Tensor, world: Tensor, centre: Tensor, sides: Tensor, in_the_sky: Tensor
    ) -> tuple[Tensor, Tensor]:
        """An object, a post or a wall in front of the target."""
        place = centre + self._normal(1, 2) * 0.35 + self._drift(0.4, 2) * sides
        tile = self._pick(self.of_kind[tiles.OUTLINED])
        layer = self._object(tile, world, place, self._uniform(0.6, 1.8))
        reach = self._uniform(-2.4, 0.8, 1, 1, 2).exp() * sides[:, :, None]
        offset = self._enlarge(world - place[:, :, None], VIEW)
        wall = ((reach[:, :, None] - offset.abs()).amin(-1) * 30).clamp(0, 1)[:, :, None]
        cover = torch.lerp(layer[:, :, 3:], wall, self._plane(self._chance(0.4)))
        present = self._chance(0.3) & self._chance(0.7, VIEWS) & self.later & ~in_the_sky
        cover = cover * self._plane(present)
        return torch.lerp(picture, layer[:, :, :3], cover), cover

    def _object(self, tile: Tensor, world: Tensor, place: Tensor, size: Tensor) -> Tensor:
        warp = self._warp(tile, torch.ones_like(size), self._chance(1))
        points = warp((world - place[:, :, None]) / size[..., None, None])
        return self._sample(self._fetch(tile), points, VIEW, "zeros")

    def _film(self, picture: Tensor, in_the_sky: Tensor) -> Tensor:
        """Light, colour, noise and blur, as cameras and small targets have them."""
        identity = torch.eye(3)
        shuffled = identity[self._uniform(0, 1, 1, 3).argsort(-1)]
        mixing = torch.where(self._chance(0.25)[..., None, None], shuffled, identity)
        saturation = (self._uniform(0.5, 1.3) + self._drift(0.12)) * ~self._chance(0.22)
        mixing = torch.lerp(torch.ones_like(mixing) / 3, mixing, saturation[..., None, None])
        gains = self._drift(0.06, 3) * (saturation * self.change)[..., None] + self._drift(0.2, 1)
        mixing = mixing * gains.exp()[..., None]
        picture = torch.einsum("svij,svjyx->sviyx", mixing, picture).clamp(1e-3, 1)
        picture = picture.pow(self._plane((self._drift(0.2) + self._normal() * 0.15).exp()))
        picture = picture * self._plane(torch.where(self._chance(0.07), -1.0, 1.0))  # as thermal
        glow = functional.interpolate(self._drift(0.2, 3, 3), VIEW, mode="bilinear")
        contrast = self._plane(torch.where(self._chance(0.2), self._uniform(0.2, 1), 1.0))
        picture = picture * (
            contrast + glow[:, :, None] * (contrast * self._plane(self.change * ~in_the_sky * 0.7))
        )
        noise = self._plane(self._uniform(0, 0.22) ** 2)
        picture = torch.addcmul(picture, torch.randn_like(picture[:, :, :1]), noise)

        softness = torch.where(self._chance(0.45) | in_the_sky, self._uniform(0.3, 1.8), 0.25)
        softness = softness * self._drift(0.35).exp()
        shake = self._chance(0.08, VIEWS, 2) * self._uniform(0, 3, VIEWS, 2) * self.later[..., None]
        pixels = torch.arange(VIEW)
        apart = (pixels[:, None] - pixels).square() / -2
        blurs = (apart / (softness[..., None] + shake).square()[..., None, None]).softmax(-1)
        picture = (blurs[:, :, :1] @ picture @ blurs[:, :, 1:].transpose(-1, -2)).float()
        spread, mean = torch.std_mean(picture, (2, 3, 4), keepdim=True)
        return (picture - mean) / (spread + 10 / 255)

    def _mean_inside(self, plane: Tensor, edges: Tensor) -> Tensor:
        along = places(VIEW // 4)
        inside = (along > edges[..., :2, None]) & (along < edges[..., 2:, None])
        inside = inside[:, :, 0, None, :] & inside[:, :, 1, :, None]
        return (plane[:, :, 0, 2::4, 2::4] * inside).sum((-1, -2)) / (inside.sum((-1, -2)) + 1e-3)

    def _fetch(self, tile: Tensor) -> Tensor:
        return self.pictures[tile].permute(0, 1, 4, 2, 3).float().mul_(1 / 255)

    def _sample(self, source: Tensor, knots: Tensor, side: int, beyond: str) -> Tensor:
        """`source` at the points between `knots`, which are in its box's sides."""
        grid = self._enlarge(knots * (2 * tiles.BOX / tiles.SIDE), side)
        grid = grid.reshape(self.count * source.shape[1], -1, side, 2)
        taken = functional.grid_sample(source.flatten(0, 1), grid, "bilinear", beyond, False)
        taken = taken.unflatten(2, (-1, side)).transpose(1, 2)
        return taken.reshape(self.count, VIEWS, -1, side, side)

    def _knots(self, span: float) -> Tensor:
        along = torch.linspace(-span / 2, span / 2, KNOTS)
        return torch.stack(torch.meshgrid(along, along, indexing="xy"), -1).reshape(-1, 2)

    def _enlarge(self, knots: Tensor, side: int) -> Tensor:
        """From the knots, which reach the rim, to the centres of side × side pixels."""
        at = (torch.arange(side) + 0.5) * (KNOTS - 1) / side
        shares = (1 - (at[:, None] - torch.arange(KNOTS)).abs()).clamp(min=0)
        rows = torch.einsum("xj,svijc->svixc", shares, knots.unflatten(2, (KNOTS, KNOTS)))
        return (shares @ rows.flatten(3)).unflatten(3, (side, 2))

    def _plane(self, values: Tensor) -> Tensor:
        return values[..., None, None, None].float()

    def _put(self, values: np.ndarray) -> Tensor:
        return torch.from_numpy(np.ascontiguousarray(values))

    def _pick(self, pool: Tensor, views: int = 1) -> Tensor:
        return pool[torch.randint(len(pool), (self.count, views))]

    def _normal(self, views: int = 1, *shape: int) -> Tensor:
        return torch.randn(self.count, views, *shape)

    def _uniform(self, low: float, high: float, views: int = 1, *shape: int) -> Tensor:
        return torch.empty(self.count, views, *shape).uniform_(low, high)

    def _chance(self, share: float, views: int = 1, *shape: int) -> Tensor:
        return self._uniform(0, 1, views, *shape) < share

    def _switch(self, share: float, fickleness: float) -> Tensor:
        """A choice that the later views sometimes make afresh."""
        return torch.where(
            self._chance(fickleness) & self.later, self._chance(share), self._chance(share)
        )

    def _drift(self, sigma: float, *shape: int) -> Tensor:
        """No change in the first view, one in the second, and a little more in the last two."""
        ones = (1,) * len(shape)
        far = self._normal(1, *shape) * self.later.reshape(1, VIEWS, *ones)
        near = self._normal(VIEWS, *shape) * (self.nearness * self.last_two).reshape(
            -1, VIEWS, *ones
        )
        return sigma * (far + near)
