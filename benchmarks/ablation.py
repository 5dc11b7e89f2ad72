"""What each part of the default tracker is worth, on the clips and in the crowds.

    python benchmarks/ablation.py DATA [--only NAME]

The first two variants have a likelihood that was fitted for them. The others switch one part off.
"""

import functools
import math
from concurrent.futures import ProcessPoolExecutor
from typing import Any

import cv2
import numpy as np
from accuracy import argument_parser
from crowds import alone

from tracker.evaluation.running.worker_process import SPAWN
from tracker.tracking.settings import SparseSettings
from tracker.tracking.sparse.parameters import Parameters
from tracker.tracking.sparse.tracker import SparseTracker
from training.clips import SETS, Clip, find_clips
from training.crowds import Crowd, find_crowds
from training.trials import trials, truthfulness
from training.variants import VARIANTS, likelihood_of

CHANGES = {
    "whole": {},
    "no coder": {"variant": "no-coder"},
    "one hypothesis": {"variant": "one-hypothesis"},
    "γ = 1": {"gamma": 1.0},
    "no rivals followed": {"rival_kept": 1e-9},
    "no check for drift": {"checks_drift": False},
    "no tracer": {"trace_after_change": math.inf},
    "no movement": {"movement_weight": 0},
    "no colour histograms": {"colour_weight": 0},
    "no turned filter": {"turn_likeness": 1},
    "no search": {"least_peak": math.inf},
    "no calm frames": {"most_carried": 0},
    "no alignment": {"first_rigid_below": 0, "rigid_below": 0},
    "no care for loose boxes": {"loose_damping": 0, "least_detail": 0.1},
}


class NoDriftCheck(SparseTracker):
    """Its chance of a drift is never updated, so it stays at 0."""

    def _start(self, *arguments: Any) -> None:
        super()._start(*arguments)
        self.models.drift.update = lambda *_: None


def make(
    seed: int,
    _clip: Clip | None,
    variant: str = "whole",
    gamma: float = 0.9,
    checks_drift: bool = True,
    **changes: object,
) -> SparseTracker:
    if variant != "whole":
        changes["likelihood"] = likelihood_of(variant)
    kind = VARIANTS[variant] if checks_drift else NoDriftCheck
    return kind(SparseSettings(gamma=gamma), seed, Parameters(**changes))


def in_crowd(crowd: Crowd, makers: list, seeds: int) -> np.ndarray:
    cv2.setNumThreads(1)
    scene = crowd, crowd.pictures(), crowd.spans()
    found = [[alone(*scene, functools.partial(m, s, None)) for s in range(seeds)] for m in makers]
    return np.mean(found, axis=1)


def main() -> None:
    parser = argument_parser("Score variants of the default tracker.")
    parser.add_argument("--only", action="append", choices=CHANGES)
    parser.add_argument("--crowds-only", action="store_true")
    arguments = parser.parse_args()
    names, seeds = arguments.only or list(CHANGES), arguments.seeds
    makers = [functools.partial(make, **CHANGES[name]) for name in names]
    with ProcessPoolExecutor(mp_context=SPAWN) as pool:
        job = functools.partial(in_crowd, makers=makers, seeds=seeds)
        crowds = np.mean(list(pool.map(job, find_crowds(arguments.data / "crowds"))), axis=0)
    lines = [
        f"| {name} | {good:.1%} / {bad:.1%} |"
        for name, (good, bad) in zip(names, crowds, strict=True)
    ]
    if not arguments.crowds_only:
        clips = find_clips(arguments.data)
        for row, by_clip in enumerate(trials(clips, makers, seeds)):
            aucs = np.array([[trial.auc for trial in each] for each in by_clip])
            means = [aucs[[clip.kind == kind for clip in clips]].mean() for kind in SETS]
            off = next(iter(truthfulness([t for each in by_clip for t in each]).values()))
            lines[row] += f" {np.mean(means):.3f} | {off:.1%} |"
    print("| | Crowds: followed / wrong | Mean AUC of the four sets | `tracking` but off |")
    print("|---|---|---|---|", *lines, sep="\n")


if __name__ == "__main__":
    main()
