"""Fit `confidence_slope` on the tuning clips, each tracked with weights that have not seen it.

python -m training.calibrate DATA WEIGHTS
"""

import argparse
import functools
from pathlib import Path

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import logit

from tracker.tracking.settings import SparseSettings
from tracker.tracking.sparse.parameters import Parameters
from tracker.tracking.sparse.tracker import SparseTracker
from training.clips import Clip, tuning_clips
from training.fit_judge import unseen_by
from training.trials import ON, trials


def make(seed: int, clip: Clip, weights: Path) -> SparseTracker:
    parameters = unseen_by(clip.fold, weights, Parameters(confidence_slope=1.0))
    return SparseTracker(SparseSettings(), seed, parameters)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("weights", type=Path, help="the folder that fit_judge wrote to")
    arguments = parser.parse_args()
    maker = functools.partial(make, weights=arguments.weights)
    played = [t for by_seed in trials(tuning_clips(arguments.data), [maker], 3)[0] for t in by_seed]
    confidences = np.concatenate([trial.confidences[trial.tracking] for trial in played])
    is_on = np.concatenate([trial.overlaps[trial.tracking] for trial in played]) > ON
    signed = logit(np.minimum(confidences, 1 - 1e-6)) * np.where(is_on, 1, -1)
    found = minimize_scalar(lambda slope: np.logaddexp(0, -slope * signed).mean(), bounds=(0.3, 4))
    print(f"confidence_slope = {found.x:.1f}")


if __name__ == "__main__":
    main()
