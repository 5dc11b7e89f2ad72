"""What a result depends on, besides its settings, seed and sequence."""

import platform
from functools import cache
from importlib import metadata
from pathlib import Path

import cv2

import tracker
from tracker.release import named_code

_WITHOUT_EFFECT = ("charts", "cli", "project", "restore", "session")


@cache
def versions() -> dict[str, str]:
    """The release alone would miss an edit in a checkout, so code and weights are hashed too."""
    parts = sorted(Path(tracker.__file__).parent.iterdir())
    return {
        "sparsetrack": named_code(part for part in parts if part.name not in _WITHOUT_EFFECT),
        "Python": ".".join(platform.python_version_tuple()[:2]),
        "OpenCV": cv2.__version__,
        **{name: metadata.version(name) for name in ("numpy", "scipy", "numba")},
    }
