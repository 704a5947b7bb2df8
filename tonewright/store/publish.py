"""Make a new version current. Renaming the manifest into place is the commit.

Before it, files are only added; after it, the card is rewritten and unlisted shards leave `data/` and `rejects/`.
Both halves can be repeated, so the next build finishes whatever a crash left.
"""

import hashlib
import logging
import os
import shutil
from contextlib import suppress
from pathlib import Path

from tonewright.files.atomic import PARTIAL_SUFFIX, link_or_copy, remove_partial_files, sync, write_atomically
from tonewright.schemas.manifest import Manifest
from tonewright.store.card.edits import updated_card
from tonewright.store.dataset import (
    CARD,
    CURRENT_LINKS,
    MANIFEST,
    MANIFEST_COPY,
    UNLISTED,
    archived_versions,
    read_manifest,
    shard_files,
)
from tonewright.store.shards import has_its_hash
from tonewright.store.versions import highest_version, record_highest_version

log = logging.getLogger(__name__)


def publish(folder: Path, manifest: Manifest, staged: Path, prompts: dict[str, str]) -> Manifest:
    """Publish `manifest`, whose new shards lie under `staged`, and return it with its version number.

    The number is assigned here, above every earlier one. An unchanged dataset gets no new version.
    """
    return replace_version(folder, read_manifest(folder), manifest, staged, prompts)


def replace_version(
    folder: Path, current: Manifest | None, manifest: Manifest, staged: Path, prompts: dict[str, str]
) -> Manifest:
    """Archive `current`, if there is one, and put `manifest` in its place. The shards under `staged` are used up."""
    if current and _content(current) == _content(manifest):
        manifest = current
    else:
        if current:
            _write_card(folder, folder, current)  # an unstamped card is understood only beside its own manifest
            _archive(folder, current)
        manifest = manifest.model_copy(update={"version": highest_version(folder, current) + 1})
    for shard in manifest.files:
        if (staged / shard.path).exists():
            link_or_copy(staged / shard.path, folder / shard.path)  # `.work` may be on another disk
            sync((folder / shard.path).parent)
            (staged / shard.path).unlink()
    templates = {folder / "prompts" / f"{name}.jinja": text.encode() for name, text in prompts.items()}
    for path, text in templates.items():
        if not path.exists():
            write_atomically(path, text)

    if manifest is not current:
        write_atomically(folder / MANIFEST, manifest.model_dump_json(indent=2).encode())
        sync(folder)

    _write_if_changed(folder / MANIFEST_COPY, (folder / MANIFEST).read_bytes())
    record_highest_version(folder, manifest)
    for path, text in templates.items():
        if path.read_bytes() != text:
            keep_copy(path)
            write_atomically(path, text)
    _write_card(folder, folder, manifest)
    _link_current(folder, manifest)
    _clear_unlisted(folder, manifest)
    return manifest


def keep_copy(path: Path) -> None:
    """Keep a file that is about to be replaced, and that a person may have edited, under another name."""
    content = path.read_bytes()
    copy = path.with_name(f"{path.name}.{hashlib.sha256(content).hexdigest()[:8]}.bak")
    write_atomically(copy, content)
    log.warning("%s is not as it was published, and is replaced. What it held is in %s.", path, copy.name)


def _content(manifest: Manifest) -> dict[str, object]:
    return manifest.model_dump(exclude={"version", "created", "code_version"})


def _archive(folder: Path, manifest: Manifest) -> None:
    """Keep the outgoing version as a dataset of its own, under `versions/`. Hard links make that free."""
    target = folder / "versions" / str(manifest.version)
    if (target / MANIFEST).exists() and (target / MANIFEST).read_bytes() == (folder / MANIFEST).read_bytes():
        return
    if is_taken := target.exists():  # Tonewright 0.1.0 could give one number to two versions
        manifest = manifest.model_copy(update={"version": highest_version(folder, manifest) + 1})
        target = target.with_name(str(manifest.version))
    partial = target.with_name(f".{target.name}{PARTIAL_SUFFIX}")
    shutil.rmtree(partial, ignore_errors=True)
    for name in [*(shard.path for shard in manifest.files), *(f"prompts/{name}.jinja" for name in manifest.prompts)]:
        with suppress(FileNotFoundError):  # the new version is mending this very loss
            link_or_copy(folder / name, partial / name)
    stored = manifest.model_dump_json(indent=2).encode() if is_taken else (folder / MANIFEST).read_bytes()
    write_atomically(partial / MANIFEST, stored)
    _write_card(folder, partial, manifest)
    partial.rename(target)


def _write_card(source: Path, target: Path, manifest: Manifest) -> None:
    """Write the card of `manifest` in `target`, with the user's edits to the card in `source`."""
    card = (source / CARD).read_text("utf-8-sig", "surrogateescape") if (source / CARD).exists() else ""
    _write_if_changed(target / CARD, updated_card(card, manifest).encode(errors="surrogateescape"))


def _write_if_changed(path: Path, content: bytes) -> None:
    if not path.exists() or path.read_bytes() != content:
        write_atomically(path, content)


def _link_current(folder: Path, manifest: Manifest) -> None:
    """Give each shard a second name, which takes no space. It is the only copy of its audio, should it be deleted."""
    for shard in manifest.files:
        path, link = folder / shard.path, folder / CURRENT_LINKS / shard.path
        if path.exists() and not (link.exists() and link.samefile(path)):
            link.parent.mkdir(parents=True, exist_ok=True)
            link.unlink(missing_ok=True)
            with suppress(OSError):  # some file systems have no hard links
                os.link(path, link)


def _clear_unlisted(folder: Path, manifest: Manifest) -> None:
    """Delete the unlisted shards that an earlier version holds. Move the others, which may be the only copy."""
    for home in (folder / CURRENT_LINKS, folder):
        for path in set(shard_files(home)) - {home / shard.path for shard in manifest.files}:
            name, kept = path.relative_to(home), folder / UNLISTED / path.relative_to(home)
            copies = (version / name for version in archived_versions(folder).values())
            is_held = any(copy.exists() and (copy.samefile(path) or has_its_hash(copy)) for copy in copies)
            if not is_held and not (kept.exists() and kept.samefile(path)):
                link_or_copy(path, kept)
                log.warning("No version lists %s, so it was moved to %s.", name, kept.parent)
            path.unlink()
    for subfolder in (".", "prompts", "data", "rejects"):
        remove_partial_files(folder / subfolder)
