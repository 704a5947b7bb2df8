"""What an `openai` ASR sends, and what it keeps of the reply."""

import re

import pytest
from support.standin import tone, wav

from tonewright.audio.clip import decode
from tonewright.qc.asr.openai_compatible import OpenAIASR, OpenAIASRSettings


def transcribe(server, model):
    asr = OpenAIASR("asr", OpenAIASRSettings(kind="openai", model=model, base_url=server.url))
    return asr.transcribe(decode(wav(tone("Hello."))), "en").transcript


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        ("language English<asr_text>That sounds hard.", "That sounds hard."),
        ("language Chinese\n<asr_text>你还好吗？", "你还好吗？"),
        ("language English<asr_text>One.language English<asr_text>Two.", "One. Two."),
        ("language None<asr_text>", ""),
        ("language English is hard.", "language English is hard."),
    ],
)
def test_a_language_prefix_is_no_part_of_the_transcript(server, reply, words):
    server.on_transcription = lambda _: reply
    assert transcribe(server, "Qwen/Qwen3-ASR-1.7B") == words


@pytest.mark.parametrize(("model", "field"), [("whisper-1", b"language"), ("gpt-transcribe", b"languages[]")])
def test_the_language_goes_in_the_field_that_the_model_takes(server, model, field):
    transcribe(server, model)
    assert re.findall(rb'name="(language[^"]*)"\s+(\w+)', server.requests["asr"][0]) == [(field, b"en")]
