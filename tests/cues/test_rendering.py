"""Each label is measured again here, on the clip as it would be stored."""

import csv

import numpy as np
import pyloudnorm
import pytest
from support.project import shared_data

from tonewright.audio.clip import Clip, decode
from tonewright.audio.signal import measure_signal
from tonewright.cues.bank import read_sounds
from tonewright.cues.render import render
from tonewright.errors import BadOutput
from tonewright.schemas.cues import Cues

RATE = 16_000


def rendered(speech, words=9, language="en", seed=0, settings=None, **cues):
    labels = dict.fromkeys(("rate", "volume", "event", "scene")) | cues
    return render(speech, words=words, language=language, seed=seed, settings=settings or Cues(), **labels)


def tone(seconds, hertz=200, level=0.1):
    return (level * np.sin(2 * np.pi * hertz * np.arange(round(seconds * RATE)) / RATE)).astype("f")


def quiet(seconds):
    return np.zeros(round(seconds * RATE), "f")


def sound_of(folder, *parts):
    (folder / "thing").mkdir()
    (folder / "thing/a.wav").write_bytes(Clip(np.concatenate(parts), RATE).resampled(44_100).encode("WAV"))
    return read_sounds(Cues(sounds={"path": folder, "licence": "CC0"}))[0]


def power_db(samples):
    return 10 * np.log10(np.mean(samples.astype(float) ** 2))


