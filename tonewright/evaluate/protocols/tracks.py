"""Valence, arousal and dominance tracks in EMO-Reasoning's layout, and its scores over them."""

import re
from collections.abc import Mapping
from itertools import pairwise
from pathlib import Path
from statistics import fmean

import numpy as np

from tonewright.errors import BadInput
from tonewright.evaluate.cells import number
from tonewright.evaluate.statistics import Array
from tonewright.files.paths import files_in
from tonewright.files.table import read_table

Track = Array  # a row a second: valence, arousal, dominance
TrackPair = tuple[Track, Track]  # the user's turn and the agent's

THRESHOLDS = {
    "low_valence": -0.07,
    "high_arousal": 0.345,
    "low_dominance": 0.210,
    "valence_shift": 0.211,
    "arousal_shift": -0.105,
    "dominance_shift": 0.098,
    "jump": 0.04,
}
_DIMENSIONS = ("valence", "arousal", "dominance")
_STEEPNESS = 5
_MAX_ROWS = 3600


def read_track(path: Path) -> Track:
    rows = read_table(path, required="valence")
    if len(rows) > _MAX_ROWS:
        raise BadInput(f"{path} has {len(rows)} rows. A track is one turn, at one row a second.")
    remedy = "Every row needs a valence, an arousal and a dominance."
    return np.array(
        [
            [number(r.cells.get(name, ""), f"{path}, line {r.line}, {name}", remedy) for name in _DIMENSIONS]
            for r in rows
        ]
    )


def read_speaker(folder: Path) -> list[Track]:
    """In name order, with turn 10 after turn 2."""
    if not (files := files_in(folder, ".csv")):
        raise BadInput(f"{folder} holds no CSV files. The user's tracks go in speaker_0 and the agent's in speaker_1.")
    files.sort(key=lambda file: re.sub(r"\d+", lambda digits: digits[0].zfill(20), file.name))
    return [read_track(file) for file in files]


def single_turn(user: Track, agent: Track, limits: Mapping[str, float]) -> dict[str, float]:
    """Contagion (ECS), balancing (EBS), stability (ESS) and their weighted sum (ERS). None is clipped."""
    ecs = 1 - _STEEPNESS * _distances(user, agent)[:2].sum() / (4 * max(len(user), len(agent)))

    valence, arousal, dominance = user.mean(axis=0)
    extreme = [valence < limits["low_valence"], arousal > limits["high_arousal"], dominance < limits["low_dominance"]]
    balanced = user + np.array([limits[f"{name}_shift"] for name in _DIMENSIONS])
    ebs = 1 - _STEEPNESS * _distances(balanced, agent)[extreme].mean() / len(user) if any(extreme) else 1.0

    steps = np.abs(np.diff(agent, axis=0))
    jumps = steps[steps > limits["jump"]]
    ess = 1 - _STEEPNESS * jumps.mean() if jumps.size else 1.0

    ers = 0.7 * ecs + 0.3 * ess if ebs == 1 else 0.4 * ecs + 0.4 * ebs + 0.2 * ess
    return {"ecs": float(ecs), "ebs": float(ebs), "ess": float(ess), "ers": float(ers)}


def cross_turn(exchanges: list[TrackPair], limits: Mapping[str, float]) -> dict[str, float]:
    """The same four over two or more exchanges, where stability is between the agent's turns."""
    turns = [single_turn(user, agent, limits) for user, agent in exchanges]
    ecs = fmean(turn["ecs"] for turn in turns)
    balancing = [turn["ebs"] for turn in turns if turn["ebs"] != 1]
    ebs = fmean(balancing or [1.0])
    drifts = (_distances(a, b).sum() / (6 * max(len(a), len(b))) for a, b in pairwise(agent for _, agent in exchanges))
    ess = 1 - _STEEPNESS * fmean(drifts)
    ers = 0.35 * ecs + 0.35 * ebs + 0.3 * ess if balancing else 0.6 * ecs + 0.4 * ess
    return {"ct_ecs": ecs, "ct_ebs": ebs, "ct_ess": ess, "ct_ers": ers}


def _distances(one: Track, other: Track) -> Array:
    """The cost of the best time warp between two tracks, for each dimension on its own."""
    best = np.abs(one[0] - other).cumsum(axis=0)
    for frame in one[1:]:
        costs = np.abs(frame - other)
        entering = np.minimum(best, np.vstack([best[:1], best[:-1]])) + costs
        # A path enters this row at some column and then runs along it, which a running minimum finds at once.
        along = costs.cumsum(axis=0)
        best = np.minimum.accumulate(entering - along, axis=0) + along
    distances: Array = best[-1]
    return distances
