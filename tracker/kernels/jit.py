"""How every kernel is compiled.

Kernels are serial and release the GIL, so threads can be put around them: numba's own parallel
layers abort in threads or forks on some machines. Sums may be reordered, which lets them use
SIMD, but NaN keeps its meaning.
"""

import hashlib
import logging
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {
    "nogil": True,
    "fastmath": {"reassoc", "contract", "nsz", "arcp"},
    "error_model": "numpy",
}


def kernel(function: Function) -> Function:
    """Compile `function` on first use, and keep the result on disk."""
    compiled = numba.njit(cache=True, **_OPTIONS)(function)
    if compiled is not function:  # as it is under NUMBA_DISABLE_JIT
        # numba watches only the kernel's own file, so an upgrade would leave old callees in it.
        file = Path(function.__code__.co_filename)
        root = file.parents[function.__module__.count(".")]
        compiled._cache._cache_file._source_stamp = _stamp(file, root)
    return cast(Function, compiled)


def inline(function: Function) -> Function:
    """Compile a small helper into each kernel that calls it."""
    return cast(Function, numba.njit(inline="always", **_OPTIONS)(function))


@cache
def _stamp(file: Path, root: Path) -> bytes:
    """A digest of `file` and of the modules under `root` that it imports from, directly or not."""
    files, digest = [file], hashlib.sha256()
    for each in files:
        source = each.read_bytes()
        digest.update(source)
        for name in re.findall(rb"^from (\w+\.[\w.]+) import", source, re.MULTILINE):
            module = root.joinpath(*name.decode().split(".")).with_suffix(".py")
            if module not in files and module.is_file():
                files.append(module)
    return digest.digest()


class _CompileNotice(event.Listener):
    """Says once why the first run is slow. A kernel loaded from the cache raises no event."""

    said = False

    def on_start(self, _event: object) -> None:
        if not self.said:
            self.said = True
            logging.getLogger(__name__).info(
                "Compiling for this processor, which is done once; later runs use the cache."
            )

    def on_end(self, _event: object) -> None:
        pass


event.register("numba:compile", _CompileNotice())
