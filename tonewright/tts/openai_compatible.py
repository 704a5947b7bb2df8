"""`kind: openai`: speech from any server with /v1/audio/speech."""

import base64
import re
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Self
from urllib.parse import urlsplit

from pydantic import Field, TypeAdapter, ValidationInfo, field_validator, model_validator

from tonewright.audio.clip import UnreadableAudio
from tonewright.backends.endpoint import Refused, RemoteBackend
from tonewright.backends.families import family_of
from tonewright.errors import BadInput, BadOutput
from tonewright.files.warning import warn_once
from tonewright.schemas.base import BARE_OR_LIST, NOT_EMPTY, Amount, PositiveCount, digest, error_at
from tonewright.schemas.labels import Emotion
from tonewright.schemas.settings import EndpointSettings, Voice
from tonewright.tts.base import Line, Speech, SpeechEngine
from tonewright.tts.reply import whole_clip
from tonewright.tts.voice_bank.bank import Speaker, read_bank
from tonewright.tts.voice_bank.files import Reference
from tonewright.tts.voice_bank.setting import bank_path

# Short and fixed, because engines sometimes read a long instruction aloud. Journal keys hold their hash.
_INSTRUCTIONS = {
    "neutral": "Speak in a neutral, even tone.",
    "happy": "Speak in a happy tone.",
    "sad": "Speak in a sad tone.",
    "angry": "Speak in an angry tone.",
    "fearful": "Speak in a fearful tone.",
    "disgusted": "Speak in a disgusted tone.",
    "surprised": "Speak in a surprised tone.",
    "comforting": "Speak in a soft, comforting tone.",
    "sorry": "Speak in a sorry, apologetic tone.",
}
# Retakes are stronger for a missed emotion, then weaker for missed words.
_STRENGTHS = (None, "very", "slightly")
_REFERENCE_RATE = 48_000  # no cloning model reads more


@dataclass(frozen=True)
class _Quirks:
    """What the servers of one model family do with a request's optional fields."""

    instructed: str | None = None  # matches the names of the models that follow `instructions`
    takes_seed: bool = True
    native_speed: bool = False  # `speed` is an input of the model; other servers time-stretch the finished clip
    languages: dict[str, str] = field(default_factory=dict)  # the `language` to send, by our code
    without_transcript: dict[str, Any] | None = None  # the fields that let it clone a clip with no `ref_text`


# From the sources of openai 3.76, qwen-tts 0.1.1, vLLM-Omni 0.30, Kokoro-FastAPI and speaches.
_QUIRKS: dict[str | None, _Quirks] = {
    "openai-tts": _Quirks(instructed=r"gpt-4o-mini-tts", takes_seed=False),
    "qwen-tts": _Quirks(
        instructed=r"1\.7b.*(custom.?voice|voice.?design)",
        languages={"en": "English", "zh": "Chinese"},
        without_transcript={"x_vector_only_mode": True},
    ),
    "kokoro": _Quirks(takes_seed=False, native_speed=True),
    "piper": _Quirks(takes_seed=False, native_speed=True),
}


class OpenAITTSSettings(EndpointSettings):
    """The spec's entry for a speech server."""

    base_url: str = Field()  # no default, as OpenAI's own speech models shut down on 2027-01-06
    voices: list[Voice] | Path  # the server's own, or a voice bank to clone
    emotions: Annotated[list[Emotion], BARE_OR_LIST] | None = None
    price: Amount | None = None  # for a million characters
    extra_body: dict[str, Any] = {}
    sample_rate: Annotated[PositiveCount, Field(ge=8000, le=192_000)] | None = None  # of replies with no header

    @field_validator("voices", mode="before")
    @classmethod
    def _names_or_bank(cls, value: Any, info: ValidationInfo) -> Any:
        if bank := bank_path(value, info):
            return bank
        voices: list[Voice] = TypeAdapter(Annotated[list[Voice], BARE_OR_LIST, NOT_EMPTY]).validate_python(value)
        if len({voice.name.lower() for voice in voices}) < len(voices):
            raise ValueError("a voice is listed twice")
        return voices

    @model_validator(mode="after")
    def _one_source_of_voices(self) -> Self:
        if isinstance(self.voices, Path):
            if urlsplit(self.base_url).hostname == "api.openai.com":
                raise error_at("voices", "OpenAI's own server does not clone from a voice bank. List its voices")
            if fixed := sorted({"voice", "ref_audio", "ref_text"} & self.extra_body.keys()):
                raise error_at("extra_body", f"`{fixed[0]}` would replace every voice of the bank. Take it out")
        return self

    @model_validator(mode="after")
    def _family_is_certain(self) -> Self:
        elsewhere = urlsplit(self.base_url).hostname != "api.openai.com"
        if elsewhere and not self.family and family_of(self.model) == "openai-tts":
            remedy = "Add `family:` with what this one runs, such as kokoro, or openai-tts for a proxy to OpenAI"
            raise error_at("model", f"servers of other models also answer to OpenAI's '{self.model}'. {remedy}")
        return self


