"""Runs that are tracked together, so that each one's rows depend on all the others.

An edit makes a new company. It takes over the rows from before the first frame that the edit
touches, and goes on from the last copy of its trackers that was made before that frame.
"""

import copy
from collections.abc import Iterable, Iterator, Mapping
from typing import Self

from tracker.pipeline import Pursuit
from tracker.project.runs.run import NO_END, Recipe, Run
from tracker.project.runs.spans import Leg

Plan = Mapping[Recipe, int]  # where each run stops; all go the same way
Checkpoint = dict[Recipe, Pursuit]  # by `Run.start`, after some frame

CHECKPOINT_EVERY = 64  # frames; older ones are thinned out
MOST_CHECKPOINTS, KEPT_TRACKERS = 12, 200  # the second is over all of them


def plans_of(legs: Iterable[Iterable[Leg]]) -> Iterator[Plan]:
    """From each target's legs: all those that go forwards, and those that go back side by side.

    Other backward runs stay alone, or each frame of tracking backwards would start them over.
    """
    plans: dict[object, dict[Recipe, int]] = {}
    owners: dict[object, set[int]] = {}
    for owner, own in enumerate(legs):
        for recipe, _, _, until in own:
            key = None if recipe.direction > 0 else (recipe.frame, until)
            plan = plans.setdefault(key, {})
            plan[recipe] = max(plan.get(recipe, until), until)
            owners.setdefault(key, set()).add(owner)
    return (plan for key, plan in plans.items() if len(owners[key]) > 1 and len(plan) > 1)


def first_difference(plan: Plan, other: Plan) -> int:
    """The first frame on which the two may give different rows, times the way that they go."""
    frames = [recipe.frame * recipe.direction for recipe in plan.keys() ^ other.keys()]
    for recipe in plan.keys() & other.keys():
        if plan[recipe] != other[recipe]:
            frames.append(min(end[recipe] * recipe.direction for end in (plan, other)) + 1)
    return min(frames, default=NO_END)


class Company:
    """One thread feeds it the runs that are `due`, and then calls `stepped`."""

    def __init__(
        self, plan: Plan, runs: Mapping[Recipe, Run], checkpoints: dict[int, Checkpoint]
    ) -> None:
        self.plan, self.runs, self._checkpoints = plan, runs, checkpoints
        self.digest = hash(frozenset(plan.items()))
        self._direction = next(iter(plan)).direction
        self._going: list[Run] | None = None
        self._since_checkpoint = 0
        for run in runs.values():
            run.company, run.together, run.until = self, True, plan[run.recipe]

    @classmethod
    def after(cls, plan: Plan, earlier: Mapping[Recipe, Run], before: int) -> Self:
        """With the `earlier` runs' rows from `before` what `first_difference` gives."""
        runs = {
            recipe: earlier[recipe].part(before - recipe.frame * recipe.direction)
            if recipe in earlier
            else Run(recipe)
            for recipe in plan
        }
        return cls(plan, runs, {})

    def borrow_checkpoints(self, other: Self) -> None:
        before = first_difference(self.plan, other.plan)
        self._checkpoints = {at: kept for at, kept in other._checkpoints.items() if at < before}

    def again_from(self, frame: int) -> Self:
        """A copy that will go through `frame` once more."""
        again = self.after(self.plan, self.runs, frame * self._direction)
        again.borrow_checkpoints(self)
        return again

    @property
    def next_frame(self) -> int:
        way = self._direction
        return way * min((way * run.next_frame for run in self._resumed()), default=NO_END)

    def due(self) -> list[Run]:
        frame = self.next_frame
        return [run for run in self._resumed() if run.next_frame == frame]

    def stepped(self, frame: int) -> None:
        going = self._resumed()
        self._going = [run for run in going if self._goes_on_to(run, run.next_frame)]
        for run in set(going).difference(self._going):
            run.rest()
        self._since_checkpoint += 1
        begun = [run for run in self._going if run.start.offset_of(frame) >= 0]
        in_step = all(
            run.pursuit and run.start.offset_of(run.next_frame) > run.start.offset_of(frame)
            for run in begun
        )
        if (
            self._since_checkpoint >= CHECKPOINT_EVERY
            and in_step
            and 0 < len(begun) <= KEPT_TRACKERS
        ):
            self._keep(
                frame * self._direction, {run.start: run.pursuit for run in begun if run.pursuit}
            )

    def _goes_on_to(self, run: Run, frame: int) -> bool:
        return run.error is None and (self.plan[run.recipe] - frame) * self._direction >= 0

    def _keep(self, now: int, checkpoint: Checkpoint) -> None:
        """Of those that are too many, drop the one that leaves the least gap for its age."""
        self._since_checkpoint = 0
        kept = {**self._checkpoints, now: copy.deepcopy(checkpoint)}
        room = min(KEPT_TRACKERS // len(checkpoint), MOST_CHECKPOINTS)
        while len(frames := sorted(kept)) > room:
            start = min(recipe.frame * self._direction for recipe in self.plan)
            around = zip([start, *frames], frames, frames[1:], strict=False)
            del kept[min(around, key=lambda n: (n[2] - n[0]) / (abs(now - n[1]) + 1))[1]]
        self._checkpoints = kept

    def _resumed(self) -> list[Run]:
        """The runs that have not finished, from the latest checkpoint that leaves no row out."""
        if self._going is None:
            way, self._going = self._direction, list(self.runs.values())
            owed = (run.recipe.frame + way * run.done for run in self._going)
            missing = [
                way * n
                for run, n in zip(self._going, owed, strict=True)
                if self._goes_on_to(run, n)
            ]
            for at in sorted(self._checkpoints, reverse=True):
                if at < min(missing, default=NO_END) and self._restore(at * way):
                    break
        return self._going

    def _restore(self, frame: int) -> bool:
        checkpoint, runs = self._checkpoints[frame * self._direction], self.runs.values()
        waiting = [run for run in runs if run.start.offset_of(frame) < 0]
        begun = [
            run
            for run in runs
            if run.start.offset_of(frame) >= 0 and self._goes_on_to(run, run.recipe.after(frame))
        ]
        if any(run.start not in checkpoint for run in begun):
            return False
        for run in begun:
            run.pursuit, run.next_frame = (
                copy.deepcopy(checkpoint[run.start]),
                run.recipe.after(frame),
            )
        self._going = begun + waiting
        return True
