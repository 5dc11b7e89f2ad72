"""The default tracker's frame step.

`propose` offers candidates: the place that the filter finds near the predicted one and, if the
judge is unsure of that, the places that the network and wider scans suggest. `commit` takes one of
them, settles its pose by particles that the coder weighs, and learns if it is believed.
"""

import math
from collections.abc import Iterator

import numpy as np

from tracker.boxes import centres, overlap
from tracker.estimate import Box, Estimate, State
from tracker.tracking.base import Floats, Image, Inspection, Tracker
from tracker.tracking.particles import ANGLE, LOG_SIZE, ParticleFilter, Poses, box_of, pose_of
from tracker.tracking.settings import SparseSettings
from tracker.tracking.sparse.aligning import Aligner
from tracker.tracking.sparse.appearance import Appearance
from tracker.tracking.sparse.bounds import Bounds
from tracker.tracking.sparse.candidate import Candidate, Opinion
from tracker.tracking.sparse.doubt import sizes_apart
from tracker.tracking.sparse.grid import contrast_of
from tracker.tracking.sparse.history import History
from tracker.tracking.sparse.judge import Judge, confidence_of
from tracker.tracking.sparse.keyframe import Keyframe
from tracker.tracking.sparse.locator import Locator
from tracker.tracking.sparse.network import Matcher
from tracker.tracking.sparse.outline import Outline, Outliner, outline_of
from tracker.tracking.sparse.parameters import Parameters
from tracker.tracking.sparse.pixels import difference
from tracker.tracking.sparse.refining import Refiner

STILL = 0.2  # pixels a frame
SHAPE = slice(LOG_SIZE, None)  # size, aspect and angle


def _half_reshaped(box: Box, like: Box) -> Box:
    """At the place of `box`, and half way between the two shapes."""
    x, y, w, h = box
    width, height = math.sqrt(w * like[2]), math.sqrt(h * like[3])
    return x + (w - width) / 2, y + (h - height) / 2, width, height


