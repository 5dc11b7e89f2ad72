"""Small clips of discs over a textured floor, at 25 frames a second."""

import cv2
import numpy as np

from tests.tracking.scenes import texture
from tests.video.clips import H264, encode

FLOOR = texture(300, 220, seed=5)[..., 0] // 2 + 110
SCALE = "0,0,100,0,1m"
BOX = "28,48,24,24"


def film(path, step=4, sway=0, others=(), count=30):
    """A disc rolls to the right from (40, 60), by `step` pixels a frame. `others` stand still."""
    images = []
    for frame in range(count):
        image = FLOOR.copy()
        for x, y in [(40 + step * frame, 60), *others]:
            cv2.circle(image, (x + 30, y + 30), 10, 20, cv2.FILLED, cv2.LINE_AA)
        left, top = (30 + round(sway * np.sin(frame * rate)) for rate in (0.3, 0.2))
        images.append(image[top : top + 160, left : left + 240])
    return encode(path, f"{H264} -crf 12", images=images)
