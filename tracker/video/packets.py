"""A video's compressed frames, numbered in the order in which they are stored.

One pass reads through the file, as far as is asked, and notes each packet. That is a hundred times
faster than decoding. A second reader fetches earlier packets again. Its seek is only a short cut:
it counts from a key frame that it recognises, or else from the start of the file.
"""

import heapq
import math
import re
from array import array
from bisect import bisect_right
from collections import OrderedDict
from collections.abc import Generator, Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import Any

import av
from av.container import InputContainer

from tracker.errors import InputError
from tracker.video.frame_times import RESTART_S
from tracker.video.source import STREAM_TIMEOUT_S

# A frame is stored up to this far from the place where it is shown.
REORDERING = 32
_RECENT_BYTES, _RECENT_PACKETS = 32 * 1024 * 1024, 256
_SEEK_LEADS_S = (0, 1, 8)
_TAIL_BYTES = 256
_GIF_FRAME = re.compile(rb"!\xf9\x04....\0,", re.DOTALL)  # how one begins
# At most this much lies between one packet and the next.
_HEADER_BYTES = {"matroska": 64, "avi": 64, "ogg": 1024}

# Before version 19, PyAV refuses a file whose tags are not UTF-8. Since then it has no such option.
_LENIENT_TAGS: dict[str, Any] = (
    {"metadata_errors": "replace"} if int(av.__version__.split(".")[0]) < 19 else {}
)


def open_container(location: Path | str) -> InputContainer:
    if isinstance(location, Path):
        # Absolute, or FFmpeg reads `12:30.mp4` as a protocol.
        return av.open(str(location.absolute()), **_LENIENT_TAGS)
    return av.open(location, timeout=STREAM_TIMEOUT_S, **_LENIENT_TAGS)


def read_packets(container: InputContainer) -> Iterator[av.Packet]:
    """The packets of every stream, up to the end or to where the file stops making sense."""
    # PyAV raises IndexError at the end of a file in which a stream appeared midway.
    with suppress(av.InvalidDataError, av.PatchWelcomeError, av.error.OSError, IndexError):
        yield from (packet for packet in container.demux() if packet.size)


