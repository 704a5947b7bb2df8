"""The spec: what to build, with which generators, under which checks."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    ConfigDict,
    Field,
    SerializeAsAny,
    TypeAdapter,
    ValidationInfo,
    field_validator,
    model_validator,
)

from tonewright.schemas.base import (
    BARE_OR_LIST,
    NO_REPEATS,
    NOT_EMPTY,
    Amount,
    Count,
    PositiveCount,
    Share,
    SpecPath,
    Strict,
    beside_spec,
    error_at,
)
from tonewright.schemas.cues import Channels, Cues
from tonewright.schemas.engine import Engine
from tonewright.schemas.language import LanguageCode
from tonewright.schemas.personas import Assistant, Persona
from tonewright.schemas.promises import Promises
from tonewright.schemas.recipes import Labels, PromptChoice, Recipes
from tonewright.schemas.settings import BackendSettings, Settings, by_kind
from tonewright.schemas.source import Source

MAX_SIMILARITY = 0.85  # benchmarks/paraphrases.py measures its error rates
Names = Annotated[list[str], BARE_OR_LIST, NO_REPEATS, NOT_EMPTY]
HeldOut = Literal["llm", "tts", "voice", "prompt", "topic"]
MAX_SPLIT_SIZE = 10_000_000


def _licence_id(name: str) -> str:
    """A licence as the Hugging Face Hub spells it, so that `CC BY 4.0` becomes `cc-by-4.0`."""
    if not re.fullmatch(r"[a-z0-9][a-z0-9.+-]*", spelled := "-".join(name.lower().split())):
        raise ValueError("must be one of the Hugging Face Hub's identifiers, such as cc-by-4.0 or other")
    return spelled


def _split_name(name: str) -> str:
    # Stricter than a file name: `datasets` cannot load a hyphen, and reserves "all".
    if not re.fullmatch(r"[a-z][a-z0-9_]{0,63}", name) or name == "all":
        raise ValueError("a split's name is lower-case letters, digits and underscores, and is not 'all'")
    return name


def _name(name: str) -> str:
    if not any(map(str.isalnum, name)):
        raise ValueError("each key is a word or a name as the scripts spell it")
    return name.strip()


def _respelling(sound: str) -> str:
    if not re.fullmatch(r"[^\W\d_]+(?:[-' ]+[^\W\d_]+)*", sound.strip()) or re.search(r"[\u0250-\u02ff]", sound):
        raise ValueError("spell the sound in ordinary letters, such as shiv-awn, with no digits, signs or IPA")
    return sound.strip()


_Name = Annotated[str, AfterValidator(_name)]
_Respelling = Annotated[str, AfterValidator(_respelling)]


class Prompts(PromptChoice):
    """The spec's `prompts`: the choice for every split, and a folder of the user's own templates."""

    judge: str | None = None
    folder: SpecPath | None = None


class Split(Strict):
    """One entry of the spec's `splits`."""

    size: PositiveCount | None = None  # with a source, all of its rows by default
    source: Source | None = None
    recipe: Recipes | None = Field(None, exclude_if=lambda recipes: recipes is None)  # by default, the spec's
    llms: Names | None = None
    tts: Names | None = None
    prompts: PromptChoice = PromptChoice()
    held_out: Annotated[list[HeldOut], BARE_OR_LIST, NO_REPEATS] = []
    held_out_from: Names | None = Field(None, exclude_if=lambda names: names is None)  # by default, all other splits
    drop_labels: Annotated[list[Literal["emotion"]], BARE_OR_LIST, NO_REPEATS] = []

    @model_validator(mode="after")
    def _size_or_source(self) -> Self:
        if self.size and self.size > MAX_SPLIT_SIZE:
            raise error_at("size", f"a split may have at most {MAX_SPLIT_SIZE:,} rows. Lower it, or use several splits")
        if self.size is None and self.source is None:
            raise error_at("size", "this key is required, unless the split has a `source`")
        if self.held_out_from and not self.held_out:
            raise error_at("held_out_from", "this needs `held_out`, which says what is held out")
        return self


class Thresholds(Strict):
    """Limits on stored measurements. Changing one calls no model for a clip that still passes."""

    max_error_rate: Share | dict[LanguageCode, Share] = 0.05
    allowed_errors: Count = 0
    max_word_run: Count = 1
    min_level_db: float = -60.0
    max_clipped: Share = 0.005
    max_silence: Amount = 1.8
    min_seconds_per_word: Amount = 0.12
    max_seconds_per_word: Amount = 1.0
    min_emotion_confidence: Share = 0.0
    min_speaker_similarity: Share | None = None
    min_quality: Annotated[Amount, Field(ge=1, le=5)] | None = None

    def error_limit(self, language: str) -> float:
        limit = self.max_error_rate
        return limit.get(language, 0.05) if isinstance(limit, dict) else limit


