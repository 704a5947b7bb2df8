"""`kind: cosyvoice`: CosyVoice 2 or 3 behind our own workers, cloning the speakers of a voice bank."""

import base64
import re
import threading
from functools import cached_property
from typing import Annotated, Any

from pydantic import AfterValidator, Field, field_validator

from tonewright.backends.base import Identity
from tonewright.backends.endpoint import key_from
from tonewright.errors import BackendDown, BadOutput
from tonewright.files.warning import warn_once
from tonewright.schemas.base import BARE_OR_LIST, NO_REPEATS, NOT_EMPTY, Amount, Count, PositiveCount, SpecPath
from tonewright.schemas.settings import BackendSettings, EndpointSettings, Voice
from tonewright.tts.base import Line, Speech, SpeechEngine
from tonewright.tts.cosyvoice.client import WorkerClient
from tonewright.tts.cosyvoice.delivery import EVENT_TOKENS, deliver, instructed_emotions, table_version
from tonewright.tts.cosyvoice.pool import WorkerPool
from tonewright.tts.voice_bank.bank import Speaker, read_bank
from tonewright.tts.voice_bank.files import Reference

_REFERENCE_RATE = 24_000  # the most that CosyVoice reads


def _worker_url(url: str) -> str:
    if not re.fullmatch(r"https?://[!-~]+", url):
        raise ValueError("must be a URL such as http://localhost:8100")
    return EndpointSettings._plain_url(url).rstrip("/")


class CosyVoiceSettings(BackendSettings):
    """The spec's entry for a pool of CosyVoice workers."""

    base_url: Annotated[list[Annotated[str, AfterValidator(_worker_url)]], BARE_OR_LIST, NO_REPEATS, NOT_EMPTY] = [
        "http://127.0.0.1:8100"
    ]
    voices: SpecPath
    model: str | None = None  # this and `revision` are what the workers must serve; by default, whatever they do
    revision: str | None = None
    api_key_env: Annotated[str | None, AfterValidator(EndpointSettings._variable_name)] = None
    concurrency: Annotated[PositiveCount, Field(le=1024)] | None = None
    timeout: Annotated[Amount, Field(gt=0, le=86400)] = 300.0
    retries: Count = 4

    @field_validator("model")
    @classmethod
    def _names_a_version(cls, model: str | None) -> str | None:
        if model is not None and _version_in(model) is None:
            raise ValueError("must name the version: CosyVoice2 or CosyVoice3")
        return model


def _version_in(model: str) -> int | None:
    found = re.search(r"cosy-?voice[-_ ]?v?([23])(?!\d)", model, re.IGNORECASE)
    return int(found[1]) if found else None


