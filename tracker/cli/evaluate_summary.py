"""`sparsetrack eval`: what it prints."""

import sys
from pathlib import Path

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from tracker.cli.progress import say
from tracker.evaluation.datasets import Problem
from tracker.evaluation.report.outputs import Tables
from tracker.evaluation.scoring.ranking import Column, failures, filled

_PROBLEMS_SHOWN = 10
# What a narrow terminal does without, in this order. The report has room for everything.
_DISPENSABLE = ("norm_", "std_error", "precision_", "long_term", "present", "absent", "mean_error")


def print_tables(tables: list[Tables]) -> None:
    console = Console(markup=False, emoji=False, highlight=False)
    if not sys.stdout.isatty():
        console.size = 1000, 25  # a file's lines need no wrapping
    for comparison, columns, _ in tables:
        room = console.width - max(len(tracker.label) for tracker in comparison.trackers)
        shown = _that_fit(filled(columns), room)
        narrow = sum(len(column.heading) + 2 for column in shown) > room
        table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
        table.add_column("Tracker", overflow="fold")
        for column in shown:
            table.add_column(
                column.heading, justify="right", width=_width(column) if narrow else None
            )
        for row, tracker in enumerate(comparison.trackers):
            name = "\n".join(filter(None, (_printable(tracker.label), failures(tracker))))
            table.add_row(name, *(Text(c.text(row), "bold" * c.is_best(row)) for c in shown))
        console.print(
            f"{_printable(comparison.title)}: {comparison.extent}. Rule: {comparison.rule_name}.",
            table,
        )
        if comparison.caveat:
            console.print(comparison.caveat)


def _printable(name: str) -> str:
    """A file's name may hold bytes that are no letters."""
    return name.encode(errors="replace").decode()


def _width(column: Column) -> int:
    """With each word of its heading on a line of its own."""
    cells = map(column.text, range(len(column.values)))
    return max(map(len, [*column.heading.split(), *cells]))


def _that_fit(columns: list[Column], width: int) -> list[Column]:
    for start in _DISPENSABLE:
        columns = [column for column in columns if not column.key.startswith(start)]
        if sum(map(_width, columns)) + 2 * len(columns) + 4 <= width:
            break
    return columns


def say_problems(problems: list[Problem], output: Path) -> None:
    """A tracker that fails everywhere for one reason gets one line."""
    places: dict[tuple[str, str], list[str]] = {}
    for problem in problems:
        places.setdefault((problem.tracker, problem.message), []).append(problem.sequence)
    for (name, message), sequences in list(places.items())[:_PROBLEMS_SHOWN]:
        where = sequences[0] + f" and {len(sequences) - 1:,} more" * (len(sequences) > 1)
        say(f"{name} scores 0 on {where}: {message}" if name else f"Left out {where}: {message}")
    say(f"The evaluation is incomplete; {output / 'problems.csv'} lists every problem.")
