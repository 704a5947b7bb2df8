"""What went into each split, read from its rows: generators, voices, prompts, topics, words and audio."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from itertools import repeat

import pyarrow as pa

from tonewright.audit.database import Database
from tonewright.backends.families import WRONG_MODEL, ModelUse, known_models
from tonewright.prompts.template import prompt_family
from tonewright.qc.text.similarity import normalize_text

EXAMPLES = 3
_REPEATS = 16  # a row can use one value that often; DISTINCT would hold every id in memory
_CHECKING_STAGES = ("asr", "emotion", "judge")


def _flag(name: str) -> str:
    """SQL for a boolean of `StepParams`. Few steps have one, so the others are not parsed."""
    present = f"contains(step.params, '{name}') AND json_valid(step.params)"
    return f"CASE WHEN {present} THEN (step.params ->> '{name}') = 'true' END"


# A row counts for the split that it names, and for the split whose file it lies in, as a loader would see it.
_PLACED = """
CREATE TEMP VIEW placed AS SELECT * EXCLUDE (split),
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
USES = pa.schema([("value", pa.large_string()), ("id", pa.large_string())])
_BATCH = 4096


Usage = defaultdict[str, pa.Table]  # by kind, each value with the rows that use it; Arrow, as a million clips must fit


def _record(usage: Usage, kind: str, values: Iterable[str | None], ids: Iterable[str]) -> None:
    pairs = [{"value": value, "id": row} for value, row in zip(values, ids, strict=False) if value]
    usage[kind] = pa.concat_tables([usage[kind], pa.Table.from_pylist(pairs, USES)])


def read_usage(database: Database) -> dict[str, Usage]:
    """Return what each split uses."""
    splits: defaultdict[str, Usage] = defaultdict(lambda: defaultdict(USES.empty_table))
    database.execute(_PLACED)
    renamed = _record_steps(database, splits)

    def record_by_value(kind: str, value: str, source: str, fold: Callable[[str], str]) -> None:
        query = f"SELECT split, {value}, min(id, {EXAMPLES * _REPEATS}) FROM {source} GROUP BY ALL"
        for split, text, ids in database.sql(query).fetchall():
            if text and not (kind == "voice" and (split, text) in renamed):
                _record(splits[split], kind, repeat(fold(text)), ids)

    def record_by_row(kind: str, value: str, source: str, fold: Callable[[str], str] = str) -> None:
        result = database.execute(f"SELECT split, {value}, id FROM {source}")
        while rows := result.fetchmany(_BATCH):
            for split in {split for split, _, _ in rows}:
                here = [row for row in rows if row[0] == split]
                _record(splits[split], kind, (text and fold(text) for _, text, _ in here), (row for _, _, row in here))

    record_by_value("voice", "turn.voice", _TURNS, _voice_name)
    # A spliced sound, such as a cough, counts as the voice of its source.
    sound = "CASE WHEN json_valid(step.params) THEN 'sound ' || (step.params ->> 'origin') END"
    record_by_value("voice", sound, _MIXES, _voice_name)
    record_by_value("topic", "topic", "placed", normalize_text)
    record_by_row("group", '"group"', "placed")
    record_by_row("query audio", "query.sha256", "placed")
    record_by_row("audio", "turn.sha256", _TURNS)
    record_by_row("reply", "turn.text", "(SELECT id, split, unnest(responses) AS turn FROM placed)", normalize_text)
    return dict(sorted(splits.items()))


def _record_steps(database: Database, splits: defaultdict[str, Usage]) -> set[tuple[str, str]]:
    """Record what the provenance steps name. Return the (split, voice) pairs whose turns need no recording."""
    steps = database.sql(_STEPS).fetchall()
    uses = [ModelUse(model or "", family, bool(stated), served) for _, _, family, stated, model, served, *_ in steps]
    known = known_models(uses)
    users = set(database.sql(f"SELECT DISTINCT split, turn.voice FROM {_TURNS} WHERE turn.role = 'user'").fetchall())
    for use, (split, stage, *_, prompt, prompt_hash, voice, speaker, is_assistant, ids) in zip(
        uses, steps, strict=True
    ):
        found = splits[split]
        for family in use.families(known):
            if stage in ("llm", "tts", "judge"):
                _record(found, stage, repeat(family), ids)
            if stage in _CHECKING_STAGES:
                _record(found, "checker", repeat(family), ids)
        if stage == "llm" and prompt:
            _record(found, "prompt", repeat(prompt_family(prompt)), ids)
            _record(found, "prompt text", repeat(prompt_hash), ids)
        if voice:
            name = repeat(_voice_name(speaker or voice))
            _record(found, "named assistant" if is_assistant else "voice", name, ids)
            if not is_assistant and (split, voice) in users:
                _record(found, "user voice", name, ids)
    return {
        (split, voice) for split, *_, voice, speaker, is_assistant, _ in steps if voice and (speaker or is_assistant)
    }


def _voice_name(name: str) -> str:
    return name.strip().lower()
