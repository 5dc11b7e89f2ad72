"""Sharing out the places that neighbouring targets have proposed.

Candidates on one object make a site, and each site goes to at most one member. A member's score
for a site adds up three log-odds: its tracker's evidence, its motion, and the coder's verdict on
whose patch it is. When two that were merged come apart, the whole encounter is judged once more.
"""

from dataclasses import dataclass, field

import numpy as np
from scipy.optimize import linear_sum_assignment

from tracker.boxes import overlap, overlaps
from tracker.estimate import Box
from tracker.tracking.base import Image
from tracker.tracking.group.gallery import likenesses
from tracker.tracking.group.member import BRUSHED, CLEAR, Member, Verdict, centre_of, cover_of
from tracker.tracking.sparse.candidate import Candidate

SAME_OBJECT = 0.45  # overlap
MERGED = 0.3  # overlap at which the trackers may have changed places
MOST_EVIDENCE = 3.0  # it says that a thing is of the right kind, not that it is the right one
# Scores beside 0 for the predicted place of a steady target.
SURPRISING, LEAP, OUT_OF_REACH = -3.0, -6.0, -8.0
BEHIND, UNSEEN = -4.0, -8.0  # taking no site, with and without something to be behind
JUST_DRAWN, NEW_FOR = 6.0, 5  # a person's box outweighs a tracker's, for so many frames
CONTINUITY = 4.0  # for not having changed places, times the share that never overlapped
UNRESOLVED = 1.5  # a smaller margin is flagged


@dataclass(eq=False)
class Site:
    box: Box
    claims: dict[Member, Candidate] = field(default_factory=dict)
    likeness: dict[Member, float] = field(default_factory=dict)


