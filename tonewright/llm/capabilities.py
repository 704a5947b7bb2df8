"""Which optional parts of a chat request a server takes, as learnt from its refusals."""

import json
import re
from dataclasses import dataclass
from typing import Any

from tonewright.backends.endpoint import ErrorStatus
from tonewright.llm.base import Request, Sampling, json_schema

_ABOUT_THE_FORMAT = r"response.?format|schema|json.?(object|mode)|grammar|structured.?output"
# Each feature that a request can do without, and how a refusal names it.
_NAMED_BY = {
    "seed": r"\b(random_)?seed\b",
    "temperature": r"\btemperature\b",
    "max_tokens": r"max_completion_tokens",  # the limit is never dropped, only sent under this newer name
    "json_schema": _ABOUT_THE_FORMAT,
    "response_format": _ABOUT_THE_FORMAT,
}
SCHEMA_ENFORCEMENT = "schema enforcement"  # lacking where a server accepts the schema and ignores it


@dataclass(frozen=True)
class ServerCapabilities:
    """Builds the requests that one server accepts. A server is assumed to take all but what it `lacks`."""

    seed_field: str | None
    lacks: frozenset[str] = frozenset()

    def without(self, *features: str) -> "ServerCapabilities":
        return ServerCapabilities(self.seed_field, self.lacks.union(features))

    def options(self, request: Request, sampling: Sampling, extra_body: dict[str, Any]) -> dict[str, Any]:
        """The request's fields apart from the model and the messages. A null in `extra_body` removes one."""
        schema = {"name": request.shape.__name__, "schema": json_schema(request.shape), "strict": True}
        strict, loose = {"type": "json_schema", "json_schema": schema}, {"type": "json_object"}
        fields = {
            "seed": request.seed,
            "response_format": loose if "json_schema" in self.lacks else strict,
            "temperature": sampling.temperature,
            "max_completion_tokens" if "max_tokens" in self.lacks else "max_tokens": sampling.max_tokens,
        }
        fields = {name: value for name, value in fields.items() if name not in self.lacks} | extra_body
        if self.seed_field != "seed" and (seed := fields.pop("seed", None)) is not None and self.seed_field:
            fields.setdefault(self.seed_field, seed)
        return {name: value for name, value in fields.items() if value is not None}

    def prompt_suffix(self, request: Request, options: dict[str, Any]) -> str:
        """The schema in words, for a server that will not hold the model to it."""
        if "json_schema" in str(options.get("response_format")) and SCHEMA_ENFORCEMENT not in self.lacks:
            return ""
        return f"\n\nAnswer in json of this schema: {json.dumps(json_schema(request.shape))}"

    def refused_feature(self, error: ErrorStatus) -> str | None:
        """The feature that the error names first; servers often go on to repeat the whole request."""
        if error.status in (400, 422) and not re.search(r"\w", error.text):  # no reason given: the likeliest one
            return None if "json_schema" in self.lacks else "json_schema"
        # Some servers answer 500 to a schema that they cannot compile.
        suspects = [name for name, words in _NAMED_BY.items() if error.status < 500 or words == _ABOUT_THE_FORMAT]
        named = {name: re.search(_NAMED_BY[name], error.text, re.I) for name in suspects if name not in self.lacks}
        places = {name: found.start() for name, found in named.items() if found}
        return min(places, key=places.__getitem__, default=None)
