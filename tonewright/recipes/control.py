"""`control`: the words or the voice set the reply's emotion; and spoken function calls. After LUCY."""

import json
from typing import Annotated, Any, Literal

from pydantic import BaseModel

from tonewright.errors import BadInput
from tonewright.languages.registry import wording_for, wording_hash
from tonewright.qc.verdict import Fault
from tonewright.recipes.base import Ask, Recipe, Rewording, user_turn
from tonewright.recipes.common.blend import ANSWERS, felt
from tonewright.recipes.common.briefed import fitted, summarized, with_plans, with_summary
from tonewright.recipes.common.draws import Draws, pick
from tonewright.recipes.common.situations import brief_for
from tonewright.recipes.common.style_requests import requested, with_request
from tonewright.recipes.common.tactics import plan_best
from tonewright.recipes.tools.calls import PlannedCall, unsaid_values
from tonewright.recipes.tools.definitions import Tools
from tonewright.schemas.base import BARE_OR_LIST, NO_REPEATS, NOT_EMPTY, Share
from tonewright.schemas.dialogue import ReplyPlan, Script, Situation, Turn
from tonewright.schemas.settings import Settings
from tonewright.schemas.slot import Slot

_Task = Literal["explicit", "implied", "acoustic", "function_call"]
_LINGUISTIC = ("explicit", "implied")
# Why somebody asks for a voice by name. Each prompt describes these in its own words.
_USES = ("rehearsal", "draft", "story", "announcement", "fun", "example")
# The tactics of a reply that shares a feeling. Those that soothe would work against its emotion.
_SHARING = {"happy": ("celebrate", "savor", "react"), "neutral": ("engage", "inform")}
_SHARING_OTHERS = ("react", "validate", "reflect")
_REQUEST_MANNERS = ("plain", "terse", "chatty", "formal", "blunt", "hesitant", "precise", "casual")
_RESULT_OPENINGS = ("subject", "you", "clause", "interjection")


class ControlSettings(Settings):
    """The `control` recipe's keys in a spec."""

    tasks: Annotated[list[_Task], BARE_OR_LIST, NO_REPEATS, NOT_EMPTY] | None = None  # by default, all that can be made
    tools: Tools = []
    voice_weight: Share = 0.7
    colloquial: bool = True


class Exchange(BaseModel):  # a reply schema, whose docstring would enter the journal key
    query: str
    reply: str


