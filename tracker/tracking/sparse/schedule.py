"""Which costly stages run on this frame.

A calm frame only moves the last candidate. On any other, the correlation filter proposes. The
network is asked when the target's look has changed, a rival is close, or the posterior is unsure.
Scans run while it stays unsure, and now and then to find rivals. An allowance, counted in calls of
the network, bounds the mean time of a long doubt.
"""

from typing import NamedTuple

from tracker.boxes import overlap
from tracker.estimate import Box
from tracker.tracking.particles import LOG_SIZE
from tracker.tracking.sparse.hypotheses import motion
from tracker.tracking.sparse.hypotheses.likelihood import Posterior, Weighed
from tracker.tracking.sparse.hypotheses.prediction import Prediction
from tracker.tracking.sparse.parameters import SLOW_TREND, Parameters
from tracker.tracking.sparse.proposals.candidate import Candidate, Source

SCANS = Source.NEAR_SCAN, Source.FAR_SCAN


class Request(NamedTuple):
    source: Source
    about: Candidate | None = None  # for the network


class Schedule:
    def __init__(self, parameters: Parameters) -> None:
        self._parameters, self._allowance = parameters, parameters.most_allowance
        self._change = parameters.ask_after_change  # in the target's look, since the network ran
        self._frames = self._surveys = self._next_survey = self._carried = 0
        self._survey_gap = 1
        self._calm: Posterior | None = None

    def calm(self, prediction: Prediction) -> Posterior | None:
        """The last posterior that was weighed, if this frame may do without one of its own."""
        p = self._parameters
        is_due = self._carried >= p.most_carried or self._change >= p.ask_after_change
        is_turning = abs(prediction.modes.strongest.state[motion.SPIN]) > SLOW_TREND
        if is_due or is_turning or prediction.scene.is_cut or self._is_rival_near(prediction):
            return None
        return self._calm

    def _is_rival_near(self, prediction: Prediction) -> bool:
        """Whether a rival is in the network's view. Its velocity must be known before they meet."""
        if not len(prediction.others):
            return False
        view = prediction.modes.strongest.state.copy()
        view[LOG_SIZE] += self._parameters.rival_reach
        return motion.cover(view, prediction.others) > self._parameters.ask_cover / 4

    def interrupt(self) -> None:
        self._calm = None

    def next(self, prediction: Prediction, posterior: Posterior) -> Request | None:
        """What else to try, given all that has been found on this frame."""
        p, proposals = self._parameters, posterior.proposals
        if proposals.network_calls >= p.most_network_calls:
            return None
        for each in posterior.weighed:
            if not each.candidate.detection and self._is_worth_asking(prediction, posterior, each):
                return Request(Source.NETWORK, each.candidate)
        waited, scene = prediction.waited, prediction.scene
        if posterior.confidence > 0.5:
            is_due = self._frames >= self._next_survey and not proposals.scanned
            return Request(SCANS[self._surveys % 2]) if is_due else None
        # When the target has only just gone, or its cover has, every kind of search is worth it.
        if waited < 2 or (scene.still_for > 1 and 0 < scene.stirred_for <= p.search_every):
            return next((Request(each) for each in SCANS if each not in proposals.sources), None)
        if (self._allowance > 0 or waited % p.search_every == 2) and not proposals.scanned:
            return Request(SCANS[self._frames % 4 > 0])
        return None

    def _is_worth_asking(self, prediction: Prediction, posterior: Posterior, it: Weighed) -> bool:
        p, confidence, waited = self._parameters, posterior.confidence, prediction.waited
        is_plausible = it.presence_odds > p.ask_above * posterior.total
        if it.candidate.source in SCANS:  # a survey is made to see what the network says
            return is_plausible or confidence > 0.5
        if it is not posterior.best:
            return is_plausible
        if waited:
            return is_plausible or waited % p.search_every == 1
        is_contested = it.cover > p.ask_cover or len(posterior.weighed) > 1
        is_contested = is_contested or (self._frames % 2 == 0 and self._is_rival_near(prediction))
        return is_contested or confidence < p.sure_above or self._change >= p.ask_after_change

    def update(self, posterior: Posterior, box: Box, met: bool, drift_chance: float) -> None:
        """`box` is the one that is reported. `met` says that a rival was seen."""
        p, proposals, codes = self._parameters, posterior.proposals, posterior.best.codes
        self._frames += 1
        self._carried = self._carried + 1 if posterior.is_carried else 0
        if not self._carried:
            confidence = posterior.confidence * (1 - drift_chance)
            is_sure = self._frames >= p.settle_for and confidence > p.sure_above
            self._calm = posterior if is_sure and codes.by_all.fit > p.calm_fit else None
        spent = proposals.network_calls + len(proposals.scanned)
        self._allowance = min(max(self._allowance - spent, -1) + p.allowance, p.most_allowance)
        if detection := posterior.best.candidate.detection:
            self._change = p.disagreement_change * (1 - overlap(detection.box, box)) ** 2
        self._change += codes.by_all.residual**2
        if drift_chance > 0.5:
            self._next_survey = min(self._next_survey, self._frames + p.search_every)
        if proposals.scanned and self._frames > self._next_survey:
            self._surveys += 1
            self._survey_gap = min(2 * self._survey_gap, p.survey_gaps[not met])
            self._next_survey = self._frames + self._survey_gap
