"""Renew kernel_calls.json, after changing a kernel's arguments.

    python -m tracker.tracking.kernel_calls

An outdated list costs only time: what it lacks is compiled on one core.
"""

import json
from itertools import product

from tracker.kernels.calls import recorded_calls
from tracker.tracking.registry import TRACKER_NAMES, create
from tracker.tracking.rehearsal import CALLS_FILE, USUAL_BOX, play

ODD_BOXES = ((96, 96, 4, 4), (8, 8, 224, 224), (8, 96, 200, 8))


def record_calls() -> dict[str, list[str]]:
    """The calls that each tracker makes to kernels in a long rehearsal, with a long loss."""
    calls = {}
    for model in map(create, TRACKER_NAMES):
        if model.kernels:
            with recorded_calls() as lines:
                for box, channels in product((USUAL_BOX, *ODD_BOXES), (3, 1)):
                    play(model, box, channels, hidden_frames=70 if box == USUAL_BOX else 4)
            calls[model.kernels] = sorted(lines)
    return calls


if __name__ == "__main__":
    CALLS_FILE.write_text(json.dumps(record_calls(), indent=2) + "\n", encoding="utf-8")
