"""The thread that decides which frame is on show."""

import math
import threading
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

from tracker.session.frame_cache import Reader, Shelf
from tracker.session.shared import Bench
from tracker.session.worker import BUSY, IDLE, Worker
from tracker.video.source import Frame

FASTEST = math.inf
# Trackers get each frame this long before it is shown, so a quick baseline is there in time.
FRAMES_AHEAD = 4
RATE_OF_STILLS = 30.0
COUNTING_STRIDE = 40
LATE_S = 0.1  # when further behind the clock than this, carry on from here rather than rush


@dataclass(frozen=True, eq=False)
class Request:
    frame: int
    direction: int = 0  # 1 plays forwards, -1 backwards
    earliest: int = 0  # where playing backwards stops


class Player(Worker):
    """Plays a file. Its public methods may be called from any thread; the newest request wins.

    `offer` is told of each frame that is decoded, and `stopped` when playing comes to an end.
    """

    def __init__(
        self, bench: Bench, offer: Callable[[Frame], None], stopped: Callable[[], None]
    ) -> None:
        super().__init__("player", bench.say)
        self.frame: Frame | None = None
        self.length = 0  # as far as is known
        self.speed = 1.0
        self.looping = False
        self._bench, self._offer, self._stopped = bench, offer, stopped
        self._reader = Reader(bench.project.clip, bench.shelf)
        self._lock = threading.Lock()
        self._request = Request(0)
        self._serving: Request | None = None
        self._ahead: deque[Frame] = deque()
        self._next: int | None = None  # the frame to decode
        self._clock: tuple[float, float] | None = None  # when the last frame was due, and its time

    @property
    def direction(self) -> int:
        return self._request.direction

    @property
    def position(self) -> int:
        """The frame on show, or the one on its way."""
        return self._bench.playhead

    def play(self, direction: int = 1, earliest: int = 0) -> None:
        at_end = direction > 0 and 0 < self.length <= self.position + 1
        self._ask(0 if at_end else None, direction, earliest)

    def pause(self) -> None:
        self._ask(None)

    def seek(self, frame: int) -> None:
        self._ask(max(0, min(frame, self.length - 1) if self.length else frame))

    def _ask(self, frame: int | None, direction: int = 0, earliest: int = 0) -> None:
        with self._lock:
            self._adopt(Request(self.position if frame is None else frame, direction, earliest))
        self.wake()

    def _adopt(self, request: Request) -> None:
        self._bench.playhead = request.frame
        self._bench.lead = request.frame if request.direction else None
        self._request = request

    def _work(self) -> float | None:
        request = self._request
        if request is not self._serving:
            self._serving, self._next, self._clock = request, request.frame, None
            self._ahead.clear()
        rest = self._wait_for(self._ahead[0], request) if self._ahead else IDLE
        if rest == BUSY:
            self._show(self._ahead.popleft(), request)
        elif self._next is not None and len(self._ahead) < FRAMES_AHEAD:
            index, self._next = self._next, None
            self._decode(index, request)
        elif not self._ahead and request.direction:
            self._end(request)
        else:
            return rest
        return BUSY

    def _decode(self, index: int, request: Request) -> None:
        source = self._reader.source
        frame = self._reader.read(index)
        if frame is None and index >= source.count():
            self.length = source.count()
            if index == request.frame and self.length:  # the header claimed more than there is
                self.seek(index)
            if source.notice:
                self._say(source.notice)
            return
        self.length = max(source.count_hint or 0, self.length, index + 1)
        if self.length == index + 1:  # headers may claim too few frames, or none
            self.length += self._reader.read(index + 1) is not None
        if frame is None:
            self._say(f"Frame {index} is damaged and cannot be shown.")
        else:
            self._bench.shelf.put(frame)
            with self._lock:
                if request is self._request and request.direction:
                    self._bench.lead = index
            self._offer(frame)
            self._ahead.append(frame)
        if request.direction and index + request.direction >= request.earliest:
            self._next = index + request.direction

    def _wait_for(self, frame: Frame, request: Request) -> float | None:
        if frame.index == request.frame:
            return BUSY
        project = self._bench.project
        if not project.has_reached(frame.index, project.document.main_tracker):
            return IDLE
        return max(self._due(frame) - time.perf_counter(), BUSY)

    def _due(self, frame: Frame) -> float:
        if self._clock is None:
            return 0.0
        due, clip_time = self._clock
        return due + abs(self._clip_time(frame) - clip_time) / self.speed

    def _clip_time(self, frame: Frame) -> float:
        if frame.time_s is not None:
            return frame.time_s
        return frame.index / (self._bench.project.document.fps or RATE_OF_STILLS)

    def _show(self, frame: Frame, request: Request) -> None:
        now, due = time.perf_counter(), self._due(frame)
        self._clock = (now if now - due > LATE_S else due), self._clip_time(frame)
        with self._lock:
            if request is self._request:
                self.frame, self._bench.playhead = frame, frame.index
        self._bench.progressed()

    def _end(self, request: Request) -> None:
        with self._lock:
            if request is not self._request:
                return
            again = self.looping and request.direction > 0 and self.length > 1
            self._adopt(Request(0, 1) if again else Request(self.position))
        self._stopped()

    def _finish(self) -> None:
        self._reader.close()
        self._ahead.clear()
        self._bench.shelf.clear()


class Counter(Worker):
    """Finds the length of a file whose header does not give it, a stretch at a time."""

    def __init__(self, bench: Bench, player: Player) -> None:
        super().__init__("counter", bench.say)
        self._bench, self._player = bench, player
        self._reader = Reader(bench.project.clip, Shelf())
        self._found = 0

    def _work(self) -> float | None:
        if self._reader.source.count_hint:
            self.stop()
        elif self._reader.read(self._found + COUNTING_STRIDE):
            self._found += COUNTING_STRIDE
        else:
            self._found = self._reader.source.count()
            self.stop()
        self._player.length = max(self._player.length, self._found)
        self._bench.progressed()
        return BUSY

    def _finish(self) -> None:
        self._reader.close()
