"""One request to an LLM, and the step that records it."""

from collections.abc import Callable, Iterable
from typing import Any

from pydantic import BaseModel

from tonewright.backends.gateway import ModelCall, ModelGateway
from tonewright.errors import BadOutput
from tonewright.llm.base import Completion, LanguageModel, Request, json_schema
from tonewright.prompts.template import Prompt
from tonewright.qc.verdict import Fault
from tonewright.schemas.dialogue import Step
from tonewright.schemas.step_params import PromptParams
from tonewright.store.failures import FailedCall

_BRIEFED_TOKENS = 1024  # a whole script with its reasons is up to about 700
_STEPWISE_MIN_P = 0.4  # a small model loses the thread on unlikely words, and the brief supplies the variety


class WrongModel(BadOutput):
    """The reply came from a model that the split is kept apart from."""

    def __init__(self, fault: Fault) -> None:
        super().__init__(fault.detail)
        self.fault = fault


def as_fault(error: BadOutput, reason: str = "bad_reply") -> Fault:
    return error.fault if isinstance(error, WrongModel) else Fault(reason, str(error))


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
        check_served: Callable[[str | None], Fault | None],
    ) -> None:
        self._check_served = check_served
        self._refused: Completion | None = None
        self._llm, self._prompt, self._variables = llm, prompt, variables
        room = _BRIEFED_TOKENS if prompt.takes_brief and not prompt.is_stepwise else 0
        min_p = _STEPWISE_MIN_P if prompt.is_stepwise else None
        self.request = Request(prompt.render(variables), schema, seed, room, min_p)
        self._call = ModelCall(stage, llm, [self.request.messages, json_schema(schema), seed], Completion)

    @property
    def key(self) -> str:
        return self._call.key

    def send(self, gateway: ModelGateway, replaces: Iterable[FailedCall] = ()) -> Completion:
        """Raises BadOutput if no usable reply came."""
        result = gateway.run(self._call, lambda: self._llm.complete(self.request), replaces=replaces)
        if fault := self._check_served(result.served_model):
            self._refused = result
            raise WrongModel(fault)
        return result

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
        return self._call.step(target, fault.reason if fault else "passed", result or self._refused, params, **prompt)
