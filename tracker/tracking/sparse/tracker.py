"""The default tracker: a particle filter whose hypotheses are weighed by sparse coding.

A frame has five stages. `predict` moves the particles on. The correlation filter, the network and
the search propose candidates where the particles expect the target, and `weigh` codes each against
target, rival and trivial templates. Those two take turns, from the cheapest source on, until the
posterior is decisive. `estimate` gives the strongest candidate's box, and its share of the weight
is the confidence. Only `learn` changes anything: it resamples, and teaches the models.
"""

import math

import numpy as np

from tracker.boxes import overlap
from tracker.estimate import Box, Estimate, State
from tracker.tracking.base import Image, Inspection, Tracker
from tracker.tracking.particles import ANGLE, X, Y, pose_of
from tracker.tracking.settings import SparseSettings
from tracker.tracking.sparse import speck
from tracker.tracking.sparse.appearance.coder import Coder
from tracker.tracking.sparse.appearance.grid import contrast_of
from tracker.tracking.sparse.boxes.angle import Angle
from tracker.tracking.sparse.boxes.placer import Placement
from tracker.tracking.sparse.boxes.refining import PATTERNS
from tracker.tracking.sparse.hypotheses import motion, particles, rivals
from tracker.tracking.sparse.hypotheses.clock import Clock
from tracker.tracking.sparse.hypotheses.likelihood import Likelihood, Posterior
from tracker.tracking.sparse.hypotheses.motion import GROWTH, SPIN, VX, VY, States
from tracker.tracking.sparse.hypotheses.prediction import Prediction
from tracker.tracking.sparse.inspection import inspection_of
from tracker.tracking.sparse.models import Models, Outcome
from tracker.tracking.sparse.outline import outline_of
from tracker.tracking.sparse.parameters import EDGE_BAND, Parameters
from tracker.tracking.sparse.proposer import Expectation
from tracker.tracking.sparse.schedule import Schedule


