"""One track from two: tracked forwards from a correction, and backwards from the next.

A run that arrives at the other's box was on the target all along, and what it misses by is drift,
which is taken out evenly. Where the two agree they are blended. Where they do not, one of them is
taken, or the forward one up to some frame and the backward one after it. Centres are never
smoothed, as they are what is measured.
"""

import numpy as np
from numpy.typing import NDArray

from tracker.boxes import centres, overlaps
from tracker.estimate import Box, State
from tracker.track import STATES, UNTRACKED

Rows = NDArray[np.void]
Array = NDArray[np.float64]

TRACKING, OCCLUDED = STATES.index(State.TRACKING), STATES.index(State.OCCLUDED)
AGREE_ABOVE = 0.3  # overlap
SAME_ABOVE = 0.5
ARRIVAL_ODDS = 2.0  # in log-odds, for each unit of overlap with the other's box
CONFIDENCE_ODDS, NEARNESS_ODDS = 0.25, 0.5  # weights of logarithms
SIDE_NOISE = 0.05  # in the logarithm of a side, even where both runs agree on it
SIDE_SMOOTHING = 3.0  # frames
HANDOVER = 2  # frames on each side of a change from one run to the other


def fused(forward: Rows, backward: Rows) -> Rows:
    """Both are in frame order, from the one correction's frame to the other's."""
    result, forward, backward = forward.copy(), forward.copy(), backward.copy()
    # With a stride, a run does not see the other's frame.
    for own, other, end in ((forward, backward, -1), (backward, forward, 0)):
        if own["state"][end] == UNTRACKED:
            own[end] = other[end]
            own["angle"][end] = own["angle"][np.flatnonzero(~np.isnan(own["angle"]))[end or 1]]
    frames = np.flatnonzero((forward["state"] != UNTRACKED) & (backward["state"] != UNTRACKED))
    result[frames] = _fused(forward[frames], backward[frames], frames / frames[-1])
    return result


def salvaged(backward: Rows, forward: Rows, arrived: bool) -> NDArray[np.bool_]:
    """Where tracking backwards should leave the earlier row, which was sure where it is not."""
    better = (forward["state"] == TRACKING) & (backward["state"] > TRACKING)
    return better if arrived else better & (overlaps(forward["box"], backward["box"]) > AGREE_ABOVE)


def has_arrived(box: Box, wanted: Box) -> bool:
    return bool(overlaps(box, wanted) > SAME_ABOVE)


def _fused(forward: Rows, backward: Rows, way: Array) -> Rows:
    """`way` runs from 0 at the first correction to 1 at the second."""
    ahead, behind = _shapes(forward["box"]), _shapes(backward["box"])
    arrivals = overlaps(forward["box"], backward["box"])[[-1, 0]]
    lead = _odds(backward, 1 - way, arrivals[1]) - _odds(forward, way, arrivals[0])
    drifts = behind[-1] - ahead[-1], ahead[0] - behind[0]
    ahead += way[:, None] * drifts[0] * (arrivals[0] > SAME_ABOVE)
    behind += (1 - way[:, None]) * drifts[1] * (arrivals[1] > SAME_ABOVE)
    agree = overlaps(_boxes(ahead), _boxes(behind)) > AGREE_ABOVE
    share, handed_over = _backward_share(lead, agree)
    share[[0, -1]] = 0, 1

    rows = np.where(share > 0.5, backward, forward)
    shapes = ahead + share[:, None] * (behind - ahead)
    shapes[:, 2:] = _calmed(shapes[:, 2:], (behind - ahead)[agree, 2:], way)
    known = agree | (rows["state"] == TRACKING)
    known[[0, -1]] = True
    rows["box"] = _boxes(np.array([np.interp(way, way[known], each[known]) for each in shapes.T]).T)
    rows["box"][[0, -1]] = forward["box"][0], backward["box"][-1]
    turns = np.diff(forward["angle"]), np.diff(backward["angle"])
    rows["angle"][1:] = forward["angle"][0] + np.cumsum(np.average(turns, 0, _both(share[1:])))
    rows["state"][agree] = np.minimum(forward["state"], backward["state"])[agree]
    rows["confidence"][agree] = np.maximum(forward["confidence"], backward["confidence"])[agree]
    rows["state"][~known] = np.minimum(forward["state"], backward["state"])[~known].clip(OCCLUDED)
    handed_over[[0, -1]] = False
    rows["state"][handed_over] = np.maximum(rows["state"][handed_over], OCCLUDED)
    rows["confidence"][handed_over] = np.minimum(rows["confidence"][handed_over], 0.5)
    return rows


def _odds(rows: Rows, way: Array, arrival: float) -> Array:
    """The log-odds that a run is on the target, when it has come this share of its way."""
    confidence = rows["confidence"].clip(0.02, 0.98)
    own = CONFIDENCE_ODDS * np.log(confidence / (1 - confidence))
    return own + ARRIVAL_ODDS * arrival - NEARNESS_ODDS * np.log(way + 0.02)


def _backward_share(lead: Array, agree: NDArray[np.bool_]) -> tuple[Array, NDArray[np.bool_]]:
    """Also the frames on which the box passes between two runs that disagree."""
    share, handed_over = 1 / (1 + np.exp(-lead)), np.zeros(len(lead), bool)
    edges = np.flatnonzero(np.diff(agree, prepend=True, append=True))
    for start, stop in edges.reshape(-1, 2).tolist():
        cut = start + int(np.cumsum(np.append(0, lead[start:stop])).argmin())
        share[start:cut], share[cut:stop] = 0, 1
        if start < cut < stop:
            handed_over[max(cut - HANDOVER, 0) : cut + HANDOVER] = True
    width = 2 * HANDOVER + 1
    smooth = np.convolve(np.pad(share, HANDOVER, "edge"), np.full(width, 1 / width), "valid")
    return np.where(agree | handed_over, smooth, share).clip(0, 1), handed_over


def _calmed(sides: Array, differences: Array, way: Array) -> Array:
    """Smoothed, and drawn to a steady change as far as the runs' `differences` show noise."""
    from scipy.ndimage import gaussian_filter1d

    line, count = sides[0] + way[:, None] * (sides[-1] - sides[0]), len(way)
    swings = sides - line
    power = (swings**2).mean(axis=0)
    noise = SIDE_NOISE**2 + (differences**2).sum(axis=0) / (4 * max(len(differences), 1))
    mirrored = np.vstack([swings, -swings[-2:0:-1]])  # which keeps both ends in place
    smooth = gaussian_filter1d(mirrored, SIDE_SMOOTHING, axis=0, mode="wrap")[:count]
    return line + smooth * power / (power + noise)


def _both(share: Array) -> Array:
    return np.array([1 - share, share])


def _shapes(boxes: Array) -> Array:
    """Centres, and the logarithms of the sides."""
    return np.hstack([centres(boxes), np.log(boxes[:, 2:].clip(1e-3))])


def _boxes(shapes: Array) -> Array:
    sides = np.exp(shapes[:, 2:])
    return np.hstack([shapes[:, :2] - sides / 2, sides])
