"""What a split will ask of its generators, read off the recipe or off its imported rows."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import product

from tonewright.recipes.base import Recipe
from tonewright.schemas.dialogue import Dialogue
from tonewright.schemas.labels import CUE_AXES, VOICE_AXES
from tonewright.sources.rows import SourceRow

Speaker = tuple[str, tuple[tuple[str, str], ...]]  # a language, and the traits that the voice must have


@dataclass
class SplitRequirements:
    """The languages, speakers, emotions and cues that one split needs rendered."""

    written: set[str] = field(default_factory=set)  # the languages that an LLM writes
    users: set[Speaker] = field(default_factory=set)
    assistants: set[str] = field(default_factory=set)  # the languages that replies are spoken in
    user_emotions: set[str] = field(default_factory=set)
    reply_emotions: set[str] = field(default_factory=set)
    cues: dict[str, set[str]] = field(default_factory=dict)

    @property
    def spoken(self) -> set[str]:
        return {language for language, _ in self.users} | self.assistants

    @property
    def sounds(self) -> set[str]:
        """The events and scenes, which a sound bank may supply."""
        return {label for axis in ("event", "scene") for label in self.cues.get(axis, ())}


def of_recipe(recipe: Recipe, languages: list[str]) -> SplitRequirements:
    traits = {tuple(speaker.items()) for labels in label_grid(recipe) for speaker in recipe.speakers(labels)}
    asked = recipe.user_emotions()
    return SplitRequirements(
        written=set(languages),
        users=set(product(languages, traits)),
        assistants=set(languages),
        user_emotions=asked,
        reply_emotions={tone for emotion in asked for tone in recipe.reply_emotions(emotion)},
        cues=recipe.cues(),
    )


def combined(parts: list[SplitRequirements]) -> SplitRequirements:
    """All that the recipes of one split need."""
    needs = SplitRequirements()
    for part in parts:
        needs.written |= part.written
        needs.users |= part.users
        needs.assistants |= part.assistants
        needs.user_emotions |= part.user_emotions
        needs.reply_emotions |= part.reply_emotions
        for axis, labels in part.cues.items():
            needs.cues.setdefault(axis, set()).update(labels)
    return needs


def of_source(recipe: Recipe, rows: list[SourceRow]) -> SplitRequirements:
    needs = SplitRequirements()
    for row in rows:
        if row.needs_replies:
            needs.written.add(row.language)
            needs.assistants.add(row.language)
            needs.reply_emotions |= recipe.reply_emotions(row.labels.get("emotion"))
        for turn in row.turns(recorded=False):
            emotions = needs.user_emotions if turn.role == "user" else needs.reply_emotions
            emotions.update(filter(None, [turn.emotion]))
            if turn.role == "user":
                needs.users.add((row.language, tuple((a, label) for a in VOICE_AXES if (label := getattr(turn, a)))))
            else:
                needs.assistants.add(row.language)
            for axis in CUE_AXES:
                if label := getattr(turn, axis):
                    needs.cues.setdefault(axis, set()).add(label)
    return needs


def of_published(rows: Iterable[Dialogue]) -> SplitRequirements:
    """Only whether, and in which languages, an imported split used its generators."""
    needs = SplitRequirements()
    for row in rows:
        stages = {step.stage for step in row.provenance}
        needs.written.update([row.language] if "llm" in stages else [])
        needs.assistants.update([row.language] if "tts" in stages else [])
    return needs


def label_grid(recipe: Recipe) -> list[dict[str, str]]:
    axes = recipe.axes()
    return [recipe.settled(dict(zip(axes, values, strict=True))) for values in product(*axes.values())]
