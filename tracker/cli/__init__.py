"""The `sparsetrack` command. Each command's module imports heavy libraries only when it runs."""

from tracker.cli.failures import plain_failures, quiet_libraries


def main() -> None:
    with quiet_libraries(), plain_failures():
        from tracker.cli.app import run  # in here, so that Ctrl-C is handled while it loads

        run()
