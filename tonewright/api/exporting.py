"""Export a dataset in a trainer's format, or publish it on the Hugging Face Hub."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any


def export(
    dataset: str | Path,
    format: str,
    out: str | Path,
    *,
    split: str | Sequence[str] | None = None,
    where: str | None = None,
    speech_tokenizer: str | Path | None = None,
    progress: bool = False,
) -> dict[str, Any]:
    """Write a dataset into a new or empty folder. What the format cannot take is counted, with the reason.

    `where` is one SQL condition on `dialogues`, and `speech_tokenizer` a CosyVoice tokeniser's ONNX file.
    """
    from tonewright.export.run import export_dataset

    splits = [split] if isinstance(split, str) else list(split or ())
    tokenizer = None if speech_tokenizer is None else Path(speech_tokenizer)
    return export_dataset(Path(dataset), format, Path(out), splits, where, tokenizer, progress)


def push(dataset: str | Path, repo: str, *, public: bool = False) -> dict[str, Any]:
    """Upload a dataset's current version to a repository on the Hugging Face Hub, which is private unless `public`."""
    from tonewright.export.hub.push import push_dataset

    return push_dataset(Path(dataset), repo, public)
