"""`sparsetrack-gui [SOURCE]`. Qt is imported only once it is known to work here."""

import argparse
import gc
import logging
import os
import signal
import sys
from importlib.util import find_spec

from gui import system
from tracker.errors import InputError
from tracker.kernels.cores import rest_library_threads

# The longest that a tracking thread keeps the interpreter from the window's thread, which
# gives it up and asks for it again hundreds of times in one repaint.
SWITCH_INTERVAL_S = 0.0002
CLOSING_S = 1.0


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="sparsetrack-gui", description="Follow a target through video, in a window."
    )
    parser.add_argument(
        "source",
        nargs="?",
        metavar="SOURCE",
        help="a video, folder, benchmark sequence, project file, stream address or camera number "
        "(default: the demo)",
    )
    source = parser.parse_args().source
    if not find_spec("PySide6"):
        _run_without_window(source, "The window needs Qt, from the extra `window`")
        return
    try:
        platform = system.qt_platform()
        if platform:
            system.check_libraries(platform)
    except InputError as error:
        sys.exit(str(error))
    if platform is None or (platform == "xcb" and not system.x_server_answers()):
        _run_without_window(source, "There is no display for the window")
    else:
        _run_window(source)


def share_processor() -> None:
    """Each tracker has a thread already, and the window must never wait long for its turn."""
    sys.setswitchinterval(SWITCH_INTERVAL_S)
    rest_library_threads(serial_opencv=False)  # its threads help to scale the picture


def keep_libraries_from_collector() -> None:
    """They live to the end, and searching them for garbage stalls the window for 0.1 to 0.3 s.

    numba, scipy and matplotlib come later, so this is done again after each import. What else is
    alive just then is spared too, and is freed only when nothing refers to it.
    """
    modules = len(sys.modules)

    def freeze_imports(phase: str, collection: dict[str, int]) -> None:
        nonlocal modules
        if phase == "stop" and collection["generation"] and len(sys.modules) > modules:
            modules = len(sys.modules)
            gc.freeze()

    gc.freeze()
    gc.callbacks.append(freeze_imports)


def _run_without_window(source: str | None, reason: str) -> None:
    if source is not None:
        sys.exit(f"{reason}; `sparsetrack track` works without one.")
    print(f"{reason}, so this runs `sparsetrack demo`.", file=sys.stderr)
    from tracker.cli import main as command_line

    sys.argv = ["sparsetrack", "demo"]
    command_line()


def _run_window(source: str | None) -> None:
    share_processor()
    logging.basicConfig(format="%(message)s")
    from PySide6.QtCore import QTimer
    from PySide6.QtWidgets import QApplication

    from gui.window import Window

    # Ctrl+C in the terminal ends the program at once; unsaved work is offered back next time.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    application = QApplication(["sparsetrack"])
    window = Window()
    window.show()
    keep_libraries_from_collector()
    QTimer.singleShot(0, lambda: window.files.begin(source))
    status = application.exec()
    if not window.current.join(CLOSING_S):
        os._exit(status)  # a kernel is still compiling; all that matters has been written
    sys.exit(status)