class CosyVoice(SpeechEngine):
    """CosyVoice on remote workers. Planning needs none; `fingerprint` asks them which weights they serve."""

    Settings = CosyVoiceSettings
    settings: CosyVoiceSettings

    def __init__(self, name: str, settings: CosyVoiceSettings) -> None:
        super().__init__(name, settings)
        self._stated_version = _version_in(settings.model or "")
        self._pool: WorkerPool | None = None
        self._lock = threading.Lock()

    @property
    def identity(self) -> Identity:
        served = self._pool and self._pool.known
        version, revision = (served.version, served.revision) if served else (self._stated_version, None)
        return Identity(f"CosyVoice{version or ''}", revision or self.settings.revision, "Apache-2.0")

    @cached_property
    def fingerprint(self) -> list[Any]:
        parameters = self.parameters()  # first, as it settles the identity
        return [self.settings.kind, self.identity.model, self.identity.revision, parameters]

    def parameters(self) -> dict[str, Any]:
        pinned = self.settings.revision and self._stated_version
        return {"instructions": table_version(pinned or self._served_version())}

    @property
    def concurrency(self) -> int:
        return self.settings.concurrency or 2 * len(self.settings.base_url)  # one speaking and one waiting

    @cached_property
    def voices(self) -> list[Voice]:
        instructed = instructed_emotions(self._stated_version)
        voices = [speaker.voice for speaker in self._bank.values()]
        return [
            voice.model_copy(update={"emotions": sorted({*(voice.emotions or ()), *instructed})}) for voice in voices
        ]

    @property
    def emotions(self) -> frozenset[str]:
        return frozenset(emotion for voice in self.voices for emotion in voice.emotions or ())

    @property
    def events(self) -> frozenset[str]:
        return frozenset(EVENT_TOKENS)

    def speaks(self, language: str) -> bool:
        return any(voice.language in (None, language) for voice in self.voices)

    def references(self, voice: str, emotion: str | None, language: str) -> list[Reference]:
        return self._bank[voice].clips_to_clone(emotion, language)

    def check_ready(self) -> None:
        self._key()
        for speaker in self._bank.values():
            for reference in speaker.references:
                reference.load()

    def speak(self, line: Line) -> Speech:
        version = self._served_version()
        delivery = deliver(line, self._bank[line.voice], version)
        if delivery is None:
            raise BadOutput(f"CosyVoice{version} has no instruction for {line.emotion}, and '{line.voice}' no clip")
        if line.event and line.event not in EVENT_TOKENS:
            raise BadOutput(f"CosyVoice has no token for {line.event}")
        text = EVENT_TOKENS[line.event] + line.text if line.event else line.text
        reference = delivery.reference.load()
        wav = reference.resampled(min(reference.rate, _REFERENCE_RATE)).encode("WAV")
        controls = {"transcript": delivery.transcript, "instruction": delivery.instruction, "speed": delivery.speed}
        request = {"text": text, "seed": line.seed, "reference": base64.b64encode(wav).decode(), **controls}
        clip, worker = self._workers().speak(request)
        if worker.normaliser != (expected := self._workers().serving().normaliser):
            raise BackendDown(
                f"The workers of '{self.name}' differ in their text normaliser ({expected} and {worker.normaliser}), "
                "so they read numbers differently. Restart any that lacks one where it can reach ModelScope."
            )
        if worker.concurrency > 1 and self.settings.concurrency is None:
            warn_once(
                f"A worker of '{self.name}' speaks {worker.concurrency} lines at once, but is sent 2 by default. "
                f"Set `concurrency: {2 * worker.concurrency * len(self.settings.base_url)}` to keep the workers busy."
            )
        controls = {
            "instruction": delivery.instruction or None,
            "instructions": table_version(version),
            "copied_delivery": bool(delivery.transcript),
            "speed": delivery.speed,
            **worker.model_dump(include={"sample_rate", "normaliser", "transformers"}),
            **({"accelerators": list(worker.accelerators)} if worker.accelerators else {}),
        }
        spoken, seed = text if line.event else None, line.seed if worker.uses_seed else None
        return Speech(clip, controls, seed, worker.model, spoken_text=spoken, source=delivery.reference.name)

    def close(self) -> None:
        if self._pool:
            self._pool.close()

    @cached_property
    def _bank(self) -> dict[str, Speaker]:
        return read_bank(self.settings.voices)

    def _served_version(self) -> int:
        served, revision = self._workers().serving(), self.settings.revision
        if self._stated_version not in (None, served.version) or revision not in (None, served.revision):
            raise BackendDown(
                f"The workers of '{self.name}' serve CosyVoice{served.version}, revision {served.revision}, which is "
                "not its `model` and `revision`. Start them on that model, or change the spec."
            )
        return served.version

    def _workers(self) -> WorkerPool:
        with self._lock:
            if self._pool is None:
                settings = self.settings
                workers = [WorkerClient(self.name, url, self._key(), settings.timeout) for url in settings.base_url]
                self._pool = WorkerPool(self.name, workers, settings.retries, self.pace)
            return self._pool

    def _key(self) -> str | None:
        variable = self.settings.api_key_env
        return None if variable is None else key_from(variable, f"'{self.name}'")
