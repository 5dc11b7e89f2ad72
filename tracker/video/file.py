"""Video files."""

import itertools
import math
import sys
from collections.abc import Generator, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import av
from av.container import InputContainer
from av.stream import Disposition

from tracker.errors import InputError
from tracker.video.decoder import Decoder
from tracker.video.display import Display
from tracker.video.intensity import IntensityScale, sample_positions
from tracker.video.packets import open_container
from tracker.video.picks import Pick, choose
from tracker.video.source import (
    CAPTURE_RATE_TAG,
    Frame,
    Sound,
    Source,
    check_size,
    checked_fps,
    no_such_frame,
)

# Going backwards costs one seek for each batch of frames that fits in this much memory.
BATCH_BYTES = 256 * 1024 * 1024
_MAX_BATCH_FRAMES = 256
_RECENT_FRAMES = 4
_STEP_BACK_FRAMES = 8
_HELD_FRAMES = 16


class VideoFile(Source):
    """A file, or a whole file at an address. Opening decodes the first frame and no more."""

    def __init__(
        self, location: Path | str, name: str, fps: float | None = None, pick: Pick | None = None
    ) -> None:
        self.name, self._fps = name, checked_fps(fps)
        self.files = [location] if isinstance(location, Path) else []
        self._recent: dict[int, Frame] = {}
        self._behind: dict[int, av.VideoFrame] = {}  # decoded for the steps back to come
        self._latest = 0
        self._frames_back = 1  # decoded at the last step back; it grows while the steps go on
        self._resized: int | None = None
        try:
            container = open_container(location)
        except av.FFmpegError as error:
            if isinstance(error, PermissionError):
                raise
            raise _unreadable(location, name) from None
        try:
            self._decoder = Decoder(location, container, self._stream(container, location, pick))
            if self._decoder.first is None:
                raise _unreadable(location, name)
            self._display = Display(self._decoder.first, self._decoder.packets.stream)
            self.size, self.unstretched_size = self._display.size, self._display.unstretched_size
            check_size(name, *self.size)
            self._read_rates(container)
            planes = self._display.packed(self._decoder.first).planes
            room = BATCH_BYTES // sum(plane.buffer_size for plane in planes)
            self._batch = min(max(room, 1), _MAX_BATCH_FRAMES)
            if self._display.deep:
                self._display.scale = self._intensity_scale()
        except BaseException as error:
            container.close()
            if isinstance(error, av.FFmpegError):
                raise _unreadable(location, name) from None
            raise
        if any(each.codec_context for each in container.streams.audio) and self._fps is None:
            self.sound = Sound(location, self._decoder.clock.first_stamp)

    def faults(self) -> Iterator[str]:
        decoder, ending = self._decoder, self._ending()
        # The cut itself spoils the frames that the decoder holds.
        limit = (decoder.count or 0) - _HELD_FRAMES if ending else sys.maxsize
        if decoder.packets.is_torn() and not ending:
            yield (
                f"{self.name} is damaged and has lost frames; as AVI stores no timestamps, "
                "the times after the damage are too early."
            )
        elif decoder.first_damage is not None and decoder.first_damage < limit:
            yield (
                f"{self.name} is damaged near frame {decoder.first_damage}; what cannot be "
                "decoded is left out."
            )
        if (restart := decoder.clock.first_restart) and self._fps is None:
            yield (
                f"The clock of {self.name} starts again at frame {restart}; time goes on there "
                "as if without a pause."
            )
        if self._resized is not None:
            yield (
                f"{self.name} changes size at frame {self._resized}, and is scaled to its first."
            )
        if ending:
            yield ending

    def frames(
        self, start: int = 0, end: int | None = None, step: int = 1
    ) -> Generator[Frame, None, None]:
        yield self.frame(start)
        if end is not None and end < start:
            indices = range(start - step, max(end, 0) - 1, -step)
            for at in range(0, len(indices), self._batch):
                batch = self._pictures(reversed(indices[at : at + self._batch]))
                while batch:
                    yield self._shown(*batch.popitem())
            return
        for index in itertools.count(start + step, step):
            if (end is not None and index > end) or self._is_past_end(index):
                return
            if picture := self._picture(index):
                yield self._shown(index, picture)

    def frame(self, index: int) -> Frame:
        stepping_back = 0 < self._latest - index <= _STEP_BACK_FRAMES
        self._latest = index
        if index >= 0 and index not in self._recent:
            self._fetch(index, stepping_back)
        if index in self._recent:
            return self._recent[index]
        if index >= 0 and not self._is_past_end(index):
            raise InputError(f"Frame {index} of {self.name} is damaged and cannot be decoded.")
        if index >= 0 and (ending := self._ending()):
            raise InputError(f"There is no frame {index}, because {ending}")
        raise no_such_frame(self.name, index, self._decoder.count)

    def count(self) -> int:
        self._picture(sys.maxsize)
        return self._decoder.count or 0

    def close(self) -> None:
        self._recent, self._behind = {}, {}
        self._display.close()
        self._decoder.close()

    def _stream(self, container: InputContainer, location: Path | str, pick: Pick | None) -> int:
        """Which of the video streams to read. Cover pictures and thumbnails are not offered."""
        streams = container.streams.video
        stills = Disposition.attached_pic | Disposition.timed_thumbnails
        usable = [
            at
            for at, each in enumerate(streams)
            if each.codec_context and not each.disposition & stills
        ]
        if not usable or container.format.name == "tty":  # FFmpeg would play text as a terminal
            raise _unreadable(location, self.name)
        if len(usable) > 1:
            self.choices = [choose("stream", range(len(usable)), pick, self.name)]
        chosen = usable[self.choices[0].place if self.choices else 0]
        codec = streams[chosen].codec_context
        check_size(self.name, codec.width, codec.height)
        return chosen

    def _read_rates(self, container: InputContainer) -> None:
        stream, rate = self._decoder.packets.stream, 1 / self._decoder.interval
        # A pause makes the average useless, but it is the more exact where it is about right.
        stated = [float(each) for each in (stream.average_rate, stream.guessed_rate) if each]
        if math.isnan(self._decoder.packets.stamps[0]):
            stated = []
        rate = next((each for each in stated if 2 / 3 < each / rate < 3 / 2), rate)
        self.count_hint = stream.frames or round((container.duration or 0) / av.time_base * rate)
        self.count_hint = self._promised = self.count_hint or None
        if self._fps is None:
            bare = av.format.Flags.no_timestamps in av.format.Flags(container.format.flags)
            if bare and not stream.codec_context.framerate:
                self._remark(
                    f"{self.name} states no frame rate, so {rate:g} a second is assumed; "
                    "give the true one with --fps."
                )
            self._read_capture_rate(container.metadata.get(CAPTURE_RATE_TAG, ""), rate)
        self.fps_hint = self._fps or rate * self.slowdown

    def _read_capture_rate(self, tag: str, rate: float) -> None:
        """Phones store slow motion and time-lapse at an ordinary rate, and note the true one."""
        with suppress(ValueError):
            filmed, played = float(tag), max(round(rate), 1)
            # In poor light an ordinary clip falls well short of the rate that was asked for.
            if max(100, 1.9 * played) <= filmed < 1e7 or 0 < filmed <= played / 1.9:
                self.slowdown = filmed / played
                self._remark(
                    f"{self.name} was filmed at {filmed:g} frames a second and plays at "
                    f"{played}; times are as filmed."
                )

    def _remark(self, sentence: str) -> None:
        self.remarks = (*self.remarks, sentence)

    def _intensity_scale(self) -> IntensityScale:
        pictures = map(self._decoder.picture, sample_positions(self.count_hint or 1))
        return IntensityScale.of(self._display.deep_values(each) for each in pictures if each)

    def _is_past_end(self, index: int) -> bool:
        return self._decoder.count is not None and index >= self._decoder.count

    def _ending(self) -> str | None:
        count, claim = self._decoder.count, self._promised or 0
        if not (count and self._decoder.cut):
            return None
        promise = f", though its header promises {claim} frames" if claim > count else ""
        time = self._time(count - 1)
        return f"{self.name} is cut off: it ended at frame {count - 1} ({time:.3f} s){promise}."

    def _fetch(self, index: int, stepping_back: bool) -> None:
        if index not in self._behind:
            self._frames_back = min(4 * self._frames_back, self._batch) if stepping_back else 1
            self._behind.clear()
            self._behind = self._pictures(range(max(index - self._frames_back + 1, 0), index + 1))
        kept = 0 if stepping_back else min(_RECENT_FRAMES, self._batch) - 1
        self._recent = dict([*self._recent.items()][-kept:] if kept else ())
        if picture := self._behind.get(index):
            self._recent[index] = self._shown(index, picture)

    def _pictures(self, indices: Iterable[int]) -> dict[int, av.VideoFrame]:
        return {index: picture for index in indices if (picture := self._picture(index))}

    def _picture(self, index: int) -> av.VideoFrame | None:
        with self._plain_errors():
            picture = self._decoder.picture(index)
            self.count_hint = self._decoder.count or self.count_hint
            return picture and self._display.packed(picture)

    def _shown(self, index: int, picture: av.VideoFrame) -> Frame:
        if self._resized is None and (picture.width, picture.height) != self._display.stored_size:
            self._resized = index
        with self._plain_errors():
            return Frame(index, self._time(index), self._display.show(picture))

    @contextmanager
    def _plain_errors(self) -> Iterator[None]:
        try:
            yield
        except av.FFmpegError as error:  # its own message would show an address's password
            raise InputError(f"{self.name} cannot be read: {error.strerror}.") from None

    def _time(self, index: int) -> float:
        return index / self._fps if self._fps else self._decoder.clock.times[index] / self.slowdown


def _unreadable(location: Path | str, name: str) -> InputError:
    cause = "is damaged or is not a video"
    if isinstance(location, Path):
        with location.open("rb") as file:
            if file.read(8).endswith(b"ftyp"):  # an MP4, whose index is written last
                cause = "is cut off or damaged, or holds no video"
    return InputError(f"No frame can be read from {name}: it {cause}.")
