"""Finding a frame's candidates, and weighing each, within an allowance of effort.

The first is the place that the filter finds near the expected one. If the judge is unsure of that,
the networks and wider scans suggest others.
"""

import math
from collections.abc import Iterator

from tracker.boxes import overlap
from tracker.estimate import Box
from tracker.tracking.base import Image
from tracker.tracking.particles import ANGLE, Poses
from tracker.tracking.sparse.appearance import Appearance
from tracker.tracking.sparse.bounds import Bounds
from tracker.tracking.sparse.candidate import Candidate, Opinion
from tracker.tracking.sparse.doubt import sizes_apart
from tracker.tracking.sparse.grid import contrast_of
from tracker.tracking.sparse.history import History
from tracker.tracking.sparse.judge import Judge
from tracker.tracking.sparse.locator import Locator
from tracker.tracking.sparse.network import Matcher
from tracker.tracking.sparse.outline import Outline, outline_of
from tracker.tracking.sparse.parameters import Parameters
from tracker.tracking.sparse.tracer import Tracer

BLANK_EVIDENCE = -2.5


class Scout:
    def __init__(
        self,
        frame: Image,
        box: Box,
        parts: tuple[Locator, Appearance, History, Bounds],
        parameters: Parameters,
    ) -> None:
        self._locator, self._appearance, self._history, self._bounds = parts
        self._parameters = parameters
        self._matcher = Matcher(parameters.network, frame, box)
        self._tracer = Tracer(parameters.tracer, self._locator.colour_model)
        self.audition = self._tracer.audition(
            frame, self._history.predicted, parameters.traced_miss
        )
        self._judge = Judge(parameters.judge)
        self._pose, self._outline = self._history.predicted, Outline()  # the last frame's
        self._last_asked: Candidate | None = None  # of those that were believed
        self._change = math.inf  # in the target's look, since then
        self._untraced = 0.0  # the same since it was traced
        self._effort = parameters.most_effort
        self._searches = self._remembered = 0
        # In a blank box there is nothing to be sure of.
        is_blank = contrast_of(frame, self._pose) < parameters.least_contrast
        self._most_evidence = BLANK_EVIDENCE if is_blank else math.inf

    def candidates(self, frame: Image, pose: Poses, outline: Outline) -> list[Candidate]:
        """Best first, given the last frame's pose and outline."""
        p, history = self._parameters, self._history
        self._pose, self._outline = pose, outline
        local = self.locate(frame, pose if history.doubt else history.predicted, is_first=True)
        account = local.account
        self._change += account.by_all.residual**2 + p.contest_change * account.rival_share
        self._effort = min(max(self._effort, -p.most_effort / 4) + p.effort_rate, p.most_effort)
        is_weak = self._effort > 0 and local.located[0] < p.ask_weak_peak * self._judge.usual_peak
        is_due = is_weak or self._change >= p.ask_after_change
        self._untraced += account.by_all.residual**2 * self.audition.worth
        if self._untraced > p.trace_after_change and not history.doubt:
            local.tracing = self._tracer.trace(frame, local.box)
        if history.doubt:
            is_turn = history.waited % p.ask_in_doubt_every == 1 and self._effort > 1
            self._ask_if_plausible(frame, local, -math.inf if is_turn else math.inf)
        elif is_due or self._weigh(frame, local) < p.ask_below * (self._effort > 0):
            self.ask(frame, local)
        if local.tracing:
            self._untraced = 0.0
        found = [local]
        for other in self._alternatives(frame, local) if p.searches else ():
            found.append(other)
            if other.evidence > p.search_below + p.switch_cost:
                break
        found.sort(key=lambda each: (each is not local) * p.switch_cost - each.evidence)
        return found

    def locate(
        self, frame: Image, around: Poses, pinned: bool = False, is_first: bool = False
    ) -> Candidate:
        usual_peak = self._judge.usual_peak
        view, pose, located = self._locator.look(frame, around, usual_peak, pinned, is_first)
        outline = Outline() if pinned else self._outline
        account = self._appearance.explain(view, pose)
        unbroken = min(
            account.by_all.fit / self._judge.usual_fit - self._parameters.broken_below, 0
        )
        return Candidate(outline.around(pose), pose, outline, view, located, account, unbroken)

    def pin(self, frame: Image, box: Box) -> Candidate:
        pose = self._pose + outline_of(box, self._pose).as_change(self._pose)
        return self.locate(frame, self._bounds.clamp(pose), pinned=True)

    def ask(self, frame: Image, candidate: Candidate) -> Candidate:
        """Give `candidate` the networks' opinions, and weigh it."""
        self._effort -= 1
        glance = self._matcher.glance(frame, candidate.box, candidate.pose.item(ANGLE))
        candidate.opinion = Opinion(glance, *self._matcher.match(glance))
        candidate.tracing = candidate.tracing or self._tracer.trace(frame, candidate.box)
        self._weigh(frame, candidate)
        return candidate

    def excuse(self, chosen: Candidate) -> None:
        """The target was rigid in this frame, so most of what looked like change was not."""
        excused = (1 - self._parameters.rigid_change) * chosen.account.by_all.residual**2
        self._change -= excused
        self._untraced -= excused * self.audition.worth

    def learn(self, chosen: Candidate, box: Box, trust: float, is_sure: bool) -> None:
        self._judge.learn(chosen.cues, trust)
        if not (opinion := chosen.opinion):
            return
        p, sightings = self._parameters, self._history.motion.sightings
        # The matcher goes only part of the way to a box that is far off, so it is soon asked again.
        self._change = p.unsettled_change * (1 - overlap(opinion.near.box, chosen.box)) ** 2
        self._last_asked = chosen
        is_agreed = opinion.near.first_score > 0 and overlap(opinion.near.box, box) > p.agreed_above
        if is_sure and is_agreed and sightings >= self._remembered + p.remember_every:
            self._matcher.remember(opinion.glance, box)
            self._remembered = sightings

    def _ask_if_plausible(
        self, frame: Image, candidate: Candidate, highest_bar: float = math.inf
    ) -> Candidate:
        """The networks are spared where even their usual answer would not be enough."""
        p = self._parameters
        bar = p.plausible_above if self._effort > -2 else p.plausible_when_spent
        if not self._last_asked or self._weigh(frame, candidate) > min(bar, highest_bar):
            return self.ask(frame, candidate)
        return candidate

    def _weigh(self, frame: Image, candidate: Candidate) -> float:
        inside, asked = self._bounds.share_inside(candidate.pose), bool(candidate.opinion)
        circumstances = self._history.circumstances(
            frame, candidate.pose, inside, asked, candidate.unbroken
        )
        looks = candidate.looks(self._last_asked or candidate)
        candidate.cues, evidence = self._judge.weigh(looks, circumstances)
        evidence -= self._history.cost(circumstances)
        candidate.evidence = min(evidence, self._most_evidence)
        return candidate.evidence

    def _alternatives(self, frame: Image, local: Candidate) -> Iterator[Candidate]:
        p, doubt = self._parameters, self._history.doubt
        is_unsure = bool(doubt) or local.evidence < p.search_below
        if local.opinion:
            _, near, other = local.opinion
            if near.score > p.least_score and overlap(near.box, local.box) < p.disagree_below:
                moved = self.pin(frame, _half_reshaped(near.box, local.box))
                moved.opinion, moved.tracing = local.opinion, self._tracer.trace(frame, moved.box)
                self._weigh(frame, moved)
                yield moved
            if other.score > max(near.score, p.least_score / 2) - p.other_margin * (1 + is_unsure):
                yield self.ask(frame, self.pin(frame, _half_reshaped(other.box, local.box)))
        traced = local.tracing and local.tracing.box
        if traced and is_unsure and overlap(traced, local.box) < p.retrace_below:
            yield self._ask_if_plausible(frame, self.pin(frame, traced))
        if is_unsure and (self._effort > 0 or (doubt and doubt.needs_search(p.search_every))):
            yield from self._search(frame, local)

    def _search(self, frame: Image, local: Candidate) -> Iterator[Candidate]:
        """All kinds at once when the target has just gone; otherwise they take turns."""
        self._searches += 1
        turn, history = self._searches, self._history
        last, is_urgent = (
            history.motion.pose,
            history.doubt.fresh if history.doubt else local.evidence <= 0,
        )
        if history.waited > 2 and (is_urgent or turn % 2 == 0):
            home = last if turn % 4 == 0 else history.predicted
            if sizes_apart(home, local.pose) > 0.5:
                yield self._ask_if_plausible(frame, self.locate(frame, home))
        if is_urgent:
            scans_are_far = [False, True]
        elif local.evidence > 0:
            scans_are_far = [] if turn % 4 else [False]
        else:
            scans_are_far = [turn % 3 > 0]
        for far in scans_are_far:
            colours = self._locator.colour_model
            place = history.search.next_place(frame, last, colours) if far else last
            yield from self._scan(frame, place, local)

    def _scan(self, frame: Image, place: Poses, local: Candidate) -> Iterator[Candidate]:
        p, usual_peak = self._parameters, self._judge.usual_peak
        self._effort -= p.scan_effort
        pose, peak = self._locator.scan(frame, place, usual_peak, local.pose)
        if peak <= p.worth_a_look * usual_peak:
            return
        if self._history.search.change_at(frame, pose) <= p.bystander_change:
            return
        # A hopeless place may have used the effort up, which must not count against a new one.
        found = self._ask_if_plausible(frame, self.locate(frame, pose), p.plausible_above)
        yield found
        near = found.opinion and found.opinion.near
        if near and near.score > 0 and overlap(near.box, found.box) < p.resize_below:
            yield self.ask(frame, self.pin(frame, near.box))


def _half_reshaped(box: Box, like: Box) -> Box:
    """At the place of `box`, and half way between the two shapes."""
    x, y, w, h = box
    width, height = math.sqrt(w * like[2]), math.sqrt(h * like[3])
    return x + (w - width) / 2, y + (h - height) / 2, width, height
