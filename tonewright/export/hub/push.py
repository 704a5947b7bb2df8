"""`tonewright push`: make a Hub repository hold a dataset's current version, in one commit."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import httpx2
from huggingface_hub import CommitOperationAdd, CommitOperationDelete, HfApi, errors
from huggingface_hub.utils import validate_repo_id  # type: ignore[attr-defined]

from tonewright.errors import BadInput, StoppedShort
from tonewright.export.hub.contents import CROISSANT, descriptions, prompt_files
from tonewright.export.rows import check_shard
from tonewright.schemas.base import digest
from tonewright.schemas.manifest import Manifest
from tonewright.store.card.licences import declared_licence, non_commercial
from tonewright.store.dataset import CARD, MANIFEST, SHARD_NAME, require_manifest

_DATASET = "dataset"
_PUSHED = re.compile(rf"(data|rejects)/{SHARD_NAME.pattern}|prompts/[a-z0-9_-]+@\d+\.jinja")
_DATA = re.compile(r"data/.*|.*\.(parquet|arrow|jsonl?|[ct]sv|wav|flac|mp3|ogg|opus|tar|zip|gz)", re.IGNORECASE)
_FIRST_COMMIT = "initial commit"  # which the Hub makes


def push_dataset(dataset: Path, repo: str, public: bool) -> dict[str, Any]:
    """Upload the shards that the repository lacks, and then commit the version and remove what it no longer has."""
    try:
        validate_repo_id(repo)
    except errors.HFValidationError as error:
        raise BadInput(f"'{repo}' is not a repository's name, such as my-lab/my-dataset. {error}") from None
    manifest = require_manifest(dataset)
    for shard in manifest.shards:
        check_shard(dataset, shard)
    files = prompt_files(dataset, manifest)
    hub = HfApi()
    rows = f"(rows {digest([shard.sha256 for shard in manifest.shards])[:12]})"
    with _explained(repo):
        made = hub.create_repo(repo, repo_type=_DATASET, private=not public, exist_ok=True)
        repo = repo if "/" in repo else made.repo_id
        info = hub.repo_info(repo, repo_type=_DATASET)
        there = set(hub.list_repo_files(repo, repo_type=_DATASET, revision=info.sha))
        _check_repository(repo, there, is_private=bool(info.private), public=public)
        if opens := public and bool(info.private):
            _check_history(hub, repo, rows)
        url = f"{hub.endpoint}/datasets/{repo}"
        files |= descriptions(dataset, manifest, url)
        # A shard's name holds its hash, so one that is there is the same.
        shards = [CommitOperationAdd(one.path, dataset / one.path) for one in manifest.shards if one.path not in there]
        for addition in shards:  # one at a time, so that the Hub keeps each for the next try
            hub.preupload_lfs_files(repo, [addition], repo_type=_DATASET, free_memory=False)
        wanted = {*files, *(shard.path for shard in manifest.shards)}
        stale = sorted(name for name in there - wanted if _PUSHED.fullmatch(name))
        operations = [*shards, *(CommitOperationAdd(name, content) for name, content in files.items())]
        commit = hub.create_commit(
            repo,
            [*operations, *map(CommitOperationDelete, stale)],
            commit_message=f"Publish version {manifest.version} {rows}",
            repo_type=_DATASET,
            parent_commit=info.sha,
        )
        if opens:
            hub.update_repo_settings(repo, repo_type=_DATASET, private=False)
    return {
        "repo": repo,
        "url": url,
        "private": not public,
        "version": manifest.version,
        "commit": commit.oid,
        "files": sorted(wanted),
        "removed": stale,
        "warnings": list(_warnings(manifest, files[CARD].decode(), stale)),
    }


def _check_repository(repo: str, there: set[str], is_private: bool, public: bool) -> None:
    if not (is_private or public):
        raise BadInput(f"{repo} exists and is public, so nothing was pushed. Add --public, or choose another name.")
    # Other datasets have a manifest.json too, and a push would replace it and their card.
    is_ours = MANIFEST in there and (CROISSANT in there or any(map(_PUSHED.fullmatch, there)))
    if not is_ours and (other := sorted(filter(_DATA.fullmatch, there))):
        raise BadInput(f"{repo} holds another dataset ({other[0]}), so nothing was pushed. Choose another name.")


def _check_history(hub: HfApi, repo: str, rows: str) -> None:
    """Opening a private repository opens every commit of it, with any rows that were dropped since."""
    for commit in hub.list_repo_commits(repo, repo_type=_DATASET):
        if commit.title != _FIRST_COMMIT and not commit.title.endswith(rows):
            raise BadInput(
                f"{repo} is private, and making it public would also show its earlier commits, such as "
                f"'{commit.title}'. Nothing was pushed. Push to a new repository, or change this one's visibility "
                "in its settings on the Hub."
            )


def _warnings(manifest: Manifest, card: str, stale: list[str]) -> Iterator[str]:
    if not declared_licence(card):
        yield "The dataset states no licence. Set `license` in the spec, build again and push again."
    if restricted := non_commercial(manifest):
        yield f"These ingredients forbid commercial use, as the card says: {'; '.join(restricted)}."
    if any(name.endswith(".parquet") for name in stale):
        yield "The shards that were removed stay in the repository's Git history until you squash it on the Hub."


@contextmanager
def _explained(repo: str) -> Iterator[None]:
    """Turn the Hub client's errors into ours."""
    again = "Push again, and the shards that were uploaded are not sent twice."
    try:
        yield
    except errors.HfHubHTTPError as error:
        status, cause = error.response.status_code, error.server_message or error.response.reason_phrase
        if status in (401, 403):
            raise BadInput(
                f"The Hub refused access to {repo}: {cause}. Run `hf auth login`, or set HF_TOKEN, "
                "with a token that may write there."
            ) from error
        raise StoppedShort(f"The Hub answered {status} for {repo}: {cause}. {again}") from error
    except (httpx2.HTTPError, OSError, RuntimeError) as error:
        raise StoppedShort(f"The upload to {repo} stopped: {str(error).rstrip('.')}. {again}") from error
    except ValueError as error:
        raise BadInput(f"The Hub did not accept the dataset for {repo}: {error}") from error
