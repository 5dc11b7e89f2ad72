"""Fit the likelihood, and the trust in the network's edges, to the tracker's own candidates.

    python -m training.fit_likelihood DATA likelihood.npz

A likelihood changes which candidates turn up, so tracking and fitting take turns, and the last few
rounds' rows are kept. The first round tracks by the network's score and the coder's fit alone.
"""

import argparse
import dataclasses
import functools
import itertools
import tempfile
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit
from threadpoolctl import threadpool_limits

from tracker.boxes import overlaps
from tracker.evaluation.running.worker_process import SPAWN
from tracker.tracking.settings import SparseSettings
from tracker.tracking.sparse.boxes.edges import OFFERS, OWN_CUES, SHARED_CUES
from tracker.tracking.sparse.hypotheses.cues import EITHER_WAY, LOOKS, NAMES, OF_IDENTITY
from tracker.tracking.sparse.hypotheses.drift import SIGNS
from tracker.tracking.sparse.hypotheses.likelihood import Likelihood, Posterior
from tracker.tracking.sparse.outline import outline_of
from tracker.tracking.sparse.parameters import Parameters
from tracker.tracking.sparse.tracker import SparseTracker
from training import look_alikes
from training.clips import Clip, tuning_clips, tuning_crowds
from training.crowds import Crowd
from training.episodes import Episode, episodes
from training.variants import VARIANTS

UNITS = 8
RAMP = 0.1, 0.4  # overlaps, over which a candidate comes to count as the target
KEPT_ROUNDS = 4
MOST_DECISIONS = 100_000
# A wrong belief teaches the tracker, so it costs more than a wrong doubt: in sight, and in doubt.
MISTAKE_COSTS = np.array((1.0, 3.0))
LONG, ASTRAY = 300, 3  # decisions: of one kind in an episode; and running on something else
# Least weights. A believed mode must not fade for having a twin elsewhere, and a target that has
# left must be recognised to come back.
LEAST_FOR_IDENTITY = {"believed": 1.5, "present": 0.7}
MOST_FOR_IDENTITY = {"unmistakable": 4.0}  # there may always be a look-alike that was never met
PRESENCE_WEIGHT = 0.25  # of the loss for presence alone, beside the posterior's
DECAY, EDGE_DECAY, DRIFT_DECAY = 6e-4, 2e-5, 1e-2
IDENTITY_DECAY = 3e-3  # more, so that no one cue decides between twins
EDGE_CUES = SHARED_CUES + OWN_CUES
HEADS = "undetected", "detected"
Weights = dict[str, NDArray]


class Rows(NamedTuple):
    """A row for each candidate. Those that were weighed together make one decision."""

    cues: NDArray
    log_prior: NDArray
    log_claim: NDArray
    is_detected: NDArray
    label: NDArray  # its due share of the posterior
    is_scenery: NDArray  # on neither the target nor a known look-alike
    weight: NDArray  # its decision's
    is_first: NDArray  # of its decision

    @classmethod
    def joined(cls, parts: Sequence["Rows"]) -> "Rows":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))


class Record(NamedTuple):
    candidates: Rows
    edges: NDArray  # rows of the cues, the offers, the kind, the truth and a weight
    drifts: NDArray  # for each followed frame, the signs, whether it is off, and a weight

    @classmethod
    def joined(cls, parts: Sequence["Record"]) -> "Record":
        candidates, *tables = zip(*parts, strict=True)
        return cls(Rows.joined(candidates), *map(np.concatenate, tables))


class Recording(Likelihood):
    posteriors: list[Posterior]

    def weigh(self, *arguments: Any) -> Posterior:
        self.posteriors.append(super().weigh(*arguments))
        return self.posteriors[-1]


