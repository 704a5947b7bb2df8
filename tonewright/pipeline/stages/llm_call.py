"""One request to an LLM, and the step that records it."""

from collections.abc import Iterable
from typing import Any

from pydantic import BaseModel

from tonewright.backends.gateway import FailedCall, ModelCall, ModelGateway
from tonewright.llm.base import Completion, LanguageModel, Request, json_schema
from tonewright.prompts.template import Prompt
from tonewright.qc.verdict import Fault
from tonewright.schemas.dialogue import Step
from tonewright.schemas.step_params import PromptParams


class LLMCall:
    """A prompt rendered with its variables, to be answered as JSON in the form of `schema`."""

    def __init__(
        self,
        stage: str,
        llm: LanguageModel,
        prompt: Prompt,
        variables: dict[str, Any],
        schema: type[BaseModel],
        seed: int,
    ) -> None:
        self._llm, self._prompt, self._variables = llm, prompt, variables
        self.request = Request(prompt.render(variables), schema, seed)
        self._call = ModelCall(stage, llm, [self.request.messages, json_schema(schema), seed], Completion)

    @property
    def key(self) -> str:
        return self._call.key

    def send(self, gateway: ModelGateway, replaces: Iterable[FailedCall] = ()) -> Completion:
        """Raises BadOutput if no usable reply came."""
        return gateway.run(self._call, lambda: self._llm.complete(self.request), replaces=replaces)

    def step(
        self, target: str, result: Completion | None, fault: Fault | None, grades: dict[str, int] | None = None
    ) -> Step:
        params = PromptParams(
            variables=self._variables,
            sampling=self._llm.parameters(),
            grades=grades,
            fault=fault.detail if fault else None,
        )
        prompt = {"prompt": self._prompt.id, "prompt_sha256": self._prompt.sha256}
        return self._call.step(target, fault.reason if fault else "passed", result, params, **prompt)
