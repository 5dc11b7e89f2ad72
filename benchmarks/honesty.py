"""Does a tracker admit that its target is gone, and find it again?

    python benchmarks/honesty.py DATA

A still wall, cut from another clip, covers the target's whole path for 25 frames, at three moments
in each clip. And after 40 frames the picture cuts to another clip for 40, and then back.
"""

import argparse
import functools
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import cv2
import numpy as np

import tracker
from training.clips import SETS, Clip, find_clips
from training.episodes import Episode, behind_wall, cut_away
from training.trials import play

HIDDEN, CUT = 25, 40  # frames
JUDGED = slice(10, 26)  # frames after the return
MOMENTS = (0.25, 0.5, 0.75)  # of the frames at which a wall leaves time to be judged


def outcome(name: str, seed: int, episode: Episode, start: int, back: int) -> tuple[float, bool]:
    """The share of the hidden frames that is admitted, and whether the target is found again."""
    trial = play(tracker.create(name, seed), episode.part(slice(back + JUDGED.stop)))
    found = (trial.tracking & (trial.overlaps > 0.3))[back:][JUDGED]
    return 1 - trial.tracking[start:back].mean(), found.mean() > 0.5


def outcomes(clip: Clip, donor: Clip, name: str, seeds: int) -> np.ndarray:
    """By seed: the three walls, then the cut."""
    cv2.setNumThreads(1)
    episode, other = clip.episode(), donor.episode().pictures
    length, cases = len(episode.truth), []
    for moment in MOMENTS:
        start = max(round(moment * (length - HIDDEN - JUDGED.stop)), 1)
        covered = behind_wall(episode, start, start + HIDDEN, other[len(other) // 2])
        cases.append((covered, start, start + HIDDEN))
    cases.append((cut_away(episode, CUT, CUT, other[:CUT]), CUT, CUT + len(other[:CUT])))
    return np.array([[outcome(name, seed, *case) for case in cases] for seed in range(seeds)])


def main() -> None:
    parser = argparse.ArgumentParser(description="Hide each target behind walls and a cut.")
    parser.add_argument("data", type=Path)
    parser.add_argument("--set", default="OTB", choices=SETS)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("-t", "--tracker", default="sparse", choices=tracker.TRACKER_NAMES)
    arguments = parser.parse_args()
    clips = [clip for clip in find_clips(arguments.data) if clip.kind == arguments.set]
    clips = [clip for clip in clips if len(clip.sequence.truth) >= CUT + JUDGED.stop]
    half = len(clips) // 2
    with ProcessPoolExecutor() as pool:
        job = functools.partial(outcomes, name=arguments.tracker, seeds=arguments.seeds)
        results = np.array(list(pool.map(job, clips, clips[half:] + clips[:half])))
    held_out = np.array([clip.is_held_out for clip in clips])
    print("| Admitted / found again | held out | tuning | all |\n|---|---|---|---|")
    for label, cases in (("Walls", results[:, :, :-1]), ("Cuts", results[:, :, -1:])):
        means = (each.mean(axis=(0, 1, 2)) for each in (cases[held_out], cases[~held_out], cases))
        print(f"| {label} | {' | '.join(f'{gone:.1%} / {found:.1%}' for gone, found in means)} |")


if __name__ == "__main__":
    main()
