"""The embedded stack on real weights."""

import csv
import json
import shutil
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pytest
from support.project import clips, run, shared_data, turns

from tonewright import api
from tonewright.audio.clip import Clip, decode
from tonewright.backends.hub.downloads import cache_dir
from tonewright.config.loader import load_spec
from tonewright.cues.bank import read_sounds
from tonewright.cues.render import render
from tonewright.languages.registry import MANDARIN
from tonewright.pipeline.planning.plan import make_plan
from tonewright.qc.text.words import compare_words
from tonewright.schemas.cues import Cues
from tonewright.tts.base import Line
from tonewright.tts.kokoro.engine import Kokoro, KokoroSettings

pytestmark = pytest.mark.models


@pytest.fixture(scope="module")
def stack():
    plan = make_plan(load_spec("demo"))
    yield SimpleNamespace(asr=plan.backends.checks.words.backend, tts=plan.backends.tts)
    for backend in plan.in_use:
        backend.close()


def recordings(name):
    folder = shared_data(name)
    return folder, list(csv.DictReader((folder / "clips.csv").read_text().splitlines()))


def test_a_small_build_and_a_resplit_to_piper_on_the_real_models(project, stack, tmp_path):
    project.spec = {"labels": {"emotion": ["happy", "sad"]}, "splits": {"train": {"size": 2}}}
    result = run("build", project.save(), "--out", project.out, "--json")
    assert result.returncode == 0, result.stderr
    assert json.loads(result.stdout)["splits"] == {"train": 2}

    assert str(cache_dir()) not in repr([row["provenance"] for row in project.rows()])
    errors = words = 0
    for row in project.rows():
        assert {step["family"] for step in row["provenance"]} == {"smollm", "kokoro", "whisper"}
        assert all(step["revision"] and step["licence"] for step in row["provenance"])
        assert row["query"]["heard_emotion"] == row["query"]["emotion"]
        for turn, clip in zip(turns(row), clips(row), strict=True):
            assert turn["emotion_verified"] is (None if turn["emotion"] in ("comforting", "sorry") else True)
            # With the full window, which the build's quick pass did not use.
            found = compare_words(turn["text"], stack.asr.transcribe(decode(clip["bytes"]), "en").transcript, "en")
            errors, words = errors + found.errors, words + found.words
    assert errors / words <= 0.05

    shutil.rmtree(project.out / ".work")
    assert set(project.build()["made"].values()) == {0}

    originals, source = {row["id"]: row for row in project.rows()}, project.out
    project.out = tmp_path / "piper"
    # Piper cannot be seeded and gets no new words, so under the default gate both rows would sometimes be rejects.
    project.spec = {"qc": {"takes": 6, "allowed_errors": 1}}
    summary = api.resplit(source, "train", project.out, tts="piper", drop_label="emotion", spec=project.save())
    assert summary["made"]["llm"] == 0
    assert len(project.rows()) + len(project.rows("rejects")) == 2
    for row in project.rows():
        assert [turn["text"] for turn in turns(row)] == [turn["text"] for turn in turns(originals[row["replaces"]])]
        assert {step["family"] for step in row["provenance"] if step["stage"] == "tts"} == {"piper"}
        assert {(turn["emotion"], turn["emotion_verified"]) for turn in turns(row)} == {(None, None)}
    assert api.verify(project.out)["ok"]


def test_the_listener_hears_actors_that_it_never_met():
    folder, rows = recordings("ravdess")
    results = api.check(folder / "clips.csv")
    right = defaultdict(list)
    for row, result in zip(rows, results, strict=True):
        right[row["emotion"]].append(result["heard_emotion"] == row["emotion"])
    assert len(right) == 4
    assert np.mean([np.mean(hits) for hits in right.values()]) >= 0.60


def test_whisper_follows_real_speech_past_its_30_second_window(stack):
    folder, rows = recordings("librispeech")
    parts = [decode((folder / row["audio"]).read_bytes()) for row in rows[:6]]
    joined = Clip(np.concatenate([part.samples for part in parts]), parts[0].rate)
    assert joined.duration > 40
    found = compare_words(
        " ".join(row["text"] for row in rows[:6]), stack.asr.transcribe(joined, "en").transcript, "en"
    )
    assert found.rate < 0.15
    assert found.longest_deletion <= 2


