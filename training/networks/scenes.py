"""Plan training scenes: who is in them, how they move and look, and what the tracker asks.

A scene is four views: the first, with an exact box; a recent one; and two that follow that
closely, from which the target may be missing. It has five actors: the target, three that may be
look-alikes, and an occluder. Each keeps its identity from view to view while it bends, turns and
changes its place. Tensors are (scenes, views, actors, ...), and the world's unit is the target's
size.
"""

import math
from typing import NamedTuple

import torch
from torch import Tensor

from training.networks import render, tiles
from training.networks.chance import VIEWS, Chance
from training.networks.model import SPAN
from training.networks.packs import Kind
from training.networks.render import WAVES, Plan
from training.networks.tiles import ALIKE, BANDS, GROUPS, NEIGHBOURS, Tiles

ACTORS = 5


class Truth(NamedTuple):
    """For each view. Its instances are the five layers, then the photograph's own look-alikes."""

    log_aspect: Tensor  # of the view's box
    given: Tensor  # the edges that a template of this view is made with
    edges: Tensor  # (instances, 4)
    inside: Tensor  # (instances,): the share that is in the picture, or 0 if it is absent
    is_similar: Tensor  # (instances,)
    is_target: Tensor  # (instances,)
    identity: Tensor  # (layers,), within the scene
    has_mask: Tensor  # whether the target's is known
    is_plain: Tensor  # whether the scene is of nearly featureless things


