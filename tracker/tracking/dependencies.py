"""The files that someone else's tracker depends on, to tell whether its results still hold."""

import hashlib
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import Any

Sources = dict[str, str]  # each file's digest or stamp, by its path
_noting: ContextVar[Sources | None] = ContextVar("noting", default=None)


def digest_of(path: str | Path) -> str:
    return hashlib.sha256(Path(path).read_bytes()).hexdigest()


def stamp_of(path: str | Path) -> str:
    """For weights and packages, which are too large to read for every run."""
    status = Path(path).stat()
    return f"{status.st_size}:{status.st_mtime_ns}"


def unchanged(sources: Sources) -> bool:
    return all(
        Path(path).is_file() and (stamp_of if ":" in known else digest_of)(path) == known
        for path, known in sources.items()
    )


@contextmanager
def noting_reads(sources: Sources) -> Iterator[None]:
    """Add the data files that this thread opens to read, such as weights and settings."""
    _listen()
    token = _noting.set(sources)
    try:
        yield
    finally:
        _noting.reset(token)


@cache
def _listen() -> None:
    sys.addaudithook(_on_event)


def _on_event(event: str, arguments: tuple[Any, ...]) -> None:
    if event != "open" or (sources := _noting.get()) is None:
        return
    name, _, flags = arguments
    if isinstance(name, int) or flags & (os.O_WRONLY | os.O_RDWR):
        return
    path = Path(os.fsdecode(name)).absolute()
    code = path.suffix in (".py", ".pyc") or "__pycache__" in path.parts
    if not code and path.parts[1:2] not in (("proc",), ("sys",)) and path.is_file():
        sources.setdefault(str(path), stamp_of(path))
