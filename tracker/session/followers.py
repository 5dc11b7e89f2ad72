"""The threads that track: one for each tracker, so that a slow one holds up no other."""

import time

from tracker.errors import InputError
from tracker.pipeline import Engine, UnreadableFrame
from tracker.project.runs.company import Company
from tracker.project.runs.run import NO_END, Run, advance
from tracker.project.runs.spans import Span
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
        self._engine = Engine(clock=time.thread_time)  # the wall's would count other threads too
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
        urgency: dict[Run | Company, tuple[bool, int]] = {}
        wanted = [span for span in project.spans(self._tracker) if self._is_wanted(span)]
        for span in sorted(wanted, key=lambda span: not span.covers(playhead)):
            if (unit := span.run.company or span.run) not in urgency:
                urgency[unit] = not span.covers(playhead), unit.next_frame
        if not urgency:
            self.outage = None
            return IDLE
        index = min(urgency.values())[1]
        if index - (lowest := min(frame for _, frame in urgency.values())) <= CATCH_UP_FRAMES:
            index = lowest
        due = {unit: unit.due() for unit, (_, frame) in urgency.items() if frame == index}
        fps = next(iter(due.values()))[0].recipe.fps
        try:
            frame = self._reader.read(index, fps)
        except (InputError, OSError) as error:  # the footage has gone, and may come back
            if self.outage is None:
                self._say(str(error))
            self.outage = str(error)
            return RETRY_S
        self.outage = None
        if frame is None:  # past the end, where no run can start
            for run in (span.run for span in wanted):
                if run.next_frame >= index and not (run.pursuit or run.error):
                    self._feed(UnreadableFrame(run.next_frame, None), [run])
        else:
            self._feed(
                frame, [run for runs in due.values() for run in runs if run.recipe.fps == fps]
            )
        return BUSY

    def _is_wanted(self, span: Span) -> bool:
        """While playing, only what the picture needs: running ahead would mean decoding twice."""
        playhead, lead = self._shared.playhead, self._shared.lead
        if lead is None:
            return span.owes(span.goal(self._shared.project.reach))
        first = max(min(playhead, lead), span.first)
        last = min(max(playhead, lead), max(span.last, span.until))
        return first <= last and (span.owes(first) or span.owes(last))

    def _feed(self, frame: Frame | UnreadableFrame, runs: list[Run]) -> None:
        shared, starting = self._shared, any(run.pursuit is None for run in runs)
        near = abs(frame.index - shared.playhead) < NEAR_FRAMES
        inspected = shared.inspected_run(frame.index) if near else None

        def watch(run: Run) -> None:
            if run is inspected:
                shared.inspections.collect(run, frame.index)

        advance(self._engine, frame, runs, watch)
        for run in runs:
            if not run.company:
                self._holding[run] = self._holding.pop(run, None)
            if run.error:  # one tracker's failure must not stop the picture
                self._say(f"{self._tracker} stopped. {explained(run.error)}")
        for company in {run.company for run in runs if run.company}:
            company.stepped(frame.index)
        if starting:
            self._rest_idle(runs)
        shared.progressed()

    def _rest_idle(self, busy: list[Run]) -> None:
        project = self._shared.project
        spans = project.spans(self._tracker)
        unfinished = {span.run for span in spans if span.owes(span.goal(NO_END))}
        idle = [run for run in self._holding if run not in busy]
        finished = [run for run in idle if run not in unfinished]
        # Corrections that come faster than tracking leave runs begun; the shortest cost least.
        begun = sorted(unfinished.intersection(idle), key=lambda run: run.done)
        room = 2 * len(project.document.targets) + SPARE_TRACKERS
        for run in (*finished[:-SPARE_TRACKERS], *begun[:-room]):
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
        spans = self._shared.project.spans(self._tracker)
        runs = dict.fromkeys(
            s.run for s in spans if s.first <= newest.index <= s.until and s.owes(newest.index)
        )
        due: dict[int, list[Run]] = {}
        for run in runs:
            due.setdefault(newest.index if run.pursuit else run.next_frame, []).append(run)
        for index, same in due.items():
            frame = newest if index == newest.index else cache.get(index)
            self._feed(frame or UnreadableFrame(index, None), same)
        return BUSY if due else IDLE


class Replayer(Worker):
    """Tracks up to the playhead again, to inspect a frame that was tracked unwatched."""

    def __init__(self, shared: SharedState) -> None:
        super().__init__("inspector", shared.say)
        self._shared = shared
        self._reader = CachedReader(shared.project, shared.cache)
        self._original: Run | None = None
        self._run: Run | None = None

    def _work(self) -> float | None:
        wanted = self._wanted()
        if wanted is None:
            return IDLE
        (original, goal), run = wanted, self._run
        if not run or original is not self._original or run.recipe.offset_of(goal) < run.done:
            company, self._original = original.company, original
            run = company.again_from(goal).runs[original.recipe] if company else Run(original.start)
            self._run = run
        unit = run.company or run
        index = unit.next_frame
        near = abs(goal - index) < NEAR_FRAMES
        if not near and self._shared.lead is not None:
            return IDLE  # a long replay would take the picture's processor time
        if run.error or (frame := self._reader.read(index, run.recipe.fps)) is None:
            return IDLE

        def watch(each: Run) -> None:
            if near and each is run:
                self._shared.inspections.collect(run, index)
                self._shared.progressed()

        advance(Engine(), frame, unit.due(), watch)
        if run.company:
            run.company.stepped(index)
        else:
            run.forget()
        return BUSY

    def _wanted(self) -> tuple[Run, int] | None:
        """The playhead, and then the frame that playing will show next."""
        playhead = self._shared.playhead
        if run := self._shared.inspected_run(playhead):
            for frame in (playhead, run.recipe.after(playhead)):
                tracked = run.track.get(run.recipe.offset_of(frame))
                seen = key_of(run, frame) in self._shared.inspections.kept
                if tracked and run.can_repeat(frame) and not seen:
                    return run, frame
        return None

    def _finish(self) -> None:
        self._reader.close()
