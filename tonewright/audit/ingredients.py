"""What went into each split, read from its rows: generators, voices, prompts, topics, words and audio."""

from collections import defaultdict
from dataclasses import dataclass, field

from tonewright.audit.database import Database
from tonewright.backends.families import family_of
from tonewright.qc.similarity import folded

EXAMPLES = 3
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
    min(DISTINCT id, {EXAMPLES})
FROM (SELECT id, split, unnest(provenance) AS step FROM placed) GROUP BY ALL
"""
_MIXES = "(SELECT id, split, unnest([s FOR s IN provenance IF s.stage = 'mix']) AS step FROM placed)"
_TURNS = "(SELECT id, split, unnest(history || [query] || responses) AS turn FROM placed)"


@dataclass
class Ingredients:
    """One split's. `uses[kind][value]` holds the ids of a few rows that use the value."""

    uses: defaultdict[str, dict[str, list[str]]] = field(default_factory=lambda: defaultdict(dict))
    queries: list[tuple[str, str]] = field(default_factory=list)  # id, text

    def note(self, kind: str, value: str | None, ids: list[str]) -> None:
        if value:
            self.uses[kind][value] = sorted({*self.uses[kind].get(value, []), *ids})[:EXAMPLES]


def read_ingredients(database: Database) -> dict[str, Ingredients]:
    splits: defaultdict[str, Ingredients] = defaultdict(Ingredients)
    database.execute(_PLACED)
    renamed = set()
    steps = database.sql(_STEPS).fetchall()
    # What the rows call each model, for when another endpoint answers as it.
    known = {model.lower(): family for _, _, family, _, model, *_ in steps if model and family}
    for split, stage, family, stated, model, served, prompt, prompt_hash, voice, speaker, ids in steps:
        found = splits[split]
        if stage in ("llm", "tts", *_CHECKING_STAGES):
            for name in _families(family, bool(stated), model or "", served or "", known):
                found.note("checker" if stage in _CHECKING_STAGES else stage, name, ids)
        if stage == "llm" and prompt:
            found.note("prompt", prompt.split("@")[0], ids)
            found.note("prompt text", prompt_hash, ids)
        if voice:
            found.note("voice", (speaker or voice).strip().lower(), ids)
            if speaker:
                renamed.add((split, voice))

    def note_each(kind: str, value: str, source: str) -> None:
        query = f"SELECT split, {value}, min(DISTINCT id, {EXAMPLES}) FROM {source} GROUP BY ALL"
        for split, text, ids in database.sql(query).fetchall():
            if text and not (kind == "voice" and (split, text) in renamed):
                splits[split].note(kind, _FOLDS.get(kind, str)(text), ids)

    note_each("voice", "turn.voice", _TURNS)
    # A spliced cough is somebody's voice too.
    note_each("voice", "CASE WHEN json_valid(step.params) THEN 'sound ' || (step.params ->> 'origin') END", _MIXES)
    note_each("topic", "topic", "placed")
    note_each("group", '"group"', "placed")
    note_each("query audio", "query.sha256", "placed")
    note_each("audio", "turn.sha256", _TURNS)
    note_each("reply", "turn.text", "(SELECT id, split, unnest(responses) AS turn FROM placed)")
    for split, row_id, text in database.sql("SELECT split, id, query.text FROM placed ORDER BY ALL").fetchall():
        splits[split].queries.append((row_id, text or ""))
    return dict(sorted(splits.items()))


def _voice_name(name: str) -> str:
    return name.strip().lower()


_FOLDS = {"voice": _voice_name, "topic": folded, "reply": folded}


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
