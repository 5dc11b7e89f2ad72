"""Find which way the default tracker's parameters should move, by cross-validation.

python -m training.fit_parameters DATA WEIGHTS

Every run of a tuning clip, either way from any frame, moves all the parameters at once, up or down
at random, and its twin makes the opposite moves. Regression on the differences gives each one's
effect from all the runs together. A clip is tracked with the weights that have not seen its fold.
Take a step only where the effect stands out from its error.
"""

import argparse
import dataclasses
import functools
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from tracker.tracking.settings import SparseSettings
from tracker.tracking.sparse.parameters import Parameters
from tracker.tracking.sparse.tracker import SparseTracker
from training.clips import SETS, Clip, tuning_clips
from training.fit_judge import unseen_by
from training.no_coder import NO_CODER
from training.trials import OFF, play

# A step multiplies or divides by these.
STEPS = {
    "label_sigma": 1.2,
    "support": 1.1,
    "young_support": 1.2,
    "edge_penalty": 1.8,
    "filter_rate": 1.4,
    "colour_rate": 1.5,
    "colour_weight": 1.3,
    "shift_cost": 1.7,
    "span": 1.1,
    "anchor": 1.8,
    "replace_every": 1.5,
    "size_gain": 1.3,
    "aspect_gain": 1.6,
    "growth": 1.8,
    "ask_after_change": 1.4,
    "outline_trust": 1.25,
    "trace_after_change": 1.7,
    "traced_gain": 1.4,
    "traced_miss": 1.2,
    "traced_fit": 1.2,
    "unbiasing": 1.4,
    "movement_weight": 1.6,
    "movement_floor": 1.4,
    "unsettled_change": 1.8,
    "unlike_pull": 1.8,
    "tempering": 1.6,
    "place_feedback": 1.8,
    "shape_feedback": 1.8,
    "slip": 1.5,
    "disagree_below": 1.2,
    "remember_every": 2.0,
    "switch_cost": 2.0,
    "search_below": 1.8,
    "least_trust": 1.5,
    "trust_at": 1.5,
}
LEAST_FRAMES, MOST_FRAMES = 45, 260


def differences(
    clip: Clip, seed: int, weights: Path, usual: Parameters, pairs: int
) -> NDArray[np.float64]:
    """For each pair: the moves, and half the difference in AUC and in the share wrongly claimed."""
    cv2.setNumThreads(1)
    rng, whole, rows = np.random.default_rng(seed), clip.episode(), []
    for pair in range(pairs):
        start = rng.integers(max(len(whole.truth) - LEAST_FRAMES, 1)) if pair > 1 else 0
        episode = whole.part(slice(None, None, -1 if pair % 2 else 1))
        episode = episode.part(slice(start, start + MOST_FRAMES))
        if np.isnan(episode.truth[0, 0]):
            continue
        moves, outcomes = rng.choice((-1, 1), len(STEPS)), []
        for signs in (moves.tolist(), (-moves).tolist()):
            changes = {
                n: getattr(usual, n) * STEPS[n] ** s for n, s in zip(STEPS, signs, strict=True)
            }
            parameters = unseen_by(clip.fold, weights, dataclasses.replace(usual, **changes))
            trial = play(SparseTracker(SparseSettings(), pair, parameters), episode)
            outcomes.append((trial.auc, np.mean(trial.tracking & (trial.overlaps < OFF))))
        rows.append([*moves, *np.subtract(*outcomes) / 2])
    return np.array(rows)


def print_effects(rows: NDArray[np.float64]) -> None:
    moves, outcomes = rows[:, :-2], rows[:, -2:]
    effects = np.linalg.lstsq(moves, outcomes, rcond=None)[0]
    error = (outcomes - moves @ effects)[:, 0].std() / np.sqrt(len(rows))
    print(f"A step up changes AUC (± {error:.4f}) and the share of frames wrongly claimed by:")
    for name, (auc, wrong) in zip(STEPS, effects, strict=True):
        print(f"{name:18} {auc:+.4f} {wrong:+.4f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("weights", type=Path, help="the folder that fit_judge wrote to")
    parser.add_argument("--pairs", type=int, default=18, help="of runs, for each clip")
    parser.add_argument("--sets", nargs="+", choices=SETS, default=list(SETS))
    parser.add_argument("--no-coder", action="store_true", help="for the ablation's variant")
    arguments = parser.parse_args()
    usual = NO_CODER if arguments.no_coder else Parameters()
    clips = [clip for clip in tuning_clips(arguments.data) if clip.kind in arguments.sets]
    job = functools.partial(
        differences, weights=arguments.weights, usual=usual, pairs=arguments.pairs
    )
    with ProcessPoolExecutor() as pool:
        print_effects(np.concatenate(list(pool.map(job, clips, range(len(clips))))))


if __name__ == "__main__":
    main()
