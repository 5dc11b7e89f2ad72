"""Makes the README's picture: the real window, paused on a frame of the demo.

python benchmarks/window_screenshot.py [--frame N] [--appearance Light] [-o FILE]
"""

import argparse
import os
import tempfile
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QEventLoop, QTimer
from PySide6.QtWidgets import QApplication

from gui.theme import APPEARANCES
from gui.window import Window

README_PICTURE = Path(__file__).parents[1] / "docs" / "images" / "window.png"


def wait_until(condition: Callable[[], object]) -> None:
    """Runs the window until `condition` holds, and a little longer for the plots."""
    loop, settled = QEventLoop(), 0
    while settled < 10:
        QTimer.singleShot(50, loop.quit)
        loop.exec()
        settled += bool(condition())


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
        session = window.current.session
        wait_until(lambda: not session.playing and not session.project.backlog())
        session.seek(options.frame)
        wait_until(lambda: not session.awaits_inspection(options.frame))
        options.output.parent.mkdir(parents=True, exist_ok=True)
        window.grab().save(str(options.output))
        window.close()
        window.current.join()
        application.quit()


if __name__ == "__main__":
    main()
