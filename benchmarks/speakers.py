"""Same speaker or different, by Resemblyzer's encoder, with the threshold at which it errs equally on real people.

A profile is the mean of three clips of one speaker in one emotion. Only speakers of one gender are compared.
"""

import sys
from collections import defaultdict
from itertools import combinations
from pathlib import Path

import numpy as np
from measuring import EMOTIONS, recordings, remembered
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict

from tonewright.audio.clip import Clip

sys.path.append(str(Path(__file__).parents[1] / "scripts"))
from voice_fitting import ears

Spoken = tuple[str, str, str, Clip]  # speaker, gender, emotion


@remembered
def speaker_vector(clip: Clip) -> np.ndarray:
    return ears.speaker(ears.samples_of(clip)).numpy()


def actors(folder: Path) -> list[Spoken]:
    found = []
    for row, clip in zip(*recordings(folder), strict=True):
        found.append((f"{folder.name} {row['speaker']}", row["gender"], row["emotion"], clip))
    return found


def comparisons(spoken: list[Spoken]) -> tuple[np.ndarray, dict[tuple[str, str], list[float]], list[bool]]:
    """Likeness of each neutral profile to the speaker's other emotions, and of two speakers in one emotion.

    Also, for each profile that is not neutral, whether the nearest neutral one is the same speaker's.
    """
    vectors = defaultdict(list)
    for speaker, gender, emotion, clip in spoken:
        vectors[speaker, gender, emotion].append(speaker_vector(clip))
    means = {key: np.mean(each[:: max(1, len(each) // 3)][:3], axis=0) for key, each in vectors.items()}
    profiles = {key: mean / np.linalg.norm(mean) for key, mean in means.items()}
    neutral = {key[0]: profile for key, profile in profiles.items() if key[2] == "neutral"}
    moved = [(key[0], profile) for key, profile in profiles.items() if key[2] != "neutral"]
    pairs = defaultdict(list)
    for one, other in combinations(sorted(profiles), 2):
        if one[0] != other[0] and one[1:] == other[1:]:
            pairs[one[0], other[0]].append(profiles[one] @ profiles[other])
    named = [max(neutral, key=lambda name: neutral[name] @ profile) == speaker for speaker, profile in moved]
    return np.array([neutral[speaker] @ profile for speaker, profile in moved]), pairs, named


def speaker_table(data: Path, voices: list[Spoken]) -> str:
    groups = {"RAVDESS": actors(data / "ravdess")}
    real = [each for group in groups.values() for each in group]
    groups["Voices"] = [each for each in voices if each[2] in EMOTIONS]
    found = {name: comparisons(group) for name, group in groups.items()}
    same = found["RAVDESS"][0]
    different = np.concatenate(list(found["RAVDESS"][1].values()))
    threshold = min(different, key=lambda at: abs(np.mean(same < at) - np.mean(different >= at)))

    vectors = np.array([speaker_vector(clip) for *_, clip in real])
    people, genders = [each[0] for each in real], [each[1] for each in real]
    judge = LogisticRegression(C=10, max_iter=1000).fit(vectors, genders)
    guesses = cross_val_predict(judge, vectors, genders, groups=people, cv=LeaveOneGroupOut()).tolist()
    guesses += judge.predict([speaker_vector(clip) for *_, clip in groups["Voices"]]).tolist()

    lines = ["| Speech | Same across emotions | Nearest to itself | Others told apart | Closest pair | Gender kept |"]
    lines.append(f"{'|---' * 6}|")
    for name, (own, pairs, named) in found.items():
        others, closest = np.concatenate(list(pairs.values())), max(pairs, key=lambda pair: np.mean(pairs[pair]))
        kept = [guesses.pop(0) == gender for _, gender, *_ in groups[name]]
        shares = [f"{sum(hits)} of {len(hits)}" for hits in (own >= threshold, named, others < threshold, kept)]
        shares.insert(3, f"{np.mean(pairs[closest]):.2f} ({' and '.join(closest)})")
        lines.append(f"| {name} | {' | '.join(shares)} |")
    return "\n".join([*lines, "", f"Threshold {threshold:.3f}; equal error rate {np.mean(same < threshold):.2f}"])
