"""MOTChallenge results, whose frames, identities and boxes all count from 1."""

import re
from collections.abc import Mapping
from pathlib import Path

from tracker.estimate import State
from tracker.files import replacing
from tracker.project.exports.rows import by_frame
from tracker.track import Track


def write_mot(path: Path, tracks: Mapping[str, Track]) -> None:
    """A lost target has no row. Names that are all ids stay so; others are numbered in order."""
    are_ids = all(re.fullmatch("[1-9][0-9]{0,8}", name) for name in tracks)
    ids = list(tracks) if are_ids else range(1, len(tracks) + 1)
    with replacing(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        for frame, target, estimate in by_frame(list(tracks.values())):
            if estimate.state != State.LOST:
                x, y, w, h = estimate.box
                file.write(
                    f"{frame + 1},{ids[target]},{x + 1:z.3f},{y + 1:z.3f},{w:.3f},{h:.3f},"
                    f"{estimate.confidence:.4f},-1,-1,-1\n"
                )
