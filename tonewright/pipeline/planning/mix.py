"""The recipes of one split: where the spec gives them, which slots each has, and how many scripts each makes."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import count

from tonewright.config import registry
from tonewright.config.loader import SpecFile
from tonewright.errors import BadInput
from tonewright.recipes.base import Recipe
from tonewright.schemas.recipes import RecipeEntry, entry_names, shares

# Each recipe of a split numbers its slots in a range of its own, so no slot depends on the size or on the shares.
SLOTS_A_RECIPE = 12_000_000  # more than a split may have, and a multiple of the likely group sizes
FirstSlots = Mapping[str, Mapping[str, int]]  # split -> recipe's name -> the start of its range


@dataclass(frozen=True)
class ChosenRecipe:
    """One recipe of a split, with its entry in the spec and the keys that lead to that entry."""

    recipe: Recipe
    entry: RecipeEntry
    keys: tuple[str | int, ...]
    name: str  # unique in the split
    share: Fraction
    first_slot: int


def choose_recipes(file: SpecFile, name: str, published: Mapping[str, int]) -> list[ChosenRecipe]:
    """The split's own recipes, or else the spec's. A recipe keeps the range of slots that it was `published` in."""
    split = file.spec.splits[name]
    entries, place = (split.recipe, ("splits", name, "recipe")) if split.recipe else (file.spec.recipe, ("recipe",))
    found = []
    for number, entry in enumerate(entries):
        keys: tuple[str | int, ...] = (*place, number) if len(entries) > 1 else place
        try:
            recipe = registry.class_for("recipe", entry.kind)(entry.settings, entry.labels_over(file.spec.labels))
        except BadInput as error:
            hint = f". To change them for {entry.kind} alone, give its entry `labels` of its own."
            is_shared = (len(entries) > 1 or split.recipe) and "`labels" in str(error)
            raise file.error(keys, str(error).rstrip(".") + hint if is_shared else str(error)) from None
        found.append((recipe, entry, keys))
    if split.source and len(found) > 1:
        if split.recipe:
            raise file.error(place, "a split with a `source` has one recipe, which writes the replies that it lacks")
        found = [next((one for one in found if "answer" in one[0].prompt_families[0]), found[0])]
    if len(found) == 1:
        kind = found[0][1].kind
        return [ChosenRecipe(*found[0], kind, Fraction(1), 0 if split.source else published.get(kind, 0))]
    weights = [Fraction(share).limit_denominator(10**9) for share in shares(entries)]
    unused = (start for start in count(0, SLOTS_A_RECIPE) if start not in published.values())
    return [
        ChosenRecipe(*one, own, weight / sum(weights), published[own] if own in published else next(unused))
        for one, own, weight in zip(found, entry_names([entry.kind for entry in entries]), weights, strict=True)
    ]


def apportion(wanted: int, shares: Sequence[Fraction], group_sizes: Sequence[int], rows: Sequence[int]) -> list[int]:
    """How many more scripts each recipe makes, to add at least `wanted` rows to the `rows` that each has.

    Each script goes to the recipe that is furthest behind its share (the Sainte-Laguë method). So growing in steps
    gives the same counts as one build, and a larger size never takes a script from any recipe.
    """
    recipes = list(zip(shares, group_sizes, rows, strict=True))

    def scripts_at(size: int) -> list[int]:
        return [max(0, (share * size - has + Fraction(group, 2)) // group) for share, group, has in recipes]

    def added(scripts: list[int]) -> int:
        return sum(number * group for number, group in zip(scripts, group_sizes, strict=True))

    # Jump to the last size that adds too few rows, rather than hand out millions of scripts singly.
    sizes = range(max(0, wanted) + sum(rows) + sum(group_sizes))
    scripts = scripts_at(max(0, bisect_right(sizes, wanted - 1, key=lambda size: added(scripts_at(size))) - 1))
    while added(scripts) < wanted:
        due = [
            (has + (number + Fraction(1, 2)) * group) / share
            for number, (share, group, has) in zip(scripts, recipes, strict=True)
        ]
        scripts[due.index(min(due))] += 1
    return scripts
