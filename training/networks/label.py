"""Give masks to the boxed objects of some packs with Segment Anything.

python -m training.networks.label PACKS/voc.npz PACKS/walkers.npz

The model-labelled objects are written beside each pack.
"""

import argparse
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from transformers import SamModel

from training.learning import DEVICE, as_photographs, fast_numbers
from training.networks.model import grid
from training.networks.packs import MASK_SIDE, Bytes, Kind, Pack

# The model's input, which many objects share. The whole 1,024 pixels take twice as long for each.
CANVAS, CELLS = 448, 28
ROWS = 4  # of slots on it
SMALLEST = 14  # pixels


def small_model() -> SamModel:
    """Segment Anything, for the top left corner of its usual input."""
    model = SamModel.from_pretrained("facebook/sam-vit-base").to(DEVICE)
    encoder = model.vision_encoder
    encoder.patch_embed.image_size = CANVAS, CANVAS
    encoder.pos_embed.data = encoder.pos_embed.data[:, :CELLS, :CELLS]
    for name, table in encoder.named_parameters():
        if "rel_pos" in name and (spare := len(table) // 2 + 1 - CELLS) > 0:
            table.data = table.data[spare:-spare]
    return model


def canvas_of(pack: Pack, chosen: np.ndarray, columns: int) -> tuple[Bytes, Tensor]:
    """The objects side by side, and their edges there."""
    canvas, edges = np.zeros((CANVAS, CANVAS, 3), np.uint8), []
    slot = CANVAS // np.array([columns, ROWS])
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
def masks_of(model: SamModel, canvas: Bytes, edges: Tensor, columns: int) -> Bytes:
    """Zeros where the model is unsure, does not fill the box, or marks the background.

    Each mask is decoded from its own slot's features alone, which is many times quicker.
    """

    def slots(maps: Tensor) -> Tensor:
        split = maps[0, :, :CELLS, :CELLS].unflatten(2, (columns, -1)).unflatten(1, (ROWS, -1))
        return split.permute(1, 3, 0, 2, 4).flatten(0, 1)[: len(edges)].float()

    edges = edges.to(DEVICE)
    with fast_numbers():
        features = model.get_image_embeddings(as_photographs(canvas[None]))
    prompts, no_mask = model.get_prompt_embeddings(input_boxes=edges[:, None])
    places = slots(model.get_image_wide_positional_embeddings())
    odds, scores = model.mask_decoder(slots(features), places, prompts, slots(no_mask), False)
    slot = edges.new_tensor([CANVAS / columns, CANVAS / ROWS])
    low, high = (each % slot / slot * 2 - 1 for each in edges[:, None].split(2, -1))
    points = low.lerp(high, grid(2 * MASK_SIDE) + 0.5).unflatten(1, (2 * MASK_SIDE, -1))
    odds = functional.grid_sample(odds[:, 0], points, align_corners=False)
    masks = functional.avg_pool2d((odds > 0).float(), 2)[:, 0]
    reach = torch.minimum(masks.amax(1).mean(1), masks.amax(2).mean(1))
    has_middle = masks[:, 16:48, 16:48].mean((1, 2)) > 0.9 * masks.mean((1, 2))
    is_good = (scores.flatten() > 0.7) & (reach > 0.7) & has_middle
    return ((masks * 3).round() * 85 * is_good[:, None, None]).byte().cpu().numpy()


def label(model: SamModel, path: Path) -> None:
    pack = Pack(**np.load(path))
    w, h = pack.objects["box"][:, 2:].T
    for is_shaped, columns in ((h > 1.6 * w, 7), (h <= 1.6 * w, 4)):
        wanted = np.flatnonzero(is_shaped & (np.minimum(w, h) >= SMALLEST))
        for chosen in np.split(wanted, range(0, len(wanted), columns * ROWS))[1:]:
            pack.masks[chosen] = masks_of(model, *canvas_of(pack, chosen, columns), columns)
    has_mask = pack.masks.any(axis=(1, 2))
    pack.objects["kind"][has_mask] = Kind.MASKED
    with path.with_suffix(".labels").open("wb") as file:
        np.savez_compressed(file, objects=pack.objects, masks=pack.masks)
    print(f"{path.stem}: {has_mask.sum():,} masks for {len(has_mask):,} objects", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("packs", type=Path, nargs="+")
    paths = parser.parse_args().packs
    model = small_model()
    for path in paths:
        label(model, path)


if __name__ == "__main__":
    main()
