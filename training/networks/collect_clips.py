"""Pack frames of the annotated clips and crowds that may be learned from.

python -m training.networks.collect_clips DATA PACKS
"""

import argparse
import itertools
from pathlib import Path

import numpy as np

from tracker.boxes import overlap
from tracker.tracking.particles import pose_of
from tracker.tracking.settings import SparseSettings
from tracker.tracking.sparse.outline import Outline, outline_of
from tracker.tracking.sparse.tracker import SparseTracker
from training.clips import Clip, tuning_clips
from training.crowds import Crowd, find_crowds
from training.networks.packs import Entry, Kind, compressed, filmed, packed

FRAMES_PER_CLIP, FRAMES_PER_CROWD = 70, 200
CROWDS = ("MOT16-11",)


def annotated(number: int, clip: Clip) -> list[Entry]:
    pictures, truth, *_ = clip.episode()
    present = np.flatnonzero((truth[:, 2:] >= 4).all(axis=1))
    chosen = present[:: -(-len(present) // FRAMES_PER_CLIP)]
    return [filmed(pictures[index], truth[index], number) for index in chosen]


def view_errors(clip: Clip) -> list[Outline]:
    """How the boxes that the tracker asks its network about differ from the true ones."""
    pictures, truth, *_ = clip.episode()
    model, errors = SparseTracker(SparseSettings()), []
    model.init(pictures[0], truth[0])
    for picture, true in zip(map(np.atleast_3d, pictures[1:]), truth[1:], strict=True):
        prediction = model.predict(picture, None)
        posterior = model.weigh(picture, prediction)
        model.conclude(picture, prediction, posterior)
        views = [each.encoding.box for each in posterior.proposals.candidates if each.encoding]
        errors += [outline_of(box, pose_of(true)) for box in views if overlap(box, true) > 0.1]
    return errors[:: len(errors) // FRAMES_PER_CLIP + 1]


def crowded(number: int, crowd: Crowd) -> list[Entry]:
    """Whole frames, so that each person's neighbours are known."""
    entries, step = [], -(-crowd.truth.shape[1] // FRAMES_PER_CROWD)
    for index, picture in itertools.islice(enumerate(crowd.pictures()), 0, None, step):
        data, scale = compressed(picture, min(800 / picture.shape[1], 1), 80)
        objects = [
            ((crowd.truth[i, index] * scale, Kind.FILMED, crowd.name, track, False), None)
            for i in np.flatnonzero(crowd.visibility[:, index] > 0.6)
            for track in [1000 * number + i]
        ]
        entries.append(Entry(data, objects))
    return entries


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("packs", type=Path)
    arguments = parser.parse_args()
    clips = tuning_clips(arguments.data)
    errors = [each for clip in clips for each in view_errors(clip)]
    np.save(arguments.packs / "view_errors.npy", np.array(errors, np.float32))
    pack = packed(entry for each in enumerate(clips) for entry in annotated(*each))
    pack.save(arguments.packs / "filmed.npz")
    crowds = enumerate(
        each for each in find_crowds(arguments.data / "crowds") if each.name in CROWDS
    )
    pack = packed(entry for number, crowd in crowds for entry in crowded(number, crowd))
    pack.save(arguments.packs / "crowds.npz")


if __name__ == "__main__":
    main()