class QC(Thresholds):
    """The spec's `qc`: the checks, their models and limits, and how often a failure is tried again."""

    model_config = ConfigDict(validate_default=True)

    asr: Annotated[SerializeAsAny[BackendSettings], by_kind("asr"), Field(default="whisper")]
    emotion: Annotated[SerializeAsAny[BackendSettings], by_kind("emotion"), Field(default="embedded")]
    witness: Annotated[SerializeAsAny[BackendSettings], by_kind("emotion"), Field(default="none")]
    speaker: Annotated[SerializeAsAny[BackendSettings], by_kind("speaker")] | None = None
    quality: Annotated[SerializeAsAny[BackendSettings], by_kind("quality")] | None = None
    judge: Annotated[SerializeAsAny[BackendSettings], by_kind("llm")] | None = None
    checks: list[Annotated[SerializeAsAny[Settings], by_kind("check")]] = []
    max_similarity: Annotated[Share, Field(gt=0)] | None = MAX_SIMILARITY  # of meaning, between user turns
    on_contradiction: Literal["reject", "mark"] = "reject"
    takes: PositiveCount = 3
    rewordings: Count = 2
    attempts: PositiveCount = 5

    @field_validator("checks")
    @classmethod
    def _each_once(cls, checks: list[Settings]) -> list[Settings]:
        if len({check.kind for check in checks}) < len(checks):
            raise ValueError("lists one kind of check twice")
        return checks

    @model_validator(mode="after")
    def _limits_have_checks(self) -> Self:
        for limit, key, kind in (
            ("min_speaker_similarity", "speaker", "resemblyzer"),
            ("min_quality", "quality", "dnsmos"),
        ):
            if getattr(self, limit) is not None and getattr(getattr(self, key), "kind", "none") == "none":
                raise error_at(limit, f"nothing measures this; add `{key}: {{kind: {kind}}}` to `qc`")
        return self


class Limits(Strict):
    """The spec's `limits`, which hold for one run."""

    cost: Amount | None = None


class Storage(Strict):
    """The spec's `storage`: how large shards and their row groups may be."""

    shard_mb: Annotated[Amount, Field(gt=0)] = 400.0
    row_group_mb: Annotated[Amount, Field(gt=0, le=256)] = 32.0


class Spec(Strict):
    """A whole spec. Validate it through `config.loader`, which supplies the kinds and the spec's folder."""

    model_config = ConfigDict(validate_default=True)

    name: str = Field("dataset", min_length=1)
    license: Annotated[str, AfterValidator(_licence_id)] | None = Field(None, exclude_if=lambda name: name is None)
    seed: int = Field(0, strict=True)
    recipe: Annotated[Recipes, Field(default="graded")]
    languages: Annotated[list[LanguageCode], BARE_OR_LIST, NO_REPEATS, NOT_EMPTY] = ["en"]
    labels: Labels = Labels()
    topics: list[str] | SpecPath | None = None
    personas: list[Persona] | SpecPath | None = None
    assistant: Assistant = Assistant()
    pronunciations: dict[_Name, _Respelling] = {}
    cues: Cues = Cues()
    channels: Channels = Channels()
    prompts: Prompts = Prompts()
    llms: Annotated[
        dict[str, Annotated[SerializeAsAny[BackendSettings], by_kind("llm")]],
        Field(default={"smollm": "embedded"}, min_length=1),
    ]
    tts: Annotated[
        dict[str, Annotated[SerializeAsAny[BackendSettings], by_kind("tts")]],
        Field(default={"kokoro": "kokoro"}, min_length=1),
    ]
    splits: dict[Annotated[str, AfterValidator(_split_name)], Split] = Field(min_length=1)
    qc: Annotated[QC, Field(default={})]
    limits: Limits = Limits()
    engine: Engine = Engine()
    storage: Storage = Storage()

    def promises(self) -> Promises:
        """Each (split, other, axis) that `held_out` and `held_out_from` keep apart."""
        return Promises({name: dict(split) for name, split in self.splits.items()})

    @model_validator(mode="before")
    @classmethod
    def _judge_by_name(cls, value: Any) -> Any:
        """`qc.judge` may name one of `llms` instead of repeating its settings."""
        qc, llms = (value.get(key) if isinstance(value, dict) else None for key in ("qc", "llms"))
        if isinstance(qc, dict) and isinstance(llms, dict) and isinstance(name := qc.get("judge"), str):
            return value | {"qc": qc | {"judge": llms.get(name, name)}}
        return value

    @field_validator("personas", mode="before")
    @classmethod
    def _personas_or_file(cls, value: Any, info: ValidationInfo) -> Any:
        if isinstance(value, list) and value:
            return TypeAdapter(list[Persona]).validate_python(value)  # here, so that an error names the entry
        if not (value is None or isinstance(value, str)):
            raise ValueError("must be a list of personas, or the path of a file with one a line")
        return value if value is None else beside_spec(Path(value), info)

    @field_validator("topics", mode="before")
    @classmethod
    def _list_or_file(cls, value: Any, info: ValidationInfo) -> Any:
        listed = isinstance(value, list) and value and all(isinstance(item, str) and item.strip() for item in value)
        if not (listed or value is None or isinstance(value, str)):
            raise ValueError("must be a list of topics, or the path of a file with one a line")
        return beside_spec(Path(value), info) if isinstance(value, str) else value
