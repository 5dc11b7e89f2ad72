"""The one cache of a project's results: runs, by the inputs that made them.

A tracker gives the same rows for the same inputs, so an edit never changes a row. It changes which
runs are needed, and how far. Runs that are tracked together also depend on each other, but only
from where they came into contact, which each records. So a run keeps its rows up to its first
contact with rows that have gone, and a target that touched nothing keeps them all.
"""

import threading
from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import accumulate, pairwise

from tracker.project.document import Document
from tracker.project.runs.run import Run, RunKey
from tracker.project.runs.segments import Segment, can_be_grouped, segments_of, with_returning

# Results that are out of use are kept for undo within these bounds. Others are tracked again.
SPARE_PLANS, SPARE_ROWS = 200, 2_000_000

Runs = dict[RunKey, Run]
Plan = frozenset[tuple[RunKey, int]]  # one tracker's runs, each with the frame that it stops on
Segments = dict[str, dict[str, list[Segment]]]  # by tracker, then by target


class ResultStore:
    """`lock` guards every change to a run. Nobody holds it while a tracker works."""

    def __init__(self, saved: Iterable[Run] = (), live: bool = False) -> None:
        """A camera's frames cannot be gone through again, so if `live` no row is ever dropped."""
        self.runs: Runs = {run.key: run for run in saved}  # those that the document needs
        self.live, self.lock = live, threading.RLock()
        self.changes = 0  # counts the times that runs were arranged or cut
        self._spare: dict[Plan, Runs] = {}  # the most recent last

    def arrange(self, document: Document) -> Segments:
        """Give each target its segments, with every row that still holds for this document."""
        runs: Runs = {}

        def run_for(key: RunKey) -> Run:
            return runs.get(key) or runs.setdefault(key, self.runs.get(key) or Run(key))

        with self.lock:
            before = self._by_plan()
            segments = {
                tracker: segments_of(document, tracker, run_for) for tracker in document.trackers
            }
            self.runs = runs
            for tracker, by_target in segments.items():
                self._set_ends(by_target, can_be_grouped(document, tracker))
            self.validate()
            for plan in self._by_plan().keys() - before.keys():
                for key, snapshot in self._spare.get(plan, {}).items():
                    runs[key].restore(snapshot)
            self.validate()
        return segments

    def remember(self) -> None:
        """Keep the present results, in case an edit that is about to be made is undone."""
        with self.lock:
            for plan, runs in self._by_plan().items():
                self._spare.pop(plan, None)
                self._spare[plan] = {run.key: run.snapshot() for run in runs}
        recent = list(reversed(self._spare.items()))[:SPARE_PLANS]
        rows = accumulate(sum(run.done for run in runs.values()) for _, runs in recent)
        kept = [entry for entry, total in zip(recent, rows, strict=True) if total <= SPARE_ROWS]
        self._spare = dict(reversed(kept))

    def snapshots(self) -> list[Run]:
        """The runs at one moment, for a thread that saves them."""
        with self.lock:
            self.validate()
            return [run.snapshot() for run in self.runs.values()]

    def fork(self) -> "ResultStore":
        """A copy in which frames can be replayed while this one goes on."""
        with self.lock:
            copies = {run.key: run.snapshot() for run in self.runs.values()}
            for key, run in self.runs.items():
                copies[key].checkpoints = dict(run.checkpoints)
                copies[key].parent = run.parent and copies[run.parent.key]
        return ResultStore(copies.values())

    def validate(self) -> None:
        """Cut every run where it depends on rows that are no longer there. Hold the lock."""
        self.changes += 1
        runs = [] if self.live else [run for run in self.runs.values() if run.contacts]
        while [run for run in runs if run.cut(self._valid_rows(run))]:
            runs.reverse()  # a chain is then followed in one pass, whichever way it runs

    def _valid_rows(self, run: Run) -> int:
        valid = run.done
        for key, (first, last) in run.contacts.items():
            other = self.runs.get(key)
            if other is None or other.group != run.group:
                valid = min(valid, first)
                continue
            stop = run.key.row_of(key.frame_of(min(other.done, key.row_of(other.until) + 1)))
            if last >= stop:
                valid = min(valid, max(first, stop))
        return valid

    def _set_ends(self, by_target: Mapping[str, list[Segment]], groupable: bool) -> None:
        """Tell one tracker's runs where to stop, and which others they go with.

        Forward runs go together. Backward ones do only if they start and stop on the same frames,
        or each frame of tracking backwards in the window would start the others over.
        """
        ends: dict[Run, int] = {}
        for segment in (each for own in by_target.values() for each in with_returning(own)):
            run = segment.run  # targets with the same box share one
            ends[run] = max(ends.get(run, segment.until), segment.until, key=run.key.row_of)
        backward = Counter(
            (run.key.frame, end) for run, end in ends.items() if run.key.direction < 0
        )
        forward = len(by_target) > 1 or any(run.key.resumes for run in ends)
        for run, end in ends.items():
            key, group, earlier_end = run.key, run.group, run.until
            run.until = end
            run.together = groupable and (
                forward if key.direction > 0 else backward[key.frame, end] > 1
            )
            # Rows that were made apart from the group may have missed a contact.
            if run.together and not self.live:
                if key.direction < 0 and run.group != group:
                    run.cut(0)
                elif key.row_of(end) > key.row_of(earlier_end):
                    run.cut(key.row_of(earlier_end) + 1)
        for own in by_target.values():
            for before, after in pairwise(each.run for each in own if each.run.key.direction > 0):
                after.parent = before if after.key.resumes else None

    def _by_plan(self) -> dict[Plan, list[Run]]:
        by_tracker: dict[str, list[Run]] = {}
        for run in self.runs.values():
            by_tracker.setdefault(run.key.tracker, []).append(run)
        return {frozenset((r.key, r.until) for r in runs): runs for runs in by_tracker.values()}
