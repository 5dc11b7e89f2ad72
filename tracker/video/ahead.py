"""Decoding the next frames while the tracker works on this one."""

from collections import deque
from collections.abc import Generator, Iterable
from concurrent.futures import ThreadPoolExecutor

from tracker.video.source import Frame

AHEAD_BYTES = 48 * 1024 * 1024
_AHEAD_FRAMES = 32


def read_ahead(frames: Iterable[Frame]) -> Generator[Frame, None, None]:
    """The same frames, and the same error if there is one, read by a thread with bounded memory.

    Close the generator before the source. A live source needs none: waiting frames would be stale.
    """
    reader, rest = ThreadPoolExecutor(1, "read-ahead"), iter(frames)
    try:
        waiting = deque([reader.submit(next, rest, None)])
        while frame := waiting.popleft().result():
            room = min(max(AHEAD_BYTES // frame.image.nbytes, 2), _AHEAD_FRAMES)
            waiting.extend(reader.submit(next, rest, None) for _ in range(room - len(waiting)))
            yield frame
    finally:
        reader.shutdown(cancel_futures=True)
