"""What went into each split, read from its rows: generators, voices, prompts, topics, words and audio."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import repeat
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from tonewright.audit.database import Database
from tonewright.backends.families import WRONG_MODEL, ModelUse, known_models
from tonewright.prompts.template import prompt_family
from tonewright.qc.text.similarity import normalize_text
from tonewright.schemas.dialogue import Record

EXAMPLES = 3
_REPEATS = 16  # a row can use one value that often; DISTINCT would hold every id in memory
_CHECKING_STAGES = ("asr", "emotion", "judge")


def _flag(name: str) -> str:
    """SQL for a boolean of `StepParams`. Few steps have one, so the others are not parsed."""
    present = f"contains(step.params, '{name}') AND json_valid(step.params)"
    return f"CASE WHEN {present} THEN (step.params ->> '{name}') = 'true' END"


# A row counts for the split that it names, and for the split whose file it lies in, as a loader would see it.
_PLACED = """
CREATE OR REPLACE TEMP VIEW placed AS SELECT * EXCLUDE (split),
    unnest(list_distinct([split, nullif(regexp_extract(shard, '^([a-z0-9_]+)-', 1), '')])) AS split FROM dialogues
"""
_STEPS = f"""
SELECT split, step.stage, step.family, {_flag("family_stated")},
    step.model, step.served_model, step.prompt, step.prompt_sha256,
    step.voice, CASE WHEN step.stage = 'tts' AND json_valid(step.params) THEN step.params ->> 'speaker' END,
    {_flag("is_named_assistant")}, min(id, {EXAMPLES * _REPEATS})
FROM (SELECT id, split, unnest(provenance) AS step FROM placed)
WHERE step.outcome IS DISTINCT FROM '{WRONG_MODEL}' GROUP BY ALL
"""
_MIXES = "(SELECT id, split, unnest([s FOR s IN provenance IF s.stage = 'mix']) AS step FROM placed)"
_TURNS = "(SELECT id, split, unnest(history || [query] || responses) AS turn FROM placed)"
# A spliced sound, such as a cough, counts as the voice of its source.
_SOUND = "CASE WHEN json_valid(step.params) THEN 'sound ' || (step.params ->> 'origin') END"
_IDS = f"min(id, {EXAMPLES * _REPEATS})"
_NAMES = {
    "step": _STEPS,
    "voice": f"SELECT split, turn.voice, turn.role IS NOT DISTINCT FROM 'user', {_IDS} FROM {_TURNS} GROUP BY ALL",
    "sound": f"SELECT split, {_SOUND}, false, {_IDS} FROM {_MIXES} GROUP BY ALL",
    "topic": f"SELECT split, topic, {_IDS} FROM placed GROUP BY ALL",
}
_CONTENTS = """
SELECT split, id, "group", query.sha256 AS "query audio",
    [t.sha256 FOR t IN history] || [query.sha256] || [t.sha256 FOR t IN responses] AS audio,
    [t.text FOR t IN responses] AS reply FROM placed
