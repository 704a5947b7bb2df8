"""The prompt versions that a dataset already uses, which is what a prompt's bare name then means."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from tonewright.files.atomic import write_atomically
from tonewright.prompts.library import BUILT_IN
from tonewright.prompts.template import Prompt
from tonewright.schemas.manifest import Manifest
from tonewright.store.dataset import WORK

_STARTED_WITH = "prompts.json"  # in `.work`


@dataclass(frozen=True)
class PromptPins:
    """Prompt ids such as `graded@2`: those of each split, and those of the dataset as a whole."""

    everywhere: list[str] = field(default_factory=list)
    by_split: dict[str, list[str]] = field(default_factory=dict)
    folder: Path | None = None  # the dataset's own copies, for a version that the user has since deleted

    def resolve(self, reference: str, split: str = "") -> str:
        ids = [*self.by_split.get(split, ()), *self.everywhere]
        return next((one for one in ids if one.partition("@")[0] == reference), reference)


def pinned_prompts(folder: Path, manifest: Manifest | None) -> PromptPins:
    """The published version's prompts, and then the built-in ones that unpublished work was written with."""
    marker = folder / WORK / _STARTED_WITH
    started = json.loads(marker.read_bytes()) if marker.exists() else []
    if manifest is None:
        is_unmarked = not marker.exists() and any((folder / WORK).glob("journal/*"))
        return PromptPins(_first_release() if is_unmarked else started)
    by_split = {
        name: [one for owner in (split, *manifest.recipes_of(name)) for one in _ids(owner.get("prompts"))]
        for name, split in manifest.spec["splits"].items()
    }
    named = [*(one for ids in by_split.values() for one in ids), manifest.spec["prompts"].get("judge")]
    newest_first = sorted(filter(None, named), key=lambda one: -int(one.partition("@")[2]))
    return PromptPins([*newest_first, *started], by_split, folder / "prompts")


def note_prompts(work: Path, prompts: Iterable[Prompt]) -> None:
    """Keep an upgrade from changing the prompts of a build that has not published yet. A user's own may change."""
    ids = sorted({prompt.id for prompt in prompts if prompt.path.parent == BUILT_IN})
    write_atomically(work / _STARTED_WITH, json.dumps(ids).encode())


def _ids(choice: object) -> list[str]:
    return [one for one in choice.values() if "@" in str(one)] if isinstance(choice, dict) else []


def _first_release() -> list[str]:
    """The defaults of Tonewright 0.1.0, which left no note of its prompts beside a journal."""
    return ["graded@2", "voicemail@2", *(path.stem for path in BUILT_IN.glob("*@1.jinja"))]
