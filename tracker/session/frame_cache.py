"""Frames that the player has decoded, shared so that the trackers need not decode them again."""

from tracker.pipeline import UnreadableFrame
from tracker.project.project import Project
from tracker.video.source import Frame, Source

CACHE_BYTES = 64 * 1024 * 1024
FEWEST_FRAMES, MOST_FRAMES = 6, 256  # at the least, the player's lead and the last two shown


class FrameCache:
    """The player's thread puts frames here; any thread may take them."""

    def __init__(self) -> None:
        self._frames: dict[int, Frame] = {}
        self.pinned: dict[int, Frame] = {}  # a camera's frames that tracking starts from
        self.newest: Frame | None = None

    def put(self, frame: Frame) -> None:
        self._frames.pop(frame.index, None)
        self._frames[frame.index] = self.newest = frame
        room = min(max(CACHE_BYTES // frame.image.nbytes, FEWEST_FRAMES), MOST_FRAMES)
        if len(self._frames) > room:
            del self._frames[next(iter(self._frames))]

    def clear(self) -> None:
        self._frames, self.pinned = {}, {}

    def get(self, index: int) -> Frame | None:
        return self._frames.get(index) or self.pinned.get(index)


class CachedReader:
    """One thread's way to any frame: from the cache, or else from a source of its own."""

    def __init__(self, project: Project, cache: FrameCache, source: Source | None = None) -> None:
        self._project, self._cache, self._own = project, cache, project.reader(source)

    @property
    def source(self) -> Source:
        return self._own.source

    def read(self, index: int) -> Frame | UnreadableFrame | None:
        """None past the end, which the project is then told of."""
        if cached := self._cache.get(index):
            return cached
        if (frame := self._own.read(index)) is None:
            self._project.found_end(self.source.count())
        return frame

    def close(self) -> None:
        self._own.close()
