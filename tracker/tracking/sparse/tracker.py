"""The default tracker's frame step.

`propose` offers the scout's candidates. `commit` takes one of them, settles its pose by particles
that the coder weighs, and learns if it is believed. A group of targets decides between the two.
"""

import math

import numpy as np

from tracker.boxes import centres, overlap
from tracker.estimate import Box, Estimate, State
from tracker.tracking.base import Floats, Image, Inspection, Tracker
from tracker.tracking.particles import ANGLE, LOG_SIZE, ParticleFilter, Poses, box_of, pose_of
from tracker.tracking.settings import SparseSettings
from tracker.tracking.sparse.aligning import Aligner
from tracker.tracking.sparse.appearance import Appearance
from tracker.tracking.sparse.bounds import Bounds
from tracker.tracking.sparse.candidate import Candidate
from tracker.tracking.sparse.history import History
from tracker.tracking.sparse.judge import confidence_of
from tracker.tracking.sparse.keyframe import Keyframe
from tracker.tracking.sparse.locator import Locator
from tracker.tracking.sparse.outline import Outline, outline_of
from tracker.tracking.sparse.outliner import Outliner
from tracker.tracking.sparse.parameters import Parameters
from tracker.tracking.sparse.pixels import difference
from tracker.tracking.sparse.refining import Refiner
from tracker.tracking.sparse.scouting import Scout

SHAPE = slice(LOG_SIZE, None)  # size, aspect and angle


