"""What every source of frames offers."""

import math
from abc import ABC, abstractmethod
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self, cast

import cv2
import numpy as np
from numpy.typing import NDArray

from tracker.errors import InputError
from tracker.limits import MAX_FRAME_PIXELS, MAX_FRAME_SIDE
from tracker.video.picks import AxisPick

STREAM_TIMEOUT_S = 10
RATE_OF_STILLS = 30.0  # at which pictures without times are played
CAPTURE_RATE_TAG = "com.android.capture.fps"


@dataclass(frozen=True, slots=True)
class Frame:
    index: int  # from 0
    time_s: float | None  # from 0 at the first frame; None for stills without a rate
    image: NDArray[np.uint8]  # BGR or grey, as a player shows it; read-only

    def __post_init__(self) -> None:
        # Caches and several trackers share one picture.
        self.image.flags.writeable = False


@dataclass(frozen=True)
class Sound:
    location: Path | str  # the file that holds it
    start_s: float  # frame 0's place on that file's clock


class Source(ABC):
    """Numbered, timed frames. Each thread opens a source of its own."""

    name: str  # for messages and titles
    size: tuple[int, int]  # displayed width and height
    unstretched_size: tuple[int, int] | None = None  # upright, before pixels are made square
    files: Sequence[Path] = ()  # what it reads, which no output may replace
    live: bool = False  # a camera or stream: it cannot seek, and drops frames rather than wait
    count_hint: int | None = None  # the header's claim, until the real end has been seen
    fps_hint: float | None = None
    choices: Sequence[AxisPick] = ()  # where it holds several clips, which is read
    remarks: Sequence[str] = ()  # what was chosen, assumed or left out in opening it
    sound: Sound | None = None
    slowdown: float = 1.0  # how many times longer a slow-motion file plays than it took to film
    dropped: int = 0  # frames of a live source that came while the reader was busy

    @property
    def notice(self) -> str | None:
        """The remarks, and what is wrong with the frames read so far, such as where they ended."""
        return " ".join((*self.remarks, *self.faults())) or None

    def faults(self) -> Iterator[str]:
        """A sentence for each thing that reading has found wrong."""
        return iter(())

    @abstractmethod
    def frames(
        self, start: int = 0, end: int | None = None, step: int = 1
    ) -> Generator[Frame, None, None]:
        """Every `step`th frame from `start` to `end` inclusive; backwards if `end` is the lower.

        A damaged frame is left out and keeps its number. An `end` past the last frame is harmless.
        """

    @abstractmethod
    def frame(self, index: int) -> Frame:
        """One frame, for scrubbing. Past the end it raises InputError."""

    @abstractmethod
    def count(self) -> int:
        """The true number of frames. It may have to read the whole file."""

    @abstractmethod
    def close(self) -> None: ...

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def check_size(name: str, width: int, height: int) -> None:
    if max(width, height) > MAX_FRAME_SIDE or width * height > MAX_FRAME_PIXELS:
        raise InputError(
            f"{name} is {width}×{height}, over the limit of {MAX_FRAME_SIDE:,} pixels a side "
            f"and {MAX_FRAME_PIXELS:,} in all."
        )


def fitted(image: NDArray, size: tuple[int, int]) -> NDArray[np.uint8]:
    if image.shape[1::-1] == size:
        return image
    return cast(NDArray[np.uint8], cv2.resize(image, size, interpolation=cv2.INTER_LINEAR))


def checked_fps(fps: float | None) -> float | None:
    if fps is not None and not (math.isfinite(fps) and fps > 0):
        raise InputError(f"The frame rate must be a number above zero, not {fps:g}.")
    return fps


def no_such_frame(name: str, index: int, count: int | None) -> InputError:
    if index < 0 or count is None:
        return InputError(f"There is no frame {index}: frames count from 0.")
    return InputError(f"There is no frame {index} in {name}, whose last frame is {count - 1}.")
