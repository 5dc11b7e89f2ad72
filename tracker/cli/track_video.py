"""`sparsetrack track`: the options that edit the exported video. This imports nothing heavy."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Annotated, Self

from tracker.cli.options import option
from tracker.errors import InputError

if TYPE_CHECKING:
    from tracker.project.project import Project

EVERY_TARGET = "all"
NAMES_LISTED = 10

Blur = Annotated[
    list[str] | None,
    option(
        "--blur",
        shown="TARGET|all",
        help="With --video, hide this target beyond recognition, and draw no boxes. Repeats.",
    ),
]
Follow = Annotated[
    list[str] | None,
    option(
        "--follow",
        shown="TARGET|all",
        help="With --video, crop to keep this target in the middle, and draw no boxes. Repeats.",
    ),
]
Crop = Annotated[
    str | None,
    option(
        shown="WxH", help="The size of --follow's crop, in pixels. Default: to suit the target."
    ),
]


@dataclass(frozen=True)
class VideoOptions:
    """They add to what a project has chosen, so that no option can take a blur away."""

    blur: tuple[str, ...] = ()
    follow: tuple[str, ...] = ()
    crop: tuple[int, int] | None = None

    @classmethod
    def parse(cls, blur: Blur, follow: Follow, crop: Crop, has_video: bool) -> Self:
        from tracker.project.exports.cropping import parse_crop

        for name, value in (("--blur", blur), ("--follow", follow), ("--crop", crop)):
            if value is not None and not has_video:
                raise InputError(f"{name} needs --video.")
        return cls(
            tuple(blur or ()), tuple(follow or ()), None if crop is None else parse_crop(crop)
        )

    def apply(self, project: "Project") -> None:
        document = project.document
        names = [target.name for target in document.targets]
        blur, follow = _named("--blur", self.blur, names), _named("--follow", self.follow, names)
        targets = tuple(
            replace(
                each,
                blurred=each.blurred or each.name in blur,
                followed=each.name in follow if follow else each.followed,
            )
            for each in document.targets
        )
        if self.crop and not any(target.followed for target in targets):
            raise InputError("--crop needs --follow, to say which target the crop keeps in view.")
        project.amend(replace(document, targets=targets, crop=self.crop or document.crop))


def _named(option_name: str, texts: tuple[str, ...], names: list[str]) -> set[str]:
    chosen = {text.strip() for text in texts}
    if unknown := chosen - {*names, EVERY_TARGET}:
        listed = ", ".join(map(repr, names[:NAMES_LISTED])) + ", …" * (len(names) > NAMES_LISTED)
        raise InputError(f"{option_name} names {min(unknown)!r}, but the targets are {listed}.")
    return set(names) if chosen - set(names) else chosen
