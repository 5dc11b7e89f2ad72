"""`sparsetrack trax`: a tracker for the VOT toolkit."""

import platform
import re
import shlex
import shutil
import subprocess
import sysconfig
from typing import Annotated

import typer

from tracker.cli.options import Seed, tracker_option
from tracker.errors import InputError
from tracker.tracking.registry import DEFAULT_TRACKER


def trax(
    name: Annotated[
        str, tracker_option("; or file.py:Class. Ours=sparse names it.")
    ] = DEFAULT_TRACKER,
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
    from tracker.evaluation.running.sweeps import parse_trackers

    choice, *others = parse_trackers([name], settings or [], folders=False)
    if others:
        raise InputError("TraX serves one tracker at a time, so give each setting one value.")
    if ini:
        options = [word for key in settings or [] for word in ("--set", key)]
        spec = f"{choice.label}={choice.source}" if choice.renamed else choice.source
        print(_ini_entry(choice.label, ["--tracker", spec, "--seed", str(seed), *options]))
        return

    from tracker.evaluation.running.jobs import make_tracker
    from tracker.evaluation.running.trax_server import serve

    serve(make_tracker(choice, seed), choice.label)


def _ini_entry(label: str, options: list[str]) -> str:
    """The toolkit runs in an environment of its own, so the program is named in full."""
    program = shutil.which("sparsetrack", path=sysconfig.get_path("scripts")) or "sparsetrack"
    # The toolkit splits the command as a POSIX shell would, but hands it to Windows whole.
    join = subprocess.list2cmdline if platform.system() == "Windows" else shlex.join
    identifier = re.sub(r"\W", "_", label, flags=re.ASCII)
    command = join([program, "trax", *options])
    entry = f"[{identifier}]\nlabel = {label}\nprotocol = trax\ncommand = {command}"
    return entry.replace("%", "%%")
