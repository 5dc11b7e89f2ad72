"""Charts as files: PNG, SVG or PDF in one matplotlib style, or their numbers as CSV."""

import textwrap
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from tracker.charts.curves import MARGINS_NOTE, Chart, Line, lone_points
from tracker.charts.tables import TABLE_SUFFIXES, table_of, write_table
from tracker.errors import InputError
from tracker.files import replacing
from tracker.fonts import font_for

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from matplotlib.text import Text

FORMATS = ("png", "svg", "pdf")
FIGURE_SUFFIXES = (*(f".{each}" for each in FORMATS), *TABLE_SUFFIXES)
_MOST_NAMED = 24  # lines in a legend
_MOST_NOTED = 12  # fits that are written out under a plot
_MOST_POINTS, _MOST_ON_A_LINE = 3000, 400  # more would run together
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
    "axes.formatter.limits": (-4, 6),
    "axes.formatter.useoffset": False,
    "figure.constrained_layout.use": True,
    "savefig.dpi": 300,
    "agg.path.chunksize": 5000,  # a long, jagged line is too much for one piece
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
    "svg.fonttype": "none",
    "text.parse_math": False,  # a name with dollar signs in it stays a name
}


def check_figure_suffix(path: Path) -> None:
    if path.suffix.lower() not in FIGURE_SUFFIXES:
        raise InputError(f"Figures are .csv, .xlsx, .png, .svg or .pdf files, unlike {path.name}.")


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
        for text in figure.findobj(Text):
            _make_drawable(text)
        with replacing(path) as draft, warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")  # no installed font has it
            figure.savefig(draft)


def save_chart(chart: Chart, path: Path, inches: tuple[float, float] = (6.4, 3.6)) -> None:
    """Write a chart as .png, .svg or .pdf, or its numbers as .csv or .xlsx.

    The legend and any fits go under the plot, which keeps its size in `inches`.
    """
    if path.suffix.lower() in TABLE_SUFFIXES:
        write_table(path, *table_of(chart))
        return
    letters = int(inches[0] / _INCHES_PER_LETTER)
    entries = _legend_entries(chart, letters)
    longest = max((len(row) for text in entries.values() for row in text.split("\n")), default=1)
    columns = max(min(letters // (longest + 10), len(entries)), 1)
    rows = -(-sum(text.count("\n") + 1 for text in entries.values()) // columns)
    height = inches[1] * (1.4 if chart.same_scales else 1) + _INCHES_PER_ROW * rows
    with figure_file(path, (inches[0], height)) as figure:
        axes = figure.subplots()
        drawn = [_draw_line(axes, chart, rank) for rank in range(len(chart.lines))]
        axes.set(title=textwrap.fill(chart.title, 70), xlabel=chart.x_label, ylabel=chart.y_label)
        _set_limits(axes, chart)
        if entries:
            handles = [drawn[rank] for rank in entries]
            figure.legend(handles, entries.values(), loc="outside lower center", ncols=columns)


def _legend_entries(chart: Chart, letters: int) -> dict[int, str]:
    """By each line's place. Of a crowd of lines, only those that stand out are named."""
    fits = [rank for rank, line in enumerate(chart.lines) if line.notes]
    plain = [rank for rank, line in enumerate(chart.lines) if not line.notes]
    if len(plain) > _MOST_NAMED and chart.lines[0].points:
        plain = [rank for rank in plain if chart.lines[rank].bold]
    entries = {rank: textwrap.fill(chart.lines[rank].legend, letters - 10) for rank in plain}
    entries |= {rank: _with_notes(chart.lines[rank], letters) for rank in fits[:_MOST_NOTED]}
    if fits:
        more = len(fits[_MOST_NOTED:])
        ending = f" {more:,} more fits are drawn; the table of fits has their values." * bool(more)
        entries[fits[:_MOST_NOTED][-1]] += "\n" + textwrap.fill(MARGINS_NOTE + ending, letters)
    return entries


def _with_notes(line: Line, letters: int) -> str:
    """Its label, its equation, and its parameters, none of which is split between two rows."""
    rows = [*textwrap.wrap(line.legend, letters), *textwrap.wrap(line.notes[0], letters), ""]
    for note in line.notes[1:]:
        if rows[-1] and len(rows[-1]) + len(note) > letters - 4:
            rows.append("")
        rows[-1] += f",  {note}" if rows[-1] else note
    return "\n".join(filter(None, rows))


def _draw_line(axes: "Axes", chart: Chart, rank: int) -> Any:
    line, x = chart.lines[rank], chart.x_of(chart.lines[rank])
    style = (0, line.dashes) if line.dashes else "-"
    depth = 3 - rank / len(chart.lines)  # the first line lies on top, under any fit
    (drawn,) = axes.plot(x, line.y, color=line.colour, linestyle=style, zorder=depth)
    if len(lone := lone_points(line.y)):
        axes.plot(x[lone], line.y[lone], ".", color=line.colour, mew=0)
    if line.notes:
        drawn.set(zorder=5, linewidth=1)
    elif line.bold:
        drawn.set(zorder=4, linewidth=2.2)
    elif line.points and len(chart.lines) > _MOST_NAMED:
        drawn.set(linewidth=0.5, alpha=0.25 if any(each.bold for each in chart.lines) else 0.6)
    elif line.points and len(x) <= min(_MOST_ON_A_LINE, _MOST_POINTS / len(chart.lines)):
        drawn.set(marker="o", markersize=3.2 if len(x) < 150 else 2.2, mew=0, linewidth=0.7)
    if line.marker:
        drawn.set(marker=line.marker, markevery=_marked(chart, rank))
    if chart.y_range:  # a line that runs along the limit keeps its full width
        drawn.set(clip_on=False, in_layout=False)
    return drawn


def _set_limits(axes: "Axes", chart: Chart) -> None:
    is_limited = any(limit is not None for limit in (*chart.x_limits, *chart.y_limits))
    if chart.same_scales:
        axes.set_aspect("equal", "box" if is_limited else "datalim")
    else:
        axes.margins(x=0.015 if any(line.points for line in chart.lines) else 0)
    if is_limited:
        axes.set(xlim=chart.x_limits, ylim=chart.y_limits)
    elif chart.y_range:
        axes.set_ylim(*chart.y_range)
    axes.yaxis.set_inverted(chart.y_down)


def _make_drawable(text: "Text") -> None:
    """Give it installed fonts for any characters that the default lacks."""
    from matplotlib.font_manager import fontManager, get_font

    # A file's name may hold bytes that are no letters.
    text.set_text(content := text.get_text().encode(errors="replace").decode())
    if not content.isascii():
        paths = dict.fromkeys(filter(None, map(font_for, "a" + content.replace("\n", ""))))
        for path in paths.keys() - {font.fname for font in fontManager.ttflist}:
            fontManager.addfont(path)
        text.set_fontfamily([get_font(path).family_name for path in paths])


def _marked(chart: Chart, rank: int) -> list[int]:
    """The points of a line that carry its marker. Lines take turns, so that none hides another."""
    shown = np.flatnonzero(np.isfinite(chart.lines[rank].y))
    turns = np.arange(_MARKERS_ON_A_LINE) + (rank + 0.5) / len(chart.lines)
    return shown[(turns * len(shown) / _MARKERS_ON_A_LINE).astype(int)[: len(shown)]].tolist()
