"""Annotation files: benchmarks' ground truth, MOT, CVAT, spreadsheets and our own CSV."""

from tracker.video.annotations.reading import (
    check_row_count,
    read_annotations,
    read_boxes,
    read_rows,
)
from tracker.video.annotations.targets import Annotations

__all__ = ["Annotations", "check_row_count", "read_annotations", "read_boxes", "read_rows"]
