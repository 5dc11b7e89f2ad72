"""Clips made of still images."""

import math
import warnings
from abc import abstractmethod
from bisect import bisect_right
from collections.abc import Generator, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import accumulate
from pathlib import Path
from typing import TYPE_CHECKING

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from tracker.errors import InputError
from tracker.limits import MAX_FRAME_PIXELS
from tracker.video.folders import TIFF_SUFFIXES, places_in_time
from tracker.video.intensity import IntensityScale, sample_positions
from tracker.video.picks import Pick
from tracker.video.source import (
    RATE_OF_STILLS,
    Frame,
    Source,
    check_size,
    checked_fps,
    no_such_frame,
)
from tracker.video.tiff_times import joined_times

if TYPE_CHECKING:
    from tracker.video.tiff import TiffFrames

# Unlike IMREAD_UNCHANGED, these apply the EXIF orientation.
AS_SHOWN = cv2.IMREAD_ANYDEPTH | cv2.IMREAD_ANYCOLOR
_NAMED_IN_NOTICE = 5


class Stills(Source):
    """Pictures that can be read in any order. They have times only if `fps` is given."""

    def __init__(self, name: str, count: int, fps: float | None) -> None:
        self.name = name
        self.fps_hint = self._fps = checked_fps(fps)
        self.count_hint = self._count = count
        self._faults: dict[int, str] = {}
        first = next((image for image in map(self._read, range(count)) if image is not None), None)
        if first is None:
            raise InputError(f"No image can be read from {name}.")
        self.size = first.shape[1], first.shape[0]
        check_size(name, *self.size)

    @abstractmethod
    def _read(self, index: int) -> NDArray | None:
        """The picture at its own depth, or None if it is damaged."""

    @abstractmethod
    def _label(self, index: int) -> str: ...

    def faults(self) -> Iterator[str]:
        faults = [fault for _, fault in sorted(self._faults.copy().items())]
        if len(faults) > _NAMED_IN_NOTICE:
            faults[_NAMED_IN_NOTICE:] = [f"{len(faults) - _NAMED_IN_NOTICE:,} more are unusable"]
        if faults:
            yield f"{'; '.join(faults)}; the other frames keep their numbers."

    def frames(
        self, start: int = 0, end: int | None = None, step: int = 1
    ) -> Generator[Frame, None, None]:
        # Starting on a later frame instead would put the user's box on the wrong picture.
        yield self.frame(start)
        last = self._count - 1 if end is None else min(max(end, 0), self._count - 1)
        way = 1 if last >= start else -1
        for index in range(start + way * step, last + way, way * step):
            if frame := self._load(index):
                yield frame

    def frame(self, index: int) -> Frame:
        if not 0 <= index < self._count:
            raise no_such_frame(self.name, index, self._count)
        if frame := self._load(index):
            return frame
        raise InputError(f"{self._faults[index]}.")

    def count(self) -> int:
        return self._count

    def _time(self, index: int) -> float | None:
        return index / self._fps if self._fps else None

    def _load(self, index: int) -> Frame | None:
        image = self._read(index)
        if image is None or image.shape[1::-1] != self.size:
            fault = (
                "is damaged or unreadable"
                if image is None
                else "is {}×{}, not {}×{} like the first".format(*image.shape[1::-1], *self.size)
            )
            self._faults[index] = f"{self._label(index)} (frame {index}) {fault}"
            return None
        if image.dtype != np.uint8:
            image = self._scale.apply(image)
        return Frame(index, self._time(index), image)

    @cached_property
    def _scale(self) -> IntensityScale:
        return IntensityScale.of(self._deep_samples())

    def _deep_samples(self) -> Iterator[NDArray]:
        for image in map(self._read, sample_positions(self._count)):
            if image is not None and image.dtype != np.uint8:
                yield image


