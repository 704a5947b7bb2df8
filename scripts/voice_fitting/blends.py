"""Choose our voices: blends of three stock voices, as unlike each other as a speaker encoder finds them."""

import numpy as np
import torch

from voice_fitting import ears

NAMES = {
    "female": ["alder", "birch", "clover", "dahlia", "elm", "fern", "maple", "nettle", "olive"],
    "male": ["granite", "heron", "ivory", "juniper", "kestrel", "larch", "pine", "quartz", "rowan"],
}
_SHARES = np.array([0.45, 0.35, 0.20])
_STRETCH = 1.35  # away from the gender's mean, toward which blending pulls every voice
_PITCHES = {"female": (180, 235), "male": (95, 130)}  # in Hz, with room to rise and fall
_UNUSED = ("af_nicole", "am_santa", "em_santa", "pm_santa")  # a whisper, and three old men
_SWAPS = 30_000


def choose_blends(samples: dict[str, torch.Tensor]) -> dict[str, dict[str, float]]:
    """Each voice's weight on each stock voice. A blend's pitch and sound are taken to blend as its style does."""
    blends: dict[str, dict[str, float]] = {}
    for gender, names in NAMES.items():
        stock = [name for name in samples if name[1] == gender[0] and name[0] != "z" and name not in _UNUSED]
        sounds = np.array([ears.speaker(samples[name]).numpy() for name in stock])
        pitches = np.array([np.median(ears.pitches(samples[name])) for name in stock])
        english = np.array([name[0] in "ab" for name in stock])
        weights = _search(len(names), sounds, pitches, english, 12 * np.log2(np.array(_PITCHES[gender]) / 100))
        blends |= {name: dict(zip(stock, row.tolist(), strict=True)) for name, row in zip(names, weights, strict=True)}
    return blends


def _search(count: int, sounds: np.ndarray, pitches: np.ndarray, english: np.ndarray, limits: np.ndarray) -> np.ndarray:
    def weights(parents: np.ndarray) -> np.ndarray:
        return np.asarray(_STRETCH * _SHARES @ np.eye(len(sounds))[parents] + (1 - _STRETCH) / len(sounds))

    def cost(parents: np.ndarray) -> float:
        blended, pitch = weights(parents) @ sounds, weights(parents) @ pitches
        blended /= np.linalg.norm(blended, axis=1, keepdims=True)
        alike = (blended @ blended.T)[np.triu_indices(count, 1)]
        faults = sum(len(set(row)) < 3 for row in parents) + (~english[parents[:, 0]]).sum()
        closest = np.log(np.exp(40 * alike).sum()) / 40  # a soft maximum
        return float(closest + faults + 0.05 * np.abs(pitch - pitch.clip(*limits)).sum())

    random = np.random.default_rng(0)
    parents, lowest = random.integers(len(sounds), size=(count, 3)), np.inf
    for heat in np.geomspace(0.01, 0.0002, _SWAPS):
        trial = parents.copy()
        trial[random.integers(count), random.integers(3)] = random.integers(len(sounds))
        if (found := cost(trial)) < lowest + heat * random.exponential():
            parents, lowest = trial, found
    return weights(parents)
