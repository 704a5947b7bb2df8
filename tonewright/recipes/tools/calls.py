"""One spoken function call: what the LLM is told of it, its turns, and their check."""

import json
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from pydantic import BaseModel, Field, create_model

from tonewright.qc.text.words import mentions
from tonewright.qc.verdict import Fault
from tonewright.recipes.tools.arguments import Blank, blanks, draw_arguments, filled
from tonewright.recipes.tools.definitions import Tool
from tonewright.schemas.dialogue import Script, Turn


class PlannedCall:
    """A call of one tool, with its constrained arguments drawn from a seed and the rest left to the LLM."""

    def __init__(self, tool: Tool, seed: int) -> None:
        self._tool = tool
        self._drawn = draw_arguments(tool, seed)
        # By field: an argument may have any name, which a field may not.
        self._blanks = {f"blank{number}": blank for number, blank in enumerate(blanks(self._drawn))}

    def described(self) -> dict[str, Any]:
        return {
            "name": self._tool.name,
            "description": self._tool.description,
            "call": json.dumps(self._drawn, ensure_ascii=False, default=lambda blank: "?"),
            "blanks": {blank.name: blank.description for blank in self._blanks.values()},
        }

    def unused(self) -> list[str]:
        """The tool's optional arguments that this call leaves out."""
        return [name for name in self._tool.parameters.get("properties", {}) if name not in self._drawn]

    def shape(self) -> type[BaseModel]:
        return _shape(tuple(self._blanks.items()))

    def turns(self, reply: dict[str, Any], tone: str | None) -> tuple[Turn, Turn]:
        """The lead-in, which carries the call beside its words, and the tool's result."""
        written = {blank.name: reply["blanks"][field] for field, blank in self._blanks.items()}
        calls = [{"name": self._tool.name, "arguments": filled(self._drawn, written)}]
        return (
            Turn(role="assistant", text=reply["lead_in"], emotion=tone, tool_calls=_json(calls)),
            Turn(role="tool", text=_json({"result": reply["result"]})),
        )

    def fault_in(self, script: Script) -> Fault | None:
        name, (call,) = self._tool.name, json.loads(script.responses[0].tool_calls or "")
        if fault := self._tool.fault_in(call["arguments"]):
            return Fault("invalid_call", f"{name}: {fault}")
        is_a_word = re.fullmatch("[A-Z]?[a-z]+|[\u3400-\u9fff]+", name)  # such as "search", which anyone may say
        for target, turn in script.turns():
            if turn.role != "tool" and name in turn.text and not is_a_word:
                return Fault("spoken_call", f"{target} says the tool's name: {turn.text!r}")
        return None


def unsaid_values(script: Script, language: str) -> list[str]:
    """The call's words and numbers that the query does not say, and that a listener would have to guess."""
    calls = [call for turn in script.responses for call in json.loads(turn.tool_calls or "[]")]
    values = (value for call in calls for value in _values(call["arguments"]))
    return [value for value in values if not mentions(script.query.text, value, language)]


def _values(node: Any) -> Iterator[str]:
    if isinstance(node, dict | list):
        yield from (value for part in (node.values() if isinstance(node, dict) else node) for value in _values(part))
    elif node is not None and not isinstance(node, bool):
        yield str(node).replace("_", " ")


@lru_cache(maxsize=256)
def _shape(to_write: tuple[tuple[str, Blank], ...]) -> type[BaseModel]:
    fields: dict[str, Any] = {field: (blank.kind, Field(alias=blank.name)) for field, blank in to_write}
    first: dict[str, Any] = {"blanks": create_model("Blanks", **fields)} if fields else {}
    return create_model("CallScript", **first, query=str, lead_in=str, result=str, reply=str)


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)
