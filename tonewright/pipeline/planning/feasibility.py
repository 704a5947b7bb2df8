"""Refuse a label that no configured back end can render, before any money is spent."""

from dataclasses import dataclass, replace

from tonewright.config.loader import Keys, SpecFile
from tonewright.cues.bank import Sound
from tonewright.errors import BadInput
from tonewright.pipeline.planning.prompts import SplitPrompts
from tonewright.pipeline.planning.requirements import SplitRequirements, label_grid
from tonewright.pipeline.planning.slots import SlotSampler
from tonewright.pipeline.planning.split import SplitPlan
from tonewright.prompts.library import check_language
from tonewright.recipes.base import Recipe
from tonewright.schemas.labels import NO_SOUND
from tonewright.schemas.slot import Slot
from tonewright.tts.base import SpeechEngine


def check_feasible(file: SpecFile, split: SplitPlan) -> None:
    for part in split.parts:
        feasibility = _Feasibility(file, part.recipe, part.sampler, part.requirements)
        feasibility.check_recipe()
        for engine in split.engines:
            feasibility.check_engine(engine, split.sounds)
        feasibility.check_prompts(part.prompts, split.slot(part.first_slot))


@dataclass(frozen=True)
class _Feasibility:
    file: SpecFile
    recipe: Recipe
    sampler: SlotSampler
    needs: SplitRequirements

    def check_recipe(self) -> None:
        kind, split = self.recipe.settings.kind, self.file.spec.splits[self.sampler.split]
        for language in sorted(self.needs.written - set(self.recipe.languages)):
            known = ", ".join(self.recipe.languages)
            raise self._error(["languages"], f"the {kind} recipe has no '{language}'; it has {known}")
        if split.source and self.needs.written and "answer" not in self.recipe.prompt_families[0]:
            remedy = "Use graded or cued, give a `reply` column, or set `add_replies: false`."
            raise self._error([], f"the {kind} recipe cannot write replies to an imported query. {remedy}")
        if "emotion" in split.drop_labels and self.needs.written and self.recipe.needs_emotion:
            message = f"this {kind} recipe's rows are true only if their emotion is spoken, so it cannot be dropped"
            raise self.file.error(("splits", self.sampler.split, "drop_labels"), message)

    def check_engine(self, engine: SpeechEngine, sounds: list[Sound]) -> None:
        for language in sorted(self.needs.spoken):
            if not engine.speaks(language):
                raise self._error(["languages"], f"'{engine.name}' does not speak '{language}'")
        self._check_emotions(engine)
        self._check_voices(engine)
        self._check_sounds(engine, {sound.label for sound in sounds})

    def check_prompts(self, prompts: SplitPrompts, first: Slot) -> None:
        grid = [first.labels] if first.given else label_grid(self.recipe)
        try:
            for language in sorted(self.needs.written):
                slot = replace(first, language=language)
                chosen = prompts.in_language(language)
                for prompt in chosen.values():
                    check_language(prompt, language)
                for labels in grid:
                    chosen["script"].render(self.recipe.variables(replace(slot, labels=labels), 1))
                line = {"text": "Hello.", "emotion": "neutral", "language": language}
                chosen["reword"].render(line | {"keep": [], "misheard": []})
        except BadInput as error:
            raise self.file.error(["prompts"], str(error)) from None

    def _check_emotions(self, engine: SpeechEngine) -> None:
        asked = self.sampler.user_emotions
        if missing := asked - engine.emotions or self.sampler.reply_emotions - engine.emotions:
            raise self._error(
                ("labels", "emotion") if missing & asked else ("tts", engine.name),
                f"'{engine.name}' cannot render {', '.join(sorted(missing))}"
                f"{'' if missing & asked else ' for the replies'}; it renders "
                f"{', '.join(sorted(engine.emotions)) or 'no emotion'}. {engine.emotion_remedy}"
                f"Use another TTS or other labels, or give {self.sampler.split} `drop_labels: [emotion]` "
                "(in a resplit, --drop-label emotion).",
            )

    def _check_voices(self, engine: SpeechEngine) -> None:
        sampler = self.sampler
        for language in sorted(self.needs.spoken):
            roles = [(sampler.users(engine.name, language, {}), sampler.user_emotions)] if self.needs.users else []
            roles += (
                [(sampler.assistants(engine.name, language), sampler.reply_emotions)] if self.needs.assistants else []
            )
            for able, emotions in roles:
                if not able:
                    renders = f" and renders all of {', '.join(sorted(emotions))}" if emotions else ""
                    message = f"'{engine.name}' has no voice for {sampler.split} that speaks '{language}'{renders}."
                    raise self._error(("tts", engine.name), f"{message} Add one, or remove the label or language.")
        for language, pairs in sorted(self.needs.users):
            if not sampler.users(engine.name, language, traits := dict(pairs)):
                raise self._error(
                    ("labels", list(traits)[-1]),
                    f"'{engine.name}' has no {' '.join(traits.values())} voice for {sampler.split}. "
                    f"Add such a voice, with its {' and '.join(traits)} stated, or remove the label.",
                )

    def _check_sounds(self, engine: SpeechEngine, in_banks: set[str]) -> None:
        for axis, own in (("event", engine.events), ("scene", frozenset())):
            for label in sorted(self.needs.cues.get(axis, set()) - in_banks - own - {NO_SOUND}):
                tokens = f" '{engine.name}' has tokens only for {', '.join(sorted(own))}." if own else ""
                raise self._error(
                    ("labels", axis),
                    f"nothing renders the {axis} '{label}' for {self.sampler.split}.{tokens} Add a sound bank with "
                    f"that class, as `cues: {{sounds: FOLDER}}` with clips in FOLDER/{label}/, or remove the label.",
                )

    def _error(self, keys: Keys, message: str) -> BadInput:
        """An imported split's labels and languages are its source's."""
        imported = self.file.spec.splits[self.sampler.split].source
        return self.file.error(("splits", self.sampler.split, "source") if imported else keys, message)
