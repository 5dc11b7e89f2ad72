"""Leading to the frame where a correction would help most."""

from concurrent.futures import CancelledError
from contextlib import suppress
from dataclasses import replace

from gui.actions import Actions
from gui.jobs import OnStop
from tracker.errors import InputError
from tracker.project.document import Document
from tracker.project.review import Suggestion, suggestions
from tracker.session.exporting import Report, catch_up

WHAT_TO_DO = "Drag the box to correct it, or press K if it is right."


class Reviewing:
    def __init__(self, actions: Actions) -> None:
        self._files, self._current = actions.files, actions.current
        self._document: Document | None = None
        self._seen: set[tuple[str, int]] = set()  # suggested since that document was made
        menu = actions.menus["Track"]
        actions.add(menu, "&Next Frame to Check", "X", self._go, actions.has_target_on_file)
        menu.addSeparator()

    def _go(self) -> None:
        """Asked again with nothing changed, it goes to the next best."""
        session = self._current.session
        session.pause()
        if any(target.corrections[1:] for target in session.document.targets):
            # A correction then mends the frames on both sides of it.
            session.edit("Refine", replace(session.document, refined=True))
        found = self._files.guarded(lambda: self._files.run("Looking", self._look, OnStop.WAIT))
        if found is None:
            return
        if not found:
            raise InputError("Every frame that is tracked has a box or a mark of yours.")
        if session.document is not self._document or all(s[:2] in self._seen for s in found):
            self._document, self._seen = session.document, set()
        best = next(each for each in found if (each.target, each.frame) not in self._seen)
        self._seen.add((best.target, best.frame))
        session.select(best.target)
        session.seek(best.frame)
        self._current.done.emit(f"{best.reason} {WHAT_TO_DO}")

    def _look(self, report: Report) -> list[Suggestion]:
        """Over the whole clip, or if that is stopped, over what has been tracked."""
        session = self._current.session
        with suppress(CancelledError):
            catch_up(session, session.document.main_tracker, True, report)
        return suggestions(session.project)
