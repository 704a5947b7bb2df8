"""The recogniser, the listener and the judge of a spec. None is loaded, and no journal opened, until it is needed."""

import hashlib
import threading
from collections.abc import Callable
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel

from tonewright.audio.clip import Clip, UnreadableAudio, decode
from tonewright.audio.signal import measure_signal
from tonewright.audio.user_files import read_audio
from tonewright.backends.base import Backend
from tonewright.backends.gateway import ModelCall, ModelGateway
from tonewright.config import registry
from tonewright.errors import BadInput, BadOutput
from tonewright.evaluate.journal import open_journal
from tonewright.evaluate.protocols.answers import without_thinking
from tonewright.evaluate.replies import ModelReply, Unreadable, Unscored
from tonewright.llm.base import Completion, LanguageModel, Request, json_schema
from tonewright.prompts.library import Library
from tonewright.qc.base import EmotionPrediction, Transcriber, Transcript
from tonewright.qc.checks.signal import signal_faults
from tonewright.qc.text.words import compare_words
from tonewright.schemas.base import seed_from, suggest
from tonewright.schemas.labels import EMOTIONS, canonical
from tonewright.schemas.settings import Settings
from tonewright.schemas.spec import Spec

R = TypeVar("R", bound=BaseModel)

_MAX_CHARACTERS = 4000  # that are aligned, which takes quadratic time
_ABSTENTIONS = ("other", "unknown", "unk", "emo_unknown")


