"""Where `eval` and a batch run their tasks. This imports nothing heavy."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated

import typer

from tracker.kernels.cores import core_count

if TYPE_CHECKING:
    from tracker.evaluation.running.workers import Workers

WorkerCount = Annotated[
    int | None,
    typer.Option(
        min=0, metavar="N", help="Worker processes; 0 runs in this one. Default: every core."
    ),
]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Track on this Dask cluster.")
]


def local_workers(count: int | None, warm: Iterable[str] = ()) -> "Workers":
    """`warm` names the trackers to load meanwhile."""
    from tracker.evaluation.running.workers import Processes, Workers

    return Workers() if count == 0 else Processes(count or core_count(), warm)
