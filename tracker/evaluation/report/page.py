"""report.html: one file, with no scripts and nothing to fetch."""

import base64
import platform
from datetime import datetime
from functools import cache
from pathlib import Path

import jinja2

from tracker.evaluation.report import charts, plot
from tracker.evaluation.report.outputs import Tables
from tracker.evaluation.running.versions import versions
from tracker.evaluation.scoring import ranking
from tracker.evaluation.scoring.experiment import Evaluation
from tracker.files import replacing


def write_report(
    path: Path, evaluation: Evaluation, tables: list[Tables], facts: dict[str, str]
) -> None:
    """`facts` say how the evaluation was started, and are listed with the versions."""
    pieces = template().generate(
        evaluation=evaluation,
        tables=tables,
        facts={
            "Date": datetime.now().astimezone().strftime("%Y-%m-%d %H:%M %Z"),
            **facts,
            "Seeds": ", ".join(map(str, evaluation.experiment.seeds)),
            **versions(),
            "System": f"{platform.system()} {platform.machine()}",
        },
    )
    with replacing(path) as draft, draft.open("w", encoding="utf-8", errors="replace") as file:
        file.writelines(pieces)


@cache
def template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(
        plot=plot, failures=ranking.failures, stacked=ranking.stacked, charts=charts
    )
    environment.filters.update(base64=_base64, fixed=ranking.fixed, dashes=_dashes)
    environment.get_template("parts.html.jinja")
    return environment.get_template("report.html.jinja")


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode()


def _dashes(lengths: tuple[float, ...], line_width: float) -> str:
    return " ".join(f"{length * line_width:g}" for length in lengths) or "none"
