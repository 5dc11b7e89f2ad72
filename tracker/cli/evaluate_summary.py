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
from tracker.evaluation.scoring.ranking import failures

_PROBLEMS_SHOWN = 10


def print_tables(tables: Tables) -> None:
    console = Console(markup=False, emoji=False, highlight=False)
    if not sys.stdout.isatty():
        console.size = 1000, 25  # a file's lines need no wrapping
    for board, columns in tables.items():
        # The report has room for the rest.
        shown = [column for column in columns if not column.key.startswith("norm_")]
        table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
        table.add_column("Tracker", overflow="fold")
        for column in shown:
            table.add_column(column.heading, justify="right", overflow="fold")
        for row, standing in enumerate(board.standings):
            name = "\n".join(filter(None, (standing.label, failures(standing))))
            table.add_row(name, *(Text(c.text(row), "bold" * c.is_best(row)) for c in shown))
        console.print(f"{board.title}: {board.extent}. Rule: {board.rule.name}.", table)


def say_problems(problems: list[Problem], output: Path) -> None:
    """A tracker that fails everywhere for one reason gets one line."""
    places: dict[tuple[str, str], list[str]] = {}
    for problem in problems:
        places.setdefault((problem.tracker, problem.message), []).append(problem.sequence)
    for (name, message), sequences in list(places.items())[:_PROBLEMS_SHOWN]:
        where = sequences[0] + f" and {len(sequences) - 1:,} more" * (len(sequences) > 1)
        say(f"{name} scores 0 on {where}: {message}" if name else f"Left out {where}: {message}")
    say(f"The evaluation is incomplete; {output / 'problems.csv'} lists every problem.")