class SparseTracker(Tracker[SparseSettings]):
    kernels = "sparse"
    scout_class = Scout

    def __init__(
        self, settings: SparseSettings, seed: int = 0, parameters: Parameters | None = None
    ) -> None:
        super().__init__(settings, seed)
        self.parameters = parameters or Parameters()

    def _start(self, frame: Image, box: Box, time_s: float | None) -> None:
        parameters, pose = self.parameters, pose_of(box)
        self._pose, self._outline = pose, Outline()
        self._history = History(frame, pose, time_s, parameters)
        self._locator = Locator(frame, pose, parameters)
        view = self._locator.view(frame, pose)
        self._locator.learn(view, pose, 1.0)
        self._appearance = Appearance(frame, self._locator.grid, view, self.settings, parameters)
        keyframe = Keyframe(frame, pose, self._outline)
        self._aligner, self._was_calm = Aligner(keyframe, parameters), False
        reach = max(keyframe.reach(), 0.01)
        reaches = parameters.loose_reach, parameters.tight_reach
        looseness = float(np.interp(reach, reaches, (1, 0)))
        self._bounds = Bounds(pose, frame, parameters.least_detail / reach)
        particles = ParticleFilter(pose, self.settings.particles, self._rng)
        self._refiner = Refiner(particles, not keyframe.is_round(), looseness, parameters)
        parts = self._locator, self._appearance, self._history, self._bounds
        self._scout = self.scout_class(frame, box, parts, parameters)
        self._outliner = Outliner(parameters, looseness, self._scout.audition)
        self._rival_due, self._evidence = 0, 0.0
        pixels = self._appearance.pixels
        self._shown = self._appearance.explain(view, pose), pixels[0], pixels

    def _follow(self, frame: Image, time_s: float | None) -> Estimate:
        return self.commit(frame, self.propose(frame, time_s)[0])

    def propose(
        self, frame: Image, time_s: float | None, expected: Box | None = None
    ) -> list[Candidate]:
        """The candidates in the next frame, best first. Nothing is learned until `commit`."""
        self._history.advance(frame, time_s)
        if expected:
            self._history.predicted = self._centred_in(expected)
        return self._scout.candidates(frame, self._pose, self._outline)

    def look(self, frame: Image, box: Box) -> Candidate:
        """The best candidate near `box`, weighed as if the target had been expected there."""
        history, predicted = self._history, self._history.predicted
        history.predicted = self._centred_in(box)
        candidate = self._scout.ask(frame, self._scout.locate(frame, history.predicted))
        history.predicted = predicted
        return candidate

    def hold(self, frame: Image, box: Box, seen: Candidate | None) -> Estimate:
        """In place of `commit`, among or behind other targets: move to `box` and learn nothing."""
        self._pose = self._centred_in(box)
        self._history.moved_to(self._pose)
        self._refiner.particles.gather(self._pose)
        pixels = self._appearance.sampler.pixels(frame, self._pose)
        self._shown = seen.account if seen else self._shown[0], pixels, self._appearance.pixels
        evidence, state = (seen.evidence, State.TRACKING) if seen else (-1.0, State.OCCLUDED)
        return self._estimate(self._outline.around(self._pose), evidence, seen, state)

    def commit(self, frame: Image, chosen: Candidate) -> Estimate:
        """End the frame with this candidate, whose evidence decides the state."""
        p, history, evidence = self.parameters, self._history, chosen.evidence
        is_calm = chosen.account.by_all.fit > p.calm_fit and not (chosen.opinion or self._was_calm)
        self._was_calm = is_calm
        change = self._change_in_place(frame) if evidence > p.follow_above else math.inf
        if change == 0:  # a repeated picture holds what it held, and teaches nothing
            evidence, is_calm = self._evidence if evidence <= 0 < self._evidence else evidence, True
            pose, outline, is_rigid = self._refiner.carry(self._pose), self._outline, True
        else:
            pose, outline, is_rigid = self._settle(frame, chosen, is_calm, change)
        self._evidence = evidence
        self._pose = self._bounds.clamp(pose)
        box, pixels = outline.around(self._pose), self._appearance.sampler.pixels(frame, self._pose)
        self._shown = chosen.account, pixels, self._appearance.pixels
        history.chose(chosen.pose, evidence)
        if evidence > 0 and not self._bounds.has_left(self._pose):
            self._outline, state = outline, State.TRACKING
            history.saw(frame, self._pose, chosen.opinion and chosen.opinion.near.first_score)
            self._locator.movement.learn(
                chosen.pose, chosen.account.by_all.fit, self._aligner.rigidity
            )
            if is_rigid:
                self._scout.excuse(chosen)
            self._aligner.saw(frame, self._pose, outline, is_rigid)
            if not is_calm:
                self._learn(frame, chosen, box, pixels)
        else:
            evidence, state = min(evidence, 0.0), self._wait(frame)
        return self._estimate(box, evidence, chosen, state)

    def _estimate(
        self, box: Box, evidence: float, seen: Candidate | None, state: State
    ) -> Estimate:
        cues = seen.cues if seen else np.empty(0)
        confidence = confidence_of(evidence, cues, self.parameters.confidence_weights)
        return Estimate(box, math.degrees(self._pose[ANGLE]), confidence, state)

    def _centred_in(self, box: Box) -> Poses:
        """The present pose, moved so that its outline has the centre of `box`."""
        pose = self._pose.copy()
        pose[:LOG_SIZE] += centres(box) - centres(self._outline.around(pose))
        return self._bounds.clamp(pose)

    def _settle(
        self, frame: Image, chosen: Candidate, is_calm: bool, change: float
    ) -> tuple[Poses, Outline, bool]:
        """The pose, the outline, and whether the target is just as it was in an earlier frame."""
        if chosen.evidence <= self.parameters.follow_above:
            return self._history.predicted, self._outline, False
        if is_calm:
            pose = self._refiner.carry(chosen.pose)
        else:
            pose = self._refiner.refine(chosen, self._appearance, self._history.motion)
        if chosen.evidence <= 0:
            return pose, chosen.outline, False
        has_stopped = self._aligner.watch(change, self._is_disputed(chosen))
        if aligned := self._aligner.align(frame, pose, self._pose, chosen.account.first_fit):
            return *aligned, True
        if has_stopped:
            return np.concatenate([pose[:LOG_SIZE], self._pose[SHAPE]]), self._outline, False
        return *self._reshape(chosen, pose), False

    def _is_disputed(self, chosen: Candidate) -> bool:
        """Whether the matcher sees another box."""
        opinion, least = chosen.opinion, self.parameters.disputed_below
        return opinion is not None and overlap(opinion.near.box, chosen.box) < least

    def _change_in_place(self, frame: Image) -> float:
        """How much the picture under the last pose has changed."""
        if self._history.doubt:
            return math.inf
        return difference(self._appearance.sampler.pixels(frame, self._pose), self._shown[1])

    def _reshape(self, chosen: Candidate, pose: Poses) -> tuple[Poses, Outline]:
        """Take in the networks' edges, if they were asked."""
        if not chosen.tracing:
            return pose, chosen.outline
        p, outliner = self.parameters, self._outliner
        outline = outliner.outline(pose, chosen, 1 - self._aligner.rigidity)
        change = outline.as_change(
            pose,
            _fed_back(p.place_feedback, math.hypot(outline.x, outline.y) / p.slip),
            _fed_back(p.shape_feedback, math.hypot(outline.wider, outline.taller) / p.shape_slip),
        )
        self._history.motion.shift(change)
        outliner.shift(outline_of(box_of(pose + change), pose))
        return pose + change, outline_of(outline.around(pose), pose + change)

    def _learn(self, frame: Image, chosen: Candidate, box: Box, pixels: Floats) -> None:
        p, pose, opinion = self.parameters, self._pose, chosen.opinion
        trust = min(max(chosen.evidence / p.trust_at, p.least_trust), 1.0)
        is_sure = chosen.evidence > p.remember_above
        self._locator.learn(chosen.view, pose, trust)
        self._appearance.learn(chosen.view, pose, pixels, chosen.account, is_sure)
        self._scout.learn(chosen, box, trust, is_sure)
        self._rival_due -= 1
        if (
            opinion
            and is_sure
            and self._rival_due <= 0
            and overlap(opinion.other.box, box) < p.rival_below
        ):
            rival = pose + outline_of(opinion.other.box, pose).as_change(pose, 1, 0)
            self._appearance.learn_rival(self._locator.view(frame, rival))
            self._rival_due = p.rival_every

    def _wait(self, frame: Image) -> State:
        p, history = self.parameters, self._history
        history.missed(frame)
        self._aligner.unsettle()
        self._pose[SHAPE] += p.shape_return * (history.motion.pose - self._pose)[SHAPE]
        is_gone = history.waited > p.lost_after
        return (
            State.LOST if is_gone or self._bounds.is_leaving(history.predicted) else State.OCCLUDED
        )

    def inspect(self) -> Inspection | None:
        if self._size is None:
            return None
        sampler, particles = self._appearance.sampler, self._refiner.particles
        account, pixels, template_pixels = self._shown
        templates = np.array([sampler.picture(each) for each in template_pixels])
        return Inspection(
            particles=np.array([box_of(pose) for pose in particles.poses]),
            weights=particles.weights.copy(),
            templates=templates,
            coefficients=account.by_all.code.copy(),
            patch=sampler.picture(pixels),
            reconstruction=np.einsum("t,tij->ij", account.by_all.code, templates),
            occlusion=sampler.magnitudes(account.by_all.trivial),
        )


def _fed_back(usual: float, slip: float) -> float:
    """The share of an offset that goes into the pose: all of it, once the pose has slipped."""
    return usual + (1 - usual) * min(slip**2, 1)
