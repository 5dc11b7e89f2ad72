"""Success AUC and truthfulness on the four sets of clips, as the mean over seeds.

    python benchmarks/accuracy.py DATA -t sparse -t csrt

Each clip is tracked once from its first frame. The clips that nothing was tuned on stand apart.
"""

import argparse
import functools
from pathlib import Path

import numpy as np

import tracker
from tracker.tracking.base import Tracker
from training.clips import SETS, Clip, find_clips
from training.trials import Trial, trials, truthfulness

PARTS = {"held out": (True,), "tuning": (False,), "all": (True, False)}


def make(seed: int, _clip: Clip, name: str) -> Tracker:
    return tracker.create(name, seed)


def of_part(
    clips: list[Clip], by_clip: list[list[Trial]], part: str, kinds: set[str]
) -> list[Trial]:
    return [
        trial
        for clip, by_seed in zip(clips, by_clip, strict=True)
        if clip.kind in kinds and clip.is_held_out in PARTS[part]
        for trial in by_seed
    ]


def argument_parser(description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help=f"the folder that holds {', '.join(SETS.values())}")
    parser.add_argument("--seeds", type=int, default=3)
    return parser


def main() -> None:
    parser = argument_parser("Score trackers on the four sets of clips.")
    parser.add_argument("-t", "--tracker", action="append", choices=tracker.TRACKER_NAMES)
    parser.add_argument("--each", action="store_true", help="also print each clip's AUC")
    arguments = parser.parse_args()
    names, clips = arguments.tracker or [tracker.DEFAULT_TRACKER], find_clips(arguments.data)
    makers = [functools.partial(make, name=name) for name in names]
    for name, by_clip in zip(names, trials(clips, makers, arguments.seeds), strict=True):
        print(f"\n| `{name}`: AUC / precision | {' | '.join(SETS)} |\n|---|---|---|---|---|")
        for part in PARTS:
            means = (np.mean([t[:2] for t in of_part(clips, by_clip, part, {k})], 0) for k in SETS)
            print(f"| {part} | {' | '.join(f'{auc:.3f} / {near:.3f}' for auc, near in means)} |")
        for label, kinds in (("footage", set(SETS) - {"OTB"}), ("OTB", {"OTB"})):
            figures = [truthfulness(of_part(clips, by_clip, part, kinds)) for part in PARTS]
            print(f"\n| On {label} | {' | '.join(PARTS)} |\n|---|---|---|---|")
            for measure in figures[0]:
                print(f"| {measure} | {' | '.join(f'{each[measure]:.3f}' for each in figures)} |")
        for clip, by_seed in zip(clips, by_clip, strict=True) if arguments.each else ():
            print(clip.name, *(f"{trial.auc:.3f}" for trial in by_seed))


if __name__ == "__main__":
    main()
