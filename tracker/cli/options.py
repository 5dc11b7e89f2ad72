"""Options that several commands take."""

from pathlib import Path
from typing import Annotated, Any

import typer

from tracker.errors import InputError
from tracker.tracking.registry import TRACKER_NAMES

OutputFolder = Annotated[
    Path, typer.Option("--output", "-o", metavar="DIR", help="The folder for the results.")
]
Seed = Annotated[
    int, typer.Option(min=0, metavar="N", help="The same seed and input give the same result.")
]


def option(*names: str, shown: str, help: str) -> Any:
    return typer.Option(*names, metavar=shown, help=help, show_default=False)


def numbers(text: str, count: int, form: str) -> Any:
    """As typed, or as pasted from a truth file or from Python."""
    cells = text.strip("()[] ")
    try:
        found = tuple(map(float, cells.split("," if "," in cells else None)))
    except ValueError:
        found = ()
    if len(found) != count:
        raise InputError(f"{form}, not {text!r}.")
    return found


def tracker_option(more_help: str = ".") -> Any:
    """`more_help` follows the list of names."""
    help = f"One of {', '.join(TRACKER_NAMES)}{more_help}"
    return typer.Option("--tracker", "-t", metavar="NAME", help=help)
