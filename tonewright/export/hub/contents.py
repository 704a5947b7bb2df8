"""The files that `push` uploads. Each is named by the manifest or made here, so nothing else in the folder can go."""

import json
import re
from collections import Counter
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import Any

from tonewright.errors import CheckFailed
from tonewright.export.hub.croissant import croissant
from tonewright.prompts.template import Prompt
from tonewright.schemas.engine import Engine
from tonewright.schemas.manifest import Manifest
from tonewright.store.card.edits import updated_card
from tonewright.store.dataset import CARD, MANIFEST
from tonewright.store.ratings import folded_name, ratings_folder

CROISSANT = "croissant.json"
_NO_ENDPOINT = "https://endpoint.invalid/v1"  # null would mean the provider's default
_TEXTS = ("topics", "personas", "pronunciations", "tools")  # settings that are content, where a slash is no path
_NO_NAME = r"rater|[0-9]*|[a-z]"  # the words of a name such as rater-1 or maria-l that name nobody
_FOLDERS = re.compile(r"(?<![^\s=\"'])(?:[A-Za-z]:[\\/]|~?/)(?:[^\s\\/]+[\\/])+")


def prompt_files(dataset: Path, manifest: Manifest) -> dict[str, bytes]:
    """The prompt templates that the manifest lists, by their paths, checked against their hashes."""
    files = {}
    for name, sha256 in manifest.prompts.items():
        path = dataset / "prompts" / f"{name}.jinja"
        if not (path.is_file() and Prompt(path).sha256 == sha256):
            raise CheckFailed(f"{path} is missing or changed, so nothing was pushed. Restore it, or build again.")
        files[f"prompts/{path.name}"] = path.read_bytes()
    return files


def descriptions(dataset: Path, manifest: Manifest, url: str) -> dict[str, bytes]:
    """The manifest, the card and the Croissant file for a repository at `url`."""
    public = public_manifest(manifest, [path.stem for path in ratings_folder(dataset).glob("*.[cC][sS][vV]")])
    edited = (dataset / CARD).read_text("utf-8-sig", "replace") if (dataset / CARD).exists() else ""
    # Twice, since the user's edits to an old card can be told only beside the manifest that it was made from.
    card = updated_card(updated_card(edited, manifest), public)
    described = json.dumps(croissant(public, card, url), indent=2, ensure_ascii=False) + "\n"
    return {MANIFEST: public.model_dump_json(indent=2).encode(), CARD: card.encode(), CROISSANT: described.encode()}


def public_manifest(manifest: Manifest, raters: list[str]) -> Manifest:
    """The manifest without rejects, local folders, server addresses or raters' names.

    Rejects stay behind because they hold what a check or a person removed, perhaps for its privacy or its licence.
    """
    stored = manifest.model_copy(update={"rejects": []}).model_dump(mode="json")
    stored |= {key: _without_places(stored[key], key) for key in ("spec", "cohorts", "credits")}
    stored["spec"]["engine"] = Engine().model_dump(mode="json")
    reasons = Counter[str]()
    for reason, count in manifest.counts.rejected.items():  # the reason for a drop is free text
        reasons[_without_names(_FOLDERS.sub("", reason), raters)] += count
    stored["counts"]["rejected"] = dict(reasons)
    return Manifest.model_validate(stored)


def _without_names(text: str, raters: list[str]) -> str:
    """The text with a mask for each rater's name, or for one word of it, such as a first name."""
    names = [folded_name(name) for name in raters]
    words = [word for name in names for word in re.split(r"[-_.\s]+", name) if not re.fullmatch(_NO_NAME, word)]
    masked = folded = folded_name(text)
    for name in sorted({*names, *words}, key=lambda name: (-len(name), name)):
        spelled = r"[\W_]*".join(map(re.escape, re.findall(r"[^\W_]+", name) or [name]))
        masked = re.sub(rf"(?<![a-z0-9]){spelled}(?![a-z0-9])", "[rater]", masked)
    return text if masked == folded else masked


def _without_places(value: Any, key: str) -> Any:
    """A setting with each absolute path cut to its last part, and no endpoint's address."""
    name = key.rpartition(".")[2]  # a cohort's keys are dotted paths
    if isinstance(value, dict):
        return {inner: _without_places(item, inner) for inner, item in value.items()}
    if isinstance(value, list):
        return value if name in _TEXTS else [_without_places(item, key) for item in value]
    if not isinstance(value, str):
        return value
    if name == "base_url":
        return _NO_ENDPOINT
    for path in (PurePosixPath(value), PureWindowsPath(value)):
        if path.is_absolute():
            return path.name
    return _FOLDERS.sub("", value)
