"""The annotated clips, and which of them may be learned from."""

import itertools
from dataclasses import dataclass
from pathlib import Path

from tracker.evaluation.datasets import Sequence, find_sequences
from tracker.evaluation.training_clips import TRAINING_CLIPS
from training.crowds import Crowd
from training.episodes import Episode

SETS = {
    "everyday": "footage/everyday",
    "aerial": "footage/aerial",
    "sky": "footage/sky",
    "OTB": "otb",
}
TUNING_CROWDS = "MOT16-11", "PETS09-S2L1", "zebrafish-07"


@dataclass(frozen=True)
class Clip:
    kind: str  # a key of SETS
    sequence: Sequence

    @property
    def is_held_out(self) -> bool:
        """Every fourth scene of each set, by name. Nothing is trained or fitted on these."""
        return self.name not in TRAINING_CLIPS[self.kind]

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
    return [
        Clip(kind, sequence)
        for kind, folder in SETS.items()
        for sequence in sorted(find_sequences(data / folder), key=lambda each: each.name)
    ]


def tuning_clips(data: Path) -> list[Clip]:
    return [clip for clip in find_clips(data) if not clip.is_held_out]


def tuning_crowds(data: Path) -> list[Crowd]:
    return [Crowd.read(data / "crowds" / f"{name}.mp4") for name in TUNING_CROWDS]
