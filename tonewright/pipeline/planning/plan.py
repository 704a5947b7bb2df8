"""Turn a spec into the plan of a build, or refuse it before anything is spent. No model is loaded here."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from tonewright.backends.base import Backend
from tonewright.backends.secrets import without_secrets
from tonewright.config.loader import SpecFile
from tonewright.cues.bank import Sound, read_sounds
from tonewright.pipeline.planning import requirements
from tonewright.pipeline.planning.assistant import Assistants, default_assistants, named_voices, with_assistant
from tonewright.pipeline.planning.backends import Backends
from tonewright.pipeline.planning.copied_rows import all_templates, copied_rows
from tonewright.pipeline.planning.cost_limit import check_cost_limit
from tonewright.pipeline.planning.feasibility import check_feasible
from tonewright.pipeline.planning.mix import ChosenRecipe, FirstSlots, apportion, choose_recipes
from tonewright.pipeline.planning.pins import PromptPins
from tonewright.pipeline.planning.prompts import SplitPrompts, choose_prompts
from tonewright.pipeline.planning.requirements import SplitRequirements
from tonewright.pipeline.planning.separation import held_out
from tonewright.pipeline.planning.separation.partition import Partition, SplitPartitioner
from tonewright.pipeline.planning.separation.published_usage import PublishedUsage, check_kept_rows, check_published
from tonewright.pipeline.planning.separation.served_models import ServedModelCheck
from tonewright.pipeline.planning.slots import SlotSampler
from tonewright.pipeline.planning.split import Part, SplitPlan
from tonewright.prompts.library import Library
from tonewright.prompts.template import Prompt
from tonewright.recipes.common.personas import read_personas
from tonewright.recipes.common.topics import read_topics
from tonewright.schemas.base import suggest
from tonewright.schemas.personas import Persona
from tonewright.schemas.settings import Voice
from tonewright.schemas.slot import Slot
from tonewright.schemas.spec import Spec
from tonewright.sources.rows import SourceRow, read_rows


@dataclass(frozen=True)
class BuildPlan:
    """A spec made concrete: its back ends, and a `SplitPlan` for each split. `make_plan` makes one."""

    file: SpecFile
    backends: Backends
    in_use: list[Backend]  # the back ends that some split calls
    splits: dict[str, SplitPlan]
    judge_prompt: Prompt | None
    topics: list[str]
    personas: list[Persona]  # none for the built-in ones
    languages: list[str]
    partition: Partition
    copied: Mapping[str, SplitRequirements]  # the splits that a resplit leaves as they are
    usage: PublishedUsage  # of the published rows that stay
    served_models: ServedModelCheck
    pins: PromptPins
    named_assistants: dict[str, Voice]  # by TTS, where `assistant.voice` names one
    first_slots: dict[str, dict[str, int]]  # as in the manifest
    assistants: Assistants  # likewise

    @property
    def spec(self) -> Spec:
        return self.file.spec

    def check_ready(self, backends: Iterable[Backend]) -> None:
        """Raise BadInput for an unset key or the like. On a cluster, the workers check their own."""
        for backend in backends if self.spec.engine.kind == "local" else []:
            backend.check_ready()

    def part(self, slot: Slot) -> Part:
        """The recipe that makes this slot, with its prompts."""
        return self.splits[slot.split].part(slot.index)

    def judge_prompt_for(self, part: Part, language: str) -> Prompt | None:
        """The judge's prompt. One that only grades gives way to the built-in review where there are no grades."""
        prompt, library = self.judge_prompt, part.prompts.library
        if prompt is None or (part.recipe.is_graded and not prompt.reviews_targets):
            return prompt
        return library.in_language(prompt if prompt.reviews_targets else library.get("judge@2"), language)

    def prompts(self) -> list[Prompt]:
        """Every prompt in every language, and the form of each that a spec names."""
        found = [*filter(None, [self.judge_prompt])]
        for part in (part for split in self.splits.values() for part in split.parts):
            found += part.prompts.by_role.values()
            for language in part.requirements.written:
                found += part.prompts.in_language(language).values()
                found += filter(None, [self.judge_prompt_for(part, language)])
        return sorted(found, key=lambda prompt: prompt.id)

    def resolved_spec(self) -> dict[str, Any]:
        """The spec for the manifest: nothing is left to a default, and no topic or prompt is outside the dataset."""
        resolved: dict[str, Any] = without_secrets(self.spec.model_dump(mode="json"))
        judge = {"judge": self.judge_prompt.id} if self.judge_prompt else {}
        resolved.update(topics=self.topics, prompts={"folder": "prompts"} | judge)
        resolved.update(personas=[persona.model_dump(exclude_none=True) for persona in self.personas] or None)
        resolved["assistant"]["voice"] = {
            tts: voice.name for tts, voice in sorted(self.named_assistants.items())
        } or None
        for name, split in self.splits.items():
            stored = resolved["splits"][name]
            stored.update(size=split.size, llms=split.sampler.llms, tts=list(split.sampler.voices))
            prompts = [{role: prompt.id for role, prompt in part.prompts.by_role.items()} for part in split.parts]
            entries = [without_secrets(part.entry.as_written()) for part in split.parts]
            if len(entries) > 1:
                recipes = [entry | {"prompts": own} for entry, own in zip(entries, prompts, strict=True)]
                stored.update(prompts={}, recipe=recipes)
            else:
                stored.update(prompts=prompts[0])
                if split.settings.recipe or len(self.spec.recipe) > 1:
                    stored["recipe"] = {key: value for key, value in entries[0].items() if key != "share"}
        return resolved


