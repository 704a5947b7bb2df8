"""`report.html`: one page, made from the published files alone.

A figure that `audit` also gives comes from the audit's own function, on the same files. The others use a subsample.
"""

from pathlib import Path
from typing import Any

from tonewright.audit.composition import balance
from tonewright.audit.database import Database, Files, connect
from tonewright.audit.scores import scores_by_emotion
from tonewright.audit.shortcuts import probe_rows, sample_rows
from tonewright.audit.variety import as_table, measure_variety
from tonewright.errors import BadInput
from tonewright.files.atomic import write_atomically
from tonewright.schemas.manifest import Manifest
from tonewright.store.dataset import require_manifest
from tonewright.web.pages import render
from tonewright.web.report import cards, glossary, speech
from tonewright.web.report.changes import edited_rows, other_settings
from tonewright.web.report.emotions import confusions
from tonewright.web.report.examples import choose_examples
from tonewright.web.report.funnel import yield_figures
from tonewright.web.report.labels import label_views
from tonewright.web.report.overlap import overlap_by_pair
from tonewright.web.report.subsample import subsample_views
from tonewright.web.report.takes import CREATE_HEARD

REPORT = "report.html"
MOST_ROWS_COMPARED_QUICKLY = 10_000


def write_report(folder: Path, quick: bool = False) -> Path:
    """With `quick`, the splits of a large dataset are not compared, and the page says so."""
    manifest, listed = require_manifest(folder), Files.listed(folder)
    files = Files.present(folder) if any(folder.glob("data/*.parquet")) else listed
    with connect(listed) as subsample, connect(files) as database, connect(files) as labels:
        subsample_views(subsample, folder, manifest)
        subsample.execute(CREATE_HEARD)
        label_views(labels, files)
        values = _figures(database, labels, subsample, manifest)
        is_compared = not quick or values["dialogues"] <= MOST_ROWS_COMPARED_QUICKLY
        values["overlap"] = overlap_by_pair(database, files, manifest, folder) if is_compared else None
        values["edited"], edited_ids = edited_rows(labels)
        values |= choose_examples(database, subsample, folder, edited_ids)
    unlisted = sorted({*files.data, *files.rejects} - {*listed.data, *listed.rejects})
    values |= {"unlisted": [path.name for path in unlisted], "cards": cards, "glossary": glossary}
    page = render("report", "media-src data:; img-src data:", manifest=manifest, **values)
    try:
        write_atomically(folder / REPORT, page)
    except OSError as error:
        raise BadInput(f"Cannot write {folder / REPORT}: {error.strerror}. Check the folder and its space.") from None
    return folder / REPORT


def _figures(database: Database, labels: Database, subsample: Database, manifest: Manifest) -> dict[str, Any]:
    sizes = dict(labels.sql("SELECT split, count(*) FROM dialogues GROUP BY split ORDER BY split").fetchall())
    ((subsampled,),) = subsample.sql("SELECT count(*) FROM dialogues").fetchall()
    sample = sample_rows(database)
    return yield_figures(labels, subsample) | {
        "dialogues": sum(sizes.values()),
        "sizes": dict.fromkeys(manifest.counts.splits, 0) | sizes,
        "subsampled": subsampled,
        "balance": balance(labels),
        "errors": speech.error_rates(subsample),
        "durations": speech.durations(subsample),
        "lengths": speech.length_effects(subsample, manifest),
        "emotions": confusions(database, subsample),
        "scores": scores_by_emotion(labels),
        "probes": probe_rows(sample),
        "variety": [(entry, as_table(entry)) for entry in measure_variety(sample)],
        "cohorts": other_settings(labels, manifest),
    }
