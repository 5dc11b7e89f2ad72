"""Fit `confidence_weights` on the tuning clips, each tracked with weights that have not seen it.

python -m training.calibrate DATA WEIGHTS
"""

import argparse
import functools
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

from tracker.estimate import Box, Estimate, State
from tracker.tracking.settings import SparseSettings
from tracker.tracking.sparse.candidate import Candidate
from tracker.tracking.sparse.judge import LASTING
from tracker.tracking.sparse.parameters import Parameters
from tracker.tracking.sparse.tracker import SparseTracker
from training.clips import Clip, tuning_clips
from training.fit_judge import unseen_by
from training.trials import ON, play

STARTS = 3  # each way
DECAY = 2e-5


class Recorder(SparseTracker):
    rows: list[tuple[float, ...]]

    def _estimate(self, box: Box, evidence: float, seen: Candidate, state: State) -> Estimate:
        self.rows.append((1, evidence, *seen.cues[LASTING]))
        return super()._estimate(box, evidence, seen, state)


def believed(clip: Clip, weights: Path) -> NDArray:
    """A row for each `tracking` frame, which ends with whether it is on the target."""
    cv2.setNumThreads(1)
    whole, rows = clip.episode(), []
    for run in range(2 * STARTS):
        episode = whole.part(slice(None, None, -1 if run % 2 else 1))
        episode = episode.part(slice(run // 2 * len(whole.truth) // (STARTS + 1), None))
        model = Recorder(SparseSettings(), run, unseen_by(clip.fold, weights, Parameters()))
        model.rows = []
        trial = play(model, episode)
        rows.append(np.column_stack([model.rows, trial.overlaps[1:] > ON])[trial.tracking[1:]])
    return np.concatenate(rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("weights", type=Path, help="the folder that fit_judge wrote to")
    arguments = parser.parse_args()
    with ProcessPoolExecutor() as pool:
        job = functools.partial(believed, weights=arguments.weights)
        rows = np.concatenate(list(pool.map(job, tuning_clips(arguments.data))))
    signed = rows[:, :-1] * (2 * rows[:, -1:] - 1)
    found = minimize(
        lambda weights: np.logaddexp(0, -signed @ weights).mean() + DECAY * weights @ weights,
        np.ones(signed.shape[1]),
        bounds=[(None, None)] + [(0, None)] * (signed.shape[1] - 1),
    )
    print(f"confidence_weights = {tuple(found.x.round(2).tolist())}")


if __name__ == "__main__":
    main()
