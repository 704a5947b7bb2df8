"""Download from the Hugging Face Hub. Its client owns the cache, which other programs share, so we only read it."""

import io
import logging
import shlex
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import huggingface_hub as client  # it imports each of its names on first use
from huggingface_hub import errors
from tqdm import tqdm

from tonewright.backends.activity import announce
from tonewright.backends.hub.checksums import matches_git_id
from tonewright.errors import BackendDown

log = logging.getLogger(__name__)


def resolve(repo: str, revision: str, ask_hub: bool) -> str | None:
    """The commit that a branch or tag names in the cache or, failing that and if allowed, on the hub."""
    with suppress(errors.RevisionResolutionError):
        return client.HfApi().resolve_revision(repo, revision=revision, local_files_only=True).resolved
    return client.HfApi().resolve_revision(repo, revision=revision).resolved if ask_hub else None


def is_outdated(repo: str | None, commits: Mapping[str, str]) -> bool:
    """Whether a stored result came from a branch or tag that now names another commit in the cache."""
    return any(resolve(str(repo), ref, ask_hub=False) not in (None, commit) for ref, commit in commits.items())


def download(repo: str, commit: str, patterns: list[str]) -> Path:
    """Return the folder of the files that match `patterns`, checked. Cached files need no network."""
    with announce(f"Downloading {repo}") as activity:

        class Bar(tqdm):  # type: ignore[misc]
            """Hands the byte count to our progress display. The client's own bars would garble it."""

            def __init__(self, *args: Any, **options: Any) -> None:
                super().__init__(*args, **options | {"file": io.StringIO()})

            def display(self, *_: Any, **__: Any) -> None:
                activity.megabytes = max(activity.megabytes, int(self.n / 1e6))

        folder = Path(client.snapshot_download(repo, revision=commit, allow_patterns=patterns, tqdm_class=Bar))
    with announce(f"Checking the files of {repo}"):
        damaged = _damaged(repo, commit, folder, {file for pattern in patterns for file in folder.glob(pattern)})
    if damaged:
        command = shlex.join(["hf", "download", repo, *damaged, "--revision", commit, "--force-download"])
        raise BackendDown(
            f"{folder / damaged[0]} is damaged: it does not match its checksum. Run `{command}`. "
            "If that does not help, check the disk and any proxy or mirror."
        )
    return folder


def _damaged(repo: str, commit: str, folder: Path, files: set[Path]) -> list[str]:
    try:
        listed = [entry for entry in client.get_cached_repo_tree(repo, revision=commit) if folder / entry.path in files]
    except errors.CachedRepoTreeNotFoundError:
        log.warning("The cached files of %s cannot be checked until the hub can be reached.", repo)
        return []
    # The client's own check needs the network and reads every cached file, so it only gets the last word.
    if suspects := [entry.path for entry in listed if not matches_git_id(folder / entry.path, entry.blob_id)]:
        with suppress(Exception):  # the hub is out of reach
            mismatches = client.HfApi().verify_repo_checksums(repo, revision=commit).mismatches
            return [mismatch["path"] for mismatch in mismatches if mismatch["path"] in suspects]
    return suspects
