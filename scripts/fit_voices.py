"""Make the embedded voices and fit their emotional deliveries.

Usage: python scripts/fit_voices.py STOCK_VOICES EMODB/clips.csv WORK
STOCK_VOICES holds the 54 voice files of Kokoro v1.0 (hexgrad, Apache-2.0): kokoro.js/voices in hexgrad/kokoro.
WORK keeps what has been computed, so a stopped fit resumes; empty it after changing the method.
Needs torch, onnx, and `pip install --no-deps resemblyzer`. docs/speech.md describes the method.
"""

import sys
from pathlib import Path

import numpy as np
import torch
from voice_fitting import ears
from voice_fitting.actors import EMOTIONS, hear_actors, rulers
from voice_fitting.apart import set_apart
from voice_fitting.blends import NAMES, choose_blends
from voice_fitting.deliveries import Deliveries, style_axes
from voice_fitting.descent import TIMBRE, Speakers, gender_scale
from voice_fitting.likeness import hold_likeness
from voice_fitting.network import SOURCE, Network
from voice_fitting.objective import Objective
from voice_fitting.schedule import HAPPY_EFFORT, LIKENESS, SPEEDS
from voice_fitting.speech import Utterance
from voice_fitting.work import Record, Work

from tonewright.tts.kokoro.model import KokoroModel
from tonewright.tts.kokoro.voices import FITTED_LENGTH
from tonewright.tts.phonemes_en import phonemes

OUTPUT = Path(__file__).parents[1] / "tonewright/tts/kokoro/voices.npz"
KEPT_BACK = ("nettle", "olive", "quartz", "rowan")  # from what the voices share, to show that it carries over
TOKEN_COUNTS = (1, 4, 8, 12, 16, 20, 25, 30, FITTED_LENGTH)
SAMPLE = "We left the blue van near his garage."
SENTENCES = (
    "I got the letter from the bank this morning.",
    "You should call the office and ask them about it.",
    "My brother came over, and he took the car.",
    "We finished painting the kitchen last night.",
    "The train leaves at nine tomorrow evening.",
    "They moved the meeting to Thursday again!",
    "What did she say when you told her the news?",
    "That must have been a very long day for you.",
    "So what? It happens to everyone sooner or later.",
    "I can't believe they picked that one!",
    "Well, I hope the rest of the week goes better.",
    "Nobody told me about the new schedule.",
    "You worked on that for months. How do you feel?",
    "Oh, please, just put those bags by the window.",
    "Her neighbour showed up with a huge wooden chair.",
    "It's only a short visit, so why make a fuss?",
    "There were five people ahead of us in the line.",
    "I thought you were going to bring the keys.",
    "Our team has been chosen for the project.",
    "He says the flight was changed at the last minute.",
    "Have you spoken to your father since then?",
    "The dog got out through the back gate yesterday.",
    "I opened the envelope, and there it was.",
    "This is the third time that they have written to me.",
    "Maybe you could take a few days off next month.",
    "Everything in the shop was half price today.",
    "Wow, that is a big change for all of you!",
    "She walked straight in and sat down beside me.",
)


def hear_plain(kokoro: KokoroModel, network: Network, name: str, style: torch.Tensor, symbols: str) -> Record:
    """One sentence with no steering: its features, its speaker, and each token's sound."""
    clip = kokoro.speak(symbols, lambda _: style.numpy(), 1.0)
    frames = ears.hear(torch.tensor(clip.resampled(16_000).samples))[1]
    tokens = Utterance(network, symbols, style, 1.0).tokens
    owners = torch.eye(int(tokens[-1]) + 1)[tokens[(0.8 * torch.arange(len(frames))).long().clamp(max=len(tokens) - 1)]]
    samples = ears.samples_of(clip)
    heard = [ears.hear(window)[0] for window in ears.windows(samples)]
    return {
        "voice": name,
        "features": {listener: sum(each[listener] for each in heard) / len(heard) for listener in heard[0]},
        "speaker": ears.speaker(samples),
        "sounds": owners.T @ frames / owners.sum(0).clamp(min=1)[:, None],
    }


def main(folder: Path, manifest: Path, work: Work) -> None:
    stock = {p.stem: torch.tensor(np.fromfile(p, "<f4").reshape(-1, 256)) for p in sorted(folder.glob("*.bin"))}
    kokoro, network = KokoroModel(SOURCE, torch.get_num_threads()), Network()

    def sample(name: str) -> torch.Tensor:
        return ears.samples_of(kokoro.speak(phonemes(SAMPLE), lambda _: stock[name][FITTED_LENGTH].numpy(), 1.0))

    samples = {name: work.once(f"stock-{name}", sample, name) for name in stock}
    blends = work.once("blends", choose_blends, samples)
    tables: Record = {name: sum(share * stock[parent] for parent, share in blends[name].items()) for name in blends}
    voices: dict[str, Record] = {
        name: {"gender": g, "style": tables[name][FITTED_LENGTH]} for g in NAMES for name in NAMES[g]
    }

    names, sentences = [name for name in voices if name not in KEPT_BACK], list(map(phonemes, SENTENCES))
    plain = [
        work.once(f"plain-{at}", hear_plain, kokoro, network, name, voices[name]["style"], symbols)
        for at, (name, symbols) in enumerate(zip(names * 2, sentences, strict=True))
    ]
    others = [
        work.once(f"plain-{name}", hear_plain, kokoro, network, name, voices[name]["style"], sentences[1])
        for name in KEPT_BACK
    ]
    objective = Objective(work.once("rulers", lambda: rulers(hear_actors(manifest, work))), plain, others)
    axes = work.once("axes", style_axes, torch.stack([table[FITTED_LENGTH] for table in stock.values()]))
    deliveries = Deliveries(network, axes, voices, sentences, work)
    offsets: dict[str, Record] = {}
    for emotion in EMOTIONS:
        fitted = deliveries.fit(emotion, objective, names)
        offsets[emotion] = {
            name: work.once(f"tuned-{name}-{emotion}", deliveries.tuned, name, emotion, fitted[name]) for name in voices
        }
    for name, voice in voices.items():
        offsets["happy"][name][TIMBRE] += HAPPY_EFFORT[voice["gender"]] * offsets["angry"][name][TIMBRE]

    # The later stages suit each offset to its own voice, and their mean is too weak for another.
    stock_offsets = [[np.mean([offsets[e][name].numpy() for name in NAMES[g]], 0) for e in EMOTIONS] for g in NAMES]
    speakers = Speakers(network, axes[TIMBRE], voices, sentences, gender_scale(samples))
    for name, shift in set_apart(speakers, offsets["neutral"], objective, work).items():
        tables[name] = tables[name] + shift
        voices[name]["style"] = tables[name][FITTED_LENGTH]
    offsets |= {emotion: hold_likeness(speakers, offsets, emotion, objective, names, work) for emotion in LIKENESS}
    np.savez_compressed(
        OUTPUT,
        names=list(voices),
        genders=[voice["gender"] for voice in voices.values()],
        token_counts=TOKEN_COUNTS,
        styles=np.array([tables[name][list(TOKEN_COUNTS)].numpy() for name in voices], np.float16),
        emotions=EMOTIONS,
        offsets=np.array([[offsets[emotion][name].numpy() for emotion in EMOTIONS] for name in voices], np.float16),
        stock_genders=list(NAMES),
        stock_offsets=np.array(stock_offsets, np.float16),
        speeds=[SPEEDS[emotion] for emotion in EMOTIONS],
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), Work(Path(sys.argv[3])))
