"""The default tracker's tuned numbers. One set serves every video.

Sizes are the target's, √(w·h), and rates are per frame. The ablation and the fitting in training/
vary `Parameters` with `dataclasses.replace`. The constants above it are compiled into kernels.
"""

from dataclasses import dataclass
from pathlib import Path

# Motion. Each particle draws its own levels from these ranges, evenly in the logarithm.
JITTERS = 0.005, 0.3  # sizes: a frame's random shift, as by a shaking camera
AGILITIES = 0.002, 0.5  # sizes: a frame's random acceleration
SIZE_OFFSET = 12  # pixels added to a size in guessing a speed, as tiny things can be fast too
TREND_RATES = 0.05, 0.3  # how quickly the growth and the spin adapt
REDRAW_RATE = 0.06
TREND_TRUST = 0.8  # the share of a growth or a spin that is carried on
SLOW_TREND = 0.02  # a slower one is mostly noise
GATE = 0.15  # sizes: how far a box's centre may be from the true one
SHAPE_GATE = 0.5  # the same for the logarithm of its size
CONTACT = 0.9  # sizes between the centres of two things that touch
BOUNCE_SHARE = 0.3  # of the particles that touch another thing, or the picture's edge

# Being in view, hidden or gone.
HIDE_RATE = 0.02
REAPPEAR_RATE = 0.1
RETURN_RATE = 0.02  # into the picture
STOP_RATE = 0.03
JUMP_ODDS = 0.002  # of its being at any one far place, against its being unseen
LEFT_BELOW = 0.4  # the share of the box in the picture, beside the first box's
LEAVING_FRAMES = 4  # after it was last seen, within which it counts as seen to leave
EDGE_BAND = 0.2  # of the picture's shorter side: where a target that has left can come back

_HERE = Path(__file__).parent


