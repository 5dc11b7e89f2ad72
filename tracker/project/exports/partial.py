"""Rows written as they are tracked, so that nothing that stops a run can take them away."""

import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from io import FileIO
from pathlib import Path

from tracker.charts.tables import is_workbook
from tracker.files import is_special, new_partial, replacing
from tracker.project.exports.dispatch import Export, table_lines, write_export
from tracker.project.exports.table import HEADINGS
from tracker.project.project import Project

Write = Callable[[str], object]


def is_final_as_tracked(project: Project) -> bool:
    """Whether rows come in order, and need no motion, which depends on later frames."""
    forwards = all(each.run.key.direction > 0 for each in project.segments())
    marked = any(target.marks for target in project.document.targets)
    return forwards and not marked and not project.document.choices.measures_anything


def writing_csv(project: Project, output: Path | None) -> AbstractContextManager[Write]:
    """The block tracks `project`, and passes each frame's rows to the function yielded.

    If it fails, what it did is kept: in `OUT.partial.csv` for a file, with a note on the error.
    None is standard output.
    """
    if output and not is_special(output):
        return _to_file(project, output)
    return _to_pipe(project, output)


@contextmanager
def _to_pipe(project: Project, pipe: Path | None) -> Iterator[Write]:
    with pipe.open("w", encoding="utf-8", newline="") if pipe else nullcontext(sys.stdout) as file:
        if is_final_as_tracked(project):
            headings = [f"{HEADINGS}\n"]  # held back: a run that cannot start prints nothing
            yield lambda rows: print(
                headings.pop() + rows if headings else rows, end="", file=file, flush=True
            )
            return
        try:
            yield lambda _rows: None
        finally:
            if project.frames_tracked():
                file.writelines(table_lines(project))


@contextmanager
def _to_file(project: Project, output: Path) -> Iterator[Write]:
    partial, final = new_partial(output, ".csv"), is_final_as_tracked(project)
    target = project.document.targets[0]
    try:
        with FileIO(partial, "w") as file:
            yield lambda rows: _append(file, rows, output)
        if final and not is_workbook(output):
            with replacing(output) as draft:
                shutil.copyfile(partial, draft)
        else:
            write_export(project, Export.CSV, output, target)
    except BaseException as error:
        if not partial.stat().st_size:
            partial.unlink()
            raise
        error.add_note(f"The rows tracked so far are in {partial}.")
        if not final:
            with suppress(OSError):  # on a full disk, the rows as they came must do
                write_export(project, Export.CSV, partial, target)
        raise
    partial.unlink()


def _append(file: FileIO, rows: str, output: Path) -> None:
    """Add whole rows, or none of them."""
    size = file.tell()
    data = (rows if size else f"{HEADINGS}\n{rows}").encode()
    try:
        while data:
            data = data[file.write(data) :]
    except BaseException as error:
        file.truncate(size)
        if isinstance(error, OSError):
            error.filename = str(output)
        raise
