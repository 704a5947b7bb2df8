"""`kind: openai` with a voice bank, against a stand-in that answers and refuses as vLLM-Omni's speech route does."""

import base64
import json

import pytest
from support.standin import Raw, hear, tone, wav

from tonewright import api
from tonewright.audio.clip import decode
from tonewright.config import registry
from tonewright.errors import BadInput, BadOutput
from tonewright.tts.base import Line
from tonewright.tts.openai_compatible import OpenAITTS, OpenAITTSSettings

BASE = "Qwen/Qwen3-TTS-12Hz-1.7B-Base"
CLIPS = [("ann", "neutral", "ann one"), ("ann", "neutral", "ann two"), ("ann", "sad", "ann sad")]
CLIPS += [("bo", "neutral", "bo one"), ("bo", "sad", "bo sad")]


def refusal(request):
    """The checks of vLLM-Omni's Qwen3-TTS and CosyVoice 3 adapters."""
    is_qwen = "Qwen3" in request["model"]
    if is_qwen and "ref_audio" in request and not request["model"].endswith("Base"):
        return "Qwen3-TTS CustomVoice checkpoint does not support task_type='Base'."
    if not request.get("ref_audio", "").startswith(("data:", "http", "file://")):
        return "requires 'ref_audio'"
    if not request.get("ref_text", "").strip() and not (is_qwen and request.get("x_vector_only_mode")):
        return "requires non-empty 'ref_text'"
    return None if 1 <= decode(reference_of(request)).duration <= 30 else "Reference audio too short"


def reference_of(request):
    return base64.b64decode(request["ref_audio"].removeprefix("data:audio/wav;base64,"), validate=True)


@pytest.fixture(autouse=True)
def omni(server):
    def answer(request):
        message = refusal(request)
        return message and Raw(400, json.dumps({"error": {"message": message, "code": 400}}).encode())

    server.on_speech = answer


def bank(folder, with_text=True, clips=CLIPS):
    lines = ["audio,speaker,emotion,text,licence"]
    for speaker, emotion, words in clips:
        (folder / f"{words}.wav").write_bytes(wav(tone(words, 2, rate=16_000), 16_000))
        lines.append(f"{words}.wav,{speaker},{emotion},{words if with_text else ''},CC-BY-4.0")
    (folder / "voices.csv").write_text("\n".join(lines))
    return str(folder / "voices.csv")


def engine(server, voices, **changes):
    settings = {"kind": "openai", "model": BASE, "base_url": server.url, "voices": voices, "retries": 0}
    return OpenAITTS("cloner", OpenAITTSSettings.model_validate(settings | changes))


def line(emotion="neutral", take=1):
    return Line("I got the letter.", "en", "ann", emotion, take, seed=take)


def test_each_take_clones_a_clip_of_its_emotion(server, tmp_path):
    cloner = engine(server, bank(tmp_path))
    assert cloner.emotions == {"neutral", "sad"}
    sources = [cloner.speak(one).source for one in (line(), line(take=2), line("sad"), line(None))]
    assert sources == ["ann one.wav", "ann two.wav", "ann sad.wav", "ann one.wav"]
    for request, source in zip(server.requests["tts"], sources, strict=True):
        assert hear(reference_of(request)) == request["ref_text"] == source.removesuffix(".wav")
        assert not {"voice", "instructions"} & request.keys()


def test_a_stated_emotion_with_no_clip_is_an_instruction_on_the_neutral_clip(server, tmp_path):
    cloner = engine(server, bank(tmp_path), emotions=["happy"])
    assert cloner.speak(line("happy")).source == "ann one.wav"
    assert "happy" in server.requests["tts"][0]["instructions"]


def test_only_a_model_that_can_do_without_a_transcript_is_given_none(server, tmp_path):
    voices = bank(tmp_path, with_text=False, clips=CLIPS[:1])
    assert engine(server, voices).speak(line()).controls["x_vector_only_mode"] is True
    with pytest.raises(BadInput, match=r"line 2: ann one\.wav has no transcript"):
        engine(server, voices, model="FunAudioLLM/Fun-CosyVoice3-0.5B-2512").check_ready()


def test_a_checkpoint_that_cannot_clone_says_so(server, tmp_path):
    with pytest.raises(BadOutput, match="does not support task_type='Base'"):
        engine(server, bank(tmp_path), model=BASE.replace("Base", "CustomVoice")).speak(line())


@pytest.mark.parametrize(
    ("changes", "message"),
    [({"voices": "gone.csv"}, "does not exist"), ({"extra_body": {"ref_text": "Hi"}}, "would replace every voice")],
)
def test_a_bank_that_cannot_be_used_is_refused_in_the_plan(draft, changes, message):
    draft.tts |= {"voices": bank(draft.folder)} | changes
    with pytest.raises(BadInput, match=message):
        api.plan(draft.save())


def test_a_build_records_each_reference_and_its_licence_and_compares_with_it(project, server, monkeypatch):
    monkeypatch.setitem(registry._BUILT_IN["speaker"], "pitch", "support.pitched:PitchEncoder")
    bank(project.folder)
    project.tts |= {"model": BASE, "voices": "voices.csv"}
    project.spec["labels"], project.qc["speaker"] = {"emotion": "sad"}, "pitch"
    project.build(train=1)
    (row,) = project.rows()
    spoken, compared = (s for s in row["provenance"] if s["target"] == "query" and s["stage"] in ("tts", "check"))
    assert spoken["source"] == json.loads(compared["params"])["reference"] == f"{row['query']['voice']} sad.wav"
    assert json.loads(spoken["params"])["voice_licence"] == "CC-BY-4.0"
    assert "base64" not in spoken["params"]
    assert "CC-BY-4.0" in (project.out / "README.md").read_text()
    assert server.calls()["tts"] == 5  # the bank is the reference, so none is spoken
