"""Which files in a folder are the frames of a clip, and in what order."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from tracker.video.picks import AxisPick, Pick, PickNeeded, choose

TIFF_SUFFIXES = frozenset({".tif", ".tiff", ".btf", ".tf8", ".lsm", ".stk"})
VIDEO_SUFFIXES = frozenset(
    {".3gp", ".avi", ".flv", ".gif", ".m2ts", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg"}
    | {".mts", ".ogv", ".ts", ".webm", ".wmv"}
)
IMAGE_SUFFIXES = TIFF_SUFFIXES | frozenset(
    {".avif", ".bmp", ".jp2", ".jpeg", ".jpg", ".pbm", ".pgm", ".png", ".pnm", ".ppm", ".webp"}
)
FRAME_FOLDERS = ("img", "color", "imgs", "img1", "images", "frames")

_WHOLE = re.compile(r"([0-9]+)")
# A point inside a chain, as in a date, is no decimal point.
_DECIMAL = re.compile(
    r"((?<![0-9][.,])(?<![0-9])[0-9]+(?:[.,][0-9]+)?(?:e[-+][0-9]{2})?(?![.,]?[0-9])|[0-9]+)"
)
# What instruments write in front of a number.
_LABELS = {
    "time": "t|tp|time|timepoint|frame|frames|fr|sk",
    "channel": "c|ch|chan|channel|w|wave|wavelength",
    "plane": "z|zs|slice|plane",
    "position": "p|pos|position|s|series|scene|site|xy|m|tile|well|field|fov",
    "camera": "cam|camera|view",
}
_FEW = 4  # an unlabelled last number that goes round in so few values is a channel

Number = int | Decimal


class _Name(NamedTuple):
    """`take2_frame10.png` has the numbers 2 and 10, between the words take, _frame and .png."""

    numbers: tuple[Number, ...]
    words: tuple[str, ...]
    text: str

    @classmethod
    def of(cls, text: str, decimals: bool) -> "_Name":
        stem, dot, suffix = text.casefold().rpartition(".")
        parts = (_DECIMAL if decimals else _WHOLE).split(stem)
        parts[-1] += dot + suffix
        numbers = [int(n) if n.isdigit() else Decimal(n.replace(",", ".")) for n in parts[1::2]]
        return cls(tuple(numbers), tuple(parts[::2]), text)


@dataclass
class Listing:
    """A folder's frames in order, with what was chosen and what the person should be told."""

    paths: list[Path] = field(default_factory=list)
    choices: list[AxisPick] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)


def frames_folder(folder: Path) -> Path:
    """`folder`, or the one inside it where a benchmark sequence keeps its frames."""
    inner = next((folder / name for name in FRAME_FOLDERS if (folder / name).is_dir()), None)
    return inner if inner and len(image_names(inner)) > len(image_names(folder)) else folder


def list_images(folder: Path) -> list[Path]:
    """The folder's frames in numeric order, without hidden files, thumbnails, copies and such."""
    return list_frames(folder).paths


def list_frames(folder: Path, pick: Pick | None = None) -> Listing:
    folder, listing = Path(folder), Listing()
    names = _parsed(sorted(image_names(folder)))
    numbered = [name for name in names if name.numbers]
    if len(numbered) > 1:
        series, others = _one_series(numbered, folder, pick, listing)
        if strays := sorted({name.text for name in names} - {n.text for n in series + others}):
            more = f" and {len(strays) - 1:,} more are" if len(strays) > 1 else " is"
            listing.remarks.append(f"{strays[0]}{more} outside the series, and left out.")
        names = series
    names.sort(key=lambda name: (name.words[0], name.numbers, name.text.casefold()))
    if len(numbered) > 1 and len({(name.words[0], len(name.numbers)) for name in names}) == 1:
        names = _along_time(names, folder.name, pick, listing)
    elif len({name.words[0] for name in names}) > 1:
        listing.remarks.append(f"The images of {folder.name} are read in alphabetical order.")
    listing.paths = [folder / name.text for name in names]
    return listing


