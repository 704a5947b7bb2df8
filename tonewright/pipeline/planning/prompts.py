"""Which prompt each split uses for each role."""

from tonewright.config.loader import SpecFile
from tonewright.prompts.library import Library
from tonewright.prompts.template import Prompt
from tonewright.recipes.base import Recipe
from tonewright.schemas.slot import Slot


class PromptChoices:
    def __init__(self, file: SpecFile, recipe: Recipe) -> None:
        self._file = file
        with file.errors_at("prompts", "folder"):
            self._library = Library(file.spec.prompts.folder)
        self.by_split = {split: self._choose(split, recipe) for split in file.spec.splits}
        self.judge = (
            self._get(file.spec.prompts.judge or "judge", ("prompts", "judge"))
            if file.spec.qc.judge and recipe.is_graded
            else None
        )

    def for_slot(self, slot: Slot) -> dict[str, Prompt]:
        """By role, in the slot's language. For an imported row, `script` is the prompt that answers it."""
        chosen = dict(self.by_split[slot.split])
        if "answer" in chosen:
            chosen["script"] = chosen.pop("answer")
        return {role: self._library.in_language(prompt, slot.language) for role, prompt in chosen.items()}

    def all(self, languages: list[str]) -> list[Prompt]:
        """With the English form of each, by which a spec names it."""
        named = [prompt for chosen in self.by_split.values() for prompt in chosen.values()]
        siblings = [self._library.in_language(prompt, language) for prompt in named for language in languages]
        return [*named, *siblings, *filter(None, [self.judge])]

    def _choose(self, name: str, recipe: Recipe) -> dict[str, Prompt]:
        spec, split = self._file.spec, self._file.spec.splits[name]
        apart, chosen = "prompt" in split.held_out, {}
        for role, default in recipe.prompt_families[-1 if apart else 0].items():
            if role != ("script" if split.source else "answer"):
                own, general = getattr(split.prompts, role), None if apart else getattr(spec.prompts, role)
                keys = ("splits", name, "prompts", role) if own else ("prompts", role)
                chosen[role] = self._get(own or general or default, keys)
        return chosen

    def _get(self, reference: str, keys: tuple[str, ...]) -> Prompt:
        with self._file.errors_at(*keys):
            return self._library.get(reference)
