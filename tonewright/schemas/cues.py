"""The spec's `cues`: where sounds come from and what the rate and volume labels mean. Also its `channels`."""

from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import Field, field_validator, model_validator

from tonewright.schemas.base import Share, SpecPath, Strict
from tonewright.schemas.language import LanguageCode

Channel = Literal["room", "phone", "codec"]
_Pace = Annotated[float, Field(ge=1, le=8, strict=True)]
_Loudness = Annotated[float, Field(ge=-50, le=-14, strict=True)]


class Bank(Strict):
    """A folder or table of sound clips for the `event` and `scene` labels."""

    path: SpecPath
    licence: str | None = None  # of the clips that state none of their own

    @model_validator(mode="before")
    @classmethod
    def _bare_path(cls, value: Any) -> Any:
        return {"path": value} if isinstance(value, str | Path) else value


class Paces(Strict):
    """The speaking rate that each `rate` label means, in words a second; in Chinese, characters."""

    slow: _Pace
    normal: _Pace
    fast: _Pace

    @model_validator(mode="after")
    def _apart(self) -> Self:
        if any(high < low * 1.15 for low, high in pairwise((self.slow, self.normal, self.fast))):
            raise ValueError("slow, normal and fast must each be at least 15% above the one before")
        return self


class Volumes(Strict):
    """Integrated loudness in LUFS."""

    quiet: _Loudness = -35.0
    normal: _Loudness = -26.0
    loud: _Loudness = -17.0

    @model_validator(mode="after")
    def _apart(self) -> Self:
        if any(high < low + 3 for low, high in pairwise((self.quiet, self.normal, self.loud))):
            raise ValueError("quiet, normal and loud must each be at least 3 LU above the one before")
        return self


class Cues(Strict):
    """The settings for editing a turn's audio. `rate` replaces a language's own paces."""

    sounds: list[Bank] = []
    snr_db: float = Field(15.0, ge=0, le=40, strict=True)
    rate: dict[LanguageCode, Paces] = {}
    volume: Volumes = Volumes()

    @field_validator("sounds", mode="before")
    @classmethod
    def _one_or_several(cls, value: Any) -> Any:
        return [value] if isinstance(value, str | Path | dict | Bank) else value


class Channels(Strict):
    """The spec's `channels`: the share of dialogues whose user is heard through each. The rest stay clean."""

    room: Share = 0.0
    phone: Share = 0.0
    codec: Share = 0.0

    @model_validator(mode="after")
    def _at_most_all(self) -> Self:
        if (total := round(self.room + self.phone + self.codec, 9)) > 1:
            raise ValueError(f"the shares add up to {total:g}, but a dialogue has one channel, so 1 is the most")
        return self

    def at(self, draw: float) -> Channel | None:
        """The channel for a uniform draw from 0 to 1."""
        channels: tuple[Channel, ...] = get_args(Channel)
        for channel in channels:
            if (draw := draw - getattr(self, channel)) < 0:
                return channel
        return None