class Control(Recipe):
    """Writes exchanges in which a request, the words or the voice decide the reply's emotion, or a tool is called."""

    Settings = ControlSettings
    settings: ControlSettings
    prompt_families = (
        {"script": "control", "refine": "control-chat", "reword": "reword"},
        {"script": "kiosk", "refine": "kiosk-chat", "reword": "restate"},
    )

    def __init__(self, settings: ControlSettings, labels: dict[str, list[str]]) -> None:
        super().__init__(settings, labels)
        possible = [*_LINGUISTIC, "acoustic", *(["function_call"] if settings.tools else [])]
        self._tasks: list[str] = list(settings.tasks or possible)
        self._tools = {tool.name: tool for tool in settings.tools}
        if "function_call" in self._tasks and not self._tools:
            raise BadInput("the task function_call needs `tools`: a list of {name, description, parameters}, or a file")
        if "acoustic" in self._tasks and labels["emotion"] == ["neutral"]:
            raise BadInput("the task acoustic needs two emotions to disagree; add one besides neutral to `labels`")
        for tool in settings.tools:
            PlannedCall(tool, seed=0)  # refuses a tool that cannot be called

    @property
    def turns(self) -> float:
        return 2 + ("function_call" in self._tasks) / len(self._tasks)

    @property
    def requests(self) -> float:
        return 1 + self.settings.colloquial

    @property
    def needs_emotion(self) -> bool:
        return self._tasks != ["function_call"]

    def fingerprint(self) -> Any:
        return [super().fingerprint(), sorted(self.labels["emotion"]), wording_hash("requests")]

    def axes(self) -> dict[str, list[str]]:
        tools = {"tool": list(self._tools)} if "function_call" in self._tasks else {}
        return {"task": self._tasks} | self.labels | tools

    def settled(self, labels: dict[str, str]) -> dict[str, str]:
        """Where the words set the reply's emotion, the voice is neutral."""
        kept = {axis: label for axis, label in labels.items() if axis != "tool" or labels["task"] == "function_call"}
        asked = {"emotion": "neutral", "reply_emotion": labels.get("reply_emotion", labels["emotion"])}
        return kept | asked if labels["task"] in _LINGUISTIC else kept

    def user_emotions(self) -> set[str]:
        return {"neutral" if task in _LINGUISTIC else label for task in self._tasks for label in self.labels["emotion"]}

    def reply_emotions(self, query_emotion: str | None) -> set[str]:
        labels = self.labels["emotion"]
        answered = {ANSWERS[label] for label in labels if set(self._tasks) - set(_LINGUISTIC)}
        return answered | {label for label in labels if set(self._tasks) & set(_LINGUISTIC)}

    def situation(self, slot: Slot, attempt: int) -> Situation:
        """The drawn situation, less whatever the task itself decides about the query and the reply."""
        task, emotions, draws = slot.labels["task"], self._emotions(slot), Draws.of(slot, attempt)
        drawn = self.briefing.draw(slot, attempt, None if task == "explicit" else emotions["felt"])
        if task in ("explicit", "function_call"):
            drawn = drawn.model_copy(update={"manner": draws.pick("request manner", _REQUEST_MANNERS)})
        if task == "explicit":
            asked = {"purpose": draws.pick("use", _USES), "openness": None}
            return fitted(drawn, slot.language, least=18, most=45).model_copy(update=asked)
        if task == "function_call":
            return _for_call(drawn, draws, emotions["felt"], slot.language)
        drawn = fitted(drawn, slot.language, least=14 if task == "implied" else 8)
        if task == "implied":
            return _for_sharing(drawn, draws, emotions["felt"], slot.language)
        by_voice = "voice_only" if emotions["words"] == "neutral" else "played_down"
        drawn = drawn.model_copy(update={"openness": by_voice if emotions["felt"] == emotions["voice"] else "implied"})
        return with_plans(drawn, [plan_best(draws, drawn, emotions["felt"])], slot.language)

    def variables(self, slot: Slot, attempt: int) -> dict[str, Any]:
        call, emotions = self._call(slot), self._emotions(slot)
        variables = super().variables(slot, attempt) | emotions | {"tool": call and call.described()}
        if not self.takes_brief(slot):
            return variables
        situation, is_explicit = self.situation(slot, attempt), slot.labels["task"] == "explicit"
        # One of the words by which `requested` knows the emotion.
        names = wording_for(slot.language).emotion_names[emotions["tone"]].split("|") if is_explicit else None
        return variables | {
            "brief": brief_for(situation, slot.language, emotions["felt"]),
            "use": situation.purpose if is_explicit else None,
            "voice_word": names and Draws.of(slot, attempt).pick("voice word", names),
            "voice_only": situation.openness == "voice_only",
            "unused": call.unused() if call else [],
        }

    def shape(self, slot: Slot) -> type[BaseModel]:
        call = self._call(slot)
        shape = call.shape() if call else Exchange
        return with_summary(shape) if self.takes_brief(slot) else shape

    def scripts(self, slot: Slot, attempt: int, reply: dict[str, Any]) -> list[Script]:
        task, emotions, text = slot.labels["task"], self._emotions(slot), reply["query"]
        if task == "explicit":
            text = with_request(text, emotions["tone"], slot.language, slot.seed)
        query = user_turn(text, slot.labels | {"emotion": emotions["voice"]})
        query = query.model_copy(update={"semantic_emotion": emotions["words"]})
        answer = Turn(role="assistant", text=reply["reply"], emotion=emotions["tone"])
        situation = summarized(self.situation(slot, attempt), reply) if self.takes_brief(slot) else None
        offered = json.dumps([tool.model_dump() for tool in self.settings.tools], ensure_ascii=False)
        if not (call := self._call(slot)):
            # Offered here too, or their presence would tell a model to call one.
            tools = offered if situation and "function_call" in self._tasks else None
            return [Script(task=task, query=query, responses=[answer], tools=tools, situation=situation)]
        responses = [*call.turns(reply, answer.emotion), answer]
        return [Script(task=task, query=query, responses=responses, tools=offered, situation=situation)]

    def refine(self, slot: Slot, scripts: list[Script], ask: Ask) -> list[Script] | Fault:
        """Mend a request that leaves out its call's values, and make the last reply colloquial."""
        (script,) = scripts

        def rewritten(target: str, missing: list[str]) -> Script:
            turn = dict(script.turns())[target]
            variables = {"text": turn.text, "emotion": turn.emotion, "language": slot.language, "missing": missing}
            return script.with_turns({target: turn.model_copy(update={"text": ask(variables, Rewording)["text"]})})

        if missing := unsaid_values(script, slot.language):
            mended = rewritten("query", missing)
            script = mended if len(unsaid_values(mended, slot.language)) < len(missing) else script
        return [rewritten(f"response-{len(script.responses)}", []) if self.settings.colloquial else script]

    def screen(self, slot: Slot, scripts: list[Script]) -> Fault | None:
        (script,) = scripts
        answer, asked = script.responses[-1], requested(script.query.text, slot.language)
        if asked != ({answer.emotion} if script.task == "explicit" else set()):
            return Fault("wrong_request", f"this {script.task} query asks for {sorted(asked)}: {script.query.text!r}")
        if len(answer.text) > wording_for(slot.language).max_reply_characters:
            return Fault("too_long", f"a spoken reply of {len(answer.text)} characters: {answer.text!r}")
        call = self._call(slot)
        return call.fault_in(script) if call else None

    def may_reword(self, script: Script, target: str) -> bool:
        return target != "query" or script.task not in ("explicit", "function_call")

    def _call(self, slot: Slot) -> PlannedCall | None:
        is_call = slot.labels["task"] == "function_call"
        return PlannedCall(self._tools[slot.labels["tool"]], slot.seed) if is_call else None

    def _emotions(self, slot: Slot) -> dict[str, Any]:
        """The emotions of the query's voice and of its words, the one to respond to, and the reply's."""
        task, label = slot.labels["task"], slot.labels.get("reply_emotion", slot.labels["emotion"])
        if task in _LINGUISTIC:
            return {"voice": "neutral", "words": label if task == "implied" else None, "felt": label, "tone": label}
        others = sorted({"neutral", *self.labels["emotion"]} - {label})
        words = pick(others, slot.seed, "words") if task == "acoustic" else None
        emotion = felt(label, words or label, self.settings.voice_weight)
        return {"voice": label, "words": words, "felt": emotion, "tone": ANSWERS[emotion]}


