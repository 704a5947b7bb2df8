"""A row's situation: seeded draws that make its script unlike any other, and the brief that tells them to the LLM.

Only the finer feeling depends on the emotion label, and only the persona on the speaker. No draw depends on other rows.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from statistics import NormalDist
from typing import Any

from tonewright.files.warning import warn_once
from tonewright.languages.registry import language_for
from tonewright.recipes.common.draws import Draws
from tonewright.recipes.common.personas import Speaker, age_group, built_in_persona, fits, speakers_of
from tonewright.recipes.common.tactics import misheard_as
from tonewright.schemas.base import digest
from tonewright.schemas.dialogue import Situation
from tonewright.schemas.personas import Persona
from tonewright.schemas.slot import Slot

OPENNESS = {"stated": 0.2, "implied": 0.3, "played_down": 0.15, "voice_only": 0.35}
PURPOSES = {"tell": 0.6, "think_aloud": 0.15, "ask_view": 0.1, "ask_help": 0.15}
# Log-normal, as people's lengths roughly are, with a mean of 18 words and a deviation of 9.
_LOG_QUERY_WORDS = NormalDist(2.76, 0.48)
_QUERY_WORDS, _REPLY_WORDS = (7, 60), (18, 36)


@dataclass(frozen=True)
class Briefing:
    """What one split's situations are drawn with, and the `languages` in which its prompt takes a brief."""

    languages: frozenset[str] = frozenset()
    personas: Sequence[Persona] = ()  # none for the built-in ones
    assistant: str | None = None  # its persona
    stepwise: frozenset[str] = frozenset()  # the languages in which its prompt writes a script in steps
    _fitting: dict[frozenset[Speaker], list[str]] = field(default_factory=dict, compare=False, repr=False)

    def draw(self, slot: Slot, attempt: int, emotion: str | None) -> Situation:
        """A situation with no reply plans yet. An imported query brings its own, so it gets only a reply length."""
        draws, wording = Draws.of(slot, attempt), language_for(slot.language).briefs
        reply_length = round(draws.between("reply length", *_REPLY_WORDS) * wording.units_per_word)
        if slot.given:
            return Situation(assistant=self.assistant, reply_length=reply_length)
        speakers = speakers_of(slot)
        own = self._own_personas(speakers)
        return Situation(
            persona=draws.pick("persona", own) if own else built_in_persona(wording, speakers, draws),
            manner=draws.pick("manner", list(wording.manners)),
            purpose=draws.weighted("purpose", PURPOSES),
            feeling=draw_feeling(draws, slot.language, emotion),
            openness=draws.weighted("openness", OPENNESS),
            angle=draws.pick("angle", wording.angles),
            assistant=self.assistant,
            query_length=draw_query_length(draws, slot.language),
            reply_length=reply_length,
        )

    def fingerprint(self, slot: Slot) -> list[Any]:
        """What the draws depend on besides seed and labels. A voice counts only where it limits the persona."""
        parts: list[Any] = [language_for(slot.language).briefs_hash, self.assistant]
        if not slot.given:
            speakers = speakers_of(slot)
            parts += [age_group(speakers), self._personas_hash]
            parts += [sorted(map(str, speakers))] if self._states_traits else []
        return parts

    @cached_property
    def _personas_hash(self) -> str:
        return digest([persona.model_dump() for persona in self.personas])

    @cached_property
    def _states_traits(self) -> bool:
        return any(persona.gender or persona.age for persona in self.personas)

    def _own_personas(self, speakers: frozenset[Speaker]) -> list[str]:
        if speakers not in self._fitting:
            self._fitting[speakers] = [one.persona for one in self.personas if fits(one, speakers)]
            if self.personas and not self._fitting[speakers]:
                who = " and ".join(sorted(" ".join(filter(None, speaker)) or "adult" for speaker in speakers))
                warn_once(
                    f"None of `personas` fits a speaker who is {who}, so built-in ones are used. Add one that does."
                )
        return self._fitting[speakers]


def draw_feeling(draws: Draws, language: str, emotion: str | None) -> str | None:
    """A finer feeling under a vocal emotion, by its English name."""
    feelings = language_for(language).briefs.feelings.get(emotion or "")
    return draws.pick("feeling", list(feelings)) if feelings else None


def draw_query_length(draws: Draws, language: str) -> int:
    """The length of a user's turn, in the language's unit."""
    words = math.exp(_LOG_QUERY_WORDS.inv_cdf(draws.fraction("query length")))
    return round(min(max(words, _QUERY_WORDS[0]), _QUERY_WORDS[1]) * language_for(language).briefs.units_per_word)


def brief_for(situation: Situation, language: str, emotion: str | None) -> dict[str, Any]:
    """The `brief` variable of a prompt: the situation, with each drawn name replaced by its description."""
    wording = language_for(language).briefs
    feelings = {name: text for group in wording.feelings.values() for name, text in group.items()}
    openness = wording.calm_openness if emotion == "neutral" else wording.openness
    tactics = wording.tactics | {"mishear": wording.tactics["mishear"].format(wording.misheard[misheard_as(emotion)])}
    return situation.model_dump(exclude={"summary"}) | {
        "manner": wording.manners.get(situation.manner or ""),
        "purpose": wording.purposes.get(situation.purpose or ""),
        "feeling": feelings.get(situation.feeling or ""),
        "openness": openness.get(situation.openness or ""),
        "replies": [
            plan.model_dump()
            | {"tactics": [tactics[name] for name in plan.tactics], "opening": wording.openings[plan.opening]}
            for plan in situation.replies
        ],
    }
