"""Scenes in which everyone has a true box, for telling whether a tracker keeps to one of them.

A scene is `NAME.mp4` with `NAME.mot.txt`, in MOTChallenge's format.
"""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tracker.boxes import overlaps
from tracker.tracking.base import Image
from tracker.video import open_source

MOST_TARGETS = 16
LEAST_VISIBLE_FRAMES = 30
ENTERING_FRAMES = 10  # a target that has just come in is often half hidden
FRAMES_AFTER = 100  # a tracker runs on for so long after its target's last box
VISIBLE = 0.5  # share of a box
FOLLOWED, WRONG = 0.3, 0.1  # overlaps


class Rows(NamedTuple):
    """A tracker's answers for one target, on the frames after the first of its span."""

    boxes: NDArray[np.float64]
    tracking: NDArray[np.bool_]


@dataclass(frozen=True)
class Crowd:
    video: Path
    size: tuple[int, int]
    truth: NDArray[np.float64]  # (targets, frames, 4), with NaN where a target is absent

    @classmethod
    def read(cls, video: Path) -> "Crowd":
        table = np.loadtxt(video.with_suffix(".mot.txt"), delimiter=",", usecols=range(6))
        with open_source(video) as source:
            size, count = source.size, sum(1 for _ in source.frames())
        identities, targets = np.unique(table[:, 1], return_inverse=True)
        truth = np.full((len(identities), count, 4), np.nan)
        truth[targets, table[:, 0].astype(int) - 1] = table[:, 2:] - (1, 1, 0, 0)
        return cls(video, size, truth)

    @property
    def name(self) -> str:
        return self.video.stem

    def pictures(self) -> list[Image]:
        with open_source(self.video) as source:
            return [frame.image for frame in source.frames()]

    @cached_property
    def visibility(self) -> NDArray[np.float64]:
        """By target and frame, the share of a box that is in the picture and behind no other.

        Of two boxes, the one that reaches lower is nearer to the camera.
        """
        shares = np.zeros(self.truth.shape[:2])
        for frame, boxes in enumerate(self.truth.swapaxes(0, 1).round()):
            free = np.ones(self.size[::-1], bool)
            for target in np.argsort(boxes[:, 1] + boxes[:, 3], kind="stable")[::-1]:
                if np.isfinite(boxes[target]).all():
                    x, y, w, h = boxes[target].astype(int)
                    area = free[max(y, 0) : max(y + h, 0), max(x, 0) : max(x + w, 0)]
                    shares[target, frame] = np.count_nonzero(area) / max(w * h, 1)
                    area[:] = False
        return shares

    def is_clear(self, target: int, frame: int) -> bool:
        """Whether a person would draw the target's first box here."""
        x, _, w, h = box = self.truth[target, frame]
        return bool(
            self.visibility[target, frame] > 0.9
            and np.count_nonzero(overlaps(box, self.truth[:, frame]) > 0.05) == 1
            and min(w, h) >= 8
            and 0.5 * w < x < self.size[0] - 1.5 * w
        )

    def spans(self, most: int | None = MOST_TARGETS) -> dict[int, range]:
        """The frames on which to follow each of the targets that are visible longest."""
        visible, spans = self.visibility > VISIBLE, {}
        for target in np.argsort(-visible.sum(axis=1), kind="stable").tolist():
            frames = np.flatnonzero(np.isfinite(self.truth[target, :, 0])).tolist()
            starts = frames[ENTERING_FRAMES:] if frames[0] else frames
            start = next((frame for frame in starts if self.is_clear(target, frame)), None)
            if start is not None and visible[target, start:].sum() >= LEAST_VISIBLE_FRAMES:
                spans[target] = range(start, min(frames[-1] + FRAMES_AFTER + 1, visible.shape[1]))
        return dict(list(spans.items())[:most])

    def score(self, spans: dict[int, range], rows: dict[int, Rows]) -> tuple[float, float]:
        """The share of visible frames that are followed, and of `tracking` ones that are wrong."""
        where = [(target, slice(span.start + 1, span.stop)) for target, span in spans.items()]
        truth = np.concatenate([self.truth[each] for each in where])
        visible = np.concatenate([self.visibility[each] for each in where]) > VISIBLE
        boxes, tracking = (np.concatenate([rows[target][k] for target in spans]) for k in (0, 1))
        overlap = np.nan_to_num(overlaps(boxes, truth))
        followed = tracking & (overlap > FOLLOWED)
        return float(followed[visible].mean()), float((overlap[tracking] < WRONG).mean())


def find_crowds(folder: Path) -> list[Crowd]:
    return [Crowd.read(video) for video in sorted(folder.glob("*.mp4"))]
