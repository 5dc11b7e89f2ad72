"""Finished trials on disk, so that an interrupted evaluation resumes and a repeated one is free."""

import hashlib
import json
import zipfile
from functools import cache
from pathlib import Path

import numpy as np

from tracker.evaluation.datasets import Sequence
from tracker.evaluation.running.trials import Outcome, Trial
from tracker.evaluation.running.versions import versions
from tracker.files import replacing
from tracker.tracking.dependencies import unchanged

_WITHOUT_CHANCE = ("csrt", "kcf")
_ARRAYS = ("boxes", "confidence", "states", "seconds")


class Cache:
    """A file for each trial, named by everything that decides its boxes, this module's code too."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._fingerprint = cache(Sequence.fingerprint)
        folder.mkdir(parents=True, exist_ok=True)

    def key(self, trial: Trial) -> str:
        choice = trial.tracker
        seed = None if choice.is_ours and choice.name in _WITHOUT_CHANCE else trial.seed
        start = trial.start, trial.shift, trial.backwards
        footage = self._fingerprint(trial.sequence)
        facts = versions(), choice.source, choice.all_settings, seed, footage, start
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
