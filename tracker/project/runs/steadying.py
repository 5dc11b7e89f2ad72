"""A project's camera motion: estimated once a frame, and shared by all its targets."""

from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Self

from tracker.estimate import Box
from tracker.pipeline import UnreadableFrame
from tracker.project.document import Document
from tracker.project.document.stride import Stride
from tracker.tracking.camera import CameraFollower, CameraPath
from tracker.video.source import Frame

_LONGEST_INTERVAL = 30  # frames between two checks of a camera that is not being steadied


@dataclass(frozen=True)
class CameraKey:
    frame: int  # the first on which a target has a box
    boxes: tuple[Box, ...]  # the targets there, which are no part of the scene
    steady: bool  # every frame is needed; otherwise it is only to be noticed if the camera moves
    stride: Stride

    @classmethod
    def of(cls, document: Document) -> Self | None:
        starts = [target.corrections[0] for target in document.targets]
        if not starts:
            return None
        frame = min(start.frame for start in starts)
        boxes = tuple(start.box for start in starts if start.frame == frame)
        return cls(frame, boxes, document.choices.steady, document.stride)


class _CameraPass:
    """The camera, followed one way in time from the first frame that has a box."""

    def __init__(self, direction: int, frame: int) -> None:
        self.direction, self.had_view = direction, False
        self.next_frame, self.interval = frame, 0
        self.follower = CameraFollower()


class CameraRun:
    """One thread feeds it the frames that are `due`; any may read it."""

    def __init__(
        self, key: CameraKey, path: CameraPath | None = None, first: int | None = None
    ) -> None:
        """A saved `path` has been through all the frames from `first` on."""
        self.key, self._path = key, path or CameraPath()
        self._helper = ThreadPoolExecutor(1, "camera")
        self._offered: Future[None] | None = None
        self.first = key.frame if first is None else first  # of the frames seen so far
        self.last = max(len(self.path.views), key.frame) - 1
        self.misses = 0
        # Each view depends on those before it, so to go on from a saved path is to follow the
        # camera from the start again. Only then are the later views the same as without the save.
        self._passes = _CameraPass(1, key.frame), _CameraPass(-1, key.frame)

    @property
    def path(self) -> CameraPath:
        self._settle()
        return self._path

    def due(self, first: int, last: int) -> int | None:
        """The next frame to feed it, so as to know the frames from `first` to `last`."""
        self._settle()
        forwards, backwards = self._passes
        if self.last < last and forwards.next_frame <= last:
            return forwards.next_frame
        if first < self.first and first <= backwards.next_frame:
            return backwards.next_frame
        return None

    def feed(self, frame: Frame | UnreadableFrame) -> None:
        """The frame that `due` gave."""
        forwards, backwards = self._passes
        self._follow(forwards if frame.index >= forwards.next_frame else backwards, frame)

    def offer(self, frame: Frame | UnreadableFrame, before: int, direction: int) -> None:
        """A frame that was read for the trackers, after the frame `before`. It is used if due.

        Where every frame is, that happens in another thread while the trackers take the next one.
        """
        self._settle()
        camera_pass = self._passes[direction < 0]
        if not before * direction < camera_pass.next_frame * direction <= frame.index * direction:
            return
        if self.key.steady:
            self._offered = self._helper.submit(self._follow, camera_pass, frame)
        else:
            self._follow(camera_pass, frame)

    def notice(self, size: tuple[int, int]) -> str | None:
        """What would make the measurements wrong or missing, without the remedy's name."""
        self._settle()
        if not self.key.steady:
            moves = self.path.moves(size)
            return (
                f"The camera moves, by {self.path.sway(size):.0f} px or more, "
                "and that is measured as the targets' motion."
                if moves
                else None
            )
        if self.misses:
            return (
                f"On {self.misses:,} frames the scene has too little detail to steady by, "
                "so they are not measured, and after several in a row the positions may be "
                "shifted. A camera that stands still needs no steadying."
            )
        return None

    def _settle(self) -> None:
        if self._offered:
            self._offered.result()

    def _follow(self, camera_pass: _CameraPass, frame: Frame | UnreadableFrame) -> None:
        view, is_new = None, not self.first <= frame.index <= self.last
        if isinstance(frame, Frame):
            boxes = self.key.boxes if frame.index == self.key.frame else ()
            view = camera_pass.follower.update(frame.image, boxes)
        if is_new:
            self._path.put(frame.index, view)
            self.misses += view is None and isinstance(frame, Frame)
            self.first, self.last = min(self.first, frame.index), max(self.last, frame.index)
        # Checks grow rarer, but close up again when the scene has just slipped out of reach.
        slipped = view is None and camera_pass.had_view
        longer = min(camera_pass.interval + 1, _LONGEST_INTERVAL)
        camera_pass.interval = 1 if self.key.steady or slipped else longer
        camera_pass.had_view = view is not None
        next_frame = frame.index + camera_pass.direction * camera_pass.interval
        camera_pass.next_frame = self.key.stride.at_or_after(next_frame, camera_pass.direction)
