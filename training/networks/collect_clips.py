"""Pack frames of the annotated clips and crowds that may be learned from.

python -m training.networks.collect_clips DATA PACKS
"""

import argparse
import itertools
from pathlib import Path

import cv2
import numpy as np

from training.clips import Clip, tuning_clips
from training.crowds import Crowd, find_crowds
from training.networks.packs import Entry, Kind, compressed, packed

FRAMES_PER_CLIP, FRAMES_PER_CROWD = 70, 200
CROWDS = ("MOT16-11",)
REACH = 2.6  # box sides round the target's centre


def filmed(number: int, clip: Clip) -> list[Entry]:
    truth = clip.sequence.truth
    present = np.flatnonzero((truth[:, 2:] >= 4).all(axis=1))
    chosen, entries = set(present[:: -(-len(present) // FRAMES_PER_CLIP)]), []
    with clip.sequence.open() as source:
        for index, frame in enumerate(source.frames(0)):
            if index not in chosen:
                continue
            picture, box = frame.image, truth[index]
            picture = cv2.cvtColor(picture, cv2.COLOR_GRAY2BGR) if picture.ndim == 2 else picture
            low = np.maximum(box[:2] + box[2:] * (0.5 - REACH), 0).astype(int)
            high = (box[:2] + box[2:] * (0.5 + REACH)).astype(int)
            part = picture[low[1] : high[1], low[0] : high[0]]
            data, scale = compressed(part, min(48 / box[2:].min(), 1), 75)
            record = (box - (*low, 0, 0)) * scale, Kind.FILMED, "", 10**6 + number, False
            entries.append(Entry(data, [(record, None)]))
    return entries


def crowded(number: int, crowd: Crowd) -> list[Entry]:
    """Whole frames, so that each person's neighbours are known."""
    entries, step = [], -(-crowd.truth.shape[1] // FRAMES_PER_CROWD)
    for index, picture in itertools.islice(enumerate(crowd.pictures()), 0, None, step):
        data, scale = compressed(picture, min(800 / picture.shape[1], 1), 80)
        objects = [
            ((crowd.truth[i, index] * scale, Kind.FILMED, crowd.name, track, False), None)
            for i in np.flatnonzero(crowd.visibility[:, index] > 0.6)
            for track in [2 * 10**6 + 1000 * number + i]
        ]
        entries.append(Entry(data, objects))
    return entries


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("packs", type=Path)
    arguments = parser.parse_args()
    clips = enumerate(tuning_clips(arguments.data))
    pack = packed(entry for number, clip in clips for entry in filmed(number, clip))
    pack.save(arguments.packs / "filmed.npz")
    crowds = enumerate(
        each for each in find_crowds(arguments.data / "crowds") if each.name in CROWDS
    )
    pack = packed(entry for number, crowd in crowds for entry in crowded(number, crowd))
    pack.save(arguments.packs / "crowds.npz")


if __name__ == "__main__":
    main()
