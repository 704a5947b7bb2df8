"""`graded`: one query, and four replies from hurtful to empathetic. After EmoDialogue."""

from collections.abc import Iterable
from functools import cache
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, Field, create_model

from tonewright.errors import BadInput
from tonewright.languages.registry import language_for, wording_for
from tonewright.qc.verdict import Fault
from tonewright.recipes.base import Ask, Recipe, user_turn
from tonewright.recipes.common.draws import Draws, fraction, pick
from tonewright.recipes.common.rubrics import BRANCHES, TASKS
from tonewright.recipes.common.shapes import one_of
from tonewright.recipes.common.stepwise import WORSE_KEYS, best_shape, for_small_model, reply_variables, worse_shape
from tonewright.recipes.common.tactics import misheard_as, plan_best, plan_worse
from tonewright.schemas.base import NO_REPEATS, NOT_EMPTY, Amount, Share, suggest
from tonewright.schemas.dialogue import ReplyPlan, Script, Situation, Turn
from tonewright.schemas.settings import Settings
from tonewright.schemas.slot import Slot

# The keys of grades 1 to 4 in the LLM's reply, for a prompt that takes a brief and for one that does not.
_GRADES = ("grade_1", "grade_2", "grade_3", "grade_4")
_NAMED_GRADES = ("cold", "flat", "kind", "warm")
_BAD_ADVICE = ("social_strategy", "de_escalation", "safety")  # grade 1 misleads, so no way of hurting is drawn
_OPENNESS_OF_TASK = {"acoustic_perception": "voice_only", "implicit_attitude": "played_down"}
_SHORTEST_TASK_QUERY = 14  # words; fewer cannot set a task up
_LONGER = 1.25  # for replies that must answer a request or carry out a task
_WITH_HISTORY = ("state_tracking", "causation", "plan_adjustment", "de_escalation")
_GRAVE = ("mitigation", "de_escalation", "safety")  # a cheerful reply suits none of these, whatever the query's mood

# The deliveries open to grades 3 and 4, by the query's emotion; any other query is in distress.
_CARING = {
    None: (("neutral", "happy", "sorry"), ("comforting", "happy", "sorry", "neutral")),
    "neutral": (("neutral", "happy"), ("neutral", "happy")),
    "happy": (("happy", "neutral"), ("happy",)),
    "surprised": (("neutral", "happy", "sorry"), ("happy", "comforting")),
}
_CONSOLING = (("sorry", "neutral"), ("comforting", "sorry"))
Tones = tuple[tuple[str, ...], ...]


def _task_names(value: Any) -> Any:
    """`all` and the name of a branch stand for their tasks."""
    known = {"all": TASKS, **BRANCHES} | {task: (task,) for task in ("respond", *TASKS)}
    names = [str(name) for name in (value if isinstance(value, list) else [value])]
    for name in names:
        if name not in known:
            raise ValueError(f"unknown task '{name}'; {suggest(name, known)}")
    return [task for name in names for task in known[name]]


class GradedSettings(Settings):
    """The `graded` recipe's keys in a spec."""

    tasks: Annotated[list[str], BeforeValidator(_task_names), NO_REPEATS, NOT_EMPTY] = ["respond"]
    by_delivery: Share | None = None  # of the rows; by default none for `respond` and a quarter for the others
    max_length_ratio: Annotated[Amount, Field(gt=1)] | None = None  # of the longest reply to the shortest


