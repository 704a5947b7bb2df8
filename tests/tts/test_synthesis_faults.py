"""Faults that users of CosyVoice have reported in public, each with the input that set it off."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest
from support.cosyvoice_rig import line, running_rig
from support.cosyvoice_standin import MARKER, RATE
from support.project import turns
from support.standin import WORDS, Raw, hear, tone, wav

from tonewright import api
from tonewright.errors import BackendDown, BadOutput
from tonewright.tts.openai_compatible import OpenAITTS, OpenAITTSSettings

rig = pytest.fixture(running_rig)


def plant(server, **texts):
    """Put known replies, by their grade's key, in the first script."""

    def on_chat(request, reply):
        for grade in [grade for grade in texts if grade in reply]:
            reply[grade]["text"] = texts.pop(grade)

    server.on_chat = on_chat


def spoil(worker, text, *takes):
    """The first takes of `text` come out as these words or samples."""
    left = list(takes)
    worker.model.on_speech = lambda call: left.pop(0) if call.text == text and left else None


def takes_of(project, text):
    (row,) = project.rows()
    return [s for s in row["provenance"] if s["stage"] == "tts" and json.loads(s["params"])["text"] == text]


def openai_engine(server, **changes):
    settings = {"kind": "openai", "model": "cosyvoice3", "base_url": server.url, "voices": ["a"], "retries": 0}
    return OpenAITTS("speaker", OpenAITTSSettings.model_validate(settings | changes))


@pytest.mark.parametrize(
    "text", ["That sounds exhausting.", f"And {' '.join(WORDS)} for you and me."], ids=["3 words", "60 words"]
)
def test_a_take_that_reads_its_instruction_aloud_is_retaken(rig, project, server, text):
    worker = rig.start(2)
    rig.use_in(project)
    project.qc["max_error_rate"] = 1.0
    plant(server, grade_2=text)
    spoil(worker, text, f"worried older sister {text}")
    project.build(train=1)
    assert [step["outcome"] for step in takes_of(project, text)] == ["inserted_words", "passed"]
    prompts = [call.prompt for call in worker.model.calls if call.mode == "instruct2"]
    assert prompts
    assert all(prompt.endswith(MARKER) and prompt.count(MARKER) == 1 and len(prompt) < 30 for prompt in prompts)


def test_version_3_gets_one_end_of_prompt_marker_and_none_in_the_text(rig, project, server):
    worker, engine = rig.start(3), rig.engine()
    for emotion, take in (("neutral", 1), ("neutral", 2), ("sad", 1), (None, 1)):
        engine.speak(line(emotion=emotion, take=take))
    assert worker.model.calls[0].prompt == f"You are a helpful assistant.{MARKER}Good morning."
    with pytest.raises(BadOutput, match="neither words nor"):
        engine.speak(line(f"I see.{MARKER} Go on."))

    rig.use_in(project)
    plant(server, grade_2=f"I see.{MARKER} Go on.")
    assert project.build(train=1)["rejected"] == {"control_token": 1}
    for call in worker.model.calls:
        assert call.prompt.startswith("You are a helpful assistant.")
        assert (call.prompt.count(MARKER), MARKER in call.text) == (1, False)


def test_each_emotion_reaches_the_model_as_its_own_instruction(rig, project):
    worker, engine = rig.start(3), rig.engine()
    for emotion in ("happy", "sad"):
        engine.speak(line("I got the letter.", emotion, seed=1))
    assert [call.prompt for call in worker.model.calls] == [
        f"You are a helpful assistant. 请非常{word}地说一句话。{MARKER}" for word in ("开心", "伤心")
    ]

    # The same words, voice and seed without the emotion must not be served from the journal.
    rig.use_in(project)
    project.spec["labels"] = {"emotion": ["happy"]}
    project.build(train=1)
    text = project.rows()[0]["query"]["text"]
    project.spec["splits"]["train"]["drop_labels"] = ["emotion"]
    project.build(remake="train")
    instructed, plain = (call for call in worker.model.calls if call.text == text)
    assert instructed.seed == plain.seed
    assert ("开心" in instructed.prompt, "开心" in plain.prompt) == (True, False)


WHOLE = wav(tone("I got the letter.", rate=RATE), RATE)
STREAMED = WHOLE[:40] + b"\xff" * 4 + WHOLE[44:]


