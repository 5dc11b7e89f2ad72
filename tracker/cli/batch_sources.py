"""Which clips the sources of `sparsetrack track` stand for."""

import os
from pathlib import Path

from tracker.project.storage import SUFFIX
from tracker.video.folders import VIDEO_SUFFIXES, frames_folder, image_names


def clips_in(specs: list[str]) -> list[Path]:
    """The clips of a batch, or none if `specs` is a single source."""
    found = [_folder_of_clips(Path(spec)) if spec else [] for spec in specs]
    if len(specs) == 1:
        return found[0]
    clips = (
        clip for spec, inside in zip(specs, found, strict=True) for clip in inside or [Path(spec)]
    )
    return list(dict.fromkeys(clips))


def _folder_of_clips(folder: Path) -> list[Path]:
    """Its videos and projects, unless it has more images. A project stands for its namesake."""
    if not os.path.isdir(folder):  # noqa: PTH112
        return []
    files = sorted(path for path in folder.iterdir() if not path.name.startswith("."))
    clips = [
        path
        for path in files
        if path.suffix == SUFFIX
        or (path.suffix.lower() in VIDEO_SUFFIXES and not path.with_suffix(SUFFIX).exists())
    ]
    return clips if clips and len(image_names(frames_folder(folder))) <= len(clips) else []
