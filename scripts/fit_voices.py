"""Make the embedded voices and fit their emotional deliveries.

Usage: python scripts/fit_voices.py STOCK_VOICES
STOCK_VOICES holds the 54 voice files of Kokoro v1.0 (hexgrad, Apache-2.0): kokoro.js/voices in hexgrad/kokoro.

Each voice blends three stock voices that no other blend uses. A delivery is an offset along the
principal components of the stock styles. Offsets are fitted in rounds: speak near the current
offsets, regress the listener's logits and the pitch on the offset, and solve again for the
shortest offset that the listener hears rightly at a plausible pitch.
"""

import os
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import log_softmax

from tonewright.audio.clip import Clip
from tonewright.hub.downloads import KOKORO, ModelSource, pinned_revision
from tonewright.qc.whisper_encoder import WhisperEncoder
from tonewright.tts.kokoro_model import KokoroModel

Array = NDArray[np.float64]
PACKAGE = Path(__file__).parents[1] / "tonewright"

BLEND = (0.45, 0.35, 0.20)
VOICES = {
    "alder": ("female", "af_heart", "af_river", "ef_dora"),
    "birch": ("female", "af_bella", "bf_alice", "hf_alpha"),
    "clover": ("female", "af_sarah", "bf_isabella", "if_sara"),
    "dahlia": ("female", "af_aoede", "af_sky", "ff_siwis"),
    "elm": ("female", "af_kore", "bf_emma", "hf_beta"),
    "fern": ("female", "af_jessica", "af_nova", "bf_lily"),
    "granite": ("male", "am_michael", "bm_lewis", "em_alex"),
    "heron": ("male", "am_fenrir", "bm_daniel", "hm_omega"),
    "ivory": ("male", "am_puck", "am_onyx", "im_nicola"),
    "juniper": ("male", "am_echo", "bm_george", "hm_psi"),
    "kestrel": ("male", "am_liam", "am_adam", "pm_alex"),
    "larch": ("male", "am_eric", "bm_fable", "zm_yunyang"),
}
SPEEDS = {"neutral": 1.0, "happy": 1.03, "sad": 0.86, "angry": 1.05}
# Semitones from the voice's own pitch, and the range in Hz that keeps its gender recognisable.
PITCH_SHIFTS = {"neutral": 0.0, "happy": 4.0, "sad": -1.5, "angry": 2.0}
PITCH_RANGES = {"female": (165, 300), "male": (85, 165)}
TOKEN_COUNTS = (1, 4, 8, 12, 16, 20, 25, 30, 40, 50, 60, 80, 100, 130, 170, 220, 300, 400, 509)
COMPONENTS = 24  # of each half of the style: timbre, then prosody
FIRST_PROBES, ROUNDS = 30, 4  # a voice
ROUND_PROBES = {"neutral": 1, "happy": 5, "sad": 5, "angry": 7}  # a voice; anger is the hardest to reach
MARGIN = 2.0  # in logits: about what a change of sentence can cost
LENGTH_PENALTY, PITCH_PENALTY, MAX_LENGTH = 0.012, 0.02, 7.0
SENTENCES = (
    "The train leaves at nine tomorrow.",
    "I got the letter from the bank today.",
    "They moved the meeting again!",
    "What did she say when you told her?",
    "You should call the office in the morning.",
    "That must have been a long day for you.",
    "So what? It happens to everyone.",
    "My brother came over, and he took the car.",
    "I can't believe they picked that one!",
    "We finished painting the kitchen last night.",
    "Well, I hope the rest of the week goes better.",
    "Nobody told me about the new schedule.",
    "You worked on that for months. How do you feel?",
)


@dataclass
class Probe:
    voice: int
    emotion: str | None
    offset: Array
    speed: float
    sentence: int
    heard: Array  # the listener's logits, then the pitch in semitones


def semitones(hertz: float) -> float:
    return float(12 * np.log2(hertz / 100))


def median_pitch(clip: Clip) -> float:
    """In Hz, by autocorrelation over the loud, periodic frames."""
    frames = np.lib.stride_tricks.sliding_window_view(clip.resampled(8000).samples, 400)[::80]
    window = np.hanning(400)
    power, taper = (np.fft.irfft(np.abs(np.fft.rfft(x, 1024)) ** 2)[..., :130] for x in (frames * window, window))
    loud = power[power[:, 0] > 0.05 * power[:, 0].max()]
    lags = np.arange(18, 130)
    match = (loud / loud[:, :1] / (taper / taper[0]))[:, lags] - 0.05 * np.log2(lags / 18)
    periodic = match.max(axis=1) >= min(0.5, match.max())
    return float(np.median(8000 / lags[match.argmax(axis=1)[periodic]]))


def style_axes(stock: dict[str, Array]) -> Array:
    """Principal components of each half of the style, scaled to the stock voices' spread."""
    styles = np.array([table[40:80].mean(axis=0) for table in stock.values()])
    axes = np.zeros((2 * COMPONENTS, 256))
    for half in range(2):
        columns = slice(128 * half, 128 * (half + 1))
        _, spread, directions = np.linalg.svd(styles[:, columns] - styles[:, columns].mean(axis=0))
        scaled = directions[:COMPONENTS] * spread[:COMPONENTS, None] / np.sqrt(len(styles))
        axes[COMPONENTS * half : COMPONENTS * (half + 1), columns] = scaled
    return axes


