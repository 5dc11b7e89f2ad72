"""Where the target has been and how sure that was, which says what to expect of a candidate."""

import math

from tracker.tracking.base import Image
from tracker.tracking.particles import LOG_SIZE, Poses
from tracker.tracking.sparse.doubt import Doubt, SceneWatch, sizes_apart
from tracker.tracking.sparse.judge import TYPICAL, Circumstances, squashed
from tracker.tracking.sparse.motion import MotionModel
from tracker.tracking.sparse.parameters import Parameters
from tracker.tracking.sparse.search import Search

SAME_PLACE = 0.7  # sizes
SPREAD = 0.1  # sizes a frame: how fast a hidden target's whereabouts widen
FORGIVING = 0.02  # a frame, of the worst evidence
FIRST_RECORD_RATE = 0.1


class History:
    def __init__(
        self, frame: Image, pose: Poses, time_s: float | None, parameters: Parameters
    ) -> None:
        self.motion = MotionModel(pose, time_s, parameters)
        self.search = Search(frame, pose, parameters.scan_context)
        self.doubt: Doubt | None = None
        self.predicted = self._last_choice = pose
        self._parameters = parameters
        self._scene = SceneWatch(frame)
        self._carried = self._record = self._onset = 1.0
        self._is_walled = False
        self._first_record = TYPICAL.first_score

    @property
    def waited(self) -> int:
        """Frames in doubt."""
        return self.doubt.frames if self.doubt else 0

    def advance(self, frame: Image, time_s: float | None) -> None:
        """Call first on each new frame."""
        self.motion.advance(time_s)
        self.predicted = self.motion.predict()
        self._scene.watch(frame)
        if self.doubt:
            self.doubt.watch(frame)
            # A place that a quick target has merely left is still too, but shows the old scenery.
            p = self._parameters
            self._is_walled = (
                self.doubt.covered
                and self._onset < p.covered_below
                and self.search.change_at(frame, self.motion.pose) > p.bystander_change
            )

    def circumstances(
        self, frame: Image, pose: Poses, inside: float, asked: bool, unbroken: float
    ) -> Circumstances:
        doubt, last, waited = self.doubt, self.motion.pose, self.waited
        apart = sizes_apart(pose, self.predicted)
        continues = (sizes_apart(pose, self._last_choice) if doubt else apart) < SAME_PLACE
        reach = min(apart, sizes_apart(pose, last)) / (1 + SPREAD * waited)
        has_jumped = doubt or apart > 1
        newness = math.tanh(1.5 * doubt.change_at(frame, pose)) if doubt else 0.7
        uncovered = doubt.just_uncovered - doubt.covered if doubt else 0
        p, scene = self._parameters, self._scene
        cut_above = min(p.cut_above + p.cut_steps * scene.usual_step, p.always_cut_above)
        return Circumstances(
            nearness=-math.log1p(min(apart, 20)),
            reach=-math.log1p(min(reach, 10)),
            same_size=-abs(pose[LOG_SIZE] - last[LOG_SIZE]),
            inside=inside,
            newness=newness,
            not_a_bystander=math.tanh(3 * self.search.change_at(frame, pose)) if has_jumped else 1,
            uncovered=uncovered,
            same_scene=-scene.cut,
            carried=self._carried if continues else -1,
            record=self._record,
            first_record=self._first_record,
            in_doubt=bool(doubt),
            waited=waited / (waited + 10),
            youth=1 / (1 + self.motion.sightings / 3),
            unasked=not asked,
            uncut=-(scene.cut > cut_above),
            unwalled=-bool(doubt and self._is_walled),
            revealed=max(2 * newness - 1, 0) * (uncovered > 0),
            unbroken=unbroken,
        )

    def cost(self, circumstances: Circumstances) -> float:
        """What comes off the judge's evidence. It weighs one frame, but a wrong belief lasts."""
        p = self._parameters
        cost = -p.cut_cost * circumstances.uncut - p.revealed_gain * circumstances.revealed
        if self.doubt and not self.doubt.just_uncovered:
            # What turns up far away, so soon, is mostly a look-alike.
            far = min(max(math.expm1(-circumstances.reach) - 1, 0), 1)
            cost += p.return_cost + p.haste_cost * far * math.exp(-self.waited / p.haste_frames)
        return cost

    def chose(self, pose: Poses, evidence: float) -> None:
        self._carried, self._last_choice = squashed(evidence), pose
        self._record = min(self._carried, self._record + FORGIVING)

    def saw(self, frame: Image, pose: Poses, first_score: float | None) -> None:
        """The target is at `pose`, where the network gave this score if it was asked."""
        self.motion.observe(pose)
        self.search.remember(frame, pose)
        self._scene.remember()
        self.doubt = None
        if first_score is not None:
            self._first_record += FIRST_RECORD_RATE * (squashed(first_score) - self._first_record)

    def moved_to(self, pose: Poses) -> None:
        """The target is known to be at `pose`, though it may not be seen there."""
        self.motion.observe(pose)
        self.doubt = None

    def missed(self, frame: Image) -> None:
        if not self.doubt:
            self.doubt, self._onset = Doubt(frame, self.motion.pose), self._carried
