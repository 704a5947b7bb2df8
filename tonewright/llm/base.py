"""What every LLM back end offers."""

from abc import abstractmethod
from dataclasses import dataclass
from functools import lru_cache
from typing import Annotated, Any, ClassVar

from pydantic import BaseModel, Field, SerializerFunctionWrapHandler, model_serializer

from tonewright.backends.base import Backend
from tonewright.schemas.base import Amount, PositiveCount, Strict
from tonewright.schemas.dialogue import Record

Message = dict[str, str]


@lru_cache(1024)
def json_schema(shape: type[BaseModel]) -> dict[str, Any]:
    """The shape in the plainest JSON Schema, which every server reads: no references, constants or titles.

    It is part of each journal key, so it must not vary with pydantic's version.
    """
    schema = shape.model_json_schema()

    def plain(node: dict[str, Any]) -> dict[str, Any]:
        node = schema["$defs"][node["$ref"].rsplit("/", 1)[1]] if "$ref" in node else node
        kept = {key: node[key] for key in ("type", "enum", "description", "minItems", "maxItems") if key in node}
        if "const" in node:
            kept["enum"] = [node["const"]]
        if "items" in node:
            kept["items"] = plain(node["items"])
        if "anyOf" in node:
            kept["anyOf"] = [plain(member) for member in node["anyOf"]]
        if "properties" in node:
            properties = {name: plain(member) for name, member in node["properties"].items()}
            kept |= {"properties": properties, "required": list(properties), "additionalProperties": False}
        return kept

    return plain(schema)


@dataclass(frozen=True)
class Request:
    """A prompt, and the pydantic model that the reply must fit."""

    messages: list[Message]
    shape: type[BaseModel]
    seed: int
    reply_tokens: int = 0  # the room that its reply may need, for a back end whose own limit is low
    min_p: float | None = None  # leaves out tokens under this share of the likeliest one's chance, where a back end can


class Completion(Record):
    """A valid reply, and how it was asked for. It is stored whole, in the journal and in a row's provenance."""

    reply: dict[str, Any]  # valid for the request's shape
    seed: int | None  # None if none was sent
    served_model: str | None
    input_tokens: int
    output_tokens: int  # hidden reasoning included
    system_fingerprint: str | None = None  # changes when a provider swaps the model behind a name
    prompt_suffix: str | None = None  # what was added to the last message
    not_sent: list[str] | None = None  # which of seed, temperature and response_format the request lacked
    sampling: dict[str, Any] | None = None  # replaces the back end's settings in provenance, where they were not used

    @model_serializer(mode="wrap")
    def _without_empty_extras(self, serialise: SerializerFunctionWrapHandler) -> dict[str, Any]:
        fields = type(self).model_fields
        return {key: value for key, value in serialise(self).items() if value is not None or fields[key].is_required()}


class Sampling(Strict):
    """The settings that control how an LLM draws its reply."""

    temperature: Annotated[Amount, Field(le=2)] | None = 0.8
    max_tokens: PositiveCount = 2048


class TokenPrice(Strict):
    """The price of a million tokens."""

    input: Amount = 0.0
    output: Amount = 0.0

    def cost(self, input_tokens: float, output_tokens: float) -> float:
        return (input_tokens * self.input + output_tokens * self.output) / 1e6


class LanguageModel(Backend):
    """The base of every back end that writes or judges text."""

    is_small: ClassVar[bool] = False  # whether it gets a recipe's prompts for small models by default

    @abstractmethod
    def complete(self, request: Request) -> Completion:
        """Return a whole, valid reply. Raises BadOutput if none came, BackendDown if none can."""
