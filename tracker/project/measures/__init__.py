"""From tracks to answers: quantities, ranges, fits, zones and summaries.

`Choices` is what the person decided. `Measurement` applies it to tracks, and gives a `Series` for
each quantity, which plots, fits, tables and summaries all take.
"""

from tracker.project.measures.choices import Choices, Fitting, Plot, Subject, subject_name
from tracker.project.measures.fits import Fit, Parameter
from tracker.project.measures.measurement import Measurement
from tracker.project.measures.plots import chart_of
from tracker.project.measures.series import Series, Statistics
from tracker.project.measures.summary import summary_rows
from tracker.project.measures.zones import Zone

__all__ = [
    "Choices",
    "Fit",
    "Fitting",
    "Measurement",
    "Parameter",
    "Plot",
    "Series",
    "Statistics",
    "Subject",
    "Zone",
    "chart_of",
    "subject_name",
    "summary_rows",
]
