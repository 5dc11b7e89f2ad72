"""What one correction costs among many targets, beside tracking them all.

    python benchmarks/edits.py DATA/lab/beads.mp4 [--frames 100] [--edits 8]

It follows all that moves, and then nudges random targets on random frames, as in the window.
"""

import argparse
import time
from collections import Counter
from pathlib import Path

import numpy as np

import tracker
from tracker.pipeline import Engine
from tracker.project.document import Correction, Document, Target
from tracker.project.opening import open_project
from tracker.project.project import Project
from tracker.project.rerun import rerun
from tracker.project.runs.movers import find_movers
from tracker.project.runs.stepping import Stepper


def catch_up(project: Project) -> tuple[float, Counter[str]]:
    """Processor seconds, and the frames tracked or replayed for each target."""
    began, counts = time.process_time(), Counter[str]()
    stepper = Stepper(project.results, Engine())
    names = {each.run: each.target for each in project.segments()}
    with project.reader() as reader:
        while owing := next((run for run in names if run.owes(run.until)), None):
            frame, runs = stepper.due(owing)
            stepper.advance(reader.read(frame), runs)
            stepper.keep_checkpoints(frame, runs)
            counts.update(names[run] for run in runs)
    return time.process_time() - began, counts


def main() -> None:
    parser = argparse.ArgumentParser(description="Time corrections among many targets.")
    parser.add_argument("clip", type=Path)
    parser.add_argument("--frames", type=int, default=100)
    parser.add_argument("--edits", type=int, default=8)
    options, rng = parser.parse_args(), np.random.default_rng(0)
    tracker.prepare()
    project, last = open_project(options.clip), options.frames - 1
    with project.clip.open() as source:
        boxes = find_movers(source)
    targets = [Target(str(n), (Correction(0, box, 0),), last) for n, box in enumerate(boxes)]
    project.amend(Document(tuple(targets)))
    whole, _ = catch_up(project)
    print(f"{len(targets)} targets on {options.frames} frames: {whole:.1f} s")
    print("| Targets stepped | Share of the time for all | The edit itself |")
    for place in rng.permutation(len(targets))[: options.edits]:
        target, frame = targets[place], int(rng.integers(1, last))
        x, y, w, h = project.estimate_at(target.name, "sparse", frame).box
        began = time.process_time()
        corrected = project.corrected(target, frame, (x + 1, y, w, h))
        project.edit("Move Box", project.document.with_target(target.name, corrected))
        edit_ms = 1000 * (time.process_time() - began)
        seconds, counts = catch_up(project)
        print(f"| {len(counts)} | {seconds / whole:.1%} | {edit_ms:.0f} ms |", flush=True)
    kept, fresh = project.tracks(), rerun(project)
    same = sum(np.array_equal(kept[name].rows["box"], fresh[name].rows["box"]) for name in kept)
    print(f"{same} of {len(kept)} targets have exactly the boxes of tracking afresh.")


if __name__ == "__main__":
    main()
