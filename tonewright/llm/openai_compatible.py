"""`kind: openai`: any server with /v1/chat/completions."""

from typing import Any

from tonewright.backends.endpoint import RemoteBackend
from tonewright.llm.base import Completion, LanguageModel, Request, Sampling, TokenPrice
from tonewright.llm.chat import ChatClient
from tonewright.schemas.settings import EndpointSettings


class OpenAILLMSettings(EndpointSettings, Sampling):
    """The settings of a chat server. `extra_body` adds fields to each request, and a null in it removes one."""

    price: TokenPrice | None = None
    extra_body: dict[str, Any] = {}


class OpenAILLM(RemoteBackend, LanguageModel):
    """An LLM on a hosted service or on the user's own server."""

    Settings = OpenAILLMSettings
    settings: OpenAILLMSettings
    max_reply_mb = 8

    def __init__(self, name: str, settings: OpenAILLMSettings) -> None:
        super().__init__(name, settings)
        self._chat = ChatClient(self.endpoint, settings.model, settings, settings.price or TokenPrice(), self.usage)

    def parameters(self) -> dict[str, Any]:
        return self.settings.model_dump(mode="json", include={"temperature", "max_tokens", "extra_body"})

    def complete(self, request: Request) -> Completion:
        completion = self._chat.complete(request, self.settings.extra_body)
        if "temperature" in (completion.not_sent or ()):
            return completion.model_copy(update={"sampling": self.parameters() | {"temperature": None}})
        return completion
