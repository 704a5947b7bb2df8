"""Same speaker or different, by two measures, each with the threshold at which it errs equally on RAVDESS's actors.

Resemblyzer's encoder also guided the voices' fit. The cepstral measure is for reporting only.
A profile is the mean of three clips of one speaker in one emotion. Only speakers of one gender are compared.
"""

import sys
from collections import defaultdict
from collections.abc import Callable
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

import numpy as np
from measuring import EMOTIONS, recordings, remembered
from scipy.fft import dct
from sklearn.covariance import ShrunkCovariance
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict

from tonewright.audio import mel
from tonewright.audio.clip import Clip
from tonewright.audio.levels import levelled, trimmed

sys.path.append(str(Path(__file__).parents[1] / "scripts"))
from voice_fitting import ears

EMODB_MEN = ("03", "10", "11", "12", "15")  # from the corpus's own table of speakers


class Spoken(NamedTuple):
    speaker: str
    gender: str
    emotion: str
    clip: Clip


class Measure(NamedTuple):
    vector: Callable[[Clip], np.ndarray]
    likeness: Callable[[np.ndarray, np.ndarray], float]


@remembered
def speaker_vector(clip: Clip) -> np.ndarray:
    return ears.speaker(ears.samples_of(clip)).numpy()


@remembered
def cepstra(clip: Clip) -> np.ndarray:
    """The mean and spread of 40 cepstral coefficients, without the quietest frames."""
    bands = mel.log_mel(levelled(trimmed(clip.resampled(mel.RATE)), rms=0.05).samples)
    loud = bands.mean(axis=0) > np.percentile(bands.mean(axis=0), 30)
    coefficients = dct(bands, axis=0, norm="ortho")[1:41, loud]
    return np.concatenate([coefficients.mean(axis=1), coefficients.std(axis=1)])


def cosine(one: np.ndarray, other: np.ndarray) -> float:
    return one @ other / np.linalg.norm(one) / np.linalg.norm(other)


def cepstral_measure(people: list[Spoken]) -> Measure:
    """A distance that discounts the ways in which each of `people` varies. Likeness is its negative."""
    vectors, names = np.array([cepstra(each.clip) for each in people]), np.array([each.speaker for each in people])
    rest = np.concatenate([vectors[names == name] - vectors[names == name].mean(axis=0) for name in np.unique(names)])
    spread = rest.std(axis=0)
    precision = ShrunkCovariance(shrinkage=0.1).fit(rest / spread).precision_
    return Measure(lambda clip: cepstra(clip) / spread, lambda a, b: -np.sqrt((a - b) @ precision @ (a - b)))


def actors(folder: Path) -> list[Spoken]:
    found = []
    for row, clip in zip(*recordings(folder), strict=True):
        gender = row.get("gender") or ("male" if row["speaker"] in EMODB_MEN else "female")
        found.append(Spoken(row["speaker"], gender, row["emotion"], clip))
    return found


def comparisons(spoken: list[Spoken], measure: Measure) -> tuple[dict, dict, list[bool]]:
    """Likeness to the speaker's neutral profile, by emotion; and of two speakers in one emotion, by pair.

    Also, for each profile that is not neutral, whether the nearest neutral one is the same speaker's.
    """
    vectors = defaultdict(list)
    for speaker, gender, emotion, clip in spoken:
        vectors[speaker, gender, emotion].append(measure.vector(clip))
    profiles = {key: np.mean(each[:: max(1, len(each) // 3)][:3], axis=0) for key, each in vectors.items()}
    neutral = {key[0]: profile for key, profile in profiles.items() if key[2] == "neutral"}
    own, pairs, named = defaultdict(list), defaultdict(list), []
    for (speaker, _, emotion), profile in profiles.items():
        if emotion != "neutral":
            likeness = {name: measure.likeness(other, profile) for name, other in neutral.items()}
            own[emotion].append(likeness[speaker])
            named.append(max(likeness, key=likeness.get) == speaker)
    for one, other in combinations(sorted(profiles), 2):
        if one[0] != other[0] and one[1:] == other[1:]:
            pairs[one[0], other[0]].append(measure.likeness(profiles[one], profiles[other]))
    return own, pairs, named


def identity_table(groups: dict[str, list[Spoken]], measure: Measure) -> str:
    found = {name: comparisons(group, measure) for name, group in groups.items()}
    same, different = (np.concatenate(list(part.values())) for part in found["RAVDESS"][:2])
    threshold = min(different, key=lambda at: abs(np.mean(same < at) - np.mean(different >= at)))
    lines = ["| Speech | Same as in neutral | Nearest to itself | Others told apart | Closest pair |", f"{'|---' * 5}|"]
    for name, (own, pairs, named) in found.items():
        kept = {emotion: np.array(values) >= threshold for emotion, values in own.items()}
        each = ", ".join(f"{emotion} {sum(hits)} at {np.mean(own[emotion]):.2f}" for emotion, hits in kept.items())
        closest = max(pairs, key=lambda pair: np.mean(pairs[pair]))
        cells = [
            f"{share(np.concatenate(list(kept.values())))} ({each})",
            share(named),
            share(np.concatenate(list(pairs.values())) < threshold),
            f"{np.mean(pairs[closest]):.2f} ({' and '.join(closest)})",
        ]
        lines.append(f"| {name} | {' | '.join(cells)} |")
    return "\n".join([*lines, "", f"Threshold {threshold:.3f}; equal error rate {np.mean(same < threshold):.2f}"])


def gender_line(real: list[Spoken], voices: list[Spoken]) -> str:
    vectors, genders = [speaker_vector(each.clip) for each in real], np.array([each.gender for each in real])
    judge = LogisticRegression(C=10, max_iter=1000).fit(vectors, genders)
    unseen = cross_val_predict(judge, vectors, genders, groups=[each.speaker for each in real], cv=LeaveOneGroupOut())
    ours = judge.predict([speaker_vector(each.clip) for each in voices]) == [each.gender for each in voices]
    return f"Gender heard rightly: RAVDESS {share(unseen == genders)}, voices {share(ours)}"


def share(hits) -> str:
    return f"{sum(hits)} of {len(hits)}"


def speaker_tables(data: Path, voices: list[Spoken]) -> str:
    voices = [each for each in voices if each.emotion in EMOTIONS]
    ravdess, emodb = actors(data / "ravdess"), actors(data / "emodb")
    groups = {"RAVDESS": ravdess, "Voices": voices}
    parts = [
        "Resemblyzer",
        identity_table(groups | {"EmoDB": emodb}, Measure(speaker_vector, cosine)),
        "Cepstra",
        identity_table(groups, cepstral_measure(emodb)),
        gender_line(ravdess, voices),
    ]
    return "\n\n".join(parts)
