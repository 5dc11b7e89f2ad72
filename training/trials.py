"""Running trackers on clips, and the figures that come of it."""

import functools
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.stats import rankdata

from tracker.boxes import overlaps
from tracker.cli.progress import progress
from tracker.estimate import State
from tracker.evaluation.metrics import score
from tracker.evaluation.running.worker_process import SPAWN
from tracker.pipeline import follow
from tracker.tracking.base import Tracker
from tracker.video.source import Frame
from training.clips import Clip
from training.episodes import Episode

Maker = Callable[[int, Clip], Tracker]  # from a seed, for a clip
OFF, ON, RIGHT = 0.1, 0.2, 0.5  # overlaps


class Trial(NamedTuple):
    auc: float
    precision: float
    overlaps: NDArray[np.float64]  # 0 where the target is absent
    confidences: NDArray[np.float64]
    tracking: NDArray[np.bool_]


def play(model: Tracker, episode: Episode) -> Trial:
    frames = (Frame(index, None, picture) for index, picture in enumerate(episode.pictures))
    estimates = [step.estimates[0] for step in follow(frames, [(model, tuple(episode.truth[0]))])]
    boxes = [estimate.box for estimate in estimates]
    scores = score(boxes, episode.truth)
    return Trial(
        scores.auc,
        scores.precision,
        np.nan_to_num(overlaps(boxes, episode.truth)),
        np.array([estimate.confidence for estimate in estimates]),
        np.array([estimate.state == State.TRACKING for estimate in estimates]),
    )


def _play_all(clip: Clip, makers: Sequence[Maker], seeds: int) -> list[list[Trial]]:
    cv2.setNumThreads(1)
    episode = clip.episode()
    return [[play(make(seed, clip), episode) for seed in range(seeds)] for make in makers]


def trials(clips: Sequence[Clip], makers: Sequence[Maker], seeds: int) -> list[list[list[Trial]]]:
    """One pass from the first frame, by maker, clip and seed."""
    by_clip = []
    with ProcessPoolExecutor(mp_context=SPAWN) as pool:
        pending = pool.map(functools.partial(_play_all, makers=makers, seeds=seeds), clips)
        with progress("Tracking", len(clips), "clips") as advance:
            for result in pending:
                by_clip.append(result)
                advance()
    return [list(by_maker) for by_maker in zip(*by_clip, strict=True)]


def truthfulness(played: Sequence[Trial]) -> dict[str, float]:
    """Over all the frames of these trials."""
    overlap, confidence, tracking = (np.concatenate([t[k] for t in played]) for k in (2, 3, 4))
    right, wrong = overlap > RIGHT, overlap < OFF
    ranks = rankdata(np.r_[confidence[right], confidence[wrong]])[: right.sum()]
    bins = np.minimum(confidence * 10, 9).astype(int)
    return {
        "`tracking` frames that are off the target": (wrong & tracking).sum() / tracking.sum(),
        "Right frames that are in doubt": (right & ~tracking).sum() / right.sum(),
        "AUROC of confidence": (ranks.mean() - (right.sum() + 1) / 2) / max(wrong.sum(), 1),
        "Calibration error": abs(np.bincount(bins, confidence - (overlap > ON))).sum() / len(bins),
    }
