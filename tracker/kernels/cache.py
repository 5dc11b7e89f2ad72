"""numba's disk cache, made safe against upgrades, damage, read-only folders and other processes.

It goes through what numba offers in public: a kernel's name, `enable_caching`, `compile`, `stats`
and the compile event.
"""

import gc
import hashlib
import itertools
import os
import re
import secrets
import tempfile
import threading
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache, partial
from pathlib import Path
from typing import Any

import filelock
import numba
from numba.core import bytecode, errors, event

from tracker.kernels.notice import say_compiling

Kernel = Any  # what `numba.njit` returns
Signature = tuple[Any, ...]  # numba's types of the arguments

PATIENCE_S = 60  # with another process that is compiling the same kernel, and may be suspended
_IMPORT = re.compile(rb"^from ([\w.]+) import (\([^)]*\)|.*)", re.MULTILINE)

_one_thread = threading.RLock()
_under_way: list[tuple[Kernel, ExitStack]] = []  # callers first, each with the locks that it holds

# numba tells closures apart by a serial number, so code cached by two processes could give two
# functions one name. This start keeps the numbers apart; were it ignored, the cache still works.
bytecode.FunctionIdentity._unique_ids = itertools.count(secrets.randbits(48))


def keep_on_disk(kernel: Kernel) -> None:
    """Cache `kernel` if there is anywhere to write; otherwise each process compiles it."""
    function = kernel.py_func
    file = Path(function.__code__.co_filename)
    with suppress(OSError, RuntimeError):
        # numba watches only the kernel's own file, so an upgrade would leave old callees in it.
        # It names cache files after the function, so the name says what the kernel is made of.
        function.__qualname__ += f"__{_stamp(file, file.parents[function.__module__.count('.')])}"
        try:
            kernel.enable_caching()
        except RuntimeError:  # the package and the home folder are both read-only
            _cache_in(_private_temporary_folder(), kernel)
    kernel.compile = partial(_compile, kernel, kernel.compile)


def folder_of(kernel: Kernel) -> Path | None:
    path = kernel.stats.cache_path
    return None if path is None else Path(path)


def was_ever_compiled(kernel: Kernel) -> bool:
    return any(file.suffix != ".lock" for file in _files(kernel, kernel.py_func.__qualname__))


def is_being_compiled(kernel: Kernel, signature: Signature) -> bool:
    with _lock(kernel, signature, patience_s=0) as free:
        return not free


def _compile(kernel: Kernel, plainly: Callable[[Signature], Any], signature: Signature) -> Any:
    """Load or compile. If another process is at it, wait and load what that one saves."""
    with _one_thread, ExitStack() as locks:
        locks.enter_context(_lock(kernel, signature))
        _under_way.append((kernel, locks))
        locks.callback(_under_way.pop)
        locks.enter_context(collector_paused())
        _remove_damaged(kernel)
        try:
            return plainly(signature)
        except errors.NumbaError:
            raise
        except Exception:  # a damaged file can raise anything; a full disk fails only the saving
            _remove(_files(kernel, kernel.py_func.__qualname__))
            return plainly(signature)


class _Compiling(event.Listener):
    """A kernel that is loaded from the cache raises no event."""

    def on_start(self, started: Any) -> None:
        if _under_way and (kernel := _under_way[-1][0]) is started.data["dispatcher"]:
            say_compiling(kept=folder_of(kernel) is not None)
            name = kernel.py_func.__qualname__
            versions = _files(kernel, f"{kernel.__name__}__")
            _remove([file for file in versions if name not in file.name])

    def on_end(self, ended: Any) -> None:
        if _under_way and (kernel := _under_way[-1][0]) is ended.data["dispatcher"]:
            # Saving comes next. Two processes at once could give two signatures one file.
            _under_way[-1][1].enter_context(_lock(kernel, "saving"))
            _under_way[-1][1].callback(_add_checksums, kernel)


event.register("numba:compile", _Compiling())