class SparseTracker(Tracker[SparseSettings]):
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
        looseness = float(
            np.interp(reach, (parameters.loose_reach, parameters.tight_reach), (1, 0))
        )
        self._bounds = Bounds(pose, frame, parameters.least_detail / reach)
        particles = ParticleFilter(pose, self.settings.particles, self._rng)
        self._refiner = Refiner(particles, not keyframe.is_round(), looseness, parameters)
        self._matcher = Matcher(parameters.network, frame, box)
        self._judge, self._outliner = Judge(parameters.judge), Outliner(parameters.judge, looseness)
        self._opinion: Opinion | None = None  # the last one believed
        self._effort = parameters.most_effort
        self._change = math.inf  # in the target's look, since then
        self._searches = self._rival_due = self._remembered = 0
        is_blank = contrast_of(frame, pose) < parameters.least_contrast
        self._most_evidence = (
            parameters.support_above if is_blank else math.inf
        )  # there is nothing to be sure of
        pixels = self._appearance.pixels
        self._shown = self._appearance.explain(view, pose), pixels[0], pixels

    def _follow(self, frame: Image, time_s: float | None) -> Estimate:
        return self.commit(frame, self.propose(frame, time_s)[0])

    def propose(
        self, frame: Image, time_s: float | None, expected: Box | None = None
    ) -> list[Candidate]:
        """The candidates in the next frame, best first. Nothing is learned until `commit`."""
        p, history = self.parameters, self._history
        history.advance(frame, time_s)
        if expected:
            history.predicted = self._centred_in(expected)
        local = self._locate(frame, self._pose if history.doubt else history.predicted)
        self._change += (
            local.account.by_all.residual**2 + p.contest_change * local.account.rival_share
        )
        self._effort = min(max(self._effort, -p.most_effort / 4) + p.effort_rate, p.most_effort)
        is_weak = self._effort > 0 and local.located[0] < p.ask_weak_peak * self._judge.usual_peak
        is_due = is_weak or self._change >= p.ask_after_change
        if history.doubt:
            self._ask_if_plausible(frame, local, history.waited % 3 == 1 and self._effort > 1)
        elif is_due or self._weigh(frame, local) < p.ask_below * (self._effort > 0):
            self._ask(frame, local)
        candidates = [local]
        for other in self._alternatives(frame, local):
            candidates.append(other)
            if other.evidence > p.search_below + p.switch_cost:
                break
        candidates.sort(key=lambda each: (each is not local) * p.switch_cost - each.evidence)
        candidates[0].evidence += history.support(candidates[0].pose, candidates[0].evidence)
        return candidates

    def examine(self, frame: Image, box: Box) -> Candidate:
        """A candidate at `box`, in the frame last given to `propose`."""
        return self._ask(frame, self._pin(frame, box))

    def _pin(self, frame: Image, box: Box) -> Candidate:
        pose = self._pose + outline_of(box, self._pose).as_change(self._pose)
        return self._locate(frame, self._bounds.clamp(pose), Outline(), pinned=True)

    def look(self, frame: Image, box: Box) -> Candidate:
        """The best candidate near `box`, weighed as if the target had been expected there."""
        history, predicted = self._history, self._history.predicted
        history.predicted = self._centred_in(box)
        candidate = self._ask(frame, self._locate(frame, history.predicted))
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
        return self._estimate(self._outline.around(self._pose), evidence, state)

    def commit(self, frame: Image, chosen: Candidate) -> Estimate:
        """End the frame with this candidate, whose evidence decides the state."""
        p, history, evidence = self.parameters, self._history, chosen.evidence
        is_calm = chosen.account.by_all.fit > p.calm_fit and not (chosen.opinion or self._was_calm)
        self._was_calm = is_calm
        pose, outline, is_rigid = self._settle(frame, chosen, is_calm)
        self._pose = self._bounds.clamp(pose)
        box, pixels = outline.around(self._pose), self._appearance.sampler.pixels(frame, self._pose)
        self._shown = chosen.account, pixels, self._appearance.pixels
        history.chose(chosen.pose, evidence)
        if evidence > 0 and not self._bounds.has_left(self._pose):
            self._outline, state = outline, State.TRACKING
            history.saw(frame, self._pose, chosen.opinion and chosen.opinion.near.first_score)
            if is_rigid:
                self._change -= (1 - p.rigid_change) * chosen.account.by_all.residual**2
            elif history.in_sight_for > p.settle_for:
                self._aligner.renew(frame, self._pose, outline)
            if not is_calm:
                self._learn(frame, chosen, box, pixels)
        else:
            evidence, state = min(evidence, 0.0), self._wait(frame)
        return self._estimate(box, evidence, state)

    def _estimate(self, box: Box, evidence: float, state: State) -> Estimate:
        confidence = confidence_of(evidence, self.parameters.confidence_slope)
        return Estimate(box, math.degrees(self._pose[ANGLE]), confidence, state)

    def _centred_in(self, box: Box) -> Poses:
        """The present pose, moved so that its outline has the centre of `box`."""
        pose = self._pose.copy()
        pose[:LOG_SIZE] += centres(box) - centres(self._outline.around(pose))
        return self._bounds.clamp(pose)

    def _settle(
        self, frame: Image, chosen: Candidate, is_calm: bool
    ) -> tuple[Poses, Outline, bool]:
        """The pose, the outline, and whether the target is just as it was in an earlier frame."""
        if chosen.evidence <= self.parameters.follow_above:
            return self._history.predicted, self._outline, False
        if chosen.evidence > 0 and self._is_repeated(frame, chosen):
            return self._refiner.carry(self._pose), self._outline, True
        if is_calm:
            pose = self._refiner.carry(chosen.pose)
        else:
            pose = self._refiner.refine(chosen, self._appearance, self._history.motion)
        if chosen.evidence <= 0:
            return pose, chosen.outline, False
        if self._is_disputed(chosen):
            self._aligner.drop_latest()
            self._history.in_sight_for = 0
        if aligned := self._aligner.align(frame, pose, self._pose, chosen.account.first_fit):
            return *aligned, True
        return *self._reshape(chosen, pose), False

    def _is_disputed(self, chosen: Candidate) -> bool:
        """Whether the network sees another box round a target that is moving."""
        if not chosen.opinion or abs(self._history.motion.velocity) < STILL:
            return False
        return overlap(chosen.opinion.near.box, chosen.box) < self.parameters.disputed_below

    def _is_repeated(self, frame: Image, chosen: Candidate) -> bool:
        """Whether the picture under the last pose has not changed at all."""
        if self._history.doubt or sizes_apart(chosen.pose, self._pose) > 0.2:
            return False
        return difference(self._appearance.sampler.pixels(frame, self._pose), self._shown[1]) == 0

    def _locate(
        self, frame: Image, around: Poses, outline: Outline | None = None, pinned: bool = False
    ) -> Candidate:
        view, pose, located = self._locator.look(frame, around, self._judge.usual_peak, pinned)
        outline, account = outline or self._outline, self._appearance.explain(view, pose)
        return Candidate(outline.around(pose), pose, outline, view, located, account)

    def _ask(self, frame: Image, candidate: Candidate) -> Candidate:
        self._effort -= 1
        glance = self._matcher.glance(frame, candidate.box, candidate.pose.item(ANGLE))
        candidate.opinion = Opinion(glance, *self._matcher.match(glance))
        self._weigh(frame, candidate)
        return candidate

    def _ask_if_plausible(
        self, frame: Image, candidate: Candidate, anyway: bool = False
    ) -> Candidate:
        """The network is spared where even its usual answer would not be enough."""
        bar = self.parameters.plausible_above if self._effort > -2 else -1.0
        if anyway or not self._opinion or self._weigh(frame, candidate) > bar:
            return self._ask(frame, candidate)
        return candidate

    def _weigh(self, frame: Image, candidate: Candidate) -> float:
        inside, asked = self._bounds.share_inside(candidate.pose), bool(candidate.opinion)
        circumstances = self._history.circumstances(frame, candidate.pose, inside, asked)
        looks = candidate.looks(self._opinion)
        candidate.cues, evidence = self._judge.weigh(looks, circumstances)
        evidence -= self.parameters.cut_cost * self._history.is_cut
        candidate.evidence = min(evidence, self._most_evidence)
        return candidate.evidence

    def _alternatives(self, frame: Image, local: Candidate) -> Iterator[Candidate]:
        """All kinds at once when the target has just gone; otherwise they take turns."""
        p, history, doubt = self.parameters, self._history, self._history.doubt
        if not p.searches:
            return
        is_unsure = doubt or local.evidence < p.search_below
        if local.opinion:
            _, near, other = local.opinion
            if near.score > -1 and overlap(near.box, local.box) < p.disagree_below:
                moved = self._pin(frame, _half_reshaped(near.box, local.box))
                moved.opinion = local.opinion
                self._weigh(frame, moved)
                yield moved
            if other.score > (
                max(near.score - 2, -2.5) if is_unsure else max(near.score - 1, -1.5)
            ):
                yield self.examine(frame, _half_reshaped(other.box, local.box))
        if not is_unsure or not (self._effort > 0 or (doubt and doubt.fresh)):
            return
        self._searches += 1
        turn, last, waited = self._searches, history.motion.pose, history.waited
        is_urgent = doubt.fresh if doubt else local.evidence <= 0
        if waited > 2 and (is_urgent or turn % 2 == 0):
            home = last if turn % 4 == 0 else history.predicted
            if sizes_apart(home, local.pose) > 0.5:
                yield self._ask_if_plausible(frame, self._locate(frame, home))
        if is_urgent:
            scans_are_far = [False, True]
        elif local.evidence > 0:
            scans_are_far = [] if turn % 4 else [False]
        else:
            scans_are_far = [turn % 3 > 0]
        colour_model, usual_peak = self._locator.colour_model, self._judge.usual_peak
        for far in scans_are_far:
            place = history.search.next_place(frame, last, colour_model) if far else last
            self._effort -= p.scan_effort
            pose, peak = self._locator.scan(frame, place, usual_peak, local.pose)
            if peak > p.worth_a_look * usual_peak and history.search.change_at(frame, pose) > 0.2:
                found = self._ask_if_plausible(frame, self._locate(frame, pose))
                yield found
                if (
                    found.opinion
                    and (near := found.opinion.near).score > 0
                    and overlap(near.box, found.box) < p.resize_below
                ):
                    yield self.examine(frame, near.box)

    def _reshape(self, chosen: Candidate, pose: Poses) -> tuple[Poses, Outline]:
        """Take in the network's edges, if it was asked."""
        if not chosen.opinion:
            return pose, chosen.outline
        p, outliner = self.parameters, self._outliner
        offsets, cues = outliner.cues(pose, chosen.opinion.near, chosen.account, chosen.located)
        trust = p.outline_trust * (1 - self._aligner.rigidity)
        outline = outliner.outline(trust * offsets, cues)
        slipped = min((outline.x**2 + outline.y**2) / p.slip**2, 1)
        change = outline.as_change(
            pose, p.place_feedback + (1 - p.place_feedback) * slipped, p.shape_feedback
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
        self._judge.learn(chosen.cues, trust)
        self._rival_due -= 1
        if opinion:
            self._change, self._opinion = 0.0, opinion
        if opinion and is_sure:
            sightings = self._history.motion.sightings
            is_agreed = opinion.near.first_score > 0 and overlap(opinion.near.box, box) > 0.6
            if is_agreed and sightings >= self._remembered + p.remember_every:
                self._matcher.remember(opinion.glance, box)
                self._remembered = sightings
            if self._rival_due <= 0 and overlap(opinion.other.box, box) < 0.15:
                self.learn_rival(frame, opinion.other.box)

    def learn_rival(self, frame: Image, box: Box) -> None:
        """What is centred in `box` is not the target, so let it compete in the code."""
        pose = self._pose + outline_of(box, self._pose).as_change(self._pose, 1, 0)
        self._appearance.learn_rival(self._locator.view(frame, pose))
        self._rival_due = self.parameters.rival_every

    def _wait(self, frame: Image) -> State:
        history = self._history
        history.missed(frame)
        self._pose[SHAPE] += 0.3 * (history.motion.pose[SHAPE] - self._pose[SHAPE])
        is_gone = history.waited > self.parameters.lost_after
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
