"""How quickly the window starts, whether it keeps up with 1080p, and how long it ever stalls.

    xvfb-run -s "-screen 0 1280x720x24" python benchmarks/window_speed.py [PART ...]

It needs ffmpeg, and makes its clips from the demo. A stall is the longest wait between two ticks
of a 5 ms timer on the window's thread. Run it twice if the kernels have not been compiled yet.
"""

import argparse
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from gui.launch import keep_libraries_from_collector, share_processor

share_processor()

import numpy as np  # noqa: E402
from PySide6.QtCore import QEvent, QEventLoop, QObject, QPoint, Qt, QTimer  # noqa: E402
from PySide6.QtTest import QTest  # noqa: E402
from PySide6.QtWidgets import QApplication  # noqa: E402
from reading import PERIOD, box_at, crowd, ffmpeg, make_clip, make_hdr  # noqa: E402

from gui.jobs import run_job  # noqa: E402
from gui.panels.results import SUMMARY, TABLE  # noqa: E402
from gui.panels.targets import DOUBTFUL  # noqa: E402
from gui.window import Window  # noqa: E402
from tracker.demo import DEMO_TRUTH, DEMO_VIDEO  # noqa: E402
from tracker.project.document import Correction, Document, Target  # noqa: E402
from tracker.project.exports.dispatch import Export  # noqa: E402
from tracker.project.measures import Plot, Zone  # noqa: E402
from tracker.project.opening import open_project  # noqa: E402
from tracker.project.project import Project  # noqa: E402
from tracker.project.runs.segments import Segment  # noqa: E402
from tracker.project.storage import save_project  # noqa: E402
from tracker.session.exporting import export  # noqa: E402
from tracker.track import ROW, Track  # noqa: E402
from tracker.video.annotations import read_boxes  # noqa: E402

LONG_FRAMES, MANY, CROWD, STARTS = 100_000, 10, 200, 5
# Runs the real launcher, and prints when the window is first painted and the demo first moves.
PROBE = """
import os, time
from gui import launch
launch.share_processor()
from PySide6.QtCore import QTimer
from gui.window import Window

def paint(window, event):
    if hasattr(window, "ticks"):
        return
    window.ticks = [time.time()]
    def tick():
        window.ticks.append(time.time())
        if window.picture.frame and window.picture.frame.index > 5:
            stall = max(b - a for a, b in zip(window.ticks, window.ticks[1:]))
            print(window.ticks[0], window.ticks[-1], stall, flush=True)
            os._exit(0)
    timer = QTimer(window, interval=5)
    timer.timeout.connect(tick)
    timer.start()

Window.paintEvent = paint
launch.main()
"""


class Watch(QObject):
    """Notes the window's stalls, and what is on each picture that it paints."""

    def __init__(self, window: Window) -> None:
        super().__init__(window)
        self.window = window
        self.painted: dict[int, int] = {}  # the number of boxes on each frame
        self._ticks: list[tuple[float, ...]] = []
        timer = QTimer(self, interval=5, timerType=Qt.TimerType.PreciseTimer)
        timer.timeout.connect(self._tick)
        timer.start()
        window.picture.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        picture = self.window.picture
        if event.type() == QEvent.Type.Paint and picture.frame:
            self.painted[picture.frame.index] = len(picture.sightings)
        return False

    def until(self, condition: Callable[[], object]) -> None:
        while not condition():
            self.rest(0.02)

    def rest(self, seconds: float) -> None:
        loop = QEventLoop()
        QTimer.singleShot(round(1000 * seconds), loop.quit)
        loop.exec()

    def until_shown(self) -> None:
        current = self.window.current
        project = current.session.project
        self.until(lambda: not project.backlog())
        self.until(lambda: current.measured.state == (current.wanted, project.state()))
        self.rest(0.5)

    def use(self, label: str, *steps: Callable[[], object]) -> None:
        with self.timing(label):
            for step in steps:
                step()
                self.until_shown()

    @contextmanager
    def timing(self, label: str) -> Iterator[None]:
        self._ticks = []
        self._tick()
        yield
        self._tick()
        wall, processor, own = np.diff(self._ticks, axis=0).T
        worst = f"{1000 * wall.max():4.0f} ms (processor {1000 * processor.max():3.0f} ms, "
        worst += f"the window's own thread {1000 * own.max():3.0f} ms)"
        print(f"  {label:<26} {wall.sum():5.1f} s, {processor.sum():5.1f} s busy, stall {worst}")

    def _tick(self) -> None:
        self._ticks.append((time.perf_counter(), time.process_time(), time.thread_time()))


