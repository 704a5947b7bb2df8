"""Make an earlier version the newest, and bring back a lost manifest."""

import shutil
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from tonewright.errors import BadInput, CheckFailed
from tonewright.files.atomic import link_or_copy, write_atomically
from tonewright.schemas.manifest import Manifest
from tonewright.store.dataset import (
    MANIFEST,
    MANIFEST_COPY,
    WORK,
    LostManifest,
    archived_versions,
    locked,
    manifest_copy,
    require_manifest,
)
from tonewright.store.publish import keep_copy, replace_version
from tonewright.store.shard_clips import keep_footer
from tonewright.store.shards import file_sha256, is_intact
from tonewright.store.versions import mend, reserve_lost_number


def restore_version(folder: Path, number: int) -> dict[str, Any]:
    """Publish version `number` again under a new number. The version that it replaces is kept, like any other."""
    _current(folder)  # so that no lock is made in a folder that is no dataset
    with locked(folder):
        current, is_lost = _current(folder)
        locations = archived_versions(folder) | ({current.version: folder} if current else {})
        if number not in locations:
            known = ", ".join(map(str, sorted(locations))) or "none"
            raise BadInput(f"{folder} has no version {number}; it has {known}.")
        source = locations[number]
        if source != folder:
            manifest = _intact_manifest(source)
        if is_lost and (folder / MANIFEST).exists():
            keep_copy(folder / MANIFEST)
        if current is None:
            reserve_lost_number(folder)
        elif is_lost:
            write_atomically(folder / MANIFEST, (folder / MANIFEST_COPY).read_bytes())
        published = require_manifest(folder) if source == folder else _publish_again(folder, current, source, manifest)
    return {"restored": number, "version": published.version, "splits": published.counts.splits}


def _current(folder: Path) -> tuple[Manifest | None, bool]:
    """The current manifest, from its copy if need be, and whether `manifest.json` is lost or damaged."""
    try:
        return require_manifest(folder), False
    except LostManifest:
        if (copy := manifest_copy(folder)) is None and not archived_versions(folder):
            raise
        return copy, True


def _intact_manifest(source: Path) -> Manifest:
    remedy = "so that version cannot be restored. Nothing was changed. Choose another, or put the file back."
    try:
        manifest = require_manifest(source)
    except LostManifest:
        raise CheckFailed(f"{source / MANIFEST} is missing or damaged, {remedy}") from None
    damaged = [source / shard.path for shard in manifest.files if not is_intact(source, shard)]
    prompts = {source / "prompts" / f"{name}.jinja": sha256 for name, sha256 in manifest.prompts.items()}
    damaged += [path for path, sha256 in prompts.items() if not path.is_file() or file_sha256(path) != sha256]
    if damaged:
        raise CheckFailed(f"{damaged[0]} is missing or damaged, {remedy}")
    return manifest


def _publish_again(folder: Path, current: Manifest | None, source: Path, manifest: Manifest) -> Manifest:
    staged = folder / WORK / "staged"
    prompts = {name: (source / "prompts" / f"{name}.jinja").read_bytes().decode() for name in manifest.prompts}
    manifest = manifest.model_copy(update={"created": datetime.now(UTC).isoformat(timespec="seconds")})
    for shard in current.files if current else ():  # or the damage would be archived
        mend(folder, shard)
    try:
        for shard in manifest.files:
            keep_footer(source / shard.path, folder / WORK)
            if not is_intact(folder, shard):
                link_or_copy(source / shard.path, staged / shard.path)
        return replace_version(folder, current, manifest, staged, prompts)
    finally:
        shutil.rmtree(staged, ignore_errors=True)