def test_whisper_hears_two_clips_at_once_as_it_does_each_alone(stack):
    folder, rows = recordings("librispeech")
    parts = [decode((folder / row["audio"]).read_bytes()) for row in rows[:4]]
    stack.asr.close()  # so that the two threads also race to load it
    with ThreadPoolExecutor(2) as pool:
        together = list(pool.map(lambda clip: stack.asr.transcribe(clip, "en", quick=True).transcript, parts))
    assert together == [stack.asr.transcribe(clip, "en", quick=True).transcript for clip in parts]
    assert len(set(together)) == 4


def test_whispers_short_window_does_not_loop_on_real_speech(stack):
    folder, rows = recordings("ravdess")
    for row in rows[::12]:
        heard = stack.asr.transcribe(decode((folder / row["audio"]).read_bytes()), "en", quick=True).transcript
        assert compare_words(row["text"], heard, "en").errors <= 2, heard


@pytest.mark.parametrize("quick", [True, False])
@pytest.mark.parametrize(
    ("text", "more"),
    [
        ("Does it work for all skin types?", "Does it work for all skin types?"),
        ("When shall we play again?", "When shall we play again?"),
        ("Do they still have some in stock?", "That's great."),
    ],
)
def test_whisper_writes_down_what_is_said_after_the_line(stack, text, more, quick):
    line = stack.tts["kokoro"].speak(Line(text, "en", "alder", "neutral", 1, 0)).clip
    rest = stack.tts["kokoro"].speak(Line(more, "en", "alder", "neutral", 2, 0)).clip
    clip = Clip(np.concatenate([line.samples, rest.samples]), line.rate)
    heard = stack.asr.transcribe(clip, "en", quick).transcript
    assert compare_words(text, heard, "en").longest_insertion >= 2, heard


def test_whisper_keeps_a_sentence_that_runs_to_its_windows_edge(stack):
    folder, rows = recordings("librispeech")
    parts = [decode((folder / row["audio"]).read_bytes()) for row in rows[:6]]
    clip = Clip(np.concatenate([part.samples for part in parts])[: 30 * parts[0].rate], parts[0].rate)
    assert "mean that you thought" in stack.asr.transcribe(clip, "en", quick=True).transcript


def test_whispers_full_pass_spells_out_no_yawn_or_cry(stack):
    text = "The wedding was held at the local community center."
    clip = stack.tts["kokoro"].speak(Line(text, "en", "alder", "neutral", 1, 0)).clip
    settings = Cues(sounds=shared_data("deeply-nonverbal") / "clips.csv")
    sounds = [sound for sound in read_sounds(settings) if sound.label in ("yawn", "cry")]
    assert sounds
    for seed, sound in enumerate(sounds):
        edits = {"rate": None, "volume": None, "event": sound, "scene": None}
        mix = render(clip, **edits, words=9, language="en", seed=seed, settings=settings)
        assert compare_words(text, stack.asr.transcribe(mix.clip, "en").transcript, "en").errors == 0


def test_kokoro_has_distinct_voices_and_never_repeats_a_take(stack):
    engine = stack.tts["kokoro"]
    ours = [voice for voice in engine.voices if voice.language == "en"]
    assert min(sum(voice.gender == gender for voice in ours) for gender in ("female", "male")) >= 8
    lines = [Line("Oh.", "en", voice.name, "neutral", 1, 0) for voice in ours]
    lines += [Line("Oh.", "en", "alder", emotion, take, 0) for emotion in ("sad", None) for take in (1, 2, 3, 4, 50)]
    assert len({engine.speak(line).clip.encode() for line in lines}) == len(lines)


def test_kokoro_speaks_mandarin_with_its_numerals(stack):
    engine = Kokoro("kokoro", KokoroSettings(kind="kokoro", stock_voices=str(shared_data("kokoro-voices"))))
    text = "我们在这里等了30分钟，他还没有来。"
    clip = engine.speak(Line(MANDARIN.spoken_text(text), "zh", "zf_xiaoxiao", "neutral", 1, 0)).clip
    assert compare_words(text, stack.asr.transcribe(clip, "zh").transcript, "zh").errors <= 1


def test_kokoro_speaks_a_line_longer_than_its_network_takes(stack):
    text = " ".join(f"On day {n} we walked to the river and talked about the weather." for n in range(11, 21))
    speech = stack.tts["kokoro"].speak(Line(text, "en", "granite", "neutral", 1, 0))
    assert len(speech.controls["phonemes"]) > 510
    assert compare_words(text, stack.asr.transcribe(speech.clip, "en").transcript, "en").rate <= 0.05