@dataclass(frozen=True)
class Parameters:
    # What has been trained.
    network: Path = _HERE / "networks" / "weights" / "network.npz"
    tracer: Path = _HERE / "networks" / "weights" / "tracer.npz"
    likelihood: Path = _HERE / "hypotheses" / "likelihood.npz"

    usual_rate: float = 0.05  # of every running mean of what is usual for this target
    same_object: float = 0.3  # the overlap above which two boxes are on one thing
    same_box: float = 0.55  # and above which they are one candidate

    # The window of features, and the correlation filter on it.
    target_cells: float = 144
    context: float = 1.8  # sizes of background across the window
    scan_context: float = 4.0
    label_sigma: float = 0.068  # sizes
    support: float = 1.12  # of the box's sides, covered by the filter's taps
    young_support: float = 0.6  # until a box has moved, its rim cannot be told from the scenery
    tap_penalty: float = 0.008
    roughness_penalty: float = 0.04  # on fine detail, which a target that bends does not keep
    correction_trust: float = 3.0  # how many frames a corrected one counts for
    filter_rate: float = 0.013
    train_every: int = 6  # frames

    # Colour histograms and movement. Their weights are beside a filter whose usual peak is 1.
    colour_weight: float = 1.8
    ring_weight: float = 0.4  # how much the target's colours round a place count against it
    shift_cost: float = 0.25  # for a shift of one size, and growing with its square
    near_cost: float = 1.0  # the same, in looking for the nearest peak
    movement_weight: float = 1.9  # beside the colours'
    movement_floor: float = 3.0  # times the change in the surroundings, for a cell to count half
    clear_movement: float = 0.3  # in the target's box, as a rule, for that whole weight
    needed_fit: float = 0.84  # above it, movement does not count
    weak_peak: float = 0.7  # of the usual one; below it, movement always counts

    # The search, and the network's other detections.
    clear_change: float = 32  # grey levels
    least_promise: float = 0.1  # of a place that has not changed, or lacks the target's colours
    search_reach: float = 3.0  # sizes; within it, a place is scanned more often
    least_peak: float = 0.3  # of the usual one, for a place that a scan has found
    peak_weight: float = 3.0  # log-odds for the usual peak, in choosing among those places
    least_similar: float = -1.0  # the network's log-odds, for a detection to count
    resemblance_weight: float = 60.0  # log-odds, for a lead of 1 in the descriptor's cosine
    least_promise_odds: float = -4.5  # for a detection to become a candidate

    # Templates, descriptors and their coder.
    span: float = 1.28  # of the box's sides, covered by a patch: the outline says most about size
    trivial_threshold: float = 2.8  # usual residuals
    anchor: float = 1.8  # the first template's own say; only it is free of drift
    replace_every: int = 24  # frames, also for the network's recent template
    most_hidden: float = 0.3  # of a patch that becomes a template so soon
    known_above: float = 0.93  # the cosine at which a descriptor adds nothing to a stored one
    clear_margin: float = 0.1  # between two cosines
    ridge: float = 0.1  # on the code of a descriptor
    recognised_above: float = 0.6  # and at which it counts neither for nor against a detection
    remember_every: int = 10  # frames, for the scene, and for a rival's patch
    sure_above: float = 0.85  # confidence, for anything lasting to be learned
    clear_above: float = 0.7  # the same for the share of the target that is visible

    # Rivals.
    rival_similar: float = 0.6  # the network's log-odds, for a thing to be followed as a rival
    rival_miss_rate: float = 0.1
    # The odds of a look-alike that is not being followed: at any place; and, once the scene is
    # known to be crowded, more where a search led, and where a target that left would come back.
    stranger_odds: tuple[float, float, float] = 0.03, 1.0, 20.0
    rival_kept: float = 0.98  # of its weight, on a frame on which it is not seen
    rival_blur: float = 0.05  # sizes
    least_rival_gate: float = 0.01

    # States.
    # The fit sees single frames. It misses that a doubt stops the learning, and so can lose a
    # changing target, and that a wrong belief in a crowd lasts.
    boldness: float = 1.0  # log-odds for presence: added for a believed mode, taken off in a crowd
    follow_above: float = 0.003  # the weight from which a mode is followed, and its box reported
    calibration: float = 1.5  # times the reported log-odds: the fits saw harder clips than most
    lost_after: int = 30  # frames in doubt
    least_contrast: float = 4.5  # levels in the first box; with less, it is blank
    least_blur: float = 0.02  # sizes: the error of a measured centre
    cover_blur: float = 0.5  # more, if another thing covers all of the box
    first_cut: float = 0.1  # one less the correlation of two frames, until its usual value is known
    least_cut: float = 0.25
    sure_cut: float = 0.6
    still_cover: float = 0.35  # the change in a place, below which it is still covered

    # Drift on to something else.
    drift_rate: float = 0.25  # of the running means of the cues
    forgiving: float = 0.005  # the rate at which their best values, and surprises, are forgotten
    back_odds: float = 0.1  # that the target is any one other candidate, after a drift

    # Refining a pose.
    whole_above: float = 0.85  # the share of the box in the picture, for it to shrink
    place_sigma: float = 0.015  # sizes
    size_sigma: float = 0.03
    aspect_sigma: float = 0.02
    angle_sigma: float = 0.06
    place_gain: float = 0.7  # the share of the trials' correction taken each frame
    aspect_gain: float = 0.35
    tempering: float = 0.3  # of the objectives' spread: a sharp fit must not leave one trial
    hidden_damping: float = 0.7  # of size, aspect and angle, when much of the patch is hidden
    growth: float = 0.003  # offsets a bias: a smaller box is smoother, so poor templates prefer it
    upright_pull: float = 0.1
    turn_step: float = 0.35  # radians, by which the filter is turned when its peak is weak
    turn_likeness: float = 0.35  # with the first view, which a turned one must also have
    turn_gain: float = 1.25  # times that peak, for a turned one to be taken

    # The angle, in radians.
    angle_drift: float = 0.05  # a frame, if the templates explain nothing
    turn_noise: float = 0.02  # the variance by the first template, at a fit of about 0.6
    least_elongation: float = 1.3  # of a silhouette that has an axis; at first, its square
    least_silhouette: float = 200.0  # pixels
    most_spill: float = 0.1  # of its area, outside the circle round the box
    unknown_angle: float = 0.2  # the standard deviation from which it is left empty

    # Loose boxes. Reach is how far the first box's edges lie from their middle, in its sides.
    loose_reach: float = 0.12
    tight_reach: float = 0.28
    loose_damping: float = 0.8  # of size and aspect
    least_detail: float = 3.0  # pixels of reach; a smaller speck cannot be seen to shrink

    # The networks' edges.
    traced_miss: float = 0.095  # box sides from the first box, at which the tracer is half worth it
    trace_after_change: float = 0.3  # as `ask_after_change`, times that worth
    unbiasing: float = 0.45  # the share of its miss of the first box that is taken off
    place_feedback: float = 0.17  # the share of the outline's offset that goes back into the pose
    shape_feedback: float = 0.2
    place_slip: float = 0.2  # box sides: an offset so large goes back whole
    shape_slip: float = 0.7  # the same for the logarithms of its sides

    # Alignment of a rigid target.
    rigid_fit: float = 0.55  # with the first template; below it, the first frame is not tried
    rigid_below: float = 0.01  # the share of the variance that a keyframe may leave unexplained
    first_rigid_below: float = 0.1  # the same for the first frame, which is free of drift
    disputed: float = 0.85  # the overlap with the network's box that ends a later keyframe
    still_below: float = 0.04  # the change in its picture from one frame to the next
    settle_for: int = 10  # frames after a doubt, before a pose is worth a keyframe

    # The schedule. The network runs when the coder's squared residuals have added up to:
    ask_after_change: float = 2.8
    disagreement_change: float = 18.0  # and (1 − IoU)² between the network's last box and ours
    calm_fit: float = 0.62  # from which the next frames may be calm
    most_carried: int = 3  # calm frames in a row
    calm_peak: float = 1.1  # of the last weighed peak, which the window's taper had dimmed
    calm_context: float = 0.85  # as `context`
    speck_size: float = 14  # pixels: the longest side of a speck's box
    speck_fit: float = 0.75  # its correlation with a Gaussian spot
    speck_change: float = 2.0  # the factor by which its contrast may change on calm frames
    speck_carried: int = 30  # as `most_carried`
    ask_above: float = 0.001  # the share of the posterior that a candidate might have
    ask_cover: float = 0.1  # of the box, in a rival's
    rival_reach: float = 0.7  # a rival is near if it is in the box enlarged by exp() of this
    search_every: int = 3  # frames in doubt, when the allowance has run out
    allowance: float = 0.4  # calls of the network, for each frame
    most_allowance: float = 12.0
    most_network_calls: int = 4  # on one frame
    survey_gaps: tuple[int, int] = 18, 120  # frames between scans for rivals, with and without any
