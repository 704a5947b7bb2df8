"""The spec's `personas` and `assistant`: who the two sides of a dialogue are."""

from typing import Annotated, Any

from pydantic import AfterValidator, Field, model_validator

from tonewright.schemas.base import Strict
from tonewright.schemas.labels import Age, Gender


def _one_line(text: str) -> str:
    if not text.split():
        raise ValueError("is blank; describe the person in a few words")
    return " ".join(text.split())


Description = Annotated[str, Field(max_length=2000), AfterValidator(_one_line)]


class Persona(Strict):
    """A person who speaks to the assistant. With a `gender` or an `age`, it goes only to a voice that fits."""

    persona: Description
    gender: Gender | None = None
    age: Age | None = None

    @model_validator(mode="before")
    @classmethod
    def _bare_text(cls, value: Any) -> Any:
        return {"persona": value} if isinstance(value, str) else value


class Assistant(Strict):
    """The spec's `assistant`: the character that replies are written in, and the voice that speaks them."""

    persona: Description | None = None
    voice: str | dict[str, str] | None = None  # a voice's name, or one for each TTS
