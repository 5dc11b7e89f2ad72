"""Offering the things that move before a still camera as first boxes."""

import itertools
from functools import partial

from PySide6.QtCore import QPointF, QRectF

from gui.actions import Actions
from gui.picture.overlay import Overlay
from gui.picture.tools import PointTool
from gui.widgets import Role, ask
from tracker.errors import InputError
from tracker.estimate import Box
from tracker.project.calibration import Point
from tracker.project.runs.movers import SAMPLES, find_movers
from tracker.session.exporting import Report
from tracker.video.source import Frame

LOOKING = "Looking for what moves"


class Finding:
    def __init__(self, actions: Actions) -> None:
        self._actions, self._current = actions, actions.current
        self._picture = actions.views.picture
        self._offered: list[Box] = []
        self._frame = 0  # that they are on
        self._tool = PointTool("Click the ones to follow; Esc ends", self._take_at, repeats=True)
        self._picture.layers.append(self._draw)
        menu = actions.menus["Track"]
        actions.add(menu, "Find &Moving Things", "Shift+N", self._find, actions.on_file, "Find")
        actions.tick(
            menu,
            "Track to the &End",
            "Shift+Space",
            self._track_all,
            self._is_tracking_all,
            actions.has_target_on_file,
            "Track All",
        )

    def _track_all(self, start: bool) -> None:
        session = self._current.session
        if start:
            session.pause()
            session.track_up_to(session.player.length - 1)
        else:
            session.suspend()

    def _is_tracking_all(self) -> bool:
        session = self._current.session
        return session.project.reach >= session.player.length - 1 and session.pending()[1] > 0

    def _find(self) -> None:
        session, files, frame = self._current.session, self._actions.files, self._picture.frame
        if frame is None:
            return
        session.seek(frame.index)

        def search(report: Report) -> list[Box]:
            remaining = itertools.count(SAMPLES, -1)
            with session.project.clip.open(session.project.fps) as source:
                return find_movers(
                    source, frame.index, advance=lambda: report(LOOKING, next(remaining))
                )

        found = files.guarded(partial(files.run, LOOKING, search))
        if found is None:
            return
        taken = [QRectF(*each.estimate.box) for each in self._picture.main_sightings()]
        free = [box for box in found if not any(t.contains(QRectF(*box).center()) for t in taken)]
        if not free:
            raise InputError(
                f"Nothing {'else ' * bool(found)}stands out as moving on this frame. "
                "Try another, or drag a box."
            )
        self._offered, self._frame = free, frame.index
        self._picture.use(self._tool)
        self._ask(frame)

    def _ask(self, frame: Frame) -> None:
        count, cancel = len(self._offered), {"Cancel": Role.RejectRole}
        text, answers = "One moving thing was found.", {"Follow": Role.AcceptRole, **cancel}
        if count > 1:
            text = f"{count} moving things were found."
            answers = {"Follow All": Role.AcceptRole, "Choose": Role.ActionRole, **cancel}
        answer = ask(self._actions.main_window, text, "", answers)
        if answer != "Choose":
            self._picture.use(None)
            if answer:
                self._current.editor.add_target(frame, *self._offered)

    def _take_at(self, frame: Frame, points: list[Point]) -> None:
        if frame.index != self._frame:
            raise InputError(f"The moving things were found on frame {self._frame:,}.")
        if box := next(
            (b for b in self._offered if QRectF(*b).contains(QPointF(*points[0]))), None
        ):
            self._offered.remove(box)
            self._current.editor.add_target(frame, box)
        if not self._offered:
            self._picture.use(None)

    def _draw(self, overlay: Overlay, frame: Frame) -> None:
        if self._picture.tool is self._tool and frame.index == self._frame:
            for box in self._offered:
                overlay.handles(self._picture.viewport.rectangle(box), outlined=True)