def measure_start() -> None:
    results = []
    for _ in range(STARTS):
        began = time.time()
        output = subprocess.check_output([sys.executable, "-c", PROBE], text=True)
        shown, moving, stall = map(float, output.split())
        results.append((shown - began, moving - began, stall))
    shown, moving, stall = map(statistics.median, zip(*results, strict=True))
    print(f"Start, median of {STARTS}: window at {shown:.2f} s, demo moving at {moving:.2f} s,")
    print(f"  longest stall while the kernels load {1000 * stall:.0f} ms")


def measure_playing(watch: Watch, folder: Path) -> None:
    video = folder / "full-hd.mp4"
    ffmpeg("-i", DEMO_VIDEO, "-vf", "scale=1920:1200,crop=1920:1080:0:0,noise=alls=6:allf=t",
            "-preset", "veryfast", "-b:v", "12M", video)  # fmt: skip
    np.savetxt(video.with_suffix(".txt"), 3 * read_boxes(DEMO_TRUTH), delimiter=",")
    _play(watch, video, "1080p H.264")


def measure_hdr(watch: Watch, folder: Path, height: int) -> None:
    video = make_hdr(folder, height, "HLG")
    boxes = [box_at(index, height) for index in range(PERIOD)]
    np.savetxt(video.with_suffix(".txt"), boxes, delimiter=",")
    _play(watch, video, f"{height}p HDR")
    print(f"  peak so far {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6:.0f} MB")


def _play(watch: Watch, video: Path, label: str) -> None:
    watch.window.files.open(video)
    session = watch.window.current.session
    watch.until(lambda: not session.loading and not session.project.backlog())
    print(f"{label} at 30 frames a second, with {', '.join(session.document.trackers)}:")
    watch.painted.clear()
    began = time.perf_counter()
    with watch.timing("play"):
        session.play()
        watch.until(lambda: not session.playing)
    rate, frames = session.player.position / (time.perf_counter() - began), session.player.length
    watch.rest(0.1)
    complete = sum(boxes == 4 for boxes in watch.painted.values())
    print(f"  {rate:.1f} frames a second; {len(watch.painted)} of {frames} painted,")
    print(f"  {complete} of them with every tracker's box")


def measure_long(watch: Watch, folder: Path) -> None:
    window, path = watch.window, _long_project(folder)
    print(f"{LONG_FRAMES:,} frames of results for each of three trackers:")
    with watch.timing("open"):
        window.files.open(path)
        session, editor = window.current.session, window.current.editor
        watch.until(lambda: len(session.analysis.states) and not session.loading)
        watch.rest(0.5)
    with watch.timing("play"):
        session.play()
        watch.rest(3)
    with watch.timing("scrub"):
        for frame in range(0, LONG_FRAMES - 500, 2500):
            session.seek(frame)
            watch.rest(0.05)
    with watch.timing("zoom"):
        for factor in [2] * 10 + [0]:
            window.views.zoom.zoom_by(factor, LONG_FRAMES / 2)
            watch.rest(0.1)
    with watch.timing("correct, play, autosave"):
        session.seek(LONG_FRAMES - 400)
        watch.until(lambda: (frame := session.player.frame) and frame.index == LONG_FRAMES - 400)
        assert session.player.frame and session.target and session.target.truth
        editor.place_box(session.player.frame, tuple(session.target.truth.boxes[-400]))
        session.play()
        watch.rest(3)
        session.pause()
    with watch.timing("undo, save"):
        session.undo()
        window.files.save()
        watch.rest(0.5)
    with watch.timing("export CSV"):
        run_job(window, "", lambda p: export(session, Export.CSV, folder / "long.csv", False, p))


