"""Angles that count whole turns, also those made while the target was hidden."""

import numpy as np

from tracker.project.clock import Array, Clock, Frames

_RATE_STEPS = 6  # on each side of a gap
_CLEARLY_BENT = 15.0  # degrees from straight


def unwound(degrees: Array, clock: Clock, counts_turns: bool = False) -> tuple[Array, Frames]:
    """The angles with whole turns added, and the frames after gaps whose turns are in doubt.

    A gap gets the turns that best suit the rates on its two sides. Angles that `counts_turns`
    already are changed only at gaps.
    """
    frames = np.flatnonzero(np.isfinite(degrees))
    steps, joined = np.diff(degrees[frames]), clock.joined(frames)[1:]
    spans = np.diff(frames if np.isnan(clock.times[frames]).any() else clock.times[frames])
    turns = np.zeros(len(steps)) if counts_turns else -np.round(steps / 360)
    gaps, doubts = np.flatnonzero(~joined).tolist(), []
    for before, gap, after in zip([-1, *gaps], gaps, [*gaps[1:], len(steps)], strict=False):
        sides = slice(max(before + 1, gap - _RATE_STEPS), gap), slice(gap + 1, after)
        rates = [((steps[s] + 360 * turns[s]) / spans[s])[:_RATE_STEPS] for s in sides]
        # Steps that disagree with each other are jitter or wandering, and predict no turning.
        guesses = [
            spans[gap] * r.mean() * (abs(r.mean()) > r.std()) for r in rates if len(r) > 1
        ] or [360 * turns[gap] + steps[gap]]
        turns[gap] = np.round((np.mean(guesses) - steps[gap]) / 360)
        if np.ptp(np.round((np.array(guesses) - steps[gap]) / 360)):
            doubts.append(gap + 1)
    found = degrees.copy()
    found[frames[1:]] += 360 * turns.cumsum()
    return found, frames[doubts]


def joint_angle(signed: Array, clock: Clock) -> Array:
    """From an angle of either sign: under 180° where it is first clearly bent, and running on."""
    angles = unwound(signed, clock)[0]
    known = np.flatnonzero(np.isfinite(signed))
    if not len(known):
        return angles
    bends = np.minimum(90 - np.abs(np.abs(signed[known]) - 90), _CLEARLY_BENT)
    first = known[bends.argmax()]
    return (angles + signed[first] - angles[first]) * (-1 if signed[first] < 0 else 1)
