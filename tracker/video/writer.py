"""Writing frames to a video. PyAV is loaded only when writing begins."""

import errno
import math
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from fractions import Fraction
from pathlib import Path
from typing import Any, Self

import cv2
import numpy as np
from numpy.typing import NDArray

from tracker.errors import InputError
from tracker.files import replacing
from tracker.video.source import CAPTURE_RATE_TAG, RATE_OF_STILLS, Sound

CODECS = {
    ".mp4": "libx264",
    ".mov": "libx264",
    ".mkv": "libx264",
    ".avi": "mjpeg",
    ".webm": "libvpx",
}
_SOUND_CODECS = {".avi": "pcm_s16le", ".webm": "libopus"}
_QUALITY = {
    "libx264": {"preset": "superfast", "crf": "20"},
    "mjpeg": {"qmin": "3", "qmax": "3"},
    "libvpx": {"deadline": "realtime", "cpu-used": "8", "crf": "10", "qmax": "30", "b": "50M"},
}
_FINE_CLOCKS = (".mp4", ".mov")  # the others count whole milliseconds at best
_MAX_COARSE_FPS = 1000.0
_BT709, _BT601, _LIMITED_RANGE, _FULL_RANGE = 1, 5, 1, 2


def check_video_suffix(path: Path, fps: float | None = None) -> None:
    if path.suffix.lower() not in CODECS:
        raise InputError(f"A video's name must end in {', '.join(CODECS)}, unlike {path.name}.")
    if fps and fps > _MAX_COARSE_FPS + 0.5 and path.suffix.lower() not in _FINE_CLOCKS:
        raise InputError(
            f"A {path.suffix} file cannot hold {fps:,.0f} frames a second; name an .mp4 instead."
        )


def stored_size(size: tuple[int, int]) -> tuple[int, int]:
    """The codecs need even sides. Padding, unlike cropping, loses nothing."""
    return size[0] + size[0] % 2, size[1] + size[1] % 2


