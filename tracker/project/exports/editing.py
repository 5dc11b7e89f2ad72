"""What a project asks to be done to its exported video: targets to blur, and targets to follow."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np
from numpy.typing import NDArray

from tracker.estimate import Swap
from tracker.project.document.document import Document
from tracker.project.exports.blurring import BlurTrack, blur_track
from tracker.project.exports.cropping import CropTrack, Size, check_crop, crop_track
from tracker.track import Track
from tracker.video.effects import blurred, cropped

Image = NDArray[np.uint8]


@dataclass(frozen=True, eq=False)
class VideoEdit:
    blurs: Mapping[str, BlurTrack] = field(default_factory=dict)  # by target
    crop: CropTrack | None = None

    @classmethod
    def of(
        cls,
        document: Document,
        tracks: Mapping[str, Track],
        picture: Size,
        swaps: Sequence[Swap] = (),
    ) -> Self:
        """`tracks` are the main tracker's, by target."""
        targets = document.targets
        hidden, blurs = {each.name: each for each in targets if each.blurred}, {}
        for name, target in hidden.items():
            risky = (s.frame for s in swaps if hidden.keys() & {s.first, s.second} == {name})
            blurs[name] = blur_track(target, tracks[name], risky)
        followed = [tracks[each.name] for each in targets if each.followed]
        return cls(blurs, crop_track(followed, picture, document.crop))

    def blurred(self, image: Image, frame: int) -> Image:
        blurs = [blur for each in self.blurs.values() if (blur := each.at(frame))]
        return blurred(image, blurs) if blurs else image

    def cropped(self, image: Image, frame: int) -> Image:
        return cropped(image, self.crop.at(frame)) if self.crop else image

    def stretches_to_check(self, span: range) -> Iterator[tuple[str, range]]:
        """Where on these frames a blurred target may show: it is in doubt, or is not tracked."""
        for name, blur in self.blurs.items():
            first, last = blur.frames[[0, -1]] if len(blur.frames) else (span.stop, span.stop)
            stretches = range(span.start, first), *blur.doubtful(), range(last + 1, span.stop)
            yield from ((name, stretch) for stretch in stretches if stretch)


def is_edited(document: Document) -> bool:
    """Such a video is meant for an audience, so it has no boxes."""
    return any(target.blurred or target.followed for target in document.targets)


def check_edit(document: Document, picture: Size) -> None:
    if document.crop and any(target.followed for target in document.targets):
        check_crop(document.crop, picture)
