"""`cued`: a reply that fits what is heard as well as what is said, and the thought between. After OSUM-EChat."""

import re
from functools import cache
from typing import Annotated, Any

from pydantic import BaseModel, create_model

from tonewright.errors import BadInput
from tonewright.languages.registry import wording_for, wording_hash
from tonewright.qc.verdict import Fault
from tonewright.recipes.base import Recipe, user_turn
from tonewright.recipes.common.briefed import fitted, summarized, with_plans, with_summary
from tonewright.recipes.common.draws import Draws
from tonewright.recipes.common.phrases import PLAIN, heard, listed
from tonewright.recipes.common.shapes import one_of, suiting_tones
from tonewright.recipes.common.tactics import plan_best
from tonewright.schemas.base import BARE_OR_LIST, NO_REPEATS, NOT_EMPTY
from tonewright.schemas.dialogue import Script, Situation, Turn
from tonewright.schemas.labels import CUE_AXES, LABEL_AXES
from tonewright.schemas.settings import Settings
from tonewright.schemas.slot import Slot

_MULTI = "multi"
# Without an emotion to respond to, a cue shows mostly in the advice that is given.
_PRACTICAL_PURPOSES = {"ask_help": 0.45, "ask_view": 0.25, "tell": 0.2, "think_aloud": 0.1}


class CuedSettings(Settings):
    """The `cued` recipe's keys in a spec."""

    tasks: Annotated[list[str], BARE_OR_LIST, NO_REPEATS, NOT_EMPTY] | None = None  # by default, all that can be made


