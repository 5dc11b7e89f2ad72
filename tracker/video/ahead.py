"""Decoding the next frames while the tracker works on this one."""

import threading
from collections import deque
from collections.abc import Generator, Iterable

from tracker.video.source import Frame

AHEAD_BYTES = 48 * 1024 * 1024
_AHEAD_FRAMES = 32


def read_ahead(frames: Iterable[Frame]) -> Generator[Frame, None, None]:
    """The same frames, and the same error if there is one, read by a thread with bounded memory.

    Close the generator before the source. A live source needs none: waiting frames would be stale.
    """
    waiting: deque[Frame | BaseException | None] = deque()
    changed = threading.Condition()
    wanted = True

    def hand_over(item: Frame | BaseException | None, room: int) -> bool:
        with changed:
            waiting.append(item)
            changed.notify()
            changed.wait_for(lambda: len(waiting) < room or not wanted)
            return wanted

    def read() -> None:
        ending = None
        try:
            for frame in frames:
                room = min(max(AHEAD_BYTES // frame.image.nbytes, 2), _AHEAD_FRAMES)
                if not hand_over(frame, room):
                    return
        except BaseException as error:
            ending = error
        hand_over(ending, _AHEAD_FRAMES + 1)

    reader = threading.Thread(target=read, name="read-ahead", daemon=True)
    try:
        reader.start()
        while True:
            with changed:
                changed.wait_for(lambda: waiting)
                item = waiting.popleft()
                changed.notify()
            if item is None:
                return
            if isinstance(item, BaseException):
                raise item
            yield item
    finally:
        with changed:
            wanted = False
            changed.notify()
        if reader.ident is not None:  # Ctrl-C can come before it has started
            reader.join()
