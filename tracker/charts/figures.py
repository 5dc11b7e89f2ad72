"""Charts as files: PNG, SVG or PDF in one matplotlib style, or their numbers as CSV."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from tracker.charts.curves import Chart, lone_points
from tracker.charts.tables import table_of, write_table
from tracker.errors import InputError
from tracker.files import replacing

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FORMATS = ("png", "svg", "pdf")
_INCHES_PER_LETTER = 0.07
_INCHES_PER_ROW = 0.18
_MARKERS_ON_A_LINE = 5
_STYLE: dict[Any, Any] = {
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "grid.color": "#E4E4E4",
    "grid.linewidth": 0.6,
    "lines.linewidth": 1.4,
    "lines.markersize": 4.5,
    "lines.markeredgecolor": "#222222",
    "lines.markeredgewidth": 0.5,
    "legend.handlelength": 4.5,
    "legend.frameon": False,
    "legend.fontsize": 8,
    "figure.constrained_layout.use": True,
    "savefig.dpi": 300,
    "agg.path.chunksize": 5000,  # a long, jagged line is too much for one piece
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
    "svg.fonttype": "none",
    "text.parse_math": False,  # a name with dollar signs in it stays a name
}


def check_figure_suffix(path: Path) -> None:
    if path.suffix[1:].lower() not in ("csv", *FORMATS):
        raise InputError(f"Figures are .csv, .png, .svg or .pdf files, unlike {path.name}.")


@contextmanager
def figure_file(path: Path, inches: tuple[float, float]) -> Iterator["Figure"]:
    """A figure in the project's style, saved when the block ends. The suffix sets the format."""
    if path.suffix[1:].lower() not in FORMATS:
        raise InputError(f"A figure's name must end in .png, .svg or .pdf, unlike {path.name}.")
    # Imported late, and without pyplot: it is slow, and must not pick a window toolkit.
    import matplotlib
    from matplotlib.figure import Figure
    from matplotlib.text import Text

    with matplotlib.rc_context(_STYLE):
        figure = Figure(figsize=inches)
        yield figure
        for text in figure.findobj(Text):  # a file's name may hold bytes that are no letters
            text.set_text(text.get_text().encode(errors="replace").decode())
        with replacing(path) as draft:
            figure.savefig(draft)


def save_chart(chart: Chart, path: Path, inches: tuple[float, float] = (6.4, 3.0)) -> None:
    """Write a chart as .png, .svg or .pdf, or its numbers as .csv."""
    if path.suffix.lower() == ".csv":
        write_table(path, *table_of(chart))
        return
    labels = ["\n".join([line.legend, *line.notes]) for line in chart.lines]
    label_rows = [row for label in labels for row in label.split("\n")]
    longest = max(map(len, label_rows), default=0)
    width = inches[0] + _INCHES_PER_LETTER * max(longest - 14, 0)  # a long legend adds to it
    height = max(
        inches[1] * (1.6 if chart.same_scales else 1), _INCHES_PER_ROW * (len(label_rows) + 3)
    )
    with figure_file(path, (width, height)) as figure:
        axes = figure.subplots()
        drawn = []
        for rank, line in enumerate(chart.lines):
            style = (0, line.dashes) if line.dashes else "-"
            depth = 3 - rank / len(chart.lines)  # the first line lies on top, under any fit
            drawn += axes.plot(
                chart.x_of(line), line.y, color=line.colour, linestyle=style, zorder=depth
            )
            if len(lone := lone_points(line.y)):
                axes.plot(chart.x_of(line)[lone], line.y[lone], ".", color=line.colour, mew=0)
            if line.notes:
                drawn[-1].set(zorder=4, linewidth=1)
            if line.marker:
                drawn[-1].set(marker=line.marker, markevery=_marked(chart, rank))
        axes.set(title=chart.title, xlabel=chart.x_label, ylabel=chart.y_label)
        if chart.same_scales:
            axes.set_aspect("equal", "datalim")
        else:
            axes.margins(x=0)
        axes.yaxis.set_inverted(chart.y_down)
        if chart.y_range:
            axes.set_ylim(*chart.y_range)
            for curve in drawn:  # one that runs along the limit keeps its full width
                curve.set(clip_on=False, in_layout=False)
        if drawn:
            axes.legend(drawn, labels, loc="upper left", bbox_to_anchor=(1, 1))


def _marked(chart: Chart, rank: int) -> list[int]:
    """The points of a line that carry its marker. Lines take turns, so that none hides another."""
    shown = np.flatnonzero(np.isfinite(chart.lines[rank].y))
    turns = np.arange(_MARKERS_ON_A_LINE) + (rank + 0.5) / len(chart.lines)
    return shown[(turns * len(shown) / _MARKERS_ON_A_LINE).astype(int)[: len(shown)]].tolist()
