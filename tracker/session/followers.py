"""The threads that track: one for each tracker, so that a slow one holds up no other."""

import time

import numpy as np

from tracker.errors import InputError
from tracker.pipeline import follow
from tracker.project.runs import Recipe, Run, Span
from tracker.session.frame_cache import Reader
from tracker.session.shared import NEAR_FRAMES, Bench
from tracker.session.worker import BUSY, IDLE, Worker, explained
from tracker.tracking.registry import create
from tracker.video.source import Frame

WARM_UP_FRAMES = 7


class Follower(Worker):
    """Brings one tracker's runs up to the furthest frame seen, those at the playhead first."""

    def __init__(self, tracker: str, bench: Bench) -> None:
        super().__init__(tracker, bench.say)
        self._tracker, self._bench = tracker, bench
        self._reader = Reader(bench.project.clip, bench.shelf)
        self.loading = True

    def _prepare(self) -> None:
        """Load the kernels on a made-up clip, while the person is still drawing a box."""
        try:
            image = np.random.default_rng(0).integers(256, size=(96, 96, 3), dtype=np.uint8)
            frames = (Frame(index, None, image) for index in range(WARM_UP_FRAMES))
            with self._bench.loading:
                list(follow(frames, [(create(self._tracker), (32, 32, 32, 32))]))
        finally:
            self.loading = False
            self.wake()
            self._bench.progressed()

    def _work(self) -> float | None:
        if not self.loading:
            return self._track()
        if (early := self._bench.load_from - time.monotonic()) > 0:
            return early
        self._prepare()
        return BUSY

    def _track(self) -> float | None:
        project, playhead = self._bench.project, self._bench.playhead
        urgency = {
            span.run: (not span.covers(playhead), span.run.next_frame)
            for span in project.spans(self._tracker)
            if self._is_wanted(span)
        }
        if not urgency:
            return IDLE
        _, index = min(urgency.values())
        runs = [run for run in urgency if run.next_frame == index]
        try:
            frame = self._reader.read(index)
            if frame is None and index >= (count := self._reader.source.count()):
                project.reach = min(project.reach, count - 1)
                runs = [run for run in runs if run.model is None]
        except (InputError, OSError) as error:  # the file has gone since it was opened
            self._say(str(error))
            for run in runs:
                run.failure = str(error)
            return BUSY
        for run in runs:
            self._feed(run, index, frame)
        self._bench.progressed()
        return BUSY

    def _is_wanted(self, span: Span) -> bool:
        """While playing, only what the picture needs: running ahead would mean decoding twice."""
        playhead, lead = self._bench.playhead, self._bench.lead
        if lead is None:
            return span.owes(span.goal(self._bench.project.reach))
        first, last = max(min(playhead, lead), span.first), min(max(playhead, lead), span.last)
        return first <= last and (span.owes(first) or span.owes(last))

    def _feed(self, run: Run, index: int, frame: Frame | None) -> None:
        try:
            if frame is not None:
                step = run.step(frame)
                near = abs(index - self._bench.playhead) < NEAR_FRAMES
                if near and self._bench.inspected_run(index) is run:
                    self._bench.inspections.collect(run, index)
                run.keep(step)
            elif run.model is None:
                raise InputError(f"Frame {index}, where it starts, cannot be read.")
            else:
                run.skip(index)
        except Exception as error:  # one tracker's failure must not stop the picture
            run.failure = f"{self._tracker} stopped. {explained(error)}"
            self._say(run.failure)

    def _finish(self) -> None:
        self._reader.close()


class LiveFollower(Follower):
    """Takes a camera's newest frame each time, and so skips those that it is too slow for."""

    def _track(self) -> float | None:
        shelf = self._bench.shelf
        if (newest := shelf.newest) is None:
            return IDLE
        spans = self._bench.project.spans(self._tracker)
        runs = dict.fromkeys(
            s.run for s in spans if s.covers(newest.index) and s.owes(newest.index)
        )
        for run in runs:
            index = newest.index if run.model else run.recipe.frame
            self._feed(run, index, newest if index == newest.index else shelf.get(index))
        if not runs:
            return IDLE
        self._bench.progressed()
        return BUSY


class Replayer(Worker):
    """Tracks up to the playhead again, to inspect a frame that was tracked unwatched."""

    def __init__(self, bench: Bench) -> None:
        super().__init__("inspector", bench.say)
        self._bench = bench
        self._reader = Reader(bench.project.clip, bench.shelf)
        self._run: Run | None = None

    def _work(self) -> float | None:
        wanted = self._wanted()
        if wanted is None:
            return IDLE
        recipe, goal = wanted
        run = self._run
        if run is None or run.recipe != recipe or recipe.offset_of(goal) < run.done:
            run = self._run = Run(recipe)
        index = run.next_frame
        near = abs(goal - index) < NEAR_FRAMES
        if not near and self._bench.lead is not None:
            return IDLE  # a long replay would take the picture's processor time
        if frame := self._reader.read(index):
            run.step(frame)
        if near:
            self._bench.inspections.collect(run, index)
            self._bench.progressed()
        run.skip(index)
        return BUSY

    def _wanted(self) -> tuple[Recipe, int] | None:
        """The playhead, and then the frame that playing will show next."""
        playhead = self._bench.playhead
        if run := self._bench.inspected_run(playhead):
            for frame in (playhead, playhead + run.recipe.direction):
                tracked = run.track.get(run.recipe.offset_of(frame))
                if tracked and (run.recipe, frame) not in self._bench.inspections.kept:
                    return run.recipe, frame
        return None

    def _finish(self) -> None:
        self._reader.close()
