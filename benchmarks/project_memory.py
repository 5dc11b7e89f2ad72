"""Peak memory with many corrections, and with many targets late in a clip.

    python benchmarks/project_memory.py [--corrections 1 500]

It needs ffmpeg and Linux, and makes its clips from the demo. Each figure is a process of its own.
Run it twice if the kernels have not been compiled yet.
"""

import argparse
import os
import subprocess
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
from jobs import COMMAND, run

from tracker.demo import DEMO_TRUTH, DEMO_VIDEO
from tracker.project.document import Correction, Target
from tracker.project.opening import open_project
from tracker.project.storage import save_project
from tracker.video.annotations import read_boxes

FRAMES, TARGETS, LATE = 1000, 200, 99_000
# The real launcher, in which the project's corrections are made one by one.
WINDOW = """
import os
from gui import launch
launch.share_processor()
from PySide6.QtCore import QTimer
from gui.files import Files

def work(current, corrections):
    session = current.session
    for each in corrections:
        session.seek(each.frame)
        while not (frame := session.player.frame) or frame.index != each.frame:
            yield
        (current.editor.place_box if session.target else current.editor.add_target)(frame, each.box)
    session.play()
    while session.playing or session.project.backlog():
        yield
    os._exit(0)

def begin(files, source):
    from tracker.project.opening import open_project

    project = open_project(source)
    files.open(project.clip.path)
    steps = work(files._current, project.document.targets[0].corrections)
    timer = QTimer(files.autosave, interval=10)
    timer.timeout.connect(lambda: next(steps))
    timer.start()

Files.begin = begin
launch.main()
"""


def looped(path: Path, scale: str, frames: int) -> Path:
    once, ffmpeg = path.with_stem("once"), ["ffmpeg", "-v", "error", "-y"]
    subprocess.run([*ffmpeg, "-i", DEMO_VIDEO, "-vf", scale, "-preset", "ultrafast", once])
    loop = ["-stream_loop", "-1", "-i", once, "-c", "copy", "-frames:v", str(frames), path]
    subprocess.run([*ffmpeg, *loop], check=True)
    return path


def measure_corrections(folder: Path, counts: list[int]) -> None:
    video = looped(folder / "hd.mp4", "scale=1920:1200,crop=1920:1080:0:0", FRAMES)
    boxes = np.resize(3 * read_boxes(DEMO_TRUTH), (FRAMES, 4))
    boxes = np.where(np.isnan(boxes), boxes[0], boxes)
    project, path = open_project(video), folder / "work.sparsetrack"
    for count in counts:
        frames = range(0, FRAMES, FRAMES // count)
        target = Target("a", tuple(Correction(n, tuple(boxes[n].tolist()), n) for n in frames))
        project.amend(replace(project.document, targets=(target,)))
        save_project(project, path)
        print(
            f"{count} corrections on {FRAMES} frames of 1080p: "
            f"track {run(COMMAND, 'track', path)[-1]:.0f} MB, window {run(WINDOW, path)[-1]:.0f} MB"
        )


def measure_late_start(folder: Path) -> None:
    video = looped(folder / "long.mp4", "scale=160:100", LATE + 100)
    boxes = [f"--box={10 + n / 2},20,20,20" for n in range(TARGETS)]
    for start in (0, LATE):
        options = ("--start", start, "--end", start + 9, "-o", folder / "out.csv")
        *_, peak = run(COMMAND, "track", video, *boxes, *options)
        print(f"{TARGETS} targets for 10 frames from frame {start}: {peak:.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--corrections", type=int, nargs="*", default=[1, 500])
    counts = parser.parse_args().corrections
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["SPARSETRACK_HOME"] = scratch
        os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
        measure_corrections(Path(scratch), counts)
        measure_late_start(Path(scratch))


if __name__ == "__main__":
    main()
