"""The posterior weight of each candidate, and of the target's being unseen.

If a candidate is not the target, it is either scenery or a look-alike. So it has two likelihood
ratios: for presence, against scenery, and for identity, against a look-alike. Its odds are

    prior / (1 / presence + claim / identity),

where the claim is the odds that a look-alike is there. A rival has a strong claim, and so has a
mode that is not yet believed: however plainly it is there, only its identity can earn it belief.

Presence is judged by all the cues together: the filter's, the coder's and the network's. Identity
rests on a view's lead over the rivals, as in how the coder shares it out between the target's atoms
and theirs. A small monotonic network turns cues into ratios, so that no better match can make a
candidate less likely. training/ fits it to the tracker's own candidates, which allows for errors
that last.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple, TypeGuard

import numpy as np

from tracker.boxes import overlap
from tracker.kernels.jit import kernel
from tracker.tracking.base import Floats, Image, Reals
from tracker.tracking.particles import LOG_SIZE
from tracker.tracking.sparse.appearance.gallery import Gallery, Likeness
from tracker.tracking.sparse.appearance.templates import Codes, Templates
from tracker.tracking.sparse.hypotheses import motion, particles, rivals
from tracker.tracking.sparse.hypotheses.cues import LOOKS, Coded, Context, Detected
from tracker.tracking.sparse.hypotheses.prediction import Prediction
from tracker.tracking.sparse.networks import stored
from tracker.tracking.sparse.networks.network import Detection
from tracker.tracking.sparse.parameters import Parameters
from tracker.tracking.sparse.proposals.candidate import Candidate, Proposals, Source
from tracker.tracking.sparse.scene import SceneMemory

FROM_NETWORK = slice(LOOKS.index("similar"), len(LOOKS))
LEAST_SPREAD = 0.02  # of a look, however steady it has been


class Weighed(NamedTuple):
    candidate: Candidate
    codes: Codes
    cues: Reals
    cover: float  # the share of its box that is in a rival's or a neighbour's
    prior_odds: float  # against "unseen"
    claim: float  # the odds that something else of the target's kind is there
    presence_odds: float  # the posterior ones, were there no look-alikes
    odds: float  # the posterior ones


class Posterior(NamedTuple):
    """The candidates are in order, from the likeliest on."""

    proposals: Proposals
    weighed: tuple[Weighed, ...]
    total: float  # of the odds, with 1 for "unseen"
    confidence: float  # the weight of the likeliest candidate, and of those on the same object

    @classmethod
    def of(
        cls, proposals: Proposals, weighed: Sequence[Weighed], same_object: float
    ) -> "Posterior":
        best, *others = ordered = sorted(weighed, key=lambda each: -each.odds)
        box, total = best.candidate.box, 1 + sum(each.odds for each in ordered)
        same = [each.odds for each in others if overlap(each.candidate.box, box) > same_object]
        return cls(proposals, tuple(ordered), total, (best.odds + sum(same)) / total)

    @property
    def best(self) -> Weighed:
        return self.weighed[0]

    @property
    def is_carried(self) -> bool:
        return self.proposals.sources is Source.CALM

    def carried(self, candidate: Candidate) -> "Posterior":
        """For a later frame whose one candidate looks as the best one did, and so weighs alike."""
        proposals = Proposals((candidate,), sources=Source.CALM)
        return Posterior(proposals, (Weighed(candidate, *self.best[1:]),), *self[2:])


class Likelihood:
    def __init__(
        self, templates: Templates, gallery: Gallery, scene: SceneMemory, parameters: Parameters
    ) -> None:
        self._templates, self._gallery, self._scene = templates, gallery, scene
        self._parameters = parameters
        self._usual = stored.read(parameters.likelihood)["typical"].astype(np.float64)
        self._spread = np.full(len(LOOKS), 5 * LEAST_SPREAD)  # the mean size of each gain
        self._last_detected = tuple(self._usual[FROM_NETWORK].tolist())
        self._sightings = 0

    @property
    def usual_peak(self) -> float:
        return max(self._usual.item(0), 0.1)

    @property
    def usual_first_core(self) -> float:
        return self._usual.item(LOOKS.index("first_core"))

    def weigh(
        self,
        frame: Image,
        prediction: Prediction,
        proposals: Proposals,
        earlier: Posterior | None = None,
    ) -> Posterior:
        """An `earlier` posterior of this frame spares coding its candidates again."""
        p, candidates, weighed = self._parameters, proposals.candidates, []
        coded = {id(each.candidate.view): each.codes for each in earlier.weighed} if earlier else {}
        poses, boxes = np.array([each.pose for each in candidates]), [c.box for c in candidates]
        priors = particles.priors(prediction.particles, poses, prediction.picture)
        claims = rivals.claims(prediction, boxes, proposals.detections, p)
        for candidate, prior, claim in zip(candidates, priors, claims, strict=True):
            view, pose = candidate.view, candidate.pose
            codes = coded.get(id(view)) or self._templates.code(view, pose)
            cover = motion.cover(pose, prediction.others)
            motion_cues = (
                prior.jump,
                math.log(prior.gate + 1e-3),
                min(max(2.5 * prior.believed - 0.25, 0), 1),
                -math.log1p(claim),
                -cover,
            )
            context = self._context(frame, prediction, candidate, motion_cues)
            looks = self._looks(candidate, codes, proposals)
            cues = _cues(np.array((*looks, *context)), self._usual, self._spread)
            anywhere, searched, entering = p.stranger_odds
            crowded = -context.uncrowded
            strangers = searched * prior.jump + entering * prediction.modes.gone.weight * crowded
            strangers = anywhere + strangers * crowded
            claim += prior.continuing + strangers
            presence, identity = self._ratios(cues, candidate)
            presence *= math.exp(p.boldness * (context.believed + context.uncrowded))
            odds = prior.odds / (1 / presence + claim / identity)
            weighed.append(
                Weighed(
                    candidate, codes, cues, cover, prior.odds, claim, prior.odds * presence, odds
                )
            )
        return Posterior.of(proposals, weighed, p.same_object)

    def update(self, posterior: Posterior, trust: float) -> None:
        """With `trust` above 0, the best candidate was the target, and shows what is usual."""
        best, rate = posterior.best, self._parameters.usual_rate
        if trust:
            self._sightings += 1
            rate = max(rate * trust, 1 / (1 + self._sightings))
            gains = best.cues[len(LOOKS) : 2 * len(LOOKS)]
            self._usual += rate * gains
            self._spread += rate * (abs(gains) - self._spread)
            self._last_detected = tuple(best.cues[FROM_NETWORK].tolist())
        elif posterior.confidence < 0.5:  # the last look before a doubt is often a bad one
            self._last_detected = tuple(self._usual[FROM_NETWORK].tolist())

    def _ratios(self, cues: Reals, candidate: Candidate) -> tuple[float, float]:
        p, head = self._parameters, "detected" if candidate.detection else "undetected"
        weights = stored.read(p.likelihood)
        return _ratios(cues, weights[head + ".hidden"], weights[head + ".output"])

    def _looks(self, candidate: Candidate, codes: Codes, proposals: Proposals) -> tuple[float, ...]:
        """If the network was not asked, its cues are those of the last time that it was."""
        by_all, detection = codes.by_all, candidate.detection
        coded = Coded(
            by_all.fit, codes.by_lasting.fit, codes.first_fit, -by_all.hidden, -codes.rival_share
        )
        if not detection:
            return *candidate.response, *coded, *self._last_detected
        p, resemblance = self._parameters, self._gallery.resemblance

        def is_other(each: Detection | None) -> TypeGuard[Detection]:
            is_apart = each and overlap(each.box, candidate.box) < p.same_object
            return bool(each and is_apart and each.similar > p.least_similar)

        others = [each for each in proposals.detections if is_other(each)] or [detection]
        centred = filter(is_other, (each.detection for each in proposals.candidates))
        leads = [
            resemblance(detection.descriptor) - resemblance(each.descriptor) for each in centred
        ]
        detected = Detected(
            _squashed(detection.similar),
            _squashed(detection.score),
            _squashed(detection.first_score),
            detection.visible,
            _squashed(detection.score - max(each.score for each in others)),
            _squashed(detection.first_score - max(each.first_score for each in others)),
            math.tanh(min(leads, default=0) / p.clear_margin),
        )
        likeness: Likeness = self._gallery.compare(detection.descriptor)
        return *candidate.response, *coded, *detected, *likeness

    def _context(
        self,
        frame: Image,
        prediction: Prediction,
        candidate: Candidate,
        motion_cues: tuple[float, float, float, float, float],
    ) -> Context:
        p, scene, waited = self._parameters, prediction.scene, prediction.waited
        _, gate, believed, *_ = motion_cues
        has_jumped = waited > 0 or gate < -3
        since_seen = self._scene.change_since_seen(frame, candidate.box) if has_jumped else math.inf
        changed = math.tanh(3 * since_seen)
        has_stirred = scene.still_for > 1 and 0 < scene.stirred_for <= p.lost_after
        distinct, crowded = self._gallery.distinct, math.tanh(self._gallery.rivals_met / 10)
        # While another mode is believed, this one is itself a sign of a look-alike.
        alone = (1 - crowded) * (1.0 if waited else believed) * changed**2
        return Context(
            *motion_cues,
            same_size=-abs(candidate.pose[LOG_SIZE] - prediction.modes.strongest.pose[LOG_SIZE]),
            inside=min(particles.share_inside(candidate.pose, prediction.picture), 1),
            present=-prediction.modes.gone.weight,
            not_a_bystander=changed - 1,
            revealed=has_stirred - (waited > 0 and scene.stirred_for == 0),
            same_scene=-scene.cut,
            uncut=-scene.is_cut,
            distinct=distinct,
            uncrowded=-crowded,
            in_doubt=waited > 0,
            waited=waited / (waited + 10),
            youth=1 / (1 + self._sightings / 3),
            from_network=candidate.source is Source.NETWORK,
            from_scan=candidate.source in (Source.NEAR_SCAN, Source.FAR_SCAN),
            unmistakable=alone * math.tanh(distinct / p.clear_margin),
        )


def _squashed(log_odds: float) -> float:
    return math.tanh(log_odds / 6)


@kernel
def _cues(measured: Reals, usual: Reals, spread: Reals) -> Reals:
    """In the order of NAMES, from the looks and the context."""
    count = len(usual)
    cues = np.empty(len(measured) + 2 * count)
    for i in range(count):
        gain = measured[i] - usual[i]
        deviation = gain / (6 * (spread[i] + LEAST_SPREAD))
        cues[i], cues[count + i] = measured[i], gain
        cues[2 * count + i] = deviation / math.sqrt(1 + deviation * deviation)
    for i in range(count, len(measured)):
        cues[2 * count + i] = measured[i]
    return cues


@kernel
def _ratios(cues: Reals, hidden: Floats, output: Floats) -> tuple[float, float]:
    """The ratios for presence and identity. Each row of `hidden` is a unit's weights and bias.

    The units that have an `output` level off. The two after them are the ratios' straight parts.
    """
    presence = identity = 0.0
    for unit in range(len(hidden)):
        summed = np.float64(hidden[unit, -1])
        for cue in range(len(cues)):
            summed += hidden[unit, cue] * cues[cue]
        if unit < len(output):
            presence += output[unit] * summed / math.sqrt(1 + summed * summed)
        elif unit == len(output):
            presence += summed
        else:
            identity += summed
    return math.exp(min(max(presence, -50), 50)), math.exp(min(max(identity, -50), 50))
