"""The annotated clips, and which of them may be learned from."""

import itertools
from dataclasses import dataclass
from pathlib import Path

from tracker.evaluation.datasets import Sequence, find_sequences
from training.episodes import Episode

SETS = {
    "everyday": "footage/everyday",
    "aerial": "footage/aerial",
    "sky": "footage/sky",
    "OTB": "otb",
}
# Every fourth scene of each set by name. Nothing is trained, fitted or chosen on these.
HELD_OUT = {
    "everyday": ("Skating1", "birds-thermal", "car-vot", "fernando-vot", "pedestrian2", "traffic"),
    "aerial": ("S0601", "group2_2", "wakeboard10"),
    "sky": (
        *("IR_BIRD_017", "IR_DRONE_063", "IR_HELICOPTER_043"),
        *("V_BIRD_004", "V_DRONE_044", "V_HELICOPTER_029"),
    ),
    "OTB": ("Couple", "Diving", "Football1", "Jogging-1", "Jogging-2", "MotorRolling", "Toy"),
}
FOLDS = 2


@dataclass(frozen=True)
class Clip:
    kind: str  # a key of SETS
    sequence: Sequence
    fold: int | None  # for cross-validation; None if held out

    @property
    def name(self) -> str:
        return self.sequence.name

    def episode(self, most_frames: int | None = None) -> Episode:
        """The frames from the first box on."""
        truth = self.sequence.truth[self.sequence.start :][:most_frames]
        with self.sequence.open() as source:
            frames = itertools.islice(source.frames(self.sequence.start), len(truth))
            pictures = [frame.image for frame in frames]
        return Episode(pictures, truth[: len(pictures)])


def find_clips(data: Path) -> list[Clip]:
    clips = []
    for kind, folder in SETS.items():
        scenes: dict[str, int] = {}
        for sequence in sorted(find_sequences(data / folder), key=lambda each: each.name):
            fold = None
            if sequence.name not in HELD_OUT[kind]:
                # car16_1 and car16_2 show one scene, so they share a fold.
                scene = sequence.name if kind == "sky" else sequence.name.rstrip("0123456789_-")
                fold = scenes.setdefault(scene, len(scenes) % FOLDS)
            clips.append(Clip(kind, sequence, fold))
    return clips


def tuning_clips(data: Path) -> list[Clip]:
    return [clip for clip in find_clips(data) if clip.fold is not None]
