"""`kind: embedded`: a small model on llama.cpp's server, inside this process."""

import threading
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from tonewright.backends.hub.downloads import SMOLLM3
from tonewright.backends.local import LocalBackend, LocalSettings
from tonewright.llm.base import Completion, LanguageModel, Request, Sampling, TokenPrice
from tonewright.llm.chat import ChatClient
from tonewright.llm.llama_server import LlamaServer
from tonewright.schemas.base import Amount, PositiveCount
from tonewright.schemas.settings import ModelName

_CONVERSION = "gguf-q4_0-1"


class EmbeddedLLMSettings(LocalSettings, Sampling):
    """The spec keys of `kind: embedded` under `llms`."""

    model: ModelName = SMOLLM3
    temperature: Annotated[Amount, Field(le=2)] | None = 0.7
    max_tokens: PositiveCount = 400  # stored journals are keyed by it, so a request that needs more says so
    concurrency: Annotated[PositiveCount, Field(le=64)] = 8
    context: PositiveCount = 3072  # tokens for one request and its reply


class EmbeddedLLM(LocalBackend, LanguageModel):
    """Runs a SmolLM checkpoint or a GGUF file on the CPU. The server starts at the first request."""

    Settings = EmbeddedLLMSettings
    settings: EmbeddedLLMSettings
    is_small = True

    def __init__(self, name: str, settings: EmbeddedLLMSettings) -> None:
        super().__init__(name, settings)
        self._starting = threading.Lock()
        self._running: tuple[LlamaServer, ChatClient] | None = None

    def parameters(self) -> dict[str, Any]:
        quantisation = None if self.source.name.endswith(".gguf") else _CONVERSION
        return self.settings.model_dump(include={"temperature", "max_tokens"}) | {"conversion": quantisation}

    def complete(self, request: Request) -> Completion:
        server, chat = self._started()
        own: dict[str, Any] = {"min_p": request.min_p} if request.min_p else {}
        if request.reply_tokens > self.settings.max_tokens:
            own["max_tokens"] = request.reply_tokens
        with server.slot_with_prefix(request.messages[:-1]) as slot:
            completion = chat.complete(request, {"id_slot": slot} | own)
        sampling = self.parameters() | own if own else None
        # The server answers with the weights' path, which a published dataset should not give away.
        return completion.model_copy(update={"served_model": self.identity.model, "sampling": sampling})

    def abandon(self) -> None:
        if self._running:
            self._running[0].endpoint.abort()  # llama.cpp drops a request whose client has gone

    def close(self) -> None:
        if self._running:
            self._running[0].close()
            self._running = None

    def _started(self) -> tuple[LlamaServer, ChatClient]:
        with self._starting:
            if self._running is None:
                model, context = self.identity.model, self.settings.context
                server = LlamaServer(self.weights(), model, self.concurrency, context, self.threads, self.pace)
                chat = ChatClient(server.endpoint, model, self.settings, TokenPrice(), self.usage)
                self._running = server, chat
            return self._running

    def weights(self) -> Path:
        """Return the GGUF file, downloading and converting the model if it is not cached."""
        if self.source.name.endswith(".gguf"):
            return Path(self.source.name)
        from tonewright.backends.hub import to_gguf

        return self.source.converted(_CONVERSION, to_gguf.convert) / to_gguf.FILE_NAME
