"""One frame for a group. All that lasts is in its members, so any may join or leave.

Each member runs the filter that it would run alone. Those that it touches are its rivals, with
their own motion and descriptors. Between weighing and concluding, no object is left to two.
A speck that touches nobody has its calm frame, unless another is about to take its place.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tracker.boxes import containment, overlap, overlaps
from tracker.estimate import State
from tracker.foreground import yield_to_window
from tracker.tracking.base import Image
from tracker.tracking.group import encounters
from tracker.tracking.group.exclusion import SAME_OBJECT, Pair, exclude
from tracker.tracking.group.member import Member
from tracker.tracking.group.neighbours import are_near, touching
from tracker.tracking.sparse.hypotheses.clock import Clock
from tracker.tracking.sparse.hypotheses.likelihood import Posterior
from tracker.tracking.sparse.hypotheses.motion import COLUMNS, VX, VY
from tracker.tracking.sparse.hypotheses.prediction import Prediction

Suspect = tuple[int, Member, Member]  # a frame, and the two that may have changed places on it
Spread = Callable[[Callable[[Member], Any], Sequence[Member]], Iterable[Any]]  # like `map`

INSIDE = 0.8  # of a box that is drawn within another


class Interactions(NamedTuple):
    suspects: list[Suspect]
    contacts: list[Pair]  # any other two went on as each would have without the other


def step(
    members: Iterable[Member],
    frame: NDArray[Any],
    time_s: float | None,
    number: int,
    spread: Spread = map,
) -> Interactions:
    """Sets each member's `latest`. Neither their order nor `spread`'s sharing out changes it."""
    members = sorted(members, key=lambda member: member.key)
    frames, time_s = _admitted(members, frame, time_s)
    _introduce(members)
    by_key = {member.key: member for member in members}
    neighbours: dict[Member, list[Member]] = {member: [] for member in members}
    for first, second in _about_to_touch(members):
        encounters.meet(first, second)
        for member, other in ((first, second), (second, first)):
            neighbours[member].append(other)
            member.model.models.gallery.add_neighbour(other.model.models.gallery.latest)

    def weigh(member: Member) -> tuple[Prediction, Posterior]:
        yield_to_window()
        states = np.reshape(
            [encounters.expected(other, member) for other in neighbours[member]], (-1, COLUMNS)
        )
        prediction = member.model.predict(frames[member], time_s, states)
        posterior = member.model.weigh(frames[member], prediction)
        return prediction, encounters.emerging(member, by_key, posterior)

    alone = (member for member in members if not neighbours[member])
    specks = {
        member: found for member in alone if (found := member.model.find_speck(frames[member]))
    }
    others = [member for member in members if member not in specks]
    weighed = dict(zip(others, spread(weigh, others), strict=True))
    contacts = _contested({member: each[1] for member, each in weighed.items()}, list(specks))
    others = list(dict.fromkeys(claimed for _, claimed in contacts))
    weighed |= zip(others, spread(weigh, others), strict=True)
    changed, competing = exclude({member: posterior for member, (_, posterior) in weighed.items()})

    def conclude(member: Member) -> None:
        yield_to_window()
        prediction, posterior = weighed[member]
        encounters.advance(member, prediction.clock)
        member.latest = member.model.conclude(
            frames[member], prediction, changed.get(member, posterior)
        )
        member.was_troubled |= not member.is_tracking

    list(spread(conclude, list(weighed)))
    for member in members:
        if member not in weighed:
            member.latest = member.model.move_with(specks[member], time_s)
            encounters.advance(member, Clock(time_s))
        member.age += 1
        linked = (by_key.get(key) for key in (*member.encounters, *sorted(member.companions)))
        contacts += [(member, other) for other in linked if other and member.key < other.key]
    return Interactions(_review(members, number), list(dict.fromkeys(contacts + competing)))


def _admitted(
    members: list[Member], frame: NDArray[Any], time_s: float | None
) -> tuple[dict[Member, Image], float | None]:
    """The frame as each tracker takes it. Only deep frames are put on a scale for each."""
    frames, image = {}, None
    for member in members:
        if image is None or frame.dtype != np.uint8:
            image, time_s = member.model.admit(frame, time_s)
        frames[member] = image
    return frames, time_s


def _introduce(members: list[Member]) -> None:
    """A box that is drawn on another's object is allowed to stay there.

    But if that other may have strayed, and the two are of a size, the new box takes the object.
    """
    if all(member.age for member in members):
        return
    for a, b in touching([member.latest.box for member in members]):
        old, new = sorted((members[a], members[b]), key=lambda member: -member.age)
        is_same = overlap(new.latest.box, old.latest.box) > SAME_OBJECT[1]
        is_inside = containment(new.latest.box, old.latest.box) > INSIDE
        if new.age == 0 and new.is_drawn and (not old.was_troubled if is_same else is_inside):
            new.companions.add(old.key)
            old.companions.add(new.key)


def _about_to_touch(members: list[Member]) -> list[Pair]:
    """Those whose boxes may meet within a frame, at the speeds that they have."""
    present = [member for member in members if member.latest.state is not State.LOST]
    if len(present) < 2:
        return []
    boxes = np.array([member.latest.box for member in present])
    velocities = np.array([member.model.modes.strongest.state[VX : VY + 1] for member in present])
    swept = np.hstack([boxes[:, :2] + np.minimum(velocities, 0), boxes[:, 2:] + abs(velocities)])
    pairs = touching(swept)
    pairs = pairs[are_near(*boxes[pairs.T])].tolist()
    return [
        (present[a], present[b]) for a, b in pairs if present[b].key not in present[a].companions
    ]


def _contested(posteriors: dict[Member, Posterior], specks: list[Member]) -> list[Pair]:
    """Each target that is about to take a calm speck's place, and that speck, which must answer."""
    claimants = [member for member, each in posteriors.items() if each.confidence > 0.5]
    if not (claimants and specks):
        return []
    claims = np.array([posteriors[member].best.candidate.box for member in claimants])
    shared = overlaps(claims[:, None], np.array([member.latest.box for member in specks]))
    pairs = ((claimants[a], specks[b]) for a, b in np.argwhere(shared).tolist())
    return [(a, b) for a, b in pairs if not a.is_tracking or are_near(a.latest.box, b.latest.box)]


def _review(members: list[Member], number: int) -> list[Suspect]:
    """Companions that are seen apart were two things all along. One that is lost meets nobody."""
    present, suspects = {m.key: m for m in members if m.latest.state is not State.LOST}, []
    for member in members:
        for key in list(member.encounters):
            other = present.get(key)
            if not other or member.key not in present or member.key not in other.encounters:
                encounter = member.encounters.pop(key)
                # One was lost while they overlapped, so the other's box may be on either.
                if other and member.key not in present and encounter.overlap > encounters.MERGED:
                    suspects.append((encounter.frame, member, other))
            elif (
                member.key < key and (frame := encounters.review(member, other, number)) is not None
            ):
                suspects.append((frame, member, other))
        for other in [present[key] for key in member.companions if key in present]:
            both_seen = member.is_tracking and other.is_tracking
            if both_seen and not overlap(member.latest.box, other.latest.box):
                member.companions.remove(other.key)
    return suspects
