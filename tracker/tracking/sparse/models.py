"""All that the tracker has learned of its target and its rivals, and how a frame adds to it."""

from typing import NamedTuple

from tracker.boxes import containment, overlap
from tracker.tracking.base import Floats, Image, Reals
from tracker.tracking.particles import ANGLE, Poses
from tracker.tracking.settings import SparseSettings
from tracker.tracking.sparse.appearance.coder import Coder
from tracker.tracking.sparse.appearance.gallery import Gallery
from tracker.tracking.sparse.appearance.templates import Templates
from tracker.tracking.sparse.appearance.views import View
from tracker.tracking.sparse.boxes.angle import Angle
from tracker.tracking.sparse.boxes.placer import Placement, Placer
from tracker.tracking.sparse.hypotheses import rivals
from tracker.tracking.sparse.hypotheses.cues import NAMES
from tracker.tracking.sparse.hypotheses.drift import Drift
from tracker.tracking.sparse.hypotheses.likelihood import Likelihood, Posterior
from tracker.tracking.sparse.hypotheses.motion import States
from tracker.tracking.sparse.hypotheses.prediction import Prediction
from tracker.tracking.sparse.networks.detector import Detector
from tracker.tracking.sparse.networks.network import Detection
from tracker.tracking.sparse.outline import Outline, outline_of
from tracker.tracking.sparse.parameters import Parameters
from tracker.tracking.sparse.proposer import Proposer
from tracker.tracking.sparse.scene import SceneMemory

SHARE = NAMES.index("share")
PART = 0.5  # from this containment, a detection is a part of the target and not a rival


class Outcome(NamedTuple):
    """What a frame has come to."""

    prediction: Prediction
    posterior: Posterior
    placement: Placement
    is_tracking: bool


