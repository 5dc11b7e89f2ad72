"""`sparsetrack track`: the options that say what to measure. This imports nothing heavy."""

from pathlib import Path
from typing import Annotated

import typer

from tracker.cli.options import option

Scale = Annotated[
    str | None,
    option(
        shown="X1,Y1,X2,Y2,1m",
        help="Two points and their true distance. Adds position, velocity and more, in metres.",
    ),
]
Plane = Annotated[
    str | None,
    option(
        shown="X1,Y1,…,Y4,W,H",
        help="In place of --scale, a rectangle's corners from bottom left, "
        "anticlockwise, and its true sides, as in 4m,2.4m.",
    ),
]
Origin = Annotated[
    str | None,
    option(
        shown="X,Y|TARGET",
        help="The pixel at 0 m, or a target to ride on. Default: the scale's first point.",
    ),
]
Axes = Annotated[float | None, option(shown="DEGREES", help="Turn the axes anticlockwise.")]
Steady = Annotated[
    bool, typer.Option("--steady", help="Measure against the scene, not a moving camera.")
]
Smoothing = Annotated[
    str | None,
    option(
        shown="auto|N",
        help="By default, as little as each track's noise needs, and never across an impact. "
        "An odd number fixes the frames in each fit of the motion.",
    ),
]
PixelSize = Annotated[
    str | None, option(shown="0.35um", help="In place of --scale, the size of one pixel.")
]
Unit = Annotated[
    str | None,
    option(shown="cm", help="The unit of length in figures. Default: one that suits the scale."),
]
TimeZero = Annotated[int | None, option(shown="FRAME", help="Count time from this frame.")]
Quantities = Annotated[
    list[str] | None,
    option(
        "--quantity",
        shown="NAME=FORMULA",
        help="A quantity of your own, as in 'energy=0.5*m*speed**2 + m*g*y'. Repeats.",
    ),
]
Bins = Annotated[
    str | None, option(shown="60s", help="Give the summary a row for each stretch of this length.")
]
Means = Annotated[
    bool, typer.Option("--means", help="Add the mean across targets to the summary and plots.")
]
Masses = Annotated[
    list[str] | None,
    option("--mass", shown="[TARGET=]48g", help="Adds momentum and kinetic energy. Repeats."),
]
Links = Annotated[
    list[str] | None,
    option(
        "--link",
        shown="A,B[,C]",
        help="Adds the distance between two targets, "
        "or the angle at the middle one of three. Repeats.",
    ),
]
Zones = Annotated[
    list[str] | None,
    option(
        "--zone",
        shown="NAME=X,Y,…",
        help="A circle X,Y,RADIUS, a rectangle X,Y,W,H, or a polygon's corners. Repeats.",
    ),
]
Range = Annotated[
    str | None,
    option("--range", shown="FIRST,LAST", help="The frames for the summary, figures and fits."),
]
Fits = Annotated[
    list[str] | None,
    option(
        "--fit",
        shown="y=MODEL[,FIRST,LAST]",
        help="Fit a line, parabola, sine, exponential or a formula such as a*t**n to a quantity, "
        "which is named as for --plot. Repeats.",
    ),
]
Like = Annotated[
    Path | None, option(shown="PROJECT", help="Measure with this project's scale, zones and so on.")
]
Plots = Annotated[
    list[str] | None,
    option(
        "--plot",
        shown="[TARGET:]y[,x]=FILE",
        help="Plot a quantity against time or another, as .png, .svg, .pdf, .csv or .xlsx.",
    ),
]
Titles = Annotated[
    list[str] | None, option("--title", shown="TEXT", help="A title for each --plot, in order.")
]
Limits = Annotated[
    list[str] | None,
    option("--limits", shown="X1,X2,Y1,Y2", help="The axes of each --plot, as in 0,2,,50um."),
]
Msd = Annotated[
    Path | None,
    option(
        shown="FILE",
        help="Also write the mean squared displacement and diffusion constant: a table or figure.",
    ),
]
Events = Annotated[
    Path | None,
    option(shown="FILE", help="Also write impacts, starts, stops, and peaks of what is plotted."),
]
HeatMap = Annotated[Path | None, option(shown="FILE", help="Also write where time was spent.")]
Summary = Annotated[
    Path | None,
    option(shown="FILE", help="Also write a row for each clip and target: .csv or .xlsx."),
]
FitTable = Annotated[Path | None, option(shown="FILE", help="Also write the fits' parameters.")]
Draw = Annotated[
    str | None,
    option(
        shown="WHAT,…",
        help="Add to --video: paths, velocity, acceleration, angles, scale, zones, clock, or all.",
    ),
]
