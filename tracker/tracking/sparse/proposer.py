"""Candidates from each source. Proposing changes nothing."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tracker.boxes import overlap
from tracker.tracking.base import Image, Reals
from tracker.tracking.particles import ANGLE, LOG_SIZE, Poses, X, Y, box_of, pose_of
from tracker.tracking.sparse.appearance.gallery import Gallery
from tracker.tracking.sparse.boxes.bounds import Bounds
from tracker.tracking.sparse.boxes.placer import Placement, Placer
from tracker.tracking.sparse.hypotheses.motion import cover
from tracker.tracking.sparse.hypotheses.particles import priors
from tracker.tracking.sparse.hypotheses.prediction import Prediction
from tracker.tracking.sparse.networks.detector import Detector
from tracker.tracking.sparse.networks.network import Detection
from tracker.tracking.sparse.outline import Outline, outline_of
from tracker.tracking.sparse.parameters import GATE, HIDE_RATE, Parameters
from tracker.tracking.sparse.proposals.candidate import Candidate, Proposals, Source
from tracker.tracking.sparse.proposals.locator import Located, Locator
from tracker.tracking.sparse.proposals.search import Search

PINNED_COST = 40  # for a shift of one size, where the place has been decided already
MOST_AT_ONCE = 2  # new candidates from one source


class Expectation(NamedTuple):
    """What the proposer needs to know of the target, beside its own models."""

    prediction: Prediction
    last: Placement
    usual_shape: Reals
    usual_peak: float
    bounds: Bounds
    gallery: Gallery
    can_turn: bool

    def reshaped(self, pose: Poses) -> Poses:
        """A box often shrinks or tilts as its target goes out of sight. Half the time, undo it."""
        if self.prediction.waited > 1 and self.prediction.draw < 0.5:
            return np.array((pose[X], pose[Y], *self.usual_shape, 0.0))
        return pose


class Proposer:
    def __init__(self, frame: Image, pose: Poses, parameters: Parameters) -> None:
        self._parameters = parameters
        self.locator = Locator(frame, pose, parameters)
        self.detector = Detector(frame, box_of(pose), 0.0, parameters)
        self.search = Search(frame, parameters)

    def propose(
        self,
        frame: Image,
        expected: Expectation,
        earlier: Proposals,
        source: Source,
        about: Candidate | None,
    ) -> Proposals:
        """The frame's `earlier` proposals, with those of a scan, or the network's `about` one."""
        found = earlier._replace(sources=earlier.sources | source)
        if about:
            return self._by_network(frame, expected, found, about)
        return self._by_scan(frame, expected, found, source)

    def follow(
        self, frame: Image, pose: Poses, calm: Candidate, placer: Placer
    ) -> Candidate | None:
        """The `calm` candidate of an earlier frame, if it has only moved to near `pose`."""
        last, alignment, peak = placer.last, None, calm.response.peak
        if last.alignment:
            alignment = placer.aligner.align_with(frame, last.alignment.keyframe, pose)
            found = alignment.pose if alignment else None
        elif self.locator.movement.is_needed:
            return None
        else:
            found = self.locator.relocate(frame, pose, peak)
        if found is None:
            return None
        place = last.outline.around(found), found, last.outline
        return Candidate(*place, calm.view, calm.response, Source.CALM, alignment=alignment)

    def at_modes(self, frame: Image, expected: Expectation) -> Proposals:
        """The filter's best places where the particles expect the target."""
        p, prediction, found = self._parameters, expected.prediction, Proposals()
        modes, last = prediction.modes, expected.last
        places = [mode.pose for mode in modes.in_view[:2] if mode.weight > p.follow_above]
        in_view = len(places)
        if not places or (modes.unseen.weight > 0.5 and prediction.waited % 2):
            unseen = prediction.drawn if prediction.waited > 1 else modes.unseen.pose
            places.append(expected.reshaped(unseen))
        for number, pose in enumerate(places):
            if all(_sizes_apart(pose, each.pose) > 0.5 for each in found.candidates):
                pose, is_first = expected.bounds.clamp(pose), not found.candidates
                located = self.locator.locate(
                    frame, pose, expected.usual_peak, p.shift_cost, is_first
                )
                if is_first and expected.can_turn and prediction.waited < p.search_every:
                    located = self._turned(frame, located, pose, expected.usual_peak)
                found = self._with(found, located, last.outline, Source.FILTER)
                # A peak on a rival, or far off, may be a look-alike's, so offer a near one too.
                shift = _sizes_apart(located.pose, pose)
                is_taken = shift > GATE and cover(located.pose, prediction.others) > p.ask_cover
                if is_taken or (shift > 1 and number < in_view):
                    cost = PINNED_COST / 4 if is_taken else p.near_cost
                    located = self.locator.locate(frame, pose, expected.usual_peak, cost)
                    found = self._with(found, located, last.outline, Source.FILTER)
        is_missed = found.candidates[0].response.peak < p.weak_peak * expected.usual_peak
        if is_missed and not prediction.waited and _sizes_apart(last.pose, places[0]) > 1:
            located = self.locator.locate(frame, last.pose, expected.usual_peak, p.shift_cost)
            found = self._with(found, located, last.outline, Source.FILTER)  # it may have stopped
        return found

    def _turned(self, frame: Image, upright: Located, pose: Poses, usual_peak: float) -> Located:
        """While the peak is weak, turn the filter step by step in the way that raises it."""
        p, best = self._parameters, upright
        ways: tuple[int, ...] = (-1, 1)
        while best.response.peak < p.weak_peak * usual_peak:
            poses = [np.append(pose[:ANGLE], best.pose[ANGLE] + way * p.turn_step) for way in ways]
            tried = [self.locator.locate(frame, each, usual_peak, p.shift_cost) for each in poses]
            turned = max(tried, key=lambda each: each.response.peak)
            is_better = turned.response.peak > p.turn_gain * best.response.peak
            if not is_better or turned.response.first_core < max(
                best.response.first_core, p.turn_likeness
            ):
                break
            ways = (1 if turned.pose[ANGLE] > best.pose[ANGLE] else -1,)
            best = turned._replace(moved=upright.moved)
        return best

    def _by_scan(
        self, frame: Image, expected: Expectation, found: Proposals, source: Source
    ) -> Proposals:
        p, prediction, usual_peak = self._parameters, expected.prediction, expected.usual_peak
        modes = prediction.modes
        place = expected.bounds.clamp(expected.reshaped(modes.strongest.pose))
        if source is Source.FAR_SCAN:
            band = prediction.picture[-1] if modes.gone.weight > 0.5 else 1.0
            place = self.search.next_place(frame, place, self.locator.colours, band, found.scanned)
        found = found._replace(scanned=(*found.scanned, place))
        known = [each.box for each in found.candidates] + [each.box for each in found.detections]
        peaks = [
            (pose, peak / usual_peak)
            for pose, peak in self.locator.scan(frame, place, usual_peak)
            if peak > p.least_peak * usual_peak
            and all(overlap(box_of(pose), box) < p.same_object for box in known)
        ]
        if not peaks:
            return found
        poses = np.array([pose for pose, _ in peaks])
        odds = [each.odds for each in priors(prediction.particles, poses, prediction.picture)]
        scores = np.log(np.add(odds, 1e-9)) + p.peak_weight * np.array([peak for _, peak in peaks])
        # If the target has only just gone and two places are as likely, neither may win by default.
        is_missed = found.candidates[0].response.peak < p.weak_peak * usual_peak
        count = MOST_AT_ONCE if is_missed and prediction.waited < 2 else 1
        for index in np.argsort(-scores)[:count]:
            if scores[index] > scores.max() - 1:
                located = self.locator.locate(frame, poses[index], usual_peak, PINNED_COST)
                found = self._with(found, located, Outline(), source)
        return found

    def _by_network(
        self, frame: Image, expected: Expectation, found: Proposals, about: Candidate
    ) -> Proposals:
        """Ask about a candidate, and make one of the most promising thing beside it."""
        count, like = len(found.detections), about.pose
        found = self._asked(frame, found, about)
        if detection := self._promising(expected, found, found.detections[count:]):
            # Away from the middle of its view, the network's shapes are worth only half.
            change = outline_of(detection.box, like).as_change(like, shape_share=0.5)
            pose = expected.bounds.clamp(like + change)
            located = self.locator.locate(frame, pose, expected.usual_peak, PINNED_COST)
            more = self._with(found, located, Outline(), Source.NETWORK)
            if more is not found:
                return self._asked(frame, more, more.candidates[-1])
        return found

    def _asked(self, frame: Image, found: Proposals, about: Candidate) -> Proposals:
        """Each candidate gets a view of its own, as the network is surest in the middle of one."""
        encoding, seen = self.detector.detect(frame, about.box, about.pose.item(ANGLE))
        asked = about._replace(detection=seen[0], encoding=encoding)
        detections, same_box = list(found.detections), self._parameters.same_box
        for each in seen:
            if all(overlap(each.box, old.box) < same_box for old in detections):
                detections.append(each)
        return found._replace(
            candidates=tuple(asked if each is about else each for each in found.candidates),
            detections=tuple(detections),
            network_calls=found.network_calls + 1,
        )

    def _promising(
        self, expected: Expectation, found: Proposals, new: Sequence[Detection]
    ) -> Detection | None:
        """The likeliest detection that is no candidate yet, if it may be the target.

        Either the particles expect one, or it looks more like the target than any candidate.
        """
        p, prediction, gallery = self._parameters, expected.prediction, expected.gallery
        new = [
            each
            for each in new
            if each.similar > p.least_similar
            and all(overlap(each.box, known.box) < p.same_box for known in found.candidates)
        ]
        if not new:
            return None
        poses = np.array([pose_of(each.box) for each in new])
        unseen = max(prediction.modes.unseen.weight, HIDE_RATE)
        known = [each.detection for each in found.candidates if each.detection]
        best = max(gallery.resemblance(each.descriptor) for each in known)
        odds = [
            math.log(prior.odds * unseen + 1e-9)
            + min(each.score - known[0].score, 0) / 2
            + p.resemblance_weight * max(gallery.resemblance(each.descriptor) - best, 0)
            for each, prior in zip(
                new, priors(prediction.particles, poses, prediction.picture), strict=True
            )
        ]
        return new[odds.index(max(odds))] if max(odds) > p.least_promise_odds else None

    def _with(
        self, found: Proposals, located: Located, outline: Outline, source: Source
    ) -> Proposals:
        """With one more candidate, unless the filter has come to one that is there already."""
        new = _candidate(located, outline, source)
        if any(overlap(new.box, old.box) > self._parameters.same_box for old in found.candidates):
            return found
        return found._replace(
            candidates=(*found.candidates, new), moved=found.moved or located.moved
        )


def _candidate(located: Located, outline: Outline, source: Source) -> Candidate:
    view, pose, response, _ = located
    return Candidate(outline.around(pose), pose, outline, view, response, source)


def _sizes_apart(pose: Poses, other: Poses) -> float:
    return math.hypot(pose[X] - other[X], pose[Y] - other[Y]) / math.exp(other[LOG_SIZE])
