"""Keep one copy of each clip: in a shard if any version has it, and otherwise in `.work`.

Every step makes the new copy before it removes the old one, so a crash anywhere leaves a clip held twice at worst.
"""

from collections.abc import Collection
from contextlib import closing
from pathlib import Path

from tonewright.files.atomic import remove_partial_files, sync
from tonewright.schemas.manifest import Manifest
from tonewright.store.clips import ClipStore
from tonewright.store.dataset import WORK, has_journal, shard_files, stored_shards
from tonewright.store.journal import Journal
from tonewright.store.refill import is_journalled, refill_journal
from tonewright.store.shard_cache import ShardCache
from tonewright.store.shard_clips import FOOTERS, ShardClips, clip_hashes, footer_path, keep_footer
from tonewright.store.shards import has_its_hash, read_rows_at


def shrink_work(folder: Path, manifest: Manifest, journal: Journal) -> None:
    """Delete the clips that the current version's shards hold from `.work`, and compress the journal."""
    work, shards = folder / WORK, [folder / shard.path for shard in manifest.files]
    for path in shards:
        keep_footer(path, work)
    ClipStore(work).remove_held_by(shards)
    journal.compress()
    for path in set(work.glob(f"{FOOTERS}/*")) - {footer_path(path, work) for path in stored_shards(folder)}:
        path.unlink()
    ShardCache(work).keep_only(manifest.files)
    remove_partial_files(work)


def keep_work_of(folder: Path, versions: Collection[Path]) -> None:
    """Before these versions are deleted, put the clips and calls that only they hold back in `.work`.

    Without a journal, the user has deleted `.work` to be rid of such work.
    """
    if not has_journal(folder):
        return
    work, staying = folder / WORK, list(stored_shards(folder, without=versions))
    kept = {_identity(path) for path in staying}
    files = {_identity(path): path for version in versions for path in shard_files(version)}
    leaving = [path for identity, path in files.items() if identity not in kept]
    source, elsewhere, clips = ShardClips(leaving, work), ShardClips(staying, work), ClipStore(work)
    for sha256 in (sha256 for path in leaving for hashes in clip_hashes(path, work) for sha256 in hashes):
        if not elsewhere.get(sha256) and (flac := source.get(sha256)):
            clips.put(flac)
    for path in [*work.glob("clips/??"), *work.glob("clips")] if leaving else ():
        sync(path)
    with closing(Journal(work)) as journal:
        unread = (path for path in leaving if not is_journalled(journal, path) and has_its_hash(path))
        for row in (row for path in unread for row in read_rows_at(path)):
            refill_journal(journal, row)
        journal.flush()


def _identity(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_dev, status.st_ino
