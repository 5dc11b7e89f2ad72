"""One frame for a group. All that lasts is in its members, so any may join or leave."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tracker.boxes import overlap
from tracker.estimate import Box, Estimate, State
from tracker.tracking.base import Image
from tracker.tracking.group.contest import LEAP, SAME_OBJECT, Contest
from tracker.tracking.group.gallery import likenesses
from tracker.tracking.group.member import HIDDEN_FOR, Member, Verdict, centre_of, cover_of

Suspect = tuple[int, Member, Member]  # a frame, and the two that may have changed places on it
Spread = Callable[[Callable[[Member], Any], Sequence[Member]], Iterable[Any]]  # like `map`

INSIDE = 0.8  # of a box that is drawn within another
SHARED = 0.5  # overlap
COMPARED, UNLIKE = 10, -0.7  # how many others, and the log-odds beside the likeliest of them


def step(
    members: Iterable[Member],
    frame: NDArray[Any],
    time_s: float | None,
    number: int,
    spread: Spread = map,
) -> tuple[dict[Member, Estimate], list[Suspect]]:
    """The results depend neither on the order of `members` nor on how `spread` shares out work."""
    members = sorted(members, key=lambda member: member.key)
    frames, time_s = _admitted(members, frame, time_s)
    _introduce(members)
    list(spread(lambda member: member.propose(frames[member], time_s), members))
    for member in members if len(members) > 1 else ():
        _vet(member, members, frames[member])
    verdicts = {member: Verdict(member.candidates[0]) for member in members}
    suspects = []
    if rivals := _rivals(members):
        contest = Contest(rivals, frames, number)
        verdicts |= contest.decide()
        suspects = contest.suspects
    committed = spread(lambda member: member.commit(frames[member], verdicts[member]), members)
    estimates = dict(zip(members, committed, strict=True))
    if rivals:
        _keep_apart(list(rivals), estimates)
    _part(members, estimates)
    return estimates, suspects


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
    for a, b in _touching([member.box for member in members]):
        old, new = sorted((members[a], members[b]), key=lambda member: -member.age)
        is_inside = max(cover_of(new.box, old.box), cover_of(old.box, new.box)) > INSIDE
        is_same = overlap(new.box, old.box) > SAME_OBJECT
        if new.age == 0 and (not old.was_troubled if is_same else is_inside):
            new.companions.add(old.key)
            old.companions.add(new.key)


def _vet(member: Member, members: list[Member], frame: Image) -> None:
    """Disbelieve a find, far from the target's course, that looks more like one of the others."""
    for candidate in member.candidates:
        place = centre_of(candidate.box)
        if candidate.evidence > 0 and not (
            member.is_present and member.course.likelihood(place) > LEAP
        ):
            others = [m for m in members if m is not member and m.key not in member.companions]
            others.sort(key=lambda other: abs(centre_of(other.box) - place))
            galleries = [each.gallery for each in (member, *others[:COMPARED])]
            if likenesses(frame, candidate.box, galleries, member.model.settings)[0] < UNLIKE:
                candidate.evidence = member.model.parameters.follow_above
                member.candidates = sorted(member.candidates, key=lambda each: -each.evidence)


def _rivals(members: list[Member]) -> dict[Member, list[Member]]:
    """Those whose claims touch, or whose encounter goes on. Members with none are left out."""
    if len(members) < 2:
        return {}
    claims = [(n, c.box) for n, member in enumerate(members) for c in member.candidates]
    claims += [(n, member.expected) for n, member in enumerate(members) if member.is_present]
    links = {(claims[a][0], claims[b][0]) for a, b in _touching([box for _, box in claims])}
    places = {member.key: n for n, member in enumerate(members)}
    links |= {
        (n, places[key]) for n, m in enumerate(members) for key in m.encounters if key in places
    }
    rivals: dict[Member, list[Member]] = {}
    for a, b in sorted(links | {(b, a) for a, b in links}):
        if a != b and members[b].key not in members[a].companions:
            rivals.setdefault(members[a], []).append(members[b])
    return rivals


def _touching(boxes: list[Box]) -> list[list[int]]:
    """The pairs that do, each once."""
    x, y, w, h = np.array(boxes).T
    starts_before = (x[:, None] < x + w) & (y[:, None] < y + h)
    pairs = np.argwhere(starts_before & starts_before.T)
    return pairs[pairs[:, 0] < pairs[:, 1]].tolist()


def _keep_apart(members: list[Member], estimates: dict[Member, Estimate]) -> None:
    """Settling a pose can bring two boxes together that were assigned apart."""
    for a, b in _touching([member.box for member in members]):
        first, second = pair = members[a], members[b]
        both_seen = estimates[first].state is estimates[second].state is State.TRACKING
        if (
            both_seen
            and overlap(first.box, second.box) > SHARED
            and second.key not in first.companions
        ):
            behind = min(pair, key=lambda member: estimates[member].confidence)
            estimates[behind] = replace(estimates[behind], confidence=0.5, state=State.OCCLUDED)


def _part(members: list[Member], estimates: dict[Member, Estimate]) -> None:
    """Companions that are seen apart were two things all along. Those long missing meet nobody."""
    present = {member.key: member for member in members if member.unseen <= HIDDEN_FOR}
    for member in members:
        for key in [k for k in member.encounters if k not in present or member.key not in present]:
            del member.encounters[key]
        for other in [present[key] for key in member.companions if key in present]:
            both_seen = estimates[member].state is estimates[other].state is State.TRACKING
            if both_seen and not cover_of(member.box, other.box):
                member.companions.remove(other.key)
