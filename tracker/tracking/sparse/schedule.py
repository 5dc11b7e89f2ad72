"""Which costly stages run on this frame.

The correlation filter always does. The network runs when the target's look has changed, a rival
is close, or the posterior is unsure. Scans run while it stays unsure, and now and then to find
rivals. An allowance, counted in calls of the network, bounds the mean time of a long doubt.
"""

from tracker.tracking.sparse.hypotheses import motion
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
        self._survey_gap, self._carried = 1, 0
        self._calm: Posterior | None = None

    def calm(self, prediction: Prediction) -> Posterior | None:
        """The last posterior that was weighed, if this frame may do without one of its own."""
        p, others = self._parameters, prediction.others
        is_due = self._carried >= p.most_carried or self._change >= p.ask_after_change
        if is_due or (len(others) and motion.cover(prediction.modes.strongest.state, others)):
            return None
        return self._calm

    def interrupt(self) -> None:
        self._calm = None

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

    def update(self, posterior: Posterior, disagreement: float, is_rigid: bool, met: bool) -> None:
        """`disagreement` is 1 − IoU of the network's box and ours. `met` says a rival was new."""
        p, proposals, codes = self._parameters, posterior.proposals, posterior.best.codes
        self._frames += 1
        self._carried = self._carried + 1 if posterior.is_carried else 0
        is_young = self._frames < p.settle_for
        if is_young or posterior.confidence <= p.sure_above or codes.by_all.fit <= p.calm_fit:
            self._calm = None
        elif not posterior.is_carried:
            self._calm = posterior
        spent = proposals.network_calls + p.scan_cost * len(proposals.scanned)
        self._allowance = min(max(self._allowance - spent, -1) + p.allowance, p.most_allowance)
        if posterior.best.candidate.detection:
            self._change = p.disagreement_change * disagreement**2
        change = codes.by_all.residual**2 + p.rival_change * codes.rival_share + p.least_change
        self._change += change * (p.rigid_change if is_rigid else p.carried_change if self._carried else 1)
        if proposals.scanned and self._frames > self._next_survey:
            self._surveys += 1
            self._survey_gap = min(2 * self._survey_gap, p.survey_gaps[not met])
            self._next_survey = self._frames + self._survey_gap