class ImageSequence(Stills):
    """Frame n is `paths[n]`. If the first is a TIFF stack, the frames are all the files' pages."""

    def __init__(
        self,
        paths: Sequence[Path],
        fps: float | None = None,
        name: str | None = None,
        pick: Pick | None = None,
    ) -> None:
        if not paths:
            raise InputError("There are no images to read.")
        self.files = [Path(path) for path in paths]
        self._pick = pick
        self._open: tuple[int, TiffFrames] | None = None
        self._starts: Sequence[int] = range(len(paths) + 1)  # each file's first frame
        self._stated_times: NDArray[np.float64] | None = None  # each frame's own
        self._file_faults: dict[int, str] = {}
        name = name or self.files[0].parent.name
        try:
            if self.files[0].suffix.lower() in TIFF_SUFFIXES:
                fps = self._count_pages(name, fps)
            else:
                check_header(self.files[0])
            super().__init__(name, self._starts[-1], fps)
        except BaseException:
            self.close()
            raise

    def faults(self) -> Iterator[str]:
        yield from super().faults()
        yield from list(self._file_faults.values())[:_NAMED_IN_NOTICE]
        if places := self._places:
            gap = next(at for at, place in enumerate(places) if place != at)
            yield (
                f"The numbers skip from {self.files[gap - 1].name} to {self.files[gap].name}. "
                f"Times allow for the {places[-1] + 1 - len(places):,} missing in all, but frame "
                "numbers do not."
            )

    def close(self) -> None:
        if self._open:
            self._open[1].close()
            self._open = None

    @cached_property
    def _places(self) -> list[int] | None:
        return places_in_time(self.files) if self._count == len(self.files) else None

    def _time(self, index: int) -> float | None:
        if self._stated_times is not None:
            return float(self._stated_times[index])
        return super()._time(self._places[index] if self._fps and self._places else index)

    def _count_pages(self, name: str, fps: float | None) -> float | None:
        """Find each stack's first frame. Return `fps`, or else the rate that the files state."""
        first = self._tiff(0) if len(self.files) == 1 else self._tiff_if_whole(0)
        if first is None:
            return fps
        self.choices, self.remarks = first.choices, first.remarks
        stacked, times = len(first) > 1, first.times()
        # Opening every file is slow, so it is done only if the first shows that there is a need.
        if stacked or not (fps or np.isnan(times).all()):
            counts = [len(first)]
            for stack in map(self._tiff_if_whole, range(1, len(self.files))):
                own = (stack.times() if stack else [math.nan])[: None if stacked else 1]
                counts.append(len(own))
                times += own
            self._starts = list(accumulate(counts, initial=0))
        if stacked and len(self.files) > 1:
            joined = f"The {len(self.files):,} stacks of {name} are read one after another."
            self.remarks = (*self.remarks, joined)
        if fps:
            return fps
        self._stated_times, interval = joined_times(times), first.interval
        if self._stated_times is not None:
            interval = float(np.median(np.diff(self._stated_times)))
        if not interval > 0:
            return None
        if not 0.01 < interval < 1:  # too fast or too slow to watch
            self.slowdown = 1 / (interval * RATE_OF_STILLS)
        return 1 / interval

    def _tiff(self, number: int) -> "TiffFrames":
        from tracker.video.tiff import TiffFrames  # tifffile takes a while to load

        if self._open is None or self._open[0] != number:
            self.close()
            self._open = number, TiffFrames(self.files[number], self._pick)
        return self._open[1]

    def _tiff_if_whole(self, number: int) -> "TiffFrames | None":
        try:
            return self._tiff(number)
        except (InputError, OSError):
            if self._pick and number == 0:
                raise
            return None

    def _label(self, index: int) -> str:
        number = bisect_right(self._starts, index) - 1
        start, stop = self._starts[number : number + 2]
        name = self.files[number].name
        return f"Picture {index - start + 1} of {name}" if stop - start > 1 else name

    def _read(self, index: int) -> NDArray | None:
        number = bisect_right(self._starts, index) - 1
        path, (start, stop) = self.files[number], self._starts[number : number + 2]
        if path.suffix.lower() not in TIFF_SUFFIXES:
            return _read_picture(path)
        stack = self._tiff_if_whole(number)
        if stack is None or index - start >= len(stack):
            return None
        if len(stack) > stop - start:
            self._file_faults[number] = f"Only the first picture of {path.name} is read."
        elif stack.cut:
            self._file_faults[number] = f"{path.name} is cut off: it ended at frame {stop - 1}."
        return stack.read(index - start)


def _read_picture(path: Path) -> NDArray | None:
    with suppress(OSError, cv2.error):
        # Python reads the bytes, because OpenCV cannot open every path.
        data = np.frombuffer(path.read_bytes(), np.uint8)
        image = cv2.imdecode(data, AS_SHOWN)
        return _over_grey(image, data) if image is not None and _has_alpha(data) else image
    return None


def check_header(path: Path) -> None:
    """Refuse a huge picture before decoding it. What Pillow cannot read is left to OpenCV."""
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(path) as picture:
            size = picture.size
    except Image.DecompressionBombError:
        raise InputError(f"{path.name} is over the limit of {MAX_FRAME_PIXELS:,} pixels.") from None
    except (OSError, ValueError):
        return
    check_size(path.name, *size)


def _has_alpha(data: NDArray[np.uint8]) -> bool:
    head = data[:32].tobytes().ljust(32, b"\0")
    if head.startswith(b"\x89PNG"):
        return head[25] in (4, 6)  # the colour type
    return head[8:16] in (b"WEBPVP8X", b"WEBPVP8L")


def _over_grey(image: NDArray, data: NDArray[np.uint8]) -> NDArray:
    """Hide what is transparent, as a viewer does. Black and white shapes both show on grey."""
    stored = cv2.imdecode(data, cv2.IMREAD_UNCHANGED)
    if stored is None or stored.shape[2:] != (4,) or stored.dtype != np.uint8:
        return image
    colour, alpha = cv2.cvtColor(stored, cv2.COLOR_BGRA2BGR), stored[:, :, 3]
    shown = image if image.ndim == 3 else cv2.cvtColor(image, cv2.COLOR_GRAY2BGR)
    # Some programs leave the whole channel at 0, and the stored picture ignores EXIF orientation.
    if alpha.min() == 255 or alpha.max() == 0 or not np.array_equal(colour, shown):
        return image
    opacity = alpha.astype(np.float32) / 255
    return cv2.blendLinear(colour, np.full_like(colour, 128), opacity, 1 - opacity)
