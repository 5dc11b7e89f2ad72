"""Fonts for people's own text, such as targets' names, in any script that this machine can draw."""

from functools import cache
from pathlib import Path


@cache
def default_font() -> str:
    """It comes with matplotlib, and has the Latin, Greek and Cyrillic alphabets among others."""
    from matplotlib import get_data_path

    return str(Path(get_data_path(), "fonts", "ttf", "DejaVuSans.ttf"))


@cache
def font_for(character: str) -> str | None:
    """The file of a font that has this character: the default, or else an installed one."""
    if _has(default_font(), character):
        return default_font()
    return next((path for path in _installed() if _has(path, character)), None)


@cache
def _installed() -> list[str]:
    """With plain faces first. The system is asked, as matplotlib's own list may be out of date."""
    from matplotlib.font_manager import findSystemFonts

    def rank(path: str) -> tuple[int, bool, str]:
        name = Path(path).stem.lower()
        styles = ("bold", "italic", "oblique", "light", "thin", "black", "serif", "mono")
        return sum(style in name for style in styles), "sans" not in name, name

    # A "last resort" font claims every character, and draws them all as boxes.
    return sorted((p for p in findSystemFonts() if "lastresort" not in p.lower()), key=rank)


def _has(path: str, character: str) -> bool:
    from matplotlib.font_manager import get_font

    try:
        font = get_font(path)
    except (OSError, RuntimeError):  # damaged, or of bitmaps that cannot be scaled
        return False
    return bool(font.scalable and font.get_char_index(ord(character)))
