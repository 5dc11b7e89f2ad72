"""Equal dark discs on a mottled ground, along paths that are known."""

import cv2
import numpy as np

SIZE, RADIUS = (320, 200), 11
_GROUND = cv2.resize(np.random.default_rng(0).integers(160, 200, (25, 40), np.uint8), SIZE)


def picture(places, shades=(35, 35, 35)):
    """`places` are complex; later discs lie in front."""
    image = cv2.cvtColor(_GROUND, cv2.COLOR_GRAY2BGR)
    for place, shade in zip(places, shades, strict=False):
        centre = round(16 * (place.real - 0.5)), round(16 * (place.imag - 0.5))
        colour = shade if isinstance(shade, tuple) else (shade,) * 3
        cv2.circle(image, centre, 16 * RADIUS, colour, -1, cv2.LINE_AA, 4)
    return image


def box_at(place):
    side = 2 * RADIUS + 4
    return float(place.real - side / 2), float(place.imag - side / 2), side, side


def miss(estimate, place):
    x, y, w, h = estimate.box
    return abs(complex(x + w / 2, y + h / 2) - place)


def crossing(degrees, speed):
    """(frames, 2) places that meet in the middle."""
    along = np.arange(-80, 80, speed)[:, None]
    return 160 + 100j + along * np.exp(1j * np.radians([10, 10 + degrees]))


def bouncing(speed, degrees):
    """Head on, and touching between two frames, along a line at this angle."""
    normal, velocity = np.exp(1j * np.radians(degrees)), np.array([speed, -speed])
    after = velocity - 2 * normal * (velocity * normal.conjugate()).real
    time = np.arange(-80 // speed, 70 // speed)[:, None] + 0.4
    return (
        160
        + 100j
        + np.array([-1, 1]) * RADIUS * normal
        + time * np.where(time < 0, velocity, after)
    )


def dawdling():
    """The two come together, rest as one, and leave at right angles to the way that they came."""
    out = np.concatenate([np.arange(60, 0, -4), np.zeros(12), 1j * np.arange(0, 64, 4)])
    return 160 + 100j + out[:, None] * np.array([-1, 1])