def recordings(corpus, count):
    folder = shared_data(corpus)
    rows = list(csv.DictReader((folder / "clips.csv").read_text().splitlines()))
    return [(decode((folder / row["audio"]).read_bytes()), row["text"]) for row in rows[:: len(rows) // count]]


@pytest.mark.parametrize(("corpus", "language"), [("ravdess", "en"), ("aishell", "zh")])
def test_paces_do_not_overlap_across_speakers_and_emotions(corpus, language):
    paces = {"slow": [], "normal": [], "fast": []}
    for speech, text in recordings(corpus, 5):
        words = len(text.split() if language == "en" else text)
        for label, found in paces.items():
            try:
                found.append(words / measure_signal(rendered(speech, words, language, rate=label).clip).speech_seconds)
            except BadOutput:
                continue
    assert all(len(found) >= 3 for found in paces.values())
    assert max(paces["slow"]) < min(paces["normal"]) <= max(paces["normal"]) < min(paces["fast"])


@pytest.mark.parametrize("label", ["slow", "fast"])
def test_a_stretch_keeps_the_pitch(label):
    samples = rendered(Clip(tone(3), RATE), rate=label).clip.samples
    assert abs(len(samples) / RATE - 3) > 0.5
    assert np.argmax(np.abs(np.fft.rfft(samples))) * RATE / len(samples) == pytest.approx(200, abs=3)


def test_slow_never_speeds_up_and_fast_never_slows_down():
    assert rendered(Clip(tone(3), RATE), words=3, rate="slow").clip.duration > 3
    assert rendered(Clip(tone(3), RATE), words=15, rate="fast").clip.duration < 3


def test_a_pace_out_of_reach_is_refused():
    with pytest.raises(BadOutput, match="only stretches"):
        rendered(Clip(tone(3), RATE), words=3, rate="fast")


def test_volumes_reach_their_targets_and_never_clip():
    for speech, _ in recordings("ravdess", 6):
        for label, target in Cues().volume.model_dump().items():
            clip = decode(rendered(speech, volume=label).clip.encode())
            assert pyloudnorm.Meter(clip.rate).integrated_loudness(clip.samples) == pytest.approx(target, abs=1)
            assert np.abs(clip.samples).max() < 0.9


def test_a_clip_shorter_than_the_meters_block_has_a_volume():
    assert rendered(Clip(tone(0.3), RATE), volume="quiet").edits[0].measured["lufs"] == pytest.approx(-35, abs=0.2)


def test_a_loudness_that_only_distortion_could_reach_is_refused():
    samples = tone(3, level=0.001)
    samples[::8000] = 0.9
    with pytest.raises(BadOutput, match="LUFS"):
        rendered(Clip(samples, RATE), volume="loud")


def test_an_event_is_trimmed_levelled_and_leaves_the_words_whole(tmp_path):
    event = sound_of(tmp_path, quiet(3), tone(6, 900, level=0.9), quiet(3))
    words, starts = np.concatenate([tone(1), quiet(0.3), tone(1)]), set()
    for seed in range(6):
        mix = rendered(Clip(np.concatenate([quiet(1.5), words, quiet(1.5)]), RATE), event=event, seed=seed)
        start, end = (round(seconds * RATE) for seconds in mix.speech_span)
        assert words.tobytes() in mix.clip.samples[start:end].tobytes()
        rest = np.concatenate([mix.clip.samples[:start], mix.clip.samples[end:]])
        assert 1.5 < len(rest) / RATE <= 2.2 and rest[0] == rest[-1] == 0
        assert power_db(rest) == pytest.approx(power_db(words), abs=3)
        assert measure_signal(mix.clip).longest_silence < 0.6
        starts.add(start == 0)
    assert starts == {True, False}
    assert (mix.edits[0].source_sha256, mix.edits[0].licence) == (event.sha256, "CC0")


@pytest.mark.parametrize("snr_db", [5, 20])
@pytest.mark.parametrize("layout", [(0, 0.4, 0), (0, 20, 0), (8, 0.2, 8)], ids=["short", "long", "padded"])
def test_a_scene_has_its_ratio_while_the_words_are_spoken(tmp_path, layout, snr_db):
    scene = sound_of(tmp_path, quiet(layout[0]), tone(layout[1], 1234), quiet(layout[2]))
    speech = np.concatenate([quiet(1), tone(2), quiet(1)])
    for seed in range(3):
        mix = rendered(Clip(speech, RATE), scene=scene, seed=seed, settings=Cues(snr_db=snr_db))
        added = (mix.clip.samples - speech)[RATE : 3 * RATE]
        assert power_db(tone(2)) - power_db(added) == pytest.approx(snr_db, abs=0.3)


def test_a_scene_under_full_scale_speech_does_not_clip(tmp_path):
    mix = rendered(Clip(tone(2, level=0.95), RATE), scene=sound_of(tmp_path, tone(1, 1234)), settings=Cues(snr_db=0))
    assert np.abs(mix.clip.samples).max() < 0.9 and mix.edits[0].arguments["output_gain_db"] < 0


@pytest.mark.parametrize("cue", ["event", "scene"])
def test_a_silent_sound_makes_no_label(tmp_path, cue):
    with pytest.raises(BadOutput, match=r"a\.wav is silent"):
        rendered(Clip(tone(2), RATE), **{cue: sound_of(tmp_path, quiet(2))})


def test_every_cue_at_once_on_real_sounds_is_repeatable():
    events, scenes = (
        read_sounds(Cues(sounds=shared_data(name) / "clips.csv")) for name in ("deeply-nonverbal", "esc-10")
    )
    speech, _ = recordings("ravdess", 1)[0]
    before = speech.samples.copy()
    for seed, (event, scene) in enumerate(zip(events[::3], scenes[::3], strict=False)):
        cues = {"words": 6, "seed": seed, "rate": "slow", "volume": "loud", "event": event, "scene": scene}
        mix = rendered(speech, **cues)
        assert [edit.name for edit in mix.edits] == ["rate", "event", "scene", "volume"]
        assert measure_signal(mix.clip).longest_silence <= 1.8 and measure_signal(mix.clip).clipped == 0
    again = rendered(speech, **cues)
    assert (again.clip.encode(), again.edits) == (mix.clip.encode(), mix.edits)
    assert np.array_equal(speech.samples, before)