def make_plan(
    file: SpecFile,
    partition: Partition | None = None,
    copied: Mapping[str, SplitRequirements | None] | None = None,
    usage: PublishedUsage | None = None,
    pins: PromptPins | None = None,
    first_slots: FirstSlots | None = None,
    assistants: Assistants | None = None,
) -> BuildPlan:
    """Raises BadInput, naming the key and line, for whatever the spec cannot deliver.

    `partition`, `first_slots` and `assistants` are the dataset's. The `copied` splits are not made, so their sources
    and sounds are not read; each imported one comes with what it required. `usage` is of the published rows that stay.
    """
    spec, copied, usage = file.spec, copied or {}, usage or PublishedUsage()
    pins, first_slots, assistants = pins or PromptPins(), first_slots or {}, assistants or {}
    made = [name for name in spec.splits if name not in copied]
    recipes = {name: choose_recipes(file, name, first_slots.get(name, {})) for name in spec.splits}
    backends = Backends(file)
    with file.errors_at("prompts", "folder"):
        library = Library(spec.prompts.folder, pins.folder)
    prompts = {
        name: [choose_prompts(file, library, pins, name, one, mix) for one in mix] for name, mix in recipes.items()
    }
    named_prompts = {name: [p for own in prompts[name] for p in own.by_role.values()] for name in spec.splits}
    with file.errors_at("prompts", "judge"):
        judge_prompt = library.get(pins.resolve(spec.prompts.judge or "judge")) if backends.judge else None
    with file.errors_at("topics"):
        topics = read_topics(spec.topics)
    with file.errors_at("personas"):
        personas = read_personas(spec.personas)

    sources = {name: _read_source(file, name) for name in made if spec.splits[name].source}
    needs = {
        name: [copied.get(name) or requirements.of_source(mix[0].recipe, sources[name])]
        if spec.splits[name].source
        else [requirements.of_recipe(one.recipe, spec.languages) for one in mix]
        for name, mix in recipes.items()
    }
    required = {name: requirements.combined(parts) for name, parts in needs.items()}
    languages = sorted({*spec.languages}.union(*(need.written | need.spoken for need in required.values())))
    llm_names, tts_names = ({name: _chosen(file, name, key) for name in spec.splits} for key in ("llms", "tts"))
    llms = {name: [backends.llms[n] for n in llm_names[name] if required[name].written] for name in spec.splits}
    engines = {name: [backends.tts[n] for n in tts_names[name] if required[name].spoken] for name in spec.splits}

    held_out.check_names(file, usage.promises(spec))
    held_out.check_generators(file, "llm", llms)
    held_out.check_judge(file, backends.judge, llms)
    held_out.check_generators(file, "tts", engines)
    held_out.check_prompts(file, {name: named_prompts[name] if llms[name] else [] for name in spec.splits})
    held_out.check_sources(file, sources)
    for row in copied_rows(sources):
        usage.add(row)
    check_kept_rows(file, usage)

    sounds = _read_sounds(file, {label for name in made for label in required[name].sounds})
    named = named_voices(file, backends.tts, {engine.name for used in engines.values() for engine in used})
    partitioner = SplitPartitioner(
        file, partition or {}, engines, languages, topics, sounds, sources, usage, named.values()
    )
    splits = {}
    for name, split in spec.splits.items():
        need, is_emotional = required[name], "emotion" not in split.drop_labels
        own_sounds = partitioner.sounds(name, need.sounds) if name in made else []
        sampler = SlotSampler(
            seed=spec.seed,
            split=name,
            labels={},
            languages=spec.languages,
            topics=[] if split.source else partitioner.topics(name),
            llms=llm_names[name],
            voices={n: partitioner.voices(name, backends.tts[n]) if engines[name] else [] for n in tts_names[name]},
            user_emotions=frozenset(need.user_emotions if is_emotional else ()),
            reply_emotions=frozenset(need.reply_emotions if is_emotional else ()),
        )
        rows = sources.get(name, [])
        # The prompts that take no brief give the assistant no character, and their stored rows rotate its voice.
        has_character = any(prompt.takes_brief for prompt in named_prompts[name])
        sampler = with_assistant(sampler, need, named, by_default=has_character, published=assistants)
        size = split.size or len(rows)
        parts = _parts(spec, size, recipes[name], prompts[name], needs[name], sampler, personas)
        splits[name] = SplitPlan(name, split, parts, need, llms[name], engines[name], own_sounds, rows)
    for name in made:
        check_feasible(file, splits[name])

    in_use = backends.in_use(backend for split in splits.values() for backend in (*split.llms, *split.engines))
    check_cost_limit(file, in_use)
    kept = {name: required[name] for name in copied}
    served = ServedModelCheck(spec, splits, backends.judge, usage)
    plan = BuildPlan(
        file,
        backends,
        in_use,
        splits,
        judge_prompt,
        topics,
        personas,
        languages,
        partitioner.partition,
        kept,
        usage,
        served,
        pins,
        named,
        _first_slots(splits, first_slots),
        default_assistants((splits[name].sampler for name in made), named, assistants),
    )
    if any(rows[0].cells.stored for rows in sources.values()):
        all_templates(plan)
        check_published(plan, usage)
    return plan


