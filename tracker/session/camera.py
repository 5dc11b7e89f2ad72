"""Showing a camera."""

import time
from collections.abc import Iterator

from tracker.errors import InputError
from tracker.session.player import RATE_OF_STILLS, Player
from tracker.session.recorder import Recorder
from tracker.session.worker import BUSY, IDLE
from tracker.video.source import Frame

GRACE_S = 0.015  # how long a frame waits for a baseline that has been keeping up


class LivePlayer(Player):
    """Shows each frame of a camera once the main tracker has seen it. It cannot seek."""

    recorder: Recorder | None = None
    _frames: Iterator[Frame] | None = None
    _interval_s = 0.0  # between frames, as measured: cameras slow down in poor light
    _grace_ends = 0.0

    @property
    def fps(self) -> float:
        return 1 / self._interval_s if self._interval_s > 0 else RATE_OF_STILLS

    def play(self, direction: int = 1, earliest: int = 0) -> None:
        if self._stopping:
            raise InputError("The camera has stopped; open it again from the File menu.")
        self._ask(None, 1)

    def seek(self, frame: int) -> None:
        pass

    def take_recorder(self) -> Recorder | None:
        """Stop handing frames to the recorder, and return it to be finished."""
        with self._lock:
            recorder, self.recorder = self.recorder, None
        return recorder

    def _work(self) -> float | None:
        request = self._request
        if self.frame and not request.direction:
            return IDLE
        if not self._ahead:
            self._capture()
            return BUSY
        frame, project = self._ahead[0], self._shared.project
        main, *baselines = project.document.trackers
        # Its first frame may wait for kernels to load, which must not freeze a live picture.
        starting = any(s.covers(frame.index) and s.run.done < 2 for s in project.segments(main))
        if not (starting or project.has_reached(frame.index, main)):
            return IDLE
        self._grace_ends = self._grace_ends or time.perf_counter() + GRACE_S
        nearly = (name for name in baselines if project.has_reached(frame.index - 1, name))
        rest = self._grace_ends - time.perf_counter()
        if rest > 0 and not all(project.has_reached(frame.index, n) for n in (main, *nearly)):
            return rest
        self._show(self._ahead.popleft(), request)
        return BUSY

    def _capture(self) -> None:
        frame = None
        try:
            self._frames = self._frames or self._reader.source.frames()
            frame = next(self._frames, None)
        finally:
            if frame is None:  # unplugged, or the end of a stream
                self.stop()
                self.pause()
                self._stopped()
        if frame is None:
            return
        if self.frame and frame.time_s and (gap := frame.time_s - (self.frame.time_s or 0)) < 1:
            self._interval_s += (gap - self._interval_s) / min(frame.index, 30)
        with self._lock:
            if self.recorder:
                self.recorder.add(frame)
        self.frames_known, self._grace_ends = frame.index + 1, 0.0
        self._shared.cache.put(frame)
        self._offer(frame.index)
        self._ahead.append(frame)
