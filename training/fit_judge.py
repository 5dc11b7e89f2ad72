"""Fit the judge to the tracker's own candidates.

python -m training.fit_judge DATA WEIGHTS

A judge changes which candidates turn up, so tracking and fitting take turns, and the last few
rounds' rows are kept. In the first round the truth stands in for the judge. A clip is always
tracked with the network and the judge that have not seen its fold.
"""

import argparse
import copy
import dataclasses
import functools
import itertools
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit
from threadpoolctl import threadpool_limits

from tracker.boxes import overlap
from tracker.estimate import Estimate, State
from tracker.tracking.base import Image
from tracker.tracking.particles import Poses
from tracker.tracking.settings import SparseSettings
from tracker.tracking.sparse import judge
from tracker.tracking.sparse.candidate import Candidate
from tracker.tracking.sparse.outline import Outline, outline_of
from tracker.tracking.sparse.outliner import SHARED_CUES
from tracker.tracking.sparse.parameters import Parameters
from tracker.tracking.sparse.scouting import Scout
from tracker.tracking.sparse.tracker import SparseTracker
from training.clips import FOLDS, Clip, tuning_clips
from training.episodes import Episode, episodes
from training.no_coder import NO_CODER

UNITS = 8
RAMP = 0.05, 0.35  # overlaps, over which the label rises from 0 to 1
KEPT_ROUNDS = 4
MOST_ROWS = 120_000
# A wrong belief teaches the tracker, so it costs more than a wrong doubt: in sight, and in doubt.
MISTAKE_COSTS = np.array((3.0, 1.5))
ASTRAY_FRAMES = 60  # after so many on something else, there is little left to tell by
DECAY, OUTLINE_DECAY = 1.2e-3, 2e-5
OUTLINE_CUES = SHARED_CUES + 4
HISTORY = ("carried", "record")  # with the truth as judge, these would give it away
Rows = NDArray[np.float32]  # each ends with the right answer, a weight and the fold


class RecordingScout(Scout):
    note: Callable[[Candidate], None]

    def _weigh(self, frame: Image, candidate: Candidate) -> float:
        super()._weigh(frame, candidate)
        self.note(candidate)
        return candidate.evidence


class Recorder(SparseTracker):
    """Keeps each candidate's cues, overlap and frames astray; the outliner's cues and the truth."""

    scout_class = RecordingScout

    def record(self, episode: Episode, by_truth: bool) -> tuple[NDArray, NDArray]:
        self._candidates: list[NDArray] = []
        self._outlines = [np.empty((0, OUTLINE_CUES + 4))]
        self._by_truth, self._astray_for = by_truth, 0
        self.init(episode.pictures[0], episode.truth[0])
        self._scout.note = self._note
        for picture, box in zip(episode.pictures[1:], episode.truth[1:].tolist(), strict=True):
            self._true_box = box if box[2] > 0 and box[3] > 0 else None
            estimate = self.update(picture)
            if estimate.state == State.TRACKING:
                self._astray_for = (self._astray_for + 1) * (self._overlap(estimate) < RAMP[0])
        return np.array(self._candidates), np.concatenate(self._outlines)

    def _overlap(self, candidate: Candidate | Estimate) -> float:
        return overlap(candidate.box, self._true_box) if self._true_box else 0.0

    def _reshape(self, chosen: Candidate, pose: Poses) -> tuple[Poses, Outline]:
        if chosen.opinion and self._overlap(chosen) > 0.2:
            offsets, cues = copy.deepcopy(self._outliner).cues(pose, chosen)
            true = outline_of(self._true_box, pose)
            self._outlines.append(np.column_stack([cues, offsets, (0, 0, 1, 1), true]))
        return super()._reshape(chosen, pose)

    def _note(self, candidate: Candidate) -> None:
        self._candidates.append(
            np.append(candidate.cues, (self._overlap(candidate), self._astray_for))
        )
        if self._by_truth:
            candidate.evidence = min(20 * (self._overlap(candidate) - 0.2), 6.0)


