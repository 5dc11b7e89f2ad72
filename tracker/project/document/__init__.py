"""What a person has decided about a clip: its targets, corrections, marks and choices."""

from tracker.project.document.document import (
    MAX_NAME_LENGTH,
    NOT_IN_NAMES,
    Correction,
    DatasetOptions,
    Document,
    Target,
    Truth,
)

__all__ = [
    "MAX_NAME_LENGTH",
    "NOT_IN_NAMES",
    "Correction",
    "DatasetOptions",
    "Document",
    "Target",
    "Truth",
]