def places_in_time(paths: Sequence[Path]) -> list[int] | None:
    """Each image's place in an evenly numbered series, if some are missing from it."""
    rows = [name.numbers for name in _parsed([path.name for path in paths])]
    counters = [column for column in zip(*rows, strict=False) if len(set(column)) > 1]
    if len(counters) != 1:
        return None
    numbers = counters[0]
    steps = [after - before for before, after in pairwise(numbers)]
    usual, times = Counter(steps).most_common(1)[0]
    if usual <= 0 or not len(steps) < 2 * times < 2 * len(steps):
        return None
    if any(step <= 0 or step % usual for step in steps):
        return None
    # A time of day, such as 120059, skips at each minute.
    if all(
        n % 100 + usual == 60 and step % 100 == 40 + usual
        for n, step in zip(numbers, steps, strict=False)
        if step != usual
    ):
        return None
    return [int((number - numbers[0]) // usual) for number in numbers]


def image_names(folder: Path) -> list[str]:
    with os.scandir(folder) as entries:
        return [
            entry.name
            for entry in entries
            if not entry.name.startswith(".")
            and entry.name[entry.name.rfind(".") :].lower() in IMAGE_SUFFIXES
            and not entry.is_dir()
        ]


def _parsed(texts: list[str]) -> list[_Name]:
    names = [_Name.of(text, decimals=True) for text in texts]
    if any(isinstance(number, Decimal) for name in names for number in name.numbers):
        # Where there are both take1.1 and take1.10, the point parts two counters.
        wholes = [_Name.of(text, decimals=False) for text in texts]
        if len({name[:2] for name in names}) < len({name[:2] for name in wholes}):
            names = wholes
    if not any("-" in text for text in texts):
        return names
    # A dash is a minus sign after another mark, or where the rest of the series lacks it.
    starts = {name.words[0] for name in names}
    return [_signed(name, starts) for name in names]


def _signed(name: _Name, starts: set[str]) -> _Name:
    numbers, words = list(name.numbers), list(name.words)
    for at, word in enumerate(name.words[:-1]):
        if word.endswith(("_-", "=-")) or (at == 0 and word[-1:] == "-" and word[:-1] in starts):
            numbers[at], words[at] = -numbers[at], word[:-1]
    return _Name(tuple(numbers), tuple(words), name.text)


def _one_series(
    names: list[_Name], folder: Path, pick: Pick | None, listing: Listing
) -> tuple[list[_Name], list[_Name]]:
    """The names of the chosen series, and those of the others that could be chosen."""
    if len({name.words[0] for name in names}) == len(names):
        return names, []
    forms: dict[tuple[str, ...], list[_Name]] = defaultdict(list)
    for name in names:
        forms[name.words].append(name)
    starts = Counter(name.words[0] for name in names)
    usual, *rest = sorted(
        forms, key=lambda form: (-starts[form[0]], -len(forms[form]), len("".join(form)), form)
    )
    taken = {name.numbers for name in forms[usual]}

    def fills_a_place(name: _Name) -> bool:
        """A lone `frame8.jpg` does; `frame7 (copy).png` and `frame7_mask.png` repeat a number."""
        return name.words[0] == usual[0] and name.numbers[: len(usual) - 1] not in taken

    enough = max(len(forms[usual]) / 4, min(len(forms[usual]), 3), 2)
    counted = {numbers[-1] for numbers in taken}
    series = {"#".join(usual): (main := forms[usual].copy())}
    for form in rest:
        again = [n for n in forms[form] if n.numbers[-1] in counted or not fills_a_place(n)]
        if len(again) >= enough:
            series["#".join(form)] = forms[form]
        else:
            main += filter(fills_a_place, forms[form])
    if len(series) == 1:
        return main, []
    choice = choose("series", series, pick, folder.name)
    if "series" not in (pick or ()) and len({each[0].words[0] for each in series.values()}) > 1:
        raise PickNeeded(
            f"The folder {folder} holds two series of images or more ({choice.listing}); choose "
            f"one with --pick series={choice.chosen}, or give each a folder of its own.",
            choice,
        )
    listing.choices.append(choice)
    return series.pop(choice.chosen), [name for each in series.values() for name in each]


def _along_time(names: list[_Name], title: str, pick: Pick | None, listing: Listing) -> list[_Name]:
    """Where several numbers change, one channel or plane of the sorted names, in order of time."""
    columns = [sorted(set(each)) for each in zip(*(name.numbers for name in names), strict=True)]
    labels = {at: _label(names[0].words[at]) for at, each in enumerate(columns) if len(each) > 1}
    timed = [at for at, label in labels.items() if label == "time"]
    if len(timed) == 1 and len(columns[timed[0]]) == len(names):
        return sorted(names, key=lambda name: name.numbers[timed[0]])
    if len(labels) == 2:
        outer, inner = (columns[at] for at in labels)
        few = inner[-1] - inner[0] + 1 == len(inner) <= min(_FEW, len(outer) - 1)
        if few and not any(labels.values()) and len(names) > (len(outer) - 1) * len(inner):
            labels[max(labels)] = "channel"
    axes = {at: label for at, label in labels.items() if label not in (None, "time")}
    if len(axes) == len(labels) > 0:  # with no other counter, the longest is the time
        time = max(axes, key=lambda at: (axes[at] != "channel", len(columns[at])))
        label = axes.pop(time)
        if axes or label == "channel":
            listing.remarks.append(f"{title} has no time axis, so its {label}s are read as frames.")
    for at, label in axes.items():
        values = sorted({name.numbers[at] for name in names})
        if 1 < len(values) < len(names):
            repeats = sum(each.axis.startswith(str(label)) for each in listing.choices)
            choice = choose(f"{label}{repeats + 1 if repeats else ''}", values, pick, title)
            listing.choices.append(choice)
            names = [name for name in names if name.numbers[at] == values[choice.place]]
    counters = [at for at in labels if at not in axes]
    if len(counters) > 1 and not all(
        _rises([name.numbers[at] for name in names]) for at in counters[-1:]
    ):
        listing.remarks.append(
            f"Several numbers change in the names of {title}; they are sorted from the left, "
            f"{names[0].text} first and {names[-1].text} last."
        )
    return names


def _rises(numbers: list[Number]) -> bool:
    return all(before < after for before, after in pairwise(numbers))


def _label(word: str) -> str | None:
    ending = re.search(r"([a-z]*)[-_ =.]*$", word)
    letters = ending[1] if ending else ""
    return next((axis for axis, forms in _LABELS.items() if re.fullmatch(forms, letters)), None)
