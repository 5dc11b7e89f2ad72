"""What an annotation file says, whatever its format."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from tracker.errors import InputError
from tracker.estimate import Box
from tracker.limits import MAX_ANNOTATED_FRAME

Values = NDArray[np.float64]


@dataclass
class AnnotatedTarget:
    """One target's boxes. The arrays have a row for each frame that the file describes."""

    frames: NDArray[np.intp]  # ascending
    boxes: Values  # x, y, w, h, or NaN where the file says that the target is absent
    is_key: NDArray[np.bool_]  # drawn, as opposed to interpolated or tracked
    is_occluded: NDArray[np.bool_]
    label: str | None = None  # its class
    # Where the file says that it is not there, as opposed to frames that nobody labelled.
    absences: list[range] = field(default_factory=list)  # between two of its boxes
    end: int | None = None  # the last frame on which it may be there

    @property
    def has_box(self) -> NDArray[np.bool_]:
        return (self.boxes[:, 2] > 0) & (self.boxes[:, 3] > 0)


@dataclass
class Annotations:
    """The targets of one file. A file that names none has one, called ""."""

    path: Path
    numbered: bool = False  # rows give their frames, so the file may cover part of a clip
    step: int = 1  # only every Nth frame was labelled
    remarks: list[str] = field(default_factory=list)  # what was assumed or left out
    targets: dict[str, AnnotatedTarget] = field(default_factory=dict)

    @property
    def names(self) -> list[str]:
        return list(self.targets)

    def boxes(self, target: str | None = None) -> Values:
        """Row n is frame n's x, y, w, h, or NaN where the target is absent."""
        if len(self.targets) > 1 and target not in self.targets:
            names = ", ".join(map(repr, self.names[:10]))
            raise InputError(
                f"{self.path} holds the targets {names}; name yours after one of them."
            )
        found = self.targets[target if target in self.targets else self.names[0]]
        placed = np.full((found.frames[-1] + 1, 4), np.nan)
        placed[found.frames] = found.boxes
        return placed

    def start(self, target: str) -> tuple[int, Box] | None:
        """The target's first frame that has a box, and that box."""
        found = self.targets[target]
        usable = np.flatnonzero(found.has_box)
        if not len(usable):
            return None
        return int(found.frames[usable[0]]), tuple(found.boxes[usable[0]].tolist())

    def add(
        self,
        name: str,
        frames: Values,
        boxes: Values,
        label: str | None = None,
        is_key: NDArray[np.bool_] | bool = True,
        is_occluded: NDArray[np.bool_] | bool = False,
    ) -> None:
        """Rows may be in any order."""
        usable = (frames >= 0) & (frames <= MAX_ANNOTATED_FRAME) & (frames == frames.round())
        if not usable.all():
            raise InputError(
                f"{self.path} has the frame number {frames[~usable][0]:g}, where a whole number "
                f"from 0 to {MAX_ANNOTATED_FRAME:,} should be."
            )
        order = np.argsort(frames, kind="stable")
        numbers, boxes = frames[order].astype(np.intp), boxes[order]
        if len(repeats := numbers[1:][np.diff(numbers) == 0]):
            whose = f" of {name!r}" if name else ""
            raise InputError(f"{self.path} has more than one row for frame {repeats[0]}{whose}.")
        if not len(numbers):
            return
        boxes[~np.isfinite(boxes).all(axis=1)] = np.nan
        keys, occluded = (
            np.broadcast_to(flag, len(order))[order] for flag in (is_key, is_occluded)
        )
        self.targets[name] = AnnotatedTarget(numbers, boxes, keys, occluded, label)

    def add_by_name(
        self, names: list[str], frames: Values | None, boxes: Values, labels: list[str] | None
    ) -> None:
        """Share rows out among their targets. Without `frames`, each target's rows count from 0."""
        places: dict[str, list[int]] = {}
        for place, name in enumerate(names):
            places.setdefault(name, []).append(place)
        for name, own in places.items():
            numbers = np.arange(float(len(own))) if frames is None else frames[own]
            label = next(filter(None, (labels[at] for at in own)), None) if labels else None
            self.add(name, numbers, boxes[own], label)

    def infer_absences(self, names: Iterable[str]) -> None:
        """Where most rows are on adjacent frames, every frame was labelled, so a gap is an absence.

        Otherwise the rows are key boxes, and say nothing about the frames between them.
        """
        targets, step = [self.targets[name] for name in names], self.step
        steps = np.concatenate([[], *(np.diff(target.frames) for target in targets)])
        if 2 * np.count_nonzero(steps == step) <= len(steps):
            return
        for target in targets:
            shown = target.frames[target.has_box]
            gaps = np.flatnonzero(np.diff(shown) > step)
            target.absences = [range(shown[at] + step, shown[at + 1]) for at in gaps]
            target.end = int(shown[-1]) + step - 1 if len(shown) else None
