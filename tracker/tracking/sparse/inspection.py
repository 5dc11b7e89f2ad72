"""The default tracker's working state, as a person is shown it."""

import numpy as np

from tracker.tracking.base import Inspection
from tracker.tracking.sparse.appearance.templates import FIRST, Codes
from tracker.tracking.sparse.hypotheses.motion import WEIGHT, States
from tracker.tracking.sparse.hypotheses.particles import Modes
from tracker.tracking.sparse.hypotheses.rivals import boxes_of
from tracker.tracking.sparse.models import Models


def inspection_of(models: Models, particles: States, modes: Modes, codes: Codes) -> Inspection:
    sampler, code = models.templates.sampler, codes.by_all.code
    pictures = np.array([sampler.picture(each) for each in models.templates.pixels])
    states = np.array([mode.state for mode in (*modes.in_view, modes.unseen)])
    return Inspection(
        particles=np.array(boxes_of(particles)),
        weights=particles[:, WEIGHT].copy(),
        templates=pictures[FIRST:],
        coefficients=code.copy(),
        patch=sampler.picture(models.pixels),
        reconstruction=np.einsum("t,tij->ij", code, pictures[FIRST:]),
        occlusion=sampler.magnitudes(codes.by_all.trivial),
        rivals=pictures[:FIRST],
        rival_coefficients=codes.with_rivals.code[:FIRST].copy(),
        rival_boxes=np.reshape(boxes_of(models.rivals), (-1, 4)),
        modes=np.array(boxes_of(states)),
        mode_weights=states[:, WEIGHT],
    )