def labels_of(posterior: Posterior, true: NDArray, others: NDArray | None) -> NDArray:
    """Each candidate's due share, and whether it is scenery.

    One that is more on a look-alike than on the target is not the target.
    """
    boxes = np.array([each.candidate.box for each in posterior.weighed])
    own = np.nan_to_num(overlaps(boxes, true))
    worth = np.clip((own - RAMP[0]) / (RAMP[1] - RAMP[0]), 0, 1)
    other = 0 * own
    if others is not None:
        other = np.nan_to_num(overlaps(boxes[:, None], others)).max(axis=1)
        worth *= np.clip(0.5 + 3 * (own - other), 0, 1)
    shares = worth * np.exp(10 * own)
    shares *= worth.max() / (shares.sum() + 1e-9)
    return np.column_stack([shares, (own < RAMP[0]) & (other < RAMP[1] / 2)])


def record(model: SparseTracker, episode: Episode) -> Record:
    model.likelihood = Recording
    model.init(episode.pictures[0], episode.truth[0])
    rows, edge_rows = [], [np.empty((0, OFFERS * (EDGE_CUES + 1) + 2))]
    drifts, boxes = [], episode.truth if episode.labelled is None else episode.labelled
    for frame, true in enumerate(episode.truth[1:], 1):
        model.models.likelihood.posteriors = posteriors = []
        box = model.update(episode.pictures[frame]).box
        others = None if episode.others is None else episode.others[frame]
        for posterior in posteriors:
            labels = labels_of(posterior, true, others)
            for index, (each, label) in enumerate(zip(posterior.weighed, labels, strict=True)):
                is_detected = each.candidate.detection is not None
                logs = np.log((each.prior_odds + 1e-15, each.claim))
                rows.append((each.cues, *logs, is_detected, *label, 0.0, index == 0))
        if not posteriors:
            continue
        overlap = np.nan_to_num(overlaps(np.array(box), boxes[frame]))
        # Someone who leaves a crowd may come back under another number.
        is_known = episode.labelled is None or np.isfinite(boxes[frame, 0])
        if is_known and posteriors[-1].confidence > 0.5 and not RAMP[0] < overlap < RAMP[1]:
            drifts.append((*model.models.drift.signs, overlap <= RAMP[0]))
        if (edges := model.models.placer.last.edges) and labels[0, 0] > 0.5 and episode.is_real:
            wanted = outline_of(tuple(true), edges.pose)
            edge_rows.append(np.column_stack([*edges.cues, edges.offers.T, (0, 0, 1, 1), wanted]))
    found = Rows(*(np.array(column, np.float32) for column in zip(*rows, strict=True)))
    tables = (
        np.concatenate(edge_rows),
        np.reshape(drifts, (-1, SIGNS + 1))[:: 1 if episode.is_real else 4],
    )
    # A long episode's rows are much alike.
    tables = (np.insert(t, t.shape[1], (1 + len(t) / 240) ** -0.5, axis=1) for t in tables)
    return Record(_weighted(found), *tables)


def _weighted(rows: Rows) -> Rows:
    """For one episode. The start of a mistake matters most, and a long one says little more.

    Once the tracker has gone astray, its rows teach only if they offer the target as well.
    """
    starts, decision = np.flatnonzero(rows.is_first), rows.is_first.cumsum(dtype=int) - 1
    in_doubt = rows.cues[starts, NAMES.index("in_doubt")].astype(int)
    is_wrong, is_offered = rows.label[starts] < 0.3, np.add.reduceat(rows.label, starts) > 0.3
    is_astray, numbers = is_wrong & (in_doubt == 0), np.arange(len(starts))
    astray_for = numbers - np.maximum.accumulate(np.where(is_astray, -1, numbers))
    case = 2 * in_doubt + is_wrong
    weights = np.where(is_wrong, MISTAKE_COSTS[in_doubt], 1) / np.sqrt(
        1 + np.bincount(case)[case] / LONG
    )
    weights /= 1 + (astray_for / np.where(is_offered, LONG, ASTRAY)) ** 2
    return rows._replace(weight=weights[decision].astype(np.float32))


