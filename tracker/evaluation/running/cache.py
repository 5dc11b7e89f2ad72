"""Finished trials on disk, so that an interrupted evaluation resumes and a repeated one is free."""

import hashlib
import json
import os
import zipfile
from functools import cache
from pathlib import Path

import numpy as np

from tracker.evaluation.datasets import Sequence
from tracker.evaluation.running.trials import Outcome, Trial
from tracker.evaluation.running.versions import versions
from tracker.files import replacing
from tracker.tracking.dependencies import stamp_of, unchanged

_WITHOUT_CHANCE = ("csrt", "kcf")
# OpenCV, ONNX Runtime and their like open these from compiled code, which Python does not see.
_NETWORK_SUFFIXES = (".onnx", ".ort", ".pt", ".pb", ".tflite", ".caffemodel", ".engine", ".bin")
_ARRAYS = ("boxes", "confidence", "states", "seconds")


class Cache:
    """A file for each trial, named by everything that decides its boxes, this module's code too."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._fingerprint = cache(Sequence.fingerprint)
        self._networks_beside = cache(_networks_beside)
        folder.mkdir(parents=True, exist_ok=True)

    def key(self, trial: Trial) -> str:
        choice = trial.tracker
        seed = None if choice.is_ours and choice.name in _WITHOUT_CHANCE else trial.seed
        start = trial.start, trial.shift, trial.backwards
        footage = self._fingerprint(trial.sequence)
        files = [each for each in map(str, choice.settings.values()) if os.path.isfile(each)]  # noqa: PTH113
        files += self._networks_beside(choice.file) if choice.file else []
        stamps = {file: stamp_of(file) for file in files}
        facts = versions(), choice.source, choice.all_settings, stamps, seed, footage, start
        return hashlib.sha256(json.dumps(facts, sort_keys=True).encode()).hexdigest()[:32]

    def get(self, key: str) -> Outcome | None:
        try:
            with (self._folder / f"{key}.npz").open("rb") as file, np.load(file) as saved:
                sources = json.loads(saved["sources"].item())
                outcome = Outcome(**{name: saved[name] for name in _ARRAYS}, sources=sources)
        except (OSError, ValueError, EOFError, KeyError, zipfile.BadZipFile):
            return None
        return outcome if unchanged(sources) else None

    def put(self, key: str, outcome: Outcome) -> None:
        with replacing(self._folder / f"{key}.npz") as draft:
            arrays = {name: getattr(outcome, name) for name in _ARRAYS}
            np.savez(draft, **arrays, sources=json.dumps(outcome.sources))


def _networks_beside(file: Path) -> list[str]:
    near = (*file.parent.glob("*"), *file.parent.glob("*/*"))
    return [str(each) for each in near if each.suffix in _NETWORK_SUFFIXES and each.is_file()]
