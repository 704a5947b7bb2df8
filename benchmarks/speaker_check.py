"""Error rates of `qc.speaker` on real people, and of the audit's test for two names that are one person.

Usage: python benchmarks/speaker_check.py DATA, where DATA holds emodb, ravdess and librispeech.
Needs `pip install --no-deps resemblyzer==0.1.4`.
"""

import csv
import random
import sys
from itertools import combinations
from pathlib import Path

import numpy as np

from tonewright.audio.clip import decode
from tonewright.audio.signal import measure_signal
from tonewright.audit.speakers import MIN_CLIPS
from tonewright.diagnostics.scores import equal_error_rate
from tonewright.qc.checks.speaker import MIN_SECONDS
from tonewright.qc.speaker.embeddings import centroid, pack, unpack
from tonewright.qc.speaker.resemblyzer import Resemblyzer
from tonewright.schemas.settings import BackendSettings
from tonewright.tts.base import Line
from tonewright.tts.kokoro.engine import Kokoro, KokoroSettings

SETTINGS = BackendSettings(kind="resemblyzer")
LINES = {
    "neutral": "The parcel came this morning.",
    "happy": "We finally got the flat we wanted.",
    "sad": "Nobody called me all weekend.",
    "angry": "They charged my card twice again.",
}


def embedded(folder):
    encoder, found = Resemblyzer("speaker", SETTINGS), []
    with (folder / "clips.csv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file):
            clip = decode((folder / row["audio"]).read_bytes())
            if measure_signal(clip).speech_seconds >= MIN_SECONDS:
                found.append((row["speaker"], row.get("emotion", "neutral"), unpack(pack(encoder.embed(clip)))))
    return map(np.array, zip(*found, strict=True))


def show_clip_pairs(speakers, emotions, vectors):
    one, other = np.triu_indices(len(vectors), 1)
    scores, same = (vectors @ vectors.T)[one, other], speakers[one] == speakers[other]
    alike = emotions[one] == emotions[other]
    for title, chosen in (("within an emotion", alike), ("across emotions", ~alike)):
        if chosen.any():
            true, false = scores[chosen & same], scores[chosen & ~same]
            medians = f"medians {np.median(true):.2f} and {np.median(false):.2f}"
            print(f"  {title}: equal error rate {equal_error_rate(true, false):.1%}, {medians}")


def show_name_pairs(speakers, vectors, clips, draws=100):
    """Give each speaker two names with `clips` clips each, and compare the names' means as the audit does."""
    rng, true, false = random.Random(0), [], []
    groups = [list(vectors[speakers == name]) for name in sorted(set(speakers))]
    if len(groups := [group for group in groups if len(group) >= 2 * clips]) < 2:
        return
    for _ in range(draws):
        drawn = [rng.sample(group, 2 * clips) for group in groups]
        first, second = (np.stack([centroid(group[half::2]) for group in drawn]) for half in (0, 1))
        scores, same = first @ second.T, np.eye(len(groups), dtype=bool)
        true += list(scores[same])
        false += list(scores[~same])
    print(f"  {clips} clips a name: the closest strangers score {max(false):.3f}")
    for limit in sorted({0.9, 0.93, 0.95, Resemblyzer.same_person}):
        found, wrong = (np.mean(np.array(scores) >= limit) for scores in (true, false))
        print(f"    at {limit}: finds {found:.0%} of true pairs and {wrong:.2%} of false ones")


def show_closest_voices():
    """The audit's similarity between embedded voices, which are meant to be different people."""
    engine, encoder = Kokoro("kokoro", KokoroSettings(kind="kokoro")), Resemblyzer("speaker", SETTINGS)
    means = {}
    for voice in (voice.name for voice in engine.voices if voice.language == "en"):
        lines = (Line(text, "en", voice, emotion, take=1, seed=0) for emotion, text in LINES.items())
        means[voice] = centroid(encoder.embed(engine.speak(line).clip) for line in lines)
    pairs = sorted(((float(means[a] @ means[b]), a, b) for a, b in combinations(means, 2)), reverse=True)
    print(f"Kokoro: {sum(score >= encoder.same_person for score, *_ in pairs)} of {len(pairs)} pairs count as one")
    print("  closest:", "; ".join(f"{a} and {b} {score:.3f}" for score, a, b in pairs[:8]))


if __name__ == "__main__":
    for corpus in ("emodb", "ravdess", "librispeech"):
        speakers, emotions, vectors = embedded(Path(sys.argv[1]) / corpus)
        print(f"{corpus}: {len(vectors)} clips of {len(set(speakers))} speakers")
        show_clip_pairs(speakers, emotions, vectors)
        for clips in (MIN_CLIPS, 10):
            show_name_pairs(speakers, vectors, clips)
    show_closest_voices()
