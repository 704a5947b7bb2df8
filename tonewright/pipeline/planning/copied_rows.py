"""Rows that a split copies from another Tonewright dataset bring their generators and prompts with them."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from tonewright.schemas.dialogue import Dialogue
from tonewright.sources.rows import SourceRow

if TYPE_CHECKING:
    from tonewright.pipeline.planning.plan import BuildPlan


def copied_rows(sources: dict[str, list[SourceRow]]) -> Iterator[Dialogue]:
    """Each such row, named for the split that it joins."""
    for name, rows in sources.items():
        for row in rows:
            if original := row.original:
                yield original.model_copy(update={"split": name})


def all_templates(plan: "BuildPlan") -> dict[str, str]:
    """The text of the plan's prompts and of the copied rows', by id. Raises BadInput if one id has two texts."""
    texts = {prompt.id: prompt.text for prompt in plan.prompts()}
    for name, split in plan.splits.items():
        for prompt, text in split.source_rows[0].corpus.prompts.items() if split.source_rows else ():
            if texts.setdefault(prompt, text) != text:
                message = f"its rows were written with another text of {prompt}. Give your prompt a new version."
                raise plan.file.error(("splits", name, "source"), message)
    return texts
