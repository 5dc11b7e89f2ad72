"""Which costly stages run on this frame.

The correlation filter always does. The network runs when the target's look has changed, a rival
is close, or the posterior is unsure. Scans run while it stays unsure, and now and then to find
rivals. An allowance, counted in calls of the network, bounds the mean time of a long doubt.
"""

from tracker.tracking.sparse.hypotheses.likelihood import Posterior
from tracker.tracking.sparse.hypotheses.prediction import Prediction
from tracker.tracking.sparse.parameters import Parameters
from tracker.tracking.sparse.proposals.candidate import Source

NOTHING = Source(0)
FILTER_AND_NETWORK = Source.FILTER | Source.NETWORK
NEAR, FAR = Source.NEAR_SCAN | Source.NETWORK, Source.FAR_SCAN | Source.NETWORK


class Schedule:
    def __init__(self, parameters: Parameters) -> None:
        self._parameters, self._allowance = parameters, parameters.most_allowance
        self._change = parameters.ask_after_change  # in the target's look, since the network ran
        self._frames = self._surveys = self._next_survey = 0
        self._survey_gap, self._was_calm = 1, False

    def first(self, prediction: Prediction) -> Source:
        is_due = self._change >= self._parameters.ask_after_change and not prediction.waited
        return FILTER_AND_NETWORK if is_due else Source.FILTER

    def next(self, prediction: Prediction, posterior: Posterior) -> Source:
        """What else to try, given all that has been found on this frame."""
        p, used, confidence = self._parameters, posterior.proposals.sources, posterior.confidence
        waited, scene = prediction.waited, prediction.scene
        is_turn = self._allowance > 0 or waited % p.search_every == 1
        if Source.NETWORK not in used and self._needs_network(prediction, posterior):
            return Source.NETWORK
        if posterior.proposals.network_calls >= p.most_network_calls:
            return NOTHING
        if confidence > p.search_below:
            is_due = self._frames >= self._next_survey and not posterior.proposals.scanned
            return (FAR if self._surveys % 2 else NEAR) if is_due else NOTHING
        # When the target has only just gone, or its cover has, every kind of search is worth it.
        if waited < 2 or (scene.still_for > 1 and 0 < scene.stirred_for <= p.search_every):
            return next(
                (each for each in (NEAR, FAR) if each not in used | Source.NETWORK), NOTHING
            )
        if is_turn and not posterior.proposals.scanned:
            return FAR if self._frames % p.search_every else NEAR
        return NOTHING

    def _needs_network(self, prediction: Prediction, posterior: Posterior) -> bool:
        p, best, confidence = self._parameters, posterior.best, posterior.confidence
        if prediction.waited:
            return confidence > p.follow_above or prediction.waited % p.search_every == 1
        is_contested = best.cover > p.ask_cover or len(posterior.weighed) > 1
        return is_contested or confidence < p.ask_below or best.codes.by_all.fit < p.ask_fit

    def is_calm(self, posterior: Posterior) -> bool:
        """While the look holds, every other frame needs no refining and teaches nothing."""
        best = posterior.best
        is_familiar = best.codes.by_all.fit > self._parameters.calm_fit
        return is_familiar and not (best.candidate.detection or self._was_calm)

    def update(self, posterior: Posterior, disagreement: float, is_rigid: bool, met: bool) -> None:
        """`disagreement` is 1 − IoU of the network's box and ours. `met` says a rival was new."""
        p, proposals, codes = self._parameters, posterior.proposals, posterior.best.codes
        self._frames, self._was_calm = self._frames + 1, self.is_calm(posterior)
        spent = proposals.network_calls + p.scan_cost * len(proposals.scanned)
        self._allowance = min(max(self._allowance - spent, -1) + p.allowance, p.most_allowance)
        if posterior.best.candidate.detection:
            self._change = p.disagreement_change * disagreement**2
        change = codes.by_all.residual**2 + p.rival_change * codes.rival_share + p.least_change
        self._change += change * (p.rigid_change if is_rigid else 1)
        if proposals.scanned and self._frames > self._next_survey:
            self._surveys += 1
            self._survey_gap = min(2 * self._survey_gap, p.survey_gaps[not met])
            self._next_survey = self._frames + self._survey_gap
