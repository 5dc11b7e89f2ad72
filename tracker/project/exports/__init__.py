"""Tracks in other programs' formats, for the window and the command line alike.

`tracks` maps each target's name to its `Track`. Every file appears whole or not at all.
"""

from tracker.project.exports.curves import write_error_curves
from tracker.project.exports.cvat import write_cvat
from tracker.project.exports.mot import write_mot
from tracker.project.exports.table import write_csv
from tracker.project.exports.video import write_video

__all__ = ["write_csv", "write_cvat", "write_error_curves", "write_mot", "write_video"]
