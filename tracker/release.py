"""A name for the code that makes a track."""

import hashlib
from functools import cache
from importlib.metadata import version
from pathlib import Path

_TRACKING_PACKAGES = ("tracking", "coding", "kernels")


@cache
def release() -> str:
    """The version and a digest of the trackers' code and weights, as a clone changes under it."""
    package, digest = Path(__file__).parent, hashlib.sha256()
    for name in _TRACKING_PACKAGES:
        for path in sorted((package / name).rglob("[!.]*"), key=Path.as_posix):
            if path.is_file() and path.parent.name != "__pycache__":
                digest.update(path.read_bytes())
    return f"{version('sparsetrack')}+{digest.hexdigest()[:12]}"
