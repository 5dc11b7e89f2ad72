"""How many boxes must be drawn until 95% of the visible ones overlap the truth by 0.7?

    python benchmarks/labelling.py DATA/crowds

A simulated person draws true boxes, starting with the first and last of each appearance of a
target. With straight interpolation, key frames are evenly spaced, at the spacing that is best for
the scene. With sparsetrack, the person goes where it suggests, and draws a box only if the one
there is wrong; otherwise they approve it. With --always they draw at every suggestion.
"""

import argparse
import math
from collections import deque
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from tracker.boxes import overlaps
from tracker.estimate import State
from tracker.project.document import Correction, Document, Target
from tracker.project.document.clip import Clip
from tracker.project.document.marks import Mark, MarkKind
from tracker.project.project import Project
from tracker.project.rerun import track_all
from tracker.project.review import RIGHT_OVERLAP, suggest
from tracker.track import STATES, Track
from training.crowds import VISIBLE, Crowd, find_crowds

GOAL = 0.95
LONGEST_SPACING = 200
# Tracking again after every box would take hours, so boxes are added in rounds. A round adds up to
# this many times the share of boxes that is still short of the goal, within these bounds.
GROWTH, GROWTH_BOUNDS = 4, (0.06, 0.5)
APPROVALS_PER_BOX = 2  # with more, a round ends early, as the better suggestions await tracking


class Appearance(NamedTuple):
    """A target from its first visible frame to its last, with no gap in its truth."""

    first: int
    truth: np.ndarray
    visible: np.ndarray

    def box(self, frame: int) -> tuple[float, ...]:
        return tuple(self.truth[frame - self.first].tolist())

    def is_right(self, boxes: np.ndarray) -> np.ndarray:
        return overlaps(boxes, self.truth) >= RIGHT_OVERLAP


def appearances(crowd: Crowd) -> list[Appearance]:
    found = []
    for truth, visible in zip(crowd.truth, crowd.visibility > VISIBLE, strict=True):
        frames = np.flatnonzero(np.isfinite(truth[:, 0]))
        for run in np.split(frames, np.flatnonzero(np.diff(frames) > 1) + 1):
            if len(seen := run[visible[run]]):
                span = slice(seen[0], seen[-1] + 1)
                found.append(Appearance(int(seen[0]), truth[span], visible[span]))
    return found


def share_right(everyone: list[Appearance], boxes: list[np.ndarray]) -> float:
    right = [each.is_right(own)[each.visible] for each, own in zip(everyone, boxes, strict=True)]
    return float(np.concatenate(right).mean())


def interpolating(everyone: list[Appearance]) -> int:
    enough = []
    for spacing in range(1, LONGEST_SPACING):
        drawn, boxes = 0, []
        for each in everyone:
            last = len(each.truth) - 1
            keys = np.linspace(0, last, math.ceil(last / spacing) + 1).round().astype(int)
            sides = (np.interp(range(last + 1), keys, side) for side in each.truth[keys].T)
            drawn += len(keys)
            boxes.append(np.column_stack(list(sides)))
        if share_right(everyone, boxes) >= GOAL:
            enough.append(drawn)
    return min(enough)


def tracked(crowd: Crowd, targets: list[Target]) -> list[Track]:
    project = Project(Clip(crowd.video), crowd.size, Document(tuple(targets), refined=True))
    with project.reader() as reader:
        deque(track_all(project, reader), maxlen=0)
    return list(project.tracks().values())


def boxes_of(track: Track) -> np.ndarray:
    """A lost target has none."""
    return np.where(
        (track.held["state"] == STATES.index(State.LOST))[:, None], np.nan, track.held["box"]
    )


def guided(crowd: Crowd, everyone: list[Appearance], always: bool) -> tuple[int, int]:
    """The number of boxes that were drawn, and of those that were only approved."""
    targets, approved = [], 0
    for number, each in enumerate(everyone):
        ends = sorted({each.first, each.first + len(each.truth) - 1})
        corrections = tuple(Correction(frame, each.box(frame), frame) for frame in ends)
        targets.append(Target(str(number), corrections, end=ends[-1]))
    while True:
        tracks = tracked(crowd, targets)
        drawn = sum(len(target.corrections) for target in targets)
        shortfall = GOAL - share_right(everyone, list(map(boxes_of, tracks)))
        if shortfall <= 0:
            return drawn, approved
        more = math.ceil(drawn * np.clip(GROWTH * shortfall, *GROWTH_BOUNDS))
        approved += work(everyone, targets, tracks, more, always)


def work(
    everyone: list[Appearance], targets: list[Target], tracks: list[Track], boxes: int, always: bool
) -> int:
    """Follow the suggestions until so many `boxes` are added to `targets`. Counts the approvals."""
    approved, outdated = 0, set()  # a stretch with a new box must be tracked before it is judged
    keys = [[each.frame for each in target.corrections] for target in targets]
    offers = [list(suggest(*each, refined=True)) for each in zip(targets, tracks, strict=True)]
    while len(outdated) < boxes and not (outdated and approved >= APPROVALS_PER_BOX * boxes):
        waiting = [
            (each.gain, at, each.frame, stretch)
            for at, own in enumerate(offers)
            for each in own
            if (stretch := (at, np.searchsorted(keys[at], each.frame))) not in outdated
        ]
        if not waiting:
            break
        _, at, frame, stretch = max(waiting)
        each, row = everyone[at], frame - everyone[at].first
        if always or (each.visible[row] and not each.is_right(boxes_of(tracks[at]))[row]):
            targets[at] = targets[at].corrected(frame, each.box(frame))
            outdated.add(stretch)
        else:
            mark = Mark.of(MarkKind.RIGHT, tracks[at], frame, frame)
            mark = mark if each.visible[row] else replace(mark, kind=MarkKind.HIDDEN)
            targets[at] = targets[at].marked(frame, frame, mark)
            offers[at] = list(suggest(targets[at], tracks[at], refined=True))
            approved += 1
    return approved


def main() -> None:
    parser = argparse.ArgumentParser(description="Count the boxes that a labeller must draw.")
    parser.add_argument("crowds", type=Path)
    parser.add_argument("--always", action="store_true", help="draw at every suggestion")
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    print("| Scene | Visible boxes | Drawn, interpolating | Drawn, guided | Ratio | Approved |")
    totals = np.zeros(4, int)

    def show(name: str, visible: int, even: int, drawn: int, approved: int) -> None:
        cells = f"{visible:,} | {even:,} | {drawn:,} | {drawn / even:.2f} | {approved:,}"
        print(f"| {name} | {cells} |", flush=True)

    for crowd in find_crowds(arguments.crowds):
        everyone = appearances(crowd)
        visible = sum(int(each.visible.sum()) for each in everyone)
        counts = visible, interpolating(everyone), *guided(crowd, everyone, arguments.always)
        show(crowd.name, *counts)
        totals += counts
    show("All", *totals)


if __name__ == "__main__":
    main()
