"""Progress and messages, which go to standard error so that results can be piped."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

# A log gets a line this often, where a terminal gets a bar.
_LOG_INTERVAL_S = 30


_collected: ContextVar[list[str] | None] = ContextVar("collected", default=None)


def say(*messages: str | None) -> None:
    """Print each message that is not empty, as it stands. While a bar shows, it goes above that."""
    for text in filter(None, messages):
        if (collected := _collected.get()) is None:
            print(text, file=sys.stderr, flush=True)
        else:
            collected.append(text)


@contextmanager
def collecting() -> Iterator[list[str]]:
    """Gather this thread's messages in place of printing them, and show no progress."""
    messages: list[str] = []
    token = _collected.set(messages)
    try:
        yield messages
    finally:
        _collected.reset(token)


@contextmanager
def progress(
    description: str, total: int | None = None, unit: str = "frames"
) -> Iterator[Callable[..., None]]:
    """Yield `advance(steps=1)`. `total` may be missing or too low."""
    if _collected.get() is not None:
        yield lambda steps=1: None
        return
    show = _bar if sys.stderr.isatty() else _log_lines
    with show(description, total, unit) as report:
        began, done = time.monotonic(), 0

        def advance(steps: int = 1) -> None:
            nonlocal done
            done += steps
            report(done, time.monotonic() - began)

        yield advance


def _summary(done: int, total: int | None, unit: str, seconds: float) -> str:
    count = f"{done:,} of {total:,}" if total and done <= total else f"{done:,}"
    return f"{count} {unit}, {per_second(done, seconds)}"


def per_second(count: int, seconds: float) -> str:
    rate = count / max(seconds, 1e-3)
    return f"{rate:,.{0 if rate >= 10 else 1}f} a second"


@contextmanager
def _log_lines(
    description: str, total: int | None, unit: str
) -> Iterator[Callable[[int, float], None]]:
    due = float(_LOG_INTERVAL_S)

    def report(done: int, seconds: float) -> None:
        nonlocal due
        if seconds >= due:
            due = seconds + _LOG_INTERVAL_S
            say(f"{description}: {_summary(done, total, unit, seconds)}")

    yield report


@contextmanager
def _bar(description: str, total: int | None, unit: str) -> Iterator[Callable[[int, float], None]]:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeRemainingColumn

    bar = Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TextColumn("{task.fields[summary]}", markup=False),
        TimeRemainingColumn(),
        console=Console(stderr=True),
        transient=True,
        refresh_per_second=5,
        redirect_stdout=sys.stdout.isatty(),
    )
    task = bar.add_task(description, total=total, summary="")
    due = 0.0

    def report(done: int, seconds: float) -> None:
        nonlocal due
        if seconds >= due:
            due = seconds + 0.1
            bar.update(task, completed=done, summary=_summary(done, total, unit, seconds))

    with bar:
        yield report