@contextmanager
def collector_paused() -> Iterator[None]:
    """numba makes so many objects that searching them for garbage slows it down."""
    was_running = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_running:
            gc.enable()


@contextmanager
def file_lock(path: Path, patience_s: float) -> Iterator[bool]:
    """Gives False if another holder outlasted `patience_s`. Where nothing can be locked, True."""
    with ExitStack() as held:
        free = True
        try:
            held.enter_context(filelock.FileLock(path, timeout=patience_s))
        except (OSError, NotImplementedError) as error:
            free = not isinstance(error, filelock.Timeout)
        yield free


@contextmanager
def _lock(kernel: Kernel, purpose: object, patience_s: float = PATIENCE_S) -> Iterator[bool]:
    if (folder := folder_of(kernel)) is None:
        yield True
        return
    name = f"{_module(kernel)}.{kernel.py_func.__qualname__}.{_digest(str(purpose).encode())}.lock"
    with file_lock(folder / name, patience_s) as free:
        yield free


def _add_checksums(kernel: Kernel) -> None:
    """numba would run damaged machine code. Its files are pickles, which ignore what follows."""
    for file in _unverified(kernel):
        with suppress(OSError), file.open("r+b") as opened:
            opened.write(_checksum(opened.read()))


def _remove_damaged(kernel: Kernel) -> None:
    if _unverified(kernel):
        with _lock(kernel, "saving"):  # another process may be about to add the checksum
            _remove(_unverified(kernel))


def _unverified(kernel: Kernel) -> list[Path]:
    """The kernel's files of machine code that do not end in their checksum."""
    found = []
    for file in _files(kernel, kernel.py_func.__qualname__, ".nbc"):
        with suppress(OSError):
            data = file.read_bytes()
            if data[-4:] != _checksum(data[:-4]):
                found.append(file)
    return found


def _checksum(data: bytes) -> bytes:
    return zlib.crc32(data).to_bytes(4)


def _module(kernel: Kernel) -> str:
    return kernel.__module__.rpartition(".")[2]


def _files(kernel: Kernel, name: str, suffix: str = "") -> list[Path]:
    folder = folder_of(kernel)
    return list(folder.glob(f"{_module(kernel)}.{name}*{suffix}")) if folder else []


def _remove(files: list[Path]) -> None:
    for file in files:
        with suppress(OSError):
            file.unlink()


def _cache_in(folder: Path, kernel: Kernel) -> None:
    usual, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
    try:
        kernel.enable_caching()
    finally:
        numba.config.CACHE_DIR = usual


def _private_temporary_folder() -> Path:
    """The cache holds code, so nobody else may be able to write there."""
    user = os.getuid() if hasattr(os, "getuid") else None  # Windows gives each user a folder
    folder = Path(tempfile.gettempdir(), f"sparsetrack-kernels-{user or 0}")
    folder.mkdir(mode=0o700, exist_ok=True)
    status = folder.lstat()
    if user is not None and (status.st_uid != user or status.st_mode & 0o022):
        raise PermissionError(f"Others can write to {folder}.")
    return folder


@cache
def _stamp(file: Path, root: Path) -> str:
    """A digest of `file` and of the modules under `root` that it imports from, directly or not."""
    files = [file]
    for each in files:
        files += [module for module in _read(each, root)[1] if module not in files]
    return _digest(b"".join([numba.__version__.encode(), *(_read(f, root)[0] for f in files)]))


@cache
def _read(file: Path, root: Path) -> tuple[bytes, list[Path]]:
    """A module's source, and the modules under `root` that it imports or takes names from."""
    source, modules = file.read_bytes(), []
    for parent, names in _IMPORT.findall(source):
        path = root.joinpath(*parent.decode().split("."))
        paths = [path / name.decode() for name in re.findall(rb"\w+", names)]
        modules += [each.with_suffix(".py") for each in (paths if path.is_dir() else [path])]
    return source, [module for module in modules if module.is_file()]


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:12]
