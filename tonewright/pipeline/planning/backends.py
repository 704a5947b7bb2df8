"""The back ends and checks that a spec names."""

from collections import defaultdict
from collections.abc import Iterable

from tonewright.backends.base import Backend, share_limits
from tonewright.config import registry
from tonewright.config.checks import Checks
from tonewright.config.loader import SpecFile
from tonewright.llm.base import LanguageModel
from tonewright.tts.base import SpeechEngine


class Backends:
    """One object for each LLM, TTS engine and check of a spec. No model is loaded here."""

    def __init__(self, file: SpecFile) -> None:
        spec = file.spec
        self.llms: dict[str, LanguageModel] = {n: registry.create("llm", s, n) for n, s in spec.llms.items()}
        self.tts: dict[str, SpeechEngine] = {n: registry.create("tts", s, n) for n, s in spec.tts.items()}
        self.judge: LanguageModel | None = None
        if spec.qc.judge:
            self.judge = registry.create("llm", spec.qc.judge, "judge")
        self.checks = Checks(spec.qc)
        emotion, witness = self.checks.emotion, self.checks.witness
        if emotion and witness and emotion.backend.fingerprint == witness.backend.fingerprint:
            raise file.error(("qc", "witness"), "this is the same model as `qc.emotion`, which would agree with itself")

    def in_use(self, generators: Iterable[Backend]) -> list[Backend]:
        """These generators, in the spec's order, and every checker. Those at one endpoint then share its limits."""
        used = set(generators)
        backends = [backend for backend in (*self.llms.values(), *self.tts.values()) if backend in used]
        backends += [*self.checks.backends, *filter(None, [self.judge])]
        by_endpoint = defaultdict(list)
        for backend in backends:
            if isinstance(url := getattr(backend.settings, "base_url", None), str):
                by_endpoint[type(backend), url.rstrip("/"), getattr(backend.settings, "model", None)].append(backend)
        for sharing in by_endpoint.values():
            share_limits(sharing)
        return backends
