"""The threads that track: one for each tracker, so that a slow one holds up no other."""

import time
from collections.abc import Hashable

from tracker.errors import InputError
from tracker.pipeline import Engine, UnreadableFrame
from tracker.project.runs.run import Run
from tracker.project.runs.segments import Segment, can_be_grouped
from tracker.project.runs.stepping import Stepper
from tracker.session.frame_cache import CachedReader
from tracker.session.shared import NEAR_FRAMES, SharedState, key_of
from tracker.session.worker import BUSY, IDLE, Worker, explained
from tracker.tracking.registry import prepare
from tracker.video.source import Frame

SPARE_TRACKERS = 4  # of finished runs, which undo or tracking backwards may take further
RETRY_S = 0.5
# A short step back makes a video keep a large batch of frames, as if it were playing backwards.
CATCH_UP_FRAMES = 16


class Follower(Worker):
    """Brings one tracker's runs up to the furthest frame seen, those at the playhead first."""

    def __init__(self, tracker: str, shared: SharedState) -> None:
        super().__init__(tracker, shared.say)
        self._tracker, self._shared = tracker, shared
        self._reader = CachedReader(shared.project, shared.cache)
        # The wall's clock would count other threads too.
        self._stepper = Stepper(shared.project.results, Engine(clock=time.thread_time))
        self._holding: dict[Run, None] = {}  # the runs that hold a tracker, the latest fed last
        self.loading = True
        self.outage: str | None = None  # why the footage cannot be read just now

    def _prepare(self) -> None:
        """Load the kernels while the person is still drawing a box."""
        try:
            with self._shared.loading:
                prepare(self._tracker)
        finally:
            self.loading = False
            self.wake()
            self._shared.progressed()

    def _work(self) -> float | None:
        if not self.loading:
            return IDLE if self._shared.suspended else self._track()
        if (early := self._shared.load_from - time.monotonic()) > 0:
            return early
        self._prepare()
        return BUSY

    def _track(self) -> float | None:
        project, playhead = self._shared.project, self._shared.playhead
        wanted = [each for each in project.segments(self._tracker) if self._is_wanted(each)]
        steps: dict[Hashable, tuple[bool, int, list[Run]]] = {}  # for each group or lone run
        for segment in sorted(wanted, key=lambda each: not each.covers(playhead)):
            if (unit := segment.run.group or segment.run) not in steps:
                steps[unit] = not segment.covers(playhead), *self._stepper.due(segment.run)
        if not steps:
            self.outage = None
            return IDLE
        _, index = min(step[:2] for step in steps.values())
        if index - (lowest := min(frame for _, frame, _ in steps.values())) <= CATCH_UP_FRAMES:
            index = lowest
        try:
            frame = self._reader.read(index)
        except (InputError, OSError) as error:  # the footage has gone, and may come back
            if self.outage is None:
                self._say(str(error))
            self.outage = str(error)
            return RETRY_S
        self.outage = None
        if frame is None:  # past the end, where no run can start
            for run in (each.run for each in wanted):
                if run.key.frame >= index and not run.done:
                    self._feed(UnreadableFrame(run.key.frame, None), [run])
        else:
            self._feed(
                frame, [run for _, at, runs in steps.values() if at == index for run in runs]
            )
        return BUSY

    def _is_wanted(self, segment: Segment) -> bool:
        """While playing, only what the picture needs: running ahead would mean decoding twice."""
        playhead, lead, run = self._shared.playhead, self._shared.lead, segment.run
        if lead is None:
            return run.owes(segment.goal(self._shared.project.reach))
        first = max(min(playhead, lead), segment.first)
        last = min(max(playhead, lead), max(segment.last, segment.until))
        return first <= last and (run.owes(first) or run.owes(last))

    def _feed(self, frame: Frame | UnreadableFrame, runs: list[Run]) -> None:
        shared, project = self._shared, self._shared.project
        near = abs(frame.index - shared.playhead) < NEAR_FRAMES
        inspected = shared.inspected_run(frame.index) if near else None

        def watch(run: Run) -> None:
            if run is inspected:
                shared.inspections.collect(run, frame.index)

        self._stepper.advance(frame, runs, watch)
        held = len(self._holding)
        for run in runs:
            self._holding[run] = self._holding.pop(run, None)
            if run.error:  # one tracker's failure must not stop the picture
                self._say(f"{self._tracker} stopped. {explained(run.error)}")
        if len(self._holding) > held:
            self._rest_idle(set(runs))
        if not project.clip.live and can_be_grouped(project.document, self._tracker):
            self._stepper.keep_checkpoints(frame.index, runs)
        shared.progressed()

    def _rest_idle(self, busy: set[Run]) -> None:
        project = self._shared.project
        current = {each.run for each in project.segments(self._tracker)}
        idle = [run for run in self._holding if run not in busy]
        finished = [run for run in idle if run in current and not run.owes(run.until)]
        # Corrections that come faster than tracking leave runs begun; the shortest cost least.
        begun = sorted(current.intersection(idle).difference(finished), key=lambda run: run.done)
        room = 2 * len(project.document.targets) + SPARE_TRACKERS
        with project.results.lock:
            for run in (*set(idle) - current, *finished[:-SPARE_TRACKERS], *begun[:-room]):
                run.rest()
                del self._holding[run]

    def _finish(self) -> None:
        self._reader.close()


