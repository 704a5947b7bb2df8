"""The rows that differ from what the spec would make today: those edited by a person, or made under other settings."""

import json
from collections import Counter
from typing import Any

from tonewright.audit.composition import SCRIPT
from tonewright.audit.database import Database
from tonewright.pipeline.settings_history import SettingsHistory
from tonewright.schemas.manifest import Manifest

_EDITED = """SELECT count(*), coalesce(arg_min(id, md5(id), 3), []) FROM dialogues
    WHERE list_contains([s.stage FOR s IN provenance], 'edit')"""


def edited_rows(database: Database) -> tuple[int, list[str]]:
    """How many dialogues have a script that a person edited, and the ids of a few."""
    ((count, ids),) = database.sql(_EDITED).fetchall()
    return count, ids


def other_settings(database: Database, manifest: Manifest) -> list[dict[str, Any]]:
    """Each set of dialogues that was made under other settings than the manifest's spec, and how those differ."""
    if not manifest.cohorts:
        return []
    history = SettingsHistory(manifest, manifest.spec)
    changed = [(cohort, changes) for cohort in manifest.cohorts if (changes := history.changes(cohort))]
    if not changed:
        return []
    query = f"SELECT split, min(slot), count(*) FROM dialogues GROUP BY split, {SCRIPT}"
    sizes = Counter({(split, slot): rows for split, slot, rows in database.sql(query).fetchall()})
    return [
        {
            "split": cohort.split,
            "rows": rows,
            "changes": [(c["key"], _text(c["from"]), _text(c["to"])) for c in changes],
        }
        for cohort, changes in changed
        if (rows := sum(sizes[cohort.split, slot] for span in cohort.slots for slot in range(*span)))
    ]


def _text(value: Any) -> str:
    return "not set" if value is None else json.dumps(value, ensure_ascii=False)
