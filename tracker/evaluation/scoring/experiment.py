"""What an evaluation is asked to run, and what comes of it."""

from dataclasses import dataclass
from pathlib import Path

from tracker.evaluation.datasets import Problem, Sequence
from tracker.evaluation.running.trials import Trial, plan_trials
from tracker.evaluation.scoring.scored_trial import ScoredTrial
from tracker.evaluation.strips import Thumbnails
from tracker.tracking.choices import TrackerChoice


@dataclass(frozen=True)
class Experiment:
    trackers: list[TrackerChoice]
    sequences: list[Sequence]
    seeds: tuple[int, ...] = (0,)
    protocols: tuple[str, ...] = ("ope",)

    @property
    def inputs(self) -> list[Path]:
        """The files that no output may replace."""
        folders = [each.folder for each in self.trackers if each.folder]
        results = [path for folder in folders for path in folder.glob("*.txt")]
        return [*(path for each in self.sequences for path in each.inputs), *results]

    @property
    def long_term_datasets(self) -> set[str]:
        """VOT's, and those whose target leaves. GOT-10k only marks frames as unusable."""
        return {
            each.dataset
            for each in self.sequences
            if each.regions or (each.absent_frames and not each.rule.pools_frames)
        }

    def trials(self, choice: TrackerChoice) -> list[Trial]:
        """A folder of results brings its own seeds."""
        seeds = self.seeds[:1] if choice.folder else self.seeds
        planned = (plan_trials(choice, each, self.protocols, seeds) for each in self.sequences)
        return [trial for trials in planned for trial in trials]


@dataclass(frozen=True)
class Evaluation:
    """`trials` leaves out the broken sequences, for every tracker alike."""

    experiment: Experiment
    trials: list[ScoredTrial]
    problems: list[Problem]
    thumbnails: dict[Sequence, Thumbnails]
