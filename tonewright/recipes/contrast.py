"""`contrast`: one neutral line in three deliveries, each with its own reply and questions. After EchoMind."""

from functools import lru_cache
from itertools import combinations
from typing import Annotated, Any

from pydantic import BaseModel, create_model

from tonewright.errors import BadInput
from tonewright.languages.registry import wording_hash
from tonewright.qc.text.similarity import NEAR, normalize_text, similarity
from tonewright.qc.verdict import Fault
from tonewright.recipes.base import Ask, Recipe, user_turn
from tonewright.recipes.common.briefed import draw_length, summarized, with_plans, with_summary
from tonewright.recipes.common.draws import Draws, pick
from tonewright.recipes.common.neutrality import giveaway
from tonewright.recipes.common.phrases import PLAIN, heard
from tonewright.recipes.common.questions import questions_for
from tonewright.recipes.common.shapes import one_of, suiting_tones
from tonewright.recipes.common.tactics import plan_best
from tonewright.schemas.base import BARE_OR_LIST, NO_REPEATS, NOT_EMPTY, suggest
from tonewright.schemas.dialogue import ReplyPlan, Script, Situation, Turn
from tonewright.schemas.labels import CUE_AXES, LABEL_AXES, VOICE_AXES
from tonewright.schemas.settings import Settings
from tonewright.schemas.slot import Slot

_VARIANTS = ("target", "alternative", "neutral")
_READINGS = 3
_NEUTRAL_MANNERS = ("plain", "terse", "formal", "precise", "quoting", "midstream")  # the others hint at a delivery
_Reading = create_model("Reading", plainer=str, wording=one_of("neutral", "loaded"))


class ContrastSettings(Settings):
    """The `contrast` recipe's keys in a spec."""

    attributes: Annotated[list[str], BARE_OR_LIST, NO_REPEATS, NOT_EMPTY] | None = None  # by default, those of `labels`


