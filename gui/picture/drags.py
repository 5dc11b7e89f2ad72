"""What a drag in the picture does. Points are in the picture's pixels."""

from abc import ABC, abstractmethod
from collections.abc import Callable

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt

from gui.picture.overlay import Overlay
from gui.picture.tools import PointTool
from gui.picture.viewport import Viewport
from tracker.estimate import Box
from tracker.project.calibration import Point
from tracker.session.measure_editor import Handle

Edge = Qt.Edge
Cursor = Qt.CursorShape
ALL_EDGES = Edge.LeftEdge | Edge.RightEdge | Edge.TopEdge | Edge.BottomEdge
CLICK = 3  # a drag shorter than this, on screen, is a click
GRIP = 6  # how near, on screen, counts as on a handle


class Drag(ABC):
    cursor = Cursor.CrossCursor

    def __init__(self, start: QPointF) -> None:
        self.start = self.now = start

    def has_moved(self, viewport: Viewport) -> bool:
        return QLineF(self.start, self.now).length() * viewport.scale > CLICK

    def release(self, viewport: Viewport) -> bool:
        """The button is let go. True if there is now something to finish."""
        return self.has_moved(viewport)

    @abstractmethod
    def draw(self, overlay: Overlay, viewport: Viewport) -> None: ...

    @abstractmethod
    def finish(self) -> None: ...


class BoxDrag(Drag):
    """Moves some edges of a box: all four to move it, or two of an empty one to draw it."""

    def __init__(
        self,
        start: QPointF,
        done: Callable[[Box], object],
        box: Box | None = None,
        edges: Edge = Edge.RightEdge | Edge.BottomEdge,
    ) -> None:
        super().__init__(start)
        self._done, self._edges = done, edges
        self._original = QRectF(*box) if box else QRectF(start, start)
        if box:
            self.cursor = _cursor_for(edges)

    @property
    def box(self) -> Box:
        shift, edges = self.now - self.start, self._edges
        moved = self._original.adjusted(
            shift.x() * (Edge.LeftEdge in edges),
            shift.y() * (Edge.TopEdge in edges),
            shift.x() * (Edge.RightEdge in edges),
            shift.y() * (Edge.BottomEdge in edges),
        ).normalized()
        x, y, w, h = moved.x(), moved.y(), max(moved.width(), 1), max(moved.height(), 1)
        return round(x, 2), round(y, 2), round(w, 2), round(h, 2)

    def draw(self, overlay: Overlay, viewport: Viewport) -> None:
        overlay.handles(viewport.rectangle(self.box), outlined=True)

    def finish(self) -> None:
        self._done(self.box)


class Clicking(Drag):
    """Gathers a tool's points. A drag places two, at its ends."""

    def __init__(self, start: QPointF, tool: PointTool, done: Callable[[list[Point]], object]):
        super().__init__(start)
        self._tool, self._done = tool, done
        self._points: list[Point] = []

    def release(self, viewport: Viewport) -> bool:
        points, wanted = self._points, self._tool.points
        if not points and wanted != 1 and self.has_moved(viewport):
            points.append(point_of(self.start))
        ends = points[:1] + points[-1:]
        if any(QLineF(QPointF(*end), self.now).length() * viewport.scale <= GRIP for end in ends):
            return wanted is None and len(points) > 2
        points.append(point_of(self.now))
        return len(points) == wanted

    def draw(self, overlay: Overlay, viewport: Viewport) -> None:
        if self._tool.points != 1:
            points = [*(self._points or [point_of(self.start)]), point_of(self.now)]
            overlay.draft(self._tool.outline(points), points)

    def finish(self) -> None:
        self._done(self._points)


class PointDrag(Drag):
    """Moves one point of the scale, the axes or a zone."""

    cursor = Cursor.SizeAllCursor

    def __init__(self, start: QPointF, handle: Handle) -> None:
        super().__init__(start)
        self._handle = handle

    def draw(self, overlay: Overlay, viewport: Viewport) -> None:
        overlay.draft([self._handle.place, point_of(self.now)], [point_of(self.now)])

    def finish(self) -> None:
        self._handle.move(point_of(self.now))


def point_of(point: QPointF) -> Point:
    return round(point.x(), 2), round(point.y(), 2)


def edges_at(rectangle: QRectF, point: QPointF) -> Edge | None:
    """The edges that a drag from `point` moves. The middle of even a tiny box moves all of it."""
    if not rectangle.adjusted(-GRIP, -GRIP, GRIP, GRIP).contains(point):
        return None
    inset = min(GRIP, rectangle.width() / 6, rectangle.height() / 6)
    beyond = {
        Edge.LeftEdge: rectangle.left() - point.x(),
        Edge.RightEdge: point.x() - rectangle.right(),
        Edge.TopEdge: rectangle.top() - point.y(),
        Edge.BottomEdge: point.y() - rectangle.bottom(),
    }
    return Edge(sum(edge.value for edge, far in beyond.items() if far > -inset)) or ALL_EDGES


def _cursor_for(edges: Edge) -> Cursor:
    if edges == ALL_EDGES:
        return Cursor.SizeAllCursor
    if edges in (Edge.LeftEdge, Edge.RightEdge):
        return Cursor.SizeHorCursor
    if edges in (Edge.TopEdge, Edge.BottomEdge):
        return Cursor.SizeVerCursor
    falling = (Edge.LeftEdge in edges) == (Edge.TopEdge in edges)
    return Cursor.SizeFDiagCursor if falling else Cursor.SizeBDiagCursor