class _Scenes:
    def __init__(self, stock: Tiles, count: int) -> None:
        self.tiles, self.chance, self.actor = stock, Chance(count), torch.arange(ACTORS)
        self.is_first_actor, self.is_last_actor = self.actor == 0, self.actor == ACTORS - 1
        self.change = self.chance.uniform(0.15, 1.5)
        self._cast()
        self._enter()
        self._move()
        self._frame()

    def _is(self, *groups: str) -> Tensor:
        return sum(self.tiles.group[self.target] == GROUPS.index(group) for group in groups) > 0

    def _cast(self) -> None:
        """Each actor's own tile, and the one that shows it in each view."""
        stock, chance = self.tiles, self.chance
        self.target = target = chance.pick(stock.weight)
        is_masked = stock.kind[target] == Kind.MASKED
        self.is_drawn, self.is_filmed = self._is("drawn"), stock.kind[target] == Kind.FILMED
        self.is_on_foot = self._is("pedestrian", "walkers")
        self.is_silhouette = is_masked & chance.happens(0.12) & ~self.is_on_foot
        self.is_plain = self.is_silhouette | self.is_drawn & chance.happens(0.7)

        def alike(of: Tensor, actors: int) -> Tensor:
            return stock.alike[of, chance.uniform(0, ALIKE - 0.01, 1, actors).long()]

        is_other = ~self.is_first_actor
        self.is_twin = chance.happens(0.1 + 0.4 * self.is_plain, 1, ACTORS) & is_other
        is_alike = chance.happens(torch.where(self.is_last_actor, 0.25, 0.7), 1, ACTORS)
        is_alike &= stock.has_category[target]
        self.is_twin &= ~self.is_last_actor
        self.is_similar = self.is_first_actor | self.is_twin | is_alike
        self.is_equal = self.is_twin & chance.happens(0.2 + 0.7 * self.is_plain, 1, ACTORS)
        self.is_wall = self.is_last_actor & ~self.is_similar & chance.happens(0.5)
        # A second step leads to others of the category that are less like the target.
        near = alike(target, ACTORS)
        own = torch.where(chance.happens(0.4, 1, ACTORS), near, alike(near, ACTORS))
        unrelated = chance.pick(stock.group == GROUPS.index("salient"), 1, ACTORS)
        scenery = chance.pick(stock.is_ground, 1, ACTORS)
        unrelated = torch.where(chance.happens(0.5, 1, ACTORS), scenery, unrelated)
        own = torch.where(is_alike, own, unrelated)
        own = torch.where(self.is_wall, scenery, own)
        self.own = own = torch.where(self.is_first_actor | self.is_twin, target, own)

        first, length = stock.frames[own].unbind(-1)
        when = torch.where(chance.later, *(chance.uniform(0, 1, 1, ACTORS) for _ in range(2)))
        steps = chance.normal(VIEWS, ACTORS) * 2 * chance.last_two
        shown = first + (when * length + steps).long().clamp(min=0).minimum(length - 1)
        # Another object in an actor's colours stands for a pose that no bend can reach.
        begins = torch.where(chance.happens(0.2, 1, ACTORS), chance.last_two, chance.later)
        self.is_stand_in = chance.happens(0.25, 1, ACTORS) & begins & (length == 1)
        self.is_stand_in &= (stock.kind[own] == Kind.MASKED) | self.is_drawn & stock.bends[own]
        stand_in = alike(alike(own, ACTORS), ACTORS)
        self.is_stand_in &= stock.kind[stand_in] == stock.kind[own]
        self.shown = torch.where(self.is_stand_in, stand_in, shown)
        self.is_real_motion, self.kind = length > 1, stock.kind[self.shown]

    def _enter(self) -> None:
        """Who is present, in which layer, and whether the middle layer's photograph is shown."""
        chance = self.chance
        is_crowd = chance.happens(0.35 + 0.45 * (self.is_on_foot | self.is_drawn))
        density = torch.where(
            is_crowd & self.tiles.has_category[self.target], chance.uniform(0.2, 0.9), 0.07
        )
        is_occluded = chance.happens(0.25) & chance.happens(0.7, VIEWS) & chance.later
        present = torch.where(self.is_last_actor, is_occluded, chance.switch(density, 0.5, ACTORS))
        self.is_missing = chance.happens(0.18, VIEWS) & chance.last_two
        present = torch.where(self.is_first_actor, ~self.is_missing, present)

        is_cut_out = (
            (self.kind != Kind.BOXED) & (self.kind != Kind.PATCH) & (self.kind != Kind.FILMED)
        )
        # So that being pasted says nothing of identity, the target changes layers with another.
        is_swapped = chance.happens(0.35, VIEWS) & is_cut_out[..., :1]
        other = torch.where(chance.happens(0.5, VIEWS), 1, 3)
        is_swapped &= present.gather(2, other) & chance.later
        self.is_replaced = self.is_missing & chance.happens(0.7, VIEWS)
        self.middle = torch.where(is_swapped | self.is_replaced, other, 0)
        self.is_middle = self.actor == self.middle
        self.present = present | self.is_middle & self.is_replaced
        order = torch.tensor([1, 2, 0, 3, 4])
        self.order = torch.where(order == 0, self.middle, order * (order != self.middle))
        is_uncut = chance.switch(0.5, 0.4) & ~self.is_plain & ~self.is_drawn
        is_uncut &= ~self._is("walkers")  # their pictures end at their boxes
        is_uncut |= ~is_cut_out.gather(2, self.middle) & ~self.is_plain
        self.is_uncut = is_uncut & self.present.gather(2, self.middle)

    def _move(self) -> None:
        """Each actor's warp, and its box about its own origin."""
        chance, stock = self.chance, self.tiles
        is_supple = (self.kind == Kind.MASKED) & ~self.is_real_motion
        is_supple |= stock.bends[self.shown]
        suppleness = torch.where(is_supple, 1.0, torch.where(self.is_drawn, 0.1, 0.3))
        change = self.change * suppleness * torch.where(chance.happens(0.15), 0.1, 1)

        spins = chance.happens(0.07 + 0.7 * self.is_drawn + 0.3 * self.is_silhouette)
        spins &= ~self.is_filmed
        spin = chance.uniform(-math.pi, math.pi, 1, ACTORS) * chance.later
        spin = spin * torch.where(chance.happens(0.5), 0.33, 1)  # the tracker undoes whole quarters
        spin = spin + chance.normal(VIEWS, ACTORS) * 0.4 * chance.last_two
        spin = spin + self.is_plain * chance.uniform(-math.pi, math.pi, 1, ACTORS)
        sway = chance.drift(0.14, ACTORS) * self.change * (1 + 3 * chance.happens(0.1))
        sway = sway * torch.where(self.is_on_foot | self.is_filmed, 0.4, 1)
        angle = sway + chance.normal(1, ACTORS) * 0.05 + spins * spin
        turns_round = chance.happens(0.2, 1, ACTORS) & chance.later & is_supple & ~spins
        mirror = torch.where(chance.happens(0.5, 1, ACTORS) ^ turns_round, -1.0, 1.0)

        size = (chance.normal(1, ACTORS) * 0.13 + chance.drift(0.08, ACTORS)) * ~self.is_equal
        size = torch.where(self.is_similar, size, chance.uniform(-0.6, 0.5, 1, ACTORS))
        size = (size * ~self.is_first_actor).exp()
        half = stock.log_aspect[self.shown].clamp(-2.2, 2.2) / 2
        sides = torch.stack([half.exp(), (-half).exp()], -1)
        stretch = chance.drift(0.27, ACTORS) * change + chance.normal(1, ACTORS) * 0.08 * suppleness
        scale = size[..., None] * (torch.stack([stretch, -stretch], -1) / 2).exp()
        scale = torch.where(self.is_wall[..., None], chance.uniform(-2, 1, 1, 1, 2).exp(), scale)
        shear, cos, sin = chance.drift(0.12, ACTORS) * change, angle.cos(), angle.sin()
        # Counter-clockwise on screen, where y runs down.
        across = torch.stack([cos, -sin], -1) * (scale[..., 0] * mirror)[..., None]
        down = torch.stack([sin + shear * cos, cos - shear * sin], -1) * scale[..., 1:]
        self.forward = torch.stack([across, down], -1)
        inverse = torch.stack([down[..., 1], -down[..., 0], -across[..., 1], across[..., 0]], -1)
        inverse = inverse / (scale.prod(-1) * mirror)[..., None]

        waves = (chance.normal(1, ACTORS, WAVES, 2) * 3.2).expand(-1, VIEWS, -1, -1, -1)
        phases = chance.uniform(0, math.tau, 1, ACTORS, WAVES, 1).expand(-1, VIEWS, -1, -1, -1)
        sways = chance.drift(0.15, ACTORS, WAVES, 2) + chance.normal(1, ACTORS, WAVES, 2) * 0.05
        sways = (sways * change[..., None, None]).clamp(-0.3, 0.3)
        sways = sways / (1.5 + waves.norm(dim=-1, keepdim=True) * 0.6)
        skews = chance.drift(1, ACTORS, 3) * change[..., None] * torch.tensor([0.35, 0.3, 0.08])
        skews = skews.clamp(-torch.tensor([0.8, 0.7, 0.17]), torch.tensor([0.8, 0.7, 0.17]))
        waves = torch.cat([waves, phases, sways], -1).flatten(-2)
        self.warp = torch.cat([torch.zeros_like(sides), inverse, sides, skews, waves], -1)
        self.extents = _extents(stock.outline[self.shown], self.warp, self.forward)

    def _frame(self) -> None:
        """Where the actors stand, their boxes in the first box's sense, and what the view shows."""
        chance = self.chance
        centre, sides = _centre_and_sides(self.extents)
        heading = (
            torch.where(chance.later, *(chance.uniform(0, math.tau, 1, ACTORS) for _ in range(2)))
            + chance.normal(VIEWS, ACTORS) * 1.2 * chance.last_two
        )
        distance = 0.25 + 1.35 * chance.uniform(0, 1, VIEWS, ACTORS) ** 0.7
        distance = torch.where(self.is_last_actor & ~self.is_similar, distance - 0.35, distance)
        distance = distance + 0.5 * ~chance.later  # a person starts where the target is clear
        on_a_street = (self.is_on_foot | self._is("person")) & chance.happens(0.7)
        rise = heading.sin() * torch.where(on_a_street, 0.3, 1)
        aside = torch.where(
            on_a_street, heading.cos().sign() * heading.cos().abs().sqrt(), heading.cos()
        )
        offset = torch.stack([aside, rise], -1) * distance[..., None] * sides[:, :, :1]
        at_origin = self.is_first_actor | self.is_middle & self.is_replaced
        self.warp[..., :2] = place = offset * ~at_origin[..., None] - centre

        rows = self.tiles.neighbours[self.shown.gather(2, self.middle)[..., 0]]
        points = rows[..., None, :2] + rows[..., None, 2:] * rows.new_tensor(tiles.OVAL)
        warp, forward = (_taken(each, self.middle) for each in (self.warp, self.forward))
        others = _extents(points, warp, forward) + warp[..., :2].repeat(1, 1, 1, 2)
        self.has_neighbour = (
            (rows[..., 2] > 0) & self.is_uncut & _taken(self.is_similar, self.middle)
        )
        centre, sides = _centre_and_sides(
            torch.cat([self.extents + place.repeat(1, 1, 1, 2), others], 2)
        )

        is_loose = (chance.happens(0.14) | self.is_plain & chance.happens(0.55)) & ~self.is_filmed
        looseness = is_loose * chance.uniform(0.05, 0.4)
        looseness = looseness * (1 + self.is_silhouette * chance.uniform(0, 2.4) ** 2)
        is_inner = chance.happens(0.06 + 0.25 * self._is("part", "boxed"))  # as a face's box is
        looseness = torch.where(is_inner, chance.uniform(-0.22, 0), looseness)[..., None]
        margins = looseness * chance.uniform(0.35, 1, 1, 1, 4) + chance.normal(1, 1, 4) * 0.022
        # A loose box keeps its size while the outline within it changes.
        kept = (looseness * 1.5).clamp(0, 0.8) * (torch.arange(sides.shape[2]) < ACTORS)[:, None]
        sides = torch.lerp(sides, sides[:, :1], kept)
        centre = centre + sides * (margins[..., 2:] - margins[..., :2]) / 2
        sides = sides * (1 + margins[..., 2:] + margins[..., :2])
        self._ask(torch.cat([centre - sides / 2, centre + sides / 2], -1))

    def _ask(self, boxes: Tensor) -> None:
        """The picture's edge, and the box that a tracker hands over: late, astray or mis-sized."""
        chance, later = self.chance, self.chance.later
        rival = chance.uniform(1, 3.99, VIEWS).long()
        slid = chance.happens(torch.where(chance.last_two, 0.4, 0.12), VIEWS) & later
        slid &= _taken(self.present & self.is_similar, rival)
        focus = torch.where(slid, rival, self.middle * self.is_missing)
        whole = _taken(boxes, focus)[:, :, 0]
        centre, sides = _centre_and_sides(whole)
        reach = torch.where(later, chance.uniform(-0.2, 0.9, VIEWS), chance.uniform(0.5, 1, VIEWS))
        is_edge = chance.happens(0.08, VIEWS) & (chance.uniform(0, 4).long() == torch.arange(4))
        reach = torch.where(is_edge, reach, 100) * torch.tensor([-1, -1, 1, 1])
        limits = centre.repeat(1, 1, 2) + reach * sides.repeat(1, 1, 2)
        low, high = (part.repeat(1, 1, 2) for part in limits.split(2, -1))
        clipped = boxes.clamp(low[:, :, None], high[:, :, None])
        inside = _centre_and_sides(clipped)[1].prod(-1) / _centre_and_sides(boxes)[1].prod(-1)
        self.inside = inside * torch.cat([self.present, self.has_neighbour], 2)
        meant = whole.clamp(low, high)
        centre, sides = _centre_and_sides(meant.lerp(whole, chance.uniform(0, 1, VIEWS)))

        lag = chance.happens(0.2, VIEWS) * chance.uniform(0, 1, VIEWS)
        # A tracker's error lasts, so the later views share most of theirs.
        zoom = chance.normal() * 0.19 + chance.normal(1, 2) * 0.14 + chance.normal(VIEWS, 2) * 0.08
        zoom = zoom * chance.uniform(0.5, 1.6, VIEWS) + lag * (sides.roll(1, 1) / sides).log()
        shift = chance.normal(1, 2) * 0.1 + chance.normal(VIEWS, 2) * 0.06
        errors, is_recorded = self.tiles.view_errors, chance.happens(0.3)
        error = errors[chance.uniform(0, len(errors) - 0.01).long()[..., 0]]
        error = (error * torch.where(chance.happens(0.3, 1, 4), -1, 1)) + chance.normal(
            VIEWS, 4
        ) / 20
        shift, zoom = (
            error[..., :2].where(is_recorded, shift),
            error[..., 2:].where(is_recorded, zoom),
        )
        sides = sides * (zoom.clamp(-0.85, 1.0) * later).exp()
        is_far = chance.happens(torch.where(chance.last_two, 0.45, 0.05), VIEWS)
        # Some views are of the scenery beside the target.
        furthest = torch.where(chance.happens(0.3, VIEWS) & chance.last_two, 2.1, 1.1)
        shift = shift + is_far * furthest * chance.uniform(-1, 1, VIEWS, 2)
        centre = centre + shift * sides * later
        self.sides, self.window = sides, torch.cat([centre, sides * SPAN, limits], -1)
        centre, sides = centre.repeat(1, 1, 2), sides.repeat(1, 1, 2)
        self.edges = (clipped - centre[:, :, None]) / sides[:, :, None]

        # The recent box is the tracker's own: never exact, and apt to lag as the view's box does.
        given, expected = (meant - centre) / sides, torch.tensor([-0.5, -0.5, 0.5, 0.5])
        error = (chance.normal(VIEWS, 4) * chance.uniform(0.01, 0.1, VIEWS)).clamp(-0.25, 0.25)
        error = error + chance.happens(0.04, VIEWS) * chance.normal(VIEWS, 2).repeat(1, 1, 2) * 0.6
        given = given.lerp(expected, chance.uniform(0, 1, VIEWS).sqrt())
        self.given = given + error * later * _centre_and_sides(given)[1].repeat(1, 1, 2)

    def _ground(self) -> tuple[Tensor, Tensor, Tensor]:
        """Its tile's start, its numbers in the plan, and its mean colour."""
        chance, stock = self.chance, self.tiles
        first, second = chance.pick(stock.is_ground), chance.pick(stock.is_ground)
        tile = torch.where(chance.happens(0.6) & chance.later, second, first)[..., 0]
        size, own = stock.layout[tile][..., :2], stock.bands[tile].mean(-2)
        origin = size * (0.5 + chance.normal(1, 2) * 0.15 + chance.drift(0.15, 2))
        zoom = chance.uniform(18, 56) * chance.drift(0.2).exp()
        zoom = zoom / self.sides[:, :1].prod(-1, keepdim=True).sqrt()
        gain = torch.where(self.is_plain, chance.uniform(0, 0.7) ** 2, chance.uniform(0.3, 1.2))
        plain = chance.uniform(0.05, 0.9) + chance.normal(1, 3) * 0.05 + chance.drift(0.04)
        mean = torch.where(self.is_plain, plain, own)
        numbers = [size, origin, zoom, gain.expand_as(zoom), mean - gain * own]
        return stock.start[tile], torch.cat(numbers, -1), mean

    def _colours(self, behind: Tensor) -> Tensor:
        """Each actor's gain, and the colours added to its bands."""
        chance, stock = self.chance, self.tiles

        def where(condition: Tensor, then: Tensor, otherwise: Tensor) -> Tensor:
            return torch.where(condition[..., None, None], then, otherwise)

        shown = stock.bands[self.shown]
        wanted = where(self.is_stand_in, stock.bands[self.own], shown)
        # New clothes, above and below. A twin that is not equal differs by these alone.
        clothes = chance.normal(1, ACTORS, 2, 3) * 0.06 + chance.normal(1, ACTORS, 2, 1) * 0.14
        is_dressed = chance.happens(0.25, 1, ACTORS) | self.is_twin
        clothes = clothes.repeat_interleave(BANDS // 2, -2) * is_dressed[..., None, None]
        wanted = wanted + where(self.is_equal, clothes[:, :, :1], clothes)
        likeness = chance.uniform(0, 0.5, 1, ACTORS) * chance.happens(0.2, 1, ACTORS)
        wanted = wanted.lerp(wanted[:, :, :1], (likeness * self.is_similar)[..., None, None])
        is_dark = chance.happens(0.35) & self.is_on_foot & self.is_similar  # as in winter
        darkness = is_dark * chance.uniform(0.3, 0.75) * chance.uniform(0.7, 1.1, 1, ACTORS)
        darkness = darkness.where(~self.is_equal, darkness[..., :1])
        wanted = wanted * (1 - darkness[..., None, None])
        behind = behind[:, :1, None, None]
        likeness = chance.uniform(0, 0.7) * chance.happens(0.12) * ~self.is_plain
        wanted = wanted.lerp(behind, likeness[..., None, None])
        contrast = chance.uniform(0.25, 0.75) ** 2 * (1 + chance.normal(1, ACTORS) * 0.08)
        flat = behind + contrast[..., None, None] * (0.5 - behind.mean(-1, keepdim=True)).sign()
        is_flat = self.is_plain & chance.happens(0.65) & self.is_similar
        wanted = where(is_flat, flat, wanted)
        gain = torch.where(
            is_flat, chance.uniform(0, 0.8) ** 2, (1 - likeness / 2) * (1 - darkness)
        )
        light = (chance.drift(0.09, ACTORS) * self.change * ~self.is_plain).exp()
        added = (wanted - gain[..., None, None] * shown) * light[..., None, None]
        has_outline = (self.kind <= Kind.PART) & (self.kind != Kind.BOXED) | self.is_drawn
        gain = torch.where(has_outline, gain * light, 1)[..., None]
        return torch.cat([gain, added.flatten(-2) * has_outline[..., None]], -1)

    def _camera(self) -> tuple[Tensor, Tensor, Tensor]:
        chance, identity = self.chance, torch.eye(3)
        shuffled = identity[chance.uniform(0, 1, 1, 3).argsort(-1)]
        mixing = torch.where(chance.happens(0.1)[..., None], shuffled, identity)
        saturation = (chance.uniform(0.45, 1.3) + chance.drift(0.1)) * ~chance.happens(0.1)
        mixing = torch.lerp(torch.ones_like(mixing) / 3, mixing, saturation[..., None])
        gains = (chance.drift(0.035, 3) * saturation + chance.drift(0.13)) * self.change
        mixing = mixing * gains.exp()[..., None]

        gamma = (chance.drift(0.12) * self.change + chance.normal() * 0.18).exp()
        gain = torch.where(chance.happens(0.12), chance.uniform(0.35, 1), 1.05)
        offset = (1 - gain) * chance.uniform(0, 0.8)
        is_thermal = chance.happens(0.2) & (saturation[:, :1] == 0)
        gain, offset = (
            torch.where(is_thermal, -gain, gain),
            torch.where(is_thermal, 1 - offset, offset),
        )
        slopes = chance.drift(0.2, 2) * self.change * ~self.is_plain
        noise = chance.uniform(0.15, 0.56) ** 6 * chance.drift(0.3).exp()

        # The box's size in the camera's pixels, which may grow or shrink threefold.
        pixels = torch.where(self.is_plain, chance.uniform(1.8, 4.2), chance.uniform(2.8, 6))
        pixels = (pixels + self.is_filmed + chance.drift(0.4)).exp().clamp(min=5)
        across = pixels * self.sides / self.sides[:, :1].prod(-1, keepdim=True).sqrt()
        size = (32 / across).clamp(1, 7)
        softness = size * chance.uniform(0.2, 0.55) * chance.drift(0.2).exp()
        shake = chance.happens(0.08, VIEWS, 2) * chance.uniform(0, 3.5, VIEWS, 2) * chance.later
        phase = chance.uniform(0, 1, VIEWS, 2) * (size > 1.02)
        light = torch.broadcast_tensors(
            gamma, gain, offset, *slopes.split(1, -1), noise * size.mean(-1, True).sqrt()
        )
        return mixing, torch.cat(light, -1), torch.stack([size, phase, softness + shake], -1)

    def plan(self) -> Plan:
        chance, stock = self.chance, self.tiles
        ground_start, ground, behind = self._ground()
        bars = chance.happens(0.2) * chance.uniform(10, 40)
        opacity = torch.stack(torch.broadcast_tensors(self.present, self.is_wall, bars), -1)
        layers = stock.start[self.shown], stock.layout[self.shown], self.warp, self._colours(behind)
        repeats = (chance.happens(0.4) | self.is_filmed) * 1e4
        photograph = torch.cat([self.is_uncut, repeats.expand(-1, VIEWS, -1)], -1)
        layers = (_taken(each, self.order) for each in (*layers, opacity))
        return Plan(self.window, *layers, ground_start, ground, photograph, *self._camera())

    def truth(self) -> Truth:
        extra = torch.arange(ACTORS, ACTORS + NEIGHBOURS).expand(*self.order.shape[:2], -1)
        order = torch.cat([self.order, extra], 2)
        return Truth(
            (self.sides[..., 0] / self.sides[..., 1]).log(),
            self.given,
            _taken(self.edges, order),
            _taken(self.inside, order),
            torch.cat([_taken(self.is_similar, self.order), extra > 0], 2),
            order == 0,
            _taken(self.actor * ~self.is_equal, self.order),
            (self.kind[..., 0] == Kind.MASKED) | self.is_drawn[..., 0],
            (self.is_plain | self.is_drawn)[..., 0].expand(-1, VIEWS),
        )


def _taken(values: Tensor, actors: Tensor) -> Tensor:
    more = (..., *[None] * (values.ndim - 3))
    return values.take_along_dim(actors[more], 2)


def _centre_and_sides(edges: Tensor) -> tuple[Tensor, Tensor]:
    low, high = edges.split(2, -1)
    return (low + high) / 2, (high - low).clamp(min=1e-3)


def _extents(points: Tensor, warp: Tensor, forward: Tensor) -> Tensor:
    """The edges round points of a tile, once the warp is undone. The origin is the actor's."""
    sides, numbers = warp[..., None, 6:8], warp.movedim(-1, 0)[..., None]
    unbent = points * sides
    for _ in range(10):
        unbent = unbent + 0.7 * sides * (
            points - torch.stack(render.bent(*unbent.unbind(-1), numbers), -1)
        )
    world = (forward[..., None, :, :] * unbent[..., None, :]).sum(-1)
    return torch.cat([world.amin(-2), world.amax(-2)], -1)


def planned(stock: Tiles, count: int) -> tuple[Plan, Truth]:
    """Of `count` scenes, with their views along one axis."""
    with stock.pixels.device:
        scenes = _Scenes(stock, count)
        parts = scenes.plan(), scenes.truth()
    plan, truth = ([each.flatten(0, 1) for each in part] for part in parts)
    return Plan(*plan), Truth(*truth)