class SparseTracker(Tracker[SparseSettings]):
    kernels = "sparse"
    reads_any_strides = True
    coder, likelihood = Coder, Likelihood  # the ablation and the fitting put others in their place
    _speck: speck.Speck | None = None

    def __init__(
        self, settings: SparseSettings, seed: int = 0, parameters: Parameters | None = None
    ) -> None:
        super().__init__(settings, seed)
        self.parameters = parameters or Parameters()

    def _start(self, frame: Image, box: Box, time_s: float | None) -> None:
        p, pose, (height, width, _) = self.parameters, pose_of(box), frame.shape
        self.models = Models(frame, pose, (self.coder, self.likelihood), self.settings, p)
        self._schedule, self._clock, self._waited = Schedule(p), Clock(time_s), 0
        size = float(width), float(height)
        self._picture = (*size, particles.share_inside(pose, (*size, 1.0, 1.0)))
        self._is_blank = contrast_of(frame, pose) < p.least_contrast
        self._particles = motion.at_rest(pose, self._draws())
        self.modes = particles.modes_of(self._particles)
        self._codes = self.models.templates.code(
            self.models.proposer.locator.view(frame, pose), pose
        )
        self.models.meet(frame, self.modes.strongest.state)
        self._note_speck(frame, Estimate(box, self._known_angle()))

    def _correct(self, frame: Image, box: Box, time_s: float | None) -> Estimate:
        """If the old box was on the same object, its particles keep their velocities."""
        p, last = self.parameters, self.models.placer.last
        pose = last.pose + outline_of(box, last.pose).as_change(last.pose)
        self.models.anchor(
            frame,
            Placement(pose, outline_of(box, pose), Angle(pose.item(ANGLE), last.angle.variance)),
        )
        if not self._waited and overlap(box, last.box) > p.same_object:
            self._particles = particles.only_branch(self._particles, 0)
            self._particles[:, : ANGLE + 1] = pose
        else:
            self._particles = motion.at_rest(pose, self._draws())
        self.modes, self._waited = particles.modes_of(self._particles), 0
        self._schedule.interrupt()
        self._clock = self._clock if time_s is None else self._clock._replace(time_s=time_s)
        self._is_blank = contrast_of(frame, pose) < p.least_contrast
        self.models.meet(frame, self.modes.strongest.state)
        return self._note_speck(frame, Estimate(box, self._known_angle()))

    def _follow(self, frame: Image, time_s: float | None) -> Estimate:
        if found := self.find_speck(frame):
            return self.move_with(found, time_s)
        prediction = self.predict(frame, time_s)
        return self.conclude(frame, prediction, self.weigh(frame, prediction))

    def predict(
        self, frame: Image, time_s: float | None, neighbours: States = rivals.NOBODY
    ) -> Prediction:
        """`neighbours` are other targets of a group. They take the place of rivals on them."""
        clock, own = (
            self._clock.at(time_s),
            rivals.apart_from(self.models.rivals, neighbours, self.parameters),
        )
        others, draws = np.vstack([own, neighbours]) if len(neighbours) else own, self._draws()
        moved = motion.diversify(self._particles, others, clock.step, self._picture[:2], draws)
        moved = motion.advance(moved, clock.step, clock.rescale)
        others = motion.advance(others, clock.step, clock.rescale) if len(others) else others
        scene = self.models.scene.compare(frame)
        # It may come back anywhere if the camera has turned, or if what left was something else.
        is_anywhere = scene.cut > self.parameters.least_cut or self.models.drift.is_likely
        picture = *self._picture, 1.0 if is_anywhere else EDGE_BAND
        particles.expect_visibility(moved, others, picture, scene.is_cut)
        modes, own, draw = particles.modes_of(moved), others[: len(own)], draws.item(0)
        return Prediction(clock, picture, moved, modes, draw, own, others, scene, self._waited)

    def weigh(self, frame: Image, prediction: Prediction) -> Posterior:
        """On a calm frame, the evidence is carried over from the last one that was weighed."""
        models, schedule, placer = self.models, self._schedule, self.models.placer
        calm, pose = schedule.calm(prediction), prediction.modes.strongest.pose
        if calm and (moved := models.proposer.follow(frame, pose, calm.best.candidate, placer)):
            return calm.carried(moved)
        usual_peak = models.likelihood.usual_peak
        is_like_first = models.likelihood.usual_first_core > self.parameters.turn_likeness
        may_turn = placer.can_turn and is_like_first and not motion.cover(pose, prediction.others)
        expected = Expectation(
            prediction,
            placer.last,
            placer.usual_shape,
            usual_peak,
            placer.bounds,
            models.gallery,
            may_turn,
        )
        proposals = models.proposer.at_modes(frame, expected)
        posterior = models.likelihood.weigh(frame, prediction, proposals)
        # The network can tell nothing of a speck, so it and the scans wait until that is in doubt.
        is_plain = self._speck and posterior.confidence > 0.5
        while not is_plain and (request := schedule.next(prediction, posterior)):
            proposals = models.proposer.propose(frame, expected, proposals, *request)
            posterior = models.likelihood.weigh(frame, prediction, proposals, posterior)
        posterior = models.drift.reconsider(posterior)
        return posterior._replace(confidence=0.0) if self._is_blank else posterior

    def conclude(self, frame: Image, prediction: Prediction, posterior: Posterior) -> Estimate:
        outcome = self._estimate(frame, prediction, posterior)
        self._learn(frame, outcome)
        placed, p = outcome.placement, self.parameters
        is_lost = self._waited > p.lost_after or self.modes.gone.weight > 0.5
        confidence = posterior.confidence * (1 - self.models.drift.chance)
        state = State.TRACKING if confidence > 0.5 else State.LOST if is_lost else State.OCCLUDED
        right, wrong = confidence**p.calibration, abs(1 - confidence) ** p.calibration
        estimate = Estimate(placed.box, self._known_angle(), right / (right + wrong), state)
        return self._note_speck(frame, estimate, confidence > p.sure_above)

    def _estimate(self, frame: Image, prediction: Prediction, posterior: Posterior) -> Outcome:
        best, placer = posterior.best, self.models.placer
        if self._is_followed(posterior):
            state = prediction.modes.strongest.state
            trends = state.item(GROWTH), state.item(SPIN)
            trial = None if posterior.is_carried else int(prediction.draw * PATTERNS)
            placed = placer.place(frame, best.candidate, best.codes, trends, best.cover, trial)
        else:
            placed = placer.coast(prediction.modes.unseen.pose)
        return Outcome(prediction, posterior, placed, posterior.confidence > 0.5)

    def _known_angle(self) -> float:
        placer, most = self.models.placer, self.parameters.unknown_angle**2
        is_known = placer.can_turn and placer.last.angle.variance < most and not self._waited
        return math.degrees(placer.last.pose[ANGLE]) if is_known else math.nan

    def _is_followed(self, posterior: Posterior) -> bool:
        """In doubt, the best candidate must at least look more like the target than scenery."""
        best, confidence = posterior.best, posterior.confidence
        is_present = best.presence_odds > best.prior_odds
        return confidence > (self.parameters.follow_above if is_present else 0.5)

    def _learn(self, frame: Image, outcome: Outcome) -> None:
        prediction, posterior, placed, is_tracking = outcome
        self._particles = self._resampled(outcome)
        self.modes, self._clock = particles.modes_of(self._particles), prediction.clock
        self._waited, self._codes = 0 if is_tracking else self._waited + 1, posterior.best.codes
        self.models.learn_target(frame, outcome)
        met = self.models.learn_rivals(frame, outcome, self.modes.strongest.state)
        self._schedule.update(posterior, placed.box, met, self.models.drift.chance)

    def _resampled(self, outcome: Outcome) -> States:
        """Candidates on the strongest one's object join its mode. Faint ones join "unseen"."""
        p, (prediction, posterior, placed, _) = self.parameters, outcome
        best, *others = posterior.weighed
        kept = [(best, posterior.confidence)] + [
            (each, each.odds / posterior.total)
            for each in others
            if overlap(each.candidate.box, best.candidate.box) <= p.same_object
        ]
        kept = [each for each in kept[: particles.MOST_MODES] if each[1] > p.follow_above / 2]
        poses = np.array([each.candidate.pose for each, _ in kept]).reshape(-1, ANGLE + 1)
        moved = prediction.particles
        if self._is_followed(posterior):
            poses[0] = placed.pose
        if placed.shift:
            moved = moved.copy()
            moved[:, X] += placed.shift.real
            moved[:, Y] += placed.shift.imag
        blurs = np.array([p.least_blur + p.cover_blur * each.cover for each, _ in kept])
        masses = np.array([*(mass for _, mass in kept), 1 / posterior.total])
        masses, draw = masses / masses.sum(), self._rng.random()
        return particles.resample(moved, poses, blurs, masses, prediction.picture, draw)

    def find_speck(self, frame: Image) -> speck.Speck | None:
        """The target, if it is a speck and this frame is calm."""
        return self._speck and speck.carried(frame, self._speck, self.parameters)

    def move_with(self, found: speck.Speck, time_s: float | None) -> Estimate:
        """In place of the five stages, for what `find_speck` gave."""
        assert self._speck
        shift, placer = found.place - self._speck.place, self.models.placer
        self._speck, self._clock = found, self._clock.at(time_s)
        change = np.array([shift.real, shift.imag, 0, 0, 0])
        placer.last = placer.last._replace(pose=placer.last.pose + change)
        self._particles[:, X : Y + 1] += change[:2]
        self._particles[:, VX : VY + 1] = change[:2] / self._clock.step
        self.modes = particles.modes_of(self._particles)
        self._schedule.interrupt()
        return Estimate(placer.last.box, self._known_angle(), found.confidence)

    def _note_speck(self, frame: Image, estimate: Estimate, is_sure: bool = True) -> Estimate:
        is_sure = is_sure and not self._is_blank
        self._speck = speck.speck_in(frame, estimate, self.parameters) if is_sure else None
        return estimate

    def _draws(self) -> States:
        return self._rng.random((self.settings.particles, motion.DRAWS))

    def inspect(self) -> Inspection | None:
        if self._size is None:
            return None
        return inspection_of(self.models, self._particles, self.modes, self._codes)
