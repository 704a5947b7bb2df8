"""Carry on the study in progress, or draw the sample of a new one."""

from pathlib import Path

from tonewright.audit.database import Files, connect
from tonewright.errors import BadInput
from tonewright.schemas.base import digest
from tonewright.schemas.dialogue import Dialogue
from tonewright.store.dataset import require_manifest
from tonewright.store.ratings import ratings_folder
from tonewright.store.study import Studies, Study, read_studies, study_clips, write_studies
from tonewright.web.rating.items import BlindSample, items_of
from tonewright.web.report.subsample import subsample_views
from tonewright.web.sample import clips_of, draw


def open_study(folder: Path, size: int | None, default_size: int, is_new: bool) -> BlindSample:
    """The sample to serve. A larger `size` adds rows to the study, and a smaller one serves its first rows.

    A folder under `versions/` stands for the study of that version. Call this with the ratings locked.
    """
    manifest, stored = require_manifest(folder), read_studies(folder)
    is_earlier_version = ratings_folder(folder).parent != folder
    fitting = [each for each in stored.studies if not is_earlier_version or each.version == manifest.version]
    found = fitting[-1] if fitting and not is_new else None
    salt = digest([shard.sha256 for shard in manifest.shards])
    study = found or Study(version=manifest.version, salt=salt, size=0, ids=[])
    size = size or study.size or default_size
    rows = stored.rows
    if size > study.size:
        added = _copy_rows(folder, size, study.ids)
        study, rows = study.model_copy(update={"size": size, "ids": [*study.ids, *added]}), rows | added
        if not any(items_of(rows[row_id]) for row_id in study.ids):
            raise BadInput(f"{folder} has no clips or graded replies to rate.")
        studies = [study if each is found else each for each in stored.studies] if found else [*stored.studies, study]
        write_studies(folder, Studies(studies=studies, rows=rows))
    return BlindSample([rows[row_id] for row_id in study.ids[:size]], study_clips(folder), study.salt, study.version)


def _copy_rows(folder: Path, size: int, present: list[str]) -> dict[str, Dialogue]:
    """Draw the rows that bring a sample up to `size`, and copy their clips into the study."""
    with connect(Files.listed(folder)) as database:
        subsample_views(database, folder, require_manifest(folder))
        drawn = [pair for pair in draw(database, folder, Dialogue, size) if pair[0].id not in present]
    drawn, clips = drawn[: size - len(present)], study_clips(folder)
    for _, _, flac in clips_of(drawn):
        clips.put(flac)
    return {row.id: row for row, _ in drawn}
