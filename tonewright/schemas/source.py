"""A split's `source`: a file or folder of human scripts or real recordings."""

from typing import Annotated, Any, Literal

from pydantic import field_validator, model_validator

from tonewright.schemas.base import BARE_OR_LIST, NO_REPEATS, SpecPath, Strict, error_at, suggest
from tonewright.schemas.labels import LABEL_AXES

SEGMENT_FIELDS = ("start", "end", "duration", "channel")
FIELDS = (
    *("text", "audio", "speaker", *LABEL_AXES),
    *("reply", "reply_audio", "reply_speaker", "reply_emotion"),
    *("history", "language", "topic", "group", "licence", *SEGMENT_FIELDS),
)
_FORGIVEN = {
    "emotion": ("wrong_emotion", "weak_emotion"),
    "text": (
        "error_rate",
        "inserted_words",
        "dropped_words",
        "changed_meaning",
        "doubled_word",
        "too_fast",
        "too_slow",
    ),
    "signal": ("clipped", "long_silence"),
}


class Source(Strict):
    """Where a split's rows come from, and how to read them."""

    path: SpecPath
    split: str | None = None  # of the corpus, or a sheet of a workbook
    audio_root: SpecPath | None = None
    columns: dict[str, str | None] = {}  # our field -> its column; null ignores a column of that name
    values: dict[str, str | None] = {}  # the file's spelling of a label -> ours; null leaves the label out
    origin: str | None = None
    licence: str | None = None
    speaker_prefix: str = ""
    trust: Annotated[list[Literal["text", "emotion", "signal"]], BARE_OR_LIST, NO_REPEATS] | None = None
    add_replies: bool = True

    @property
    def name(self) -> str:
        """For provenance, which must not give away the machine's paths."""
        return self.origin or f"{self.path.parent.name}/{self.path.name}"

    @property
    def trusted(self) -> list[str]:
        """The checks that drop none of its recordings: by default all, and with `trust: []` none."""
        return ["text", "emotion", "signal"] if self.trust is None else list(self.trust)

    @property
    def forgiven(self) -> frozenset[str]:
        """The faults that drop none of its recordings."""
        return frozenset(reason for trusted in self.trusted for reason in _FORGIVEN[trusted])

    def column(self, field: str) -> str | None:
        name = self.columns.get(field, field)
        return name and name.strip().lower()

    @model_validator(mode="before")
    @classmethod
    def _bare_path(cls, value: Any) -> Any:
        return {"path": value} if isinstance(value, str) else value

    @field_validator("columns")
    @classmethod
    def _known_fields(cls, columns: dict[str, str | None]) -> dict[str, str | None]:
        for field in columns:
            if field not in FIELDS:
                raise error_at(field, f"unknown field; {suggest(field, FIELDS)}")
        return columns

    @field_validator("values", mode="before")
    @classmethod
    def _any_spelling(cls, values: Any) -> Any:
        """Corpora often number their labels."""
        return (
            {str(key).strip().lower(): label for key, label in values.items()} if isinstance(values, dict) else values
        )
