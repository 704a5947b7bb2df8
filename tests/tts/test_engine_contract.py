"""What every kind of TTS must do. Servers are stand-ins, and a local network is replaced by a hash of its inputs."""

import json
import zlib
from dataclasses import replace

import numpy as np
import pytest
from support.cosyvoice_rig import running_rig

from tonewright.audio.clip import decode
from tonewright.backends.hub.downloads import ModelSource
from tonewright.config import registry
from tonewright.schemas.labels import EMOTIONS
from tonewright.tts import piper
from tonewright.tts.base import Line
from tonewright.tts.kokoro import model as kokoro

rig = pytest.fixture(running_rig)


class Network:
    """Deterministic, so two clips differ only if the engine asked for different things."""

    def __init__(self, path, threads, gpu=None):
        pass

    def run(self, outputs, inputs):
        seed = zlib.crc32(b"".join(array.tobytes() for array in inputs.values()))
        return [np.random.default_rng(seed).uniform(-0.3, 0.3, (1, 12_000)).astype(np.float32)]


@pytest.fixture(params=registry._BUILT_IN["tts"])
def create(request, rig, server, monkeypatch, tmp_path):
    """Makes an engine of each registered kind. A new kind fails here until it is given settings."""
    config = {
        "model": {"vocab": {chr(code): code for code in range(0x2000)}},
        "espeak": {"voice": "en-us"},
        "audio": {"sample_rate": 22_050},
        "inference": {"noise_scale": 0.667, "length_scale": 1, "noise_w": 0.8},
        "phoneme_id_map": {chr(code): [code] for code in range(0x2000)},
    }
    monkeypatch.setattr(ModelSource, "fetch", lambda *_: tmp_path)
    monkeypatch.setattr(ModelSource, "converted", lambda *_: tmp_path)
    for module in (kokoro, piper):
        monkeypatch.setattr(module, "open_session", Network)
        monkeypatch.setattr(module, "read_json", lambda path: config)
    if request.param == "cosyvoice":
        rig.start()
    remote = {"base_url": server.url, "model": "Qwen3-TTS-1.7B-CustomVoice", "voices": ["a", "b"]}
    settings = {"kokoro": {}, "piper": {}, "cosyvoice": rig.settings(), "openai": remote}[request.param]
    validate = registry.settings_for("tts", request.param).model_validate
    return lambda **changes: registry.create("tts", validate(settings | {"kind": request.param} | changes))


def first_line(engine):
    return Line("I got the letter.", "en", engine.voices[0].name, "neutral", 1, 11)


def sounds(engine, lines):
    return {engine.speak(line).clip.samples.tobytes() for line in lines}


def test_it_describes_itself_without_a_model_or_a_request(create, server, rig, monkeypatch):
    monkeypatch.setattr(ModelSource, "fetch", lambda *_: pytest.fail("fetched a model"))
    engine = create()
    names = [voice.name.lower() for voice in engine.voices]
    assert len(set(names)) == len(names) >= 2
    assert {"neutral"} <= engine.emotions <= set(EMOTIONS)
    assert engine.speaks("en")
    assert engine.family
    assert not server.requests
    assert not any(worker.model.calls for worker in rig.workers)


def test_its_fingerprint_is_stable_and_holds_no_address(create):
    fingerprint = json.dumps(create().fingerprint)
    assert json.dumps(create(licence="MIT").fingerprint) == fingerprint
    assert "127.0.0.1" not in fingerprint


@pytest.mark.parametrize("emotion", ["neutral", None])
def test_a_take_can_be_stored_with_what_made_it(create, emotion):
    engine = create()
    speech = engine.speak(line := replace(first_line(engine), emotion=emotion))
    assert decode(speech.clip.encode()).duration == speech.clip.duration > 0
    assert json.loads(json.dumps(speech.controls)) == speech.controls != {}
    assert speech.seed in (None, line.seed)


def test_retakes_differ(create):
    engine = create()
    assert len(sounds(engine, (replace(first_line(engine), take=take, seed=take) for take in range(1, 6)))) == 5


def test_each_emotion_that_it_claims_changes_what_the_model_is_given(create):
    engine = create()
    emotions = engine.voices[0].emotions or engine.emotions
    controls = [engine.speak(replace(first_line(engine), emotion=emotion)).controls for emotion in emotions]
    assert len(set(map(json.dumps, controls))) == len(emotions)