"""
USES = pa.schema([("value", pa.large_string()), ("id", pa.large_string())])
_BATCH = 4096

Usage = defaultdict[str, pa.Table]  # by kind, each value with the rows that use it; Arrow, as a million clips must fit
_Pairs = defaultdict[tuple[str, str], list[tuple[str | None, str]]]  # by split and kind, values with row ids


class UsedNames(Record):
    """The models, prompts, voices and topics in some shards. It is small, so a build caches it for each shard."""

    # The name of a query, a row of its result, and the first few ids that have it.
    uses: list[tuple[str, tuple[str | bool | None, ...], list[str]]]


def read_names(database: Database) -> UsedNames:
    database.execute(_PLACED)
    rows = ((name, row) for name, query in _NAMES.items() for row in database.sql(query).fetchall())
    return UsedNames(uses=[(name, row[:-1], sorted(set(row[-1] or ()))[:EXAMPLES]) for name, row in rows])


def read_usage(database: Database, names: Iterable[UsedNames] | None = None) -> dict[str, Usage]:
    """What each split uses. `names` are those of the database's shards, if they have been read already."""
    merged = defaultdict[str, defaultdict[Any, list[str]]](lambda: defaultdict(list))
    for query, row, ids in (use for part in names or [read_names(database)] for use in part.uses):
        merged[query][row] = sorted({*merged[query][row], *ids})[:EXAMPLES]
    pairs: _Pairs = defaultdict(list)
    users = {(split, voice) for split, voice, is_user in merged["voice"] if is_user}
    renamed = _record_steps([(*row, ids) for row, ids in merged["step"].items()], users, pairs)
    for (split, voice, _), ids in [*merged["voice"].items(), *merged["sound"].items()]:
        if voice and (split, voice) not in renamed:
            pairs[split, "voice"] += zip(repeat(_voice_name(voice)), ids)
    for (split, topic), ids in merged["topic"].items():
        pairs[split, "topic"] += zip(repeat(topic and normalize_text(topic)), ids)

    tables = defaultdict[tuple[str, str], list[pa.Table]](list)
    for place, found in pairs.items():
        tables[place].append(_uses([value for value, _ in found], [row for _, row in found]))
    database.execute(_PLACED)
    for batch in database.sql(_CONTENTS).to_arrow_reader(_BATCH):
        for split in pc.unique(batch["split"]).drop_null().to_pylist():
            rows = batch.filter(pc.equal(batch["split"], split))
            for kind in ("group", "query audio", "audio", "reply"):
                tables[split, kind].append(_content_uses(rows, kind))
    splits: defaultdict[str, Usage] = defaultdict(lambda: defaultdict(USES.empty_table))
    for (split, kind), parts in tables.items():
        splits[split][kind] = pa.concat_tables(parts)
    return dict(sorted(splits.items()))


def _content_uses(rows: pa.RecordBatch, kind: str) -> pa.Table:
    values, ids = rows[kind], rows["id"]
    if pa.types.is_list(values.type):
        values, ids = values.flatten(), ids.take(pc.list_parent_indices(values))
    return _uses([text and normalize_text(text) for text in values.to_pylist()] if kind == "reply" else values, ids)


def _uses(values: Any, ids: Any) -> pa.Table:
    table = pa.table({"value": values, "id": ids}).cast(USES)
    return table.filter(pc.not_equal(table["value"], ""))


def _record_steps(steps: list[Any], users: set[tuple[str, str]], pairs: _Pairs) -> set[tuple[str, str]]:
    """Record what the provenance steps name. Return the (split, voice) pairs whose turns need no recording."""
    uses = [ModelUse(model or "", family, bool(stated), served) for _, _, family, stated, model, served, *_ in steps]
    known = known_models(uses)
    for use, (split, stage, *_, prompt, prompt_hash, voice, speaker, is_assistant, ids) in zip(
        uses, steps, strict=True
    ):
        for family in use.families(known):
            if stage in ("llm", "tts", "judge"):
                pairs[split, stage] += zip(repeat(family), ids)
            if stage in _CHECKING_STAGES:
                pairs[split, "checker"] += zip(repeat(family), ids)
        if stage == "llm" and prompt:
            pairs[split, "prompt"] += zip(repeat(prompt_family(prompt)), ids)
            pairs[split, "prompt text"] += zip(repeat(prompt_hash), ids)
        if voice:
            name = _voice_name(speaker or voice)
            pairs[split, "named assistant" if is_assistant else "voice"] += zip(repeat(name), ids)
            if not is_assistant and (split, voice) in users:
                pairs[split, "user voice"] += zip(repeat(name), ids)
    return {
        (split, voice) for split, *_, voice, speaker, is_assistant, _ in steps if voice and (speaker or is_assistant)
    }


def _voice_name(name: str) -> str:
    return name.strip().lower()