class Models:
    def __init__(
        self,
        frame: Image,
        pose: Poses,
        kinds: tuple[type[Coder], type[Likelihood]],
        settings: SparseSettings,
        parameters: Parameters,
    ) -> None:
        (coder, likelihood), self._parameters = kinds, parameters
        self.scene, self.proposer = (
            SceneMemory(frame, pose, parameters),
            Proposer(frame, pose, parameters),
        )
        locator = self.proposer.locator
        view = locator.view(frame, pose)
        locator.learn(view, pose, 1.0)
        self.templates = Templates(frame, locator.grid, view, coder, settings, parameters)
        self.gallery = Gallery(self.proposer.detector.first_descriptor, coder, settings, parameters)
        self.likelihood = likelihood(self.templates, self.gallery, self.scene, parameters)
        self.placer = Placer(
            frame,
            Placement(pose, Outline(), Angle(0.0, 0.0)),
            view,
            locator,
            self.templates,
            parameters,
        )
        self.drift = Drift(parameters)
        self.rivals: States = rivals.NOBODY
        self.pixels = self.templates.pixels[-1]  # under the last pose
        self._since_template = self._since_rival = 0
        self._since_doubt = parameters.settle_for

    def anchor(self, frame: Image, placed: Placement) -> None:
        """The target is surely placed so. This becomes the first view, and the rest is kept."""
        p, pose, locator = self._parameters, placed.pose, self.proposer.locator
        view, self.pixels = locator.view(frame, pose), self.templates.sampler.pixels(frame, pose)
        locator.learn(view, pose, p.correction_trust)
        self.templates.anchor(view, self.pixels)
        self.proposer.detector = Detector(frame, placed.box, pose.item(ANGLE), p)
        self.gallery.anchor(self.proposer.detector.first_descriptor)
        self.placer = Placer(frame, placed, view, locator, self.templates, p)
        self.drift = Drift(p)
        self.scene.update(frame, self.scene.compare(frame), pose, True)

    def learn_target(self, frame: Image, outcome: Outcome) -> None:
        p, (prediction, posterior, placed, is_tracking) = self._parameters, outcome
        best, proposals, locator = posterior.best, posterior.proposals, self.proposer.locator
        candidate, detection = best.candidate, best.candidate.detection
        self.pixels = self.placer.update(
            frame, placed, candidate if is_tracking else None, best.codes
        )
        self.scene.update(frame, prediction.scene, placed.pose, is_tracking)
        for place in proposals.scanned:
            self.proposer.search.update(frame, place)
        if proposals.moved:
            pose, rigidity = candidate.pose if is_tracking else None, self.placer.aligner.rigidity
            locator.movement.update(proposals.moved, pose, best.codes.by_all.fit, rigidity)
        clear = (1 - best.cover) * (detection.visible if detection else 1.0)
        clear *= self.placer.bounds.share_inside(placed.box)
        is_new = is_tracking and not posterior.is_carried
        trust = is_new * posterior.confidence * min(clear / p.clear_above, 1) ** 2
        self.likelihood.update(posterior, trust)
        if is_new:
            self.drift.update(best, locator.movement.clearness)
        self._since_template += 1
        self._since_doubt = (self._since_doubt + 1) * is_tracking
        if not trust:
            return
        # A view that the code gives to a rival may be of two things at once.
        is_clear = self._is_sure(posterior) and clear > p.clear_above and best.cues[SHARE] > 0
        view = placed.view or candidate.view
        locator.learn(view, placed.pose, trust)
        self.templates.learn(view, placed.pose, self.pixels, best.codes, is_clear)
        if is_clear and detection and overlap(detection.box, placed.box) > p.same_box:
            self.gallery.add_own(detection.descriptor)
            # A view from just now would agree with a mistake.
            is_due = self._since_template >= p.replace_every
            if candidate.encoding and is_due and detection.first_score > p.rival_similar:
                self.proposer.detector.remember(candidate.encoding, placed.box)
                self._since_template = 0

    def learn_rivals(self, frame: Image, outcome: Outcome, target: Reals) -> bool:
        """Follow the rivals, and note their looks. Returns whether any was seen.

        Only while the target is sure can a new thing be known as a rival.
        """
        p, (prediction, posterior, placed, _) = self._parameters, outcome
        if not (len(prediction.rivals) or len(posterior.proposals.detections)):
            return False
        is_sure, own = self._is_sure(posterior), posterior.best.candidate.detection
        taken = [placed.box] if posterior.confidence > 1 - p.sure_above else []
        own = own if is_sure else None
        others = [
            each
            for each in posterior.proposals.detections
            if self._is_rival(each, own) and all(containment(each.box, b) < PART for b in taken)
        ]
        self.rivals, seen = rivals.associate(
            rivals.faded(prediction, p), others, target if is_sure else None, p
        )
        self._since_rival += 1
        clear = [each for each in seen if is_sure and each.visible > p.clear_above]
        for each in posterior.proposals.candidates if is_sure else ():
            found = each.detection if not overlap(each.box, placed.box) else None
            if found and not overlap(found.box, placed.box) and self._is_rival(found, own):
                self._learn_rival(frame, found.descriptor, each.view, each.pose)
        is_new = len(self.rivals) > len(prediction.rivals)
        if clear and self._since_rival >= (1 if is_new else p.remember_every):
            box = clear[-1 if is_new else self._since_doubt % len(clear)].box
            pose = placed.pose + outline_of(box, placed.pose).as_change(placed.pose)
            descriptor = self.proposer.detector.describe(frame, box)
            self._learn_rival(frame, descriptor, self.proposer.locator.view(frame, pose), pose)
        return bool(seen)

    def _is_sure(self, posterior: Posterior) -> bool:
        """A belief just after a doubt may be a passing one, and would make the target a rival."""
        p = self._parameters
        is_settled = self._since_doubt > p.settle_for and not self.drift.is_likely
        return is_settled and posterior.confidence > p.sure_above

    def _is_rival(self, it: Detection, followed: Detection | None) -> bool:
        """Of the target's kind, and no more like it than what is `followed`."""
        p, resemblance = self._parameters, self.gallery.resemblance
        if it.similar <= p.rival_similar or not followed:
            return it.similar > p.rival_similar
        lead = resemblance(it.descriptor) - resemblance(followed.descriptor)
        return lead < p.clear_margin / 2 and it.first_score < followed.first_score + 1

    def _learn_rival(self, frame: Image, descriptor: Floats, view: View, pose: Poses) -> None:
        """From a view that is centred on the rival, as the target's own are."""
        self.gallery.add_rival(descriptor)
        self.templates.learn_rival(frame, view, pose)
        self._since_rival = 0

    def meet(self, frame: Image, target: Reals) -> None:
        """Whatever else the network saw in the first view is a rival."""
        detections = self.proposer.detector.first_detections
        p, box = self._parameters, self.placer.last.box
        others = [each for each in detections if containment(each.box, box) < PART]
        others = [each for each in others if self._is_rival(each, None)]
        kept = [overlap(each, box) < p.same_box for each in rivals.boxes_of(self.rivals)]
        self.rivals = rivals.associate(self.rivals[kept], others, target, p).rivals
        for each in others[:2]:
            self.gallery.add_rival(self.proposer.detector.describe(frame, each.box))