class VideoWriter:
    """A context that writes each image as one frame, at its own time or else at the rate `fps`.

    The file appears, or replaces an earlier one, only when the block ends without an error.
    With `in_place` it grows under its own name instead, and can be read up to wherever it stops.
    `sound` starts with the first frame. With `slowdown`, times are stretched, and a tag says so
    unless `tags` is False. That is the only tag written; a source's own are never copied.
    """

    def __init__(
        self,
        path: Path,
        size: tuple[int, int],
        fps: float | None,
        in_place: bool = False,
        sound: Sound | None = None,
        slowdown: float = 1.0,
        tags: bool = True,
    ) -> None:
        self._path, self._in_place = Path(path), in_place
        self._suffix, self._size = self._path.suffix.lower(), stored_size(size)
        self._fps = (fps or RATE_OF_STILLS) / slowdown
        check_video_suffix(self._path, self._fps)
        self._sound, self._slowdown = sound, slowdown
        self._tagged = tags and slowdown != 1
        self._rate = Fraction(self._fps).limit_denominator(max(1001, round(10 / self._fps)))
        # A thousand ticks or more to a frame, in units that suit the common rates.
        fine = 90_000 * Fraction(10) ** min(max(math.ceil(math.log10(self._fps / 90)), -3), 4)
        self._tick = 1 / (fine if self._suffix in _FINE_CLOCKS else Fraction(1000))
        if self._suffix == ".avi":  # it has a place for each frame, which may stay empty
            self._tick = 1 / self._rate
        self._written, self._first_s, self._last_tick = 0, 0.0, -1

    def __enter__(self) -> Self:
        import av
        from av.video.reformatter import VideoReformatter

        from tracker.video.sound import SoundTrack

        with ExitStack() as stack:
            place = nullcontext(self._path) if self._in_place else replacing(self._path)
            draft = stack.enter_context(place)
            stack.enter_context(_plain_errors(draft))
            self._file = av.open(str(draft.absolute()), "w", container_options=self._file_options())
            stack.push(self._close)
            self._stream = self._add_stream()
            self._to_codec = VideoReformatter()
            self._track = None
            if self._sound:
                codec = _SOUND_CODECS.get(self._suffix, "aac")
                self._track = SoundTrack(self._sound, self._file, codec)
                stack.callback(self._track.close)
            if self._tagged:
                filmed = round(self._fps) * self._slowdown
                self._file.metadata[CAPTURE_RATE_TAG] = f"{filmed:g}"
            try:
                self._stream.codec_context.open()
            except av.FFmpegError:
                width, height = self._size
                raise InputError(
                    f"A {width}×{height} video cannot be written as {self._path}."
                ) from None
            self._file.start_encoding()
            stack.push(self._flush)
            self._stack = stack.pop_all()
        return self

    def write(self, image: NDArray[np.uint8], time_s: float | None = None) -> float:
        """Returns the frame's time in the video."""
        import av

        picture: Any = cv2.cvtColor(image, cv2.COLOR_GRAY2BGR) if image.ndim == 2 else image
        right, below = self._size[0] - image.shape[1], self._size[1] - image.shape[0]
        if not {right, below} <= {0, 1}:
            raise InputError(f"The frames of {self._path.name} must all be of one size.")
        if right or below:
            picture = cv2.copyMakeBorder(picture, 0, below, 0, right, cv2.BORDER_REPLICATE)
        time = self._written / self._fps if time_s is None else time_s * self._slowdown
        self._first_s = self._first_s if self._written else time
        self._last_tick = max(round((time - self._first_s) / self._tick), self._last_tick + 1)
        codec = self._stream.codec_context
        frame = self._to_codec.reformat(
            av.VideoFrame.from_numpy_buffer(np.ascontiguousarray(picture), format="bgr24"),
            format=codec.pix_fmt,
            dst_colorspace=codec.colorspace,
            src_color_range=_FULL_RANGE,
            dst_color_range=codec.color_range,
        )
        frame.pts, frame.time_base = self._last_tick, self._tick
        self._store(self._stream.encode(frame))
        self._written += 1
        written_s = float(self._last_tick * self._tick)
        if self._track:
            self._track.copy_until(written_s)
        return written_s

    def __exit__(self, *failure: Any) -> None:
        self._stack.__exit__(*failure)

    def _file_options(self) -> dict[str, str]:
        options = {"flush_packets": "1"} if self._in_place else {}
        if self._suffix in _FINE_CLOCKS:
            layout = "frag_keyframe+empty_moov+default_base_moof" if self._in_place else "faststart"
            options["movflags"] = layout + "+use_metadata_tags" * self._tagged
            options["movie_timescale"] = options["video_track_timescale"] = str(1 / self._tick)
        elif self._in_place and self._suffix != ".avi":
            options["cluster_time_limit"] = "500"
        return options

    def _add_stream(self) -> Any:
        name = CODECS[self._suffix]
        options = dict(_QUALITY[name])
        if self._in_place and name == "libx264":  # a crash loses whatever the encoder holds
            options |= {"tune": "zerolatency", "preset": "ultrafast"}
        stream: Any = self._file.add_stream(name, self._rate, options)
        codec = stream.codec_context
        codec.width, codec.height = self._size
        codec.time_base = stream.time_base = self._tick
        codec.thread_type, codec.thread_count = "AUTO", 0
        codec.gop_size = min(max(round(self._fps * (1 if self._in_place else 2)), 12), 120)
        codec.max_b_frames = 0  # with them, MP4 misstates the length of an uneven clip
        codec.pix_fmt = "yuvj420p" if name == "mjpeg" else "yuv420p"
        codec.color_range = _FULL_RANGE if name == "mjpeg" else _LIMITED_RANGE
        codec.colorspace = _BT709 if name == "libx264" else _BT601
        if name == "libx264":
            codec.color_primaries = codec.color_trc = _BT709
        return stream

    def _store(self, packets: list[Any]) -> None:
        for packet in packets:
            packet.duration = max(round(1 / (self._rate * self._tick)), 1)  # of the last frame
            self._file.mux(packet)

    def _flush(self, failure: type[BaseException] | None, *_: object) -> None:
        if failure is not None and not self._in_place:
            return
        with suppress(Exception) if failure else nullcontext():
            self._store(self._stream.encode(None))
            if self._track:
                self._track.finish(float(self._last_tick * self._tick) + 1 / self._fps)

    def _close(self, failure: type[BaseException] | None, *_: object) -> None:
        with suppress(Exception) if failure else nullcontext():
            self._file.close()


@contextmanager
def _plain_errors(path: Path) -> Iterator[None]:
    """PyAV's own kind of OSError does not let the file be renamed in its message."""
    import av

    try:
        yield
    except av.FFmpegError as error:
        no_room = error.errno == errno.EFBIG
        raise OSError(errno.ENOSPC if no_room else error.errno, error.strerror, str(path)) from None