def unseen_by(fold: int, weights: Path, parameters: Parameters) -> Parameters:
    """`parameters` with the weights that have learned nothing from this fold."""
    files = {name: weights / f"{name}-{fold}.npz" for name in ("network", "tracer", "judge")}
    return dataclasses.replace(parameters, **files)


def rows_of(
    clip: Clip, other: Clip, seed: int, weights: Path, start: Parameters, by_truth: bool
) -> tuple[Rows, Rows]:
    cv2.setNumThreads(1)
    model = Recorder(SparseSettings(), seed, unseen_by(clip.fold, weights, start))
    judged, outlined = [], []
    for episode in episodes(clip.episode(), other.episode(80), np.random.default_rng(seed)):
        candidates, outlines = model.record(episode, by_truth)
        folds = np.full(len(candidates), clip.fold)
        judged.append(np.column_stack([candidates[:, :-1], _weights(candidates), folds]))
        if episode.is_real:
            tail = np.tile(((1 + len(outlines) / 240) ** -0.5, clip.fold), (len(outlines), 1))
            outlined.append(np.column_stack([outlines, tail]))
    return np.concatenate(judged, dtype=np.float32), np.concatenate(outlined, dtype=np.float32)


def _weights(candidates: NDArray) -> NDArray:
    """One long mistake says little more than a short one, and its first frame matters most."""
    in_doubt = candidates[:, judge.CUE_NAMES.index("in_doubt")].astype(int)
    is_wrong, astray_for = candidates[:, -2] < 0.2, candidates[:, -1]
    case = 2 * in_doubt + is_wrong
    repeats = (1 + np.bincount(case)[case] / 100) * (1 + astray_for / ASTRAY_FRAMES)
    return np.where(is_wrong & (astray_for == 0), MISTAKE_COSTS[in_doubt], 1) / np.sqrt(repeats)


def fit_outliner(rows: Rows) -> NDArray:
    """The weights whose outline misses the true one least, for a place and for a side."""
    fitted = []
    for part in (rows[rows[:, -4] == is_side] for is_side in (0, 1)):
        cues, offsets, true = part[:, :-6], part[:, -6:-4], part[:, -3]
        shares = part[:, -2] / part[:, -2].sum()

        def loss(numbers: NDArray, cues=cues, offsets=offsets, true=true, shares=shares) -> tuple:
            beliefs = expit(cues @ numbers.reshape(2, -1).T)
            miss = (beliefs * offsets).sum(axis=1) - true
            length = np.hypot(miss, 0.02)
            slopes = (shares * miss / length)[:, None] * offsets * beliefs * (1 - beliefs)
            gradient = (slopes.T @ cues).ravel() + 2 * OUTLINE_DECAY * numbers
            return 100 * (shares @ length + OUTLINE_DECAY * numbers @ numbers), 100 * gradient

        fitted += [minimize(loss, np.zeros(2 * OUTLINE_CUES), jac=True).x.reshape(2, -1)] * 2
    return np.array(fitted)


def thinned(rows: Rows) -> Rows:
    """At most about MOST_ROWS, which weigh as much as all did."""
    chance = np.minimum(rows[:, -2] * MOST_ROWS / rows[:, -2].sum(), 1)
    rows = rows.copy()
    rows[:, -2] /= chance
    return rows[np.random.default_rng(0).random(len(rows)) < chance]


