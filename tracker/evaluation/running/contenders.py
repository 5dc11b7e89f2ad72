"""Who takes part: our trackers, classes in other people's files, and folders of results."""

import itertools
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass, field, fields, replace
from pathlib import Path
from typing import Any

from tracker.errors import InputError
from tracker.evaluation.names import distinct_names
from tracker.tracking.registry import TRACKER_NAMES, make_settings, settings_class

_WITHOUT_CHANCE = ("csrt", "kcf")
_NOT_IN_FILE_NAMES = re.compile(r'[<>:"/\\|?*]')
Sweep = Mapping[str, list[Any]]  # the values to try for `setting` or `tracker.setting`


@dataclass(frozen=True, eq=False)
class Contender:
    """One of our trackers by `name`; with a `file`, a class in it; with a `folder`, results."""

    label: str  # in tables and file names
    name: str
    settings: Mapping[str, Any] = field(default_factory=dict)
    file: Path | None = None
    folder: Path | None = None

    @property
    def is_ours(self) -> bool:
        return self.file is None and self.folder is None

    @property
    def uses_seed(self) -> bool:
        return not (self.is_ours and self.name in _WITHOUT_CHANCE)

    @property
    def source(self) -> str:
        return str(self.folder or (f"{self.file}:{self.name}" if self.file else self.name))

    @property
    def all_settings(self) -> Mapping[str, Any]:
        return asdict(make_settings(self.name, **self.settings)) if self.is_ours else self.settings


def parse_contenders(specs: Iterable[str], assignments: Iterable[str] = ()) -> list[Contender]:
    """One contender for each tracker and each combination of `gamma=0.5,0.9`-like assignments."""
    entrants = [_parse(spec) for spec in dict.fromkeys(specs)]
    sweeps: dict[Contender, dict[str, list[Any]]] = {entrant: {} for entrant in entrants}
    for assignment in assignments:
        key, values = _parse_assignment(assignment)
        for entrant in _addressed(key, entrants):
            tried = sweeps[entrant].setdefault(key.rpartition(".")[2], [])
            tried += [value for value in values if value not in tried]
    contenders = [each for entrant in entrants for each in _swept(entrant, sweeps[entrant])]
    labels = distinct_names(contender.label for contender in contenders)
    return [replace(each, label=label) for each, label in zip(contenders, labels, strict=True)]


def _parse(spec: str) -> Contender:
    if spec in TRACKER_NAMES:
        return Contender(spec, spec)
    if Path(spec).is_dir():
        folder = Path(spec).resolve()
        return Contender(folder.name, folder.name, folder=folder)
    file, _, name = spec.rpartition(":")
    if file.endswith(".py") and name.isidentifier():
        if not Path(file).is_file():
            raise InputError(f"There is no file {file} to load the tracker {name} from.")
        return Contender(name, name, file=Path(file).resolve())
    raise InputError(
        f"There is no tracker {spec!r}; choose from {', '.join(TRACKER_NAMES)}, "
        "or give file.py:Class or a folder of results."
    )


def _parse_assignment(assignment: str) -> tuple[str, list[Any]]:
    key, _, text = assignment.partition("=")
    words = [word.strip() for word in text.split(",")]
    if not key.strip() or not all(words):
        raise InputError(f"Give a setting like gamma=0.9 or gamma=0.5,0.9,1, not {assignment!r}.")
    return key.strip(), [_value(word) for word in words]


def _value(word: str) -> Any:
    for parse in (json.loads, float):
        try:
            return parse(word)
        except ValueError:
            continue
    return word


def _addressed(key: str, entrants: list[Contender]) -> list[Contender]:
    """A bare setting goes to those of our trackers that have it, or else to the user's classes."""
    owner, _, setting = key.rpartition(".")
    running = [each for each in entrants if not each.folder and owner in ("", each.name)]
    ours = [each for each in running if each.is_ours]
    chosen = [each for each in ours if setting in _setting_names(each)]
    if chosen := chosen or [each for each in running if each.file]:
        return chosen
    known = sorted({name for each in ours for name in _setting_names(each)})
    raise InputError(
        f"No tracker in this run has the setting {key}"
        + (f"; there are {', '.join(known)}." if known else ".")
    )


def _setting_names(contender: Contender) -> list[str]:
    return [spec.name for spec in fields(settings_class(contender.name))]


def _swept(entrant: Contender, sweep: Sweep) -> Iterator[Contender]:
    for values in itertools.product(*sweep.values()):
        settings = dict(zip(sweep, values, strict=True))
        if entrant.is_ours:
            make_settings(entrant.name, **settings)
        suffix = "".join(f"@{key}={value}" for key, value in settings.items())
        label = entrant.label + _NOT_IN_FILE_NAMES.sub("_", suffix)
        yield replace(entrant, label=label, settings=settings)