class LiveFollower(Follower):
    """Takes a camera's newest frame each time, and so skips those that it is too slow for."""

    def _track(self) -> float | None:
        cache = self._shared.cache
        if (newest := cache.newest) is None:
            return IDLE
        segments, now = self._shared.project.segments(self._tracker), newest.index
        runs = dict.fromkeys(
            s.run for s in segments if s.first <= now <= s.until and s.run.owes(now)
        )
        due: dict[int, list[Run]] = {}
        for run in runs:
            due.setdefault(now if run.instance else run.next_frame, []).append(run)
        for index, same in due.items():
            frame = newest if index == now else cache.get(index)
            self._feed(frame or UnreadableFrame(index, None), same)
        return BUSY if due else IDLE


class Replayer(Worker):
    """Tracks up to the playhead again, to inspect a frame that was tracked unwatched."""

    def __init__(self, shared: SharedState) -> None:
        super().__init__("inspector", shared.say)
        self._shared = shared
        self._reader = CachedReader(shared.project, shared.cache)
        self._replay: tuple[object, Run, Stepper] | None = None  # of a revision, on a copy of it

    def _work(self) -> float | None:
        if (wanted := self._wanted()) is None:
            return IDLE
        original, goal = wanted
        if self._replay is None or self._replay[0] is not original.revision:
            store = self._shared.project.results.fork()
            run = store.runs.get(original.key, original.snapshot())
            self._replay = original.revision, run, Stepper(store, Engine())
        _, run, stepper = self._replay
        if run.owes(goal):  # the original has gone further since it was copied
            self._replay = None
            return BUSY
        index, runs = stepper.replay([run], goal)
        near = abs(goal - index) < NEAR_FRAMES
        if not near and self._shared.lead is not None:
            return IDLE  # a long replay would take the picture's processor time
        if not (runs and run.can_replay(goal)) or (frame := self._reader.read(index)) is None:
            return IDLE

        def watch(each: Run) -> None:
            if near and each is run:
                self._shared.inspections.collect(run, index)
                self._shared.progressed()

        stepper.advance(frame, runs, watch)
        return BUSY

    def _wanted(self) -> tuple[Run, int] | None:
        """The playhead, and then the frame that playing will show next."""
        playhead = self._shared.playhead
        if run := self._shared.inspected_run(playhead):
            for frame in (playhead, run.key.after(playhead)):
                tracked = run.track.get(run.key.row_of(frame))
                seen = key_of(run, frame) in self._shared.inspections.kept
                if tracked and run.can_replay(frame) and not seen:
                    return run, frame
        return None

    def _finish(self) -> None:
        self._reader.close()
