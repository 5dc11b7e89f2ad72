"""Carrying out an evaluation: reuse, run or read each run, score it, and keep its boxes."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np

from tracker.evaluation import metrics
from tracker.evaluation.datasets import Problem, Sequence
from tracker.evaluation.report.strips import Thumbnails, make_thumbnails, thumbnail_count
from tracker.evaluation.running import jobs
from tracker.evaluation.running.cache import Cache
from tracker.evaluation.running.contenders import Contender
from tracker.evaluation.running.result_files import ResultFolder, write_boxes
from tracker.evaluation.running.runs import Failure, Outcome, Run, plan_runs
from tracker.evaluation.running.versions import versions
from tracker.evaluation.running.workers import Lost, Workers
from tracker.files import check_outputs


@dataclass(frozen=True)
class Plan:
    contenders: list[Contender]
    sequences: list[Sequence]
    seeds: tuple[int, ...] = (0,)
    protocols: tuple[str, ...] = ("ope",)

    @property
    def inputs(self) -> list[Path]:
        """The files that no output may replace."""
        folders = [each.folder for each in self.contenders if each.folder]
        results = [path for folder in folders for path in folder.glob("*.txt")]
        return [*(path for each in self.sequences for path in each.inputs), *results]

    def runs(self, contender: Contender) -> list[Run]:
        """A folder of results brings its own seeds."""
        seeds = self.seeds[:1] if contender.folder else self.seeds
        planned = (plan_runs(contender, each, self.protocols, seeds) for each in self.sequences)
        return [run for runs in planned for run in runs]


@dataclass(frozen=True)
class Record:
    """A scored run. One that failed has missed every frame, and says why in `problem`."""

    run: Run
    scores: metrics.Scores
    presence: metrics.Presence = field(default_factory=metrics.Presence)
    seconds: float = 0.0  # in `update`, over `updates` frames
    updates: int = 0
    outcome: Outcome | None = None  # kept for single passes only
    problem: str = ""

    @property
    def fps(self) -> float:
        return self.updates / self.seconds if self.seconds else math.nan


@dataclass(frozen=True)
class Evaluation:
    """`records` leaves out the broken sequences, for every tracker alike."""

    plan: Plan
    records: list[Record]
    problems: list[Problem]
    thumbnails: dict[Sequence, Thumbnails]


class Runner:
    """Finds out what is left to do when it is made; `finish` does it."""

    def __init__(self, plan: Plan, folder: Path, fresh: bool = False) -> None:
        self._plan, self._folder = plan, folder
        self._records: list[Record] = []
        self._broken: dict[Sequence, str] = {}
        self._cache = Cache(folder / "cache")
        runs = [run for each in plan.contenders if not each.folder for run in plan.runs(each)]
        paths = {self._result_path(run) for run in runs}
        for parent in {path.parent for path in paths}:
            parent.mkdir(parents=True, exist_ok=True)
        check_outputs(paths, plan.inputs)

        # Runs share a key where a tracker ignores its seed, or two protocols share a start.
        alike: dict[str, list[Run]] = {}
        for run in runs:
            alike.setdefault(self._cache.key(run), []).append(run)
        self._pending: list[tuple[str, list[Run]]] = []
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
        for contender in self._plan.contenders:
            if contender.folder:
                for run, result in ResultFolder(contender.folder).read(self._plan.runs(contender)):
                    self._take([run], result)
        records = self._in_order([r for r in self._records if r.run.sequence not in self._broken])
        broken = [Problem(each.dataset, each.name, why) for each, why in self._broken.items()]
        failed = dict.fromkeys(
            Problem(r.run.sequence.dataset, r.run.sequence.name, r.problem, r.run.contender.label)
            for r in records
            if r.problem
        )
        return Evaluation(self._plan, records, [*(earlier or ()), *broken, *failed], thumbnails)

    def _work(
        self, workers: Workers, advance: Callable[[int], object]
    ) -> Iterator[tuple[Sequence, Thumbnails]]:
        """Track what is pending. The report's pictures are short tasks, which fill the tail."""
        sequences = self._plan.sequences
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

    def _take(self, runs: list[Run], result: Outcome | Failure) -> None:
        for run in runs:
            if isinstance(result, Failure) and result.of_sequence:
                self._broken[run.sequence] = result.message
                continue
            self._records.append(_scored(run, result))
            if isinstance(result, Outcome) and not run.contender.folder:
                write_boxes(self._result_path(run), run, result.boxes)

    def _result_path(self, run: Run) -> Path:
        return self._folder / "results" / run.contender.label / run.file_name

    def _in_order(self, records: list[Record]) -> list[Record]:
        plan = self._plan
        ranks = {
            item: n for n, item in enumerate([*plan.contenders, *plan.sequences, *plan.protocols])
        }

        def order(record: Record) -> tuple[object, ...]:
            run = record.run
            named = run.contender, run.protocol, run.sequence
            return *(ranks[item] for item in named), run.start, run.shift, run.repeat

        return sorted(records, key=order)


def _scored(run: Run, result: Outcome | Failure) -> Record:
    truth, rule, bounds = run.truth, run.sequence.rule, run.sequence.bounds
    if isinstance(result, Failure):
        frames = metrics.score(truth, truth, rule, bounds).frames
        return Record(run, metrics.all_missed(frames), problem=result.message)
    presence = metrics.Presence()
    if result.tracking is not None and not run.sequence.withheld:
        presence = metrics.Presence.of(result.tracking[1:], truth[1:])
    updates = np.empty(0) if result.seconds is None else result.seconds[1:]
    updates = updates[np.isfinite(updates)]
    return Record(
        run,
        metrics.score(result.boxes, truth, rule, bounds),
        presence,
        float(updates.sum()),
        len(updates),
        result if run.protocol == "ope" else None,
    )
