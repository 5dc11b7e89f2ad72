"""Which runs go through which frame next, and taking them through it.

The runs of a group make their new rows frame by frame, all in step. After an edit most of them
have their rows already, and stay idle. One is replayed only while a run that makes new rows is
near it, and loses its own rows only if the two then come into contact.
"""

import copy
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from tracker.estimate import Box, Estimate, State
from tracker.pipeline import Engine, TrackerInstance, UnreadableFrame
from tracker.project.runs.run import Run, SuspectedSwap
from tracker.project.runs.store import ResultStore
from tracker.tracking.choices import create_with
from tracker.tracking.group.neighbours import are_near
from tracker.video.source import Frame

CHECKPOINT_EVERY = 64  # frames; older ones are thinned out
MOST_CHECKPOINTS, KEPT_TRACKERS = 12, 200  # the second is over all of them

Watch = Callable[[Run], None]
Due = tuple[int, list[Run]]  # a frame, and the runs to take through it


class Stepper:
    """One thread's way to add rows to a store."""

    def __init__(self, store: ResultStore, engine: Engine) -> None:
        self._store, self._engine = store, engine
        # Where a run that had lost its target found it, on a step that is to be taken again.
        self._found: dict[Run, Box] = {}

    def due(self, run: Run) -> Due:
        """The next step towards the next row of `run`."""
        with self._store.lock:
            group = self._group_of(run)
            owing = [each for each in group if each.owes(each.until)] or [run]
            frame = min((each.key.frame_of(each.done) for each in owing), key=run.key.row_of)
            owing = [each for each in owing if each.key.frame_of(each.done) == frame]
            boxes = [_box_before(each, frame) for each in owing if each.done]
            boxes += [self._found[each] for each in owing if each in self._found]
            return self.replay([*owing, *_near(boxes, group, frame)], frame)

    def replay(self, runs: Sequence[Run], frame: int) -> Due:
        """The next step towards taking `runs` through `frame`, with all that they depend on."""
        needed: dict[Run, tuple[int, int]] = {}  # the first and last row to go through
        asked = [(run, run.key.row_of(frame), run.key.row_of(frame)) for run in runs]
        while asked:
            run, first, last = asked.pop()
            first = run.resumable_from(first)
            known = needed.get(run, (first, last))
            rows = min(first, known[0]), max(last, known[1])
            if first > last or run.error or needed.get(run) == rows:
                continue
            first, last = needed[run] = rows
            contacts = {**run.contacts, **({run.parent.key: (0, 0)} if run.parent else {})}
            for key, (start, stop) in contacts.items():
                if start <= last and first <= stop and (other := self._store.runs.get(key)):
                    shift = key.row_of(run.key.frame)
                    asked.append((other, max(start, first) + shift, min(stop, last) + shift))
        frames = {run: run.key.frame_of(first) for run, (first, _) in needed.items()}
        frame = min(frames.values(), key=runs[0].key.row_of, default=frame)
        return frame, [run for run, own in frames.items() if own == frame]

    def advance(
        self,
        frame: Frame | UnreadableFrame,
        runs: Iterable[Run],
        watch: Watch | None = None,
    ) -> None:
        """Take `runs` through `frame`. `watch` sees each before other threads know its row."""
        store, index, runs = self._store, frame.index, list(runs)
        with store.lock:
            changes = store.changes
            for run in () if store.live else runs:
                if run.resumable_from(row := run.key.row_of(index)) != row:
                    return  # an edit has come between
                run.resume_from(row)
        heirs = {run: run.parent for run in runs if run.parent and not run.next_row}
        self._step(frame, [run for run in runs if run not in heirs], watch)
        for run, parent in heirs.items():
            self._take_over(frame, run, parent, watch)
        with store.lock:
            if store.changes != changes:
                store.validate()

    def keep_checkpoints(self, frame: int, runs: Iterable[Run]) -> None:
        """Now and then, copy the trackers that have just been through `frame`."""
        runs = [run for run in runs if run.instance and run.key.direction > 0]
        runs = [run for run in runs if run.key.frame != frame]
        if not runs or frame // runs[0].key.stride.step % CHECKPOINT_EVERY:
            return
        tracker = runs[0].key.tracker
        own = [run for run in self._store.runs.values() if run.key.tracker == tracker]
        going = sum(run.key.direction > 0 and run.key.frame <= frame <= run.until for run in own)
        room = min(KEPT_TRACKERS // max(going, 1), MOST_CHECKPOINTS)
        for run in runs if room else ():
            original, copied = run.instance, copy.deepcopy(run.instance)
            with self._store.lock:
                if copied and run.instance is original:
                    run.checkpoints[run.next_row] = copied
        with self._store.lock:
            frames = {run.key.frame_of(row) for run in own for row in run.checkpoints}
            for dropped in _least_useful(sorted(frames), frame, room):
                for run in own:
                    run.checkpoints.pop(run.key.row_of(dropped), None)

    def _group_of(self, run: Run) -> list[Run]:
        if (group := run.group) is None:
            return [run]
        return [each for each in self._store.runs.values() if each.group == group]

    def _step(self, frame: Frame | UnreadableFrame, runs: list[Run], watch: Watch | None) -> None:
        owners = {instance: run for run in runs if (instance := self._instance(run))}
        before = {run: instance.latest for instance, run in owners.items() if instance.latest}
        groups = {instance: run.group for instance, run in owners.items() if run.together}
        step = self._engine.step(frame, list(owners), groups)
        after = dict(zip(owners.values(), step.estimates, strict=True))
        with self._store.lock:
            stepped = {
                run: instance for instance, run in owners.items() if run.instance is instance
            }
            if not self._store.live:
                self._record([(owners[a], owners[b]) for a, b in step.contacts], frame.index)
            for number, first, second in step.swaps:
                run, other = owners[first], owners[second].key
                if run in stepped and run.owes(frame.index):
                    run.swaps += (SuspectedSwap(number, frame.index, other.frame, other.box),)
            again = self._found_among_idle(before, after, frame.index)
            for run, instance in stepped.items():
                if instance.error:
                    run.error = instance.error
                elif run in again:
                    run.rest()
                elif run.instance is instance:
                    if watch:
                        watch(run)
                    run.keep(frame.index, frame.time_s, after[run], instance.seconds)

    def _take_over(
        self, frame: Frame | UnreadableFrame, run: Run, parent: Run, watch: Watch | None
    ) -> None:
        """Start from the parent's tracker if that has just been through `frame`, or else afresh."""
        instance, revision = parent.instance, parent.revision
        is_ready = parent.next_frame == parent.key.after(frame.index) and not parent.error
        if not (instance and is_ready and isinstance(frame, Frame)):
            self._step(frame, [run], watch)
            return
        instance = instance.corrected(frame, run.key.box)
        with self._store.lock:
            if parent.revision is revision:
                run.instance, run.contacts = instance, {**run.contacts, parent.key: (0, 0)}
                if watch:
                    watch(run)
                run.keep(frame.index, frame.time_s, instance.outcome(True), 0.0)

    def _instance(self, run: Run) -> TrackerInstance | None:
        if instance := run.instance:
            return instance
        try:
            model = create_with(run.key.tracker, run.key.seed, run.key.settings)
        except Exception as error:
            run.error = error
            return None
        run.instance = TrackerInstance(model, run.start_box)
        return run.instance

    def _record(self, contacts: list[tuple[Run, Run]], frame: int) -> None:
        """A run that is replayed makes new rows from its first contact with one that does."""
        contacts = [*contacts, *((second, first) for first, second in contacts)]
        while touched := [b for a, b in contacts if a.owes(frame) and b.cut(b.key.row_of(frame))]:
            self._store.changes += len(touched)
        for run, other in contacts:
            if run.owes(frame):
                row = run.key.row_of(frame)
                first, _ = run.contacts.get(other.key, (row, row))
                run.contacts = {**run.contacts, other.key: (first, row)}

    def _found_among_idle(
        self, before: dict[Run, Estimate], after: dict[Run, Estimate], frame: int
    ) -> list[Run]:
        """The runs whose search has landed near one that was left out. They must try again."""
        again = []
        for run, earlier in before.items():
            found = earlier.state is not State.TRACKING and after[run].state is State.TRACKING
            if not run.owes(frame) or self._store.live:
                continue
            is_second_try = self._found.pop(run, None) is not None
            if is_second_try or not found:
                continue
            if set(_near([after[run].box], self._group_of(run), frame)) - after.keys():
                self._found[run] = after[run].box
                self._store.changes += 1
                again.append(run)
        return again


def _box_before(run: Run, frame: int) -> Box:
    key = run.key
    estimate = run.track.get(max(key.row_of(key.stride.after(frame, -key.direction)), 0))
    return estimate.box if estimate else key.box


def _near(boxes: list[Box], group: list[Run], frame: int) -> list[Run]:
    """The runs that have their rows on `frame`, and come to it near any of the `boxes`."""
    idle = [
        run
        for run in group
        if run.start_row < run.key.row_of(frame) < min(run.done, run.key.row_of(run.until) + 1)
        and run.can_replay(frame)
    ]
    if not (boxes and idle):
        return []
    near = are_near(np.array(boxes)[:, None], np.array([_box_before(run, frame) for run in idle]))
    return [idle[place] for place in np.flatnonzero(near.any(axis=0))]


def _least_useful(frames: list[int], now: int, room: int) -> list[int]:
    """The checkpoints to drop: each time, the one that leaves the least gap for its age."""
    dropped = []
    while len(frames) > max(room, 1):
        around = zip([0, *frames], frames, frames[1:], strict=False)
        _, frame, _ = min(around, key=lambda n: (n[2] - n[0]) / (abs(now - n[1]) + 1))
        frames.remove(frame)
        dropped.append(frame)
    return dropped
