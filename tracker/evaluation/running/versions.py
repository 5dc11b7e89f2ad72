"""What a result depends on, besides its settings, seed and sequence."""

import hashlib
import platform
from functools import cache
from importlib import metadata
from pathlib import Path

import cv2

import tracker

_WITHOUT_EFFECT = ("charts", "cli", "project", "restore", "session")


@cache
def versions() -> dict[str, str]:
    """The release alone would miss an edit in a checkout, so code and weights are hashed too."""
    package = Path(tracker.__file__).parent
    digest = hashlib.sha256()
    for parts in sorted(path.relative_to(package).parts for path in package.rglob("[!.]*.*")):
        if parts[0] not in _WITHOUT_EFFECT and parts[-1].endswith((".py", ".npz")):
            digest.update(package.joinpath(*parts).read_bytes())
    return {
        "sparsetrack": f"{metadata.version('sparsetrack')}+{digest.hexdigest()[:12]}",
        "Python": ".".join(platform.python_version_tuple()[:2]),
        "OpenCV": cv2.__version__,
        **{name: metadata.version(name) for name in ("numpy", "scipy", "numba")},
    }
