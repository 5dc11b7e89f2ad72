"""Give masks to PASCAL VOC's pedestrians and cars with Segment Anything.

python -m training.networks.label PACKS/voc.npz

The model-labelled objects are written beside the pack.
"""

import argparse
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from transformers import SamModel

from training.learning import fast_numbers
from training.networks.model import grid
from training.networks.packs import MASK_SIDE, Bytes, Kind, Pack

CANVAS = 1024  # the model's input, which many objects share to save time
MOST_CARS = 490


def canvas_of(pack: Pack, chosen: np.ndarray, columns: int, rows: int) -> tuple[Bytes, Tensor]:
    """The objects side by side, and their edges there."""
    canvas, edges = np.zeros((CANVAS, CANVAS, 3), np.uint8), []
    slot = CANVAS // np.array([columns, rows])
    for place, record in enumerate(pack.objects[chosen]):
        sides, corner = record["box"][2:], slot * (place % columns, place // columns)
        zoom = (slot / sides / (1.2, 1.12)).min()
        shift = slot / 2 - zoom * (record["box"][:2] + sides / 2) + zoom / 2 - 0.5
        canvas[corner[1] :, corner[0] :][: slot[1], : slot[0]] = cv2.warpAffine(
            pack.picture(record["picture"]),
            np.column_stack([zoom * np.eye(2), shift]),
            slot,
            borderMode=cv2.BORDER_REPLICATE,
        )
        edges.append(np.tile(corner + slot / 2, 2) + zoom * np.concatenate([-sides, sides]) / 2)
    return canvas, torch.tensor(np.array(edges)).float()


@torch.inference_mode()
def masks_of(model: SamModel, canvas: Bytes, edges: Tensor) -> Bytes:
    """Zeros where the model is unsure, does not fill the box, or marks the background."""
    planes = (canvas[..., ::-1] - np.float32([123.7, 116.3, 103.5])) / np.float32(
        [58.4, 57.1, 57.4]
    )
    with fast_numbers():
        features = model.get_image_embeddings(torch.from_numpy(planes).permute(2, 0, 1)[None])
    answers = [
        model(image_embeddings=features.float(), input_boxes=few[None], multimask_output=False)
        for few in edges.split(4)
    ]
    odds = torch.cat([answer.pred_masks[0] for answer in answers])
    scores = torch.cat([answer.iou_scores.flatten() for answer in answers])
    low, high = edges[:, None].split(2, -1)
    points = low.lerp(high, grid(2 * MASK_SIDE) + 0.5).unflatten(1, (2 * MASK_SIDE, -1))
    inside = functional.grid_sample(odds, points * 2 / CANVAS - 1, align_corners=False) > 0
    masks = functional.avg_pool2d(inside.float(), 2)[:, 0]
    reach = torch.minimum(masks.amax(1).mean(1), masks.amax(2).mean(1))
    has_middle = masks[:, 16:48, 16:48].mean((1, 2)) > 0.9 * masks.mean((1, 2))
    is_good = (scores > 0.75) & (reach > 0.75) & has_middle
    return ((masks * 3).round() * 85 * is_good[:, None, None]).byte().numpy()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pack", type=Path)
    parser.add_argument("--model", default="facebook/sam-vit-base")
    arguments = parser.parse_args()
    pack, model = Pack(**np.load(arguments.pack)), SamModel.from_pretrained(arguments.model)
    objects, (w, h) = pack.objects, pack.objects["box"][:, 2:].T
    whole = np.array([i for i in np.argsort(-w * h) if not objects["truncated"][i]])
    pedestrians = whole[((objects["category"] == "person") & (h > 1.9 * w) & (h > 40))[whole]]
    cars = whole[objects["category"][whole] == "car"][:MOST_CARS]
    for wanted, columns, rows in ((pedestrians, 12, 7), (cars, 7, 10)):
        for start in range(0, len(wanted), columns * rows):
            chosen = wanted[start : start + columns * rows]
            pack.masks[chosen] = masks_of(model, *canvas_of(pack, chosen, columns, rows))
    has_mask = pack.masks.any(axis=(1, 2))
    objects["kind"][has_mask] = Kind.MASKED
    with arguments.pack.with_suffix(".labels").open("wb") as file:
        np.savez_compressed(file, objects=objects, masks=pack.masks)
    print(f"{has_mask.sum():,} masks")


if __name__ == "__main__":
    main()