def _parts(
    spec: Spec,
    size: int,
    mix: list[ChosenRecipe],
    prompts: list[SplitPrompts],
    needs: list[SplitRequirements],
    sampler: SlotSampler,
    personas: list[Persona],
) -> list[Part]:
    """A part for each recipe of a split. All draw from the split's `sampler`, each with its own labels."""
    groups = [1 if spec.splits[sampler.split].source else one.recipe.group_size for one in mix]
    scripts = apportion(size, [one.share for one in mix], groups, [0] * len(mix))
    parts = []
    for one, own, need, group, number in zip(mix, prompts, needs, groups, scripts, strict=True):
        recipe = one.recipe.briefed(own.briefing(need.written, personas, spec.assistant.persona))
        labelled = replace(
            sampler, labels=recipe.axes(), settled=recipe.settled, speakers=recipe.speakers, first_index=one.first_slot
        )
        parts.append(Part(one.name, recipe, one.entry, own, need, labelled, one.share, group, number))
    return parts


def _first_slots(splits: dict[str, SplitPlan], stored: FirstSlots) -> dict[str, dict[str, int]]:
    """A recipe that has left a split keeps its range, since its rows stay, unless another has taken that over."""
    merged = {name: dict(starts) for name, starts in stored.items()}
    for name, split in splits.items():
        ours = {part.name: part.first_slot for part in split.parts}
        merged[name] = {own: at for own, at in stored.get(name, {}).items() if at not in ours.values()} | ours
    return {name: starts for name, starts in merged.items() if any(starts.values())}


def _read_source(file: SpecFile, name: str) -> list[SourceRow]:
    split = file.spec.splits[name]
    assert split.source is not None
    with file.errors_at("splits", name, "source"):
        rows = read_rows(split.source, split.size, file.spec.languages[0])
    if split.size and len(rows) < split.size:
        message = f"{split.source.path} has only {len(rows)} rows. Lower `size`, or leave it out to take them all."
        raise file.error(("splits", name, "size"), message)
    return rows


def _read_sounds(file: SpecFile, labels: set[str]) -> list[Sound]:
    with file.errors_at("cues", "sounds"):
        return [sound for sound in read_sounds(file.spec.cues) if sound.label in labels] if labels else []


def _chosen(file: SpecFile, split: str, key: str) -> list[str]:
    """The names under the split's `llms` or `tts`; by default, all that the spec defines."""
    defined = list(getattr(file.spec, key))
    names: list[str] = getattr(file.spec.splits[split], key) or defined
    for name in names:
        if name not in defined:
            raise file.error(("splits", split, key), f"'{name}' is not in `{key}`; {suggest(name, defined)}")
    return names
