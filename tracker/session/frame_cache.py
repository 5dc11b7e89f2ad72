"""Frames that the player has decoded, shared so that the trackers need not decode them again."""

from tracker.errors import InputError
from tracker.project.clip import Clip
from tracker.video.source import Frame, Source

SHELF_BYTES = 128 * 1024 * 1024
FEWEST_FRAMES, MOST_FRAMES = 6, 256  # at the least, the player's lead and the last two shown


class Shelf:
    """The player's thread puts frames here; any thread may take them."""

    def __init__(self) -> None:
        self._frames: dict[int, Frame] = {}
        self.pinned: dict[int, Frame] = {}  # a camera's frames that tracking starts from
        self.newest: Frame | None = None

    def put(self, frame: Frame) -> None:
        self._frames.pop(frame.index, None)
        self._frames[frame.index] = self.newest = frame
        room = min(max(SHELF_BYTES // frame.image.nbytes, FEWEST_FRAMES), MOST_FRAMES)
        if len(self._frames) > room:
            del self._frames[next(iter(self._frames))]

    def clear(self) -> None:
        self._frames, self.pinned = {}, {}

    def get(self, index: int) -> Frame | None:
        return self._frames.get(index) or self.pinned.get(index)


class Reader:
    """One thread's way to any frame of a file: from the shelf, or else from a source of its own."""

    def __init__(self, clip: Clip, shelf: Shelf) -> None:
        self._clip, self._shelf = clip, shelf
        self._source: Source | None = None

    @property
    def source(self) -> Source:
        if self._source is None:
            self._source = self._clip.open()
        return self._source

    def read(self, index: int) -> Frame | None:
        """None for a frame that is damaged or past the end; `source.count()` tells which."""
        if frame := self._shelf.get(index):
            return frame
        source = self.source
        try:
            return source.frame(index)
        except InputError:
            return None

    def close(self) -> None:
        if self._source is not None:
            self._source.close()
