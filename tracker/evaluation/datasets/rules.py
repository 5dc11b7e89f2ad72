"""Each benchmark's conventions. The toolkits disagree on them, so every report names its rule."""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Rule:
    name: str
    description: str
    origin: int = 0  # the coordinate of the picture's top-left corner in the benchmark's files
    skips_first: bool = False  # otherwise the first frame is replaced by the truth, and counted
    clips: bool = False  # boxes are limited to the picture before their overlap is taken
    pools_frames: bool = False  # otherwise every sequence weighs the same
    absent_is_miss: bool = False  # otherwise absent frames are left out
    absent_is_near: bool = False  # a miss for success is a hit for precision all the same
    repeats_last: bool = False  # in place of an empty result
    voids_edges: bool = False  # truth with a value ≤ 0 is a miss for success, a hit for precision
    toolkit: str = ""  # whose figures these are, where `other` differs on absent frames
    other: "Rule | None" = None


_CURVES = (
    "Success is the share of frames with an overlap above each of 21 thresholds, and AUC its "
    "mean, so a perfect result scores 0.952. Precision is the share within 20 px. The first frame "
    "counts as a hit, and every sequence weighs the same."
)
_AS_GOT10K = Rule("OTB", f"{_CURVES} Absent frames are left out.", toolkit="got10k")
_AS_PYTRACKING = Rule(
    "UAV123, as in pytracking and pysot",
    f"{_CURVES} An absent frame is a miss for success and a hit for precision.",
    absent_is_miss=True,
    absent_is_near=True,
    repeats_last=True,
    toolkit="pytracking",
)

PLAIN = replace(_AS_GOT10K, other=_AS_PYTRACKING)
OTB = replace(PLAIN, description=f"{PLAIN.description} Tiger1 starts at image 6.", origin=1)
UAV123 = replace(_AS_PYTRACKING, origin=1, other=_AS_GOT10K)
TC128 = replace(PLAIN, origin=1)
NFS = PLAIN
TRACKINGNET = replace(
    PLAIN,
    description=f"{PLAIN.description} TrackingNet's server rounds the boxes and integrates "
    "differently, so its figures differ a little.",
)
VOT = Rule(
    "OTB, on VOT's bounding boxes",
    f"{_AS_GOT10K.description} For these curves, polygons and masks are replaced by their upright "
    "bounding boxes.",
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
    repeats_last=True,
    voids_edges=True,
)