def measure_many(watch: Watch, folder: Path) -> None:
    window, path, use = watch.window, _many_project(folder), watch.use
    current, results = window.current, window.views.results
    print(f"{LONG_FRAMES:,} frames of results for each of {MANY} targets:")
    with watch.timing("open"):
        window.files.open(path)
        session, measure_editor = current.session, current.measure_editor
        watch.until(lambda: not session.loading)
        watch.until_shown()
    names = tuple(target.name for target in session.document.targets)
    play = session.play, partial(watch.rest, 2), session.pause
    use("play", *play)
    use(
        "scale, zone, angle",
        partial(measure_editor.set_scale, 0, [(0, 0), (100, 0)], 1),
        partial(measure_editor.add_zone, 0, Zone("middle", "circle", ((320, 200), (400, 200)))),
        partial(measure_editor.add_link, names[:3]),
    )
    use(
        "plots, range, fit",
        partial(measure_editor.set_plots, [Plot("speed"), Plot("y", "x"), Plot("x")]),
        partial(measure_editor.set_range, 10_000, 90_000),
        partial(measure_editor.fit, Plot("x"), names[:1], "sine"),
    )
    use(
        "paths, arrows, heat map",
        partial(measure_editor.show, "paths", True),
        partial(measure_editor.show, "velocity", True),
        partial(current.want, heat_map=True),
    )
    use("play with all that", *play)
    with watch.timing("hover, zoom, scrub"):
        for step in range(12):
            for canvas in results.plots.canvases:
                QTest.mouseMove(canvas.viewport(), QPoint(150 + 20 * step, 60))
            window.views.zoom.zoom_by(2, LONG_FRAMES / 2)
            session.seek(step * 8000)
            watch.rest(0.1)
    use("table", partial(results.setCurrentIndex, TABLE), *play)
    use("copy 80,000 rows", window.commands.by_short_name["Copy"].trigger)
    use("summary", partial(results.setCurrentIndex, SUMMARY))
    use("undo, save", session.undo, window.files.save)
    for kind, name in ((Plot("speed"), "a.png"), (Export.CSV, "a.csv")):
        work = partial(export, session, kind, folder / name, False)
        use(f"export {name}", partial(run_job, window, "", work))


