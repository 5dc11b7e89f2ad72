"""Render the tutorial's clip: a ball bounces along a floor, above a rule two metres long.

uv run sequences/render_ball.py sequences/ball.mp4
"""

import argparse
import math
from pathlib import Path

import av
import cv2
import numpy as np
from numpy.typing import NDArray

WIDTH, HEIGHT, FPS, FRAMES = 640, 400, 60, 140
OVERSAMPLING = 4
PIXELS_PER_METRE = 200
FLOOR_PX, RULE_START_PX, RADIUS_PX = 340, 60, 14
GRAVITY, RESTITUTION = 9.81, 0.8
DROP_M, ACROSS_M_S = 1.4, 1.1
WALL, FLOOR, DARK, LIGHT = (205, 214, 222), (150, 120, 90), (40, 40, 40), (250, 250, 250)
BALL, SHINE = (30, 90, 200), (140, 185, 250)


def height_at(time_s: float) -> float:
    """Of the ball's underside above the floor, in metres."""
    speed = math.sqrt(2 * GRAVITY * DROP_M)
    time_s += speed / GRAVITY  # as if it had been thrown up from the floor
    while time_s > (flight_s := 2 * speed / GRAVITY):
        time_s, speed = time_s - flight_s, speed * RESTITUTION
    return speed * time_s - GRAVITY * time_s**2 / 2


def fine(*lengths_px: float) -> tuple[int, ...]:
    return tuple(round(OVERSAMPLING * length) for length in lengths_px)


def room() -> NDArray[np.uint8]:
    """RGB, oversampled."""
    picture = np.full((*fine(HEIGHT, WIDTH), 3), WALL, np.float32)
    picture[fine(FLOOR_PX)[0] :] = FLOOR
    blotches = np.random.default_rng(0).normal(0, 3, (HEIGHT // 8, WIDTH // 8))
    picture += cv2.resize(blotches, fine(WIDTH, HEIGHT), interpolation=cv2.INTER_CUBIC)[..., None]
    picture = picture.clip(0, 255).astype(np.uint8)
    band_px = PIXELS_PER_METRE / 10
    for band in range(20):
        left = RULE_START_PX + band * band_px
        corners = fine(left, FLOOR_PX), fine(left + band_px, FLOOR_PX + 8)
        cv2.rectangle(picture, *corners, (DARK, LIGHT)[band % 2], cv2.FILLED)
    for metres in range(3):
        place = fine(RULE_START_PX + metres * PIXELS_PER_METRE - 16, FLOOR_PX + 34)
        cv2.putText(picture, f"{metres} m", place, cv2.FONT_HERSHEY_SIMPLEX, 2.4, LIGHT, 6)
    return picture


def with_ball(background: NDArray[np.uint8], time_s: float) -> NDArray[np.uint8]:
    x = RULE_START_PX + PIXELS_PER_METRE * ACROSS_M_S * time_s
    y = FLOOR_PX - RADIUS_PX - PIXELS_PER_METRE * height_at(time_s)
    picture = background.copy()
    cv2.circle(picture, fine(x, y), fine(RADIUS_PX)[0], BALL, cv2.FILLED)
    cv2.circle(picture, fine(x - 4, y - 5), fine(RADIUS_PX / 3)[0], SHINE, cv2.FILLED)
    return cv2.resize(picture, (WIDTH, HEIGHT), interpolation=cv2.INTER_AREA)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("output", type=Path)
    background = room()
    with av.open(parser.parse_args().output, "w") as video:
        stream = video.add_stream("libx264", FPS, {"crf": "20"}, width=WIDTH, height=HEIGHT)
        for frame in range(FRAMES):
            picture = av.VideoFrame.from_ndarray(with_ball(background, frame / FPS), "rgb24")
            video.mux(stream.encode(picture))
        video.mux(stream.encode())


if __name__ == "__main__":
    main()
