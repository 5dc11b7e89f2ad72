"""`sparsetrack track`: the options for labelling a data set. This imports nothing heavy."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from tracker.cli.options import option
from tracker.errors import InputError
from tracker.estimate import State

if TYPE_CHECKING:
    from tracker.project.project import Project

Keys = Annotated[
    Path | None,
    option(
        shown="FILE",
        help="In place of --box, the targets of a CVAT or MOT file, with its key boxes as "
        "corrections. Add --refine to track between them from both ends.",
    ),
]
Labels = Annotated[
    list[str] | None,
    option("--label", shown="TARGET=CLASS", help="A target's class; CLASS alone is everyone's."),
]
Yolo = Annotated[
    Path | None, option(shown="FOLDER", help="Also write pictures and labels to train YOLO on.")
]
Coco = Annotated[
    Path | None, option(shown="FILE.json", help="Also write a COCO data set, with its pictures.")
]
Every = Annotated[
    int | None, option(shown="N", help="Put every Nth tracked frame in a data set. Default: 1.")
]
Validation = Annotated[
    float | None,
    option(shown="SHARE", help="How much of a data set's end is held out. Default: 0.2."),
]
Include = Annotated[
    str | None,
    option(shown="occluded,lost", help="Put the boxes of these states in a data set too."),
]


@dataclass(frozen=True)
class LabelOptions:
    """As typed. Whatever was not given is None or empty."""

    labels: Sequence[str] | None = None
    every: int | None = None
    validation: float | None = None
    include: str | None = None

    def check(self, exports_dataset: bool) -> None:
        """Refuse what is wrong for any clip."""
        from tracker.project.document import DatasetOptions

        if self._dataset_changes() and not exports_dataset:
            raise InputError("--every, --validation and --include need --yolo or --coco.")
        DatasetOptions(**self._dataset_changes())

    def apply(self, project: "Project") -> None:
        document = project.document
        labels = _by_target(self.labels or (), [target.name for target in document.targets])
        targets = (replace(t, label=labels.get(t.name, t.label)) for t in document.targets)
        dataset = replace(document.dataset, **self._dataset_changes())
        project.amend(replace(document, targets=tuple(targets), dataset=dataset))

    def _dataset_changes(self) -> dict[str, Any]:
        include = None if self.include is None else _states(self.include)
        given = {"every": self.every, "validation": self.validation, "include": include}
        return {key: value for key, value in given.items() if value is not None}


def _by_target(texts: Sequence[str], names: list[str]) -> dict[str, str]:
    """A class for one target comes before one for all. Names and classes may hold `=` too."""
    shared, own = {}, {}
    for text in texts:
        splits = [(text[:at].strip(), text[at + 1 :]) for at, c in enumerate(text) if c == "="]
        if known := [(name, label) for name, label in splits if name in names]:
            own[known[-1][0]] = known[-1][1].strip()
        elif splits:
            raise InputError(f"There is no target {splits[0][0]!r} among {', '.join(names[:20])}.")
        else:
            shared = dict.fromkeys(names, text.strip())
    return shared | own


def _states(text: str) -> tuple[State, ...]:
    words, states = {word.strip() for word in text.split(",")}, (State.OCCLUDED, State.LOST)
    if not words <= set(states):
        raise InputError(f"--include takes occluded, lost or occluded,lost, not {text!r}.")
    return tuple(state for state in states if state in words)
