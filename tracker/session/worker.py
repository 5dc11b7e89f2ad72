"""The shape of every background thread: do a little, then sleep until there is more."""

import logging
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable

from tracker.errors import InputError

BUSY, IDLE = 0.0, None


class Worker(threading.Thread, ABC):
    """Any thread may call `wake` and `stop`. `say` is given a sentence when something fails."""

    def __init__(self, name: str, say: Callable[[str], None]) -> None:
        # A daemon, because a kernel that is still compiling cannot be interrupted.
        super().__init__(name=name, daemon=True)
        self._say = say
        self._alarm = threading.Event()
        self._stopping = False

    def wake(self) -> None:
        self._alarm.set()

    def stop(self) -> None:
        self._stopping = True
        self.wake()

    def run(self) -> None:
        while not self._stopping:
            self._alarm.clear()
            try:
                rest = self._work()
            except Exception as error:
                self._say(explained(error))
                rest = IDLE
            if rest != BUSY and not self._stopping:
                self._alarm.wait(rest)
        self._finish()

    @abstractmethod
    def _work(self) -> float | None:
        """Do one short piece of work, and return BUSY, IDLE or the seconds to sleep."""

    def _finish(self) -> None:
        """Release what the thread holds."""


def explained(error: BaseException) -> str:
    """A sentence for the user. A fault that is ours is also logged with its traceback."""
    if isinstance(error, InputError | OSError):
        return str(error)
    logging.getLogger(__name__).error("Unexpected error", exc_info=error)
    return f"Something went wrong: {error!r}."
