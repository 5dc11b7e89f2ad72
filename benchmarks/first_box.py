"""Seconds from starting Python to the first tracked box, with an empty kernel cache and a full one.

python benchmarks/first_box.py [OTHER_CLONE ...]
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

PROGRAM = """
import time, cv2, tracker, tracker.demo
video, model = cv2.VideoCapture(str(tracker.demo.DEMO_VIDEO)), tracker.create()
model.init(video.read()[1], (98, 96, 74, 88))
model.update(video.read()[1])
print(time.time(), time.process_time())
"""


def first_box(clone: Path, cache: str) -> str:
    """On a busy machine, the processor time of the program itself is the steadier figure."""
    began, environment = time.time(), os.environ | {"NUMBA_CACHE_DIR": cache}
    output = subprocess.check_output([sys.executable, "-c", PROGRAM], cwd=clone, env=environment)
    ended, processor = map(float, output.split())
    return f"{ended - began:.1f} s ({processor:.1f} s of processor time, without helpers)"


if __name__ == "__main__":
    for clone in [Path(__file__).resolve().parents[1], *map(Path, sys.argv[1:])]:
        with tempfile.TemporaryDirectory() as cache:
            print(f"{clone}: cold {first_box(clone, cache)}, warm {first_box(clone, cache)}")
