"""Each benchmark's conventions. The toolkits disagree on them, so every report names its rule."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Rule:
    name: str
    description: str
    origin: int = 0  # the coordinate of the picture's top-left corner in the benchmark's files
    skips_first: bool = False  # otherwise the first frame is replaced by the truth, and counted
    clips: bool = False  # boxes are limited to the picture before their overlap is taken
    pools_frames: bool = False  # otherwise every sequence weighs the same
    absent_is_miss: bool = False  # otherwise absent frames are left out
    repairs: bool = False  # an empty result repeats the last box; truth with a value ≤ 0 is void


_ONE_PASS = (
    "Success is the share of frames with an overlap above each of 21 thresholds, and AUC its "
    "mean, so a perfect result scores 0.952. Precision is the share within 20 px. The first frame "
    "counts as a hit, absent frames are left out, and every sequence weighs the same."
)

PLAIN = Rule("OTB", _ONE_PASS)
OTB = Rule("OTB", f"{_ONE_PASS} Tiger1 starts at image 6.", origin=1)
UAV123 = Rule("UAV123", _ONE_PASS, origin=1)
VOT = Rule(
    "OTB, on VOT's bounding boxes",
    f"{_ONE_PASS} Polygons and masks are replaced by their upright bounding boxes. These are not "
    "VOT's official scores, which its toolkit computes through “sparsetrack trax”.",
)
GOT10K = Rule(
    "GOT-10k",
    "AO is the mean overlap, and SR the share of frames with an overlap above 0.5 or 0.75. The "
    "first frame and frames with no cover are left out, boxes are limited to the picture, and the "
    "frames of all sequences and seeds are pooled.",
    skips_first=True,
    clips=True,
    pools_frames=True,
)
LASOT = Rule(
    "LaSOT",
    "As in LaSOT's MATLAB kit: OTB's curves, but fully occluded and out-of-view frames count as "
    "misses, and an empty result repeats the last box. A truth row with a value of 0 or less is a "
    "miss for success and a hit for precision. Every sequence weighs the same.",
    origin=1,
    absent_is_miss=True,
    repairs=True,
)
