"""Read a chat server's answer. Only a whole reply of the right shape, free of the model's thoughts, is taken."""

import json
import re
from functools import reduce
from operator import getitem
from typing import Any

from pydantic import BaseModel, ValidationError

from tonewright.backends.endpoint import ErrorStatus
from tonewright.backends.providers import NORMAL_ENDINGS
from tonewright.errors import BadOutput, PromptFlagged

_THOUGHT_ENDS = r"</think(?:ing)?>|\[/THINK\]|<\|channel\|>final<\|message\|>"
# Some chat templates put the opening tag in the prompt, so only the closing one comes back.
_LEADING_THOUGHTS = re.compile(rf"\A.*?(?:{_THOUGHT_ENDS})", re.DOTALL)
_THOUGHT_MARK = re.compile(rf"<think(?:ing)?>|\[THINK\]|<\|channel\|>|{_THOUGHT_ENDS}")
_OTHER_SHAPE = ("json_invalid", "missing", "model_type")
_TEXT_PARTS = ("text", "output_text")
_MOST_TOKENS = 100_000_000


class SchemaIgnored(BadOutput):
    """The reply has a shape that no server which enforces the schema could have sent."""


def tokens_of(body: dict[str, Any]) -> dict[str, int]:
    """The tokens that are billed. Gemini counts its reasoning in the total only, and bills it as output."""
    asked, answered, total = (_count(body, f"{kind}_tokens") for kind in ("prompt", "completion", "total"))
    return {"input_tokens": asked, "output_tokens": max(answered, total - asked)}


def raise_error_inside(body: dict[str, Any]) -> None:
    """Raise an error that came with status 200, as gateways send one once the model has started."""
    if error := body.get("error") or value_at(body, "choices", 0, "error"):
        code = str(value_at(error, "code"))
        status = int(code) if re.fullmatch("[45][0-9][0-9]", code) else 502
        raise ErrorStatus("the reply held an error", status, json.dumps(error, ensure_ascii=False))


def reply_of(body: dict[str, Any], shape: type[BaseModel]) -> dict[str, Any]:
    text = _LEADING_THOUGHTS.sub("", _content(body)).strip()
    text = text.removeprefix("```json").removeprefix("```").removesuffix("```")
    try:
        reply = shape.model_validate_json(text)
    except ValidationError as error:
        first = error.errors()[0]
        kind = SchemaIgnored if first["type"] in _OTHER_SHAPE else BadOutput
        raise kind(f"had the wrong shape ({'.'.join(map(str, first['loc']))}: {first['msg']})") from None
    if _THOUGHT_MARK.search(reply.model_dump_json()):
        raise BadOutput("had the model's thoughts inside it")
    return reply.model_dump()


def _content(body: dict[str, Any]) -> str:
    if not isinstance(message := value_at(body, "choices", 0, "message"), dict):
        raise BadOutput("held no message")
    content, refusal = message.get("content"), message.get("refusal")
    ending = str(value_at(body, "choices", 0, "finish_reason") or "").lower()
    if ending in ("length", "max_tokens", "model_length"):
        less = ", or lower `reasoning_effort` or turn the model's thinking off in `extra_body`"
        raise BadOutput(f"was cut off at the token limit; raise `max_tokens`{less if _reasoned(body, message) else ''}")
    if refusal or ending not in NORMAL_ENDINGS:
        kind = PromptFlagged if refusal or ending == "content_filter" else BadOutput
        raise kind(f"was refused or left unfinished ({refusal or ending})")
    if isinstance(content, list):  # parts of other types hold the model's thoughts
        content = "".join(
            str(value_at(part, "text") or "") for part in content if value_at(part, "type") in _TEXT_PARTS
        )
    if not isinstance(content, str) or not content.strip():
        raise BadOutput("was blank")
    return content


def _reasoned(body: dict[str, Any], message: dict[str, Any]) -> bool:
    shown = message.get("reasoning_content") or message.get("reasoning") or _THOUGHT_MARK.search(str(message))
    hidden = tokens_of(body)["output_tokens"] - _count(body, "completion_tokens")
    return bool(shown or hidden or _count(body, "completion_tokens_details", "reasoning_tokens"))


def _count(body: dict[str, Any], *path: str) -> int:
    count = value_at(body, "usage", *path)
    return count if type(count) is int and 0 <= count <= _MOST_TOKENS else 0


def value_at(value: Any, *path: str | int) -> Any:
    """The value at a path in a server's JSON, or None."""
    try:
        return reduce(getitem, path, value)
    except (LookupError, TypeError):
        return None
