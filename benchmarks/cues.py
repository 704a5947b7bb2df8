"""Do the words and the emotion of a dataset's clips survive each edit? Real Whisper and the embedded listener.

Usage: python benchmarks/cues.py DATASET EVENTS.csv SCENES.csv [CLIPS]
"""

import sys
from collections import Counter, defaultdict
from pathlib import Path

from tonewright.audio.clip import Clip, decode
from tonewright.cues.bank import read_sounds
from tonewright.cues.render import render
from tonewright.errors import BadOutput
from tonewright.qc.asr.whisper import Whisper
from tonewright.qc.emotion.embedded import EmbeddedListener
from tonewright.qc.text.words import compare_words, tokens
from tonewright.schemas.cues import Cues
from tonewright.store.dataset import require_manifest
from tonewright.store.shards import read_clips, read_rows

EDITS = {
    "slow": {"rate": "slow"},
    "normal rate": {"rate": "normal"},
    "fast": {"rate": "fast"},
    "quiet": {"volume": "quiet"},
    "loud": {"volume": "loud"},
    "event": {"event": True},
    "scene at 15 dB": {"scene": True},
    "scene at 5 dB": {"scene": True, "snr_db": 5},
}


def spoken(dataset: Path):
    """Clips whose emotion was verified: the queries, then the replies from the last."""
    found = [
        (-position if position else -99, row.language, turn, flac)
        for shard in require_manifest(dataset).shards
        for row, clips in zip(read_rows(dataset, shard), read_clips(dataset, shard), strict=True)
        for position, ((_, turn), flac) in enumerate(zip(row.turns(), clips, strict=True))
        if turn.emotion_verified
    ]
    return [clip[1:] for clip in sorted(found, key=lambda clip: clip[0])]


def main(dataset: Path, event_bank: Path, scene_bank: Path, count: int) -> None:
    events = read_sounds(Cues(sounds=event_bank))
    scenes = [sound for sound in read_sounds(Cues(sounds=scene_bank)) if "sneeze" not in sound.label]
    whisper = Whisper("whisper", Whisper.Settings(kind="whisper"))
    listener = EmbeddedListener("embedded", EmbeddedListener.Settings(kind="embedded"))
    stats = defaultdict(Counter)
    for number, (language, turn, flac) in enumerate(spoken(dataset)[:count]):
        for name, edit in EDITS.items():
            try:
                mix = render(
                    decode(flac),
                    rate=edit.get("rate"),
                    volume=edit.get("volume"),
                    event=events[number * 7 % len(events)] if "event" in edit else None,
                    scene=scenes[number * 7 % len(scenes)] if "scene" in edit else None,
                    words=len(tokens(turn.text, language)),
                    language=language,
                    seed=number,
                    settings=Cues(snr_db=edit.get("snr_db", 15)),
                )
            except BadOutput as error:
                print(f"{number} {name}: refused, {error}", file=sys.stderr)
                continue
            clip = decode(mix.clip.encode())
            for quick in (True, False):  # as a build does
                transcript = whisper.transcribe(clip, language, quick).transcript
                if not (errors := compare_words(turn.text, transcript, language).errors):
                    break
            start, end = (round(seconds * clip.rate) for seconds in mix.speech_span)
            heard = listener.listen(Clip(clip.samples[start:end], clip.rate)).emotion
            stats[name].update(rendered=1, words=errors == 0, emotion=heard == turn.emotion)
            wrong = transcript if errors else ""
            print(f"{number} {name}: {turn.emotion}>{heard} {mix.edits[0].measured} {wrong}", file=sys.stderr)
    print("| Edit | Rendered | Every word heard | Emotion still heard |\n|---|---|---|---|")
    for name, counts in stats.items():
        print(f"| {name} | {counts['rendered']} | {counts['words']} | {counts['emotion']} |")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:4]), int(sys.argv[4]) if len(sys.argv) > 4 else 16)
