"""Telling when two targets may have changed places, so that a person can check."""

import math
from collections.abc import Mapping

import numpy as np

from tracker.boxes import overlap
from tracker.tracking.group.member import Encounter, Key, Member
from tracker.tracking.group.neighbours import are_near
from tracker.tracking.particles import pose_of
from tracker.tracking.sparse.hypotheses import motion
from tracker.tracking.sparse.hypotheses.clock import Clock
from tracker.tracking.sparse.hypotheses.likelihood import Posterior
from tracker.tracking.sparse.hypotheses.rivals import boxes_of

CONTINUITY = 4.0  # log-odds for not having changed places, times the share that never overlapped
MERGED = 0.6  # the overlap from which one has hidden the other
EMERGING_ODDS = 2.0  # the prior of a candidate beside that one
UNRESOLVED = 1.5  # log-odds; a smaller margin is flagged


def meet(first: Member, second: Member) -> None:
    """Call before the frame on which the two may touch."""
    for member, other in ((first, second), (second, first)):
        if other.key not in member.encounters:
            member.encounters[other.key] = Encounter(member.model.modes.strongest.state, 0)
            member.was_troubled = True


def advance(member: Member, clock: Clock) -> None:
    for encounter in member.encounters.values():
        encounter.state = motion.advance(encounter.state[None], clock.step, clock.rescale)[0]


def expected(member: Member, by: Member) -> motion.States:
    """Its state. Once it is hidden, the one from before they touched has not been led astray."""
    return (
        member.model.modes.strongest.state
        if member.is_tracking
        else member.encounters[by.key].state
    )


def emerging(member: Member, members: Mapping[Key, Member], posterior: Posterior) -> Posterior:
    """What comes out from behind the target that hid this one is expected to be this one."""
    if member.is_tracking:
        return posterior
    same = member.model.parameters.same_object
    states = [
        expected(members[key], member)
        for key, each in member.encounters.items()
        if key in members and member.key in members[key].encounters and each.overlap > MERGED
    ]
    if not states:
        return posterior
    covers = boxes_of(np.array(states))
    weighed = [
        each._replace(odds=each.odds * max(EMERGING_ODDS / (each.prior_odds + 1e-9), 1))
        if any(are_near(each.candidate.box, box) for box in covers)
        and all(overlap(each.candidate.box, box) < same for box in covers)
        and each.presence_odds > EMERGING_ODDS * each.prior_odds
        else each
        for each in posterior.weighed
    ]
    return Posterior.of(posterior.proposals, weighed, same)


def review(first: Member, second: Member, number: int) -> int | None:
    """Call after each frame of an encounter. If it ends unresolved, gives its closest frame."""
    encounter, shared = first.encounters[second.key], overlap(first.latest.box, second.latest.box)
    if shared > encounter.overlap:
        for each in encounter, second.encounters[first.key]:
            each.overlap, each.frame = shared, number
    if shared or not (first.is_tracking and second.is_tracking):
        return None
    states = np.array(
        [first.encounters.pop(second.key).state, second.encounters.pop(first.key).state]
    )
    if encounter.overlap < first.model.parameters.same_object:
        return None
    gates = motion.gates(states, np.array([pose_of(each.latest.box) for each in (first, second)]))
    margin = CONTINUITY * (1 - encounter.overlap)
    margin += math.log(gates[0, 0] * gates[1, 1] / (gates[0, 1] * gates[1, 0]))
    one, other = (each.model.models.gallery for each in (first, second))
    looks = one.resemblance(one.latest, True) + other.resemblance(other.latest, True)
    looks -= one.resemblance(other.latest, True) + other.resemblance(one.latest, True)
    margin += first.model.parameters.resemblance_weight / 4 * looks
    return encounter.frame if margin < UNRESOLVED else None
