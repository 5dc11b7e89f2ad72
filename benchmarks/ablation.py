"""What each part of the default tracker is worth, and how it does without the coder.

    python benchmarks/ablation.py DATA

Each variant changes the parameters alone. Only the last has a judge of its own, so a part that the
judge takes cues from is switched off only as far as it moves the box.
"""

import functools
import math

import numpy as np
from accuracy import argument_parser, of_part

from tracker.tracking.settings import SparseSettings
from tracker.tracking.sparse.parameters import Parameters
from tracker.tracking.sparse.tracker import SparseTracker
from training.clips import SETS, Clip, find_clips
from training.no_coder import NO_CODER
from training.trials import trials


def make(seed: int, _clip: Clip, gamma: float = 0.9, **changes: object) -> SparseTracker:
    return SparseTracker(SparseSettings(gamma=gamma), seed, Parameters(**changes))


VARIANTS = {
    "**`sparse`**": {},
    "without the matcher's edges": {"outline_trust": 0},
    "without the tracer's edges": {"traced_gain": 0, "matched_odds": math.inf, "retrace_below": 0},
    "without movement": {"movement_weight": 0},
    "without other candidates": {"searches": False},
    "without colour histograms": {"colour_weight": 0, "scan_colour_weight": 0},
    "without alignment": {"first_rigid_below": 0, "rigid_below": 0},
    "without the care for loose boxes": {"loose_damping": 0, "least_detail": 0.1},
    "with γ = 1": {"gamma": 1.0},
    "without the coder: the nearest template, tuned on its own": vars(NO_CODER),
}


def main() -> None:
    arguments = argument_parser("Score variants of the default tracker.").parse_args()
    clips = find_clips(arguments.data)
    makers = [functools.partial(make, **changes) for changes in VARIANTS.values()]
    print(f"| AUC | {' | '.join(SETS)} | Mean | Held out |\n|---|---|---|---|---|---|---|")
    for name, by_clip in zip(VARIANTS, trials(clips, makers, arguments.seeds), strict=True):
        every, held_out = (
            [np.mean([t.auc for t in of_part(clips, by_clip, part, {kind})]) for kind in SETS]
            for part in ("all", "held out")
        )
        cells = (f"{auc:.3f}" for auc in (*every, np.mean(every), np.mean(held_out)))
        print(f"| {name} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
