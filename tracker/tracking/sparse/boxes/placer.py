"""The chosen candidate's exact pose and box.

A target that still looks like a keyframe is aligned with it, to a fraction of a pixel. Any other
gets the shape at which the templates explain it best, and a box drawn towards the networks' edges.
"""

import math
from typing import NamedTuple

import numpy as np

from tracker.boxes import overlap
from tracker.estimate import Box
from tracker.tracking.base import Floats, Image
from tracker.tracking.particles import ANGLE, LOG_SIZE, Poses
from tracker.tracking.sparse.appearance.keyframe import Alignment, Keyframe
from tracker.tracking.sparse.appearance.templates import Codes, Templates
from tracker.tracking.sparse.appearance.views import View
from tracker.tracking.sparse.boxes.aligning import Aligner
from tracker.tracking.sparse.boxes.angle import Angle, AngleFilter
from tracker.tracking.sparse.boxes.bounds import Bounds
from tracker.tracking.sparse.boxes.edges import EdgeFilter, Edges
from tracker.tracking.sparse.boxes.refining import Refiner
from tracker.tracking.sparse.outline import Outline, outline_of
from tracker.tracking.sparse.parameters import Parameters
from tracker.tracking.sparse.pixels import difference
from tracker.tracking.sparse.proposals.candidate import Candidate
from tracker.tracking.sparse.proposals.locator import Locator

MOST_VIEWS = 2


class Placement(NamedTuple):
    pose: Poses
    outline: Outline
    angle: Angle
    view: View | None = None  # to learn from, if not the candidate's
    shift: complex = 0j  # the part of its centre's motion that is only a correction of the box
    alignment: Alignment | None = None
    edges: Edges | None = None
    is_still: bool = False

    @property
    def box(self) -> Box:
        return self.outline.around(self.pose)

    @property
    def is_rigid(self) -> bool:
        return self.is_still or self.alignment is not None


