"""From the paths that a user names to sequences, sorted into data sets and distinctly named."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from tracker.errors import InputError
from tracker.evaluation.datasets.finding import search
from tracker.evaluation.datasets.sequence import FoundSequence, Sequence
from tracker.evaluation.names import distinct_names


@dataclass(frozen=True)
class Problem:
    """A sequence that cannot be used, or, with a tracker's name, a run that failed."""

    dataset: str
    sequence: str
    message: str
    tracker: str = ""


def find_sequences(path: str | Path, truth: str | Path | None = None) -> list[Sequence]:
    """The sequences at or below `path`; none if it has no truth. A broken one is an InputError."""
    return [each for found in _in_datasets(search(path, truth)) for each in _load(found)]


def collect_sequences(
    paths: Iterable[Path], truth: Path | None = None
) -> tuple[list[Sequence], list[Problem]]:
    """Every sequence once, under a name of its own, and what is wrong with the broken ones."""
    sequences: dict[tuple[Path, Path, str], Sequence] = {}
    problems = []
    for found in _in_datasets([each for path in paths for each in _required(path, truth)]):
        try:
            for sequence in _worth_scoring(_load(found)):
                sequences.setdefault((*sequence.inputs, sequence.target), sequence)
        except (InputError, OSError) as error:
            problems.append(Problem(found.dataset, found.name, str(error)))
    return _distinctly_named(list(sequences.values())), list(dict.fromkeys(problems))


def _required(path: Path, truth: Path | None) -> list[FoundSequence]:
    if found := search(path, truth):
        return found
    raise InputError(
        f"Found no truth for {path}: put a file such as groundtruth.txt or "
        f"{path.resolve().stem}.txt beside the frames, or name one with --truth."
    )


def _load(found: FoundSequence) -> list[Sequence]:
    loaded = found.load()
    sequences = loaded if isinstance(loaded, list) else [loaded]
    return [replace(each, dataset=found.dataset) for each in sequences]


def _worth_scoring(sequences: list[Sequence]) -> list[Sequence]:
    """A tracker is given a target's first box, so with no other it would score perfectly."""
    usable = [each for each in sequences if len(each.starts) > 1 or not each.partial]
    path = sequences[0].truth_path
    if not usable:
        raise InputError(f"{path} has only one box for a target, which leaves nothing to score.")
    if left_out := len(sequences) - len(usable):
        remark = f"{left_out:,} of the targets in {path.name} have only one box, and are left out."
        usable = [replace(each, remarks=(*each.remarks, remark)) for each in usable]
    return usable


def _in_datasets(found: list[FoundSequence]) -> list[FoundSequence]:
    """Each folder is a data set. Where several have one name, as OTB's layout gives, add theirs."""
    keys = list(dict.fromkeys((each.dataset, each.home) for each in found))
    uses = Counter(dataset for dataset, _ in keys)
    wanted = (
        f"{name}-{_telling_name(home, name)}" if home and uses[name] > 1 else name
        for name, home in keys
    )
    names = dict(zip(keys, distinct_names(wanted), strict=True))
    return [replace(each, dataset=names[each.dataset, each.home]) for each in found]


def _telling_name(folder: Path, dataset: str) -> str:
    """A VOT workspace keeps every data set in a folder `sequences`."""
    return folder.parent.name if folder.name in (dataset, "sequences") else folder.name


def _distinctly_named(sequences: list[Sequence]) -> list[Sequence]:
    names = distinct_names(sequence.name for sequence in sequences)
    return [
        sequence if name == sequence.name else replace(sequence, name=name, aliases=())
        for sequence, name in zip(sequences, names, strict=True)
    ]
