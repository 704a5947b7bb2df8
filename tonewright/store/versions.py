"""Number, list, compare and prune a dataset's versions. Earlier ones are whole datasets under `versions/N`."""

import re
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tonewright.errors import BadInput, CheckFailed
from tonewright.files.atomic import PARTIAL_SUFFIX
from tonewright.schemas.manifest import Manifest, Shard
from tonewright.store.cleanup import keep_work_of
from tonewright.store.dataset import archived_versions, exclusive, require_manifest
from tonewright.store.shards import is_intact, read_rows

_IDS_SHOWN = 20
_HIGHEST = ".highest-"  # an empty file under versions/, whose name ends in the highest number given out


def highest_version(folder: Path, current: Manifest | None) -> int:
    """The highest number that any version has had, even one that was since pruned or overwritten. 0 if none."""
    names = [path.name.removeprefix(_HIGHEST) for path in folder.glob("versions/*")]
    return max([current.version if current else 0, *(int(name) for name in names if name.isdecimal())])


def record_highest_version(folder: Path, current: Manifest) -> None:
    """Keep the highest number apart from the manifests, which a user may delete or replace with an earlier one."""
    if highest_version(folder, None):
        (marker := folder / "versions" / f"{_HIGHEST}{highest_version(folder, current)}").touch()
        for path in set(folder.glob(f"versions/{_HIGHEST}*")) - {marker}:
            path.unlink()


def reserve_lost_number(folder: Path) -> None:
    """Record the number of a current version whose manifest is lost: it was above those of the earlier versions."""
    (folder / "versions" / f"{_HIGHEST}{max(archived_versions(folder)) + 1}").touch()


def list_versions(folder: Path) -> list[dict[str, Any]]:
    """Each version's number, date and split sizes, oldest first."""
    found = []
    for number, path in _locations(folder).items():
        manifest = require_manifest(path)
        found.append(
            {
                "version": number,
                "created": manifest.created,
                "current": path == folder,
                "splits": manifest.counts.splits,
            }
        )
    return found


def diff_versions(folder: Path, old: int, new: int) -> dict[str, Any]:
    """The rows added, removed and changed in each split between two versions, and the spec keys that differ."""
    locations = _locations(folder)
    for number in (old, new):
        if number not in locations:
            raise BadInput(f"{folder} has no version {number}; it has {', '.join(map(str, locations))}.")
    before, after = require_manifest(locations[old]), require_manifest(locations[new])
    unchanged = {shard.sha256 for shard in before.shards} & {shard.sha256 for shard in after.shards}
    was, now = (_rows_by_slot(locations[number], unchanged) for number in (old, new))
    splits = {}
    for split in before.counts.splits | after.counts.splits:
        slots = sorted(place for place in was | now if place[0] == split)
        changes = {
            "added": [now[place][0] for place in slots if place not in was],
            "removed": [was[place][0] for place in slots if place not in now],
            "changed": [now[place][0] for place in slots if place in was and place in now and was[place] != now[place]],
        }
        counts = {name: len(ids) for name, ids in changes.items()}
        kept = after.counts.splits.get(split, 0) - counts["added"] - counts["changed"]
        splits[split] = counts | {"kept": kept, "examples": {name: ids[:_IDS_SHOWN] for name, ids in changes.items()}}
    return {"from": old, "to": new, "splits": splits, "spec": list(_spec_changes(before.spec, after.spec))}


def prune_versions(folder: Path, keep: int) -> dict[str, list[int]]:
    """Keep the current version, whatever its number, and the newest others up to `keep` in all. Delete the rest."""
    require_manifest(folder)
    with exclusive(folder):
        locations = _locations(folder)
        others = [number for number, path in locations.items() if path != folder]
        removed = others[: max(0, len(locations) - max(1, keep))]
        record_highest_version(folder, require_manifest(folder))
        keep_work_of(folder, [locations[number] for number in removed])
        for number in removed:
            # Renamed first, so that a crash leaves no half of a version.
            locations[number].rename(locations[number].with_name(f".pruned-{number}{PARTIAL_SUFFIX}"))
        for path in folder.glob(f"versions/.*{PARTIAL_SUFFIX}"):
            if re.fullmatch(r"\.(pruned-)?\d+", path.stem):
                shutil.rmtree(path)
    return {"removed": removed, "kept": [number for number in locations if number not in removed]}


def home_of(folder: Path, shard: Shard) -> Path | None:
    """The dataset's folder if the shard is intact there, or else a folder under `versions/` in which it is."""
    return next((home for home in (folder, *folder.glob("versions/*")) if is_intact(home, shard)), None)


def mend(folder: Path, shard: Shard) -> Path | None:
    """Put an intact copy in place of a shard that is missing or damaged. Gives `folder`, or None without one."""
    if (home := home_of(folder, shard)) and home != folder:
        (folder / shard.path).parent.mkdir(exist_ok=True)
        shutil.copyfile(home / shard.path, folder / shard.path)
    return folder if home else None


def _locations(folder: Path) -> dict[int, Path]:
    return dict(sorted((archived_versions(folder) | {require_manifest(folder).version: folder}).items()))


def _rows_by_slot(folder: Path, skipped: set[str]) -> dict[tuple[str, int], tuple[str, int]]:
    rows: dict[tuple[str, int], tuple[str, int]] = {}
    for shard in require_manifest(folder).shards:
        if shard.sha256 not in skipped:
            if not is_intact(folder, shard):
                raise CheckFailed(f"{folder / shard.path} is missing or damaged, so its rows cannot be compared.")
            rows |= {(row.split, row.slot): (row.id, hash(row.model_dump_json())) for row in read_rows(folder, shard)}
    return rows


def _spec_changes(old: Any, new: Any, key: str = "") -> Iterator[dict[str, Any]]:
    if isinstance(old, dict) and isinstance(new, dict):
        for name in old | new:
            yield from _spec_changes(old.get(name), new.get(name), f"{key}.{name}" if key else name)
    elif old != new:
        yield {"key": key, "from": old, "to": new}