def episodes_of(source: Clip | Crowd, other: Clip, seed: int) -> Iterator[Episode]:
    rng = np.random.default_rng(seed)
    if isinstance(source, Crowd):
        yield from look_alikes.from_crowd(source, source.pictures(), 6 * len(source.spans()), rng)
        return
    clip, donor = source.episode(), other.episode(80)
    yield from episodes(clip, donor, rng)
    start = rng.integers(max(len(clip.truth) - 70, 0) + 1)
    yield look_alikes.with_twin(clip.part(slice(start, start + 70)), rng)
    for _ in range(2):
        yield look_alikes.rendered(clip.pictures[start], donor.pictures[-1], rng)


def rows_of(
    source: Clip | Crowd, other: Clip, seed: int, variant: str, parameters: Parameters
) -> Record:
    cv2.setNumThreads(1)
    found = [
        record(VARIANTS[variant](SparseSettings(), seed, parameters), episode)
        for episode in episodes_of(source, other, seed)
        if len(episode.truth) > 5 and np.isfinite(episode.truth[0, 0])
    ]
    return Record.joined(found)


def fit_edges(rows: NDArray) -> NDArray:
    """The weights whose outline misses the true one least, for a place and for a side."""
    fitted = []
    for part in (rows[rows[:, -3] == is_side] for is_side in (0, 1)):
        cues = part[:, : OFFERS * EDGE_CUES].reshape(-1, OFFERS, EDGE_CUES).swapaxes(0, 1).copy()
        offers, true, weight = (
            part[:, -3 - OFFERS : -3].T,
            part[:, -2],
            part[:, -1] / part[:, -1].sum(),
        )

        def loss(numbers: NDArray, cues=cues, offers=offers, true=true, weight=weight) -> tuple:
            shares = expit((cues @ numbers.reshape(OFFERS, -1, 1))[..., 0])
            miss = (shares * offers).sum(axis=0) - true
            length = np.hypot(miss, 0.02)
            slopes = weight * miss / length * offers * shares * (1 - shares)
            gradient = (slopes[:, None] @ cues).ravel() + 2 * EDGE_DECAY * numbers
            return 100 * (weight @ length + EDGE_DECAY * numbers @ numbers), 100 * gradient

        found = minimize(loss, np.zeros(OFFERS * EDGE_CUES), jac=True, method="L-BFGS-B")
        fitted.append(found.x.reshape(OFFERS, -1))
    return np.array(fitted)


def fit_drift(rows: NDArray) -> NDArray:
    """A logistic regression, in which no sign speaks against a drift."""
    signs, is_off = rows[:, :SIGNS], rows[:, SIGNS]
    mean, spread = signs.mean(axis=0), signs.std(axis=0) + 0.02
    inputs = np.column_stack([(signs - mean) / spread, np.ones(len(rows))])
    weight = rows[:, -1] / rows[:, -1].sum()
    decays = np.append(np.full(SIGNS, DRIFT_DECAY), 0)

    def loss(numbers: NDArray) -> tuple[float, NDArray]:
        odds = inputs @ numbers
        value = weight @ (np.logaddexp(0, odds) - is_off * odds) + decays @ numbers**2
        return value, weight * (expit(odds) - is_off) @ inputs + 2 * decays * numbers

    bounds = [(0, None)] * SIGNS + [(None, None)]
    *gains, constant = minimize(loss, np.zeros(SIGNS + 1), jac=True, bounds=bounds).x
    return np.append(gains / spread, constant - gains / spread @ mean)


def thinned(rows: Rows) -> Rows:
    """About MOST_DECISIONS at most, which weigh as much as all did."""
    decision, weight = rows.is_first.cumsum(dtype=int) - 1, rows.weight[rows.is_first > 0]
    chance = np.minimum(weight * MOST_DECISIONS / weight.sum(), 1)
    is_kept = (np.random.default_rng(0).random(len(chance)) < chance)[decision]
    rows = rows._replace(weight=rows.weight / chance[decision])
    return Rows(*(column[is_kept] for column in rows))


