"""Which prompt each split uses for each role."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from tonewright.config.loader import SpecFile
from tonewright.files.warning import warn_once
from tonewright.pipeline.planning.pins import PromptPins
from tonewright.prompts.library import Library
from tonewright.prompts.template import Prompt
from tonewright.recipes.base import Recipe
from tonewright.recipes.common.situations import Briefing
from tonewright.schemas.personas import Persona


@dataclass(frozen=True)
class SplitPrompts:
    """A split's prompts by role (script, reword, refine, answer), as the spec names them."""

    library: Library
    by_role: dict[str, Prompt]

    def in_language(self, language: str) -> dict[str, Prompt]:
        """By role. For an imported row, `script` is the prompt that answers it."""
        chosen = dict(self.by_role)
        if "answer" in chosen:
            chosen["script"] = chosen.pop("answer")
        return {role: self.library.in_language(prompt, language) for role, prompt in chosen.items()}

    def briefing(self, languages: Iterable[str], personas: Sequence[Persona], assistant: str | None) -> Briefing:
        """What the recipe draws this split's situations with, in those languages whose prompt takes a brief."""
        scripts = {language: self.in_language(language)["script"] for language in languages}
        for prompt in scripts.values():
            if (personas or assistant) and not prompt.takes_brief:
                warn_once(f"{prompt.id} takes no brief, so it ignores `personas` and `assistant.persona`.")
        return Briefing(frozenset(code for code, prompt in scripts.items() if prompt.takes_brief), personas, assistant)


def choose_prompts(file: SpecFile, library: Library, pins: PromptPins, name: str, recipe: Recipe) -> SplitPrompts:
    """The split's own choice, else the spec's, else the recipe's. Holding out `prompt` takes the second family."""
    split = file.spec.splits[name]
    is_held_out, chosen = "prompt" in split.held_out, {}
    for role, default in recipe.prompt_families[-1 if is_held_out else 0].items():
        if role != ("script" if split.source else "answer"):
            own, general = getattr(split.prompts, role), None if is_held_out else getattr(file.spec.prompts, role)
            with file.errors_at(*(("splits", name) if own else ()), "prompts", role):
                chosen[role] = library.get(pins.resolve(own or general or default, name))
    return SplitPrompts(library, chosen)
