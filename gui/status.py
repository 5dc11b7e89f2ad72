"""The two sentences of the status bar."""

from tracker.estimate import State
from tracker.session.session import Session


def advice(session: Session) -> str:
    """What a person might do next."""
    target, frame = session.target, session.player.position
    if target is None:
        return "Find a frame where the target is clear, and drag a box around it or press Find."
    if session.live:
        return "Drag the box to correct it. Record (Ctrl+R) to review and correct the run later."
    if session.player.direction < 0:
        return "Tracking backwards. Press Space where the earlier track is good."
    if session.playing:
        return "Space pauses. To follow something in a video of your own, drop it on this window."
    segment = session.project.segment_at(target.name, session.document.main_tracker, frame)
    if segment is None:
        return "The target has no box on this frame. Drag one, or go to a ◆ and track from there."
    if session.anchor is not None:
        return "Go to the stretch's other end. Y marks it as right, V as hidden, and U unmarks it."
    if swap := next((each for each in session.project.swaps() if each.frame == frame), None):
        return (
            f"{swap.first} and {swap.second} may change places here. Q exchanges them; Y accepts."
        )
    if mark := target.mark_at(frame):
        return f"This frame is marked as {mark.kind}, and no tracking changes it. U unmarks it."
    if segment.run.is_earlier(frame) and not segment.run.is_of_detections:
        return "This box is from another release of sparsetrack. Edit > Track Again replaces it."
    if target.correction_at(frame):
        return "Space tracks on from this box, and B tracks backwards."
    if target.blurred and target.name in session.overview.doubtful_on(frame, frame):
        return "The target may show here. Correct its box, or press Y if the boxes are right."
    if (estimate := segment.estimate_at(frame)) and estimate.state != State.TRACKING:
        return "The tracker is unsure here. Step to where the target is clear and drag the box."
    return "Drag the box to correct it. D finds the next doubtful frame, and N adds a target."


def activity(session: Session) -> str:
    """What is going on behind the picture, apart from tracking."""
    if recorder := session.recorder:
        return "Recording has failed; stop it to see why" if recorder.failed else "● Recording"
    if outages := session.outages():
        return outages[0]
    return f"Loading {', '.join(session.loading)}…" if session.loading else ""
