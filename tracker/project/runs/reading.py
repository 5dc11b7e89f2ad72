"""A project's frames as its trackers get them: timed, and with none missing unannounced."""

import heapq
import itertools
import sys
from collections.abc import Generator, Iterable
from contextlib import closing
from dataclasses import replace
from typing import Self

from tracker.errors import InputError
from tracker.pipeline import UnreadableFrame
from tracker.project.document.clip import Clip
from tracker.project.document.stride import EVERY_FRAME, Stride
from tracker.video.ahead import read_ahead
from tracker.video.source import Frame, Source


class ClipReader:
    """One thread's way to the frames. They have the clip's own times, whatever rate is typed."""

    def __init__(self, clip: Clip, source: Source | None = None) -> None:
        self._clip, self._source = clip, source

    @property
    def source(self) -> Source:
        if self._source is None:
            self._source = self._clip.open()
        return self._source

    def read(self, index: int) -> Frame | UnreadableFrame | None:
        """None past the end. Footage that has gone is an error, not a run of damaged frames."""
        source = self.source
        try:
            return self._timed(source.frame(index))
        except InputError:
            for path in (self._clip.path, *source.files[index : index + 1]):
                if path and not path.exists():
                    self.close()
                    raise InputError(f"{path} is no longer there.") from None
            if index >= source.count():
                return None
        return UnreadableFrame(index, self._captured(index))

    def frames(
        self, first: int, last: int | None, stride: Stride = EVERY_FRAME, also: Iterable[int] = ()
    ) -> Generator[Frame | UnreadableFrame, None, None]:
        """Frame `first`, then those of `stride` and `also` up to `last`, either way.

        A thread decodes a file ahead.
        """
        direction = -1 if last is not None and last < first else 1
        start, step = stride.at_or_after(first, direction), direction * stride.step
        if self._clip.live:
            yield from self.source.frames(first, last, stride.step)
            return
        regular = range(start, (sys.maxsize if last is None else last) + direction, step)
        extra = sorted({n for n in (first, *also) if not stride.holds(n)}, reverse=direction < 0)
        wanted = heapq.merge(regular, extra, reverse=direction < 0)
        self.source.frame(first)  # here, unlike in a thread, Ctrl-C can stop a long seek
        begun = next((n for n in regular if not isinstance(self.read(n), UnreadableFrame)), None)
        if begun is not None and self.read(begun):
            frames = read_ahead(self.source.frames(begun, last, stride.step))
            # The source is busy reading ahead, so another looks into what it leaves out.
            with closing(frames), ClipReader(self._clip) as other:
                for frame in frames:
                    left_out = itertools.takewhile(frame.index.__ne__, wanted)
                    yield from filter(None, map(other.read, left_out))
                    yield self._timed(frame)
        for index in wanted:
            if (rest := self.read(index)) is None:
                return
            yield rest

    def close(self) -> None:
        """A later read opens the clip again."""
        source, self._source = self._source, None
        if source:
            source.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _timed(self, frame: Frame) -> Frame:
        captured = self._captured(frame.index)
        return frame if captured is None else replace(frame, time_s=captured)

    def _captured(self, index: int) -> float | None:
        return None if self._clip.times is None else float(self._clip.capture_times(index))