def _balanced(rows: Rows) -> tuple[NDArray, NDArray]:
    """Each row's weights as the target and as scenery, whose sums are equal in each situation.

    A classifier of these gives a likelihood ratio. Fitted through the posterior alone, presence
    would learn nothing from the many candidates that their prior rules out.
    """
    case = (2 * (rows.cues[:, NAMES.index("believed")] > 0.5) + rows.is_detected).astype(int)
    shares = np.bincount(case, rows.weight) / rows.weight.sum()
    target, scenery = (
        each * (PRESENCE_WEIGHT * shares / (np.bincount(case, each) + 1e-9))[case]
        for each in (rows.weight * (rows.label > 0.7), rows.weight * rows.is_scenery)
    )
    return target, scenery


def fit_ratio(rows: Rows) -> Weights:
    """The weights with the least cross-entropy, none of them against its cue's direction."""
    mean, spread = rows.cues.mean(axis=0), rows.cues.std(axis=0) + 0.02
    inputs = np.column_stack([(rows.cues - mean) / spread, np.ones(len(rows.cues), np.float32)])
    centre = np.append(mean / spread, 0)  # put back for identity, whose constant term is bounded
    heads = [np.flatnonzero(rows.is_detected == head) for head in range(len(HEADS))]
    inputs, shape = [inputs[each] for each in heads], (UNITS + 2, len(NAMES) + 1)
    starts, decision = np.flatnonzero(rows.is_first), rows.is_first.cumsum(dtype=int) - 1
    weight = rows.weight / rows.weight[starts].sum()
    as_target, as_scenery = _balanced(rows)
    is_free = [name in EITHER_WAY for name in NAMES]
    bounds = [(None, None) if free else (0, None) for free in (*is_free, True)] * (UNITS + 1)
    least = spread * [LEAST_FOR_IDENTITY.get(name, 0) for name in NAMES]
    most = spread * [
        MOST_FOR_IDENTITY.get(name, np.inf) if name in OF_IDENTITY else 0 for name in NAMES
    ]
    bounds += [*zip(least, most, strict=True), (None, 0), *[(0, None)] * UNITS]
    decays = np.r_[np.tile([1.0] * len(NAMES) + [0.0], shape[0]), np.ones(UNITS)]
    decays[-UNITS - shape[1] : -UNITS] *= IDENTITY_DECAY / DECAY
    decays = np.tile(DECAY * decays, len(HEADS))

    def split(numbers: NDArray) -> list[tuple[NDArray, NDArray]]:
        parts = numbers.astype(np.float32).reshape(len(HEADS), -1)
        return [(part[:-UNITS].reshape(shape), part[-UNITS:]) for part in parts]

    def loss(numbers: NDArray) -> tuple[float, NDArray]:
        ratios, inner = np.empty((2, len(weight))), []
        for (hidden, output), chosen, given in zip(split(numbers), heads, inputs, strict=True):
            summed = hidden @ given.T
            summed[-1] += hidden[-1] @ centre
            shrink = 1 / np.sqrt(1 + summed[:UNITS] ** 2)
            inner.append((summed[:UNITS] * shrink, shrink * shrink * shrink * output[:, None]))
            summed[UNITS] += output @ inner[-1][0]
            ratios[:, chosen] = summed[UNITS:]
        ratios[1] -= rows.log_claim
        against = np.exp(-ratios.clip(-100, 100))
        log_odds = rows.log_prior - np.log(against.sum(axis=0))
        odds = np.exp(log_odds)
        totals = 1 + np.add.reduceat(odds, starts)
        value = weight[starts] @ np.log(totals) - (weight * rows.label) @ log_odds
        slopes, gradient = weight * (odds / totals[decision] - rows.label), []
        slopes = (against * (slopes / against.sum(axis=0))).astype(np.float32)
        value += (as_target + as_scenery) @ np.log1p(against[0]) + as_scenery @ ratios[0]
        slopes[0] += (as_target + as_scenery) / (1 + against[0]) - as_target
        for (units, gains), chosen, given in zip(inner, heads, inputs, strict=True):
            own = slopes[:, chosen]
            by_hidden = np.vstack([gains * own[0], own]) @ given
            by_hidden[-1] += own[-1].sum() * centre
            gradient += [by_hidden.ravel(), units @ own[0]]
        return value + decays @ numbers**2, np.concatenate(gradient) + 2 * decays * numbers

    rng = np.random.default_rng(0)
    hidden = rng.exponential(0.1, shape) * (rng.random(shape) < 0.5)
    hidden[:, -1] = *rng.normal(0, 1, UNITS + 1), 0.0
    start = np.tile(np.r_[hidden.ravel(), np.full(UNITS, 0.5)], len(HEADS))
    found = minimize(loss, start, jac=True, bounds=bounds * len(HEADS), options={"maxiter": 200})
    weights = {}
    for head, (hidden, output) in zip(HEADS, split(found.x), strict=True):
        scaled = hidden[:, :-1] / spread
        weights[f"{head}.hidden"] = np.column_stack([scaled, hidden[:, -1] - scaled @ mean])
        weights[f"{head}.hidden"][-1, -1] = hidden[-1, -1]
        weights[f"{head}.output"] = output
    return weights


