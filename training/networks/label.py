"""Label what the data sets leave unlabelled, with two general-purpose models. It needs a GPU.

python -m training.networks.label PACKS/jhmdb.npz
python -m training.networks.label PACKS/voc.npz

DETR boxes the frames of a pack that has no objects, and its boxes are linked into tracks. Segment
Anything then gives each box a mask. The model-labelled objects are written beside the pack.
"""

import argparse
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torchvision.ops import box_convert, box_iou
from transformers import DetrForObjectDetection, SamModel

from training.networks.packs import MASK_SIDE, OBJECT, Bytes, Kind, Pack

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
CANVAS = 1024  # Segment Anything's input, which is shared by several pictures to save time
LEAST_TRACK = 4  # frames


def _standardised(picture: Bytes, size: tuple[int, int]) -> Tensor:
    planes = torch.from_numpy(picture).to(DEVICE).flip(2).permute(2, 0, 1).float()
    planes = functional.interpolate(planes[None], size, mode="bicubic")[0]
    mean, spread = planes.new_tensor([[123.7, 116.3, 103.5], [58.4, 57.1, 57.4]])[..., None, None]
    return (planes - mean) / spread


def tracked(detector: DetrForObjectDetection, pictures: list[Bytes], clips: np.ndarray) -> list:
    """Object records, of boxes that are each other's best match forwards and backwards in time."""
    tracks, open_tracks, last = [], {}, torch.zeros(0, 4)
    for start in range(0, len(pictures), 64):
        batch = [_standardised(picture, (480, 640)) for picture in pictures[start : start + 64]]
        outputs = detector(pixel_values=torch.stack(batch))
        scores, classes = outputs.logits.float().softmax(-1)[..., :-1].cpu().max(-1)
        found = box_convert(outputs.pred_boxes.float().cpu(), "cxcywh", "xyxy").clamp(0, 1)
        for index, is_sure in enumerate(scores > 0.9, start):
            boxes, names = found[index - start][is_sure], classes[index - start][is_sure].tolist()
            overlaps, earlier, open_tracks = box_iou(boxes, last), open_tracks, {}
            for i, box in enumerate(boxes):
                name, track = detector.config.id2label[names[i]], []
                if len(last) and clips[index] == clips[index - 1]:
                    j = int(overlaps[i].argmax())
                    is_clear = (overlaps[i] > 0.7 * overlaps[i, j]).sum() == 1
                    if overlaps[i, j] > 0.3 and is_clear and overlaps[:, j].argmax() == i:
                        track = earlier[j] if earlier[j][0][2] == name else []
                if not track:
                    tracks.append(track)
                size = np.tile(pictures[index].shape[1::-1], 2)
                is_cut = bool(box.min() < 0.01 or box.max() > 0.99)
                track.append((index, box_convert(box, "xyxy", "xywh").numpy() * size, name, is_cut))
                open_tracks[i] = track
            last = boxes
    return sorted(
        (
            (index, box, Kind.BOXED, name, number, is_cut)
            for number, track in enumerate(tracks)
            for index, box, name, is_cut in track
            if len(track) >= LEAST_TRACK
        ),
        key=lambda record: record[0],
    )


def masks_of(model: SamModel, pictures: list[Bytes], objects: np.ndarray, across: int) -> Tensor:
    """Each object's mask, or zeros where the model is unsure or does not fill the box."""
    slot, masks = CANVAS // across, []
    along = (torch.arange(2 * MASK_SIDE, device=DEVICE) + 0.5) / (2 * MASK_SIDE)
    unit = torch.stack(torch.meshgrid(along, along, indexing="xy"), -1)
    used = np.unique(objects["picture"])
    for shown in np.split(used, range(across**2, len(used), across**2)):
        canvas, boxes = torch.zeros(3, CANVAS, CANVAS, device=DEVICE), []
        for place, index in enumerate(shown):
            size = np.array(pictures[index].shape[1::-1])
            w, h = (size * (slot - 8) / size.max()).astype(int).tolist()
            x, y = place % across * slot, place // across * slot
            canvas[:, y : y + h, x : x + w] = _standardised(pictures[index], (h, w))
            scaled = objects["box"][objects["picture"] == index] * np.tile((w, h) / size, 2)
            boxes.append(scaled + np.array([x, y, 0, 0]))
        boxes = torch.tensor(np.concatenate(boxes), dtype=torch.float32, device=DEVICE)
        prompts = box_convert(boxes, "xywh", "xyxy")[None]
        outputs = model(pixel_values=canvas[None], input_boxes=prompts, multimask_output=False)
        points = boxes[:, None, None, :2] + unit * boxes[:, None, None, 2:]
        odds = functional.grid_sample(
            outputs.pred_masks[0].float(), points * 2 / CANVAS - 1, align_corners=False
        )
        mask = functional.avg_pool2d((odds > 0).float(), 2)[:, 0]
        reach = torch.minimum(mask.amax(1).mean(1), mask.amax(2).mean(1))
        is_good = (outputs.iou_scores.flatten() > 0.8) & (reach > 0.8) & (boxes[:, 2:].amin(1) > 20)
        # Now and then the model marks the background, which leaves the middle empty.
        is_good &= mask[:, 16:48, 16:48].mean((1, 2)) > 0.9 * mask.mean((1, 2))
        masks.append(((mask * 3).round() * 85 * is_good[:, None, None]).byte())
    return torch.cat(masks).cpu()


@torch.inference_mode()
@torch.autocast(DEVICE, torch.float16, enabled=DEVICE == "cuda")
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pack", type=Path)
    parser.add_argument("--detector", default="facebook/detr-resnet-50")
    parser.add_argument("--segmenter", default="facebook/sam-vit-base")
    arguments = parser.parse_args()
    pack = Pack(**np.load(arguments.pack))
    with ThreadPoolExecutor() as pool:
        pictures = list(pool.map(pack.picture, range(len(pack.ends))))
    objects = pack.objects
    if not len(objects):
        detector = DetrForObjectDetection.from_pretrained(arguments.detector).to(DEVICE)
        objects = np.array(tracked(detector, pictures, pack.clips), OBJECT)
    segmenter = SamModel.from_pretrained(arguments.segmenter).to(DEVICE)
    masks = masks_of(segmenter, pictures, objects, 2 if len(pack.objects) else 3).numpy()
    objects["kind"] = np.where(masks.any(axis=(1, 2)), Kind.MASKED, Kind.BOXED)
    with arguments.pack.with_suffix(".labels").open("wb") as file:
        np.savez_compressed(file, objects=objects, masks=masks)
    print(f"{len(objects):,} objects, {masks.any(axis=(1, 2)).sum():,} with masks")


if __name__ == "__main__":
    main()