class Placer:
    def __init__(
        self,
        frame: Image,
        first: Placement,
        view: View,
        locator: Locator,
        templates: Templates,
        parameters: Parameters,
    ) -> None:
        self._locator, self._templates, self._parameters = locator, templates, parameters
        p, pose, self.last = parameters, first.pose, first
        keyframe = Keyframe(frame, pose, first.outline)
        reach = max(keyframe.reach(), 0.01)
        looseness = float(np.interp(reach, (p.loose_reach, p.tight_reach), (1, 0)))
        self.usual_shape = pose[LOG_SIZE:ANGLE].copy()  # a running mean
        self.can_turn = not keyframe.is_round()
        self.bounds, self.aligner = (
            Bounds(pose, frame, p.least_detail / reach),
            Aligner(keyframe, p),
        )
        self._edges = EdgeFilter(frame, first.box, locator.colours, self.bounds, looseness, p)
        self._angles = AngleFilter(view, first.angle, locator, p)
        self._refiner = Refiner(self.can_turn, looseness, p)
        self._pixels: Floats | None = templates.sampler.pixels(frame, pose)  # under it, if tracked

    def place(
        self,
        frame: Image,
        candidate: Candidate,
        codes: Codes,
        trends: tuple[float, float],
        cover: float,
        trial: int | None,
    ) -> Placement:
        """`trial` picks the refiner's pattern. A calm frame has none, and keeps the shape."""
        p, last, pose = self._parameters, self.last, candidate.pose
        change = math.inf
        if self._pixels is not None and overlap(candidate.box, last.box) > p.same_object:
            change = difference(self._templates.sampler.pixels(frame, last.pose), self._pixels)
        if change == 0:
            return Placement(*last[:3], is_still=True)
        is_still = change < p.still_below
        aligned = candidate.alignment
        if trial is not None:
            pose = self._refiner.refine(self._templates, candidate.view, pose, codes, trends, trial)
            aligned = self.aligner.align(frame, pose, last.pose, codes.first_fit)
        if aligned:
            angle = self._angles.first if aligned.keyframe is self.aligner.first else last.angle
            pose, outline = self.bounds.clamp(aligned.pose), aligned.keyframe.outline
            return Placement(pose, outline, angle, alignment=aligned, is_still=is_still)
        if is_still and not self.aligner.latest:  # it has just stopped, and needs a keyframe
            pose = np.concatenate([pose[:LOG_SIZE], last.pose[LOG_SIZE:]])
            return Placement(pose, *last[1:3], is_still=True)
        if trial is None:
            return Placement(self.bounds.clamp(pose), last.outline, last.angle, is_still=is_still)
        placed = self._turned(
            frame, Placement(pose, candidate.outline, last.angle, candidate.view), codes
        )
        reshaped = self._reshaped(frame, placed, candidate, codes, cover)
        # A target that is covered, or cut off by the picture's edge, shows little of its shape.
        is_cut_off = self.bounds.share_inside(last.outline.around(placed.pose)) < p.whole_above
        has_shrunk = math.prod(reshaped.box[2:]) < math.prod(last.box[2:])
        if cover > p.most_hidden or (is_cut_off and has_shrunk):
            pose = placed.pose.copy()
            pose[LOG_SIZE:ANGLE] = last.pose[LOG_SIZE:ANGLE]
            return placed._replace(pose=pose, outline=last.outline)
        return reshaped

    def _turned(self, frame: Image, placed: Placement, codes: Codes) -> Placement:
        """A view's edge directions do not turn with a patch, so a large turn needs a new view."""
        pose, outline, angle, view = placed[:4]
        for _ in range(MOST_VIEWS if self.can_turn else 0):
            assert view
            angle = self._angles.measure(view, pose, placed.angle, codes)
            pose = np.append(pose[:ANGLE], angle.radians)
            if abs(pose[ANGLE] - view.pose[ANGLE]) < self._parameters.angle_sigma:
                break
            view = self._locator.view(frame, pose)
            if angle.area:
                break
            codes = self._templates.code(view, pose)
            pose = self._refiner.refine(self._templates, view, pose, codes, (0.0, 0.0), 0)
        return Placement(self.bounds.clamp(pose), outline, angle, view)

    def _reshaped(
        self, frame: Image, placed: Placement, candidate: Candidate, codes: Codes, cover: float
    ) -> Placement:
        p, pose, rigidity = self._parameters, placed.pose, self.aligner.rigidity
        edges = self._edges.blend(frame, *placed[:2], candidate.detection, codes, cover, rigidity)
        if not edges:
            return placed
        x, y, wider, taller = edges.outline
        shape = _fed_back(p.shape_feedback, math.hypot(wider, taller) / p.shape_slip)
        change = edges.outline.as_change(
            pose, _fed_back(p.place_feedback, math.hypot(x, y) / p.place_slip), shape
        )
        moved = self.bounds.clamp(pose + change)
        outline, shift = outline_of(edges.outline.around(pose), moved), complex(*change[:LOG_SIZE])
        return placed._replace(pose=moved, outline=outline, shift=shift, edges=edges)

    def coast(self, pose: Poses) -> Placement:
        """For a target that is not seen."""
        angle = Angle(pose.item(ANGLE), self.last.angle.variance + self._parameters.angle_drift**2)
        return Placement(self.bounds.clamp(pose), self.last.outline, angle)

    def update(
        self, frame: Image, placed: Placement, candidate: Candidate | None, codes: Codes
    ) -> Floats:
        """`candidate` is the one that was placed, if it is tracked. Returns the patch's pixels."""
        self.last, pixels = placed, self._templates.sampler.pixels(frame, placed.pose)
        self._pixels = pixels if candidate else None
        detection = candidate and candidate.detection
        is_disputed = detection and overlap(detection.box, placed.box) < self._parameters.disputed
        if not candidate or (is_disputed and not placed.is_still):
            self.aligner.unsettle()
        if candidate:
            self.aligner.update(frame, *placed[:2], placed.alignment, placed.is_still)
            self._angles.update(placed.angle)
            change = placed.pose[LOG_SIZE:ANGLE] - self.usual_shape
            self.usual_shape += self._parameters.usual_rate * change
        self._edges.update(placed.edges, codes, placed.is_rigid)
        return pixels


def _fed_back(usual: float, slip: float) -> float:
    """The share of an offset that goes into the pose: all of it, once the pose has slipped."""
    return usual + (1 - usual) * min(slip**2, 1)