def fit(recorded: Sequence[Record], typical: NDArray | None) -> Weights:
    """Recorded gains are beside the `typical` looks, so those are fitted once and then kept."""
    rows, edges, drifts = Record.joined(recorded)
    rows = thinned(rows)
    if typical is None:
        typical = np.median(rows.cues[rows.label > 0.9, : len(LOOKS)], axis=0)
    fitted = {"edges": fit_edges(edges), "drift": fit_drift(drifts), "typical": typical}
    return fit_ratio(rows) | fitted


def first_guess() -> Weights:
    ratio = np.zeros((2, len(NAMES) + 1))
    for name, weight in (("score", 5), ("fit", 10), ("peak_gain", 5), ("gate", -0.3)):
        ratio[0, NAMES.index(name)] = weight
    ratio[0, -1] = -5
    for name, weight in (("clear_margin", 4), ("believed", 1)):
        ratio[1, NAMES.index(name)] = weight
    edges = np.zeros((2, OFFERS, EDGE_CUES))
    edges[:, :, 0] = 2, -1.5, -1.5
    heads = {f"{head}.hidden": ratio for head in HEADS}
    heads |= {f"{head}.output": np.zeros(0) for head in HEADS}
    drift = np.append(np.zeros(SIGNS), -10)
    return {**heads, "edges": edges, "drift": drift, "typical": np.full(len(LOOKS), 0.45)}


def save(path: Path, weights: Weights) -> Path:
    np.savez(path, **{name: np.asarray(each, np.float32) for name, each in weights.items()})
    return path


def main() -> None:
    parser = argparse.ArgumentParser(description="Fit the default tracker's likelihood.")
    parser.add_argument("data", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--rounds", type=int, default=6)
    parser.add_argument("--variant", choices=VARIANTS, default="whole", help="for the ablation")
    parser.add_argument("--start", type=Path, help="weights to track the first round with")
    arguments = parser.parse_args()
    clips = tuning_clips(arguments.data)
    sources, rounds = [*tuning_crowds(arguments.data), *clips], []
    weights = dict(np.load(arguments.start)) if arguments.start else first_guess()
    pool = ProcessPoolExecutor(mp_context=SPAWN, initializer=threadpool_limits, initargs=(1,))
    with pool, tempfile.TemporaryDirectory() as folder:
        for number in range(arguments.rounds):
            # A new name each time, as a process keeps the weights that it has read.
            file = save(Path(folder, f"{number}.npz"), weights)
            parameters = dataclasses.replace(Parameters(), likelihood=file)
            job = functools.partial(rows_of, variant=arguments.variant, parameters=parameters)
            donors = np.random.default_rng(number).permutation(len(sources)) % len(clips)
            seeds = itertools.count(number * len(sources))
            rounds.append(list(pool.map(job, sources, [clips[k] for k in donors], seeds)))
            is_guessed = not (number or arguments.start)
            recorded = list(itertools.chain(*rounds[-KEPT_ROUNDS:]))
            weights = fit(recorded, None if is_guessed else weights["typical"])
            rounds = [] if is_guessed else rounds
            save(arguments.out, weights)
            print(f"Round {number + 1} is fitted.", flush=True)


if __name__ == "__main__":
    main()
