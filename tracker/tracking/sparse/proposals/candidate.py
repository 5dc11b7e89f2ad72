"""The places where the target may be on one frame."""

from enum import Flag, auto
from typing import NamedTuple

from tracker.estimate import Box
from tracker.tracking.particles import Poses
from tracker.tracking.sparse.appearance.keyframe import Alignment
from tracker.tracking.sparse.appearance.views import View
from tracker.tracking.sparse.networks.network import Detection, Encoding
from tracker.tracking.sparse.outline import Outline
from tracker.tracking.sparse.proposals.locator import Response
from tracker.tracking.sparse.proposals.movement import Moved


class Source(Flag):
    CALM = auto()  # an earlier frame's candidate, moved by alignment or by the filter alone
    FILTER = auto()  # the correlation filter, at the particles' modes
    NETWORK = auto()
    NEAR_SCAN = auto()  # round the expected place
    FAR_SCAN = auto()  # wherever in the picture the search finds most promising


class Candidate(NamedTuple):
    box: Box
    pose: Poses
    outline: Outline
    view: View
    response: Response
    source: Source
    detection: Detection | None = None  # what the network made of it, if it was asked
    encoding: Encoding | None = None
    alignment: Alignment | None = None  # if that proposed it


class Proposals(NamedTuple):
    candidates: tuple[Candidate, ...] = ()
    detections: tuple[Detection, ...] = ()  # every distinct thing that the network has seen
    moved: Moved | None = None
    scanned: tuple[Poses, ...] = ()
    sources: Source = Source.FILTER
    network_calls: int = 0
