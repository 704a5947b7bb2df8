"""A call's arguments, valid by construction.

Whatever the schema constrains is drawn from a seed, and the LLM is told it. Free text and unbounded numbers are left
as blanks, which the LLM fills.
"""

import math
import random
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any

from rstr.xeger import Xeger

from tonewright.errors import BadInput
from tonewright.recipes.common.draws import fraction, pick
from tonewright.recipes.tools.definitions import Tool, resolve
from tonewright.schemas.base import digest, seed_from

_TRIES, _MAX_DEPTH, _SPAN = 50, 8, 30
_BOUNDS = ("minimum", "exclusiveMinimum", "maximum", "exclusiveMaximum", "multipleOf")
Place = tuple[str | int, ...]


@dataclass(frozen=True)
class Blank:
    """A placeholder for an argument that the LLM is to write."""

    name: str  # the way to it, such as "guest.name"
    kind: type
    description: str
    longest: int | None = None


def draw_arguments(tool: Tool, seed: int) -> dict[str, Any]:
    """Draw a call's arguments, with a Blank wherever the LLM is to write. Draw again until the schema accepts them."""
    for tried in range(_TRIES):
        try:
            drawn: dict[str, Any] = _Draw(tool.parameters, seed, tried).value({"type": "object"} | tool.parameters, ())
            fault = tool.fault_in(filled(drawn, {blank.name: _sample(blank) for blank in blanks(drawn)}))
        except RecursionError:
            fault = "it refers to itself without end"
        if not fault:
            return drawn
    raise BadInput(f"no valid call of the tool '{tool.name}' could be drawn ({fault}); give that argument `examples`")


def blanks(drawn: Any) -> list[Blank]:
    if isinstance(drawn, dict | list):
        return [blank for part in (drawn.values() if isinstance(drawn, dict) else drawn) for blank in blanks(part)]
    return [drawn] if isinstance(drawn, Blank) else []


def filled(drawn: Any, written: dict[str, Any]) -> Any:
    if isinstance(drawn, dict):
        return {name: filled(part, written) for name, part in drawn.items()}
    if isinstance(drawn, list):
        return [filled(part, written) for part in drawn]
    if not isinstance(drawn, Blank):
        return drawn
    value = written[drawn.name]
    return " ".join(value.split())[: drawn.longest] if isinstance(value, str) else value


def _sample(blank: Blank) -> Any:
    return digest(blank.name) * 4 if blank.kind is str else seed_from(blank.name)


class _Draw:
    def __init__(self, root: dict[str, Any], *seed: int) -> None:
        self._root, self._seed = root, seed

    def value(self, given: Any, at: Place) -> Any:
        schema, seed = self._flattened(given, at), (*self._seed, at)
        if "const" in schema:
            return schema["const"]
        if choices := schema.get("enum") or schema.get("examples"):
            return pick(choices, *seed)
        kinds = schema.get("type", "object" if "properties" in schema else "array" if "items" in schema else "string")
        kind = kinds if isinstance(kinds, str) else pick([k for k in kinds if k != "null"] or kinds, *seed, "type")
        name, description = ".".join(map(str, at)), schema.get("description", "")
        match kind:
            case "object":
                members, required = schema.get("properties", {}), schema.get("required", [])
                optional = [key for key in members if len(at) < _MAX_DEPTH and fraction(*seed, key) < 0.5]
                wanted = [key for key in dict.fromkeys([*members, *required]) if key in required or key in optional]
                return {key: self.value(members.get(key, {}), (*at, key)) for key in wanted}
            case "array":
                first, rest = schema.get("prefixItems", []), schema.get("items", {})
                first, rest = (rest, {}) if isinstance(rest, list) else (first, rest)
                usual = len(first) or (pick((1, 2), *seed) if len(at) < _MAX_DEPTH else 0)
                count = min(max(usual, schema.get("minItems", 0)), schema.get("maxItems", math.inf))
                return [self.value(first[n] if n < len(first) else rest, (*at, n)) for n in range(int(count))]
            case "boolean" | "null":
                return pick((True, False), *seed) if kind == "boolean" else None
            case "integer" | "number" if any(bound in schema for bound in _BOUNDS):
                return _number(schema, kind, seed)
            case "integer" | "number":
                return Blank(name, int if kind == "integer" else float, description)
        return _formatted(schema, seed) or Blank(name, str, description, schema.get("maxLength"))

    def _flattened(self, given: Any, at: Place) -> dict[str, Any]:
        """One schema, with its reference followed, its `allOf` merged, and one branch of each choice."""
        schema = dict(given) if isinstance(given, dict) else {}
        parts = [*schema.pop("allOf", ()), *([resolve(schema.pop("$ref"), self._root)] if "$ref" in schema else ())]
        for key in ("anyOf", "oneOf"):
            if branches := schema.pop(key, None):
                parts.append(pick([b for b in branches if b != {"type": "null"}] or branches, *self._seed, at, key))
        for part in (self._flattened(part, at) for part in parts):
            properties = part.get("properties", {}) | schema.get("properties", {})
            required = [*part.get("required", ()), *schema.get("required", ())]
            schema = part | schema | {"required": required} | ({"properties": properties} if properties else {})
        return schema


def _number(schema: dict[str, Any], kind: str, seed: tuple[Any, ...]) -> float:
    """Draw a number, whole if the range allows and near its small end: people ask for 3 tickets, seldom 3,000."""
    low = schema.get("minimum", schema.get("exclusiveMinimum", -math.inf))
    high = schema.get("maximum", schema.get("exclusiveMaximum", math.inf))
    narrow = kind == "number" and 0 < high - low < 2
    step = schema.get("multipleOf", 10 ** math.floor(math.log10((high - low) / 4)) if narrow else 1)
    first = math.ceil(max(low, min(step, high - _SPAN * step)) / step)
    last = math.floor(min(high, (first + _SPAN) * step) / step)
    value = round(pick(range(first, max(first, last) + 1), *seed) * step, 9)
    return int(value) if value == int(value) else float(value)


class _Steady(random.Random):
    def choice(self, seq: Any) -> Any:
        return super().choice(sorted(seq, key=repr))  # Xeger lists a negated class from a set, in no fixed order


def _formatted(schema: dict[str, Any], seed: tuple[Any, ...]) -> str | None:
    """Draw a string that has a pattern or a format. Returns None for free text."""
    number = seed_from(*seed)
    if "pattern" in schema:
        return Xeger(_Steady(number), star_plus_limit=8).xeger(schema["pattern"])
    day, time = date(2027, 1, 1) + timedelta(number % 365), f"{7 + number % 14:02}:{pick((0, 30), number):02}:00"
    formats = {
        "date": f"{day}",
        "time": time,
        "date-time": f"{day}T{time}Z",
        "email": f"{pick(('info', 'office', 'team'), number)}@example.com",
        "uri": "https://example.com",
    }
    return formats.get(schema.get("format", ""))
