"""What `sparsetrack track` is asked to do to a clip, whether that is the only one or in a batch."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Protocol

from tracker.cli.progress import say
from tracker.cli.track_targets import Found, Starts, find_targets, footage_of, targets_of
from tracker.errors import InputError
from tracker.project.document import Document, Target
from tracker.project.document.clip import Clip
from tracker.project.document.stride import Stride
from tracker.project.project import Project
from tracker.project.rerun import follow_camera, is_tracked
from tracker.project.runs.reading import ClipReader
from tracker.project.storage import ChangedFootageError, is_project, load_project
from tracker.tracking.choices import CustomTrackerSettings, parse_choice
from tracker.tracking.registry import make_settings
from tracker.tracking.settings import Settings
from tracker.video.source import Source

Finder = Callable[[Clip, Source, Starts], Found]


class Options(Protocol):
    def apply(self, project: Project) -> None: ...


@dataclass(frozen=True)
class Job:
    """Whatever was not given is None or empty. All but `starts` replace a project's own."""

    starts: Starts
    trackers: tuple[str, ...] = ()
    settings: dict[str, Any] = field(default_factory=dict)  # of the first tracker
    seed: int | None = None
    fps: float | None = None
    step: int | None = None
    refine: bool = False
    options: tuple[Options, ...] = ()

    def check(self) -> None:
        """Refuse what is wrong for any clip."""
        self._over(Document(), any_tracker=not (self.trackers or self.starts.give_targets))

    def apply(self, project: Project) -> None:
        project.amend(self._over(project.document))
        if self.fps and project.clip.live:
            say("--fps has no effect here: live frames keep their capture times.")
        for options in self.options:
            options.apply(project)

    def _over(self, document: Document, any_tracker: bool = False) -> Document:
        given: dict[str, Any] = {"seed": self.seed, "fps": self.fps, "refined": self.refine or None}
        document = replace(document, **{k: v for k, v in given.items() if v is not None})
        if self.step is not None:
            first = min((each.corrections[0].frame for each in document.targets), default=0)
            first = first if self.starts.start is None else self.starts.start
            document = replace(document, stride=Stride.through(first, self.step))
        if (end := self.starts.end) is not None and document.targets:
            document = _ended(document, end)
        if self.trackers:
            settings = self._settings()
            return replace(document, trackers=tuple(settings), settings=settings)
        if self.settings and not any_tracker:
            document = document.with_settings(document.main_tracker, **self.settings)
        return replace(document, trackers=document.trackers[:1])

    def _settings(self) -> dict[str, Settings]:
        """By each tracker's label, the main one first."""
        found: dict[str, Settings] = {}
        for text in self.trackers:
            choice = replace(parse_choice(text), settings={} if found else self.settings)
            if choice.label in found:
                raise InputError(f"Two trackers are called {choice.label}; name one with -t NAME=.")
            own = make_settings(choice.name, **choice.settings) if choice.is_ours else None
            found[choice.label] = (
                own if own and not choice.renamed else CustomTrackerSettings(choice)
            )
        return found


@contextmanager
def opened(
    spec: str, starts: Starts, find: Finder = find_targets
) -> Iterator[tuple[Project, ClipReader]]:
    """A project with its targets, and its clip, which a camera opens only once.

    It has no results, unless they were made with a detector: see `keeps_detected_results`.
    """
    if is_project(Path(spec)):
        project = _saved_project(Path(spec))
        with project.reader() as reader:
            yield project, reader
        return
    clip, truths = footage_of(spec, starts)
    with clip.open() as source:
        clip, caveat = clip.identified(source), None
        if starts.find:
            boxes, caveat = find(clip, source, starts)
            starts = replace(starts, boxes=boxes)
        boxes_from = starts.detections.path if starts.detections else starts.keys
        document = Document(targets_of(starts, truths, source), keys_path=boxes_from)
        project = Project(clip, source.size, document)
        project.caveat = caveat
        yield project, project.reader(source)


def _saved_project(path: Path) -> Project:
    try:
        project = load_project(path)
    except ChangedFootageError as changed:
        say(f"{changed} Its boxes and corrections were placed on the earlier footage.")
        project = load_project(path, keep_results=False)
    fresh = project.afresh()
    if any(each.run.is_of_detections for each in project.segments()):
        say(
            f"{path.name} was made with a detector, so its saved results are used. An option that "
            "changes the tracking would track it again without its boxes."
        )
        fresh.take_results(project.results.snapshots(), project.camera)
    fresh.caveat = (
        None if fresh.document.targets else "It has no targets; draw a box in the window."
    )
    return fresh


def keeps_detected_results(project: Project, reader: ClipReader) -> bool:
    """A project does not hold its detector's boxes, so tracking cannot make its results again."""
    if not any(each.run.is_of_detections for each in project.segments()):
        return False
    if is_tracked(project, reader):
        project.reach = project.furthest()
        follow_camera(project, reader)
        return True
    say("Those results are incomplete, so each target is tracked again from its own boxes.")
    project.take_results(())
    return False


def _ended(document: Document, end: int) -> Document:
    """With no target going past `end`. One that is tracked backwards to there stays as it is."""

    def ended(target: Target) -> Target:
        is_later = target.end is None or target.end > end
        starts_by = target.corrections[0].frame <= end
        return replace(target, end=end) if is_later and starts_by else target

    for target in document.targets:
        if target.corrections[0].back_to > end:
            document = document.with_target(target.name, None)
    if not document.targets:
        raise InputError(f"No target starts by frame {end}, which is the --end.")
    return replace(document, targets=tuple(map(ended, document.targets)))
