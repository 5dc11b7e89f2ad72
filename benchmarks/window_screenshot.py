"""Makes the README's picture: the real window, paused on a frame of the demo.

python benchmarks/window_screenshot.py [--frame N] [--appearance Light] [-o FILE]

With a FILE that ends in .webp, it is an animation of the whole demo.
"""

import argparse
import os
import tempfile
from collections.abc import Callable
from pathlib import Path

from PIL import Image
from PySide6.QtCore import QEventLoop, QTimer
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QApplication

from gui.theme import APPEARANCES
from gui.window import Window

README_PICTURE = Path(__file__).parents[1] / "docs" / "images" / "window.png"
ANIMATION_SIZE, ANIMATION_STEP, QUALITY = (960, 540), 3, 55


def wait_until(condition: Callable[[], object], ticks: int = 10) -> None:
    """Runs the window until `condition` holds, and a little longer for the plots."""
    loop, settled = QEventLoop(), 0
    while settled < ticks:
        QTimer.singleShot(50, loop.quit)
        loop.exec()
        settled += bool(condition())


def animate(window: Window, path: Path) -> None:
    """Step through the demo as it is tracked, and play that back at the clip's own speed."""
    session, pictures = window.current.session, []
    session.pause()
    wait_until(lambda: not session.loading)
    for frame in range(0, session.player.length, ANIMATION_STEP):
        session.seek(frame)
        wait_until(
            lambda frame=frame: (
                len(session.analysis.states) > frame
                and not (session.project.backlog() or session.awaits_inspection(frame))
            ),
            3,
        )
        image = window.grab().toImage().convertToFormat(QImage.Format.Format_RGBA8888)
        picture = Image.frombytes("RGBA", (image.width(), image.height()), image.bits())
        pictures.append(picture.convert("RGB").resize(ANIMATION_SIZE, Image.Resampling.LANCZOS))
    step_ms = round(1000 * ANIMATION_STEP / 30)
    pictures[0].save(
        path, save_all=True, append_images=pictures[1:], duration=step_ms, quality=QUALITY
    )


def photograph(window: Window, frame: int, path: Path) -> None:
    session = window.current.session
    wait_until(lambda: not session.playing and not session.project.backlog())
    session.seek(frame)
    wait_until(lambda: not session.awaits_inspection(frame))
    window.grab().save(str(path))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--frame", type=int, default=163)
    parser.add_argument("--appearance", choices=APPEARANCES, default="Dark")
    parser.add_argument("-o", "--output", type=Path, default=README_PICTURE)
    options = parser.parse_args()
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    with tempfile.TemporaryDirectory() as home:
        os.environ["SPARSETRACK_HOME"] = home
        application = QApplication([])
        window = Window()
        window.commands.set_appearance(options.appearance)
        window.resize(1280, 720)
        window.show()
        window.files.open_demo()
        options.output.parent.mkdir(parents=True, exist_ok=True)
        if options.output.suffix == ".webp":
            animate(window, options.output)
        else:
            photograph(window, options.frame, options.output)
        window.close()
        window.current.join()
        application.quit()


if __name__ == "__main__":
    main()
