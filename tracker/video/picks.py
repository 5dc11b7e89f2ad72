"""Choosing one clip in a source that holds several: channels, planes, positions, streams."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from tracker.errors import InputError

Pick = Mapping[str, str | int]  # such as {"channel": 1}
_LISTED = 6


@dataclass(frozen=True)
class AxisPick:
    axis: str
    values: tuple[str, ...]
    chosen: str

    @property
    def listing(self) -> str:
        values = self.values
        return ", ".join(values if len(values) <= _LISTED else (*values[:3], "…", values[-1]))

    @property
    def place(self) -> int:
        return self.values.index(self.chosen)


class PickNeeded(InputError):
    """No part of the source is the obvious one to read."""

    def __init__(self, message: str, choice: AxisPick) -> None:
        super().__init__(message)
        self.choice = choice


def choose(axis: str, values: Iterable[object], pick: Pick | None, name: str) -> AxisPick:
    """The value that `pick` gives in full or by a telling part, or else the first."""
    texts = tuple(map(str, values))
    wanted = str((pick or {}).get(axis, texts[0])).casefold()
    number = str(int(wanted)) if wanted.isdecimal() else wanted
    found = [text for text in texts if text.casefold() == number]
    found = found or [text for text in texts if wanted in text.casefold() and not text.isdecimal()]
    if len(found) != 1:
        listing = AxisPick(axis, texts, texts[0]).listing
        raise InputError(f"{name} has no single {axis} {wanted!r}; choose from {listing}.")
    return AxisPick(axis, texts, found[0])


def check_pick(pick: Pick | None, choices: Sequence[AxisPick], name: str) -> None:
    axes = [choice.axis for choice in choices]
    if unknown := [axis for axis in pick or () if axis not in axes]:
        offer = f"; it has {', '.join(axes)}" if axes else ""
        raise InputError(f"{name} has no choice of {unknown[0]}{offer}.")


def describe_defaults(choices: Sequence[AxisPick], pick: Pick | None, name: str) -> list[str]:
    """A sentence on what was chosen for the person, if anything was."""
    left = [choice for choice in choices if choice.axis not in (pick or ())]
    if not left:
        return []
    read = " and ".join(f"{each.axis} {each.chosen} (of {each.listing})" for each in left)
    example = f"{left[0].axis}={left[0].values[1]}"
    return [
        f"Only {read} of {name} is read; choose another with --pick {example}, or in the File menu."
    ]
