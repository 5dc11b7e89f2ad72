"""Locks between processes, which the system lifts if their holder dies."""

import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

if sys.platform == "win32":
    import msvcrt

    _TAKEN = PermissionError

    def _set_lock(descriptor: int, held: bool) -> None:
        msvcrt.locking(descriptor, msvcrt.LK_NBLCK if held else msvcrt.LK_UNLCK, 1)

else:
    import fcntl

    _TAKEN = BlockingIOError

    def _set_lock(descriptor: int, held: bool) -> None:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB if held else fcntl.LOCK_UN)


@contextmanager
def file_lock(path: Path, patience_s: float) -> Iterator[bool]:
    """Gives False if another holder outlasted `patience_s`. Where nothing can be locked, True."""
    deadline, free = time.monotonic() + patience_s, True
    with ExitStack() as held:
        with suppress(OSError):
            descriptor = held.enter_context(path.open("ab")).fileno()
            while not (free := _take(descriptor)) and time.monotonic() < deadline:
                time.sleep(0.02)
            if free:
                held.callback(_set_lock, descriptor, False)
        yield free


def _take(descriptor: int) -> bool:
    try:
        _set_lock(descriptor, True)
    except _TAKEN:
        return False
    return True
