"""The public clips that `sparse` was trained and fitted on. Its scores on them are not fair.

The scripts in training/ learn from these and no others.
"""

from tracker.evaluation.datasets.rules import PLAIN
from tracker.evaluation.datasets.sequence import Sequence

TRAINED_TRACKER = "sparse"
# By set: each clip's name, and its number of frames.
# fmt: off
TRAINING_CLIPS = {
    "everyday": {
        "Bird1": 408, "BlurBody": 334, "Human6": 600, "airplane-thermal": 380, "ball-vot": 600,
        "bear": 26, "blackswan": 50, "breakdance": 84, "car-roundabout": 75, "cows": 104, "dog": 60,
        "drift-straight": 50, "horsejump-high": 50, "libby": 49, "paragliding-launch": 80,
        "rhino": 90, "scooter-black": 43,
    },
    "aerial": {
        "Gull1": 120, "Gull2": 237, "MountainBike6": 81, "S1606": 330, "car16_1": 139,
        "car16_2": 300, "person12_1": 201, "truck4_1": 130, "truck4_2": 229,
    },
    "sky": {
        "IR_AIRPLANE_003": 318, "IR_AIRPLANE_065": 323, "IR_AIRPLANE_072": 313, "IR_BIRD_041": 301,
        "IR_BIRD_078": 306, "IR_DRONE_046": 302, "IR_DRONE_073": 320, "IR_HELICOPTER_004": 303,
        "IR_HELICOPTER_026": 307, "V_AIRPLANE_001": 327, "V_AIRPLANE_020": 309,
        "V_AIRPLANE_031": 301, "V_BIRD_026": 314, "V_BIRD_049": 304, "V_DRONE_015": 328,
        "V_DRONE_096": 325, "V_HELICOPTER_008": 304, "V_HELICOPTER_016": 306,
    },
    "OTB": {
        "Bird2": 99, "Bolt2": 293, "Car4": 659, "Crossing": 120, "David": 471, "Deer": 71,
        "Dog": 127, "DragonBaby": 113, "FaceOcc1": 892, "Freeman1": 326, "Girl": 500, "Human7": 250,
        "Jumping": 313, "KiteSurf": 84, "Man": 134, "Skiing": 81, "Surfer": 376, "Suv": 945,
        "Walking2": 500, "Woman": 597,
    },
}
# fmt: on
_NAMES = {name for clips in TRAINING_CLIPS.values() for name in clips}
_LENGTHS = {(name.casefold(), n) for clips in TRAINING_CLIPS.values() for name, n in clips.items()}


def is_training_clip(sequence: Sequence) -> bool:
    """By name, as copies are cut and shrunk. A user's own `dog.mp4` must have the length too."""
    name = sequence.name.partition("~")[0]  # as it was before namesakes were told apart
    is_distinctive = sequence.rule != PLAIN or not name.isalpha()
    return (is_distinctive and name in _NAMES) or (name.casefold(), len(sequence.truth)) in _LENGTHS
