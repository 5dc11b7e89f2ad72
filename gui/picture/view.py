"""The video, with everything that is drawn on it and dragged in it."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import QLineF, QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import QWidget

from gui.current import CurrentSession
from gui.picture.backdrop import Backdrop
from gui.picture.drags import GRIP, BoxDrag, Clicking, Drag, PointDrag, edges_at
from gui.picture.measured import draw_measured
from gui.picture.overlay import Label, Overlay
from gui.picture.tools import BoxTool, PointTool, Tool
from gui.picture.viewport import Viewport
from gui.theme import STAGE
from tracker.charts.palette import colour_of
from tracker.estimate import Box, State
from tracker.project.exports.blurring import blur_around
from tracker.project.exports.editing import is_edited
from tracker.session.measure_editor import Handle
from tracker.session.scene import TRUTH, Sighting, sightings
from tracker.tracking.base import Inspection
from tracker.video.effects import Blur
from tracker.video.shapes import Shape
from tracker.video.source import Frame

COMPILING = "Compiling the tracker for this processor. It is done once, and takes a while…"
FIRST_BOX = "Drag a box around the thing to follow"
MOST_NAMES = 12  # in view at once


class Picture(QWidget):
    """It holds a frame together with that frame's boxes, and edits apply to the frame it holds."""

    def __init__(self, current: CurrentSession) -> None:
        super().__init__()
        self.frame: Frame | None = None
        self.sightings: list[Sighting] = []
        self.viewport = Viewport()
        self.tool: Tool | None = None
        self.layers: list[Callable[[Overlay, Frame], object]] = []  # drawn under the boxes
        self.previewing = False  # whether it shows what the exported video does to the targets
        self.text_areas: list[Box] = []  # where labels and other text were last drawn
        self._trails = self._particles = True
        self._current, self._backdrop = current, Backdrop()
        self._inspection: Inspection | None = None
        self._drag: Drag | None = None
        self._asked_about: Drag | None = None  # it stays in view while a dialog asks about it
        self._panning_from: QPointF | None = None
        self._shown: object = None
        self._revealed: str | None = None
        self.setMinimumSize(320, 180)
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.PreventContextMenu)
        self.setAccessibleName("Picture")
        current.opened.connect(self._on_opened)
        current.changed.connect(self._refresh)

    def use(self, tool: Tool | None) -> None:
        """Choose what the next clicks do, and drop any that has begun."""
        self.tool, self._drag = tool, None
        self.setFocus()
        self.update()

    def show_trails(self, shown: bool) -> None:
        self._trails = shown
        self.update()

    def show_particles(self, shown: bool) -> None:
        self._particles = shown
        self.update()

    def preview(self, shown: bool) -> None:
        self.previewing = shown
        self.update()

    def zoom_by(self, factor: float) -> None:
        self.viewport = self.viewport.zoomed(factor, QRectF(self.rect()).center())
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), STAGE)
            if self.frame is not None:
                blurs = self._blurs(self.frame) if self.previewing else []
                self._backdrop.paint(painter, self.frame, self.viewport, blurs)
                overlay = Overlay(painter, self.viewport)
                if self.previewing and (crop := self._current.session.overview.edit.crop):
                    overlay.crop(crop.at(self.frame.index))
                shapes = draw_measured(
                    overlay, self._current, self.frame.index, self.main_sightings()
                )
                for layer in self.layers:
                    layer(overlay, self.frame)
                self._paint_overlay(overlay)
                self._paint_text(overlay, shapes)
                self.text_areas = overlay.text_areas

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.viewport = replace(self.viewport, screen=QSizeF(self.size()))

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.viewport = self.viewport.zoomed(1.0015 ** event.angleDelta().y(), event.position())
        self.update()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        holding_ctrl = event.modifiers() & Qt.KeyboardModifier.ControlModifier
        if event.button() != Qt.MouseButton.LeftButton or holding_ctrl:
            self._panning_from = event.position()
            self.setCursor(Qt.CursorShape.ClosedHandCursor)
        elif self.frame is not None and self._drag is None:
            session = self._current.session
            session.seek(self.frame.index)  # holds a file on the frame in view; a camera runs on
            self._drag, target = self._drag_from(event.position())
            if target:
                session.select(target)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._panning_from is not None:
            self.viewport = self.viewport.panned(event.position() - self._panning_from)
            self._panning_from = event.position()
            self.update()
        elif self._drag:
            self._drag.now = self.viewport.to_picture(event.position())
            self.update()
        elif self.frame is not None:
            self.setCursor(self._drag_from(event.position())[0].cursor)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._panning_from is not None:
            self._panning_from = None
            self.unsetCursor()
        elif drag := self._drag:
            drag.now = self.viewport.to_picture(event.position())
            tool = self.tool
            if drag.release(self.viewport):
                self.use(tool if tool and tool.repeats else None)
                self._asked_about = drag
                try:
                    self._current.attempt(drag.finish)
                finally:
                    self._asked_about = None
                    self.update()
                self._current.refresh()  # so that the old box is not seen again for a moment
            elif not isinstance(tool, PointTool):  # which waits for its next click
                self.use(tool)

    def _on_opened(self) -> None:
        self.frame, self.sightings, self._shown = None, [], None
        self.previewing = is_edited(self._current.session.document)
        self.viewport = Viewport(QSizeF(*self._current.session.project.size), QSizeF(self.size()))
        self.use(None)

    def _refresh(self) -> None:
        session = self._current.session
        if (frame := session.player.frame) is None:
            return
        selected = session.target.name if session.target else None
        self.frame, self.sightings = frame, sightings(session.project, frame.index, selected)
        if selected != self._revealed and frame.index == session.player.position:
            self._revealed = selected
            self._reveal(selected)
        self._inspection = session.inspection(frame.index)
        parts = frame, session.document, session.target, self._inspection, self._current.measured
        shown = *map(id, parts), [(s.estimate.box, s.estimate.state) for s in self.sightings]
        shown += (
            self.previewing and session.overview,
            session.playing,
            session.loading,
            self._current.compiling,
        )
        if shown != self._shown:
            self._shown = shown
            self.update()

    def _reveal(self, target: str | None) -> None:
        """When zoomed in, pan to a newly selected target that is out of view."""
        view = QRectF(self.rect())
        for area in (self._area_of(s) for s in self.main_sightings() if s.target == target):
            if not view.intersects(area):
                self.viewport = self.viewport.panned(view.center() - area.center())

    def _drag_from(self, point: QPointF) -> tuple[Drag, str | None]:
        """What a drag from this screen point would do, and the target that it would select."""
        session, editor = self._current.session, self._current.editor
        start = self.viewport.to_picture(point)
        tool, place = self.tool, partial(self._hand_over, editor.place_box)
        if isinstance(tool, PointTool):
            return Clicking(start, tool, partial(self._hand_over, tool.done)), None
        if isinstance(tool, BoxTool):
            return BoxDrag(start, partial(self._hand_over, tool.done)), None
        for handle in self._handles():
            if QLineF(self.viewport.to_screen(QPointF(*handle.place)), point).length() <= GRIP:
                return PointDrag(start, handle), None
        if session.target is None:
            return BoxDrag(start, partial(self._hand_over, editor.add_target)), None
        selected = session.target.name
        for each in sorted(self.main_sightings(), key=lambda each: each.target != selected):
            if edges := edges_at(self._area_of(each), point):
                return BoxDrag(start, place, each.estimate.box, edges), each.target
        return BoxDrag(start, place), None

    def _handles(self) -> list[Handle]:
        handles = self._current.measure_editor.handles(self.frame.index) if self.frame else []
        return [each for each in handles if math.isfinite(each.place[0])]

    def _hand_over(self, done: Callable[[Frame, Any], object], drawn: object) -> None:
        assert self.frame is not None
        done(self.frame, drawn)

    def main_sightings(self) -> list[Sighting]:
        main = self._current.session.document.main_tracker
        return [each for each in self.sightings if each.tracker == main]

    def named_sightings(self) -> list[Sighting]:
        """The selected target first. In a crowd, only it and those in doubt have a name."""
        area, target = QRectF(self.rect()), self._current.session.target
        in_view = [s for s in self.main_sightings() if area.intersects(self._area_of(s))]
        selected = [each for each in in_view if target and each.target == target.name]
        others = [each for each in in_view if not (target and each.target == target.name)]
        if len(in_view) > MOST_NAMES:
            others = [each for each in others if each.estimate.state != State.TRACKING]
        return selected + others[:MOST_NAMES]

    def _area_of(self, sighting: Sighting) -> QRectF:
        return self.viewport.rectangle(sighting.estimate.box)

    def _blurs(self, frame: Frame) -> list[Blur]:
        """The overview lags behind the newest boxes, which are blurred as they are meanwhile."""
        session = self._current.session
        tracks, blurs = session.overview.edit.blurs, []
        boxes = {each.target: each.estimate.box for each in self.main_sightings()}
        for name in (target.name for target in session.document.targets if target.blurred):
            if blur := name in tracks and tracks[name].at(frame.index):
                blurs.append(blur)
            elif name in boxes:
                blurs.append(blur_around(boxes[name]))
        return blurs

    def _paint_overlay(self, overlay: Overlay) -> None:
        session = self._current.session
        document, target, own = session.document, session.target, session.document.colours

        def colour(of: Sighting) -> str:
            """Boxes are told apart by tracker if there are several, and otherwise by target."""
            by_tracker = len(document.trackers) > 1 or of.tracker == TRUTH
            return colour_of(of.tracker) if by_tracker else own.get(of.target, colour_of(TRUTH))

        for sighting in self.sightings if self._trails else ():
            overlay.trail(sighting, colour(sighting))
        if self._inspection and self._particles:
            overlay.particles(self._inspection)
        for sighting in self.sightings:
            overlay.box(sighting, colour(sighting), sighting.tracker == document.main_tracker)
        if not (session.playing or self.tool):
            overlay.grips(handle.place for handle in self._handles())
        if self._asked_about:
            self._asked_about.draw(overlay, self.viewport)
        elif self._drag and (self.tool or self._drag.has_moved(self.viewport)):
            self._drag.draw(overlay, self.viewport)
        elif target and not session.playing:
            for sighting in self.main_sightings():
                if sighting.target == target.name:
                    overlay.handles(self._area_of(sighting))

    def _paint_text(self, overlay: Overlay, shapes: list[Shape]) -> None:
        """Labels come last, to keep clear of all else. The selected target's is always drawn."""
        session = self._current.session
        document, target = session.document, session.target
        if target and (target.truth or len(document.trackers) > 1):
            compared = document.trackers if len(document.trackers) > 1 else ()
            overlay.legend([*compared, *([TRUTH] if target.truth else [])])
        hint = self.tool.hint if self.tool else "" if target else FIRST_BOX
        if not hint and document.main_tracker in session.loading:
            hint = COMPILING if self._current.compiling else "Loading the tracker…"
        if hint and not isinstance(self._drag, BoxDrag):
            overlay.hint(hint)
        classes = {each.name: each.label for each in document.targets}
        names = [
            Label(_label_of(s, classes.get(s.target)), s.estimate.box, document.colours[s.target])
            for s in self.named_sightings()
            if s.target in classes
        ]
        view = QRectF(self.rect())
        captions = [
            Label(each.caption, (*each.caption_at, 0, 0), each.colour)
            for each in shapes
            if each.caption and view.contains(self.viewport.to_screen(QPointF(*each.caption_at)))
        ]
        obstacles = [each.estimate.box for each in self.main_sightings()]
        overlay.labels([*names[:1], *captions, *names[1:]], obstacles, len(names[:1] + captions))


def _label_of(sighting: Sighting, class_name: str | None) -> str:
    doubt = None if sighting.estimate.state == State.TRACKING else sighting.estimate.state.value
    return " · ".join(filter(None, (sighting.target, class_name, doubt)))
