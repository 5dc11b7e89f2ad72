"""Where a project's frames come from."""

import hashlib
from collections.abc import Container, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tracker.video import open_source
from tracker.video.folders import frames_folder, places_in_time
from tracker.video.images import Stills
from tracker.video.source import Source

SAMPLES, SAMPLE_BYTES = 16, 1 << 16
STILLS_BYTES, LEAST_SAMPLE_BYTES = 1 << 28, 1 << 10


@dataclass(frozen=True, eq=False)
class Clip:
    spec: Path | str | int  # a file or folder, a stream's address, or a camera's number
    images: slice | None = None  # the part of a folder that a benchmark uses
    times: NDArray[np.float64] | None = None  # a recording's capture times, frame by frame
    live: bool = False
    fingerprint: str | None = None  # of the footage, when the project was opened
    pick: Mapping[str, str] = field(default_factory=dict)  # the channel, plane and such, by axis
    places: NDArray[np.intp] | None = None  # of stills in their numbered series, if it has gaps

    @property
    def path(self) -> Path | None:
        return self.spec if isinstance(self.spec, Path) else None

    @cached_property
    def name(self) -> str:
        if self.path is None:
            return "camera" if self.live else "video"
        if not self.path.is_dir():
            return self.path.stem
        parent = self.path.parent  # a benchmark's frames are in a folder such as Girl/img
        return parent.name if frames_folder(parent) == self.path else self.path.name

    @property
    def label(self) -> str:
        """For a summary, in which a.mp4 and a.mov must differ."""
        return self.path.name if self.path and not self.path.is_dir() else self.name

    def capture_times(self, frames: ArrayLike) -> NDArray[np.float64]:
        """After a crash, a recording's last few frames have none, and go on at the mean rate."""
        assert self.times is not None
        last = len(self.times) - 1
        known = np.minimum(frames, last)
        return self.times[known] + np.subtract(frames, known) * self.times[last] / max(last, 1)

    def identified(self, source: Source) -> Self:
        """With what opening it has shown."""
        stills = source.files if len(source.files) == source.count_hint else ()
        places = np.array(found) if stills[1:] and (found := places_in_time(stills)) else None
        return replace(self, live=source.live, fingerprint=fingerprint_of(source), places=places)

    def times_at(self, frames: ArrayLike, fps: float) -> NDArray[np.float64]:
        """The frames' times at a typed rate, which allow for missing stills."""
        if self.places is not None:
            frames = self.places[np.minimum(frames, len(self.places) - 1)]
        return np.divide(frames, fps)

    def is_of(self, fingerprint: str | None) -> bool:
        """Files of version 1 have no fingerprint, and those of version 2 only its first part."""
        return (self.fingerprint or "").startswith(fingerprint or "")

    def open(self, fps: float | None = None) -> Source:
        return open_source(self.spec, fps, self.pick, self.images)


def fingerprint_of(source: Source) -> str | None:
    """A digest of the files' sizes and of samples across them. Copying does not change it.

    An edit shifts all that follows it in a video, but need not change the size of a still or of
    a TIFF stack. So for those a second part covers every file, whole if there is time for that.
    """
    if not (files := source.files):
        return None
    sampled = {n * (len(files) - 1) // (SAMPLES - 1) for n in range(SAMPLES)}
    digest = _digest(files, sampled, SAMPLES, SAMPLE_BYTES)
    if not isinstance(source, Stills):
        return digest
    count = max(STILLS_BYTES // SAMPLE_BYTES // len(files), SAMPLES)
    length = max(STILLS_BYTES // count // len(files), LEAST_SAMPLE_BYTES)
    return digest + _digest(files, range(len(files)), count, length)


def _digest(files: Sequence[Path], sampled: Container[int], count: int, length: int) -> str:
    """Of all the files' sizes, and `count` samples of this `length` from each that is `sampled`."""
    digest = hashlib.sha256()
    for place, path in enumerate(files):
        with suppress(OSError):  # reading the frame will report it
            size = path.stat().st_size
            digest.update(b"%d," % size)
            if place in sampled:
                with path.open("rb", buffering=0) as file:
                    for start in range(0, size, max(size // count, length)):
                        file.seek(start)
                        digest.update(file.read(length))
    return digest.hexdigest()[:32]
