"""Fit the weights with which tracker/project/review.py tells which boxes are likely to be wrong.

    python -m training.fit_review DATA

Each training clip is refined between true boxes at random distances. No crowd scene is used, as
benchmarks/labelling.py scores the result on those.
"""

import argparse
from collections import deque
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np
from sklearn.linear_model import LogisticRegression

from tracker.boxes import overlaps
from tracker.project.document import Correction, Document, Target
from tracker.project.opening import project_on
from tracker.project.rerun import track_all
from tracker.project.review import RIGHT_OVERLAP, features
from training.clips import Clip, tuning_clips

DISTANCES = (4, 8, 16, 32, 64)  # frames between true boxes
MOST_FRAMES = 300


def examples(clip: Clip, rng: np.random.Generator) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """For each stretch, the features of the boxes that have a truth, and whether they are wrong."""
    truth, starts = clip.sequence.truth, clip.sequence.starts[:MOST_FRAMES]
    places = np.append(0, rng.choice(DISTANCES, MOST_FRAMES).cumsum())
    keys = np.union1d(starts[places[places < len(starts)]], starts[-1]).tolist()
    corrections = tuple(Correction(key, tuple(truth[key].tolist()), key) for key in keys)
    project = project_on([clip.sequence])
    project.amend(Document((Target("a", corrections, end=keys[-1]),), refined=True))
    with project.reader() as reader:
        deque(track_all(project, reader), maxlen=0)
    track = project.tracks()["a"]
    for first, last in pairwise(keys):
        rows, true = track.between(first, last + 1), truth[first : last + 1]
        is_settled = np.isin(range(first, last + 1), keys)
        usable = ~is_settled & np.isfinite(true[:, 0])
        yield (
            features(rows, is_settled)[usable],
            overlaps(rows["box"], true)[usable] < RIGHT_OVERLAP,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description="Print WEIGHTS for review.py.")
    parser.add_argument("data", type=Path)
    cv2.setNumThreads(1)
    rng, clips = np.random.default_rng(0), tuning_clips(parser.parse_args().data)
    found = [each for clip in clips for each in examples(clip, rng)]
    signs, wrong = (np.concatenate(part) for part in zip(*found, strict=True))
    model = LogisticRegression(fit_intercept=False, C=100).fit(signs, wrong)
    print(f"{wrong.mean():.1%} of {len(wrong):,} boxes are wrong.")
    print(f"WEIGHTS = np.array({model.coef_[0].round(2).tolist()})")


if __name__ == "__main__":
    main()
