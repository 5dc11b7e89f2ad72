"""What is known of a candidate. More is better in each cue, but for those in EITHER_WAY."""

from typing import NamedTuple

from tracker.tracking.sparse.appearance.gallery import Likeness
from tracker.tracking.sparse.proposals.locator import Response


class Coded(NamedTuple):
    """From the codes of its patch."""

    fit: float  # the correlation of the patch with its reconstruction
    lasting_fit: float  # the same without the newest template
    first_fit: float  # its correlation with the first template
    unhidden: float  # minus the share of it that the trivial templates take up
    uncontested: float  # minus the rival templates' share of its code


class Detected(NamedTuple):
    """From the network. Scores are squashed to between −1 and 1."""

    similar: float
    score: float
    first_score: float
    visible: float
    lead: float  # its score here, less its best elsewhere, or 0 if it saw nothing else
    first_lead: float  # the same by the first view alone
    own_lead: float  # the same for its descriptor's resemblance, beside the other candidates


class Context(NamedTuple):
    """Where and when it turns up."""

    jump: float  # the share of its prior that is for a jump, and not for the particles' motion
    gate: float  # the logarithm of its nearness to the modes in view
    believed: float  # from 0 to 1, as the weight of the mode that it continues goes from 0.1 to 0.5
    unclaimed: float  # minus the logarithm of one plus the rivals' claim on it
    uncovered: float  # minus the share of its box that is in a rival's
    same_size: float
    inside: float  # the share of its box that is in the picture
    present: float  # minus the weight of the particles that have left the picture
    not_a_bystander: float  # −1 if the place has not changed since the target was seen elsewhere
    revealed: float  # 1 if a cover has just gone from the last known place, −1 while it is there
    same_scene: float
    uncut: float  # −1 if the scene changed far more than it usually does
    distinct: float  # how unlike the target its nearest rival is
    uncrowded: float  # from 0 to −1, as more and more look-alikes have been met
    in_doubt: float
    waited: float  # grows with the frames in doubt
    youth: float
    from_network: float
    from_scan: float
    unmistakable: float  # from 0 to 1: it is no bystander, and look-alikes are few and distinct


EITHER_WAY = ("jump", "gate", "in_doubt", "waited", "youth", "from_network", "from_scan")
LOOKS = (*Response._fields, *Coded._fields, *Detected._fields, *Likeness._fields)
# What can tell the target from a look-alike. For a perfect twin of a known rival, all but the last
# are about 0 or less. The ratio for identity has no positive constant, so nothing speaks for it.
_GAINS = (
    "colour",
    "lasting_fit",
    "first_fit",
    "uncontested",
    "score",
    "first_score",
    "first",
    "early",
)
OF_IDENTITY = (
    *(f"{name}_{measure}" for measure in ("gain", "deviation") for name in (*_GAINS, "own")),
    *("share", "margin", "clear_margin", "first_lead", "own_lead"),
    *("unclaimed", "same_size", "present", "not_a_bystander", "unmistakable", "believed"),
)
# Each look also counts beside what is usual for this target, and beside how much that varies.
NAMES = (
    *LOOKS,
    *(f"{name}_{measure}" for measure in ("gain", "deviation") for name in LOOKS),
    *Context._fields,
)