def regressors(voice: int, offset: Array, speed: float, sentence: int | None = None) -> Array:
    # The constant and the indicators are scaled up so that the ridge shrinks them less.
    sentences = np.eye(len(SENTENCES))
    words = sentences.mean(axis=0) if sentence is None else sentences[sentence]
    return np.concatenate([offset, [10 * np.log(speed), 10], 4 * np.eye(len(VOICES))[voice], 2 * words])


def regress(probes: list[Probe], prior: Array | float = 0.0) -> Array:
    x = np.array([regressors(probe.voice, probe.offset, probe.speed, probe.sentence) for probe in probes])
    y = np.array([probe.heard for probe in probes])
    start = np.zeros((x.shape[1], y.shape[1])) + prior
    return start + np.linalg.solve(x.T @ x + 20 * np.eye(x.shape[1]), x.T @ (y - x @ start))


def best_offset(model: Array, voice: int, emotion: str, target: int, pitch: float) -> Array:
    def loss(offset: Array) -> float:
        *logits, heard_pitch = regressors(voice, offset, SPEEDS[emotion]) @ model
        logits[target] -= MARGIN
        return float(
            -log_softmax(logits)[target] + LENGTH_PENALTY * offset @ offset + PITCH_PENALTY * (heard_pitch - pitch) ** 2
        )

    offset: Array = minimize(loss, np.zeros(2 * COMPONENTS)).x
    return offset * min(1.0, MAX_LENGTH / float(np.linalg.norm(offset)))


def main(folder: Path) -> None:
    stock = {p.stem: np.fromfile(p, np.float32).reshape(-1, 256).astype(float) for p in sorted(folder.glob("*.bin"))}
    tables = np.array([np.tensordot(BLEND, [stock[name] for name in parents], 1) for _, *parents in VOICES.values()])
    genders = [gender for gender, *_ in VOICES.values()]
    axes = style_axes(stock)
    listener = np.load(PACKAGE / "qc/listener.npz")
    classes = list(listener["emotions"])
    encoder = WhisperEncoder()
    kokoro = KokoroModel(ModelSource(KOKORO, pinned_revision(KOKORO) or "main"), os.cpu_count() or 1)
    random = np.random.default_rng(0)

    def probe(voice: int, emotion: str | None, centre: Array, spread: float) -> Probe:
        offset = centre * random.uniform(0.85, 1.15) + random.normal(0, spread, len(axes))
        speed = SPEEDS[emotion] if emotion else random.uniform(0.85, 1.1)
        table = (tables[voice] + offset @ axes).astype(np.float32)
        sentence = int(random.integers(len(SENTENCES)))
        clip = kokoro.speak(SENTENCES[sentence], table.__getitem__, speed)
        logits = listener["weights"] @ encoder.features(clip) + listener["bias"]
        return Probe(voice, emotion, offset, speed, sentence, np.append(logits, semitones(median_pitch(clip))))

    origin, voices = np.zeros(len(axes)), range(len(VOICES))
    own_pitch = [np.median([probe(voice, None, origin, 0).heard[-1] for _ in range(3)]) for voice in voices]
    probes = [probe(voice, None, origin, 0.75) for voice in voices for _ in range(FIRST_PROBES)]
    offsets = np.zeros((len(VOICES), len(SPEEDS), len(axes)))
    for round_number in range(ROUNDS + 1):
        overall = regress(probes)
        for column, emotion in enumerate(SPEEDS):
            nearby = [p for p in probes if p.emotion == emotion]
            model = regress(nearby, overall) if nearby else overall
            for voice in voices:
                low, high = map(semitones, PITCH_RANGES[genders[voice]])
                pitch = float(np.clip(own_pitch[voice] + PITCH_SHIFTS[emotion], low, high))
                best = best_offset(model, voice, emotion, classes.index(emotion), pitch)
                # Half steps, as the regression is only good near where it has probed.
                offsets[voice, column] = (offsets[voice, column] + best) / 2 if nearby else best
            if round_number < ROUNDS:
                fresh = [
                    probe(v, emotion, offsets[v, column], 0.4) for v in voices for _ in range(ROUND_PROBES[emotion])
                ]
                right = np.mean([classes[p.heard[:-1].argmax()] == emotion for p in fresh])
                length = np.linalg.norm(offsets[:, column], axis=1).mean()
                print(f"round {round_number + 1} {emotion}: heard {right:.2f}, offset {length:.1f}", flush=True)
                probes += fresh
        np.savez_compressed(
            PACKAGE / "tts/kokoro_voices.npz",
            names=list(VOICES),
            genders=genders,
            token_counts=TOKEN_COUNTS,
            styles=tables[:, TOKEN_COUNTS].astype(np.float16),
            emotions=list(SPEEDS),
            offsets=(offsets @ axes).astype(np.float16),
            speeds=list(SPEEDS.values()),
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
