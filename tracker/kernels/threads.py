"""Running independent jobs on all cores, with results that do not depend on how many there are."""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any, TypeVar

from tracker.kernels.cores import core_count

Job = TypeVar("Job")
Result = TypeVar("Result")


class _SerialBlas:
    """Holds BLAS to one thread while anyone asks, since its threads would fight with ours.

    The limit is global to the process, so only the last caller to leave may lift it.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._callers = 0
        self._limit = ExitStack()

    @contextmanager
    def __call__(self) -> Iterator[None]:
        with self._lock:
            if self._callers == 0 and (blas := _blas()):
                # Not as a context manager, which only the thread that entered it may leave.
                self._limit.callback(blas.limit(limits=1).restore_original_limits)
            self._callers += 1
        try:
            yield
        finally:
            with self._lock:
                self._callers -= 1
                if self._callers == 0:
                    self._limit.close()


serial_blas = _SerialBlas()


@cache
def _blas() -> Any:
    """None in a library-only install without threadpoolctl, where BLAS keeps its threads."""
    try:
        from threadpoolctl import ThreadpoolController
    except ImportError:
        return None
    return ThreadpoolController().select(user_api="blas")  # finding it takes milliseconds


def run_all(
    work: Callable[[Job], Result], jobs: Sequence[Job], workers: int | None = None
) -> Iterator[Result]:
    """`work` of each job, in order. Jobs not yet begun are dropped on an error or Ctrl-C."""
    workers = min(workers or core_count(), len(jobs))
    with serial_blas():
        if workers <= 1:
            yield from map(work, jobs)
        else:
            with ThreadPoolExecutor(workers) as pool:
                yield from pool.map(work, jobs)