def fit(rows: Rows, without: tuple[str, ...] = ()) -> dict[str, NDArray]:
    """The weights with the least cross-entropy, none of them against its cue's direction."""
    cues, (true, weight, _) = rows[:, :-3], rows[:, -3:].T
    labels, weight = np.clip((true - RAMP[0]) / (RAMP[1] - RAMP[0]), 0, 1), weight / weight.sum()
    mean, spread = cues.mean(axis=0), cues.std(axis=0) + 0.02
    inputs = np.column_stack([(cues - mean) / spread, np.ones(len(cues), np.float32)])
    bounds = [
        (0, 0) if name in without else (None, None) if name in judge.EITHER_WAY else (0, None)
        for name in judge.CUE_NAMES
    ]
    size = (UNITS + 1) * inputs.shape[1]  # the last unit is the straight one
    bounds = [*bounds, (None, None)] * (UNITS + 1) + [(0, None)] * UNITS
    decays = DECAY * np.r_[np.tile([1.0] * len(mean) + [0.0], UNITS + 1), [1.0] * UNITS]

    def loss(numbers: NDArray) -> tuple[float, NDArray]:
        hidden, output = np.split(numbers.astype(np.float32), [size])
        summed = hidden.reshape(UNITS + 1, -1) @ inputs.T
        shrink = 1 / np.sqrt(1 + summed[:-1] ** 2)
        units = summed[:-1] * shrink
        evidence = output @ units + summed[-1]
        slope = weight * (expit(evidence) - labels)
        slopes = np.vstack([shrink * shrink * shrink * slope * output[:, None], slope])
        value = np.sum(weight * (np.logaddexp(0, evidence) - labels * evidence), dtype=float)
        gradient = np.r_[(slopes @ inputs).ravel(), units @ slope]
        return value + decays @ numbers**2, gradient + 2 * decays * numbers

    rng, shape = np.random.default_rng(0), (UNITS + 1, inputs.shape[1])
    hidden = rng.exponential(0.1, shape) * (rng.random(shape) < 0.5)
    hidden[:, -1] = rng.normal(0, 1, UNITS + 1)
    start = np.r_[hidden.ravel(), np.full(UNITS, 0.5)]
    found = minimize(loss, start, jac=True, bounds=bounds, options={"maxiter": 200})
    hidden, output = np.split(found.x, [size])
    hidden = hidden.reshape(shape)
    weights = hidden[:, :-1] / spread
    return {"hidden": np.column_stack([weights, hidden[:, -1] - weights @ mean]), "output": output}


def save_judge(fold: int, judged: Rows, outlined: Rows, weights: Path, without: tuple) -> None:
    """One that has not seen this fold; past the last fold, one from all the rows."""
    outline = fit_outliner(outlined[outlined[:, -1] != fold])
    fitted = fit(judged[judged[:, -1] != fold], without)
    name = f"judge-{fold}" if fold < FOLDS else "judge"
    np.savez(weights / f"{name}.npz", **fitted, outline=outline)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("weights", type=Path, help="the folder that train_network wrote")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--no-coder", action="store_true", help="for the ablation's variant")
    arguments = parser.parse_args()
    start = NO_CODER if arguments.no_coder else Parameters()
    clips, weights, rounds = tuning_clips(arguments.data), arguments.weights, []
    for fold in range(FOLDS):
        blank = {"hidden": np.zeros((1, len(judge.CUE_NAMES) + 1)), "output": np.zeros(0)}
        np.savez(
            weights / f"judge-{fold}.npz", **blank, outline=np.full((4, 2, OUTLINE_CUES), -0.2)
        )
    for number in range(arguments.rounds):
        others = np.roll(np.array(clips), np.random.default_rng(number).integers(4, len(clips) - 4))
        seeds = number * len(clips) + np.arange(len(clips))
        job = functools.partial(rows_of, weights=weights, start=start, by_truth=number == 0)
        # Anew, as a process keeps the weights that it has loaded.
        with ProcessPoolExecutor(initializer=threadpool_limits, initargs=(1,)) as pool:
            rows = list(pool.map(job, clips, others, seeds.tolist()))
            rounds = [*rounds[1 - KEPT_ROUNDS :], rows] if number > 1 else [rows]
            judged, outlined = map(np.concatenate, zip(*itertools.chain(*rounds), strict=True))
            data = thinned(judged), outlined, weights, () if number else HISTORY
            folds = range(FOLDS + (number + 1 == arguments.rounds))
            list(pool.map(save_judge, folds, *map(itertools.repeat, data)))
        print(f"Round {number + 1}: {len(judged):,} candidates", flush=True)


if __name__ == "__main__":
    main()
