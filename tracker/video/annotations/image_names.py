"""Which frame an annotation means when it names a picture."""

import re
from collections.abc import Iterable

from tracker.video.source import Source


def base_name(name: str) -> str:
    """Without the folders, which may be another system's."""
    return re.split(r"[/\\]", name)[-1]


def frames_named(names: Iterable[str], source: Source | None) -> dict[str, int]:
    """The frame of each name that is one of the source's pictures, with any suffix or none."""
    files = list(enumerate(source.files if source else ()))
    places = {path.stem: at for at, path in files} | {path.name: at for at, path in files}
    found = {}
    for name in names:
        base = base_name(name)
        if (place := places.get(base, places.get(base.rpartition(".")[0]))) is not None:
            found[name] = place
    return found


def in_numeric_order(names: Iterable[str]) -> list[str]:
    """As a folder's pictures are read: f2 before f10."""
    return sorted(set(names), key=lambda name: ([*map(int, re.findall(r"[0-9]+", name))], name))
