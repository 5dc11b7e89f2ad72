"""Writing files so that a failure never damages an earlier one."""

import itertools
import os
import secrets
import shutil
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from functools import cache
from pathlib import Path

from tracker.errors import InputError

if sys.platform != "win32":
    import fcntl

_SETTLED_S = 0.5


def is_special(path: Path) -> bool:
    """Whether `path` is a device or a pipe, which is written to and never replaced."""
    return path.exists() and not path.is_file() and not path.is_dir()


@contextmanager
def replacing(path: Path, check: Callable[[], object] | None = None) -> Iterator[Path]:
    """Yield a draft's path beside `path`, and rename it into place if the block succeeds.

    `check` may raise to prevent that. No other writer with a check gets in between the two.
    """
    if is_special(path):
        yield path
        return
    place = path.resolve()  # a link stays a link
    # The suffix is kept because writers choose their format by it.
    draft = place.with_name(f".draft-{secrets.token_hex(6)}{path.suffix}")
    _clear_stale_drafts(place.parent)
    try:
        with draft.open("xb") as held:
            with suppress(OSError):  # where there are no locks, no draft is taken for stale
                _lock(held.fileno())
            yield draft
            with suppress(OSError):
                os.utime(draft)
        if place.is_file():
            shutil.copymode(place, draft)
        with _taking_turns(place.parent) if check else nullcontext():
            if check:
                check()
            draft.replace(place)
    except OSError as error:
        if error.errno and error.filename in (None, str(draft)):
            error.filename = str(path)
        raise
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def _taking_turns(folder: Path) -> Iterator[None]:
    """Lock the folder itself where the system can, which leaves no lock file among the user's."""
    with ExitStack() as stack:
        if sys.platform != "win32":
            with suppress(OSError):
                descriptor = os.open(folder, os.O_RDONLY)
                stack.callback(os.close, descriptor)
                fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield


def earlier_copy(path: Path) -> Path:
    return path.with_name(f"{path.name}.earlier")


def set_aside(*paths: Path) -> None:
    """Keep the results that a failed run was to replace, where they cannot pass for that run's."""
    for path in filter(Path.is_file, paths):
        with suppress(OSError):
            path.replace(earlier_copy(path))


@cache
def _clear_stale_drafts(folder: Path) -> None:
    """Remove what killed programs left. Once is enough, as a folder may get thousands of files."""
    for draft in folder.glob(f".draft-{'[0-9a-f]' * 12}*"):
        with suppress(OSError):
            # A draft is without its lock for a moment as it is made, and as it is renamed.
            if time.time() - draft.stat().st_mtime > _SETTLED_S:
                with draft.open("r+b") as file:
                    _lock(file.fileno())
                draft.unlink()


def _lock(descriptor: int) -> None:
    """Fails while another holds the lock. Windows needs none: it will not remove an open file."""
    if sys.platform != "win32":
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)


def new_partial(output: Path, suffix: str) -> Path:
    """Create an empty `OUT.partial` file for work in progress, which outlives a failure.

    It never replaces a file: after an earlier run's, it is `OUT.partial-2`, and so on.
    """
    numbers, tag = itertools.count(2), "partial"
    while True:
        path = output.with_name(f"{output.stem}.{tag}{suffix}")
        with suppress(FileExistsError):
            path.touch(exist_ok=False)
            return path
        tag = f"partial-{next(numbers)}"


def check_output_folder(path: Path) -> None:
    if path.exists() and not path.is_dir():
        raise InputError(f"The output {path} is a file; name a folder.")


def check_outputs(outputs: Iterable[Path], inputs: Iterable[Path]) -> None:
    """Refuse, before any work, an output that cannot be written or would replace an input."""
    places: set[Path] = set()
    existing: dict[tuple[int, int], Path] = {}
    for path in outputs:
        if is_special(path):
            continue
        place = path.resolve()
        if place in places:
            raise InputError(f"{path} is named for two outputs.")
        places.add(place)
        _check_writable(path, place)
        if place.exists():
            existing[_identity(place)] = path
    for path in inputs if existing else ():
        if path.exists() and (output := existing.get(_identity(path))):
            raise InputError(f"The output {output} would replace an input; choose another name.")


def _check_writable(path: Path, place: Path) -> None:
    if place.is_dir():
        raise InputError(f"The output {path} is a folder; name a file.")
    if not place.parent.is_dir():
        raise InputError(f"There is no folder {path.parent} to write {path.name} in.")
    if not all(os.access(part, os.W_OK) for part in (place.parent, place) if part.exists()):
        raise InputError(f"There is no permission to write {path}.")


def _identity(path: Path) -> tuple[int, int]:
    """The same for every link to a file and every spelling of its name."""
    status = path.stat()
    return status.st_dev, status.st_ino
