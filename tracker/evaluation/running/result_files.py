"""Boxes as the benchmarks' toolkits keep them: ours written, other people's read."""

import io
import re
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from tracker.errors import InputError
from tracker.evaluation.datasets.sequence import Boxes, shifted
from tracker.evaluation.running.runs import Failure, Outcome, Run
from tracker.files import replacing
from tracker.video.annotations import read_boxes, read_rows

GOT10K_REPETITIONS = 3
_REPEAT = re.compile(r"(.+)\.seed(\d+)")


def write_boxes(path: Path, run: Run, boxes: Boxes) -> None:
    """A row for each frame from the run's start, in the data set's own convention."""
    with replacing(path) as draft:
        draft.write_text(_as_text(shifted(boxes, run.sequence.rule.origin), 3))


def write_submission(path: Path, outcomes: Mapping[str, list[Outcome]]) -> None:
    """GOT-10k's archive: for each sequence, up to three runs' boxes, and their times."""
    with replacing(path) as draft, zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, runs in outcomes.items():
            runs = runs[:GOT10K_REPETITIONS]
            for number, run in enumerate(runs, 1):
                archive.writestr(f"{name}/{name}_{number:03}.txt", _as_text(run.boxes, 3))
            times = np.column_stack([run.seconds for run in runs if run.seconds is not None])
            archive.writestr(f"{name}/{name}_time.txt", _as_text(times, 8))


def _as_text(table: NDArray[np.float64], decimals: int) -> str:
    text = io.StringIO()
    np.savetxt(text, table, fmt=f"%.{decimals}f", delimiter=",")
    return text.getvalue()


class ResultFolder:
    """Results under our names, or those of got10k, pytracking or pysot. Case is ignored."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._files: dict[str, list[tuple[int, Path]]] = {}
        for path in sorted([*folder.glob("[!.]*.txt"), *folder.glob("*/[!.]*.txt")]):
            if path.parent != folder and not path.stem.endswith("_time"):
                repetition = re.fullmatch(rf"({re.escape(path.parent.name)})_(\d+)", path.stem)
                if not repetition:
                    continue
                name, seed = repetition[1], max(int(repetition[2]) - 1, 0)
            elif repeat := _REPEAT.fullmatch(path.stem):
                name, seed = repeat[1], int(repeat[2])
            else:
                name, seed = path.stem, 0
            self._files.setdefault(name.casefold(), []).append((seed, path))

    def read(self, runs: Iterable[Run]) -> Iterator[tuple[Run, Outcome | Failure]]:
        """Each run, once for every seed or repetition that the folder has of it."""
        for run in runs:
            names = [name + run.variation for name in (run.sequence.name, *run.sequence.aliases)]
            name = next((name.casefold() for name in names if name.casefold() in self._files), None)
            if name is None:
                yield run, Failure(f"{self._folder} has no {run.file_name}.")
                continue
            for repeat, (seed, path) in enumerate(sorted(self._files[name])):
                try:
                    boxes = _fitted(read_boxes(path), path, run)
                    result: Outcome | Failure = Outcome(boxes, None, self._times(name, repeat))
                except (InputError, OSError) as error:
                    result = Failure(str(error))
                yield replace(run, seed=seed, repeat=repeat), result

    def _times(self, name: str, repeat: int) -> NDArray[np.float64] | None:
        """Seconds for each frame, with a column for each repetition. Unusable ones are no loss."""
        try:
            return np.array(read_rows(self._files[f"{name}_time"][0][1]))[:, repeat]
        except (LookupError, ValueError, OSError):
            return None


def _fitted(boxes: Boxes, path: Path, run: Run) -> Boxes:
    sequence, frames = run.sequence, len(run.truth)
    if sequence.dataset == "LaSOT":  # published results for monkey-17 run past its truth
        boxes = boxes[:frames]
    # A file may cover the rows before the run's start, or those that the benchmark drops.
    if len(boxes) not in (frames, len(sequence.truth), frames + sequence.dropped_rows):
        raise InputError(f"{path} has {len(boxes):,} boxes for {frames:,} frames.")
    return shifted(boxes[-frames:], -sequence.rule.origin)
