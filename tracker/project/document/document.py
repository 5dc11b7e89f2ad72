"""What a person has decided about a clip. It never changes, so undo is keeping the old one."""

import bisect
import itertools
import re
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from pydantic import PositiveInt

from tracker.errors import InputError
from tracker.estimate import Box, State
from tracker.limits import MAX_TARGETS
from tracker.project.document.fields import (
    Boxes,
    FrameNumber,
    SettingsByTracker,
    StoredBox,
    StoredPath,
)
from tracker.project.document.marks import Mark, Marks, within
from tracker.project.document.stride import EVERY_FRAME, Stride
from tracker.project.measures.choices import Choices
from tracker.tracking.registry import DEFAULT_TRACKER, TRACKER_NAMES, make_settings
from tracker.tracking.settings import Settings
from tracker.video.source import checked_fps

MAX_NAME_LENGTH = 200
# Control characters, line breaks, and the stand-ins for a file name's undecodable bytes.
NOT_IN_NAMES = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]")


@dataclass(frozen=True)
class Correction:
    """A box that a person placed; a target's first box is one too.

    Tracking starts from it, forwards, and backwards as far as the frame `back_to`.
    """

    frame: FrameNumber
    box: StoredBox
    back_to: FrameNumber
    resumes: bool = False  # going forwards, the tracker keeps what it had learned until then


@dataclass(frozen=True, eq=False)
class Truth:
    boxes: Boxes  # row n is frame n, NaN where the target is absent
    path: StoredPath | None = None  # where it was read from, which no export may replace

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Truth) and self.boxes.tobytes() == other.boxes.tobytes()

    def __hash__(self) -> int:
        return len(self.boxes)

    @property
    def first_frame(self) -> int:
        """The first that has a box, if any does."""
        return int(np.isnan(self.boxes).any(axis=1).argmin()) if len(self.boxes) else 0

    def box_at(self, frame: int) -> Box | None:
        if frame >= len(self.boxes) or np.isnan(self.boxes[frame]).any():
            return None
        x, y, w, h = self.boxes[frame].tolist()
        return x, y, w, h


@dataclass(frozen=True)
class Target:
    name: str
    corrections: tuple[Correction, ...]  # in frame order
    end: FrameNumber | None = None  # the last frame to track; None is the end of the clip
    truth: Truth | None = None
    marks: Marks = ()  # over the main tracker's rows
    label: str | None = None  # its class, which many targets may share
    blurred: bool = False  # in exported video
    followed: bool = False  # exported video is cropped round it

    def __post_init__(self) -> None:
        _check_name(self.name, "A target's name")
        if self.label is not None:
            _check_name(self.label, "A class")
        if any(before.last >= after.first for before, after in itertools.pairwise(self.marks)):
            raise InputError(f"The marks of {self.name!r} are out of order.")
        bounds = [-1]
        for correction in self.corrections:
            if not bounds[-1] < correction.back_to <= correction.frame:
                raise InputError(f"The corrections of {self.name!r} are out of order.")
            bounds.append(correction.frame)
        if not self.corrections:
            raise InputError(f"The target {self.name!r} has no box to start from.")
        if self.end is not None and self.end < self.corrections[0].frame:
            raise InputError(f"The target {self.name!r} cannot end before its first box.")

    def correction_at(self, frame: int) -> Correction | None:
        return next((each for each in self.corrections if each.frame == frame), None)

    def mark_at(self, frame: int) -> Mark | None:
        return next(iter(within(self.marks, frame, frame)), None)

    def marked(self, first: int, last: int, *marks: Mark) -> Self:
        """With `marks`, or with none, on these frames."""
        before, after = within(self.marks, 0, first - 1), within(self.marks, last + 1, sys.maxsize)
        return replace(self, marks=(*before, *marks, *after))

    def corrected(self, frame: int, box: Box, resumes: bool = False) -> Self:
        """With `box` on `frame`. The other corrections stay."""
        earlier = [each for each in self.corrections if each.frame < frame]
        later = [each for each in self.corrections if each.frame >= frame]
        back_to = min(frame, later[0].back_to) if later else frame
        if later and later[0].frame == frame:
            del later[0]
        elif later and later[0].back_to <= frame:
            # The new box splits a stretch that was tracked backwards, and takes over both parts.
            later[0] = replace(later[0], back_to=later[0].frame)
        end = self.end if self.end is not None and frame <= self.end else None
        corrections = (*earlier, Correction(frame, box, back_to, resumes), *later)
        target = replace(self, corrections=corrections, end=end)
        marked = (mark := self.mark_at(frame)) and mark.estimate_at(frame)
        is_overruled = marked and (marked.box, marked.state) != (box, State.TRACKING)
        return target.marked(frame, frame) if is_overruled else target

    def uncorrected(self, frame: int) -> Self:
        return replace(self, corrections=tuple(c for c in self.corrections if c.frame != frame))

    def earliest_for(self, frame: int) -> int:
        """How far back tracking may go from `frame` without undoing another correction."""
        before = bisect.bisect_left(self.corrections, frame, key=lambda each: each.frame)
        return self.corrections[before - 1].frame + 1 if before else 0

    def tracked_back(self, frame: int, back_to: int) -> Self:
        """With the correction on `frame` tracked backwards as far as `back_to`."""
        corrections = (
            replace(each, back_to=back_to) if each.frame == frame else each
            for each in self.corrections
        )
        return replace(self, corrections=tuple(corrections))


