"""Results as the benchmarks' toolkits keep them: ours written, other people's read."""

import csv
import io
import re
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from tracker.charts.tables import write_table
from tracker.errors import InputError
from tracker.estimate import State
from tracker.evaluation.datasets import rules
from tracker.evaluation.datasets.regions import FAILED, read_regions
from tracker.evaluation.datasets.sequence import shifted
from tracker.evaluation.running.trials import Failure, Outcome, Trial
from tracker.files import replacing
from tracker.track import STATES
from tracker.video.annotations import read_boxes, read_rows

Floats = NDArray[np.float64]
GOT10K_REPETITIONS = 3
# Where the VOT toolkit keeps a tracker's single passes and multi-start runs, best first.
VOT_EXPERIMENTS = ("longterm", "unsupervised", "baseline")
_REPEAT = re.compile(r"(.+)\.seed(\d+)")
_VOT_ROW = re.compile(rb"\W*(1\s*$|m-?\d)")
_ANCHOR_DIGITS = 8


def write_result(path: Path, trial: Trial, outcome: Outcome) -> None:
    """The boxes in the data set's own convention, and what else is known of each frame."""
    assert outcome.confidence is not None and outcome.states is not None
    assert outcome.seconds is not None
    states = (STATES[state].value for state in outcome.states.tolist())
    columns = trial.frames.tolist(), outcome.confidence.tolist(), states, outcome.seconds.tolist()
    header = "frame", "confidence", "state", "seconds"
    write_table(details_path(path), header, zip(*columns, strict=True))
    with replacing(path) as draft:
        draft.write_text(_as_text(shifted(outcome.boxes, trial.sequence.rule.origin), 3))


def details_path(boxes: Path) -> Path:
    return boxes.parent / "frames" / f"{boxes.stem}.csv"


def write_submission(path: Path, rule: rules.Rule, outcomes: Mapping[str, list[Outcome]]) -> None:
    """TrackingNet's server takes one run of each sequence; GOT-10k's three, with their times."""
    with replacing(path) as draft, zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, runs in outcomes.items():
            if rule == rules.TRACKINGNET:
                archive.writestr(f"{name}.txt", _as_text(runs[0].boxes, 3))
                continue
            runs = runs[:GOT10K_REPETITIONS]
            for number, run in enumerate(runs, 1):
                archive.writestr(f"{name}/{name}_{number:03}.txt", _as_text(run.boxes, 3))
            times = np.column_stack([run.seconds for run in runs if run.seconds is not None])
            archive.writestr(f"{name}/{name}_time.txt", _as_text(times, 8))


def _as_text(table: Floats, decimals: int) -> str:
    text = io.StringIO()
    np.savetxt(text, table, fmt=f"%.{decimals}f", delimiter=",")
    return text.getvalue()


