"""One clip of a batch, in a worker process.

Its project is saved among the results, beside a stamp that says what was asked. So a second run
tracks nothing twice, and uses any corrections made to that project in the window meanwhile.
"""

import hashlib
import json
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from tracker.cli.track_choices import MeasureOptions
from tracker.cli.track_job import Job, opened
from tracker.cli.track_run import Files, camera_notice, swap_notice, write_files
from tracker.errors import InputError
from tracker.files import replacing
from tracker.project.document.clip import Clip, fingerprint_of
from tracker.project.exports.dispatch import Export, Kind, check_exports
from tracker.project.exports.measures import fit_rows
from tracker.project.measures import Choices, summary_rows
from tracker.project.measures.summary import Row
from tracker.project.project import Project
from tracker.project.rerun import follow_camera, track_all
from tracker.project.storage import (
    SUFFIX,
    digest_of,
    is_project,
    load_project,
    read_choices,
    save_project,
)
from tracker.release import release


@dataclass(frozen=True)
class ClipReport:
    summary: list[Row] = field(default_factory=list)
    fits: list[Row] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    reused: bool = False
    failure: str | None = None


@dataclass(frozen=True)
class BatchClip:
    source: Path
    label: str  # in the summary
    stem: Path  # of its files among the results
    job: Job
    options: MeasureOptions
    files: Files

    def __call__(self) -> ClipReport:
        try:
            return self._measure()
        except Exception as error:
            known = isinstance(error, InputError | OSError)
            return ClipReport(failure=str(error) if known else f"Something went wrong: {error!r}.")

    def _file(self, ending: str) -> Path:
        return self.stem.with_name(self.stem.name + ending)

    @property
    def _stamp(self) -> Path:
        return self.stem.with_name(f".{self.stem.name}.json")

    def _measure(self) -> ClipReport:
        asked, saved = self._asked(), self._file(SUFFIX)
        stamp = {}
        with suppress(OSError, ValueError):
            stamp = json.loads(self._stamp.read_bytes())
        # A stamp with no digest is that of a run that was stopped as it saved.
        edited = saved.exists() and stamp.get("digest", "") not in (None, digest_of(saved))
        if edited and stamp.get("asked") != asked:
            raise InputError(f"{saved} holds other work than is asked for now; move it away first.")
        same = [stamp.get("asked"), stamp.get("release")] == [asked, release()] and stamp["digest"]
        if reused := bool(edited or (same and saved.exists())):
            project = load_project(saved)
            if not edited:
                own = read_choices(self.source)[0] if is_project(self.source) else Choices()
                project.amend(replace(project.document, choices=own))
        else:
            with opened(str(self.source), self.job) as (project, _):
                project.path = None
        self.options.apply(project)
        files: list[tuple[Kind, Path]] = [(Export.CSV, self._file(".csv"))]
        files += [(kind, self._file(f".{path.name}")) for kind, path in self.files]
        if not project.document.targets:
            raise InputError(f"{saved} has no targets.")
        check_exports(project, files, project.document.targets[0])
        if not reused or project.backlog(project.document.main_tracker):
            project, reused = project.afresh(), False
        with project.reader() as reader:
            if not reused:
                with closing(track_all(project, reader, measuring=True)) as frames:
                    project.reach = max(frame.index for frame, _ in frames)
            follow_camera(project, reader)
            if not edited:
                self._save(project, asked)
            write_files(project, reader, files)
            notices = list(
                filter(None, [reader.source.notice, camera_notice(project), swap_notice(project)])
            )
        measurement, fits = project.measurement(), []
        try:
            fits = fit_rows(measurement, self.label)
        except InputError as error:
            notices.append(str(error))
        return ClipReport(summary_rows(measurement, self.label), fits, notices, reused)

    def _asked(self) -> str:
        """A digest of all that decides the boxes."""
        if is_project(self.source):
            return digest_of(self.source) + " refined" * self.job.refine
        with Clip(self.source, pick=self.job.pick).open() as source:
            return hashlib.sha256(repr((fingerprint_of(source), self.job)).encode()).hexdigest()

    def _save(self, project: Project, asked: str) -> None:
        def stamp(digest: str | None) -> None:
            with replacing(self._stamp) as draft:
                draft.write_text(
                    json.dumps({"asked": asked, "release": release(), "digest": digest})
                )

        stamp(None)
        save_project(project, self._file(SUFFIX), overwrite=True)
        stamp(project.file_digest)
