"""Recording a camera, so that the run can be reviewed like a file."""

from array import array
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from queue import Queue

import numpy as np

from tracker.errors import InputError
from tracker.files import check_outputs, new_partial
from tracker.project.document import Correction, Target
from tracker.project.document.clip import Clip, fingerprint_of
from tracker.project.project import Project
from tracker.video.source import Frame
from tracker.video.writer import VideoWriter, stored_size

# These are written so that they can be read up to wherever they stop.
RECORDING_SUFFIXES = (".mp4", ".mkv", ".avi")
FRAMES_TO_WRITE = 30


class Recorder:
    """Writes frames on a thread of its own, and keeps the times at which they were captured.

    Until it is finished, the video is `NAME.partial.mp4`, which survives a crash or a full disk.
    """

    def __init__(self, path: Path, size: tuple[int, int], fps: float) -> None:
        check_outputs([path], [])
        if path.suffix.lower() not in RECORDING_SUFFIXES:
            endings = " or ".join(RECORDING_SUFFIXES)
            raise InputError(f"A recording's name must end in {endings}, unlike {path.name}.")
        self._path = path.resolve()
        self._partial = new_partial(self._path, path.suffix)
        self.failed = False
        self._first = 0
        self._times = array("d")
        self._queue: Queue[Frame | None] = Queue(FRAMES_TO_WRITE)
        pool = ThreadPoolExecutor(1, "recorder")
        self._writing: Future[None] = pool.submit(self._write, size, fps)
        pool.shutdown(wait=False)

    def add(self, frame: Frame) -> None:
        self._queue.put(frame)

    def finish(self, live: Project) -> Project:
        """Close the file, and return an unsaved project on it with the same targets."""
        self._queue.put(None)
        try:
            self._writing.result()
        except OSError:
            raise InputError(
                f"The recording could not be written in full; what fitted is in {self._partial}."
            ) from None
        project = self._project_on(self._partial.replace(self._path), live)
        with project.clip.open() as source:
            project.clip = replace(project.clip, fingerprint=fingerprint_of(source))
        return project

    def so_far(self, live: Project) -> Project | None:
        """The same on the unfinished file, to be offered back after a crash."""
        return self._project_on(self._partial, live) if self._times else None

    def _project_on(self, video: Path, live: Project) -> Project:
        times = np.array(self._times[:])  # a copy, as the writer may be adding to them
        targets = (self._carried(live, target) for target in live.document.targets)
        document = replace(live.document, targets=tuple(filter(None, targets)))
        project = Project(Clip(video, times=times - times[0]), stored_size(live.size), document)
        project.reach, project.saved = len(times) - 1, None
        return project

    def _write(self, size: tuple[int, int], fps: float) -> None:
        frames = iter(self._queue.get, None)
        try:
            with VideoWriter(self._partial, size, fps, in_place=True) as writer:
                for frame in frames:
                    writer.write(frame.image, frame.time_s)
                    self._first = frame.index - len(self._times)
                    self._times.append(frame.time_s or 0.0)
                if not self._times:
                    raise InputError("The recording was stopped before its first frame.")
        except Exception:
            self.failed = True
            if not self._times:
                self._partial.unlink(missing_ok=True)
            deque(frames, maxlen=0)  # go on taking frames, or the camera would wait for room
            raise

    def _carried(self, live: Project, target: Target) -> Target | None:
        """The target in the recording's frames, starting from where it was when that began."""
        first, count = self._first, len(self._times)
        boxes = {each.frame - first: each.box for each in target.corrections}
        if earlier := [box for n, box in boxes.items() if n < 0]:
            # A tracker that was still loading has nothing newer than the box that was drawn.
            estimate = live.estimate_at(target.name, live.document.main_tracker, first)
            boxes.setdefault(0, estimate.box if estimate else earlier[-1])
        inside = [Correction(n, box, n) for n, box in sorted(boxes.items()) if 0 <= n < count]
        end = None if target.end is None else target.end - first
        if not inside or (end is not None and end < inside[0].frame):
            return None
        return replace(target, corrections=tuple(inside), end=end, truth=None, marks=())
