"""The list of commands, and what every one of them runs inside."""

import io
import logging
import sys
from typing import Annotated

import typer

from tracker.cli.demo import demo
from tracker.cli.denoise import denoise
from tracker.cli.evaluate import evaluate
from tracker.cli.inpaint import inpaint
from tracker.cli.learn import learn
from tracker.cli.progress import say
from tracker.cli.track import track
from tracker.cli.trax import trax
from tracker.cli.upscale import upscale
from tracker.kernels.cores import rest_library_threads

_TRACKING_COMMANDS = ("track", "demo", "eval", "trax")

app = typer.Typer(
    help="Follow a target through video, compare trackers, and restore images.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
app.command()(demo)
app.command()(track)
app.command("eval")(evaluate)
app.command()(trax)
app.command()(upscale)
app.command()(denoise)
app.command()(inpaint)
app.command()(learn)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"sparsetrack {version('sparsetrack')}")
        raise typer.Exit


@app.callback()
def _before_command(
    context: typer.Context,
    _version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    if context.invoked_subcommand in _TRACKING_COMMANDS:
        rest_library_threads(serial_opencv=True)


class _Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage())


def run() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a name must not stop a command
    logging.basicConfig(handlers=[_Messages()])
    logging.getLogger("tracker").setLevel(logging.INFO)
    # Calling `app` itself would let typer end Ctrl-C and a closed pipe without a word.
    command = typer.main.get_command(app)
    try:
        with command.make_context("sparsetrack", sys.argv[1:]) as context:
            command.invoke(context)
    except typer.Exit as ending:
        if ending.exit_code:
            sys.exit(ending.exit_code)