def measure_crowd(watch: Watch, folder: Path) -> None:
    window, use = watch.window, watch.use
    window.files.open(make_clip(folder, 1080, PERIOD))
    session, editor, results = window.current.session, window.current.editor, window.views.results
    watch.until(lambda: session.player.frame and not session.loading)
    print(f"{CROWD} targets on {PERIOD} frames of 1080p:")
    use("add them", partial(editor.add_target, session.player.frame, *crowd(CROWD)))
    with watch.timing("play"):
        session.play()
        watch.until(lambda: not session.playing)
    with watch.timing("play again"):
        session.play()
        watch.until(lambda: not session.playing)
    use(
        "paths, arrows",
        *(partial(window.current.measure_editor.show, o, True) for o in ("paths", "velocity")),
    )
    use(
        "scrub",
        *(partial(session.seek, frame) for frame in (PERIOD // 4, PERIOD // 2, PERIOD - 10)),
    )
    use("correct", editor.keep_box)
    targets = window.views.targets
    sort = partial(targets.table.sortByColumn, DOUBTFUL, Qt.SortOrder.AscendingOrder)
    use("sort, filter", sort, partial(targets.filter.setText, "1"), targets.filter.clear)
    names = targets.names()
    use("class, blur", partial(editor.change_targets, "", names, label="dot", blurred=True))
    use("preview", *(partial(window.picture.preview, shown) for shown in (True, False)))
    use("frame rate", partial(editor.set_frame_rate, 60))
    use("larger text", *(partial(window.commands.change_text_size, way) for way in (1, -1)))
    use("table, summary", *(partial(results.setCurrentIndex, tab) for tab in (TABLE, SUMMARY)))
    use("remove, undo", editor.remove_target, session.undo)
    path = folder / "crowd.sparsetrack"
    use("save", partial(run_job, window, "", lambda _: save_project(session.project, path)))
    for kind, name in ((Plot("speed"), "b.png"), (Export.CSV, "b.csv")):
        work = partial(export, session, kind, folder / name, False)
        use(f"export {name}", partial(run_job, window, "", work))


def _many_project(folder: Path) -> Path:
    """With made-up results: each target swings about the picture, with noise."""
    project, rng = open_project(_long_video(folder, "many")), np.random.default_rng(0)
    targets = (Target(f"Target {n}", (Correction(0, (9 * n, 9, 40, 40), 0),)) for n in range(MANY))
    project.amend(Document(tuple(targets)))
    for segment in project.segments():
        turns = np.arange(LONG_FRAMES)[:, None] * rng.uniform(0.005, 0.02, 2)
        corners = rng.normal((300, 180) + np.sin(turns) * (280, 160), 0.5)
        _fill(segment, np.column_stack([corners, np.full_like(corners, 40)]), rng)
    return _saved(project, folder / "many.sparsetrack")


def _long_video(folder: Path, name: str) -> Path:
    """The demo over and over."""
    once, video = folder / f"{name}-once.mp4", folder / f"{name}.mp4"
    ffmpeg("-i", DEMO_VIDEO, "-preset", "veryfast", "-crf", "36", "-g", "60", "-bf", "0", once)
    ffmpeg("-stream_loop", "-1", "-i", once, "-c", "copy", "-frames:v", str(LONG_FRAMES), video)
    return video


def _long_project(folder: Path) -> Path:
    """With made-up results: the truth plus noise."""
    video = _long_video(folder, "long")
    truth = np.resize(read_boxes(DEMO_TRUTH), (LONG_FRAMES, 4))
    np.savetxt(video.with_suffix(".txt"), truth, delimiter=",", fmt="%.2f")
    project, rng = open_project(video), np.random.default_rng(0)
    for segment in project.segments():
        _fill(segment, rng.normal(truth, 3), rng)
    return _saved(project, folder / "long.sparsetrack")


def _fill(segment: Segment, boxes: np.ndarray, rng: np.random.Generator) -> None:
    rows = np.zeros(LONG_FRAMES, ROW)
    rows["time_s"], rows["confidence"] = np.arange(LONG_FRAMES) / 30, rng.random(LONG_FRAMES)
    rows["box"], rows["state"] = boxes, rng.random(LONG_FRAMES) < 0.001
    segment.run.track, segment.run.done = Track(rows), LONG_FRAMES


def _saved(project: Project, path: Path) -> Path:
    project.reach = LONG_FRAMES - 1
    save_project(project, path)
    return path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument(
        "parts", nargs="*", help="start, play, hdr, 4k, long, many or crowd; all by default"
    )
    parts = parser.parse_args().parts or ["start", "play", "hdr", "4k", "long", "many", "crowd"]
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["SPARSETRACK_HOME"] = scratch
        if "start" in parts:
            measure_start()
        application = QApplication([])
        window = Window()
        window.resize(1280, 720)
        window.show()
        keep_libraries_from_collector()
        watch = Watch(window)
        measures = {
            "play": measure_playing,
            "hdr": partial(measure_hdr, height=1080),
            "4k": partial(measure_hdr, height=2160),
            "long": measure_long,
            "many": measure_many,
            "crowd": measure_crowd,
        }
        for name, measure in measures.items():
            if name in parts:
                measure(watch, Path(scratch))
        window.close()
        window.current.join()
        application.quit()


if __name__ == "__main__":
    main()