class EvalModels:
    """The recogniser, emotion classifier and judge that score replies, called through the dataset's journal."""

    def __init__(self, spec: Spec, dataset: Path) -> None:
        self._spec, self._dataset = spec, dataset
        self._asr, self._listener = registry.create("asr", spec.qc.asr), registry.create("emotion", spec.qc.emotion)
        self.backends: list[Backend] = [backend for backend in (self._asr, self._listener) if backend]
        self._library = Library(spec.prompts.folder)
        self._used: dict[tuple[str, Backend], dict[str, Any]] = {}  # by stage; a recogniser may have a model a language
        self._opening, self._resources = threading.Lock(), ExitStack()
        self._gateway: ModelGateway | None = None

    @property
    def concurrency(self) -> int:
        return max(backend.concurrency for backend in self.backends)

    def choose_judge(self, writers: set[str]) -> LanguageModel:
        """`qc.judge`, or else the first of the spec's LLMs that is of no family that wrote the data."""
        stated = self._spec.qc.judge
        offered = self._spec.llms if stated is None else {"judge": stated}
        judges: list[LanguageModel] = [
            registry.create("llm", _steady(settings), name) for name, settings in offered.items()
        ]
        self._judge = min(judges, key=lambda judge: judge.family in writers)
        self._judge.check_ready()
        self.backends.append(self._judge)
        return self._judge

    def ask(self, prompt_name: str, variables: dict[str, Any], shape: type[BaseModel]) -> dict[str, Any]:
        prompt = self._library.get(prompt_name)
        messages = prompt.render(variables)
        request = Request(messages, shape, seed_from(messages))
        call = ModelCall("judge", self._judge, [messages, json_schema(shape), request.seed], Completion)
        reply = self._run(call, lambda: self._judge.complete(request)).reply
        self._used["judge", self._judge].setdefault("prompts", {})[prompt.id] = prompt.sha256
        return reply

    def words(self, reply: ModelReply, language: str) -> str:
        return reply.cells["text"] if "text" in reply.cells else self.transcript(reply, language)

    def speech_errors(self, reply: ModelReply, language: str) -> tuple[str, float]:
        """The transcript of a reply's audio, and its error rate against the reply's text, of at most 1."""
        heard, text = self.transcript(reply, language), without_thinking(reply.cells["text"])
        rate = compare_words(text[:_MAX_CHARACTERS], heard[:_MAX_CHARACTERS], language, self._spec.pronunciations).rate
        return heard, float(bool(heard)) if rate is None else min(rate, 1.0)

    def transcript(self, reply: ModelReply, language: str) -> str:
        sha256, clip = self._clip(reply)
        asr: Transcriber = self._asr.for_language(language)
        call = ModelCall("asr", asr, [sha256, language], Transcript)
        return self._run(call, lambda: asr.transcribe(clip, language)).transcript.strip()

    def emotion(self, reply: ModelReply, required: bool = True) -> str | None:
        """The reply's `heard_emotion`, or else what the listener hears in its audio."""
        if "heard_emotion" in reply.cells:
            if (label := canonical(reply.cells["heard_emotion"])) not in (*EMOTIONS, *_ABSTENTIONS):
                raise BadInput(f"{reply.place}: unknown emotion '{label[:60]}'; {suggest(label, [*EMOTIONS, 'other'])}")
            return label if label in EMOTIONS else None
        return self.listen(reply).emotion if required or (self._listener and "audio" in reply.cells) else None

    def listen(self, reply: ModelReply) -> EmotionPrediction:
        if self._listener is None:
            raise BadInput(f"{reply.place}: the spec's `qc.emotion` is none. Name a listener, or give `heard_emotion`.")
        sha256, clip = self._clip(reply)
        return self._run(
            ModelCall("emotion", self._listener, sha256, EmotionPrediction), lambda: self._listener.listen(clip)
        )

    def account(self) -> dict[str, Any]:
        gateway = self._gateway or ModelGateway([], None, None)
        work = {"made": dict(sorted(gateway.made.items())), "reused": dict(sorted(gateway.reused.items()))}
        models: dict[str, Any] = {}
        for (stage, _), model in sorted(self._used.items(), key=lambda used: (used[0][0], used[1]["model"])):
            earlier = sum(role.startswith(stage) for role in models)
            models[f"{stage}_{earlier + 1}" if earlier else stage] = model
        return {"models": models, **work, "cost": gateway.total("cost")}

    def stop(self, error: BaseException) -> BaseException:
        """Start no more requests, and give the first cause, of which `error` may be an echo."""
        if self._gateway is None:
            return error
        self._gateway.stop(error)
        return self._gateway.stopped_by or error

    def close(self) -> None:
        self._resources.close()

    def _clip(self, reply: ModelReply) -> tuple[str, Clip]:
        try:
            clip = decode(data := read_audio(reply.path("audio")))
        except OSError as error:
            raise BadInput(f"{reply.place}: cannot read {reply.cells['audio']}: {error.strerror}.") from None
        except UnreadableAudio as error:
            raise Unreadable(f"its audio cannot be used: {error}") from None
        # A recogniser invents words in silence, and a listener an emotion.
        if any(fault.reason == "silent" for fault in signal_faults(measure_signal(clip), None, self._spec.qc)):
            raise Unreadable("its audio is silent")
        return hashlib.sha256(data).hexdigest(), clip

    def _run(self, call: ModelCall[R], make: Callable[[], R]) -> R:
        backend = call.backend
        with self._opening:
            if self._gateway is None:
                gateway = ModelGateway(
                    self.backends, open_journal(self._dataset, self._resources), self._spec.limits.cost
                )
                self._gateway = self._resources.enter_context(closing(gateway))
            if (call.stage, backend) not in self._used:
                backend.check_ready()
                identity = backend.identity
                self._used[call.stage, backend] = {
                    "model": identity.model,
                    "revision": identity.revision,
                    "family": backend.family,
                }
        try:
            return self._gateway.run(call, make)
        except BadOutput as error:
            raise Unscored(f"'{backend.name}' failed on it: {error}") from None


def _steady(settings: Settings) -> Settings:
    """A judge does not sample. A null temperature stays null, since some servers refuse any."""
    return settings.model_copy(update={"temperature": 0.0}) if getattr(settings, "temperature", None) else settings