@pytest.mark.parametrize(
    ("body", "promised", "cause"),
    [
        (b"", 0, "failed mid-reply"),
        (b"\x01" * 4801, 4801, "failed mid-reply"),
        (WHOLE[:4801], 4801, "bytes that its header declares"),
        (STREAMED[:4801], 4801, "middle of a sample"),
        (WHOLE[:4800], len(WHOLE), "dropped the connection"),
    ],
    ids=["zero bytes", "odd count", "cut WAV", "cut stream", "dropped"],
)
def test_a_reply_that_ends_early_is_a_failed_take(rig, server, body, promised, cause):
    info = json.dumps(rig.start().info).encode()

    class Failing(BaseHTTPRequestHandler):
        def do_GET(self):
            self.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n" + info)

        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            self.wfile.write(b"HTTP/1.0 200 OK\r\nContent-Length: %d\r\n\r\n" % promised + body)

    with HTTPServer(("127.0.0.1", 0), Failing) as failing:
        threading.Thread(target=failing.serve_forever, args=(0.01,), daemon=True).start()
        with pytest.raises(BadOutput, match=cause):
            rig.engine(base_url=f"http://127.0.0.1:{failing.server_port}").speak(line())
        info = b'{"detail": "Not Found"}'
        with pytest.raises(BackendDown, match="CosyVoice's own server will not do"):
            rig.engine(base_url=f"http://127.0.0.1:{failing.server_port}").speak(line())
        failing.shutdown()

    server.on_speech = lambda request: Raw(200, body, {"Content-Length": promised})
    with pytest.raises(BadOutput, match=cause):
        openai_engine(server).speak(line())
    server.on_speech = lambda request: Raw(200, STREAMED)
    assert hear(openai_engine(server).speak(line()).clip.encode()) == "I got the letter."


def test_repeats_babble_and_lost_endings_are_retaken_with_new_seeds(rig, project, server):
    text, worker = "We can sit here. Call me tonight.", rig.start()
    rig.use_in(project)
    project.qc.update(takes=6, max_error_rate=1.0)
    plant(server, grade_2=text)
    bad_takes = [
        ("We can sit here sit here. Call me tonight.", "inserted_words"),
        (f"{text} Mala ba do", "inserted_words"),
        ("We can sit here.", "dropped_words"),
        (np.concatenate([np.zeros(2 * RATE, np.int16), tone(text, rate=RATE)]), "long_silence"),
        (tone(text, seconds=9, rate=RATE), "too_slow"),
    ]
    spoil(worker, text, *(take for take, _ in bad_takes))
    project.build(train=1)
    steps = takes_of(project, text)
    assert [step["outcome"] for step in steps] == [*(reason for _, reason in bad_takes), "passed"]
    seeds = [call.seed for call in worker.model.calls if call.text == text]
    assert [step["seed"] for step in steps] == seeds
    assert len(set(seeds)) == 6


def test_the_sample_rate_is_the_model_s_or_the_spec_s_and_never_a_guess(rig, server):
    rig.start(2)
    assert rig.engine().speak(line("One two three four.")).clip.duration == 1.0  # 24,000 samples
    server.on_speech = lambda request: Raw(200, tone("", seconds=1, rate=RATE).tobytes())
    with pytest.raises(BadOutput, match="give its `sample_rate`"):
        openai_engine(server).speak(line())
    assert openai_engine(server, sample_rate=RATE).speak(line()).clip.duration == 1.0


def test_a_model_that_speaks_only_gibberish_stops_the_build_early(rig, project):
    worker = rig.start(2)
    rig.use_in(project)
    project.qc.update(takes=1, rewordings=0)
    worker.model.on_speech = lambda call: "quite unrelated words come out of it every time"
    with pytest.raises(api.StoppedShort, match=r"Stopped early.*quite unrelated words") as stop:
        project.build(train=2000)
    assert stop.value.exit_code == 3
    assert len(worker.model.calls) < 500
    assert not (project.out / "manifest.json").exists()


def test_only_cosyvoice_s_own_event_tokens_reach_the_model(rig, project, server):
    text, worker, engine = "[sobs] I miss her. (long pause) *sniffs* [sigh]", rig.start(), rig.engine()
    for refused in (line(text), line("I miss her.", event="cry")):
        with pytest.raises(BadOutput, match=r"\[sobs\]|no token for cry"):
            engine.speak(refused)
    assert engine.speak(line("I miss her.", event="sigh")).spoken_text == "[sigh]I miss her."
    assert [call.text for call in worker.model.calls] == ["[sigh]I miss her."]
    assert engine.events == {"breath", "cough", "laugh", "sigh"}

    rig.use_in(project)
    plant(server, grade_2=text)
    assert project.build(train=1)["rejected"] == {"stage_direction": 1}
    assert not any("sob" in call.text for call in worker.model.calls)
    assert {turn["event"] for turn in turns(project.rows()[0])} == {None}


def test_workers_with_different_normalisers_are_never_mixed(rig):
    rig.start()
    rig.start().info["normaliser"] = None
    engine = rig.engine()
    engine.speak(line())
    with pytest.raises(BackendDown, match=r"text normaliser \(wetext and None\)"):
        engine.speak(line())


def test_an_event_that_nothing_listened_for_is_unverified(rig, project):
    rig.start()
    rig.use_in(project)
    project.spec["labels"] = {"emotion": ["neutral"], "event": ["sigh"]}
    project.build(train=1)
    query = project.rows()[0]["query"]
    assert (query["event"], query["event_verified"], "[sigh]" in query["spoken_text"]) == ("sigh", None, True)
