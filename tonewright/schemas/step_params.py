"""What `Step.params` holds, by stage. The field names are part of the stored format.

A step's JSON is one flat object: the stage's fields below, then the model's whole result, which lets a shard refill
a deleted journal. `Step.read` gives either part as its class.
"""

from typing import Any, Literal

from tonewright.schemas.dialogue import Record


class StepParams(Record):
    """What a step of any stage may hold."""

    key: str | None = None  # the journal key of the result
    failed_key: str | None = None  # in its place, where the call gave no result
    family_stated: bool = False  # the spec gave the family, rather than the model's name
    commits: dict[str, str] = {}  # what an unpinned model's revision resolved to
    fault: str | None = None  # why the outcome is not `passed`


class PromptParams(StepParams):
    """An `llm` or `judge` step. The result is a `Completion`."""

    variables: dict[str, Any]  # with the stored template, these give the prompt
    sampling: dict[str, Any]
    grades: dict[str, int] | None = None  # the judge's, by turn


class SpeechParams(StepParams):
    """A `tts` step. The result is a `Take`."""

    text: str
    emotion: str | None
    speaker: str | None = None  # where several voices are one person
    event: str | None = None  # asked of the engine itself
    voice_licence: str | None = None
    is_named_assistant: bool = False  # the voice is `assistant.voice`, which no split holds out


class ImportParams(StepParams):
    """An `import` step: a recording, or else the `text` of a turn that is still to be spoken."""

    text: str | None = None
    audio: str | None = None
    source_sha256: str | None = None
    signal: dict[str, float] | None = None
    text_from: Literal["asr"] | None = None
    trusted: list[str]


class MixParams(StepParams):
    """A `mix` step, which is one edit of a take. The last edit's result is a `Mixed`."""

    edit: str
    arguments: dict[str, Any]
    measured: dict[str, float]
    source_sha256: str | None = None
    origin: str | None = None  # the recording or person that the mixed-in sound comes from


class WordParams(StepParams):
    """An `asr` step: how the transcript differs from the text. The result is a `Transcript`."""

    words: int
    errors: int
    longest_insertion: int
    longest_deletion: int
    changed_key_words: int = 0
    repeats: int = 0
    pronunciations: dict[str, str] = {}  # those of the spec that the text uses


class EmotionParams(StepParams):
    """An `emotion` or `witness` step. The result is an `EmotionPrediction`."""

    asked: str | None
    before_mix: bool = False


class ScoreParams(StepParams):
    """A `check` step of `qc.quality` or `qc.speaker`."""

    before_mix: bool = False  # the stored clip is a mix, and its clean take was measured


class SpeakerParams(ScoreParams):
    """A `check` step of `qc.speaker`. The result is a `SpeakerMatch`."""

    same_person: float | None = None  # the encoder's similarity from which `audit` takes two voices for one


class Change(Record):
    """One field of one turn, or of the `script`, that a person edited."""

    target: str
    field: str
    before: str | int | None
    after: str | int | None


class EditParams(StepParams):
    """An `edit` step: what a person changed in a script before it was spoken, or that they deleted or dropped it."""

    is_deleted: bool = False
    changes: list[Change] = []
    journalled: dict[str, dict[str, Any]] = {}  # the journal's entries for it, by key, to refill a deleted journal