class Contrast(Recipe):
    """Writes groups of three rows that share their words and differ in one audible attribute."""

    Settings = ContrastSettings
    prompt_families = (
        {"script": "contrast", "refine": "contrast-check", "reword": "reword"},
        {"script": "audition", "refine": "audition-check", "reword": "restate"},
    )
    group_size = len(_VARIANTS)
    turns = 2
    requests = 2

    def __init__(self, settings: ContrastSettings, labels: dict[str, list[str]]) -> None:
        super().__init__(settings, labels)
        marked = {axis: [value for value in labels.get(axis, ()) if value != PLAIN.get(axis)] for axis in LABEL_AXES}
        attributes = settings.attributes or [axis for axis in marked if marked[axis]] or ["emotion"]
        for axis in attributes:
            if axis not in marked:
                raise BadInput(f"unknown attribute '{axis}'; {suggest(axis, marked)}")
            if len(marked[axis]) < 2:
                besides = f" besides {PLAIN[axis]}" if axis in PLAIN else ""
                raise BadInput(
                    f"a contrast of {axis} needs a target and an alternative: list two values{besides} "
                    f"in `labels.{axis}`, or leave it out of the recipe's `attributes`"
                )
        for axis in CUE_AXES:
            if marked[axis] and axis not in attributes:
                raise BadInput(f"`labels.{axis}` would go unused; remove it, or add it to the recipe's `attributes`")
        self._marked = {axis: marked[axis] for axis in attributes}

    @property
    def needs_emotion(self) -> bool:
        return "emotion" in self._marked

    def fingerprint(self) -> Any:
        return [super().fingerprint(), self._marked, wording_hash("questions")]

    def axes(self) -> dict[str, list[str]]:
        targets = [f"{axis}:{value}" for axis, values in self._marked.items() for value in values]
        voices = {axis: self.labels[axis] for axis in VOICE_AXES if axis in self.labels and axis not in self._marked}
        return {"target": targets} | voices

    def speakers(self, labels: dict[str, str]) -> list[dict[str, str]]:
        # A voice has two marked values at most, so the seed plays no part here.
        attribute, values = self._contrast(labels, seed=0)
        steady = super().speakers(labels)[0] | ({"age": PLAIN["age"]} if "age" in self._marked else {})
        return [steady | ({attribute: value} if attribute in VOICE_AXES else {}) for value in (values * 2)[:3]]

    def cues(self) -> dict[str, set[str]]:
        return {axis: {*values, PLAIN[axis]} for axis, values in self._marked.items() if axis in CUE_AXES}

    def user_emotions(self) -> set[str]:
        return {"neutral", *self._marked.get("emotion", ())}

    def reply_emotions(self, query_emotion: str | None) -> set[str]:
        return set(suiting_tones(query_emotion))

    def situation(self, slot: Slot, attempt: int) -> Situation:
        """One situation for the group, with a reply plan for each variant that has a value of its own."""
        draws, (attribute, values) = Draws.of(slot, attempt), self._contrast(slot.labels, slot.seed)
        manner = draws.pick("neutral manner", _NEUTRAL_MANNERS)
        length = draw_length(draws, "line length", slot.language, *((7, 12) if manner == "terse" else (10, 24)))
        neutral = {"manner": manner, "openness": "voice_only", "query_length": length}
        situation = self.briefing.draw(slot, attempt, None).model_copy(update=neutral)
        emotions = values if attribute == "emotion" else [None] * len(values)
        plans = [_plan(draws.within(at), situation, emotion) for at, emotion in enumerate(emotions)]
        return with_plans(situation, plans, slot.language)

    def variables(self, slot: Slot, attempt: int) -> dict[str, Any]:
        attribute, values = self._contrast(slot.labels, slot.seed)
        sounds = [heard(attribute, value, slot.language) for value in values]
        return super().variables(slot, attempt) | {"attribute": attribute, "values": values, "heard": sounds}

    def shape(self, slot: Slot) -> type[BaseModel]:
        attribute, values = self._contrast(slot.labels, slot.seed)
        shape = _shape(attribute, tuple(values), slot.language)
        return with_summary(shape) if self.takes_brief(slot) else shape

    def scripts(self, slot: Slot, attempt: int, reply: dict[str, Any]) -> list[Script]:
        attribute, values = self._contrast(slot.labels, slot.seed)
        situations = [" ".join(reply[variant]["situation"].split()) for variant in _VARIANTS[: len(values)]]
        questions = questions_for(attribute, values, situations, slot.language, slot.index)
        scripts = [
            Script(
                task=attribute,
                variant=variant,
                query=user_turn(reply["query"], {"emotion": "neutral", attribute: value}),
                responses=[Turn(role="assistant", text=reply[variant]["reply"], emotion=reply[variant]["tone"])],
                questions=asked,
            )
            for variant, value, asked in zip(_VARIANTS, values, questions, strict=False)
        ]
        if self.takes_brief(slot):
            shared = summarized(self.situation(slot, attempt), reply)
            scripts = [
                script.model_copy(update={"situation": shared.model_copy(update={"replies": [plan]})})
                for script, plan in zip(scripts, shared.replies, strict=True)
            ]
        # No gender is neutral, so that row repeats the target, and asks nothing.
        return [*scripts, scripts[0].model_copy(update={"variant": "neutral", "questions": []})][: self.group_size]

    def refine(self, slot: Slot, scripts: list[Script], ask: Ask) -> list[Script] | Fault:
        """Have the LLM check that the words alone are neutral.

        Replies written from a brief take up the line's details, so a loaded line is dropped with them. Without a
        brief, the LLM's plainer version takes its place and is checked in turn.
        """
        attribute, values = self._contrast(slot.labels, slot.seed)
        text = scripts[0].query.text
        for _ in range(_READINGS):
            reading = ask({"text": text, "attribute": attribute, "language": slot.language}, _Reading)
            # A small model may call a line loaded and then find nothing in it to change.
            is_plain = reading["wording"] == "neutral" or normalize_text(reading["plainer"]) == normalize_text(text)
            if is_plain and not giveaway(text, attribute, values, slot.language):
                return [one.with_turns({"query": one.query.model_copy(update={"text": text})}) for one in scripts]
            if self.takes_brief(slot):
                return Fault("not_neutral", f"the words hint at the delivery: {text!r}")
            read, text = text, " ".join(reading["plainer"].split())
        return Fault("not_neutral", f"the words still hint at the delivery after {_READINGS} readings: {read!r}")

    def screen(self, slot: Slot, scripts: list[Script]) -> Fault | None:
        replies = [script.responses[0].text for script in scripts if script.questions]
        for texts in (replies, scripts[0].questions[-1].choices):
            for one, other in combinations(texts, 2):
                if not (one and other) or similarity(one, other) >= NEAR:
                    return Fault("no_contrast", f"two variants are not told apart: {one!r} and {other!r}")
        return None

    def may_reword(self, script: Script, target: str) -> bool:
        return target != "query"  # three rows share it, and it was read for neutrality

    def _contrast(self, labels: dict[str, str], seed: int) -> tuple[str, list[str]]:
        """The attribute, and its value in each variant that has one of its own."""
        attribute, _, target = labels["target"].partition(":")
        alternative = pick([value for value in self._marked[attribute] if value != target], seed, "alternative")
        return attribute, [target, alternative, PLAIN[attribute]] if attribute in PLAIN else [target, alternative]


def _plan(draws: Draws, situation: Situation, emotion: str | None) -> ReplyPlan:
    """The plan of one variant's reply. `emotion` is None where something else is contrasted."""
    plan = plan_best(draws, situation, emotion or "neutral")
    if emotion:
        return plan
    # A joke suits neither a cough nor a scream.
    return plan.model_copy(update={"tactics": ["inform" if tactic == "play" else tactic for tactic in plan.tactics]})


@lru_cache(maxsize=256)
def _shape(attribute: str, values: tuple[str, ...], language: str) -> type[BaseModel]:
    fields: dict[str, Any] = {"query": str}
    for variant, value in zip(_VARIANTS, values, strict=False):
        tones = ("neutral",) if variant == "neutral" else suiting_tones(value if attribute == "emotion" else "neutral")
        sound = one_of(heard(attribute, value, language))
        fields[variant] = create_model(variant.title(), heard=sound, situation=str, tone=one_of(*tones), reply=str)
    return create_model("ContrastScript", **fields)
