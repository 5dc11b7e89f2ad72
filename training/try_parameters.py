"""Compare variants of the default tracker's parameters on the tuning clips, by cross-validation.

python -m training.try_parameters DATA WEIGHTS context=1.6 anchor=1,span=1.2

Each clip is tracked with the weights that have not seen its fold. A variant is worth keeping if
it gains in both folds.
"""

import argparse
import ast
import functools
from pathlib import Path

import numpy as np

from tracker.tracking.settings import SparseSettings
from tracker.tracking.sparse.parameters import Parameters
from tracker.tracking.sparse.tracker import SparseTracker
from training.clips import FOLDS, SETS, Clip, tuning_clips
from training.fit_judge import unseen_by
from training.trials import trials


def make(seed: int, clip: Clip, weights: Path, variant: str) -> SparseTracker:
    pairs = (pair.split("=") for pair in variant.split(",") if pair)
    parameters = Parameters(**{name: ast.literal_eval(value) for name, value in pairs})
    return SparseTracker(SparseSettings(), seed, unseen_by(clip.fold, weights, parameters))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("weights", type=Path, help="the folder that fit_judge wrote to")
    parser.add_argument("variants", nargs="*")
    parser.add_argument("--seeds", type=int, default=3)
    arguments = parser.parse_args()
    clips, variants = tuning_clips(arguments.data), ["", *arguments.variants]
    makers = [functools.partial(make, weights=arguments.weights, variant=each) for each in variants]
    groups = {kind: [clip.kind == kind for clip in clips] for kind in SETS}
    groups |= {f"fold {fold}": [clip.fold == fold for clip in clips] for fold in range(FOLDS)}
    for variant, by_clip in zip(variants, trials(clips, makers, arguments.seeds), strict=True):
        aucs = np.array([[trial.auc for trial in by_seed] for by_seed in by_clip])
        print(*(f"{name} {aucs[chosen].mean():.3f}" for name, chosen in groups.items()), variant)


if __name__ == "__main__":
    main()