@dataclass(frozen=True)
class DatasetOptions:
    """Which frames and boxes go into a data set for training a detector."""

    every: int = 1  # of the tracked frames, every Nth is taken
    validation: float = 0.2  # the share of the pictures, from the end, that is held out
    include: tuple[State, ...] = ()  # besides `tracking`, the states whose boxes are kept

    def __post_init__(self) -> None:
        if self.every < 1:
            raise InputError("A data set takes every Nth frame, where N is 1 or more.")
        if not 0 <= self.validation < 1:
            raise InputError("The share for validation is from 0 to below 1, such as 0.2.")


@dataclass(frozen=True)
class Document:
    targets: tuple[Target, ...] = ()
    trackers: tuple[str, ...] = (DEFAULT_TRACKER,)  # the first is the main one
    settings: SettingsByTracker = field(default_factory=dict)  # by tracker; else defaults
    seed: int = 0
    choices: Choices = field(default_factory=Choices)  # what is measured, and how
    fps: float | None = None  # the rate of filming, where the clip's own times are absent or wrong
    stride: Stride = EVERY_FRAME
    attempt: int = 0  # raised to set saved results aside, and track again
    refined: bool = False  # each stretch between two corrections is tracked from both ends
    keys_path: StoredPath | None = None  # where key boxes were read from; no export may replace it
    dataset: DatasetOptions = field(default_factory=DatasetOptions)
    crop: tuple[PositiveInt, PositiveInt] | None = None  # of video that follows a target: w and h

    def __post_init__(self) -> None:
        if len({target.name for target in self.targets}) < len(self.targets):
            raise InputError("Two targets cannot have the same name.")
        if len(self.targets) > MAX_TARGETS:
            raise InputError(f"A project holds at most {MAX_TARGETS:,} targets.")
        if not self.trackers:
            raise InputError("At least one tracker must stay ticked.")
        if self.seed < 0:
            raise InputError(f"The seed must be a whole number, 0 or more, not {self.seed}.")
        self.stride.checked()
        checked_fps(self.fps)

    @property
    def main_tracker(self) -> str:
        """The tracker that the picture waits for, and whose boxes are corrected and exported."""
        return self.trackers[0]

    def settings_of(self, tracker: str) -> Settings:
        return self.settings.get(tracker) or make_settings(tracker)

    def target(self, name: str | None) -> Target | None:
        return self._by_name.get(name)

    @cached_property
    def _by_name(self) -> dict[str | None, Target]:
        return {target.name: target for target in self.targets}

    def unused_names(self) -> Iterator[str]:
        taken = {target.name for target in self.targets}
        return (name for n in itertools.count(1) if (name := f"Target {n}") not in taken)

    def with_target(self, name: str, new: Target | None) -> Self:
        """With `new` in place of the target called `name`; None removes it."""
        targets = (new if target.name == name else target for target in self.targets)
        choices = self.choices
        if new is None:  # the others keep their colours, which would otherwise follow their places
            choices = replace(choices, colours=self.colours)
        if new is None or new.name != name:
            choices = choices.renamed({name: new.name if new else None})
        return replace(self, targets=tuple(target for target in targets if target), choices=choices)

    @cached_property
    def colours(self) -> dict[str, str]:
        return self.choices.colours_of(target.name for target in self.targets)

    def with_choices(self, **changes: Any) -> Self:
        return replace(self, choices=replace(self.choices, **changes))

    def with_trackers(self, names: Iterable[str]) -> Self:
        return replace(self, trackers=tuple(sorted(set(names), key=TRACKER_NAMES.index)))

    def with_settings(self, tracker: str, /, **values: float) -> Self:
        settings = make_settings(tracker, **{**vars(self.settings_of(tracker)), **values})
        return replace(self, settings={**self.settings, tracker: settings})


def _check_name(name: str, what: str) -> None:
    if not name.strip() or NOT_IN_NAMES.search(name) or len(name) > MAX_NAME_LENGTH:
        raise InputError(f"{what} is one line of 1 to {MAX_NAME_LENGTH} characters.")