class Packets:
    """The packets of one video stream of `container`, which is then this object's to close."""

    def __init__(self, location: Path | str, container: InputContainer, stream: int) -> None:
        self.container, self.stream = container, container.streams.video[stream]
        self.format = container.format.name.partition(",")[0]
        self.stamps = array("d")  # in seconds; NaN where there is none
        self.shown = array("q")  # those that hold a picture, in the order of their timestamps
        self.keys = array("q")  # those from which decoding can start
        self.ended = False
        self.after_loss: list[int] = []  # those that follow bytes which the reader passed over
        self._location, self._tick = location, float(self.stream.time_base or 0)
        self._codec = self.stream.codec_context.codec.canonical_name
        self._depth = REORDERING if self.stream.codec_context.codec.reorder else 0
        self._sizes, self._key_places, self._key_stamps = array("q"), array("q"), array("d")
        self._waiting: list[tuple[float, int]] = []
        self._recent: OrderedDict[int, av.Packet] = OrderedDict()
        self._recent_bytes = 0
        self._clock = -math.inf  # the latest time for decoding, in seconds
        self._pass = self._read_through()
        self._end_s, self._end_byte, self._ends_broken = 0.0, 0, False
        self._second: InputContainer | None = None
        self._again: Iterator[av.Packet] = iter(())
        self._again_at, self._may_seek = math.inf, True

    def scan(self) -> bool:
        """Note one more packet; False at the end."""
        return next(self._pass, False)

    def get(self, number: int) -> av.Packet | None:
        """A packet, or None past the end. Reading in order is fastest."""
        while number >= len(self._sizes):
            if not self.scan():
                return None
        return self._recent[number] if number in self._recent else self._read_again(number)

    def is_cut(self, interval: float) -> bool | None:
        """Whether the file, read to its end, stops before it should; None if it does not tell."""
        container, stream, size = self.container, self.stream, max(self.container.size or 0, 0)
        tail = b"\0;"
        if isinstance(self._location, Path):
            with self._location.open("rb") as file:
                file.seek(max(size - _TAIL_BYTES, 0))
                tail = file.read()
        blank = not any(tail)  # an unfinished download has its full length, but ends in zeros
        if self.format == "mpegts":  # its packets have one of these sizes
            return blank or all(size % unit for unit in (188, 192, 204)) or None
        if self.format == "gif":
            return b"\0;" not in tail[-16:] or self._ends_broken
        if self._ends_broken:
            return True
        if self.format == "avi":  # FFmpeg shortens the duration by the share that is missing
            return (stream.duration or 0) < stream.frames or (blank and self._lacks_chunks())
        if self.format == "matroska" and not container.duration:  # nothing follows its last frame
            return size - self._end_byte > 8 or None
        if self.format in ("mov", "matroska", "asf", "flv", "mxf", "cine") and container.duration:
            return self._end_s < container.duration / av.time_base - 2.5 * interval
        return None

    def is_torn(self) -> bool:
        """Whether an AVI has lost chunks. Its timestamps only count those that are there."""
        return (
            self.format == "avi" and self.ended and bool(self.after_loss) and self._lacks_chunks()
        )

    def _lacks_chunks(self) -> bool:
        return self._clock / self._tick + 1.5 < self.stream.frames

    def close(self) -> None:
        self._pass.close()
        self._again = iter(())
        self._recent.clear()
        self.container.close()
        if self._second:
            self._second.close()

    def _read_through(self) -> Generator[bool, None, None]:
        held = None
        for packet in read_packets(self.container):
            if held is not None:  # it was damaged, and not cut short by the end of the file
                self.after_loss.append(len(self._sizes))
                self._note(held)
            self._note_extent(packet)
            held = None
            if packet.stream.index != self.stream.index:
                continue
            if packet.dts is not None:
                if packet.dts * self._tick < self._clock - RESTART_S:
                    self._release(0)
                self._clock = packet.dts * self._tick
            if packet.is_corrupt:
                held = packet
            else:
                self._note(packet)
                self._release(self._depth)
                yield True
        self._release(0)
        self.ended = True
        yield True

    def _note_extent(self, packet: av.Packet) -> None:
        # After damage in a GIF, FFmpeg gives all the rest as one packet.
        is_lump = self.format == "gif" and len(_GIF_FRAME.findall(bytes(packet))) > 1
        self._ends_broken = packet.is_corrupt or is_lump
        if packet.pts is not None:
            end = (packet.pts + (packet.duration or 0)) * float(packet.stream.time_base or 0)
            self._end_s = max(self._end_s, end)
        place = packet.pos or 0
        if 0 < self._end_byte < place - _HEADER_BYTES.get(self.format, math.inf):
            self.after_loss.append(len(self._sizes))
        self._end_byte = max(self._end_byte, place) + packet.size

    def _note(self, packet: av.Packet) -> None:
        number = len(self._sizes)
        ticks = packet.dts if packet.pts is None else packet.pts
        stamp = math.nan if ticks is None else ticks * self._tick
        self._sizes.append(packet.size)
        self.stamps.append(stamp)
        if packet.is_keyframe or number == 0:
            self.keys.append(number)
            self._key_places.append(-1 if packet.pos is None else packet.pos)
            self._key_stamps.append(stamp)
        if self._holds_picture(packet):
            heapq.heappush(self._waiting, (-math.inf if ticks is None else stamp, number))
        self._recent[number] = packet
        self._recent_bytes += packet.size
        while len(self._recent) > (_RECENT_PACKETS if self._recent_bytes < _RECENT_BYTES else 1):
            self._recent_bytes -= self._recent.popitem(last=False)[1].size

    def _holds_picture(self, packet: av.Packet) -> bool:
        if self._codec == "vp8":  # one bit tells a shown frame from one that is only referred to
            return bool(memoryview(packet)[0] & 0x10) and not packet.is_discard
        # MPEG-4 marks a skipped frame with a bare header. In AVI that can stand in for a B-frame.
        skipped = self._codec == "mpeg4" and packet.size < 8 and not self.stream.has_b_frames
        return not (skipped or packet.is_discard)

    def _release(self, keep: int) -> None:
        while len(self._waiting) > keep:
            self.shown.append(heapq.heappop(self._waiting)[1])

    def _read_again(self, number: int) -> av.Packet:
        key = bisect_right(self.keys, number) - 1
        if not self.keys[key] - REORDERING <= self._again_at <= number:
            self._seek(key, number)
        for packet in self._again:
            if packet.size != self._sizes[int(self._again_at)]:
                break
            self._again_at += 1
            if self._again_at > number:
                return packet
        if not self._may_seek:
            raise InputError("The video has changed since it was opened.")
        self._may_seek, self._again_at = False, math.inf
        return self._read_again(number)

    def _seek(self, key: int, number: int) -> None:
        """Bring the second reader to key frame `key`, or somewhere else before packet `number`."""
        place, stamp = self._key_places[key], self._key_stamps[key]
        if self._may_seek and key > 0 and place >= 0 and not math.isnan(stamp):
            self._second = self._second or open_container(self._location)
            wanted = (place, self._sizes[self.keys[key]], stamp)
            self._again_at = math.inf
            with suppress(av.FFmpegError):
                if any(self._land(self._second, stamp - lead, wanted) for lead in _SEEK_LEADS_S):
                    self._again_at = self.keys[key]
        if self._again_at > number:
            if self._second:
                self._second.close()
            self._second = open_container(self._location)
            self._again, self._again_at = self._own_packets(self._second), 0

    def _land(self, reader: InputContainer, stamp: float, wanted: tuple[int, int, float]) -> bool:
        reader.seek(round(stamp / self._tick), stream=reader.streams[self.stream.index])
        packets = self._own_packets(reader)
        for packet in packets:
            ticks = packet.dts if packet.pts is None else packet.pts
            if (packet.pos, packet.size, (ticks or 0) * self._tick) == wanted:
                self._again = chain([packet], packets)
                return True
            if (packet.pos or 0) > wanted[0]:
                break
        return False

    def _own_packets(self, reader: InputContainer) -> Iterator[av.Packet]:
        return (each for each in read_packets(reader) if each.stream.index == self.stream.index)
