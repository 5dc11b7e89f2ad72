"""Finished runs on disk, so that an interrupted evaluation resumes and a repeated one is free."""

import hashlib
import json
import zipfile
from functools import cache
from pathlib import Path

import numpy as np

from tracker.evaluation.datasets import Sequence
from tracker.evaluation.running.runs import Outcome, Run
from tracker.evaluation.running.sources import unchanged
from tracker.evaluation.running.versions import versions
from tracker.files import replacing


class Cache:
    """A file for each run, named by everything that decides its boxes, this module's code too."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._fingerprint = cache(Sequence.fingerprint)
        folder.mkdir(parents=True, exist_ok=True)

    def key(self, run: Run) -> str:
        contender = run.contender
        tracker = contender.source, contender.all_settings, contender.uses_seed and run.seed
        facts = versions(), tracker, self._fingerprint(run.sequence), run.start, run.shift
        return hashlib.sha256(json.dumps(facts, sort_keys=True).encode()).hexdigest()[:32]

    def get(self, key: str) -> Outcome | None:
        try:
            with (self._folder / f"{key}.npz").open("rb") as file, np.load(file) as saved:
                sources = json.loads(saved["sources"].item())
                outcome = Outcome(saved["boxes"], saved["tracking"], saved["seconds"], sources)
        except (OSError, ValueError, EOFError, KeyError, zipfile.BadZipFile):
            return None
        return outcome if unchanged(sources) else None

    def put(self, key: str, outcome: Outcome) -> None:
        with replacing(self._folder / f"{key}.npz") as draft:
            np.savez(draft, **{**vars(outcome), "sources": json.dumps(outcome.sources)})
