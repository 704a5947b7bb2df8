"""Which prompt each split uses for each role."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from tonewright.config import registry
from tonewright.config.loader import Keys, SpecFile
from tonewright.errors import BadInput
from tonewright.files.warning import warn_once
from tonewright.pipeline.planning.mix import ChosenRecipe
from tonewright.pipeline.planning.pins import PromptPins
from tonewright.prompts.library import Library
from tonewright.prompts.template import Prompt
from tonewright.recipes.base import Recipe
from tonewright.recipes.common.situations import Briefing
from tonewright.schemas.personas import Persona
from tonewright.schemas.recipes import RecipeEntry


@dataclass(frozen=True)
class SplitPrompts:
    """The prompts of one recipe in a split, by role (script, reword, refine, answer), as the spec names them."""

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
        briefed = frozenset(code for code, prompt in scripts.items() if prompt.takes_brief)
        stepwise = frozenset(code for code in briefed if scripts[code].is_stepwise)
        return Briefing(briefed, personas, assistant, stepwise)


def choose_prompts(
    file: SpecFile, library: Library, pins: PromptPins, name: str, chosen: ChosenRecipe, mix: list[ChosenRecipe]
) -> SplitPrompts:
    """The prompts that the spec names for this recipe, else its own. Holding out `prompt` takes its second family.

    A split with a small LLM gets the recipe's prompts for small models, and so does one that names the first of them.
    """
    split, recipe = file.spec.splits[name], chosen.recipe
    is_held_out = "prompt" in split.held_out
    first, unused = ("answer", "script") if split.source else ("script", "answer")

    def choose(role: str, default: str) -> Prompt:
        reference, keys = next(_named(file, name, chosen, mix, role), (default, ("prompts", role)))
        with file.errors_at(*keys):
            return library.get(pins.resolve(reference, name))

    family = recipe.prompt_families[-1 if is_held_out else 0]
    if recipe.small_prompt_families and first in family:
        small = recipe.small_prompt_families[-1 if is_held_out else 0]
        # A dataset that was begun on a version without a brief keeps it, as that was written for a small model too.
        needs_help = _has_small_llm(file, name) and library.get(pins.resolve(family[first], name)).takes_brief
        if choose(first, (small if needs_help else family)[first]).is_stepwise:
            family = small
    return SplitPrompts(library, {role: choose(role, default) for role, default in family.items() if role != unused})


def _has_small_llm(file: SpecFile, split: str) -> bool:
    """One is enough: a strong LLM can follow a small one's prompts, but not the reverse."""
    defined = file.spec.llms
    kinds = [defined[name].kind for name in file.spec.splits[split].llms or defined if name in defined]
    return any(registry.class_for("llm", kind).is_small for kind in kinds)


def _named(
    file: SpecFile, name: str, chosen: ChosenRecipe, mix: list[ChosenRecipe], role: str
) -> Iterator[tuple[str, Keys]]:
    """Each prompt that the spec names for this recipe and role, with its keys, from the narrowest place outward."""
    spec, split = file.spec, file.spec.splits[name]
    in_entry = chosen.entry.prompts, (*chosen.keys, "prompts"), [chosen.entry]
    in_split = split.prompts, ("splits", name, "prompts"), [one.entry for one in mix]
    places = [in_entry, in_split] if split.recipe else [in_split]
    if "prompt" not in split.held_out:  # or it would share them with the other splits
        places += [*([] if split.recipe else [in_entry]), (spec.prompts, ("prompts",), spec.recipe)]
    for choice, keys, entries in places:
        if reference := getattr(choice, role):
            with file.errors_at(*keys, role):
                is_ours = role == "reword" or chosen.entry.kind in _meant_for(reference, role, entries)
            if is_ours:
                yield reference, (*keys, role)


def _meant_for(reference: str, role: str, entries: list[RecipeEntry]) -> list[str]:
    """Which of these recipes a prompt is for. Among several, a built-in prompt is for the recipe that it came with."""
    if len(entries) == 1:
        return [entries[0].kind]
    name = reference.partition("@")[0]
    families = {entry.kind: _families(registry.class_for("recipe", entry.kind)) for entry in entries}
    if owners := [kind for kind, own in families.items() if any(family.get(role) == name for family in own)]:
        return owners
    raise BadInput(
        f"there are several recipes, and '{name}' is not a built-in {role} prompt of any. Name it in its recipe's "
        f"entry, as in {{kind: {entries[0].kind}, prompts: {{{role}: {reference}}}}}."
    )


def _families(recipe: type[Recipe]) -> tuple[dict[str, str], ...]:
    return recipe.prompt_families + recipe.small_prompt_families
