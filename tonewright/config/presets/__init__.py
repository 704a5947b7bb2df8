"""The commented specs that `init` writes."""

from pathlib import Path

from tonewright.errors import BadInput
from tonewright.schemas.base import suggest

_FOLDER = Path(__file__).parent
STACKS = ("embedded", "production")
PAPERS = ("osum-echat", "emos", "echomind", "emo-reasoning", "lucy")
_DATASETS = {"echat": "osum-echat", "echat-200k": "osum-echat", "emodialogue": "emos"}  # named apart from their papers


def preset_text(name: str) -> str:
    """A paper's preset is its recipes and labels, followed by the generators and splits that all papers share."""
    typed = name.strip().lower().replace("_", "-")
    if (preset := _DATASETS.get(typed, typed)) not in (*STACKS, *PAPERS):
        raise BadInput(f"Unknown preset '{name}'; {suggest(name, [*STACKS, *PAPERS])}")
    files = [preset] if preset in STACKS else [f"papers/{preset}", "papers/generators"]
    return "\n".join((_FOLDER / f"{file}.yaml").read_text(encoding="utf-8") for file in files)
