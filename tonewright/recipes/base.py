"""The base class of a recipe, which says what to ask an LLM and turns the answer into scripts. It calls no model."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, ClassVar, Self

from pydantic import BaseModel

from tonewright.languages.registry import LANGUAGES
from tonewright.qc.verdict import Fault
from tonewright.recipes.common.situations import Briefing, brief_for
from tonewright.recipes.common.topics import topic_in
from tonewright.schemas.base import seed_from
from tonewright.schemas.dialogue import Script, Situation, Turn
from tonewright.schemas.labels import CUE_AXES, LABEL_AXES, VOICE_AXES
from tonewright.schemas.settings import Settings
from tonewright.schemas.slot import Slot

# Renders the family's `refine` prompt with these variables, and gives a reply of this shape.
Ask = Callable[[dict[str, Any], type[BaseModel]], dict[str, Any]]


class Rewording(BaseModel):  # a reply shape has no docstring, which would go to the LLM as part of its schema
    text: str


class Recipe(ABC):
    """One kind of dialogue: the labels to balance, the prompts and reply shape to ask with, and checks on the result.

    Every label that a recipe puts on a turn is rendered in its audio. Gender and age choose the voice: see `speakers`.
    """

    Settings: ClassVar[type[Settings]]
    # Independently worded sets of prompts by role; the first is the default. Each has `script` and `reword`, and
    # may have `refine`, and `answer` to reply to an imported query. A prompt's translation is named like `graded-zh`.
    prompt_families: ClassVar[tuple[dict[str, str], ...]]
    # The same for a small LLM, if the recipe has them. They are stepwise: see `Prompt.is_stepwise`.
    small_prompt_families: ClassVar[tuple[dict[str, str], ...]] = ()
    is_graded: ClassVar[bool] = False  # whether `qc.judge` has anything to grade
    group_size: ClassVar[int] = 1  # the rows that one script makes
    briefing: Briefing = Briefing()  # each split has its own: see `briefed`

    def __init__(self, settings: Any, labels: dict[str, list[str]]) -> None:
        """`labels` are the spec's. Raise BadInput, with what to change, if they cannot make this recipe."""
        self.settings, self.labels = settings, labels

    @property
    def languages(self) -> tuple[str, ...]:
        """The codes of the languages that it can write: by default, all that have a wording."""
        return tuple(language.code for language in LANGUAGES if language.wording_file)

    @property
    @abstractmethod
    def turns(self) -> float:
        """The number of turns spoken in an average row, for estimates."""

    @property
    def requests(self) -> float:
        """The number of LLM requests for an average script, for estimates."""
        return 1

    @property
    def needs_emotion(self) -> bool:
        """Whether its rows would be false if they were spoken without emotion."""
        return False

    def fingerprint(self) -> Any:
        """Everything that shapes a script besides its slot and prompts, as JSON values."""
        return self.settings.model_dump(mode="json", exclude_defaults=True)

    def briefed(self, briefing: Briefing) -> Self:
        """A copy of the recipe for one split, which draws situations wherever that split's prompt takes a brief."""
        recipe = copy.copy(self)
        recipe.briefing = briefing
        return recipe

    def takes_brief(self, slot: Slot) -> bool:
        """Whether this slot's prompt takes a brief. If not, nothing is drawn, and the row's `situation` is null."""
        return slot.language in self.briefing.languages

    def situation(self, slot: Slot, attempt: int) -> Situation:
        """What is drawn for this attempt. A recipe extends it with its reply plans, and stores it in `scripts`."""
        return self.briefing.draw(slot, attempt, slot.labels.get("emotion"))

    def axes(self) -> dict[str, list[str]]:
        """The label axes that the planner balances. One value of each becomes a slot's `labels`."""
        return self.labels

    def settled(self, labels: dict[str, str]) -> dict[str, str]:
        """The labels that a row ends up with, given those that were drawn. One label may override another."""
        return labels

    def speakers(self, labels: dict[str, str]) -> list[dict[str, str]]:
        """The gender and age that the user's voice needs in each row. Rows share a voice wherever it fits."""
        return [{axis: labels[axis] for axis in VOICE_AXES if axis in labels}] * self.group_size

    def cues(self) -> dict[str, set[str]]:
        """Every event, scene, rate and volume that a turn may carry."""
        return {axis: set(self.labels[axis]) for axis in CUE_AXES if axis in self.labels}

    def user_emotions(self) -> set[str]:
        """Every emotion that a user's turn may need spoken."""
        return set(self.labels["emotion"])

    @abstractmethod
    def reply_emotions(self, query_emotion: str | None) -> set[str]:
        """Every emotion that the assistant may need spoken in a dialogue with such a query."""

    def variables(self, slot: Slot, attempt: int) -> dict[str, Any]:
        """What the prompt may use, as JSON values. `variety` is a seeded number to pick variations with."""
        topic, variety = topic_in(slot.language, slot.topic), seed_from(slot.seed, attempt, "variety")
        fixed = {"topic": topic, "language": slot.language, "variety": variety}
        variables: dict[str, Any] = dict.fromkeys(LABEL_AXES) | slot.labels | fixed
        if slot.given:
            history = [{"role": turn.role, "text": turn.text} for turn in slot.given.history]
            variables |= {"history": history, "query": slot.given.query.text}
        if self.takes_brief(slot):
            variables["brief"] = brief_for(self.situation(slot, attempt), slot.language, slot.labels.get("emotion"))
        return variables

    @abstractmethod
    def shape(self, slot: Slot) -> type[BaseModel]:
        """The reply to ask for: a whole script, or only the assistant's side if the slot has a `given` query."""

    @abstractmethod
    def scripts(self, slot: Slot, attempt: int, reply: dict[str, Any]) -> list[Script]:
        """Turn the LLM's reply into a script for each row of the group. A `given` query and history are kept."""

    def refine(self, slot: Slot, scripts: list[Script], ask: Ask) -> list[Script] | Fault:
        """Ask the LLM again, to rewrite or to review what it wrote."""
        return scripts

    def screen(self, slot: Slot, scripts: list[Script]) -> Fault | None:
        """The recipe's own checks, after the general ones, and again after each rewording."""
        return None

    def may_reword(self, script: Script, target: str) -> bool:
        """Whether a turn whose speech keeps failing may be reworded. It may not if other text depends on its words."""
        return True


def user_turn(text: str, labels: dict[str, str]) -> Turn:
    """A user's turn with whichever of emotion, event, rate, volume and scene `labels` has."""
    return Turn(role="user", text=text).model_copy(update={axis: labels.get(axis) for axis in ("emotion", *CUE_AXES)})
