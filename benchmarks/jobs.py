"""Wall time, processor time and peak memory of whole jobs, on clips that ffmpeg makes here.

    python benchmarks/jobs.py [WORD ...] [--clips FOLDER]

Each job is a process of its own, so its time includes starting. WORD chooses among them.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from reading import box_at, crowd, make_clip, make_hdr

HOUR, TARGETS, CLIPS = 108_000, 200, 100
COMMAND = "from tracker.cli import main; main()"
MEASURES = "--scale 0,0,100,0,1m --summary s.csv --plot speed=p.png --heat-map h.png --fit x=sine"
EXPORTS = (
    "-o t.csv",
    "-o t.xlsx",
    "-o t.sparsetrack",
    "--cvat t.xml --mot t.txt",
    "--yolo set",
    "--coco set.json --every 10",
    "--blur 1 --video v.mp4",
    "--follow 1 --video v.mp4",
)
GROUP = """
import sys, cv2, tracker
from tracker.video import open_source
cv2.setNumThreads(1)
group, frames = tracker.create_group(), open_source(sys.argv[1]).frames(0, 119)
first = next(frames).image
for box in sys.argv[2:]:
    group.add(box, first, map(float, box.removeprefix("--box=").split(",")))
for frame in frames:
    group.update(frame.image, frame.time_s)
"""


def run(code: str, *arguments: object, folder: Path | None = None) -> tuple[float, ...]:
    """Wall and processor seconds, and the largest process's peak in MB."""
    began, command = time.perf_counter(), [sys.executable, "-c", code, *map(str, arguments)]
    with tempfile.TemporaryFile() as said:
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=said, cwd=folder)
        _, status, usage = os.wait4(process.pid, 0)
        said.seek(0)
        assert status == 0, said.read().decode()
    return (
        time.perf_counter() - began,
        usage.ru_utime + usage.ru_stime,
        usage.ru_maxrss * 1024 / 1e6,
    )


def box(height: int, frame: int = 0) -> str:
    return "--box={},{},{},{}".format(*box_at(frame, height))


def mot_file(path: Path, height: int, frames: int, every: int) -> Path:
    rows = ((n + 1, 1, *box_at(n, height), 1, -1, -1, -1) for n in range(0, frames, every))
    path.write_text("".join(",".join(map(str, row)) + "\n" for row in rows))
    return path


def jobs(clips: Path) -> Iterator[tuple[str, str, str]]:
    """A name, the program, and its arguments."""
    small, hd = make_clip(clips, 360, 120), make_clip(clips, 1080, 120)
    uhd, hour = make_hdr(clips, 2160, "HLG"), make_clip(clips, 144, HOUR)
    many = ["--box={},{},{},{}".format(*each) for each in crowd(TARGETS)]
    for name, clip, boxes in (
        ("360p", small, box(360)),
        ("4K HDR", uhd, box(2160)),
        ("20 targets", hd, " ".join(many[:20])),
        (f"{TARGETS} targets", hd, " ".join(many)),
    ):
        yield f"Python, {name}", GROUP, f"{clip} {boxes}"
        yield f"track, {name}", COMMAND, f"track {clip} {boxes}"
    for name, clip, height in (("360p", small, 360), ("4K HDR", uhd, 2160)):
        for more in ("--video v.mp4", f"--steady {MEASURES}", "--step 4"):
            yield f"track {more.split()[0]}, {name}", COMMAND, f"track {clip} {box(height)} {more}"
        backwards = f"track {clip} {box(height, 119)} --start 119 --end 0"
        yield f"track backwards, {name}", COMMAND, backwards
    for name, more in (("a minute", f"--end {HOUR // 60}"), ("an hour", "")):
        yield f"track and measure, {name}", COMMAND, f"track {hour} {box(144)} {MEASURES} {more}"
    for name, height, frames in (("360p", 360, 120), ("1080p", 1080, 120), ("40 s", 360, 1200)):
        clip = make_clip(clips, height, frames)
        for more in EXPORTS:
            yield f"track {more}, {name}", COMMAND, f"track {clip} {box(height)} {more}"
        for option, every in (("--detections", 5), ("--refine --keys", 30), ("--truth", 1)):
            boxes = mot_file(clips / f"boxes-{height}-{frames}-{every}.txt", height, frames, every)
            yield f"track {option}, {name}", COMMAND, f"track {clip} {option} {boxes}"
        yield f"eval, {name}", COMMAND, f"eval {clip} --truth {boxes} -o scores"
    for count in (CLIPS // 10, CLIPS):
        (folder := clips / f"batch-{count}").mkdir(exist_ok=True)
        for number in range(count):
            shutil.copy(small, folder / f"{number}.mp4")
        yield f"batch of {count}", COMMAND, f"track {folder} {box(360)} -o results"


def main() -> None:
    parser = argparse.ArgumentParser(description="Time whole jobs.")
    parser.add_argument("words", nargs="*", default=[""])
    parser.add_argument("--clips", type=Path, help="a folder that keeps the clips between runs")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for name, code, arguments in jobs((options.clips or Path(scratch)).resolve()):
            if any(word in name for word in options.words):
                folder = Path(tempfile.mkdtemp(dir=scratch))
                seconds, busy, peak = run(code, *arguments.split(), folder=folder)
                print(f"| {name} | {seconds:.1f} s | {busy:.1f} s | {peak:.0f} MB |", flush=True)


if __name__ == "__main__":
    main()