class Cued(Recipe):
    """Writes a query with audible cues, a reply that responds to them, and reasoning that names them."""

    Settings = CuedSettings
    prompt_families = (
        {"script": "cued", "reword": "reword", "answer": "cued-answer"},
        {"script": "helpline", "reword": "restate", "answer": "helpline-answer"},
    )
    turns = 2
    needs_emotion = True

    def __init__(self, settings: CuedSettings, labels: dict[str, list[str]]) -> None:
        super().__init__(settings, labels)
        # An axis with nothing but its plain value has no cue to turn on.
        self._cues = [axis for axis in LABEL_AXES if set(labels.get(axis, ())) - {PLAIN.get(axis)}]
        possible = [*self._cues, _MULTI] if len(self._cues) > 1 else self._cues
        if not possible:
            raise BadInput("the cued recipe needs a cue; add an emotion besides neutral, or another axis, to `labels`")
        self._tasks = settings.tasks or possible
        for task in self._tasks:
            if task not in possible:
                raise BadInput(
                    f"these `labels` allow the tasks {', '.join(possible)}, but not '{task}'. "
                    f"A task is an axis of `labels`, or `{_MULTI}` where there are two or more."
                )

    def fingerprint(self) -> Any:
        return [super().fingerprint(), wording_hash("think")]

    def axes(self) -> dict[str, list[str]]:
        return {"task": self._tasks} | self.labels

    def settled(self, labels: dict[str, str]) -> dict[str, str]:
        """In a task about one cue, make every other axis plain, as far as the voices allow."""
        task = labels.get("task", _MULTI)
        plain = ["emotion", *CUE_AXES, *(["age"] if PLAIN["age"] in self.labels.get("age", ()) else [])]
        return labels | {axis: PLAIN[axis] for axis in plain if axis in labels and task not in (axis, _MULTI)}

    def speakers(self, labels: dict[str, str]) -> list[dict[str, str]]:
        return super().speakers(self.settled(labels))

    def cues(self) -> dict[str, set[str]]:
        return {axis: values | {PLAIN[axis]} for axis, values in super().cues().items()}

    def user_emotions(self) -> set[str]:
        return super().user_emotions() | {"neutral"}

    def reply_emotions(self, query_emotion: str | None) -> set[str]:
        return set(suiting_tones(query_emotion))

    def situation(self, slot: Slot, attempt: int) -> Situation:
        draws, emotion = Draws.of(slot, attempt), self._audible(slot).get("emotion")
        situation = fitted(self.briefing.draw(slot, attempt, emotion), slot.language, least=8)
        if emotion or slot.given:
            plan = plan_best(draws, situation, emotion)
        else:
            purpose = draws.weighted("practical purpose", _PRACTICAL_PURPOSES)
            situation = situation.model_copy(update={"purpose": purpose, "openness": None})
            tactic = "answer" if purpose.startswith("ask") else draws.pick("practical tactic", ("inform", "engage"))
            plan = plan_best(draws, situation, "neutral").model_copy(update={"tactics": [tactic]})
        return with_plans(situation, [plan], slot.language)

    def variables(self, slot: Slot, attempt: int) -> dict[str, Any]:
        cues = self._audible(slot)
        return (
            super().variables(slot, attempt)
            | dict.fromkeys(LABEL_AXES)
            | cues
            | {"heard": listed([heard(*cue, slot.language) for cue in cues.items()], slot.language)}
        )

    def shape(self, slot: Slot) -> type[BaseModel]:
        emotion = (slot.labels if slot.given else self.settled(slot.labels)).get("emotion")
        shape = _shape(slot.given is None, self._thought(slot), suiting_tones(emotion))
        return with_summary(shape) if self.takes_brief(slot) and not slot.given else shape

    def scripts(self, slot: Slot, attempt: int, reply: dict[str, Any]) -> list[Script]:
        script = slot.given or Script(query=user_turn(reply["query"], self.settled(slot.labels)))
        cues, language = self._audible(slot), slot.language
        words, noticed, plan = wording_for(language).think
        think = (words + (noticed if cues else "") + plan).format(
            words=" ".join(script.query.text.split()),
            cues=listed([heard(*cue, language) for cue in cues.items()], language),
            need=_as_sentence(reply[self._thought(slot)], language),
            tone=heard("emotion", reply["tone"], language),
        )
        response = Turn(role="assistant", text=reply["reply"], emotion=reply["tone"])
        task = _MULTI if len(cues) > 1 else next(iter(cues), None)
        situation = summarized(self.situation(slot, attempt), reply) if self.takes_brief(slot) else None
        answered = {"task": task, "think": think, "responses": [response], "situation": situation}
        return [script.model_copy(update=answered)]

    def screen(self, slot: Slot, scripts: list[Script]) -> Fault | None:
        """Reject reasoning that cites a sound, pace or volume which the query does not have and does not speak of."""
        (script,) = scripts
        if not self.takes_brief(slot):
            return None
        said = " ".join(turn.text for turn in (*script.history, script.query))
        for axis in CUE_AXES:
            for label, phrase in wording_for(slot.language).heard[axis].items():
                if label in (None, PLAIN[axis], slot.labels.get(axis)):
                    continue
                cited = re.compile(rf"(?<![a-z]){re.escape(phrase)}(?![a-z])", re.IGNORECASE)
                if cited.search(script.think or "") and not cited.search(said):
                    return Fault("unheard_cue", f"the think text cites {phrase}, which is not in the audio")
        return None

    def may_reword(self, script: Script, target: str) -> bool:
        return target != "query"  # the think text quotes it

    def _thought(self, slot: Slot) -> str:
        """The field of the LLM's reply that goes into the think text."""
        return "reasoning" if self.takes_brief(slot) else "need"

    def _audible(self, slot: Slot) -> dict[str, str]:
        """The cues that the reply responds to. An imported query brings its own."""
        if slot.given:
            return {axis: slot.labels[axis] for axis in LABEL_AXES if axis in slot.labels}
        task = slot.labels["task"]
        return {axis: slot.labels[axis] for axis in (self._cues if task == _MULTI else [task])}


def _as_sentence(text: str, language: str) -> str:
    stop = wording_for(language).full_stop
    return " ".join(text.split()).rstrip(".。" + stop) + stop if text.strip() else ""


@cache
def _shape(with_query: bool, thought: str, tones: tuple[str, ...]) -> type[BaseModel]:
    first: dict[str, Any] = dict.fromkeys(("query", thought) if with_query else (thought,), str)
    return create_model("CuedScript", **first, tone=one_of(*tones), reply=str)
