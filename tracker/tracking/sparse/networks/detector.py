"""The network as one tracker uses it."""

from tracker.estimate import Box
from tracker.tracking.base import Floats, Image
from tracker.tracking.sparse.networks import network
from tracker.tracking.sparse.networks.network import Detection, Encoding
from tracker.tracking.sparse.parameters import Parameters


class Detector:
    """The network, with its two templates of the target."""

    def __init__(self, frame: Image, box: Box, angle: float, parameters: Parameters) -> None:
        self._weights = parameters.network
        encoding = network.encode(self._weights, frame, box, angle)
        self._first = self._recent = network.template(self._weights, encoding, box)
        self.first_descriptor: Floats = network.describe(self._weights, encoding, box)
        self.first_detections = network.detect(self._weights, encoding, self._first, self._first)

    def detect(self, frame: Image, box: Box, angle: float) -> tuple[Encoding, list[Detection]]:
        encoding = network.encode(self._weights, frame, box, angle)
        return encoding, network.detect(self._weights, encoding, self._first, self._recent)

    def describe(self, frame: Image, box: Box) -> Floats:
        return network.describe(self._weights, network.encode(self._weights, frame, box), box)

    def remember(self, encoding: Encoding, box: Box) -> None:
        self._recent = network.template(self._weights, encoding, box)
