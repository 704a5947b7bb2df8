"""What an `openai` TTS asks of each sort of server, and what it makes of the reply."""

import json

import pytest
from support.cosyvoice_rig import line
from support.standin import Raw, hear, tone, wav

from tonewright import api
from tonewright.errors import BadOutput
from tonewright.schemas.labels import EMOTIONS
from tonewright.tts.base import Line
from tonewright.tts.openai_compatible import OpenAITTS, OpenAITTSSettings

QWEN = "Qwen/Qwen3-TTS-12Hz-1.7B-CustomVoice"
WHOLE = wav(tone("I got the letter."))


def engine(server, **changes):
    settings = {"kind": "openai", "model": QWEN, "base_url": server.url, "voices": ["a"], "retries": 0}
    return OpenAITTS("speaker", OpenAITTSSettings.model_validate(settings | changes))


def requests_for(server, takes, **changes):
    speaker = engine(server, **changes)
    for take in range(1, takes + 1):
        speaker.speak(line(emotion="angry", take=take))
    return server.requests["tts"]


def refuse(server, *fields):
    """As a FastAPI server that forbids unknown fields does, naming one at a time."""

    def on_speech(request):
        unknown = [{"type": "extra_forbidden", "loc": ["body", name]} for name in fields if name in request]
        return Raw(422, json.dumps({"detail": unknown[:1]}).encode()) if unknown else None

    server.on_speech = on_speech


@pytest.mark.parametrize(
    ("changes", "emotions"),
    [
        ({}, EMOTIONS),
        ({"model": "gpt-4o-mini-tts", "family": "openai-tts"}, EMOTIONS),
        ({"model": "gpt-4o-mini-tts", "family": "kokoro"}, ["neutral"]),
        ({"model": "openai/tts-1-hd-1106", "family": "openai-tts"}, ["neutral"]),
        ({"model": QWEN.replace("1.7B", "0.6B")}, ["neutral"]),
        ({"model": QWEN.replace("CustomVoice", "Base")}, ["neutral"]),
        ({"model": "cosyvoice3"}, ["neutral"]),
        ({"model": "in-house"}, ["neutral"]),
        ({"extra_body": {"instructions": "Mine."}}, ["neutral"]),
        ({"model": "in-house", "emotions": ["neutral", "sad"]}, ["neutral", "sad"]),
    ],
)
def test_only_a_known_model_or_the_spec_promises_emotions(server, changes, emotions):
    speaker = engine(server, **changes)
    assert speaker.emotions == set(emotions)
    sent = speaker.speak(line()).controls.get("instructions", "")
    assert ("neutral" in sent) == (len(emotions) > 1)


def test_the_plan_refuses_other_emotions_and_names_the_remedy(draft):
    del draft.tts["emotions"]
    with pytest.raises(api.BadInput, match=r"it renders neutral\. If its server follows .* its `emotions`"):
        api.plan(draft.save())


def test_a_name_of_openai_needs_a_family_at_another_address(draft):
    draft.tts["model"] = "tts-1"
    with pytest.raises(api.BadInput, match="Add `family:`"):
        api.plan(draft.save())
    draft.tts["family"] = "kokoro"
    assert api.plan(draft.save())["splits"]["train"]["tts"]["speaker"]["family"] == "kokoro"


def test_a_speech_server_has_no_default_address(draft):
    del draft.tts["base_url"]
    with pytest.raises(api.BadInput, match="base_url"):
        api.plan(draft.save())


def test_retakes_change_the_seed_and_the_strength_but_not_the_speed(server):
    assert [(sent["instructions"], sent["seed"], sent.get("speed")) for sent in requests_for(server, 3)] == [
        ("Speak in an angry tone.", 1, None),
        ("Speak in a very angry tone.", 2, None),
        ("Speak in a slightly angry tone.", 3, None),
    ]


def test_a_model_with_its_own_speed_control_varies_that(server):
    sent = requests_for(server, 3, model="kokoro", extra_body={"speed": 2})
    assert [(request["speed"], request.get("seed")) for request in sent] == [(2, None), (1.94, None), (2.06, None)]


@pytest.mark.parametrize(
    "changes",
    [
        {"model": "tts-1", "family": "openai-tts"},
        {"model": "gpt-4o-mini-tts", "family": "openai-tts"},
        {"model": "in-house"},
        {"extra_body": {"seed": 7, "instructions": "Mine."}},
    ],
)
def test_no_request_is_repeated_or_time_stretched(server, changes):
    sent = requests_for(server, 7, **changes)
    assert len({json.dumps(request) for request in sent}) == 7
    assert not any("speed" in request for request in sent)
    assert {request["input"].rstrip(".") for request in sent} == {"I got the letter"}


def test_each_line_is_sent_with_its_language_and_recorded_as_sent(server):
    for code, name in (("en", "English"), ("zh", "Chinese")):
        speech = engine(server).speak(Line("Oh.", code, "a", "sad", 1, 41))
        assert server.requests["tts"][-1] == speech.controls | {"model": QWEN, "input": "Oh."}
        assert (speech.controls["language"], speech.seed) == (name, 41)


@pytest.mark.parametrize("fields", [["seed"], ["language"], ["seed", "language"]])
def test_a_refused_optional_field_is_dropped_once_and_not_recorded(server, fields):
    refuse(server, *fields)
    speaker = engine(server)
    for take in (1, 2):
        speech = speaker.speak(line(take=take))
        assert {"seed", "language"} - speech.controls.keys() == set(fields)
        assert speech.seed == (None if "seed" in fields else take)
    assert len(server.requests["tts"]) == 2 + len(fields)


def test_a_refusal_of_one_text_does_not_drop_a_field(server):
    server.on_speech = lambda sent: Raw(400, b"offensive language") if sent["input"] == "Darn." else None
    speaker = engine(server)
    with pytest.raises(BadOutput, match="offensive"):
        speaker.speak(line("Darn."))
    assert speaker.speak(line()).controls["language"] == "English"


def test_a_refused_instruction_is_never_dropped(server):
    refuse(server, "instructions")
    with pytest.raises(BadOutput, match="instructions"):
        engine(server).speak(line(emotion="sad"))


def test_a_clip_that_the_server_says_it_cut_is_a_failed_take(server):
    server.on_speech = lambda request: Raw(200, WHOLE, {"X-Audio-Truncated": "True"})
    with pytest.raises(BadOutput, match="cut the clip short"):
        engine(server).speak(line())
    server.on_speech = lambda request: Raw(200, WHOLE, {"X-Audio-Truncated": "false"})
    assert engine(server).speak(line()).clip.duration == 1


@pytest.mark.parametrize(("riff", "data"), [(0, 0), (36, 0), (2**32 - 1, 2**32 - 1), (2**31 - 1, 2**31 - 1)])
def test_a_streamed_wav_is_read_whatever_length_it_declares(server, riff, data):
    streamed = b"RIFF" + riff.to_bytes(4, "little") + WHOLE[8:40] + data.to_bytes(4, "little") + WHOLE[44:]
    server.on_speech = lambda request: Raw(200, streamed)
    clip = engine(server).speak(line()).clip
    assert (hear(clip.encode()), clip.duration) == ("I got the letter.", 1)
