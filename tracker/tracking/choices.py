"""What `-t` names: one of our trackers or a class in a file, under a name of the user's choice."""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tracker.errors import InputError
from tracker.tracking.registry import TRACKER_NAMES, create, make_settings, prepare
from tracker.tracking.settings import Settings

if TYPE_CHECKING:
    from tracker.tracking.base import Tracker


@dataclass(frozen=True, eq=False)
class TrackerChoice:
    """One of our trackers by `name`; with a `file`, a class in it; with a `folder`, results."""

    label: str  # in tables, legends and file names
    name: str
    settings: Mapping[str, Any] = field(default_factory=dict)
    file: Path | None = None
    folder: Path | None = None
    renamed: bool = False  # the user chose the label

    @property
    def is_ours(self) -> bool:
        return self.file is None and self.folder is None

    @property
    def source(self) -> str:
        return str(self.folder or (f"{self.file}:{self.name}" if self.file else self.name))

    @property
    def all_settings(self) -> Mapping[str, Any]:
        return asdict(make_settings(self.name, **self.settings)) if self.is_ours else self.settings

    def create(self, seed: int) -> "Tracker":
        """A tracker with its kernels loaded. This runs the code in `file`."""
        if self.file:
            from tracker.tracking.user_class import UserModule

            return UserModule.load(self.file).create(self.name, self.settings, seed)
        prepare(self.name)
        return create(self.name, seed, **self.settings)


@dataclass(frozen=True)
class CustomTrackerSettings(Settings):
    """Carries a renamed tracker or a user's class through a project in memory.

    No project file can hold one, so opening a file never runs code that it names.
    """

    choice: TrackerChoice

    def __post_init__(self) -> None:
        """The choice has been checked."""


def create_with(name: str, seed: int, settings: Settings) -> "Tracker":
    if isinstance(settings, CustomTrackerSettings):
        return settings.choice.create(seed)
    return create(name, seed, **vars(settings))


def parse_value(word: str) -> Any:
    """A setting as it was typed: a number, `true` or `null`, or else text."""
    for parse in (json.loads, float):
        with suppress(ValueError):
            return parse(word)
    return word


def parse_choice(text: str, folders: bool = False) -> TrackerChoice:
    """`sparse`, `file.py:Class` or, if allowed, a folder of results; each may follow `Name=`."""
    if choice := _unnamed(text, folders):
        return choice
    # The name and the path may both hold an equals sign.
    for at in (at for at, letter in enumerate(text) if letter == "=" and text[:at].strip()):
        if choice := _unnamed(text[at + 1 :].strip(), folders):
            return replace(choice, label=" ".join(text[:at].split()), renamed=True)
    wanted = text.rpartition("=")[2]
    file, _, name = wanted.rpartition(":")
    if file.endswith(".py") and name.isidentifier():
        raise InputError(f"There is no file {file} to load the tracker {name} from.")
    raise InputError(
        f"There is no tracker {wanted!r}; choose from {', '.join(TRACKER_NAMES)}, "
        f"or give file.py:Class{' or a folder of results' * folders}."
    )


def _unnamed(text: str, folders: bool) -> TrackerChoice | None:
    if text in TRACKER_NAMES:
        return TrackerChoice(text, text)
    # No shell expands the tilde in `Name=~/mine.py:Class`.
    if folders and text and (folder := _path(text)).is_dir():
        return TrackerChoice(folder.name, folder.name, folder=folder)
    file, _, name = text.rpartition(":")
    if file.endswith(".py") and name.isidentifier() and _path(file).is_file():
        return TrackerChoice(name, name, file=_path(file))
    return None


def _path(text: str) -> Path:
    return (Path(text).expanduser() if text.startswith(("~/", "~\\")) else Path(text)).resolve()
