"""Make a new version current. Renaming the manifest into place is the commit.

Before it, files are only added; after it, the card is rewritten and unlisted shards are deleted. Both halves
can be repeated, so the next build finishes whatever a crash left.
"""

import os
import re
import shutil
from pathlib import Path

from tonewright.files.atomic import PARTIAL_SUFFIX, sync, write_atomically
from tonewright.schemas.manifest import Manifest
from tonewright.store.card import dataset_card
from tonewright.store.dataset import MANIFEST, read_manifest
from tonewright.store.versions import highest_version, record_highest_version

_SHARD_NAME = re.compile(r"[a-z0-9_]+-\d+-[0-9a-f]{16}\.parquet")


def publish(folder: Path, manifest: Manifest, staged: Path, prompts: dict[str, str]) -> Manifest:
    """Publish `manifest`, whose new shards lie under `staged`, and return it with its version number.

    The number is assigned here, above every earlier one. An unchanged dataset gets no new version.
    """
    current = read_manifest(folder)
    if current and _content(current) == _content(manifest):
        manifest = current
    else:
        if current:
            _archive(folder, current)
        manifest = manifest.model_copy(update={"version": highest_version(folder) + 1})
    for shard in manifest.files:
        if (staged / shard.path).exists():
            target = folder / shard.path
            target.parent.mkdir(exist_ok=True)
            (staged / shard.path).replace(target)
            sync(target.parent)
    templates = {folder / "prompts" / f"{name}.jinja": text for name, text in prompts.items()}
    for path, text in templates.items():
        if not path.exists():
            _write_if_changed(path, text)

    if manifest is not current:
        write_atomically(folder / MANIFEST, manifest.model_dump_json(indent=2).encode())
        sync(folder)

    record_highest_version(folder)
    for path, text in templates.items():
        _write_if_changed(path, text)
    _write_if_changed(folder / "README.md", dataset_card(manifest))
    _remove_stale(folder, manifest)
    return manifest


def _content(manifest: Manifest) -> dict[str, object]:
    return manifest.model_dump(exclude={"version", "created", "code_version"})


def _archive(folder: Path, manifest: Manifest) -> None:
    """Keep the outgoing version as a dataset of its own, under `versions/`. Hard links make that free."""
    target = folder / "versions" / str(manifest.version)
    if (target / MANIFEST).exists() and (target / MANIFEST).read_bytes() == (folder / MANIFEST).read_bytes():
        return
    if is_taken := target.exists():  # Tonewright 0.1.0 could give one number to two versions
        manifest = manifest.model_copy(update={"version": highest_version(folder) + 1})
        target = target.with_name(str(manifest.version))
    partial = target.with_name(f".{target.name}{PARTIAL_SUFFIX}")
    shutil.rmtree(partial, ignore_errors=True)
    shards = [shard.path for shard in manifest.files]
    for name in [MANIFEST, *shards, *(f"prompts/{name}.jinja" for name in manifest.prompts)]:
        (partial / name).parent.mkdir(parents=True, exist_ok=True)
        try:
            os.link(folder / name, partial / name)
        except FileNotFoundError:
            continue  # the new version is mending this very loss
        except OSError:
            shutil.copyfile(folder / name, partial / name)  # a file system without hard links
    if is_taken:
        write_atomically(partial / MANIFEST, manifest.model_dump_json(indent=2).encode())
    write_atomically(partial / "README.md", dataset_card(manifest).encode())
    partial.rename(target)


def _write_if_changed(path: Path, text: str) -> None:
    if not path.exists() or path.read_bytes() != text.encode():
        write_atomically(path, text.encode())


def _remove_stale(folder: Path, manifest: Manifest) -> None:
    listed = {folder / shard.path for shard in manifest.files}
    for path in [*folder.glob("data/*"), *folder.glob("rejects/*")]:
        if path not in listed and _SHARD_NAME.fullmatch(path.name):
            path.unlink()
    for path in [*folder.glob(f".*{PARTIAL_SUFFIX}"), *folder.glob(f"prompts/.*{PARTIAL_SUFFIX}")]:
        path.unlink()