class ResultFolder:
    """Results under our names, or those of got10k, pytracking, pysot or VOT, in any case."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._files: dict[str, dict[int, Path]] = {}  # by name and seed
        self._anchored: dict[tuple[str, int], Path] = {}
        for place in (folder, *(folder / name for name in VOT_EXPERIMENTS)):
            earlier, self._files = self._files, {}
            # Of two files for one run, the toolkit takes the text.
            for pattern in ("[!.]*.txt", "*/[!.]*.txt", "*/[!.]*.bin"):
                for path in sorted(place.glob(pattern)):
                    self._add(path, nested=path.parent != place)
            self._files |= earlier  # two experiments' repetitions are never mixed
        # Case decides only between namesakes, such as Dog.txt and dog.txt.
        self._files = {name.casefold(): own for name, own in self._files.items()} | self._files

    @property
    def has_multi_start(self) -> bool:
        return bool(self._anchored)

    def read(self, trials: Iterable[Trial]) -> Iterator[tuple[Trial, Outcome | Failure]]:
        """Each trial, once for every seed or repetition that the folder has of it."""
        for trial in trials:
            name, paths = self._paths(trial)
            if not paths:
                yield trial, Failure(f"{self._folder} has no {trial.file_name}.")
            for repeat, (seed, path) in enumerate(sorted(paths.items())):
                try:
                    outcome = _read(path, trial)
                    if outcome.seconds is None:
                        outcome = replace(outcome, seconds=self._times(name, repeat))
                    result: Outcome | Failure = outcome
                except (InputError, OSError) as error:
                    result = Failure(str(error))
                yield replace(trial, seed=seed, repeat=repeat), result

    def _add(self, path: Path, nested: bool) -> None:
        name, seed = path.stem, 0
        if nested and not name.endswith("_time"):
            own = rf"{re.escape(path.parent.name)}(?:_.+)?"  # VOT may add a target's id
            if not (numbered := re.fullmatch(rf"({own})_(\d+)", name)):
                return
            name, number = numbered[1], int(numbered[2])
            if len(numbered[2]) == _ANCHOR_DIGITS:
                self._anchored.setdefault((name.casefold(), number), path)
                return
            seed = max(number - 1, 0)
        elif repeat := _REPEAT.fullmatch(name):
            name, seed = repeat[1], int(repeat[2])
        self._files.setdefault(name, {}).setdefault(seed, path)

    def _paths(self, trial: Trial) -> tuple[str, dict[int, Path]]:
        names = trial.sequence.name, *trial.sequence.aliases
        for name in (*names, *map(str.casefold, names)):
            anchored = self._anchored.get((name.casefold(), trial.start))
            paths = self._files.get(name + trial.variation)
            # The run from an anchor on the first frame is a single pass too.
            if anchored and (trial.protocol == "multistart" or not (paths or trial.variation)):
                return name + trial.variation, {0: anchored}
            if paths:
                return name + trial.variation, paths
        return "", {}

    def _times(self, name: str, repeat: int) -> Floats | None:
        """Seconds for each frame, with a column for each repetition. Unusable ones are no loss."""
        try:
            return np.array(read_rows(self._files[f"{name.casefold()}_time"][0]))[:, repeat]
        except (LookupError, ValueError, OSError):
            return None


def _read(path: Path, trial: Trial) -> Outcome:
    with path.open("rb") as file:
        from_vot = path.suffix == ".bin" or _VOT_ROW.match(file.readline(1024))
    regions = read_regions(path) if from_vot else None
    if regions and (regions.codes == FAILED).any():
        raise InputError(
            f"{path} is from VOT's supervised experiment, which restarts the tracker; "
            "only single passes and multi-start runs can be scored."
        )
    boxes = regions.boxes if regions else read_boxes(path)
    rows, origin = _rows_of_trial(len(boxes), path, trial), trial.sequence.rule.origin
    states = None
    if details_path(path).is_file():
        confidence, states, seconds = _read_details(details_path(path))
    else:
        confidence, seconds = _read_values(path, "confidence", 0), _read_values(path, "time")
    if confidence is not None and len(confidence) != len(boxes):
        raise InputError(f"{path} has {len(boxes):,} boxes, but {len(confidence):,} confidences.")
    return Outcome(
        shifted(boxes[rows], -origin),
        None if confidence is None else confidence[rows],
        None if states is None else states[rows],
        None if seconds is None else seconds[rows],
        regions[rows] if regions and not origin else None,
    )


def _rows_of_trial(count: int, path: Path, trial: Trial) -> slice:
    sequence, frames = trial.sequence, len(trial.frames)
    if sequence.rule == rules.LASOT and count > frames:  # monkey-17's results run past its truth
        return slice(frames)
    # A file may cover the rows before the trial's start, or those that the benchmark drops.
    longer = () if trial.backwards else (len(sequence.truth), frames + sequence.dropped_rows)
    if count not in (frames, *longer):
        raise InputError(f"{path} has {count:,} boxes for {frames:,} frames.")
    return slice(count - frames, count)


def _read_details(path: Path) -> tuple[Floats | None, NDArray[np.int8], Floats | None]:
    try:
        rows = list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))
        confidence, seconds = (
            np.array([float(row[key] or "nan") for row in rows])
            for key in ("confidence", "seconds")
        )
        states = np.array([STATES.index(State(row["state"])) for row in rows], np.int8)
    except (KeyError, ValueError, csv.Error):
        raise InputError(
            f"{path} should hold each frame's confidence, state and seconds."
        ) from None
    return confidence, states, seconds


def _read_values(boxes: Path, key: str, blank: float = np.nan) -> Floats | None:
    """VOT's file of one property, with an empty line where a frame has none."""
    path = boxes.with_name(f"{boxes.stem}_{key}.value")
    if not path.is_file():
        return None
    try:
        lines = path.read_text("utf-8-sig").splitlines()
        return np.array([float(line.strip() or blank) for line in lines])
    except ValueError:
        raise InputError(f"{path} should hold one number on each line.") from None
