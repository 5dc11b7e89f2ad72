"""What can be measured of a set of targets. It needs no tracks."""

from collections.abc import Iterable

from tracker.errors import InputError
from tracker.project.measures.choices import MEAN, Choices, Plot, Subject, subject_name
from tracker.project.measures.expressions import FUNCTIONS, parse
from tracker.project.measures.quantities import (
    OF_MASS,
    OF_ONE,
    OF_THREE,
    OF_TWO,
    POSITION,
    RESERVED,
    TIME,
    Quantities,
    Quantity,
    of_zone,
    total_of,
    with_formulas,
)

_MOST_NAMED = 20


class Catalogue:
    def __init__(self, targets: Iterable[str], choices: Choices) -> None:
        self.targets = dict.fromkeys(targets).keys()
        self.choices = choices.for_targets(self.targets)
        self._kinds: dict[tuple[int, bool], Quantities] = {}

    @property
    def subjects(self) -> list[Subject]:
        """The targets, the links, the total of two or more masses, and any mean across targets."""
        total: list[Subject] = [()] if len(self.choices.masses_kg) > 1 else []
        mean = [MEAN] if self.choices.means and len(self.targets) > 1 else []
        return [*((name,) for name in self.targets), *self.choices.links, *total, *mean]

    def quantities(self, *subject: str) -> Quantities:
        """What can be measured of this subject, by key. Subjects of one kind share the result."""
        masses = self.choices.masses_kg
        has_mass = bool(masses) if subject in ((), MEAN) else subject[0] in masses
        return self._of_kind(len(subject), has_mass)

    def quantity(self, key: str, subject: Subject) -> Quantity:
        if subject != MEAN and (unknown := [name for name in subject if name not in self.targets]):
            raise InputError(f"There is no target {min(unknown)!r} among {_some(self.targets)}.")
        if key not in (offered := self.quantities(*subject)):
            raise InputError(
                f"{subject_name(subject)} has no quantity {key!r}; "
                f"it has {', '.join(offered) or 'none'}."
            )
        return offered[key]

    def having(self, *keys: str) -> tuple[Subject, ...]:
        """The subjects that have all these quantities. The total's position is only on request."""
        found = (each for each in self.subjects if self.quantities(*each).keys() >= set(keys))
        return tuple(s for s in found if s or any(self.quantities()[key].has_mass for key in keys))

    def subjects_of(self, plot: Plot) -> tuple[Subject, ...]:
        """Those that it shows. If there are none, the error says what there is to plot."""
        keys = ("x", "y") if plot.is_msd else (plot.quantity, plot.against)
        subjects = self.having(*keys) if plot.subjects is None else plot.subjects
        for subject in subjects:
            for key in keys:
                self.quantity(key, subject)
        if not subjects:
            raise InputError(
                f"Nothing here has {plot.quantity!r} against {plot.against!r}. "
                f"The quantities are {', '.join(self._keys()) or 'none, without a target'}."
            )
        return subjects

    def check_formulas(self) -> None:
        """Refuse a formula that nothing here has the quantities for."""
        known = {*self._keys(), "t"} - self.choices.formulas.keys()
        known |= {"m", *OF_MASS} if self.choices.masses_kg else set()
        known |= {"g"} if self.choices.scale else set()
        for key, text in self.choices.formulas.items():
            if key in RESERVED or key in FUNCTIONS:
                raise InputError(f"The name {key!r} is taken; give the quantity another.")
            missing = [name for name in parse(text).names if name not in known]
            if {"m", *OF_MASS} & set(missing):
                raise InputError(f"The formula for {key} needs a mass; give a target one first.")
            if "g" in missing:
                raise InputError(f"The formula for {key} has g, in m/s², so it needs a scale.")
            if missing:
                raise InputError(
                    f"The formula for {key} names {missing[0]!r}, "
                    f"which is none of {', '.join(sorted(known | {'m', 'g', 'pi'}))}."
                )
            if key not in self._keys():
                raise InputError(f"No one target or link has all that {key}'s formula names.")
            known.add(key)

    def _keys(self) -> Iterable[str]:
        return dict.fromkeys(key for each in self.subjects for key in self.quantities(*each))

    def _of_kind(self, members: int, has_mass: bool) -> Quantities:
        if (members, has_mass) not in self._kinds:
            self._kinds[members, has_mass] = self._listed(members, has_mass)
        return self._kinds[members, has_mass]

    def _listed(self, members: int, has_mass: bool) -> Quantities:
        formulas = {k: v for k, v in self.choices.formulas.items() if k not in RESERVED}
        if not members:
            if not has_mass:
                return {}
            own, each = POSITION | OF_MASS, self._of_kind(1, True)
            summed = (key for key in formulas if key in each and each[key].has_mass)
            return TIME | own | {key: total_of(each[key]) for key in summed}
        if members > 3:
            return {}
        own = TIME | (OF_ONE, OF_TWO, OF_THREE)[members - 1]
        if members == 1:
            own |= OF_MASS if has_mass else {}
            for zone in self.choices.zones:
                own |= of_zone(zone)
        return with_formulas(own, formulas, bool(self.choices.scale))


def _some(names: Iterable[str]) -> str:
    names = list(names)
    return ", ".join(names[:_MOST_NAMED] + ["…"] * (len(names) > _MOST_NAMED))
