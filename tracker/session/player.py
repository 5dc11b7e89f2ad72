"""The thread that decides which frame is on show."""

import math
import threading
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

from tracker.errors import InputError
from tracker.project.document.stride import Stride
from tracker.session.frame_cache import CachedReader, FrameCache
from tracker.session.shared import SharedState
from tracker.session.worker import BUSY, IDLE, Worker
from tracker.video.source import RATE_OF_STILLS, Frame

FASTEST = math.inf
# Trackers get each frame this long before it is shown, so a quick baseline is there in time.
FRAMES_AHEAD = 4
COUNTING_STRIDE = 40
COUNTING_WAIT_S = 0.1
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
        self, shared: SharedState, offer: Callable[[int], None], stopped: Callable[[], None]
    ) -> None:
        super().__init__("player", shared.say)
        self.frame: Frame | None = None
        self.frames_known = 0  # from the header, or else as far as the clip has been read
        self.has_count: bool | None = None  # in its header; not known before the first frame
        self.speed = 1.0
        self.looping = False
        self._shared, self._offer, self._stopped = shared, offer, stopped
        self._reader = CachedReader(shared.project, shared.cache, shared.project.connection)
        self._lock = threading.Lock()
        self._request = Request(0)
        self._serving: Request | None = None
        self._ahead: deque[Frame] = deque()
        self._next: int | None = None  # the frame to decode
        self._clock: tuple[float, float] | None = None  # when the last frame was due, and its time

    @property
    def length(self) -> int:
        """As far as is known."""
        return self._shared.project.frame_count or self.frames_known

    @property
    def direction(self) -> int:
        return self._request.direction

    @property
    def position(self) -> int:
        """The frame on show, or the one on its way."""
        return self._shared.playhead

    def play(self, direction: int = 1, earliest: int = 0) -> None:
        at_end = direction > 0 and 0 < self.length <= self._stride.after(self.position)
        self._ask(self._stride.remainder if at_end else None, direction, earliest)

    def pause(self) -> None:
        self._ask(None)

    def seek(self, frame: int) -> None:
        self._ask(max(0, min(frame, self.length - 1) if self.length else frame))

    def _ask(self, frame: int | None, direction: int = 0, earliest: int = 0) -> None:
        with self._lock:
            self._adopt(Request(self.position if frame is None else frame, direction, earliest))
        self.wake()

    def _adopt(self, request: Request) -> None:
        self._shared.playhead = request.frame
        self._shared.lead = request.frame if request.direction else None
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
            try:
                self._decode(index, request)
            except InputError as error:  # the footage has gone; what is decoded is still shown
                self._say(str(error))
        elif not self._ahead and request.direction:
            self._end(request)
        else:
            return rest
        return BUSY

    def _decode(self, index: int, request: Request) -> None:
        frame, source = self._reader.read(index), self._reader.source
        if frame is None:
            if index == request.frame and self.length:  # the header claimed more than there is
                self.seek(index)
            if faults := " ".join(source.faults()):
                self._say(faults)
            return
        self.has_count = bool(source.count_hint)
        self.frames_known = max(source.count_hint or 0, self.frames_known, index + 1)
        if self.length == index + 1:  # headers may claim too few frames, or none
            self.frames_known += self._reader.read(index + 1) is not None
        if not isinstance(frame, Frame):
            self._say(f"Frame {index} is damaged and cannot be shown.")
            self._offer(index)
        else:
            self._shared.cache.put(frame)
            with self._lock:
                if request is self._request and request.direction:
                    self._shared.lead = index
            self._offer(index)
            self._ahead.append(frame)
        following = self._stride.after(index, request.direction)
        if request.direction and following >= request.earliest:
            self._next = following

    def _wait_for(self, frame: Frame, request: Request) -> float | None:
        if frame.index == request.frame:
            return BUSY
        project = self._shared.project
        if not project.has_reached(frame.index, project.document.main_tracker):
            return IDLE
        return max(self._due(frame) - time.perf_counter(), BUSY)

    def _due(self, frame: Frame) -> float:
        if self._clock is None:
            return 0.0
        due, clip_time = self._clock
        return due + abs(self._clip_time(frame) - clip_time) / self.speed

    def _clip_time(self, frame: Frame) -> float:
        """A video plays at its own pace, whatever the rate of filming."""
        if frame.time_s is None:
            return frame.index / (self._shared.project.fps or RATE_OF_STILLS)
        return frame.time_s * self._reader.source.slowdown

    @property
    def _stride(self) -> Stride:
        return self._shared.project.document.stride

    def _show(self, frame: Frame, request: Request) -> None:
        now, due = time.perf_counter(), self._due(frame)
        self._clock = (now if now - due > LATE_S else due), self._clip_time(frame)
        with self._lock:
            if request is self._request:
                self.frame, self._shared.playhead = frame, frame.index
        self._shared.progressed()

    def _end(self, request: Request) -> None:
        with self._lock:
            if request is not self._request:
                return
            again = self.looping and request.direction > 0 and self.length > 1
            self._adopt(Request(self._stride.remainder, 1) if again else Request(self.position))
        self._stopped()

    def _finish(self) -> None:
        self._reader.close()
        self._ahead.clear()
        self._shared.cache.clear()


class Counter(Worker):
    """Finds the length of a file whose header does not give it, a stretch at a time."""

    def __init__(self, shared: SharedState, player: Player) -> None:
        super().__init__("counter", shared.say)
        self._shared, self._player = shared, player
        self._reader = CachedReader(shared.project, FrameCache())
        self._found = 0

    def _work(self) -> float | None:
        ahead = self._found + COUNTING_STRIDE
        if self._player.has_count is None:  # a decoder of its own takes 150 MB at 4K
            return COUNTING_WAIT_S
        if self._player.has_count or not self._reader.read(ahead):
            self.stop()
        else:
            self._found = ahead
            self._player.frames_known = max(self._player.frames_known, ahead)
        self._shared.progressed()
        return BUSY

    def _finish(self) -> None:
        self._reader.close()