class Contest:
    """On frame `number`, among the members that have `rivals`. Each deals with those alone."""

    def __init__(
        self, rivals: dict[Member, list[Member]], frames: dict[Member, Image], number: int
    ) -> None:
        self._rivals, self._frames, self._number = rivals, frames, number
        self._members = members = list(rivals)
        self._everyone = list(frames)
        self._proposed = np.array([member.candidates[0].box for member in frames])
        self._near = {  # the rivals that are expected to touch it
            m: [n for n in rivals[m] if n.is_present and cover_of(m.expected, n.expected) > 0]
            for m in members
        }
        self._bounces = {
            m: tuple(filter(None, (m.course.bounce(n.course) for n in self._near[m])))
            for m in members
        }
        self._settled = {
            m
            for m in members
            if m.is_present
            and m.candidates[0].evidence > 0
            and m.course.likelihood(centre_of(m.candidates[0].box)) > SURPRISING
        }
        self._sites: dict[Member, list[Site]] = {member: [] for member in members}
        self._won: dict[Member, Site] = {}
        self.suspects: list[tuple[int, Member, Member]] = []  # a frame, and who may have swapped

    def decide(self) -> dict[Member, Verdict]:
        for member in self._members:
            self._claim(member, member.candidates[0])
        if troubled := [member for member in self._members if self._is_troubled(member)]:
            self._look_around(troubled)
            self._assign()
        else:
            self._won = {member: sites[0] for member, sites in self._sites.items()}
        boxes = self._boxes()
        for first, box in boxes.items():
            for second in self._rivals[first]:
                if first.key < second.key and second in boxes:
                    self._review(first, second, box, boxes[second])
        boxes = self._boxes()
        return {member: self._verdict(member, boxes) for member in self._members}

    def _sites_around(self, member: Member) -> list[Site]:
        nearby = (member, *self._rivals[member])
        return list(dict.fromkeys(site for each in nearby for site in self._sites[each]))

    def _is_troubled(self, member: Member) -> bool:
        if not self._has_own_site(member):
            return True
        return member.is_present and (member not in self._settled or bool(self._bounces[member]))

    def _intrudes(self, member: Member, box: Box) -> bool:
        """Whether it would leap to where a rival plainly is, though with a box of another shape."""
        return self._motion(member, box) < LEAP and any(
            rival in self._settled and max(cover_of(box, held), cover_of(held, box)) > 0.5
            for rival in self._rivals[member]
            for held in [rival.candidates[0].box]
        )

    def _claim(self, member: Member, candidate: Candidate) -> None:
        if self._intrudes(member, candidate.box):
            return
        sites = [
            s
            for s in self._sites_around(member)
            if not any(n.key in member.companions for n in s.claims)
        ]
        site = max(sites, key=lambda site: overlap(site.box, candidate.box), default=None)
        if site is None or overlap(site.box, candidate.box) <= SAME_OBJECT:
            site = Site(candidate.box)
        if member not in site.claims:
            self._sites[member].append(site)
        held = site.claims.get(member)
        if held is None or self._merit(member, candidate) > self._merit(member, held):
            site.claims[member] = candidate

    def _look_around(self, troubled: list[Member]) -> None:
        """Further places for those in trouble, and then their claims on their rivals' places."""
        for member in troubled:
            for candidate in member.candidates[1:]:
                self._claim(member, candidate)
        for member in troubled:
            if member.is_present and not (member in self._settled and self._has_own_site(member)):
                places = [member.box_at(place) for place in self._bounces[member]]
                opinion = member.candidates[0].opinion
                if opinion and opinion.other.score > 0:
                    places.append(opinion.other.box)
                for box in places:
                    is_new = all(
                        overlap(box, site.box) <= SAME_OBJECT for site in self._sites_around(member)
                    )
                    if is_new and not self._intrudes(member, box):
                        self._look(member, box)
        for member in (each for each in self._members if each.is_present):
            for site in self._sites_around(member):
                if member not in site.claims and self._could_win(member, site):
                    self._look(member, site.box)

    def _has_own_site(self, member: Member) -> bool:
        return any(list(site.claims) == [member] for site in self._sites[member])

    def _could_win(self, member: Member, site: Site) -> bool:
        """Looking costs as much as a frame alone, so motion first rules out what it can."""
        holders = [n for n, candidate in site.claims.items() if candidate.evidence > 0]
        if not holders:
            return False
        to_beat = [self._motion(n, site.box) for n in holders if n in self._settled]
        if member in self._settled and self._has_own_site(member):
            to_beat.append(self._motion(member, member.candidates[0].box))
        least = max([OUT_OF_REACH, *(each + SURPRISING for each in to_beat)])
        return self._motion(member, site.box) > least

    def _look(self, member: Member, box: Box) -> None:
        candidate = member.model.look(self._frames[member], box)
        met = np.flatnonzero(overlaps(candidate.box, self._proposed) > SAME_OBJECT)
        strangers = {self._everyone[n] for n in met}.difference([member], self._rivals[member])
        if candidate.evidence > 0 and not strangers:
            self._claim(member, candidate)

    def _motion(self, member: Member, box: Box) -> float:
        if not member.is_present:
            return UNSEEN
        return member.course.likelihood(centre_of(box), self._bounces[member])

    def _merit(self, member: Member, candidate: Candidate) -> float:
        evidence = min(max(candidate.evidence, -MOST_EVIDENCE), MOST_EVIDENCE)
        return evidence + self._motion(member, candidate.box) + JUST_DRAWN * (member.age < NEW_FOR)

    def _likeness(self, member: Member, site: Site) -> float:
        if member not in site.likeness:
            claimants = list(dict.fromkeys([member, *site.claims, *site.likeness]))
            claimants += [n for n in self._near[member] if n not in claimants]
            galleries = [each.gallery for each in claimants]
            odds = likenesses(self._frames[member], site.box, galleries, member.model.settings)
            site.likeness = dict(zip(claimants, odds, strict=True))
        return site.likeness[member]

    def _score(self, member: Member, site: Site) -> float:
        likeness = self._likeness(member, site) if len(site.claims) > 1 else 0.0
        return self._merit(member, site.claims[member]) + likeness

    def _assign(self) -> None:
        members = self._members
        sites = list(dict.fromkeys(site for own in self._sites.values() for site in own))
        columns = {site: column for column, site in enumerate(sites)}
        scores = np.full((len(members), len(sites) + len(members)), -np.inf)
        for row, member in enumerate(members):
            for site in self._sites[member]:
                scores[row, columns[site]] = self._score(member, site)
            covers = (cover_of(member.expected, n.expected) for n in self._near[member])
            is_behind = member.is_present and max(covers, default=0) > BRUSHED
            scores[row, len(sites) + row] = BEHIND if is_behind else UNSEEN
        pairs = zip(*linear_sum_assignment(scores, maximize=True), strict=True)
        self._won = {members[row]: sites[column] for row, column in pairs if column < len(sites)}
        for row, member in enumerate(members):
            # In the open, its own tracker knows better than its course where it has got to.
            if member not in self._won and scores[row, len(sites) + row] == UNSEEN:
                free = (s for s in self._sites[member] if s not in map(self._won.get, s.claims))
                if own := next((s for s in free if s.claims[member] in member.candidates), None):
                    self._won[member] = own

    def _chosen(self, member: Member) -> Candidate | None:
        return self._won[member].claims[member] if member in self._won else None

    def _is_seen(self, member: Member) -> bool:
        return (chosen := self._chosen(member)) is not None and chosen.evidence > 0

    def _boxes(self) -> dict[Member, Box]:
        """Where each one is, of those that are anywhere."""
        return {
            m: self._won[m].claims[m].box if self._is_seen(m) else m.expected
            for m in self._members
            if m.is_present or self._is_seen(m)
        }

    def _review(self, first: Member, second: Member, one: Box, other: Box) -> None:
        """Note how near the two have come; once they are apart again, see that they are right."""
        both_seen = self._is_seen(first) and self._is_seen(second)
        touching = max(cover_of(one, other), cover_of(other, one)) > CLEAR
        has_met = second.key in first.encounters and first.key in second.encounters
        is_close_call = both_seen and self._margin(first, second) < UNRESOLVED
        if not (touching or has_met or is_close_call):
            return
        encounter = first.meet(second, self._number)
        second.meet(first, self._number)
        if overlap(one, other) > encounter.overlap:
            encounter.overlap, encounter.frame = overlap(one, other), self._number
        encounter.flagged |= is_close_call and encounter.overlap <= MERGED
        if touching or not both_seen:
            return
        if encounter.overlap > MERGED:
            margin = self._margin_since_meeting(first, second)
            if margin < -UNRESOLVED / 2 and self._exchange(first, second):
                margin = -margin
            encounter.flagged = margin < UNRESOLVED
        if encounter.flagged:
            self.suspects.append((encounter.frame, first, second))
        del first.encounters[second.key], second.encounters[first.key]

    def _margin(self, first: Member, second: Member) -> float:
        """How much better the two are on their sites than on each other's."""
        one, other = self._won[first], self._won[second]
        if first not in other.claims or second not in one.claims:
            return np.inf
        kept = self._score(first, one) + self._score(second, other)
        return kept - self._score(first, other) - self._score(second, one)

    def _margin_since_meeting(self, first: Member, second: Member) -> float:
        margin = CONTINUITY * (1 - first.encounters[second.key].overlap)
        for member, rival in ((first, second), (second, first)):
            box, course = self._won[member].box, member.encounters[rival.key].course
            galleries = [member.gallery, rival.gallery]
            own, other = likenesses(self._frames[member], box, galleries, member.model.settings)
            margin += own - other + course.likelihood(centre_of(box))
            margin -= course.likelihood(centre_of(self._won[rival].box))
        return margin

    def _exchange(self, first: Member, second: Member) -> bool:
        """False if either tracker does not believe in the other's site."""
        taken = {first: self._won[second], second: self._won[first]}
        found = {m: m.model.look(self._frames[m], site.box) for m, site in taken.items()}
        if any(c.evidence <= 0 or overlap(c.box, taken[m].box) < MERGED for m, c in found.items()):
            return False
        for member, site in taken.items():
            self._won[member], site.claims[member] = site, found[member]
        first.course, second.course = second.course, first.course
        return True

    def _verdict(self, member: Member, boxes: dict[Member, Box]) -> Verdict:
        chosen = self._chosen(member)
        if member not in boxes:
            return Verdict(chosen)
        covers = {n: cover_of(boxes[member], boxes[n]) for n in self._rivals[member] if n in boxes}
        rival = max(covers, key=covers.__getitem__, default=None)
        if rival is None or covers[rival] <= BRUSHED or not self._is_seen(member):
            return Verdict(chosen, covers[rival] if rival else 0.0)
        site = self._won[member]
        self._likeness(rival, site)
        return Verdict(
            chosen, covers[rival], self._likeness(member, site) > site.likeness[rival] + 1
        )
