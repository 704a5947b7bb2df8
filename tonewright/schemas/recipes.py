"""The spec's `recipe`: one recipe, or a mix of several by share, each with its own labels and prompts if it likes."""

from typing import Annotated, Any

from pydantic import (
    BeforeValidator,
    Field,
    PlainSerializer,
    PlainValidator,
    SerializationInfo,
    TypeAdapter,
    ValidationInfo,
)

from tonewright.schemas.base import BARE_OR_LIST, NO_REPEATS, NOT_EMPTY, Share, Strict
from tonewright.schemas.labels import Age, Gender, QueryEmotion, Rate, SoundLabel, Volume
from tonewright.schemas.settings import Settings, by_kind

_MOST_RECIPES = 50
_ROUNDING = 0.021  # shares such as three of 0.33 are taken to add up to 1


class Labels(Strict):
    """The spec's `labels`: the values of each axis that the splits are balanced over."""

    emotion: Annotated[list[QueryEmotion], BARE_OR_LIST, NO_REPEATS, NOT_EMPTY] = ["neutral", "happy", "sad", "angry"]
    gender: Annotated[list[Gender], BARE_OR_LIST, NO_REPEATS] = []
    age: Annotated[list[Age], BARE_OR_LIST, NO_REPEATS] = []
    event: Annotated[list[SoundLabel], BARE_OR_LIST, NO_REPEATS] = []
    rate: Annotated[list[Rate], BARE_OR_LIST, NO_REPEATS] = []
    volume: Annotated[list[Volume], BARE_OR_LIST, NO_REPEATS] = []
    scene: Annotated[list[SoundLabel], BARE_OR_LIST, NO_REPEATS] = []


class PromptChoice(Strict):
    """The prompt for each role. Each is `name`, for its newest version, or `name@version`."""

    script: str | None = None
    reword: str | None = None
    refine: str | None = None
    answer: str | None = None


class RecipeEntry(Strict):
    """One recipe of a mix, such as `{kind: graded, tasks: all, share: 0.5}`.

    `settings` holds the recipe's own keys. Each axis under `labels` replaces the spec's, for this recipe alone.
    """

    settings: Settings
    share: Annotated[Share, Field(gt=0)] | None = None  # of a split's rows
    labels: Labels = Labels()
    prompts: PromptChoice = PromptChoice()

    @property
    def kind(self) -> str:
        return self.settings.kind

    def labels_over(self, general: Labels) -> dict[str, list[str]]:
        """The axes that this recipe uses, given the spec's."""
        merged = general.model_dump() | self.labels.model_dump(exclude_unset=True)
        return {axis: values for axis, values in merged.items() if values}

    def as_written(self, mode: str = "json") -> dict[str, Any]:
        """The mapping that a spec would have for it."""
        return self.settings.model_dump(mode=mode) | self.model_dump(exclude={"settings"}, exclude_unset=True)


def shares(entries: list[RecipeEntry]) -> list[float]:
    """Each entry's share. Those that state none divide the rest equally."""
    unstated = sum(entry.share is None for entry in entries)
    rest = 1 - sum(entry.share or 0 for entry in entries)
    return [entry.share or rest / unstated for entry in entries]


def entry_names(kinds: list[str]) -> list[str]:
    """A name for each entry of a mix: its kind, and a number if that is repeated, as in `control-2`."""
    seen = [kinds[:at].count(kind) for at, kind in enumerate(kinds)]
    return [f"{kind}-{earlier + 1}" if earlier else kind for kind, earlier in zip(kinds, seen, strict=True)]


def _entry(value: Any, info: ValidationInfo) -> RecipeEntry:
    """Part the recipe's own keys from those that every entry has. A plug-in that has a key of that name keeps it."""
    common = {}
    if isinstance(value, dict) and isinstance(value.get("kind"), str) and info.context:
        try:
            own = info.context["settings_for"]("recipe", value["kind"]).model_fields
        except LookupError:
            own = {}
        common = {key: value[key] for key in ("share", "labels", "prompts") if key in value and key not in own}
        value = {key: item for key, item in value.items() if key not in common}
    settings = TypeAdapter[Settings](Annotated[Settings, by_kind("recipe")]).validate_python(
        value, context=info.context
    )
    return RecipeEntry.model_validate({"settings": settings} | common)


def _read(value: Any, info: ValidationInfo) -> list[RecipeEntry]:
    if isinstance(value, list):
        adapter = TypeAdapter(list[Annotated[RecipeEntry, BeforeValidator(_entry)]])
        entries = adapter.validate_python(value, context=info.context)
    else:
        entries = [_entry(value, info)]
    if not 0 < len(entries) <= _MOST_RECIPES:
        raise ValueError(f"must list from 1 to {_MOST_RECIPES} recipes")
    stated = sum(entry.share or 0 for entry in entries)
    if min(shares(entries)) < 1e-9:
        raise ValueError(f"the shares add up to {stated:g}, which leaves nothing for the recipes that have no `share`")
    if abs(sum(shares(entries)) - 1) > _ROUNDING:
        raise ValueError(f"the shares add up to {stated:g}; make them add up to 1")
    return entries


def _written(entries: list[RecipeEntry], info: SerializationInfo) -> Any:
    written = [entry.as_written(info.mode) for entry in entries]
    return written if len(written) > 1 else written[0]


Recipes = Annotated[list[RecipeEntry], PlainValidator(_read), PlainSerializer(_written)]
