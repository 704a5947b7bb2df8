"""What went into each split, read from its rows: generators, voices, prompts, topics, words and audio."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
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


@dataclass
class Ingredients:
    """One split's. `uses[kind]` pairs each value with rows that use it, in Arrow, as a million clips must fit."""

    uses: defaultdict[str, pa.Table] = field(default_factory=lambda: defaultdict(USES.empty_table))

    def note(self, kind: str, values: Iterable[str | None], ids: Iterable[str]) -> None:
        pairs = [{"value": value, "id": row} for value, row in zip(values, ids, strict=False) if value]
        self.uses[kind] = pa.concat_tables([self.uses[kind], pa.Table.from_pylist(pairs, USES)])


def read_ingredients(database: Database) -> dict[str, Ingredients]:
    splits: defaultdict[str, Ingredients] = defaultdict(Ingredients)
    database.execute(_PLACED)
    renamed = _note_steps(database, splits)

    def note_few(kind: str, value: str, source: str, fold: Callable[[str], str]) -> None:
        query = f"SELECT split, {value}, min(id, {EXAMPLES * _REPEATS}) FROM {source} GROUP BY ALL"
        for split, text, ids in database.sql(query).fetchall():
            if text and not (kind == "voice" and (split, text) in renamed):
                splits[split].note(kind, repeat(fold(text)), ids)

    def note_many(kind: str, value: str, source: str, fold: Callable[[str], str] = str) -> None:
        result = database.execute(f"SELECT split, {value}, id FROM {source}")
        while rows := result.fetchmany(_BATCH):
            for split in {split for split, _, _ in rows}:
                here = [row for row in rows if row[0] == split]
                splits[split].note(kind, (text and fold(text) for _, text, _ in here), (row for _, _, row in here))

    note_few("voice", "turn.voice", _TURNS, _voice_name)
    # A spliced cough is somebody's voice too.
    sound = "CASE WHEN json_valid(step.params) THEN 'sound ' || (step.params ->> 'origin') END"
    note_few("voice", sound, _MIXES, _voice_name)
    note_few("topic", "topic", "placed", normalize_text)
    note_many("group", '"group"', "placed")
    note_many("query", "query.text", "placed")
    note_many("query audio", "query.sha256", "placed")
    note_many("audio", "turn.sha256", _TURNS)
    note_many("reply", "turn.text", "(SELECT id, split, unnest(responses) AS turn FROM placed)", normalize_text)
    return dict(sorted(splits.items()))


def _note_steps(database: Database, splits: defaultdict[str, Ingredients]) -> set[tuple[str, str]]:
    """Gives each split's voices that go by their speaker's name."""
    steps = database.sql(_STEPS).fetchall()
    # What the rows call each model, for when another endpoint answers as it.
    known = {model.lower(): family for _, _, family, _, model, *_ in steps if model and family}
    for split, stage, family, stated, model, served, prompt, prompt_hash, voice, speaker, ids in steps:
        found = splits[split]
        if stage in ("llm", "tts", *_CHECKING_STAGES):
            for name in _families(family, bool(stated), model or "", served or "", known):
                found.note("checker" if stage in _CHECKING_STAGES else stage, repeat(name), ids)
        if stage == "llm" and prompt:
            found.note("prompt", repeat(prompt.split("@")[0]), ids)
            found.note("prompt text", repeat(prompt_hash), ids)
        if voice:
            found.note("voice", repeat(_voice_name(speaker or voice)), ids)
    return {(split, voice) for split, *_, voice, speaker, _ in steps if voice and speaker}


def _voice_name(name: str) -> str:
    return name.strip().lower()


def _families(recorded: str | None, stated: bool, model: str, served: str, known: dict[str, str]) -> set[str]:
    """The recorded family, the name's unless the spec overrode it, and that of any other model that answered."""
    names = {family_of("", recorded) if recorded else None, None if stated else family_of(model)}
    if names == {None}:
        names.add(model.lower())
    if served.lower() not in (model.lower(), *_PLACEHOLDERS):
        answered = known.get(served.lower()) or family_of(served)
        # A server may add a date or a path to the name of the very model whose family was stated.
        if not (stated and answered and answered == family_of(model)):
            names.add(answered or served.lower())
    return {name for name in names if name}
