"""VOT's TraX protocol: a client sends the path of each frame, and gets a box and a confidence."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tracker.errors import InputError
from tracker.pipeline import follow
from tracker.tracking.base import Tracker
from tracker.video.images import ImageSequence
from tracker.video.source import Frame


def serve(model: Tracker, name: str) -> None:
    """Answer on standard input and output, or where the client's TRAX_ variables say."""
    try:
        import trax
    except ImportError:
        raise InputError(
            "TraX needs vot-trax: install sparsetrack with its extra, sparsetrack[vot]."
        ) from None
    try:
        server = trax.Server([trax.Region.RECTANGLE], [trax.Image.PATH], tracker_name=name)
        try:
            _Session(server, trax).answer(model)
        except InputError as error:
            server.quit(str(error))
            raise
        server.quit()
    except trax.TraxException:
        raise InputError(
            "The TraX client went away, or there is none: the VOT toolkit starts this command."
        ) from None


class _Session:
    def __init__(self, server: Any, trax: Any) -> None:
        self._server, self._trax = server, trax
        self._request = server.wait()

    def answer(self, model: Tracker) -> None:
        """The client may start the tracker afresh at any frame."""
        while self._request.type == self._trax.TraxStatus.INITIALIZE:
            box = self._request.objects[0][0].bounds()
            for step in follow(self._frames(), [(model, box)]):
                (estimate,) = step.estimates
                region = self._trax.Rectangle.create(*estimate.box)
                self._server.status([(region, {"confidence": float(estimate.confidence)})])

    def _frames(self) -> Iterator[Frame]:
        while True:
            yield ImageSequence([Path(self._request.image["color"].path())]).frame(0)
            self._request = self._server.wait()
            if self._request.type != self._trax.TraxStatus.FRAME:
                return
