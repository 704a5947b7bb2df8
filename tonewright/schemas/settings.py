"""The parts of a spec that are picked by `kind`: back ends and recipes."""

import re
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, ValidationInfo, field_validator, model_validator

from tonewright.schemas.base import Amount, Count, PositiveCount, Strict, beside_spec, error_at
from tonewright.schemas.labels import Age, Emotion, Gender
from tonewright.schemas.language import LanguageCode


class Settings(Strict):
    """A part of the spec whose class is chosen by its `kind`."""

    kind: str


class BackendSettings(Settings):
    """What the settings of every back end have."""

    family: str | None = None
    licence: str | None = None


class EndpointSettings(BackendSettings):
    """A server that speaks OpenAI's protocol."""

    model: str = Field(min_length=1)
    base_url: str = "https://api.openai.com/v1"
    api_key_env: str | None = None
    revision: str | None = None
    concurrency: Annotated[PositiveCount, Field(le=1024)] = 8
    requests_per_minute: Annotated[Amount, Field(gt=0)] | None = None  # retries count too
    timeout: Annotated[Amount, Field(gt=0, le=86400)] = 120.0  # for a request's whole reply
    retries: Count = 4

    @field_validator("base_url")
    @classmethod
    def _plain_url(cls, url: str) -> str:
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
            raise ValueError("must be a URL such as http://localhost:8000/v1")
        if parts.username or parts.password or not re.fullmatch(r"(api-version=[\w.-]+)?", parts.query):
            raise ValueError(
                "must hold no credentials or query (but for api-version), as the manifest stores it; use api_key_env"
            )
        return url

    @field_validator("api_key_env")
    @classmethod
    def _variable_name(cls, name: str | None) -> str | None:
        if name is not None and not name.isidentifier():
            raise ValueError("must be the name of an environment variable, not the key itself")
        return name


class Voice(Strict):
    """One speaker that a TTS offers, and what is known of them."""

    name: str = Field(min_length=1)
    gender: Gender | None = None
    age: Age | None = None
    speaker: str | None = None  # where several voices are one person
    language: LanguageCode | None = None  # the only one that it is given; None for any
    emotions: list[Emotion] | None = None  # where it renders fewer than its engine
    licence: str | None = None
    revision: str | None = None  # changes when the sound behind the name does

    @property
    def person(self) -> str:
        """Engines are left out: one name on two servers may well be one cloned speaker."""
        return (self.speaker or self.name).strip().lower()

    @model_validator(mode="before")
    @classmethod
    def _bare_name(cls, value: Any) -> Any:
        return {"name": value} if isinstance(value, str) else value


def _local_or_hub(model: str, info: ValidationInfo) -> str:
    path = beside_spec(Path(model), info)
    if model.startswith((".", "/", "~")) or model.endswith(".gguf"):
        if not path.exists():
            raise ValueError(f"{path} does not exist")
        return str(path)
    return str(path) if (path / "config.json").exists() else model


# A Hugging Face repository, or an absolute path once validated.
ModelName = Annotated[str, Field(min_length=1), AfterValidator(_local_or_hub)]


def by_kind(role: str) -> BeforeValidator:
    """Validate with the settings class that the context's `settings_for(role, kind)` names."""

    def validate(value: Any, info: ValidationInfo) -> Any:
        if isinstance(value, Settings):
            return value
        mapping = {"kind": value} if isinstance(value, str) else value
        if not isinstance(mapping, dict) or not isinstance(mapping.get("kind"), str):
            raise ValueError("needs a `kind`")
        assert info.context is not None
        try:
            settings = info.context["settings_for"](role, mapping["kind"])
        except LookupError as error:
            raise error_at("kind", error.args[0]) from None
        return settings.model_validate(mapping, context=info.context)

    return BeforeValidator(validate)
