"""One stored row. The Arrow schema is derived from these classes, so they are the stored format."""

from collections.abc import Iterator
from typing import Literal, Self, TypeVar

from pydantic import BaseModel, ConfigDict

M = TypeVar("M", bound=BaseModel)


class Record(BaseModel):
    """An immutable value that is stored in a shard, the manifest or the journal."""

    model_config = ConfigDict(frozen=True)


class Turn(Record):
    """One utterance of a dialogue: its words, the labels that were asked for, and what the checks measured.

    `emotion` is what was asked of the TTS, and `heard_emotion` what the classifier heard. Null means unchecked.
    """

    role: Literal["user", "assistant", "tool"]
    text: str
    spoken_text: str | None = None
    tool_calls: str | None = None
    emotion: str | None = None
    semantic_emotion: str | None = None
    age: str | None = None
    gender: str | None = None
    event: str | None = None
    rate: str | None = None
    volume: str | None = None
    scene: str | None = None
    grade: int | None = None
    rationale: str | None = None
    voice: str | None = None
    duration: float | None = None
    sha256: str | None = None
    transcript: str | None = None
    error_rate: float | None = None
    heard_emotion: str | None = None
    emotion_confidence: float | None = None
    witness_emotion: str | None = None
    emotion_verified: bool | None = None
    grade_verified: bool | None = None
    event_verified: bool | None = None
    channel: str | None = None  # room, phone or codec; null if the clip went through none
    speaker_similarity: float | None = None
    quality: float | None = None

    @property
    def is_spoken(self) -> bool:
        """A tool's result never is, nor is a call that comes with no words."""
        return self.role != "tool" and not (self.tool_calls and not self.text)


class Step(Record):
    """One thing that a generator or checker did to one turn, or to the whole script."""

    stage: Literal["llm", "import", "tts", "mix", "asr", "emotion", "witness", "judge", "check", "edit"]
    target: str
    generator: str
    family: str | None = None
    model: str | None = None
    served_model: str | None = None
    revision: str | None = None
    voice: str | None = None
    source: str | None = None
    licence: str | None = None
    prompt: str | None = None
    prompt_sha256: str | None = None
    seed: int | None = None
    take: int | None = None
    outcome: str
    code_version: str
    params: str  # JSON; `step_params.py` says what it holds

    @property
    def is_writing(self) -> bool:
        """Whether it concerns the words, and so stays true when the script is spoken again."""
        return self.stage in ("llm", "import", "judge") or self.target == "script"

    def read(self, kind: type[M]) -> M:
        """The params as a class of `step_params.py`, or the model's result as its class."""
        return kind.model_validate_json(self.params)


class Question(Record):
    """A multiple-choice question about a row. `answer` is an index into `choices`."""

    question: str
    choices: list[str]
    answer: int
    level: str | None = None
    attribute: str | None = None


class ReplyPlan(Record):
    """What one assistant turn was drawn to do. `recipes/common/tactics.py` has the names."""

    grade: int | None = None
    tactics: list[str]  # for a low grade, its way of failing
    opening: str
    asks: bool  # whether it was to hold a question


class Situation(Record):
    """What code drew for a row before the LLM wrote it. It records what was asked for, which nothing checks."""

    persona: str | None = None
    manner: str | None = None
    purpose: str | None = None
    feeling: str | None = None  # finer than the query's `emotion`
    openness: str | None = None  # how far the words show the feeling
    angle: str | None = None
    assistant: str | None = None  # its persona
    query_length: int | None = None  # in words, or in characters for Mandarin
    reply_length: int | None = None
    summary: str | None = None  # the situation that the LLM invented, in one sentence
    replies: list[ReplyPlan] = []


class Script(Record):
    """The content of a dialogue: earlier turns, the user's query, and one or more responses to it."""

    history: list[Turn] = []
    query: Turn
    responses: list[Turn] = []
    task: str | None = None
    variant: str | None = None
    think: str | None = None
    questions: list[Question] = []
    tools: str | None = None
    situation: Situation | None = None  # null where the prompt takes no brief

    def turns(self) -> Iterator[tuple[str, Turn]]:
        """Each turn in speaking order, with the name that `Step.target` knows it by."""
        yield from ((f"history-{number}", turn) for number, turn in enumerate(self.history, 1))
        yield "query", self.query
        yield from ((f"response-{number}", turn) for number, turn in enumerate(self.responses, 1))

    def with_turns(self, changed: dict[str, Turn]) -> Self:
        turns = [changed.get(target, turn) for target, turn in self.turns()]
        at = len(self.history)
        return self.model_copy(update={"history": turns[:at], "query": turns[at], "responses": turns[at + 1 :]})


class _Placement(Record):
    id: str
    split: str
    recipe: str
    language: str
    topic: str | None
    group: str
    slot: int
    attempt: int
    replaces: str | None = None


class Dialogue(Script, _Placement):
    """One row of a dataset: a script, its place in a split, and the steps that made it."""

    provenance: list[Step]
    # Hashes of what determined the words and the speech, so that a rebuild knows the row from the shard alone.
    script_fingerprint: str
    speech_fingerprint: str | None

    @property
    def is_imported(self) -> bool:
        return any(step.stage == "import" for step in self.provenance)


class Reject(Dialogue):
    """A draft that was given up, as far as it got, and why."""

    reason: str
    detail: str

    @property
    def is_dropped(self) -> bool:
        """Whether it was a published row, until the user dropped it."""
        return any((step.stage, step.outcome) == ("edit", "dropped") for step in self.provenance)


class Audio(Record):
    """A FLAC clip, in the form that Hugging Face `datasets` reads."""

    bytes: bytes
    path: str


class AudioColumns(Record):
    """A row's clips. They are columns of their own, so that a query on the text never reads them."""

    history_audio: list[Audio | None]
    query_audio: Audio | None
    response_audio: list[Audio | None]
