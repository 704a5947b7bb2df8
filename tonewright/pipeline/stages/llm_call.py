"""One request to an LLM, and the step that records it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel

from tonewright.backends.gateway import ModelCall, ModelGateway
from tonewright.errors import BadOutput
from tonewright.llm.base import Completion, LanguageModel, Request, json_schema
from tonewright.prompts.template import Prompt
from tonewright.qc.gate import Fault
from tonewright.schemas.dialogue import Step


@dataclass(frozen=True)
class LLMCall:
    llm: LanguageModel
    prompt: Prompt
    variables: dict[str, Any]
    request: Request
    call: ModelCall[Completion]

    @classmethod
    def of(
        cls,
        stage: str,
        llm: LanguageModel,
        prompt: Prompt,
        variables: dict[str, Any],
        shape: type[BaseModel],
        seed: int,
    ) -> "LLMCall":
        request = Request(prompt.render(variables), shape, seed)
        call = ModelCall(stage, llm, [request.messages, json_schema(shape), seed], Completion)
        return cls(llm, prompt, variables, request, call)

    def send(self, gateway: ModelGateway, is_superseded: Callable[[], bool]) -> Completion:
        """A bad reply is never journalled, but a later try that is shows that this one failed."""
        if not gateway.stored(self.call) and is_superseded():
            raise BadOutput("no usable reply came in an earlier run")
        return gateway.run(self.call, lambda: self.llm.complete(self.request))

    def step(self, target: str, result: Completion | None, fault: Fault | None, **details: Any) -> Step:
        details = {"variables": self.variables, "sampling": self.llm.parameters()} | details
        return self.call.step(
            target,
            fault.reason if fault else "passed",
            result,
            details | ({"fault": fault.detail} if fault else {}),
            prompt=self.prompt.id,
            prompt_sha256=self.prompt.sha256,
        )
