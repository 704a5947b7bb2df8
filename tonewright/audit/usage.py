"""What went into each split, read from its rows: generators, voices, prompts, topics, words and audio."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from itertools import repeat

import pyarrow as pa

from tonewright.audit.database import Database
from tonewright.backends.families import family_of
from tonewright.qc.text.similarity import normalize_text

EXAMPLES = 3
_REPEATS = 16  # a row can use one value that often; DISTINCT would hold every id in memory
_PLACEHOLDERS = ("", "default", "model", "local", "local-model", "unknown")  # served names that name nothing
_CHECKING_STAGES = ("asr", "emotion", "judge")

# A row counts for the split that it names, and for the split whose file it lies in, as a loader would see it.
_PLACED = """
CREATE TEMP VIEW placed AS SELECT * EXCLUDE (split),
    unnest(list_distinct([split, nullif(regexp_extract(shard, '^([a-z0-9_]+)-', 1), '')])) AS split FROM dialogues
"""
_STEPS = f"""
SELECT split, step.stage, step.family, contains(step.params, '"family_stated": true'),
    step.model, step.served_model, step.prompt, step.prompt_sha256,
    step.voice, CASE WHEN step.stage = 'tts' AND json_valid(step.params) THEN step.params ->> 'speaker' END,
    min(id, {EXAMPLES * _REPEATS})
FROM (SELECT id, split, unnest(provenance) AS step FROM placed) GROUP BY ALL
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
    record_by_row("query", "query.text", "placed")
    record_by_row("query audio", "query.sha256", "placed")
    record_by_row("audio", "turn.sha256", _TURNS)
    record_by_row("reply", "turn.text", "(SELECT id, split, unnest(responses) AS turn FROM placed)", normalize_text)
    return dict(sorted(splits.items()))


def _record_steps(database: Database, splits: defaultdict[str, Usage]) -> set[tuple[str, str]]:
    """Record what the provenance steps name. Return the (split, voice) pairs recorded under a speaker's name."""
    steps = database.sql(_STEPS).fetchall()
    # What the rows call each model, for when another endpoint answers as it.
    known = {model.lower(): family for _, _, family, _, model, *_ in steps if model and family}
    for split, stage, family, stated, model, served, prompt, prompt_hash, voice, speaker, ids in steps:
        found = splits[split]
        if stage in ("llm", "tts", *_CHECKING_STAGES):
            for name in _families(family, bool(stated), model or "", served or "", known):
                _record(found, "checker" if stage in _CHECKING_STAGES else stage, repeat(name), ids)
        if stage == "llm" and prompt:
            _record(found, "prompt", repeat(prompt.split("@")[0]), ids)
            _record(found, "prompt text", repeat(prompt_hash), ids)
        if voice:
            _record(found, "voice", repeat(_voice_name(speaker or voice)), ids)
    return {(split, voice) for split, *_, voice, speaker, _ in steps if voice and speaker}


def _voice_name(name: str) -> str:
    return name.strip().lower()


def _families(recorded: str | None, stated: bool, model: str, served: str, known: dict[str, str]) -> set[str]:
    """Return every family that a step may belong to.

    These are the recorded one, that of the model's name unless the spec overrode it, and that of any other model that
    answered.
    """
    names = {family_of("", recorded) if recorded else None, None if stated else family_of(model)}
    if names == {None}:
        names.add(model.lower())
    if served.lower() not in (model.lower(), *_PLACEHOLDERS):
        answered = known.get(served.lower()) or family_of(served)
        # A server may add a date or a path to the name of the very model whose family was stated.
        if not (stated and answered and answered == family_of(model)):
            names.add(answered or served.lower())
    return {name for name in names if name}
