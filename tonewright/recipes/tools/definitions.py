"""The user's tools: read from the spec or a file, and the check of a call against its schema."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

from jsonschema import Draft202012Validator, FormatChecker
from jsonschema.exceptions import SchemaError, best_match
from jsonschema.validators import validator_for
from pydantic import AfterValidator, BeforeValidator, Field, ValidationInfo, field_validator
from referencing import Registry
from referencing.exceptions import Unresolvable

from tonewright.errors import BadInput
from tonewright.files.text import parse_json, read_text, without_fence
from tonewright.schemas.base import Strict, beside_spec


class Tool(Strict):
    """A function that the assistant may call, with a JSON Schema for its arguments."""

    name: str = Field(min_length=1)
    description: str = ""
    parameters: dict[str, Any] = {"type": "object", "properties": {}}

    def fault_in(self, arguments: Any) -> str | None:
        """Why these arguments do not fit, if they do not."""
        kind = validator_for(self.parameters, Draft202012Validator)
        # An empty registry fetches nothing.
        validator = kind(self.parameters, registry=Registry(), format_checker=FormatChecker())
        try:
            error = best_match(validator.iter_errors(arguments))
        except Unresolvable as missing:
            return f"'{missing.ref}' is not in its schema"
        return f"{error.json_path}: {error.message}" if error else None

    @field_validator("parameters")
    @classmethod
    def _json_schema(cls, given: dict[str, Any]) -> dict[str, Any]:
        try:
            # YAML reads 2030-01-31 as a date.
            schema: dict[str, Any] = json.loads(json.dumps(given, default=str, allow_nan=False))
            validator_for(schema, Draft202012Validator).check_schema(schema)
        except (TypeError, AttributeError):
            raise ValueError("is not a JSON Schema: its keys and `$schema` must be text") from None
        except SchemaError as error:
            raise ValueError(f"is not a JSON Schema at {error.json_path}: {error.message}") from None
        if schema.get("type", "object") != "object":
            raise ValueError("must have `type: object`, with one property an argument")
        for reference in _references(schema):
            resolve(reference, schema)
        return schema


def resolve(reference: str, root: dict[str, Any]) -> Any:
    """What a `$ref` points at."""
    if not re.match("#(/|$)", reference):
        raise ValueError(f"refers to '{reference}', and nothing is fetched; put that schema under `$defs`")
    node: Any = root
    try:
        for key in reference.split("/")[1:]:
            node = node[int(key) if isinstance(node, list) else key.replace("~1", "/").replace("~0", "~")]
    except (LookupError, TypeError, ValueError):
        raise ValueError(f"refers to '{reference}', which it does not define") from None
    return node


def _references(node: Any) -> Iterator[str]:
    if isinstance(node, dict):
        yield from (node[key] for key in ("$ref", "$dynamicRef") if isinstance(node.get(key), str))
        node = list(node.values())
    for member in node if isinstance(node, list) else ():
        yield from _references(member)


def _inlined(value: Any, info: ValidationInfo) -> Any:
    """Read tools from a file, so that the resolved spec stands alone, and unwrap them from OpenAI's format."""
    if isinstance(value, str):
        path = beside_spec(Path(value), info)
        try:
            value = parse_json(without_fence(read_text(path, max_mb=2)))
        except BadInput as error:
            raise ValueError(str(error)) from None
        except json.JSONDecodeError as error:
            raise ValueError(f"{path}, line {error.lineno}: not valid JSON: {error.msg}") from None
        except ValueError as error:
            raise ValueError(f"{path} cannot be used: {error}") from None
        value = value.get("tools") if isinstance(value, dict) else value
    if not isinstance(value, list):
        raise ValueError("must be a list of {name, description, parameters}, or a JSON file that holds one")
    tools = [tool.get("function", tool) if isinstance(tool, dict) else tool for tool in value]
    return [
        {key: part for key, part in tool.items() if key not in ("type", "strict")} if isinstance(tool, dict) else tool
        for tool in tools
    ]


def _named_apart(tools: list[Tool]) -> list[Tool]:
    names = [tool.name for tool in tools]
    if twice := next((name for name in names if names.count(name) > 1), None):
        raise ValueError(f"two tools are called '{twice}'")
    return tools


Tools = Annotated[list[Tool], BeforeValidator(_inlined), AfterValidator(_named_apart)]
