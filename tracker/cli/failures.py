"""Turning whatever stops a command into one plain message and an exit status."""

import errno
import faulthandler
import os
import signal
import sys
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, suppress
from types import FrameType
from typing import Any

from tracker.cli.progress import say
from tracker.errors import InputError

_STOPS = {"SIGINT": "Interrupted by Ctrl-C", "SIGTERM": "Terminated", "SIGHUP": "Hung up"}
# An exception raised inside these is swallowed, or leaves their native half in pieces.
_UNINTERRUPTIBLE = ("importlib._bootstrap", "_frozen_importlib", "llvmlite")
_REPEAT_S, _PATIENCE_S = 0.02, 3


@contextmanager
def plain_failures() -> Iterator[None]:
    """Notes added to an error, such as where partial results lie, are shown after its message."""
    received: list[signal.Signals] = []
    try:
        with _stop_signals(received):
            yield
            sys.stdout.flush()
            if received:
                raise KeyboardInterrupt
    except (Exception, KeyboardInterrupt) as error:
        # Compiled code can turn an interruption into some other error on its way out.
        if received or isinstance(error, KeyboardInterrupt):
            stop = received[0] if received else signal.SIGINT
            message, status = f"{_STOPS[stop.name]} before the work was done.", 128 + stop
        else:
            message, status = _message_and_status(error)
        with suppress(OSError):
            say(" ".join([message, *getattr(error, "__notes__", ())]))
        _settle_output()
        if received and any(thread.daemon for thread in threading.enumerate()):
            os._exit(status)  # Python's own exit would abort a thread that is inside a decoder
        sys.exit(status)


def explain(error: BaseException) -> str | None:
    """A sentence, unless the error is a fault in this program."""
    if isinstance(error, InputError):
        return str(error)
    if isinstance(error, MemoryError):
        return "There is not enough memory for this job."
    if isinstance(error, OSError):
        full = error.errno in (errno.ENOSPC, errno.EDQUOT)
        cause = "the disk is full" if full else (error.strerror or str(error)).lower().rstrip(".")
        if error.filename:
            return f"Cannot {'write' if full else 'use'} {error.filename}: {cause}."
        return f"The work cannot go on: {cause}."
    return None


def _message_and_status(error: BaseException) -> tuple[str, int]:
    import typer

    if isinstance(error, typer.TyperException):
        return error.format_message(), error.exit_code
    if isinstance(error, BrokenPipeError):
        return "The program reading the output closed it before the work was done.", 141
    if (message := explain(error)) is None:
        raise error
    return message, 1


def _settle_output() -> None:
    """Python flushes standard output as it exits, and complains if that fails again."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


@contextmanager
def _stop_signals(received: list[signal.Signals]) -> Iterator[None]:
    """Make each signal to stop raise KeyboardInterrupt, and add it to `received`."""
    repeats: list[threading.Timer] = []

    def repeat() -> None:
        repeats.append(threading.Timer(_REPEAT_S, _signal_main_thread, received[:1]))
        repeats[-1].start()

    def stop(number: int, frame: FrameType | None) -> None:
        received.append(signal.Signals(number))
        modules = (each.f_globals.get("__name__", "") for each, _ in traceback.walk_stack(frame))
        overdue = len(repeats) * _REPEAT_S > _PATIENCE_S
        if overdue or not any(module.startswith(_UNINTERRUPTIBLE) for module in modules):
            raise KeyboardInterrupt
        repeat()

    def repeat_if_swallowed(event: Any) -> None:
        # An exception raised inside a callback from C goes nowhere.
        if event.exc_type is KeyboardInterrupt and received:
            repeat()
        else:
            earlier_hook(event)

    numbers = [number for number in signal.Signals if number.name in _STOPS]
    earlier = {number: signal.getsignal(number) for number in numbers}
    earlier_hook, sys.unraisablehook = sys.unraisablehook, repeat_if_swallowed
    for number in numbers:
        if not (number.name == "SIGHUP" and earlier[number] == signal.SIG_IGN):  # under nohup
            signal.signal(number, stop)
    try:
        yield
    finally:
        for timer in repeats:
            timer.cancel()
        sys.unraisablehook = earlier_hook
        for number, handler in earlier.items():
            signal.signal(number, handler)


def _signal_main_thread(number: int) -> None:
    if sys.platform == "win32":
        signal.raise_signal(number)
    else:  # which also ends a wait
        signal.pthread_kill(threading.main_thread().ident or 0, number)


@contextmanager
def quiet_libraries() -> Iterator[None]:
    """Hide what libpng, libjpeg and their like print themselves, which no log level reaches."""
    if sys.stderr is not sys.__stderr__ or sys.stderr is None or "OPENCV_LOG_LEVEL" in os.environ:
        yield
        return
    encoding = sys.stderr.encoding
    with os.fdopen(os.dup(2), "w", 1, encoding, "backslashreplace") as own, redirect_stderr(own):
        nowhere = os.open(os.devnull, os.O_WRONLY)
        os.dup2(nowhere, 2)
        os.close(nowhere)
        faulthandler.enable(own)  # a crash must not be silent
        try:
            yield
        finally:
            faulthandler.disable()
            os.dup2(own.fileno(), 2)
