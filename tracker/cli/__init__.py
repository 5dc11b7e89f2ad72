"""The `sparsetrack` command. Each command's module imports heavy libraries only when it runs."""

import atexit
import gc

from tracker.cli.failures import plain_failures, quiet_libraries


def main() -> None:
    atexit.register(gc.freeze)  # or Python spends a quarter of a second freeing numba's objects
    with quiet_libraries(), plain_failures():
        from tracker.cli.app import run  # in here, so that Ctrl-C is handled while it loads

        run()
