"""The strict model behind everything a user writes, and the hash behind every key and seed."""

import difflib
import hashlib
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationInfo, model_validator
from pydantic_core import PydanticCustomError

_CANONICAL_JSON = json.JSONEncoder(sort_keys=True, separators=(",", ":"))


def digest(*parts: Any) -> str:
    """SHA-256 of JSON values. Stored keys depend on it, so its encoding must never change."""
    return hashlib.sha256(_CANONICAL_JSON.encode(parts).encode()).hexdigest()


def seed_from(*parts: Any) -> int:
    return int(digest(*parts)[:8], 16) >> 1  # 31 bits suit every server


def suggest(word: object, known: Iterable[str]) -> str:
    choices = sorted(known)
    nearest = difflib.get_close_matches(str(word).lower(), choices, n=1, cutoff=0.5)
    return f"did you mean '{nearest[0]}'?" if nearest else f"choose from {', '.join(choices)}"


def error_at(key: object, message: str) -> PydanticCustomError:
    """An error that belongs to `key` of the mapping being validated."""
    return PydanticCustomError("at_key", "{message}", {"key": key, "message": message})


class Strict(BaseModel):
    """The base of everything that a user writes in a spec. It refuses unknown keys, and suggests the nearest."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, value: Any) -> Any:
        if isinstance(value, dict):
            for key in value:
                if key not in cls.model_fields:
                    raise error_at(key, f"unknown key; {suggest(key, cls.model_fields)}")
        return value


def beside_spec(path: Path, info: ValidationInfo) -> Path:
    folder: Path = (info.context or {}).get("folder", Path())
    try:
        return (folder / path.expanduser()).resolve()
    except RuntimeError:
        raise ValueError(f"{path} starts with an unknown user's home, or its links form a loop") from None


def _as_list(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


def _no_repeats(values: list[Any]) -> list[Any]:
    seen = set()
    for value in values:
        if repr(value) in seen:
            raise ValueError(f"'{value}' is listed twice")
        seen.add(repr(value))
    return values


# Annotations for a list of choices, of which one may be written bare.
BARE_OR_LIST = BeforeValidator(_as_list)
NO_REPEATS = AfterValidator(_no_repeats)
NOT_EMPTY = Field(min_length=1)

SpecPath = Annotated[Path, AfterValidator(beside_spec)]
Count = Annotated[int, Field(ge=0, strict=True)]
PositiveCount = Annotated[int, Field(ge=1, strict=True)]
Amount = Annotated[float, Field(ge=0, strict=True)]
Share = Annotated[float, Field(ge=0, le=1, strict=True)]