class OpenAITTS(RemoteBackend, SpeechEngine):
    """A speech server, with its own voices or cloning those of a voice bank.

    It renders neutral only, unless its model follows instructions, the spec states `emotions`, or the bank has clips
    of other emotions.
    """

    Settings = OpenAITTSSettings
    settings: OpenAITTSSettings
    emotion_remedy = "If its server follows `instructions`, list the emotions that it renders under its `emotions`. "
    _refused: frozenset[str] = frozenset()  # optional fields that this server turned out not to take

    @cached_property
    def voices(self) -> list[Voice]:
        if not isinstance(self.settings.voices, Path):
            return self.settings.voices
        voices = [speaker.voice for speaker in self._bank.values()]
        return [v.model_copy(update={"emotions": sorted({*(v.emotions or ()), *self._instructed})}) for v in voices]

    @property
    def emotions(self) -> frozenset[str]:
        return self._instructed.union(*(speaker.voice.emotions or () for speaker in self._bank.values()))

    def speaks(self, language: str) -> bool:
        return not self._bank or any(voice.language in (None, language) for voice in self.voices)

    def references(self, voice: str, emotion: str | None, language: str) -> list[Reference]:
        if not self._bank:
            return []
        clips = self._bank[voice].clips_to_clone(emotion, language)
        return [clip for clip in clips if clip.text] or clips

    def check_ready(self) -> None:
        super().check_ready()
        for speaker in self._bank.values():
            for clip in speaker.references:
                clip.load()
                best = self.references(speaker.voice.name, clip.emotion, clip.language or "")
                if not clip.text and clip in best and not self._quirks.without_transcript:
                    raise BadInput(
                        f"{clip.place}: {clip.name} has no transcript, which '{self.name}' needs to clone it. "
                        "Give its exact words."
                    )

    @cached_property
    def _bank(self) -> dict[str, Speaker]:
        return read_bank(self.settings.voices) if isinstance(self.settings.voices, Path) else {}

    @property
    def _instructed(self) -> frozenset[str]:
        """The emotions that it renders with no reference clip of them."""
        if self.settings.emotions is not None:
            return frozenset(self.settings.emotions)
        # A fixed instruction in `extra_body` takes the place of each emotion's.
        instructed = self._follows_instructions and "instructions" not in self.settings.extra_body
        return frozenset(_INSTRUCTIONS if instructed else ["neutral"])

    def parameters(self) -> dict[str, Any]:
        stated = self.settings.model_dump(mode="json", include={"extra_body"})
        stated |= {"sample_rate": self.settings.sample_rate} if self.settings.sample_rate else {}
        return stated | {"wording": digest(_INSTRUCTIONS)}

    def speak(self, line: Line) -> Speech:
        reply, controls = self._send(line, self._refused)
        if reply.headers.get("x-audio-truncated", "").lower() in ("true", "1", "yes"):
            raise BadOutput(f"'{self.name}' says that it cut the clip short. Raise the server's limit on length")
        try:
            clip = whole_clip(reply.content, self.settings.sample_rate)
        except UnreadableAudio as error:
            raise BadOutput(
                f"'{self.name}' answered 200 with {len(reply.content)} bytes, but {error}. "
                "The server may have failed mid-reply, or may send raw PCM, for which give its `sample_rate`"
            ) from None
        seed, reference = controls.get("seed"), self._reference(line)
        return Speech(
            clip, controls, seed if isinstance(seed, int) else None, source=reference.name if reference else None
        )

    def _send(self, line: Line, without: frozenset[str]) -> tuple[Any, dict[str, Any]]:
        """Return the reply and the fields sent. An optional field that a refusal names is left out from then on."""
        controls = self._controls(line, without)
        # A deterministic server would repeat a failed clip, so a retake with nothing else to vary gains full stops.
        earlier = (self._controls(replace(line, take=take, seed=-1), without) for take in range(1, line.take))
        if repeats := sum(other == controls for other in earlier):
            controls["input"] = line.text + "." * repeats
        body = {"model": self.settings.model, "input": line.text} | controls
        if reference := self._reference(line):
            body["ref_audio"] = _data_url(reference)

        def pay() -> None:
            self.usage.add(cost=len(controls.get("input", line.text)) * (self.settings.price or 0) / 1e6)

        try:
            reply = self.endpoint.send(
                lambda client: client.post("/audio/speech", body, accept="application/octet-stream"),
                on_lost=pay,
            )
        except Refused as refusal:
            optional = {"seed", "language"} & (controls.keys() - self.settings.extra_body.keys())
            if named := optional & set(re.findall("[a-z]+", str(refusal).removeprefix(self.endpoint.place).lower())):
                return self._send(line, without | named)
            raise
        pay()
        for name in without - self._refused:
            warn_once(f"'{self.name}' refuses `{name}`, so its speech is requested without one.")
            self._refused |= {name}
        return reply, controls

    def _controls(self, line: Line, without: frozenset[str]) -> dict[str, Any]:
        quirks, controls = self._quirks, dict[str, Any](voice=line.voice, response_format="wav")
        if reference := self._reference(line):
            del controls["voice"]  # or vLLM-Omni would look for a speaker of its own by that name
            controls["ref_audio"] = reference.name  # provenance keeps the name, and the request gets the audio
            controls |= {"ref_text": reference.text} if reference.text else quirks.without_transcript or {}
        is_copied = reference is not None and reference.emotion == line.emotion
        if line.emotion and not is_copied and (self._follows_instructions or self._instructed - {"neutral"}):
            controls["instructions"] = _instruction(line.emotion, line.take)
        optional = {"seed": line.seed if quirks.takes_seed else None, "language": quirks.languages.get(line.language)}
        controls |= {name: value for name, value in optional.items() if value is not None and name not in without}
        controls |= self.settings.extra_body
        if quirks.native_speed and line.take > 1 and isinstance(usual := controls.get("speed", 1), int | float):
            controls["speed"] = round(usual * _retake_speed(line.take), 5)
        return controls

    def _reference(self, line: Line) -> Reference | None:
        """The clip to clone. Retakes go through the speaker's other clips of that emotion."""
        clips = self.references(line.voice, line.emotion, line.language)
        return clips[(line.take - 1) % len(clips)] if clips else None

    @cached_property
    def _quirks(self) -> _Quirks:
        return _QUIRKS.get(self.family, _Quirks())

    @property
    def _follows_instructions(self) -> bool:
        return bool(self._quirks.instructed and re.search(self._quirks.instructed, self.settings.model.lower()))


def _data_url(reference: Reference) -> str:
    clip = reference.load()
    wav = clip.resampled(min(clip.rate, _REFERENCE_RATE)).encode("WAV")
    return f"data:audio/wav;base64,{base64.b64encode(wav).decode()}"


def _instruction(emotion: str, take: int) -> str:
    strength = _STRENGTHS[(take - 1) % len(_STRENGTHS)]
    if strength is None or (emotion, strength) == ("neutral", "slightly"):
        return _INSTRUCTIONS[emotion]
    return re.sub(r"\ban? ", f"a {strength} ", _INSTRUCTIONS[emotion], count=1)


def _retake_speed(take: int) -> float:
    """Return 0.97, 1.03, then speeds ever further from 1 that stay within 0.7 to 1.3 and never repeat."""
    step = take // 2
    return 1 + (0.3 if take % 2 else -0.3) * step / (step + 9)
