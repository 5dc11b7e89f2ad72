"""No object is two targets.

Each target has weighed its own candidates. Where candidates of different targets are on one
object, each target's odds are divided by one plus the others' claims, and a claim is weaker the
better its target's alternatives are. Repeating that is loopy belief propagation for joint
probabilistic data association (Williams and Lau, 2014).
"""

from collections.abc import Mapping

import numpy as np

from tracker.boxes import overlaps
from tracker.tracking.group.member import Member
from tracker.tracking.group.neighbours import are_near, touching
from tracker.tracking.sparse.hypotheses.likelihood import Posterior, Weighed

SAME_OBJECT = 0.3, 0.6  # overlaps, over which two candidates come to exclude each other
LEAST_ODDS = 0.01  # for a candidate to claim anything
ROUNDS = 20
NEW_FOR, NEW_ODDS = 3, 100.0  # a box that was just given outweighs a tracker's, for so many frames

Pair = tuple[Member, Member]
Entry = tuple[Member, Weighed]


def exclude(posteriors: Mapping[Member, Posterior]) -> tuple[dict[Member, Posterior], list[Pair]]:
    """The posteriors that change, and the pairs of targets that competed."""
    entries = [
        (member, each)
        for member, posterior in posteriors.items()
        for each in posterior.weighed
        if each.odds > LEAST_ODDS
    ]
    boxes = np.reshape([each.candidate.box for _, each in entries], (-1, 4))
    pairs = touching(boxes)
    sameness = np.interp(overlaps(*boxes[pairs.T]), SAME_OBJECT, (0, 1))
    links = [
        (a, b, same)
        for (a, b), same in zip(pairs.tolist(), sameness.tolist(), strict=True)
        if same and _compete(entries[a], entries[b], posteriors)
    ]
    if not links:
        return {}, []
    competing = list(dict.fromkeys((entries[a][0], entries[b][0]) for a, b, _ in links))
    numbers = {member: n for n, member in enumerate({m: 0 for pair in competing for m in pair})}
    used = np.array([index for index, (member, _) in enumerate(entries) if member in numbers])
    owners = np.array([numbers[entries[index][0]] for index in used])
    odds = np.array([entries[i][1].odds * NEW_ODDS ** (entries[i][0].age < NEW_FOR) for i in used])
    same = np.zeros((len(used), len(used)))
    for a, b, value in links:
        row, column = used.searchsorted((a, b))
        same[row, column] = same[column, row] = value
    is_apart = overlaps(boxes[used, None], boxes[used]) < SAME_OBJECT[0]
    alternatives, left = (owners[:, None] == owners) & is_apart, np.ones(len(used))
    for _ in range(ROUNDS):
        left = 1 / (1 + same @ (odds / (1 + alternatives @ (odds * left))))
    shares = {
        id(entries[index][1]): share for index, share in zip(used, left.tolist(), strict=True)
    }
    changed = {}
    for member in numbers:
        posterior, p = posteriors[member], member.model.parameters
        weighed = [e._replace(odds=e.odds * shares.get(id(e), 1.0)) for e in posterior.weighed]
        changed[member] = Posterior.of(posterior.proposals, weighed, p.same_object)
    return changed, competing


def _compete(first: Entry, second: Entry, posteriors: Mapping[Member, Posterior]) -> bool:
    """Distant targets compete only if one is searching, and about to claim the other's."""
    one, other = first[0], second[0]
    if one is other or other.key in one.companions:
        return False
    if are_near(one.latest.box, other.latest.box):
        return True
    both_win = all(
        each is posteriors[member].best and posteriors[member].confidence > 0.5
        for member, each in (first, second)
    )
    return both_win and not (one.is_tracking and other.is_tracking)
