"""The trackers of an evaluation: each `-t`, once for each combination of its `--set` values."""

import itertools
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import fields, replace
from typing import Any

from tracker.errors import InputError
from tracker.evaluation.names import as_file_name, distinct_names
from tracker.tracking.choices import TrackerChoice, parse_choice, parse_value
from tracker.tracking.registry import make_settings, settings_class

_VOT_EXPERIMENTS = ("baseline", "longterm", "realtime", "unsupervised")


def parse_trackers(
    texts: Iterable[str], assignments: Iterable[str] = (), folders: bool = True
) -> list[TrackerChoice]:
    """One for each tracker and each combination of `gamma=0.5,0.9`-like assignments."""
    choices = [_after_its_tracker(parse_choice(text, folders)) for text in dict.fromkeys(texts)]
    sweeps: dict[TrackerChoice, dict[str, list[Any]]] = {choice: {} for choice in choices}
    for assignment in assignments:
        key, values = _parse_assignment(assignment, choices)
        for choice in _addressed(key, choices):
            tried = sweeps[choice].setdefault(key.rpartition(".")[2], [])
            tried += [value for value in values if value not in tried]
    swept = [each for choice in choices for each in _swept(choice, sweeps[choice])]
    names = distinct_names(as_file_name(each.label) for each in swept)
    return [
        replace(each, label=each.label + name[len(each.label) :])
        for each, name in zip(swept, names, strict=True)
    ]


def _after_its_tracker(choice: TrackerChoice) -> TrackerChoice:
    """The VOT toolkit keeps results in `results/TRACKER/EXPERIMENT`."""
    folder = choice.folder
    if not folder or choice.renamed or folder.name not in _VOT_EXPERIMENTS:
        return choice
    return replace(choice, label=folder.parent.name) if any(folder.glob("*/*.value")) else choice


def _parse_assignment(assignment: str, choices: list[TrackerChoice]) -> tuple[str, list[Any]]:
    owners = (f"{each.label}." for each in choices)  # which may hold an equals sign themselves
    owner = max(filter(assignment.startswith, owners), key=len, default="")
    key, _, text = assignment.removeprefix(owner).partition("=")
    words = [word.strip() for word in text.split(",")]
    if not key.strip() or not all(words):
        raise InputError(f"Give a setting like gamma=0.9 or gamma=0.5,0.9,1, not {assignment!r}.")
    return owner + key.strip(), [parse_value(word) for word in words]


def _addressed(key: str, choices: list[TrackerChoice]) -> list[TrackerChoice]:
    """A bare setting goes to those of our trackers that have it, or else to the user's classes."""
    owner, _, setting = key.rpartition(".")
    running = [each for each in choices if not each.folder]
    if owner:
        labelled = [each for each in running if each.label == owner]
        running = labelled or [each for each in running if each.name == owner]
    ours = [each for each in running if each.is_ours]
    chosen = [each for each in ours if setting in _setting_names(each)]
    if chosen := chosen or [each for each in running if each.file]:
        return chosen
    known = sorted({name for each in ours for name in _setting_names(each)})
    raise InputError(
        f"No tracker in this run has the setting {key}"
        + (f"; there are {', '.join(known)}." if known else ".")
    )


def _setting_names(choice: TrackerChoice) -> list[str]:
    return [spec.name for spec in fields(settings_class(choice.name))]


def _swept(choice: TrackerChoice, sweep: Mapping[str, list[Any]]) -> Iterator[TrackerChoice]:
    for values in itertools.product(*sweep.values()):
        settings = dict(zip(sweep, values, strict=True))
        if choice.is_ours:
            make_settings(choice.name, **settings)
        # A name that the user gave grows only by what tells its variants apart.
        shown = (key for key in sweep if len(sweep[key]) > 1 or not choice.renamed)
        label = choice.label + as_file_name("".join(f"@{key}={settings[key]}" for key in shown))
        yield replace(choice, label=label, settings=settings)
