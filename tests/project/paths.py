"""Tracks made from known centres."""

import numpy as np

from tracker import State
from tracker.project.calibration import Calibration
from tracker.project.measures import Choices, Measurement
from tracker.track import ROW, STATES, Track

FPS = 30
HUNDRED_TO_THE_METRE = Calibration((0, 0), (100, 0), 1.0)


def track_of(points, hidden=(), jumps=()):
    points = np.asarray(points, float)
    rows = np.zeros(len(points), ROW)
    rows["time_s"] = np.arange(len(points)) / FPS
    rows["box"] = np.column_stack([points - 5, np.full(points.shape, 10)])
    rows["state"][list(hidden)] = STATES.index(State.OCCLUDED)
    track = Track(rows)
    track.jumps = tuple(jumps)
    return track


def measured(camera=None, **things):
    """Centres or tracks under one-letter names, and choices under their own."""
    tracks = {
        name: path if isinstance(path, Track) else track_of(path)
        for name, path in things.items()
        if len(name) == 1
    }
    choices = {name: value for name, value in things.items() if len(name) > 1}
    return Measurement(tracks, Choices(**{"scale": HUNDRED_TO_THE_METRE} | choices), camera)


def line(start, step, count=60):
    return np.add(start, np.outer(np.arange(count), step))


def circle(radius, turns_per_s, count):
    """Anticlockwise on the screen, about the picture's corner."""
    turn = 2 * np.pi * turns_per_s * np.arange(count) / FPS
    return radius * np.column_stack([np.cos(turn), -np.sin(turn)])


def bouncing(seed, kept=0.8, count=66):
    """A dropped ball's pixels and their velocities, with y down, and the times of its impacts."""
    times, fall_s = np.arange(count) / FPS, np.random.default_rng(seed).uniform(0.55, 0.62)
    speeds = 981 * fall_s * kept ** np.arange(5)
    starts = np.cumsum([-fall_s, *(2 * speeds[:-1] / 981)])
    flight = starts.searchsorted(times) - 1
    since, rising = times - starts[flight], speeds[flight]
    points = np.column_stack([80 * times, 300 - rising * since + 981 / 2 * since**2])
    return (
        points,
        np.column_stack([0 * times + 80, 981 * since - rising]),
        starts[1 : flight[-1] + 1],
    )
