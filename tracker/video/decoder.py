"""Bringing the decoder to the Nth frame, exactly, by any route.

Each packet goes to the decoder with its own number in place of its timestamp, so each picture says
which packet it came from. In the common codecs a packet is one frame: the packets alone then give
every frame its number and time, and a jump decodes only from the key frame before its goal. In the
rest, frames are numbered as they are first decoded, so a first jump decodes all that it passes.
"""

import math
import statistics
from array import array
from bisect import bisect_right
from collections import deque
from itertools import pairwise
from pathlib import Path

import av
import cv2
from av.container import InputContainer

from tracker.video.frame_times import FrameTimes
from tracker.video.packets import REORDERING, Packets, open_container

_FRAME_A_PACKET = ("h264", "hevc", "av1", "vp8", "vp9", "mpeg1video", "mpeg2video", "mpeg4", "ffv1")
_SAMPLED_PACKETS = 32
_USUAL_RATE = 25
_NEAR_PACKETS = 4  # to decode these costs less than to start afresh
_LAST_FRAMES = 4  # a cut can leave this many without the frames that are shown between them
_MAX_THREADS = 8  # each holds frames of its own, 23 MB of them at 4K
_UNNUMBERED = -1


class Decoder:
    """Decodes one video stream of `container`, which is then this object's to close."""

    def __init__(self, location: Path | str, container: InputContainer, stream: int) -> None:
        self.packets = packets = Packets(location, container, stream)
        self.count: int | None = None  # known once the end has been decoded
        self.cut = False
        self.first_damage: int | None = None
        self._location, self._stream = location, stream
        self._spare: InputContainer | None = None
        self._codec = codec = packets.stream.codec_context
        codec.thread_type = "AUTO"
        # One more than the cores, as FFmpeg itself chooses: a thread often waits for another.
        codec.thread_count = min(cv2.getNumberOfCPUs() + 1, _MAX_THREADS)
        self._packet_of, self._frame_of = array("q"), array("q")
        self._fed, self._at = 0, -1  # the next packet, and the frame that is held
        self._goal = 0  # frames before it are only passed over
        self._may_skip = True
        self._held: av.VideoFrame | None = None
        self._decoded: deque[av.VideoFrame] = deque()
        self._drained, self._sought, self._by_packets = False, False, False
        self._hidden = 0  # pictures stored before the first that can be decoded

        self._scan_until(_SAMPLED_PACKETS if codec.codec.reorder else 8)
        stamps = [packets.stamps[packet] for packet in sorted(packets.shown)]
        stamps = [stamp for stamp in stamps if not math.isnan(stamp)]
        steps = [after - before for before, after in pairwise(sorted(set(stamps)))]
        stated = 1 / float(packets.stream.guessed_rate or _USUAL_RATE)
        self.interval = statistics.median_low(steps) if steps else stated
        self.clock = FrameTimes(self.interval)
        name = codec.codec.canonical_name
        # AVI and bare streams do not store the order in which frames are shown.
        self._order_unknown = codec.has_b_frames and (
            packets.format == "avi" or (name in ("h264", "hevc") and stamps == sorted(stamps))
        )
        self.first = self.picture(0)
        self._scan_until(self._fed)
        if self.first is not None and self._packet_of[0] in packets.shown:
            self._hidden = packets.shown.index(self._packet_of[0])
            in_fields = name == "h264" and self.first.interlaced_frame  # two packets a frame
            one_each = name in _FRAME_A_PACKET or codec.codec.intra_only
            self._by_packets = one_each and not (in_fields or self._order_unknown)

    def picture(self, index: int) -> av.VideoFrame | None:
        """Frame `index`; None if it is past the end, which `count` then shows, or is damaged."""
        self._number_up_to(index)
        if self.count is not None and index >= self.count:
            return None
        self._goal = goal = min(index, len(self._packet_of) - 1)
        key, back = self._key_before(goal), 1
        if index < self._at or (key > 0 and self.packets.keys[key] > self._fed + _NEAR_PACKETS):
            self._start(key)
        # A frame that is marked as a key frame is not always enough to start from.
        while self._at == -1 and self._sought and not (self._advance() and self._at <= goal):
            key, back = max(key - back, 0), 2 * back
            self._start(key)
        while self._at < index:
            if not self._advance():
                if self._may_skip and self._at < goal:  # the last whole frame may have been skipped
                    self._may_skip = False
                    self._start(key)
                    return self.picture(index)
                self._finish()
                return None
        return self._held if self._at == index else None

    def close(self) -> None:
        self._decoded.clear()
        self._held = self.first = None
        self.packets.close()
        if self._spare:
            self._spare.close()

    def _scan_until(self, pictures: int) -> None:
        while len(self.packets.shown) < pictures and self.packets.scan():
            pass

    def _key_before(self, index: int) -> int:
        """Which key frame to start from. An open group's first frames need the group before."""
        if index <= 0:
            return 0
        keys = self.packets.keys
        key = bisect_right(keys, self._packet_of[index]) - 1
        while key > 0 and not 0 <= self._number_of(keys[key]) <= index:
            key -= 1
        return key

    def _start(self, key: int) -> None:
        self._codec.flush_buffers()
        self._decoded.clear()
        self._fed, self._at, self._held = self.packets.keys[key], -1, None
        self._drained, self._sought = False, key > 0

    def _advance(self) -> bool:
        """Hold the next picture that has a number; False at the end."""
        while (frame := self._next_decoded()) is not None:
            # H.264's decoder itself holds back frames until it has recovered from a seek.
            whole = (frame.key_frame or self._codec.name == "h264") and not frame.is_corrupt
            if self._sought and self._at == -1 and not whole:
                return False
            if frame.pts is None:
                continue
            if self._by_packets:
                ahead = frame.pts - self._packet_of[-1]
                if self._number_of(frame.pts) == _UNNUMBERED:
                    self._number_up_to(len(self._packet_of) + ahead + REORDERING)
            elif self._number_of(frame.pts) == _UNNUMBERED and self._is_at_last_known():
                self._append(frame.pts)
            number = self._number_of(frame.pts)
            if number > self._at:
                due = max(self._at + 1, self._goal)
                if frame.is_corrupt or number > due:
                    self._note_damage(min(number, due))
                self._at, self._held = number, frame
                return True
        return False

    def _is_at_last_known(self) -> bool:
        return self.count is None and self._at == len(self._packet_of) - 1

    def _next_decoded(self) -> av.VideoFrame | None:
        while not self._decoded and not self._drained:
            packet = self.packets.get(self._fed)
            if packet is not None:
                packet.pts = self._fed
            if self._by_packets and self._codec.name == "h264":
                passed = self._may_skip and 0 <= self._number_of(self._fed) < self._goal
                self._codec.skip_frame = "NONREF" if passed else "DEFAULT"
            self._fed, self._drained = self._fed + 1, packet is None
            try:
                self._decoded.extend(self._codec.decode(packet))
            except av.FFmpegError as error:
                if isinstance(error, MemoryError):
                    raise
                self._after_failure()
        return self._decoded.popleft() if self._decoded else None

    def _after_failure(self) -> None:
        if self._at == -1:
            return
        if self._spare is None:
            # With a thread for each frame, good frames are lost along with a bad one.
            self._spare = open_container(self._location)
            self._codec = self._spare.streams.video[self._stream].codec_context
            self._codec.thread_type = "SLICE"
            self._fed, self._drained = self.packets.keys[self._key_before(self._at)], False
        elif not self._by_packets:
            self._note_damage(self._at + 1)

    def _note_damage(self, index: int) -> None:
        self.first_damage = index if self.first_damage is None else min(self.first_damage, index)

    def _number_of(self, packet: int) -> int:
        return self._frame_of[packet] if packet < len(self._frame_of) else _UNNUMBERED

    def _number_up_to(self, index: int) -> None:
        """Number frames by their packets, if those tell."""
        shown = self.packets.shown
        while self._by_packets and self.count is None and len(self._packet_of) <= index:
            place = self._hidden + len(self._packet_of)
            if place < len(shown):
                self._append(shown[place])
            elif not self.packets.scan():
                return

    def _append(self, packet: int) -> None:
        index, packets = len(self._packet_of), self.packets
        timed = packet
        if self._order_unknown:  # then the Nth frame has the Nth timestamp
            self._hidden = packet if index == 0 else self._hidden
            self._scan_until(self._hidden + index + 1)
            timed = packets.shown[min(self._hidden + index, len(packets.shown) - 1)]
        self.clock.append(None if math.isnan(stamp := packets.stamps[timed]) else stamp)
        doubtful = packets.ended or packets.after_loss
        if doubtful and self.clock.follows_hole(index):
            if self._is_stranded(packet):
                self.count, self.cut = index, True
                return
            loss = bisect_right(packets.after_loss, packet + REORDERING)
            if loss and packets.after_loss[loss - 1] >= packet - REORDERING:
                self._note_damage(index)
        self._packet_of.append(packet)
        self._frame_of.extend([_UNNUMBERED] * (packet + 1 - len(self._frame_of)))
        self._frame_of[packet] = index

    def _is_stranded(self, packet: int) -> bool:
        """Whether a cut kept this frame but lost those before it, whose number it would take."""
        packets = self.packets
        last = packets.ended and packet in packets.shown[-_LAST_FRAMES:]
        return last and self._codec.has_b_frames and bool(packets.is_cut(self.interval))

    def _finish(self) -> None:
        """The decoder has given its last frame."""
        if self.count is None:
            undecoded = len(self.packets.shown) - self._hidden - self._at - 1
            self.count = self._at + 1
            self.cut = bool(self.packets.is_cut(self.interval)) or (
                self._by_packets and undecoded > 1
            )
        self.count = min(self.count, self._at + 1)
