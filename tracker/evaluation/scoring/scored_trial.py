"""One trial with its scores."""

import math
from dataclasses import dataclass, field

import numpy as np

from tracker.estimate import State
from tracker.evaluation import metrics
from tracker.evaluation.datasets.regions import Regions
from tracker.evaluation.datasets.rules import Rule
from tracker.evaluation.running.trials import Failure, Outcome, Trial
from tracker.evaluation.scoring.pixels import pixel_overlaps
from tracker.evaluation.scoring.vot import Overlaps
from tracker.evaluation.training_clips import TRAINED_TRACKER, is_training_clip
from tracker.track import STATES


@dataclass(frozen=True)
class ScoredTrial:
    """One that failed has missed every frame, and says why in `problem`."""

    trial: Trial
    scores: metrics.Scores
    other_scores: metrics.Scores  # by the other toolkit's rule, if there is one
    overlaps: Overlaps | None  # for VOT's measures
    presence: metrics.Presence = field(default_factory=metrics.Presence)
    seconds: float = 0.0  # in `update`, over `updates` frames
    updates: int = 0
    outcome: Outcome | None = None  # kept for single passes only
    problem: str = ""

    @property
    def fps(self) -> float:
        return self.updates / self.seconds if self.seconds else math.nan

    @property
    def is_trained_on(self) -> bool:
        """Whether the tracker learned from this sequence, as far as we know."""
        choice = self.trial.tracker  # a folder of its results bears its name too
        is_trained = choice.name == TRAINED_TRACKER and choice.file is None
        return is_trained and is_training_clip(self.trial.sequence)


def score_trial(trial: Trial, result: Outcome | Failure, in_pixels: bool) -> ScoredTrial:
    """`in_pixels` adds what VOT's measures need."""
    truth, sequence = trial.truth, trial.sequence

    def score(rule: Rule) -> metrics.Scores:
        if isinstance(result, Failure):
            return metrics.all_missed(metrics.score(truth, truth, rule, sequence.bounds).frames)
        return metrics.score(result.boxes, truth, rule, sequence.bounds)

    scores = score(sequence.rule)
    other = score(sequence.rule.other) if sequence.rule.other else scores
    overlaps = _overlaps(trial, result) if in_pixels else None
    if isinstance(result, Failure):
        return ScoredTrial(trial, scores, other, overlaps, problem=result.message)
    presence = metrics.Presence()
    if result.states is not None and not sequence.withheld:
        presence = metrics.Presence.of(result.states[1:] == STATES.index(State.TRACKING), truth[1:])
    updates = np.empty(0) if result.seconds is None else result.seconds[1:]
    updates = updates[np.isfinite(updates)]
    kept = Outcome(result.boxes, seconds=result.seconds) if trial.protocol == "ope" else None
    return ScoredTrial(
        trial, scores, other, overlaps, presence, float(updates.sum()), len(updates), kept
    )


def _overlaps(trial: Trial, result: Outcome | Failure) -> Overlaps:
    sequence, frames = trial.sequence, trial.frames
    truth = sequence.regions[frames] if sequence.regions else Regions.of_boxes(trial.truth)
    values, confidence = np.zeros((2, len(frames)))
    answered = np.ones(len(frames), bool)
    if isinstance(result, Outcome):
        found = result.regions or Regions.of_boxes(result.boxes)
        answered = ~found.coded
        ignored = sequence.ignored[frames] if sequence.ignored else None
        values = pixel_overlaps(found, truth, sequence.picture_size, ignored)
        confidence[:] = 0 if result.confidence is None else result.confidence
        if not result.regions:  # the toolkit keeps a code in place of the first answer
            values[0] = confidence[0] = 0
    broke_down = isinstance(result, Failure)
    return Overlaps(values, confidence, ~truth.coded, answered, ~truth.empty, broke_down)
