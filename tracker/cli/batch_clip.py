"""One clip of a batch, as a worker carries it out: the single clip's job, with a project kept.

That project holds the results for the next run. Once a person has changed it, it is an input too:
their changes count, and only results are ever added to it.
"""

import hashlib
from dataclasses import dataclass, field, replace
from pathlib import Path

from tracker.cli.batch_sources import NamedClip
from tracker.cli.failures import explain
from tracker.cli.progress import collecting, say
from tracker.cli.track_job import Job, keeps_detected_results, opened
from tracker.cli.track_run import Files, check_run, say_notices, track_with_progress, write_files
from tracker.cli.track_targets import Found, Starts, find_targets
from tracker.errors import InputError
from tracker.files import earlier_copy, set_aside
from tracker.project.document import Document
from tracker.project.document.clip import Clip
from tracker.project.edits import Edits
from tracker.project.exports.dispatch import Export, Kind
from tracker.project.exports.measures import fit_rows
from tracker.project.exports.notes import noted_summary
from tracker.project.measures.notices import notices
from tracker.project.measures.table import Row
from tracker.project.project import Project
from tracker.project.rerun import follow_camera, is_tracked, track_all
from tracker.project.runs.reading import ClipReader
from tracker.project.schema import Origin
from tracker.project.storage import SUFFIX, ChangedFileError, ProjectFile, is_project, save_project
from tracker.release import release
from tracker.video.source import Source


@dataclass
class ClipReport:
    summary: list[Row] = field(default_factory=list)
    fits: list[Row] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    has_targets: bool = False
    reused: bool = False
    failure: str | None = None


@dataclass(frozen=True)
class ClipTask:
    clip: NamedClip
    folder: Path  # of the results
    job: Job
    files: Files  # the outputs that each clip has for itself
    release: str

    def __call__(self) -> ClipReport:
        if release() != self.release:
            raise InputError("A worker has another release of sparsetrack; make them all the same.")
        while True:
            report, outputs = ClipReport(), [path for _, path in self.outputs]
            try:
                with collecting() as report.notices:
                    self._measure(report)
                for path in outputs:
                    earlier_copy(path).unlink(missing_ok=True)
            except ChangedFileError:
                continue  # a person has saved the project meanwhile, so start from theirs
            except InputError as error:
                report.failure = str(error)
                if not report.has_targets:
                    set_aside(*outputs)  # they are of a clip that is no longer as it was
            except Exception as error:
                report.failure = explain(error) or f"Something went wrong: {error!r}."
            return report

    @property
    def outputs(self) -> list[tuple[Kind, Path]]:
        own = [(kind, self._file(f".{path.name}")) for kind, path in self.files]
        return [(Export.CSV, self._file(".csv")), *own]

    def _file(self, ending: str) -> Path:
        return self.folder / (self.clip.name + ending)

    def _measure(self, report: ClipReport) -> None:
        path = self._file(SUFFIX)
        saved = ProjectFile.read(path) if path.exists() else None
        edits, origin = Edits.of(saved), saved.record.origin if saved else None

        def find(clip: Clip, source: Source, starts: Starts) -> Found:
            if origin and origin.starts == self._starts(clip, Document()):
                found = origin.document.targets
                return {each.name: each.corrections[0].box for each in found}, origin.caveat
            return ({}, None) if "targets" in edits.document else find_targets(clip, source, starts)

        with opened(str(self.clip.source), self.job.starts, find) as (project, reader):
            starts = self._starts(project.clip, project.document)
            if saved and edits:
                self._take_edits(project, saved, edits, starts)
            if project.document.targets:
                report.has_targets = True
                self.job.apply(project)
                project.amend(edits.over_unchanged(project.document))
                check_run(project, reader, self.outputs)
                report.reused = self._track(project, reader, saved)
            report.summary = noted_summary(project, self.clip.label)
            try:
                say(*notices(measurement := project.measurement()))
                report.fits = fit_rows(measurement, self.clip.label)
            except InputError as error:
                say(str(error))
            self._save(project, saved, bool(edits), starts, report.reused)
            if not project.document.targets:
                raise InputError(report.summary[0]["note"])
            say_notices(project, reader)
            write_files(project, reader, self.outputs, self.job.starts.trim)

    def _starts(self, clip: Clip, document: Document) -> str:
        """A digest of all that decides where the targets start."""
        starts = self.job.starts
        if is_project(self.clip.source):
            facts: object = [(t.name, t.corrections, t.end, t.marks) for t in document.targets]
        elif starts.find:
            facts = starts, clip.fingerprint
        else:
            facts = replace(starts, end=None)
        return hashlib.sha256(repr(facts).encode()).hexdigest()[:32]

    def _take_edits(self, project: Project, saved: ProjectFile, edits: Edits, starts: str) -> None:
        saved.check_size(project.clip, project.size)
        if saved.is_of_other_footage(project.clip):
            say(f"The clip has changed since {saved.path.name} was corrected; check its boxes.")
        if "targets" in edits.document:
            origin, project.caveat = saved.record.origin, None
            if origin and origin.starts != starts and is_project(self.clip.source):
                raise InputError(
                    f"Both it and {saved.path} have been corrected; move one of them away."
                )
            if origin and origin.starts != starts:
                say(f"Its targets are still those in {saved.path}; remove that to start afresh.")
        project.amend(edits.over(project.document))

    def _track(self, project: Project, reader: ClipReader, saved: ProjectFile | None) -> bool:
        """Returns whether the saved results made that unnecessary."""
        if keeps_detected_results(project, reader):
            return False
        if saved and not (saved.is_of_other_release or _is_other_clip(saved, project.clip)):
            project.take_results(saved.runs(), saved.camera(project.clip))
            if is_tracked(project, reader):
                project.reach = project.furthest()
                follow_camera(project, reader)
                return True
            project.take_results(())
        track_with_progress(project, reader, track_all(project, reader, measuring=True))
        return False

    def _save(
        self, project: Project, saved: ProjectFile | None, edited: bool, starts: str, reused: bool
    ) -> None:
        """Raises ChangedFileError unless the file is still the one that was read."""
        kept: Project | None = project
        project.origin = Origin(
            document=project.document,
            source=self.clip.source,
            label=self.clip.label,
            starts=starts,
            end=self.job.starts.end,
            caveat=project.caveat,
        )
        if saved and edited:
            kept = None if reused else _with_results(saved, project)
        elif saved and reused and (origin := saved.record.origin):
            same = origin.model_dump() == project.origin.model_dump()
            kept = None if same else project
        if kept:
            kept.path, kept.file_digest = self._file(SUFFIX), saved.digest if saved else None
            save_project(kept, kept.path)
        elif saved:
            saved.check_unchanged()


def _is_other_clip(saved: ProjectFile, clip: Clip) -> bool:
    return saved.is_of_other_footage(clip) or (saved.record.source.pick or {}) != clip.pick


def _with_results(saved: ProjectFile, tracked: Project) -> Project | None:
    """The person's project with the new results, unless those would displace any of its own."""
    if saved.is_of_other_release or _is_other_clip(saved, tracked.clip):
        return None
    runs, document = {run.key: run for run in saved.runs()}, saved.document_on(tracked.clip)
    theirs = Project(tracked.clip, tracked.size, document, saved.runs())
    new = {run.key: run for run in tracked.results.snapshots()}
    before = theirs.state()[1]
    theirs.take_results((runs | new).values(), tracked.camera or saved.camera(tracked.clip))
    theirs.origin, theirs.reach = saved.record.origin, max(saved.record.reach, tracked.reach)
    return theirs if theirs.state()[1] > before else None
