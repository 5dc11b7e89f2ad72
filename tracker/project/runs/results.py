"""A project's runs: those that its document needs, and spare ones for undo."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from tracker.project.document import Document
from tracker.project.runs.company import Company, Plan, first_difference, plans_of
from tracker.project.runs.run import NO_END, Recipe, Run
from tracker.project.runs.spans import Span, legs_of, spans_of
from tracker.tracking.choices import ChoiceSettings
from tracker.tracking.registry import settings_class
from tracker.tracking.settings import SparseSettings

# Runs that are out of use are kept within these bounds. A dropped one is tracked again.
SPARE_RUNS, SPARE_COMPANIES, SPARE_ROWS = 200, 20, 2_000_000

Spans = dict[str, dict[str, list[Span]]]  # by tracker, then by target


class Results:
    def __init__(self, saved: Iterable[Run] = ()) -> None:
        self._latest = {run.recipe: run for run in saved}  # those of the last document
        self._alone = {r: run for r, run in self._latest.items() if not run.together}
        self._companies: list[Company] = []
        self._spare: list[Company] = []  # with no trackers

    def spans_for(self, document: Document, live: bool) -> Spans:
        """A camera's frames cannot be gone through again, so there no run depends on another."""
        companies = [
            self._company_for(plan)
            for tracker in document.trackers
            if document.targets[1:] and _can_be_grouped(document, tracker) and not live
            for plan in plans_of(legs_of(document, target, tracker) for target in document.targets)
        ]
        together = {recipe: run for each in companies for recipe, run in each.runs.items()}
        alone: dict[Recipe, Run] = {}

        def run_for(recipe: Recipe) -> Run:
            if run := together.get(recipe) or alone.get(recipe):
                return run
            return alone.setdefault(recipe, self._run_for(recipe))

        spans = {
            tracker: {t.name: spans_of(document, t, tracker, run_for) for t in document.targets}
            for tracker in document.trackers
        }
        for span in (span for each in spans.values() for own in each.values() for span in own):
            if not span.run.company:
                span.run.until = span.until
                span.run.together = live and _can_be_grouped(document, span.run.recipe.tracker)
        self._keep(alone, companies)
        self._latest = alone | together
        return spans

    def _run_for(self, recipe: Recipe) -> Run:
        if run := self._alone.get(recipe):
            return run
        return self._latest[recipe].part(0) if recipe in self._latest else Run(recipe)

    def _company_for(self, plan: Plan) -> Company:
        if same := next((each for each in self._companies if each.plan == plan), None):
            return same
        kind = next(iter(plan))
        if spare := next((each for each in self._spare if each.plan == plan), None):
            company = Company.after(plan, spare.runs, NO_END)
        else:
            earlier = {
                r: run for r, run in self._latest.items() if _go_together(r, run, kind, plan)
            }
            before = first_difference(plan, {recipe: run.until for recipe, run in earlier.items()})
            company = Company.after(plan, self._latest, before)
        if last := next((each for each in self._companies if each.plan.keys() & plan.keys()), None):
            company.borrow_checkpoints(last)
        return company

    def _keep(self, alone: dict[Recipe, Run], companies: list[Company]) -> None:
        runs = [run for recipe, run in self._alone.items() if recipe not in alone][:SPARE_RUNS]
        fits = np.cumsum([run.done for run in runs]) <= SPARE_ROWS
        self._alone = alone | {run.recipe: run for run in runs[: fits.sum()]}
        retired = (each for each in self._companies if each not in companies)
        spare = [Company.after(each.plan, each.runs, NO_END) for each in retired]
        spare += [old for old in self._spare if all(old.plan != each.plan for each in companies)]
        rows = np.cumsum([sum(run.done for run in each.runs.values()) for each in spare])
        self._companies, self._spare = (
            companies,
            spare[: min((rows <= SPARE_ROWS).sum(), SPARE_COMPANIES)],
        )


def _can_be_grouped(document: Document, tracker: str) -> bool:
    settings = document.settings_of(tracker)
    if isinstance(settings, ChoiceSettings):
        return settings.choice.is_ours and settings_class(settings.choice.name) is SparseSettings
    return isinstance(settings, SparseSettings)


def _go_together(recipe: Recipe, run: Run, kind: Recipe, plan: Plan) -> bool:
    """Whether `run` was tracked in the place of the company that `plan` describes."""
    if replace(recipe, frame=kind.frame, box=kind.box) != kind:
        return False
    return kind.direction > 0 or (
        run.together and (recipe.frame, run.until) == (kind.frame, plan[kind])
    )
