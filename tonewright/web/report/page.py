"""`report.html`: one page, made from the published files alone."""

from pathlib import Path
from typing import Any

from tonewright.audit.composition import balance
from tonewright.audit.database import Database, Files, connect
from tonewright.audit.shortcuts import run_probes, sample_rows
from tonewright.audit.variety import as_table, measure_variety
from tonewright.errors import BadInput
from tonewright.files.atomic import write_atomically
from tonewright.schemas.dialogue import Dialogue, Reject
from tonewright.schemas.manifest import Manifest
from tonewright.store.dataset import require_manifest
from tonewright.web.pages import render
from tonewright.web.report import cards, speech
from tonewright.web.report.emotions import confusions
from tonewright.web.report.funnel import funnel, group_sizes, yields
from tonewright.web.report.overlap import overlap_matrix
from tonewright.web.report.players import BUDGET_SECONDS, players_for, within_budget
from tonewright.web.report.subsample import subsample_views
from tonewright.web.report.takes import CREATE_HEARD
from tonewright.web.sample import draw

REPORT = "report.html"
_DIALOGUES_SHOWN, _REJECTS_SHOWN = 36, 12


def write_report(folder: Path) -> Path:
    manifest = require_manifest(folder)
    with connect(Files.listed(folder)) as database:
        subsample_views(database, folder, manifest)
        values = _figures(database, manifest, folder) | _sample(database, folder)
    page = render("report", "media-src data:; img-src data:", manifest=manifest, **values)
    try:
        write_atomically(folder / REPORT, page)
    except OSError as error:
        raise BadInput(f"Cannot write {folder / REPORT}: {error.strerror}. Check the folder and its space.") from None
    return folder / REPORT


def _figures(database: Database, manifest: Manifest, folder: Path) -> dict[str, Any]:
    database.execute(CREATE_HEARD)
    ((subsampled,),) = database.sql("SELECT count(*) FROM dialogues").fetchall()
    rows_a_script = group_sizes(database, manifest)
    return {
        "subsampled": subsampled,
        "funnel": funnel(database, manifest, rows_a_script),
        "yields": yields(database, rows_a_script),
        "balance": balance(database),
        "errors": speech.error_rates(database),
        "durations": speech.durations(database),
        "lengths": speech.length_effects(database, manifest),
        "emotions": confusions(database),
        "overlap": overlap_matrix(database, manifest, folder),
        "probes": run_probes(database),
        "variety": [(entry, as_table(entry)) for entry in measure_variety(sample_rows(database))],
    }


def _sample(database: Database, folder: Path) -> dict[str, Any]:
    drawn = within_budget(draw(database, folder, Dialogue, _DIALOGUES_SHOWN, variants=True), 0.8 * BUDGET_SECONDS)
    drawn += within_budget(draw(database, folder, Reject, _REJECTS_SHOWN), 0.2 * BUDGET_SECONDS)
    rows = [(row, cards.facets(row)) for row, _ in drawn]
    filters = {name: {facets[name] for _, facets in rows} - {None} for name in (rows[0][1] if rows else ())}
    return {
        "rows": rows,
        "filters": {name: sorted(values, key=str) for name, values in filters.items() if len(values) > 1},
        "players": players_for(drawn),
        "cards": cards,
    }
