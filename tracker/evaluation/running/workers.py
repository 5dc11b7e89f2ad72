"""Where tasks run: in this process, in a process for each core, or on a Dask cluster.

This module imports nothing heavy, so that workers can start while the sequences are being read.
"""

import logging
import pkgutil
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

from tracker.errors import InputError
from tracker.evaluation.running.worker_process import SPAWN, WorkerProcess

Task = Callable[[], Any]
_POLL_SECONDS = 0.2


@dataclass(frozen=True)
class Lost:
    """Stands in for the result of a task that took its worker down."""

    message: str


class Workers:
    """Runs tasks one after another in this process, where a debugger can reach them."""

    description = "one process"

    def run(
        self, tasks: Sequence[Task], under_way: Callable[[int], object] = lambda frames: None
    ) -> Iterator[tuple[int, Any]]:
        """Start the tasks in order, and yield each one's position and result as it finishes.

        `under_way` is told now and then how many frames the unfinished ones have done.
        """
        for position, task in enumerate(tasks):
            yield position, task()
            under_way(0)

    def close(self) -> None:
        """Stop the workers, also in the middle of their tasks."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class _Pool(Workers, ABC):
    """Hands out one task for each worker at a time, so a death is laid at the right door."""

    attempts: int

    def run(
        self, tasks: Sequence[Task], under_way: Callable[[int], object] = lambda frames: None
    ) -> Iterator[tuple[int, Any]]:
        waiting = deque((position, 1) for position in range(len(tasks)))
        running: dict[Future[Any], tuple[int, int]] = {}
        while waiting or running:
            finished = [
                (future, *running.pop(future)) for future in running.copy() if future.done()
            ]
            results = []
            for future, position, attempt in finished:
                result = self._result(future)
                if isinstance(result, Lost) and attempt < self.attempts:
                    waiting.appendleft((position, attempt + 1))
                else:
                    results.append((position, result))
            # Workers get their next tasks before the caller gets to spend time on the results.
            for _ in range(min(len(waiting), self._capacity() - len(running))):
                running[self._submit(tasks[waiting[0][0]])] = waiting[0]
                waiting.popleft()
            yield from results
            under_way(self._frames_under_way())
            wait(running, _POLL_SECONDS, FIRST_COMPLETED)

    @abstractmethod
    def _capacity(self) -> int: ...

    @abstractmethod
    def _submit(self, task: Task) -> Future[Any]: ...

    @abstractmethod
    def _result(self, future: Future[Any]) -> Any: ...

    def _frames_under_way(self) -> int:
        return 0


class Processes(_Pool):
    attempts = 3

    def __init__(self, count: int, warm: Iterable[str] = ()) -> None:
        """The first worker starts at once, and loads the trackers named in `warm`."""
        self.description = f"{count} worker process{'es' * (count > 1)}"
        self._count = count
        self._lifeline, self._held = SPAWN.Pipe(duplex=False)
        # Only this one passes on notices, such as that it is compiling, so each is given once.
        first = WorkerProcess(self._lifeline, logging.getLogger("tracker").getEffectiveLevel())
        first.submit(partial(_warm_up, list(warm)))
        self._idle = [first]
        self._busy: dict[Future[Any], WorkerProcess] = {}

    def close(self) -> None:
        self._held.close()
        for process in [*self._idle, *self._busy.values()]:
            process.close()
        self._lifeline.close()

    def _capacity(self) -> int:
        return self._count

    def _submit(self, task: Task) -> Future[Any]:
        process = self._idle.pop() if self._idle else WorkerProcess(self._lifeline, logging.WARNING)
        try:
            future = process.submit(task)
        except BrokenProcessPool:  # it died while idle
            process.close()
            return self._submit(task)
        self._busy[future] = process
        return future

    def _result(self, future: Future[Any]) -> Any:
        process = self._busy.pop(future)
        if isinstance(future.exception(), BrokenProcessPool):
            process.close()
            return Lost(f"Its process crashed or was killed, {self.attempts} times in a row.")
        self._idle.append(process)
        return future.result()

    def _frames_under_way(self) -> int:
        return sum(process.frames_done.value for process in self._busy.values())


class Cluster(_Pool):
    """Dask's workers need the same sparsetrack, and the sequences at the same paths."""

    attempts = 1  # Dask itself moves a task on when a worker dies

    def __init__(self, address: str) -> None:
        try:
            import distributed
        except ImportError:
            raise InputError(
                "--scheduler needs Dask: install sparsetrack with its extra, sparsetrack[cluster]."
            ) from None
        try:
            self._client = distributed.Client(address, timeout=10, set_as_default=False)
        except (OSError, ValueError, RuntimeError):
            raise InputError(f"No Dask scheduler answers at {address}.") from None
        self._executor = self._client.get_executor(pure=False)
        self._killed = distributed.KilledWorker
        self._gone = InputError(f"Lost the Dask scheduler at {address}; run again to resume.")
        self.description = "a Dask cluster"
        if not self._client.nthreads():
            logging.getLogger(__name__).info("Waiting for a worker to join the cluster.")

    def close(self) -> None:
        self._client.close()

    def _capacity(self) -> int:
        try:
            return max(sum(self._client.nthreads().values()), 1)
        except (OSError, AttributeError):  # a client that has lost its scheduler has None instead
            raise self._gone from None

    def _submit(self, task: Task) -> Future[Any]:
        return self._executor.submit(task)

    def _result(self, future: Future[Any]) -> Any:
        if future.cancelled():
            raise self._gone
        error = future.exception()
        if isinstance(error, self._killed):
            return Lost("Its worker crashed or was killed, each time that Dask tried it.")
        if error and not isinstance(error, InputError):
            raise InputError(f"A Dask worker cannot run sparsetrack: {error!r}.")
        return future.result()


def _warm_up(names: list[str]) -> None:
    for name in names:
        pkgutil.resolve_name("tracker.evaluation.running.jobs:warm_up")(name)
