"""Error rates of the sound fingerprint: copies of a recording that it misses, and other recordings that it confuses.

Usage: python benchmarks/recordings.py FOLDER...

Each folder holds FLAC recordings of speech. RAVDESS has two takes of each sentence by each actor.
"""

import io
import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
import soundfile

from tonewright.audio.clip import Clip, decode
from tonewright.audio.fingerprint import SAME_RECORDING, fingerprint

COPIED = 4  # one recording in this many


def saved(clip: Clip, container: str, **options: object) -> Clip:
    file = io.BytesIO()
    soundfile.write(file, clip.samples, clip.rate, format=container, **options)
    return decode(file.getvalue())


COPIES: dict[str, Callable[[Clip], Clip]] = {
    "MP3": lambda clip: saved(clip, "MP3"),
    "MP3 at a low bit rate": lambda clip: saved(clip, "MP3", compression_level=0.85, bitrate_mode="CONSTANT"),
    "Ogg Vorbis": lambda clip: saved(clip, "OGG"),
    "WAV at 8 kHz": lambda clip: saved(clip.resampled(8_000), "WAV"),
    "WAV at 44.1 kHz": lambda clip: saved(clip.resampled(44_100), "WAV"),
    "12 dB quieter": lambda clip: saved(Clip(clip.samples / 4, clip.rate), "WAV"),
    "0.5 s of silence added": lambda clip: Clip(np.pad(clip.samples, clip.rate // 2), clip.rate),
}


def direction(clip: Clip) -> np.ndarray:
    vector = fingerprint(clip)
    return vector / (np.linalg.norm(vector) or 1)


def main() -> None:
    paths = [path for folder in sys.argv[1:] for path in sorted(Path(folder).glob("*.flac"))]
    clips = [decode(path.read_bytes()) for path in paths]
    vectors = np.array([direction(clip) for clip in clips])
    firsts, seconds = np.triu_indices(len(clips), 1)
    pairs = (vectors @ vectors.T)[firsts, seconds]
    print(f"{len(clips)} recordings, {(~vectors.any(axis=1)).sum()} without a fingerprint")
    print(f"{(pairs > SAME_RECORDING).sum()} of {len(pairs):,} pairs match. The closest:")
    for at in np.argsort(-pairs)[:4]:
        print(f"  {pairs[at]:.2f} {paths[firsts[at]].name} {paths[seconds[at]].name}")
    for name, copy in COPIES.items():
        alike = np.array([direction(copy(clips[at])) @ vectors[at] for at in range(0, len(clips), COPIED)])
        print(f"{name}: {(alike < SAME_RECORDING).sum()} of {len(alike)} missed; farthest {alike.min():.2f}")


if __name__ == "__main__":
    main()
