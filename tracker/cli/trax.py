"""`sparsetrack trax`: a tracker for the VOT toolkit."""

import re
import shlex
import shutil
import sysconfig
from typing import Annotated

import typer

from tracker.cli.options import Seed, tracker_option
from tracker.errors import InputError
from tracker.tracking.registry import DEFAULT_TRACKER, create, settings_class


def trax(
    name: Annotated[str, tracker_option()] = DEFAULT_TRACKER,
    settings: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="A setting, such as gamma=1. Repeats."),
    ] = None,
    seed: Seed = 0,
    ini: Annotated[
        bool, typer.Option("--ini", help="Print the entry for VOT's trackers.ini, and exit.")
    ] = False,
) -> None:
    """Serve a tracker to the VOT toolkit, over its TraX protocol."""
    from tracker.evaluation.running.contenders import parse_contenders

    settings_class(name)
    contender, *others = parse_contenders([name], settings or [])
    if others:
        raise InputError("TraX serves one tracker at a time, so give each setting one value.")
    if ini:
        options = [word for setting in settings or [] for word in ("--set", setting)]
        print(_ini_entry(contender.label, ["--tracker", name, "--seed", str(seed), *options]))
        return

    from tracker.evaluation.running.jobs import warm_up
    from tracker.evaluation.running.trax_server import serve

    warm_up(name)  # VOT's real-time experiments time every frame
    serve(create(name, seed, **contender.settings), contender.label)


def _ini_entry(label: str, options: list[str]) -> str:
    """The toolkit runs in an environment of its own, so the program is named in full."""
    program = shutil.which("sparsetrack", path=sysconfig.get_path("scripts")) or "sparsetrack"
    command = shlex.join([program, "trax", *options]).replace("%", "%%")
    identifier = re.sub(r"\W", "_", label)
    return f"[{identifier}]\nlabel = {label}\nprotocol = trax\ncommand = {command}"
