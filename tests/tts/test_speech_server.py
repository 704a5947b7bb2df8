"""What an `openai` TTS is asked for, take by take."""

import json

import pytest
from support.cosyvoice_rig import line

from tonewright.tts.openai_compatible import OpenAITTS, OpenAITTSSettings


def requests_for(server, takes, **changes):
    settings = {"kind": "openai", "model": "qwen3-tts", "base_url": server.url, "voices": ["a"]} | changes
    engine = OpenAITTS("speaker", OpenAITTSSettings.model_validate(settings))
    for take in range(1, takes + 1):
        engine.speak(line(emotion="angry", take=take))
    return server.requests["tts"]


def test_retakes_are_stronger_then_weaker(server):
    assert [(request["instructions"], request.get("speed")) for request in requests_for(server, 3)] == [
        ("Speak in an angry tone.", None),
        ("Speak in a very angry tone.", 0.97),
        ("Speak in a slightly angry tone.", 1.03),
    ]


@pytest.mark.parametrize("changes", [{"model": "tts-1"}, {"extra_body": {"speed": 1.1, "instructions": "Mine."}}])
def test_no_request_is_repeated_where_the_instruction_cannot_vary(server, changes):
    assert len({json.dumps(request) for request in requests_for(server, 25, **changes)}) == 25
