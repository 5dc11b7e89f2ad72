"""How far to believe the networks' edges.

The detector knows what the person meant, but its edges are coarse. The tracer's are finer, and
count as far as it found the person's own first box. The new outline is a share of the last one,
and a share of the way from there to each network's. The shares depend on cues, through weights
that training/ fits to true boxes.
"""

import math
from typing import NamedTuple

import numpy as np

from tracker.estimate import Box
from tracker.kernels.jit import kernel
from tracker.tracking.base import Floats, Image, Reals
from tracker.tracking.particles import LOG_SIZE, Poses, pose_of
from tracker.tracking.sparse.appearance.templates import Codes
from tracker.tracking.sparse.boxes.bounds import Bounds
from tracker.tracking.sparse.networks import stored
from tracker.tracking.sparse.networks.network import Detection
from tracker.tracking.sparse.networks.tracer import Tracing, trace
from tracker.tracking.sparse.outline import Outline, outline_of
from tracker.tracking.sparse.parameters import Parameters
from tracker.tracking.sparse.proposals.colour import ColourModel

SHARED_CUES, OWN_CUES = 14, 8
OFFERS = 3  # the last outline, and the ways from it to the detector's and to the tracer's
_NEAR_THE_FIRST = Outline(), Outline(0.07, 0.07, 0.14, -0.14), Outline(-0.07, -0.07, -0.14, 0.14)


class Edges(NamedTuple):
    """For each offer, and each part of an `Outline`."""

    pose: Poses
    offers: Reals
    cues: Reals
    outline: Outline


class EdgeFilter:
    def __init__(
        self,
        frame: Image,
        box: Box,
        colours: ColourModel,
        bounds: Bounds,
        looseness: float,
        parameters: Parameters,
    ) -> None:
        self._colours, self._bounds = colours, bounds
        self._parameters, self._looseness = parameters, looseness
        first = pose_of(box)
        misses = [
            outline_of(self._trace(frame, near.around(first)).box, first)
            for near in _NEAR_THE_FIRST
        ]
        self._bias = np.mean(misses, axis=0)
        in_edges = np.multiply(misses, (1, 1, 0.5, 0.5)) / parameters.traced_miss
        self._worth = 1 / (1 + (2 * float(np.mean(in_edges**2))) ** 2)
        self._untraced = 0.0  # the change in the target's look since it was traced
        self._history = np.zeros((2, OFFERS, 4))  # running means of the offers, and of their sizes

    def blend(
        self,
        frame: Image,
        pose: Poses,
        outline: Outline,
        detection: Detection | None,
        codes: Codes,
        cover: float,
        rigidity: float,
    ) -> Edges | None:
        """None if neither network has been asked."""
        p, box = self._parameters, outline.around(pose)
        is_due = self._untraced + self._change(codes) > p.trace_after_change
        tracing = self._trace(frame, box) if is_due else None
        if not (detection or tracing):
            return None
        seen = detection or _NOT_ASKED
        shared = (
            1.0,
            bool(detection),
            bool(tracing),
            math.tanh(seen.score / 6),
            seen.visible,
            codes.first_fit,
            codes.by_lasting.fit,
            codes.by_all.fit,
            codes.by_lasting.hidden,
            math.tanh(pose[LOG_SIZE] - 3.5),
            self._looseness,
            self._worth,
            cover,
            rigidity,
        )
        found = [
            outline_of(self._bounds.continued(e.box, box), pose) if e else outline
            for e in (detection, tracing)
        ]
        offers = np.array((outline, *found))
        offers[1:] -= offers[0]
        offers[2] -= self._bias * (p.unbiasing * bool(tracing))
        errors = np.array((seen.errors, seen.errors, (tracing or _NOT_ASKED).errors))
        weights = stored.read(p.likelihood)["edges"]
        cues, blended = _blend(offers, errors, np.array(shared), self._history, weights)
        return Edges(pose, offers, cues, Outline(*blended.tolist()))

    def update(self, edges: Edges | None, codes: Codes, is_rigid: bool) -> None:
        self._untraced += self._change(codes) * (not is_rigid)
        if edges:
            rates = self._parameters.usual_rate * (edges.offers != 0)
            self._history += rates * ((edges.offers, abs(edges.offers)) - self._history)
            self._untraced *= not edges.offers[2].any()

    def _change(self, codes: Codes) -> float:
        return codes.by_all.residual**2 * self._worth

    def _trace(self, frame: Image, box: Box) -> Tracing:
        return trace(self._parameters.tracer, frame, box, self._colours.paint)


_NOT_ASKED = Detection((0, 0, 1, 1), (0.07,) * 4, 0, 0, 0, 1, np.empty(0, np.float32))


@kernel
def _blend(
    offers: Reals, errors: Reals, shared: Reals, history: Reals, weights: Floats
) -> tuple[Reals, Reals]:
    cues, blended = np.empty((OFFERS, 4, SHARED_CUES + OWN_CUES)), np.zeros(4)
    for offer in range(OFFERS):
        for part in range(4):
            row, value = cues[offer, part], offers[offer, part]
            error = errors[offer, part % 2] + errors[offer, part % 2 + 2]
            way = math.tanh(value / error)
            own = (
                math.log(error) + 2,
                math.sqrt(abs(value)),
                math.sqrt(history[1, offer, part]),
                way * history[0, offer, part] / (history[1, offer, part] + 1e-3),
                way * (part // 2),
                # Whether each other offer agrees with it.
                way * math.tanh(offers[(offer + 1) % OFFERS, part] / error),
                way * math.tanh(offers[(offer + 2) % OFFERS, part] / error),
                way * math.tanh(offers[offer, part ^ 1] / error) * (part // 2),
            )
            odds = 0.0
            for k in range(len(row)):
                row[k] = shared[k] if k < SHARED_CUES else own[k - SHARED_CUES]
                odds += weights[part // 2, offer, k] * row[k]
            blended[part] += value / (1 + math.exp(-odds))
    return cues, blended
