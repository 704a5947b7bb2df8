"""What a dataset's published rows were made of, and the check that a new spec's promises hold for them too."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from tonewright.backends.families import WRONG_MODEL, ModelUse, known_models
from tonewright.config.loader import SpecFile
from tonewright.prompts.template import prompt_family
from tonewright.qc.text.similarity import normalize_text
from tonewright.schemas.dialogue import Dialogue, Record, Reject
from tonewright.schemas.manifest import Manifest, Shard
from tonewright.schemas.promises import Promises
from tonewright.schemas.speakers import speaker_keys
from tonewright.schemas.spec import Spec
from tonewright.schemas.step_params import MixParams, SpeechParams
from tonewright.store.dataset import WORK
from tonewright.store.shard_cache import ShardCache
from tonewright.store.shards import read_rows
from tonewright.store.versions import home_of

if TYPE_CHECKING:
    from tonewright.pipeline.planning.plan import BuildPlan

Used = Mapping[str, Iterable[str]]  # kind -> names
# For each axis: what the held-out split uses, what the other split may then not use, and its name in a message.
_COMPARED = {
    "llm": [("llm", "llm", "the LLM family"), ("llm", "judge", "one as writer and one as judge, the LLM family")],
    "tts": [("tts", "tts", "the TTS family")],
    "voice": [
        ("voice", "voice", "the voice"),
        ("user voice", "named assistant", "one for a user and one as `assistant.voice`, the voice"),
        ("sound", "sound", "the sounds of"),
    ],
    "prompt": [("prompt", "prompt", "the prompt"), ("prompt text", "prompt text", "the prompt whose hash is")],
    "topic": [("topic", "topic", "the topic")],
}


class ShardUsage(Record):
    """One shard's part of a `PublishedUsage`."""

    names: dict[str, dict[str, set[str]]]
    models: set[tuple[str, str, ModelUse]]


class PublishedUsage:
    """The model families, voices, sounds, prompts and topics that each split's kept rows really use.

    Feed it every row that stays. From `manifest`, a split that has left the spec keeps its promises.
    """

    def __init__(self, manifest: Manifest | None = None) -> None:
        self._stored_splits = manifest.spec["splits"] if manifest else {}
        self._names: dict[str, defaultdict[str, set[str]]] = {}  # split -> kind -> names
        self._models: set[tuple[str, str, ModelUse]] = set()  # with the split and the stage

    @classmethod
    def read(cls, folder: Path, manifest: Manifest | None, replaced: Collection[str]) -> "PublishedUsage":
        """The usage of a dataset's rows, apart from the splits that are about to be `replaced`."""
        usage, cache = cls(manifest), ShardCache(folder / WORK, read_only=True)
        for shard in manifest.shards if manifest else ():
            if shard.split in replaced:
                continue
            if cached := cache.get(shard, ShardUsage):
                usage._models |= cached.models
                for split, kinds in cached.names.items():
                    for kind, names in kinds.items():
                        usage._names.setdefault(split, defaultdict(set))[kind] |= names
                continue
            with suppress(OSError, ValueError):  # a damaged shard is reported when its rows are reused
                for row in read_rows(home_of(folder, shard) or folder, shard):
                    usage.add(row)
        return usage

    @classmethod
    def remember(cls, shard: Shard, rows: Iterable[Dialogue], cache: ShardCache) -> None:
        """Spare later plans the reading of an intact shard."""
        usage = cls()
        for row in rows:
            usage.add(row)
        cache.put(shard, ShardUsage.model_validate({"names": usage._names, "models": usage._models}))

    @property
    def splits(self) -> list[str]:
        return list(self._names)

    def add(self, row: Dialogue) -> None:
        if isinstance(row, Reject):
            return
        names = self._names.setdefault(row.split, defaultdict(set))
        voices = {turn.voice for _, turn in row.turns() if turn.voice}
        users = {target: turn.voice for target, turn in row.turns() if turn.role == "user" and turn.voice}
        for step in row.provenance:
            if step.stage in ("llm", "tts", "judge") and step.outcome != WRONG_MODEL:
                self._models.add((row.split, step.stage, ModelUse.of(step)))
            if step.stage == "llm" and step.prompt:
                names["prompt"].add(prompt_family(step.prompt))
                names["prompt text"].update(filter(None, [step.prompt_sha256]))
            elif step.stage == "tts" and step.voice:
                params = step.read(SpeechParams)
                if params.speaker or params.is_named_assistant:
                    voices.discard(step.voice)
                if params.is_named_assistant:
                    names["named assistant"].add(params.speaker or step.voice.strip().lower())
                elif params.speaker:
                    names["voice"].add(params.speaker)
                if step.target in users:
                    users[step.target] = params.speaker or step.voice
            elif step.stage == "mix" and (origin := step.read(MixParams).origin):
                names["sound"].add(origin)
        names["voice"].update(voice.strip().lower() for voice in voices)
        names["user voice"].update(voice.strip().lower() for voice in users.values())
        names["topic"].update([normalize_text(row.topic)] if row.topic else [])

    def of(self, split: str) -> defaultdict[str, set[str]]:
        """By kind, as in `_COMPARED`. `llm`, `tts` and `judge` are families, and `voice` has no named assistant."""
        used = defaultdict(set, self._names.get(split, {}))
        known = known_models(use for _, _, use in self._models)
        for name, stage, use in self._models:
            if name == split:
                used[stage] |= use.families(known)
        return used

    def promises(self, spec: Spec) -> Promises:
        """The spec's promises, and those of the published splits that it no longer names."""
        left = {name: self._stored_splits.get(name, {}) for name in self.splits if name not in spec.splits}
        return Promises({name: dict(split) for name, split in spec.splits.items()} | left)


