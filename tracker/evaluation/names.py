"""Names that can stand side by side as files."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator


def distinct_names(names: Iterable[str]) -> Iterator[str]:
    """Later namesakes become `name~2` and so on. Case is ignored, as some file systems do."""
    taken: set[str] = set()
    copies: Counter[str] = Counter()
    for wanted in names:
        name = wanted
        while name.casefold() in taken:
            copies[wanted] += 1
            name = f"{wanted}~{copies[wanted] + 1}"
        taken.add(name.casefold())
        yield name


def as_file_name(name: str) -> str:
    """Of the same length, without what Windows forbids or a dot that would hide the file."""
    return re.sub(r'[<>:"/\\|?*]|^\.|\.$', "_", name)