class Graded(Recipe):
    """Writes a query and four replies, graded from 1 (hurtful) to 4 (empathetic), each with a reason for its grade."""

    Settings = GradedSettings
    settings: GradedSettings
    prompt_families = (
        {"script": "graded", "reword": "reword", "answer": "graded-answer"},
        {"script": "voicemail", "reword": "restate", "answer": "voicemail-answer"},
    )
    small_prompt_families = tuple(
        {"script": name, "reword": reword, "refine": f"{name}-answer", "answer": f"{name}-answer"}
        for name, reword in (("graded-small", "reword"), ("voicemail-small", "restate"))
    )
    is_graded = True

    def __init__(self, settings: GradedSettings, labels: dict[str, list[str]]) -> None:
        super().__init__(settings, labels)
        if "state_tracking" in settings.tasks and labels["emotion"] == ["neutral"]:
            raise BadInput("state_tracking follows a change of mood; add an emotion besides neutral to `labels`")

    @property
    def turns(self) -> float:
        tasks = self.settings.tasks
        return 1 + len(_GRADES) + 2 * sum(task in _WITH_HISTORY for task in tasks) / len(tasks)

    @property
    def requests(self) -> float:
        return 3 if self.briefing.stepwise else 1

    @property
    def needs_emotion(self) -> bool:
        return any(self._delivery_share(task) or task in BRANCHES["perceiving"] for task in self.settings.tasks)

    def fingerprint(self) -> Any:
        tracked = "state_tracking" in self.settings.tasks  # its earlier mood is drawn from the labels
        return [super().fingerprint(), sorted(self.user_emotions())] if tracked else super().fingerprint()

    def axes(self) -> dict[str, list[str]]:
        return self.labels if self.settings.tasks == ["respond"] else self.labels | {"task": self.settings.tasks}

    def user_emotions(self) -> set[str]:
        return super().user_emotions() | {"neutral" for task in self.settings.tasks if task in _WITH_HISTORY}

    def reply_emotions(self, query_emotion: str | None) -> set[str]:
        return {tone for task in self.settings.tasks for tones in _tones(query_emotion, task) for tone in tones}

    def situation(self, slot: Slot, attempt: int) -> Situation:
        task, drawn = _task(slot), super().situation(slot, attempt)
        if task != "respond":
            # The task says what the user wants. Words that could be said in any mood cannot show a quarrel or a risk.
            is_too_bare = task in BRANCHES["managing"] and drawn.openness == "voice_only"
            openness = _OPENNESS_OF_TASK.get(task, "implied" if is_too_bare else drawn.openness)
            shortest = round(_SHORTEST_TASK_QUERY * language_for(slot.language).briefs.units_per_word)
            length = max(drawn.query_length or 0, shortest)
            drawn = drawn.model_copy(update={"purpose": None, "openness": openness, "query_length": length})
        if drawn.reply_length and (task != "respond" or drawn.purpose in ("ask_view", "ask_help")):
            drawn = drawn.model_copy(update={"reply_length": round(drawn.reply_length * _LONGER)})
        draws = Draws.of(slot, attempt)
        drawn = drawn.model_copy(update={"replies": self._reply_plans(slot, draws, drawn)})
        return for_small_model(drawn, draws, slot.language) if self._is_stepwise(slot) else drawn

    def variables(self, slot: Slot, attempt: int) -> dict[str, Any]:
        task, variables = _task(slot), super().variables(slot, attempt)
        if self._is_stepwise(slot):
            drawn = self.situation(slot, attempt)
            if slot.given:
                return variables | reply_variables(slot, slot.given, drawn, drawn.replies[-1:])
            variables["drawn"] = drawn.model_dump(include={"openness", "purpose"})
        return variables | ({} if task == "respond" else {"task": task, "earlier_emotion": self._earlier_emotion(slot)})

    def shape(self, slot: Slot) -> type[BaseModel]:
        tones = self._reply_tones(slot)
        opening = ("earlier", "acknowledgement", "query") if _task(slot) in _WITH_HISTORY else ("query",)
        if not self.takes_brief(slot):
            return _shape(() if slot.given else opening, tuple(zip(_NAMED_GRADES, tones, strict=True)))
        if self._is_stepwise(slot):  # the first request writes the query or, for an imported one, the best reply
            return best_shape(self._best_tones(slot)) if slot.given else _shape(opening, ())
        # The best comes first, so that it is written freely and the others are matched to it.
        grades = [grade for grade in (4, 3, 2, 1) if grade != 3 or not self._by_delivery(slot)]
        replies = tuple((_GRADES[grade - 1], tones[grade - 1]) for grade in grades)
        return _shape(() if slot.given else ("situation", *opening), replies)

    def scripts(self, slot: Slot, attempt: int, reply: dict[str, Any]) -> list[Script]:
        if self._is_stepwise(slot):  # `refine` asks for the other replies
            parts = {4: {"tone": self._best_tones(slot)[0]} | reply} if slot.given else {}
        else:
            names = _GRADES if self.takes_brief(slot) else _NAMED_GRADES
            parts = {grade: reply[name] for grade, name in enumerate(names, 1) if name in reply}
        responses = self._responses(slot, [_response(grade, part) for grade, part in parts.items()])
        variant = "delivery" if self._by_delivery(slot) else None
        answered: dict[str, Any] = {"task": _task(slot), "variant": variant, "responses": responses}
        if self.takes_brief(slot):
            summary = " ".join(reply.get("situation", "").split()) or None
            answered["situation"] = self.situation(slot, attempt).model_copy(update={"summary": summary})
        return [(slot.given or self._opening(slot, reply)).model_copy(update=answered)]

    def refine(self, slot: Slot, scripts: list[Script], ask: Ask) -> list[Script]:
        """With a stepwise prompt, ask for the best reply if it is missing, and then for the worse ones."""
        script, situation = scripts[0], scripts[0].situation
        if not (self._is_stepwise(slot) and situation):
            return scripts

        def answer(plans: list[ReplyPlan], shape: type[BaseModel]) -> dict[str, Any]:
            return ask(reply_variables(slot, script, situation, plans) | {"task": _task(slot)}, shape)

        tones, (best_plan, *plans) = self._best_tones(slot), situation.replies[::-1]
        if script.responses:
            best = script.responses[-1]
        else:
            best = _response(4, {"tone": tones[0]} | answer([best_plan], best_shape(tones)))
        hurtful, missing = self._reply_tones(slot)[:2]
        mishears = "mishear" in situation.replies[1].tactics
        tone_of = {1: pick(hurtful, slot.seed, "tone"), 2: missing[-1 if mishears else 0], 3: best.emotion}
        grades = tuple(plan.grade or 0 for plan in plans)
        parts = answer(plans, worse_shape(grades))
        worse = [_response(grade, parts[WORSE_KEYS[grade]] | {"tone": tone_of[grade]}) for grade in grades]
        return [script.model_copy(update={"responses": self._responses(slot, [best, *worse])})]

    def screen(self, slot: Slot, scripts: list[Script]) -> Fault | None:
        """Reject a script whose replies differ too much in length. Cutting one could remove what earned its grade."""
        lengths = [len(reply.text) for reply in scripts[0].responses]
        if (ratio := self.settings.max_length_ratio) and lengths and max(lengths) > ratio * min(lengths):
            return Fault("uneven_lengths", f"grades 1 to 4 have {lengths} characters; see `max_length_ratio`")
        return None

    def _is_stepwise(self, slot: Slot) -> bool:
        return slot.language in self.briefing.stepwise

    def _reply_tones(self, slot: Slot) -> Tones:
        """The deliveries open to grades 1 to 4."""
        *lower, best = _tones(slot.labels.get("emotion"), _task(slot))
        if self._by_delivery(slot):
            best = tuple(tone for tone in best if tone != "neutral")
        if not self.takes_brief(slot):
            return (*lower, best)
        return (lower[0], ("neutral", *self._mishearing_tone(slot)), tuple(dict.fromkeys(best + lower[2])), best)

    def _best_tones(self, slot: Slot) -> tuple[str, ...]:
        """A small LLM chooses the best reply's delivery only where the query's emotion leaves its mood open."""
        tones = self._reply_tones(slot)[-1]
        return tones if slot.labels.get("emotion") in (None, "surprised") else tones[:1]

    def _responses(self, slot: Slot, written: Iterable[Turn]) -> list[Turn]:
        """From the lowest grade up. In a row graded by delivery, grade 3 is the best reply said flatly."""
        by_grade = {turn.grade or 0: turn for turn in written}
        if self._by_delivery(slot) and 4 in by_grade:
            flat = {"grade": 3, "emotion": "neutral", "rationale": self._why_flat(slot).strip()}
            by_grade[3] = by_grade[4].model_copy(update=flat)
        return [by_grade[grade] for grade in sorted(by_grade)]

    def _reply_plans(self, slot: Slot, draws: Draws, situation: Situation) -> list[ReplyPlan]:
        """One for each reply that the LLM writes, from the lowest grade up."""
        task, emotion = _task(slot), slot.labels.get("emotion")
        may_mishear = task in ("respond", "acoustic_perception")
        grades = (1, 2) if self._by_delivery(slot) else (1, 2, 3)
        worse = [plan_worse(draws.within(grade), situation, emotion, grade, may_mishear) for grade in grades]
        best = plan_best(draws.within(4), situation, emotion, grade=4)
        if task != "respond":  # the task is the best reply's main work, so it gets one light tactic
            is_heard = task in BRANCHES["perceiving"] and emotion != "neutral"
            tactic = "notice_voice" if is_heard else draws.pick("task tactic", ("reflect", "react", "validate"))
            best = best.model_copy(update={"tactics": [tactic]})
        if task in _BAD_ADVICE:
            worse[0] = worse[0].model_copy(update={"tactics": []})
        return [*worse, best]

    def _mishearing_tone(self, slot: Slot) -> tuple[str, ...]:
        """The delivery of a reply that mistakes the query's mood, if the split's voices must render it anyway."""
        emotion = slot.labels.get("emotion")
        tone = "happy" if misheard_as(emotion) == "happy" else "sorry"
        queries = [emotion] if slot.given else list(self.user_emotions())
        return (tone,) if any(tone in self.reply_emotions(query) for query in queries) else ()

    def _why_flat(self, slot: Slot) -> str:
        if self.takes_brief(slot):
            return language_for(slot.language).briefs.flat_voice
        return wording_for(slot.language).flat_voice

    def _opening(self, slot: Slot, reply: dict[str, Any]) -> Script:
        history = []
        if emotion := self._earlier_emotion(slot):
            history = [
                user_turn(reply["earlier"], slot.labels | {"emotion": emotion}).model_copy(update={"event": None}),
                Turn(role="assistant", text=reply["acknowledgement"], emotion="neutral"),
            ]
        return Script(history=history, query=user_turn(reply["query"], slot.labels))

    def _earlier_emotion(self, slot: Slot) -> str | None:
        """The emotion of the user's earlier turn, or None for a task without history."""
        if _task(slot) != "state_tracking":
            return "neutral" if _task(slot) in _WITH_HISTORY else None
        return pick(sorted(self.user_emotions() - {slot.labels["emotion"]}), slot.seed, "earlier")

    def _delivery_share(self, task: str) -> float:
        share = self.settings.by_delivery
        return share if share is not None else 0.0 if task == "respond" else 0.25

    def _by_delivery(self, slot: Slot) -> bool:
        return fraction(slot.seed, "delivery") < self._delivery_share(_task(slot))


def _task(slot: Slot) -> str:
    """The slot's task. An imported query gets `respond`, as each other task needs a query written for it."""
    return "respond" if slot.given else slot.labels.get("task", "respond")


def _tones(query_emotion: str | None, task: str) -> Tones:
    caring = _CONSOLING if task in _GRAVE else _CARING.get(query_emotion, _CONSOLING)
    return (("neutral", "angry"), ("neutral",), *caring)


def _response(grade: int, part: dict[str, Any]) -> Turn:
    return Turn(role="assistant", text=part["text"], emotion=part["tone"], grade=grade, rationale=part["why"].strip())


@cache
def _shape(opening: tuple[str, ...], replies: tuple[tuple[str, tuple[str, ...]], ...]) -> type[BaseModel]:
    """The `opening` text fields, then each reply's key with the deliveries open to it."""
    fields: dict[str, Any] = dict.fromkeys(opening, str)
    for grade, choices in replies:
        fields[grade] = create_model(grade.title(), text=str, tone=one_of(*choices), why=str)
    return create_model("GradedScript", **fields)
