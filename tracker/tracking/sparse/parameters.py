"""Every tunable number of the default tracker, in one frozen object.

One set serves every video. The ablation and the fitting in training/ vary it with
`dataclasses.replace`. Sizes are the target's, √(w·h), and evidence is in log-odds.
"""

from dataclasses import dataclass
from pathlib import Path

from tracker.tracking.sparse.coder import Coder

WEIGHTS = Path(__file__).with_name("weights")


@dataclass(frozen=True)
class Parameters:
    # What has been trained.
    network: Path = WEIGHTS / "network.npz"
    tracer: Path = WEIGHTS / "tracer.npz"
    judge: Path = WEIGHTS / "judge.npz"

    # The window of features, and the correlation filter on it.
    target_cells: float = 144
    context: float = 1.8  # sizes of background across the window
    scan_context: float = 4.0
    label_sigma: float = 0.068  # sizes
    support: float = 1.12  # of the box's sides, covered by the filter's taps
    young_support: float = 0.6  # until a box has moved, its rim cannot be told from the scenery
    centre_penalty: float = 0.004  # on a tap
    edge_penalty: float = 0.007
    roughness_penalty: float = 0.04  # on fine detail, which a target that bends does not keep
    filter_rate: float = 0.013
    train_every: int = 3  # frames

    # Colour histograms. Their weights are beside a filter whose usual peak is 1.
    colour_rate: float = 0.035
    colour_weight: float = 1.8
    scan_colour_weight: float = 1.0  # less, as a wide area has colours never met before
    ring_weight: float = 0.4  # how much the target's colours round a place count against it
    shift_cost: float = 0.25  # for a shift of one size, and growing with its square

    # Movement against the background. Its weight is beside the colours'.
    movement_weight: float = 1.9
    movement_floor: float = 3.0  # times the change in the surroundings, for a cell to count half
    clear_movement: float = 0.3  # in the target's box, as a rule, for that whole weight
    movement_rate: float = 0.05
    least_movement: float = 0.3  # of that; with less, it is only looked for now and then
    watch_below: float = 0.8  # the same with a better fit than this
    # But always when the filter's peak is below this share of the usual.
    watch_weak_peak: float = 0.7

    # Templates and their coder.
    coder: type[Coder] = Coder
    span: float = 1.28  # of the box's sides, covered by a patch: the outline says most about size
    centre_bias: float = 0.6
    trivial_threshold: float = 2.8  # usual residuals
    anchor: float = 1.8  # the first template's own say; only it is free of drift
    replace_every: int = 24  # frames
    most_hidden: float = 0.3  # of a patch that becomes a template
    rival_every: int = 10  # frames
    rival_below: float = 0.15  # its overlap with the target

    # Particles.
    place_sigma: float = 0.015  # sizes
    size_sigma: float = 0.03
    aspect_sigma: float = 0.02
    angle_sigma: float = 0.06
    trend_sigma: float = 1.5  # more for size and angle, by how fast they are changing
    place_gain: float = 0.7  # the share of the particles' correction taken each frame
    size_gain: float = 0.9
    aspect_gain: float = 0.35
    tempering: float = 0.3  # of the objectives' spread: a sharp fit must not leave one particle
    hidden_damping: float = 0.7  # of size and aspect, when much of the patch is hidden
    growth: float = 0.003  # offsets a bias: a smaller box is smoother, so poor templates prefer it
    upright_pull: float = 0.1
    # More, when it is unlike the first template, as after a turn in depth.
    unlike_pull: float = 0.15

    # Loose boxes. Reach is how far the first box's edges lie from their middle, in its sides.
    loose_reach: float = 0.12
    tight_reach: float = 0.28
    loose_damping: float = 0.8  # of size and aspect
    least_detail: float = 3.0  # pixels of reach; a smaller speck cannot be seen to shrink

    calm_fit: float = 0.84  # above it, every other frame needs no particles and teaches nothing

    # Motion.
    velocity_trust: float = 1.0
    trend_trust: float = 0.7  # in spin and growth

    # The matcher. It is asked when the coder's squared residuals since last time add up to:
    ask_after_change: float = 3.0
    contest_change: float = 1.5  # what the rivals' share of the code adds to that
    unsettled_change: float = 25.0  # and what its last box's squared lack of overlap does
    ask_weak_peak: float = 0.42  # of the usual one
    disagree_below: float = 0.5  # the overlap at which its box becomes a candidate of its own
    resize_below: float = 0.75  # the same for a place that a scan has found
    plausible_when_spent: float = -2.0  # `plausible_above`, when the effort has run out
    least_score: float = -1.0  # its own, for its box to become a candidate
    other_margin: float = 1.0  # another place's score may be so much lower, or twice that if unsure
    agreed_above: float = 0.6  # the overlap with its box, for a view to be remembered
    ask_below: float = 0.7  # evidence
    plausible_above: float = -3.0  # in doubt, the evidence that it takes
    outline_trust: float = 0.95  # in its edges, beside what has been fitted
    place_feedback: float = 0.17  # the share of the outline's offset that goes back into the pose
    shape_feedback: float = 0.2
    slip: float = 0.2  # box sides: an offset so large goes back whole, as the pose has slipped
    shape_slip: float = 0.7  # the same for the logarithms of its sides
    remember_every: int = 25  # frames; a view from just now would agree with a mistake
    remember_above: float = 2.0  # evidence

    # The tracer. It is asked with the matcher, and when the same sum reaches:
    trace_after_change: float = 0.3
    traced_gain: float = 0.9  # the share of the way to its edges. Each of the next six halves it:
    traced_miss: float = 0.095  # box sides, from the first box
    traced_error: float = 0.1  # box sides, as it expects
    traced_size: float = 8.0  # pixels, from above
    traced_looseness: float = 0.3
    traced_fit: float = 0.95  # with the first template
    traced_hidden: float = 0.38
    retrace_below: float = 0.7  # in doubt, the overlap at which its box becomes a candidate
    unbiasing: float = 0.45  # the share of its miss of the first box that is taken off
    matched_odds: float = 0.7  # of the matcher's outline against one that has been traced

    # Alignment of a rigid target.
    rigid_fit: float = 0.65  # with the first template; below it, the first frame is not tried
    rigid_below: float = 0.01  # the share of the variance that a keyframe may leave unexplained
    first_rigid_below: float = 0.1  # the same for the first frame, which is free of drift
    rigidity_gain: float = 0.04  # a frame; when a rigid thing's outline changes, it is covered
    rigidity_kept: float = 0.985
    disputed_below: float = 0.85  # the overlap with the matcher's box that ends a later keyframe
    still_below: float = 0.04  # the change in its picture from one frame to the next
    settle_for: int = 10  # frames after a doubt, before a pose is worth a keyframe
    rigid_change: float = 0.25  # how much a rigid frame counts towards asking the networks

    # Doubt and search. Effort is counted in calls of the matcher, and bounds the mean time.
    effort_rate: float = 0.45  # earned on each frame
    most_effort: float = 30.0  # saved up
    scan_effort: float = 1.2
    searches: bool = True  # whether any candidate but the nearest is tried
    search_below: float = 0.6  # evidence
    search_every: int = 3  # frames in doubt, when the effort has run out
    switch_cost: float = 0.9
    follow_above: float = -4.5  # below it, the box is the predicted one
    trust_at: float = 4.0  # evidence for learning at the full rate
    least_trust: float = 0.5
    worth_a_look: float = 0.3  # of the usual peak, for a place that a scan has found
    least_contrast: float = 4.5  # levels in the first box; with less, it is blank
    cut_above: float = 0.25  # one less the correlation of two frames
    cut_steps: float = 3.0  # times the usual value of that, on top
    always_cut_above: float = 0.6
    cut_cost: float = 1.5  # evidence, like the next three
    revealed_gain: float = 1.5  # for a new thing where a cover has just gone
    return_cost: float = 0.4  # for any place in doubt
    haste_cost: float = 2.5  # for a far place, early in a doubt
    haste_frames: float = 20.0
    confidence_weights: tuple[float, ...] = (0.79, 0.07, 2.15, 6.82, 1.92)
    bystander_change: float = 0.2  # with less, it stood there while the target was seen elsewhere
    covered_below: float = -0.12  # squashed evidence as doubt began; above it, the target may rest
    broken_below: float = 0.75  # of the usual fit
    shape_return: float = 0.3  # a frame in doubt, towards the last shape seen
    ask_in_doubt_every: int = 3  # frames, however implausible the place
    lost_after: int = 30  # frames in doubt
