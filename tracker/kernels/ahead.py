"""Compiling kernels ahead of their first call, on several cores.

numba compiles one function at a time in a process. So helper processes go through the same list
as this one, each taking what nobody else has taken, and the results meet in the disk cache.
"""

import os
import subprocess
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress

from numba.core import errors
from numba.extending import is_jitted

from tracker.kernels.cache import (
    Kernel,
    Signature,
    collector_paused,
    file_lock,
    folder_of,
    is_being_compiled,
    was_ever_compiled,
)
from tracker.kernels.calls import read_call
from tracker.kernels.cores import core_count
from tracker.kernels.notice import counter, say_compiling

Call = tuple[Kernel, Signature]

MAX_HELPERS = 5  # each takes about 250 MB, and the largest kernel sets a floor on the time


@collector_paused()
def compile_ahead(lines: Sequence[str]) -> None:
    """Load or compile the kernels for these lines of `calls.recorded_calls`."""
    calls = _largest_first(lines)
    missing = {kernel for kernel, _ in calls if not was_ever_compiled(kernel)}
    with ExitStack() as stack:
        if missing:
            folder = folder_of(calls[0][0])
            say_compiling(kept=folder is not None)
            show = stack.enter_context(counter(len(calls)))
            # Of processes that start together, one brings helpers for all.
            if folder and stack.enter_context(file_lock(folder / "helpers.lock", patience_s=0)):
                for _ in range(min(core_count() - 1, len(missing) - 1, MAX_HELPERS)):
                    _start_helper(lines, stack)
        for call in _untaken_first(calls):
            if missing:
                show(sum(was_ever_compiled(kernel) for kernel, _ in calls))
            _compile(*call)
        if missing:
            show(len(calls))


def _largest_first(lines: Sequence[str]) -> list[Call]:
    """So that no core is left alone with a long job at the end."""
    return sorted(filter(None, map(read_call, lines)), key=lambda call: -_size(call[0]))


def _size(kernel: Kernel) -> int:
    """Its bytecode, with that of the kernels that it calls."""
    code, names = kernel.py_func.__code__, kernel.py_func.__globals__
    callees = filter(is_jitted, map(names.get, code.co_names))
    return len(code.co_code) + sum(_size(callee) for callee in callees if callee is not kernel)


def _untaken_first(calls: list[Call]) -> Iterator[Call]:
    taken = []
    for call in calls:
        if is_being_compiled(*call):
            taken.append(call)
        else:
            yield call
    yield from taken


def _compile(kernel: Kernel, signature: Signature) -> None:
    with suppress(errors.NumbaError):  # an outdated line; a true fault shows in the real call
        kernel.compile(signature)


def _start_helper(lines: Sequence[str], stack: ExitStack) -> None:
    """Not through multiprocessing, which would run the user's own script again."""
    if getattr(sys, "frozen", False) or not sys.executable:
        return
    path = os.pathsep.join(os.path.abspath(entry) for entry in sys.path)  # noqa: PTH100
    with suppress(OSError):
        helper = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, *lines],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"PYTHONPATH": path, "OPENBLAS_NUM_THREADS": "1"},
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        stack.enter_context(helper)
        stack.callback(helper.kill)


def _end_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)


@collector_paused()
def _help() -> None:
    threading.Thread(target=_end_with_parent, daemon=True).start()
    for call in _largest_first(sys.argv[1:]):
        if not is_being_compiled(*call):
            _compile(*call)


if __name__ == "__main__":
    _help()
