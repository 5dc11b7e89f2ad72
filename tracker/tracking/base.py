"""What all trackers share: the two calls, and the checks on what is passed to them."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, ClassVar, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from tracker.boxes import checked_box
from tracker.errors import InputError
from tracker.estimate import Box, Estimate
from tracker.limits import MAX_FRAME_PIXELS, MAX_FRAME_SIDE
from tracker.tracking.levels import Levels
from tracker.tracking.rehearsal import rehearse_once
from tracker.tracking.settings import Settings

Image = NDArray[np.uint8]
Floats = NDArray[np.float32]
Reals = NDArray[np.floating]
SettingsType = TypeVar("SettingsType", bound=Settings)

_DEPTHS = {"B": "uint8", "H": "uint16", "h": "int16", "e": "float", "f": "float", "d": "float"}


@dataclass(frozen=True)
class Inspection:
    """The method at work on the latest frame. Patches are grey, on any scale, all of one shape."""

    particles: NDArray[np.float64]  # (n, 4) boxes
    weights: NDArray[np.float64]  # (n,), summing to 1
    templates: Floats  # (templates, rows, columns)
    coefficients: Floats  # (templates,)
    patch: Floats  # (rows, columns): the chosen candidate
    reconstruction: Floats  # from the templates
    occlusion: Floats  # the size of its trivial coefficients; 0 where the templates suffice
    # Only `sparse` has the rest: the rival templates, and their code when they compete with the
    # target's; the look-alikes that it follows; and the modes, of which the last is "unseen".
    rivals: Floats = field(default_factory=lambda: np.empty((0, 0, 0), np.float32))
    rival_coefficients: Floats = field(default_factory=lambda: np.empty(0, np.float32))
    rival_boxes: NDArray[np.float64] = field(default_factory=lambda: np.empty((0, 4)))
    modes: NDArray[np.float64] = field(default_factory=lambda: np.empty((0, 4)))
    mode_weights: NDArray[np.float64] = field(default_factory=lambda: np.empty(0))


class Tracker(ABC, Generic[SettingsType]):
    """Follows one target. Frames are BGR or grey arrays, as OpenCV gives them.

    16-bit and floating-point frames are put on one scale, which `init` fixes from its frame.
    `time_s` is the frame's timestamp, for uneven or dropped frames; it may run backwards.
    The same seed and frames give the same boxes, also after another `init`.
    """

    kernels: ClassVar[str | None] = None  # its entry in kernel_calls.json, if it has kernels
    reads_any_strides: ClassVar[bool] = False  # so a reversed or cropped view needs no copy

    def __init__(self, settings: SettingsType, seed: int = 0) -> None:
        self.settings = settings
        self.seed = seed
        self._size: tuple[int, ...] | None = None

    def init(
        self, frame: NDArray[Any], box: Iterable[float], time_s: float | None = None
    ) -> Estimate:
        """Start afresh on the target in `box`, which is x, y, w, h."""
        frame = checked_frame(frame)
        start = checked_box(box, frame.shape[1], frame.shape[0])
        time_s = _checked_time(time_s)
        self.prepare()
        self._depth = _depth(frame)
        self._levels = None if frame.dtype == np.uint8 else Levels.of(frame, start)
        self._rng = np.random.default_rng(self.seed)
        self._start(self._image(frame), start, time_s)
        self._size = frame.shape[:2]
        return Estimate(start)

    def update(self, frame: NDArray[Any], time_s: float | None = None) -> Estimate:
        """Find the target in the next frame."""
        return self._follow(*self.admit(frame, time_s))

    def correct(
        self, frame: NDArray[Any], box: Iterable[float], time_s: float | None = None
    ) -> Estimate:
        """Move to `box` on the frame last given. `sparse` keeps what it has learned."""
        if self._size is None:
            raise InputError("Call init(frame, box) before correct(frame, box).")
        image, time_s = self.admit(frame, time_s)
        return self._correct(image, checked_box(box, image.shape[1], image.shape[0]), time_s)

    def _correct(self, frame: Image, box: Box, time_s: float | None) -> Estimate:
        self._start(frame, box, time_s)
        return Estimate(box)

    def admit(self, frame: NDArray[Any], time_s: float | None) -> tuple[Image, float | None]:
        """Check a further frame and its time, and give them as `_follow` takes them."""
        if self._size is None:
            raise InputError("Call init(frame, box) before update(frame).")
        frame = checked_frame(frame)
        if frame.shape[:2] != self._size:
            raise InputError(
                f"This frame is {frame.shape[1]}×{frame.shape[0]}, "
                f"but tracking began on one of {self._size[1]}×{self._size[0]}."
            )
        if _depth(frame) != self._depth:
            raise InputError(f"This frame is {_depth(frame)}, but tracking began on {self._depth}.")
        self.prepare()  # a tracker may have been unpickled in a new process
        return self._image(frame), _checked_time(time_s)

    def inspect(self) -> Inspection | None:
        """A copy of the working state, or None where there are no templates to show."""
        return None

    def prepare(self) -> None:
        """Compile or load the kernels of this kind of tracker, once in a process."""
        if self.kernels:
            rehearse_once(self.kernels, self)

    def _image(self, frame: NDArray[Any]) -> Image:
        image = self._levels.eight_bits(frame) if self._levels else frame
        if not (self.reads_any_strides and _spans_under_2gb(image)):
            image = np.ascontiguousarray(image)
        # Always read-only, so that numba compiles each kernel for one kind of array.
        image.flags.writeable = False
        return image

    @abstractmethod
    def _start(self, frame: Image, box: Box, time_s: float | None) -> None:
        """`frame` has the shape (height, width, 1 or 3), and must not be kept."""

    @abstractmethod
    def _follow(self, frame: Image, time_s: float | None) -> Estimate: ...


def _spans_under_2gb(image: Image) -> bool:
    """Kernels reach pixels by 32-bit offsets."""
    return image.flags.c_contiguous or bool(np.abs(image.strides) @ image.shape < 2**31)


def _checked_time(time_s: float | None) -> float | None:
    if time_s is not None and not math.isfinite(time_s):
        raise InputError(f"time_s must be a number of seconds or None, not {time_s}.")
    return None if time_s is None else float(time_s)


def _depth(frame: NDArray[Any]) -> str | None:
    return _DEPTHS.get(frame.dtype.char)


def checked_frame(frame: NDArray[Any]) -> NDArray[Any]:
    """A view of shape (height, width, 1 or 3)."""
    if not isinstance(frame, np.ndarray):
        raise InputError(f"A frame must be a numpy array, not {type(frame).__name__}.")
    if frame.ndim == 2:
        frame = frame[:, :, None]
    if not _depth(frame) or frame.ndim != 3 or frame.shape[2] not in (1, 3, 4):
        raise InputError(
            "A frame must be BGR or grey, and uint8, 16-bit or floating point, "
            f"not {frame.dtype} of shape {frame.shape}."
        )
    height, width = frame.shape[:2]
    if not 0 < width * height <= MAX_FRAME_PIXELS or max(width, height) > MAX_FRAME_SIDE:
        raise InputError(
            f"A {width}×{height} frame is outside the limits of 1 to {MAX_FRAME_SIDE:,} pixels "
            f"a side and {MAX_FRAME_PIXELS:,} in all."
        )
    return frame[:, :, :3]