def _for_sharing(drawn: Situation, draws: Draws, emotion: str, language: str) -> Situation:
    """The situation of an `implied` row, whose words must show the feeling and whose reply joins in it."""
    drawn = drawn.model_copy(update={"purpose": None, "openness": draws.pick("shown", ("stated", "implied"))})
    tactics = [draws.pick("sharing", _SHARING.get(emotion, _SHARING_OTHERS))]
    plan = plan_best(draws, drawn, emotion).model_copy(update={"tactics": tactics})
    return with_plans(drawn, [plan], language)


def _for_call(drawn: Situation, draws: Draws, emotion: str, language: str) -> Situation:
    """The situation of a function call: a short request, and a reply that gives the result first."""
    openness = draws.pick("shown", ("voice_only", "implied"))
    drawn = fitted(drawn, language, *((6, 16) if openness == "voice_only" else (14, 32)))
    drawn = drawn.model_copy(update={"purpose": "ask_help", "openness": openness})
    personal = "notice_voice" if openness == "voice_only" else "react"
    plan = {
        "tactics": ["answer", personal] if emotion != "neutral" and draws.chance("personal", 0.5) else ["answer"],
        "opening": draws.pick("result opening", _RESULT_OPENINGS),
        "asks": draws.chance("follows up", 0.2),
    }
    return with_plans(drawn, [ReplyPlan.model_validate(plan)], language)
