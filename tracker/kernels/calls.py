"""Calls to kernels as lines of text: which kernel, and the types of its arguments.

numba learns those types only from a real call, and a frame's calls wait on each other. With them
written down beforehand, the kernels can be compiled in any order, and so side by side.
"""

import inspect
import pkgutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import numba
from numba import types
from numba.core.registry import CPUDispatcher
from numba.extending import is_jitted

from tracker.kernels.cache import Kernel, Signature


@contextmanager
def recorded_calls() -> Iterator[set[str]]:
    """Gathers a line for each kind of call that Python makes to a kernel."""
    lines: set[str] = set()
    plainly = CPUDispatcher.__call__

    def record(kernel: Kernel, *arguments: Any, **named: Any) -> Any:
        values = inspect.signature(kernel.py_func).bind(*arguments, **named).args
        if len(values) == kernel.py_func.__code__.co_argcount:
            with suppress(TypeError):
                words = [word for value in values for word in _words(numba.typeof(value))]
                lines.add(" ".join([f"{kernel.__module__}:{kernel.__name__}", *words]))
        return plainly(kernel, *arguments, **named)

    CPUDispatcher.__call__ = record
    try:
        yield lines
    finally:
        del CPUDispatcher.__call__


def read_call(line: str) -> tuple[Kernel, Signature] | None:
    """None if the line no longer fits any kernel."""
    name, *words = line.split()
    try:
        kernel, signature = pkgutil.resolve_name(name), _types(iter(words))
    except (ImportError, AttributeError):
        return None
    fits = is_jitted(kernel) and len(signature) == kernel.py_func.__code__.co_argcount
    return (kernel, signature) if fits else None


def _words(kind: Any) -> list[str]:
    """`float32`; `uint8,3,C,readonly` for an array; `( int64 int64 )` or `module:Class( ... )`."""
    if isinstance(kind, types.Number | types.Boolean | types.NoneType):
        return [kind.name]
    if isinstance(kind, types.Array):
        access = "writable" if kind.mutable else "readonly"
        return [f"{_words(kind.dtype)[0]},{kind.ndim},{kind.layout},{access}"]
    if isinstance(kind, types.BaseTuple):
        named = getattr(kind, "instance_class", None)
        opening = f"{named.__module__}:{named.__name__}(" if named else "("
        return [opening, *(word for item in kind for word in _words(item)), ")"]
    raise TypeError(f"There are no words for {kind}.")


def _types(words: Iterator[str]) -> Signature:
    kinds = []
    while (word := next(words, ")")) != ")":
        if word.endswith("("):
            named = pkgutil.resolve_name(word[:-1]) if word[:-1] else None
            kinds.append(types.BaseTuple.from_types(_types(words), named))
            continue
        name, *shape = word.split(",")
        kind = types.boolean if name == "bool" else getattr(types, name)
        if shape:
            kind = types.Array(kind, int(shape[0]), shape[1], readonly=shape[2] == "readonly")
        kinds.append(kind)
    return tuple(kinds)
