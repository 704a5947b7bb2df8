"""`report.html`: one page, made from the published files alone."""

from pathlib import Path
from typing import Any

from tonewright.audit.composition import balance
from tonewright.audit.database import Database, Files, connect
from tonewright.audit.shortcuts import run_probes
from tonewright.errors import BadInput
from tonewright.files.atomic import write_atomically
from tonewright.schemas.dialogue import Dialogue, Reject
from tonewright.schemas.manifest import Manifest
from tonewright.store.dataset import require_manifest
from tonewright.web import cards, speech
from tonewright.web.apart import overlap_matrix
from tonewright.web.emotions import confusions
from tonewright.web.funnel import funnel, yields
from tonewright.web.pages import render
from tonewright.web.players import BUDGET_SECONDS, players_for, within_budget
from tonewright.web.survey import draw, narrow
from tonewright.web.takes import gather_takes

REPORT = "report.html"
# The most rows shown, and their share of the audio.
_SHOWN = ((Dialogue, 36, 0.8), (Reject, 12, 0.2))


def write_report(folder: Path) -> Path:
    manifest = require_manifest(folder)
    with connect(Files.listed(folder)) as database:
        probes = run_probes(database)  # on every row, so that they match `audit`; they draw their own sample
        narrow(database, manifest)
        values = _figures(database, manifest) | _sample(database, folder)
    page = render("report", "media-src data:; img-src data:", manifest=manifest, probes=probes, **values)
    try:
        write_atomically(folder / REPORT, page)
    except OSError as error:
        raise BadInput(f"Cannot write {folder / REPORT}: {error.strerror}. Check the folder and its space.") from None
    return folder / REPORT


def _figures(database: Database, manifest: Manifest) -> dict[str, Any]:
    gather_takes(database)
    ((surveyed,),) = database.sql("SELECT count(*) FROM dialogues").fetchall()
    return {
        "surveyed": surveyed,
        "funnel": funnel(manifest),
        "yields": yields(database),
        "balance": balance(database),
        "errors": speech.error_rates(database),
        "durations": speech.durations(database),
        "lengths": speech.length_effects(database, manifest),
        "emotions": confusions(database),
        "overlap": overlap_matrix(database, manifest),
    }


def _sample(database: Database, folder: Path) -> dict[str, Any]:
    drawn = [
        placed
        for kind, size, share in _SHOWN
        for placed in within_budget(draw(database, folder, kind, size), share * BUDGET_SECONDS)
    ]
    rows = [(row, cards.facets(row)) for row, _ in drawn]
    filters: dict[str, set[str]] = {}
    for _, facets in rows:
        for name, value in facets.items():
            filters.setdefault(name, set()).add(value)
    return {
        "rows": rows,
        "filters": {name: sorted(values) for name, values in filters.items() if len(values) > 1},
        "players": players_for(drawn),
        "cards": cards,
    }
