"""How every kernel is compiled.

Kernels are serial and release the GIL, so threads can be put around them: numba's own parallel
layers abort in threads or forks on some machines. Sums may be reordered, which lets them use
SIMD, but NaN keeps its meaning.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

from tracker.kernels.cache import keep_on_disk

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {
    "nogil": True,
    "fastmath": {"reassoc", "contract", "nsz", "arcp"},
    "error_model": "numpy",
    # A callee that stays a call has two copies, which round differently. numba would run one of
    # them after compiling and the other from the cache.
    "forceinline": True,
    "no_cfunc_wrapper": True,  # no kernel is called from C, and the wrapper takes time to compile
}


def kernel(function: Function) -> Function:
    """Compile `function` on first use, and keep the result on disk."""
    compiled = numba.njit(**_OPTIONS)(function)
    if compiled is not function:  # as it is under NUMBA_DISABLE_JIT
        keep_on_disk(compiled)
    return cast(Function, compiled)


def inline(function: Function) -> Function:
    """Compile a small helper into each kernel that calls it."""
    return cast(Function, numba.njit(inline="always", **_OPTIONS)(function))
