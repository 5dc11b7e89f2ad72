"""Pack frames of short public videos, for the changes that real motion brings.

python -m training.networks.collect_videos STILLS DATA PACKS

JHMDB's clips have no boxes, so theirs are model-labelled. DETR finds things on the first and the
last frame, `sparse` follows them both ways, and frames are kept where the two ways agree.
"""

import argparse
import itertools
from collections.abc import Iterator
from pathlib import Path

import matio
import numpy as np
import torch
from numpy.typing import NDArray
from transformers import DetrForObjectDetection

import tracker
from tracker.boxes import overlaps
from tracker.video import open_source
from training.clips import find_clips
from training.learning import as_photographs
from training.networks.packs import Bytes, Entry, filmed, packed

FRAMES_PER_TRACK = 6
LEAST_SCORE, LEAST_AGREEMENT = 0.95, 0.7
LARGEST = 0.35  # of the picture's area; round a larger thing, a view is mostly outside it
SAME_SCENE = 4  # videos whose numbers are this near may show one scene


def frames_of(video: Path, most: int) -> list[Bytes]:
    with open_source(video) as source:
        return [frame.image for frame in itertools.islice(source.frames(0), most)]


def spread(frames: NDArray) -> NDArray:
    return frames[np.unique(np.linspace(0, len(frames) - 1, FRAMES_PER_TRACK).astype(int))]


@torch.inference_mode()
def detected(detector: DetrForObjectDetection, picture: Bytes) -> NDArray:
    found = detector(as_photographs(picture[None]))
    boxes = found.pred_boxes[0, found.logits[0].softmax(-1)[:, :-1].amax(-1) > LEAST_SCORE].numpy()
    boxes = boxes[boxes[:, 2] * boxes[:, 3] < LARGEST].astype(float)
    boxes[:, :2] -= boxes[:, 2:] / 2
    boxes *= np.tile(picture.shape[1::-1], 2)
    return boxes[boxes[:, 2:].min(axis=1) > 10]


def followed(pictures: list[Bytes], box: NDArray) -> NDArray:
    model = tracker.create()
    model.init(pictures[0], box)
    return np.array([box, *(model.update(picture).box for picture in pictures[1:])])


def agreed(detector: DetrForObjectDetection, video: Path) -> Iterator[list[tuple[Bytes, NDArray]]]:
    """The frames and boxes of each thing that is followed alike both ways."""
    pictures = frames_of(video, 60)
    starts = detected(detector, pictures[0])[:3]
    ends = detected(detector, pictures[-1]) if len(starts) else starts
    for start in starts if len(ends) else ():
        forwards = followed(pictures, start)
        backwards = followed(pictures[::-1], ends[overlaps(ends, forwards[-1]).argmax()])[::-1]
        frames = np.flatnonzero(overlaps(forwards, backwards) > LEAST_AGREEMENT)
        # Each way counts most near the detection that it began from.
        boxes = forwards + np.linspace(0, 1, len(pictures))[:, None] * (backwards - forwards)
        has_moved = overlaps(boxes, boxes[0]).min() < 0.8
        if has_moved and len(frames) > len(pictures) / 3:
            yield [(pictures[index], boxes[index]) for index in spread(frames)]


def flying(video: Path, track: int) -> list[Entry]:
    """A bird or an aircraft that is alone in its video, by the data set's own labels."""
    labels = matio.load_from_mat(video.with_name(f"{video.stem}_LABELS.mat"))["gTruth"]
    rows, pictures = labels.properties["any"][0, 0]["LabelData"][:, 0], frames_of(video, 120)
    boxes = [np.concatenate([each.ravel() for each in list(row)[1:]]) for row in rows]
    boxes = [box.astype(float) for box in boxes[: len(pictures)]]
    frames = np.flatnonzero([len(box) == 4 and box[2:].min() >= 4 for box in boxes])
    if len(frames) < FRAMES_PER_TRACK or max(map(len, boxes)) > 4:
        return []
    return [filmed(pictures[i], boxes[i] - (1, 1, 0, 0), track) for i in spread(frames)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("stills", "data", "packs"):
        parser.add_argument(name, type=Path)
    arguments = parser.parse_args()
    scored = {
        f"{clip.name[:-3]}{int(clip.name[-3:]) + step:03}"
        for clip in find_clips(arguments.data)
        if clip.kind == "sky"
        for step in range(-SAME_SCENE, SAME_SCENE + 1)
    }
    videos = sorted(arguments.stills.glob("drones/*/*.mp4"))
    videos = [video for video in videos if video.stem not in scored]
    pack = packed(entry for track, video in enumerate(videos) for entry in flying(video, track))
    pack.save(arguments.packs / "flying.npz")
    print(f"{len(np.unique(pack.objects['track']))} tracks in the sky", flush=True)

    detector = DetrForObjectDetection.from_pretrained("facebook/detr-resnet-50")
    videos = sorted(arguments.stills.glob("JHMDB/*/*.avi"))
    tracks = enumerate(track for video in videos for track in agreed(detector, video))
    pack = packed(filmed(*frame, number) for number, track in tracks for frame in track)
    pack.save(arguments.packs / "followed.npz")
    print(f"{len(np.unique(pack.objects['track']))} model-labelled tracks")


if __name__ == "__main__":
    main()
