"""What refining gains, with a true box on every 60th frame of each clip.

    python benchmarks/refining.py DATA/footage

Scores are success AUC over the frames that have a true box; a `lost` row counts as a miss.
"""

import argparse
from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from tracker.boxes import overlaps
from tracker.estimate import State
from tracker.project.document import Correction, Document, Target
from tracker.project.opening import open_project
from tracker.project.project import Project
from tracker.project.rerun import track_all
from tracker.track import STATES

EVERY = 60
THRESHOLDS = np.linspace(0, 1, 21)


def refined_projects(folder: Path) -> Iterator[tuple[Path, Project, np.ndarray]]:
    for clip in sorted(folder.rglob("*.mp4")):
        project = open_project(clip)
        truth = project.document.targets[0].truth
        frames = filter(truth.box_at, range(0, len(truth.boxes), EVERY))
        target = Target("a", tuple(Correction(n, truth.box_at(n), n) for n in frames))
        project.amend(Document((target,), refined=True))
        with project.reader() as reader:
            deque(track_all(project, reader), maxlen=0)
        yield clip, project, truth.boxes


def auc(rows: np.ndarray, truth: np.ndarray) -> float:
    shared = np.where(rows["state"] == STATES.index(State.LOST), 0, overlaps(rows["box"], truth))
    return float((shared[np.isfinite(truth[:, 0]), None] > THRESHOLDS).mean())


def main() -> None:
    parser = argparse.ArgumentParser(description="Score tracking forwards, and from both ends.")
    parser.add_argument("footage", type=Path)
    cv2.setNumThreads(1)
    scores: dict[str, list[tuple[float, float]]] = {}
    for clip, project, truth in refined_projects(parser.parse_args().footage):
        refined = auc(project.tracks()["a"].rows, truth)
        project.amend(replace(project.document, refined=False))
        for kind in (clip.parent.name, "all"):
            scores.setdefault(kind, []).append((auc(project.tracks()["a"].rows, truth), refined))
    for kind, pairs in scores.items():
        forwards, both = np.mean(pairs, axis=0)
        print(f"{kind}: {len(pairs)} clips, forwards {forwards:.3f}, refined {both:.3f}")


if __name__ == "__main__":
    main()
