"""A name for the code that makes a track."""

import hashlib
import re
from collections.abc import Iterable
from functools import cache
from importlib.metadata import version
from pathlib import Path

_TRACKING = ("boxes.py", "coding", "kernels", "pipeline.py", "tracking")
# A docstring, or else a string (kept, as it may hold a #), or else a comment. Python's own parser
# is too slow to run in every process that saves or opens a project.
_REMARKS = re.compile(
    rb'(?:\A|(?<=\n))[ ]*""".*?"""|(""".*?"""|"(?:\\.|[^"\\\n])*"|\'(?:\\.|[^\'\\\n])*\')|#[^\n]*',
    re.DOTALL,
)


@cache
def release() -> str:
    """The version and a digest of the trackers' code and weights, as a clone changes under it."""
    return named_code(Path(__file__).with_name(name) for name in _TRACKING)


def named_code(parts: Iterable[Path]) -> str:
    """Of the code and weights in these files and folders. Comments and blank lines are ignored."""
    digest = hashlib.sha256()
    for part in parts:
        for path in sorted(part.rglob("[!.]*"), key=Path.as_posix) if part.is_dir() else [part]:
            if path.suffix == ".npz":
                digest.update(path.read_bytes())
            elif path.suffix == ".py":
                lines = _REMARKS.sub(rb"\1", path.read_bytes()).splitlines()
                digest.update(b"\n".join(filter(None, map(bytes.rstrip, lines))))
    return f"{version('sparsetrack')}+{digest.hexdigest()[:12]}"
