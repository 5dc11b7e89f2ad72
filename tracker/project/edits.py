"""What a person has changed in a project that `sparsetrack track` wrote.

Such a project holds the document as the command made it, beside the present one. So whose work a
file holds is told from the file alone, however often a run has failed or been interrupted.
"""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from typing import Any, Self

from tracker.project.document import Document
from tracker.project.storage import ProjectFile


@dataclass(frozen=True)
class Edits:
    """The person's values, by the names of fields. Empty if the file is all the command's own."""

    made: Document  # what they began from
    document: Mapping[str, Any]
    choices: Mapping[str, Any]

    @classmethod
    def of(cls, file: ProjectFile | None) -> Self:
        if file is None or _has_stamp(file):
            return cls(Document(), {}, {})
        theirs, origin = file.record.document, file.record.origin
        made = origin.document if origin else Document()
        # Renaming or removing a target also changes the choices that name it.
        names = {target.corrections[0]: target.name for target in theirs.targets}
        gone = (target for target in made.targets if not theirs.target(target.name))
        renamed = made.choices.renamed({t.name: names.get(t.corrections[0]) for t in gone})
        document = _differences(*(replace(d, trackers=d.trackers[:1]) for d in (made, theirs)))
        document.pop("choices", None)
        if origin and "targets" in document:
            document["targets"] = tuple(
                replace(each, end=None) if each.end == origin.end else each
                for each in theirs.targets
            )
        return cls(made, document, _differences(renamed, theirs.choices))

    def __bool__(self) -> bool:
        return bool(self.document or self.choices)

    def over(self, document: Document) -> Document:
        edited = replace(document, **self.document).with_choices(**self.choices)
        names = (target.name for target in edited.targets)
        return replace(edited, choices=edited.choices.for_targets(names))

    def over_unchanged(self, document: Document) -> Document:
        """Only over what is still as it was made: an option that is merely repeated gives way.

        Of a target, that goes only for its class. --blur must never give way.
        """
        changed = {"targets", *_differences(self.made, document)}
        kept = {name: value for name, value in self.document.items() if name not in changed}
        chosen = _differences(self.made.choices, document.choices)
        choices = {name: value for name, value in self.choices.items() if name not in chosen}
        labels = {each.name: each.label for each in self.document.get("targets", ())}
        made = {each.name: each.label for each in self.made.targets if each.name in labels}
        targets = tuple(
            replace(each, label=labels[each.name])
            if made.get(each.name, "") == each.label
            else each
            for each in document.targets
        )
        return replace(document, targets=targets, **kept).with_choices(**choices)


def _differences(before: Any, after: Any) -> dict[str, Any]:
    values = {each.name: getattr(after, each.name) for each in fields(after)}
    return {name: value for name, value in values.items() if value != getattr(before, name)}


def _has_stamp(file: ProjectFile) -> bool:
    """Batches that wrote version 2 kept each project's digest in a file beside it."""
    with suppress(OSError, ValueError, LookupError, TypeError):
        stamp = json.loads(file.path.with_name(f".{file.path.stem}.json").read_bytes())
        return bool(stamp["digest"] == file.digest)
    return False
