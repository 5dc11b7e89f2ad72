"""Drawn things that people track in experiments: discs, markers, specks, larvae and flies."""

import cv2
import numpy as np

from training.networks.packs import Entry, Kind, stretched_mask

SIDE = 128
SHAPES = ("disc", "disc", "ring", "square", "quadrants", "speck", "rod", "larva", "larva", "fly")


def drawn(seed: int) -> Entry:
    rng, shape = np.random.default_rng(seed), SHAPES[seed % len(SHAPES)]
    y, x = (np.indices((SIDE, SIDE)) + 0.5) * 2 / SIDE - 1
    radius, slimness = np.hypot(x, y), rng.uniform(0.1, 0.28)
    mask, pattern = radius < 0.9, np.zeros_like(x)
    if shape == "ring":
        pattern = radius < rng.uniform(0.2, 0.75)
    elif shape == "quadrants":
        pattern = x * y > 0
    elif shape == "square":
        mask = np.maximum(abs(x), abs(y) * rng.choice([1, rng.uniform(1, 2)])) < 0.9
        cells = rng.random(rng.integers(1, 7, 2)) < 0.5
        pattern = cv2.resize(cells * 1.0, (SIDE, SIDE), interpolation=cv2.INTER_NEAREST)
    elif shape == "speck":
        mask = (1.6 * np.exp(-3 * radius**2) - 0.14).clip(0, 1)
    elif shape == "rod":
        mask = (abs(x) / slimness) ** 4 + (y / 0.9) ** 8 < 1
    elif shape == "larva":
        # Behind its head the body follows a circle.
        bend = rng.uniform(0.2, 2) ** 2 if rng.random() < 0.4 else 0.01
        side, back = 1 / bend - x - min(bend, 1) * 0.3, y + 0.3
        along = np.arctan2(back, side) % (2 * np.pi) / bend
        is_tail = (back > 0) | (side < 0)
        x = 1 / bend - np.where(is_tail, np.hypot(side, back), side)
        y = np.where(is_tail, along - 0.3, y)
        head = np.hypot(x / slimness * 1.4, (y + 0.65) / 0.25) < 1
        tail = (abs(x) < slimness * (1.1 - y) / 4) & (abs(y - 0.15) < 0.75)
        mask = np.maximum(head, tail * (1 - rng.uniform(0, 0.3) * (y + 1)))
        pattern = np.hypot(abs(x) - slimness / 2.5, y + 0.75) < slimness / 3
    elif shape == "fly":
        body = (np.hypot(x / 0.26, y / 0.7) < 1) | (np.hypot(x, y + 0.7) < 0.2)
        wings = np.hypot((abs(x) - y * rng.uniform(0.1, 0.6)) / 0.22, (y - 0.35) / 0.55) < 1
        mask, pattern = np.maximum(body, wings * rng.uniform(0.5, 0.9)), y > 0.1
    elif rng.random() < 0.5:  # a highlight
        pattern = np.exp(-((np.hypot(x - 0.25, y + 0.3) / rng.uniform(0.15, 0.9)) ** 2))
    colours = rng.uniform(0, 255, (2, 1)) + rng.normal(0, rng.choice([3, 60]), (2, 3))
    picture = (colours[0] + pattern[..., None] * (colours[1] - colours[0])).clip(0, 255)
    mask = (mask * 255.0).astype(np.uint8)
    left, top, w, h = box = cv2.boundingRect((mask > 70).astype(np.uint8))
    mask = stretched_mask(mask[top : top + h, left : left + w])
    data = cv2.imencode(".png", picture.astype(np.uint8))[1].tobytes()
    return Entry(data, [((box, Kind.DRAWN, shape, -1, False), mask)])
