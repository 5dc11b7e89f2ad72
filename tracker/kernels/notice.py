"""Saying why the first run is slow: through `logging` where a program uses that, else on stderr."""

import logging
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache

_log = logging.getLogger("tracker.kernels.jit")


@cache
def say_compiling(kept: bool) -> None:
    """Said once in a process. `kept` is whether there is a cache to write to."""
    message = "Compiling for this processor, " + (
        "which is done once; later runs use the cache."
        if kept
        else "on every run until NUMBA_CACHE_DIR names a folder that can be written."
    )
    if _log.hasHandlers():
        _log.info(message)
    else:
        _write(f"sparsetrack: {message}\n")


@contextmanager
def counter(total: int) -> Iterator[Callable[[int], None]]:
    """Gives a function that shows, on a terminal, how many of `total` kernels are ready."""
    if _log.hasHandlers() or not (sys.stderr and sys.stderr.isatty()):
        yield lambda _ready: None
        return
    try:
        yield lambda ready: _write(f"\rsparsetrack: {ready} of {total} kernels")
    finally:
        _write("\n")


def _write(text: str) -> None:
    if sys.stderr:  # a windowed program has none
        print(text, end="", file=sys.stderr, flush=True)
