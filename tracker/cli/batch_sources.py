"""Which clips the sources of `sparsetrack track` stand for, and their names among the results."""

import itertools
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from tracker.cli.progress import say
from tracker.errors import InputError
from tracker.project.document.clip import Clip
from tracker.project.storage import SUFFIX, ProjectFile, is_project
from tracker.video.folders import VIDEO_SUFFIXES, frames_folder, image_names


@dataclass(frozen=True)
class NamedClip:
    source: Path
    name: str  # of its files among the results
    label: str  # in the summary


def clips_in(specs: list[str], into_folder: bool) -> list[Path]:
    """The clips of a batch, or none if `specs` is a single source. Each footage counts once.

    `into_folder` is whether the output is named like a folder.
    """
    found = [_folder_of_clips(Path(spec), into_folder) if spec else [] for spec in specs]
    if len(specs) == 1 and not found[0]:
        return []
    for number, spec in enumerate(specs, 1):
        # Not by its name, as an address may hold a password.
        if not os.path.exists(spec) and ("://" in spec or spec.isdecimal()):  # noqa: PTH110
            raise InputError(f"Source {number} is a camera or a stream; a batch takes only files.")
    listed = (c for spec, inside in zip(specs, found, strict=True) for c in inside or [Path(spec)])
    clips: dict[Path, Path] = {}
    for clip in listed:
        clips.setdefault(clip.resolve(), Path(os.path.abspath(clip)))  # noqa: PTH100
    left_out = set()
    for project in filter(is_project, clips):
        if (footage := footage_of(project)) in clips and not is_project(footage):
            # One that only holds a scale and zones, as for --like, leaves its video to be tracked.
            left_out.add(project if _is_empty(project) else footage)
    return [clip for place, clip in clips.items() if place not in left_out]


def footage_of(source: Path) -> Path:
    with suppress(InputError, OSError):  # tracking it will say what is wrong
        return ProjectFile.read(source).footage() if is_project(source) else source.resolve()
    return source


def _is_empty(project: Path) -> bool:
    with suppress(InputError, OSError):
        return not ProjectFile.read(project).record.document.targets
    return False


def _folder_of_clips(folder: Path, into_folder: bool) -> list[Path]:
    """Its videos and projects, unless it is itself a clip of stills."""
    if not os.path.isdir(folder):  # noqa: PTH112
        return []
    files = sorted(path for path in folder.iterdir() if not path.name.startswith("."))
    videos = [path for path in files if path.suffix.lower() in VIDEO_SUFFIXES]
    clips = sorted(videos + [path for path in files if path.suffix == SUFFIX])
    stills = len(image_names(frames_folder(folder))) if clips else 0
    if stills <= len(clips):
        return clips
    if into_folder and videos[1:]:
        say(f"The {stills:,} pictures in {folder} are left out, and its videos are tracked.")
        return clips
    if videos:
        say(f"{folder} is read as {stills:,} stills; name its videos to track those instead.")
    return []


def name_clips(sources: Sequence[Path], folder: Path, reserved: set[str]) -> list[NamedClip]:
    """A clip keeps the name of its project in `folder`. A new one takes the shortest that is free.

    `reserved` are names that the batch needs for other files.
    """
    projects = _kept_projects(folder)
    named = _matched(sources, projects)
    taken = {name.casefold() for name in (*reserved, *(project.name for project in projects))}
    new = [source for source in sources if source not in named]
    wanted = Counter(name.casefold() for source in new for name, _ in _plain_names(source))
    for source in new:
        plain = [each for each in _plain_names(source) if wanted[each[0].casefold()] == 1]
        numbered = ((f"{source.stem}-{n}", source.as_posix()) for n in itertools.count(1))
        candidates = itertools.chain(plain, numbered)
        name, label = next(each for each in candidates if each[0].casefold() not in taken)
        named[source] = NamedClip(source, name, label)
        taken.add(name.casefold())
    return [named[source] for source in sources]


def _plain_names(source: Path) -> Iterator[tuple[str, str]]:
    """Names and labels, with more and more of its folders; then the same with its suffix."""
    folders = source.parent.parts[1:]  # without the drive
    for own, depth in itertools.product(
        dict.fromkeys([source.stem, source.name]), range(len(folders) + 1)
    ):
        within = folders[len(folders) - depth :]
        yield "-".join([*within, own]), "/".join([*within, source.name])


@dataclass(frozen=True, eq=False)
class _KeptProject:
    """A project among the results, and the ways to recognise its clip."""

    name: str
    label: PurePosixPath
    source: Path | None
    footage: Path | None  # None if it is no longer there
    fingerprint: str | None

    @classmethod
    def of(cls, file: ProjectFile) -> "_KeptProject":
        origin, name, footage = file.record.origin, file.path.stem, None
        with suppress(InputError):
            footage = file.footage()
        source = file.moved(origin.source, footage).resolve() if origin and origin.source else None
        folder, is_within, _ = name.rpartition(f"-{Path(file.record.source.path).stem}")
        label = (origin and origin.label) or (f"{folder}/clip" if is_within else "clip")
        fingerprint = next((run.footage for run in file.record.results if not footage), None)
        return cls(name, PurePosixPath(label), source, footage, fingerprint)


def _kept_projects(folder: Path) -> list[_KeptProject]:
    """Those that a person saved under another name come last."""
    projects = []
    for path in sorted(folder.glob(f"[!.]*{SUFFIX}")):
        # One that cannot be read takes no name, so that its clip fails and says why.
        with suppress(InputError, OSError):
            projects.append(_KeptProject.of(ProjectFile.read(path)))
    return sorted(projects, key=lambda p: p.name != "-".join(p.label.with_suffix("").parts))


def _matched(sources: Sequence[Path], projects: list[_KeptProject]) -> dict[Path, NamedClip]:
    """Each project goes to the source that it was made from, or else to one of the same footage."""
    clips: dict[Path, NamedClip] = {}
    ways = ("source", Path.resolve), ("footage", footage_of), ("fingerprint", _fingerprint)
    for attribute, of_source in ways:
        used = {clip.name for clip in clips.values()}
        free = {getattr(p, attribute): p for p in reversed(projects) if p.name not in used}
        free.pop(None, None)
        for source in sources:
            if free and source not in clips and (project := free.pop(of_source(source), None)):
                label = str(project.label.with_name(source.name))
                clips[source] = NamedClip(source, project.name, label)
    return clips


def _fingerprint(source: Path) -> str:
    with suppress(InputError, OSError), (clip := Clip(footage_of(source))).open() as opened:
        return clip.identified(opened).fingerprint or ""
    return ""