def check_published(plan: "BuildPlan", usage: PublishedUsage) -> None:
    """Raise BadInput if the kept rows break a promise, between themselves or with what the plan would make."""
    check_kept_rows(plan.file, usage)
    planned = {name: _planned(plan, name) for name in plan.splits if name not in plan.copied}
    for split, other, axis in usage.promises(plan.spec):
        for kept, new in ((split, other), (other, split)):
            used = {kept: usage.of(kept), new: planned.get(new, {})}
            if shared := _shared(axis, used[split], used[other]):
                problem = f"the published rows of {kept} and the new rows of {new} would both use {shared}"
                remedy = f"Give {new} another, make {kept} again with `--remake {kept}`"
                raise _broken(plan.file, split, other, axis, problem, remedy)


def check_kept_rows(file: SpecFile, usage: PublishedUsage) -> None:
    """Raise BadInput if the kept rows of two splits share something that one now holds out from the other."""
    for split, other, axis in usage.promises(file.spec):
        if shared := _shared(axis, usage.of(split), usage.of(other)):
            problem = f"the published rows of both use {shared}"
            remade = split if split in file.spec.splits else other
            raise _broken(file, split, other, axis, problem, f"Make {remade} again with `--remake {remade}`")


def _broken(file: SpecFile, split: str, other: str, axis: str, problem: str, remedy: str) -> Exception:
    is_named = split in file.spec.splits
    withdraw = f"take {axis} out of its `held_out`" if is_named else f"list {split} again without that promise"
    return file.error(
        ("splits", split, "held_out") if is_named else ("splits",),
        f"{split} holds out {axis} from {other}, but {problem}. "
        f"{remedy}, remove those rows with `tonewright drop`, or {withdraw}.",
    )


def _shared(axis: str, ours: Used, theirs: Used) -> str | None:
    for kind, other_kind, what in _COMPARED[axis]:
        keys = speaker_keys if axis == "voice" else lambda name: frozenset([name])
        taken = {key for name in theirs.get(other_kind, ()) for key in keys(name)}
        if names := sorted(name for name in ours.get(kind, ()) if keys(name) & taken):
            return f"{what} '{names[0]}'" + (f" and {len(names) - 1} more" if names[1:] else "")
    return None


def _planned(plan: "BuildPlan", name: str) -> Used:
    split, judge = plan.splits[name], plan.backends.judge
    prompts = split.prompts if split.llms else []
    recorded = [(turn.role, turn.voice) for row in split.source_rows for turn in row.recorded_people() if turn.voice]
    offered = [voice.person for voices in split.sampler.voices.values() for voice in voices]
    named = (voice for voice in split.sampler.assistant_voices.values() if voice in plan.named_assistants.values())
    topics = [*split.sampler.topics, *(row.topic for row in split.source_rows if row.topic)]
    return {
        "llm": [family for llm in split.llms for family in llm.families],
        "tts": [family for engine in split.engines for family in engine.families],
        "judge": judge.families if judge and split.llms else [],
        "voice": [*offered, *(voice for _, voice in recorded)],
        "user voice": [*offered, *(voice for role, voice in recorded if role == "user")],
        "named assistant": [voice.person for voice in named],
        "sound": [sound.origin for sound in split.sounds],
        "topic": [normalize_text(topic) for topic in topics],
        "prompt": [prompt_family(prompt.id) for prompt in prompts],
        "prompt text": [prompt.sha256 for prompt in prompts],
    }
