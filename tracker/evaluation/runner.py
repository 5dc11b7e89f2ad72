"""Carrying out an evaluation: reuse, run or read each trial, score it, and keep its boxes."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from tracker.errors import InputError
from tracker.evaluation.datasets import Problem, Sequence
from tracker.evaluation.names import as_file_name
from tracker.evaluation.running import jobs
from tracker.evaluation.running.cache import Cache
from tracker.evaluation.running.result_files import ResultFolder, details_path, write_result
from tracker.evaluation.running.trials import Failure, Outcome, Trial
from tracker.evaluation.running.versions import versions
from tracker.evaluation.running.workers import Lost, Workers
from tracker.evaluation.scoring.experiment import Evaluation, Experiment
from tracker.evaluation.scoring.scored_trial import ScoredTrial, score_trial
from tracker.evaluation.strips import Thumbnails, make_thumbnails, thumbnail_count
from tracker.files import check_outputs, set_aside


class Runner:
    """Finds out what is left to do when it is made; `finish` does it."""

    def __init__(self, experiment: Experiment, folder: Path, fresh: bool = False) -> None:
        self._experiment, self._folder = experiment, folder
        self._scored: list[ScoredTrial] = []
        self._broken: dict[Sequence, str] = {}
        self._long_term = experiment.long_term_datasets
        self._cache = Cache(folder / "cache")
        trials = [
            trial
            for each in experiment.trackers
            if not each.folder
            for trial in experiment.trials(each)
        ]
        paths = {self._result_path(trial) for trial in trials}
        paths |= set(map(details_path, paths))
        for parent in {path.parent for path in paths}:
            parent.mkdir(parents=True, exist_ok=True)
        check_outputs(paths, experiment.inputs)

        # Trials share a key where a tracker ignores its seed, or two protocols share a start.
        alike: dict[str, list[Trial]] = {}
        for trial in trials:
            alike.setdefault(self._cache.key(trial), []).append(trial)
        self._pending: list[tuple[str, list[Trial]]] = []
        for key, group in alike.items():
            if not fresh and (outcome := self._cache.get(key)):
                self._take(group, outcome)
            else:
                self._pending.append((key, group))
        # Longest first, so that no worker is left alone with a long one at the end.
        self._pending.sort(key=lambda entry: -len(entry[1][0].truth))
        self.reused = len(alike) - len(self._pending)
        self.frames_to_track = sum(len(group[0].truth) for _, group in self._pending)

    def finish(
        self,
        workers: Workers,
        advance: Callable[[int], object] = lambda frames: None,
        earlier: list[Problem] | None = None,
    ) -> Evaluation:
        """`advance` is told of tracked frames. `earlier` are the sequences that did not load."""
        thumbnails = dict(self._work(workers, advance))
        for choice in self._experiment.trackers:
            if choice.folder:
                trials = self._experiment.trials(choice)
                for trial, result in ResultFolder(choice.folder).read(trials):
                    self._take([trial], result)
        scored = self._in_order([r for r in self._scored if r.trial.sequence not in self._broken])
        broken = [Problem(each.dataset, each.name, why) for each, why in self._broken.items()]
        failed = dict.fromkeys(_problem(each) for each in scored if each.problem)
        problems = [*(earlier or ()), *broken, *failed]
        return Evaluation(self._experiment, scored, problems, thumbnails)

    def _work(
        self, workers: Workers, advance: Callable[[int], object]
    ) -> Iterator[tuple[Sequence, Thumbnails]]:
        """Track what is pending. The report's pictures are short tasks, which fill the tail."""
        sequences = self._experiment.sequences
        tracking = [partial(jobs.perform, group[0], versions()) for _, group in self._pending]
        count = thumbnail_count(len(sequences))
        drawing = [partial(make_thumbnails, sequence, count) for sequence in sequences]
        finished = reported = 0

        def report(under_way: int) -> None:
            nonlocal reported
            advance(max(finished + under_way - reported, 0))
            reported = max(finished + under_way, reported)

        for position, result in workers.run([*tracking, *drawing], report):
            if position >= len(tracking):
                if isinstance(result, Thumbnails):
                    yield sequences[position - len(tracking)], result
                continue
            key, group = self._pending[position]
            if isinstance(result, Outcome):
                self._cache.put(key, result)
            self._take(group, Failure(result.message) if isinstance(result, Lost) else result)
            finished += len(group[0].truth)

    def _take(self, trials: list[Trial], result: Outcome | Failure) -> None:
        for trial in trials:
            if isinstance(result, Failure) and result.of_sequence:
                self._broken[trial.sequence] = result.message
            else:
                self._score(trial, result)
            if trial.tracker.folder:
                continue
            path = self._result_path(trial)
            if isinstance(result, Outcome):
                write_result(path, trial, result)
            else:
                set_aside(path, details_path(path))

    def _score(self, trial: Trial, result: Outcome | Failure) -> None:
        long_term = trial.protocol == "ope" and trial.sequence.dataset in self._long_term
        try:
            scored = score_trial(trial, result, long_term or trial.protocol == "multistart")
        except (InputError, OSError) as error:  # from reading the picture's size
            self._broken[trial.sequence] = str(error)
        else:
            self._scored.append(scored)

    def _result_path(self, trial: Trial) -> Path:
        return self._folder / "results" / as_file_name(trial.tracker.label) / trial.file_name

    def _in_order(self, scored: list[ScoredTrial]) -> list[ScoredTrial]:
        experiment = self._experiment
        items = *experiment.trackers, *experiment.sequences, *experiment.protocols
        ranks = {item: rank for rank, item in enumerate(items)}

        def order(each: ScoredTrial) -> tuple[object, ...]:
            trial = each.trial
            named = trial.tracker, trial.protocol, trial.sequence
            return *(ranks[item] for item in named), trial.start, trial.shift, trial.repeat

        return sorted(scored, key=order)


def _problem(scored: ScoredTrial) -> Problem:
    sequence = scored.trial.sequence
    return Problem(sequence.dataset, sequence.name, scored.problem, scored.trial.tracker.label)
