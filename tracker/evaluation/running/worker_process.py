"""One worker process. Each is a pool of its own: a shared pool breaks whole when a worker dies."""

import ctypes
import io
import logging
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future, ProcessPoolExecutor
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any

SPAWN = multiprocessing.get_context("spawn")  # forking a process that has threads can deadlock
# How far the task in this process has come. A worker's is in memory that its parent can read.
frames_done = ctypes.c_long()


class WorkerProcess:
    """The process ends when `lifeline` does, so that it never outlives its parent."""

    def __init__(self, lifeline: Connection, log_level: int) -> None:
        self.frames_done = SPAWN.RawValue(ctypes.c_long)
        receiver, self._stderr = SPAWN.Pipe(duplex=False)
        threading.Thread(target=_relay, args=(receiver,), daemon=True).start()
        arguments = lifeline, self._stderr, self.frames_done, log_level
        self._pool = ProcessPoolExecutor(1, SPAWN, _prepare, arguments)

    def submit(self, task: Callable[[], Any]) -> Future[Any]:
        self.frames_done.value = 0
        return self._pool.submit(task)

    def close(self) -> None:
        self._pool.shutdown()
        self._stderr.close()


class _StderrToParent(io.TextIOBase):
    """Text is printed by the parent, which can keep it clear of the progress bar."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._lock = threading.Lock()

    def write(self, text: str) -> int:
        with self._lock:
            self._connection.send(text)
        return len(text)

    def fileno(self) -> int:
        return 2


def _relay(receiver: Connection) -> None:
    with receiver, suppress(EOFError, OSError, ValueError):
        while True:
            text = receiver.recv()
            sys.stderr.write(text)


def _prepare(lifeline: Connection, stderr: Connection, counter: Any, log_level: int) -> None:
    global frames_done
    frames_done = counter
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's business
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")
    sys.stderr = _StderrToParent(stderr)
    logging.basicConfig(format="%(message)s")
    logging.getLogger("tracker").setLevel(log_level)
    threading.Thread(target=_exit_with, args=(lifeline,), daemon=True).start()


def _exit_with(lifeline: Connection) -> None:
    with suppress(EOFError, OSError):
        lifeline.recv()
    os._exit(0)
